//! A kernel's hover has code whatever else is wrong with its file, and shows no figure that is not so.

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::{assert_has, assert_lacks, fence};
use crate::support::{compilers, folder_with, script};

fn opened(files: &[(&str, &str)]) -> Client {
    let setup = Setup::new(files).compiling().plugin();
    let mut client = setup.start();
    client.open(files[0].0);
    client
}

#[test]
fn errors_that_a_kernel_does_not_reach_leave_it_its_code() {
    let text = "\
#include <no_such_library.h>
__device__ float broken(float x) { return x.member; }
__device__ __noinline__ float through(float x) { return broken(x) + 1; }
__global__ void reaches(float* p) { *p = through(*p); }
template <int N> __global__ void sound(float* p) { *p *= N; }
int main() {
  library_t handle = library_open();
  library_use(handle);
  sound<3><<<1, 64>>>(nullptr);
}
";
    let mut client = opened(&[("a.cu", text)]);
    let hover = client.settled_hover("a.cu", "sound(");
    let note = "without the code that has errors, in `<no_such_library.h>`, `broken`, `main`";
    assert_has(&hover, &["sound<3>", "FMUL", "v_mul_f32", note]);
    let hover = client.settled_hover("a.cu", "reaches(");
    assert!(
        hover.contains(note) && !hover.contains("registers") && !hover.contains("VGPR"),
        "{hover}"
    );
    client.diagnostics_when(0, "a.cu", |all| all.iter().any(|it| it["code"] == "hipcc-error"));
}

#[test]
fn dynamic_shared_memory_is_shown_or_said_to_be_unknown() {
    let header =
        "__global__ void of_header(int* p) { extern __shared__ int s[]; s[*p] = 1; *p = s[0]; }\n";
    let text = "#include \"k.cuh\"\n\
        __global__ void varies(int* p) { extern __shared__ int s[]; s[*p] = 2; *p = s[0]; }\n\
        void f(int n) { varies<<<1, 128, n>>>(0); of_header<<<1, 128, 40000>>>(0); }\n";
    let mut client = opened(&[("a.cu", text), ("k.cuh", header)]);
    let hover = client.settled_hover("a.cu", "varies(");
    assert_has(&hover, &["0 B + unknown shared", "at most 100% occupancy", "memory is unknown"]);
    client.open("k.cuh");
    let hover = client.settled_hover("k.cuh", "of_header(");
    assert_has(&hover, &["0 B + 40,000 B shared", " 25% occupancy", "at 128 threads"]);
}

#[test]
fn an_instantiation_of_one_vendor_stands_under_its_own_name() {
    let text = "template <int N> struct Of { static constexpr int value = N; };\n\
        template <int N> __global__ void __launch_bounds__(decltype(Of<N>{})::value) k(int* p) { *p = N; }\n\
        #ifdef __HIP_PLATFORM_AMD__\nconst int lanes = 64;\n#else\nconst int lanes = 32;\n#endif\n\
        void f() { k<lanes><<<1, lanes>>>(0); }\n";
    let hover = opened(&[("a.cu", text)]).settled_hover("a.cu", "k(int");
    assert_has(&hover, &["2 instantiations", "k<32>(int*)\nsm_80", "k<64>(int*)\ngfx90a"]);
}

#[test]
fn a_dropped_flag_is_named_and_a_system_header_is_followed() {
    let library = folder_with(&[("value.h", "#define VALUE 0x1234\n")]);
    let flags =
        format!("-isystem{}\n-mllvm\n-amdgpu-enable-vopd=false\n", library.path().display());
    let text = "#include <value.h>\n__global__ void k(int* p) { *p = VALUE; }\n";
    let mut client = opened(&[("a.cu", text), ("compile_flags.txt", &flags)]);
    let hover = client.settled_hover("a.cu", "k(");
    assert_has(&hover, &["0x1234", "compiled without `-mllvm -amdgpu-enable-vopd=false`"]);
    std::fs::write(library.path().join("value.h"), "#define VALUE 0x4321\n").unwrap();
    assert_has(&client.hover("a.cu", "k("), &["stale"]);
    assert_has(&client.settled_hover("a.cu", "k("), &["0x4321"]);
}

#[test]
fn the_user_can_give_a_launch_and_take_it_back() {
    let text = "__global__ void k(int* p) { extern __shared__ int s[]; s[*p] = 2; *p = s[0]; }\n";
    let mut client = opened(&[("a.cu", text)]);
    client.settled_hover("a.cu", "k(");
    client.command("cuhip.pin", "a.cu", "k(", json!({}));
    client.command("cuhip.setLaunch", "a.cu", "k(", json!({"arguments": "128, 40000"}));
    let given =
        ["0 B + 40,000 B shared", " 25% occupancy", "at 128 threads", "launch that you gave"];
    assert_has(&client.settled_hover("a.cu", "k("), &given);
    // The pinned code is the same, so its occupancy is too.
    let pinned = json!({"with": "pinned", "target": "sm_80"});
    let diff = client.command("cuhip.compare", "a.cu", "k(", pinned);
    assert_lacks(&super::views::fetch(&mut client, &diff), &["100"]);
    client.command("cuhip.setLaunch", "a.cu", "k(", json!({"arguments": ""}));
    assert_has(&client.settled_hover("a.cu", "k("), &["0 B + unknown shared"]);
}

#[test]
fn a_device_lambda_shows_the_kernel_that_it_went_into() {
    let text = "\
template <class F> __global__ void each(F f) { f(threadIdx.x); }
void run(float* p) {
  auto on_host = [=](int i) { p[i] = 0; };
  each<<<1, 64>>>([=] __device__ (int i) {
    p[i] *= 3;
  });
  each<<<1, 64>>>([=] __device__ (int i) {
    p[i] += 3;
  });
}
";
    let mut client = opened(&[("a.cu", text)]);
    let hover = client.settled_hover("a.cu", "__device__");
    assert_has(&hover, &["**lambda in kernel** `each<", "FMUL", "v_mul_f32", "at 64 threads"]);
    assert_lacks(&hover, &["FADD", "v_add_f32"]);
    assert_has(&client.hover("a.cu", "+= 3"), &["FADD", "v_add_f32"]);
    assert_eq!(client.hover("a.cu", "[=]"), "");
}

#[test]
fn arguments_that_do_not_compile_cost_only_their_own_kernel() {
    let text = "template <class T> __global__ void fill(T* p) { *p = 77; }\n\
        __global__ void other(float* p) { *p *= 3; }\n";
    let mut client = opened(&[("a.cu", text)]);
    client.command("cuhip.instantiate", "a.cu", "fill(", json!({"arguments": "flaot"}));
    assert_has(&client.settled_hover("a.cu", "fill("), &["`fill<flaot>` does not compile"]);
    let is_current = |client: &mut Client| {
        let hover = client.settled_hover("a.cu", "other(");
        assert_has(&hover, &["FMUL", "v_mul_f32"]);
        assert_lacks(&hover, &["stale", "failed"]);
    };
    is_current(&mut client);
    client.command("cuhip.instantiate", "a.cu", "fill(", json!({"arguments": "int"}));
    assert_has(&client.settled_hover("a.cu", "fill("), &["fill<int>", "0x4d"]);
    client.replace("a.cu", "fill(", "renamed(");
    is_current(&mut client);
    client.replace("a.cu", "renamed(", "fill(");
    assert_has(&client.settled_hover("a.cu", "fill("), &["fill<int>"]);
}

fn compare_with_pin(client: &mut Client, needle: &str) -> String {
    client.settled_hover("a.cu", needle);
    let with = json!({"with": "pinned", "target": "sm_80"});
    let uri = client.command("cuhip.compare", "a.cu", needle, with);
    client.request("cuhip/assembly", json!({"uri": uri}))["text"].as_str().unwrap().to_owned()
}

#[test]
fn a_compare_sees_a_launch_other_arguments_and_operands() {
    let text = "template <int N> __global__ void t(float* p) { __shared__ float s[N]; s[int(p[2])] = 1; *p = s[1]; }\n\
        __global__ void k(float* p) { *p *= 3; }\n\
        void f() { k<<<1, 64>>>(0); t<8192><<<1, 256>>>(0); t<16><<<1, 256>>>(0); }\n";
    let mut client = opened(&[("a.cu", text)]);
    for needle in ["k(", "t("] {
        client.settled_hover("a.cu", needle);
        client.command("cuhip.pin", "a.cu", needle, json!({}));
    }
    client.replace("a.cu", "1, 64", "1, 32");
    let diff = compare_with_pin(&mut client, "k(");
    assert_has(&diff, &["block size", "64 -> 32", "100 -> 50", "The same instructions."]);
    client.replace("a.cu", "*= 3", "*= 5");
    assert_has(&compare_with_pin(&mut client, "k("), &["Only operands differ."]);
    client.replace("a.cu", "8192", "4192");
    client.answers = vec!["4192"];
    assert_has(
        &compare_with_pin(&mut client, "t("),
        &["--- t<8192>", "+++ t<4192>", "32768 -> 16768"],
    );
}

#[test]
fn in_a_large_file_the_edited_kernel_comes_first_with_the_code_of_the_whole() {
    let text = "\
template <int N> __global__ void long_one(float* p) {
#pragma unroll
  for (int i = 0; i < 100; ++i) p[i * N] = p[i * N + 1] / p[i * N + 2];
}
__global__ void edited(float* p) { __shared__ float s[64]; s[threadIdx.x] = p[1]; *p = s[2] * 3; }
void f() { long_one<3><<<1, 1>>>(0); long_one<4><<<1, 1>>>(0); long_one<5><<<1, 1>>>(0); }
";
    // Each compiler waits at a gate before it makes the code of the whole file.
    let gates = folder_with(&[("open", "")]);
    let gate = format!("until [ -e '{}/open' ]; do sleep 0.1; done", gates.path().display());
    let tests = [
        r#"case "$*" in *only.rsp*) ;; *"-cubin main.ptx"*) GATE;; esac"#,
        "[ -e alone.ll ] && case \"$*\" in *alone.ll*) ;; *) GATE;; esac",
    ];
    let mut setup = Setup::new(&[("a.cu", text)]).compiling().plugin();
    for ((variable, real), test) in compilers().into_iter().zip(tests) {
        let body = format!("{}\nexec '{}' \"$@\"", test.replace("GATE", &gate), real.display());
        setup = setup.variable(variable, script(&gates.path().join(variable), &body));
    }
    let mut client = setup.start();
    client.open("a.cu");
    client.settled_hover("a.cu", "edited(");
    std::fs::remove_file(gates.path().join("open")).unwrap();
    client.replace("a.cu", "* 3", "+ 3");
    let is_alone = |hover: &str| hover.contains("SASS (alone)") && hover.contains("GCN (alone)");
    let alone = client.until(|client| client.hover("a.cu", "edited("), is_alone);
    assert_has(&alone, &["FADD", "v_add_f32", "256 B shared", "compiling…"]);
    assert_has(&client.hover("a.cu", "long_one("), &["sm_80 (stale)", "gfx90a (stale)"]);
    std::fs::write(gates.path().join("open"), "").unwrap();
    let whole = client.settled_hover("a.cu", "edited(");
    for tag in ["nvsass", "amdgcn"] {
        assert_eq!(fence(&alone, tag), fence(&whole, tag));
    }
    // The kernels that nvdisasm did not read again keep their lines, wherever those have moved.
    client.replace("a.cu", "template", "__global__ void first() {}\n\ntemplate");
    client.settled_hover("a.cu", "edited(");
    assert_has(&client.hover("a.cu", "s[2] +"), &["FADD"]);
    assert_has(&client.hover("a.cu", "p[i * N] ="), &["**sm_80**: ", "LDG"]);
}

#[test]
fn pasted_ptx_has_an_outline_and_leads_to_its_source() {
    let ptx = ".entry <unnamed>::scale(double *, unsigned long)(\n.param .u64 p\n)\n{\n\
        .loc 1 2 3\nret;\n}\n.file 1 \"/elsewhere/a.cu\"\n";
    let mut client = Setup::new(&[("a.ptx", ptx), ("a.cu", "\n\n")]).start();
    client.open("a.ptx");
    let outline = client.request("textDocument/documentSymbol", client.document("a.ptx"));
    assert_eq!(outline[0]["name"], "<unnamed>::scale(double *, unsigned long)");
    for needle in [".loc", "ret"] {
        let source: Value = client.request("textDocument/definition", client.at("a.ptx", needle));
        assert_eq!(
            (&source["uri"], &source["range"]["start"]["line"]),
            (&json!(client.uri("a.cu")), &json!(1))
        );
    }
}

#[test]
fn a_static_function_as_an_argument_has_one_name_on_both_vendors() {
    let text = "static __device__ float twice(float x) { return 2 * x; }\n\
        template <float (*F)(float)> static __global__ void apply(float* p) { *p = F(*p); }\n\
        void f() { apply<twice><<<1, 64>>>(0); }\n";
    let hover = opened(&[("a.cu", text)]).settled_hover("a.cu", "apply(");
    assert_has(&hover, &["**kernel** `apply<&twice(float)>", "```nvsass", "```amdgcn"]);
}
