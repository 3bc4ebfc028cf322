//! The port of a workspace, from when it is worked out until it is applied.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::WorkspaceEdit;

use super::remarks::{self, Remarks};
use super::tally::Tally;
use super::{Workspace, port_edit};
use crate::build_file::module;
use crate::compiled::JudgedPort;
use crate::lsp::editor::Abilities;
use crate::lsp::misreading::survives_an_editor;
use crate::lsp::progress::Meter;
use crate::lsp::server::{failure, refusal};
use crate::port::{self, FileChange, Options, Plan};
use crate::project::{self, Project};
use crate::syntax::Source;

pub(in crate::lsp) struct WorkspacePort {
    pub(super) workspace: Workspace,
    project: Arc<Project>,
    /// A sentence on what hipcc made of the port.
    pub(super) verdict: String,
    /// What the editor is to change.
    in_editor: Vec<FileChange>,
    /// What the server is to write, which is the generated files, and what a plugin leaves to it.
    on_disk: Vec<FileChange>,
    /// Files that an editor would damage elsewhere by saving them. Writing them takes consent.
    fragile: Vec<FileChange>,
    pub(super) plan: Plan,
    pub(super) unreadable: Vec<PathBuf>,
    /// What each file held that the port read or changes. `None` is for no file.
    versions: BTreeMap<PathBuf, Option<blake3::Hash>>,
}

impl WorkspacePort {
    /// Lets the project read those buffers that a port may go by. It blocks.
    pub(in crate::lsp) fn lend_buffers(mut workspace: Workspace, project: &Project) -> Workspace {
        port_edit::drop_misread_buffers(&mut workspace);
        workspace.lend_buffers_to(project);
        workspace
    }

    /// `judged` is `None` if nothing was compiled. It blocks.
    pub(in crate::lsp) fn new(
        workspace: Workspace,
        project: Arc<Project>,
        files: &[PathBuf],
        options: &Options,
        judged: Option<JudgedPort>,
        abilities: Abilities,
        meter: &Meter,
    ) -> Result<WorkspacePort> {
        let verdict = match &judged {
            Some(judged) => judged.sentence(),
            None => {
                format!("It is for HIP {}, and was not compiled.", project.hip_target().version())
            }
        };
        let judged = judged.unwrap_or_default();
        let port_one = |path: &PathBuf| {
            // Taken first, so that a write in between shows as a change.
            let version = version_of(&workspace, path);
            (
                version,
                project.source_to_check(path).map(|it| judged.file(&project, path, &it, options)),
            )
        };
        let outcomes: Option<Vec<_>> =
            files.par_iter().map(|path| meter.step(|| port_one(path))).collect();
        let outcomes = outcomes.ok_or_else(tower_lsp::jsonrpc::Error::request_cancelled)?;

        let (mut ports, mut unreadable, mut versions) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (path, (version, port)) in files.iter().zip(outcomes) {
            versions.insert(path.clone(), version);
            match port {
                Some(port) => ports.push(port.map_err(failure)?),
                None => unreadable.push(path.clone()),
            }
        }
        let mut plan = Plan::default();
        plan.add(&project, ports).map_err(failure)?;
        if let Some(past) = plan.left.iter().find(|left| left.finding.is_refusal()) {
            let (name, cause) = (workspace.name_of(&past.path), &past.finding.message);
            return Err(refusal(format!("Nothing was ported. {name}: {cause}.")));
        }
        for change in &plan.changes {
            versions.entry(change.path.clone()).or_insert(change.old.as_deref().map(blake3::hash));
        }
        let (mut in_editor, mut on_disk, mut fragile) = (Vec::new(), Vec::new(), Vec::new());
        for change in std::mem::take(&mut plan.changes) {
            let is_safe = |old| change.path.to_str().is_some() && survives_an_editor(old);
            let list = match change.old.as_deref() {
                _ if change.is_generated() => &mut on_disk,
                _ if workspace.buffers.contains_key(&change.path) => &mut in_editor,
                _ if abilities.extensions.ports_on_disk => &mut on_disk,
                Some(old) if !is_safe(old) => &mut fragile,
                _ => &mut in_editor,
            };
            list.push(change);
        }
        Ok(WorkspacePort {
            workspace,
            project,
            verdict,
            in_editor,
            on_disk,
            fragile,
            plan,
            unreadable,
            versions,
        })
    }

    /// The part of the port that belongs to one build file: its own, and the CMake module.
    pub(in crate::lsp) fn only_of(mut self, path: &Path) -> WorkspacePort {
        let names_module =
            |text: &[u8]| memchr::memmem::find(text, module::FILE_NAME.as_bytes()).is_some();
        let needs_module = match self.changes().find(|change| change.path == path) {
            Some(change) => names_module(&change.new),
            None => self.project.source(path).is_some_and(|it| names_module(it.text().as_bytes())),
        };
        for changes in [&mut self.in_editor, &mut self.on_disk, &mut self.fragile] {
            changes.retain(|it| {
                it.path == path || needs_module && it.path.ends_with(module::FILE_NAME)
            });
        }
        self.plan.left.retain(|left| left.path == path);
        self.unreadable.clear();
        self
    }

    pub(in crate::lsp) fn folder(&self) -> PathBuf {
        self.workspace.folder.clone()
    }

    pub(in crate::lsp) fn has_edit(&self) -> bool {
        !self.in_editor.is_empty()
    }

    pub(in crate::lsp) fn leaves_warnings(&self) -> bool {
        !self.plan.left.is_empty()
    }

    pub(super) fn in_editor(&self) -> &[FileChange] {
        &self.in_editor
    }

    pub(in crate::lsp) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.versions.keys()
    }

    pub(in crate::lsp) fn changes(&self) -> impl Iterator<Item = &FileChange> {
        self.in_editor.iter().chain(&self.on_disk).chain(&self.fragile)
    }

    pub(in crate::lsp) fn on_disk(&self) -> &[FileChange] {
        &self.on_disk
    }

    pub(in crate::lsp) fn fragile(&self) -> &[FileChange] {
        &self.fragile
    }

    /// The edit for the buffers as they are `now`, if the editor has a part in the port. It fails
    /// if any file is no longer what it was. It blocks.
    pub(in crate::lsp) fn edit(
        &self,
        mut now: Workspace,
        abilities: Abilities,
    ) -> Result<Option<WorkspaceEdit>> {
        port_edit::drop_misread_buffers(&mut now);
        let has_changed = |(path, version): &(&PathBuf, _)| version_of(&now, path) != *version;
        if let Some((path, _)) =
            self.versions.iter().map(|(path, it)| (path, *it)).find(has_changed)
        {
            let name = now.name_of(path);
            return Err(refusal(format!(
                "{name} has changed since, so nothing was ported. Try again."
            )));
        }
        let edit = || port_edit::edit(&now, &self.in_editor, abilities);
        self.has_edit().then(edit).transpose()
    }

    /// The whole port as a unified diff, to be read and not applied: every file is in UTF-8.
    pub(in crate::lsp) fn diff(&self) -> String {
        let readable = |bytes: &[u8]| {
            let text = crate::text::decode(bytes).map(|(text, _)| text).unwrap_or_default();
            text.replace("\r\n", "\n").into_bytes()
        };
        let mut changes: Vec<_> = self.changes().collect();
        // The user's own files are what there is to review.
        changes.sort_by_key(|change| (project::is_generated(&change.path), &change.path));
        let mut diff = Vec::new();
        for change in changes {
            let (old, new) = (change.old.as_deref().map(readable), readable(&change.new));
            let name = project::relative(&self.workspace.folder, &change.path);
            _ = port::diff::write(&mut diff, &FileChange { old, new, ..change.clone() }, &name);
        }
        String::from_utf8_lossy(&diff).into_owned()
    }

    /// The warnings that no check of the ported files will find again. It blocks.
    pub(in crate::lsp) fn remarks_on_lines(&self, tally: &Tally) -> Remarks {
        for change in self.changes().filter(|change| tally.is_done(&change.path)) {
            if let Ok((text, _)) = crate::text::decode(&change.new) {
                self.project.set_buffer(&change.path, Arc::new(Source::new(text)));
            }
        }
        let by_file = self.plan.left.chunk_by(|left, right| left.path == right.path);
        let of_files = by_file.filter(|left| tally.is_done(&left[0].path)).filter_map(|left| {
            let path = &left[0].path;
            let ported = self.project.source(path)?;
            Some((path.clone(), remarks::of_port(&self.project, path, &ported, left.iter())))
        });
        of_files.filter(|(_, remarks)| !remarks.is_empty()).collect()
    }
}

fn version_of(workspace: &Workspace, path: &Path) -> Option<blake3::Hash> {
    match workspace.buffers.get(path) {
        Some(open) => Some(blake3::hash(open.source.text().as_bytes())),
        None => project::read_bytes(path).ok().map(|bytes| blake3::hash(&bytes)),
    }
}
