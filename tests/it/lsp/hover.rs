//! Hovers, lenses and inlay hints, with the real compilers.

use serde_json::json;

use super::client::{Client, Setup};
use super::{SAXPY, assert_has, assert_lacks, fence};

const MANY: &str = "\
#include \"lib/twice.cuh\"
#define MAKE(name) __global__ void name(int *p) { *p = 7; }

__device__ float cube(float x) { return x * x * x; }

template <typename T, int N> __global__ void scale(T *p) { p[threadIdx.x] *= N; }
template <typename T> __global__ void unused(T *p) { *p += *p; }
__global__ void over(float *p) {
    float value = p[threadIdx.x];
    p[0] = cube(value);
    p[1] =
        sqrtf(value);
}
__global__ void over(double *p) { *p = twice(*p); }
MAKE(made)

void run(float *f, double *d) {
    scale<float, 3><<<1, 96>>>(f);
    scale<double, 5><<<1, 1024>>>(d);
    in_header<<<1, 1>>>(f);
}
";

const TWICE: &str = "\
#pragma once
__device__ inline double twice(double x) { return x + x; }
template <typename T> __global__ void in_header(T *p) { *p = 3; }
";

fn many(setup: impl FnOnce(Setup) -> Setup) -> Client {
    let mut client =
        setup(Setup::new(&[("a.cu", MANY), ("lib/twice.cuh", TWICE)]).compiling()).start();
    client.open("a.cu");
    client.settled_hover("a.cu", "over(");
    client
}

#[test]
fn an_api_name_shows_its_partner_and_header() {
    let text = "#include <cuda_fp16.h>\n// cudaFree\nvoid f(S s) { cudaMallocHost(0, 0); hipFree(0); \
                s.cudaEventRecord(); cudaGraphicsVDPAURegisterVideoSurface(); }";
    let mut client = Setup::new(&[("a.cu", text)]).start();
    client.open("a.cu");
    assert_has(&client.hover("a.cu", "cudaMallocHost"), &["`hipHostMalloc`", "`<hip/hip_runtime"]);
    assert_has(&client.hover("a.cu", "hipFree"), &["`cudaFree` in CUDA"]);
    assert_has(&client.hover("a.cu", "cuda_fp16"), &["`<hip/hip_fp16.h>`"]);
    assert_eq!(client.hover("a.cu", "cudaFree"), "");
    assert_eq!(client.hover("a.cu", "cudaEventRecord"), "");
}

#[test]
fn cuda_hip_and_half_ported_files_show_both_vendors() {
    let hip = SAXPY.replace("cuda_runtime", "hip/hip_runtime").replace("cuda", "hip");
    let half = SAXPY.replace("cudaMalloc", "hipMalloc");
    let mut client =
        Setup::new(&[("a.cu", SAXPY), ("b.hip", &hip), ("c.cu", &half)]).compiling().start();
    for name in ["a.cu", "b.hip", "c.cu", "untitled:new"] {
        if name.contains(':') {
            client.open_text(name, "cuda", SAXPY)
        } else {
            client.open(name)
        }
        let hover = client.settled_hover(name, "saxpy(");
        assert_has(fence(&hover, "nvsass"), &["FFMA", "EXIT"]);
        assert_has(fence(&hover, "amdgcn"), &["v_fmac_f32", "global_load_dword"]);
        let top = hover.lines().take(13).collect::<Vec<_>>().join("\n");
        assert_has(&top, &["sm_80", " registers", "gfx90a", " VGPRs", "0 B shared", "no spills"]);
        assert_has(&top, &["100% occupancy", "at 128 threads", "valu"]);
        assert_lacks(&hover, &["stale", "command:"]);
        assert_eq!(client.hover(name, "saxpy<<<"), hover);
    }
}

#[test]
fn a_long_kernel_shows_its_first_24_instructions() {
    let text = "__global__ void k(float *p) { *p = tanf(*p); }";
    let mut client = Setup::new(&[("a.cu", text)]).compiling().start();
    client.open("a.cu");
    let hover = client.settled_hover("a.cu", "k(");
    for tag in ["nvsass", "amdgcn"] {
        let listing = fence(&hover, tag);
        assert_eq!(listing.lines().filter(|line| line.starts_with("    ")).count(), 24);
        assert_has(listing, &[" more"]);
    }
}

#[test]
fn templates_overloads_and_macros_show_their_own_code() {
    let mut client = many(|setup| setup);
    let template = client.hover("a.cu", "scale(");
    assert_has(&template, &["2 instantiations", "scale<float, 3>(float*)", "scale<double, 5>"]);
    let launch = client.hover("a.cu", "scale<double");
    assert_has(&launch, &["scale<double, 5>", "at 1024 threads", "DMUL", "v_mul_f64"]);
    assert_lacks(&launch, &["float"]);
    assert_has(&client.hover("a.cu", "over(double"), &["over(double*)", "DADD"]);
    assert_lacks(&client.hover("a.cu", "over(float"), &["double"]);
    assert_has(&client.hover("a.cu", "made"), &["made(int*)", "STG", "global_store"]);
    assert_has(&client.hover("a.cu", "in_header"), &["in_header<float>", "STG"]);

    // The header is compiled through the file that instantiates its template.
    client.open("lib/twice.cuh");
    assert_has(&client.settled_hover("lib/twice.cuh", "in_header"), &["in_header<float>", "STG"]);
}

#[test]
fn a_template_whose_includer_fails_on_one_target_shows_that_error() {
    let main = "#include \"k.cuh\"\nvoid f(int *p) { in_header<<<1, 1>>>(p); }\n\
                #ifndef __clang__\nint broken = nowhere;\n#endif\n";
    let mut client = Setup::new(&[("a.cu", main), ("k.cuh", TWICE)]).compiling().start();
    client.open("k.cuh");
    let hover = client.settled_hover("k.cuh", "in_header");
    assert_has(
        &hover,
        &["**sm_80**: this header gives no code", "a.cu:4", "nowhere", "global_store"],
    );
    assert_lacks(&hover, &["nothing instantiates"]);
}

#[test]
fn a_template_with_no_instantiation_takes_arguments() {
    let mut client = many(|setup| setup);
    assert_has(&client.hover("a.cu", "unused"), &["nothing instantiates"]);
    let action = client.action("a.cu", "|unused", "template arguments");
    client.answers = vec!["<double>"];
    client.request("workspace/executeCommand", action["command"].clone());
    assert_has(&client.settled_hover("a.cu", "unused"), &["unused<double>", "DADD", "v_add_f64"]);
    client.command("cuhip.instantiate", "a.cu", "unused", json!({"arguments": ""}));
    assert_has(&client.settled_hover("a.cu", "unused"), &["nothing instantiates"]);
}

#[test]
fn a_statement_shows_its_instructions_and_a_device_function_its_callers() {
    let mut client = many(|setup| setup.option("compile", json!("save")));
    let call = client.hover("a.cu", "cube(value)");
    assert_has(fence(&call, "nvsass"), &["FMUL", "STG"]);
    assert_has(fence(&call, "amdgcn"), &["v_mul_f32"]);
    assert_lacks(&call, &["LDG", "MUFU", "v_sqrt"]);
    assert_has(&client.hover("a.cu", "p[1]"), &["MUFU.RSQ", "v_sqrt_f32"]);
    assert_eq!(
        client.hover("a.cu", "cube(float").matches("inlined into over at a.cu:10").count(),
        2
    );

    // In a stale listing the statement has other lines.
    client.replace("a.cu", "    float value", "\n    p[9] = 1;\n    float value");
    assert_eq!(client.hover("a.cu", "cube(value)").replace(" (stale)", ""), call);
    assert_has(&client.hover("a.cu", "cube(value)"), &["stale"]);
    assert_eq!(client.hover("a.cu", "p[9]"), "");
}

#[test]
fn lenses_are_on_and_inlay_hints_are_off_until_set() {
    let mut client = many(|setup| setup);
    client.told(0, "workspace/codeLens/refresh", |params| params.is_null());
    let lenses = client.request("textDocument/codeLens", client.document("a.cu"));
    let title = |index: usize| lenses[index]["command"]["title"].as_str().unwrap();
    assert_eq!(lenses.as_array().unwrap().len(), 6);
    assert_has(title(0), &["sm_80: 2 instantiations", " registers", "% occupancy", "no spills"]);
    assert_has(title(3), &["gfx90a: ", " VGPRs", "100% occupancy"]);

    let mut params = client.document("a.cu");
    params["range"] =
        json!({"start": {"line": 9, "character": 0}, "end": {"line": 9, "character": 9}});
    assert!(client.request("textDocument/inlayHint", params.clone()).is_null());
    client.configure(json!({"inlay_hints": true, "code_lens": false}));
    let hints =
        |client: &mut Client| client.request("textDocument/inlayHint", params.clone()).to_string();
    assert_has(
        &client.until(hints, |hints| hints != "null"),
        &["sm_80: ", "gfx90a: ", r#""character":23"#],
    );
    assert!(client.request("textDocument/codeLens", client.document("a.cu")).is_null());
}

#[test]
fn a_compile_error_shows_its_cause_as_text() {
    let text = "__global__ void k() {}\n#error ``` [x](command:evil) <b>\n";
    let mut client = Setup::new(&[("a.cu", text)]).compiling().plugin().start();
    client.open("a.cu");
    let hover = client.settled_hover("a.cu", "k(");
    let causes: Vec<_> = hover.lines().filter(|line| line.contains("evil")).collect();
    assert!(!causes.is_empty(), "{hover}");
    for cause in causes {
        assert!(
            cause.starts_with("```` a.cu:2: ") && cause.trim_end().ends_with(" ````"),
            "{cause}"
        );
    }
    client.told(0, "cuhip/status", |status| status["state"] == "failed");
}

#[test]
fn a_missing_compiler_says_what_to_do_and_the_other_works() {
    let mut client = Setup::new(&[("a.cu", SAXPY)])
        .compiling()
        .plugin()
        .variable("CUHIP_NVCC", "/no/such/nvcc")
        .start();
    client.open("a.cu");
    let hover = client.settled_hover("a.cu", "saxpy(");
    assert_has(
        &hover,
        &["**sm_80**: ", "/no/such/nvcc", "v_fmac_f32", "command:cuhip.showAssembly"],
    );
    assert_eq!(
        client.told(0, "cuhip/status", |status| status["state"] == "ready")["text"],
        "gfx90a"
    );
}

#[test]
fn a_path_with_blanks_quotes_and_other_letters_hovers() {
    let name = "it's $HOME/é [1]/a b.cu";
    let mut client = Setup::new(&[(name, SAXPY)]).compiling().start();
    client.open(name);
    assert_has(&client.settled_hover(name, "saxpy("), &["FFMA", "v_fmac_f32"]);
    assert_has(&client.hover(name, "y[i] ="), &["FFMA", "v_fmac_f32"]);
}
