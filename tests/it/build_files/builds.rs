//! Ported projects configure, build and link with ROCm 7 and HIP 5.7, and the single-source form
//! with nvcc.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::project;
use crate::support::{cuhip, folder_with, stderr, stdout_of, tool};

/// The variables of a HIP's tools.
#[derive(Clone, Copy)]
pub struct Hip {
    hipcc: &'static str,
    system: &'static str,
}

pub const ROCM_7: Hip = Hip { hipcc: "CUHIP_HIPCC", system: "CUHIP_TEST_IN_ROCM" };
const HIP_5_7: Hip = Hip { hipcc: "CUHIP_TEST_HIPCC57", system: "CUHIP_TEST_IN_HIP57" };

/// Runs a command line where hipcc is installed.
pub fn with_hip(hip: Hip, folder: &Path, line: &str) {
    let mut command = Command::new(tool(hip.system));
    // CMake does not look for Debian's clang, whose name has a version.
    let name_clang = r#"HIPCXX="$(ls -v /usr/bin/clang++-[0-9]* | tail -n 1)" exec "$@""#;
    command.args(["sh", "-c", name_clang, "sh"]);
    // The tests' hipBLAS comes without the gigabytes of rocBLAS that it calls.
    command.env("LDFLAGS", "-Wl,--allow-shlib-undefined");
    succeed(command.args(line.split(' ')).current_dir(folder));
}

fn with_cuda(folder: &Path, line: &str) {
    let (program, arguments) = line.split_once(' ').unwrap();
    // CMake builds with make.
    let make = tool("CUHIP_TEST_MAKE");
    let mut command = Command::new(if program == "make" { make } else { tool("CUHIP_TEST_CMAKE") });
    command.env("CUDACXX", tool("CUHIP_NVCC")).env("CUDA_HOME", toolkit());
    // Where nvcc refuses the machine's GCC it has conda's, and what it compiles links only with that.
    if tool("CUHIP_NVCC").ends_with("nvcc-with-gcc") {
        let host = format!("{}-conda-linux-gnu-g++", std::env::consts::ARCH);
        command.env("CXX", tool("CUHIP_NVCC").with_file_name(host));
    }
    succeed(command.args(arguments.split(' ')).current_dir(folder));
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{}", stderr(&output));
}

/// conda's toolkit, laid out as NVIDIA's installer does it, which Makefiles and FindCUDA expect.
fn toolkit() -> &'static Path {
    static ROOT: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    ROOT.get_or_init(|| {
        let nvcc = tool("CUHIP_NVCC");
        let prefix = nvcc.parent().unwrap().parent().unwrap();
        let target = prefix.join(format!("targets/{}-linux", std::env::consts::ARCH));
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("toolkit");
        std::fs::remove_dir_all(&root).ok();
        std::fs::create_dir_all(root.join("bin")).unwrap();
        std::os::unix::fs::symlink(target.join("include"), root.join("include")).unwrap();
        std::os::unix::fs::symlink(target.join("lib"), root.join("lib64")).unwrap();
        let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", nvcc.display());
        let write = "printf %s \"$1\" > bin/nvcc && chmod +x bin/nvcc";
        stdout_of(Command::new("sh").args(["-c", write, "sh", &script]).current_dir(&root));
        root
    })
}

pub fn cmake_for_hip(hip: Hip, folder: &Path, options: &str) {
    with_hip(hip, folder, format!("cmake -S . -B hip {options}").trim_end());
    with_hip(hip, folder, "cmake --build hip");
}

#[track_caller]
pub fn check_kernels(program: &Path, expected: &[&str]) {
    let listed = stdout_of(cuhip().args(["asm", "--list", "--format", "json"]).arg(program));
    let listed: Vec<serde_json::Value> = serde_json::from_str(&listed).unwrap();
    assert!(listed.iter().all(|kernel| kernel["target"] == "gfx90a"), "{listed:?}");
    let names =
        listed.iter().map(|kernel| kernel["name"].as_str().unwrap().split('(').next().unwrap());
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    assert_eq!(names, expected);
}

/// The instructions of every kernel in a program.
fn sass(program: &Path) -> Vec<String> {
    let bin = tool("CUHIP_NVCC").with_file_name("");
    let dump =
        stdout_of(Command::new(bin.join("cuobjdump")).env("PATH", &bin).arg("-sass").arg(program));
    let code = dump.lines().filter(|line| line.contains("/*") || line.contains("Function :"));
    let code: Vec<String> = code.map(str::to_owned).collect();
    assert!(code.iter().any(|line| line.contains("EXIT")), "{dump}");
    code
}

/// Ports in place, and shows that nothing is left to change.
fn port_twice(hip: Hip, folder: &Path, options: &str) {
    let port = |mode: &str| {
        let mut command = cuhip();
        command.env("CUHIP_HIPCC", tool(hip.hipcc)).current_dir(folder);
        stdout_of(command.args(format!("port . {mode} {options}").split_whitespace()))
    };
    port("--write");
    assert_eq!(port(""), "");
}

/// Builds for NVIDIA before and after the port to a single source, and for AMD after it.
fn check_single_source(name: &str, lines: &[&str], programs: &[&str]) -> tempfile::TempDir {
    let (before, after) = (project(name), project(name));
    port_twice(ROCM_7, after.path(), "--single-source");
    for folder in [&before, &after] {
        lines.iter().for_each(|line| with_cuda(folder.path(), line));
    }
    for program in programs {
        assert_eq!(sass(&before.path().join(program)), sass(&after.path().join(program)));
    }
    after
}

#[test]
fn a_cmake_project_builds_for_the_target_that_it_was_ported_for() {
    for hip in [ROCM_7, HIP_5_7] {
        let folder = project("cmake");
        port_twice(hip, folder.path(), "--target gfx90a");
        cmake_for_hip(hip, folder.path(), "");
        check_kernels(&folder.path().join("hip/heat"), &["heat_middle", "step"]);
    }
}

#[test]
fn a_cmake_project_with_one_source_builds_for_both_vendors() {
    let folder =
        check_single_source("cmake", &["cmake -S . -B cuda", "cmake --build cuda"], &["cuda/heat"]);
    cmake_for_hip(ROCM_7, folder.path(), "-DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx90a");
    check_kernels(&folder.path().join("hip/heat"), &["heat_middle", "step"]);
}

#[test]
fn a_find_cuda_project_builds_with_its_files_renamed() {
    for hip in [ROCM_7, HIP_5_7] {
        let folder = project("find_cuda");
        port_twice(hip, folder.path(), "--rename");
        cmake_for_hip(hip, folder.path(), "-DCMAKE_HIP_ARCHITECTURES=gfx90a");
        check_kernels(&folder.path().join("hip/scale"), &["scale_each"]);
    }
}

#[test]
fn a_find_cuda_project_with_one_source_builds_for_both_vendors() {
    let configure = format!("cmake -S . -B cuda -DCUDA_TOOLKIT_ROOT_DIR={}", toolkit().display());
    let folder =
        check_single_source("find_cuda", &[&configure, "cmake --build cuda"], &["cuda/scale"]);
    cmake_for_hip(ROCM_7, folder.path(), "-DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx90a");
    check_kernels(&folder.path().join("hip/scale"), &["scale_each"]);
}

#[test]
fn a_make_project_builds_with_its_files_renamed() {
    for hip in [ROCM_7, HIP_5_7] {
        let folder = project("make");
        port_twice(hip, folder.path(), "--rename");
        with_hip(hip, folder.path(), "make HIP_ARCH=gfx90a");
        check_kernels(&folder.path().join("histogram"), &["count"]);
        check_kernels(&folder.path().join("selftest"), &["count", "ramp"]);
    }
}

#[test]
fn a_make_project_with_one_source_builds_for_both_vendors() {
    let folder = check_single_source("make", &["make all"], &["histogram", "selftest"]);
    with_hip(ROCM_7, folder.path(), "make --always-make USE_HIP=1 HIP_ARCH=gfx90a");
    check_kernels(&folder.path().join("histogram"), &["count"]);
    check_kernels(&folder.path().join("selftest"), &["count", "ramp"]);
}

#[test]
fn the_standard_is_raised_for_8_bit_floats_that_a_library_brought_along() {
    let source = "#include <nccl.h>\n#ifndef __CUDA_FP8_TYPES_EXIST__\nint broken = ;\n#endif\n\
                  __global__ void k(__half* h, __nv_fp8_e4m3 a) { *h = __half(a); }\n";
    let folder =
        folder_with(&[("a.cu", source), ("Makefile", "a.o: a.cu\n\tnvcc -std=c++14 -c $<\n")]);
    port_twice(ROCM_7, folder.path(), "--target gfx90a");
    with_hip(ROCM_7, folder.path(), "make");
}

#[test]
fn a_program_with_nvtx_ranges_links_roctx() {
    let folder = folder_with(&[
        ("a.cu", "#include <nvtx3/nvToolsExt.h>\nint main() { nvtxRangePushA(\"a\"); }\n"),
        ("Makefile", "a: a.o\n\tnvcc a.o -o a\na.o: a.cu\n\tnvcc -Werror all-warnings -c a.cu\n"),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(a CUDA)\nadd_executable(a a.cu)\n",
        ),
    ]);
    succeed(cuhip().args(["port", ".", "--write", "--target", "gfx90a"]).current_dir(&folder));
    for line in ["make", "cmake -S . -B build", "cmake --build build"] {
        with_hip(ROCM_7, folder.path(), line);
    }
    assert!(folder.path().join("a").exists() && folder.path().join("build/a").exists());
}

#[test]
fn host_code_that_includes_thrust_is_compiled_as_hip() {
    let list = "cmake_minimum_required(VERSION 3.18)\nproject(p LANGUAGES CXX CUDA)\n\
        set(CMAKE_CXX_STANDARD 11)\nadd_executable(p main.cpp plain.cpp k.cu)\n";
    let main = "#include <cuda_runtime.h>\n#include <thrust/system_error.h>\n\
        #include <thrust/system/cuda/error.h>\n\
        int main() { throw thrust::system_error(cudaSuccess, thrust::cuda_category()); }\n";
    let files = [
        ("CMakeLists.txt", list),
        ("main.cpp", main),
        ("plain.cpp", "#ifdef __HIP__\n#error this file is for the host compiler\n#endif\n"),
        ("k.cu", "__global__ void k() {}\n"),
    ];
    for (form, switch) in [("", ""), ("--single-source", "-DUSE_HIP=ON")] {
        let folder = folder_with(&files);
        port_twice(ROCM_7, folder.path(), form);
        cmake_for_hip(ROCM_7, folder.path(), &format!("-DCMAKE_HIP_ARCHITECTURES=gfx90a {switch}"));
        check_kernels(&folder.path().join("hip/p"), &["k"]);
    }
}
