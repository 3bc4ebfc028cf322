//! `cuhip flags`: says what each compiler gets for a file, where that came from, and what was dropped.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::Outcome;
use crate::driver::Driver;
use crate::project::{self, Config, Project};
use crate::toolchain::{CompilerPaths, Toolchains};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A source file or a header
    file: PathBuf,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let path = &project::absolute(&arguments.file);
    project::read(path).with_context(|| format!("cannot read {}", arguments.file.display()))?;
    let root = Project::root_of(path);
    let project = Project::new(root.clone(), Config::load(&root)?, Default::default());
    let toolchains = Toolchains::discover(&CompilerPaths::default());
    let driver = Driver::new(project.into(), toolchains.into(), path, &[]);
    driver.flag_problems().iter().for_each(|problem| eprintln!("warning: {problem}"));
    std::io::stdout().write_all(driver.describe_flags().as_bytes())?;
    Ok(Outcome::Done)
}
