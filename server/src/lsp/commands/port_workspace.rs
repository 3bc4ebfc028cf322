//! `cuhip.portWorkspace`: ports every file of a folder as one edit, which the user sees first.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{ApplyWorkspaceEditParams, MessageType, ProgressToken};

use super::{Arguments, Outcome, Started, Stop, failed};
use crate::lsp::extensions::{ApplyPort, PreviewPort};
use crate::lsp::server::{Server, in_background};
use crate::lsp::views;
use crate::lsp::workspace::port::WorkspacePort;
use crate::lsp::workspace::{Workspace, findings};
use crate::port::{self, FileChange, Options};

pub(in crate::lsp) async fn run(
    server: &Arc<Server>,
    arguments: Arguments,
    token: Option<ProgressToken>,
) -> Outcome {
    let Started { task, folder, workspace, project, files } =
        Started::new(server, &arguments, "Porting the workspace", token).await?;
    let options = Options { single_source: arguments.single_source, ..Options::default() };
    let (total, abilities) = (files.len(), server.editor.abilities());
    let work = move |meter: &_| {
        WorkspacePort::new(workspace, &project, &files, &options, abilities, meter)
    };
    let port = Arc::new(task.run(total, work).await??);
    drop(task);

    let tell = |first: String| {
        server.editor.show(MessageType::INFO, [vec![first], port.remarks()].concat().join(" "));
    };
    if port.changes().next().is_none() {
        tell("The workspace has nothing to port.".to_owned());
        return Ok(json!(false));
    }
    let is_asked = arguments.preview.unwrap_or(true);
    if is_asked {
        preview(server, &port).await?;
    }
    apply(server, &port, folder).await?;
    let ported = match port.fragile_remark() {
        Some(remark) if is_asked && !agrees_to_write(server, &remark).await => {
            "Ported the workspace, but for the files that an editor would damage.".to_owned()
        }
        _ => write(server, port.fragile()).map(|()| format!("Ported {}.", port.extent()))?,
    };
    for change in port.changes() {
        findings::outdate(server, &mut server.state(), &change.path);
    }
    tell(ported);
    Ok(json!(true))
}

/// Ends the command unless the user accepts.
async fn preview(server: &Arc<Server>, port: &Arc<WorkspacePort>) -> Outcome<()> {
    let mut summary = vec![format!("The port changes {}.", port.extent())];
    summary.extend(port.remarks());
    summary.extend(port.fragile_remark().map(|it| format!("{it} You are asked about that next.")));
    let shared = port.clone();
    let diff = in_background(move || shared.diff()).await?;
    let is_accepted = match server.editor.abilities().extensions.workspace_port {
        true => server.editor.request::<PreviewPort>(PreviewPort { summary, diff }).await?,
        false => preview_with_no_plugin(server, &summary.join(" "), &diff).await?,
    };
    if is_accepted { Ok(()) } else { Err(Stop::Dismissed) }
}

async fn preview_with_no_plugin(server: &Arc<Server>, summary: &str, diff: &str) -> Outcome<bool> {
    loop {
        let answer = server.editor.ask(summary, &["Apply", "Show the diff", "Cancel"]).await;
        match answer {
            Ok(Some(1)) => views::show_text(server, "port.diff", diff)?,
            Ok(answer) => return Ok(answer == Some(0)),
            // Helix cannot ask, and does not show why a command failed.
            Err(_) => {
                views::show_text(server, "port.diff", diff)?;
                let advice = r#"To apply this, run the command with "preview": false."#;
                server.editor.show(MessageType::INFO, format!("{advice} {summary}"));
                return Ok(false);
            }
        }
    }
}

async fn apply(server: &Arc<Server>, port: &Arc<WorkspacePort>, folder: PathBuf) -> Outcome<()> {
    let mut now = Workspace::now(&mut server.state(), folder);
    now.ask_for_buffers(server, port.files()).await?;
    let (shared, abilities) = (port.clone(), server.editor.abilities());
    if let Some(edit) = in_background(move || shared.edit(now, abilities)).await?? {
        let params = ApplyWorkspaceEditParams { label: Some("Port to HIP".to_owned()), edit };
        let answer = match abilities.extensions.workspace_port {
            true => server.editor.request::<ApplyPort>(params).await?,
            false => server.editor.request::<ApplyWorkspaceEdit>(params).await?,
        };
        match (answer.applied, answer.failure_reason) {
            (true, _) => {}
            (false, None) if abilities.extensions.workspace_port => return Err(Stop::Dismissed),
            (false, reason) => return Err(super::not_applied(reason)),
        }
    }
    write(server, port.on_disk())
}

async fn agrees_to_write(server: &Server, remark: &str) -> bool {
    let question = format!("{remark} cuhip can port that on the disk, where undo does not reach.");
    server.editor.ask(&question, &["Port on the disk", "Leave as it is"]).await == Ok(Some(0))
}

/// Writes as `cuhip port --write` does, which keeps every other byte and refuses a changed file.
fn write(server: &Arc<Server>, changes: &[FileChange]) -> Outcome<()> {
    let written = port::write::all_in_place(changes);
    changes.iter().for_each(|change| server.state().disk_changed(&change.path));
    let written = written
        .map_err(|error| failed(format!("No source on the disk is ported, as cuhip {error:#}.")))?;
    let failures = Vec::from_iter(written.failures.iter().map(|error| format!("{error:#}")));
    for notice in &written.notices {
        server.editor.show(MessageType::WARNING, notice.text(&std::path::Path::to_owned));
    }
    match failures.is_empty() {
        true => Ok(()),
        false => Err(failed(format!("The rest is ported, but cuhip {}.", failures.join("; ")))),
    }
}
