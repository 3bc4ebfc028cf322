//! `cuhip.writeHeaders`: the second half of a code action, which puts the generated headers that its
//! edit needs on the disk.
//!
//! It carries the needs and no text, so it loses nothing that the headers have gained meanwhile.

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Command;

use super::{Arguments, Outcome, WRITE_HEADERS, failed, no_gpu_code};
use crate::compat::{Piece, WarpStrategy};
use crate::lsp::documents::{DocumentKey, Snapshot};
use crate::lsp::server::{Server, in_background};
use crate::lsp::{disk, edits};
use crate::port::{self, Changes};

/// `None` if these changes need no generated header.
pub(in crate::lsp) fn command(snapshot: &Snapshot, changes: &Changes) -> Option<Command> {
    let needs = &changes.header_needs;
    let switches = || {
        let fixed = snapshot.project.fixed_warp_strategy(&snapshot.path);
        needs.strategy.zip(fixed).is_some_and(|(needed, fixed)| needed != fixed)
    };
    (!needs.pieces.is_empty() || !needs.translations.is_empty() || switches()).then(|| {
        let argument = json!({
            "uri": snapshot.uri,
            "pieces": Vec::from_iter(needs.pieces.iter().map(|piece| piece.name())),
            "nativeWarps": needs.strategy.map(|strategy| strategy == WarpStrategy::Native),
        });
        let title = "Write the generated headers".to_owned();
        Command::new(title, WRITE_HEADERS.to_owned(), Some(vec![argument]))
    })
}

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let snapshot = server.state().snapshot(&DocumentKey::of(arguments.uri()?));
    let snapshot = snapshot.ok_or_else(no_gpu_code)?;
    let pieces = arguments.pieces.iter().map(|name| {
        let piece = Piece::all().find(|piece| piece.name() == name);
        piece.ok_or_else(|| failed(format!("The compatibility header has no piece `{name}`.")))
    });
    let pieces = pieces.collect::<Outcome<Vec<_>>>()?;
    let server = server.clone();
    in_background(move || {
        let Snapshot { project, path, source, .. } = &*snapshot;
        // A single source keeps its CUDA names, so its text still tells which to translate.
        let mut changes = match project.single_source_folder(path) {
            Some(_) => port::file(project, path, source, &port::Options::default()).changes,
            None => Changes::default(),
        };
        let needs = &mut changes.header_needs;
        needs.pieces.extend(pieces);
        needs.strategy = arguments.native_warps.map(edits::strategy).or(needs.strategy);
        disk::write_headers(&server, project, path, &changes)
    })
    .await??;
    Ok(Value::Null)
}
