//! The warnings of files that are not open, from when the user asks for them until they are cleared.
//!
//! An open file has diagnostics of its own. A file that is closed, or that changes on the disk, is
//! checked again by itself.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{Diagnostic, PublishDiagnosticsParams, Url};

use super::Workspace;
use crate::lsp::diagnostics;
use crate::lsp::documents::{DocumentKey, Snapshot};
use crate::lsp::progress::Meter;
use crate::lsp::scheduler::Results;
use crate::lsp::server::{Server, in_background};
use crate::lsp::state::State;
use crate::project::Project;
use crate::rules::Severity;
use crate::toolchain::StampedPath;

#[derive(Default)]
pub(in crate::lsp) struct Findings {
    /// The folder that was checked, until its findings are cleared.
    folder: Option<PathBuf>,
    shown: HashMap<PathBuf, Url>,
    outdated: BTreeSet<PathBuf>,
    is_refreshing: bool,
}

pub(in crate::lsp) struct Checked {
    stamp: StampedPath,
    was_open: bool,
    pub(in crate::lsp) diagnostics: Vec<Diagnostic>,
}

impl Findings {
    pub(in crate::lsp) fn are_shown(&self) -> bool {
        self.folder.is_some()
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
        let stamp = StampedPath::of(path.clone());
        let diagnostics = Snapshot::of_file(&project, path, workspace.encoding).map(|snapshot| {
            let findings = diagnostics::all_findings(&snapshot, &Results::default());
            let grave = findings.iter().filter(|finding| finding.severity > Severity::Hint);
            grave.map(|finding| diagnostics::convert(&snapshot, finding)).collect()
        });
        let was_open = workspace.buffers.get(path).is_some_and(|open| open.version.is_some());
        Checked { stamp, was_open, diagnostics: diagnostics.unwrap_or_default() }
    };
    files.par_iter().filter_map(|path| meter.step(|| check_one(path))).collect()
}

/// Shows the findings of a folder in place of any earlier ones.
pub(in crate::lsp) fn show(server: &Arc<Server>, folder: PathBuf, checked: Vec<Checked>) {
    clear(server);
    server.state().workspace_findings.folder = Some(folder);
    checked.into_iter().for_each(|checked| publish(server, checked));
}

pub(in crate::lsp) fn clear(server: &Arc<Server>) {
    let mut state = server.state();
    let findings = &mut state.workspace_findings;
    (findings.folder, findings.outdated) = (None, BTreeSet::new());
    findings.shown.drain().for_each(|(_, uri)| send(server, uri, Vec::new()));
}

/// Takes back what is shown for a file that was opened, closed or changed on the disk, and checks it
/// again unless it is open.
pub(in crate::lsp) fn outdate(server: &Arc<Server>, state: &mut State, path: &Path) {
    let is_open = state.sources.contains_key(&DocumentKey::File(path.to_owned()));
    let findings = &mut state.workspace_findings;
    if let Some(uri) = findings.shown.remove(path) {
        send(server, uri, Vec::new());
    }
    if !is_open && findings.folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
        findings.outdated.insert(path.to_owned());
        if !std::mem::replace(&mut findings.is_refreshing, true) {
            server.runtime.spawn(refresh(server.clone()));
        }
    }
}

/// One task takes all that has piled up, so a checkout of many files makes few projects.
async fn refresh(server: Arc<Server>) {
    loop {
        let (workspace, outdated) = {
            let mut state = server.state();
            let findings = &mut state.workspace_findings;
            let outdated = std::mem::take(&mut findings.outdated);
            let Some(folder) = findings.folder.clone().filter(|_| !outdated.is_empty()) else {
                findings.is_refreshing = false;
                return;
            };
            (Workspace::now(&mut state, folder), outdated)
        };
        let server = server.clone();
        _ = in_background(move || {
            let project = workspace.project().ok()?;
            let mut files = workspace.files(&project).ok()?;
            files.retain(|path| outdated.contains(path));
            let checked = check(&workspace, project, &files, &Meter::default());
            checked.into_iter().for_each(|checked| publish(&server, checked));
            Some(())
        })
        .await;
    }
}

/// The look at the file and the message share one lock, so nothing follows its opening.
fn publish(server: &Arc<Server>, checked: Checked) {
    let Checked { stamp, was_open, diagnostics } = checked;
    let mut state = server.state();
    let is_wanted =
        state.workspace_findings.folder.as_ref().is_some_and(|it| stamp.path.starts_with(it));
    if !is_wanted || state.sources.contains_key(&DocumentKey::File(stamp.path.clone())) {
        return;
    }
    if was_open || !stamp.holds() {
        return outdate(server, &mut state, &stamp.path);
    }
    if let Some(uri) = Url::from_file_path(&stamp.path).ok().filter(|_| !diagnostics.is_empty()) {
        state.workspace_findings.shown.insert(stamp.path, uri.clone());
        send(server, uri, diagnostics);
    }
}

fn send(server: &Server, uri: Url, diagnostics: Vec<Diagnostic>) {
    let params = PublishDiagnosticsParams::new(uri, diagnostics, None);
    server.editor.notify::<PublishDiagnostics>(params);
}
