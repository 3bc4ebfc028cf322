//! `window/workDoneProgress/cancel`: stops a port or a check of the workspace.

use std::sync::Arc;

use tower_lsp::lsp_types::WorkDoneProgressCancelParams;

use crate::lsp::server::{Server, lock};

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: WorkDoneProgressCancelParams) {
    if let Some(is_stopped) = lock(&server.cancellable).get(&params.token) {
        is_stopped.send_replace(true);
    }
}
