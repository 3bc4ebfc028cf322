//! The client's buffers. A name is a path in the project's folder, or a URI.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use super::Client;

impl Client {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { file_uri(&self.path(name)) }
    }

    pub fn text(&self, name: &str) -> String {
        self.buffers[&self.uri(name)].0.clone()
    }

    pub fn on_disk(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn version(&self, name: &str) -> i64 {
        self.buffers[&self.uri(name)].1
    }

    pub fn open(&mut self, name: &str) {
        let uri = Url::parse(&self.uri(name)).unwrap();
        let text = std::fs::read_to_string(uri.to_file_path().unwrap()).unwrap();
        let language = match name.rsplit('.').next().unwrap() {
            "cu" | "cuh" => "cuda",
            "h" => "cpp",
            extension => extension,
        };
        self.open_text(name, language, text.trim_start_matches('\u{feff}'));
    }

    pub fn open_text(&mut self, name: &str, language: &str, text: &str) {
        let uri = self.uri(name);
        self.buffers.insert(uri.clone(), (text.to_owned(), 1));
        let document = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn close(&mut self, name: &str) {
        let uri = self.uri(name);
        self.buffers.remove(&uri);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    }

    pub fn save(&mut self, name: &str) {
        std::fs::write(self.path(name), self.text(name)).unwrap();
        self.notify("textDocument/didSave", self.document(name));
    }

    pub fn save_all(&mut self) {
        for uri in self.buffers.keys().cloned().collect::<Vec<_>>() {
            let path = Url::parse(&uri).unwrap().to_file_path().unwrap();
            self.save(path.to_str().unwrap());
        }
    }

    /// Replaces the first `old` in a buffer.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).unwrap_or_else(|| panic!("no {old} in {name}"));
        self.splice(name, start..start + old.len(), new);
    }

    pub fn splice(&mut self, name: &str, bytes: std::ops::Range<usize>, new: &str) {
        let uri = self.uri(name);
        let (text, version) = self.buffers.get_mut(&uri).unwrap();
        let range = json!({"start": position(text, bytes.start), "end": position(text, bytes.end)});
        text.replace_range(bytes, new);
        *version += 1;
        let params = json!({
            "textDocument": {"uri": uri, "version": *version},
            "contentChanges": [{"range": range, "text": new}],
        });
        self.notify("textDocument/didChange", params);
    }

    /// Applies a workspace edit, and checks its versions.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            self.apply_edits(uri, edits);
        }
        for change in edit["documentChanges"].as_array().into_iter().flatten() {
            let uri = change["textDocument"]["uri"].as_str().unwrap();
            let version = self.buffers.get(uri).map(|buffer| buffer.1);
            assert_eq!(change["textDocument"]["version"].as_i64(), version, "{uri}");
            self.apply_edits(uri, &change["edits"]);
        }
    }

    fn apply_edits(&mut self, uri: &str, edits: &Value) {
        if !self.buffers.contains_key(uri) {
            self.open(uri);
        }
        let text = self.text(uri);
        for edit in edits.as_array().unwrap().iter().rev() {
            let [start, end] = ["start", "end"].map(|end| offset(&text, &edit["range"][end]));
            self.splice(uri, start..end, edit["newText"].as_str().unwrap());
        }
    }

    pub fn document(&self, name: &str) -> Value {
        json!({"textDocument": {"uri": self.uri(name)}})
    }

    /// The place of the first `needle`, as the parameters of a request and of a command.
    pub fn at(&self, name: &str, needle: &str) -> Value {
        let (text, uri) = (self.text(name), self.uri(name));
        let offset = text.find(needle).unwrap_or_else(|| panic!("no {needle} in:\n{text}"));
        json!({"textDocument": {"uri": uri}, "uri": uri, "position": position(&text, offset)})
    }

    /// The text that a range of a buffer holds.
    pub fn slice(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].to_owned()
    }
}

fn file_uri(path: &Path) -> String {
    Url::from_file_path(path).unwrap().into()
}

pub(super) fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column})
}

pub fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<u16> = text[start..].encode_utf16().take(column).collect();
    start + String::from_utf16(&units).unwrap().len()
}
