//! The sentences that tell of a workspace's port, before it is applied and after.

use std::path::PathBuf;

use super::port::WorkspacePort;
use super::tally::Tally;
use crate::lsp::documents::some_names;
use crate::port::FileChange;
use crate::wording::count;

impl WorkspacePort {
    /// What the user is told with the preview.
    pub(in crate::lsp) fn summary(&self) -> Vec<String> {
        let mut summary = vec![format!("The port changes {}.", extent(self.changes()))];
        summary.push(self.verdict.clone());
        let generated = self.changes().filter(|change| change.is_generated());
        let generated = Vec::from_iter(generated.map(|change| change.path.clone()));
        summary.extend(self.listing("Written on the disk, not in the editor", &generated));
        summary.extend(self.remarks());
        summary.extend(
            self.fragile_remark()
                .map(|it| format!("{it} cuhip will offer to port such files on the disk.")),
        );
        summary
    }

    /// What the user is told at the end.
    pub(in crate::lsp) fn outcome(&self, tally: &Tally) -> Vec<String> {
        let ported = self.changes().filter(|change| tally.ported.contains(&change.path));
        let mut sentences = vec![format!("Ported {}.", extent(ported))];
        sentences.extend(self.listing("Ported in part", &tally.partly_ported));
        sentences.extend(self.listing("Not ported", &tally.left_out));
        sentences.extend(self.listing("Not saved yet", &tally.unsaved));
        sentences.extend(self.remarks());
        sentences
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
        remarks.extend(self.listing("Not readable as text", &self.unreadable));
        remarks
            .extend(self.plan.hip_switches.iter().map(|switch| format!("Build with -D{switch}.")));
        remarks
    }

    /// Why some files are no part of the editor's edit.
    pub(in crate::lsp) fn fragile_remark(&self) -> Option<String> {
        let names = self.fragile().iter().map(|change| self.workspace.name_of(&change.path));
        (!self.fragile().is_empty()).then(|| {
            format!(
                "An editor would change the encoding or the line ends of {}.",
                some_names(names)
            )
        })
    }

    fn listing(&self, title: &str, paths: &[PathBuf]) -> Option<String> {
        let names = paths.iter().map(|path| self.workspace.name_of(path));
        (!paths.is_empty()).then(|| format!("{title}: {}.", some_names(names)))
    }
}

/// "12 files, 1 of them new".
fn extent<'a>(changes: impl Iterator<Item = &'a FileChange>) -> String {
    let changes = Vec::from_iter(changes);
    let files = count(changes.len(), "file");
    match changes.iter().filter(|change| change.old.is_none()).count() {
        0 => files,
        new => format!("{files}, {new} of them new"),
    }
}
