//! `cuhip report` in each format, and its page in a real browser.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{cuhip, folder_with, stdout_of, test_file, tool};

const KERNEL: &str = "__global__ void one(int *p) { *p = 1; }\n";
const USES_COMMON: &str = "#include \"../common/all.h\"\n__global__ void k() {}\n";

/// One header line holds up three more files, and a file of two blockers only itself.
const PROJECT: &[(&str, &str)] = &[
    ("cuhip.toml", ""),
    ("common/image.h", "#pragma once\n#include <npp.h>\n"),
    ("common/all.h", "#pragma once\n#include \"image.h\"\n"),
    ("app/a.cu", USES_COMMON),
    ("app/b.cu", USES_COMMON),
    ("app/guarded.cu", "#ifndef __HIP_PLATFORM_AMD__\n#include \"../common/all.h\"\n#endif\n"),
    ("alone.cu", "#ifdef EXTRA\n#include <nvvm.h>\n#include <cudnn.h>\n#endif\n"),
    ("bounds.cu", "__global__ void __launch_bounds__(256, 4) k() {}\n"),
    ("ready.cu", "void f(int *p) {\n    cudaFree(p);\n    cudaFree(p);\n}\n"),
    ("plain.cpp", "int main() {}\n"),
];

const HOSTILE_NAME: &str = "<img src=x onerror=alert(1)>\"'&amp;|`[a](b)\u{1b}[2J\n# x.cu";
const HOSTILE_LINE: &str = "#include <npp.h> // </pre></details><script>document.title=1</script>\
                            <img src=x> ``` [a](b) &lt; {{ x }}";

fn run(folder: &Path, command: &str, arguments: &[&str]) -> String {
    stdout_of(cuhip().current_dir(folder).args([command, "--hip-version", "5.7"]).args(arguments))
}

fn json_of(folder: &Path, arguments: &[&str]) -> Value {
    let printed = run(folder, "report", &[&["--format", "json"], arguments].concat());
    serde_json::from_str(&printed).unwrap()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn hostile_project() -> tempfile::TempDir {
    let text = format!("// \u{1b}[31m \u{202e}\n{HOSTILE_LINE}\n#include <nppi\u{1b}<b>.h>\n");
    let (name, other) = (format!("<i>`top/<b>/{HOSTILE_NAME}"), "<i>`top/one.cu");
    folder_with(&[(&*name, &*text), (other, KERNEL)])
}

#[test]
fn blockers_come_first_ranked_by_the_files_that_include_them() {
    let report = json_of(folder_with(PROJECT).path(), &[]);
    let causes = &report["causes"];
    assert_eq!(column(causes, "path"), json!(["common/image.h", "alone.cu", "bounds.cu"]));
    assert_eq!(column(causes, "blocks"), json!([true, true, false]));
    let reached = json!(["app/a.cu", "app/b.cu", "common/all.h", "common/image.h"]);
    assert_eq!(causes[0]["reaches"], reached);
    assert_eq!(column(&causes[1]["places"], "line"), json!([2, 3]));

    let files = report["files"].as_array().unwrap();
    let state = |path| &files.iter().find(|file| file["path"] == path).unwrap()["state"];
    let states = ["alone.cu", "app/a.cu", "app/guarded.cu", "bounds.cu", "plain.cpp"].map(state);
    assert_eq!(states, ["blocked", "held_up", "ready", "review", "plain"]);
    let totals = ["files", "blocked", "held_up", "review", "ready", "plain"];
    assert_eq!(totals.map(|key| &report["totals"][key]), [9, 2, 3, 1, 2, 1]);
    assert_eq!(column(&report["rules"], "reached_files"), json!([5, 1]));
}

#[test]
fn the_text_says_which_line_blocks_how_many_files() {
    let text = run(folder_with(PROJECT).path(), "report", &[]);
    for part in [
        "2 of 8 GPU files port by themselves (25%). This is a forecast: nothing was compiled.",
        "  1. common/image.h:2 blocks 4 files [unsupported-header]\n     | #include <npp.h>\n",
        "  2. alone.cu:2 blocks 1 file",
        "(and 1 more place in this file, only under `#ifdef EXTRA`)",
        "  3. bounds.cu:1 reaches 1 file [launch-bounds]",
    ] {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn the_plan_is_that_of_port_in_both_forms_and_writes_nothing() {
    let shuffle = "__global__ void k(int *p) { *p = __shfl_sync(0xffffffff, *p, 0); }\n";
    let cmake = "project(p LANGUAGES CXX CUDA)\nadd_executable(p ready.cu)\n";
    let folder =
        folder_with(&[PROJECT, &[("warp.cu", shuffle), ("CMakeLists.txt", cmake)]].concat());
    let listing = || std::fs::read_dir(folder.path()).unwrap().count();
    let before = listing();
    for form in [&["."][..], &[".", "--single-source"]] {
        let (report, diff) = (json_of(folder.path(), form), run(folder.path(), "port", form));
        let ported = diff.lines().filter_map(|line| line.strip_prefix("+++ b/"));
        let files = report["files"].as_array().unwrap().iter();
        let changed = files.filter(|file| file["changed_lines"] != 0).map(|file| &file["path"]);
        let new = report["new_files"].as_array().unwrap();
        let planned = changed.chain(new).map(|path| path.as_str().unwrap());
        assert_eq!(BTreeSet::from_iter(planned), BTreeSet::from_iter(ported), "{form:?}");
        assert!(!new.is_empty());
        assert_eq!(report["single_source"], form.len() == 2);
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_header_outside_the_paths_still_holds_them_up() {
    let stream = ("common/all.h", "#include \"image.h\"\nextern cudaStream_t stream;\n");
    let report = json_of(folder_with(&[PROJECT, &[stream]].concat()).path(), &["app"]);
    assert_eq!(column(&report["causes"], "path"), json!(["../common/image.h"]));
    assert_eq!(report["causes"][0]["reaches"], json!(["a.cu", "b.cu"]));
    assert_eq!(report["outside_headers"], json!(["../common/all.h"]));
    assert_eq!(report["totals"]["files"], 3);
}

#[test]
fn headers_that_include_each_other_and_an_empty_folder_are_no_trouble() {
    let circle = [("a.h", "#include \"b.h\"\n#include <npp.h>"), ("b.h", "#include \"a.h\"")];
    let report = json_of(folder_with(&circle).path(), &[]);
    assert_eq!(report["causes"][0]["reaches"], json!(["a.h", "b.h"]));
    let empty = tempfile::tempdir().unwrap();
    for format in ["text", "markdown", "html"] {
        let printed = run(empty.path(), "report", &["--format", format]);
        assert!(printed.contains("No GPU code in 0 files."), "{printed}");
    }
}

#[test]
fn a_long_line_is_cut_around_its_place() {
    let text = format!(
        "/* {0} */ __global__ __launch_bounds__(1, 2) void k() {} /* {0} */",
        "é".repeat(50_000)
    );
    let page = run(folder_with(&[("a.cu", text)]).path(), "report", &["--format", "html"]);
    assert!(page.contains("<mark>") && page.len() < 30_000, "{}", page.len());
}

#[cfg(unix)]
#[test]
fn names_and_source_drive_neither_the_terminal_nor_markdown() {
    let folder = hostile_project();
    let [text, markdown] = ["text", "markdown"]
        .map(|format| run(folder.path(), "report", &["<i>`top", "--format", format]));
    for printed in [&text, &markdown] {
        assert!(printed.contains(HOSTILE_LINE), "{printed}");
        assert!(!printed.contains(['\u{1b}', '\u{202e}']), "{printed}");
        assert!(!printed.contains("\n# x.cu"), "{printed}");
    }
    let name = HOSTILE_NAME.replace(char::is_control, "\u{fffd}");
    for quoted in [
        "# Porting `` <i>`top `` to HIP".to_owned(),
        format!("- [ ] `` <b>/{name}:2 ``"),
        format!("\n  ````\n  {HOSTILE_LINE}\n  ````\n"),
    ] {
        assert!(markdown.contains(&quoted), "no {quoted:?} in:\n{markdown}");
    }
    let report = json_of(folder.path(), &["<i>`top"]);
    assert_eq!(report["causes"][0]["path"], format!("<b>/{HOSTILE_NAME}"));
}

/// What Chromium makes of a page, as `fixtures/report/inspect.html` reports it.
fn in_browser(page: &str, is_dark: bool) -> Value {
    let inspector = std::fs::read_to_string(test_file("fixtures/report/inspect.html")).unwrap();
    let folder = folder_with(&[("report.html", page), ("inspect.html", &inspector)]);
    let mut browser = Command::new(tool("CUHIP_TEST_CHROMIUM"));
    browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update"]);
    browser.args(["--allow-file-access-from-files", "--window-size=1400,1000"]);
    browser.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    browser.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    let document = stdout_of(browser.arg(folder.path().join("inspect.html")));
    let facts = document.split_once("<output>").unwrap().1.split_once("</output>").unwrap().0;
    serde_json::from_slice(&Vec::from_iter(percent_encoding::percent_decode_str(facts))).unwrap()
}

#[test]
fn the_page_shows_the_tree_and_the_excerpts_and_fetches_nothing() {
    let page = run(folder_with(PROJECT).path(), "report", &["--format", "html"]);
    let seen = in_browser(&page, false);
    assert_eq!(
        seen["headline"],
        "2 of 8 GPU files port by themselves (25%). This is a forecast: nothing was compiled."
    );
    assert_eq!(seen["causes"], json!(["common/image.h:2", "alone.cu:2", "bounds.cu:1"]));
    assert_eq!(seen["reaches"][0], "blocks 4 files");
    assert_eq!(seen["lines"].as_array().unwrap()[..2], ["#pragma once", "#include <npp.h>"]);
    assert!(seen["marks"][0].as_str().unwrap().contains("npp.h"));

    assert_eq!(column(&seen["tiles"], "isVisible"), json!(vec![true; 9]));
    let tiles = seen["tiles"].as_array().unwrap();
    assert!(tiles.iter().any(|tile| tile["title"] == "app/a.cu: held up"));
    assert_eq!(BTreeSet::from_iter(tiles.iter().map(|tile| tile["colour"].as_str())).len(), 5);
    assert_eq!([&seen["fetched"], &seen["brokenLinks"]], [&json!([]); 2]);
    assert_eq!(seen["isTooWide"], false);
    assert!(brightness(&seen["background"]) > 200 && brightness(&seen["colour"]) < 60);
}

#[cfg(unix)]
#[test]
fn hostile_names_and_source_stay_text_on_the_dark_page() {
    let page = run(hostile_project().path(), "report", &["<i>`top", "--format", "html"]);
    let seen = in_browser(&page, true);
    assert!(brightness(&seen["background"]) < 60 && brightness(&seen["colour"]) > 200);
    assert_eq!(seen["title"], "Porting <i>`top to HIP 5.7");
    let name = format!("<b>/{}", HOSTILE_NAME.replace(char::is_control, "\u{fffd}"));
    assert_eq!(seen["causes"][0], format!("{name}:2"));
    assert_eq!(seen["lines"][1], HOSTILE_LINE);
    let titles = column(&seen["tiles"], "title");
    assert!(titles.as_array().unwrap().contains(&json!(format!("{name}: blocked"))), "{titles}");

    let names = [&seen["tags"], &seen["attributes"]].map(|names| names.as_array().unwrap().clone());
    for forbidden in ["script", "img", "src", "onerror"] {
        assert!(!names.concat().contains(&json!(forbidden)), "{names:?}");
    }
    assert!(!seen["text"].as_str().unwrap().contains(['\u{1b}', '\u{202e}']));
    assert_eq!([&seen["fetched"], &seen["brokenLinks"]], [&json!([]); 2]);
}

/// The green of `rgb(r, g, b)`, which is enough for a grey.
fn brightness(colour: &Value) -> u8 {
    colour.as_str().unwrap().split(", ").nth(1).unwrap().parse().unwrap()
}
