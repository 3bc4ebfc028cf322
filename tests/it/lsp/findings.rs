//! The workspace's findings as the workspace changes, and what a port leaves among them.

use std::fs;

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::workspace::{BOUNDS, EXECUTE, FREE, command, shown};
use super::{assert_has, assert_lacks};

const SHARED: &str = "#include \"size.h\"\nvoid f() { k<<<1, 1, SIZE>>>(); }\n";
const SHUFFLE: &str = "__global__ void k(int *p) { *p = __shfl_down_sync(~0u, *p, 16); }\n";
const MAKEFILE: &str = "a: a.cu\n\tnvcc -maxrregcount=64 -o a a.cu\n";

fn checked(files: &[(&str, &str)]) -> Client {
    let mut client = Setup::new(files).start();
    client.request(EXECUTE, command("checkWorkspace", json!({})));
    client
}

/// Writes a file and tells the server nothing, as an editor with no file watcher does.
fn write(client: &Client, name: &str, text: &str) {
    fs::write(client.path(name), text).unwrap();
}

fn last_message(client: &mut Client, start: &str) -> String {
    let starts = |params: &Value| params["message"].as_str().unwrap().starts_with(start);
    client.told(0, "window/showMessage", starts)["message"].as_str().unwrap().to_owned()
}

#[test]
fn the_files_that_include_a_changed_header_are_checked_again() {
    let mut client = checked(&[("a.cu", SHARED), ("size.h", "#define SIZE 100000\n")]);
    shown(&mut client, "a.cu", &["shared-memory-limit"]);
    client.open("size.h");
    client.replace("size.h", "100000", "100");
    client.save("size.h");
    shown(&mut client, "a.cu", &[]);
    client.close("size.h");
    write(&client, "size.h", "#define SIZE 200000\n");
    shown(&mut client, "a.cu", &["shared-memory-limit"]);
}

#[test]
fn the_findings_follow_the_settings_and_their_file() {
    let mut client = checked(&[("a.cu", BOUNDS)]);
    shown(&mut client, "a.cu", &["launch-bounds"]);
    write(&client, "cuhip.toml", "[rules]\nlaunch-bounds = 'off'\n");
    shown(&mut client, "a.cu", &[]);
    client.configure(json!({"rules": {"launch-bounds": "error"}}));
    shown(&mut client, "a.cu", &["launch-bounds"]);
    write(&client, "cuhip.toml", "exlude = []\n");
    assert_has(&last_message(&mut client, "The workspace's"), &["out of date", "cuhip.toml:1"]);
    write(&client, "cuhip.toml", "exclude = ['a.cu']\n");
    shown(&mut client, "a.cu", &[]);
}

#[test]
fn the_findings_move_with_a_renamed_folder() {
    let mut client = checked(&[("old/deep/a.cu", BOUNDS)]);
    shown(&mut client, "old/deep/a.cu", &["launch-bounds"]);
    fs::rename(client.path("old"), client.path("new")).unwrap();
    shown(&mut client, "new/deep/a.cu", &["launch-bounds"]);
    shown(&mut client, "old/deep/a.cu", &[]);
}

#[test]
fn what_a_port_leaves_is_among_the_findings_even_if_no_check_would_find_it() {
    let plugin = json!({"cuhip": {"portsOnDisk": true}});
    let files = [("a.cu", BOUNDS), ("Makefile", MAKEFILE)];
    let mut client = Setup::new(&files).capability("experimental", plugin).start();
    client.request(EXECUTE, command("portWorkspace", json!({"preview": false})));
    assert_has(&last_message(&mut client, "Ported"), &["2 warnings", "list of problems"]);
    assert_lacks(&client.on_disk("Makefile"), &["maxrregcount"]);
    shown(&mut client, "a.cu", &["launch-bounds"]);
    shown(&mut client, "Makefile", &["nvcc-flag"]);

    client.open("Makefile");
    client.replace("Makefile", "a: a.cu", "# moved\na: a.cu");
    let remark = client.diagnostics("Makefile").remove(0);
    assert_has(&client.slice("Makefile", &remark["range"]), &["-o a a.cu"]);
    client.replace("Makefile", "-o a", "-O2 -o a");
    shown(&mut client, "Makefile", &[]);
}

#[test]
fn files_that_were_unticked_are_not_counted_as_ported() {
    let two_changes = format!("#include <cuda_runtime.h>\n\n{FREE}");
    let files = [("a.cu", FREE), ("b.cu", SHUFFLE), ("c.cu", &two_changes)];
    let plugin = json!({"cuhip": {"workspacePort": true}});
    let mut client = Setup::new(&files).capability("experimental", plugin).start();
    client.held = Some("cuhip/applyPort");
    let id = client.ask(EXECUTE, command("portWorkspace", json!({"preview": false})));
    let mut request = client.wait(0, |message| message["method"] == "cuhip/applyPort");
    let changes = request["params"]["edit"]["documentChanges"].as_array_mut().unwrap();
    changes.remove(1);
    changes[1]["edits"].as_array_mut().unwrap().pop();
    client.apply(&request["params"]["edit"]);
    client.save("a.cu");
    let answer = json!({"jsonrpc": "2.0", "id": request["id"], "result": {"applied": true}});
    client.send_body(&answer.to_string());
    assert_eq!(client.response(id)["result"], true);

    let parts = ["Ported 1 file.", "in part: c.cu.", "Not ported: b.cu.", "Not saved yet: c.cu."];
    assert_has(&last_message(&mut client, "Ported"), &parts);
    assert!(!client.path("cuhip_compat.h").exists(), "only b.cu needs the header");
}

#[test]
fn a_broken_database_and_a_folder_with_no_file_are_said() {
    let mut client = checked(&[("src/a.cu", BOUNDS), ("src/compile_commands.json", "[{")]);
    assert_has(&last_message(&mut client, "cuhip cannot read"), &["compile_commands.json: EOF"]);
    let mut client = checked(&[("notes.txt", "")]);
    assert_has(&last_message(&mut client, "This folder"), &["no source or build file"]);
}

#[test]
fn an_error_of_the_ports_compile_goes_when_its_cause_in_a_header_is_mended() {
    let files = [
        ("macros.cuh", "#define TWICE(x) no_such_function(x)\n"),
        ("f.cuh", "#include \"macros.cuh\"\n__device__ inline int f(int x) { return TWICE(x); }\n"),
        ("a.cu", "#include \"f.cuh\"\n__global__ void k(int* p) { *p = f(*p); }\n"),
    ];
    let plugin = json!({"cuhip": {"portsOnDisk": true}});
    let mut client = Setup::new(&files).compiling().capability("experimental", plugin).start();
    client.request(EXECUTE, command("portWorkspace", json!({"preview": false})));
    shown(&mut client, "f.cuh", &["hipcc-error"]);
    write(&client, "macros.cuh", "#define TWICE(x) (2 * (x))\n");
    shown(&mut client, "f.cuh", &[]);
}
