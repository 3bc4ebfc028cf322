//! Occupancy against the vendors' own calculations.

use std::fmt::Write;
use std::process::Command;

use cuhip::listing::{self, Launch, Occupancy, Resources, Target};

use crate::support::{folder_with, stdout_of, test_file, tool};

#[test]
fn nvidias_calculator_agrees_over_a_sweep() {
    let (folder, nvcc) = (tempfile::tempdir().unwrap(), tool("CUHIP_TEST_NVCC13"));
    let (include, oracle) = (nvcc.with_file_name("../include"), folder.path().join("oracle"));
    let mut build = Command::new(tool("CUHIP_TEST_CXX"));
    build.args(["-std=c++17", "-w", "-I"]).arg(&include).arg("-I").arg(include.join("cccl"));
    stdout_of(build.arg(test_file("fixtures/compile/occupancy.cpp")).arg("-o").arg(&oracle));

    let sweep = stdout_of(&mut Command::new(oracle));
    assert_eq!(sweep.lines().count(), 124_800);
    for line in sweep.lines() {
        let numbers: Vec<u32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        let [sm, threads, registers, shared, barriers, blocks] = numbers[..] else { panic!() };
        let resources = Resources {
            registers: Some(registers),
            barriers: Some(barriers),
            ..Default::default()
        };
        let launch = Launch { block_size: Some(threads), dynamic_shared_bytes: shared };
        let ours = Occupancy::of(&resources, &format!("sm_{sm}").parse().unwrap(), launch).unwrap();
        assert_eq!(ours.blocks, blocks, "{line}");
    }
}

const TARGETS_OF_5_7: &str = "gfx803 gfx906 gfx908 gfx90a gfx942 gfx1010 gfx1030 gfx1100 gfx1102";

#[test]
fn the_llvm_of_5_7_agrees_for_every_count_of_registers() {
    check_against_llvm("CUHIP_TEST_HIPCC57", TARGETS_OF_5_7);
}

#[test]
fn the_llvm_of_rocm_7_agrees_for_every_count_of_registers() {
    check_against_llvm("CUHIP_HIPCC", &format!("{TARGETS_OF_5_7} gfx950 gfx1150 gfx1151 gfx1201"));
}

fn check_against_llvm(hipcc: &str, targets: &str) {
    // A block of one wave leaves the registers as the only limit.
    let kernel = "__attribute__((global, amdgpu_flat_work_group_size(1, 32)))";
    let mut source = String::new();
    let registers = (1..256).map(|n| format!("v{n}")).chain((60..102).map(|n| format!("s{n}")));
    for register in registers {
        let body = format!(r#"asm volatile("" ::: "{register}");"#);
        writeln!(source, "{kernel} void k{register}() {{ {body} }}").unwrap();
    }

    let folder = folder_with(&[("a.hip", source)]);
    let cases = targets.split(' ').map(|target| (target, "-w"));
    for (target, flag) in cases.chain([("gfx1100", "-mwavefrontsize64")]) {
        let mut command = Command::new(tool(hipcc));
        command.args([
            "-x",
            "hip",
            "a.hip",
            "-S",
            "--cuda-device-only",
            "-nogpuinc",
            "-nogpulib",
            "-o",
            "-",
            flag,
        ]);
        command.arg(format!("--offload-arch={target}")).env("HIP_PLATFORM", "amd");
        let assembly = stdout_of(command.current_dir(&folder));
        let kernels = listing::read_gcn(&assembly, &target.parse::<Target>().unwrap()).kernels;
        let theirs =
            Vec::from_iter(assembly.lines().filter_map(|it| it.strip_prefix("; Occupancy: ")));
        assert_eq!((kernels.len(), theirs.len()), (297, 297));
        for (kernel, waves) in kernels.iter().zip(theirs) {
            let launch = Launch { block_size: Some(32), ..Launch::default() };
            let ours = kernel.occupancy(launch).unwrap();
            assert_eq!(ours.waves.to_string(), waves, "{target} {flag} {}", kernel.name);
        }
    }
}
