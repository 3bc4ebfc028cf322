//! A port that hipcc has judged: its repairs, the errors that are left, and the files that build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{differences, errors, reported};
use crate::driver::Verdicts;
use crate::port::{FilePort, Left, Options};
use crate::project::Project;
use crate::repair::Repairs;
use crate::rules::Finding;
use crate::syntax::Source;
use crate::wording::count;

/// The default is that of a port for which nothing was compiled.
#[derive(Default)]
pub(crate) struct JudgedPort {
    pub repairs: Repairs,
    /// For each file whose fate is known, whether it builds.
    pub builds: BTreeMap<PathBuf, bool>,
    /// The files on which hipcc gave no verdict, as when it crashed, each with the cause.
    pub accidents: Vec<(PathBuf, String)>,
    /// By file, the errors that no repair mends and no rule explains, and where the compilers differ.
    pub findings: BTreeMap<PathBuf, Vec<Finding>>,
    /// Of the files that a build compiles, how many pass, and how many there are.
    passed: usize,
    compiled: usize,
}

impl JudgedPort {
    pub fn new(project: &Project, verdicts: Verdicts) -> JudgedPort {
        let mut all = errors::findings(project, verdicts.rejections());
        let comparisons = verdicts.files.values().flat_map(|verdict| &verdict.comparison);
        all.extend(comparisons.flat_map(|comparison| differences(project, comparison)));
        let mut findings: BTreeMap<PathBuf, Vec<Finding>> = BTreeMap::new();
        for (path, finding) in reported(project, all) {
            findings.entry(path).or_default().push(finding);
        }
        let counted = || verdicts.files.values().filter(|verdict| !verdict.is_lone_header);
        let accidents = verdicts.accidents().map(|(path, it)| (path.to_owned(), it.to_string()));
        JudgedPort {
            builds: verdicts
                .by_file()
                .into_iter()
                .map(|(path, it)| (path.to_owned(), it))
                .collect(),
            accidents: accidents.collect(),
            findings,
            passed: counted().filter(|verdict| verdict.failure.is_none()).count(),
            compiled: counted().count(),
            repairs: verdicts.repairs,
        }
    }

    /// Adds that of another project.
    pub fn extend(&mut self, other: JudgedPort) {
        self.repairs.extend(other.repairs);
        self.builds.extend(other.builds);
        self.accidents.extend(other.accidents);
        self.findings.extend(other.findings);
        self.passed += other.passed;
        self.compiled += other.compiled;
    }

    pub fn file(
        &self,
        project: &Project,
        path: &Path,
        source: &Arc<Source>,
        options: &Options,
    ) -> anyhow::Result<FilePort> {
        FilePort::repaired(project, path, source, options, &self.repairs, |left| {
            self.amend(path, left)
        })
    }

    /// Adds the compilers' findings to a file's warnings. In a file that builds, a rule's blocker is at most
    /// one in another configuration.
    pub fn amend(&self, path: &Path, left: &mut Vec<Finding>) {
        if self.builds.get(path) == Some(&true) {
            left.iter_mut().filter(|it| !it.is_refusal()).for_each(|it| it.blocks = false);
        }
        left.extend(self.findings.get(path).into_iter().flatten().cloned());
        left.sort_by_key(|finding| finding.span);
    }

    /// The findings in the headers that these files include, and that are not among them.
    pub fn left_outside(&self, project: &Project, files: &[PathBuf]) -> Vec<Left> {
        let outside = self.findings.iter().filter(|(path, _)| !files.contains(path));
        let of_file = |(path, findings): (&PathBuf, &Vec<Finding>)| {
            let source = project.source(path).unwrap_or_default();
            Vec::from_iter(findings.iter().cloned().map(|finding| {
                let line = source.lines().line_of(finding.span.start) + 1;
                Left { path: path.clone(), old_line: line, new_line: line, finding }
            }))
        };
        outside.flat_map(of_file).collect()
    }

    /// The errors that repairs mend, each with its fix.
    pub fn mended(&self, project: &Project) -> Vec<(PathBuf, Finding)> {
        reported(project, errors::mendable(project, &self.repairs))
    }

    /// "hipcc compiles 26 of 27 source files, after 3 repairs."
    pub fn sentence(&self) -> String {
        let repairs = match self.repairs.distinct().count() {
            0 => String::new(),
            repairs => format!(", after {}", count(repairs, "repair")),
        };
        match self.compiled {
            0 => format!("hipcc had no source file to compile{repairs}."),
            all => {
                format!("hipcc compiles {} of {}{repairs}.", self.passed, count(all, "source file"))
            }
        }
    }
}
