//! `port --compile` and `report --compile`: hipcc's errors, their repairs, and what is called ready.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{
    compilers, cuhip, folder_with, project, read, stderr, stdout_of, tool, tools,
};

const GPU_SOURCES: [&str; 2] = ["spaces.cu", "language.cu"];

/// What the command prints, and its summary.
fn with_hipcc(folder: impl AsRef<Path>, arguments: &str) -> (String, String) {
    let mut command = cuhip();
    command.envs(tools(["CUHIP_HIPCC"])).args(arguments.split(' ')).current_dir(folder);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    (String::from_utf8_lossy(&output.stdout).into_owned(), stderr(&output))
}

fn compile(folder: impl AsRef<Path>, name: &str, flags: &[&str]) {
    let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
    hipcc.args(["--offload-arch=gfx90a", "-c", "-x", "hip", name]).args(flags);
    stdout_of(hipcc.current_dir(folder));
}

fn states(report: &Value) -> Vec<String> {
    let files = report["files"].as_array().unwrap().iter();
    files
        .map(|it| format!("{} {} {}", it["path"], it["state"], it["compiles"]).replace('"', ""))
        .collect()
}

#[test]
fn what_only_clang_refuses_is_mended_and_then_builds() {
    let folder = project("strict");
    let (_, summary) = with_hipcc(&folder, "port . --compile --write");
    assert!(summary.contains("hipcc compiles 3 of 3 source files"), "{summary}");
    let texts = ["spaces.cu", "language.cu", "shapes.h"].map(|name| read(&folder, name));
    insta::with_settings!({snapshot_path => "../snapshots", prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!("repairs", texts.join("\n"));
    });
    GPU_SOURCES.iter().for_each(|name| compile(&folder, name, &[]));
    assert_eq!(with_hipcc(&folder, "port . --compile").0, "");
}

#[test]
fn a_mended_single_source_builds_and_has_the_same_sass() {
    let sass = |folder: &Path, name: &str| {
        let mut asm = cuhip();
        asm.envs(compilers()).args(["asm", name, "--target", "sm_80", "--format", "json"]);
        let kernels: Value = serde_json::from_str(&stdout_of(asm.current_dir(folder))).unwrap();
        let all = kernels
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["instructions"].as_array().unwrap());
        Vec::from_iter(all.map(|one| one["text"].as_str().unwrap().to_owned()))
    };
    let (original, folder) = (project("strict"), project("strict"));
    let (_, summary) = with_hipcc(&folder, "port . --compile --write --single-source");
    assert!(summary.contains("hipcc compiles 3 of 3 source files"), "{summary}");
    for name in GPU_SOURCES {
        compile(&folder, name, &["-Icuhip_include", "-include", "cuhip_include/cuda_runtime.h"]);
        let before = sass(original.path(), name);
        assert!(before.len() > 20);
        assert_eq!(sass(folder.path(), name), before, "{name}");
    }
}

#[test]
fn each_further_kind_of_error_gets_its_repair() {
    let text = "#include <hipblaslt/hipblaslt.h>\n#include <hip/hip_runtime.h>\n\
        hipblasMath_t mode;\nstd::ifstream input;\nstruct dim3 { int side; };\n\
        template <class T> struct Base { typedef T Item; int size(T) { return 1; } };\n\
        template <class T> struct Row : Base<T> { int twice(int by); };\n\
        template <class T> int Row<T>::twice(int by = 2) {\nBase<T>::Item i = by;\nreturn i * size(T()); }\n\
        struct Pool { template <bool> int get(int n) { return n; } };\n\
        template <class P> int take(P* pool) { return pool->get<false>(1); }\n\
        int taken = take(new Pool);\n\
        int half_of(int n) { return n / 2; }\n\
        __host__ __device__ int both(long n) { int all[] = {n}; return half_of(all[0]); }\n\
        __global__ void k(int* p) { *p = both(*p); }\nint main() { return Row<int>().twice(3); }\n";
    let folder = folder_with(&[("a.hip", text)]);
    let (_, summary) = with_hipcc(&folder, "port . --compile --write");
    assert!(summary.contains("hipcc compiles 1 of 1 source file"), "{summary}");
    let ported = read(&folder, "a.hip");
    for part in [
        "#include <hipblas/hipblas.h>",
        "#include <fstream>",
        "pool->template get<false>(1)",
        "struct own_dim3 {",
        "::twice(int by) {\ntypename Base<T>::Item i = by;\nreturn i * this->size(T()); }",
        "__host__ __device__ int half_of(",
        "{(int)(n)}",
    ] {
        assert!(ported.contains(part), "{part}\n{ported}");
    }
}

#[test]
fn a_repair_that_does_not_help_is_withdrawn_and_a_guess_is_never_made() {
    let text = "#include <hip/hip_runtime.h>\n#include <vector>\n\
        int total(int n) { return std::vector<int>(n).size(); }\n\
        __host__ __device__ int both(int n) { return total(n); }\n";
    let misspelt = "#include <hip/hip_runtime.h>\nint count;\nint next() { return cuont + 1 }\n";
    let folder = folder_with(&[("a.hip", text), ("b.hip", misspelt)]);
    let (diff, summary) = with_hipcc(&folder, "port . --compile");
    assert_eq!(diff, "");
    assert!(summary.contains("hipcc compiles 0 of 2 source files."), "{summary}");
    assert!(
        summary.contains("a.hip:4: hipcc: reference to __host__ function 'total'"),
        "{summary}"
    );
}

#[test]
fn ready_is_earned_by_a_compile_with_the_files_own_flags() {
    let many: String =
        (0..70).map(|index| format!("int f{index}() {{ return u{index}; }}\n")).collect();
    let folder = folder_with(&[
        ("compile_flags.txt", "-DWIDTH=4\n-Werror\n"),
        ("good.cu", "#include \"any.h\"\nvoid f() { cudaFree(0); twice(WIDTH); }\n"),
        ("any.h", "template <class T> __host__ __device__ T twice(T t) { return t * 2; }\n"),
        ("host_only.cu", "#ifndef __CUDA_ARCH__\nint broken = \"text\";\n#endif\n"),
        ("unlinked.cu", "__device__ int gone();\n__global__ void k(int* p) { *p = gone(); }\n"),
        ("linked.cu", "__device__ int there();\n__global__ void l(int* p) { *p = there(); }\n"),
        ("there.cu", "__device__ int there() { return 1; }\n"),
        ("many.cu", &many),
        ("silenced.cu", "int f() { return nothing; }  // cuhip-ignore: hipcc-error\n"),
        ("fragment.cuh", "__device__ Missing g();\n"),
    ]);
    let report = |flags: &str| -> Value {
        serde_json::from_str(&with_hipcc(&folder, &format!("report --format=json{flags}")).0)
            .unwrap()
    };
    let forecast = report("");
    assert_eq!(
        (&forecast["compiled"], &forecast["files"][0]["compiles"]),
        (&false.into(), &Value::Null)
    );
    let (text, _) = with_hipcc(&folder, "report");
    assert!(text.contains("to HIP 7.") && text.contains("nothing was compiled"), "{text}");
    let (_, summary) = with_hipcc(&folder, "port .");
    assert!(
        summary.contains("is for HIP 7.") && summary.contains("Nothing was compiled"),
        "{summary}"
    );

    let judged = report(" --compile");
    let expected = [
        "any.h ready true",
        "fragment.cuh unknown null",
        "good.cu ready true",
        "host_only.cu blocked false",
        "linked.cu ready true",
        "many.cu blocked false",
        "silenced.cu blocked false",
        "there.cu ready true",
        "unlinked.cu blocked false",
    ];
    assert_eq!(states(&judged), expected);
    assert_eq!(judged["repairs"][0]["title"], "Drop the result with `(void)`");
    let mut causes = judged["causes"].as_array().unwrap().iter();
    let of_many = causes.find(|cause| cause["path"] == "many.cu").unwrap();
    assert_eq!(of_many["places"].as_array().unwrap().len(), 70);
}

#[test]
fn the_port_in_memory_is_mended_too() {
    let folder = project("strict");
    let (listing, notes) = with_hipcc(&folder, "asm spaces.cu --target gfx90a");
    assert!(listing.contains("s_endpgm"), "{listing}");
    assert!(notes.contains("Add `ANYWHERE` to `period`"), "{notes}");
}

#[test]
fn without_hipcc_nothing_is_written() {
    let folder = folder_with(&[("a.cu", "void f() { cudaFree(0); }\n")]);
    let output = cuhip().args(["port", ".", "--write", "--compile"]).current_dir(&folder).output();
    let output = output.unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("hipcc"), "{}", stderr(&output));
    assert!(read(&folder, "a.cu").contains("cudaFree"));
}
