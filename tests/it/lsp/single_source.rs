//! The editor in a project that keeps one source for both vendors.

use serde_json::Value;

use super::client::{Client, Setup};
use super::{SAXPY, assert_has, fence};
use crate::support::{cuhip, stdout_of};

fn opened(setup: Setup) -> Client {
    stdout_of(cuhip().args(["port", "--single-source", "--write"]).arg(setup.path("")));
    let mut client = setup.start();
    client.open("a.cu");
    client
}

#[test]
fn only_a_name_that_the_headers_lack_is_reported_and_its_fix_adds_it() {
    let mut client = opened(Setup::new(&[("a.cu", SAXPY)]));
    client.open("cuhip_include/cuhip_names.h");
    assert_eq!(client.diagnostics("a.cu"), [] as [Value; 0]);

    client.replace("a.cu", "cudaFree(x)", "cudaFreeHost(x)");
    let found = client.diagnostics("a.cu");
    assert_eq!((found.len(), &found[0]["code"]), (1, &"stale-headers".into()));
    client.take("a.cu", "cudaFree|Host", "Update the generated headers");
    let names = client.on_disk("cuhip_include/cuhip_names.h");
    assert_has(&names, &["#define cudaFreeHost hipHostFree"]);
    assert_has(&client.text("a.cu"), &["cudaFreeHost(x)"]);
    client.diagnostics_when(0, "a.cu", |found| found.is_empty());
}

#[test]
fn a_kernel_with_guarded_lines_hovers_for_both_vendors() {
    let text = "__global__ void k(int* v) {\n  v[threadIdx.x % 32] = __shfl_sync(~0u, v[threadIdx.x], warpSize - 1);\n}\n";
    let mut client = opened(Setup::new(&[("a.cu", text)]).compiling());
    assert_has(&client.text("a.cu"), &["CUHIP_WARP_SIZE"]);
    let hover = client.settled_hover("a.cu", "k(int");
    assert_has(fence(&hover, "nvsass"), &["SHFL"]);
    assert_has(fence(&hover, "amdgcn"), &["ds_bpermute"]);
}
