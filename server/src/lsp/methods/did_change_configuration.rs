//! `workspace/didChangeConfiguration`: takes new settings, which some clients send and some have
//! to be asked for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;
use tower_lsp::lsp_types::request::WorkspaceConfiguration;
use tower_lsp::lsp_types::{
    ConfigurationItem, ConfigurationParams, DidChangeConfigurationParams, MessageType,
};

use crate::lsp::server::Server;
use crate::lsp::settings::Settings;
use crate::lsp::state::State;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: DidChangeConfigurationParams) {
    if server.editor.abilities().configuration {
        ask(server, params.settings);
    } else if !params.settings.is_null() {
        apply(server, &mut server.state(), &params.settings);
    }
}

/// Asks for the section `cuhip`. `sent` stands in if the client has none.
pub(super) fn ask(server: &Arc<Server>, sent: Value) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let number = Some(COUNT.fetch_add(1, Ordering::Relaxed));
    server.state().awaited_settings = number;
    let items = vec![ConfigurationItem { scope_uri: None, section: Some("cuhip".to_owned()) }];
    let answer = server.editor.request::<WorkspaceConfiguration>(ConfigurationParams { items });
    let server = server.clone();
    tokio::spawn(async move {
        let section = answer.await.ok().and_then(|mut sections| sections.pop());
        let mut state = server.state();
        if state.awaited_settings == number {
            state.awaited_settings = None;
            apply(&server, &mut state, &section.filter(Value::is_object).unwrap_or(sent));
        }
    });
}

pub(super) fn apply(server: &Server, state: &mut State, configuration: &Value) {
    let (settings, mistakes) = Settings::read(&[&state.initial_settings, configuration]);
    for mistake in mistakes.iter().filter(|new| !state.setting_mistakes.contains(new)) {
        server.editor.show(MessageType::WARNING, mistake);
    }
    state.setting_mistakes = mistakes;
    server.limit.set(settings.jobs);
    state.set_settings(settings);
    state.resume_targets();
}
