//! `cuhip port`.

mod filter;
mod summary;

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Outcome;
use super::selection::{PortingFor, for_each_file, shown};
use crate::build_file::Kind;
use crate::port::{self, FilePort, Options, Plan};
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
    /// Write a ported copy to this folder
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
    if arguments.paths.iter().any(|path| path == Path::new("-")) {
        anyhow::ensure!(!arguments.rename, "`-` has no name; leave out --rename");
        let is_alone = arguments.paths.len() == 1 && !arguments.write && arguments.out.is_none();
        anyhow::ensure!(
            !arguments.single_source && !arguments.check,
            "`-` has no folder for headers or to compare with; leave out --single-source and --check"
        );
        anyhow::ensure!(
            is_alone,
            "`-` goes to standard output, and takes no other path, --write or --out"
        );
        return filter::run(&arguments.porting_for, &options);
    }

    let paths: Vec<PathBuf> = arguments.paths.iter().map(|path| absolute(path)).collect();
    let base = common_folder(
        paths.iter().filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() }),
    );
    let out = arguments.out.as_deref().map(absolute);
    let here = std::env::current_dir()?;
    let mut plan = Plan::default();
    let (mut roots, mut file_count, mut has_build_files) = (Vec::new(), 0, false);
    for (mut project, mut selection) in arguments.porting_for.select(&arguments.paths)? {
        if let Some(out) = &out {
            selection.files.retain(|path| !path.starts_with(out) || base.starts_with(out));
            project = project.with_header_in(base.clone(), true);
        } else if base.starts_with(&here) && here.starts_with(&selection.area) {
            project = project.with_header_in(here.clone(), false);
        }
        if options.to == Vendor::Nvidia {
            has_build_files |=
                selection.files.extract_if(.., |it| Kind::of(it).is_some()).count() > 0;
        }
        let files = for_each_file(&project, &selection, |path, source| {
            FilePort::new(&project, path, source, &options)
        })?;
        file_count += files.len();
        plan.add(&project, files.into_iter().collect::<anyhow::Result<_>>()?)?;
        if arguments.rename {
            let is_single = |path: &PathBuf| project.single_source_folder(path).is_some();
            anyhow::ensure!(
                !selection.files.iter().any(is_single),
                "this project has one source for both vendors, and nvcc needs .cu; leave out --rename"
            );
            anyhow::ensure!(
                !plan.has_extension,
                "a PyTorch extension keeps its sources for both vendors, and nvcc needs .cu; \
                 add --torch, or leave out --rename"
            );
            // A copy holds only what was named.
            let folders =
                if out.is_some() { &paths } else { std::slice::from_ref(&selection.root) };
            plan.rename(&project, &selection.files, folders)?;
        }
        roots.push(selection.root);
    }

    refuse_what_is_past_a_limit(&plan.left)?;
    if arguments.check {
        return Ok(check(&plan));
    }
    let failures = match &out {
        Some(out) => port::write::copy_renamed(&paths, &base, out, &plan.changes, &plan.renames)?,
        None if arguments.write => write_in_place(&plan)?,
        None => print_diff(&plan, &here, &roots).map(|()| Vec::new())?,
    };
    failures.iter().for_each(|failure| eprintln!("error: {failure:#}"));
    anyhow::ensure!(
        failures.is_empty(),
        "{} could not be written; the others were",
        count(failures.len(), "file")
    );
    let written = match &out {
        Some(out) => summary::Written::Copy { base: &base, out },
        None if arguments.write => summary::Written::InPlace,
        None => summary::Written::Diff,
    };
    eprint!("{}", summary::summary(&plan, file_count, written, options.to));
    if has_build_files {
        eprintln!("Build files are left as they are: they are only ported to HIP.");
    }
    Ok(Outcome::Done)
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
    eprintln!("The same command with --write in place of --check mends that.");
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

/// Gives the files that could not be written.
fn write_in_place(plan: &Plan) -> anyhow::Result<Vec<anyhow::Error>> {
    let mut failures = port::write::all_in_place(&plan.changes)?;
    // While a file that names them is not mended, a second run must find the old names.
    if failures.is_empty() {
        failures.extend(
            plan.renames.iter().filter_map(|(old, new)| port::write::rename(old, new).err()),
        );
    }
    Ok(failures)
}

/// Paths count from the working directory where they can, since a diff cannot lead above it.
fn print_diff(plan: &Plan, here: &Path, roots: &[PathBuf]) -> anyhow::Result<()> {
    let changed = plan.changes.iter().map(|change| (&change.path, Some(change)));
    let is_changed: BTreeSet<&PathBuf> = changed.clone().map(|(path, _)| path).collect();
    let only_renamed = plan.renames.keys().filter(|path| !is_changed.contains(path));
    let files: Vec<_> = changed.chain(only_renamed.map(|path| (path, None))).collect();
    let is_below = files.iter().all(|(path, _)| path.starts_with(here));
    let mut folder =
        if is_below { here.to_owned() } else { common_folder(roots.iter().map(PathBuf::as_path)) };
    if !plan.renames.is_empty() {
        let top = folder.ancestors().find(|above| above.join(".git").exists());
        folder = top.unwrap_or(&folder).to_owned();
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (path, change) in files {
        let name = path.strip_prefix(&folder)?;
        let new_name = plan.renames.get(path).unwrap_or(path).strip_prefix(&folder)?;
        match change {
            Some(change) if plan.renames.is_empty() => port::diff::write(&mut out, change, name)?,
            _ => port::diff::write_for_git(&mut out, change, name, new_name)?,
        }
    }
    out.flush()?;
    if folder != here {
        eprintln!("The diff's paths count from {}.", folder.display());
    }
    Ok(())
}
