//! `cuhip port`.

mod diff;
mod filter;
mod planned;
mod summary;

use std::path::{Path, PathBuf};

use planned::{Places, Planned};

use super::Outcome;
use super::judge::Judge;
use super::selection::{PortingFor, shown};
use crate::port::write::{Journal, PortedCopy, Steps, Written};
use crate::port::{self, Options, Plan};
use crate::project::{absolute, common_folder};
use crate::unit::Vendor;
use crate::wording::count;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files or folders; `-` ports standard input to standard output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Port in place [default: print a diff and change nothing]
    #[arg(long)]
    write: bool,
    /// Write a ported copy to this folder; your changes to an earlier copy there are merged
    #[arg(long, value_name = "DIR", conflicts_with = "write")]
    out: Option<PathBuf>,
    /// Change nothing, name the files that a port would change, and exit with 1 if there are any
    #[arg(long, conflicts_with_all = ["write", "out"])]
    check: bool,
    /// The dialect to port to
    #[arg(long, value_enum, default_value_t = To::Hip)]
    to: To,
    /// How launches are written in HIP
    #[arg(long, value_enum, default_value_t = Launch::Keep)]
    launch: Launch,
    /// Keep the CUDA spelling, and write headers that make the same source build with hipcc
    #[arg(long, conflicts_with_all = ["to", "launch"])]
    single_source: bool,
    /// Rename .cu files to .hip, and mend the includes and build files that name them
    #[arg(long, conflicts_with = "single_source")]
    rename: bool,
    /// Compile the port with hipcc, mend the errors that can be mended, and report the rest
    #[arg(long)]
    compile: bool,
    #[command(flatten)]
    porting_for: PortingFor,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum To {
    Hip,
    Cuda,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Launch {
    /// Keep `<<<>>>`
    Keep,
    /// Write `hipLaunchKernelGGL`
    Ggl,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let options = Options {
        to: if arguments.to == To::Hip { Vendor::Amd } else { Vendor::Nvidia },
        ggl: arguments.launch == Launch::Ggl,
        single_source: arguments.single_source,
        ..Options::default()
    };
    anyhow::ensure!(
        !options.ggl || options.to == Vendor::Amd,
        "CUDA has no hipLaunchKernelGGL; leave out --launch ggl"
    );
    anyhow::ensure!(
        !arguments.rename || options.to == Vendor::Amd,
        "--rename turns .cu into .hip, so it does not go with --to cuda"
    );
    anyhow::ensure!(
        !arguments.compile || options.to == Vendor::Amd,
        "--compile runs hipcc, so it does not go with --to cuda"
    );
    if arguments.paths.iter().any(|path| path == Path::new("-")) {
        anyhow::ensure!(!arguments.compile, "--compile needs files, not standard input");
        anyhow::ensure!(!arguments.rename, "--rename needs files, not standard input");
        let is_alone = arguments.paths.len() == 1 && !arguments.write && arguments.out.is_none();
        anyhow::ensure!(
            !arguments.single_source && !arguments.check,
            "--single-source and --check need files, not standard input"
        );
        anyhow::ensure!(
            is_alone,
            "`-` goes to standard output, and takes no other path, --write or --out"
        );
        return filter::run(&arguments.porting_for, &options);
    }

    let judge = arguments.compile.then(Judge::new).transpose()?;
    let paths: Vec<PathBuf> = arguments.paths.iter().map(|path| absolute(path)).collect();
    let base = common_folder(
        paths.iter().filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() }),
    );
    let out = arguments.out.as_deref().map(absolute);
    let copy = out.as_deref().map(|out| PortedCopy { paths: &paths, base: &base, out });
    let here = std::env::current_dir()?;
    let selections = arguments.porting_for.select(&arguments.paths)?;
    let settings = Vec::from_iter(
        selections.iter().map(|(project, _)| (project.config(), project.hip_target().version())),
    );
    let command = (&here, &paths, options, arguments.rename, arguments.compile, settings);
    let journal = Journal::of(&format!("{command:?}"));
    let is_resumed = arguments.write && finish_unfinished(&journal)?;
    // The projects have read files that are ported by now.
    let selections =
        if is_resumed { arguments.porting_for.select(&arguments.paths)? } else { selections };

    let places = Places { base: &base, here: &here, copy: copy.as_ref() };
    let planned = Planned::new(selections, &options, arguments.rename, judge.as_ref(), places)?;
    refuse_what_is_past_a_limit(&planned.plan.left)?;
    if arguments.check {
        return Ok(check(&planned.plan));
    }
    let written = match &out {
        Some(out) => summary::Written::Copy { base: &base, out },
        None if arguments.write => summary::Written::InPlace,
        None => summary::Written::Diff,
    };
    let mut summary = summary::summary(&planned, written, options.to);
    if planned.has_build_files {
        summary += "Build files are left as they are: they are only ported to HIP.\n";
    }
    let Planned { plan, folders, .. } = planned;
    let relinks = port::relinks(&plan.renames, &folders);
    let steps = Steps { changes: plan.changes, relinks, renames: plan.renames };
    match copy {
        Some(copy) => tell(copy.write(&steps)?, &summary, copy.out)?,
        None if !arguments.write => {
            diff::print(&steps, &here, &folders)?;
            eprint!("{summary}");
        }
        None if is_resumed && steps.changes.is_empty() && steps.renames.is_empty() => {}
        None => {
            journal.begin(&steps, &summary);
            tell(steps.take()?, &summary, &here)?;
            journal.end();
        }
    }
    Ok(Outcome::Done)
}

/// Says whether the same command had been cut short.
fn finish_unfinished(journal: &Journal) -> anyhow::Result<bool> {
    let Some((rest, summary)) = journal.unfinished() else { return Ok(false) };
    eprintln!("The last run of this command was cut short, and is being finished.");
    tell(rest.take()?, &summary, Path::new(""))?;
    journal.end();
    Ok(true)
}

/// Fails if a file could not be written. The notices' paths count from `folder`.
fn tell(written: Written, summary: &str, folder: &Path) -> anyhow::Result<()> {
    written.failures.iter().for_each(|failure| eprintln!("error: {failure:#}"));
    if written.failures.is_empty() {
        eprint!("{summary}");
    }
    eprint!("{}", summary::notices(&written.notices, folder));
    anyhow::ensure!(
        written.failures.is_empty(),
        "{} could not be written; the others were",
        count(written.failures.len(), "file")
    );
    Ok(())
}

fn check(plan: &Plan) -> Outcome {
    for change in &plan.changes {
        let state = if change.old.is_some() { "is out of date" } else { "is missing" };
        let state = if change.is_generated() { state } else { "needs porting" };
        println!("{} {state}", shown(&change.path).display());
    }
    plan.renames.keys().for_each(|path| println!("{} needs renaming", shown(path).display()));
    if plan.changes.is_empty() && plan.renames.is_empty() {
        eprintln!("A port would change nothing.");
        return Outcome::Done;
    }
    eprintln!("Run with --write instead of --check to apply.");
    Outcome::FoundProblems
}

/// A port without these files would only be a part of one.
fn refuse_what_is_past_a_limit(left: &[port::Left]) -> anyhow::Result<()> {
    let refusals = left.iter().filter(|left| left.finding.is_refusal()).map(|left| {
        format!(
            "\n{}:{}: {}",
            super::selection::shown(&left.path).display(),
            left.old_line,
            left.finding.message
        )
    });
    let refusals: String = refusals.collect();
    anyhow::ensure!(refusals.is_empty(), "nothing was ported{refusals}");
    Ok(())
}
