//! `cuhip.checkWorkspace` shows the warnings of every file, and `cuhip.clearFindings` takes those of
//! the closed files back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tower_lsp::lsp_types::request::RegisterCapability;
use tower_lsp::lsp_types::{MessageType, ProgressToken, Registration, RegistrationParams};

use super::{Arguments, Outcome, Started};
use crate::lsp::server::Server;
use crate::lsp::workspace::findings;
use crate::wording::count;

/// The files that have findings, and that no compile needs watched.
const FURTHER_GLOBS: [&str; 2] =
    ["**/*.{c,cc,cpp,cxx,cmake,mk}", "**/{CMakeLists.txt,Makefile,makefile,GNUmakefile}"];

pub(super) struct Totals {
    files: usize,
    pub(super) warnings: usize,
    files_with_warnings: usize,
}

pub(in crate::lsp) async fn run(
    server: &Arc<Server>,
    arguments: Arguments,
    token: Option<ProgressToken>,
) -> Outcome {
    let Totals { files, warnings, files_with_warnings } = check(server, &arguments, token).await?;
    let found = match warnings {
        0 => "no warnings".to_owned(),
        _ => format!("{} in {}", count(warnings, "warning"), count(files_with_warnings, "file")),
    };
    server.editor.show(MessageType::INFO, format!("Checked {}: {found}.", count(files, "file")));
    Ok(json!({"files": files, "warnings": warnings}))
}

/// Checks a folder and shows its findings.
pub(super) async fn check(
    server: &Arc<Server>,
    arguments: &Arguments,
    token: Option<ProgressToken>,
) -> Outcome<Totals> {
    let Started { task, workspace, project, files } =
        Started::new(server, arguments, "Checking the workspace", token).await?;
    let total = files.len();
    let check = move |meter: &_| (findings::check(&workspace, project, &files, meter), workspace);
    let (checked, workspace) = task.run(total, check).await?;
    let totals = Totals {
        files: total,
        warnings: checked.iter().map(|file| file.diagnostics.len()).sum(),
        files_with_warnings: checked.iter().filter(|file| !file.diagnostics.is_empty()).count(),
    };
    findings::show(server, workspace, checked);
    watch_further_files(server);
    Ok(totals)
}

pub(in crate::lsp) fn clear(server: &Arc<Server>) -> Outcome {
    findings::clear(server);
    Ok(Value::Null)
}

fn watch_further_files(server: &Server) {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if server.editor.abilities().watches_files && !IS_DONE.swap(true, Ordering::Relaxed) {
        let watchers = FURTHER_GLOBS.map(|glob| json!({"globPattern": glob}));
        let registrations = vec![Registration {
            id: "cuhip/findings".to_owned(),
            method: "workspace/didChangeWatchedFiles".to_owned(),
            register_options: Some(json!({"watchers": watchers})),
        }];
        drop(server.editor.request::<RegisterCapability>(RegistrationParams { registrations }));
    }
}
