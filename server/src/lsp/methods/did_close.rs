//! `textDocument/didClose`: forgets a buffer, so that the disk's text counts again.

use std::sync::Arc;

use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{DidCloseTextDocumentParams, PublishDiagnosticsParams};

use crate::lsp::documents::DocumentKey;
use crate::lsp::server::Server;
use crate::lsp::workspace::findings;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: DidCloseTextDocumentParams) {
    let key = DocumentKey::of(&params.text_document.uri);
    let mut state = server.state();
    state.views.set_closed(&key, true);
    let mut has_diagnostics = state.assemblies.remove(&key).is_some_and(|it| it.mark.is_some());
    if let Some(document) = state.sources.remove(&key) {
        has_diagnostics = document.diagnostics_sent.is_some();
        state.buffer_closed(&document);
        state.views.source_closed(&document);
        state.touch(&key);
    }
    if has_diagnostics {
        let cleared = PublishDiagnosticsParams::new(params.text_document.uri, Vec::new(), None);
        server.editor.notify::<PublishDiagnostics>(cleared);
    }
    key.file().inspect(|path| findings::outdate(&state, path));
}
