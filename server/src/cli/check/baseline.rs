//! `--baseline`: the findings that a project knows of, so that a check reports only new ones.
//!
//! A finding is known by its file, its rule and the code on its line, and not by a line number or a
//! message. So it stays known when lines move, code is indented anew, or cuhip words it differently.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::report::{CheckedFile, Report};
use crate::build_file::Kind;
use crate::port::{self, FileChange};
use crate::project::{absolute, relative};
use crate::rules::{Finding, Need, Severity};
use crate::text::{Edit, Span, apply, decode};
use crate::wording::{count, shorten};

const VERSION: u32 = 1;

/// A generated file can have all its code on one line.
const LONGEST_CODE: usize = 240;

pub(super) struct Baseline {
    path: PathBuf,
    /// `None` if there is no such file yet.
    bytes: Option<Vec<u8>>,
    known: Vec<Known>,
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Known>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Known {
    /// From the baseline's folder.
    path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    function: String,
    code: String,
    rule: String,
    severity: Severity,
}

/// How much of a finding must be the same, from the most to the least. Of two findings on equal
/// lines, the function tells which is the new one.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    SameFunction,
    SameFile,
    /// The file that it was known in is gone, so it may have been renamed.
    MovedFile,
}

impl Baseline {
    pub fn read(given: &Path, may_be_new: bool) -> anyhow::Result<Baseline> {
        let path = absolute(given);
        if path.symlink_metadata().is_err() {
            let shown = given.display();
            ensure!(may_be_new, "there is no baseline {shown}; --update-baseline writes it");
            return Ok(Baseline { path, bytes: None, known: Vec::new() });
        }
        let read = || {
            ensure!(path.is_file(), "it is not a regular file");
            let bytes = std::fs::read(&path)?;
            let (text, _) = decode(&bytes)?;
            let stored = match text.trim() {
                "" => Stored { version: VERSION, findings: Vec::new() },
                json => serde_json::from_str(json)?,
            };
            ensure!(stored.version <= VERSION, "a newer cuhip wrote it");
            Ok(Baseline { path: path.clone(), bytes: Some(bytes), known: stored.findings })
        };
        read().with_context(|| format!("cannot read {} as a baseline", given.display()))
    }

    /// Lists the report's findings in place of those in the `checked` files and folders.
    pub fn update(mut self, report: &Report, checked: &[PathBuf]) -> anyhow::Result<String> {
        let (mut all, covered) = (std::mem::take(&mut self.known), covered(report, checked));
        all.retain(|known| !self.lies_in(known, &covered));
        all.extend(report.findings().map(|(file, finding)| self.describe(file, finding)));
        all.sort();
        // With a line for each finding, git merges the changes of two branches.
        let lines =
            all.iter().map(|known| serde_json::to_string(known).map(|it| format!("\n  {it}")));
        let lines = lines.collect::<Result<Vec<_>, _>>()?.join(",");
        let new = format!("{{\"version\": {VERSION}, \"findings\": [{lines}\n]}}\n").into_bytes();
        if self.bytes.as_ref() != Some(&new) {
            port::write::in_place(&FileChange { path: self.path.clone(), old: self.bytes, new })?;
        }
        Ok(format!("{} now lists {}.\n", report.name_of(&self.path), count(all.len(), "finding")))
    }

    /// Takes the known findings out of the report, and gives a line that says so.
    pub fn subtract(&self, report: &mut Report, checked: &[PathBuf]) -> String {
        let found = report.findings().map(|(file, finding)| Some(self.describe(file, finding)));
        let mut new = Vec::from_iter(found);
        let mut unmatched = Vec::from_iter(&self.known);
        for likeness in [Likeness::SameFunction, Likeness::SameFile, Likeness::MovedFile] {
            let may_match = |known: &mut &Known| {
                likeness != Likeness::MovedFile || !self.file_of(known).exists()
            };
            let mut alike: BTreeMap<_, Vec<&Known>> = BTreeMap::new();
            for known in unmatched.extract_if(.., may_match) {
                alike.entry(known.key(likeness)).or_default().push(known);
            }
            for finding in &mut new {
                finding.take_if(|it| alike.get_mut(&it.key(likeness)).and_then(Vec::pop).is_some());
            }
            unmatched.extend(alike.into_values().flatten());
        }
        let covered = covered(report, checked);
        let gone = unmatched.iter().filter(|known| self.lies_in(known, &covered)).count();
        let mut is_new = new.iter().map(Option::is_some);
        for file in &mut report.files {
            file.findings.retain(|_| is_new.next() == Some(true));
        }
        let known = count(self.known.len() - unmatched.len(), "known finding");
        let mut text = format!("Left out {known} of {}.", report.name_of(&self.path));
        if gone > 0 {
            text +=
                &format!(" It lists {gone} more than were found; --update-baseline drops those.");
        }
        text + "\n"
    }

    fn file_of(&self, known: &Known) -> PathBuf {
        absolute(&self.path.with_file_name(&known.path))
    }

    fn lies_in(&self, known: &Known, paths: &BTreeSet<PathBuf>) -> bool {
        self.file_of(known).ancestors().any(|above| paths.contains(above))
    }

    fn describe(&self, file: &CheckedFile, finding: &Finding) -> Known {
        let (source, start) = (&file.source, finding.span.start);
        let is_source = Kind::of(&file.path).is_none();
        let line = source.lines().start(source.lines().line_of(start));
        let end = source.text()[start..]
            .find(['\r', '\n'])
            .map_or(source.text().len(), |end| start + end);
        let first = source.comments().partition_point(|comment| comment.end <= line);
        let comments =
            source.comments()[first..].iter().take_while(|it| is_source && it.start < end);
        let comments = comments.filter(|comment| !comment.covers(finding.span)).map(|comment| {
            Edit::replace(
                Span::new(comment.start.max(line) - line, comment.end.min(end) - line),
                " ",
            )
        });
        let includes = missing_includes(finding);
        let code = match end - line > LONGEST_CODE {
            _ if !includes.is_empty() => includes.join(" "),
            true => shorten(&source.text()[finding.span], LONGEST_CODE),
            false => apply(&source.text()[line..end], &Vec::from_iter(comments)),
        };
        let function =
            (is_source && includes.is_empty()).then(|| source.function_at(start)).flatten();
        let path = relative(self.path.parent().unwrap_or(&self.path), &file.path);
        Known {
            path: path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            function: function.map(|function| function.qualified_name).unwrap_or_default(),
            code: Vec::from_iter(code.split_whitespace()).join(" "),
            rule: finding.rule.to_owned(),
            severity: finding.severity,
        }
    }
}

/// A missing include is a fact about the whole file, and is only shown on the first line that needs it.
fn missing_includes(finding: &Finding) -> Vec<String> {
    let needs = finding.fixes.iter().filter(|fix| fix.edits.is_empty()).flat_map(|fix| &fix.needs);
    let include = |need: &Need| match need {
        Need::Include(header) => Some(format!("#include <{header}>")),
        Need::Compat(_) | Need::Warp(_) => None,
    };
    needs.filter_map(include).collect()
}

/// A compile can give findings in a header that lies outside the named paths.
fn covered(report: &Report, checked: &[PathBuf]) -> BTreeSet<PathBuf> {
    checked.iter().chain(report.files.iter().map(|file| &file.path)).cloned().collect()
}

impl Known {
    fn key(&self, likeness: Likeness) -> Known {
        let kept = |text: &String, counts: bool| if counts { text.clone() } else { String::new() };
        Known {
            path: kept(&self.path, likeness != Likeness::MovedFile),
            function: kept(&self.function, likeness == Likeness::SameFunction),
            code: self.code.replace(' ', ""),
            rule: self.rule.clone(),
            severity: self.severity,
        }
    }
}
