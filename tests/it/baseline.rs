//! `cuhip check --baseline`.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{folder_with, read, run, stderr};

const OLD: &str = "#include <cudnn.h>\nvoid f() {\n  cudaFree(0);\n}\n";
const UPDATE: &str = "check --baseline ci/known.json --update-baseline";

fn with_baseline() -> TempDir {
    let folder =
        folder_with(&[("cuhip.toml", ""), ("src/a.cu", OLD), ("Makefile", "A = -lcudnn\n")]);
    assert_eq!(run(&folder, "check").status.code(), Some(1));
    assert!(run(&folder, UPDATE).status.success());
    folder
}

/// The line and the rule of each finding that is new, and the exit status.
fn new_findings(folder: impl AsRef<Path>, baseline: &str) -> (Vec<String>, i32) {
    let output = run(folder, &format!("check --format json --baseline {baseline}"));
    let all: Vec<Value> = serde_json::from_slice(&output.stdout).expect("JSON");
    let places = all.iter().map(|it| format!("{} {}", it["line"], it["rule"].as_str().unwrap()));
    (places.collect(), output.status.code().unwrap())
}

#[test]
fn known_findings_stay_known_when_lines_and_files_move() {
    let folder = with_baseline();
    let known = read(&folder, "ci/known.json");
    let line = r#"{"path":"../src/a.cu","function":"f","code":"cudaFree(0);","rule":"cuda-name","severity":"hint"}"#;
    assert!(known.contains(line), "{known}");

    let moved =
        "// A licence.\r\n\r\n#include <cudnn.h> // why\r\nvoid g() {\r\n\tcudaFree( 0 );\r\n}\r\n";
    fs::write(folder.path().join("src/a.cu"), moved).unwrap();
    fs::write(folder.path().join("Makefile"), "\nA  =  -lcudnn\n").unwrap();
    fs::write(
        folder.path().join("ci/known.json"),
        format!("\u{feff}{}", known.replace('\n', "\r\n")),
    )
    .unwrap();
    assert_eq!(new_findings(&folder, "ci/known.json"), (vec![], 0));
    assert_eq!(new_findings(folder.path().join("src"), "../ci/known.json"), (vec![], 0));
    fs::rename(folder.path().join("src/a.cu"), folder.path().join("b.cu")).unwrap();
    assert_eq!(new_findings(&folder, "ci/known.json"), (vec![], 0));
}

#[test]
fn a_new_finding_is_reported_even_on_a_line_like_a_known_one() {
    let folder = with_baseline();
    let longer = OLD.replace("void f", "#include <npp.h>\nvoid g() {\n  cudaFree(0);\n}\nvoid f");
    fs::write(folder.path().join("src/a.cu"), longer).unwrap();
    let expected = ["2 unsupported-header", "4 cuda-name"].map(str::to_owned);
    assert_eq!(new_findings(&folder, "ci/known.json"), (expected.into(), 1));

    fs::write(folder.path().join("src/a.cu"), OLD).unwrap();
    fs::write(folder.path().join("src/copy.cu"), OLD).unwrap();
    assert_eq!(new_findings(&folder, "ci/known.json").1, 1);
}

#[test]
fn an_update_drops_what_is_mended_and_keeps_what_was_not_checked() {
    let folder = with_baseline();
    fs::write(
        folder.path().join("src/a.cu"),
        OLD.replace("#include <cudnn.h>\n", "#include <cuda_runtime.h>\n"),
    )
    .unwrap();
    let said = String::from_utf8(run(&folder, "check --baseline ci/known.json").stdout).unwrap();
    assert!(said.contains("more than were found; --update-baseline drops those"), "{said}");
    assert!(run(&folder, &format!("{UPDATE} src")).status.success());
    let known = read(&folder, "ci/known.json");
    assert!(known.contains("-lcudnn") && !known.contains("cudnn.h"), "{known}");
}

#[test]
fn a_file_that_is_no_baseline_is_named_and_not_replaced() {
    let newer = r#"{"version": 2, "findings": []}"#;
    let folder = folder_with(&[("a.cu", OLD), ("package.json", "{}"), ("newer.json", newer)]);
    for (arguments, cause) in [
        ("--baseline none.json", "there is no baseline none.json; --update-baseline writes it"),
        ("--baseline a.cu --update-baseline", "cannot read a.cu as a baseline"),
        ("--baseline package.json --update-baseline", "missing field `version`"),
        ("--baseline newer.json --update-baseline", "a newer cuhip wrote it"),
        ("--update-baseline", "--baseline <FILE>"),
    ] {
        let output = run(&folder, &format!("check {arguments}"));
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains(cause), "{}", stderr(&output));
    }
    assert_eq!([read(&folder, "a.cu"), read(&folder, "package.json")], [OLD, "{}"]);
}
