//! Starts a server on a project of the test's files.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};

use super::Client;
use crate::support;

/// How to start a server.
pub struct Setup {
    folder: tempfile::TempDir,
    capabilities: Value,
    options: Value,
    environment: Vec<(&'static str, PathBuf)>,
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
        let environment = support::NO_COMPILERS.map(|(name, path)| (name, path.into())).into();
        Setup { folder, capabilities, options, environment }
    }

    /// Compiles with the real compilers, and ports for the HIP that is installed.
    pub fn compiling(mut self) -> Setup {
        self.environment.extend(support::compilers());
        self.option("targets", json!(["sm_80", "gfx90a"])).option("hip_version", Value::Null)
    }

    /// Announces every extension.
    pub fn plugin(self) -> Setup {
        let all = json!({"status": true, "assemblyDocuments": true, "prompts": true, "commandLinks": true});
        self.capability("experimental", json!({"cuhip": all}))
    }

    /// Takes over the project of a server that has ended.
    pub fn in_place_of(mut self, earlier: &mut Client) -> Setup {
        std::mem::swap(&mut self.folder, &mut earlier.folder);
        self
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

fn read_frame(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok().filter(|&count| count > 0)?;
    let length = header.strip_prefix("Content-Length: ").expect(&header).trim().parse().unwrap();
    output.read_line(&mut header).ok()?;
    let mut body = Vec::new();
    output.take(length).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
