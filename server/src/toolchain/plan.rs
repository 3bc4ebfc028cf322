//! The steps that a driver would run, as `nvcc --dryrun` and `hipcc -###` print them.

use std::path::{Path, PathBuf};

use super::cache::Key;
use super::job::{Job, Output};
use super::{CompileError, environment};

/// What the driver would do for some arguments.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// Differs whenever the arguments, the compiler or one of its programs does.
    pub key: Key,
    /// Each is a program and its arguments. There are none if the driver must be called whole.
    pub steps: Vec<Vec<String>>,
    /// The first step as the driver printed it, even if only a wrapper's container can run it.
    pub first_step: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// The toolkit's and the system's include folders.
    pub system_folders: Vec<PathBuf>,
}

impl Plan {
    /// Reads nvcc's lines, which start with `#$ `, or clang's, which start with a quoted program.
    pub fn read(text: &str) -> Plan {
        let mut plan = Plan::default();
        for line in text.lines() {
            let Some(line) = line.strip_prefix("#$ ").or(line.starts_with(" \"").then_some(line))
            else {
                continue;
            };
            let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
            match line.split_once('=').filter(|(name, _)| is_name(name)) {
                Some((name, value)) if matches!(name, "PATH" | "LD_LIBRARY_PATH") => {
                    let value = environment::absolute_entries(value.as_ref());
                    plan.variables.push((name.into(), value.to_string_lossy().into_owned()));
                }
                Some((name, value)) => plan.variables.push((name.into(), value.into())),
                None => plan.add_step(shlex::split(line).unwrap_or_default()),
            }
        }
        plan
    }

    fn add_step(&mut self, mut step: Vec<String>) {
        // A line that cannot be read leaves a step that cannot be run, and the driver runs whole.
        step.resize(step.len().max(1), String::new());
        if let Some((name, rest)) = step[0].strip_prefix('$').and_then(|it| it.split_once('/')) {
            step[0] = format!("{}/{rest}", self.variable(name).unwrap_or_default());
        } else if !step[0].contains('/')
            && let Ok(found) = which::which_in(&step[0], self.variable("PATH"), "/")
        {
            step[0] = found.to_string_lossy().into_owned();
        }
        for pair in step.windows(2) {
            let separate = pair[0].ends_with("isystem") || pair[0] == "-resource-dir";
            let folder = if separate { Some(&*pair[1]) } else { pair[1].strip_prefix("-I") };
            let folder = folder.map(Path::new).filter(|folder| folder.is_absolute());
            self.system_folders.extend(folder.map(Path::to_owned));
        }
        if step.iter().any(|argument| argument == "-E") {
            self.system_folders.extend(folders_of_host_compiler(Path::new(&step[0])));
        }
        self.steps.push(step);
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().rfind(|(each, _)| each == name).map(|(_, value)| value.as_str())
    }

    pub fn run(&self, job: &Job, step: &[String]) -> Result<Output, CompileError> {
        job.run(Path::new(&step[0]), &step[1..], &self.variables)
    }
}

/// Where a GCC or Clang keeps the standard headers, which no argument names. conda, Spack and
/// environment modules install it outside `/usr`.
fn folders_of_host_compiler(program: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for program in [program.to_owned()].into_iter().chain(program.canonicalize()) {
        let Some(prefix) = program.ancestors().nth(2).filter(|it| it.is_absolute()) else {
            continue;
        };
        let own = ["include/c++", "lib/gcc", "lib64/gcc", "lib/clang"];
        folders.extend(own.map(|folder| prefix.join(folder)));
        // A compiler named `TRIPLE-g++` can have a C library of its own.
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if let Some((triple, _)) = name.rsplit_once('-') {
            folders.extend(["include", "sysroot"].map(|folder| prefix.join(triple).join(folder)));
        }
    }
    folders
}
