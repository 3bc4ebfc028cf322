//! What a user of the editor sees when a compiler misbehaves, or the server is killed.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use serde_json::json;

use super::faults::{HANG, assert_nothing_is_left, fake, wait_until};
use crate::lsp::assert_has;
use crate::lsp::client::{Client, Setup};
use crate::support::{script, tool};

const KERNEL: &str = "__global__ void k(int* p) { *p = 1000; }\n";

/// A server with this nvcc and no hipcc, whose cache and temporary files are in `outside`.
fn setup(nvcc: &Path, outside: &Path) -> Setup {
    fs::create_dir_all(outside.join("tmp")).unwrap();
    (Setup::new(&[("a.cu", KERNEL)]).option("targets", json!(["compute_80"])))
        .variable("CUHIP_NVCC", nvcc)
        .variable("CUHIP_CACHE_DIR", outside.join("cache"))
        .variable("TMPDIR", outside.join("tmp"))
}

fn opened(setup: Setup) -> Client {
    let mut client = setup.start();
    client.open("a.cu");
    client
}

fn hover_after_an_edit(client: &mut Client) -> String {
    client.replace("a.cu", "= 1000", "= 1000 + 1");
    client.settled_hover("a.cu", "k(")
}

fn real_nvcc() -> String {
    format!("exec '{}' \"$@\"", tool("CUHIP_NVCC").display())
}

fn temporary_files(outside: &Path) -> usize {
    fs::read_dir(outside.join("tmp")).unwrap().count()
}

#[test]
fn each_fault_is_named_in_the_hover_and_the_next_edit_recovers() {
    let outside = tempfile::tempdir().unwrap();
    let outside = outside.path();
    let nvcc = script(&outside.join("nvcc"), &real_nvcc());
    let mut client = opened(setup(&nvcc, outside));
    assert_has(&client.settled_hover("a.cu", "k("), &["st.global", "1000"]);

    for (fault, message) in
        [("kill -SEGV $$", "nvcc crashed (signal: 11"), ("yes >&2", "nvcc printed too much")]
    {
        fake(outside, fault);
        assert_has(&hover_after_an_edit(&mut client), &["stale", message]);
    }
    fs::remove_file(&nvcc).unwrap();
    assert_has(
        &hover_after_an_edit(&mut client),
        &["stale", "nvcc is no longer at", "put it back"],
    );

    script(&nvcc, &real_nvcc());
    let hover = hover_after_an_edit(&mut client);
    assert!(hover.contains("1004") && !hover.contains("stale"), "{hover}");
    assert_eq!(temporary_files(outside), 0);
}

#[test]
fn a_compiler_that_an_upgrade_moved_is_found_again() {
    let outside = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| outside.path().join(name));
    script(&old.join("nvcc"), &real_nvcc());
    let path = format!("{}:{}:/usr/bin:/bin", old.display(), new.display());
    let mut client = opened(setup("".as_ref(), outside.path()).variable("PATH", path));
    assert_has(&client.settled_hover("a.cu", "k("), &["1000"]);
    fs::rename(old, new).unwrap();
    assert_has(&hover_after_an_edit(&mut client), &["1001"]);
}

#[test]
fn a_compiler_that_hangs_is_stopped_and_named() {
    let outside = tempfile::tempdir().unwrap();
    let setup = setup(&fake(outside.path(), HANG), outside.path());
    let mut client = opened(setup.variable("CUHIP_COMPILE_TIMEOUT", "2"));
    assert_has(&client.settled_hover("a.cu", "k("), &["did not finish in 2 s and was stopped"]);
    assert_eq!(temporary_files(outside.path()), 0);
}

#[test]
fn a_compile_runs_at_low_priority_and_ends_with_a_killed_server() {
    let outside = tempfile::tempdir().unwrap();
    let outside = outside.path();
    let mut client = opened(setup(&fake(outside, HANG), outside));
    client.until(|_| outside.join("started").exists().to_string(), |ran| ran == "true");
    let niceness = |id: &str| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(16).unwrap().parse::<i32>().unwrap()
    };
    let started = fs::read_to_string(outside.join("started")).unwrap();
    wait_until("both yield", || started.lines().take(2).all(|id| niceness(id) >= 5));

    client.kill();
    assert_nothing_is_left(outside);
    assert_eq!(temporary_files(outside), 0);
}

/// VS Code ends a server that does not answer by killing each process below it.
#[test]
fn what_a_server_killed_with_its_helpers_left_goes_with_the_next() {
    let outside = tempfile::tempdir().unwrap();
    let outside = outside.path();
    let mut client = opened(setup(&fake(outside, HANG), outside));
    client.until(|_| outside.join("started").exists().to_string(), |ran| ran == "true");
    let started = fs::read_to_string(outside.join("started")).unwrap();
    let [compiler, _, job] = started.lines().collect::<Vec<_>>()[..] else { panic!("{started}") };
    // Stopped first, the server cannot tidy up when it sees its compiler die.
    let kill = r#"group() { cut -d' ' -f5 /proc/$1/stat; }
        [ $(group $1) != $(group $0) ] && kill -STOP $0 && kill -KILL -$(group $1) $0"#;
    let ids = [&client.process_id().to_string(), compiler];
    assert!(Command::new("sh").args(["-c", kill]).args(ids).status().unwrap().success());
    client.exit_status();
    fs::File::open(job).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    let mut next = opened(setup(&tool("CUHIP_NVCC"), outside));
    assert_has(&next.settled_hover("a.cu", "k("), &["1000"]);
    assert_nothing_is_left(outside);
}
