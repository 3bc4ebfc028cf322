//! The options that the benchmarks share.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::setup::{self, Rocm};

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

/// The HIP that a benchmark compiles with.
#[derive(clap::Args)]
pub(super) struct Hip {
    /// Install this HIP, and compile with it [default: CUHIP_HIPCC, else the hipcc in PATH]
    #[arg(long, value_name = "VERSION")]
    rocm: Option<Rocm>,
}

impl Hip {
    /// It prints the version, so that no figure stands without it.
    pub fn hipcc(&self) -> Result<PathBuf> {
        let hipcc = self.rocm.map_or_else(|| Ok(compiler("CUHIP_HIPCC", "hipcc")), Rocm::hipcc)?;
        match setup::hip_version(&mut Command::new(&hipcc)) {
            Ok(version) => println!("HIP {version}"),
            Err(error) => println!("no HIP: {error}"),
        }
        Ok(hipcc)
    }
}

/// The compiler that a variable names, else the one in `PATH`.
pub(super) fn compiler(variable: &str, name: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or(name.into()).into()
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

    pub fn with_hipcc(&self, hipcc: &Path) -> Result<Command> {
        let mut command = self.command()?;
        command.env("CUHIP_HIPCC", hipcc);
        Ok(command)
    }
}

/// Benchmarks run programs in other folders, so paths are absolute. Links stay, since a compiler
/// finds its other programs by the name that it is called by.
pub(super) fn existing(text: &str) -> Result<PathBuf> {
    let path = std::path::absolute(text)?;
    path.metadata().with_context(|| format!("cannot read {text}"))?;
    Ok(if path.is_dir() { path.canonicalize()? } else { path })
}
