//! What was written against the released version, commit 57842ab, still works.
//!
//! That version wrote `interface.json` and the two ports in `tests/fixtures/released`. They are
//! never written anew.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::build_files::builds::{ROCM_7, check_kernels, cmake_for_hip, with_hip};
use crate::lsp::assert_has;
use crate::lsp::client::Setup;
use crate::support::{compilers, copy_of, cuhip, port, read, run, stderr, stdout_of, test_file};

fn stored(name: &str) -> tempfile::TempDir {
    copy_of(&test_file("fixtures/released").join(name))
}

fn interface(part: &str) -> Value {
    let all: Value =
        serde_json::from_str(&read(test_file("fixtures/released"), "interface.json")).unwrap();
    all[part].clone()
}

fn strings(list: &Value) -> BTreeSet<String> {
    serde_json::from_value(list.clone()).unwrap()
}

#[track_caller]
fn assert_kept(released: &BTreeSet<String>, today: &BTreeSet<String>, place: &str) {
    let lost = Vec::from_iter(released.difference(today));
    assert!(lost.is_empty(), "{place} has lost {lost:?}");
}

/// Each leaf of a JSON value, as its path and its type.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    match value {
        Value::Object(map) => {
            map.iter().flat_map(|(key, it)| fields(it, &format!("{path}/{key}"))).collect()
        }
        Value::Array(list) => list.iter().flat_map(|it| fields(it, &format!("{path}/*"))).collect(),
        Value::Null => BTreeSet::new(),
        Value::Bool(_) => [format!("{path} boolean")].into(),
        Value::Number(_) => [format!("{path} number")].into(),
        Value::String(_) => [format!("{path} string")].into(),
    }
}

#[test]
fn every_command_flag_and_rule_is_still_there() {
    let words_of = |line: &str| {
        let text = stdout_of(cuhip().args(line.split(' ')));
        text.split(|c: char| !c.is_alphanumeric() && c != '-').map(str::to_owned).collect()
    };
    for (command, words) in interface("words").as_object().unwrap() {
        let words = words.as_str().unwrap().split_whitespace().map(str::to_owned).collect();
        assert_kept(&words, &words_of(&format!("{command} --help")), command);
    }
    assert_kept(&strings(&interface("rules")), &words_of("rule"), "the list of rules");
}

#[test]
fn the_json_has_the_same_fields_and_exit_status() {
    let folder = stored("original");
    for (line, released) in interface("runs").as_object().unwrap() {
        let mut command = cuhip();
        command.envs(compilers()).args(line.split(' ')).current_dir(&folder);
        let output = command.output().unwrap();
        assert_eq!(json!(output.status.code()), released["status"], "{line}: {}", stderr(&output));
        let today = fields(&serde_json::from_slice(&output.stdout).unwrap(), "");
        assert_kept(&strings(&released["fields"]), &today, line);
    }
}

#[test]
fn a_cuhip_toml_and_ignore_comments_mean_the_same() {
    let folder = stored("original");
    let found: Vec<Value> =
        serde_json::from_slice(&run(&folder, "check . --format json").stdout).unwrap();
    let of = |rule: &str| {
        let found = found.iter().filter(|it| it["rule"] == rule);
        Vec::from_iter(found.map(|it| format!("{} {} {}", it["path"], it["line"], it["severity"])))
    };
    assert_eq!(of("cuda-name"), [r#""sum.cu" 18 "warning""#]);
    assert_eq!([of("cuda-include"), of("launch-bounds")].concat(), [""; 0]);
    port(&folder, ". --write");
    assert_has(&read(&folder, "quiet.cuh"), &["ownHipScale"]);
    assert_has(&read(&folder, "third_party/old.cu"), &["cudaDeviceSynchronize"]);
    assert_has(&read(&folder, "Makefile"), &["gfx90a"]);
}

/// The user goes on working: a new call needs more of the generated header.
fn extend_and_port(folder: &Path) {
    let more = "__global__ void votes(unsigned* all) { *all = __ballot_sync(0xffffffff, *all); }\n";
    std::fs::write(folder.join("sum.cu"), read(folder, "sum.cu") + more).unwrap();
    port(folder, ". --write");
    assert!(run(folder, "port . --check").status.success());
}

#[test]
fn a_ported_project_is_ported_further_and_builds() {
    let folder = stored("ported");
    let folder = folder.path();
    extend_and_port(folder);
    with_hip(ROCM_7, folder, "make");
    cmake_for_hip(ROCM_7, folder, "");
    for program in ["sum", "hip/sum"] {
        check_kernels(&folder.join(program), &["sum", "twice", "votes"]);
    }
}

#[test]
fn a_single_source_is_ported_further_and_builds() {
    let folder = stored("single_source");
    let folder = folder.path();
    extend_and_port(folder);
    assert_has(&read(folder, "sum.cu"), &["cudaMalloc"]);
    with_hip(ROCM_7, folder, "make USE_HIP=1");
    cmake_for_hip(ROCM_7, folder, "-DUSE_HIP=ON");
    for program in ["sum", "hip/sum"] {
        check_kernels(&folder.join(program), &["sum", "twice", "votes"]);
    }
}

#[test]
fn an_out_folder_takes_the_next_port() {
    let (source, out) = (stored("original"), stored("ported"));
    port(&source, &format!(". --out {}", out.path().display()));
    assert!(run(&out, "port . --check").status.success());
}

#[test]
fn the_server_takes_the_same_settings_and_commands() {
    let manifest: Value =
        serde_json::from_str(&read(test_file(".."), "editors/vscode/package.json")).unwrap();
    let offered = &manifest["contributes"];
    let settings = offered["configuration"]["properties"].as_object().unwrap();
    assert_kept(&strings(&interface("settings")), &settings.keys().cloned().collect(), "VS Code");
    let commands = offered["commands"].as_array().unwrap().iter().map(|it| it["command"].clone());
    assert_kept(&strings(&interface("vscode_commands")), &strings(&commands.collect()), "VS Code");

    let source = read(test_file("fixtures/released/original"), "sum.cu");
    let settings = json!({
        "flags": ["-DLANES=32"], "warp": "32", "torch": false, "exclude": ["third_party/"],
        "mappings": {"a": "b"}, "rules": {"cuda-name": "warning"}, "compile": "edit", "jobs": 2,
        "code_lens": true, "inlay_hints": false, "trusted": true,
    });
    let mut setup = Setup::new(&[("sum.cu", &source)]).compiling().plugin();
    for (key, value) in settings.as_object().unwrap() {
        setup = setup.option(key, value.clone());
    }
    let mut client = setup.start();
    let served = &client.greeting["capabilities"]["executeCommandProvider"]["commands"];
    assert_kept(&strings(&interface("lsp_commands")), &strings(served), "the server");
    client.open("sum.cu");
    let mut command = |name: &str, more: Value| client.command(name, "sum.cu", "sum(", more);
    command("cuhip.selectTargets", json!({"targets": ["gfx90a"]}));
    command("cuhip.instantiate", json!({"kernel": "clear", "arguments": "float"}));
    command("cuhip.compile", json!({}));
    assert_eq!(command("cuhip.checkWorkspace", json!({}))["files"], 1);
    command("cuhip.clearFindings", json!({}));
    assert_has(&client.settled_hover("sum.cu", "clear("), &["clear<float>", "VGPRs"]);
    let mut command = |name: &str, more: Value| client.command(name, "sum.cu", "sum(", more);
    let listings = command("cuhip.showAssembly", json!({"kernel": "twice", "target": "gfx90a"}));
    assert_has(listings[0].as_str().unwrap(), &["cuhip:///", "twice", ".amdgcn"]);
    command("cuhip.pin", json!({"kernel": "sum"}));
    for with in [json!({"with": "pinned"}), json!({"with": "kernel", "other": "twice"})] {
        assert_has(command("cuhip.compare", with).as_str().unwrap(), &["cuhip:///", ".diff"]);
    }
    assert_eq!(command("cuhip.portWorkspace", json!({"preview": false})), true);
    assert_has(&client.text("sum.cu"), &["hipMalloc"]);
    assert_eq!(client.sent("window/showMessage").iter().find(|it| it["type"] == 1), None);
}
