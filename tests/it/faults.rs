//! The rules for faults that compile, held against the real compilers.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;

use cuhip::api::HipTarget;
use cuhip::project::{Config, Project};
use cuhip::syntax::Source;

use crate::support::{cuhip, folder_with, stderr, stdout_of, test_file, tool, tools};

fn faults() -> String {
    std::fs::read_to_string(test_file("fixtures/check/faults.cu")).unwrap()
}

/// The device's assembly of a file, or why there is none.
fn assembly(folder: &Path, name: &str, gpu: &str) -> Output {
    let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
    hipcc.current_dir(folder).arg(format!("--offload-arch={gpu}"));
    hipcc.args(["-std=c++17", "-O2", "-S", "--cuda-device-only", "-x", "hip", name, "-o", "-"]);
    hipcc.output().unwrap()
}

#[test]
fn each_fault_is_reported_on_its_line_and_nothing_else_is() {
    let text = faults();
    let folder = folder_with(&[("a.cu", &text)]);
    let mut check = cuhip();
    check.current_dir(folder.path()).args(["check", "--hip-version=5.7", "--format=json"]);
    let findings: Vec<serde_json::Value> =
        serde_json::from_slice(&check.output().unwrap().stdout).unwrap();
    let found =
        findings.iter().map(|at| (at["line"].as_u64().unwrap(), at["rule"].as_str().unwrap()));
    let found: Vec<_> =
        found.filter(|(_, rule)| !["cuda-name", "cuda-include"].contains(rule)).collect();
    let marked =
        (1..).zip(text.lines()).filter_map(|(at, line)| Some((at, line.split_once("  // ")?.1)));
    assert_eq!(found, marked.collect::<Vec<_>>());
}

#[test]
fn both_compilers_take_the_faults_and_only_gfx942_refuses_the_surface() {
    let folder = folder_with(&[("a.cu", faults())]);
    let mut nvcc = Command::new(tool("CUHIP_NVCC"));
    stdout_of(nvcc.current_dir(folder.path()).args(["-w", "-ptx", "a.cu"]));
    let mut port = cuhip();
    stdout_of(
        port.envs(tools(["CUHIP_HIPCC"])).current_dir(&folder).args(["port", "--write", "a.cu"]),
    );

    let ported = assembly(folder.path(), "a.cu", "gfx90a");
    assert!(ported.status.success(), "{}", stderr(&ported));
    let refused = stderr(&assembly(folder.path(), "a.cu", "gfx942"));
    assert!(refused.contains("surf2DLayeredwrite") && refused.contains("unavailable"), "{refused}");
}

#[test]
fn the_cycle_counter_is_short_and_the_square_root_is_bare() {
    let text = "#include <hip/hip_runtime.h>
        __global__ void k(long long* t, float* v) { *t = clock64(); v[0] = __fsqrt_rn(v[1]); }";
    let folder = folder_with(&[("a.hip", text)]);
    let listing = String::from_utf8(assembly(folder.path(), "a.hip", "gfx1100").stdout).unwrap();
    assert!(listing.contains("HW_REG_SHADER_CYCLES, 0, 20"), "{listing}");
    assert!(listing.contains("v_sqrt_f32") && !listing.contains("v_fma_f32"), "{listing}");
}

#[test]
fn half_typed_faults_give_findings_inside_the_text() {
    let whole = Source::new(faults());
    let project = Project::new("/no/such/project".into(), Config::default(), HipTarget::default());
    for token in whole.tokens().iter().step_by(3) {
        let (before, behind) =
            (&whole.text()[..token.span().start], &whole.text()[token.span().end..]);
        for text in [before.to_owned(), format!("{before}{behind}")] {
            let source = Arc::new(Source::new(text));
            for finding in project.findings(&project.root().join("a.cu"), &source) {
                let edits = finding.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
                let mut spans = edits.chain([finding.span]);
                assert!(spans.all(|span| source.text().get(span.start..span.end).is_some()));
            }
        }
    }
}
