//! What to hand to the compilers for a document. All of it blocks, and none of it holds a lock.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::Compiled;
use crate::listing::{Listing, Target};
use crate::lsp::documents::{DocumentKey, is_main_file};
use crate::lsp::kernels::{LaunchSite, launch_sites};
use crate::toolchain::StampedPath;
use crate::lsp::state::State;
use crate::port;
use crate::project::Project;
use crate::syntax::Source;
use crate::toolchain::{Cancel, CompileError, Flags, Request, Toolchains};
use crate::unit::{Unit, Vendor};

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
}

/// The files to hand to the compilers, in the order in which they are tried.
pub(super) struct Plan {
    pub(super) inputs: Inputs,
    candidates: Vec<Candidate>,
    launches: Arc<[LaunchSite]>,
    started: SystemTime,
    includer_errors: Mutex<FxHashMap<Target, String>>,
}

struct Candidate {
    path: PathBuf,
    flags: Flags,
    /// For NVIDIA and for AMD, each ported when it is first needed.
    units: [OnceLock<Unit>; 2],
}

impl Inputs {
    pub(in crate::lsp) fn of(state: &mut State, key: &DocumentKey) -> Option<Inputs> {
        let snapshot = state.snapshot(key)?;
        Some(Inputs {
            project: snapshot.project.clone(),
            path: snapshot.path.clone(),
            source: snapshot.source.clone(),
            toolchains: state.toolchains(),
            instantiate: state.sources.get(key)?.build.instantiate.clone(),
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
    /// A header is compiled through a file that includes it, since only that instantiates its
    /// templates and supplies what it takes for granted; and alone if that fails.
    pub(super) fn new(inputs: Inputs) -> Plan {
        let started = SystemTime::now();
        let project = &inputs.project;
        let includers = match is_main_file(&inputs.path) {
            true => Vec::new(),
            false => project.includers(&inputs.path),
        };
        let includer = includers.into_iter().min_by_key(|path| !inputs.open_files.contains(path));
        let candidate = |path: PathBuf| Candidate {
            flags: project.flags(&path),
            path,
            units: Default::default(),
        };
        let candidates = includer.into_iter().chain([inputs.path.clone()]).map(candidate).collect();
        let launches = launch_sites(project, &inputs.path, &inputs.source).into();
        Plan { inputs, candidates, launches, started, includer_errors: Mutex::default() }
    }

    pub(super) fn targets(&self, cancel: &Cancel) -> Vec<Target> {
        match &self.inputs.project.config().targets {
            Some(targets) => targets.clone(),
            None => self.inputs.toolchains.default_targets(&self.candidates[0].flags, cancel),
        }
    }

    /// The outcome, if it is known without running a compiler.
    pub(super) fn without_compiler(
        &self,
        target: &Target,
    ) -> Option<Result<Listing, CompileError>> {
        let toolchains = &self.inputs.toolchains;
        if let Err(missing) = toolchains.compiler(target.vendor()) {
            return Some(Err(missing.clone().into()));
        }
        toolchains.cached(self.request(&self.candidates[0], target)).map(Ok)
    }

    pub(super) fn compile(
        &self,
        target: &Target,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Result<Listing, CompileError> {
        let toolchains = &self.inputs.toolchains;
        let mut compile =
            |candidate| toolchains.compile(self.request(candidate, target), cancel, early);
        let outcome = compile(&self.candidates[0]);
        match (&outcome, self.candidates.get(1)) {
            (Err(CompileError::Rejected(rejection)), Some(alone)) => {
                let mut places = rejection.messages.iter().flat_map(|message| &message.place);
                if places.any(|place| *place.file == *self.inputs.path) {
                    return outcome;
                }
                self.includer_errors().insert(target.clone(), rejection.to_string());
                compile(alone).or(outcome)
            }
            _ => outcome,
        }
    }

    pub(super) fn compiled(&self, listing: Listing) -> Arc<Compiled> {
        let Inputs { path, source, .. } = &self.inputs;
        Arc::new(Compiled {
            includer_error: self.includer_errors().get(&listing.target).cloned(),
            listing,
            source: source.clone(),
            path: path.clone(),
            launches: self.launches.clone(),
        })
    }

    /// Why a file of flags could not be read.
    pub(super) fn flag_problems(&self) -> Vec<String> {
        self.candidates[0].flags.problems().to_vec()
    }

    /// Whether a header is compiled with no file around it, and so may fail for no fault of its own.
    pub(super) fn is_lone_header(&self) -> bool {
        self.candidates.len() == 1 && !is_main_file(&self.inputs.path)
    }

    /// The other files that the code comes from, with those that a compiler says it has read.
    pub(super) fn stamps<'a>(&self, more: impl Iterator<Item = &'a PathBuf>) -> Vec<StampedPath> {
        let mut paths: Vec<PathBuf> = more.cloned().collect();
        for candidate in &self.candidates {
            let project = &self.inputs.project;
            let headers = project.file(&candidate.path).map(|file| project.headers(&file));
            paths.extend(headers.into_iter().flatten().map(|header| header.path.clone()));
            paths.push(candidate.path.clone());
            paths.extend(candidate.flags.sources().iter().cloned());
        }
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

    fn includer_errors(&self) -> MutexGuard<'_, FxHashMap<Target, String>> {
        self.includer_errors.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn request<'a>(&'a self, candidate: &'a Candidate, target: &'a Target) -> Request<'a> {
        let vendor = target.vendor();
        let unit = candidate.units[usize::from(vendor == Vendor::Amd)]
            .get_or_init(|| port::unit(&self.inputs.project, &candidate.path, vendor));
        Request { unit, target, flags: &candidate.flags, instantiate: &self.inputs.instantiate }
    }
}
