//! Tensor cores, inline PTX, asynchronous copies and libcu++: ported, and run on the interpreter.

mod folded;
mod references;

use std::process::Command;

use crate::interpreter::{HIP_5_7, Program, RIGHT, ROCM_7};
use crate::support::{
    copy_of, cuhip, folder_with, port, read, run, stdout_of, test_file, tool, tools,
};

const PROGRAMS: [&str; 4] = ["wmma.cu", "mma.cu", "ptx.cu", "libcu.cu"];

fn ported(arguments: &str) -> tempfile::TempDir {
    let folder = copy_of(&test_file("fixtures/modern"));
    port(&folder, format!(". --write {arguments}").trim_end());
    folder
}

#[test]
fn the_programs_keep_their_results() {
    let folder = ported("");
    for name in PROGRAMS {
        let program = Program::build(ROCM_7, &folder.path().join(name), &[]);
        assert_eq!(program.printed(), RIGHT, "{name}");
    }
}

#[test]
fn they_keep_them_on_hip_5_7() {
    let folder = ported("--hip-version 5.7");
    for name in PROGRAMS {
        let program = Program::build(HIP_5_7, &folder.path().join(name), &[]);
        assert_eq!(program.printed(), RIGHT, "{name}");
    }
}

#[test]
fn a_single_source_keeps_them_too() {
    let folder = ported("--single-source");
    let headers = folder.path().join("cuhip_include");
    let flags =
        ["-D__HIP_PLATFORM_AMD__", "-I", headers.to_str().unwrap(), "-include", "cuda_runtime.h"];
    for name in ["wmma.cu", "ptx.cu", "libcu.cu"] {
        let program = Program::build(ROCM_7, &folder.path().join(name), &flags);
        assert_eq!(program.printed(), RIGHT, "{name}");
    }
}

/// The interpreter has only gfx942's instructions, so the other GPUs' paths are compiled and not run.
#[test]
fn other_gpus_get_their_own_matrix_instructions() {
    let folder = ported("");
    let wanted = [
        ("gfx908", "v_mfma_i32_4x4x4i8"),
        ("gfx90a", "v_mfma_f32_4x4x4bf16_1k"),
        ("gfx1030", "ds_bpermute_b32"),
        ("gfx1100", "v_wmma_f32_16x16x16_f16"),
        ("gfx1201", "v_wmma_f32_16x16x16_bf16"),
    ];
    for (gpu, instruction) in wanted {
        let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
        hipcc.env("HIP_PLATFORM", "amd").current_dir(&folder).arg(format!("--offload-arch={gpu}"));
        stdout_of(hipcc.args([
            "--cuda-device-only",
            "-std=c++17",
            "-w",
            "-S",
            "-x",
            "hip",
            "wmma.cu",
            "-o",
            "a.s",
        ]));
        assert!(read(&folder, "a.s").contains(instruction), "{gpu}");
    }
}

#[test]
fn nvcc_takes_the_programs_before_the_port_and_after_the_way_back() {
    let there_and_back = ported("");
    port(&there_and_back, ". --write --to cuda");
    for folder in [copy_of(&test_file("fixtures/modern")), there_and_back] {
        let mut nvcc = Command::new(tool("CUHIP_NVCC"));
        stdout_of(
            nvcc.current_dir(&folder)
                .args(["-arch=sm_90", "-std=c++17", "-w", "-cubin"])
                .args(PROGRAMS),
        );
    }
}

#[test]
fn a_plain_product_takes_at_most_twice_the_instructions_of_one_for_64_lanes() {
    let folder = ported("");
    let printed = Program::build(ROCM_7, &folder.path().join("gemm.cu"), &[]).printed();
    let counts = Vec::from_iter(printed.split_whitespace().map(|it| it.parse::<f64>().unwrap()));
    let [ported, by_hand] = counts[..] else { panic!("{printed}") };
    assert!(by_hand > 4.0 && ported <= 2.0 * by_hand, "{printed}");
}

const TILE: &str = "#include <mma.h>\nusing namespace nvcuda;\n\
    __global__ void k() { wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum; }\n";

#[test]
fn a_project_gets_only_the_large_pieces_that_it_uses() {
    let folder = folder_with(&[("a.cu", TILE)]);
    port(&folder, ". --out ported");
    let has = |name: &str| folder.path().join("ported").join(name).exists();
    assert!(
        has("cuhip_wmma.h")
            && has("cuhip_matrix.h")
            && !has("cuhip_mma.h")
            && !has("cuhip_atomic.h")
    );
    assert!(!read(&folder, "ported/cuhip_compat.h").contains("namespace wmma"));
}

#[test]
fn a_large_piece_that_is_gone_is_reported_and_written_again() {
    let folder = folder_with(&[("a.cu", TILE)]);
    port(&folder, ". --write");
    let text = read(&folder, "cuhip_wmma.h");
    std::fs::remove_file(folder.path().join("cuhip_wmma.h")).unwrap();
    let checked = String::from_utf8(run(&folder, "check .").stdout).unwrap();
    assert!(checked.contains("includes `cuhip_wmma.h`, which is missing"), "{checked}");
    port(&folder, ". --write");
    assert_eq!(read(&folder, "cuhip_wmma.h"), text);
}

#[test]
fn a_filter_has_the_large_pieces_inside() {
    let folder = folder_with(&[("a.cu", TILE)]);
    let input = std::fs::File::open(folder.path().join("a.cu")).unwrap();
    let ported = stdout_of(cuhip().args(["port", "-"]).stdin(input).current_dir(&folder));
    assert!(ported.contains("namespace wmma") && !ported.contains("#include \"cuhip_"), "{ported}");
}

#[test]
fn a_port_in_memory_has_the_large_pieces() {
    let folder = copy_of(&test_file("fixtures/modern"));
    let mut asm = cuhip();
    asm.envs(tools(["CUHIP_HIPCC"])).args([
        "asm",
        "gemm.cu",
        "--target",
        "gfx942",
        "--kernel",
        "with_wmma",
    ]);
    assert!(stdout_of(asm.current_dir(&folder)).contains("v_mfma_f32_4x4x4"));
    assert!(!folder.path().join("cuhip_wmma.h").exists());
}
