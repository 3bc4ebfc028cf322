//! Links and foreign files where a port writes.

use std::path::Path;
use std::process::Command;

use super::{CUDA, HIP, check_refused, link, tree, write};
use crate::support::{folder_with, port, read, run, stdout_of};

#[test]
fn a_folder_of_data_that_is_linked_into_the_copy_stays_whole() {
    let folder = folder_with(&[("cuda/a.cu", CUDA), ("cuda/data/deep/input.txt", "1 2 3\n")]);
    link(&folder, "hip/data", "../cuda/data");
    let before = tree(folder.path().join("cuda"));
    for _ in 0..2 {
        let said = port(&folder, "cuda --out hip");
        assert!(said.contains("hip/data is a link, so nothing was copied into it"), "{said}");
        assert_eq!(tree(folder.path().join("cuda")), before);
    }
    assert_eq!(read(&folder, "hip/a.cu"), HIP);
    assert_eq!(read(&folder, "hip/data/deep/input.txt"), "1 2 3\n");
}

#[test]
fn a_linked_folder_of_sources_stops_the_copy() {
    for target in ["../cuda/src", "../elsewhere", "../nowhere"] {
        let folder =
            folder_with(&[("cuda/src/a.cu", CUDA), ("cuda/b.cu", CUDA), ("elsewhere/a.cu", "")]);
        link(&folder, "hip/src", target);
        check_refused(&folder, "port cuda --out hip", "hip/src is a link");
    }
}

#[test]
fn a_link_to_the_original_gives_way_to_its_port() {
    let folder = folder_with(&[("cuda/a.cu", CUDA), ("cuda/notes", "Mine.\n")]);
    link(&folder, "hip/a.cu", "../cuda/a.cu");
    link(&folder, "hip/notes", "../cuda/notes");
    port(&folder, "cuda --out hip");
    assert_eq!([read(&folder, "cuda/a.cu"), read(&folder, "hip/a.cu")], [CUDA, HIP]);
    assert_eq!(read(&folder, "hip/notes"), "Mine.\n");
}

#[test]
fn a_link_that_is_named_becomes_a_folder_in_the_copy() {
    let folder = folder_with(&[("cuda/b.cu", CUDA), ("shared/a.cu", CUDA)]);
    link(&folder, "cuda/shared", folder.path().join("shared"));
    port(&folder, "cuda --out hip");
    assert!(folder.path().join("hip/shared").is_symlink());
    port(&folder, "cuda cuda/shared --out hip");
    assert_eq!([read(&folder, "shared/a.cu"), read(&folder, "hip/shared/a.cu")], [CUDA, HIP]);
}

#[test]
fn a_copy_never_lands_among_its_sources() {
    let folder = folder_with(&[("src/a.cu", CUDA), ("src/src/new.cu", CUDA)]);
    link(&folder, "alias", "src");
    check_refused(&folder, "port src --out .", "would land among the sources");
    check_refused(&folder, "port src --out alias", "is where the sources are");
    for _ in 0..2 {
        port(&folder, "src --out alias/hip");
    }
    assert_eq!(read(&folder, "src/hip/a.cu"), HIP);
    assert!(!folder.path().join("src/hip/hip").exists());
}

#[test]
fn the_files_of_another_project_are_not_replaced() {
    let folder = folder_with(&[
        ("README", "The top one.\n"),
        ("LICENSE", "The same.\n"),
        ("CMakeLists.txt", "add_subdirectory(src)\n"),
        ("src/README", "The sources.\n"),
        ("src/LICENSE", "The same.\n"),
        ("src/CMakeLists.txt", "project(a CUDA)\n"),
        ("src/a.cu", CUDA),
    ]);
    check_refused(&folder, "port src --out .", "README would be replaced, and no port wrote it");
    check_refused(&folder, "port src --out .", "CMakeLists.txt would be replaced");

    // Nor once the folder holds a copy, with or without a record.
    write(&folder, "a.cu", HIP);
    for _ in 0..2 {
        let said = port(&folder, "src --out .");
        assert!(said.contains("README: your file cannot be merged with the port's"), "{said}");
        assert_eq!(read(&folder, "README"), "The top one.\n");
        assert_eq!(read(&folder, "CMakeLists.txt"), "add_subdirectory(src)\n");
        write(&folder, "src/README", "The sources, anew.\n");
    }
}

#[test]
fn the_copys_own_folder_is_no_link_and_its_record_is_sound() {
    let folder = folder_with(&[("cuda/a.cu", CUDA), ("elsewhere/last-port", "Mine.\n")]);
    link(&folder, "hip/.cuhip", "../elsewhere");
    check_refused(&folder, "port cuda --out hip", ".cuhip is not a folder");
    write(&folder, "other/.cuhip/last-port", "damaged");
    check_refused(&folder, "port cuda --out other", "the record of the last port");
}

#[test]
fn links_and_includes_through_links_follow_a_rename() {
    let fresh = || {
        let folder = folder_with(&[
            ("cuhip.toml", ""),
            ("src/k.cu", CUDA),
            ("src/beside.cu", "#include \"../alias/k.cu\"\n"),
            ("src/Makefile", "A = same.cu ../alias/k.cu\n"),
            ("app/main.cpp", "#include <lib/k.cu>\n#include \"far.cu\"\n"),
        ]);
        link(&folder, "alias", "src");
        link(&folder, "include/lib", "../src");
        link(&folder, "src/same.cu", "k.cu");
        link(&folder, "app/far.cu", "../alias/same.cu");
        folder
    };
    let written = fresh();
    port(&written, "src --write --rename");
    let target = |name: &str| written.path().join(name).read_link().unwrap();
    assert_eq!(target("src/same.hip"), Path::new("k.hip"));
    // The build of a folder that is not ported still finds the file under its old name.
    assert_eq!(target("app/far.cu"), Path::new("../alias/same.hip"));
    assert_eq!(read(&written, "app/far.cu"), HIP);
    assert!(read(&written, "src/beside.hip").contains("#include \"../alias/k.hip\"\n"));
    assert_eq!(read(&written, "src/Makefile"), "A = same.hip ../alias/k.hip\n");
    assert_eq!(read(&written, "app/main.cpp"), "#include <lib/k.hip>\n#include \"far.cu\"\n");

    let (patched, diff) = (fresh(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&diff, run(&patched, "port src --rename").stdout).unwrap();
    stdout_of(Command::new("git").arg("apply").arg(diff.path()).current_dir(&patched));
    assert_eq!(tree(&patched), tree(&written));

    let copied = fresh();
    port(&copied, "src --rename --out copy");
    assert_eq!(read(&copied, "copy/same.hip"), HIP);
}
