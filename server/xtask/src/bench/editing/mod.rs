//! What an editor's user waits for, against clangd, and how it grows with the size of the work.

mod against_clangd;
mod compiling;
mod growth;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::client::Client;
use super::corpus::copy_of;
use super::options::{Comparison, Cuhip, existing};
use super::samples::{Sample, samples_in};
use super::usage::median;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    comparison: Comparison,
    /// The nvcc whose toolkit both servers use [default: CUHIP_NVCC, else that in PATH]
    #[arg(long, value_name = "PATH", value_parser = existing)]
    nvcc: Option<PathBuf>,
    /// An include folder, from the corpus's own; repeatable
    #[arg(short = 'I')]
    includes: Vec<PathBuf>,
    /// How many files to take, evenly spread over those with a kernel
    #[arg(long, default_value_t = 12)]
    files: usize,
    /// The parts to run [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Clangd,
    Growth,
    Compiling,
}

/// It is typed key by key at the start of a kernel's body, so most versions are half-typed code.
const TYPED: &str = " int typed = 1;";

/// A server is at rest when it has used no CPU for this long.
const REST: Duration = Duration::from_millis(50);

/// Longer than cuhip waits after the last key before it checks the whole file.
const PAUSE: Duration = Duration::from_millis(200);

pub(crate) fn run(options: Options) -> Result<()> {
    let Comparison { corpus, cuhip, peer } = options.comparison;
    let named = || std::env::var_os("CUHIP_NVCC").map(PathBuf::from);
    let nvcc = options.nvcc.or_else(named).or_else(|| which::which("nvcc").ok());
    let project = project_from(&corpus)?;
    let flags =
        options.includes.iter().map(|it| format!("-I{}", project.path().join(it).display()));
    let bench = Bench {
        cuhip,
        clangd: peer,
        nvcc: nvcc.context("there is no nvcc; name one with --nvcc")?,
        flags: flags.collect(),
        samples: samples_in(project.path(), &["cu"])?,
        cache: tempfile::tempdir()?,
        project,
    };
    ensure!(!bench.samples.is_empty(), "{} has no .cu file with a kernel", corpus.display());
    // The first run of a day asks hipcc for its headers' names, and later ones have them on disk.
    bench.command()?.args(["port", "-"]).stdin(Stdio::null()).output()?;

    println!("Each time is a median, as milliseconds by the clock / of the server's CPU.");
    let runs = |part| options.only.is_empty() || options.only.contains(&part);
    if runs(Part::Clangd) {
        against_clangd::run(&bench, options.files)?;
    }
    if runs(Part::Growth) {
        growth::run(&bench)?;
    }
    if runs(Part::Compiling) {
        compiling::run(&bench)?;
    }
    Ok(())
}

struct Bench {
    cuhip: Cuhip,
    clangd: PathBuf,
    nvcc: PathBuf,
    /// A copy of the corpus.
    project: TempDir,
    flags: Vec<String>,
    samples: Vec<Sample>,
    cache: TempDir,
}

/// Seconds by the clock, and of CPU.
#[derive(Clone, Copy)]
struct Time {
    clock: f64,
    cpu: f64,
}

impl Bench {
    fn command(&self) -> Result<Command> {
        let mut command = self.cuhip.command()?;
        command.env("CUHIP_NVCC", &self.nvcc).env("CUHIP_CACHE_DIR", self.cache.path());
        Ok(command)
    }

    /// `compile` is the setting of that name.
    fn start_cuhip(&self, compile: &str) -> Result<Client> {
        let settings = json!({"compile": compile, "flags": self.flags});
        Client::start(self.command()?.arg("lsp"), settings)
    }
}

impl Time {
    fn median(times: &[Time]) -> Time {
        let of = |part: fn(&Time) -> f64| median(times.iter().map(part));
        Time { clock: of(|time| time.clock), cpu: of(|time| time.cpu) }
    }

    fn over(self, other: Time) -> String {
        format!("{:.2} / {:.2}", self.clock / other.clock, self.cpu / other.cpu)
    }
}

impl std::fmt::Display for Time {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{:.2} / {:.2} ms", self.clock * 1e3, self.cpu * 1e3))
    }
}

/// The time from a message to the diagnostics that it causes, and those.
fn time_diagnostics(
    client: &mut Client,
    send: impl FnOnce(&mut Client) -> Result<()>,
) -> Result<(Time, Vec<serde_json::Value>)> {
    let before = client.process.seconds()?;
    send(client)?;
    let diagnostics = client.diagnostics()?;
    // Linux brings a running thread's time up to date only every few milliseconds.
    std::thread::sleep(Duration::from_millis(2));
    Ok((Time { clock: client.wait(), cpu: client.process.seconds()? - before }, diagnostics))
}

/// The median time of the keys of [`TYPED`].
fn time_keystroke(client: &mut Client, offset: usize) -> Result<Time> {
    // What a server does behind an open, such as indexing, must not slow the first keys.
    client.process.seconds_at_rest(REST)?;
    let mut times = Vec::new();
    for at in 0..TYPED.len() {
        times.push(time_diagnostics(client, |it| it.insert(offset + at, &TYPED[at..=at]))?.0);
    }
    Ok(Time::median(&times))
}

/// A copy that is one project, whatever the folder was a part of.
fn project_from(folder: &Path) -> Result<TempDir> {
    let copy = copy_of(folder)?;
    std::fs::create_dir_all(copy.path().join(".git"))?;
    Ok(copy)
}
