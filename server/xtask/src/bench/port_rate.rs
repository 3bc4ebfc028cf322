//! The share of a folder's `.cu` files that hipcc compiles after a port, of those that nvcc accepts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use object::{Object, ObjectSection};
use rayon::prelude::*;
use serde_json::Value;

use super::corpus::{copy_of, files_in};
use super::options::{Cuhip, Hip, compiler};
use crate::shell;

#[derive(clap::Args)]
pub(crate) struct Options {
    corpus: PathBuf,
    #[command(flatten)]
    cuhip: Cuhip,
    #[command(flatten)]
    hip: Hip,
    /// Measure this hipify-perl too
    #[arg(long)]
    peer: Option<PathBuf>,
    /// An include folder, from the corpus
    #[arg(short = 'I')]
    includes: Vec<String>,
    /// Only these files: on each line a path, then its own flags
    #[arg(long)]
    units: Option<PathBuf>,
    /// Port with `--compile`
    #[arg(long, conflicts_with = "way_back")]
    compile: bool,
    /// Measure the single-source form, and compare its SASS with the original's
    #[arg(long, conflicts_with = "peer")]
    single_source: bool,
    /// Port to HIP and back, and count the files that nvcc still accepts
    #[arg(long, conflicts_with_all = ["peer", "single_source"])]
    way_back: bool,
}

const NVCC_FLAGS: &[&str] = &[
    "-arch=compute_80",
    "-ptx",
    "--extended-lambda",
    "--expt-relaxed-constexpr",
    "-rdc=true",
    "-x=cu",
];
const SINGLE_SOURCE_FLAGS: &[&str] = &["-Icuhip_include", "-includecuhip_include/cuda_runtime.h"];
const HIPCC_FLAGS: &[&str] =
    &["--offload-arch=gfx90a", "-c", "-x", "hip", "-Rpass-analysis=kernel-resource-usage"];

struct Unit {
    path: PathBuf,
    flags: Vec<String>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let units = units(&options)?;
    let hipcc = &options.hip.hipcc()?;
    let cuhip = || options.cuhip.with_hipcc(hipcc);
    let is_accepted =
        |unit: &&Unit| nvcc(&options.corpus, unit, &["--fdevice-syntax-only"]).is_ok();
    let accepted: Vec<&Unit> = units.par_iter().filter(is_accepted).collect();
    println!("nvcc accepts {} of {} files", accepted.len(), units.len());
    let failures = |ported: &Path| -> Vec<(&Unit, String)> {
        accepted
            .par_iter()
            .filter_map(|&unit| Some((unit, fault(&options, hipcc, ported, unit)?)))
            .collect()
    };

    let copy = copy_of(&options.corpus)?;
    let form = [("--single-source", options.single_source), ("--compile", options.compile)];
    let form = Vec::from_iter(form.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag));
    let report = report(cuhip()?, copy.path(), &form)?;
    print_differences(&report);
    let ready = ready_files(&report)?;
    shell::run(cuhip()?.args(["port", "--write"]).args(&form).arg(copy.path()))?;
    if options.way_back {
        return way_back(cuhip()?, copy.path(), &accepted);
    }
    let warned = warnings(cuhip()?, copy.path())?;
    let failed = failures(copy.path());
    let mut named = 0;
    for (unit, fault) in &failed {
        let rule =
            warned.iter().find(|(place, _)| fault.contains(place.as_str())).map(|(_, rule)| rule);
        named += usize::from(rule.is_some());
        println!(
            "{}\n    {fault}\n    warned of there: {}",
            unit.path.display(),
            rule.map_or("nothing", String::as_str)
        );
    }
    println!("cuhip: {} of {} compile", accepted.len() - failed.len(), accepted.len());
    println!(
        "{named} of the {} others have a warning on the line of their first error",
        failed.len()
    );
    let promised = accepted.iter().filter(|unit| ready.contains(&unit.path)).count();
    let broken = Vec::from_iter(failed.iter().filter(|(unit, _)| ready.contains(&unit.path)));
    broken.iter().for_each(|(unit, _)| println!("called ready: {}", unit.path.display()));
    println!("{} of the {promised} files that the report calls ready fail", broken.len());

    if options.single_source {
        compare_sass(&options.corpus, copy.path(), &accepted);
    }
    if let Some(peer) = &options.peer {
        let copy = copy_of(&options.corpus)?;
        shell::run(
            super::port_speed::hipify_perl(peer, copy.path())?.stderr(std::process::Stdio::null()),
        )?;
        println!(
            "hipify-perl: {} of {} compile",
            accepted.len() - failures(copy.path()).len(),
            accepted.len()
        );
    }
    Ok(())
}

/// The editor takes this way for the SASS of a ported file.
fn way_back(mut cuhip: Command, ported: &Path, units: &[&Unit]) -> Result<()> {
    shell::run(cuhip.args(["port", "--write", "--to", "cuda"]).arg(ported))?;
    let is_refused = |unit: &&&Unit| nvcc(ported, unit, &["--fdevice-syntax-only"]).is_err();
    let refused: Vec<_> = units.par_iter().filter(is_refused).collect();
    refused.iter().for_each(|unit| println!("refused: {}", unit.path.display()));
    println!("after the way back, nvcc accepts {} of {}", units.len() - refused.len(), units.len());
    Ok(())
}

fn units(options: &Options) -> Result<Vec<Unit>> {
    let unit = |path: &Path, own: &[String]| {
        let includes = options.includes.iter().map(|folder| format!("-I{folder}"));
        Unit { path: path.to_owned(), flags: includes.chain(own.iter().cloned()).collect() }
    };
    let Some(list) = &options.units else {
        let files = files_in(&options.corpus, &["cu"])?;
        return files
            .iter()
            .map(|path| Ok(unit(path.strip_prefix(&options.corpus)?, &[])))
            .collect();
    };
    let text =
        std::fs::read_to_string(list).with_context(|| format!("cannot read {}", list.display()))?;
    let rows = text.lines().filter_map(shlex::split);
    Ok(rows
        .filter_map(|row| row.split_first().map(|(path, own)| unit(Path::new(path), own)))
        .collect())
}

/// The first error, or how many more kernels are empty than under nvcc.
fn fault(options: &Options, hipcc: &Path, ported: &Path, unit: &Unit) -> Option<String> {
    let of_form = if options.single_source { SINGLE_SOURCE_FLAGS } else { &[] };
    let hipcc = |extra| compile(hipcc, &[HIPCC_FLAGS, of_form, extra].concat(), ported, unit);
    // nvcc compiled it as relocatable code, where a callee may live in another file.
    let built = hipcc(&[])
        .or_else(|log| if log.contains("undefined") { hipcc(&["-fgpu-rdc"]) } else { Err(log) });
    let log = match built {
        Ok((log, _)) => log,
        Err(log) => {
            return Some(
                log.lines().find(|line| line.contains("error")).unwrap_or("failed").to_owned(),
            );
        }
    };
    // Only kernels have an LDS size; a device function's count of VGPRs can read 0 whatever it does.
    // Kernels in system headers are rocPRIM's, which has empty ones for other GPUs.
    let kernels = log.split("Function Name: ").filter(|remarks| remarks.contains("LDS Size"));
    let empty = kernels
        .flat_map(str::lines)
        .filter(|line| line.contains(" VGPRs: 0 ") && !line.starts_with('/'));
    let empty = Some(empty.count()).filter(|&empty| empty > 0)?;
    let (_, ptx) = nvcc(&options.corpus, unit, &[]).ok()?;
    let ptx = String::from_utf8_lossy(&ptx);
    let bodies = ptx.split(".entry").skip(1).filter_map(|entry| entry.split("\n}").next());
    let has_effect = |body: &&str| {
        body.split(|c: char| !c.is_alphanumeric())
            .any(|word| ["st", "atom", "red", "sust", "call"].contains(&word))
    };
    let idle = bodies.filter(|body| !has_effect(body)).count();
    (empty > idle).then(|| format!("{} kernels came out empty", empty - idle))
}

fn compare_sass(original: &Path, ported: &Path, units: &[&Unit]) {
    let differs = |unit: &&&Unit| {
        let before = machine_code(original, unit);
        before.is_none() || before != machine_code(ported, unit)
    };
    let others: Vec<_> = units.par_iter().filter(differs).collect();
    others.iter().for_each(|unit| println!("other SASS, or none: {}", unit.path.display()));
    println!("{} of {} files have the same SASS", units.len() - others.len(), units.len());
}

/// The bytes of each function's code. Their names may hold a hash of the file's text.
fn machine_code(folder: &Path, unit: &Unit) -> Option<Vec<Vec<u8>>> {
    let flags = [&["-arch=sm_80", "-cubin"], &NVCC_FLAGS[2..]].concat();
    let (_, cubin) = compile(&compiler("CUHIP_NVCC", "nvcc"), &flags, folder, unit).ok()?;
    let cubin = object::File::parse(&*cubin).ok()?;
    let code =
        cubin.sections().filter(|part| part.name().is_ok_and(|name| name.starts_with(".text")));
    let mut all: Vec<_> =
        code.map(|part| part.data().map(Vec::from).ok()).collect::<Option<_>>()?;
    all.sort();
    Some(all)
}

fn nvcc(folder: &Path, unit: &Unit, extra: &[&str]) -> Result<(String, Vec<u8>), String> {
    compile(&compiler("CUHIP_NVCC", "nvcc"), &[NVCC_FLAGS, extra].concat(), folder, unit)
}

/// The compiler's messages and its output, or only its messages if it failed.
fn compile(
    compiler: &Path,
    flags: &[&str],
    folder: &Path,
    unit: &Unit,
) -> Result<(String, Vec<u8>), String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("error: {error}"))?;
    let out = scratch.path().join("out");
    let mut command = Command::new(compiler);
    command.args(flags).args(["-std=c++17", "-w"]).args(&unit.flags);
    let beside = unit.path.parent().filter(|folder| !folder.as_os_str().is_empty());
    command.arg(format!("-I{}", beside.unwrap_or(Path::new(".")).display()));
    let output = command.arg(&unit.path).arg("-o").arg(&out).current_dir(folder).output();
    let output =
        output.map_err(|error| format!("error: cannot start {}: {error}", compiler.display()))?;
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    let made = std::fs::read(out).unwrap_or_default();
    if output.status.success() { Ok((log, made)) } else { Err(log) }
}

/// The place of each warning that is left after the port, as `path:line:`, and its rule.
fn warnings(mut cuhip: Command, folder: &Path) -> Result<BTreeSet<(String, String)>> {
    let output = cuhip.args(["check", ".", "--format", "json"]).current_dir(folder).output()?;
    let findings: Vec<Value> = serde_json::from_slice(&output.stdout)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let warnings = findings.iter().filter(|found| found["severity"] != "hint");
    Ok(warnings
        .map(|found| (format!("{}:{}:", text(&found["path"]), found["line"]), text(&found["rule"])))
        .collect())
}

fn report(mut cuhip: Command, folder: &Path, form: &[&str]) -> Result<Value> {
    let output =
        cuhip.args(["report", "--format", "json"]).args(form).current_dir(folder).output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Where the two compilers differ, for a reader to judge.
fn print_differences(report: &Value) {
    let compares = |cause: &&Value| {
        ["one-sided-code", "floating-point-flags"].iter().any(|it| cause["rule"] == *it)
    };
    for cause in report["causes"].as_array().into_iter().flatten().filter(compares) {
        cause["places"].as_array().into_iter().flatten().for_each(|place| {
            println!("differs: {}:{}: {}", cause["path"], place["line"], place["message"])
        });
    }
}

/// The files that the report calls ready, from its folder.
fn ready_files(report: &Value) -> Result<BTreeSet<PathBuf>> {
    let files = report["files"].as_array().context("the report has no files")?.iter();
    let ready = files.filter(|file| file["state"] == "ready");
    Ok(ready.filter_map(|file| file["path"].as_str()).map(PathBuf::from).collect())
}
