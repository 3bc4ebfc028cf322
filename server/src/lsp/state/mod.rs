//! All that the server knows, and what each change to it calls for.
//!
//! Methods here only record what has become old. [`State::act`] then starts the work.

mod changes;
mod projects;
mod targets;

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;
use tower_lsp::lsp_types::Url;

use super::documents::{AssemblyDocument, DocumentKey, Snapshot, SourceDocument};
use super::position::Encoding;
use super::server::Server;
use super::settings::Settings;
use super::status;
use super::views::{Pins, Views};
use crate::listing::Target;
use crate::toolchain::Toolchains;

#[derive(Default)]
pub(super) struct State {
    pub(super) encoding: Encoding,
    /// Where untitled buffers are taken to be.
    pub(super) workspace_folder: Option<PathBuf>,
    pub(super) is_trusted: bool,
    pub(super) initial_settings: Value,
    pub(super) settings: Settings,
    pub(super) setting_mistakes: Vec<String>,
    /// The number of the `workspace/configuration` request whose answer is awaited.
    pub(super) awaited_settings: Option<u64>,
    /// The targets that the user switched to with a command.
    pub(super) chosen_targets: Option<Vec<Target>>,
    /// An earlier server's choice of targets, until the settings that it was made under arrive.
    kept_targets: Option<targets::Kept>,
    pub(super) sources: HashMap<DocumentKey, SourceDocument>,
    pub(super) assemblies: HashMap<DocumentKey, AssemblyDocument>,
    pub(super) views: Views,
    pub(super) workspace_findings: super::workspace::findings::Findings,
    /// A document's pins are loaded when they are first asked for.
    pub(super) pins: HashMap<DocumentKey, Pins>,
    /// Documents whose diagnostics may have changed, the most urgent first.
    pub(super) unpublished: VecDeque<DocumentKey>,
    /// Whether lenses and inlay hints have changed for a reason that the client cannot see.
    pub(super) annotations_changed: bool,
    toolchains: Option<Arc<Toolchains>>,
    projects: projects::Projects,
    /// Documents whose compile or status may have to change.
    touched: Vec<DocumentKey>,
    /// The document whose last keystrokes are only in its rope.
    typed_in: Option<DocumentKey>,
}

impl State {
    pub(super) fn snapshot(&mut self, key: &DocumentKey) -> Option<Arc<Snapshot>> {
        let document = self.sources.get_mut(key)?;
        let remarks = self.workspace_findings.remarks.get(&document.path);
        let remarks = remarks.map_or(&[][..], Vec::as_slice);
        document.snapshot(self.projects.get(&document.root)?, self.encoding, remarks)
    }

    /// Whether a buffer counts in place of this file.
    pub(super) fn is_read_from_buffer(&self, path: &Path) -> bool {
        let key = DocumentKey::File(path.to_owned());
        key.stands_for_file() && self.sources.contains_key(&key)
    }

    pub(super) fn document_at(&self, path: &Path) -> Option<&SourceDocument> {
        self.sources.values().find(|document| document.path == path)
    }

    /// The URI of a file, in the client's own spelling if it is open.
    pub(super) fn uri_of(&self, path: &Path) -> Option<Url> {
        let open = self.document_at(path).map(|document| document.buffer.uri.clone());
        open.or_else(|| Url::from_file_path(path).ok())
    }

    pub(super) fn toolchains(&mut self) -> Arc<Toolchains> {
        let replaced =
            self.toolchains.as_ref().and_then(|it| it.successor(&self.settings.compilers));
        if let Some(successor) = replaced {
            self.toolchains = Some(Arc::new(successor));
            self.projects.forget_hip_targets();
        }
        let discover = || Arc::new(Toolchains::discover(&self.settings.compilers));
        self.toolchains.get_or_insert_with(discover).clone()
    }

    /// Notes that a document's results, or the reasons to compile it, have changed.
    pub(super) fn touch(&mut self, key: &DocumentKey) {
        self.touched.push(key.clone());
        if !self.unpublished.contains(key) {
            self.unpublished.push_back(key.clone());
        }
    }

    /// Why a document is not compiled, if it is not.
    pub(super) fn reason_not_to_compile(&self, key: &DocumentKey) -> Option<&'static str> {
        let document = self.sources.get(key)?;
        let project = self.projects.get(&document.root)?;
        let has_no_targets = project.config().targets.as_ref().is_some_and(Vec::is_empty);
        Some(match () {
            () if !document.is_gpu() => "This file has no GPU code.",
            () if document.source.as_ref()?.excess().is_some() => {
                "This file is too large or too deeply nested for cuhip."
            }
            () if !key.is_editable() => "Only files and untitled buffers are compiled.",
            () if !self.is_trusted => super::remedies::UNTRUSTED,
            () if has_no_targets => "Compiling is off, as `targets` is empty.",
            () => return None,
        })
    }

    /// Starts what the changes since the last call have made necessary.
    pub(super) fn act(&mut self, server: &Arc<Server>) {
        let was_unsettled = server.unsettled_since.borrow().is_some();
        let touched = std::mem::take(&mut self.touched);
        if !touched.is_empty() || was_unsettled {
            self.act_on_projects(server);
        }
        let is_unsettled = self.awaited_settings.is_some() || self.projects.is_probing();
        server.unsettled_since.send_if_modified(|since| {
            let old =
                std::mem::replace(since, is_unsettled.then(|| since.unwrap_or_else(Instant::now)));
            old != *since
        });
        for key in &touched {
            let off = self.reason_not_to_compile(key);
            if let Some(document) = self.sources.get_mut(key) {
                document.build.start(server, key, self.settings.compile, off);
                status::send_if_changed(&server.editor, document);
            }
        }
        let has_news = !self.unpublished.is_empty() || self.views.open().next().is_some();
        if !touched.is_empty() && has_news || self.annotations_changed {
            server.publisher.notify_one();
        }
    }
}
