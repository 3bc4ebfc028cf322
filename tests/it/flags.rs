//! `cuhip flags`, and the flags and targets that a file gets with no configuration.

use std::process::Command;

use serde_json::json;

use crate::lsp::assert_has;
use crate::support::{cuhip, folder_with, script, stdout_of, tool, tools};

#[test]
fn each_flag_is_shown_with_its_origin() {
    let folder = folder_with(&[
        ("Makefile", "a: a.cu\n\tnvcc -Iinclude -DN=4 -fmad=false -Xcicc -O2 $<\n"),
        ("cuhip.toml", "flags = ['-DN=8']\n"),
        ("a.cu", "#include \"a.cuh\"\n"),
        ("a.cuh", ""),
    ]);
    let text = stdout_of(cuhip().args(["flags", "a.cuh"]).current_dir(&folder));
    let expected = "It is compiled as part of a.cu.\n\n\
        nvcc: -fmad=false -DN=4 -DN=8 -Iinclude\n  from Makefile: -fmad=false -DN=4 -Iinclude\n    \
        dropped: -Xcicc -O2\n  from the setting `flags`: -DN=8\n\n\
        hipcc: -ffp-contract=off -DN=4 -DN=8 -Iinclude\n";
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_makefiles_fast_math_counts_and_hoppers_own_code_gets_its_target() {
    let text = "__global__ void k(float* p) {\n#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n*p = sinf(*p);\n#endif\n}\n";
    let folder =
        folder_with(&[("Makefile", "a: a.cu\n\tnvcc --use_fast_math $<\n"), ("a.cu", text)]);
    let mut asm = cuhip();
    let listing =
        stdout_of(asm.envs(tools(["CUHIP_NVCC"])).args(["asm", "a.cu"]).current_dir(&folder));
    assert!(listing.contains("sm_90a") && listing.contains("MUFU.SIN"), "{listing}");
}

#[test]
fn each_vendor_takes_its_own_entry_and_harmless_options_of_llvm() {
    let entry = |command: &str| json!({"directory": ".", "file": "../a.cu", "command": command});
    let hipcc = entry("clang++ -x hip -DAMD -mllvm -amdgpu-function-calls=false -mllvm -load=a.so");
    let nvcc = entry("nvcc -DNVIDIA");
    let in_one = vec![("build/compile_commands.json", json!([nvcc, hipcc]))];
    let in_two = vec![
        ("build/compile_commands.json", json!([nvcc])),
        ("build-hip/compile_commands.json", json!([hipcc])),
    ];
    for databases in [in_one, in_two] {
        let files = databases.into_iter().map(|(name, entries)| (name, entries.to_string()));
        let folder = folder_with(&Vec::from_iter(files.chain([("a.cu", String::new())])));
        let text = stdout_of(cuhip().args(["flags", "a.cu"]).current_dir(&folder));
        let own = "hipcc: -mllvm -amdgpu-function-calls=false -DAMD\n";
        assert_has(&text, &["nvcc: -DNVIDIA\n", own, "-mllvm -load=a.so\n"]);
    }
}

const SCALE: &str =
    "#include <hip/hip_runtime.h>\n__global__ void k(float* p) { p[threadIdx.x] *= 3; }\n";

#[test]
fn a_bare_clang_of_amds_wheels_is_found_and_gives_hipccs_code() {
    let bin = "lib/python3.12/site-packages/_rocm_sdk_core/lib/llvm/bin";
    let folder = folder_with(&[("a.hip", SCALE), (&format!("venv/{bin}/unused"), "")]);
    let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
    let version = stdout_of(hipcc.args(["--offload-arch=gfx90a", "--version"]));
    let clang = version.lines().find_map(|line| line.strip_prefix("InstalledDir: ")).unwrap();
    let body = format!("exec '{}' {clang}/clang++ \"$@\"", tool("CUHIP_TEST_IN_ROCM").display());
    let amdclang = script(&folder.path().join(format!("venv/{bin}/amdclang++")), &body);
    let listing = |mut command: Command| {
        stdout_of(command.args(["asm", "a.hip", "-t", "gfx90a"]).current_dir(&folder))
    };
    let [mut bare, mut plain] = [cuhip(), cuhip()];
    bare.env("CUHIP_HIPCC", &amdclang);
    plain.envs(tools(["CUHIP_HIPCC"]));
    assert_eq!(listing(bare), listing(plain));

    // An empty /usr/bin keeps this machine's own hipcc from being found first.
    let mut doctor = Command::new("bwrap");
    doctor.args(["--dev-bind", "/", "/", "--tmpfs", "/usr/bin", "--tmpfs", "/opt"]);
    doctor
        .args([env!("CARGO_BIN_EXE_cuhip"), "doctor"])
        .env_remove("CUHIP_HIPCC")
        .env_remove("ROCM_PATH");
    let output = doctor.env("VIRTUAL_ENV", folder.path().join("venv")).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &[amdclang.to_str().unwrap()]);
}

#[test]
fn a_wrapped_hipcc_disassembles_with_the_llvm_in_its_container() {
    let folder = folder_with(&[("a.hip", SCALE)]);
    let hipcc = format!("exec '{}' \"$@\"", tool("CUHIP_HIPCC").display());
    let hipcc = script(&folder.path().join("hipcc"), &hipcc);
    // This machine's own LLVM may be too old for this GPU.
    let flags = ["--offload-arch=gfx1201", "--genco", "a.hip", "-o", "a.co"];
    stdout_of(Command::new(&hipcc).args(flags).current_dir(&folder));
    let mut asm = cuhip();
    asm.env("CUHIP_HIPCC", hipcc).env_remove("CUHIP_LLVM_OBJDUMP").args(["asm", "a.co"]);
    assert_has(&stdout_of(asm.current_dir(&folder)), &["v_mul_f32", "global_load_b32"]);
}

#[test]
fn nvcc_finds_the_projects_own_copy_of_a_library_of_nvidias() {
    let folder = folder_with(&[
        ("cuhip.toml", ""),
        (
            "examples/a.cu",
            "#include <cutlass/util/fill.h>\n__global__ void k(int* p) { *p = VALUE; }\n",
        ),
        ("tools/include/cutlass/util/fill.h", "#include <cute/value.hpp>\n"),
        ("include/cute/value.hpp", "#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n#define VALUE 77\n#endif\n"),
    ]);
    let mut asm = cuhip();
    asm.envs(tools(["CUHIP_NVCC"])).args(["asm", "examples/a.cu"]);
    assert_has(&stdout_of(asm.current_dir(&folder)), &["sm_90a SASS", "STG"]);
}
