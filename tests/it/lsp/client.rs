//! A small LSP client that drives the real binary and keeps buffers as an editor does.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::support;

/// Generous, since a loaded machine compiles slowly. No test waits it out unless it fails.
const DEADLINE: Duration = Duration::from_secs(300);

/// How to start a server.
pub struct Setup {
    folder: tempfile::TempDir,
    capabilities: Value,
    options: Value,
    environment: Vec<(&'static str, PathBuf)>,
}

pub struct Client {
    server: Child,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    next_id: u64,
    folder: tempfile::TempDir,
    /// Text and version by URI.
    buffers: HashMap<String, (String, i64)>,
    /// All that the server has sent and the client has read.
    pub log: Vec<Value>,
    /// The result of `initialize`.
    pub greeting: Value,
    /// The answer to `workspace/configuration`.
    pub settings: Value,
    /// What the user does at each coming question: a part of a label, or the text to type.
    pub answers: Vec<&'static str>,
    /// A request of the server that the test answers itself.
    pub held: Option<&'static str>,
}

impl Setup {
    /// A project of these files, in a client with standard LSP only, that compiles nothing.
    pub fn new(files: &[(&str, &str)]) -> Setup {
        let folder = support::folder_with(files);
        std::fs::create_dir(folder.path().join(".git")).unwrap();
        let capabilities = json!({
            "workspace": {
                "applyEdit": true,
                "configuration": true,
                "workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]},
                "codeLens": {"refreshSupport": true},
            },
            "window": {"workDoneProgress": true, "showDocument": {"support": true}},
        });
        let options = json!({"targets": [], "hip_version": "5.7"});
        Setup { folder, capabilities, options, environment: Vec::new() }
    }

    /// Compiles with the real compilers.
    pub fn compiling(self) -> Setup {
        support::tool("CUHIP_NVCC");
        support::tool("CUHIP_HIPCC");
        self.option("targets", json!(["sm_80", "gfx90a"]))
    }

    /// Announces every extension.
    pub fn plugin(self) -> Setup {
        let all = json!({"status": true, "assemblyDocuments": true, "prompts": true, "commandLinks": true});
        self.capability("experimental", json!({"cuhip": all}))
    }

    pub fn option(mut self, key: &str, value: Value) -> Setup {
        self.options[key] = value;
        self
    }

    pub fn capability(mut self, key: &str, value: Value) -> Setup {
        self.capabilities[key] = value;
        self
    }

    pub fn variable(mut self, name: &'static str, value: impl Into<PathBuf>) -> Setup {
        self.environment.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start(self) -> Client {
        self.start_as(support::cuhip())
    }

    /// `command` runs cuhip. As editors do, it is started in the project's folder.
    pub fn start_as(self, mut command: std::process::Command) -> Client {
        command.current_dir(&self.folder);
        command.arg("lsp").envs(self.environment).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let (sender, messages) = mpsc::channel();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_frame(&mut output)).try_for_each(|m| sender.send(m))
        });
        let mut client = Client {
            input: server.stdin.take(),
            server,
            messages,
            next_id: 0,
            folder: self.folder,
            buffers: HashMap::new(),
            log: Vec::new(),
            greeting: Value::Null,
            settings: Value::Null,
            answers: Vec::new(),
            held: None,
        };
        let params = json!({
            "rootUri": client.uri(""),
            "capabilities": self.capabilities,
            "initializationOptions": self.options,
        });
        client.greeting = client.request("initialize", params);
        client.notify("initialized", json!({}));
        client
    }
}

/// Messages.
impl Client {
    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_body(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request and gives its id.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        let id = self.next_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send_body(&request.to_string());
        id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait(0, |message| message["id"] == id && message.get("method").is_none())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let mut response = self.response(id);
        assert!(response.get("error").is_none(), "{method} failed: {response}");
        response["result"].take()
    }

    /// The message of a request that must fail.
    pub fn refusal(&mut self, method: &str, params: Value) -> String {
        let id = self.ask(method, params);
        let response = self.response(id);
        response["error"]["message"].as_str().unwrap_or_else(|| panic!("{response}")).to_owned()
    }

    /// The first message from `log[since]` on that fits, read if need be.
    pub fn wait(&mut self, since: usize, fits: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + DEADLINE;
        for index in since.. {
            while index >= self.log.len() {
                let left = deadline.saturating_duration_since(Instant::now());
                let Ok(message) = self.messages.recv_timeout(left) else {
                    panic!("no such message came; the last was {:?}", self.log.last());
                };
                self.receive(message);
            }
            if fits(&self.log[index]) {
                return self.log[index].clone();
            }
        }
        unreachable!()
    }

    /// The parameters of the first such message from `log[since]` on.
    pub fn told(&mut self, since: usize, method: &str, fits: impl Fn(&Value) -> bool) -> Value {
        self.wait(since, |message| message["method"] == method && fits(&message["params"]))["params"]
            .take()
    }

    /// Asks until the answer fits.
    pub fn until(
        &mut self,
        ask: impl Fn(&mut Client) -> String,
        fits: impl Fn(&str) -> bool,
    ) -> String {
        let deadline = Instant::now() + DEADLINE;
        loop {
            let answer = ask(self);
            if fits(&answer) {
                return answer;
            }
            assert!(Instant::now() < deadline, "the answer stayed:\n{answer}");
            if let Ok(message) = self.messages.recv_timeout(Duration::from_millis(100)) {
                self.receive(message);
            }
        }
    }

    fn receive(&mut self, message: Value) {
        if let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str())
            && self.held != Some(method)
        {
            let result = self.answer(method, &message["params"]);
            if let Some(input) = &mut self.input {
                // The server may have ended since it asked.
                let body = json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string();
                _ = write!(input, "Content-Length: {}\r\n\r\n{body}", body.len());
            }
        }
        self.log.push(message);
    }

    fn answer(&mut self, method: &str, params: &Value) -> Value {
        let mut choose = |list: &str, label: &str| {
            let wanted = (!self.answers.is_empty()).then(|| self.answers.remove(0))?;
            let mut items = params[list].as_array().unwrap().iter();
            let index = items.position(|item| item[label].as_str().unwrap().contains(wanted));
            Some(index.unwrap_or_else(|| panic!("{wanted} is not offered in {params}")))
        };
        match method {
            "workspace/configuration" => json!([self.settings]),
            "window/showDocument" => json!({"success": true}),
            "cuhip/pick" => json!(choose("items", "label")),
            "window/showMessageRequest" => {
                json!(choose("actions", "title").map(|index| &params["actions"][index]))
            }
            "cuhip/input" => json!(self.answers.remove(0)),
            "workspace/applyEdit" => {
                self.apply(&params["edit"]);
                json!({"applied": true})
            }
            _ => Value::Null,
        }
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        let deadline = Instant::now() + DEADLINE;
        // The server's output ends when it does.
        while self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok()
        {
        }
        assert!(Instant::now() < deadline, "the server goes on");
        self.server.wait().unwrap()
    }

    /// Ends the server with SIGKILL.
    pub fn kill(&mut self) {
        self.server.kill().unwrap();
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }
}

/// Buffers. A name is a path in the project's folder, or a URI.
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
            if change["kind"] == "create" {
                let path = Url::parse(change["uri"].as_str().unwrap()).unwrap().to_file_path();
                let path = path.unwrap();
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::File::create_new(path).unwrap();
                continue;
            }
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

/// Features.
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

impl Drop for Client {
    fn drop(&mut self) {
        // The end of its input makes the server stop its compilers, which killing it would not.
        self.input = None;
        while self.messages.recv_timeout(Duration::from_secs(20)).is_ok() {}
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

pub fn file_uri(path: &Path) -> String {
    Url::from_file_path(path).unwrap().into()
}

fn read_frame(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok().filter(|&count| count > 0)?;
    let length = header.strip_prefix("Content-Length: ").expect(&header).trim().parse().unwrap();
    output.read_line(&mut header).ok()?;
    let mut body = Vec::new();
    output.take(length).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

fn position(text: &str, offset: usize) -> Value {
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
