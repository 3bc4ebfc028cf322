//! Programs that hipcc built, run on the interpreter of gfx942 (`tests/interpreter`).
//!
//! The tests here are of the interpreter itself. Other areas use `Program`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use crate::support::{copy_of, stderr, stdout_of, test_file, tool};

pub const ROCM_7: &str = "CUHIP_TEST_IN_ROCM";
pub const HIP_5_7: &str = "CUHIP_TEST_IN_HIP57";

/// What a program of the fixtures prints when it has found nothing wrong.
pub const RIGHT: &str = "right\n";

/// A program for gfx942, which lies beside its source.
pub struct Program {
    enter: PathBuf,
    path: PathBuf,
}

impl Program {
    /// `system` is `ROCM_7` or `HIP_5_7`.
    pub fn build(system: &str, source: &Path, flags: &[&str]) -> Self {
        let (enter, path) = (tool(system), source.with_extension(system));
        let mut hipcc = Command::new(&enter);
        hipcc.args(["hipcc", "--offload-arch=gfx942", "-std=c++17", "-w"]).args(flags);
        stdout_of(hipcc.args(["-x", "hip"]).arg(source).arg("-o").arg(&path));
        Self { enter, path }
    }

    /// The command that runs it on the interpreter. A kernel that never ends is stopped.
    pub fn command(&self) -> Command {
        static LIBRARIES: LazyLock<String> =
            LazyLock::new(|| stdout_of(&mut Command::new(test_file("interpreter/build.sh"))));
        let mut command = Command::new(&self.enter);
        command.arg(format!("LD_LIBRARY_PATH={}", LIBRARIES.trim_end())).arg(&self.path);
        command.env("INTERPRETER_MAX_INSTRUCTIONS", "1000000000");
        command
    }

    /// What it prints. It must succeed, and no shuffle may read an inactive lane.
    pub fn printed(&self) -> String {
        let output = self.command().output().unwrap();
        let is_sound = output.status.success() && !reads_undefined_lane(&output);
        assert!(is_sound, "{}:\n{}", self.path.display(), stderr(&output));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

pub fn reads_undefined_lane(output: &Output) -> bool {
    stderr(output).contains("interpreter: undefined lane")
}

#[test]
fn arithmetic_is_that_of_the_host() {
    let folder = copy_of(&test_file("fixtures/interpreter"));
    let source = folder.path().join("arithmetic.hip");
    assert_eq!(Program::build(ROCM_7, &source, &["-ffp-contract=off"]).printed(), RIGHT);
}

#[test]
fn lanes_and_workgroups_work_together_and_faults_are_named() {
    let folder = copy_of(&test_file("fixtures/interpreter"));
    let program = Program::build(ROCM_7, &folder.path().join("machine.hip"), &[]);
    let run = |part: &str, budget: u32| {
        let mut command = program.command();
        command.arg(part).env("INTERPRETER_MAX_INSTRUCTIONS", budget.to_string()).output().unwrap()
    };

    let long_text = "a text that is longer than one packet of the protocol can hold";
    let together = format!(
        "248 39150 7 2016\nlane 0 has 0.50 and {long_text}\nlane 1 has 1.50 and {long_text}\n"
    );
    for (part, budget, printed) in [
        ("together", 1_000_000, together.as_str()),
        ("heap", 100_000_000, "2021\n"),
        // The budget is too small unless the launches that change nothing are left out.
        ("repeats", 1000, "9 100\n"),
        ("whole-wavefront", 1000, "31 32\n"),
        ("half-wavefront", 1000, "31 0\n"),
        ("large-block", 1000, "hipErrorInvalidConfiguration\n"),
    ] {
        let output = run(part, budget);
        assert_eq!(String::from_utf8_lossy(&output.stdout), printed, "{}", stderr(&output));
        assert_eq!(reads_undefined_lane(&output), part == "half-wavefront", "{part}");
    }

    for (part, status, message) in [
        ("spin", 121, "over budget: more than 1000000 instructions, in _Z4spin"),
        ("assert", 122, "Device-side assertion `value == 1' failed"),
        ("host-pointer", 122, "fault: an access to the unmapped address"),
        ("instruction", 123, "unsupported: the instruction `s_ttracedata`"),
        ("call", 127, "undefined symbol: hipIpcCloseMemHandle"),
    ] {
        let output = run(part, 1_000_000);
        assert!(stderr(&output).contains(message), "{part}: {}", stderr(&output));
        assert_eq!(output.status.code(), Some(status), "{part}");
    }
}
