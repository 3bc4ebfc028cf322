//! Servers with the real compilers, on a cache that is shared, damaged, small, full or read-only.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::lsp::client::{Client, Setup};
use crate::lsp::{assert_has, assert_lacks};
use crate::support::{NO_COMPILERS, cuhip, stdout_of};

const KERNEL: &str = "__global__ void k(int* p) { *p = 0x1000; }\n";

fn setup(cache: &Path) -> Setup {
    (Setup::new(&[("a.cu", KERNEL)]).compiling())
        .option("targets", json!(["compute_80", "gfx90a"]))
        .variable("CUHIP_CACHE_DIR", cache)
}

/// Both vendors' code must be current, and store this number.
fn expect(client: &mut Client, file: &str, number: u32) {
    let hover = client.settled_hover(file, "k(");
    assert_has(&hover, &[&format!(", {number}\n"), &format!(", {number:#x}")]);
    assert_lacks(&hover, &["stale", "failed"]);
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache.join("compiled")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// cuhip in a world where a folder is a small disk, which `prepare` may fill or remount.
/// Permissions would not do, as they do not hold for root.
pub(super) fn on_its_own_disk(folder: &Path, prepare: &str) -> Command {
    let script = format!(r#"mount -t tmpfs -o size=64k none "$0" && {prepare}; exec "$@""#);
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-ec", &script]);
    command.arg(folder).arg(cuhip().get_program()).envs(NO_COMPILERS);
    command
}

#[test]
fn two_servers_share_a_cache_that_is_cleaned_and_damaged_under_them() {
    let cache = tempfile::tempdir().unwrap();
    let mut clients = [(); 2].map(|()| setup(cache.path()).start());
    // One path for both, so that they want the same entries at the same time.
    let file = clients[0].uri("a.cu");
    clients.iter_mut().for_each(|client| client.open(&file));
    clients.iter_mut().for_each(|client| expect(client, &file, 0x1000));

    for (client, new) in clients.iter_mut().zip(["0x1000 + 1", "0x1000 + 2"]) {
        client.replace(&file, "0x1000", new);
    }
    let clean_and_hover = |client: &mut Client| {
        stdout_of(cuhip().args(["cache", "clean"]).env("CUHIP_CACHE_DIR", cache.path()));
        client.hover(&file, "k(")
    };
    clients[0].until(clean_and_hover, |hover| !hover.contains("compiling…"));
    expect(&mut clients[0], &file, 0x1001);
    expect(&mut clients[1], &file, 0x1002);

    clients[0].replace(&file, "+ 1", "+ 3");
    expect(&mut clients[0], &file, 0x1003);
    for entry in entries(cache.path()) {
        let mut bytes = fs::read(&entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    clients[1].replace(&file, "+ 2", "+ 3");
    expect(&mut clients[1], &file, 0x1003);
    let is_half_written = |path: &PathBuf| path.file_stem().unwrap() == "new";
    assert!(!entries(cache.path()).iter().any(is_half_written));
}

#[test]
fn a_full_or_read_only_cache_costs_no_hover_and_no_listing() {
    let full = r#"mkdir "$0/compiled" "$0/views" && head -c 64k /dev/zero > "$0/filling""#;
    let read_only = r#"mkdir "$0/compiled" "$0/views" && mount -o remount,bind,ro "$0""#;
    for (prepare, cause) in [(full, "No space left"), (read_only, "Read-only file system")] {
        let cache = tempfile::tempdir().unwrap();
        let mut client = setup(cache.path()).start_as(on_its_own_disk(cache.path(), prepare));
        client.open("a.cu");
        expect(&mut client, "a.cu", 0x1000);
        client.command("cuhip.showAssembly", "a.cu", "k(", json!({"target": "gfx90a"}));
        let shown = client.told(0, "window/showDocument", |_| true);
        let listing = shown["uri"].as_str().unwrap();
        client.open(listing);
        assert_has(&client.text(listing), &["0x1000"]);

        let mut doctor = on_its_own_disk(cache.path(), prepare);
        doctor.arg("doctor").env("CUHIP_CACHE_DIR", cache.path());
        assert_has(&stdout_of(&mut doctor), &["PROBLEM  cache    cannot write to", cause]);
    }
}

#[test]
fn a_cache_that_is_over_its_limit_shrinks_to_it() {
    let cache = tempfile::tempdir().unwrap();
    fs::create_dir(cache.path().join("compiled")).unwrap();
    for number in 0..30 {
        fs::write(cache.path().join(format!("compiled/{number:032x}")), [0; 100_000]).unwrap();
    }
    let mut client = setup(cache.path()).variable("CUHIP_CACHE_MB", "1").start();
    client.open("a.cu");
    expect(&mut client, "a.cu", 0x1000);
    let sizes = entries(cache.path()).into_iter().flat_map(|entry| entry.metadata());
    let bytes: u64 = sizes.map(|metadata| metadata.len()).sum();
    assert!((1..=1 << 20).contains(&bytes), "{bytes}");
}
