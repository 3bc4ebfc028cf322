//! The editor, `cuhip asm`, `cuhip check --compile` and a ported build agree, with the real compilers.

use std::path::Path;
use std::process::{Command, Output};

use cuhip::listing;
use serde_json::{Value, json};

use crate::lsp::assert_has;
use crate::lsp::client::{Client, Setup};
use crate::support::{compilers, cuhip, folder_with, stderr, stdout_of, tool};

/// Runs cuhip with both compilers. Blanks set the arguments apart.
fn run(folder: impl AsRef<Path>, arguments: &str) -> Output {
    cuhip().envs(compilers()).args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

fn objects(output: &Output) -> Vec<Value> {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(output)))
}

fn instructions(kernel: &Value) -> Vec<&str> {
    let all = kernel["instructions"].as_array().unwrap().iter();
    all.map(|instruction| instruction["text"].as_str().unwrap()).collect()
}

/// The text that a finding or a related place of `check` marks on its line.
fn marked(folder: &Path, place: &Value) -> String {
    let text = std::fs::read_to_string(folder.join(place["path"].as_str().unwrap())).unwrap();
    let [line, start, end] =
        ["line", "column", "end_column"].map(|key| place[key].as_u64().unwrap() as usize - 1);
    text.lines().nth(line).unwrap().chars().take(end).skip(start).collect()
}

/// An editor with `src/k.cuh` open. That header compiles only through a file that includes it, and
/// only the second of those instantiates its template. The flags and the targets are theirs, and
/// not those of the file beside the header.
fn editing_a_header(body: &str) -> Client {
    let entry = |file: &str, flags: &str| json!({"directory": ".", "file": file, "command": format!("nvcc {flags} -c {file}")});
    let theirs = "-DBITS=4321 -arch=sm_86 --offload-arch=gfx1030";
    let database =
        json!([entry("a.cu", theirs), entry("b.cu", theirs), entry("src/k.cu", "-arch=sm_75")]);
    let header = format!("template <class T> __global__ void k(T *p, real x) {{\n{body}\n}}\n");
    let includes = "typedef int real;\n#include \"src/k.cuh\"\n__global__ void other() {}\n";
    let files = [
        ("compile_commands.json", &*database.to_string()),
        ("a.cu", includes),
        ("b.cu", &format!("{includes}template __global__ void k<int>(int *, real);\n")),
        ("src/k.cu", ""),
        ("src/k.cuh", &header),
    ];
    let setup = Setup::new(&files).compiling().option("targets", Value::Null);
    let mut client = setup.option("hip_version", Value::Null).start();
    client.open("src/k.cuh");
    client
}

#[test]
fn all_three_compile_a_header_through_the_same_file_for_the_same_targets() {
    let mut client = editing_a_header("#ifndef __clang__\n*p = x ^ BITS;\n#endif");
    let hover = client.settled_hover("src/k.cuh", "k(");
    let asm = run(client.path(""), "asm src/k.cuh --format=json");
    assert_has(&stderr(&asm), &["compiled for gfx1030 as part of b.cu"]);
    let kernels = objects(&asm);
    let targets = Vec::from_iter(kernels.iter().map(|kernel| &kernel["target"]));
    assert_eq!(targets, ["sm_86", "gfx1030"]);
    for kernel in &kernels {
        assert_eq!(kernel["name"], "k<int>(int*, int)");
        assert_has(&hover, &instructions(kernel));
    }
    assert_has(&hover, &["sm_86", "gfx1030", "0x10e1"]);

    let message = "`k<int>` writes to memory on sm_86 but compiles to an empty kernel on gfx1030";
    let check = objects(&run(client.path(""), "check src/k.cuh --compile --format=json"));
    assert!(check.iter().any(|finding| finding["message"] == message), "{check:?}");
    client.diagnostics_when(0, "src/k.cuh", |all| all.iter().any(|it| it["message"] == message));
}

#[test]
fn all_three_find_the_error_that_only_one_includer_brings_out() {
    let mut client = editing_a_header("cudaError_t e = cudaSuccess; p->field = BITS;");
    let folder = client.path("");
    let check = objects(&run(&folder, "check src/k.cuh --compile --no-hints --format=json"));
    let [finding] = &check[..] else { panic!("{check:?}") };
    assert_eq!((&finding["line"], &*marked(&folder, finding)), (&json!(2), "p->field"));
    let note = &finding["related"][0];
    assert_eq!((&note["path"], &*marked(&folder, note)), (&json!("b.cu"), "k"));

    let is_error = |diagnostic: &Value| diagnostic["code"] == "hipcc-error";
    let mut shown = client.diagnostics_when(0, "src/k.cuh", |all| all.iter().any(is_error));
    shown.retain(is_error);
    let [shown] = &shown[..] else { panic!("{shown:?}") };
    assert_eq!(shown["message"], finding["message"]);
    assert_eq!(client.slice("src/k.cuh", &shown["range"]), "p->field");
    assert_eq!(shown["relatedInformation"][0]["message"], note["message"]);
    assert_eq!(shown["relatedInformation"][0]["location"]["uri"], client.uri("b.cu"));

    let asm = run(&folder, "asm src/k.cuh --target=gfx1030");
    let (_, words) = finding["message"].as_str().unwrap().split_once(": ").unwrap();
    assert_eq!(stderr(&asm), format!("src/k.cuh:2: error: {words} [gfx1030]\n"));
}

#[test]
fn errors_notes_and_fix_its_come_back_through_the_edits_of_the_port() {
    let text = "\u{feff}#include <cuda_runtime.h>\r
void take(cudaStream_t, int one);\r
void f(cudaStream_t s) { puts(\"é: error: Segmentation fault\"); cudaFree(0); take(s); }\r
void g() { cudaFree(0); cudaFree(); }\r
int h() { cudaError_t e = cudaSuccess; return e + 1 }\r
";
    let folder = folder_with(&[("a.cu", text)]);
    for hipcc in ["CUHIP_HIPCC", "CUHIP_TEST_HIPCC52"] {
        let mut check = cuhip();
        check.args(["check", "a.cu", "--compile", "--no-hints", "--format=json"]);
        let found =
            objects(&check.env("CUHIP_HIPCC", tool(hipcc)).current_dir(&folder).output().unwrap());
        let [call, renamed, unended] = &found[..] else { panic!("{found:#?}") };
        let marked = |place| marked(folder.path(), place);
        let message = |place: &Value| place["message"].as_str().unwrap().to_owned();

        assert_eq!(marked(call), "take");
        assert_eq!(call["related"][0]["line"], 2);
        assert!(marked(&call["related"][0]).starts_with("take"));
        assert_has(&message(&call["related"][0]), &["requires 2 arguments"]);

        assert_eq!((&renamed["column"], &*marked(renamed)), (&json!(25), "cudaFree"));
        assert_has(&message(&renamed["related"][0]), &["not viable", "(in hip_runtime_api.h:"]);

        let fix_it = &unended["related"][0];
        assert_eq!(message(fix_it), "hipcc suggests inserting `;` here");
        assert_eq!((&fix_it["line"], &fix_it["column"]), (&json!(5), &json!(52)));
    }
}

#[test]
fn a_flag_gives_the_same_code_in_memory_and_in_a_ported_makefile() {
    let source = "__global__ void k(float *p) {\n\
        for (int i = 0; i < 4; ++i) p[i] = isnan(p[4]) ? sqrtf(p[5]) : p[6] * p[7] + p[8] / p[9];\n}\n";
    let mut seen = Vec::new();
    for flags in ["-lineinfo", "--use_fast_math", "-prec-sqrt=false -fmad=false", "-Xcompiler -O1"]
    {
        let makefile = format!("a.o: a.cu\n\tnvcc {flags} -c a.cu -o a.o\n");
        let folder = folder_with(&[("a.cu", source), ("Makefile", &makefile), ("cuhip.toml", "")]);
        let in_memory =
            objects(&run(&folder, &format!("asm a.cu -tgfx90a --format=json -- {flags}")));

        assert!(run(&folder, "port . --write").status.success());
        let hipcc = format!("HIPCC={} -S --cuda-device-only", tool("CUHIP_HIPCC").display());
        let mut make = Command::new("make");
        stdout_of(
            make.args([&hipcc, "HIP_ARCH=gfx90a"]).env("HIP_PLATFORM", "amd").current_dir(&folder),
        );
        let built = listing::read(&crate::support::read(&folder, "a.o")).unwrap().kernels.remove(0);
        let built = Vec::from_iter(built.instructions.into_iter().map(|it| it.text));

        assert_eq!(instructions(&in_memory[0]), built, "{flags}");
        assert!(!seen.contains(&built), "{flags} changes nothing, and so tests nothing");
        seen.push(built);
    }
}
