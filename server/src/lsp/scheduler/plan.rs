//! What to hand to the compilers for a document. All of it blocks, and none of it holds a lock.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::Compiled;
use crate::driver::{Driver, Outcome, Output};
use crate::listing::{Listing, Target};
use crate::lsp::documents::DocumentKey;
use crate::lsp::kernels::{LaunchSite, launch_sites};
use crate::lsp::state::State;
use crate::project::Project;
use crate::syntax::Source;
use crate::toolchain::{Cancel, StampedPath, Toolchains};

const FLAG_FILES: [&str; 3] =
    ["compile_flags.txt", "compile_commands.json", "build/compile_commands.json"];

/// What a compile of one document is made from.
pub(in crate::lsp) struct Inputs {
    pub(in crate::lsp) project: Arc<Project>,
    pub(in crate::lsp) path: PathBuf,
    pub(in crate::lsp) source: Arc<Source>,
    toolchains: Arc<Toolchains>,
    instantiate: Vec<String>,
    open_files: Vec<PathBuf>,
    /// The kernels that have code for each target. An error in one leaves its last listing in view.
    shown_kernels: HashMap<Target, BTreeSet<String>>,
}

/// The driver for one version of a document, with what the editor keeps beside its results.
pub(super) struct Plan {
    pub(super) inputs: Inputs,
    pub(super) driver: Driver,
    launches: Arc<[LaunchSite]>,
    started: SystemTime,
}

impl Inputs {
    pub(in crate::lsp) fn of(state: &mut State, key: &DocumentKey) -> Option<Inputs> {
        let snapshot = state.snapshot(key)?;
        let build = &state.sources.get(key)?.build;
        let shown_kernels = build.results.targets.iter().filter_map(|result| {
            let kernels = result.last.as_ref()?.listing.kernels.iter();
            Some((result.target.clone(), kernels.map(|it| it.base_name().to_owned()).collect()))
        });
        Some(Inputs {
            shown_kernels: shown_kernels.collect(),
            instantiate: build.instantiate.clone(),
            project: snapshot.project.clone(),
            path: snapshot.path.clone(),
            source: snapshot.source.clone(),
            toolchains: state.toolchains(),
            open_files: state.sources.values().map(|document| document.path.clone()).collect(),
        })
    }

    /// The same with no unsaved buffer; `None` if the file is not on the disk.
    pub(in crate::lsp) fn into_saved(self) -> Option<Inputs> {
        let (root, config) = (self.project.root().to_owned(), self.project.config().clone());
        let project = Arc::new(Project::new(root, config, self.project.hip_target().clone()));
        Some(Inputs { source: project.source(&self.path)?, project, ..self })
    }
}

impl Plan {
    pub(super) fn new(inputs: Inputs) -> Plan {
        let started = SystemTime::now();
        let Inputs { project, toolchains, path, source, open_files, .. } = &inputs;
        let driver = Driver::new(project.clone(), toolchains.clone(), path, open_files);
        let launches = launch_sites(project, path, source).into();
        Plan { inputs, driver, launches, started }
    }

    /// The outcome, if it is known without running a compiler.
    pub(super) fn without_compiler(&self, target: &Target) -> Option<Outcome> {
        self.driver.cached(target, &self.inputs.instantiate)
    }

    pub(super) fn compile(
        &self,
        target: &Target,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Outcome {
        let Inputs { instantiate, shown_kernels, .. } = &self.inputs;
        self.driver.compile(target, instantiate, cancel, early).or_else(|failure| {
            let shown = shown_kernels.get(target).cloned().unwrap_or_default();
            self.driver.salvage(target, instantiate, failure, &shown, cancel)
        })
    }

    pub(super) fn compiled(&self, output: Output) -> Arc<Compiled> {
        let Inputs { project, path, source, .. } = &self.inputs;
        let launches_in =
            |path: &PathBuf| Some(launch_sites(project, path, &project.source(path)?));
        Arc::new(Compiled {
            includers_launches: output.includer.as_ref().and_then(launches_in).unwrap_or_default(),
            omissions: output.omissions,
            listing: output.listing,
            source: source.clone(),
            path: path.clone(),
            launches: self.launches.clone(),
            includer_error: output.includer_failure.map(|failure| failure.error.to_string()),
            repairs: output.repairs,
        })
    }

    /// The other files that the code comes from, with those that a compiler says it has read.
    pub(super) fn stamps<'a>(&self, more: impl Iterator<Item = &'a PathBuf>) -> Vec<StampedPath> {
        let mut paths: Vec<PathBuf> = more.cloned().chain(self.driver.inputs()).collect();
        // Flags may also appear where there were none.
        for folder in
            [Some(self.inputs.project.root()), self.inputs.path.parent()].into_iter().flatten()
        {
            paths.extend(FLAG_FILES.map(|name| folder.join(name)));
        }
        paths.sort();
        paths.dedup();
        paths.retain(|path| *path != self.inputs.path);
        paths.into_iter().map(|path| StampedPath::of_file_read_since(path, self.started)).collect()
    }
}
