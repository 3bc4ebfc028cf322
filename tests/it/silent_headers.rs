//! What nvcc and the toolkit supply without being asked is there after a port.

use std::process::Command;

use crate::support::{cuhip, folder_with, stdout_of, test_file, tool};

fn fixture() -> tempfile::TempDir {
    let read = |name| std::fs::read(test_file(&format!("fixtures/silent/{name}"))).unwrap();
    folder_with(&["kernel.cu", "host.cpp", "random.c"].map(|name| (name, read(name))))
}

/// Ports the fixture twice, and compiles it with these flags for all files and for the kernel's.
fn port_and_compile(hip: [&str; 2], form: &[&str], all: &str, kernel: &str) -> tempfile::TempDir {
    let folder = fixture();
    let port = |mode: &[&str]| {
        let mut command = cuhip();
        command.env("CUHIP_HIPCC", tool(hip[0])).current_dir(&folder);
        stdout_of(command.args(["port", "."]).args(form).args(mode))
    };
    port(&["--write"]);
    assert_eq!(port(&[]), "");
    let flags = format!("-D__HIP_PLATFORM_AMD__ -fsyntax-only {all}");
    let script = format!(
        "gcc {flags} host.cpp random.c && hipcc --offload-arch=gfx90a -std=c++17 {flags} {kernel} kernel.cu"
    );
    stdout_of(Command::new(tool(hip[1])).args(["sh", "-c", &script]).current_dir(&folder));
    folder
}

const ROCM_7: [&str; 2] = ["CUHIP_HIPCC", "CUHIP_TEST_IN_ROCM"];

#[test]
fn a_port_builds_on_each_hip() {
    for hip in [ROCM_7, ["CUHIP_TEST_HIPCC57", "CUHIP_TEST_IN_HIP57"]] {
        port_and_compile(hip, &[], "", "");
    }
}

#[test]
fn a_single_source_builds_and_is_the_same_for_nvcc() {
    let prelude = "-include cuhip_include/cuda_runtime.h";
    let ported = port_and_compile(ROCM_7, &["--single-source"], "-Icuhip_include", prelude);
    let [before, after] = [fixture(), ported].map(|folder| {
        let mut nvcc = Command::new(tool("CUHIP_NVCC"));
        // The line number of the assertion is all that a guard changes.
        let flags = ["-std=c++17", "-DNDEBUG", "-arch=sm_80", "-ptx", "-o", "/dev/stdout"];
        let ptx = stdout_of(nvcc.args(flags).arg("kernel.cu").current_dir(&folder));
        // The names before the kernel have a hash of the file's path.
        ptx.split_once(".entry").unwrap().1.to_owned()
    });
    assert!(before.contains("vprintf"));
    assert_eq!(before, after);
}
