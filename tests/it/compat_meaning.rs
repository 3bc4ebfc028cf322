//! What ported warp code and the compatibility header compute.
//!
//! hipcc builds them for gfx942, which has 64 lanes, and they run on the interpreter.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use cuhip::compat::{self, WarpStrategy};

use crate::compat::whole_header;
use crate::interpreter::{HIP_5_7, Program, RIGHT, ROCM_7};
use crate::support::{cuhip, folder_with, stdout_of, test_file, tool};

#[test]
fn programs_for_32_lanes_keep_their_results() {
    for strategy in ["32", "auto"] {
        let folder = ported("warps_of_32", strategy);
        assert_eq!(run(ROCM_7, folder.path(), "warps_of_32"), RIGHT, "{strategy}");
    }
}

#[test]
fn programs_for_any_width_keep_their_results_under_both_strategies() {
    for strategy in ["native", "32"] {
        let folder = ported("any_width", strategy);
        assert_eq!(run(ROCM_7, folder.path(), "any_width"), RIGHT, "{strategy}");
    }
}

/// Even the exchange goes wrong: the lanes run in step, but the compiler needs the barrier too.
#[test]
fn deleting_sync_gives_wrong_results() {
    let mut text = fixture("warps_of_32.cu").replace("__syncwarp();", "");
    for mask in ["FULL_MASK", "mask"] {
        text = text.replace(&format!("_sync({mask}, "), "(");
    }
    let folder =
        folder_with(&[("warps_of_32.cu", text), ("warps_of_32.cpp", fixture("warps_of_32.cpp"))]);
    let output = build(ROCM_7, folder.path(), "warps_of_32").command().output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        Vec::from_iter(printed.lines().map(|line| line.split(": ").nth(1).unwrap_or(line))),
        [
            "reduce",
            "scan",
            "broadcast",
            "compact",
            "partial masks",
            "masks side by side",
            "divergent halves",
            "votes",
            "exchange"
        ]
    );
}

#[test]
fn the_programs_are_real_cuda() {
    let folder = folder_with(&["warps_of_32.cu", "any_width.cu"].map(|name| (name, fixture(name))));
    stdout_of(Command::new(tool("CUHIP_NVCC")).current_dir(&folder).args([
        "-arch=sm_80",
        "-ptx",
        "warps_of_32.cu",
        "any_width.cu",
    ]));
}

#[test]
fn cross_lane_functions_give_cudas_results() {
    for strategy in [WarpStrategy::Lanes32, WarpStrategy::Native] {
        let folder = with_header(strategy, &["lane_functions.cpp"]);
        for system in [ROCM_7, HIP_5_7] {
            let printed = run(system, folder.path(), "lane_functions");
            assert_eq!(printed, RIGHT, "{strategy:?}, {system}");
        }
    }
}

#[test]
fn other_functions_give_cudas_results() {
    let folder =
        with_header(WarpStrategy::Lanes32, &["scalar_functions.cpp", "folded_by_nvcc.inc"]);
    for system in [ROCM_7, HIP_5_7] {
        assert_eq!(run(system, folder.path(), "scalar_functions"), RIGHT, "{system}");
    }
}

/// The header steps aside for ROCm 7's own bfloat16, whose results differ from CUDA's in these: a
/// NaN is unequal, an infinity has no sign, and a large integer is rounded twice.
const OTHER_IN_ROCM_7: &[&str] =
    &["__hne(x, y)", "__hisinf(x)", "wide(__int2bfloat16_rn(n))", "wide((__nv_bfloat16)n)"];

#[test]
fn host_functions_print_what_cudas_own_do() {
    let folder = with_header(WarpStrategy::Lanes32, &["on_host.cu"]);
    stdout_of(Command::new(tool("CUHIP_NVCC")).current_dir(&folder).args([
        "-arch=sm_80",
        "on_host.cu",
        "-o",
        "cuda",
    ]));
    let cudas = stdout_of(&mut Command::new(folder.path().join("cuda")));

    let build =
        "hipcc --offload-arch=gfx90a --cuda-host-only -O0 -w -x hip on_host.cu -o hip && ./hip";
    for (system, known) in
        [("CUHIP_TEST_IN_HIP57", &[][..]), ("CUHIP_TEST_IN_ROCM", OTHER_IN_ROCM_7)]
    {
        let mut command = Command::new(tool(system));
        let ours = stdout_of(
            command.current_dir(&folder).env("HIP_PLATFORM", "amd").args(["sh", "-c", build]),
        );
        let differences: Vec<_> =
            cudas.lines().zip(ours.lines()).filter(|(cudas, ours)| cudas != ours).collect();
        let calls = differences.iter().map(|(line, _)| line.split(" for ").next().unwrap());
        let known = BTreeSet::from_iter(known.iter().copied());
        assert_eq!(BTreeSet::from_iter(calls), known, "{system}: {differences:#?}");
        assert!(cudas.lines().count() > 7000 && ours.lines().count() == cudas.lines().count());
    }
}

#[test]
fn the_runtime_gets_only_what_it_takes() {
    let folder = with_header(WarpStrategy::Lanes32, &["to_the_runtime.cu"]);
    let build = "hipcc --offload-arch=gfx90a -O0 -w -x hip to_the_runtime.cu -o hip && ./hip";
    for system in crate::compat::HIP_SYSTEMS {
        let mut command = Command::new(tool(system));
        let printed = stdout_of(command.current_dir(&folder).args(["sh", "-c", build]));
        assert_eq!(printed, "plain 64 2.5\ncooperative 64 3.0\n16F 32F 64F 32I 64F\n", "{system}");
    }
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(test_file(&format!("fixtures/compat/{name}"))).unwrap()
}

fn with_header(strategy: WarpStrategy, names: &[&str]) -> tempfile::TempDir {
    let mut files: Vec<_> = names.iter().map(|&name| (name, fixture(name))).collect();
    files.push((compat::FILE_NAME, whole_header(strategy)));
    folder_with(&files)
}

/// A folder with a program as `cuhip port` leaves it. Its results come only after the port.
fn ported(name: &str, strategy: &str) -> tempfile::TempDir {
    let (program, results) = (format!("{name}.cu"), format!("{name}.cpp"));
    let folder = folder_with(&[(program.as_str(), fixture(&program))]);
    stdout_of(cuhip().arg("port").arg(folder.path()).args(["--write", "--warp", strategy]));
    std::fs::write(folder.path().join(&results), fixture(&results)).unwrap();
    folder
}

fn build(system: &str, folder: &Path, name: &str) -> Program {
    let checks = format!("-I{}", test_file("fixtures/compat").display());
    Program::build(system, &folder.join(format!("{name}.cpp")), &[&checks])
}

/// Builds and runs `name.cpp`, and gives what it prints: `right`, or a line for each wrong result.
fn run(system: &str, folder: &Path, name: &str) -> String {
    build(system, folder, name).printed()
}
