//! `cuhip port --single-source`, through the real program and the real compilers.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{cuhip, folder_with, stderr, stdout_of, test_file, tool};

const HIP_FLAGS: [&str; 3] = ["-Icuhip_include", "-include", "cuhip_include/cuda_runtime.h"];

fn ported(folder: &Path, flags: &[&str]) -> TempDir {
    let out = tempfile::tempdir().unwrap();
    let mut port = cuhip();
    stdout_of(
        port.args(["port", "--single-source"]).args(flags).arg(folder).arg("--out").arg(out.path()),
    );
    out
}

fn run_in(folder: &Path, arguments: &[&str]) -> Output {
    cuhip().args(arguments).current_dir(folder).output().unwrap()
}

#[test]
fn hipcc_and_the_hosts_compilers_build_it() {
    for (system, version) in [("CUHIP_TEST_IN_ROCM", "7.2"), ("CUHIP_TEST_IN_HIP57", "5.7")] {
        let out = ported(&test_file("fixtures/single_source"), &["--hip-version", version]);
        let mut hipcc = Command::new(tool(system));
        hipcc.args([
            "hipcc",
            "--offload-arch=gfx90a",
            "-std=c++17",
            "-c",
            "-x",
            "hip",
            "kernels.cu",
        ]);
        stdout_of(hipcc.args(HIP_FLAGS).arg("-Werror=macro-redefined").current_dir(out.path()));
        for language in ["c", "c++"] {
            let mut gcc = Command::new(tool(system));
            gcc.args(["gcc", "-c", "-x", language, "host.c", "-Icuhip_include"]);
            stdout_of(gcc.arg("-D__HIP_PLATFORM_AMD__").current_dir(out.path()));
        }
    }
}

#[test]
fn the_sass_stays_the_same() {
    let sass = |folder: &Path| {
        let mut asm = cuhip();
        asm.args(["asm", "kernels.cu", "--target", "sm_80", "--format", "json"]);
        asm.env("CUHIP_NVCC", tool("CUHIP_NVCC"));
        let kernels: Value = serde_json::from_str(&stdout_of(asm.current_dir(folder))).unwrap();
        let instructions = kernels[0]["instructions"].as_array().unwrap().iter();
        instructions.map(|one| one["text"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let original = test_file("fixtures/single_source");
    let out = ported(&original, &[]);
    let text = std::fs::read_to_string(out.path().join("kernels.cu")).unwrap();
    assert_eq!(text.matches("#ifdef __HIP_PLATFORM_AMD__").count(), 2, "{text}");
    assert!(sass(&original).iter().any(|line| line.contains("SHFL")));
    assert_eq!(sass(&original), sass(out.path()));
}

#[test]
fn every_case_is_settled_by_one_port() {
    for case in crate::cases::folders() {
        let out = ported(&case, &[]);
        let again = run_in(out.path(), &["port", "."]);
        assert_eq!(String::from_utf8_lossy(&again.stdout), "", "{}", case.display());
        let findings = run_in(out.path(), &["check", ".", "--format", "json"]).stdout;
        let findings: Vec<Value> = serde_json::from_slice(&findings).unwrap();
        assert!(findings.iter().all(|found| found["rule"] != "cuda-name"), "{findings:?}");
    }
}

#[test]
fn a_check_fails_while_the_headers_are_out_of_date() {
    let folder = folder_with(&[
        ("cuhip.toml", ""),
        ("src/a.cu", "void f() { cudaFree(0); }\n"),
        ("src/b.cu", "void g() { cudaSetDevice(0); }\n"),
    ]);
    let (root, check) = (folder.path(), ["port", ".", "--single-source", "--check"]);
    let missing = run_in(root, &check);
    assert_eq!(missing.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&missing.stdout).contains("cuhip_names.h is missing"));
    assert!(!root.join("cuhip_include").exists());

    assert!(run_in(root, &["port", ".", "--single-source", "--write"]).status.success());
    assert_eq!(run_in(root, &check).status.code(), Some(0));
    let mut elsewhere = cuhip();
    stdout_of(
        elsewhere.args(check).env("CUHIP_HIPCC", tool("CUHIP_TEST_HIPCC57")).current_dir(root),
    );

    std::fs::write(root.join("src/a.cu"), "void f() { cudaDeviceReset(); }\n").unwrap();
    let stale = run_in(root, &check);
    assert_eq!(stale.status.code(), Some(1));
    assert_eq!(stale.stdout, b"cuhip_include/cuhip_names.h is out of date\n");
    let findings = run_in(root, &["check", "."]);
    assert!(String::from_utf8_lossy(&findings.stdout).contains("stale-headers"));

    // The form holds with no flag, and a port of one file keeps the names of the others.
    assert!(run_in(root, &["port", "src/a.cu", "--write"]).status.success());
    assert_eq!(run_in(root, &check).status.code(), Some(0));
    let read = |name| std::fs::read_to_string(root.join(name)).unwrap();
    assert!(read("src/a.cu").contains("cudaDeviceReset"));
    assert!(read("cuhip_include/cuhip_names.h").contains("cudaSetDevice"));
}

#[test]
fn the_filter_refuses_it() {
    let output = cuhip().args(["port", "-", "--single-source"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("need files, not standard input"));
}
