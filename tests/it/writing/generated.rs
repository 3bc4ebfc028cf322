//! The files that cuhip generates: where they may be written, and what happens when they are gone.

use std::fs;

use super::{CUDA, VOTE, WARP, check_refused, link, tree, write};
use crate::support::{folder_with, port, project, read, run};

const NATIVE: &str = "__global__ void k(int* x) {
  for (int s = warpSize / 2; s; s /= 2) *x += __shfl_down_sync(0xffffffff, *x, s);
}\n";

#[test]
fn a_link_in_the_place_of_a_generated_file_is_not_followed() {
    for (name, target, options) in [
        ("cuhip_compat.h", "../outside/mine.h", ""),
        ("cuhip_compat.h", "../outside/cuhip_compat.h", ""),
        ("cuhip_compat.h", "../outside/not-there.h", ""),
        ("cuhip_compat.h", ".git/config", ""),
        ("cuhip.cmake", "../outside/mine.h", ""),
        ("cuhip_include", "../outside", " --single-source"),
        ("cuhip_include", "include", " --single-source"),
        ("cuhip_include/cuda_runtime.h", "../../outside/mine.h", " --single-source"),
    ] {
        let folder = folder_with(&[
            ("clone/.git/config", ""),
            ("clone/a.cu", WARP),
            ("clone/CMakeLists.txt", "project(a CUDA)\n"),
            ("clone/include/a.h", ""),
            ("outside/mine.h", "int mine;\n"),
            ("outside/cuhip_compat.h", ""),
        ]);
        link(&folder, &format!("clone/{name}"), target);
        let cause = format!("{name} is a link to {target}");
        check_refused(&folder, &format!("port clone --write{options}"), &cause);
    }
}

#[test]
fn two_folders_may_share_one_header_by_a_link() {
    let folder = folder_with(&[("cuhip.toml", ""), ("a/w.cu", WARP), ("b/v.cu", VOTE)]);
    port(&folder, "a --write");
    link(&folder, "b/cuhip_compat.h", "../a/cuhip_compat.h");
    port(&folder, "b --write");
    assert!(folder.path().join("b/cuhip_compat.h").is_symlink());
    assert!(read(&folder, "a/cuhip_compat.h").contains("cuhip_any_sync"));
}

#[test]
fn a_persons_file_with_the_name_of_a_generated_one_stays() {
    for (name, text, options) in [
        ("cuhip_compat.h", "#define MINE 1\n", "--write"),
        ("cuhip_compat.h", "\0binary", "--write"),
        ("cuhip_compat.h", "#define MINE 1\n", "--out hip"),
        ("cuhip_include/cuda_runtime.h", "#define MINE 1\n", "--write --single-source"),
    ] {
        let folder = folder_with(&[("a.cu", WARP), (name, text)]);
        check_refused(&folder, &format!("port . {options}"), "another file has that name");
    }
}

#[test]
fn lines_that_a_person_added_to_a_generated_file_are_kept() {
    for (name, options) in
        [("cuhip_compat.h", ""), ("cuhip_include/cuhip_names.h", " --single-source")]
    {
        let folder = folder_with(&[("a.cu", WARP), ("c.cu", CUDA)]);
        let again = || port(&folder, &format!(". --write{options}"));
        again();
        write(&folder, "b.cu", VOTE);
        fs::remove_file(folder.path().join("c.cu")).unwrap();
        assert!(!again().contains(".orig"));

        let edited = read(&folder, name) + "#define MINE 1\n";
        write(&folder, name, &edited);
        write(&folder, "d.cu", WARP.replace("down", "xor"));
        let said = again();
        assert!(said.contains(&format!("is kept as {name}.orig")), "{said}");
        assert_eq!(read(&folder, &format!("{name}.orig")), edited);
    }
}

/// The check fails on the loss, and a port gives back the same tree.
#[track_caller]
fn check_written_again(folder: &tempfile::TempDir, ported: &str, lose: impl Fn(), finding: &str) {
    let before = tree(folder);
    lose();
    let checked = run(folder, "check --format github");
    let said = String::from_utf8_lossy(&checked.stdout);
    assert!(checked.status.code() == Some(1) && said.contains(finding), "{said}");
    assert_eq!(run(folder, "port . --check").status.code(), Some(1));
    let said = port(folder, &format!("{ported} --write"));
    assert!(said.contains("Wrote the missing files of"), "{said}");
    assert_eq!(tree(folder), before);
}

#[test]
fn a_missing_header_is_reported_and_written_again_for_the_same_warps() {
    for (text, options) in
        [(WARP, ""), (NATIVE, ""), (NATIVE, " --warp 32"), (WARP, " --warp native")]
    {
        let folder = folder_with(&[("cuhip.toml", ""), ("a/deep/k.cu", text), ("b/k.cu", text)]);
        port(&folder, &format!("a --write{options}"));
        port(&folder, &format!("b --write{options}"));
        for (header, ported) in [("a/cuhip_compat.h", "a/deep"), ("b/cuhip_compat.h", ".")] {
            let remove = || fs::remove_file(folder.path().join(header)).unwrap();
            check_written_again(&folder, ported, remove, "cuhip_compat.h` is missing");
        }
        let empty = || write(&folder, "a/cuhip_compat.h", "");
        check_written_again(&folder, ".", empty, "missing-generated-file");
    }
}

#[test]
fn a_header_that_lacks_a_function_in_use_gets_it() {
    let folder = folder_with(&[("a.cu", WARP)]);
    port(&folder, ". --write");
    write(&folder, "a.cu", read(&folder, "a.cu") + &VOTE.replace("__any", "cuhip_any"));
    let said = String::from_utf8(run(&folder, "check").stdout).unwrap();
    assert!(said.contains("`cuhip_compat.h` lacks `cuhip_any_sync`"), "{said}");
    port(&folder, ". --write");
    assert!(run(&folder, "check").status.success());
}

#[test]
fn a_header_that_was_moved_to_an_include_folder_is_found() {
    let folder = folder_with(&[("cuhip.toml", ""), ("src/a.cu", WARP), ("include/a.h", "")]);
    port(&folder, "src --write");
    let [old, new] = ["src", "include"].map(|it| folder.path().join(it).join("cuhip_compat.h"));
    fs::rename(old, new).unwrap();
    assert!(run(&folder, "port . --check").status.success());
}

#[test]
fn a_missing_module_or_folder_of_headers_is_reported_and_written_again() {
    for (name, options, lost) in [
        ("cmake", "", &["cuhip.cmake"][..]),
        ("find_cuda", "", &["cuhip.cmake"]),
        ("cmake", " --single-source", &["cuhip.cmake", "cuhip_include"]),
        ("find_cuda", " --single-source", &["cuhip.cmake"]),
        ("make", " --single-source", &["cuhip_include"]),
        ("make", " --single-source", &["cuhip_include/cuda_runtime.h"]),
    ] {
        let folder = project(name);
        port(&folder, &format!(". --write{options}"));
        let remove = || {
            for path in lost.iter().map(|name| folder.path().join(name)) {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
            }
        };
        check_written_again(&folder, ".", remove, "missing-generated-file");
    }
}
