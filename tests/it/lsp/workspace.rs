//! The port and the findings of a whole workspace.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::{assert_has, assert_lacks};
use crate::support;

pub(super) const EXECUTE: &str = "workspace/executeCommand";
const PUBLISH: &str = "textDocument/publishDiagnostics";
pub(super) const FREE: &str = "void f(void *p) { cudaFree(p); }\n";
pub(super) const BOUNDS: &str = "__global__ void __launch_bounds__(256, 4) k() {}\n";

const PROJECT: &[(&str, &str)] = &[
    ("CMakeLists.txt", "project(p LANGUAGES CXX CUDA)\nadd_executable(p src/main.cu src/sum.cu)\n"),
    ("include/stream.h", "#pragma once\n#include <cuda_runtime.h>\nextern cudaStream_t s;\n"),
    ("src/main.cu", "#include \"stream.h\"\n/* 😀 */ int main() { return cudaFree(0); }\n"),
    ("src/sum.cu", "__global__ void sum(int *p) { *p += __shfl_down_sync(0xffffffff, *p, 16); }"),
    ("src/dos.cu", "void g(void *p) {\r\n    cudaFree(p); // é\r\n}\r\n"),
    ("src/plain.cpp", "int plain;\n"),
];

pub(super) fn command(name: &str, argument: Value) -> Value {
    json!({"command": format!("cuhip.{name}"), "arguments": [argument]})
}

fn port(client: &mut Client, answers: &[&'static str], argument: Value) -> Value {
    client.answers = answers.to_vec();
    client.request(EXECUTE, command("portWorkspace", argument))
}

fn files_in(folder: &std::path::Path) -> BTreeMap<String, String> {
    let entries = cuhip::project::walk(folder).build().flatten();
    let files = entries.filter(|entry| entry.path().is_file()).map(|entry| {
        let name = entry.path().strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
        (name, fs::read_to_string(entry.path()).unwrap())
    });
    files.collect()
}

/// Runs the port up to its preview, lets the user do something, and accepts.
fn port_after(client: &mut Client, meanwhile: impl FnOnce(&mut Client)) -> Value {
    client.held = Some("window/showMessageRequest");
    let since = client.log.len();
    let id = client.ask(EXECUTE, command("portWorkspace", json!({})));
    let question = client.wait(since, |message| message["method"] == "window/showMessageRequest");
    meanwhile(client);
    let answer = json!({"jsonrpc": "2.0", "id": question["id"], "result": {"title": "Apply"}});
    client.send_body(&answer.to_string());
    client.response(id)
}

#[test]
fn one_edit_gives_what_the_command_line_writes_in_both_forms() {
    for form in [&[][..], &["--single-source"]] {
        let expected = support::folder_with(PROJECT);
        let mut cuhip = support::cuhip();
        cuhip.current_dir(expected.path()).args(["port", ".", "--write", "--hip-version", "5.7"]);
        support::stdout_of(cuhip.args(form));

        let mut client = Setup::new(PROJECT).start();
        client.open("src/main.cu");
        let argument = json!({"singleSource": !form.is_empty()});
        assert_eq!(port(&mut client, &["Apply"], argument.clone()), true);
        assert_eq!(client.sent("workspace/applyEdit").len(), 1);
        client.save_all();
        let ported = files_in(&client.path(""));
        assert_eq!(ported, files_in(expected.path()));
        assert_has(&ported["CMakeLists.txt"], &["HIP"]);
        assert!(ported.len() > PROJECT.len(), "no header was made");
        assert_eq!(port(&mut client, &[], argument), false, "a second port changes something");
    }
}

#[test]
fn unsaved_buffers_are_ported_and_the_disk_is_left_alone() {
    let mut client = Setup::new(&[("Makefile", ""), ("a.cu", "int a;\n"), ("b.cu", FREE)]).start();
    client.open("a.cu");
    client.replace("a.cu", "int a;", "cudaEvent_t typed;");
    client.open_text("new.cu", "cuda", FREE);
    client.open_text("Makefile", "make", "a: a.cu\n\tnvcc -o typed a.cu\n");
    port(&mut client, &["Apply"], json!({}));
    assert_has(&client.text("a.cu"), &["hipEvent_t typed;"]);
    assert_has(&client.text("Makefile"), &["hipcc", "-o typed"]);
    assert_has(&(client.text("b.cu") + &client.text("new.cu")), &["hipFree"]);
    assert_lacks(&(client.text("b.cu") + &client.text("new.cu")), &["cuda"]);
    assert_eq!(Vec::from_iter(files_in(&client.path("")).into_values()), ["", "int a;\n", FREE]);
}

#[test]
fn a_preview_shows_the_diff_and_a_cancel_changes_nothing() {
    let mut client = Setup::new(&[("a.cu", FREE), ("b.cu", BOUNDS)]).start();
    assert_eq!(port(&mut client, &["diff", "Cancel"], json!({})), Value::Null);
    let question = &client.sent("window/showMessageRequest")[0];
    assert_eq!(
        question["message"],
        "The port changes 2 files. It is for HIP 5.7, and was not compiled. Left for you: 1 warning."
    );
    assert_has(&shown_diff(&mut client), &["+++ b/a.cu", "+void f(void *p) { hipFree(p); }"]);
    assert!(client.sent("workspace/applyEdit").is_empty());
}

#[test]
fn a_client_that_cannot_ask_gets_the_diff_and_is_told_how_to_apply_it() {
    let mut client = Setup::new(&[("a.cu", FREE)]).start();
    client.held = Some("window/showMessageRequest");
    let id = client.ask(EXECUTE, command("portWorkspace", json!({})));
    let question = client.wait(0, |message| message["method"] == "window/showMessageRequest");
    let error = json!({"code": -32601, "message": "Method not found"});
    client.send_body(&json!({"jsonrpc": "2.0", "id": question["id"], "error": error}).to_string());
    assert_eq!(client.response(id)["result"], Value::Null);
    assert_has(&shown_diff(&mut client), &["hipFree"]);
    assert_has(&client.sent("window/showMessage")[0].to_string(), &["preview"]);
    assert!(client.sent("workspace/applyEdit").is_empty());
}

fn shown_diff(client: &mut Client) -> String {
    let shown = client.told(0, "window/showDocument", |_| true);
    let uri = tower_lsp::lsp_types::Url::parse(shown["uri"].as_str().unwrap()).unwrap();
    fs::read_to_string(uri.to_file_path().unwrap()).unwrap()
}

#[test]
fn a_port_that_any_change_has_overtaken_is_not_applied() {
    let mut client = Setup::new(PROJECT).start();
    client.open("src/main.cu");
    type Change = fn(&mut Client);
    let changes: [(&str, Change); 5] = [
        ("main.cu", |client| client.replace("src/main.cu", "(0)", "(nullptr)")),
        ("dos.cu", |client| fs::write(client.path("src/dos.cu"), FREE).unwrap()),
        ("plain.cpp", |client| client.open_text("src/plain.cpp", "cpp", FREE)),
        ("main.cu", |client| client.close("src/main.cu")),
        ("cuhip_compat.h", |client| fs::write(client.path("cuhip_compat.h"), "").unwrap()),
    ];
    for (name, change) in changes {
        let response = port_after(&mut client, change);
        assert_has(response["error"]["message"].as_str().unwrap(), &[name, "has changed"]);
    }
    assert!(client.sent("workspace/applyEdit").is_empty());

    // A look at a file changes nothing, and its edit then names the buffer's version.
    let response = port_after(&mut client, |client| client.open("src/dos.cu"));
    assert_eq!(response["result"], true);
}

#[test]
fn files_that_an_editor_would_damage_are_ported_on_the_disk_or_not_at_all() {
    let fragile: [(&str, &[u8]); 3] = [
        ("latin1.h", b"// caf\xe9\ncudaEvent_t a;\n"),
        ("mixed.h", b"int i;\r\ncudaEvent_t b;\n"),
        ("wide.h", b"\xff\xfec\0u\0d\0a\0E\0v\0e\0n\0t\0_\0t\0 \0c\0;\0"),
    ];
    let setup = Setup::new(&[("marked.h", "\u{feff}cudaEvent_t d;\n")]);
    fragile.iter().for_each(|(name, bytes)| fs::write(setup.path(name), bytes).unwrap());
    let mut client = setup.start();
    client.open_text("latin1.h", "cpp", &String::from_utf8_lossy(fragile[0].1));
    client.open_text("mixed.h", "cpp", "int i;\ncudaEvent_t b;\n");

    port(&mut client, &["Apply", "Leave"], json!({}));
    let edit = client.sent("workspace/applyEdit")[0].to_string();
    assert_lacks(&edit, &["latin1.h", "mixed.h", "wide.h"]);
    assert_eq!(client.text("marked.h"), "hipEvent_t d;\n");
    assert_has(&client.sent("window/showMessageRequest")[1].to_string(), &["latin1.h, mixed.h"]);
    for (name, bytes) in fragile {
        assert_eq!(fs::read(client.path(name)).unwrap(), bytes);
    }

    port(&mut client, &["Apply", "on the disk"], json!({}));
    assert_eq!(client.sent("workspace/applyEdit").len(), 1);
    let ported = fragile.map(|(name, _)| fs::read(client.path(name)).unwrap());
    assert_eq!(ported[0], b"// caf\xe9\nhipEvent_t a;\n");
    assert_eq!(ported[1], b"int i;\r\nhipEvent_t b;\n");
    assert_eq!(ported[2], b"\xff\xfeh\0i\0p\0E\0v\0e\0n\0t\0_\0t\0 \0c\0;\0");
}

#[test]
fn a_folder_is_ported_by_itself_with_its_header_on_the_disk() {
    let mut client =
        Setup::new(PROJECT).capability("workspace", json!({"applyEdit": true})).start();
    let argument = json!({"preview": false, "uri": client.uri("src")});
    port(&mut client, &[], argument);
    assert!(client.sent("workspace/applyEdit")[0]["edit"]["changes"].is_object());
    assert_has(&client.text("src/sum.cu"), &["#include \"cuhip_compat.h\""]);
    assert!(client.path("src/cuhip_compat.h").is_file());
    assert_lacks(&client.sent("workspace/applyEdit")[0].to_string(), &["include/stream.h"]);
}

#[test]
fn progress_is_shown_and_either_kind_of_cancel_stops_the_port() {
    let plugin = json!({"cuhip": {"workspacePort": true}});
    let mut client = Setup::new(PROJECT).capability("experimental", plugin).start();
    let mut params = command("portWorkspace", json!({}));
    params["workDoneToken"] = json!("mine");
    // The server waits for this answer, so the cancel cannot come too late.
    client.held = Some("cuhip/buffers");
    for is_by_token in [true, false] {
        let since = client.log.len();
        let id = client.ask(EXECUTE, params.clone());
        let question = client.wait(since, |message| message["method"] == "cuhip/buffers");
        match is_by_token {
            true => client.notify("window/workDoneProgress/cancel", json!({"token": "mine"})),
            false => client.notify("$/cancelRequest", json!({"id": id})),
        }
        client
            .send_body(&json!({"jsonrpc": "2.0", "id": question["id"], "result": []}).to_string());
        assert_eq!(client.response(id)["error"]["code"], -32800);
        client.told(since, "$/progress", |progress| progress["value"]["kind"] == "end");
    }
    assert!(client.sent("cuhip/previewPort").is_empty());

    let mut client = Setup::new(PROJECT).start();
    port(&mut client, &["Cancel"], json!({}));
    let steps = client.sent("$/progress");
    assert_eq!(steps[0]["value"]["cancellable"], true);
    assert_eq!(steps[steps.len() - 2]["value"]["percentage"], 100);
    assert_eq!(steps[steps.len() - 1]["value"]["kind"], "end");
}

#[test]
fn a_mistake_in_the_settings_file_stops_the_port() {
    let mut client = Setup::new(&[("a.cu", FREE), ("cuhip.toml", "\nexlude = []")]).start();
    let message = client.refusal(EXECUTE, command("portWorkspace", json!({})));
    assert_has(&message, &["cuhip.toml:2", "exclude"]);
}

#[test]
fn a_file_past_a_limit_stops_the_port() {
    let deep = format!("int a = {}1{};", "(".repeat(3000), ")".repeat(3000));
    let mut client = Setup::new(&[("a.cu", FREE), ("deep.cu", &deep)]).start();
    let message = client.refusal(EXECUTE, command("portWorkspace", json!({})));
    assert_has(&message, &["Nothing was ported", "deep.cu"]);
}

#[test]
fn a_client_with_no_plugin_finds_the_commands_among_the_actions() {
    let mut client = Setup::new(&[("a.cu", FREE)]).start();
    client.open("a.cu");
    let action = client.action("a.cu", "|void", "Port the workspace to HIP");
    client.answers = vec!["Apply"];
    client.request(EXECUTE, action["command"].clone());
    assert_has(&client.text("a.cu"), &["hipFree"]);
}

/// The rules that the client shows for a file, once the server has been told all that came before.
pub(super) fn shown(client: &mut Client, name: &str, expected: &[&str]) {
    let uri = client.uri(name);
    let read = |client: &mut Client| {
        let last = client.sent(PUBLISH).into_iter().rfind(|params| params["uri"] == uri);
        let all = last.map(|params| params["diagnostics"].as_array().unwrap().clone());
        let grave = all.into_iter().flatten().filter(|found| found["severity"] != 4);
        grave.map(|found| found["code"].as_str().unwrap().to_owned()).collect::<String>()
    };
    client.until(read, |rules| rules == expected.concat());
}

#[test]
fn findings_of_closed_files_come_on_request_follow_the_files_and_can_be_cleared() {
    let files = [("a.cu", BOUNDS), ("b.cu", BOUNDS), ("c.cu", FREE), ("d.cu", BOUNDS)];
    let mut client = Setup::new(&files).start();
    client.open("d.cu");
    client.replace("d.cu", ", 4", "");
    let result = client.request(EXECUTE, command("checkWorkspace", json!({})));
    assert_eq!(result, json!({"files": 4, "warnings": 2}));
    shown(&mut client, "a.cu", &["launch-bounds"]);
    assert!(client.sent(PUBLISH).iter().all(|params| params["uri"] != client.uri("c.cu")));

    client.close("d.cu");
    shown(&mut client, "d.cu", &["launch-bounds"]);
    client.open("a.cu");
    client.replace("a.cu", ", 4", "");
    client.diagnostics("a.cu");
    shown(&mut client, "a.cu", &[]);

    fs::write(client.path("c.cu"), "#include <npp.h>\n").unwrap();
    fs::remove_file(client.path("d.cu")).unwrap();
    let changes = ["c.cu", "d.cu"].map(|name| json!({"uri": client.uri(name), "type": 2}));
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": changes}));
    shown(&mut client, "c.cu", &["unsupported-header"]);
    shown(&mut client, "d.cu", &[]);

    client.replace("a.cu", "256", "256, 4");
    shown(&mut client, "a.cu", &["launch-bounds"]);
    let clear = client.action("a.cu", "|__global__", "Clear the workspace");
    client.request(EXECUTE, clear["command"].clone());
    for (name, left) in [("a.cu", &["launch-bounds"][..]), ("b.cu", &[]), ("c.cu", &[])] {
        shown(&mut client, name, left);
    }
}
