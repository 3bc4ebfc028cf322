//! Loops, register pressure, hints and sweeps in the server, with the real compilers.

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::{assert_has, assert_lacks};
use crate::support::{script, tool};
use crate::tuning::TILE;

fn opened(text: &str, setup: impl FnOnce(Setup) -> Setup) -> Client {
    let targets = json!(["sm_90", "gfx90a"]);
    let mut client =
        setup(Setup::new(&[("a.cu", text)]).compiling().plugin().option("targets", targets))
            .start();
    client.open("a.cu");
    client
}

/// The text of a view, once it has this in it.
fn view_with(client: &mut Client, uri: &Value, wanted: &str) -> String {
    let text = |client: &mut Client| {
        client.request("cuhip/assembly", json!({"uri": uri}))["text"].as_str().unwrap().to_owned()
    };
    client.until(text, |text| text.contains(wanted))
}

fn lenses(client: &mut Client) -> String {
    let all = client.request("textDocument/codeLens", client.document("a.cu"));
    let line = |lens: &Value| {
        format!(
            "{} {}\n",
            lens["range"]["start"]["line"],
            lens["command"]["title"].as_str().unwrap()
        )
    };
    all.as_array().unwrap().iter().map(line).collect()
}

fn inlay_hints(client: &mut Client, uri: &Value) -> String {
    let range =
        json!({"start": {"line": 0, "character": 0}, "end": {"line": 9999, "character": 0}});
    let all = client
        .request("textDocument/inlayHint", json!({"textDocument": {"uri": uri}, "range": range}));
    let line = |hint: &Value| {
        format!("{} {}\n", hint["position"]["line"], hint["label"].as_str().unwrap())
    };
    all.as_array().into_iter().flatten().map(line).collect()
}

#[test]
fn the_editor_says_where_a_kernel_spills_and_why() {
    let mut client = opened(TILE, |setup| setup.option("inlay_hints", json!(true)));
    let hover =
        client.until(|client| client.hover("a.cu", "outer("), |hover| hover.contains("\nhint "));
    let first_lines = Vec::from_iter(hover.lines().take(13)).join("\n");
    assert_has(
        &first_lines,
        &["50% occupancy", "peak of 62 live at line 15; spills: ", " at line 15 (loop depth 1)"],
    );
    assert_has(
        &first_lines,
        &["inner loop at line 7: 72 v_pk_fma_f32", "line 3, sm_90 and gfx90a: a launch bound"],
    );
    let is_hint = |it: &Value| {
        it["code"] == "bound-forces-spills" && it["codeDescription"]["href"].is_string()
    };
    client.diagnostics_when(0, "a.cu", |all| {
        all.iter().any(|it| is_hint(it) && it["range"]["start"]["line"] == 2)
    });

    assert_has(
        &lenses(&mut client),
        &["6 sm_90: 144 FFMA, 24 LDG, ", "12 gfx90a: unrolled away, 72 v_pk_fma_f32"],
    );
    let source = json!(client.uri("a.cu"));
    assert_has(&inlay_hints(&mut client, &source), &["14 sm_90: ", " (62 live, peak, "]);
    let load = client.hover("a.cu", "x[i] = a");
    assert_has(&load, &["12 × 32-bit global loads", "```nvsass\nLDG", "```amdgcn\nglobal_load"]);
    assert_has(
        &client.hover("a.cu", "sums[i][j] +="),
        &["**the peak** of 62 live registers", " from line 15  sums[i][j]"],
    );
    let peak = client.command("cuhip.goToPeak", "a.cu", "outer(", json!({"target": "sm_90"}));
    assert_eq!((&peak["uri"], &peak["range"]["start"]["line"]), (&source, &json!(14)));

    let uri =
        client.command("cuhip.showAssembly", "a.cu", "for (int k", json!({"target": "sm_90"}))[0]
            .clone();
    let listing = view_with(&mut client, &uri, "peak of 62");
    let folds = client.request("textDocument/foldingRange", json!({"textDocument": {"uri": uri}}));
    let line = |number: &Value| listing.lines().nth(number.as_u64().unwrap() as usize).unwrap();
    assert!(
        line(&folds[0]["startLine"]).starts_with("// ┌ loop at a.cu:7")
            && line(&folds[0]["endLine"]) == "// └"
    );
    assert_eq!(
        client.told(0, "cuhip/showAssembly", |_| true)["documents"][0]["line"],
        folds[0]["startLine"]
    );
    assert_has(&inlay_hints(&mut client, &uri), &["  62 ████████\n"]);

    // A lens follows its loop through an edit that does not compile, and a comment silences a hint.
    client.replace("a.cu", "#define", "oops\n#define");
    assert_has(&lenses(&mut client), &["7 sm_90 (stale): 144 FFMA"]);
    client.replace(
        "a.cu",
        "oops\n#define TILE 12\n\n",
        "#define TILE 12\n// cuhip-ignore: bound-forces-spills\n",
    );
    client.until(
        |client| client.hover("a.cu", "outer("),
        |hover| hover.contains("peak of 62") && !hover.contains("stale"),
    );
    client.diagnostics_when(0, "a.cu", |all| !all.iter().any(is_hint));
}

#[test]
fn a_compare_of_one_loop_leaves_the_rest_out() {
    let mut client = opened(&TILE.replace("TILE 12", "TILE 2"), |setup| {
        setup.option("targets", json!(["sm_90"]))
    });
    client.settled_hover("a.cu", "outer(");
    client.command("cuhip.pin", "a.cu", "outer(", json!({}));
    client.replace("a.cu", "= sums[i][j];", "= sqrtf(sums[i][j]);");
    client.replace("a.cu", "+= x[i] *", "+= x[i] +");
    client.replace("a.cu", "#define", "\n#define");
    let uri = client.command(
        "cuhip.compare",
        "a.cu",
        "float x[",
        json!({"with": "pinned", "loop": true}),
    );
    let diff = view_with(&mut client, &uri, "+    FADD");
    assert_has(&diff, &["--- the loop on line 7 of outer(", "+++ the loop on line 8 of outer("]);
    assert_lacks(&diff, &["MUFU", "STG"]);
}

#[test]
fn a_sweep_reads_the_buffer_and_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    // A compile of the last value never ends.
    let body = format!(
        "grep -qs 'TILE 77' text* && exec sleep 1000\nexec '{}' \"$@\"",
        tool("CUHIP_HIPCC").display()
    );
    let hipcc = script(&folder.path().join("hipcc"), &body);
    let mut client = opened(TILE, |setup| {
        setup.option("targets", json!(["gfx90a"])).variable("CUHIP_HIPCC", hipcc)
    });
    client.replace("a.cu", "TILE 12", "TILE 1");
    client.replace("a.cu", "+= x[i] *", "+= x[i] /");

    let mut argument = client.at("a.cu", "outer(");
    argument["values"] = json!("TILE=2,77");
    let params =
        json!({"command": "cuhip.sweep", "arguments": [argument], "workDoneToken": "sweep"});
    let request = client.ask("workspace/executeCommand", params);
    let uri = client.told(0, "cuhip/showAssembly", |_| true)["documents"][0]["uri"].clone();
    client.told(0, "$/progress", |it| {
        it["token"] == "sweep" && it["value"]["message"] == "1/2 compiles"
    });
    view_with(&mut client, &uri, "77    │  …");
    client.notify("window/workDoneProgress/cancel", json!({"token": "sweep"}));
    assert_eq!(client.response(request)["error"]["code"], -32800);
    let table = view_with(&mut client, &uri, "77    │  cancelled");

    let line = table.lines().position(|line| line.starts_with("2 ")).unwrap();
    let row = json!({"uri": uri, "position": {"line": line, "character": 0}});
    let opened = client.request(
        "workspace/executeCommand",
        json!({"command": "cuhip.showAssembly", "arguments": [row]}),
    );
    assert_eq!(
        view_with(&mut client, &opened[0], "; TILE=2").matches("v_div_fixup_f32 ").count(),
        4
    );
}
