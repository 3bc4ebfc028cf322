//! `--out` again, after upstream has moved on and the copy has been mended by hand.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use tempfile::TempDir;

use super::{CUDA, HIP, VOTE, WARP, link, tree, write};
use crate::support::{cuhip, folder_with, port, read, state_of_tree};

const FIRST: &str =
    "#include <cuda_runtime.h>\nint block = 32;\n\nint grid = 1;\n\nvoid f() { cudaFree(0); }\n";
const AGAIN: &str = "cuda --out hip";

fn ported_once() -> TempDir {
    let folder = folder_with(&[
        ("cuda/a.cu", FIRST),
        ("cuda/notes", "one\n\ntwo\n"),
        ("cuda/data", "\x001"),
    ]);
    port(&folder, AGAIN);
    folder
}

fn edit(folder: &TempDir, name: &str, old: &str, new: &str) {
    assert!(read(folder, name).contains(old), "{name}");
    write(folder, name, read(folder, name).replace(old, new));
}

#[test]
fn hand_fixes_and_upstreams_changes_are_both_kept() {
    let folder = ported_once();
    edit(&folder, "hip/a.cu", "block = 32", "block = 64");
    edit(&folder, "hip/notes", "one", "mine");
    write(&folder, "hip/own.h", "int own;\n");
    fs::set_permissions(folder.path().join("hip/notes"), fs::Permissions::from_mode(0o755))
        .unwrap();

    let before = state_of_tree(&folder.path().join("hip"));
    port(&folder, AGAIN);
    assert_eq!(state_of_tree(&folder.path().join("hip")), before, "an idle run writes nothing");

    for (old, new) in [("cudaFree(0)", "cudaDeviceReset()"), ("grid = 1", "grid = 2")] {
        edit(&folder, "cuda/a.cu", old, new);
        write(&folder, "cuda/notes", read(&folder, "cuda/notes") + "more\n");
        let said = port(&folder, AGAIN);
        assert!(said.contains("Merged your changes to hip/a.cu with the new port."), "{said}");
    }
    assert_eq!(
        read(&folder, "hip/a.cu"),
        "#include <hip/hip_runtime.h>\nint block = 64;\n\nint grid = 2;\n\nvoid f() { hipDeviceReset(); }\n"
    );
    assert_eq!(read(&folder, "hip/notes"), "mine\n\ntwo\nmore\nmore\n");
    assert_eq!(read(&folder, "hip/own.h"), "int own;\n");
    assert_eq!(
        folder.path().join("hip/notes").metadata().unwrap().permissions().mode() & 0o777,
        0o755
    );
}

#[test]
fn a_conflict_is_marked_and_named_until_it_is_resolved() {
    let folder = ported_once();
    edit(&folder, "hip/a.cu", "block = 32", "block = 64");
    edit(&folder, "cuda/a.cu", "block = 32", "block = 128");
    let marked = "<<<<<<< your changes\nint block = 64;\n=======\nint block = 128;\n>>>>>>> cuhip's new port\n";
    for _ in 0..2 {
        let said = port(&folder, AGAIN);
        assert!(said.contains("hip/a.cu:2: your changes and the new port conflict"), "{said}");
        assert_eq!(read(&folder, "hip/a.cu").matches("<<<<<<<").count(), 1);
        write(&folder, "cuda/a.cu", read(&folder, "cuda/a.cu") + "// more\n");
    }
    edit(&folder, "hip/a.cu", marked, "int block = 256;\n");
    assert!(!port(&folder, AGAIN).contains("onflict"));
    let merged = read(&folder, "hip/a.cu");
    assert!(
        merged.contains("block = 256") && merged.ends_with("}\n// more\n// more\n"),
        "{merged}"
    );
}

#[test]
fn what_cannot_be_merged_stays_and_the_ports_version_is_set_aside() {
    let folder = ported_once();
    for (name, ours, theirs) in
        [("data", "\0mine", "\0theirs"), ("new.h", "hipError_t mine;\n", "int theirs;\n")]
    {
        write(&folder, &format!("hip/{name}"), ours);
        write(&folder, &format!("cuda/{name}"), theirs);
        let aside = format!("hip/.cuhip/unmerged/{name}.new");
        for _ in 0..2 {
            assert!(port(&folder, AGAIN).contains(&aside));
        }
        assert_eq!(read(&folder, &aside), theirs);
        fs::remove_file(folder.path().join(aside)).unwrap();
        assert!(!port(&folder, AGAIN).contains("onflict"));
        assert_eq!(read(&folder, &format!("hip/{name}")), ours);
    }
}

#[test]
fn a_file_that_upstream_removes_goes_unless_it_has_hand_fixes() {
    let folder = ported_once();
    write(&folder, "cuda/old/b.cu", CUDA);
    port(&folder, AGAIN);
    edit(&folder, "hip/a.cu", "block = 32", "block = 64");
    fs::remove_file(folder.path().join("cuda/a.cu")).unwrap();
    fs::remove_dir_all(folder.path().join("cuda/old")).unwrap();
    link(&folder, "cuda/old", "notes");
    let said = port(&folder, AGAIN);
    assert!(said.contains("hip/a.cu: this file is no longer part of the port"), "{said}");
    assert!(said.contains("It is kept as hip/.cuhip/replaced/old/b.cu.orig"), "{said}");
    assert!(read(&folder, "hip/a.cu").contains("block = 64"));
    assert_eq!(read(&folder, "hip/.cuhip/replaced/old/b.cu.orig"), HIP);
    assert!(folder.path().join("hip/old").is_symlink());
}

#[test]
fn a_file_that_is_deleted_from_the_copy_is_written_again() {
    let folder = folder_with(&[("cuda/a.cu", WARP)]);
    port(&folder, AGAIN);
    let before = tree(&folder);
    for name in ["hip/a.cu", "hip/cuhip_compat.h"] {
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    port(&folder, AGAIN);
    assert_eq!(tree(&folder), before);
}

/// The first release wrote the same files, and no record.
#[test]
fn in_a_copy_with_no_record_what_is_replaced_is_kept() {
    let folder = ported_once();
    fs::remove_dir_all(folder.path().join("hip/.cuhip")).unwrap();
    edit(&folder, "hip/a.cu", "block = 32", "block = 64");
    edit(&folder, "cuda/notes", "two", "three");
    let mended = read(&folder, "hip/a.cu");

    let said = port(&folder, AGAIN);
    assert!(said.contains("It is kept as hip/.cuhip/replaced/a.cu.orig."), "{said}");
    assert_eq!(read(&folder, "hip/.cuhip/replaced/a.cu.orig"), mended);
    assert!(read(&folder, "hip/a.cu").contains("block = 32"));
    assert_eq!(read(&folder, "hip/notes"), "one\n\nthree\n");
    assert!(!folder.path().join("hip/.cuhip/replaced/data.orig").exists());

    write(&folder, "hip/a.cu", &mended);
    assert!(!port(&folder, AGAIN).contains("Replaced"));
    assert_eq!(read(&folder, "hip/a.cu"), mended);
}

#[test]
fn a_copy_merges_after_it_has_been_moved_with_another_upstream_folder() {
    let folder = ported_once();
    edit(&folder, "hip/a.cu", "block = 32", "block = 64");
    fs::rename(folder.path().join("hip"), folder.path().join("moved")).unwrap();
    write(&folder, "cuda-2.0/a.cu", FIRST.replace("grid = 1", "grid = 2"));
    port(&folder, "cuda-2.0 --out moved");
    assert!(read(&folder, "moved/a.cu").contains("block = 64;\n\nint grid = 2"));
}

#[test]
fn a_parallel_build_may_port_each_file_into_one_folder() {
    let texts = [WARP, VOTE, CUDA, &WARP.replace("down", "xor")].map(str::to_owned);
    let names = ["cuda/a.cu", "cuda/b.cu", "cuda/c.cu", "cuda/d.cu"];
    let folder = folder_with(&Vec::from_iter(names.into_iter().zip(texts)));
    let start = |name| {
        cuhip()
            .args(["port", name, "--out", "hip"])
            .current_dir(&folder)
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in names.map(start) {
        assert!(child.wait().unwrap().success());
    }
    let header = read(&folder, "hip/cuhip_compat.h");
    assert!(
        ["shfl_down", "any", "shfl_xor"]
            .iter()
            .all(|it| header.contains(&format!("cuhip_{it}_sync(")))
    );
    write(&folder, "hip/c.cu", format!("{HIP}// mine\n"));
    port(&folder, AGAIN);
    assert_eq!(read(&folder, "hip/c.cu"), format!("{HIP}// mine\n"));
}
