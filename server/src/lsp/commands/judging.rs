//! Has hipcc judge a port that a command is about to make, so that the port has its repairs.

use std::path::PathBuf;
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::ProgressToken;

use super::Arguments;
use crate::compiled::JudgedPort;
use crate::driver::Verdicts;
use crate::lsp::documents::Snapshot;
use crate::lsp::progress::Task;
use crate::lsp::server::{Server, failure};
use crate::port::Options;
use crate::project::Project;
use crate::toolchain::{Cancel, Toolchains};
use crate::unit::Vendor;

pub(super) struct Judge {
    toolchains: Arc<Toolchains>,
    jobs: usize,
    cancel: Cancel,
}

impl Judge {
    /// `None` where no hipcc may run, or the command says that none should.
    pub(super) fn new(
        server: &Arc<Server>,
        project: &Project,
        arguments: &Arguments,
    ) -> Option<Judge> {
        let mut state = server.state();
        let has_no_targets = project.config().targets.as_ref().is_some_and(Vec::is_empty);
        (state.is_trusted && !has_no_targets && arguments.compile != Some(false)).then_some(())?;
        let toolchains = Some(state.toolchains()).filter(|it| it.compiler(Vendor::Amd).is_ok())?;
        Some(Judge { toolchains, jobs: state.settings.jobs, cancel: Cancel::default() })
    }

    pub(super) async fn judge(
        self,
        task: &Task,
        project: &Arc<Project>,
        files: Vec<PathBuf>,
        options: Options,
    ) -> Result<JudgedPort> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs).build();
        let threads = threads.map_err(|error| failure(error.into()))?;
        let (project, toolchains, cancel) =
            (project.clone(), self.toolchains.clone(), self.cancel.clone());
        task.run(0, move |meter| {
            let progress = |done, total| meter.set(done, total);
            let verdicts =
                || Verdicts::new(&project, &toolchains, &files, &options, &cancel, &progress);
            JudgedPort::new(&project, threads.install(verdicts))
        })
        .await
    }
}

impl Drop for Judge {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// The judged port of an open file and its headers; `None` if nothing was compiled.
pub(super) async fn of_file(
    server: &Arc<Server>,
    snapshot: &Snapshot,
    arguments: &Arguments,
    token: Option<ProgressToken>,
) -> Result<Option<JudgedPort>> {
    let Some(judge) = Judge::new(server, &snapshot.project, arguments) else { return Ok(None) };
    let task = Task::begin(server, "Compiling the port", token).await;
    let files = vec![snapshot.path.clone()];
    judge.judge(&task, &snapshot.project, files, Options::default()).await.map(Some)
}
