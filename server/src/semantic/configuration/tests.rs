//! The configuration as a user meets it: in findings, and in what a port changes.

use std::fmt::Write;
use std::sync::Arc;

use crate::port::{self, Options};
use crate::rules::Severity;
use crate::rules::testing::Case;
use crate::syntax::Source;
use crate::unit::Vendor;

const PTX: &str = "asm volatile(\"wgmma.fence.sync.aligned;\");";
const GUARD: &str = "#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP__)";

/// The first file is the one under test. `PTX` in a text stands for a statement that has no port.
fn project(files: &[(&str, &str)], config: &str) -> Case {
    let texts = Vec::from_iter(files.iter().map(|(_, text)| text.replace("PTX;", PTX)));
    let files = Vec::from_iter(files.iter().zip(&texts).map(|(file, text)| (file.0, &**text)));
    Case::new(&files, &format!("hip_version = '7.2'\n{config}"))
}

/// `None` if the PTX blocks the build. Otherwise the clause that says why it does not.
#[track_caller]
fn why_dead(files: &[(&str, &str)], config: &str) -> Option<String> {
    let findings = project(files, config).findings();
    let ptx = findings.iter().find(|finding| finding.rule == "inline-ptx").unwrap();
    assert_eq!(ptx.blocks, ptx.severity == Severity::Warning);
    let (_, clause) = ptx.message.split_once("(not compiled for AMD: ").filter(|_| !ptx.blocks)?;
    Some(clause.trim_end_matches(')').to_owned())
}

fn under(test: &str) -> String {
    format!("void f() {{\n{test}\nPTX;\n#endif\n}}\n")
}

#[track_caller]
fn check_build(file: &str, text: &str, test: &str, expected: Option<&str>) {
    assert_eq!(
        why_dead(&[("a.cu", &under(test)), (file, text)], "").as_deref(),
        expected,
        "{text}"
    );
}

/// The first file is neither changed nor warned of.
#[track_caller]
fn check_left_alone(files: &[(&str, &str)], config: &str) {
    let case = project(files, config);
    case.check_port(&files[0].1.replace("PTX;", PTX));
    assert_eq!(case.warnings(), [], "{}", files[0].1);
}

#[track_caller]
fn check_stays_off(files: &[(&str, &str)], rule: &str) {
    let case = project(files, "");
    case.check_port(&files[0].1.replace("PTX;", PTX));
    assert_eq!(Vec::from_iter(case.warnings().iter().map(|found| found.0)), [rule]);
}

#[test]
fn a_header_under_if_0_blocks_nothing() {
    let findings = project(&[("a.h", "#if 0\n#include <npp.h>\n#endif\n")], "").findings();
    let [finding] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((finding.severity, finding.blocks), (Severity::Hint, false));
    assert!(finding.message.ends_with("a test such as `#if 0` turns it off)"));
}

#[test]
fn a_macro_that_only_nvidia_defines_is_named_and_its_code_is_not_ported() {
    let header = "#ifndef __HIP_PLATFORM_AMD__\n#define FAST\n#endif\n#ifdef FAST\n#define ASYNC 1\n#endif\n";
    let main = format!("#include \"b.h\"\n{}", under("#if ASYNC\ncudaFree(p);"));
    let files = [("a.h", &*main), ("b.h", header)];
    assert_eq!(why_dead(&files, "").unwrap(), "`ASYNC` is defined for NVIDIA only");
    check_left_alone(&files, "");
}

#[test]
fn flags_decide_a_switch_and_its_names_are_still_ported() {
    let main = under("#if FAST\ncudaFree(p);");
    let config = "flags = ['-DFAST=1', '-DFAST=0']";
    assert_eq!(why_dead(&[("a.h", &main)], config).unwrap(), "the flags have `-DFAST=0`");
    assert!(project(&[("a.h", &main)], config).ported().contains("hipFree"));
    assert_eq!(why_dead(&[("a.h", &main)], "flags = ['-DFAST']"), None);
    assert_eq!(why_dead(&[("a.h", &main)], ""), None);
}

#[test]
fn definitions_count_in_their_order() {
    let dead = |before: &str, after: &str| {
        why_dead(&[("a.cu", &format!("{before}{}{after}", under("#if FAST")))], "")
    };
    assert_eq!(dead("#define FAST 0\n", "").unwrap(), "the sources define `FAST` as 0");
    assert_eq!(dead("#define FAST 1\n#undef FAST\n", "").unwrap(), "the sources undefine `FAST`");
    assert_eq!(dead("", "#define FAST 0\n"), None);
    assert_eq!(dead("#define FAST 0\n#ifdef X\n#undef FAST\n#define FAST 1\n#endif\n", ""), None);
}

#[test]
fn a_default_in_the_source_holds_only_if_nothing_else_may_set_it() {
    let text = format!("#ifndef FAST\n#define FAST 0\n#endif\n{}", under("#if FAST"));
    let makefile = ("Makefile", "a: a.cu\n\tnvcc a.cu\n");
    assert_eq!(why_dead(&[("a.cu", &text), makefile], "").unwrap(), "`FAST` has its default");
    assert_eq!(why_dead(&[("a.cu", &text)], ""), None);
    assert_eq!(why_dead(&[("a.cu", &text), makefile, ("setup.py", "['-DFAST=1']")], ""), None);
    let (plain, setting) = ("#include \"a.h\"\n", "#define FAST 1\n#include \"a.h\"\n");
    assert_eq!(why_dead(&[("a.h", &text), makefile, ("b.cu", plain), ("c.cu", setting)], ""), None);
}

#[test]
fn a_header_that_is_included_twice_with_other_settings_is_live() {
    let main = "#define FAST 0\n#include \"a.h\"\n#undef FAST\n#define FAST 1\n#include \"a.h\"\n";
    assert_eq!(why_dead(&[("a.h", &under("#if FAST")), ("b.cu", main)], ""), None);
}

#[test]
fn a_header_is_dead_only_if_all_its_includes_are() {
    let (header, off) = (("a.h", "void f() { PTX; }"), "#if 0\n#include \"b.h\"\n#endif\n");
    let between = ("b.h", "#include \"a.h\"\n");
    assert!(why_dead(&[header, between, ("c.cu", off)], "").is_some());
    assert_eq!(why_dead(&[header, between, ("c.cu", off), ("d.cu", between.1)], ""), None);
}

#[test]
fn the_default_of_a_makefile_is_named() {
    let check = |text: &str, expected| check_build("Makefile", text, "#ifdef CUDNN", expected);
    let text = "DNN ?= 0\nifeq ($(strip $(DNN)), 1)\nFLAGS += -DCUDNN\nendif\n";
    check(text, Some("the Makefile has `DNN=0` by default"));
    check(
        "ifdef DNN\nFLAGS += -DCUDNN\nendif\n",
        Some("the Makefile does not set `DNN` by default"),
    );
    check(&text.replace("?= 0", "= 1"), None);
    check(&text.replace("?= 0", ":= $(shell probe)"), None);
    check(&format!("include $(WHERE)/site.mk\n{text}"), None);
    check(&format!("{text}fast: FLAGS += -DCUDNN\n"), None);
    check(&format!("{text}fast:\n\t$(MAKE) DNN=1\n"), None);
}

#[test]
fn the_switch_of_the_gpu_build_itself_is_taken_to_be_on() {
    let check = |text: &str| check_build("Makefile", text, "#ifdef ACCEL", None);
    check("GPU=0\nifeq ($(GPU), 1)\nFLAGS += -DACCEL\nendif\n");
    check(
        "A=0\nifeq ($(A), 1)\nFLAGS += -DACCEL\nendif\nifeq ($(A), 1)\nLIBS += -lcudart\nendif\n",
    );
    let lists =
        "option(A \"\" OFF)\nif(A)\nenable_language(CUDA)\nadd_definitions(-DACCEL)\nendif()\n";
    check_build("CMakeLists.txt", lists, "#ifdef ACCEL", None);
}

#[test]
fn a_makefiles_macro_is_on_only_if_every_compile_gets_it() {
    let check = |text: &str, expected| check_build("Makefile", text, "#if !PLAIN", expected);
    let text = "P = 1\nDEFS = -DPLAIN=$(P)\nFLAGS = $(DEFS)\na: a.cu\n\t$(NVCC) $(FLAGS) $<\n";
    check(text, Some("the Makefile has `P=1` by default"));
    check(&format!("{text}b: a.cu\n\t$(NVCC) $<\n"), None);
}

#[test]
fn the_default_of_a_cmake_option_is_named() {
    let check = |text: &str, expected| check_build("CMakeLists.txt", text, "#ifdef DNN", expected);
    let text = "option(WITH_DNN \"\" OFF)\nif(WITH_DNN AND X)\ntarget_compile_definitions(a PRIVATE DNN)\nendif()\n";
    check(text, Some("the CMake project has `WITH_DNN=OFF` by default"));
    check(&text.replace("OFF", "ON"), None);
    check(&text.replace("AND", "OR"), None);
    check(&text.replace("if(W", "if(Y)\nset(WITH_DNN ON)\nendif()\nif(W"), None);
    let presets = ("CMakePresets.json", "{\"WITH_DNN\": \"ON\"}");
    assert_eq!(
        why_dead(&[("a.cu", &under("#ifdef DNN")), ("CMakeLists.txt", text), presets], ""),
        None
    );
}

#[test]
fn a_chain_of_any_length_is_followed() {
    let mut text = String::from("#ifndef USE_HIP\n#define M0\n#endif\n");
    for step in 0..2000 {
        writeln!(text, "#ifdef M{step}\n#define M{}\n#endif", step + 1).unwrap();
    }
    text += &under("#ifdef M2000");
    assert_eq!(why_dead(&[("a.h", &text)], "").unwrap(), "`M2000` is defined for NVIDIA only");
}

#[test]
fn macros_that_define_one_another_are_unknown() {
    let text = format!("#define A (B + B)\n#define B (A + A)\n{}", under("#if A"));
    assert_eq!(why_dead(&[("a.h", &text)], ""), None);
}

const FEATURE: &str =
    "#if __CUDA_ARCH__ >= 800\n#define AMPERE 1\n#else\n#define AMPERE 0\n#endif\n";
const USER: &str = "void f() {\n#ifdef ASYNC\nPTX;\n#else\ng();\n#endif\n}\n";

#[test]
fn a_macro_that_leads_to_ptx_in_an_includer_stays_off() {
    let between = ("b.h", "#include \"a.h\"\n#if AMPERE\n#define ASYNC\n#endif\n");
    let main = format!("#include \"b.h\"\n{USER}");
    check_stays_off(&[("a.h", FEATURE), between, ("c.cu", &main)], "architecture-test");
    let clause = why_dead(&[("c.cu", &main), ("a.h", FEATURE), between], "").unwrap();
    assert_eq!(clause, "a test of NVIDIA's own macros decides `ASYNC`");

    let portable = main.replace("PTX;", "h();");
    let ported = project(&[("a.h", FEATURE), between, ("c.cu", &portable)], "").ported();
    assert!(ported.starts_with("#if defined(__HIP_DEVICE_COMPILE__) || "), "{ported}");
}

#[test]
fn the_choice_follows_an_edit_of_another_file() {
    let user = format!("#include \"a.h\"\n{}", USER.replace("ifdef ASYNC", "if AMPERE"));
    let case = project(&[("a.h", FEATURE), ("b.cu", &user)], "");
    assert_eq!(case.ported(), FEATURE);
    let edited = Arc::new(Source::new(user.replace("PTX;", "h();")));
    case.project.set_buffer(&case.project.root().join("b.cu"), edited);
    assert!(case.ported().contains("__HIP_DEVICE_COMPILE__"));
}

#[test]
fn a_computed_default_and_a_named_constant_are_seen_through() {
    let text = "#define AMPERE 800\n#ifndef ASYNC\n#if __CUDA_ARCH__ >= AMPERE\n#define ASYNC\n#endif\n#endif\n";
    check_stays_off(&[("a.h", &format!("{text}{USER}"))], "architecture-test");
    assert!(project(&[("a.h", text)], "").ported().contains("|| __CUDA_ARCH__ >= AMPERE"));
}

#[test]
fn a_macro_that_the_host_pass_defines_too_is_turned_off_in_both() {
    let text = format!(
        "#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800\n#define ASYNC\n#endif\n{USER}"
    );
    let case = project(&[("a.h", &text)], "");
    assert!(case.ported().starts_with("#if !defined(__HIPCC__) && (!defined(__CUDA_ARCH__) ||"));
    assert_eq!(case.after_port().warnings(), []);
}

#[test]
fn a_header_or_a_function_with_ptx_stays_off() {
    let header = (
        "b.h",
        "template <int N> void wait() { PTX; }\ntemplate <int N> void load() { wait<N>(); }\n",
    );
    let includes = "#if CUDART_VERSION >= 11000\n#include \"b.h\"\n#endif\n";
    check_stays_off(&[("a.h", includes), header], "version-test");
    let calls = "#include \"b.h\"\nvoid f() {\n#if __CUDA_ARCH__ >= 800\nload<1>();\n#else\ng();\n#endif\n}\n";
    check_stays_off(&[("a.h", calls), header], "architecture-test");
}

#[test]
fn a_callee_with_a_fallback_of_its_own_holds_nothing_back() {
    let text = "void g() {\n#if __CUDA_ARCH__ >= 800\nPTX;\n#endif\n}\nvoid f() {\n#if __CUDA_ARCH__ > 790\ng();\n#endif\n}\n";
    assert!(project(&[("a.h", text)], "").ported().contains("|| __CUDA_ARCH__ > 790"));
}

#[test]
fn a_test_for_the_device_pass_stays_off_only_for_a_portable_branch() {
    let direct = USER.replace("ASYNC", "__CUDA_ARCH__");
    check_stays_off(&[("a.h", &direct)], "compiler-macro");
    check_stays_off(
        &[("a.h", &format!("#ifdef __CUDA_ARCH__\n#define ASYNC\n#endif\n{USER}"))],
        "compiler-macro",
    );
    for text in [
        under("#ifdef __CUDA_ARCH__"),
        "#ifdef __CUDACC__\n__device__ void f() { PTX; }\n#else\n#endif\n".into(),
    ] {
        let case = project(&[("a.h", &text)], "");
        assert_eq!(case.left(), [("inline-ptx", "asm")]);
        assert!(case.ported().contains("#ifdef __HIP"));
    }
}

const ALIASES: &str = "#include <hip/hip_runtime.h>\n#define cudaFree hipFree\nusing cudaStream_t = hipStream_t;\n\
    #define __shfl_sync(mask, v, lane) __shfl_sync(~0ull, v, lane)\n";
const CHOICE: &str = "#ifdef RED\n#include \"red.h\"\n#elif defined(BLUE)\n#include \"blue.h\"\n#else\n#include \"green.h\"\n#endif\n";
const LAYER: [(&str, &str); 4] = [
    ("gpu.h", CHOICE),
    ("red.h", ALIASES),
    ("blue.h", "#include <blue_runtime.h>\n#define cudaMemset blueMemset\n"),
    ("green.h", "#include <cuda_runtime.h>\n#include <mma.h>\n"),
];

fn with_layer(code: &str) -> (String, Case) {
    let main = format!("#include \"gpu.h\"\n{code}");
    let case = project(&[&[("a.cu", &*main)], &LAYER[..]].concat(), "");
    (main, case)
}

#[test]
fn a_layer_is_known_whatever_its_names() {
    let main = "#include \"gpu.h\"\n__global__ void k(int* v) { v[threadIdx.x / warpSize] = __shfl_sync(~0u, *v, 0); }\n\
        void f(cudaStream_t s) {\ncudaFree(p);\n#ifndef RED\ncudaMalloc(&p, 1); PTX;\n#endif\n}\n";
    let mut files = [&[("a.cu", main)], &LAYER[..]].concat();
    for _ in 0..files.len() {
        check_left_alone(&files, "");
        files.rotate_left(1);
    }
}

#[test]
fn what_a_layer_lacks_is_reported_and_ported_under_a_guard() {
    let (main, case) = with_layer("void f() {\n  cudaFree(cudaMemset(p, 0, 1));\n}\n");
    assert_eq!(case.warnings(), [("cuda-name", "cudaMemset")]);
    assert!(case.findings()[0].message.ends_with("the project's HIP layer in `red.h` lacks it"));
    let line = "  cudaFree(cudaMemset(p, 0, 1));\n";
    let guarded =
        format!("{GUARD}\n{}#else\n{line}#endif\n", line.replace("cudaMemset", "hipMemset"));
    case.check_port(&main.replace(line, &guarded));
    assert_eq!(case.after_port().findings(), []);

    let (main, case) = with_layer("#include <curand.h>\n");
    let guarded =
        format!("{GUARD}\n#include <hiprand/hiprand.h>\n#else\n#include <curand.h>\n#endif\n");
    case.check_port(&main.replace("#include <curand.h>\n", &guarded));
}

#[test]
fn beside_a_layer_a_person_decides_what_a_port_cannot_know() {
    for (code, left) in [
        ("#ifdef RED\nint a = cudaMalloc(&p, 1);\n#endif\n", ("cuda-name", "cudaMalloc")),
        (
            "__device__ int f() { return __any_sync(0xffffffff, 1); }\n",
            ("warp-function", "__any_sync"),
        ),
        (
            "__global__ void k() {\n#if __CUDA_ARCH__ >= 600\nf();\n#endif\n}\n",
            ("architecture-test", "__CUDA_ARCH__ >= 600"),
        ),
    ] {
        let (main, case) = with_layer(code);
        case.check_port(&main);
        assert_eq!(case.left(), [left]);
    }
}

#[test]
fn a_layer_may_have_names_of_its_own_or_hips() {
    let pasted = "#ifdef A\n#include <cuda_runtime.h>\n#define GPU(f) cuda##f\n#endif\n\
        #if B\n#include <hip/hip_runtime.h>\n#define GPU(f) hip##f\n#endif\n";
    let main = "#include \"gpu.h\"\n__global__ void k() {}\nvoid f() {\nGPU(Free)(p);\n#ifdef A\ncudaFree(p);\n#endif\n}\n";
    check_left_alone(&[("a.cu", main), ("gpu.h", pasted)], "");
    check_left_alone(&[("gpu.h", pasted), ("a.cu", main)], "");
    let reverse = "#if BACKEND == 1\n#define hipFree cudaFree\n#define hipMalloc cudaMalloc\n#else\n#include <hip/hip_runtime.h>\n#endif\n";
    check_left_alone(&[("gpu.h", reverse)], "");
}

#[test]
fn a_layer_may_drop_an_argument_or_alias_a_namespace() {
    let layer = "#ifdef RED\n#include <hipcub/hipcub.hpp>\nnamespace cub = hipcub;\n\
        #define cublasSetMathMode(handle, mode) check(handle)\n#else\n#include <cub/cub.cuh>\n#endif\n";
    let main =
        "#include \"gpu.h\"\ncub::Sum s;\nint a = cublasSetMathMode(h, CUBLAS_DEFAULT_MATH);\n";
    check_left_alone(&[("a.cu", main), ("gpu.h", layer)], "");
    let kept = main.replace("h, CUBLAS_DEFAULT_MATH", "cudaSuccess, 0");
    let case = project(&[("a.cu", &kept), ("gpu.h", layer)], "");
    assert_eq!(case.warnings(), [("cuda-name", "cudaSuccess")]);
}

#[test]
fn code_that_asks_for_the_real_width_may_have_warps_of_its_own() {
    let code = |test: &str| {
        format!(
            "#define WARP_SIZE 32\n__device__ int all(int x) {{ if ({test}) return __all(x); return x; }}\n\
             __global__ void k(int* v) {{ v[threadIdx.x / WARP_SIZE] = all(*v); }}\n"
        )
    };
    assert_eq!(with_layer(&code("W == real_warp_size()")).1.warnings(), []);
    assert!(
        with_layer(&code("W == 1")).1.warnings().contains(&("warp-size-fixed", "WARP_SIZE 32"))
    );
}

#[test]
fn the_other_files_of_a_project_with_a_layer_keep_their_nvidia_build() {
    let makefile = "ifdef ROCM_BUILD\nCC = hipcc\nendif\nLINT = --cuda-path=/a\n\
        a: a.cu\n\t$(CC) a.cu\nlint:\n\tclang-tidy $(LINT)\n";
    let others = [("Makefile", makefile), ("a.cu", "#include \"gpu.h\"\n")];
    let with = |file| [&[file], &others[..], &LAYER[..]].concat();
    check_left_alone(&with(("new/b.cu", "int a;\n")), "");
    let kernel = "__global__ void k() {}\n";
    project(&with(("new/b.cu", kernel)), "")
        .check_port(&format!("{GUARD}\n#include <hip/hip_runtime.h>\n#endif\n\n{kernel}"));
    let lists = ("CMakeLists.txt", "enable_language(CUDA)\n");
    assert_eq!(project(&with(lists), "").findings(), []);
    assert_eq!(project(&with(others[0]), "").findings(), []);
}

#[test]
fn a_layer_may_come_from_the_build() {
    let main = ("a.cu", "#include <cuda_runtime.h>\nvoid f() { cudaFree(p); }\n");
    let makefile = ("Makefile", "ifdef HIP_BUILD\nFLAGS += -Istubs\nendif\n");
    check_left_alone(&[main, makefile, ("stubs/cuda_runtime.h", ALIASES)], "");
    let main = ("a.cu", "__global__ void k() {}\nvoid f() { cudaFree(p); }\n");
    let makefile = ("Makefile", "ifdef HIP_BUILD\nFLAGS += -include $(TOP)/red.h\nendif\n");
    check_left_alone(&[main, makefile, ("red.h", ALIASES)], "");
}

#[test]
fn a_bundled_librarys_layer_is_not_the_projects() {
    let library = "#ifdef LIB_HIP\n#include <hip/hip_runtime.h>\n#define libFree hipFree\n#else\n#include <cuda_runtime.h>\n#define libFree cudaFree\n#endif\n";
    let main = "#include <hip/hip_runtime.h>\n#include \"lib/gpu.h\"\nvoid f() { cudaFree(p); }\n";
    project(&[("a.cu", main), ("lib/gpu.h", library)], "")
        .check_port(&main.replace("cudaFree", "hipFree"));
}

#[test]
fn a_header_has_a_layer_only_if_its_source_has() {
    let choice = (
        "gpu.h",
        "#ifdef RED\n#include <hip/hip_runtime.h>\n#else\n#include <cuda_runtime.h>\n#endif\n",
    );
    let header = ("k.h", "__device__ int f() { return warpSize; }\n");
    let main = "#include \"gpu.h\"\n#include \"k.h\"\n";
    check_left_alone(&[header, choice, ("a.cu", main)], "warp = 32");
    let of_cuda = format!("{main}int a = cudaFree(p);\n");
    assert!(
        project(&[header, choice, ("a.cu", &of_cuda)], "warp = 32")
            .ported()
            .contains("CUHIP_WARP_SIZE")
    );
}

#[test]
fn a_branch_for_amd_keeps_its_wavefronts_without_a_layer_too() {
    let text = "__device__ int f(int v) {\n#ifdef __HIP_PLATFORM_AMD__\nreturn __shfl_xor(v, warpSize / 2);\n#else\n\
        return __shfl_xor_sync(~0u, v, 16);\n#endif\n}\nint a = cudaFree(p);\n";
    project(&[("a.h", text)], "warp = 32").check_port(&text.replace("cudaFree", "hipFree"));

    let mixed = format!("{text}__device__ int g(int v) {{ return __shfl_sync(~0u, v, 0); }}\n");
    let case = project(&[("a.h", &mixed)], "warp = 32");
    assert!(case.ported().contains("return __shfl_xor(v, warpSize / 2);"));
    assert!(case.left().contains(&("warp-function", "__shfl_xor")));
}

#[test]
fn the_port_in_memory_goes_through_the_layer() {
    let (main, case) = with_layer("void f() { cudaFree(p); }\n");
    let unit = port::unit(&case.project, &case.project.root().join("a.cu"), Vendor::Amd);
    assert_eq!(*unit.main().text, format!("#ifndef RED\n#define RED 1\n#endif\n{main}"));
}

#[test]
fn the_way_back_and_a_single_source_leave_a_layer_alone() {
    let files = [LAYER[1], LAYER[0], LAYER[2], LAYER[3]];
    project(&files, "").towards(Vendor::Nvidia).check_port(ALIASES);
    let (main, case) = with_layer("void f() { cudaFree(p); }\n");
    case.with(Options { single_source: true, ..Options::default() }).check_port(&main);
}

#[test]
fn a_switch_that_the_build_sets_in_a_roundabout_way_may_be_on() {
    let off = "N ?= 0\nifeq ($(N),1)\nF += -DFAST\nendif\na:\n\tnvcc $(F) a.cu\n";
    check_build("Makefile", off, "#ifdef FAST", Some("the Makefile has `N=0` by default"));
    for start in [
        "F = --define-macro FAST\n",
        "F = -DA,FAST\n",
        "override N = 1\nN = 0\n",
        "N = 0\n$(eval N = 1)\n",
        "N = 0\ndefine on\nN := 1\nendef\n$(eval $(on))\n",
        "$(eval F += -DFAST)\n",
    ] {
        check_build("Makefile", &format!("{start}{off}"), "#ifdef FAST", None);
    }
    let lists = "option(N \"\" OFF)\nforeach(o N)\nset(${o} ON)\nendforeach()\n\
                 if(N)\nadd_compile_definitions(FAST)\nendif()\n";
    check_build("CMakeLists.txt", lists, "#ifdef FAST", None);
}

#[test]
fn a_definition_that_another_may_replace_decides_nothing() {
    let with_default = format!("#ifndef FAST\n#define FAST 0\n#endif\n{}", under("#if FAST"));
    for build in [
        ("Makefile", "a:\n\tnvcc -include on.h a.cu\n"),
        ("Makefile", "a:\n\tnvcc --pre-include=on.h a.cu\n"),
        ("CMakeLists.txt", "target_precompile_headers(a PRIVATE on.h)\n"),
    ] {
        let files = |on| [("a.cu", &*with_default), ("on.h", on), build];
        assert_eq!(why_dead(&files("#define FAST 1\n"), ""), None, "{build:?}");
        assert!(why_dead(&files("#define OTHER 1\n"), "").is_some(), "{build:?}");
    }

    let including = format!("#include <cfg.h>\n{}", under("#if FAST"));
    let files =
        [("a.cu", &*including), ("cpu/cfg.h", "#define FAST 0"), ("gpu/cfg.h", "#define FAST 1")];
    assert_eq!(why_dead(&files, ""), None);
    assert!(why_dead(&files[..2], "").is_some());

    let popped = "#pragma push_macro(\"FAST\")\n#define FAST 0\n#pragma pop_macro(\"FAST\")\n";
    assert_eq!(why_dead(&[("a.cu", &format!("{popped}{}", under("#if FAST")))], ""), None);
}

#[test]
fn a_few_aliases_in_a_cuda_project_are_no_layer() {
    const CODE: &str = "#include \"u.h\"\n\
        __global__ void k(float* p) { *p = __shfl_down_sync(0xffffffff, *p, 16); }\n\
        void f(void* p) { cudaDeviceSynchronize(); cudaDeviceReset(); cudaFree(p); }\n";
    let with_runtime = format!("#include <cuda_runtime.h>\n{CODE}");
    let bundled = "#ifdef USE_HIP\n#define cudaFree hipFree\n#define cudaDeviceReset hipDeviceReset\n#endif\n";
    let choice = "#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n#else\n#include <cuda_runtime.h>\n#endif\n";
    for (code, header, makefile) in [
        (&*with_runtime, bundled, ""),
        (CODE, "#if 0\n#define cudaFree hipFree\n#endif\n", ""),
        (CODE, "#ifdef __HIPCC__\n#define cudaStream_t hipStream_t\n#endif\n", ""),
        (CODE, choice, "OPENCL = -I/opt/rocm/opencl/include\n"),
    ] {
        let ported =
            project(&[("a.cu", code), ("u.h", header), ("Makefile", makefile)], "").ported();
        assert!(ported.contains("cuhip_shfl_down_sync") && !ported.contains("#if"), "{ported}");
        assert!(header == bundled || ported.contains("hipFree(p)"), "{ported}");
    }
}
