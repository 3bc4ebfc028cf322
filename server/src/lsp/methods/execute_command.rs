//! `workspace/executeCommand`: routes each command to its file in `commands`.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::ExecuteCommandParams;

use crate::lsp::commands::{self, *};
use crate::lsp::server::Server;

pub(super) const COMMANDS: [&str; 22] = [
    PORT_FILE,
    PORT_HEADERS,
    PORT_WORKSPACE,
    CHECK_WORKSPACE,
    CLEAR_FINDINGS,
    COMPILE,
    SHOW_ASSEMBLY,
    SELECT_TARGETS,
    INSTANTIATE,
    SET_LAUNCH,
    SHOW_FLAGS,
    EDIT_FLAGS,
    INSTALL_NVCC,
    PIN,
    COMPARE,
    GO_TO_PEAK,
    SHOW_PRESSURE,
    SWEEP,
    OPEN_BUILT_FILE,
    SHOW_RULE,
    WRITE_HEADERS,
    CREATE_HEADER,
];

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: ExecuteCommandParams,
) -> Result<Option<Value>> {
    let command = params.command.as_str();
    let all = params.arguments.into_iter().map(serde_json::from_value::<commands::Arguments>);
    let mut all = (all.collect::<serde_json::Result<Vec<_>>>())
        .map_err(|cause| Error::invalid_params(format!("{command}: {cause}")))?
        .into_iter();
    let arguments = all.next().unwrap_or_default();
    let token = params.work_done_progress_params.work_done_token;
    let outcome = match command {
        PORT_FILE => port_file::run(server, arguments, token).await,
        PORT_HEADERS => port_headers::run(server, arguments).await,
        PORT_WORKSPACE => port_workspace::run(server, arguments, token).await,
        CHECK_WORKSPACE => check_workspace::run(server, arguments, token).await,
        CLEAR_FINDINGS => check_workspace::clear(server),
        COMPILE => compile::run(server, arguments),
        SHOW_ASSEMBLY => show_assembly::run(server, arguments).await,
        SELECT_TARGETS => select_targets::run(server, arguments).await,
        INSTANTIATE => instantiate::run(server, arguments).await,
        SET_LAUNCH => set_launch::run(server, arguments).await,
        SHOW_FLAGS => flags::show(server, arguments).await,
        EDIT_FLAGS => flags::edit(server, arguments),
        INSTALL_NVCC => install_nvcc::run(server).await,
        PIN => pin::run(server, arguments).await,
        COMPARE => compare::run(server, arguments).await,
        GO_TO_PEAK => go_to_peak::run(server, arguments).await,
        SHOW_PRESSURE => show_pressure::run(server, arguments).await,
        SWEEP => sweep::run(server, arguments, token).await,
        OPEN_BUILT_FILE => open_built_file::run(server, arguments).await,
        SHOW_RULE => show_rule::run(server, arguments),
        WRITE_HEADERS => write_headers::run(server, arguments).await,
        CREATE_HEADER => create_header::run(server, std::iter::once(arguments).chain(all)),
        _ => return Err(Error::invalid_params(format!("cuhip has no command {command}"))),
    };
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Dismissed) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}
