//! `textDocument/documentSymbol`: the outline of the kernels in a source or in assembly.

use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, Range, SymbolKind,
};

use crate::lsp::assembly::{self, Opened, Section};
use crate::lsp::documents::Snapshot;
use crate::lsp::server::{Server, in_background};
use crate::lsp::workspace::kernels;
use crate::syntax::Function;
use crate::wording::{count, shorten};

const LONGEST_DETAIL: usize = 120;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: DocumentSymbolParams,
) -> Result<Option<DocumentSymbolResponse>> {
    if let Some((snapshot, _)) = server.source(&params.text_document.uri) {
        return in_background(move || {
            let kernels = kernels::outline(&snapshot.source).map(|it| of_kernel(&snapshot, it));
            Some(DocumentSymbolResponse::Nested(kernels.collect()))
        })
        .await;
    }
    assembly::with_document(server, &params.text_document.uri, |document| {
        let sections = document.text.sections().iter();
        Some(DocumentSymbolResponse::Nested(sections.map(|it| of_section(&document, it)).collect()))
    })
    .await
}

fn of_section(document: &Opened, section: &Section) -> DocumentSymbol {
    let (positions, kernel) = (document.positions, &section.kernel);
    let whole = positions.line(section.lines.start).to(positions.line(section.lines.end - 1));
    let size = count(kernel.instructions.len(), "instruction");
    let figures = kernel.resources.describe_registers().into_iter().chain([size]);
    let detail = figures.collect::<Vec<_>>().join(", ");
    symbol(&kernel.name, detail, positions.range(whole), positions.range(section.name))
}

/// Its parameters tell overloads apart.
fn of_kernel(snapshot: &Snapshot, kernel: &Function) -> DocumentSymbol {
    let (positions, text) = (snapshot.positions(), snapshot.source.text());
    let lists = kernel.template_parameters.into_iter().chain([kernel.parameters]);
    let words: Vec<_> = lists.flat_map(|list| text[list].split_whitespace()).collect();
    let detail = shorten(&words.join(" "), LONGEST_DETAIL);
    let (whole, name) = (kernel.span.to(kernel.name_span), kernel.name_span);
    symbol(&kernel.qualified_name, detail, positions.range(whole), positions.range(name))
}

fn symbol(name: &str, detail: String, range: Range, selection_range: Range) -> DocumentSymbol {
    #[expect(deprecated, reason = "the type has no default for its deprecated field")]
    DocumentSymbol {
        name: name.to_owned(),
        detail: Some(detail),
        kind: SymbolKind::FUNCTION,
        tags: None,
        deprecated: None,
        range,
        selection_range,
        children: None,
    }
}
