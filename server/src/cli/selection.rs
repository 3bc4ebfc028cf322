//! What `port`, `check` and `report` share: what to port for, and the run over files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;

use crate::api::HipVersion;
use crate::listing::Target;
use crate::project::{self, Config, Project, Selection, WarpSetting};
use crate::syntax::Source;
use crate::toolchain::{Compiler, CompilerPaths, Toolchains, hip_target_and_failure};
use crate::unit::Vendor;

/// A run that ends sooner than this shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// A header asks for its includers again, so sources stay in memory unless there are more than this.
const MOST_KEPT: usize = 2000;

#[derive(clap::Args)]
pub(super) struct PortingFor {
    /// A GPU to port for, such as gfx90a; repeatable [default: any]
    #[arg(long = "target", value_name = "T")]
    targets: Vec<Target>,
    /// What a warp is where wavefronts have 64 lanes [default: auto]
    #[arg(long)]
    warp: Option<WarpSetting>,
    /// The HIP to write for [default: that of the hipcc found, else the newest tested]
    #[arg(long, value_name = "X.Y")]
    hip_version: Option<HipVersion>,
    /// Port a PyTorch extension in full [default: leave the renames to PyTorch's build]
    #[arg(long)]
    torch: bool,
}

impl PortingFor {
    /// The project at `root`, with these options over its `cuhip.toml`.
    pub fn project(&self, root: &Path) -> anyhow::Result<Project> {
        let mut config = Config::load(root)?;
        config.targets =
            Some(self.targets.clone()).filter(|given| !given.is_empty()).or(config.targets);
        config.warp = self.warp.unwrap_or(config.warp);
        config.hip_version = self.hip_version.or(config.hip_version);
        config.torch |= self.torch;
        let toolchains = Toolchains::discover(&CompilerPaths::default());
        let hipcc = toolchains.compiler(Vendor::Amd).ok().map(Compiler::path);
        let (target, failure) = hip_target_and_failure(hipcc, config.hip_version);
        if let Some(failure) = failure {
            let version = target.version();
            eprintln!(
                "warning: HIP {version} is assumed, as its headers cannot be read: {failure}"
            );
        }
        Ok(Project::new(root.to_owned(), config, target))
    }

    /// The projects that these paths lie in, each with its files.
    pub fn select(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<(Project, Selection)>> {
        let selections = project::select(paths)?.into_iter().map(|mut selection| {
            let project = self.project(&selection.root)?.within(selection.area.clone()).read_once();
            selection.files.retain(|path| !project.is_excluded(path));
            Ok((project, selection))
        });
        let selections: Vec<_> = selections.collect::<anyhow::Result<_>>()?;
        let problems = selections.iter().flat_map(|(_, selection)| &selection.problems);
        problems.for_each(|problem| say_once(format!("skipped: {problem}")));
        if selections.iter().all(|(_, selection)| selection.files.is_empty()) {
            let named = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
            eprintln!(
                "warning: found no source or build file in {}. Files that git ignores, hidden \
                 files, links, and those that `exclude` in cuhip.toml names do not count.",
                named.join(", ")
            );
        }
        Ok(selections)
    }
}

/// Does some work on each file, in parallel and with progress, and gives the results in order.
/// A file that cannot be read is named on standard error and passed over.
pub(super) fn for_each_file<T: Send>(
    project: &Project,
    selection: &Selection,
    work: impl Fn(&Path, &Arc<Source>) -> T + Sync,
) -> anyhow::Result<Vec<T>> {
    let progress = ProgressBar::with_draw_target(
        Some(selection.files.len() as u64),
        ProgressDrawTarget::hidden(),
    );
    progress.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} files")?);
    let results = selection.files.par_iter().map(|path| {
        let result = project.source_to_check(path).map(|source| work(path, &source));
        if selection.files.len() > MOST_KEPT {
            project.release(path);
        }
        progress.inc(1);
        if progress.elapsed() > QUIET_TIME && progress.is_hidden() {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        result
    });
    let results: Vec<Option<T>> = results.collect();
    progress.finish_and_clear();

    warn_of_flags(project);
    for (path, _) in selection.files.iter().zip(&results).filter(|(_, result)| result.is_none()) {
        let cause = project::read(path)
            .err()
            .map_or("it changed while it was read".to_owned(), |e| e.to_string());
        say_once(format!("skipped {}: {cause}", shown(path).display()));
    }
    let is_futile = !results.is_empty() && results.iter().all(Option::is_none);
    anyhow::ensure!(!is_futile, "no file could be read");
    Ok(results.into_iter().flatten().collect())
}

/// Without its flags a file can miss its headers, and so get other findings.
pub(super) fn warn_of_flags(project: &Project) {
    project.flag_problems().iter().for_each(|problem| say_once(format!("warning: {problem}")));
}

/// A command may go over its files more than once.
fn say_once(line: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(line.clone()) {
        eprintln!("{line}");
    }
}

/// A path as the user would write it: from the working directory, if it lies below that.
pub(super) fn shown(path: &Path) -> &Path {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}
