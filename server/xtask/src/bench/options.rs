//! The options that the benchmarks share.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub(super) struct Cuhip {
    /// The cuhip to measure [default: a release build of this checkout]
    #[arg(long = "cuhip", id = "cuhip", value_name = "PATH", value_parser = existing)]
    given: Option<PathBuf>,
}

/// What a benchmark against another program takes.
#[derive(clap::Args)]
pub(super) struct Comparison {
    /// The folder of sources
    #[arg(value_parser = existing)]
    pub corpus: PathBuf,
    #[command(flatten)]
    pub cuhip: Cuhip,
    /// The program that cuhip is measured against
    #[arg(long, value_name = "PATH", value_parser = existing)]
    pub peer: PathBuf,
}

impl Cuhip {
    pub fn command(&self) -> Result<Command> {
        static BUILT: OnceLock<PathBuf> = OnceLock::new();
        if let Some(path) = self.given.as_ref().or(BUILT.get()) {
            return Ok(Command::new(path));
        }
        let built = crate::server::build("release")?;
        Ok(Command::new(BUILT.get_or_init(|| built)))
    }
}

/// Benchmarks run programs in other folders, so paths are absolute. Links stay, since a compiler
/// finds its other programs by the name that it is called by.
pub(super) fn existing(text: &str) -> Result<PathBuf> {
    let path = std::path::absolute(text)?;
    path.metadata().with_context(|| format!("cannot read {text}"))?;
    Ok(if path.is_dir() { path.canonicalize()? } else { path })
}
