//! Choices and listings outlast a closed tab, a change of target, a rebuild and the server.

use std::process::Command;

use serde_json::{Value, json};

use super::assert_has;
use super::client::{Client, Setup};
use crate::support::{state_of_tree, stdout_of, tool};

const TEXT: &str = "__global__ void scale(float* p) { *p *= 3; }\n\
    template <int N> __global__ void fill(int* p) { *p = N; }\n";

fn opened() -> Client {
    let mut client = Setup::new(&[("a.cu", TEXT)]).compiling().plugin().start();
    client.open("a.cu");
    client.settled_hover("a.cu", "scale(");
    client
}

fn settled(client: &mut Client, uri: &Value) -> String {
    let text = |client: &mut Client| {
        client.request("cuhip/assembly", json!({"uri": uri}))["text"].as_str().unwrap().to_owned()
    };
    client.until(text, |text| !text.contains("compiling…") && !text.contains("disassembling…"))
}

fn show(client: &mut Client, target: &str) -> Value {
    client.command("cuhip.showAssembly", "a.cu", "scale(", json!({"target": target}))[0].take()
}

#[test]
fn a_new_server_has_the_targets_arguments_launches_pins_and_listings() {
    let mut client = opened();
    let before = state_of_tree(&client.path(""));
    client.command("cuhip.selectTargets", "a.cu", "scale(", json!({"targets": ["sm_86"]}));
    client.command("cuhip.instantiate", "a.cu", "fill(", json!({"arguments": "77"}));
    client.command("cuhip.setLaunch", "a.cu", "scale(", json!({"arguments": "96"}));
    client.settled_hover("a.cu", "scale(");
    client.command("cuhip.pin", "a.cu", "scale(", json!({}));
    let listing = show(&mut client, "sm_86");
    let diff = client.command("cuhip.compare", "a.cu", "scale(", json!({"with": "pinned"}));
    assert_eq!(state_of_tree(&client.path("")), before);

    client.kill();
    let mut next = Setup::new(&[]).compiling().plugin().in_place_of(&mut client).start();
    // An editor asks for a restored tab before it opens the source.
    assert_has(&settled(&mut next, &listing), &["a.cu as saved\n", "FMUL", "at 96 threads"]);
    next.open("a.cu");
    assert_has(&next.settled_hover("a.cu", "fill("), &["fill<77>", "sm_86"]);
    next.replace("a.cu", "*= 3", "+= 3");
    assert_has(&settled(&mut next, &listing), &["a.cu, current\n", "FADD"]);
    let again = next.command("cuhip.compare", "a.cu", "scale(", json!({"with": "pinned"}));
    for uri in [diff, again] {
        let text = settled(&mut next, &uri);
        assert_has(&text, &["-    FMUL", "+    FADD"]);
        assert!(!text.contains("block size"), "{text}");
    }
}

#[test]
fn a_listing_follows_its_target_fades_while_stale_and_outlives_its_source() {
    let mut client = opened();
    let old = show(&mut client, "gfx90a");
    let since = client.log.len();
    client.command("cuhip.selectTargets", "a.cu", "scale(", json!({"targets": ["gfx1100"]}));
    let shown =
        client.told(since, "cuhip/showAssembly", |it| it["documents"][0]["replaces"] == old);
    let uri = &shown["documents"][0]["uri"];
    let text = settled(&mut client, uri);
    assert_has(&text, &["gfx1100 GCN", "v_mul_f32"]);
    client.open_text(uri.as_str().unwrap(), "amdgcn", &text);

    client.replace("a.cu", "*= 3", "*= nothing");
    let marks = client.told(since, "textDocument/publishDiagnostics", |it| it["uri"] == *uri);
    let mark = &marks["diagnostics"][0];
    assert_eq!(
        (&mark["tags"], &mark["range"]["end"]["line"]),
        (&json!([1]), &json!(text.lines().count()))
    );

    client.close("a.cu");
    assert_has(&settled(&mut client, uri), &["a.cu as saved\n", "v_mul_f32"]);
    std::fs::write(client.path("a.cu"), TEXT.replace("*= 3", "+= 3")).unwrap();
    assert_has(&settled(&mut client, uri), &["a.cu as saved\n", "v_add_f32"]);
}

#[test]
fn a_listing_of_an_object_follows_a_rebuild() {
    let mut client = Setup::new(&[]).compiling().plugin().start();
    let build = |client: &Client, text: &str| {
        std::fs::write(client.path("a.cu"), text).unwrap();
        let mut nvcc = Command::new(tool("CUHIP_NVCC"));
        stdout_of(nvcc.args(["-cubin", "-arch=sm_80", "a.cu"]).current_dir(client.path("")));
    };
    build(&client, TEXT);
    let open =
        json!({"command": "cuhip.openBuiltFile", "arguments": [{"uri": client.uri("a.cubin")}]});
    let uri = client.request("workspace/executeCommand", open)[0].take();
    assert_has(&settled(&mut client, &uri), &["// a.cubin\n", "FMUL"]);
    build(&client, &TEXT.replace("*= 3", "+= 3"));
    assert_has(&settled(&mut client, &uri), &["// a.cubin\n", "FADD"]);
    std::fs::remove_file(client.path("a.cubin")).unwrap();
    assert_has(&settled(&mut client, &uri), &["a.cubin, stale, failed", "FADD"]);
}
