//! Which files the commands take, and what they say when they find none or cannot read the flags.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{cuhip, folder_with, run, stderr, stdout_of};

const CUDA: &str = "cudaError_t a;\n";

fn git(folder: impl AsRef<Path>, arguments: &str) {
    let identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
    stdout_of(Command::new("git").args(identity).args(arguments.split(' ')).current_dir(folder));
}

/// The sources that a port of this path would change.
fn taken(folder: impl AsRef<Path>, path: &str) -> Vec<String> {
    let said = String::from_utf8(run(folder, &format!("port {path} --check")).stdout).unwrap();
    said.lines().filter_map(|line| Some(line.strip_suffix(" needs porting")?.to_owned())).collect()
}

#[test]
fn patterns_above_the_project_hide_nothing() {
    let folder = folder_with(&[
        (".gitignore", "*\n"),
        ("repository/a.cu", CUDA),
        ("repository/.gitignore", "made.cu\nvendor/\n"),
        ("repository/made.cu", CUDA),
        ("repository/vendor/v.cu", CUDA),
        ("unpacked/a.cu", CUDA),
    ]);
    git(folder.path().join("repository"), "init -q");
    for _ in ["in no repository", "in one for the home folder"] {
        assert_eq!(taken(folder.path().join("repository"), "."), ["a.cu"]);
        assert_eq!(taken(folder.path().join("unpacked"), "."), ["a.cu"]);
        git(&folder, "init -q");
    }
    assert_eq!(taken(folder.path().join("repository"), "vendor"), ["vendor/v.cu"]);
}

#[test]
fn a_tracked_file_counts_though_it_matches_a_pattern() {
    for format in ["sha1", "sha256"] {
        let folder = folder_with(&[
            ("main/.gitignore", "*.cu\nbuild/\n"),
            ("main/.ignore", "theirs.cu\n"),
            ("main/tracked.cu", CUDA),
            ("main/theirs.cu", CUDA),
            ("main/excluded.cuh", CUDA),
            ("main/build/deep/tracked.cuh", CUDA),
        ]);
        let main = folder.path().join("main");
        git(&main, &format!("init -q --object-format={format}"));
        git(&main, "add -f .");
        git(&main, "commit -qm first");
        git(&main, "worktree add -q ../linked");
        git(&main, "update-index --index-version 4");
        std::fs::create_dir_all(main.join(".git/info")).unwrap();
        std::fs::write(main.join(".git/info/exclude"), "ex*\n").unwrap();
        for tree in [main, folder.path().join("linked")] {
            for untracked in ["made.cu", "build/deep/made.cuh", "extra.cuh"] {
                std::fs::write(tree.join(untracked), CUDA).unwrap();
            }
            assert_eq!(taken(&tree, "."), ["build/deep/tracked.cuh", "excluded.cuh", "tracked.cu"]);
            assert_eq!(taken(&tree, "build"), ["build/deep/tracked.cuh"]);
        }
    }
}

#[test]
fn a_nested_repository_has_only_its_own_patterns() {
    let folder = folder_with(&[(".gitignore", "*.cu\n"), ("a.cu", CUDA), ("lib/b.cu", CUDA)]);
    git(&folder, "init -q");
    git(folder.path().join("lib"), "init -q");
    assert_eq!(taken(&folder, "."), ["lib/b.cu"]);
}

#[test]
fn environments_and_build_folders_are_passed_over_and_named() {
    let folder = folder_with(&[
        ("a.cu", CUDA),
        ("venv/pyvenv.cfg", ""),
        ("venv/include/cuda_fp16.h", CUDA),
        ("conda/conda-meta/history", ""),
        ("conda/include/cuda.h", CUDA),
        ("lib/python3.12/site-packages/nvidia/cuda.h", CUDA),
        ("out/CMakeCache.txt", ""),
        ("out/_deps/lib-src/b.cu", CUDA),
        ("in-source/CMakeLists.txt", ""),
        ("in-source/CMakeCache.txt", ""),
        ("in-source/c.cu", CUDA),
        ("in-source/CMakeFiles/3.25/CompilerIdCUDA/id.cu", CUDA),
    ]);
    assert_eq!(taken(&folder, "."), ["a.cu", "in-source/c.cu"]);
    let said = stderr(&run(&folder, "check"));
    assert!(said.contains("skipped: ./venv is a virtual environment\n"), "{said}");
    assert!(said.contains("skipped: ./out is a build folder of CMake's\n"), "{said}");
    assert_eq!(taken(&folder, "out/_deps"), ["out/_deps/lib-src/b.cu"]);
}

#[test]
fn finding_no_file_is_said_by_every_command() {
    let folder =
        folder_with(&[("src/notes.txt", ""), ("src/made.cu", CUDA), ("src/.gitignore", "made.cu")]);
    for command in
        ["check src", "check src --format json", "port src", "port src --write", "report src"]
    {
        let said = stderr(&run(&folder, command));
        assert!(said.contains("found no source or build file in src."), "{command}: {said}");
    }
}

#[test]
fn a_broken_database_is_reported_once_by_every_command_that_reads_it() {
    let commands = [
        "check",
        "check --format json --target gfx90a",
        "port . --check",
        "report",
        "port -",
        "asm a.cu",
        "doctor",
    ];
    let folder =
        folder_with(&[("a.cu", CUDA), ("b.cu", CUDA), ("build/compile_commands.json", "[{")]);
    for command in commands {
        let mut run = cuhip();
        let output = run
            .args(command.split(' '))
            .current_dir(&folder)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let said = stderr(&output) + &String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            said.matches("compile_commands.json: EOF while parsing").count(),
            1,
            "{command}: {said}"
        );
    }
}
