//! The warnings of files that are not open, from when the user asks for them until they are cleared.
//!
//! An open file has diagnostics of its own. The [`follower`] keeps the others up to date.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tokio::sync::mpsc;
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{Diagnostic, PublishDiagnosticsParams, Url};

use super::Workspace;
use super::follower::{self, Follower};
use super::remarks::Remarks;
use crate::lsp::diagnostics;
use crate::lsp::documents::{DocumentKey, Snapshot};
use crate::lsp::progress::Meter;
use crate::lsp::scheduler::Results;
use crate::lsp::server::Server;
use crate::lsp::state::State;
use crate::project::Project;
use crate::rules::Severity;

#[derive(Default)]
pub(in crate::lsp) struct Findings {
    /// Tells the follower of a changed file. Dropping it ends the follower.
    changes: Option<mpsc::UnboundedSender<PathBuf>>,
    shown: HashMap<PathBuf, Vec<Diagnostic>>,
    pub(in crate::lsp) remarks: Remarks,
}

pub(in crate::lsp) struct Checked {
    pub(super) path: PathBuf,
    /// The files that its findings depend on.
    pub(super) sight: Vec<PathBuf>,
    pub(super) was_open: bool,
    pub(in crate::lsp) diagnostics: Vec<Diagnostic>,
}

impl Findings {
    pub(in crate::lsp) fn are_shown(&self) -> bool {
        self.changes.is_some() || !self.remarks.is_empty()
    }
}

/// Hints are left out: a project has thousands, and a port mends them all. It blocks.
pub(in crate::lsp) fn check(
    workspace: &Workspace,
    project: Project,
    files: &[PathBuf],
    meter: &Meter,
) -> Vec<Checked> {
    workspace.lend_buffers_to(&project);
    let project = Arc::new(project);
    let check_one = |path: &PathBuf| {
        let remarks = workspace.remarks.get(path).cloned().unwrap_or_default();
        let found =
            Snapshot::of_file(&project, path, workspace.encoding, remarks).map(|snapshot| {
                let findings = diagnostics::all_findings(&snapshot, &Results::default());
                let grave = findings.iter().filter(|finding| finding.severity > Severity::Hint);
                let diagnostics = grave.map(|finding| diagnostics::convert(&snapshot, finding));
                (
                    diagnostics.collect(),
                    snapshot.sight().iter().flat_map(|it| it.paths()).cloned().collect(),
                )
            });
        let (diagnostics, sight) = found.unwrap_or_default();
        let was_open = workspace.buffers.get(path).is_some_and(|open| open.version.is_some());
        Checked { path: path.clone(), sight, was_open, diagnostics }
    };
    files.par_iter().filter_map(|path| meter.step(|| check_one(path))).collect()
}

/// Shows the findings of a folder in place of any earlier ones, and follows them from now on.
pub(in crate::lsp) fn show(server: &Arc<Server>, workspace: Workspace, checked: Vec<Checked>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let mut follower = Follower::new(workspace, receiver);
    {
        let mut state = server.state();
        take_back_all(server, &mut state);
        state.workspace_findings.changes = Some(sender);
    }
    follower.publish(server, checked);
    server.runtime.spawn(follower::run(server.clone(), follower));
}

pub(in crate::lsp) fn clear(server: &Arc<Server>) {
    let mut state = server.state();
    take_back_all(server, &mut state);
    state.workspace_findings.changes = None;
    for path in std::mem::take(&mut state.workspace_findings.remarks).keys() {
        state.remarks_changed(path);
    }
}

/// Adds what a port has said of its files to the findings, be they open or not.
pub(in crate::lsp) fn add_remarks(state: &mut State, remarks: Remarks) {
    for (path, remarks) in remarks {
        state.workspace_findings.remarks.insert(path.clone(), remarks);
        state.remarks_changed(&path);
    }
}

/// Has a file that was closed, saved or changed on the disk checked again, with those that see it.
pub(in crate::lsp) fn outdate(state: &State, path: &Path) {
    if let Some(changes) = &state.workspace_findings.changes {
        _ = changes.send(path.to_owned());
    }
}

/// Shows these diagnostics for a file, unless they are shown already.
pub(in crate::lsp) fn set(
    server: &Server,
    state: &mut State,
    path: &Path,
    diagnostics: Vec<Diagnostic>,
) {
    let shown = &mut state.workspace_findings.shown;
    let old = shown.remove(path).unwrap_or_default();
    if let Some(uri) = Url::from_file_path(path).ok().filter(|_| old != diagnostics) {
        let params = PublishDiagnosticsParams::new(uri, diagnostics.clone(), None);
        server.editor.notify::<PublishDiagnostics>(params);
    }
    shown.extend((!diagnostics.is_empty()).then(|| (path.to_owned(), diagnostics)));
}

pub(super) fn is_open(state: &State, path: &Path) -> bool {
    state.sources.contains_key(&DocumentKey::File(path.to_owned()))
}

fn take_back_all(server: &Server, state: &mut State) {
    for path in Vec::from_iter(state.workspace_findings.shown.keys().cloned()) {
        set(server, state, &path, Vec::new());
    }
}
