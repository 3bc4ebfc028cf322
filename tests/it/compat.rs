//! The compatibility header, compiled by the real compilers.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use cuhip::compat::{self, Piece, WarpStrategy};

use crate::support::{folder_with, stdout_of, test_file, tool};

const STRATEGIES: [WarpStrategy; 2] = [WarpStrategy::Lanes32, WarpStrategy::Native];

/// Each runs a command where a HIP is directly installed.
pub const HIP_SYSTEMS: [&str; 2] = ["CUHIP_TEST_IN_ROCM", "CUHIP_TEST_IN_HIP57"];

pub fn whole_header(strategy: WarpStrategy) -> String {
    compat::render(&Piece::all().collect(), strategy)
}

fn with_uses(strategy: WarpStrategy) -> tempfile::TempDir {
    let uses = std::fs::read_to_string(test_file("fixtures/compat/uses.cu")).unwrap();
    folder_with(&[(compat::FILE_NAME, whole_header(strategy)), ("uses.cu", uses)])
}

fn hipcc(variable: &str, folder: &Path) -> Command {
    let mut command = Command::new(tool(variable));
    command.env("HIP_PLATFORM", "amd").current_dir(folder);
    command.args(["-Wall", "-Wextra", "-Werror", "-Wno-unused-command-line-argument"]);
    command
}

fn compile_every_use(variable: &str, standard: &str) {
    for strategy in STRATEGIES {
        let folder = with_uses(strategy);
        let arguments = [
            "--offload-arch=gfx90a",
            "--offload-arch=gfx1030",
            standard,
            "-c",
            "-x",
            "hip",
            "uses.cu",
        ];
        stdout_of(hipcc(variable, folder.path()).args(arguments));
    }
}

#[test]
fn rocm_7_compiles_every_use() {
    compile_every_use("CUHIP_HIPCC", "-std=c++17");
}

#[test]
fn packed_atomics_dot_products_and_reductions_take_the_gpus_own_instructions() {
    let text = "#include \"cuhip_compat.h\"\n\
        __global__ void k(__half2* h, __hip_bfloat162* b, int* n) {\n\
          atomicAdd(h, h[1]), atomicAdd(b, b[1]);\n\
          n[threadIdx.x] = cuhip_reduce_add_sync(0xffffffff, __dp4a(n[threadIdx.x], n[64], 0));\n}\n";
    let header = whole_header(WarpStrategy::Lanes32);
    let folder = folder_with(&[(compat::FILE_NAME, header.as_str()), ("a.hip", text)]);
    let arguments = "--offload-arch=gfx942 --cuda-device-only -S -o - a.hip".split(' ');
    let code = stdout_of(hipcc("CUHIP_HIPCC", folder.path()).args(arguments));
    for instruction in ["atomic_pk_add_f16", "atomic_pk_add_bf16", "v_dot4", "row_mirror"] {
        assert!(code.contains(instruction), "{instruction}");
    }
    assert!(!code.contains("cmpswap"));
}

#[test]
fn hipcc_5_7_compiles_every_use() {
    compile_every_use("CUHIP_TEST_HIPCC57", "-std=c++17");
}

#[test]
fn hipcc_5_2_compiles_every_use_as_cpp_11() {
    compile_every_use("CUHIP_TEST_HIPCC52", "-std=c++11");
}

#[test]
fn the_header_builds_without_the_operators_that_pytorch_turns_off() {
    let uses = "#include \"cuhip_compat.h\"\n\
        __global__ void add(__half* one, __half2* two, __hip_bfloat16* wide) {\n\
          atomicAdd(one, __hfma_relu(htanh(one[1]), __hadd_rn(one[2], one[3]), __double2half(1)));\n\
          atomicAdd(two, __hmax2(two[1], two[2]));\n\
          atomicAdd(wide, wide[1]);\n\
        }\n";
    let header = whole_header(WarpStrategy::Lanes32);
    let folder = folder_with(&[(compat::FILE_NAME, &*header), ("a.hip", uses)]);
    let switches =
        ["HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS", "BFLOAT16_CONVERSIONS"];
    for variable in ["CUHIP_HIPCC", "CUHIP_TEST_HIPCC57"] {
        let mut command = hipcc(variable, folder.path());
        command.args(switches.map(|name| format!("-D__HIP_NO_{name}__=1")));
        stdout_of(command.args(["--offload-arch=gfx90a", "-std=c++17", "-c", "a.hip"]));
    }
}

/// The same file is valid CUDA, so the header's signatures are CUDA's.
#[test]
fn nvcc_compiles_every_use() {
    for strategy in STRATEGIES {
        let folder = with_uses(strategy);
        stdout_of(Command::new(tool("CUHIP_NVCC")).current_dir(&folder).args([
            "-arch=sm_80",
            "-ptx",
            "uses.cu",
        ]));
    }
}

/// HIP's runtime header is precompiled, or this would take a second for each piece.
#[test]
fn every_piece_compiles_alone() {
    for variable in ["CUHIP_HIPCC", "CUHIP_TEST_HIPCC57"] {
        let alone = |piece: Piece| {
            (
                format!("{}.hip", piece.name()),
                compat::render(&BTreeSet::from([piece]), WarpStrategy::Lanes32),
            )
        };
        let files: Vec<_> = Piece::all().map(alone).collect();
        let folder = folder_with(
            &files.iter().map(|(name, text)| (name.as_str(), text)).collect::<Vec<_>>(),
        );
        let flags =
            ["--offload-arch=gfx90a", "--cuda-device-only", "-std=c++14", "-c", "-x", "hip"];
        std::fs::write(folder.path().join("runtime.h"), "#include <hip/hip_runtime.h>\n").unwrap();
        stdout_of(hipcc(variable, folder.path()).args(flags).args([
            "-S",
            "-Xclang",
            "-emit-pch",
            "runtime.h",
            "-o",
            "runtime.pch",
        ]));
        let mut command = hipcc(variable, folder.path());
        command.args(flags).args([
            "-fsyntax-only",
            "-Wno-pragma-once-outside-header",
            "-Wno-unused-function",
        ]);
        stdout_of(
            command
                .args(["-Xclang", "-include-pch", "-Xclang", "runtime.pch"])
                .args(files.iter().map(|(name, _)| name)),
        );
    }
}

#[test]
fn host_files_can_include_the_header() {
    let host = "#include \"cuhip_compat.h\"\n\
        float scale(__hip_bfloat16 x) { cuhip_mask_t mask = CUHIP_WARP_SIZE; return (float)(x * x) + mask; }\n";
    let plain = "#include \"cuhip_compat.h\"\ncuhip_mask_t lanes = CUHIP_WARP_SIZE;\n";
    let header = whole_header(WarpStrategy::Native);
    let folder = folder_with(&[
        (compat::FILE_NAME, header.as_str()),
        ("host.cpp", host),
        ("plain.c", plain),
    ]);
    // Where hipcc is directly installed, g++ sees HIP's headers.
    for system in HIP_SYSTEMS {
        let mut command = Command::new(tool(system));
        command.current_dir(&folder).args([
            "gcc",
            "-D__HIP_PLATFORM_AMD__",
            "-Wall",
            "-Werror",
            "-fsyntax-only",
        ]);
        stdout_of(command.args(["host.cpp", "plain.c"]));
    }
}

#[test]
fn gcc_and_hipcc_pass_bfloat16_alike() {
    let callee = "#include \"cuhip_compat.h\"\n\
        __hip_bfloat162 scale(__hip_bfloat162 pair, __hip_bfloat16 by) { return {pair.x * by, pair.y * by}; }\n";
    let caller = "#include \"cuhip_compat.h\"\n\
        __hip_bfloat162 scale(__hip_bfloat162, __hip_bfloat16);\n\
        int main() {\n\
          __hip_bfloat162 scaled = scale(__floats2bfloat162_rn(2, 3), __float2bfloat16(5));\n\
          return __low2float(scaled) != 10 || __high2float(scaled) != 15;\n\
        }\n";
    let pieces = BTreeSet::from_iter(compat::piece_for("__floats2bfloat162_rn"));
    let header = compat::render(&pieces, WarpStrategy::Lanes32);
    let folder =
        folder_with(&[(compat::FILE_NAME, &*header), ("callee.cpp", callee), ("a.hip", caller)]);
    let build_and_run = "g++ -D__HIP_PLATFORM_AMD__ -Wall -Wextra -Werror -fPIC -c callee.cpp && \
        hipcc --offload-arch=gfx90a --cuda-host-only -c a.hip && g++ a.o callee.o && ./a.out";
    for system in HIP_SYSTEMS {
        let mut shell = Command::new(tool(system));
        stdout_of(shell.args(["sh", "-c", build_and_run]).current_dir(&folder));
    }
}

#[test]
fn a_status_of_hipblas_has_its_own_name() {
    let host = r#"#include <hipblas/hipblas.h>
#include <string.h>
#include "cuhip_compat.h"
#define DIFFERS(name) strcmp(cublasGetStatusString(HIPBLAS_STATUS_##name), "HIPBLAS_STATUS_" #name)
int main() { return DIFFERS(SUCCESS) || DIFFERS(NOT_SUPPORTED) || DIFFERS(UNKNOWN); }
"#;
    let pieces = BTreeSet::from_iter(compat::piece_for("cublasGetStatusString"));
    let header = compat::render(&pieces, WarpStrategy::Lanes32);
    let folder = folder_with(&[(compat::FILE_NAME, &*header), ("host.hip", host)]);
    let build_and_run = "hipcc --offload-arch=gfx90a host.hip -o host && ./host";
    for system in HIP_SYSTEMS {
        stdout_of(
            Command::new(tool(system)).args(["sh", "-c", build_and_run]).current_dir(&folder),
        );
    }
}
