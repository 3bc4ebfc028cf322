//! Turns a port into one workspace edit: the file's edits, and its compatibility header.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use super::commands::CREATE_HEADER;
use super::documents::{DocumentKey, Snapshot};
use super::editor::Abilities;
use super::server::{Server, refusal};
use super::transport::SUBSTITUTE;
use crate::compat::WarpStrategy;
use crate::port::{self, Changes, HeaderChange};
use crate::project;
use crate::text::{Edit, Span};

pub(super) const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.cuhip");

/// A port that is worked out only when it is chosen: the `data` of a code action.
#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    pub(super) uri: Url,
    pub(super) version: i32,
    within: Option<(usize, usize)>,
    /// Whether warps are native, where that overrides the project's strategy.
    native_warps: Option<bool>,
}

/// An edit, and for a client that cannot create files, the command that writes the header.
pub(super) struct Prepared {
    pub(super) edit: WorkspaceEdit,
    pub(super) command: Option<Command>,
}

impl Recipe {
    pub(super) fn new(
        snapshot: &Snapshot,
        within: Option<Span>,
        warp: Option<WarpStrategy>,
    ) -> Recipe {
        Recipe {
            uri: snapshot.uri.clone(),
            version: snapshot.version,
            within: within.map(|span| (span.start, span.end)),
            native_warps: warp.map(|warp| warp == WarpStrategy::Native),
        }
    }

    pub(super) fn changes(&self, snapshot: &Snapshot) -> Changes {
        let strategy =
            |is_native| if is_native { WarpStrategy::Native } else { WarpStrategy::Lanes32 };
        let options = port::Options {
            within: self.within.map(|(start, end)| Span::at(start).to(Span::at(end))),
            warp: self.native_warps.map(strategy),
            ..port::Options::default()
        };
        port::file(&snapshot.project, &snapshot.path, &snapshot.source, &options).changes
    }
}

pub(super) fn prepare(
    server: &Arc<Server>,
    snapshot: &Snapshot,
    changes: &Changes,
) -> Result<Prepared> {
    let abilities = server.editor.abilities();
    require_unicode(&changes.edits)?;
    let positions = snapshot.positions();
    let edits = changes
        .edits
        .iter()
        .map(|edit| TextEdit::new(positions.range(edit.span), edit.text.clone()));
    let mut operations =
        vec![edit_of(snapshot.uri.clone(), Some(snapshot.version), edits.collect())];
    let mut to_create = Vec::new();

    for header in changes.headers(&snapshot.project, &snapshot.path) {
        let (uri, version) = identify(server, &header)?;
        let old = header.old.clone().unwrap_or_default();
        let whole = snapshot.positions_in(&old).range(Span::new(0, old.text().len()));
        if header.old.is_none() && !abilities.creates_files {
            to_create.push(json!({"uri": uri, "text": header.text}));
        } else {
            operations.extend(header.old.is_none().then(|| creation_of(uri.clone())));
            operations.push(edit_of(uri, version, vec![TextEdit::new(whole, header.text)]));
        }
    }
    let edit = workspace_edit(operations, abilities);
    let command = (!to_create.is_empty())
        .then(|| Command::new(String::new(), CREATE_HEADER.to_owned(), Some(to_create)));
    Ok(Prepared { edit, command })
}

/// The header's URI, and its version if it is open.
fn identify(server: &Arc<Server>, header: &HeaderChange) -> Result<(Url, Option<i32>)> {
    let uri = Url::from_file_path(&header.path).ok();
    let home = header.path.ancestors().skip(1).find(|above| !project::is_generated(above));
    let uri = uri.filter(|_| home.is_some_and(|folder| folder.is_dir()));
    let uri =
        uri.ok_or_else(|| refusal("Save this file first: its port needs a header beside it."))?;
    let state = server.state();
    let Some(document) = state.sources.get(&DocumentKey::of(&uri)) else { return Ok((uri, None)) };
    let is_same = |(old, now)| Arc::ptr_eq(old, now);
    match header.old.as_ref().zip(document.source.as_ref()).is_some_and(is_same) {
        true => Ok((document.buffer.uri.clone(), Some(document.buffer.version))),
        false => Err(Error::content_modified()),
    }
}

/// What an editor could not read has become a substitute, which must not be written back.
pub(super) fn require_unicode(edits: &[Edit]) -> Result<()> {
    match edits.iter().any(|edit| edit.text.contains([SUBSTITUTE, char::REPLACEMENT_CHARACTER])) {
        true => {
            Err(refusal("This would rewrite text that is not valid Unicode. Use `cuhip port`."))
        }
        false => Ok(()),
    }
}

pub(super) fn workspace_edit(
    operations: Vec<DocumentChangeOperation>,
    abilities: Abilities,
) -> WorkspaceEdit {
    match abilities.versioned_edits {
        true => WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(operations)),
            ..WorkspaceEdit::default()
        },
        false => WorkspaceEdit::new(operations.into_iter().filter_map(unversioned).collect()),
    }
}

pub(super) fn creation_of(uri: Url) -> DocumentChangeOperation {
    let create = CreateFile { uri, options: None, annotation_id: None };
    DocumentChangeOperation::Op(ResourceOp::Create(create))
}

pub(super) fn edit_of(
    uri: Url,
    version: Option<i32>,
    edits: Vec<TextEdit>,
) -> DocumentChangeOperation {
    DocumentChangeOperation::Edit(TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
        edits: edits.into_iter().map(OneOf::Left).collect(),
    })
}

fn unversioned(operation: DocumentChangeOperation) -> Option<(Url, Vec<TextEdit>)> {
    let DocumentChangeOperation::Edit(change) = operation else { return None };
    let plain = |edit| match edit {
        OneOf::Left(edit) | OneOf::Right(AnnotatedTextEdit { text_edit: edit, .. }) => edit,
    };
    Some((change.text_document.uri, change.edits.into_iter().map(plain).collect()))
}
