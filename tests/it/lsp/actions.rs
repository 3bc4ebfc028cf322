//! Code actions, and the workspace edits that they make.

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::{SAXPY, assert_has, assert_lacks};

fn opened(setup: Setup) -> Client {
    let mut client = setup.start();
    client.open("a.cu");
    client.diagnostics("a.cu");
    client
}

fn take(client: &mut Client, needle: &str, title: &str, kind: &str) -> String {
    assert_eq!(client.take("a.cu", needle, title)["kind"], kind);
    client.text("a.cu")
}

#[test]
fn a_quick_fix_ports_one_name() {
    let mut client = opened(Setup::new(&[("a.cu", SAXPY)]));
    let text = take(&mut client, "cuda|Free", "hipFree", "quickfix");
    assert_has(&text, &["hipFree(x)", "cudaMalloc"]);
}

#[test]
fn a_quick_fix_writes_the_large_pieces_that_it_needs() {
    let text = "#include <cuda_runtime.h>\n#include <cuda/barrier>\n";
    let mut client = opened(Setup::new(&[("a.cu", text)]));
    let text = take(&mut client, "cuda/|barrier", "Take it from", "quickfix");
    assert_lacks(&text, &["barrier"]);
    for name in ["cuhip_compat.h", "cuhip_atomic.h", "cuhip_barrier.h"] {
        assert!(client.path(name).exists(), "{name}");
    }
}

#[test]
fn a_statement_and_a_selection_are_ported_by_themselves() {
    let mut client = opened(Setup::new(&[("a.cu", SAXPY)]));
    let text = take(&mut client, "x, |host", "this statement", "refactor.rewrite");
    assert_has(&text, &["hipMemcpy(x, host, n, hipMemcpyHostToDevice)", "cudaMalloc", "cudaFree"]);

    // The selection ends where the next name starts.
    let text = "#include <cuda.h>\ncudaEvent_t a;\ncudaStream_t b;\n";
    let mut client = opened(Setup::new(&[("a.cu", text)]));
    let text = take(&mut client, "cudaEvent_t a;\n", "selection", "refactor.rewrite");
    assert_has(&text, &["hipEvent_t a;\ncudaStream_t b;"]);
}

#[test]
fn the_file_is_ported_in_one_edit_with_the_include_that_nvcc_supplied() {
    let text = SAXPY.replace("#include <cuda_runtime.h>\n", "// é😀\n").replace('\n', "\r\n");
    let mut client = opened(Setup::new(&[("a.cu", &text)]));
    let action = client.action("a.cu", "|void run", "Port the file");
    assert_eq!(action["edit"]["documentChanges"].as_array().unwrap().len(), 1);
    let text = take(&mut client, "|void run", "Port the file", "source.fixAll.cuhip");
    assert_has(&text, &["// é😀\r\n", "#include <hip/hip_runtime.h>\r\n", "hipMalloc", "<<<"]);
    assert_lacks(&text.replace("\r\n", ""), &["cuda", "\n"]);
    assert_eq!(client.diagnostics("a.cu"), [] as [Value; 0]);
    assert!(client.actions("a.cu", "|void run").is_empty());
}

#[test]
fn launches_convert_both_ways() {
    let text =
        "#include <hip/hip_runtime.h>\nvoid f() { k<float, 4><<<dim3(1, 2), 64>>>(g(a, b)); }\n";
    let mut client = opened(Setup::new(&[("a.cu", text)]));
    let ggl = take(&mut client, "|k<float", "hipLaunchKernelGGL", "refactor.rewrite");
    assert_has(&ggl, &["hipLaunchKernelGGL(", "k<float, 4>", "64, 0, 0, g(a, b));"]);
    assert_eq!(take(&mut client, "|k<float", "<<<", "refactor.rewrite"), text);
}

#[test]
fn a_resolved_edit_is_for_the_version_that_was_offered() {
    let resolves = json!({"codeAction": {"resolveSupport": {"properties": ["edit"]}}});
    let mut client = opened(Setup::new(&[("a.cu", SAXPY)]).capability("textDocument", resolves));
    let old = client.action("a.cu", "|void run", "Port the file");
    assert!(old["edit"].is_null());
    client.replace("a.cu", "void run", "\n\nvoid run");
    let id = client.ask("codeAction/resolve", old);
    assert_eq!(client.response(id)["error"]["code"], -32801);

    let action = client.action("a.cu", "|void run", "Port the file");
    let resolved = client.request("codeAction/resolve", action);
    client.apply(&resolved["edit"]);
    assert_lacks(&client.text("a.cu"), &["cuda"]);
}

#[test]
fn fixing_all_on_save_ports_only_for_those_who_name_cuhip() {
    let mut client = opened(Setup::new(&[("a.cu", SAXPY)]));
    let mut count = |kind: &str, trigger: u8| {
        let mut params = client.at("a.cu", "cudaFree");
        params["range"] = json!({"start": params["position"], "end": params["position"]});
        params["context"] = json!({"diagnostics": [], "only": [kind], "triggerKind": trigger});
        client.request("textDocument/codeAction", params).as_array().unwrap().len()
    };
    assert_eq!(count("source.fixAll", 2), 0);
    assert_eq!(count("source.fixAll.cuhip", 2), 1);
    assert_eq!(count("source.fixAll", 1), 1);
    assert_eq!(count("source.organizeImports", 1), 0);
}

#[test]
fn the_command_ports_the_file_in_a_client_with_no_abilities() {
    let mut client = opened(Setup::new(&[("a.cu", SAXPY)]).capability("workspace", json!({})));
    assert_eq!(client.command("cuhip.portFile", "a.cu", "run", json!({})), true);
    assert_lacks(&client.text("a.cu"), &["cuda"]);
    assert_eq!(client.command("cuhip.portFile", "a.cu", "run", json!({})), false);
}

#[test]
fn half_typed_code_keeps_its_actions() {
    let text = SAXPY.replace("float *x;", "float *x = foo(1, [").replace("y[i];\n}", "y[i];");
    let mut client = opened(Setup::new(&[("a.cu", &text)]));
    assert_has(&take(&mut client, "cuda|Free", "hipFree", "quickfix"), &["hipFree(x)"]);
    client.action("a.cu", "|saxpy<<<", "hipLaunchKernelGGL");
}

const SHUFFLE: &str = "\
#include <cuda_runtime.h>
__global__ void a(int *p) { *p = __shfl_down_sync(0xffffffff, *p, 1); }
__global__ void b(float *p) { *p = __ballot_sync(~0u, *p > 0); }
";

#[test]
fn every_kind_of_action_leaves_its_header_on_the_disk_and_edits_only_the_source() {
    let resolving =
        |properties: &Value| json!({"codeAction": {"resolveSupport": {"properties": properties}}});
    for properties in [json!([]), json!(["edit"]), json!(["edit", "command"])] {
        for title in ["`cuhip_shfl_down_sync`", "Fix all", "the selection", "(fix all)", "native"] {
            let setup = Setup::new(&[("a.cu", SHUFFLE)]);
            let mut client = opened(setup.capability("textDocument", resolving(&properties)));
            let offered = client.action("a.cu", "__shfl_down_sync", title);
            assert!(!client.path("cuhip_compat.h").exists());
            assert!(properties[1] == "command" || !offered["command"].is_null(), "{offered}");
            let action = client.take("a.cu", "__shfl_down_sync", title);
            assert_eq!(action["edit"]["documentChanges"].as_array().unwrap().len(), 1);
            assert_has(&client.text("a.cu"), &["#include \"cuhip_compat.h\""]);
            let header = client.on_disk("cuhip_compat.h");
            assert_has(&header, &["cuhip_shfl_down_sync"]);
            assert_eq!(header.contains("CUHIP_NATIVE_WARPS"), title == "native");
        }
    }
}

#[test]
fn the_header_is_extended_on_the_disk_whatever_its_buffer_holds() {
    let mut client = opened(Setup::new(&[("a.cu", SHUFFLE)]).capability("workspace", json!({})));
    take(&mut client, "|__shfl_down_sync", "cuhip_shfl_down_sync", "quickfix");
    assert_lacks(&client.on_disk("cuhip_compat.h"), &["cuhip_ballot_sync"]);
    client.open("cuhip_compat.h");
    take(&mut client, "|__ballot", "cuhip_ballot_sync", "quickfix");
    client.replace("a.cu", "cuhip_ballot_sync", "__any_sync");
    take(&mut client, "|__any", "Port the file", "source.fixAll.cuhip");
    let names = ["cuhip_shfl_down_sync", "cuhip_ballot_sync", "cuhip_any_sync"];
    assert_has(&client.on_disk("cuhip_compat.h"), &names);
}

#[test]
fn the_command_that_creates_a_header_replaces_nothing() {
    let mut client = Setup::new(&[]).start();
    let create = |client: &Client, name| {
        let argument = json!({"uri": client.uri(name), "text": "// new\n"});
        json!({"command": "cuhip.createHeader", "arguments": [argument]})
    };
    client.request("workspace/executeCommand", create(&client, "cuhip_compat.h"));
    assert_eq!(client.on_disk("cuhip_compat.h"), "// new\n");
    for (name, cause) in [("cuhip_compat.h", "cannot be created"), ("other.h", "only creates")] {
        assert_has(&client.refusal("workspace/executeCommand", create(&client, name)), &[cause]);
    }
}

#[test]
fn the_light_bulb_has_the_port_of_the_file_on_a_finding_and_nothing_on_a_comment() {
    let text = format!("// A comment.\n{SHUFFLE}");
    let mut client = opened(Setup::new(&[("a.cu", &text)]));
    // A light bulb leaves out source actions.
    let mut bulb = |needle| {
        let mut params = client.at("a.cu", needle);
        params["range"] = json!({"start": params["position"], "end": params["position"]});
        params["context"] = json!({"diagnostics": [], "triggerKind": 2});
        let actions = client.request("textDocument/codeAction", params);
        let actions = actions.as_array().unwrap().iter();
        let shown = actions.filter(|action| action["kind"] != "source.fixAll.cuhip");
        Vec::from_iter(shown.map(|action| action["title"].as_str().unwrap().to_owned()))
    };
    assert_eq!(bulb("comment"), [""; 0]);
    let titles = bulb("__shfl");
    let ports = Vec::from_iter(titles.iter().filter(|title| title.starts_with("Port the file")));
    assert_eq!(ports, ["Port the file to HIP", "Port the file to HIP, with native wavefronts"]);
}

#[test]
fn all_findings_of_one_rule_are_fixed_and_no_others() {
    let text = format!("{SHUFFLE}void f() {{ cudaFree(0); cudaDeviceReset(); }}\n");
    let mut client = opened(Setup::new(&[("a.cu", &text)]));
    let text = take(&mut client, "cuda|Free", "Fix all 2 `cuda-name`", "quickfix");
    assert_has(&text, &["hipFree", "hipDeviceReset", "= __shfl_down_sync", "<cuda_runtime.h>"]);
    assert_lacks(&json!(client.actions("a.cu", "cuda_|runtime")).to_string(), &["Fix all"]);
}

#[test]
fn both_warp_strategies_are_offered_until_one_is_fixed() {
    let mut client = opened(Setup::new(&[("a.cu", SHUFFLE)]));
    let usual = client.action("a.cu", "|__shfl", "Port the file to HIP");
    let native = client.action("a.cu", "|__shfl", "with native wavefronts");
    assert_ne!(usual["edit"], native["edit"]);
    let mut client = opened(Setup::new(&[("a.cu", SHUFFLE)]).option("warp", json!(32)));
    assert_lacks(&json!(client.actions("a.cu", "|__shfl")).to_string(), &["with native"]);
}

#[test]
fn a_warning_links_to_its_page_and_can_be_silenced() {
    let text = "#include <cuda_runtime.h>\n__global__ void k() {\n    asm(\"ld.global.nc.u32 %0, [%1];\");\n}\n";
    let mut client = opened(Setup::new(&[("a.cu", text)]));
    let warning = client.diagnostics("a.cu").pop().unwrap();
    let page = warning["codeDescription"]["href"].as_str().unwrap().strip_prefix("file://");
    let heading = format!("<h1>{}</h1>", warning["code"].as_str().unwrap());
    assert_has(&std::fs::read_to_string(page.unwrap()).unwrap(), &[&heading, "<pre><code"]);
    client.take("a.cu", "asm(\"ld.global.nc.u32 %0, [%1];\")", "Explain");
    let shown = client.told(0, "window/showDocument", |params| params["external"] == true);
    assert_eq!(shown["uri"], warning["codeDescription"]["href"]);

    let text = take(&mut client, "asm(\"ld.global.nc.u32 %0, [%1];\")", "on this line", "quickfix");
    assert_has(&text, &["    // cuhip-ignore: "]);
    assert!(client.diagnostics("a.cu").iter().all(|it| it["code"] != warning["code"]));
}

#[test]
fn a_file_that_lacks_only_the_include_has_a_fix_and_a_port() {
    for (title, kind) in
        [("hip/hip_runtime.h", "quickfix"), ("Port the file", "source.fixAll.cuhip")]
    {
        let mut client = opened(Setup::new(&[("a.cu", "__global__ void k() {}\n")]));
        let text = take(&mut client, "__global__ void k", title, kind);
        assert!(text.starts_with("#include <hip/hip_runtime.h>\n"), "{text}");
    }
}
