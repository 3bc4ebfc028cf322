//! `cuhip asm`: finds kernels, picks those that were asked for, and prints or compares them.

mod absent;
mod built;
mod diff;
mod names;
mod print;
mod ranking;
mod source;

use std::path::{Path, PathBuf};

use anyhow::ensure;

use self::ranking::{Regression, SortKey};
use super::Outcome;
use crate::artifact::{self, Artifact};
use crate::listing::{Kernel, Launch, Target};

#[derive(clap::Args)]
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
    /// With --diff: exit with status 1 if a kernel got worse in one of these ways
    #[arg(long, value_enum, value_name = "WHAT", value_delimiter = ',', requires = "diff")]
    fail_on: Vec<Regression>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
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
    // A check that cannot fail must not pass: the newer build may hold only bitcode or PTX.
    let has_figures = |found: &Found| found.kernel.resources.describe_registers().is_some();
    ensure!(
        arguments.fail_on.is_empty()
            || newer.as_ref().unwrap_or(&older).kernels.iter().any(has_figures),
        "--fail-on has nothing to check: no kernel has machine code with known registers"
    );
    // A reader that leaves early, such as `head`, must not turn a failed check into a pass.
    let printed = diff::print(&pairs, arguments);
    let regressions = ranking::regressions(&pairs, &arguments.fail_on, arguments.launch());
    regressions.iter().for_each(|line| eprintln!("worse: {line}"));
    if regressions.is_empty() { printed.map(|()| false) } else { Ok(true) }
}

impl Found {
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
