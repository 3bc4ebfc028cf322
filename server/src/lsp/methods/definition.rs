//! `textDocument/definition`. In a source: from a launch or a declaration to the kernel; the rest
//! of C++ is left to clangd. In assembly: from a label to its definition, and from any other part
//! of an instruction to its source line.

use std::path::Path;
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    GotoDefinitionParams, GotoDefinitionResponse, Location, Position, Range,
};

use crate::listing::Place;
use crate::lsp::assembly;
use crate::lsp::documents::DocumentKey;
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::Form;
use crate::lsp::workspace::kernels;
use crate::project::absolute;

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
    let view = server.state().views.get(&DocumentKey::of(&uri)).cloned();
    if let Some(view) = view.filter(|view| matches!(view.form, Form::Picture)) {
        return in_background(move || {
            let Place { file, line } =
                view.page(&shared).places_at(place.position.line).first()?.clone();
            start_of_line(&shared, &file, line)
        })
        .await;
    }
    assembly::with_document(server, &place.text_document.uri, move |document| {
        if let Some(label) = document.text.definition(document.positions.offset(place.position)) {
            return Some(Location::new(uri, document.positions.range(label)).into());
        }
        let line = place.position.line;
        let (file, line) = match document.page {
            Some(page) => {
                page.places_at(line).first().map(|it| (it.file.to_path_buf(), it.line))?
            }
            None => {
                let (file, line) = document.text.source_of(line as usize)?;
                let own = uri.to_file_path().unwrap_or_default();
                let folder = own.parent()?;
                // A text from another machine has that machine's folders.
                let spots = [folder.join(&file), folder.join(file.file_name()?)];
                (absolute(&spots.into_iter().find(|path| path.is_file())?), line)
            }
        };
        start_of_line(&shared, &file, line)
    })
    .await
}

/// The line counts from 1.
fn start_of_line(server: &Arc<Server>, file: &Path, line: u32) -> Option<GotoDefinitionResponse> {
    let start = Position::new(line.checked_sub(1)?, 0);
    Some(Location::new(server.state().uri_of(file)?, Range::new(start, start)).into())
}
