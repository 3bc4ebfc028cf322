//! `cuhip check --compile`, with the real compilers.

use serde_json::Value;

use crate::support::{compilers, cuhip, folder_with, stderr};

/// The exit status, and each warning or error as `path:line rule`.
fn check(files: &[(&str, &str)], path: &str) -> (i32, Vec<String>) {
    let folder = folder_with(files);
    let arguments = ["check", "--compile", "--no-hints", "--format=json", path];
    let output = cuhip().envs(compilers()).args(arguments).current_dir(&folder).output().unwrap();
    let findings: Vec<Value> =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)));
    let line =
        |it: &Value| format!("{}:{} {}", it["path"], it["line"], it["rule"]).replace('"', "");
    (output.status.code().unwrap(), findings.iter().map(line).collect())
}

#[test]
fn an_error_in_a_shared_header_is_reported_once_on_its_own_line() {
    let files = [
        ("a.cu", "#include \"own.h\"\nvoid f() { cudaFree(); }\n"),
        ("b.cu", "#include \"own.h\"\n"),
        ("own.h", "#pragma once\n__device__ int g() { return nowhere; }\n"),
        ("plain.cpp", "this is left alone\n"),
    ];
    let in_header = "own.h:2 hipcc-error".to_owned();
    assert_eq!(check(&files, "."), (1, vec!["a.cu:2 hipcc-error".to_owned(), in_header.clone()]));
    assert_eq!(check(&files, "b.cu"), (1, vec![in_header.clone()]));
    assert_eq!(check(&files, "own.h"), (1, vec![in_header]));
}

#[test]
fn a_kernel_that_comes_out_empty_is_reported_unless_silenced() {
    let kernel = "__global__ void k(int *p) { if (ON) *p = 1; }\n";
    let head =
        "#include <cuda_runtime.h>\n#ifdef __clang__\n#define ON 0\n#else\n#define ON 1\n#endif\n";
    let text = format!("{head}{kernel}");
    assert_eq!(check(&[("a.cu", &text)], "a.cu"), (1, vec!["a.cu:7 empty-kernel".to_owned()]));
    let silenced = format!("{head}// cuhip-ignore: empty-kernel\n{kernel}");
    assert_eq!(check(&[("a.cu", &silenced)], "a.cu"), (0, Vec::new()));
}

#[test]
fn without_hipcc_the_check_cannot_run() {
    let folder = folder_with(&[("a.cu", "")]);
    let mut command = cuhip();
    command.args(["check", "--compile"]).env("CUHIP_HIPCC", "/no/such/hipcc").current_dir(&folder);
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("/no/such/hipcc"), "{}", stderr(&output));
}
