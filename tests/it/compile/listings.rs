//! What each compiler gives: the plain command's code, the user's lines, and errors with a cause.

use std::fs;
use std::process::Command;

use cuhip::listing::{self, Category, Listing};
use cuhip::toolchain::{Cancel, CompileError, Request};

use super::Driver::{Hip57, Nvcc12, Nvcc13, Rocm7, WrappedHip57, WrappedRocm7};
use super::{Rig, each_rig, script, texts, uses_constant};
use crate::support::{stderr, stdout_of, test_file, tool};

#[test]
fn nvcc_12_gives_the_plain_commands_code() {
    check_shapes(&Rig::new("CUHIP_NVCC", "sm_80"));
}

#[test]
fn nvcc_13_gives_the_plain_commands_code() {
    check_shapes(&Rig::new("CUHIP_TEST_NVCC13", "sm_120"));
}

#[test]
fn hipcc_5_2_gives_the_plain_commands_code() {
    check_shapes(&Rig::new("CUHIP_TEST_HIPCC52", "gfx90a"));
}

#[test]
fn hipcc_5_7_gives_the_plain_commands_code() {
    each_rig(&[(WrappedHip57, "gfx942")], |rig| check_shapes(&rig));
}

#[test]
fn rocm_7_gives_the_plain_commands_code() {
    each_rig(&[(Rocm7, "gfx950"), (WrappedRocm7, "gfx1201")], |rig| check_shapes(&rig));
}

fn check_shapes(rig: &Rig) {
    let text = fs::read_to_string(test_file("fixtures/compile/shapes.cu")).unwrap();
    let (listing, path) = (rig.compile(&[("shapes.cu", &text)]), rig.project.join("shapes.cu"));
    let expected = [
        (4..=4, "overloaded(float*)"),
        (5..=5, "overloaded(int*)"),
        (7..=7, "plain"),
        (10..=10, "(anonymous namespace)::hidden(int*)"),
        (15..=15, "triple(int*)"),
        (18..=21, "ns::tiled<float, 64>(float*)"),
        (30..=30, "spilling(float*)"),
    ];
    assert_eq!(listing.kernels.len(), expected.len());
    let plain = plain_listing(rig, &rig.unit(&[("shapes.cu", &text)]).main().text);
    for (lines, name) in expected {
        let [kernel] = listing.kernels_at(&path, lines).collect::<Vec<_>>()[..] else {
            panic!("{name} is not on its line");
        };
        assert_eq!(kernel.name, name);
        assert!(kernel.instructions.iter().all(|each| each.place().is_some()), "{name}");
        let twin = plain.kernels.iter().find(|twin| twin.name == name).unwrap();
        let numberless = |text: &&str| text.split(".L").next().unwrap().to_owned();
        let [ours, theirs] =
            [kernel, twin].map(|it| texts(it).iter().map(numberless).collect::<Vec<_>>());
        assert_eq!(ours, theirs, "{name}");
        let registers =
            |it: &listing::Kernel| it.resources.registers.or(it.resources.vgprs).unwrap();
        assert_eq!(registers(kernel), registers(twin), "{name}");
        assert_eq!(kernel.resources.spills(), name.starts_with("spilling"), "{name}");
        assert_eq!(
            kernel.resources.shared_bytes,
            Some(if name.contains("tiled") { 256 } else { 0 })
        );
    }
    assert_eq!(listing.kernels[0].inlined_calls(&path, 2..=2)[0].0.line, 4);
}

fn plain_listing(rig: &Rig, text: &str) -> Listing {
    let folder = rig.scratch.path();
    fs::write(folder.join("plain.cu"), text).unwrap();
    let mut command = Command::new(&rig.compiler);
    command.current_dir(folder).env("HIP_PLATFORM", "amd");
    if rig.is_amd() {
        command.args(["-x", "hip", "plain.cu", "-S", "--cuda-device-only", "-o", "-"]);
        let assembly = stdout_of(command.arg(format!("--offload-arch={}", rig.target)));
        return listing::read_gcn(&assembly, &rig.target);
    }
    command.args(["-cubin", "plain.cu", "-Xptxas=-v", "-arch", rig.target.name()]);
    let report = stderr(&command.output().unwrap());
    let mut nvdisasm = Command::new(rig.compiler.with_file_name("nvdisasm"));
    let sass = stdout_of(nvdisasm.arg("-c").arg(folder.join("plain.cubin")));
    let mut listing = listing::read_sass(&sass, &rig.target);
    for kernel in &mut listing.kernels {
        kernel.resources = listing::read_ptxas_report(&report)[&*kernel.symbol];
    }
    listing
}

#[test]
fn unsaved_headers_and_odd_paths_work_directly_and_through_a_wrapper_with_nvcc() {
    let folder = tempfile::tempdir().unwrap();
    let call = format!("exec '{}' \"$@\"", tool("CUHIP_NVCC").display());
    check_odd_paths(Rig::with_compiler(script(&folder.path().join("nvcc"), &call), "sm_80"));
    check_odd_paths(Rig::new("CUHIP_TEST_NVCC13", "compute_90"));
}

#[test]
fn unsaved_headers_and_odd_paths_work_directly_and_through_a_wrapper_with_hipcc() {
    each_rig(&[Rocm7, WrappedRocm7, WrappedHip57].map(|it| (it, "gfx90a")), check_odd_paths);
}

fn check_odd_paths(mut rig: Rig) {
    let mark = rig.scratch.path().join("mark");
    let touch = format!("$(touch {0})`touch {0}`", mark.display());
    rig.project = rig.scratch.path().join(format!("my 'naïve\" $HOME {touch}"));
    rig.add_flags(&["-Iin clude", &format!("-DNOTE=\"{touch}, \\\"a\\\"\""), "-DSUM=(1 + 2)"]);
    rig.save("shared/é.h", "#error the disk's text was compiled");
    rig.save("in clude/disk.h", "#include \"../shared/é.h\"\nconst char* note = NOTE;");
    let main = "#include <disk.h>\n#include \"../shared/é.h\"\n\
            __global__ void k(int* p) {\n  *p = value(*p);\n}\n";
    let header = "#pragma once\n__device__ inline int value(int x) { return x ^ (4000 + SUM); }";
    let disk = fs::read_to_string(rig.project.join("in clude/disk.h")).unwrap();
    rig.save("src/other.cu", "");
    let listing =
        rig.compile(&[("src/a $b é.cu", main), ("shared/é.h", header), ("in clude/disk.h", &disk)]);

    assert!(uses_constant(&listing, 4003) && !mark.exists());
    let header = rig.project.join("shared/é.h");
    let (call, _) = &listing.kernels[0].inlined_calls(&header, 2..=2)[0];
    assert_eq!((&*call.file, call.line), (&*rig.project.join("src/a $b é.cu"), 4));
}

#[test]
fn a_template_is_instantiated_on_request_and_resources_come_early() {
    let text = "template <class T, int N> __global__ void k(T* p) { *p ^= N; }\n";
    each_rig(&[(Nvcc12, "sm_90"), (Rocm7, "gfx1030"), (Hip57, "gfx1030")], |rig| {
        let (unit, instantiate) = (rig.unit(&[("a.cuh", text)]), &["k<int, 4321>".to_owned()]);
        let (request, mut early) = (Request { instantiate, ..rig.request(&unit) }, Vec::new());
        let listing = rig.toolchains.compile(request, &Cancel::default(), &mut |it| early.push(it));
        let listing = listing.unwrap();
        assert_eq!(listing.kernels[0].name, "k<int, 4321>(int*)");
        assert!(uses_constant(&listing, 4321) && !listing.partial);
        assert_eq!(early.len(), usize::from(!rig.is_amd()));
        for partial in early {
            assert!(partial.partial && partial.kernels[0].instructions.is_empty());
            assert_eq!(partial.kernels[0].resources, listing.kernels[0].resources);
        }
    });
}

#[test]
fn a_device_lambda_needs_no_flag_even_behind_a_macro() {
    let rig = Rig::new("CUHIP_NVCC", "compute_80");
    for mark in ["__device__", "ON_GPU"] {
        let text = format!(
            "#define ON_GPU __device__\ntemplate <class F> __global__ void k(F f) {{ f(); }}\n\
             void run(int* p) {{ k<<<1, 1>>>([=] {mark} () {{ *p = 4321; }}); }}\n"
        );
        assert!(uses_constant(&rig.compile(&[("a.cu", &text)]), 4321));
    }
}

#[test]
fn relocatable_code_may_call_what_another_file_defines() {
    let text = "extern __device__ float elsewhere(float);\n__shared__ float tile[32];\n\
        __global__ void k(float* p) { tile[threadIdx.x] = *p; *p = elsewhere(tile[1]); }\n";
    each_rig(&[(Nvcc12, "sm_90"), (WrappedRocm7, "gfx90a"), (Hip57, "gfx90a")], |mut rig| {
        rig.add_flags(&["-rdc=true"]);
        let kernel = &rig.compile(&[("a.cu", text)]).kernels[0];
        assert!(texts(kernel).iter().any(|text| text.contains("elsewhere")));
        assert_eq!(kernel.resources.shared_bytes, Some(128));
    });
}

#[test]
fn errors_stand_on_the_users_lines() {
    each_rig(&[(Nvcc12, "sm_80"), (Rocm7, "gfx90a"), (Hip57, "gfx90a")], |rig| {
        let rejection = |text| match rig.try_compile(&[("a.cu", text)]) {
            Err(CompileError::Rejected(rejection)) => rejection,
            other => panic!("{other:?}"),
        };
        let unknown = rejection("\n__global__ void k() { nowhere(); }\n").to_string();
        assert!(unknown.starts_with("a.cu:2: ") && unknown.contains("nowhere"), "{unknown}");
        let assembly =
            rejection("__global__ void k() {\n\n asm volatile(\"bogus;\");\n}").to_string();
        assert!(assembly.starts_with("a.cu:3: "), "{assembly}");
        let large =
            "__global__ void k(int* p) { __shared__ int s[99999]; s[*p] = 1; *p = s[p[1]]; }";
        let large = rejection(large).to_string();
        assert!(large.contains("shared data") || large.contains("local memory"), "{large}");
        let header = rejection("\n#include \"lost.h\"\n");
        assert!(header.to_string().starts_with("a.cu:2: "), "{header}");
        assert!(header.advice.unwrap().starts_with("To supply lost.h, add its folder with -I"));
    });
}

#[test]
fn the_headers_of_a_gcc_outside_usr_are_not_the_users() {
    let bin = tool("CUHIP_NVCC").with_file_name("");
    let (bin, machine) = (bin.display(), std::env::consts::ARCH);
    let call = format!("exec '{bin}/nvcc' -ccbin '{bin}/{machine}-conda-linux-gnu-g++' \"$@\"");
    let folder = tempfile::tempdir().unwrap();
    let rig = Rig::with_compiler(script(&folder.path().join("nvcc"), &call), "sm_80");
    let text = "#include <algorithm>\n__global__ void k(int* p) {\n *p = std::max(p[1], p[2]); }\n";
    let listing = rig.compile(&[("a.cu", text)]);
    assert!(listing.dependencies.is_empty(), "{:?}", listing.dependencies);
    let instructions = &listing.kernels[0].instructions;
    let maximum = instructions.iter().find(|each| each.text.contains("MNMX")).unwrap();
    let place = maximum.place().unwrap();
    assert_eq!((&*place.file, place.line), (&*rig.project.join("a.cu"), 3));
}

#[test]
fn a_check_sees_what_only_the_hosts_pass_does() {
    each_rig(&[(WrappedRocm7, "gfx90a"), (Hip57, "gfx90a")], |rig| {
        let check = |text| {
            rig.toolchains.check(rig.request(&rig.unit(&[("a.cu", text)])), &Cancel::default())
        };
        assert_eq!(check("int main() {}\n"), Ok(()));
        let error = check("#ifndef __HIP_DEVICE_COMPILE__\nint x = y;\n#endif\n").unwrap_err();
        assert_eq!(error.to_string(), "a.cu:2: use of undeclared identifier 'y'");
    });
}

#[test]
fn a_target_that_the_compiler_lacks_is_no_fault_of_the_code() {
    each_rig(&[(Nvcc13, "sm_52"), (Rocm7, "gfx940"), (Hip57, "gfx1201")], |rig| {
        let Err(CompileError::Failed(cause)) = rig.try_compile(&[("a.cu", "")]) else { panic!() };
        assert!(cause.contains(rig.target.name()) && cause.contains("target"), "{cause}");
    });
}

#[test]
fn the_mix_counts_inline_assembly_however_it_is_written() {
    let text = fs::read_to_string(test_file("fixtures/compile/traps.hip")).unwrap();
    each_rig(&[(WrappedRocm7, "gfx90a"), (Hip57, "gfx90a")], |rig| {
        let kernel = &rig.compile(&[("traps.hip", &text)]).kernels[0];
        let mix = kernel.mix();
        assert_eq!(mix.to_string(), "3 valu, 1 mfma, 1 salu, 1 lds, 1 branch, 2 other");
        assert_eq!(
            Vec::from_iter(mix.detail().keys()),
            ["conversion", "f16_transcendental", "f64_mul"]
        );
        assert_eq!((mix.count(Category::VectorMemory), &*kernel.labels[0].name), (0, "skip"));
    });
}
