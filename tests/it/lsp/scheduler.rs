//! When compiles run, and that no result is shown as current when it is not.

use serde_json::json;

use super::client::{Client, Setup};
use super::{SAXPY, assert_has, assert_lacks};

const STORE: &str = "#include \"value.h\"\n__global__ void k(int *p) { *p = VALUE + EXTRA; }\n";

/// One target is enough here, and hipcc is the quicker.
fn storing(compile: &str) -> Client {
    let files = [
        ("a.cu", STORE),
        ("value.h", "#define VALUE 0x1000\n"),
        ("cuhip.toml", "flags = [\"-DEXTRA=1\"]"),
    ];
    let setup = Setup::new(&files).compiling().plugin().option("targets", json!(["gfx90a"]));
    let mut client = setup.option("compile", json!(compile)).start();
    client.open("a.cu");
    client
}

/// Every hover up to the new code must say that it is stale.
fn expect_change(client: &mut Client, new: &str) {
    let hover = client.until(|client| client.hover("a.cu", "k("), |hover| !hover.contains("stale"));
    assert_has(&hover, &[new]);
}

#[test]
fn a_result_is_stale_from_the_moment_that_any_input_changes() {
    let mut client = storing("edit");
    assert_has(&client.settled_hover("a.cu", "k("), &["0x1001"]);

    client.replace("a.cu", "+ EXTRA", "+ EXTRA + 0x10");
    expect_change(&mut client, "0x1011");
    std::fs::write(client.path("value.h"), "#define VALUE  0x2000\n").unwrap();
    expect_change(&mut client, "0x2011");
    client.open("value.h");
    client.replace("value.h", "0x2000", "0x3000");
    expect_change(&mut client, "0x3011");
    client.close("value.h");
    expect_change(&mut client, "0x2011");
    std::fs::write(client.path("cuhip.toml"), "flags = [\"-DEXTRA=0x2\"]").unwrap();
    expect_change(&mut client, "0x2012");

    client.replace("a.cu", "+ 0x10", "+ undeclared");
    assert_has(&client.settled_hover("a.cu", "k("), &["stale", "undeclared", "0x2012"]);
}

#[test]
fn the_newest_edit_wins_and_all_progress_ends() {
    let mut client = storing("edit");
    client.told(0, "$/progress", |progress| progress["value"]["kind"] == "begin");
    for _ in 0..0x20 {
        client.replace("a.cu", "+ EXTRA", "+ 1 + EXTRA");
    }
    assert_has(&client.settled_hover("a.cu", "k("), &["0x1021"]);
    let open = |client: &mut Client| {
        let count =
            |kind| client.log.iter().filter(|it| it["params"]["value"]["kind"] == kind).count();
        (count("begin") - count("end")).to_string()
    };
    client.until(open, |open| open == "0");
}

#[test]
fn compiles_can_be_limited_to_saving() {
    let mut client = storing("save");
    assert_has(&client.settled_hover("a.cu", "k("), &["0x1001"]);
    client.replace("a.cu", "+ EXTRA", "+ EXTRA + 0x20");
    assert_has(&client.hover("a.cu", "k("), &["stale, not compiled since", "0x1001"]);
    client.told(0, "cuhip/status", |status| status["state"] == "stale");
    client.save("a.cu");
    expect_change(&mut client, "0x1021");

    // An undo needs no compiler, and so no save.
    client.replace("a.cu", " + 0x20", "");
    expect_change(&mut client, "0x1001");
}

#[test]
fn compiles_can_be_limited_to_a_command() {
    let mut client = storing("request");
    client.replace("a.cu", "+ EXTRA", "+ EXTRA + 0x30");
    client.save("a.cu");
    assert_has(&client.hover("a.cu", "k("), &["not compiled yet", "command:cuhip.compile"]);
    client.command("cuhip.compile", "a.cu", "k(", json!({}));
    assert_has(&client.settled_hover("a.cu", "k("), &["0x1031"]);
}

#[test]
fn targets_can_be_switched_and_turned_off() {
    let mut client = storing("edit");
    client.settled_hover("a.cu", "k(");
    client.answers = vec!["gfx1030"];
    assert_eq!(client.command("cuhip.selectTargets", "a.cu", "k(", json!({})), json!(["gfx1030"]));
    let hover = client.settled_hover("a.cu", "k(");
    assert_has(&hover, &["gfx1030", "0x1001"]);
    assert_lacks(&hover, &["gfx90a"]);

    client.answers = vec!["Type", "compute_80, gfx90a"];
    client.command("cuhip.selectTargets", "a.cu", "k(", json!({}));
    assert_has(&client.settled_hover("a.cu", "k("), &["st.global.u32", "global_store_dword"]);

    client.configure(json!({"targets": []}));
    client.told(0, "cuhip/status", |status| status["state"] == "off");
    assert_has(&client.hover("a.cu", "k("), &["`targets` is empty"]);
}

/// A compiler that runs `first`, then notes its process id and never ends.
#[cfg(unix)]
fn hanging(setup: Setup, first: &str) -> Setup {
    use std::os::unix::fs::PermissionsExt;
    let (script, started) = (setup.path("hang"), setup.path("started"));
    let text = format!("#!/bin/sh\n{first}\necho $$ >> '{}'\nexec sleep 600\n", started.display());
    std::fs::write(&script, text).unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let setup = setup.option("targets", json!(["sm_80", "gfx90a"]));
    setup.variable("CUHIP_NVCC", &script).variable("CUHIP_HIPCC", &script)
}

#[cfg(target_os = "linux")]
fn running(client: &Client) -> Vec<String> {
    let started = std::fs::read_to_string(client.path("started")).unwrap_or_default();
    let is_alive =
        |id: &&str| std::fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|it| !it.is_empty());
    started.lines().filter(is_alive).map(str::to_owned).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_compiler_that_hangs_holds_up_no_request_and_ends_with_the_server() {
    let mut client = hanging(Setup::new(&[("a.cu", SAXPY)]), "").start();
    client.open("a.cu");
    client.until(|client| running(client).join(" "), |ids| !ids.is_empty());
    assert_eq!(client.diagnostics("a.cu").len(), 5);
    assert_has(&client.hover("a.cu", "saxpy("), &["compiling…"]);
    client.action("a.cu", "|cudaFree", "hipFree");
    client.close_input();
    assert!(client.exit_status().success());
    client.until(|client| running(client).join(" "), str::is_empty);
}

#[cfg(unix)]
#[test]
fn an_untrusted_workspace_runs_no_compiler_until_it_is_trusted() {
    let setup =
        hanging(Setup::new(&[("a.cu", SAXPY)]), "").plugin().option("trusted", json!(false));
    let mut client = setup.start();
    client.settings = json!({"trusted": true});
    client.open("a.cu");
    assert_eq!(client.diagnostics("a.cu").len(), 5);
    assert_has(&client.hover("a.cu", "saxpy("), &["until you trust"]);
    for command in ["cuhip.compile", "cuhip.showAssembly"] {
        let params = json!({"command": command, "arguments": [client.at("a.cu", "saxpy(")]});
        assert_has(&client.refusal("workspace/executeCommand", params), &["until you trust"]);
    }
    assert!(!client.path("started").exists());
    client.notify("cuhip/didGrantTrust", json!({}));
    client.until(|client| client.path("started").exists().to_string(), |ran| ran == "true");
}

#[cfg(target_os = "linux")]
#[test]
fn one_job_runs_at_a_time_and_an_outdated_one_is_killed() {
    let hipcc = crate::support::tool("CUHIP_HIPCC");
    let questions =
        format!("case \"$*\" in *-###*|*--version*|*probe*) exec {hipcc:?} \"$@\";; esac");
    let setup = hanging(Setup::new(&[("a.cu", SAXPY), ("b.cu", SAXPY)]), &questions);
    let mut client = setup.option("targets", json!(["gfx90a"])).option("jobs", json!(1)).start();
    let next = |client: &mut Client, old: &str| {
        let only = |client: &mut Client| {
            let ids = running(client);
            assert!(ids.len() <= 1, "{ids:?} run at once");
            ids.concat()
        };
        client.until(only, |id| !id.is_empty() && id != old)
    };
    client.open("a.cu");
    let first = next(&mut client, "");
    client.open("b.cu");
    client.replace("a.cu", "a * x[i]", "x[i]");
    let second = next(&mut client, &first);
    client.close("b.cu");
    client.replace("a.cu", "x[i] +", "x[i] -");
    next(&mut client, &second);
    client.configure(json!({"targets": []}));
    client.until(|client| running(client).concat(), str::is_empty);
}
