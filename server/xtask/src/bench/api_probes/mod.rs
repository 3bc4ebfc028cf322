//! Ports a use of each name in CUDA's headers, and compiles it.
//!
//! A *probe* is one line that uses one name, in a function called `probe_N`. The probes of one header
//! share a file. Each must build after the port, or have a warning that is true.

mod compile;
mod generate;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;

use super::corpus::{copy_of, files_in};
use super::options::{Cuhip, Hip, compiler, existing};
use crate::shell;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    cuhip: Cuhip,
    #[command(flatten)]
    hip: Hip,
    /// A hipify-perl. A probe that its port builds casts doubt on a warning that HIP lacks the name
    #[arg(long, value_name = "PATH", value_parser = existing)]
    peer: Option<PathBuf>,
    /// Keep the probes in this folder, or take them from there if it exists
    #[arg(long, value_name = "FOLDER")]
    probes: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Builds,
    Warned,
    Doubted,
    FalseWarning,
    Silent,
}

impl Verdict {
    fn meaning(self) -> &'static str {
        match self {
            Verdict::Builds => "build",
            Verdict::Warned => "fail with a warning",
            Verdict::Doubted => "fail with a warning, and build after the peer's port",
            Verdict::FalseWarning => "build, though a warning says that HIP lacks them",
            Verdict::Silent => "fail with no warning",
        }
    }
}

/// What a tool says of probes, by their numbers.
type Remarks = BTreeMap<usize, String>;

pub(crate) fn run(options: Options) -> Result<()> {
    let hipcc = &options.hip.hipcc()?;
    let scratch = tempfile::tempdir()?;
    let original = options.probes.clone().unwrap_or(scratch.path().join("probes"));
    if !original.exists() {
        generate::write(&compiler("CUHIP_NVCC", "nvcc"), &original)?;
    }
    let ported = copy_of(&original)?;
    let mut port = options.cuhip.with_hipcc(hipcc)?;
    shell::run(port.args(["port", "--write"]).arg(ported.path()).stderr(Stdio::null()))?;
    let warned = warnings(options.cuhip.with_hipcc(hipcc)?, ported.path())?;
    let failed = errors(hipcc, ported.path())?;
    let failed_for_peer = options.peer.as_deref().map(|peer| {
        let copy = copy_of(&original)?;
        shell::run(super::port_speed::hipify_perl(peer, copy.path())?.stderr(Stdio::null()))?;
        errors(hipcc, copy.path())
    });
    let failed_for_peer = failed_for_peer.transpose()?;

    let mut counts = BTreeMap::<Verdict, usize>::new();
    for path in files_in(&original, &["cu"])? {
        for line in std::fs::read_to_string(path)?.lines() {
            let Some(number) = number_of(line) else { continue };
            let (error, warning) = (failed.get(&number), warned.get(&number));
            let peer_builds = failed_for_peer.as_ref().is_some_and(|it| !it.contains_key(&number));
            let verdict = match (error, warning) {
                (None, Some(warning)) if warning.contains(" has no ") => Verdict::FalseWarning,
                (None, _) => Verdict::Builds,
                (Some(_), Some(_)) if peer_builds => Verdict::Doubted,
                (Some(_), Some(_)) => Verdict::Warned,
                (Some(_), None) => Verdict::Silent,
            };
            *counts.entry(verdict).or_default() += 1;
            if let Some(remark) = warning.or(error).filter(|_| verdict > Verdict::Warned) {
                println!("{}\t{line}\t{remark}", verdict.meaning());
            }
        }
    }
    let all: usize = counts.values().sum();
    println!("{all} probes");
    counts.iter().for_each(|(verdict, count)| println!("  {count} {}", verdict.meaning()));
    if let Some(failed) = failed_for_peer {
        println!("hipify-perl: {} build", all - failed.len());
    }
    Ok(())
}

fn errors(hipcc: &Path, folder: &Path) -> Result<Remarks> {
    let files = files_in(folder, &["cu"])?;
    let all: Result<Vec<_>> = files.par_iter().map(|file| compile::hipcc(hipcc, file)).collect();
    Ok(all?.into_iter().flatten().collect())
}

/// The warnings that the port leaves. One on an include counts for every probe of its file.
fn warnings(mut cuhip: Command, folder: &Path) -> Result<Remarks> {
    let output = cuhip.args(["check", "--format", "json", "."]).current_dir(folder).output()?;
    let findings: Vec<Value> = serde_json::from_slice(&output.stdout)?;
    let warnings = || findings.iter().filter(|finding| finding["severity"] != "hint");
    let mut remarks = Remarks::new();
    for path in BTreeSet::from_iter(warnings().filter_map(|finding| finding["path"].as_str())) {
        let text = std::fs::read_to_string(folder.join(path))?;
        let lines: Vec<&str> = text.lines().collect();
        for finding in warnings().filter(|finding| finding["path"] == path) {
            let line = lines[finding["line"].as_u64().unwrap_or(1) as usize - 1];
            let concerned = if line.starts_with("#include") { &lines[..] } else { &[line] };
            let message = finding["message"].as_str().unwrap_or_default();
            for number in concerned.iter().filter_map(|line| number_of(line)) {
                remarks.entry(number).or_insert_with(|| message.to_owned());
            }
        }
    }
    Ok(remarks)
}

fn number_of(line: &str) -> Option<usize> {
    let (_, rest) = line.split_once("probe_")?;
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
