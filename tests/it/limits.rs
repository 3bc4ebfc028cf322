//! Files past a limit are refused clearly and in little memory, and large ones below it are not.
#![cfg(unix)]

use std::path::Path;
use std::process::{Command, Output};

use crate::support::{self, folder_with, stderr};

const SMALL: &str = "#include <cuda_runtime.h>\nvoid f(int *p) { cudaFree(p); }\n";

/// A file past each limit, and the words that name it.
pub fn excessive() -> [(String, &'static str); 5] {
    [
        (format!("{SMALL}/*{}*/", " ".repeat(64 << 20)), "limit of 64 MiB"),
        (SMALL.to_owned() + &";".repeat(10_000_001), "limit of 10 million tokens"),
        (SMALL.to_owned() + &"(".repeat(100_000), "deeper than the limit of 2048"),
        (SMALL.to_owned() + &"#if A\n".repeat(100_000), "deeper than the limit of 2048"),
        (SMALL.to_owned() + &"cudaSuccess,".repeat(250_001), "limit of 250000 findings"),
    ]
}

/// `cuhip`, with 600 MB of memory to write to.
pub fn capped() -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 600000 && exec "$0" "$@""#]);
    // Each thread's stack counts, and there would be one for each core.
    command.arg(support::cuhip().get_program()).env("RAYON_NUM_THREADS", "2");
    command.envs(support::NO_COMPILERS);
    command
}

fn run(folder: &Path, arguments: &[&str]) -> Output {
    capped().current_dir(folder).args(arguments).output().unwrap()
}

#[test]
fn a_file_past_a_limit_fails_a_check_and_stops_the_whole_port() {
    for (text, limit) in excessive() {
        let config = "[rules]\npast-limit = 'off'\n";
        let folder = folder_with(&[("a.cu", SMALL), ("b.cu", &text), ("cuhip.toml", config)]);
        let check = run(folder.path(), &["check"]);
        let said = String::from_utf8_lossy(&check.stdout);
        assert_eq!(check.status.code(), Some(1), "{limit}: {}", stderr(&check));
        assert!(said.contains(limit) && said.contains("b.cu") && said.len() < 2000, "{said}");

        let port = run(folder.path(), &["port", "--write", "."]);
        assert_eq!(port.status.code(), Some(2), "{limit}: {}", stderr(&port));
        assert!(
            stderr(&port).contains(limit) && stderr(&port).contains("b.cu"),
            "{}",
            stderr(&port)
        );
        let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(read("a.cu") == SMALL && read("b.cu") == text);

        std::fs::write(folder.path().join("cuhip.toml"), "exclude = ['b.cu']").unwrap();
        assert!(run(folder.path(), &["port", "--write", "."]).status.success());
        assert!(read("a.cu").contains("hipFree"));
    }
}

#[test]
fn a_filter_writes_nothing_for_a_text_past_a_limit() {
    let folder = folder_with(&[("a.cu", SMALL.to_owned() + &"{".repeat(2049))]);
    let input = std::fs::File::open(folder.path().join("a.cu")).unwrap();
    let output = capped().current_dir(&folder).args(["port", "-"]).stdin(input).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert!(stderr(&output).contains("<stdin>:3: "), "{}", stderr(&output));
}

#[test]
fn what_is_just_below_the_limits_is_ported_whole() {
    let (open, close) = ("{".repeat(2046), "}".repeat(2046));
    let deep = format!("__global__ void k(int n) {{ {open} max(n, 1u); {close} cudaFree(0); }}");
    let many = format!("void f(int *p) {{\n{}}}", "cudaFree(p);\n".repeat(12_000));
    let folder = folder_with(&[("deep.cu", deep), ("many.cu", many)]);
    let output = run(folder.path(), &["port", "--write", "."]);
    assert!(output.status.success(), "{}", stderr(&output));
    for (name, count) in [("deep.cu", 1), ("many.cu", 12_000)] {
        let ported = std::fs::read_to_string(folder.path().join(name)).unwrap();
        assert_eq!(ported.matches("hipFree").count(), count);
    }
}
