//! `cuhip.portFile`: ports the file in one undo step, and says what is left.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{ApplyWorkspaceEditParams, MessageType};

use super::{Arguments, Outcome, create_header, no_gpu_code, not_applied};
use crate::lsp::documents::file_name;
use crate::lsp::edits;
use crate::lsp::server::{Server, in_background, refusal};
use crate::port;
use crate::wording::count;

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let (snapshot, _) = server.settled_source(arguments.uri()?).await?.ok_or_else(no_gpu_code)?;
    let (shared, name) = (server.clone(), file_name(&snapshot.path));
    let (prepared, left) = in_background(move || {
        let ported =
            port::file(&snapshot.project, &snapshot.path, &snapshot.source, &Default::default());
        if let Some(past) = ported.left.iter().find(|left| left.is_refusal()) {
            return (
                Some(Err(refusal(format!("{}: {}.", file_name(&snapshot.path), past.message)))),
                0,
            );
        }
        let prepare = || edits::prepare(&shared, &snapshot, &ported.changes);
        let has_work = !ported.changes.edits.is_empty()
            || !ported.changes.headers(&snapshot.project, &snapshot.path).is_empty();
        (has_work.then(prepare), ported.left.len())
    })
    .await?;
    let left = (left > 0).then(|| format!(" Left for you to look at: {}.", count(left, "warning")));
    let Some(prepared) = prepared.transpose()? else {
        let message = format!("{name} has nothing to port.{}", left.unwrap_or_default());
        server.editor.show(MessageType::INFO, message);
        return Ok(json!(false));
    };

    let params =
        ApplyWorkspaceEditParams { label: Some("Port to HIP".to_owned()), edit: prepared.edit };
    let answer = server.editor.request::<ApplyWorkspaceEdit>(params).await?;
    if !answer.applied {
        return Err(not_applied(answer.failure_reason));
    }
    let headers = prepared.command.into_iter().flat_map(|command| command.arguments).flatten();
    create_header::run(server, headers.map(|one| serde_json::from_value(one).unwrap_or_default()))?;
    if let Some(left) = left {
        server.editor.show(MessageType::INFO, format!("Ported {name}.{left}"));
    }
    Ok(json!(true))
}
