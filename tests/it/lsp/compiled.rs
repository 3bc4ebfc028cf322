//! Diagnostics that come from the background compiles.

use serde_json::{Value, json};

use super::assert_has;
use super::client::{Client, Setup};

/// The diagnostics of one rule, once there is one.
fn of_rule(client: &mut Client, rule: &str) -> Vec<Value> {
    let mut all = client.diagnostics_when(0, "a.cu", |all| all.iter().any(|it| it["code"] == rule));
    all.retain(|diagnostic| diagnostic["code"] == rule);
    all
}

fn opened(files: &[(&str, &str)], targets: &[&str]) -> Client {
    let mut client = Setup::new(files).compiling().option("targets", json!(targets)).start();
    client.open("a.cu");
    client
}

#[test]
fn hipccs_errors_stand_on_the_users_lines_and_repeat_no_rule() {
    let text = "\
#include \"own.cuh\"
__global__ void k(int *p) { *p = 1; }
void f() {
    cudaGraphKernelNodeUpdate explained;
    cudaGraphKernelNodeUpdate *pointer = &explained;
    cudaMemset(nullptr);
}
";
    let header = "#pragma once\n\ninline int g() { return nowhere; }\n";
    let mut client = opened(&[("a.cu", text), ("own.cuh", header)], &["gfx90a", "gfx1030"]);
    client.settled_hover("a.cu", "k(");
    let errors = of_rule(&mut client, "hipcc-error");
    let marked: Vec<_> = errors.iter().map(|it| client.slice("a.cu", &it["range"])).collect();
    assert_eq!(marked, ["\"own.cuh\"", "cudaMemset"]);
    assert_has(errors[1]["message"].as_str().unwrap(), &["after the port", "'hipMemset'"]);
    let origin = &errors[0]["relatedInformation"][0]["location"];
    assert_eq!(origin["uri"], client.uri("own.cuh"));
    assert_eq!(origin["range"]["start"], json!({"line": 2, "character": 24}));

    // They belong to the text that was compiled, and go with it.
    client.configure(json!({"compile": "request"}));
    client.replace("a.cu", "void f", "\nvoid f");
    assert!(client.diagnostics("a.cu").iter().all(|it| it["code"] != "hipcc-error"));
}

#[test]
fn a_header_that_does_not_compile_alone_gets_no_errors() {
    let header = "__global__ void k(real *p) { cudaError_t e; *p = 1; }\n";
    let mut client = Setup::new(&[("k.cuh", header)]).compiling().plugin().start();
    client.open("k.cuh");
    assert_has(&client.settled_hover("k.cuh", "k("), &["failed to compile", "real"]);
    let offered = client.actions("k.cuh", "|real");
    assert!(offered.iter().all(|action| action["diagnostics"].is_null()), "{offered:?}");
    assert!(client.log.iter().all(|message| !message.to_string().contains("hipcc-error")));
}

#[test]
fn a_kernel_that_is_empty_or_spills_on_one_side_is_reported() {
    let text = "\
#ifdef __clang__
#define ON 0
#else
#define ON 1
#endif
__global__ void nothing() {}
__global__ void fine(int *p) { *p = 1; }
template <int N> __global__ void lost(int *p) {
    if (N == 32 && ON) *p = 1;
}
template __global__ void lost<32>(int *);
__global__ void hungry(volatile float *p) {
    float held[180];
    p += threadIdx.x;
#pragma unroll
    for (int i = 0; i < 180; ++i) held[i] = *p;
#pragma unroll
    for (int i = 179; i >= 0; --i) *p = held[i];
}
";
    let files = [("a.cu", text)];
    let mut client = opened(&files, &["sm_80", "gfx90a"]);
    for (rule, name, words) in [
        ("empty-kernel", "lost", "on sm_80 but compiles to an empty kernel on gfx90a"),
        ("one-sided-spills", "hungry", "VGPRs on gfx90a, and nothing on sm_80"),
    ] {
        let found = of_rule(&mut client, rule);
        assert_eq!(found.len(), 1, "{found:?}");
        assert_eq!(client.slice("a.cu", &found[0]["range"]), name);
        assert_has(found[0]["message"].as_str().unwrap(), &[words]);
    }
}

const STRICT_HEADER: &str = "\
struct Row { template <int N> __device__ int at(int i) { return N * i; } };
template <class R> __device__ int second(R row) { return row.at<2>(1); }
";

const STRICT_SOURCE: &str = "\
#include \"row.cuh\"
struct Cell { int value; __device__ Cell() : value(1) {} };
__global__ void k(int *p) {
    __shared__ Cell cell;
    cell.value = threadIdx.x;
#pragma unroll
    *p = second(Row()) + cell.value;
}
";

#[test]
fn errors_have_repairs_as_quick_fixes_and_the_hover_has_code_meanwhile() {
    let mut client = opened(&[("a.cu", STRICT_SOURCE), ("row.cuh", STRICT_HEADER)], &["gfx90a"]);
    assert_has(&client.settled_hover("a.cu", "k("), &["global_store_dword"]);
    let errors = of_rule(&mut client, "hipcc-error");
    let marked: Vec<_> = errors.iter().map(|it| client.slice("a.cu", &it["range"])).collect();
    assert_eq!(marked, ["cell", "*", "\"row.cuh\""]);
    // The header's repair is no edit of this file.
    let on_include = client.actions("a.cu", "row.cuh");
    assert!(on_include.iter().all(|it| it["title"] != "Add `template`"), "{on_include:?}");

    client.take("a.cu", "cell;", "Fix all 2 `hipcc-error` findings");
    assert_has(&client.text("a.cu"), &["auto& cell = "]);
    assert!(!client.text("a.cu").contains("unroll"));
}

#[test]
fn a_test_that_the_compilers_decide_differently_is_reported() {
    let text = "__global__ void k(int *p) {\n  *p = 1;\n#ifdef CUDART_CB\n  p[1] = 2;\n#endif\n}\n";
    let mut client = opened(&[("a.cu", text)], &["sm_80", "gfx90a"]);
    let found = of_rule(&mut client, "one-sided-code");
    assert_eq!(client.slice("a.cu", &found[0]["range"]), "CUDART_CB");
    assert_has(found[0]["message"].as_str().unwrap(), &["only nvcc compiles line 4"]);
}

#[test]
fn the_ports_of_a_file_and_of_the_workspace_make_the_repairs() {
    let files = [("a.cu", STRICT_SOURCE), ("row.cuh", STRICT_HEADER)];
    for (command, answers) in [
        ("cuhip.portFile", json!({"headers": true})),
        ("cuhip.portWorkspace", json!({"preview": false})),
    ] {
        // With this setting, no compile in the background can have found them.
        let setup = Setup::new(&files).compiling().option("compile", json!("request"));
        let mut client = setup.start();
        client.open("a.cu");
        client.open("row.cuh");
        client.command(command, "a.cu", "k(", answers);
        assert_has(&client.text("a.cu"), &["hip_runtime.h", "auto& cell = "]);
        assert_has(&client.text("row.cuh"), &["row.template at<2>"]);
    }
}
