//! How a command on the whole workspace starts: its progress, its files and its buffers.

use std::path::PathBuf;
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, ProgressToken};

use super::Arguments;
use crate::lsp::progress::Task;
use crate::lsp::publisher::PATIENCE;
use crate::lsp::server::Server;
use crate::lsp::workspace::{self, Workspace};
use crate::project::Project;

pub(super) struct Started {
    pub(super) task: Task,
    pub(super) workspace: Workspace,
    pub(super) project: Project,
    pub(super) files: Vec<PathBuf>,
}

impl Started {
    pub(super) async fn new(
        server: &Arc<Server>,
        arguments: &Arguments,
        title: &str,
        token: Option<ProgressToken>,
    ) -> Result<Started> {
        let folder = workspace::folder_of(server, arguments.uri.as_ref())?;
        let task = Task::begin(server, title, token).await;
        server.settled(PATIENCE).await;
        let workspace = Workspace::now(&mut server.state(), folder);
        let list = move |_: &_| {
            let project = workspace.project()?;
            let files = workspace.files(&project)?;
            // Files of flags are looked for from a file's folder upwards.
            for folder in files.chunk_by(|left, right| left.parent() == right.parent()) {
                project.listed_flags(&folder[0]);
            }
            Result::Ok((workspace, project, files))
        };
        let (mut workspace, project, files) = task.run(0, list).await??;
        for problem in project.flag_problems() {
            server.editor.show(MessageType::WARNING, format!("cuhip {problem}."));
        }
        if files.is_empty() {
            let text = "This folder has no source or build files, apart from ignored ones.";
            server.editor.show(MessageType::WARNING, text.to_owned());
        }
        workspace.ask_for_buffers(server, &files).await?;
        Ok(Started { task, workspace, project, files })
    }
}
