//! A small LSP client that drives the real binary and keeps buffers as an editor does.

mod buffers;
mod features;
mod setup;

use std::collections::HashMap;
use std::io::Write;
use std::process::{Child, ChildStdin, ExitStatus};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

pub use buffers::offset;
use serde_json::{Value, json};
pub use setup::Setup;

/// Generous, since a loaded machine compiles slowly. No test waits it out unless it fails.
const DEADLINE: Duration = Duration::from_secs(300);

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

    /// The parameters of all such messages that have been read.
    pub fn sent(&self, method: &str) -> Vec<Value> {
        let messages = self.log.iter().filter(|message| message["method"] == method);
        messages.map(|message| message["params"].clone()).collect()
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
            "cuhip/buffers" => {
                let uris = params["uris"].as_array().unwrap().iter().filter_map(Value::as_str);
                let open = uris.filter_map(|uri| self.buffers.get_key_value(uri));
                open.map(|(uri, (text, _))| json!({"uri": uri, "text": text})).collect()
            }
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

impl Drop for Client {
    fn drop(&mut self) {
        // The end of its input makes the server stop its compilers, which killing it would not.
        self.input = None;
        while self.messages.recv_timeout(Duration::from_secs(20)).is_ok() {}
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
