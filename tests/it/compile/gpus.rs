//! The table of GPUs against what ROCm 7's compiler says of each.

use std::process::{Command, Output};

use cuhip::listing::Target;
use serde_json::Value;

use crate::support::{cuhip, folder_with, run, stderr, tool, tools};

/// One of each row of the table, and each generic target.
const TARGETS: &str = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 \
    gfx1102 gfx1150 gfx1151 gfx1201 gfx1250 gfx1251 gfx9-generic gfx9-4-generic gfx10-1-generic \
    gfx10-3-generic gfx11-generic gfx12-generic";

/// Compiles without HIP's headers, unless the text includes one.
fn hipcc(target: &str, action: &str, text: &str) -> Output {
    let folder = folder_with(&[("a.hip", text)]);
    let mut command = Command::new(tool("CUHIP_HIPCC"));
    command.args(["-x", "hip", "a.hip", "--cuda-device-only", "-nogpulib", "-o", "-"]);
    command.args(action.split(' ')).arg(format!("--offload-arch={target}"));
    command.env("HIP_PLATFORM", "amd").current_dir(&folder).output().unwrap()
}

/// The messages of one rule for a port to this target.
fn findings(target: &str, rule: &str, text: &str) -> Vec<String> {
    let folder = folder_with(&[("a.cu", text)]);
    let output = run(&folder, &format!("check a.cu --format=json --target={target}"));
    let all: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    all.iter().filter(|it| it["rule"] == rule).map(|it| it["message"].to_string()).collect()
}

#[test]
fn the_lanes_the_textures_and_the_clock_are_those_of_the_compiler() {
    let probe = "__attribute__((global)) void k(long *p) {\n*p = __builtin_readcyclecounter();\n\
        #if __HIP_NO_IMAGE_SUPPORT__\nasm volatile(\"; no images\");\n#endif\n}\n";
    let code = "__global__ void k(float *p, cudaTextureObject_t t) {\n\
        *p = tex1Dfetch<float>(t, 0) + clock64();\n}\n";
    for target in TARGETS.split(' ') {
        let assembly = String::from_utf8(hipcc(target, "-S -nogpuinc", probe).stdout).unwrap();
        let lanes = target.parse::<Target>().unwrap().lanes().unwrap();
        assert!(assembly.contains(&format!(".wavefront_size: {lanes}")), "{target}: {assembly}");
        for (rule, sign) in
            [("texture-support", "; no images"), ("cycle-counter", "CYCLES, 0, 20)")]
        {
            let is_reported = !findings(target, rule, code).is_empty();
            assert_eq!(is_reported, assembly.contains(sign), "{target} {rule}");
        }
    }
}

#[test]
fn the_shared_memory_of_a_block_is_that_of_the_compiler() {
    let probe = "__attribute__((global)) void k(int *p) {\n\
        __attribute__((shared)) volatile char s[999999]; s[*p] = 1;\n}\n";
    for target in TARGETS.split(' ') {
        let refusal = stderr(&hipcc(target, "-S -nogpuinc", probe));
        let limit = refusal.split_once("limit (").unwrap().1.split(')').next().unwrap();
        let launch = |bytes: &str| format!("void f() {{ k<<<1, 1, {bytes}>>>(); }}\n");
        let count = |bytes| findings(target, "shared-memory-limit", &launch(bytes)).len();
        assert_eq!([limit, &format!("{limit} + 1")].map(count), [0, 1], "{target}");
    }
}

#[test]
fn the_format_of_8_bit_floats_is_that_of_hips_header() {
    let probe = "#include <hip/hip_fp8.h>\n";
    for target in ["gfx942", "gfx950", "gfx9-4-generic", "gfx1201", "gfx1250"] {
        let macros = String::from_utf8(hipcc(target, "-E -dM", probe).stdout).unwrap();
        let has_ocp = findings(target, "fp8-format", "__nv_fp8_e4m3 weight;\n").is_empty();
        let definition = format!("#define HIP_FP8_TYPE_OCP {}\n", u8::from(has_ocp));
        assert!(macros.contains(&definition), "{target}");
    }
}

#[test]
fn the_newest_and_a_generic_target_have_listings_with_an_occupancy() {
    let folder = folder_with(&[("a.cu", "__global__ void k(int *p) { *p = 1; }\n")]);
    let mut asm = cuhip();
    asm.args(["asm", "a.cu", "--format=json", "--target=gfx1250,gfx9-4-generic"]);
    let output = asm.envs(tools(["CUHIP_HIPCC"])).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    let kernels: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let waves = kernels.iter().map(|kernel| &kernel["occupancy"]["waves_per_simd"]);
    assert_eq!(Vec::from_iter(waves), [16, 8]);
}
