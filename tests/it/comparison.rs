//! What only one of the two compilers sees: lines of the project, and flags for floating point.

use serde_json::Value;

use crate::support::{compilers, cuhip, folder_with, stderr};

const SIZES: &str = "\
#include <cuda_runtime.h>
#ifdef CUDART_CB
#define HAS_CALLBACKS 1
__global__ void notify(int* p) { *p = 1; }
#endif
#if HAS_CALLBACKS
int follows_from_the_first;
#endif
#ifdef __HIP_PLATFORM_AMD__
#define WIDE 1
#endif
#if WIDE
int asked_for;
#endif
#define GCC_VERSION (__GNUC__ * 100)
#if GCC_VERSION > 500
int of_the_compiler;
#endif
#ifndef CUDARTAPI
#define CUDARTAPI
#endif
#if __CUDA_ARCH__ >= 600
__device__ int ported;
#endif
";

fn findings(folder: &std::path::Path, rule: &str) -> Vec<String> {
    let mut check = cuhip();
    check.envs(compilers()).args(["check", ".", "--compile", "--format=json"]).current_dir(folder);
    let all: Vec<Value> = serde_json::from_slice(&check.output().unwrap().stdout).unwrap();
    let text =
        |it: &Value| format!("{}:{}: {}", it["path"], it["line"], it["message"]).replace('"', "");
    all.iter().filter(|it| it["rule"] == rule).map(text).collect()
}

#[test]
fn the_first_test_that_goes_another_way_unasked_is_reported_with_its_values() {
    let host = "#include <cuda.h>\n#define LIMIT CU_TRSF_SEAMLESS_CUBEMAP\n\
        #if LIMIT == 64\nint a;\n#else\nint b;\n#endif\n\
        #ifdef __CUDA_RUNTIME_H__\ninline int helper() { return 1; }\n#endif\n";
    let folder =
        folder_with(&[("sizes.h", SIZES), ("a.cu", "#include \"sizes.h\"\n"), ("b.cpp", host)]);
    let expected = "sizes.h:2: after the port, only nvcc compiles lines 3 to 4 (the kernel `notify`): \
        for nvcc `CUDART_CB` is defined, and for hipcc `CUDART_CB` is not defined";
    let in_host_code = "b.cpp:3: after the port, only nvcc compiles line 4, and only hipcc compiles \
        line 6: for nvcc `LIMIT` is `0x40`, and for hipcc `LIMIT` is `CU_TRSF_SEAMLESS_CUBEMAP`";
    assert_eq!(findings(folder.path(), "one-sided-code"), [in_host_code, expected]);

    let mut port = cuhip();
    port.envs(compilers()).args(["port", ".", "--compile"]).current_dir(&folder);
    let summary = stderr(&port.output().unwrap());
    assert!(summary.contains("one-sided-code: 2 places in 2 files"), "{summary}");
}

#[test]
fn flags_that_loosen_only_hipccs_arithmetic_are_reported() {
    let with = |flags| {
        let kernel = "__global__ void sum(float* v) { *v += v[1]; }\n";
        let folder = folder_with(&[("a.cu", kernel), ("compile_flags.txt", flags)]);
        findings(folder.path(), "floating-point-flags")
    };
    let expected = "a.cu:1: with this file's flags, hipcc may approximate square roots \
        (`-fno-hip-fp32-correctly-rounded-divide-sqrt`) in its kernels, and nvcc may not";
    assert_eq!(with("-prec-div=false\n"), [expected]);
    assert!(with("-ffast-math\n")[0].contains("reorder sums"));
    assert_eq!(with("--use_fast_math\n-fmad=false\n"), [""; 0]);
}
