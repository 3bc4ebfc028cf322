//! What the server itself writes into a project: generated files, and sources that no buffer shows.
//!
//! A generated file is never part of a workspace edit. An editor would keep its text in a buffer
//! that nobody saves, and would tie its undo to that of the source.

use std::path::Path;
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, Url};

use super::extensions::FilesWritten;
use super::server::{Server, failure, refusal};
use super::workspace::findings;
use crate::port::write::Written;
use crate::port::{self, Changes, FileChange};
use crate::project::Project;
use crate::syntax::Source;

/// Writes as `cuhip port --write` does, which keeps every other byte and refuses a changed file.
pub(super) fn write(server: &Arc<Server>, changes: &[FileChange]) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let written = port::write::all_in_place(changes);
    for change in changes {
        let mut state = server.state();
        state.disk_changed(&change.path);
        findings::outdate(&state, &change.path);
    }
    if server.editor.abilities().extensions.reloads_files {
        let uris = changes.iter().filter_map(|change| Url::from_file_path(&change.path).ok());
        server.editor.notify::<FilesWritten>(FilesWritten { uris: uris.collect() });
    }
    let Written { failures, notices } =
        written.unwrap_or_else(|error| Written { failures: vec![error], ..Written::default() });
    for notice in notices {
        server.editor.show(MessageType::WARNING, notice.text(&Path::to_owned));
    }
    let failures = Vec::from_iter(failures.iter().map(|error| format!("{error:#}")));
    match failures.is_empty() {
        true => Ok(()),
        false => Err(refusal(format!("The port is incomplete: cuhip {}.", failures.join("; ")))),
    }
}

/// Creates or extends the generated headers that these changes of a file need, and says whether it
/// had to. It blocks.
pub(super) fn write_headers(
    server: &Arc<Server>,
    project: &Project,
    path: &Path,
    changes: &Changes,
) -> Result<bool> {
    let headers = changes.headers(project, path).into_iter().map(|header| {
        FileChange::new(&header.path, header.old.as_deref().map(Source::text), &header.text)
    });
    let headers = headers.collect::<anyhow::Result<Vec<_>>>().map_err(failure)?;
    write(server, &headers).map(|()| !headers.is_empty())
}
