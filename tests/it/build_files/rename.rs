//! `cuhip port --rename`.

use std::path::Path;
use std::process::Command;

use super::{port, project, read, run};
use crate::support::{folder_with, stderr, stdout_of};

fn assert_same(one: &Path, other: &Path) {
    stdout_of(Command::new("diff").args(["-r", "--exclude=.cuhip"]).args([one, other]));
}

#[test]
fn the_diff_the_copy_and_the_port_in_place_agree() {
    let fresh = || {
        let folder = project("make");
        std::fs::write(folder.path().join("src/no change é.cu"), "int a;\n").unwrap();
        std::fs::write(
            folder.path().join("src/warp.cu"),
            "__global__ void k() { __syncwarp(); }\n",
        )
        .unwrap();
        folder
    };
    let (written, original, copy) = (fresh(), fresh(), tempfile::tempdir().unwrap());
    let options = "--rename --hip-version 5.7";
    assert!(port(&written, &format!(". --write {options}")).contains("Renamed 6 .cu files"));
    assert!(read(&written, "lib/count.hip").contains("#include \"kernels.hip\""));
    assert!(read(&written, "lib/Makefile").contains("%.o: %.hip bins.h"));

    port(&original, &format!(". {options} --out {}", copy.path().display()));
    assert_same(written.path(), copy.path());

    // git counts the paths of a rename from the top of the repository, wherever it is run.
    for is_in_repository in [false, true] {
        let top = tempfile::tempdir().unwrap();
        let below = top.path().join("below");
        std::fs::rename(fresh().keep(), &below).unwrap();
        if is_in_repository {
            stdout_of(Command::new("git").args(["init", "-q"]).current_dir(&top));
        }
        std::fs::write(top.path().join("diff"), run(&below, &format!("port . {options}")).stdout)
            .unwrap();
        stdout_of(Command::new("git").args(["apply", "../diff"]).current_dir(&below));
        assert_same(written.path(), &below);
    }
}

#[test]
fn a_name_that_is_taken_stops_the_port_before_any_change() {
    let folder = folder_with(&[
        ("a.cu", "cudaError_t a;\n"),
        ("b.cu", "int b;\n"),
        ("b.hip", "int mine;\n"),
    ]);
    let output = run(&folder, "port . --write --rename");
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("b.hip already exists"), "{}", stderr(&output));
    assert_eq!(
        [read(&folder, "a.cu"), read(&folder, "b.hip")],
        ["cudaError_t a;\n", "int mine;\n"]
    );
}

#[test]
fn one_file_is_mended_everywhere_and_a_pattern_or_a_string_is_reported() {
    let folder = folder_with(&[
        ("cuhip.toml", ""),
        ("Makefile", "A = src/a.cu src/b.cu other/a.cu\n%.o: %.cu\n"),
        ("src/a.cu", "int a;\n"),
        ("src/b.cu", "#include \"a.cu\"\nconst char *b = \"a.cu\"; // \"a.cu\"\n"),
        ("other/a.cu", "int other;\n"),
        ("other/c.cpp", "#include \"a.cu\"\n"),
    ]);
    let summary = port(&folder, "src/a.cu --write --rename");
    assert_eq!(read(&folder, "Makefile"), "A = src/a.hip src/b.cu other/a.cu\n%.o: %.cu\n");
    assert_eq!(
        read(&folder, "src/b.cu"),
        "#include \"a.hip\"\nconst char *b = \"a.cu\"; // \"a.cu\"\n"
    );
    assert_eq!(read(&folder, "other/c.cpp"), "#include \"a.cu\"\n");
    assert!(summary.contains("Makefile:2: this pattern still says `.cu`"), "{summary}");
    assert!(summary.contains("src/b.cu:2: this string may name"), "{summary}");
}

#[test]
fn it_does_not_go_with_what_needs_cu_files() {
    let folder = project("cmake");
    for options in ["--single-source", "--to cuda"] {
        assert_eq!(
            run(&folder, &format!("port . --write --rename {options}")).status.code(),
            Some(2)
        );
    }
    port(&folder, ". --write --single-source");
    assert_eq!(run(&folder, "port . --write --rename").status.code(), Some(2));
    assert!(folder.path().join("app/heat.cu").exists());
}
