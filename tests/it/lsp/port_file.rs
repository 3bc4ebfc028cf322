//! The port of one file: what it leaves on the disk, its own headers, and files that an editor
//! misreads.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::{assert_has, assert_lacks};
use crate::support;

const EXECUTE: &str = "workspace/executeCommand";
const QUESTION: &str = "window/showMessageRequest";
const LATIN_1: &[u8] = include_bytes!("../../fixtures/editors/warp/latin1.cu");

const PROJECT: &[(&str, &str)] = &[
    ("reduce.cu", include_str!("../../fixtures/editors/warp/reduce.cu")),
    ("include/check.cuh", include_str!("../../fixtures/editors/warp/include/check.cuh")),
    ("include/vote.cuh", include_str!("../../fixtures/editors/warp/include/vote.cuh")),
];

fn opened(setup: Setup) -> Client {
    let mut client = setup.start();
    client.open("reduce.cu");
    client
}

fn port_file(client: &mut Client, name: &str, answers: &[&'static str]) -> Value {
    client.answers = answers.to_vec();
    client.command("cuhip.portFile", name, "", json!({}))
}

/// Waits until the messages of the marked includes in `reduce.cu` are these.
fn marks(client: &mut Client, expected: &str) {
    let uri = client.uri("reduce.cu");
    let read = |client: &mut Client| {
        let published = client.sent("textDocument/publishDiagnostics");
        let last = published.into_iter().rfind(|params| params["uri"] == uri).unwrap_or_default();
        let all = last["diagnostics"].as_array().cloned().unwrap_or_default();
        let marks = all.iter().filter(|found| found["code"] == "unported-header");
        let marks = marks.map(|found| found["message"].as_str().unwrap()).collect::<String>();
        if last["version"] == client.version("reduce.cu") { marks } else { "old".to_owned() }
    };
    client.until(read, |marks| {
        marks.starts_with(expected) && marks.is_empty() == expected.is_empty()
    });
}

#[test]
fn a_file_that_is_ported_with_its_headers_and_saved_compiles() {
    let hipcc = support::tool("CUHIP_HIPCC");
    let mut client = opened(Setup::new(PROJECT).option("hip_version", Value::Null));
    port_file(&mut client, "reduce.cu", &["2 headers"]);
    client.save("reduce.cu");
    let flags = ["-x", "hip", "--offload-arch=gfx90a", "-fsyntax-only", "reduce.cu"];
    support::stdout_of(Command::new(hipcc).current_dir(client.path("")).args(flags));
}

#[test]
fn the_port_with_headers_is_that_of_the_command_line_and_edits_one_buffer() {
    let expected = support::folder_with(PROJECT);
    let arguments = ["port", ".", "--write", "--hip-version", "5.7"];
    support::stdout_of(support::cuhip().current_dir(expected.path()).args(arguments));

    let mut client = opened(Setup::new(PROJECT));
    assert_eq!(port_file(&mut client, "reduce.cu", &["2 headers"]), true);
    assert_has(&client.sent(QUESTION)[0].to_string(), &["check.cuh, vote.cuh"]);
    let edits = client.sent("workspace/applyEdit");
    assert_eq!(edits.len(), 1);
    assert_eq!(edits[0]["edit"]["documentChanges"].as_array().unwrap().len(), 1);
    assert_eq!(client.on_disk("reduce.cu"), PROJECT[0].1);
    client.save("reduce.cu");
    for name in PROJECT.iter().map(|file| file.0).chain(["cuhip_compat.h"]) {
        assert_eq!(client.on_disk(name), fs::read_to_string(expected.path().join(name)).unwrap());
    }
    marks(&mut client, "");
}

#[test]
fn a_header_that_is_left_marks_its_include_until_its_port_is_saved() {
    let mut client = opened(Setup::new(PROJECT));
    marks(&mut client, "");
    port_file(&mut client, "reduce.cu", &["Not now"]);
    assert_eq!(client.on_disk("include/check.cuh"), PROJECT[1].1);
    marks(&mut client, "`check.cuh` is not ported");
    let mark = client.diagnostics("reduce.cu").pop().unwrap();
    assert_eq!(client.slice("reduce.cu", &mark["range"]), "\"include/check.cuh\"");
    assert_eq!(mark["relatedInformation"][1]["location"]["uri"], client.uri("include/vote.cuh"));

    client.open("include/vote.cuh");
    client.replace("include/vote.cuh", "#pragma", "// typed\n#pragma");
    client.take("reduce.cu", "check|.cuh", "Port this file's headers");
    assert_has(&client.on_disk("include/check.cuh"), &["hipError_t"]);
    assert_has(&client.text("include/vote.cuh"), &["// typed", "cuhip_ballot_sync"]);
    marks(&mut client, "the port of `vote.cuh` is not saved");
    client.save("include/vote.cuh");
    marks(&mut client, "");

    fs::write(client.path("include/check.cuh"), PROJECT[1].1).unwrap();
    client.replace("reduce.cu", "// Sums", "// Adds");
    marks(&mut client, "`check.cuh` is not ported");
}

#[test]
fn a_plugin_is_told_to_load_an_open_header_again() {
    let plugin = json!({"cuhip": {"reloadsFiles": true}});
    let mut client = opened(Setup::new(PROJECT).capability("experimental", plugin));
    client.open("include/check.cuh");
    client.take("reduce.cu", "cuda|Free", "Port the file and its headers");
    assert!(client.sent(QUESTION).is_empty());
    assert_has(&client.on_disk("include/check.cuh"), &["hipError_t"]);
    assert_has(&json!(client.sent("cuhip/filesWritten")).to_string(), &["include/check.cuh"]);
}

#[test]
fn a_header_for_nvidia_alone_or_one_that_is_excluded_is_no_concern() {
    let main = "#include <hip/hip_runtime.h>\n#ifndef __HIP_PLATFORM_AMD__\n#include \"a.h\"\n#endif\n\
                #include \"b.h\"\n#include \"c.h\"\n";
    let cuda = "cudaEvent_t e;\n";
    let settings = ("cuhip.toml", "exclude = ['b.h']");
    let files = [("reduce.cu", main), ("a.h", cuda), ("b.h", cuda), ("c.h", cuda), settings];
    let mut client = opened(Setup::new(&files));
    let found = client.diagnostics("reduce.cu");
    let marked = Vec::from_iter(found.iter().map(|it| client.slice("reduce.cu", &it["range"])));
    assert_eq!(marked, ["\"c.h\""]);
}

#[test]
fn a_header_that_a_link_leads_out_of_the_project_is_not_written() {
    let outside = support::folder_with(&[("check.cuh", "cudaError_t e;\n")]);
    let setup = Setup::new(&PROJECT[..1]);
    std::os::unix::fs::symlink(outside.path(), setup.path("include")).unwrap();
    let mut client = opened(setup);
    client.command("cuhip.portFile", "reduce.cu", "", json!({"headers": true}));
    assert_eq!(client.on_disk("include/check.cuh"), "cudaError_t e;\n");
    let message = client.told(0, "window/showMessage", |_| true);
    assert_has(&message.to_string(), &["Outside the project", "check.cuh"]);
}

#[test]
fn a_source_stays_as_it_is_if_its_header_cannot_be_written() {
    let setup = Setup::new(PROJECT);
    fs::create_dir(setup.path("cuhip_compat.h")).unwrap();
    let mut client = opened(setup);
    let command = json!({"command": "cuhip.portFile", "arguments": [client.at("reduce.cu", "")]});
    assert_has(&client.refusal(EXECUTE, command), &["cuhip_compat.h"]);
    assert_eq!(client.text("reduce.cu"), PROJECT[0].1);
}

#[test]
fn a_header_of_the_users_own_is_not_replaced_and_the_editor_says_so() {
    let own = "#define MINE 1\n";
    let mut client = opened(Setup::new(&[PROJECT, &[("cuhip_compat.h", own)]].concat()));
    let action = client.action("reduce.cu", "|__shfl", "cuhip_shfl_down_sync");
    client.apply(&action["edit"]);
    assert_has(&client.refusal(EXECUTE, action["command"].clone()), &["cuhip_compat.h"]);
    assert_eq!(client.on_disk("cuhip_compat.h"), own);
}

#[test]
fn a_header_that_was_left_empty_is_written_again_from_its_finding() {
    let mut client = opened(Setup::new(PROJECT));
    port_file(&mut client, "reduce.cu", &["Not now"]);
    let header = client.on_disk("cuhip_compat.h");
    fs::write(client.path("cuhip_compat.h"), "").unwrap();
    client.save("reduce.cu");
    client.take("reduce.cu", "cuhip_|compat.h", "again");
    assert_eq!(client.on_disk("cuhip_compat.h"), header);
}

fn with_latin_1(buffer: &str) -> Client {
    let setup = Setup::new(&[]);
    fs::write(setup.path("a.cu"), LATIN_1).unwrap();
    let mut client = setup.start();
    client.open_text("a.cu", "cuda", buffer);
    client
}

#[test]
fn a_misread_file_is_ported_on_the_disk_or_not_at_all() {
    let mut client = with_latin_1(&String::from_utf8_lossy(LATIN_1));
    assert!(client.actions("a.cu", "cuda|Event").iter().all(|action| action["edit"].is_null()));
    assert_eq!(port_file(&mut client, "a.cu", &["Leave"]), Value::Null);
    assert_eq!(fs::read(client.path("a.cu")).unwrap(), LATIN_1);

    client.answers = vec!["on the disk"];
    client.take("a.cu", "cuda|Event", "to keep its encoding");
    let ported = b"// caf\xe9\n#include <hip/hip_runtime.h>\n\nhipEvent_t event;\n";
    assert_eq!(fs::read(client.path("a.cu")).unwrap(), ported);
    assert!(client.sent("workspace/applyEdit").is_empty());
}

#[test]
fn a_misread_file_with_unsaved_changes_is_refused() {
    let mut client = with_latin_1(&String::from_utf8_lossy(LATIN_1));
    client.replace("a.cu", "event", "typed");
    let command = json!({"command": "cuhip.portFile", "arguments": [client.at("a.cu", "")]});
    assert_has(&client.refusal(EXECUTE, command), &["unsaved changes", "encoding"]);
    assert_eq!(fs::read(client.path("a.cu")).unwrap(), LATIN_1);
}

#[test]
fn a_file_that_the_editor_has_decoded_is_ported_in_its_buffer() {
    let mut client = with_latin_1(&String::from_iter(LATIN_1.iter().map(|&byte| char::from(byte))));
    assert_eq!(port_file(&mut client, "a.cu", &[]), true);
    assert_has(&client.text("a.cu"), &["café", "hipEvent_t"]);
    assert!(client.sent(QUESTION).is_empty());
}

#[test]
fn mixed_line_ends_are_kept() {
    let mut client = Setup::new(&[("a.h", "int i;\r\ncudaEvent_t b;\n")]).start();
    client.open_text("a.h", "cpp", "int i;\ncudaEvent_t b;\n");
    client.command("cuhip.portFile", "a.h", "", json!({"onDisk": true}));
    assert_eq!(client.on_disk("a.h"), "int i;\r\nhipEvent_t b;\n");
    assert_lacks(&client.text("a.h"), &["hip"]);
}
