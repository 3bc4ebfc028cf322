//! `cuhip asm` on files that the real compilers built.

mod amd;
mod comparing;
mod damage;
mod nvidia;
mod peers;
mod properties;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use serde_json::Value;

use crate::support::{compilers, cuhip, stderr, stdout_of, test_file, tools};

/// One of the files that `build.sh` makes with nvcc.
fn nvidia(name: &str) -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| build("nvidia", &tools(["CUHIP_NVCC", "CUHIP_TEST_NVCC13"]))).join(name)
}

fn amd(name: &str) -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let needed = ["CUHIP_HIPCC", "CUHIP_TEST_HIPCC57", "CUHIP_TEST_IN_ROCM"];
    FOLDER.get_or_init(|| build("amd", &tools(needed))).join(name)
}

fn build(vendor: &str, tools: &[(&str, PathBuf)]) -> PathBuf {
    let folder = built_folder(vendor);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    let mut shell = Command::new("sh");
    shell.arg(fixture("build.sh")).arg(vendor).envs(tools.iter().cloned());
    stdout_of(shell.current_dir(&folder));
    folder
}

fn built_folder(vendor: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("built").join(vendor)
}

fn fixture(name: &str) -> PathBuf {
    test_file("fixtures/artifact").join(name)
}

/// A file of `build.sh` comes with its compiler, beside which cuhip finds the disassembler.
fn asm(file: &Path, arguments: &str) -> Command {
    let mut command = cuhip();
    for (vendor, compiler) in [("nvidia", "CUHIP_NVCC"), ("amd", "CUHIP_HIPCC")] {
        if file.starts_with(built_folder(vendor)) {
            command.envs(tools([compiler]));
        }
    }
    command.arg("asm").arg(file).args(arguments.split_whitespace());
    command
}

/// For what must need no vendor's program.
fn with_no_tools(command: &mut Command) -> &mut Command {
    let variables = ["CUHIP_NVCC", "CUHIP_HIPCC", "CUHIP_NVDISASM", "CUHIP_LLVM_OBJDUMP", "PATH"];
    command.envs(variables.map(|name| (name, "/none")))
}

fn json(command: &mut Command) -> Vec<Value> {
    serde_json::from_str(&stdout_of(command.arg("--format=json"))).unwrap()
}

fn list(file: &Path) -> Vec<Value> {
    json(with_no_tools(&mut asm(file, "--list")))
}

fn column<'a>(objects: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<&'a str> {
    objects.into_iter().map(|object| object[key].as_str().unwrap_or_default()).collect()
}

fn instructions(kernel: &Value) -> &[Value] {
    kernel["instructions"].as_array().unwrap()
}

/// A file with these bytes, whose name says nothing of them.
fn file_with(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

#[track_caller]
fn assert_ends(command: &mut Command, status: i32, message: &str) -> Output {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {}", stderr(&output));
    assert!(stderr(&output).contains(message), "{command:?}: {}", stderr(&output));
    output
}

/// `twice` is on line 6 of kernels.cu, and `scale` calls it on line 12.
#[track_caller]
fn assert_twice_is_inlined(scale: &Value) {
    let is_inlined = |it: &Value| it["line"] == 6 && it["inlined_at"][0]["line"] == 12;
    assert!(instructions(scale).iter().any(is_inlined), "{scale}");
    assert!(column(instructions(scale), "file").iter().all(|it| it.ends_with("kernels.cu")));
}

#[test]
fn one_archive_may_hold_both_vendors_and_other_things() {
    let folder = crate::support::folder_with(&[("LICENCE", "text")]);
    let mut ar = Command::new("ar");
    ar.current_dir(&folder).args(["qc", "both.a", "LICENCE"]);
    stdout_of(ar.args([nvidia("second.o"), amd("second.o"), amd("newer.co"), nvidia("lto.o")]));
    let archive = folder.path().join("both.a");
    let kernels = json(asm(&archive, "--kernel fill").envs(compilers()));
    assert_eq!(column(&kernels, "target"), ["sm_80", "compute_80", "gfx906:xnack-"]);
    assert!(kernels.iter().all(|it| it["member"] == "second.o" && instructions(it).len() > 3));
    assert_ends(&mut asm(&archive, "--list"), 0, "(lto.o; sm_90): LTO code");
}

#[test]
fn kernels_are_filtered_and_sorted() {
    let names = |file: &Path, arguments| {
        column(&json(asm(file, arguments).arg("--list")), "name").join(" ")
    };
    let (library, newer) = (nvidia("library.a"), amd("newer.co"));
    assert_eq!(names(&library, "--member sec* --target sm_80"), "fill(int*)");
    assert_eq!(names(&library, "-k *e*t -k t*e -t sm_90 --sort name"), "tile went(int*)");
    assert_eq!(names(&newer, "-k scale<float>(float*,int)"), "scale<float>(float*, int)");
    for (key, first) in [("shared", "tile"), ("occupancy", "tile"), ("spills", "reverse")] {
        let sorted = json(asm(&newer, "--list --sort").arg(key));
        assert!(column(&sorted, "name")[0].starts_with(first), "{key}");
    }
    assert_ends(&mut asm(&library, "-t gfx90a"), 2, "its targets: sm_80, sm_90a, compute_80");
    assert_ends(&mut asm(&library, "-k scael"), 2, "the nearest is `scale`");
    assert_ends(&mut asm(&library, "--member other.o"), 2, "no member");
}

#[test]
fn every_instruction_of_the_fixtures_is_explained() {
    for file in [nvidia("kernels.o"), nvidia("newer.sm_120.cubin"), amd("kernels.o")] {
        let kernels = json(&mut asm(&file, ""));
        let texts = column(kernels.iter().flat_map(instructions), "text");
        let explained = stdout_of(cuhip().args(["opcode", "--"]).args(&texts));
        assert_eq!(explained.matches("**`").count(), texts.len());
    }
    assert_ends(cuhip().args(["opcode", "FROB"]), 1, "unknown opcode: FROB");
}
