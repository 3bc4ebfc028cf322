//! The CPU time from an edit in a kernel to its hover, against the plain command in the same run.
//!
//! The server's own time counts, and the pause before a compile takes none. Where the kernel is
//! compiled alone first, the time ends with that, and its code is held against the whole file's.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::fidelity::plain_kernels;
use super::{Arguments, Setting, plain};
use crate::bench::client::{Client, has_assembly};
use crate::bench::samples::{Definition, Sample};
use crate::bench::usage::cpu_seconds;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many files to take, evenly spread over the corpus
    #[arg(long, default_value_t = 12)]
    files: usize,
    /// How many edits to time in each file
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    edits: u32,
    /// Take only files that compile to this many kernels
    #[arg(long, default_value_t = 1)]
    instantiations: usize,
    #[command(flatten)]
    arguments: Arguments,
}

const HOVERS: u32 = 200;
/// A file is small if its plain command takes less.
const SMALL_SECONDS: f64 = 2.0;

/// Each time is the mean of a file's edits.
#[derive(Default, Debug)]
struct Times {
    plain: f64,
    listing: f64,
    /// Until the whole file is current.
    whole: f64,
    /// How many edits showed the kernel alone first, and how many of those had other code.
    alone: u32,
    different: u32,
    /// The part of `listing` that is the server's own, and not the compiler's.
    own: f64,
    resources: f64,
    ptx: f64,
    hover: f64,
    /// How many of an undo, a comment at the end, a respacing and a reopening ran a compiler.
    needless_compiles: u32,
}

pub(crate) fn run(Options { files, edits, instantiations, arguments }: Options) -> Result<()> {
    let setting = Setting::new(arguments)?;
    let (mut samples, scratch) = (setting.samples()?, tempfile::tempdir()?);
    // Most files are passed over by their launches, which saves a compile of each.
    let launches = |text: &str| text.matches("<<<").count() + text.matches("LaunchKernel").count();
    samples.retain(|sample| launches(&sample.text) >= instantiations / 2);
    let mut all = Vec::new();
    for stretch in samples.chunks((samples.len() / files).max(1)).take(files) {
        for sample in stretch {
            let kernels = plain_kernels(&setting, sample, scratch.path())?.unwrap_or_default();
            if kernels.len() >= instantiations
                && let Some(times) = measure(&setting, sample, edits, scratch.path())?
            {
                println!("{}: {times:.4?}", sample.path.display());
                all.push(times);
                break;
            }
        }
    }
    ensure!(!all.is_empty(), "no file compiled");
    let report = |what: &str, ratio: &dyn Fn(&Times) -> Option<f64>| {
        let mut ratios: Vec<f64> = all.iter().filter_map(ratio).collect();
        ratios.sort_by(f64::total_cmp);
        if let (count, Some(least), Some(most)) = (ratios.len(), ratios.first(), ratios.last()) {
            let median = ratios[(count - 1) / 2].midpoint(ratios[count / 2]);
            println!("{what}: median {median:.4} ({least:.4} to {most:.4}, {count} files)");
        }
    };
    report("plain command, seconds", &|times| Some(times.plain));
    report("plain / listing", &|times| Some(times.plain / times.listing));
    report("plain / listing, less the server's own time", &|it| {
        Some(it.plain / (it.listing - it.own))
    });
    report("plain / whole file", &|times| Some(times.plain / times.whole));
    let sum = |count: fn(&Times) -> u32| all.iter().map(count).sum::<u32>();
    println!("compiled alone: {}, with other code: {}", sum(|it| it.alone), sum(|it| it.different));
    let of_small = |times: &Times, part: f64| {
        (!setting.is_amd() && times.plain < SMALL_SECONDS).then(|| part / times.plain)
    };
    report("resources / plain, small files", &|times| of_small(times, times.resources));
    report("PTX / plain, small files", &|times| of_small(times, times.ptx));
    report("cached hover / plain", &|times| Some(times.hover / times.plain));
    println!("needless compiles: {} of {}", sum(|it| it.needless_compiles), all.len() * 4);
    Ok(())
}

fn measure(
    setting: &Setting,
    sample: &Sample,
    edits: u32,
    scratch: &Path,
) -> Result<Option<Times>> {
    let mut session = setting.server(&setting.target, scratch)?;
    session.open(&sample.path, &sample.text)?;
    session.settled_hover(sample.kernels[0].name)?;
    let mut has_code = |it: &&Definition| session.hover(it.name).is_ok_and(|it| has_assembly(&it));
    let Some(&kernel) = sample.kernels.iter().find(&mut has_code) else { return Ok(None) };
    let Some(symbol) = first_instantiation(setting, sample, kernel, scratch)? else {
        return Ok(None);
    };
    let edited = |number: u32| {
        let (before, after) = sample.text.split_at(kernel.body);
        format!("{before}if (blockIdx.x == {}) return;{after}", 70_000 + number)
    };
    let total = |session: &mut Client| {
        anyhow::Ok(session.process.seconds()? + session.process.children_seconds()?)
    };

    let mut times = Times::default();
    for number in 0..edits {
        times.plain +=
            cpu_seconds(setting.plain_compile(&sample.path, scratch).stderr(Stdio::null()))?;
        if !setting.is_amd() {
            times.plain += cpu_seconds(setting.plain_disassembly(scratch).stdout(Stdio::null()))?;
        }
        let (start, own_start) = (total(&mut session)?, session.process.seconds()?);
        session.change(edited(number))?;
        let is_fresh_row = |row: &str| row.starts_with(&setting.target) && !row.contains("stale");
        let has_resources =
            |hover: &str| hover.lines().any(|it| is_fresh_row(it) && it.contains("shared"));
        session.hover_until(kernel.name, has_resources)?;
        times.resources += total(&mut session)? - start;
        let is_alone = |hover: &str| hover.contains("(alone)\n\n```");
        let hover = session.hover_until(kernel.name, is_alone)?;
        times.listing += total(&mut session)? - start;
        times.own += session.process.seconds()? - own_start;
        let alone = is_alone(&hover).then(|| session.listing(kernel.name, &symbol)).transpose()?;
        ensure!(has_assembly(&session.settled_hover(kernel.name)?), "the edit does not compile");
        times.whole += total(&mut session)? - start;
        if let Some(alone) = alone {
            times.alone += 1;
            times.different +=
                u32::from(code_of(&alone) != code_of(&session.listing(kernel.name, &symbol)?));
        }
    }

    let start = total(&mut session)?;
    (0..HOVERS).try_for_each(|_| session.hover(kernel.name).map(drop))?;
    times.hover = (total(&mut session)? - start) / f64::from(HOVERS);
    let (before, after) = sample.text.split_at(kernel.body);
    let (commented, respaced) =
        (format!("{}\n// End.\n", sample.text), format!("{before}  /**/ {after}"));
    for text in [Some(edited(0)), Some(commented), Some(respaced), None] {
        let start = session.process.children_seconds()?;
        match text {
            Some(text) => session.change(text)?,
            None => session.close().and_then(|()| session.open(&sample.path, &sample.text))?,
        }
        ensure!(has_assembly(&session.settled_hover(kernel.name)?), "the hover lost its assembly");
        times.needless_compiles += u32::from(session.process.children_seconds()? > start);
    }

    if let Some(number) = setting.target.strip_prefix("sm_") {
        let mut session = setting.server(&format!("compute_{number}"), scratch)?;
        session.open(&sample.path, &sample.text)?;
        session.settled_hover(kernel.name)?;
        let start = total(&mut session)?;
        for number in edits..2 * edits {
            session.change(edited(number))?;
            session.settled_hover(kernel.name)?;
        }
        times.ptx = total(&mut session)? - start;
    }
    for time in [
        &mut times.plain,
        &mut times.listing,
        &mut times.whole,
        &mut times.own,
        &mut times.resources,
        &mut times.ptx,
    ] {
        *time /= f64::from(edits);
    }
    Ok(Some(times))
}

/// The symbol of the instantiation whose instructions a kernel's hover shows.
fn first_instantiation(
    setting: &Setting,
    sample: &Sample,
    kernel: Definition,
    cache: &Path,
) -> Result<Option<String>> {
    let mut command = setting.cuhip(cache)?;
    command.arg("asm").arg(&sample.path).args([
        "--list",
        "--format=json",
        "-t",
        &setting.target,
        "--",
    ]);
    let listed: Vec<Value> =
        serde_json::from_slice(&command.args(&setting.own_flags).output()?.stdout)?;
    let line = |offset: usize| Some(sample.text[..=offset].lines().count() as u64);
    let lines = line(kernel.name)..=line(kernel.body);
    let own = listed.iter().find(|it| lines.contains(&it["line"].as_u64()));
    Ok(own.and_then(|it| it["symbol"].as_str()).map(str::to_owned))
}

/// A listing's lines behind the one that says how current it is. Labels are numbered by their use.
fn code_of(listing: &str) -> Vec<String> {
    plain::renumbered(listing.lines().skip(1).map(str::to_owned).collect())
}
