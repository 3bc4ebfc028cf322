//! A language client with one present document, for cuhip and for its peers.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::usage::Process;

pub(super) struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    pub process: Process,
    uri: String,
    text: String,
    version: u64,
    /// The state in the last `cuhip/status` of the present document.
    pub status: String,
    /// Whether the server has sent anything of its own since the last request.
    has_news: bool,
    /// Both leave out the client's own work on JSON, which is slow in a debug build.
    sent_at: Instant,
    received_at: Instant,
}

impl Client {
    pub fn start(command: &mut Command, options: Value) -> Result<Client> {
        let mut server = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let mut client = Client {
            output: BufReader::new(server.stdout.take().context("the server has no output")?),
            process: Process::new(server.id()),
            server,
            uri: String::new(),
            text: String::new(),
            version: 0,
            status: String::new(),
            has_news: false,
            sent_at: Instant::now(),
            received_at: Instant::now(),
        };
        let capabilities = json!({
            "textDocument": {"hover": {"contentFormat": ["markdown"]}},
            "workspace": {"codeLens": {"refreshSupport": true}},
            "experimental": {"cuhip": {"status": true, "commandLinks": true, "assemblyDocuments": true}},
        });
        let params = json!({"capabilities": capabilities, "initializationOptions": options});
        client.request("initialize", params)?;
        client.notify("initialized", json!({}))?;
        Ok(client)
    }

    /// The document that was the present one stays open.
    pub fn open(&mut self, path: &Path, text: &str) -> Result<()> {
        let path = path.display().to_string().replace('%', "%25").replace('#', "%23");
        self.uri = format!("file://{}", path.replace(' ', "%20"));
        (self.text, self.status) = (text.to_owned(), String::new());
        let mut params = self.next_version();
        params["textDocument"]["languageId"] = json!("cuda");
        params["textDocument"]["text"] = json!(text);
        self.notify("textDocument/didOpen", params)
    }

    pub fn close(&mut self) -> Result<()> {
        self.notify("textDocument/didClose", self.document())
    }

    pub fn change(&mut self, text: String) -> Result<()> {
        let change = json!({"text": text});
        self.text = text;
        self.send_change(change)
    }

    pub fn insert(&mut self, offset: usize, text: &str) -> Result<()> {
        let at = self.position(offset);
        self.text.insert_str(offset, text);
        self.send_change(json!({"range": {"start": at, "end": at}, "text": text}))
    }

    /// Waits for the diagnostics of the present version.
    pub fn diagnostics(&mut self) -> Result<Vec<Value>> {
        loop {
            let mut message = self.receive()?;
            if message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["version"] == self.version
                && let Value::Array(all) = message["params"]["diagnostics"].take()
            {
                return Ok(all);
            }
        }
    }

    pub fn hover(&mut self, offset: usize) -> Result<String> {
        let mut params = self.document();
        params["position"] = self.position(offset);
        let hover = self.request("textDocument/hover", params)?;
        Ok(hover["contents"]["value"].as_str().unwrap_or_default().to_owned())
    }

    /// Hovers again whenever the server sends something, until the compile ends or `is_enough`.
    pub fn hover_until(
        &mut self,
        offset: usize,
        is_enough: impl Fn(&str) -> bool,
    ) -> Result<String> {
        loop {
            let hover = self.hover(offset)?;
            if !hover.contains("compiling") || is_enough(&hover) {
                return Ok(hover);
            }
            if !self.has_news {
                self.receive()?;
            }
        }
    }

    /// The listing of the kernel at an offset, as it is now.
    pub fn listing(&mut self, offset: usize, symbol: &str) -> Result<String> {
        let argument =
            json!({"uri": self.uri, "position": self.position(offset), "kernel": symbol});
        let command = json!({"command": "cuhip.showAssembly", "arguments": [argument]});
        let document = json!({"uri": self.request("workspace/executeCommand", command)?[0]});
        let listing = self.request("cuhip/assembly", document.clone())?;
        self.notify("textDocument/didClose", json!({"textDocument": document}))?;
        Ok(listing["text"].as_str().context("there is no listing")?.to_owned())
    }

    pub fn settled_hover(&mut self, offset: usize) -> Result<String> {
        self.hover_until(offset, |_| false)
    }

    /// The seconds from the last message of the client's own to the last of the server's.
    pub fn wait(&self) -> f64 {
        (self.received_at - self.sent_at).as_secs_f64()
    }

    fn document(&self) -> Value {
        json!({"textDocument": {"uri": self.uri}})
    }

    /// No two documents share a version.
    fn next_version(&mut self) -> Value {
        self.version += 1;
        json!({"textDocument": {"uri": self.uri, "version": self.version}})
    }

    fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        json!({"line": before.matches('\n').count(), "character": column})
    }

    fn send_change(&mut self, change: Value) -> Result<()> {
        let mut params = self.next_version();
        params["contentChanges"] = json!([change]);
        // With this, clangd does not wait for more typing.
        params["wantDiagnostics"] = json!(true);
        self.notify("textDocument/didChange", params)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.has_news = false;
        self.sent_at = self.send(json!({"id": 0, "method": method, "params": params}))?;
        loop {
            let mut message = self.receive()?;
            if message.get("method").is_none() {
                return Ok(message["result"].take());
            }
            self.has_news = true;
        }
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.sent_at = self.send(json!({"method": method, "params": params}))?;
        Ok(())
    }

    /// Gives the time at which the writing began.
    fn send(&mut self, mut message: Value) -> Result<Instant> {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let start = Instant::now();
        self.server
            .stdin
            .as_mut()
            .context("the server has no input")?
            .write_all(frame.as_bytes())?;
        Ok(start)
    }

    fn receive(&mut self) -> Result<Value> {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            ensure!(self.output.read_line(&mut header)? > 0, "the server ended");
        }
        let mut body = vec![0; header.split_whitespace().nth(1).context("no length")?.parse()?];
        self.output.read_exact(&mut body)?;
        self.received_at = Instant::now();
        let message: Value = serde_json::from_slice(&body)?;
        if message.get("method").is_some() && message.get("id").is_some() {
            self.send(json!({"id": message["id"], "result": null}))?;
        } else if message["method"] == "cuhip/status" && message["params"]["uri"] == self.uri {
            self.status = message["params"]["state"].as_str().unwrap_or_default().to_owned();
        }
        Ok(message)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = std::io::copy(&mut self.output, &mut std::io::sink());
        _ = self.server.wait();
    }
}

/// Whether a hover holds current instructions.
pub(super) fn has_assembly(hover: &str) -> bool {
    ["```nvsass", "```ptx", "```amdgcn"].iter().any(|fence| hover.contains(fence))
        && !hover.contains("stale")
}
