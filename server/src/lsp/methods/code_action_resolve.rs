//! `codeAction/resolve`: works out the port that an action stands for.

use std::sync::Arc;

use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::CodeAction;

use crate::lsp::edits::{self, Prepared, Recipe};
use crate::lsp::server::{Server, in_background};

pub(in crate::lsp) async fn handle(server: &Arc<Server>, action: CodeAction) -> Result<CodeAction> {
    let recipe = action.data.clone().and_then(|data| serde_json::from_value::<Recipe>(data).ok());
    let Some(recipe) = recipe else { return Ok(action) };
    let source = server.settled_source(&recipe.uri).await?;
    let source = source.filter(|(snapshot, _)| snapshot.version == recipe.version);
    let (snapshot, results) = source.ok_or_else(Error::content_modified)?;
    let shared = server.clone();
    let prepare = move || {
        let prepared =
            edits::prepare(&shared, &snapshot, &recipe.changes(&snapshot, &results.repairs()))?;
        shared.require_newest(&snapshot).map(|()| prepared)
    };
    let Prepared { edit, command } = in_background(prepare).await??;
    Ok(CodeAction { edit: Some(edit), command, ..action })
}
