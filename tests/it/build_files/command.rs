//! Build files in `cuhip port` and `cuhip check`.

use super::{port, project, read, run};
use crate::support::folder_with;

#[test]
fn check_reports_a_library_with_no_partner_on_its_line() {
    let folder = folder_with(&[
        ("CMakeLists.txt", "project(a CUDA)\nlink_libraries(CUDA::nppc)\n"),
        ("meson.build", "project('a', 'cuda')\n"),
    ]);
    let output = run(&folder, "check --format json --no-hints");
    assert_eq!(output.status.code(), Some(1));
    let found: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let found = found.iter().map(|it| format!("{} {} {}", it["path"], it["line"], it["rule"]));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            r#""CMakeLists.txt" 2 "unsupported-build-step""#,
            r#""meson.build" 1 "build-file-left-alone""#
        ]
    );
    let summary = port(&folder, ". --write");
    assert!(
        summary.contains("CMakeLists.txt:3: ROCm has no library for `CUDA::nppc`"),
        "{summary}"
    );
}

#[test]
fn a_ported_project_has_no_findings_in_either_form() {
    for name in ["cmake", "make"] {
        for options in [". --write", ". --write --single-source"] {
            let folder = project(name);
            port(&folder, options);
            let output = run(&folder, "check --format json");
            assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "[]", "{name} {options}");
        }
    }
}

#[test]
fn encodings_and_line_ends_stay() {
    let folder = folder_with(&[("Makefile", b"# Gr\xf6\xdfe\r\nNVCCFLAGS = -G -O3\r\n")]);
    port(&folder, ". --write");
    let ported = std::fs::read(folder.path().join("Makefile")).unwrap();
    assert_eq!(ported, b"# Gr\xf6\xdfe\r\nNVCCFLAGS = -g -O3\r\n");
}

#[test]
fn the_sources_own_switch_is_defined() {
    let folder = folder_with(&[
        ("a.cu", "#ifdef USE_ROCM\nint a;\n#endif\n"),
        ("Makefile", "a:\n\tnvcc a.cu\n"),
        ("CMakeLists.txt", "project(a CUDA)\n"),
    ]);
    port(&folder, ". --write");
    assert!(read(&folder, "Makefile").contains(" -DUSE_ROCM\n"));
    assert!(read(&folder, "CMakeLists.txt").contains("add_compile_definitions(USE_ROCM)"));
}

#[test]
fn an_included_makefile_that_is_not_named_is_reported() {
    let folder = project("make");
    let summary = port(&folder, "lib --write");
    assert!(summary.contains("this included file uses CUDA too"), "{summary}");
    assert!(read(&folder, "config.mk").contains("/bin/nvcc"));
}

#[test]
fn the_way_back_leaves_build_files_alone_and_says_so() {
    let text = "a:\n\thipcc a.hip\n\tnvcc b.cu\n";
    let folder = folder_with(&[("Makefile", text), ("a.hip", "hipError_t a;\n")]);
    assert!(port(&folder, ". --write --to cuda").contains("Build files are left as they are"));
    assert_eq!(read(&folder, "Makefile"), text);
}

#[test]
fn a_users_file_with_the_modules_name_is_not_overwritten() {
    let folder =
        folder_with(&[("CMakeLists.txt", "project(a CUDA)\n"), ("cuhip.cmake", "# Mine.\n")]);
    assert_eq!(run(&folder, "port . --write").status.code(), Some(2));
    assert_eq!(read(&folder, "cuhip.cmake"), "# Mine.\n");
    assert_eq!(read(&folder, "CMakeLists.txt"), "project(a CUDA)\n");
}
