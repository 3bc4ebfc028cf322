//! The port of one source, in its buffer or on the disk: what `cuhip.portFile` and
//! `cuhip.portHeaders` share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{ApplyWorkspaceEditParams, WorkspaceEdit};

use super::{Outcome, failed, not_applied};
use crate::compiled::JudgedPort;
use crate::lsp::documents::{Snapshot, file_name};
use crate::lsp::misreading::Misreading;
use crate::lsp::server::{Server, failure, in_background};
use crate::lsp::{disk, edits};
use crate::port::{self, Changes, FileChange};
use crate::project::{self, Project};
use crate::syntax::Source;
use crate::text::apply;

pub(super) struct SourcePort {
    project: Arc<Project>,
    pub(super) path: PathBuf,
    changes: Changes,
    destination: Destination,
    /// The number of warnings that the port does not mend.
    pub(super) left: usize,
}

enum Destination {
    Buffer(WorkspaceEdit),
    Disk(FileChange),
    /// Only generated headers change, if anything does.
    Nowhere,
}

impl SourcePort {
    /// It blocks.
    pub(super) fn of_buffer(
        server: &Server,
        snapshot: &Snapshot,
        judged: &JudgedPort,
    ) -> Outcome<SourcePort> {
        let mut port =
            SourcePort::new(&snapshot.project, &snapshot.path, &snapshot.source, judged)?;
        let edit = edits::prepare(server, snapshot, &port.changes)?.edit;
        if !port.changes.edits.is_empty() {
            port.destination = Destination::Buffer(edit);
        }
        Ok(port)
    }

    /// It blocks.
    pub(super) fn of_file(
        project: &Arc<Project>,
        path: &Path,
        judged: &JudgedPort,
    ) -> Outcome<SourcePort> {
        let source = Arc::new(Source::new(read(path)?));
        let mut port = SourcePort::new(project, path, &source, judged)?;
        if !port.changes.edits.is_empty() {
            let new = apply(source.text(), &port.changes.edits);
            let change = FileChange::new(path, Some(source.text()), &new).map_err(failure)?;
            port.destination = Destination::Disk(change);
        }
        Ok(port)
    }

    /// The port of the file behind a misread buffer, unless that would pass over the user's edits.
    /// It blocks.
    pub(super) fn of_misread(
        snapshot: &Snapshot,
        misreading: Misreading,
        judged: &JudgedPort,
    ) -> Outcome<SourcePort> {
        if misreading.is_edited(snapshot.source.text(), &read(&snapshot.path)?) {
            let (name, subject) = (file_name(&snapshot.path), misreading.subject());
            return Err(failed(format!(
                "{name} has unsaved changes, and saving it would change {subject} of the file. \
                 Revert or save it, and port it again."
            )));
        }
        SourcePort::of_file(&snapshot.project, &snapshot.path, judged)
    }

    fn new(
        project: &Arc<Project>,
        path: &Path,
        source: &Arc<Source>,
        judged: &JudgedPort,
    ) -> Outcome<SourcePort> {
        let port::Ported { changes, mut left } =
            port::repaired_file(project, path, source, &port::Options::default(), &judged.repairs);
        judged.amend(path, &mut left);
        if let Some(past) = left.iter().find(|left| left.is_refusal()) {
            return Err(failed(format!("{}: {}.", file_name(path), past.message)));
        }
        let (project, path) = (project.clone(), path.to_owned());
        Ok(SourcePort {
            project,
            path,
            changes,
            destination: Destination::Nowhere,
            left: left.len(),
        })
    }

    pub(super) fn is_on_disk(&self) -> bool {
        matches!(self.destination, Destination::Disk(_))
    }

    pub(super) fn is_in_buffer(&self) -> bool {
        matches!(self.destination, Destination::Buffer(_))
    }

    /// Says whether anything changed. The generated headers come first, so that no source includes
    /// a missing one.
    pub(super) async fn carry_out(self, server: &Arc<Server>) -> Outcome<bool> {
        let SourcePort { project, path, changes, destination, .. } = self;
        let shared = server.clone();
        let write = move || disk::write_headers(&shared, &project, &path, &changes);
        let has_written_headers = in_background(write).await??;
        match destination {
            Destination::Nowhere => return Ok(has_written_headers),
            Destination::Disk(change) => disk::write(server, &[change])?,
            Destination::Buffer(edit) => {
                let params =
                    ApplyWorkspaceEditParams { label: Some(edits::LABEL.to_owned()), edit };
                let answer = server.editor.request::<ApplyWorkspaceEdit>(params).await?;
                if !answer.applied {
                    return Err(not_applied(answer.failure_reason));
                }
            }
        }
        Ok(true)
    }
}

fn read(path: &Path) -> Outcome<String> {
    let read = project::read(path).map(|(text, _)| text);
    read.map_err(|cause| failed(format!("{} cannot be read: {cause}.", path.display())))
}
