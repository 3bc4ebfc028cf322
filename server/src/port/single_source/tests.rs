use std::collections::BTreeMap;
use std::sync::Arc;

use super::FOLDER;
use crate::port::{self, Options};
use crate::rules::testing::Case;
use crate::syntax::Source;
use crate::text::apply;

/// A project of one file after its port: the file, and the generated headers by name.
struct Ported {
    case: Case,
    text: String,
    headers: BTreeMap<String, String>,
}

fn port_with(text: &str, config: &str) -> Ported {
    let case = Case::new(&[("a.cu", text)], &format!("hip_version = '5.7'\n{config}"));
    let mut ported = Ported { case, text: text.to_owned(), headers: BTreeMap::new() };
    assert!(ported.port_again());
    assert!(!ported.port_again(), "a second port changed something:\n{}", ported.text);
    ported
}

fn port(text: &str) -> Ported {
    port_with(text, "")
}

impl Ported {
    /// Whether it changed anything.
    fn port_again(&mut self) -> bool {
        let project = &self.case.project;
        let (path, folder) = (project.root().join("a.cu"), project.root().join(FOLDER));
        let source = self.write(&self.text);
        let options = Options { single_source: true, ..Options::default() };
        let edits = port::file(project, &path, &source, &options).changes.edits;
        let headers = super::header_changes(project, &folder, []);
        for header in &headers {
            project.set_buffer(&header.path, Arc::new(Source::new(header.text.clone())));
            let name = header.path.strip_prefix(&folder).unwrap().to_str().unwrap();
            self.headers.insert(name.to_owned(), header.text.clone());
        }
        self.text = apply(&self.text, &edits);
        !edits.is_empty() || !headers.is_empty()
    }

    fn write(&self, text: &str) -> Arc<Source> {
        let source = Arc::new(Source::new(text.to_owned()));
        self.case.project.set_buffer(&self.case.project.root().join("a.cu"), source.clone());
        source
    }

    /// The rule and text of each finding, once the file reads like this.
    fn findings_in(&self, text: &str) -> Vec<String> {
        let project = &self.case.project;
        let findings = project.findings(&project.root().join("a.cu"), &self.write(text));
        findings
            .iter()
            .map(|found| format!("{} {} {}", found.severity, found.rule, &text[found.span]))
            .collect()
    }
}

/// `AMD` stands for the platform's macro. Nothing is reported afterwards.
#[track_caller]
fn check(before: &str, after: &str) {
    let ported = port(before);
    assert_eq!(ported.text, after.replace("AMD", "__HIP_PLATFORM_AMD__"));
    assert_eq!(ported.findings_in(&ported.text), [""; 0]);
}

#[track_caller]
fn check_unchanged(text: &str, header: &str, expected: &[&str]) {
    check(text, text);
    let header = &port(text).headers[header];
    for line in expected {
        assert!(header.contains(line), "no {line} in:\n{header}");
    }
}

#[test]
fn names_and_headers_need_no_edit() {
    let text = "#include <cublas_v2.h>\nvoid CUDART_CB f(cublasHandle_t h) { cudaFree(0); }\n";
    let names = ["#define cudaFree hipFree\n", "#define CUDART_CB\n", "#define cublasHandle_t"];
    check_unchanged(text, "cuhip_names.h", &names);
    check_unchanged(text, "cublas_v2.h", &["#include <hipblas/hipblas.h>"]);
    let headers = port(text).headers;
    assert_eq!(Vec::from_iter(headers.keys()), ["cublas_v2.h", "cuda_runtime.h", "cuhip_names.h"]);
    assert!(!headers["cuhip_names.h"].contains("cudaMalloc"));
}

#[test]
fn other_signatures_get_overloads() {
    let text = "void f() { cudaStreamWaitEvent(s, e); cudaStreamWaitEvent(s, e, 0); }\n";
    check_unchanged(text, "cuhip_names.h", &["unsigned flags = 0", "#else\n#define cudaStreamW"]);
    assert_eq!(port(text).headers["cuhip_names.h"].matches("#define cudaStream").count(), 1);
}

#[test]
fn the_toolkits_include_guards_follow_hips() {
    let text = "#ifdef CUBLAS_API_H_\nint a;\n#endif\n";
    check_unchanged(text, "cuhip_names.h", &["defined(HIPBLAS_H) && !defined(CUBLAS_API_H_)"]);
}

#[test]
fn hips_headers_do_not_see_the_warp_macros() {
    let text = "#include <cuda_fp16.h>\n\
        __global__ void k(int* v) { if (threadIdx.x % 32) *v = __shfl_down_sync(0xffffffff, *v, 16); }\n";
    check_unchanged(text, "cuda_fp16.h", &["#undef __shfl_down_sync\n#include <hip/hip_fp16.h>"]);
    check_unchanged(text, "cuhip_names.h", &["#define __shfl_down_sync cuhip_shfl_down_sync"]);
    check_unchanged(text, "cuhip_compat.h", &["CUHIP_WARPS_OF_32"]);
}

#[test]
fn what_a_header_supplied_silently_comes_with_its_stand_in() {
    check_unchanged("#include <cublas_v2.h>\n__half h;\n", "cublas_v2.h", &["<hip/hip_fp16.h>"]);
    check_unchanged(
        "#include <cuda/std/limits>\nint a = cuda::std::numeric_limits<int>::max();\n",
        "cuda/std/limits",
        &["namespace std = ::std", "#include \"../../cuhip_names.h\""],
    );
    check(
        "#include <thrust/copy.h>\nvoid f() { thrust::sort(a, b); }\n",
        "#ifdef AMD\n#include <thrust/sort.h>\n#endif\n#include <thrust/copy.h>\nvoid f() { thrust::sort(a, b); }\n",
    );
}

#[test]
fn an_edit_for_amd_stands_beside_the_old_line() {
    let text = "__device__ int f() {\r\n  int a = 1;\r\n  return threadIdx.x % warpSize;\r\n}";
    let ported = port_with(text, "warp = 32");
    assert_eq!(
        ported.text,
        "__device__ int f() {\r\n  int a = 1;\r\n#ifdef __HIP_PLATFORM_AMD__\r\n  return threadIdx.x % \
         CUHIP_WARP_SIZE;\r\n#else\r\n  return threadIdx.x % warpSize;\r\n#endif\r\n}"
    );
    assert!(ported.headers["cuhip_compat.h"].contains("#define CUHIP_WARP_SIZE 32"));
}

#[test]
fn a_guard_cuts_no_macro_comment_or_call() {
    let copy = |lines: &str| {
        format!("#ifdef AMD\n{}\n#else\n{lines}\n#endif", lines.replace("cuda::", "hip::"))
    };
    for lines in [
        "#define RUN(x) \\\n  sort(thrust::cuda::par, \\\n  x)",
        "/* one\n two */ auto a = thrust::cuda::par; /* three\n four */",
        "int a = CHECK(1,\n  g(thrust::cuda::par),\n  3);",
        "auto a = thrust::cuda::par, b = R\"(\n)\";",
    ] {
        check(&format!("int x;\n{lines}\nint y;\n"), &format!("int x;\n{}\nint y;\n", copy(lines)));
    }
    let last = "auto a = thrust::cuda::par;";
    check(&format!("\u{feff}{last}"), &format!("\u{feff}{}", copy(last)));
}

#[test]
fn a_test_for_nvcc_asks_for_both_compilers() {
    let body = "\nint a;\n#else\ncudaStream_t on_host;\n#endif\n";
    for (before, after) in [
        ("#ifdef __CUDACC__", "#if defined(__CUDACC__) || defined(__HIPCC__)"),
        ("#ifndef __CUDACC__", "#if !(defined(__CUDACC__) || defined(__HIPCC__))"),
        ("#if defined __CUDACC__", "#if defined(__CUDACC__) || defined(__HIPCC__)"),
        ("#if A && !defined(__CUDACC__)", "#if A && !(defined(__CUDACC__) || defined(__HIPCC__))"),
        ("#if __CUDA_ARCH__", "#if (defined(AMD) ? __HIP_DEVICE_COMPILE__ : __CUDA_ARCH__)"),
    ] {
        check(&format!("{before}{body}"), &format!("{after}{body}"));
        let names = &port(&format!("{before}{body}")).headers["cuhip_names.h"];
        assert!(names.contains("cudaStream_t"), "{before}");
    }
}

#[test]
fn a_fallback_for_a_macro_of_the_toolkit_serves_both() {
    check(
        "#ifndef CUDART_PI_F\n#define CUDART_PI_F 3.1f\n#endif\nfloat a = CUDART_PI_F;\n",
        "#if !(defined(AMD) ? defined(HIP_PI_F) : defined(CUDART_PI_F))\n#ifdef AMD\n#define HIP_PI_F 3.1f\n\
         #else\n#define CUDART_PI_F 3.1f\n#endif\n#endif\nfloat a = CUDART_PI_F;\n",
    );
}

#[test]
fn what_suits_both_compilers_needs_no_guard() {
    check(
        "void f() { register int a; k<< <1, 1>> >(a); }\n",
        "void f() { int a; k<<<1, 1>>>(a); }\n",
    );
}

#[test]
fn an_include_cannot_lead_a_header_out_of_the_folder() {
    let ported = port("#include <cub/../../../outside.cuh>\n");
    assert_eq!(Vec::from_iter(ported.headers.keys()), ["cuda_runtime.h", "cuhip_names.h"]);
}

#[test]
fn a_new_name_is_a_warning_until_the_headers_have_it() {
    let mut ported = port("void f() { cudaFree(0); }\n");
    ported.text = "void f() { cudaFree(0); cudaMalloc(&p, 1); }\n".to_owned();
    assert_eq!(ported.findings_in(&ported.text), ["warning stale-headers cudaMalloc"]);
    assert!(ported.port_again());
    assert_eq!(ported.findings_in(&ported.text), [""; 0]);

    ported.text = "void f() { cudaMalloc(&p, 1); }\n".to_owned();
    assert!(ported.port_again());
    assert!(!ported.headers["cuhip_names.h"].contains("cudaFree"));
}

#[test]
fn a_quick_fix_keeps_the_source_fit_for_nvcc() {
    let ported = port("int a;\n");
    let (project, text) = (&ported.case.project, "auto a = thrust::cuda::par;\n");
    let (path, source) = (project.root().join("a.cu"), ported.write(text));
    assert_eq!(ported.findings_in(text), ["warning cuda-name cuda"]);
    let finding = &project.findings(&path, &source)[0];
    let edits = port::changes(project, &path, &source, finding.safe_fix()).edits;
    assert!(apply(text, &edits).ends_with(&format!("#else\n{text}#endif\n")));
}
