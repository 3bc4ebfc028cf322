//! `workspace/didChangeWatchedFiles`: a header, the flags or `cuhip.toml` changed on the disk.

use std::sync::Arc;

use tower_lsp::lsp_types::DidChangeWatchedFilesParams;

use crate::lsp::documents::{DocumentKey, file_name};
use crate::lsp::server::Server;
use crate::lsp::workspace::{PROJECT_FILES, findings};

/// With more changes than this, as after a checkout, it is quicker to start afresh.
const MANY: usize = 100;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: DidChangeWatchedFilesParams) {
    let keys: Vec<_> = params.changes.iter().map(|change| DocumentKey::of(&change.uri)).collect();
    let mut paths = keys.iter().filter_map(DocumentKey::file);
    let mut state = server.state();
    paths.clone().for_each(|path| findings::outdate(&state, path));
    if keys.len() > MANY || paths.any(|path| PROJECT_FILES.contains(&&*file_name(path))) {
        return state.reload_projects();
    }
    for key in &keys {
        if let Some(path) = key.file().filter(|path| !state.is_read_from_buffer(path)) {
            state.disk_changed(path);
        }
    }
    // A new file may hide a header, and a listing's source or built file may not be open.
    state.check_disk_for_all();
    server.publisher.notify_one();
}

pub(super) fn globs() -> [String; 2] {
    let sources = "cu,cuh,hip,h,hh,hpp,hxx,inc,inl";
    [format!("**/*.{{{sources}}}"), format!("**/{{{}}}", PROJECT_FILES.join(","))]
}
