//! A kernel's hover has code whatever else is wrong with its file, and shows no figure that is not so.

use serde_json::json;

use super::assert_has;
use super::client::{Client, Setup};
use crate::support::folder_with;

fn opened(files: &[(&str, &str)]) -> Client {
    let setup = Setup::new(files).compiling().option("targets", json!(["sm_80", "gfx90a"]));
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
        format!("-isystem{}\n-mllvm\n-amdgpu-early-inline-all=true\n", library.path().display());
    let text = "#include <value.h>\n__global__ void k(int* p) { *p = VALUE; }\n";
    let mut client = opened(&[("a.cu", text), ("compile_flags.txt", &flags)]);
    let hover = client.settled_hover("a.cu", "k(");
    assert_has(&hover, &["0x1234", "compiled without `-mllvm -amdgpu-early-inline-all=true`"]);
    std::fs::write(library.path().join("value.h"), "#define VALUE 0x4321\n").unwrap();
    assert_has(&client.hover("a.cu", "k("), &["stale"]);
    assert_has(&client.settled_hover("a.cu", "k("), &["0x4321"]);
}
