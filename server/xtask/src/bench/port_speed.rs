//! The CPU time of porting a folder in place, against the peers in the same run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use super::corpus::{copy_of, files_in};
use super::options::Comparison;
use super::usage::cpu_seconds;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    comparison: Comparison,
    /// The path of hipify_torch's hipify_cli.py
    #[arg(long)]
    torch_peer: Option<PathBuf>,
    /// How often each tool is timed
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

const SOURCES: &[&str] = &["cu", "cuh", "c", "cc", "cpp", "h", "hpp", "inl"];

pub(crate) fn run(options: Options) -> Result<()> {
    let median = |make: &dyn Fn(&Path) -> Result<Command>| -> Result<f64> {
        let mut seconds = Vec::new();
        for _ in 0..options.runs {
            let copy = copy_of(&options.comparison.corpus)?;
            let mut command = make(copy.path())?;
            seconds.push(cpu_seconds(
                command.current_dir(&copy).stdout(Stdio::null()).stderr(Stdio::null()),
            )?);
        }
        seconds.sort_by(f64::total_cmp);
        Ok(seconds[seconds.len() / 2])
    };
    let ours = median(&|_| {
        let mut command = options.comparison.cuhip.command()?;
        command.args(["port", "--write", "."]);
        Ok(command)
    })?;
    println!("cuhip: {ours:.2} CPU s");
    let perl = median(&|folder| hipify_perl(&options.comparison.peer, folder))?;
    println!("hipify-perl -quiet-warnings: {perl:.2} CPU s, {:.1} times as much", perl / ours);
    if let Some(script) = &options.torch_peer {
        let torch = median(&|folder| {
            // It stops at the first file that is not UTF-8.
            for path in files_in(folder, SOURCES)? {
                if let Err(error) = String::from_utf8(std::fs::read(&path)?) {
                    std::fs::write(&path, String::from_utf8_lossy(error.as_bytes()).as_bytes())?;
                }
            }
            let mut command = Command::new("python3");
            command.arg(script.canonicalize()?).arg("--project-directory").arg(folder);
            Ok(command)
        })?;
        println!("hipify_torch: {torch:.2} CPU s, {:.1} times as much", torch / ours);
    }
    Ok(())
}

/// One process that ports all of a folder's sources in place.
pub(super) fn hipify_perl(script: &Path, folder: &Path) -> Result<Command> {
    let mut command = Command::new("perl");
    command.arg(script.canonicalize()?).args(["-inplace", "-quiet-warnings"]);
    command.args(files_in(folder, SOURCES)?);
    Ok(command)
}
