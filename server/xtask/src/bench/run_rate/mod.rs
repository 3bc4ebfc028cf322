//! The share of self-checking programs that pass on the interpreter after a port, and whether the
//! warp warnings fall on those that go wrong without one. `docs/figures.md` has the method.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*COMPILED
    }};
}

mod programs;
mod trial;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde_json::Value;

use super::options::{Cuhip, compiler, existing};
use crate::shell;
use programs::{Program, text_of};
use trial::{Outcome, Rig, Verdict};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Folders of programs, each with a CMakeLists.txt or a Makefile that has the target `run`
    #[arg(required = true, value_parser = existing)]
    corpora: Vec<PathBuf>,
    #[command(flatten)]
    cuhip: Cuhip,
    /// Measure this hipify-perl too
    #[arg(long, value_parser = existing)]
    peer: Option<PathBuf>,
    /// Of the programs without warp functions, take every Nth
    #[arg(long, value_name = "N", default_value = "3")]
    every: std::num::NonZeroUsize,
    /// Of the chosen programs, run only those whose path matches this regular expression
    #[arg(long, value_name = "PATTERN")]
    only: Option<regex::Regex>,
    /// Keep the builds and runs here, and repeat only those whose inputs have changed
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Name the chosen programs and their arguments, and run nothing
    #[arg(long)]
    list: bool,
}

/// The rules that warn of code which counts on 32 lanes.
const WARP_WARNINGS: [&str; 10] = [
    "warp-arithmetic",
    "warp-size-fixed",
    "warp-steps",
    "shuffle-width",
    "ballot-truncated",
    "warp-mask",
    "lane-bit",
    "warp-array",
    "warp-launch",
    "warp-lockstep",
];

/// Other ports get more, so that only one that hangs goes over where cuhip's did not.
const OTHERS_ALLOWANCE: u64 = 2;

enum Measured {
    Dropped(&'static str),
    Judged(Box<Row>),
}

struct Row {
    has_warp_functions: bool,
    ported: Outcome,
    peer: Option<Outcome>,
    /// For a program that passes and has warp functions or a warp warning.
    renamed: Option<Outcome>,
    warp_warnings: BTreeSet<String>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let chosen = choose(&options)?;
    if options.list {
        for program in &chosen {
            println!("{} {:?}", program.folder.display(), program.ever_smaller_arguments());
        }
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let rig = Rig::new(options.keep.as_deref().unwrap_or(scratch.path()))?;
    let measure = |program: &Program| {
        let mut notes = Vec::new();
        let measured = measure(&options, &rig, program, &mut notes)?;
        if let Measured::Dropped(reason) = measured {
            notes.push(format!("dropped: {reason}"));
        }
        println!("{}\n    {}", program.folder.display(), notes.join("\n    "));
        Ok(measured)
    };
    summarise(&chosen.par_iter().map(measure).collect::<Result<Vec<_>>>()?);
    Ok(())
}

fn choose(options: &Options) -> Result<Vec<Program>> {
    let mut chosen = Vec::new();
    for corpus in &options.corpora {
        let (programs, left_out) = programs::find(corpus)?;
        let (warp, others): (Vec<_>, Vec<_>) =
            programs.into_iter().partition(|it| it.has_warp_functions);
        println!(
            "{}: {} programs with warp functions, and {} others",
            corpus.display(),
            warp.len(),
            others.len()
        );
        left_out.iter().for_each(|(reason, count)| println!("    left out: {count} {reason}"));
        chosen.extend(warp.into_iter().chain(others.into_iter().step_by(options.every.get())));
    }
    println!("{} programs are chosen", chosen.len());
    chosen.retain(|it| {
        options.only.as_ref().is_none_or(|only| only.is_match(&it.folder.to_string_lossy()))
    });
    Ok(chosen)
}

fn measure(
    options: &Options,
    rig: &Rig,
    program: &Program,
    notes: &mut Vec<String>,
) -> Result<Measured> {
    let hipcc = compiler("CUHIP_HIPCC", "hipcc");
    let cuhip = |root: &Path, arguments: &[&str]| -> Result<Vec<u8>> {
        let output = options
            .cuhip
            .with_hipcc(&hipcc)?
            .args(arguments)
            .arg(".")
            .current_dir(root)
            .output()?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(output.stdout)
    };
    let warnings = |root: &Path| -> Result<Vec<Value>> {
        let findings: Vec<Value> =
            serde_json::from_slice(&cuhip(root, &["check", "--format", "json"])?)?;
        let is_in_code = |found: &Value| {
            program.texts.iter().any(|path| found["path"] == *path.to_string_lossy())
        };
        Ok(findings
            .into_iter()
            .filter(|found| found["severity"] != "hint" && is_in_code(found))
            .collect())
    };

    let root = rig.copy(program)?;
    let rules = warnings(&root)?.into_iter().filter_map(|it| it["rule"].as_str().map(String::from));
    let warp_warnings: BTreeSet<_> =
        rules.filter(|rule| WARP_WARNINGS.contains(&rule.as_str())).collect();
    cuhip(&root, &["port", "--write"])?;
    let mut port = &["port", "--write"][..];
    if rig.build(program, &root)?.is_err() {
        if !nvcc_accepts(program) {
            return Ok(Measured::Dropped("nvcc refuses it"));
        }
        notes.push("ported with --compile".to_owned());
        port = &["port", "--write", "--compile"];
        cuhip(&rig.copy(program)?, port)?;
    }
    let attempt = |arguments: &[String], allowance| match rig.build(program, &root)? {
        Ok(executable) => rig.run(program, &root, &executable, arguments, allowance),
        Err(error) => {
            Ok(Outcome { verdict: Verdict::DoesNotBuild(error), reads_undefined_lane: false })
        }
    };
    let mut sizes = program.ever_smaller_arguments().into_iter();
    let (arguments, ported) = loop {
        let Some(arguments) = sizes.next() else { return Ok(Measured::Dropped("over the budget")) };
        match attempt(&arguments, 1)? {
            Outcome { verdict: Verdict::OverBudget, .. } => {}
            Outcome { verdict: Verdict::Silent, .. } => {
                return Ok(Measured::Dropped("gives no verdict"));
            }
            Outcome { verdict: Verdict::LacksData, .. } => {
                return Ok(Measured::Dropped("lacks its data"));
            }
            outcome => break (arguments, outcome),
        }
    };
    notes.push(format!("cuhip, with [{}]: {ported}", arguments.join(" ")));
    if ported.verdict != Verdict::Passes {
        let place =
            |it: &Value| format!("warning at {}:{}: {}", it["path"], it["line"], it["rule"]);
        notes.extend(warnings(&root)?.iter().map(place).map(|note| note.replace('"', "")).take(8));
    }
    // The same executable, which ports often are, then need not run again.
    let other = || match attempt(&arguments, 1)? {
        Outcome { verdict: Verdict::OverBudget, .. } => attempt(&arguments, OTHERS_ALLOWANCE),
        outcome => Ok(outcome),
    };

    let (mut peer, mut renamed) = (None, None);
    if let Some(script) = &options.peer {
        let mut hipify = super::port_speed::hipify_perl(script, &rig.copy(program)?)?;
        shell::run(hipify.stderr(Stdio::null()))?;
        notes.push(format!("hipify-perl: {}", peer.insert(other()?)));
    }
    if ported.verdict == Verdict::Passes
        && (program.has_warp_functions || !warp_warnings.is_empty())
    {
        let off = ["warp-function", "warp-size"].iter().chain(&WARP_WARNINGS);
        let off: String = off.map(|rule| format!("{rule} = \"off\"\n")).collect();
        fs::write(
            rig.copy(program)?.join("cuhip.toml"),
            format!("warp = \"native\"\n[rules]\n{off}"),
        )?;
        program.texts.iter().try_for_each(|path| delete_sync(&root.join(path)))?;
        cuhip(&root, port)?;
        notes.push(format!(
            "only renamed: {}; warned of by {warp_warnings:?}",
            renamed.insert(other()?)
        ));
    }
    let has_warp_functions = program.has_warp_functions;
    Ok(Measured::Judged(Box::new(Row { has_warp_functions, ported, peer, renamed, warp_warnings })))
}

fn nvcc_accepts(program: &Program) -> bool {
    let Ok(scratch) = tempfile::tempdir() else { return false };
    let mut nvcc = Command::new(compiler("CUHIP_NVCC", "nvcc"));
    nvcc.args([
        "-arch=sm_80",
        "-std=c++17",
        "-w",
        "-dc",
        "--extended-lambda",
        "--expt-relaxed-constexpr",
    ]);
    nvcc.arg("-forward-unknown-to-host-compiler")
        .args(&program.build)
        .arg("-odir")
        .arg(scratch.path());
    shell::probe(nvcc.current_dir(program.corpus.join(&program.folder))).is_some()
}

/// The usual port by hand. With their masks of 32 bits, HIP would refuse the calls outright.
fn delete_sync(path: &Path) -> Result<()> {
    let text = text_of(path);
    let masked = regex!(
        r"(__(?:shfl\w*|ballot|any|all|match_any|match_all))_sync\s*\((?:[^,()]|\([^()]*\))*,"
    );
    let deleted = masked.replace_all(&text, "$1(");
    let deleted = regex!(r"__syncwarp\s*\([^()]*\)").replace_all(&deleted, "__syncwarp()");
    if deleted != text {
        fs::write(path, deleted.as_bytes())?;
    }
    Ok(())
}

fn summarise(all: &[Measured]) {
    let (mut rows, mut dropped) = (Vec::new(), std::collections::BTreeMap::new());
    for measured in all {
        match measured {
            Measured::Judged(row) => rows.push(row),
            Measured::Dropped(reason) => *dropped.entry(reason).or_insert(0) += 1,
        }
    }
    dropped.iter().for_each(|(reason, count)| println!("dropped: {count}, {reason}"));
    let share = |title: &str, among: &dyn Fn(&Row) -> bool, holds: &dyn Fn(&Row) -> bool| {
        let among: Vec<_> = rows.iter().filter(|row| among(row)).collect();
        println!("{title}: {} of {}", among.iter().filter(|row| holds(row)).count(), among.len());
    };
    let passes = |outcome: &Outcome| outcome.verdict == Verdict::Passes;
    let builds = |outcome: &Outcome| !matches!(outcome.verdict, Verdict::DoesNotBuild(_));
    type OutcomeOf = fn(&Row) -> Option<&Outcome>;
    let ports: [(&str, OutcomeOf); 2] =
        [("cuhip", |row| Some(&row.ported)), ("hipify-perl", |row| row.peer.as_ref())];
    for (name, of) in ports {
        if rows.iter().all(|row| of(row).is_none()) {
            continue;
        }
        let is_right = |row: &Row| of(row).is_some_and(passes);
        share(&format!("{name} passes"), &|row| of(row).is_some(), &is_right);
        share("    of those that build", &|row| of(row).is_some_and(builds), &is_right);
        share(
            "    of those with warp functions",
            &|row| of(row).is_some() && row.has_warp_functions,
            &is_right,
        );
    }

    let ran = |row: &Row| row.renamed.as_ref().is_some_and(builds);
    let goes_wrong = |row: &Row| ran(row) && !row.renamed.as_ref().is_some_and(passes);
    let is_warned = |row: &Row| ran(row) && !row.warp_warnings.is_empty();
    let is_unsound = |row: &Row| {
        goes_wrong(row) || row.renamed.as_ref().is_some_and(|it| it.reads_undefined_lane)
    };
    share("only renamed, these build", &|row| row.renamed.is_some(), &ran);
    share("of those that then go wrong, these have a warp warning", &goes_wrong, &is_warned);
    share(
        "of those with a warp warning, these go wrong or read an undefined lane",
        &is_warned,
        &is_unsound,
    );
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.verdict {
            Verdict::Passes => write!(out, "passes"),
            Verdict::DoesNotBuild(error) => write!(out, "does not build: {error}"),
            Verdict::Fails(line) => write!(out, "fails: {line}"),
            Verdict::Unsupported(line) => write!(out, "cannot run: {line}"),
            Verdict::OverBudget => write!(out, "does not end"),
            Verdict::LacksData => write!(out, "lacks its data"),
            Verdict::Silent => write!(out, "gives no verdict"),
        }?;
        write!(
            out,
            "{}",
            if self.reads_undefined_lane { ", and reads an undefined lane" } else { "" }
        )
    }
}
