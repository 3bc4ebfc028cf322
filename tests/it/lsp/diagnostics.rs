//! Which buffers get diagnostics, and where they point.

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::{SAXPY, assert_has};

fn marked(client: &mut Client, name: &str) -> Vec<String> {
    let diagnostics = client.diagnostics(name);
    diagnostics.iter().map(|diagnostic| client.slice(name, &diagnostic["range"])).collect()
}

#[test]
fn each_cuda_name_is_a_quiet_hint_that_follows_edits() {
    let mut client = Setup::new(&[("a.cu", SAXPY)]).start();
    client.open("a.cu");
    let names = marked(&mut client, "a.cu");
    assert_eq!(names[1..], ["cudaMalloc", "cudaMemcpy", "cudaMemcpyHostToDevice", "cudaFree"]);
    assert!(client.diagnostics("a.cu").iter().all(|diagnostic| diagnostic["severity"] == 4));

    client.replace("a.cu", "cudaMalloc(&x, n);", "/* é😀 */ cudaDeviceSynchronize();");
    assert_eq!(marked(&mut client, "a.cu")[1], "cudaDeviceSynchronize");
    // A version that changes no diagnostic is still published.
    let before = client.diagnostics("a.cu");
    client.replace("a.cu", "2.0f", "3.0f");
    assert_eq!(client.diagnostics("a.cu"), before);

    let since = client.log.len();
    client.close("a.cu");
    client.diagnostics_when(since, "a.cu", <[Value]>::is_empty);
}

#[test]
fn columns_count_in_the_encoding_that_the_client_prefers() {
    for (encoding, column) in [("utf-8", 13), ("utf-16", 10), ("utf-32", 9)] {
        let general = json!({"positionEncodings": ["latin-1", encoding, "utf-16"]});
        let mut client = Setup::new(&[]).capability("general", general).start();
        assert_eq!(client.greeting["capabilities"]["positionEncoding"], encoding);
        client.open_text("a.cu", "cuda", "#include <cuda.h>\r\n/* é😀 */ cudaError_t e;\r\n");
        let start = &client.diagnostics("a.cu")[1]["range"]["start"];
        assert_eq!(*start, json!({"line": 1, "character": column}));
    }
}

#[test]
fn plain_cpp_is_left_alone_until_it_has_gpu_code() {
    let plain = "int main() { return 0; }\n";
    let mut client = Setup::new(&[("a.cpp", plain), ("b.cu", SAXPY)]).plugin().start();
    client.open("a.cpp");
    client.open("b.cu");
    client.diagnostics("b.cu");
    assert_eq!(client.hover("a.cpp", "main"), "");
    assert_eq!(client.actions("a.cpp", "|main"), [] as [Value; 0]);
    let uri = client.uri("a.cpp");
    assert!(client.log.iter().all(|message| message["params"]["uri"] != uri), "{:?}", client.log);

    client.replace("a.cpp", "return 0", "return cudaDeviceReset()");
    assert!(marked(&mut client, "a.cpp").contains(&"cudaDeviceReset".to_owned()));
    client.replace("a.cpp", "cudaDeviceReset()", "0");
    assert_eq!(client.diagnostics("a.cpp"), [] as [Value; 0]);
}

#[test]
fn buffers_that_are_no_files_are_kept_apart_from_the_file() {
    let mut client = Setup::new(&[("a b[1].cu", SAXPY)]).start();
    let file = client.uri("a b[1].cu");
    let revision = format!("{}?HEAD", file.replace("file://", "git:"));
    client.open(&file);
    client.open_text(&revision, "cuda-cpp", "#include <cuda.h>\ncudaStream_t s;");
    client.open_text("untitled:Untitled-1", "hip", "#include <cuda.h>\ncudaEvent_t e;");
    assert_eq!(marked(&mut client, &revision)[1], "cudaStream_t");
    assert_eq!(marked(&mut client, "untitled:Untitled-1")[1], "cudaEvent_t");

    // Another spelling of the file's URI is the same document.
    let mut params = client.at(&file, "cudaFree");
    params["textDocument"]["uri"] = json!(file.replace(".cu", "%2Ecu"));
    assert_has(&client.request("textDocument/hover", params).to_string(), &["hipFree"]);
}

#[test]
fn a_name_that_an_unsaved_header_defines_is_no_longer_reported() {
    let main = "#include <cuda.h>\n#include \"own.h\"\nvoid f() { cudaProfilerStart(); }\n";
    let mut client = Setup::new(&[("a.cu", main), ("own.h", "// empty\n")]).start();
    client.open("a.cu");
    assert!(marked(&mut client, "a.cu").contains(&"cudaProfilerStart".to_owned()));
    client.open("own.h");
    let since = client.log.len();
    client.replace("own.h", "// empty", "inline void cudaProfilerStart() {}");
    client.diagnostics_when(since, "a.cu", |all| all.len() == 1);
}

#[test]
fn a_burst_of_edits_to_thousands_of_hints_ends_with_the_right_ones() {
    let text = format!("#include <cuda.h>\nvoid f() {{\n{}}}\n", "cudaFree(0);\n".repeat(3000));
    let mut client = Setup::new(&[("a.cu", &text)]).start();
    client.open("a.cu");
    for _ in 0..50 {
        client.replace("a.cu", "cudaFree(0);\n", "");
    }
    assert_eq!(client.diagnostics("a.cu").len(), 2951);
    let versions = client.log.iter().filter_map(|message| message["params"]["version"].as_i64());
    assert!(versions.is_sorted());
}

#[test]
fn a_header_that_appears_is_seen_at_the_next_keystroke() {
    let text = "#include \"own.h\"\nint a = cudaSuccess;\n";
    let mut client = Setup::new(&[("a.cu", text)]).start();
    let is_renamed = |all: Vec<serde_json::Value>| all.iter().any(|it| it["code"] == "cuda-name");
    client.open("a.cu");
    assert!(is_renamed(client.diagnostics("a.cu")));
    std::fs::write(client.path("own.h"), "enum { cudaSuccess };\n").unwrap();
    client.replace("a.cu", "int a", "int b");
    assert!(!is_renamed(client.diagnostics("a.cu")));
}
