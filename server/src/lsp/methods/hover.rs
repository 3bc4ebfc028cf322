//! `textDocument/hover`. It never waits for a compiler: it shows what there is.

use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    Hover, HoverContents, HoverParams, MarkupContent, MarkupKind, Position, Range,
};

use crate::lsp::commands::sweep::Chosen;
use crate::lsp::documents::DocumentKey;
use crate::lsp::kernels::Selector;
use crate::lsp::server::{Server, in_background};
use crate::lsp::{assembly, hover};
use crate::markdown::Markdown;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: HoverParams,
) -> Result<Option<Hover>> {
    let place = params.text_document_position_params;
    let abilities = server.editor.abilities();
    let finish = move |markdown: Markdown, range: Range| {
        let kind =
            if abilities.markdown_hovers { MarkupKind::Markdown } else { MarkupKind::PlainText };
        let contents = HoverContents::Markup(MarkupContent { kind, value: markdown.finish() });
        Hover { contents, range: Some(range) }
    };
    let Some((snapshot, results)) = server.source(&place.text_document.uri) else {
        let (shared, key) = (server.clone(), DocumentKey::of(&place.text_document.uri));
        if let Some(row) =
            in_background(move || Chosen::at(&shared, &key, place.position.line)).await?
        {
            let line = Range::new(
                Position::new(place.position.line, 0),
                Position::new(place.position.line + 1, 0),
            );
            let markdown =
                hover::sweep::describe(&row, &place).filter(|_| abilities.extensions.command_links);
            return Ok(markdown.map(|markdown| finish(markdown, line)));
        }
        return assembly::with_document(server, &place.text_document.uri, move |document| {
            let offset = document.positions.offset(place.position);
            let (markdown, span) = hover::assembly::describe(&document, offset)?;
            Some(finish(markdown, document.positions.range(span)))
        })
        .await;
    };
    let server = server.clone();
    in_background(move || {
        let on_kernel = |selector: &Selector| {
            let mut state = server.state();
            if let Some(document) = state.sources.get_mut(&DocumentKey::of(&snapshot.uri)) {
                document.build.last_seen = Some(selector.clone());
            }
        };
        let (markdown, span) = hover::in_source(&hover::Context {
            snapshot: &snapshot,
            results: &results,
            offset: snapshot.positions().offset(place.position),
            has_links: abilities.extensions.command_links,
            on_kernel: &on_kernel,
        })?;
        Some(finish(markdown, snapshot.positions().range(span)))
    })
    .await
}
