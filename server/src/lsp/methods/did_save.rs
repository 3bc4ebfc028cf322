//! `textDocument/didSave`: compiles what was waiting for a save.

use std::sync::Arc;

use tower_lsp::lsp_types::DidSaveTextDocumentParams;

use crate::lsp::documents::DocumentKey;
use crate::lsp::server::Server;
use crate::lsp::workspace::findings;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: DidSaveTextDocumentParams) {
    let key = DocumentKey::of(&params.text_document.uri);
    let mut state = server.state();
    key.file().inspect(|path| findings::outdate(&state, path));
    let Some(path) = state.sources.get(&key).map(|document| document.path.clone()) else {
        // It may be `cuhip.toml`, from a client that sends every file and watches none.
        return state.check_disk_for_all();
    };
    state.check_disk(&key);
    state.buffer_saved(&path);
}
