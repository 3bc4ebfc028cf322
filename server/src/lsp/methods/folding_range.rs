//! `textDocument/foldingRange`: the loops of a listing. A source is left to clangd.

use std::ops::RangeInclusive;
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{FoldingRange, FoldingRangeParams};

use crate::lsp::assembly;
use crate::lsp::server::Server;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: FoldingRangeParams,
) -> Result<Option<Vec<FoldingRange>>> {
    let fold = |lines: &RangeInclusive<u32>| FoldingRange {
        start_line: *lines.start(),
        end_line: *lines.end(),
        ..FoldingRange::default()
    };
    assembly::with_document(server, &params.text_document.uri, move |document| {
        Some(document.page?.loops.iter().map(fold).collect())
    })
    .await
}
