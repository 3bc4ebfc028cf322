//! `cuhip/assembly`: the text of a `cuhip:` document.

use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::TextDocumentIdentifier;

use crate::lsp::extensions::AssemblyContent;
use crate::lsp::server::{Server, in_background, refusal};
use crate::lsp::views;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: TextDocumentIdentifier,
) -> Result<AssemblyContent> {
    let server = server.clone();
    let page = in_background(move || {
        let view = views::find_or_restore(&server, &params.uri)?;
        for key in view.sides.iter().filter_map(|side| side.follows()) {
            server.state().check_disk(key);
        }
        Some(view.page(&server))
    });
    let gone = || refusal("This listing is gone. Open it again from its source.");
    let page = page.await?.ok_or_else(gone)?;
    Ok(AssemblyContent { text: page.text.text().to_owned(), html: page.html.clone() })
}
