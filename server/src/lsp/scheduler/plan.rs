//! What to hand to the compilers for a document. All of it blocks, and none of it holds a lock.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Analyses, Choices, Compiled, first};
use crate::driver::{Driver, Failure, Outcome, Output};
use crate::listing::{Kernel, Listing, Target};
use crate::lsp::documents::DocumentKey;
use crate::lsp::kernels::{LaunchSite, Selector, launch_sites};
use crate::lsp::state::State;
use crate::project::Project;
use crate::syntax::Source;
use crate::toolchain::{Cancel, CompileError, StampedPath, Toolchains, real};

/// What a compile of one document is made from.
pub(in crate::lsp) struct Inputs {
    pub(in crate::lsp) project: Arc<Project>,
    pub(in crate::lsp) path: PathBuf,
    pub(in crate::lsp) source: Arc<Source>,
    pub(super) toolchains: Arc<Toolchains>,
    pub(super) choices: Choices,
    open_files: Vec<PathBuf>,
    hidden_headers: Vec<PathBuf>,
    last_seen: Option<Selector>,
    /// The code that is shown for each target.
    last: HashMap<Target, Arc<Compiled>>,
}

/// The driver for one version of a document, with what the editor keeps beside its results.
pub(super) struct Plan {
    pub(super) inputs: Inputs,
    pub(super) driver: Driver,
    instances: Vec<String>,
    launches: Arc<[LaunchSite]>,
    started: SystemTime,
}

/// Templates with arguments of the user's that do not compile, each with the first error.
pub(super) type Refused = Vec<(String, String)>;

impl Inputs {
    pub(in crate::lsp) fn of(state: &mut State, key: &DocumentKey) -> Option<Inputs> {
        let snapshot = state.snapshot(key)?;
        let build = &state.sources.get(key)?.build;
        let last = build
            .results
            .targets
            .iter()
            .filter_map(|it| Some((it.target.clone(), it.last.clone()?)));
        Some(Inputs {
            last: last.collect(),
            choices: build.choices.clone(),
            hidden_headers: build.hidden_headers.clone(),
            last_seen: build.last_seen.clone(),
            project: snapshot.project.clone(),
            path: snapshot.path.clone(),
            source: snapshot.source.clone(),
            toolchains: state.toolchains(),
            open_files: state.sources.values().map(|document| document.path.clone()).collect(),
        })
    }

    /// For a file that is not open; `None` if it cannot be read.
    pub(in crate::lsp) fn of_file(
        project: Project,
        toolchains: Arc<Toolchains>,
        path: &Path,
    ) -> Option<Inputs> {
        let (open_files, hidden_headers, last_seen, last) = Default::default();
        Some(Inputs {
            source: project.source(path)?,
            project: Arc::new(project),
            path: path.to_owned(),
            toolchains,
            choices: Choices::load(Some(path)),
            open_files,
            hidden_headers,
            last_seen,
            last,
        })
    }

    /// The same with no unsaved buffer; `None` if the file is not on the disk.
    pub(in crate::lsp) fn into_saved(self) -> Option<Inputs> {
        let project = Arc::new(self.project.without_buffers());
        Some(Inputs { source: project.source(&self.path)?, project, last: HashMap::new(), ..self })
    }
}

impl Plan {
    pub(super) fn new(inputs: Inputs) -> Plan {
        let started = SystemTime::now();
        let Inputs { project, toolchains, path, source, open_files, .. } = &inputs;
        let driver = Driver::new(project.clone(), toolchains.clone(), path, open_files)
            .with_headers_of_project(&inputs.hidden_headers);
        let launches = launch_sites(project, path, source).into();
        Plan { instances: inputs.choices.instances_in(source), inputs, driver, launches, started }
    }

    /// The outcome, if it is known without running a compiler.
    pub(super) fn without_compiler(&self, target: &Target) -> Option<Outcome> {
        self.driver.cached(target, &self.instances)
    }

    /// Arguments that do not compile cost only their own instantiation.
    pub(super) fn compile(
        &self,
        target: &Target,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> (Outcome, Refused) {
        let outcome = self.attempt(target, &self.instances, cancel, early);
        let Err(failure) = &outcome else { return (outcome, Refused::new()) };
        let refusal = |instance: &String| {
            let alone = std::slice::from_ref(instance);
            let own =
                (alone != self.instances).then(|| self.attempt(target, alone, cancel, &mut drop));
            let failure = own.as_ref().map_or(Some(failure), |own| own.as_ref().err())?;
            self.blames(target, instance, failure)
                .then(|| (instance.clone(), failure.error.to_string()))
        };
        let suspects = self.instances.iter().filter(|it| self.blames(target, it, failure));
        let refused = Refused::from_iter(suspects.filter_map(refusal));
        let rest = self.instances_but(&refused);
        match (!refused.is_empty()).then(|| self.attempt(target, &rest, cancel, early)) {
            Some(Ok(output)) => (Ok(output), refused),
            _ => (outcome, Refused::new()),
        }
    }

    fn instances_but(&self, refused: &Refused) -> Vec<String> {
        let is_taken = |instance: &&String| refused.iter().all(|(other, _)| other != *instance);
        self.instances.iter().filter(is_taken).cloned().collect()
    }

    /// An error in the user's code, with arguments that compiled the last time, is the code's.
    fn blames(&self, target: &Target, instance: &String, failure: &Failure) -> bool {
        let had_code =
            self.inputs.last.get(target).is_some_and(|it| it.instances.contains(instance));
        let is_in_code = failure.diagnostics.iter().any(|error| error.location.is_some());
        matches!(failure.error, CompileError::Rejected(_)) && !(had_code && is_in_code)
    }

    fn attempt(
        &self,
        target: &Target,
        instances: &[String],
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Outcome {
        let Inputs { source, last, last_seen, .. } = &self.inputs;
        let last = last.get(target);
        let symbol = last.and_then(|last| first::symbol(last, source, last_seen.as_ref()));
        let is_first = |kernel: &Kernel| Some(&*kernel.symbol) == symbol;
        let first = symbol.map(|_| &is_first as &dyn Fn(&Kernel) -> bool);
        self.driver.compile_one_first(target, instances, first, cancel, early).or_else(|failure| {
            // An error in a kernel that has code leaves its last listing in view.
            let shown = last.iter().flat_map(|last| &last.listing.kernels);
            let shown = BTreeSet::from_iter(shown.map(|it| it.base_name().to_owned()));
            self.driver.salvage(target, instances, failure, &shown, cancel)
        })
    }

    /// Those of the files that a compiler read from the disk whose buffers say something else.
    pub(super) fn unsaved_among(&self, read: &[PathBuf]) -> Vec<PathBuf> {
        let is_unsaved = |path: &&PathBuf| {
            self.inputs.project.buffer_behind_links(path).is_some_and(|buffer| {
                crate::project::read(path).is_ok_and(|(text, _)| text != buffer.text())
            })
        };
        let is_new = |path: &&PathBuf| !self.inputs.hidden_headers.contains(path);
        read.iter().filter(is_new).filter(is_unsaved).cloned().collect()
    }

    /// The files that a failed compile may have read: those of its errors, and of the last success.
    pub(super) fn read_by_failure(&self, target: &Target, failure: &Failure) -> Vec<PathBuf> {
        let places = failure.diagnostics.iter().filter_map(|error| error.location.as_ref());
        let earlier =
            self.inputs.last.get(target).into_iter().flat_map(|it| &it.listing.dependencies);
        let known = self.driver.inputs();
        let all = places.map(|place| &place.path).chain(earlier);
        all.filter(|path| !known.contains(path)).cloned().collect()
    }

    pub(super) fn compiled(&self, output: Output, refused: Refused) -> Arc<Compiled> {
        let instances = self.instances_but(&refused);
        let Inputs { project, path, source, .. } = &self.inputs;
        let launches_in =
            |path: &PathBuf| Some(launch_sites(project, path, &project.source(path)?));
        Arc::new(Compiled {
            includers_launches: output.includer.as_ref().and_then(launches_in).unwrap_or_default(),
            given_launches: self.inputs.choices.launches.clone(),
            instances,
            refused,
            omissions: output.omissions,
            listing: output.listing,
            source: source.clone(),
            path: path.clone(),
            launches: self.launches.clone(),
            includer_error: output.includer_failure.map(|failure| failure.error.to_string()),
            remark: None,
            repairs: output.repairs,
            analyses: Analyses::of_project(project, &self.inputs.toolchains),
        })
    }

    /// The other files that the code comes from, with those that a compiler says it has read.
    pub(super) fn stamps(&self, read: &[PathBuf]) -> Vec<StampedPath> {
        let mut paths = [read, &self.driver.inputs()].concat();
        // A header may be open under the path that its link leads to.
        paths.extend(Vec::from_iter(paths.iter().filter_map(|path| path.canonicalize().ok())));
        paths.sort();
        paths.dedup();
        let own = [self.inputs.path.clone(), real(&self.inputs.path)];
        paths.retain(|path| !own.contains(path));
        paths.into_iter().map(|path| StampedPath::of_file_read_since(path, self.started)).collect()
    }
}
