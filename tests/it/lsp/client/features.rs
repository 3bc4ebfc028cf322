//! What a user does in an editor: diagnostics, hovers, actions, commands and settings.

use serde_json::{Value, json};

use super::Client;
use super::buffers::position;

impl Client {
    /// The diagnostics of a buffer's present version.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.diagnostics_when(0, name, |_| true)
    }

    pub fn diagnostics_when(
        &mut self,
        since: usize,
        name: &str,
        fit: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        let uri = self.uri(name);
        let version = self.buffers.get(&uri).map(|buffer| buffer.1);
        let params = self.told(since, "textDocument/publishDiagnostics", |params| {
            params["uri"] == uri
                && params["version"].as_i64() == version
                && fit(params["diagnostics"].as_array().unwrap())
        });
        params["diagnostics"].as_array().unwrap().clone()
    }

    /// The hover at the first `needle`; empty where there is none.
    pub fn hover(&mut self, name: &str, needle: &str) -> String {
        let hover = self.request("textDocument/hover", self.at(name, needle));
        hover["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// The hover once it no longer says that a compile is running.
    pub fn settled_hover(&mut self, name: &str, needle: &str) -> String {
        self.until(|client| client.hover(name, needle), |hover| !hover.contains("compiling…"))
    }

    /// The actions for a selection of the first `needle`, or for a cursor at the `|` in it.
    pub fn actions(&mut self, name: &str, needle: &str) -> Vec<Value> {
        let text = self.text(name);
        let found = text.find(&needle.replace('|', "")).unwrap_or_else(|| panic!("no {needle}"));
        let (start, end) = needle.find('|').map_or((0, needle.len()), |cursor| (cursor, cursor));
        let mut params = self.document(name);
        params["range"] =
            json!({"start": position(&text, found + start), "end": position(&text, found + end)});
        params["context"] = json!({"diagnostics": []});
        self.request("textDocument/codeAction", params).as_array().cloned().unwrap_or_default()
    }

    /// The first of [`Client::actions`] whose title holds `title`.
    pub fn action(&mut self, name: &str, needle: &str, title: &str) -> Value {
        let actions = self.actions(name, needle);
        let titles: Vec<_> =
            actions.iter().map(|action| action["title"].as_str().unwrap()).collect();
        let index = titles.iter().position(|offered| offered.contains(title));
        actions[index.unwrap_or_else(|| panic!("no {title} among {titles:?}"))].clone()
    }

    /// Chooses an action as an editor does: resolves it, makes its edit, and runs its command.
    pub fn take(&mut self, name: &str, needle: &str, title: &str) -> Value {
        let mut action = self.action(name, needle, title);
        if !action["data"].is_null() {
            action = self.request("codeAction/resolve", action);
        }
        self.apply(&action["edit"]);
        if !action["command"].is_null() {
            self.request("workspace/executeCommand", action["command"].clone());
        }
        action
    }

    /// Runs a command with the cursor at the first `needle`.
    pub fn command(&mut self, command: &str, name: &str, needle: &str, more: Value) -> Value {
        let mut argument = self.at(name, needle);
        argument.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": [argument]}),
        )
    }

    pub fn configure(&mut self, settings: Value) {
        self.settings = settings;
        self.notify("workspace/didChangeConfiguration", json!({"settings": null}));
    }
}
