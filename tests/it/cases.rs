//! The porting cases of `tests/cases`, through the real program and the real hipcc.
//! The README there gives their format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rayon::prelude::*;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::support::{cuhip, stderr, stdout_of, test_file, tool};

#[test]
fn on_rocm_7_only_the_known_ones_are_wrong() {
    check_all("rocm-7", Hip { hipcc: tool("CUHIP_HIPCC"), enter: tool("CUHIP_TEST_IN_ROCM") });
}

#[test]
fn on_hip_5_7_only_the_known_ones_are_wrong() {
    let hip = Hip { hipcc: tool("CUHIP_TEST_HIPCC57"), enter: tool("CUHIP_TEST_IN_HIP57") };
    check_all("hip-5-7", hip);
}

struct Hip {
    hipcc: PathBuf,
    enter: PathBuf,
}

/// A `case.json`. A key that is not understood must not pass for a check.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Expected {
    about: String,
    with_compiler: bool,
    compiles: bool,
    gcn: Option<String>,
    gcn_lacks: Option<String>,
    keeps: Vec<String>,
    unchanged: Vec<String>,
    has: Vec<String>,
    lacks: Vec<String>,
    script: Option<String>,
    warns: Vec<String>,
    quiet: Vec<String>,
}

/// The first check that a case fails: its key, and what was seen.
type Verdict = Result<(), (&'static str, String)>;

pub fn folders() -> Vec<PathBuf> {
    let entries = fs::read_dir(test_file("cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    folders.sort();
    folders
}

fn check_all(section: &str, hip: Hip) {
    let known = fs::read_to_string(test_file("cases/known-wrong.toml")).unwrap();
    let known: BTreeMap<String, BTreeMap<String, String>> = toml::from_str(&known).unwrap();
    let known = &known[section];
    for name in known.keys() {
        assert!(test_file("cases").join(name).is_dir(), "{name} is listed, and is no case");
    }
    let surprises = folders().into_par_iter().filter_map(|folder| {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let case = Case::new(&folder, &hip);
        let surprise = match (case.judge(), known.get(name)) {
            (Ok(()), None) => return None,
            (Ok(()), Some(_)) => "passes now; take it out of known-wrong.toml".to_owned(),
            (Err((key, _)), Some(why)) if why.starts_with(&format!("{key}: ")) => return None,
            (Err((key, seen)), _) => format!("fails `{key}`. {}\n{seen}", case.expected.about),
        };
        Some(format!("{name} {surprise}"))
    });
    let surprises: Vec<String> = surprises.collect();
    assert!(surprises.is_empty(), "{}", surprises.join("\n\n"));
}

struct Case<'a> {
    hip: &'a Hip,
    expected: Expected,
    /// A copy, so that this repository and the other cases are no part of its project.
    original: tempfile::TempDir,
    ported: tempfile::TempDir,
}

impl<'a> Case<'a> {
    fn new(folder: &Path, hip: &'a Hip) -> Case<'a> {
        let expected = serde_json::from_str(&read(folder, "case.json")).unwrap();
        let [original, ported] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        stdout_of(Command::new("cp").arg("-R").arg(folder.join(".")).arg(original.path()));
        Case { hip, expected, original, ported }
    }

    /// The cheap checks come first, as the first fault ends a case.
    fn judge(&self) -> Verdict {
        let mut port = self.cuhip("port", self.original.path());
        succeeds("port", port.arg("--out").arg(self.ported.path()))?;
        self.judge_text()?;
        let again = succeeds("again", &mut self.cuhip("port", self.ported.path()))?;
        require("again", again.is_empty(), &again)?;
        self.judge_warnings()?;
        self.judge_build()
    }

    fn judge_text(&self) -> Verdict {
        let Expected { keeps, has, lacks, unchanged, .. } = &self.expected;
        let text = read(self.ported.path(), "main.cu");
        let is_same = |name| read(self.original.path(), name) == read(self.ported.path(), name);
        keeps.iter().try_for_each(|kept| require("keeps", text.contains(kept), kept))?;
        has.iter().try_for_each(|it| require("has", matches(it, &text), it))?;
        lacks.iter().try_for_each(|it| require("lacks", !matches(it, &text), it))?;
        unchanged.iter().try_for_each(|name| require("unchanged", is_same(name), name))
    }

    fn judge_warnings(&self) -> Verdict {
        let Expected { warns, quiet, .. } = &self.expected;
        if warns.is_empty() && quiet.is_empty() {
            return Ok(());
        }
        let output = run(self.cuhip("check", self.original.path()).arg("--format=json"));
        let findings: Vec<Value> =
            serde_json::from_slice(&output.stdout).map_err(|_| ("check", stderr(&output)))?;
        let text = read(self.original.path(), "main.cu");
        let is_flagged = |piece: &str| {
            let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains(piece));
            let [(line, _)] = lines.collect::<Vec<_>>()[..] else {
                panic!("{piece:?} is not on exactly one line")
            };
            findings.iter().any(|found| {
                Path::new(found["path"].as_str().unwrap()).ends_with("main.cu")
                    && found["line"] == line
                    && found["severity"] != "hint"
            })
        };
        quiet.iter().try_for_each(|piece| require("quiet", !is_flagged(piece), piece))?;
        warns.iter().try_for_each(|piece| require("warns", is_flagged(piece), piece))
    }

    fn judge_build(&self) -> Verdict {
        let Expected { compiles, gcn, gcn_lacks, script, .. } = &self.expected;
        let hipcc = |key, flags: &[&str]| {
            let mut command = Command::new(&self.hip.hipcc);
            command.args(["--offload-arch=gfx90a", "-std=c++17", "-x", "hip", "main.cu"]);
            succeeds(key, command.args(flags).current_dir(&self.ported))
        };
        if *compiles {
            hipcc("compiles", &["-c", "-o", "case.o"])?;
        }
        if gcn.is_some() || gcn_lacks.is_some() {
            let listing = hipcc("gcn", &["--cuda-device-only", "-S", "-o", "-"])?;
            let wanted = gcn.as_deref().unwrap_or("s_endpgm");
            require("gcn", matches(wanted, &listing), wanted)?;
            gcn_lacks.iter().try_for_each(|it| require("gcn_lacks", !matches(it, &listing), it))?;
        }
        if let Some(script) = script {
            let mut shell = Command::new(&self.hip.enter);
            succeeds("script", shell.args(["sh", "-ec", script]).current_dir(&self.ported))?;
        }
        Ok(())
    }

    fn cuhip(&self, command: &str, folder: &Path) -> Command {
        let mut cuhip = cuhip();
        cuhip.env("CUHIP_HIPCC", &self.hip.hipcc).arg(command).arg(folder);
        cuhip.args(self.expected.with_compiler.then_some("--compile"));
        cuhip
    }
}

fn require(key: &'static str, holds: bool, seen: &str) -> Verdict {
    if holds { Ok(()) } else { Err((key, seen.to_owned())) }
}

/// Gives the command's standard output.
fn succeeds(key: &'static str, command: &mut Command) -> Result<String, (&'static str, String)> {
    let output = run(command);
    require(key, output.status.success(), &stderr(&output))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn run(command: &mut Command) -> Output {
    command.output().unwrap()
}

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).unwrap().is_match(text)
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}
