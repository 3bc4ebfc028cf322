//! The port of a workspace, from when it is worked out until it is applied.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::WorkspaceEdit;

use super::port_edit::{self, survives_an_editor};
use super::{Workspace, failure};
use crate::lsp::editor::Abilities;
use crate::lsp::progress::Meter;
use crate::lsp::server::refusal;
use crate::port::{self, FileChange, FilePort, Options, Plan};
use crate::project::{self, Project};
use crate::wording::count;

pub(in crate::lsp) struct WorkspacePort {
    workspace: Workspace,
    /// What the editor is to change.
    in_editor: Vec<FileChange>,
    /// What the server is to write, as the client cannot or would rather not.
    on_disk: Vec<FileChange>,
    /// Files that an editor would damage elsewhere by saving them. Writing them takes consent.
    fragile: Vec<FileChange>,
    plan: Plan,
    unreadable: Vec<PathBuf>,
    /// What each file held that the port read or changes. `None` is for no file.
    versions: BTreeMap<PathBuf, Option<blake3::Hash>>,
}

impl WorkspacePort {
    /// It blocks.
    pub(in crate::lsp) fn new(
        mut workspace: Workspace,
        project: &Project,
        files: &[PathBuf],
        options: &Options,
        abilities: Abilities,
        meter: &Meter,
    ) -> Result<WorkspacePort> {
        port_edit::drop_misread_buffers(&mut workspace);
        workspace.lend_buffers_to(project);
        let port_one = |path: &PathBuf| {
            // Taken first, so that a write in between shows as a change.
            let version = version_of(&workspace, path);
            (
                version,
                project.source_to_check(path).map(|it| FilePort::new(project, path, &it, options)),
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
        plan.add(project, ports).map_err(failure)?;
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
                _ if workspace.buffers.contains_key(&change.path) => &mut in_editor,
                _ if abilities.extensions.ports_on_disk => &mut on_disk,
                None if !abilities.creates_files => &mut on_disk,
                Some(old) if !is_safe(old) => &mut fragile,
                _ => &mut in_editor,
            };
            list.push(change);
        }
        Ok(WorkspacePort { workspace, in_editor, on_disk, fragile, plan, unreadable, versions })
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
        (!self.in_editor.is_empty()).then(edit).transpose()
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

    /// "12 files, 1 of them new".
    pub(in crate::lsp) fn extent(&self) -> String {
        let files = count(self.changes().count(), "file");
        match self.changes().filter(|change| change.old.is_none()).count() {
            0 => files,
            new => format!("{files}, {new} of them new"),
        }
    }

    /// Sentences on what the port leaves to a person.
    pub(in crate::lsp) fn remarks(&self) -> Vec<String> {
        let left = &self.plan.left;
        let mut remarks = Vec::new();
        if !left.is_empty() {
            let stopping = match left.iter().filter(|left| left.finding.blocks).count() {
                0 => String::new(),
                blockers => format!(", with {}", count(blockers, "blocker")),
            };
            remarks.push(format!("Left for you: {}{stopping}.", count(left.len(), "warning")));
        }
        if !self.unreadable.is_empty() {
            remarks.push(format!("Not readable as text: {}.", self.some_of(&self.unreadable)));
        }
        remarks
            .extend(self.plan.hip_switches.iter().map(|switch| format!("Build with -D{switch}.")));
        remarks
    }

    /// Why some files are no part of the editor's edit.
    pub(in crate::lsp) fn fragile_remark(&self) -> Option<String> {
        let paths: Vec<_> = self.fragile.iter().map(|change| change.path.clone()).collect();
        (!paths.is_empty()).then(|| {
            let names = self.some_of(&paths);
            format!("An editor would change the encoding or the line ends of {names}.")
        })
    }

    fn some_of(&self, paths: &[PathBuf]) -> String {
        const MOST: usize = 3;
        let names: Vec<_> = paths.iter().take(MOST).map(|it| self.workspace.name_of(it)).collect();
        let names = names.join(", ").replace(char::is_control, " ");
        if paths.len() > MOST { format!("{names} and {} more", paths.len() - MOST) } else { names }
    }
}

fn version_of(workspace: &Workspace, path: &Path) -> Option<blake3::Hash> {
    match workspace.buffers.get(path) {
        Some(open) => Some(blake3::hash(open.source.text().as_bytes())),
        None => project::read_bytes(path).ok().map(|bytes| blake3::hash(&bytes)),
    }
}
