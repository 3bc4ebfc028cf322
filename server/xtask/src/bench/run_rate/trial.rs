//! One port of one program: its copy, its build, and its run on the interpreter.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::programs::{Program, SUCCESS, text_of};
use crate::bench::corpus::files_in;
use crate::setup::{self, Rocm};
use crate::shell;

/// What one run may take: instructions of whole wavefronts, device memory, and CPU time.
const MOST_INSTRUCTIONS: u64 = 300_000_000;
const MOST_BYTES: u64 = 1 << 30;
const MOST_SECONDS: u64 = 20;

#[derive(Clone, PartialEq)]
pub(super) enum Verdict {
    Passes,
    DoesNotBuild(String),
    Fails(String),
    /// The interpreter lacks an instruction or a call.
    Unsupported(String),
    OverBudget,
    /// It ends well, and its check was not compiled or not reached.
    Silent,
    /// It stops at a data file that the corpus does not have.
    LacksData,
}

#[derive(Clone)]
pub(super) struct Outcome {
    pub verdict: Verdict,
    pub reads_undefined_lane: bool,
}

pub(super) struct Rig {
    enter: PathBuf,
    libraries: PathBuf,
    interpreter: u64,
    /// The folder of the copies, and of the builds and runs by the hashes of their inputs.
    work: PathBuf,
}

impl Rig {
    pub fn new(work: &Path) -> Result<Self> {
        let enter = std::env::var_os("CUHIP_TEST_IN_ROCM").map(PathBuf::from);
        let enter = enter.map_or_else(|| Rocm::Newest.enter(), Ok)?;
        println!("HIP {}", setup::hip_version(Command::new(&enter).arg("hipcc"))?);
        let built = Command::new(crate::root().join("tests/interpreter/build.sh")).output()?;
        ensure!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let libraries = PathBuf::from(String::from_utf8(built.stdout)?.trim_end());
        let interpreter = hash(fs::read(libraries.join("libamdhip64.so.7"))?);
        fs::create_dir_all(work)?;
        Ok(Self { enter, libraries, interpreter, work: work.canonicalize()? })
    }

    /// A new copy of the program's folder and headers. Gives what stands for the corpus there.
    pub fn copy(&self, program: &Program) -> Result<PathBuf> {
        let root = self.work.join(format!("copy-{:x}", hash(&program.folder)));
        if root.exists() {
            fs::remove_dir_all(&root)?;
        }
        let mut copy = Command::new("cp");
        copy.args(["-R", "--parents", "--no-preserve=mode"]).current_dir(&program.corpus);
        copy.args(program.texts.iter().filter(|path| !path.starts_with(&program.folder)));
        fs::create_dir(&root)?;
        shell::run(copy.arg(&program.folder).arg(&root))?;
        Ok(root)
    }

    /// Gives the executable, or the first error.
    pub fn build(&self, program: &Program, root: &Path) -> Result<Result<PathBuf, String>> {
        let sources = files_in(root, &["cu", "cuh", "cpp", "cc", "c", "h", "hpp", "inl", "inc"])?;
        let texts: Vec<_> = sources.iter().map(|path| (path, text_of(path))).collect();
        let executable =
            self.work.join(format!("build-{:x}", hash((&self.enter, texts, &program.build))));
        let log = executable.with_extension("log");
        if !log.exists() {
            let hipcc = |extra: &[&str]| -> Result<String> {
                let mut hipcc = Command::new(&self.enter);
                hipcc.args(["hipcc", "--offload-arch=gfx942", "-O3", "-std=c++17", "-w"]);
                hipcc.args(extra).args(&program.build).arg("-o").arg(&executable);
                let output = hipcc.current_dir(root.join(&program.folder)).output()?;
                Ok(String::from_utf8_lossy(&output.stderr).into_owned())
            };
            let messages = hipcc(&[])?;
            // A device function may be defined in another of the files.
            let is_apart = messages.contains("undefined hidden symbol");
            fs::write(&log, if is_apart { hipcc(&["-fgpu-rdc"])? } else { messages })?;
        }
        let error = text_of(&log).lines().find(|line| line.contains("error")).map(String::from);
        Ok(if executable.exists() { Ok(executable) } else { Err(error.unwrap_or_default()) })
    }

    /// `allowance` multiplies the budget.
    pub fn run(
        &self,
        program: &Program,
        root: &Path,
        executable: &Path,
        arguments: &[String],
        allowance: u64,
    ) -> Result<Outcome> {
        let key = hash((self.interpreter, fs::read(executable)?, arguments, allowance));
        let record = self.work.join(format!("run-{key:x}"));
        if !record.exists() {
            // The record is the exit status, and then the start and the end of the output.
            let script = r#"ulimit -c 0 -t "$1"; shift; "$@" >output 2>&1 </dev/null; echo $?
                            head -c 100000 output; tail -c +100001 output | tail -c 100000"#;
            let mut command = Command::new(&self.enter);
            command
                .env("INTERPRETER_MAX_INSTRUCTIONS", (MOST_INSTRUCTIONS * allowance).to_string());
            command
                .env("INTERPRETER_MAX_BYTES", MOST_BYTES.to_string())
                .env("OMP_NUM_THREADS", "1");
            command.arg(format!("LD_LIBRARY_PATH={}", self.libraries.display()));
            command.args(["bash", "-c", script, "bash", &(MOST_SECONDS * allowance).to_string()]);
            // A program that waits takes no CPU time.
            command.args(["timeout", "120"]).arg(executable).args(arguments);
            fs::write(&record, command.current_dir(root.join(&program.folder)).output()?.stdout)?;
        }
        let record = text_of(&record);
        let (status, printed) = record.split_once('\n').unwrap_or_default();
        Ok(Outcome {
            verdict: verdict(status, printed, program.judges_by_status),
            reads_undefined_lane: printed.contains("interpreter: undefined lane"),
        })
    }
}

fn verdict(status: &str, printed: &str, judges_by_status: bool) -> Verdict {
    let line =
        |pattern: &regex::Regex| printed.lines().find(|it| pattern.is_match(it)).map(String::from);
    let last = || printed.lines().last().unwrap_or_default().to_owned();
    if let Some(complaint) = line(regex!(r"FAIL|\b[Tt]est failed|Failed!|Mismatch")) {
        return Verdict::Fails(complaint);
    }
    let no_file =
        regex!(r"(?i)(could not|cannot|failed to|unable to|error) (open|read|find).* file");
    match status {
        "0" if judges_by_status || line(regex!(SUCCESS)).is_some() => Verdict::Passes,
        "0" => Verdict::Silent,
        // The second is the status of a program that the limit on CPU time has killed.
        "121" | "137" => Verdict::OverBudget,
        "123" | "127" => Verdict::Unsupported(last()),
        _ if line(no_file).is_some() => Verdict::LacksData,
        _ => Verdict::Fails(format!("status {status}: {}", last())),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_complaint_outweighs_all_else() {
        assert!(verdict("0", "PASS\n", false) == Verdict::Passes);
        assert!(verdict("0", "done\n", false) == Verdict::Silent);
        assert!(verdict("0", "PASS\nFAIL\n", true) == Verdict::Fails("FAIL".to_owned()));
        assert!(verdict("121", "FAIL\n", false) == Verdict::Fails("FAIL".to_owned()));
        assert!(verdict("122", "PASS\n", false) == Verdict::Fails("status 122: PASS".to_owned()));
    }
}
