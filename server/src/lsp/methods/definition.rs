//! `textDocument/definition`. In a source: from a launch or a declaration to the kernel; the rest
//! of C++ is left to clangd. In assembly: from a label to its definition, and from any other part
//! of an instruction to its source line.

use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    GotoDefinitionParams, GotoDefinitionResponse, Location, Position, Range,
};

use crate::lsp::assembly;
use crate::lsp::server::{Server, in_background};
use crate::lsp::workspace::kernels;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: GotoDefinitionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let place = params.text_document_position_params;
    let (shared, uri) = (server.clone(), place.text_document.uri.clone());
    if let Some((snapshot, _)) = server.source(&uri) {
        return in_background(move || {
            let found =
                kernels::definitions(&snapshot, snapshot.positions().offset(place.position))?;
            let places = found.iter().filter_map(|mention| mention.location(&shared, &snapshot));
            Some(GotoDefinitionResponse::Array(places.collect()))
        })
        .await;
    }
    assembly::with_document(server, &place.text_document.uri, move |document| {
        if let Some(label) = document.text.definition(document.positions.offset(place.position)) {
            return Some(Location::new(uri, document.positions.range(label)).into());
        }
        let source = document.page?.places_at(place.position.line).first()?;
        let start = Position::new(source.line.checked_sub(1)?, 0);
        Some(Location::new(shared.state().uri_of(&source.file)?, Range::new(start, start)).into())
    })
    .await
}
