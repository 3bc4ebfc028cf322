//! Occupancy against the vendors' own calculations.

use std::fmt::Write;
use std::process::Command;

use cuhip::listing::{self, Kernel, Launch, Occupancy, Resources, Target};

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
    let newer = "gfx950 gfx1150 gfx1151 gfx1201 gfx1250 gfx9-generic gfx9-4-generic \
        gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic";
    check_against_llvm("CUHIP_HIPCC", &format!("{TARGETS_OF_5_7} {newer}"));
}

#[test]
fn the_llvm_of_rocm_7_agrees_on_lds_and_barriers() {
    let mut source = String::new();
    // The sizes are whole granules, since LLVM does not round them up.
    let blocks = [(64, 2560), (128, 2560), (128, 20480), (256, 30720), (256, 64000)];
    for (index, (threads, bytes)) in blocks.into_iter().enumerate() {
        let kernel =
            format!("__attribute__((global, amdgpu_flat_work_group_size({threads}, {threads})))");
        let body = format!("__attribute__((shared)) volatile char s[{bytes}]; s[*p] = 1;");
        writeln!(source, "{kernel} void k{index}(int *p) {{ {body} }}").unwrap();
    }
    for target in ["gfx90a", "gfx950", "gfx9-4-generic", "gfx1201", "gfx11-generic", "gfx1250"] {
        let compiled = with_llvms_waves("CUHIP_HIPCC", &source, target, "-w");
        assert_eq!(compiled.len(), blocks.len());
        for ((kernel, waves), (threads, _)) in compiled.into_iter().zip(blocks) {
            let launch = Launch { block_size: Some(threads), ..Launch::default() };
            assert_eq!(kernel.occupancy(launch).unwrap().waves, waves, "{target} {}", kernel.name);
        }
    }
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

    let cases = targets.split(' ').map(|target| (target, "-w"));
    for (target, flag) in cases.chain([("gfx1100", "-mwavefrontsize64")]) {
        let compiled = with_llvms_waves(hipcc, &source, target, flag);
        assert_eq!(compiled.len(), 297);
        for (kernel, waves) in compiled {
            let launch = Launch { block_size: Some(32), ..Launch::default() };
            let ours = kernel.occupancy(launch).unwrap();
            assert_eq!(ours.waves, waves, "{target} {flag} {}", kernel.name);
        }
    }
}

/// Each kernel, with the waves for each SIMD that LLVM's comment gives it.
fn with_llvms_waves(hipcc: &str, source: &str, target: &str, flag: &str) -> Vec<(Kernel, u32)> {
    let folder = folder_with(&[("a.hip", source)]);
    let mut command = Command::new(tool(hipcc));
    command
        .args("-x hip a.hip -S --cuda-device-only -nogpuinc -nogpulib -o -".split(' '))
        .arg(flag);
    command.arg(format!("--offload-arch={target}")).env("HIP_PLATFORM", "amd");
    let assembly = stdout_of(command.current_dir(&folder));
    let kernels = listing::read_gcn(&assembly, &target.parse::<Target>().unwrap()).kernels;
    let waves = assembly.lines().filter_map(|line| line.strip_prefix("; Occupancy: "));
    kernels.into_iter().zip(waves.map(|count| count.parse().unwrap())).collect()
}
