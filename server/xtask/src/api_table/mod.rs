//! Generates the CUDA/HIP tables in `server/src/api/table/` from the vendors' own packages.
//!
//! `docs/development.md` lists the sources, and says how to get them.

pub(crate) mod cuda;
#[path = "../../../src/api/declarations/mod.rs"]
pub(crate) mod declarations;
mod hip;
mod libraries;
mod pairing;
mod repositories;
mod rows;
mod wheels;
mod written;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// An nvcc, with the libraries' headers if it has them. Repeat it, the oldest first.
    #[arg(long, required = true, value_name = "PATH")]
    nvcc: Vec<PathBuf>,
    /// A hipcc, with the libraries' headers if it has them. May be repeated.
    #[arg(long, required = true, value_name = "PATH")]
    hipcc: Vec<PathBuf>,
    /// A folder with a git clone of each of ROCm's repositories that docs/development.md names.
    #[arg(long, value_name = "FOLDER")]
    repositories: PathBuf,
    /// Where AMD's wheels are kept. Those that are missing are downloaded with pip.
    #[arg(long, value_name = "FOLDER", default_value = "target/api-wheels")]
    wheels: PathBuf,
    /// Writes nothing, and fails if the committed tables are not what would be written.
    #[arg(long)]
    check: bool,
}

/// A HIP version, as major and minor.
type Version = (u16, u16);

pub(crate) fn run(options: Options) -> Result<()> {
    let wheels = wheels::read(&options.wheels)?;
    let mut releases = repositories::read(&options.repositories)?;
    for hipcc in &options.hipcc {
        releases.push(hip::read_installed(hipcc)?);
    }
    let hip = hip::merge(&releases, &wheels.releases);
    let mut cuda = cuda::read(&options.nvcc)?;
    let mut mentioned = repositories::cuda_names_mentioned(&options.repositories)?;
    mentioned.extend(wheels.aliases.keys().cloned());
    pairing::add_retired_names(&mut cuda, &mentioned, &wheels.aliases, &hip);
    let pairs = pairing::pair(&cuda, &wheels.aliases, &hip)?;

    for (name, text) in
        [("cuda.tsv", rows::cuda(&cuda, &pairs)), ("hip.tsv", rows::hip(&hip, &cuda, &pairs))]
    {
        let path = folder().join(name);
        if options.check {
            ensure!(std::fs::read_to_string(&path)? == text, "{} is out of date", path.display());
        } else {
            std::fs::write(&path, &text).with_context(|| format!("cannot write {name}"))?;
        }
        println!("{name}: {} names", text.lines().filter(|line| line.contains('\t')).count());
    }
    Ok(())
}

/// Where the tables are committed.
pub(crate) fn folder() -> PathBuf {
    crate::root().join("server/src/api/table")
}

/// Runs a preprocessor on `source`, saved as `file_name` in a folder of its own.
///
/// A header's `#error` does not stop a preprocessor, so only an empty output is a failure.
fn preprocess(command: &mut Command, file_name: &str, source: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(file_name), source)?;
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.arg(file_name).current_dir(&folder).output();
    let output = output.with_context(|| format!("cannot start {program}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        !output.stdout.is_empty() && !errors.contains("fatal error"),
        "{program} failed:\n{errors}"
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
