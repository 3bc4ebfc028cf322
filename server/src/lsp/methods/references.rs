//! `textDocument/references`, on a kernel's name only: its launches in the whole project.

use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Location, ReferenceParams};

use crate::lsp::server::{Server, in_background};
use crate::lsp::workspace::kernels;
use crate::semantic::MentionRole;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: ReferenceParams,
) -> Result<Option<Vec<Location>>> {
    let place = params.text_document_position;
    let Some((snapshot, _)) = server.source(&place.text_document.uri) else { return Ok(None) };
    let server = server.clone();
    in_background(move || {
        let mut found =
            kernels::references(&snapshot, snapshot.positions().offset(place.position))?;
        found.retain(|mention| {
            params.context.include_declaration || mention.written.role == MentionRole::Launch
        });
        Some(found.iter().filter_map(|mention| mention.location(&server, &snapshot)).collect())
    })
    .await
}
