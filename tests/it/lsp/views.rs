//! Listings and diffs as documents, with a plugin and without, and assembly files opened directly.

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use super::client::{Client, Setup};
use super::{assert_has, assert_lacks};

const LOOP: &str = "\
__global__ void sum(float *p, int n) {
    float total = 0;
#pragma unroll 1
    for (int i = 0; i < n; ++i)
        total += p[i];
    p[0] = total * 3;
}
__global__ void copy(float *p) { p[0] = p[1]; }
";

fn opened(setup: impl FnOnce(Setup) -> Setup) -> Client {
    let mut client = setup(Setup::new(&[("a.cu", LOOP)]).compiling()).start();
    client.open("a.cu");
    client.settled_hover("a.cu", "sum(");
    client
}

/// Fetches a `cuhip:` document once it has stopped compiling, and holds it open.
pub(super) fn fetch(client: &mut Client, uri: &Value) -> String {
    let text = |client: &mut Client| {
        client.request("cuhip/assembly", json!({"uri": uri}))["text"].as_str().unwrap().to_owned()
    };
    let text =
        client.until(text, |text| !text.contains("compiling…") && !text.contains("disassembling…"));
    let uri = uri.as_str().unwrap();
    client.open_text(uri, uri.rsplit('.').next().unwrap(), &text);
    text
}

fn linked(client: &mut Client, name: &str, needle: &str) -> Vec<String> {
    let links = client.request("cuhip/linkedLines", client.at(name, needle));
    let lines = |link: &Value| {
        let text = client.text(link["uri"].as_str().unwrap());
        let line = |number: &Value| text.lines().nth(number.as_u64().unwrap() as usize).unwrap();
        link["lines"].as_array().unwrap().iter().map(line).collect::<String>()
    };
    links.as_array().unwrap().iter().map(lines).collect()
}

#[test]
fn with_no_plugin_a_listing_is_a_file_that_follows_the_source() {
    let mut client = opened(|setup| setup);
    let action = client.action("a.cu", "|total * 3", "SASS listing of sum");
    client.request("workspace/executeCommand", action["command"].clone());
    let shown = client.told(0, "window/showDocument", |_| true);
    let uri = shown["uri"].as_str().unwrap();
    let path = Url::parse(uri).unwrap().to_file_path().unwrap();
    client.open(uri);
    let text = client.text(uri);
    assert_has(
        &text,
        &["// a.cu, current\n", "sum(float*, int)", " registers", "a.cu:5  total += p[i];"],
    );
    let cursor = shown["selection"]["start"]["line"].as_u64().unwrap() as usize;
    assert_has(text.lines().nth(cursor - 1).unwrap(), &["a.cu:6"]);

    let source = client.request("textDocument/definition", client.at(uri, "FADD"));
    assert_eq!(
        (&source["uri"], &source["range"]["start"]["line"]),
        (&json!(client.uri("a.cu")), &json!(4))
    );

    client.replace("a.cu", "total += p[i]", "total = fmaxf(total, p[i])");
    client.until(|_| std::fs::read_to_string(&path).unwrap(), |text| text.contains("FMNMX"));
    // This client has not reloaded its copy, which still says that it is current.
    client.told(0, "textDocument/publishDiagnostics", |params| {
        params["uri"] == uri && params["diagnostics"][0]["message"].to_string().contains("stale")
    });
    client.request("shutdown", Value::Null);
    assert!(!path.exists());
}

#[test]
fn a_plugin_gets_documents_with_links_both_ways() {
    let mut client = opened(|setup| setup.plugin().option("compile", json!("save")));
    let uris = client.command("cuhip.showAssembly", "a.cu", "sum(", json!({}));
    assert_eq!(client.told(0, "cuhip/showAssembly", |_| true)["documents"][1]["uri"], uris[1]);
    let [_, gcn] = [0, 1].map(|index| {
        fetch(&mut client, &uris[index]);
        uris[index].as_str().unwrap()
    });
    assert!(gcn.starts_with("cuhip:///") && gcn.ends_with("/sum.gfx90a.amdgcn"), "{gcn}");

    let links = linked(&mut client, "a.cu", "total +=");
    assert_eq!(links[0].trim(), "total += p[i];");
    assert_has(&links[1], &["FADD"]);
    assert_has(&links[2], &["v_add_f32"]);
    assert_lacks(&links.concat(), &["FMUL", "v_mul_f32"]);
    assert_eq!(linked(&mut client, gcn, "v_add_f32"), links);

    client.replace("a.cu", "    p[0] = total * 3", "\n    p[0] = total * total");
    client.told(0, "cuhip/assemblyChanged", |params| params["uri"] == gcn);
    assert!(fetch(&mut client, &uris[1]).starts_with("; a.cu, stale"));
    assert!(linked(&mut client, "a.cu", "total +=").is_empty());
    client.save("a.cu");
    assert_has(
        &fetch(&mut client, &uris[1]),
        &["; a.cu, current", "a.cu:7  p[0] = total * total;"],
    );
    client.close("a.cu");
    assert_has(&fetch(&mut client, &uris[1]), &["; a.cu as saved", "total * total"]);
}

#[test]
fn a_listing_has_an_outline_opcodes_labels_and_registers() {
    let mut client = opened(Setup::plugin);
    let cases = [
        ("sm_80", "FADD", ".L_x", "R"),
        ("gfx90a", "v_add_f32", ".LBB", "v"),
        ("compute_80", "add.f32", "$L__", "%f"),
    ];
    for (target, opcode, label, register) in cases {
        let uris = client.command("cuhip.showAssembly", "a.cu", "sum(", json!({"target": target}));
        let (text, uri) = (fetch(&mut client, &uris[0]), uris[0].as_str().unwrap());
        let outline = client.request("textDocument/documentSymbol", client.document(uri));
        assert_eq!(client.slice(uri, &outline[0]["selectionRange"]), "sum(float*, int)");
        assert_has(&client.hover(uri, opcode).to_lowercase(), &["adds", "single"]);

        let definition = client.request("textDocument/definition", client.at(uri, label));
        assert_has(&text, &[&format!("\n{}:\n", client.slice(uri, &definition["range"]))]);
        let operands = text.split(opcode).nth(1).unwrap().lines().next().unwrap();
        let operands = &operands[operands.find(&format!(" {register}")).unwrap() + 1..];
        let uses = client.request("textDocument/documentHighlight", client.at(uri, operands));
        assert!(uses.as_array().unwrap().len() >= 2, "{uses}");
        assert!(client.slice(uri, &uses[0]["range"]).starts_with(register));
    }
    // A target that only a listing needs stays out of the hover.
    assert_lacks(&client.hover("a.cu", "sum("), &["compute_80"]);
}

#[test]
fn a_kernel_compares_with_its_pin_its_saved_self_a_kernel_and_a_target() {
    let mut client = opened(Setup::plugin);
    let compare = |client: &mut Client, more: Value| {
        let uri = client.command("cuhip.compare", "a.cu", "sum(", more);
        fetch(client, &uri)
    };
    let unpinned =
        json!({"uri": client.uri("a.cu"), "kernel": "sum", "target": "sm_80", "with": "pinned"});
    let params = json!({"command": "cuhip.compare", "arguments": [unpinned]});
    assert_has(&client.refusal("workspace/executeCommand", params), &["has not been pinned"]);

    client.replace("a.cu", "total * 3", "total");
    client.settled_hover("a.cu", "sum(");
    client.command("cuhip.pin", "a.cu", "sum(", json!({}));
    client.answers = vec!["pinned", "sm_80"];
    assert_has(&compare(&mut client, json!({})), &["# pinned → a.cu, current", "The same"]);
    client.replace("a.cu", "p[0] = total", "p[0] = fmaxf(total, 2)");
    let pinned = compare(&mut client, json!({"with": "pinned", "target": "sm_80"}));
    assert_has(&pinned, &["FMNMX"]);
    assert_lacks(&pinned, &["FMUL"]);

    let saved = compare(&mut client, json!({"with": "saved", "target": "gfx90a"}));
    let has =
        |sign, opcode| saved.lines().any(|line| line.starts_with(sign) && line.contains(opcode));
    assert!(has('-', "v_mul_f32") && has('+', "v_max_f32"), "{saved}");
    assert_has(&compare(&mut client, json!({"with": "kernel", "target": "sm_80"})), &["+++ copy"]);
    let targets =
        compare(&mut client, json!({"with": "target", "target": "gfx90a", "other": "gfx1030"}));
    assert_has(&targets, &["gfx90a", "gfx1030", "@@"]);
}

const PTX: &str = "\
.version 8.0
.target sm_80
.address_size 64
.visible .entry _Z5plainPf(.param .u64 p)
{
    .reg .f32 %f<2>;
    .shared .align 4 .b8 tile[128];
AGAIN:
    ld.global.f32 %f1, [%rd1];
    @%p1 bra AGAIN;
    ret;
}
.visible .entry cached(.param .u64 p)
{
AGAIN: // the second
    ld.global.nc.f32 %f1, [%rd1];
    @%p2 bra AGAIN; // back
    ret;
}
";

#[test]
fn a_ptx_file_gets_an_outline_figures_labels_and_a_compare() {
    let mut client =
        Setup::new(&[("k.ptx", PTX), ("x86.s", "main:\n  jmp main\n")]).plugin().start();
    client.open("k.ptx");
    let outline = client.request("textDocument/documentSymbol", client.document("k.ptx"));
    assert_eq!([&outline[0]["name"], &outline[1]["name"]], ["plain(float*)", "cached"]);
    assert_has(
        &client.hover("k.ptx", "_Z5plain"),
        &["plain(float*)", "128 B shared", "3 instructions", "mix"],
    );
    let label = client.request("textDocument/definition", client.at("k.ptx", "AGAIN; // back"));
    assert_eq!(label["range"]["start"]["line"], 14);
    let diff = client.command("cuhip.compare", "k.ptx", "ld.global.f32", json!({}));
    assert_has(&fetch(&mut client, &diff), &["ld.global.f32", "ld.global.nc.f32"]);

    client.open("x86.s");
    assert!(client.request("textDocument/definition", client.at("x86.s", "main\n")).is_null());
}

#[test]
fn the_assembly_that_hipcc_writes_gets_an_outline_and_figures() {
    let setup = Setup::new(&[("k.hip", &format!("#include <hip/hip_runtime.h>\n{LOOP}"))]);
    let mut hipcc = std::process::Command::new(crate::support::tool("CUHIP_HIPCC"));
    hipcc.args(["--offload-arch=gfx90a", "--cuda-device-only", "-S", "k.hip", "-o", "k.s"]);
    crate::support::stdout_of(hipcc.env("HIP_PLATFORM", "amd").current_dir(setup.path("")));
    let mut client = setup.start();
    client.open("k.s");
    let outline = client.request("textDocument/documentSymbol", client.document("k.s"));
    assert_eq!([&outline[0]["name"], &outline[1]["name"]], ["sum(float*, int)", "copy(float*)"]);
    assert_has(&client.hover("k.s", "_Z3sumPfi:"), &["gfx90a", " VGPRs", "100% occupancy", "valu"]);
    assert_has(&client.hover("k.s", "s_endpgm"), &["s_endpgm"]);
}

#[test]
fn a_built_file_lists_its_kernels_and_opens_and_compares_them() {
    let setup = Setup::new(&[("k.cu", LOOP), ("junk.o", "no object")]).plugin();
    let mut nvcc = std::process::Command::new(crate::support::tool("CUHIP_NVCC"));
    nvcc.args(["-fatbin", "-gencode=arch=compute_75,code=[sm_75,sm_80]", "k.cu"]);
    crate::support::stdout_of(nvcc.current_dir(setup.path("")));
    let mut client = setup.variable("CUHIP_NVCC", nvcc.get_program()).start();
    let open = |client: &Client, name: &str, kernel: Option<&str>| {
        let argument = json!({"uri": client.uri(name), "kernel": kernel});
        json!({"command": "cuhip.openBuiltFile", "arguments": [argument]})
    };

    client.answers = vec!["sum(float*, int) [sm_80]"];
    let uris = client.request("workspace/executeCommand", open(&client, "k.fatbin", None));
    let items = client.told(0, "cuhip/pick", |_| true)["items"].take();
    assert_eq!(items.as_array().unwrap().len(), 4);
    assert_has(items[0]["detail"].as_str().unwrap(), &[" registers"]);
    assert_has(&fetch(&mut client, &uris[0]), &["// k.fatbin", "sum(float*, int)", "FADD"]);

    let listing = uris[0].as_str().unwrap();
    for (with, other, expected) in [("kernel", "copy", "+++ copy"), ("target", "sm_75", "[sm_75]")]
    {
        let diff =
            client.command("cuhip.compare", listing, "FADD", json!({"with": with, "other": other}));
        assert_has(&fetch(&mut client, &diff), &["--- sum", expected, "@@"]);
    }
    let absent = client.refusal("workspace/executeCommand", open(&client, "k.fatbin", Some("x")));
    assert_has(&absent, &["no kernel named x", "sm_75, sm_80"]);
    assert_has(
        &client.refusal("workspace/executeCommand", open(&client, "junk.o", None)),
        &["junk.o"],
    );
}
