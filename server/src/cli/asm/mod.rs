//! `cuhip asm`: finds kernels, picks those that were asked for, and prints or compares them.

mod absent;
mod baseline;
mod built;
mod diff;
mod names;
mod print;
mod ranking;
mod source;
mod sweep;

use std::path::{Path, PathBuf};

use anyhow::ensure;

use self::baseline::Baseline;
use self::ranking::{Regression, SortKey};
use super::Outcome;
use crate::artifact::{self, Artifact};
use crate::listing::{Kernel, Launch, Target};
use crate::tuning::sweep::Knob;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("comparison").args(["diff", "baseline"]))]
pub(super) struct Arguments {
    /// A source file, or something that was built
    file: PathBuf,
    /// With --diff: the newer file
    #[arg(requires = "diff")]
    newer: Option<PathBuf>,
    /// A kernel to show, such as `scale`, `scale<float, 4>` or `*gemm*`; repeatable [default: all]
    #[arg(long = "kernel", short, value_name = "NAME")]
    kernels: Vec<String>,
    /// sm_90 (SASS), compute_90 (PTX) or gfx90a (GCN); repeatable [default: the project's, else
    /// the local GPU's, else one for each vendor]
    #[arg(long = "target", short, value_name = "T", value_delimiter = ',')]
    targets: Vec<Target>,
    /// A member of an archive to read, such as `scale.o` or `blas_*`; repeatable [default: all]
    #[arg(long = "member", value_name = "NAME")]
    members: Vec<String>,
    /// Order the kernels, the worst first
    #[arg(long, value_enum, value_name = "KEY")]
    sort: Option<SortKey>,
    /// Print each kernel's resources, and no instructions
    #[arg(long, conflicts_with = "diff")]
    list: bool,
    /// Compare two files, two kernels or two targets
    #[arg(long)]
    diff: bool,
    /// With --diff: compare only the loop whose `for` or `while` is on this line; give a second line
    /// if it has moved
    #[arg(long = "loop", value_name = "LINE", value_delimiter = ',', requires = "diff")]
    loop_lines: Vec<u32>,
    /// Print one row for each value of a template parameter, a macro or a constant; repeatable
    #[arg(long, value_name = "NAME=A,B,…", conflicts_with_all = ["comparison", "sort"])]
    sweep: Vec<Knob>,
    /// Hold the kernels to the resources that this file records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write today's resources to the baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// With --diff or --baseline: exit with status 1 if a kernel got worse in one of these ways
    /// [default with --baseline: spills,occupancy]
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',', requires = "comparison")]
    fail_on: Vec<Regression>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// With --format json: name the registers that are live at each instruction
    #[arg(long, conflicts_with_all = ["list", "diff"])]
    live_registers: bool,
    /// The threads in a block, for occupancy [default: the launch bounds, else a common size]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    block_size: Option<u32>,
    /// The dynamic shared memory of a block, for occupancy
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_shared: u32,
    /// Compiler flags, on top of the project's
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A picture of the register pressure along each kernel
    Html,
}

/// A kernel, wherever it came from.
struct Found {
    kernel: Kernel,
    /// The part of a built file that holds it. It is empty for a source file.
    member: String,
    /// A hash of its code, when two built files are compared.
    fingerprint: Option<u64>,
    /// Its index among the entries of a built file, until its instructions have been read.
    unread: Option<usize>,
}

/// What one file gave.
#[derive(Default)]
struct Contents {
    kernels: Vec<Found>,
    /// The targets that could be read, in the order to show them.
    targets: Vec<Target>,
    /// The compiler refused the code for some target, and its errors have been printed.
    was_rejected: bool,
    /// Why a target that was asked for gave nothing. It ends the command once the rest is printed.
    failure: Option<anyhow::Error>,
    artifact: Option<Artifact>,
}

pub(super) fn run(mut arguments: Arguments) -> anyhow::Result<Outcome> {
    let sides = [arguments.kernels.len(), arguments.targets.len()];
    ensure!(
        !arguments.diff || arguments.newer.is_some() || sides.contains(&2),
        "--diff needs two files, two --kernel names or two --target names"
    );
    let is_picture = arguments.format == Format::Html;
    ensure!(
        !is_picture
            || !(arguments.diff
                || arguments.list
                || arguments.baseline.is_some()
                || !arguments.sweep.is_empty()),
        "--format html draws instructions, and so takes no --diff, --list, --baseline or --sweep"
    );
    if !arguments.sweep.is_empty() {
        return sweep::run(&arguments);
    }
    if let Some(path) = &arguments.baseline {
        let baseline = Baseline::read(path, &arguments)?;
        return baseline::hold_to(baseline, Arguments { list: true, ..arguments });
    }
    let mut older = find(&arguments.file, &arguments.targets, &arguments)?;
    // Two builds are compared whole, so that a target which came or went shows.
    let are_built =
        older.artifact.is_some() && arguments.newer.as_deref().is_some_and(artifact::is_built);
    let follows_older = arguments.targets.is_empty() && !are_built;
    let targets = if follows_older { &older.targets } else { &arguments.targets };
    let mut newer = arguments.newer.as_ref().map(|it| find(it, targets, &arguments)).transpose()?;

    let mut all: Vec<&mut Contents> = [&mut older].into_iter().chain(&mut newer).collect();
    let was_rejected = all.iter().any(|contents| contents.was_rejected);
    let failure = all.iter_mut().find_map(|contents| contents.failure.take());
    let is_whole = !was_rejected && failure.is_none();
    if is_whole {
        names::check(&arguments.kernels, &all)?;
    }
    for contents in all {
        contents.kernels.retain(|found| arguments.wants(&found.kernel));
        if let Some(key) = arguments.sort {
            ranking::sort(&mut contents.kernels, key, arguments.launch());
        }
    }
    let mut got_worse = false;
    if !arguments.diff {
        arguments.list = arguments.list || !built::read_all(&mut older, &arguments)?;
        ensure!(!(is_picture && arguments.list), "there are too many kernels to draw");
        print::kernels(&older.kernels, &arguments)?;
    } else if is_whole {
        got_worse = compare(older, newer, &arguments)?;
    }
    match failure {
        Some(error) => Err(error),
        None if was_rejected || got_worse => Ok(Outcome::FoundProblems),
        None => Ok(Outcome::Done),
    }
}

/// With no `targets`, the file's own or the default ones are taken.
fn find(file: &Path, targets: &[Target], arguments: &Arguments) -> anyhow::Result<Contents> {
    if artifact::is_built(file) {
        return built::list(file, targets, arguments);
    }
    ensure!(arguments.members.is_empty(), "--member is for archives, not for source files");
    source::compile(file, targets, arguments)
}

/// Prints the comparison, and tells whether `--fail-on` found anything.
fn compare(
    mut older: Contents,
    mut newer: Option<Contents>,
    arguments: &Arguments,
) -> anyhow::Result<bool> {
    let [before, after] =
        built::to_compare(&diff::pairs(&older, newer.as_ref(), arguments)?, arguments);
    if let Some(newer) = &mut newer {
        built::read(&mut older, &before)?;
        built::read(newer, &after)?;
    } else {
        built::read(&mut older, &[before, after].concat())?;
    }
    let pairs = diff::pairs(&older, newer.as_ref(), arguments)?;
    let loops = diff::loops(&pairs, &arguments.loop_lines)?;
    let pairs = match &loops {
        Some(loops) => {
            loops.iter().map(|[before, after]| diff::Pair::Both(before, after)).collect()
        }
        None => pairs,
    };
    // A check that cannot fail must not pass: the newer build may hold only bitcode or PTX.
    ensure!(
        arguments.fail_on.is_empty()
            || newer.as_ref().unwrap_or(&older).kernels.iter().any(Found::has_registers),
        "--fail-on has nothing to check: no kernel has machine code with known registers"
    );
    fails_on(&pairs, &arguments.fail_on, diff::print(&pairs, arguments), arguments)
}

/// Names the kernels that got worse. A reader that left early, such as `head`, and so made the
/// printing fail, must not turn a failed check into a pass.
fn fails_on(
    pairs: &[diff::Pair],
    wanted: &[Regression],
    printed: anyhow::Result<()>,
    arguments: &Arguments,
) -> anyhow::Result<bool> {
    let regressions = ranking::regressions(pairs, wanted, arguments.launch());
    regressions.iter().for_each(|line| eprintln!("worse: {line}"));
    if regressions.is_empty() { printed.map(|()| false) } else { Ok(true) }
}

impl Found {
    fn has_registers(&self) -> bool {
        self.kernel.resources.describe_registers().is_some()
    }

    /// Such as `scale(float*) [sm_90] in scale.o`.
    fn title(&self) -> String {
        let Kernel { name, target, .. } = &self.kernel;
        let within = if self.member.is_empty() { "" } else { " in " };
        format!("{name} [{target}]{within}{}", self.member)
    }
}

impl Arguments {
    fn wants(&self, kernel: &Kernel) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|name| names::is_wanted(kernel, name))
    }

    fn launch(&self) -> Launch {
        Launch { block_size: self.block_size, dynamic_shared_bytes: self.dynamic_shared }
    }
}
