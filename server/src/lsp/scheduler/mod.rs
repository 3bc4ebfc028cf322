//! Decides when each document is compiled, and keeps the results.
//!
//! **What is queued.** A document has at most one job. A change to anything that its code depends
//! on (its text, a header's buffer or file, the flags, the settings) calls [`Build::outdate`],
//! which marks the results stale at once, drops the job and asks for a new one. The new job starts
//! when the state's lock is released. After an edit it first waits for a pause in the typing; then it reads
//! the flags and targets, ports the text in memory for each vendor, and looks in the cache. Only
//! what the cache lacks waits for a turn at a compiler, where the newest waiter goes first, so the
//! file being typed in overtakes twenty restored tabs.
//!
//! **What comes first.** In a large file, the kernel that was edited or last looked at is compiled
//! alone, and is shown as such until the whole file's result takes its place.
//!
//! Once every target has its listing, the job has nvdisasm count the live registers, finds the hints,
//! and compares the two preprocessors.
//!
//! **What is dropped.** Dropping a job ends its task and kills its compilers. A job stores a result
//! under the state's lock, and only if it has not been dropped, so a result called current is that
//! of the present inputs. The last good listing stays, marked stale, until a new one replaces it.
//!
//! **What is bounded.** Compiles: `jobs` at once, and a turn is held until the process is gone.
//! Waiters: one for each open document and target. Listings: two for each of those; the toolchain
//! bounds its own cache and each compiler's time. Nothing polls: changes on the disk come from the
//! client's watcher, or are noticed by the next request about the document.
//!
//! **Who waits.** Nobody. Requests clone [`Results`] and say what they find. Where the `compile`
//! setting forbids a compiler, the job still looks in the cache, so an undo is current again.

mod analyses;
mod choices;
mod first;
mod job;
mod limit;
mod plan;
mod results;
mod sweep;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tokio::task::AbortHandle;

pub(super) use analyses::{Analyses, count_for_view};
pub(super) use choices::Choices;
pub(super) use job::{Once, PATIENCE, compile_once, describe_flags, targets_of};
pub(super) use limit::Limit;
pub(super) use plan::Inputs;
pub(super) use results::{Compiled, Results, Standing, TargetResult};
pub(super) use sweep::{SweepJob, SweepResults};

use super::documents::{DocumentKey, is_main_file};
use super::kernels::Selector;
use super::server::Server;
use super::settings::CompileWhen;
use crate::toolchain::{Cancel, CompileError, Dependencies, StampedPath};

/// What asks for a compile, from the weakest reason to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trigger {
    Edit,
    /// Also opening a file, and a change on the disk or in the settings.
    Save,
    Command,
}

/// The compiling of one document.
#[derive(Default)]
pub(super) struct Build {
    pub(super) results: Results,
    pub(super) choices: Choices,
    /// The kernel that the user last hovered or opened.
    pub(super) last_seen: Option<Selector>,
    /// Headers with unsaved edits that only a compiler knew the document to include.
    hidden_headers: Vec<PathBuf>,
    /// What each finished compile read from the disk.
    read: Vec<Arc<Dependencies>>,
    /// The other files that the results come from, once a job has found them.
    dependencies: Vec<StampedPath>,
    wanted: Option<Trigger>,
    job: Option<Job>,
}

struct Job {
    cancel: Cancel,
    task: AbortHandle,
    compiles: bool,
}

impl Build {
    pub(super) fn new(choices: Choices) -> Build {
        Build { choices, ..Build::default() }
    }

    /// The inputs have changed.
    pub(super) fn outdate(&mut self, trigger: Trigger) {
        // A compile that was allowed must not be lost to a change that no typing made.
        let was_allowed = trigger != Trigger::Edit && self.is_compiling();
        self.results.outdate();
        self.dependencies.clear();
        self.read.clear();
        self.job = None;
        self.wanted = self.wanted.max(Some(if was_allowed { Trigger::Command } else { trigger }));
    }

    /// The inputs are the same, but there is a new reason to compile what is not finished.
    pub(super) fn complete(&mut self, trigger: Trigger) {
        if trigger == Trigger::Command || !self.is_compiling() {
            self.wanted = self.wanted.max(Some(trigger));
        }
    }

    /// Whether a change to a file may change the results.
    pub(super) fn may_depend_on(&self, path: &Path) -> bool {
        let lacks_a_header = |result: &TargetResult| matches!(result.error(), Some(CompileError::Rejected(it)) if it.advice.is_some());
        // Paths are slow to compare, and a compile reads hundreds of headers.
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_it =
            |other: &PathBuf| other.as_os_str().as_encoded_bytes().ends_with(name) && other == path;
        self.dependencies.iter().any(|stamp| is_it(&stamp.path))
            || self.results.targets.iter().any(lacks_a_header) && !is_main_file(path)
    }

    pub(super) fn dependencies(&self) -> &[StampedPath] {
        &self.dependencies
    }

    /// A file that has changed or appeared, and would make a compiler read something else.
    pub(super) fn change_on_disk(&self) -> Option<PathBuf> {
        self.read.iter().find_map(|read| read.change())
    }

    /// Starts the job that was asked for, if any, unless compiling is `off`.
    pub(super) fn start(
        &mut self,
        server: &Arc<Server>,
        key: &DocumentKey,
        when: CompileWhen,
        off: Option<&'static str>,
    ) {
        let Some(trigger) = self.wanted.take() else { return };
        self.job = None;
        if off.is_some() {
            self.results = Results { off, ..Results::default() };
            return;
        }
        let compiles = match when {
            CompileWhen::Edit => true,
            CompileWhen::Save => trigger >= Trigger::Save,
            CompileWhen::Request => trigger >= Trigger::Command,
        };
        self.results.off = None;
        self.results.expect(compiles);
        let cancel = Cancel::default();
        let job =
            job::Run { server: server.clone(), key: key.clone(), cancel: cancel.clone(), trigger };
        let task = server.runtime.spawn(job.run(compiles)).abort_handle();
        self.job = Some(Job { cancel, task, compiles });
    }

    /// The first stamp of a file stays: it is the one that the earliest result was made from.
    fn depend_on(&mut self, mut stamps: Vec<StampedPath>) {
        let known = FxHashSet::from_iter(self.dependencies.iter().map(|stamp| &stamp.path));
        stamps.retain(|stamp| !known.contains(&stamp.path));
        self.dependencies.append(&mut stamps);
    }

    fn is_compiling(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.compiles && !job.task.is_finished())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.task.abort();
    }
}
