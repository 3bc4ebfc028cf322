//! The outline of kernels, and the jumps between a kernel and its launches.

use serde_json::{Value, json};

use super::client::{Client, Setup};

/// Two programs whose kernels have the same names.
const PROJECT: &[(&str, &str)] = &[
    ("one/kernels.cuh", "__global__ void step(int *p);\n"),
    (
        "one/kernels.cu",
        "#include \"kernels.cuh\"
__global__ void step(int *p) {}
namespace fast {
template <int N>
__global__ void step(int *p,
                     int n) {}
}
void both() { step<<<1, 1>>>(0);
  fast::step<4><<<1, 1>>>(0, 1); }
",
    ),
    (
        "one/main.cu",
        "#include \"kernels.cuh\"
#define RUN step<<<2, 2>>>(p)
void run(int *p) { step<<<3, 3>>>(p);
  cudaLaunchCooperativeKernel((void *)step, step_count, 1, 0);
  hipLaunchKernelGGL(step, 1, 1, 0, 0, p);
  int step = 0; }
",
    ),
    ("two/main.cu", "static __global__ void step(int *p) {}\nvoid f() { step<<<4, 4>>>(0); }\n"),
    ("two/pointer.cu", "void g(void (*step)(int *)) { step<<<5, 5>>>(0); }\n"),
];

/// Each location as `file:line`.
fn places(client: &Client, locations: &Value) -> Vec<String> {
    let place = |location: &Value| {
        let name = location["uri"].as_str().unwrap().strip_prefix(&client.uri("")).unwrap();
        let line = location["range"]["start"]["line"].as_u64().unwrap() + 1;
        format!("{}:{line}", name.trim_start_matches('/'))
    };
    let mut all: Vec<_> = locations.as_array().into_iter().flatten().map(place).collect();
    all.sort();
    all
}

fn definition(client: &mut Client, name: &str, needle: &str) -> Vec<String> {
    let found = client.request("textDocument/definition", client.at(name, needle));
    places(client, &found)
}

fn references(client: &mut Client, name: &str, needle: &str, all: bool) -> Vec<String> {
    let mut params = client.at(name, needle);
    params["context"] = json!({"includeDeclaration": all});
    let found = client.request("textDocument/references", params);
    places(client, &found)
}

fn symbols(client: &mut Client, query: &str) -> Vec<String> {
    let found = client.request("workspace/symbol", json!({"query": query}));
    let locations = found.as_array().unwrap().iter().map(|symbol| symbol["location"].clone());
    places(client, &locations.collect())
}

#[test]
fn a_launch_leads_to_the_kernel_that_its_file_can_see() {
    let mut client = Setup::new(PROJECT).start();
    PROJECT.iter().skip(2).for_each(|(name, _)| client.open(name));
    for needle in ["step<<<2", "step<<<3", "step, step_count", "step, 1"] {
        assert_eq!(
            definition(&mut client, "one/main.cu", needle),
            ["one/kernels.cu:2"],
            "{needle}"
        );
    }
    assert_eq!(definition(&mut client, "two/main.cu", "step<<<"), ["two/main.cu:1"]);
    for (name, needle) in
        [("two/pointer.cu", "step<<<"), ("one/main.cu", "step = 0"), ("one/main.cu", "step_count")]
    {
        assert!(definition(&mut client, name, needle).is_empty(), "{needle}");
    }

    client.open("one/kernels.cu");
    client.replace("one/kernels.cu", "#include", "\n\n#include");
    assert_eq!(definition(&mut client, "one/main.cu", "step<<<3"), ["one/kernels.cu:4"]);
    assert_eq!(definition(&mut client, "one/kernels.cu", "step<4>"), ["one/kernels.cu:7"]);
}

#[test]
fn a_kernel_leads_to_its_own_launches_in_every_file() {
    let mut client = Setup::new(PROJECT).start();
    client.open("one/kernels.cu");
    let launches =
        ["one/kernels.cu:8", "one/main.cu:2", "one/main.cu:3", "one/main.cu:4", "one/main.cu:5"];
    assert_eq!(references(&mut client, "one/kernels.cu", "step(int *p)", false), launches);
    assert_eq!(
        references(&mut client, "one/kernels.cu", "step(int *p,", false),
        ["one/kernels.cu:9"]
    );
    let all = references(&mut client, "one/kernels.cu", "step<<<", true);
    assert_eq!(all[..3], ["one/kernels.cu:2", "one/kernels.cu:8", "one/kernels.cuh:1"]);
    assert_eq!(all[3..], launches[1..]);
    assert!(references(&mut client, "one/kernels.cu", "both", true).is_empty());
}

#[test]
fn the_outline_has_the_kernels_and_nothing_else() {
    let mut client = Setup::new(PROJECT).start();
    let mut outline = |name| {
        client.open(name);
        let found = client.request("textDocument/documentSymbol", client.document(name));
        let text = |symbol: &Value| {
            assert_eq!(client.slice(name, &symbol["selectionRange"]), "step");
            format!("{}{}", symbol["name"].as_str().unwrap(), symbol["detail"].as_str().unwrap())
        };
        found.as_array().unwrap().iter().map(text).collect::<Vec<_>>()
    };
    assert_eq!(outline("one/kernels.cu"), ["step(int *p)", "fast::step<int N> (int *p, int n)"]);
    assert_eq!(outline("one/kernels.cuh"), ["step(int *p)"]);
    assert!(outline("one/main.cu").is_empty());
}

#[test]
fn workspace_symbols_follow_the_buffers_and_the_disk() {
    let mut client = Setup::new(PROJECT).start();
    assert_eq!(
        symbols(&mut client, "STP"),
        ["one/kernels.cu:2", "one/kernels.cu:5", "two/main.cu:1"]
    );
    assert_eq!(symbols(&mut client, "fast::s"), ["one/kernels.cu:5"]);

    client.open("two/main.cu");
    client.replace("two/main.cu", "void step", "void typed");
    std::fs::write(client.path("one/kernels.cu"), "__global__ void written() {}").unwrap();
    assert_eq!(symbols(&mut client, ""), ["one/kernels.cu:1", "two/main.cu:1"]);
    assert!(symbols(&mut client, "step").is_empty());
}
