//! How much of a workspace's port was made. In a preview the user can untick files and changes.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::port::WorkspacePort;
use crate::lsp::documents::{DocumentKey, file_name};
use crate::lsp::extensions::Buffers;
use crate::lsp::server::Server;
use crate::port::FileChange;
use crate::project;

#[derive(Clone, Default)]
pub(in crate::lsp) struct Tally {
    pub(super) ported: BTreeSet<PathBuf>,
    pub(super) partly_ported: Vec<PathBuf>,
    pub(super) left_out: Vec<PathBuf>,
    /// Files whose port is only in a buffer so far.
    pub(super) unsaved: Vec<PathBuf>,
}

impl Tally {
    pub(in crate::lsp) fn whole(port: &WorkspacePort) -> Tally {
        let ported = port.changes().map(|change| change.path.clone()).collect();
        Tally { ported, ..Tally::default() }
    }

    /// Compares the files with the port, as an editor's answer says only that it applied something.
    pub(in crate::lsp) async fn of_editor(
        server: &Arc<Server>,
        port: &WorkspacePort,
    ) -> Result<Tally> {
        let uris = port.in_editor().iter().filter_map(|it| Url::from_file_path(&it.path).ok());
        let buffers = server.editor.request::<Buffers>(Buffers { uris: uris.collect() }).await?;
        let buffers: HashMap<_, _> =
            buffers.into_iter().map(|buffer| (DocumentKey::of(&buffer.uri), buffer.text)).collect();

        let mut tally = Tally::whole(port);
        for FileChange { path, old, new } in port.in_editor() {
            let saved = project::read(path).map(|(text, _)| text).unwrap_or_default();
            let text = buffers.get(&DocumentKey::File(path.clone())).unwrap_or(&saved);
            let holds = |bytes: &[u8]| is_same_code(text, &String::from_utf8_lossy(bytes));
            if !holds(new) {
                tally.ported.remove(path);
                match holds(old.as_deref().unwrap_or_default()) {
                    true => {
                        tally.left_out.push(path.clone());
                        continue;
                    }
                    false => tally.partly_ported.push(path.clone()),
                }
            }
            tally.unsaved.extend((!is_same_code(text, &saved)).then(|| path.clone()));
        }
        Ok(tally)
    }

    /// These changes, less each generated file that only files which were left out include.
    pub(in crate::lsp) fn take_along(
        &mut self,
        changes: &[FileChange],
        port: &WorkspacePort,
    ) -> Vec<FileChange> {
        let is_needed = |generated: &FileChange| {
            let name = file_name(&generated.path);
            let sources = port.changes().filter(|change| !change.is_generated());
            let users =
                sources.filter(|it| memchr::memmem::find(&it.new, name.as_bytes()).is_some());
            let mut users = users.peekable();
            users.peek().is_none() || users.any(|user| !self.left_out.contains(&user.path))
        };
        let is_wanted = |change: &FileChange| {
            // The headers of a single source are found by the build, and stand or fall together.
            let translates = change.path.iter().any(|part| part == crate::translation::FOLDER);
            !change.is_generated() || translates || is_needed(change)
        };
        let (wanted, needless): (Vec<_>, Vec<_>) = changes.iter().cloned().partition(is_wanted);
        needless.iter().for_each(|change| _ = self.ported.remove(&change.path));
        wanted
    }

    pub(in crate::lsp) fn leave_out(&mut self, changes: &[FileChange]) {
        for change in changes {
            self.ported.remove(&change.path);
            self.left_out.push(change.path.clone());
        }
    }

    pub(in crate::lsp) fn is_whole(&self) -> bool {
        self.left_out.is_empty() && self.partly_ported.is_empty()
    }

    pub(in crate::lsp) fn has_changed_files(&self) -> bool {
        !self.ported.is_empty() || !self.partly_ported.is_empty()
    }

    /// Whether a file is as the port would leave it.
    pub(super) fn is_done(&self, path: &Path) -> bool {
        !self.left_out.iter().chain(&self.partly_ported).any(|other| other == path)
    }
}

/// Blanks do not count, as saving may have run a formatter.
fn is_same_code(left: &str, right: &str) -> bool {
    let matters = |character: &char| !character.is_whitespace() && *character != '\u{feff}';
    left.chars().filter(matters).eq(right.chars().filter(matters))
}
