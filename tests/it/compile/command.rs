//! `cuhip asm`, as people and scripts use it.

use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};

use crate::support::{compilers, cuhip, folder_with, stderr, tools};

const SCALE: &str = "template <class T> __global__ void scale(T* p, int n) {\n\
    if (threadIdx.x < n)\n    p[threadIdx.x] *= 3;\n}\n\
    void run(float* p) { scale<<<1, 64>>>(p, 64); cudaDeviceSynchronize(); }\n";

/// The arguments have `|` between them.
fn asm(folder: impl AsRef<Path>, arguments: &str) -> Output {
    cuhip()
        .envs(compilers())
        .arg("asm")
        .args(arguments.split('|'))
        .current_dir(folder)
        .output()
        .unwrap()
}

fn text(folder: impl AsRef<Path>, arguments: &str) -> String {
    let output = asm(folder, arguments);
    assert!(output.status.success(), "{}", stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

fn objects(folder: impl AsRef<Path>, arguments: &str) -> Vec<Value> {
    serde_json::from_str(&text(folder, &format!("--format=json|{arguments}"))).unwrap()
}

#[test]
fn a_cuda_file_gives_sass_ptx_and_gcn() {
    let folder = folder_with(&[("a.cu", SCALE)]);
    let all = objects(&folder, "a.cu|--target|sm_90|--target=compute_90,gfx90a");
    let [sass, ptx, gcn] = &all[..] else { panic!("{all:?}") };
    for (object, multiply) in [(sass, "FMUL"), (ptx, "mul.f32"), (gcn, "v_mul_f32")] {
        assert_eq!(object["name"], "scale<float>(float*, int)");
        assert_eq!(object["symbol"], "_Z5scaleIfEvPT_i");
        let instructions = object["instructions"].as_array().unwrap();
        let product =
            instructions.iter().find(|it| it["text"].as_str().unwrap().starts_with(multiply));
        assert_eq!(
            (&product.unwrap()["file"], &product.unwrap()["line"]),
            (&json!("a.cu"), &json!(3))
        );
        let counts =
            object["mix"].as_object().unwrap().values().map(|count| count.as_u64().unwrap());
        assert_eq!(counts.sum::<u64>(), instructions.len() as u64);
    }
    assert!(sass["resources"]["registers"].is_u64() && sass["resources"].get("vgprs").is_none());
    assert!(gcn["resources"]["vgprs"].is_u64() && gcn["resources"].get("registers").is_none());
    assert_eq!(gcn["occupancy"]["waves_per_simd"], 8);
    assert_eq!((&gcn["occupancy"]["limited_by"], &gcn["mix"]["mfma"]), (&json!("none"), &json!(0)));

    let listed = &objects(&folder, "a.cu|--list|--target=sm_90|--dynamic-shared=60000")[0];
    assert!(listed.get("instructions").is_none() && listed.get("mix").is_none());
    assert_eq!(listed["occupancy"]["limited_by"], "shared_memory");
    let shown = text(&folder, "a.cu|--target=gfx90a|--kernel=scale");
    assert!(shown.starts_with("; scale<float>(float*, int)\n; gfx90a GCN: "), "{shown}");
    assert!(shown.contains("; a.cu:3  p[threadIdx.x] *= 3;\n"), "{shown}");

    let unknown = asm(&folder, "a.cu|--target=sm_90|--kernel=scal");
    assert_eq!(unknown.status.code(), Some(2));
    assert_eq!(stderr(&unknown), "error: no kernel is named `scal`; the nearest is `scale`\n");
}

#[test]
fn a_named_instantiation_is_made_and_can_be_compared() {
    let folder = folder_with(&[("a.cu", SCALE)]);
    let table = text(&folder, "a.cu|--target=compute_90|--list|--kernel=scale<size_t>");
    assert!(table.trim_end().ends_with("scale<size_t>(unsigned long*, int)"), "{table}");
    let diff = text(&folder, "a.cu|-tcompute_90|--diff|-kscale<float>|-kscale<double>");
    assert!(diff.contains("\n-    mul.f32 ") && diff.contains("\n+    mul.f64 "), "{diff}");
}

#[test]
fn what_has_no_code_of_its_own_is_explained() {
    let source = "__device__ inline int half(int x) { return x / 2; }\n\
        __global__ void k(int* p) {\n *p = half(*p);\n}\ntemplate <class T> __global__ void idle() {}\n";
    let folder = folder_with(&[("a.cu", source)]);
    let said = |arguments: &str| stderr(&asm(&folder, &format!("a.cu|-tcompute_80{arguments}")));
    assert_eq!(
        said(""),
        "note: nothing instantiates idle; give its template arguments with --kernel 'idle<…>'\n"
    );
    let inlined = said("|-khalf");
    assert!(inlined.starts_with("note: half is inlined in k(int*) at a.cu:3, as "), "{inlined}");
    assert!(inlined.ends_with("error: `half` is inlined, and has no code of its own\n"));
    assert!(said("|-kidle<nope>").contains("is undefined (in the requested instantiation)"));
}

#[test]
fn two_files_are_compared_kernel_by_kernel() {
    let old = "__global__ void same(int* p) { *p = 1; }\n__global__ void gone() {}\n\
        __global__ void k(float* p) { *p += 1; }\n";
    let new = "__global__ void k(float* p, int) { *p += p[9]; }\n__global__ void added() {}\n\
        __global__ void same(int* p) { *p = 1; }\n";
    let folder = folder_with(&[("old.cu", old), ("new.cu", new)]);
    let pairs = objects(&folder, "--diff|old.cu|new.cu|--target=sm_80");
    let statuses = Vec::from_iter(pairs.iter().map(|pair| pair["status"].as_str().unwrap()));
    assert_eq!(statuses, ["same", "removed", "changed", "added"]);
    let diff = text(&folder, "old.cu|--diff|new.cu|--target=sm_80|--kernel=k");
    assert!(diff.starts_with("--- k(float*) [sm_80]\n+++ k(float*, int) [sm_80]\n# "), "{diff}");
    assert_eq!(asm(&folder, "old.cu|--diff").status.code(), Some(2));
}

#[test]
fn a_header_with_no_code_alone_names_the_error_of_its_includer() {
    let folder = folder_with(&[
        ("cuhip.toml", ""),
        ("k.cuh", "template <class T> __global__ void k(T* p) { *p = 1; }\n"),
        ("a.cu", "#include \"k.cuh\"\nvoid f(int* p) { k<<<1, 1>>>(p); nowhere(); }\n"),
    ]);
    let said = stderr(&asm(&folder, "k.cuh|--target=sm_80"));
    assert!(said.contains("a.cu includes it, but does not compile for sm_80: a.cu:2: "), "{said}");
}

#[test]
fn cmakes_database_gives_flags_and_targets_to_a_header_that_needs_its_includer() {
    let command = "/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DBITS=4321 \
        --options-file includes.rsp --generate-code=arch=compute_86,code=[compute_86,sm_86] \
        -ccbin ./evil -x cu -c ../src/a.cu -o a.o";
    let database =
        json!([{"directory": ".", "file": "../src/a.cu", "command": command}]).to_string();
    let folder = folder_with(&[
        ("cuhip.toml", ""),
        ("build/compile_commands.json", &database),
        ("build/includes.rsp", "-I../right"),
        ("right/real.h", "typedef int real;\n"),
        ("src/wrong/real.h", "#error the nearest header is not the one that the flags name\n"),
        ("src/k.cuh", "__global__ void k(real* p) { *p ^= BITS; }\n"),
        ("src/a.cu", "#include <real.h>\n#include \"k.cuh\"\n__global__ void other() {}\n"),
    ]);
    let kernels = objects(&folder, "src/k.cuh");
    assert_eq!(kernels.len(), 2);
    assert_eq!(kernels[0]["target"], "sm_86");
    assert!(kernels[1]["target"].as_str().unwrap().starts_with("gfx"));
    for kernel in kernels {
        assert_eq!((&kernel["name"], &kernel["file"]), (&json!("k(int*)"), &json!("src/k.cuh")));
        assert!(kernel["instructions"].to_string().contains("0x10e1"));
    }
}

#[test]
fn the_exit_status_tells_bad_code_from_a_job_not_done() {
    let folder = folder_with(&[("a.cu", "__global__ void k(int* p) {\n *p = N;\n}\n")]);
    let refused = asm(&folder, "a.cu|--target=compute_80");
    assert_eq!(refused.status.code(), Some(1));
    assert_eq!(stderr(&refused), "a.cu:2: error: identifier \"N\" is undefined [compute_80]\n");
    let mended = asm(&folder, "a.cu|--target=compute_80|--|-DN=2|-keep");
    assert_eq!(mended.status.code(), Some(0));
    assert_eq!(stderr(&mended), "note: cuhip does not give the compiler -keep\n");
    for arguments in ["gone.cu", "a.cu|--target=sm90", "."] {
        assert_eq!(asm(&folder, arguments).status.code(), Some(2), "{arguments}");
    }

    let without_hipcc = |arguments: &[&str]| {
        let mut command = cuhip();
        command.envs(tools(["CUHIP_NVCC"]));
        command.args(["asm", "a.cu", "--list"]).args(arguments).args(["--", "-DN=2"]);
        let output = command.env("CUHIP_HIPCC", "/no/hipcc").current_dir(&folder).output().unwrap();
        assert!(stderr(&output).contains("hipcc was not found at /no/hipcc"));
        output.status.code()
    };
    assert_eq!((without_hipcc(&[]), without_hipcc(&["--target=gfx90a"])), (Some(0), Some(2)));
}
