//! `cuhip.portWorkspace`: ports every file of a folder as one edit, which the user sees first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{ApplyWorkspaceEditParams, MessageType, ProgressToken};

use super::judging::Judge;
use super::{Arguments, Outcome, Started, Stop, check_workspace};
use crate::lsp::documents::file_name;
use crate::lsp::editor::Abilities;
use crate::lsp::extensions::{ApplyPort, PreviewPort};
use crate::lsp::server::{Server, in_background};
use crate::lsp::workspace::port::WorkspacePort;
use crate::lsp::workspace::tally::Tally;
use crate::lsp::workspace::{Workspace, findings};
use crate::lsp::{disk, edits, views};
use crate::port::Options;
use crate::syntax::FileKind;

const MOST_COMPILED_UNASKED: usize = 20;

pub(in crate::lsp) async fn run(
    server: &Arc<Server>,
    arguments: Arguments,
    token: Option<ProgressToken>,
) -> Outcome {
    let abilities = server.editor.abilities();
    let port = Arc::new(work_out(server, &arguments, token, abilities, true).await?);
    let has_work = port.changes().next().is_some();
    let is_asked = arguments.preview.unwrap_or(true);
    if has_work && is_asked {
        preview(server, &port).await?;
    }
    let writes_fragile = arguments.on_disk.or((!is_asked).then_some(true));
    let tally = carry_out(server, &port, abilities, writes_fragile).await?;

    let mut sentences = match has_work {
        true => port.outcome(&tally),
        false => [vec!["The workspace has nothing to port.".to_owned()], port.remarks()].concat(),
    };
    if port.leaves_warnings() || !tally.is_whole() {
        let warnings = check_workspace::check(server, &arguments, None).await?.warnings;
        sentences.extend((warnings > 0).then(|| "The list of problems has the warnings.".into()));
    }
    server.editor.show(MessageType::INFO, sentences.join(" "));
    Ok(json!(tally.has_changed_files()))
}

/// `cuhip.portFile` for a build file. Its port must serve what the sources need, so it is taken
/// from that of the workspace, and then applied as any edit of one file is.
pub(super) async fn run_on_build_file(
    server: &Arc<Server>,
    arguments: Arguments,
    token: Option<ProgressToken>,
    path: &Path,
) -> Outcome {
    let mut abilities = server.editor.abilities();
    (abilities.extensions.workspace_port, abilities.extensions.ports_on_disk) = (false, false);
    let port = Arc::new(work_out(server, &arguments, token, abilities, false).await?.only_of(path));
    let tally = carry_out(server, &port, abilities, arguments.on_disk).await?;
    let sentences = match port.changes().next() {
        Some(_) => port.outcome(&tally),
        None => {
            [vec![format!("{} has nothing to port.", file_name(path))], port.remarks()].concat()
        }
    };
    server.editor.show(MessageType::INFO, sentences.join(" "));
    Ok(json!(tally.has_changed_files()))
}

async fn work_out(
    server: &Arc<Server>,
    arguments: &Arguments,
    token: Option<ProgressToken>,
    abilities: Abilities,
    compiles: bool,
) -> Result<WorkspacePort> {
    let Started { task, workspace, project, files } =
        Started::new(server, arguments, "Porting the workspace", token).await?;
    let options = Options { single_source: arguments.single_source, ..Options::default() };
    let project = Arc::new(project);
    let lent_to = project.clone();
    let workspace = task.run(0, move |_| WorkspacePort::lend_buffers(workspace, &lent_to)).await?;
    let judged = match Judge::new(server, &project, arguments) {
        Some(judge) if compiles && agrees_to_compile(server, arguments, &files).await => {
            Some(judge.judge(&task, &project, files.clone(), options).await?)
        }
        _ => None,
    };
    let total = files.len();
    let work = move |meter: &_| {
        WorkspacePort::new(workspace, project, &files, &options, judged, abilities, meter)
    };
    task.run(total, work).await?
}

/// A compile takes seconds for each file, so the user is asked before a long wait.
async fn agrees_to_compile(server: &Server, arguments: &Arguments, files: &[PathBuf]) -> bool {
    let is_gpu_source = |path: &&PathBuf| {
        matches!(FileKind::of(path), Some(FileKind::CudaSource | FileKind::HipSource))
    };
    let sources = files.iter().filter(is_gpu_source).count();
    if sources <= MOST_COMPILED_UNASKED || arguments.compile.is_some() {
        return true;
    }
    let question = format!(
        "hipcc can compile the port of these {sources} files first, so that cuhip mends its errors. \
         That takes a few seconds for each."
    );
    let buttons = ["Compile and port", "Port without compiling"];
    arguments.preview != Some(false) && server.editor.ask(&question, &buttons).await == Ok(Some(0))
}

/// Ends the command unless the user accepts.
async fn preview(server: &Arc<Server>, port: &Arc<WorkspacePort>) -> Outcome<()> {
    let (summary, shared) = (port.summary(), port.clone());
    let diff = in_background(move || shared.diff()).await?;
    let extensions = server.editor.abilities().extensions;
    // A plugin that leaves the preview to its editor needs an edit to show.
    let is_accepted =
        match extensions.workspace_port && (extensions.ports_on_disk || port.has_edit()) {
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

/// `writes_fragile` answers in advance whether to port the files that an editor would damage.
async fn carry_out(
    server: &Arc<Server>,
    port: &Arc<WorkspacePort>,
    abilities: Abilities,
    writes_fragile: Option<bool>,
) -> Outcome<Tally> {
    let mut tally = apply(server, port, abilities).await?;
    disk::write(server, &tally.take_along(port.on_disk(), port))?;
    if let Some(remark) = port.fragile_remark() {
        let agrees = match writes_fragile {
            Some(answer) => answer,
            None => agrees_to_write(server, &remark).await.unwrap_or(false),
        };
        match agrees {
            true => disk::write(server, port.fragile())?,
            false => tally.leave_out(port.fragile()),
        }
    }
    let (shared, counted) = (port.clone(), tally.clone());
    let remarks = in_background(move || shared.remarks_on_lines(&counted)).await?;
    let mut state = server.state();
    findings::add_remarks(&mut state, remarks);
    // The editor may have saved its part with no word to the server.
    port.changes().for_each(|change| state.disk_changed(&change.path));
    Ok(tally)
}

/// Has the editor make its part of the port, and tells how much of that the user took.
async fn apply(
    server: &Arc<Server>,
    port: &Arc<WorkspacePort>,
    abilities: Abilities,
) -> Outcome<Tally> {
    let mut now = Workspace::now(&mut server.state(), port.folder());
    now.ask_for_buffers(server, port.files()).await?;
    let shared = port.clone();
    let Some(edit) = in_background(move || shared.edit(now, abilities)).await?? else {
        return Ok(Tally::whole(port));
    };
    let params = ApplyWorkspaceEditParams { label: Some(edits::LABEL.to_owned()), edit };
    let answer = match abilities.extensions.workspace_port {
        true => server.editor.request::<ApplyPort>(params).await?,
        false => server.editor.request::<ApplyWorkspaceEdit>(params).await?,
    };
    match (answer.applied, answer.failure_reason) {
        (true, _) if !abilities.extensions.workspace_port => Ok(Tally::whole(port)),
        (true, _) => Ok(Tally::of_editor(server, port).await?),
        (false, None) if abilities.extensions.workspace_port => Err(Stop::Dismissed),
        (false, reason) => Err(super::not_applied(reason)),
    }
}

/// Fails where the client cannot ask.
pub(super) async fn agrees_to_write(server: &Server, remark: &str) -> Result<bool> {
    let question = format!(
        "{remark} cuhip can write the port straight to the disk, which the editor cannot undo."
    );
    Ok(server.editor.ask(&question, &["Port on the disk", "Leave as it is"]).await? == Some(0))
}
