//! `initialize`: learns what the client can do, and says what the server can.

use std::sync::Arc;

use tower_lsp::lsp_types::*;

use super::{did_change_configuration, execute_command};
use crate::lsp::documents::DocumentKey;
use crate::lsp::edits::FIX_ALL;
use crate::lsp::server::Server;
use crate::lsp::settings;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: InitializeParams) -> InitializeResult {
    server.editor.introduce(&params.capabilities);
    let abilities = server.editor.abilities();
    let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
    let mut folders = folders.chain(params.root_uri).map(|uri| DocumentKey::of(&uri));
    let options = params.initialization_options.unwrap_or_default();

    let mut state = server.state();
    state.encoding = abilities.encoding;
    state.workspace_folder = folders.find_map(|key| Some(key.file()?.to_owned()));
    let trusted = &settings::section(&options)["trusted"];
    state.is_trusted = trusted.is_null() || *trusted == true;
    state.initial_settings = options;
    state.load_targets();
    did_change_configuration::apply(server, &mut state, &serde_json::Value::Null);

    InitializeResult {
        capabilities: capabilities(abilities.encoding.kind()),
        server_info: Some(ServerInfo {
            name: "cuhip".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        }),
    }
}

fn capabilities(encoding: PositionEncodingKind) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let kinds = vec![CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR_REWRITE, FIX_ALL];
    ServerCapabilities {
        position_encoding: Some(encoding),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(kinds),
            resolve_provider: Some(true),
            ..Default::default()
        })),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        inlay_hint_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        // Beside clangd, VS Code shows two outlines and needs a name for each.
        document_symbol_provider: Some(OneOf::Right(DocumentSymbolOptions {
            label: Some("Kernels".to_owned()),
            work_done_progress_options: Default::default(),
        })),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: execute_command::COMMANDS.map(String::from).into(),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        ..Default::default()
    }
}
