//! The warnings that only a port gives, as it removes what they are about: a dropped flag, say.
//!
//! Each is shown on its line of the ported file until that line is edited or the findings are
//! cleared.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::build_file;
use crate::port::Left;
use crate::project::Project;
use crate::rules::{Finding, Silenced};
use crate::syntax::Source;
use crate::text::{Span, indent_of};

/// The remarks of each file.
pub(in crate::lsp) type Remarks = HashMap<PathBuf, Vec<Remark>>;

#[derive(Clone)]
pub(in crate::lsp) struct Remark {
    finding: Finding,
    /// The line that it stands on, counted from 0, and the text of that.
    line: usize,
    text: String,
}

/// Those of a file's warnings that a check of its ported text does not find again. It blocks.
pub(super) fn of_port<'a>(
    project: &Project,
    path: &Path,
    ported: &Arc<Source>,
    left: impl Iterator<Item = &'a Left>,
) -> Vec<Remark> {
    let lasting = project.findings(path, ported);
    let remarks = left.filter_map(|Left { new_line, finding, .. }| {
        let line = new_line.saturating_sub(1);
        let is_same = |other: &Finding| {
            other.rule == finding.rule
                && (other.message == finding.message
                    || ported.lines().line_of(other.span.start) == line)
        };
        // Its fixes and its related places belong to the text before the port.
        let finding = Finding { fixes: Vec::new(), related: Vec::new(), ..finding.clone() };
        let text = ported.text()[content_of(ported, line)].to_owned();
        (!lasting.iter().any(is_same)).then_some(Remark { finding, line, text })
    });
    remarks.collect()
}

/// The remarks whose lines are in this version of a file, however far they have moved.
pub(in crate::lsp) fn findings(
    project: &Project,
    path: &Path,
    source: &Source,
    remarks: &[Remark],
) -> Vec<Finding> {
    let placed = remarks.iter().filter_map(|remark| {
        let lines = 0..source.lines().count();
        let same = lines.filter(|&line| source.text()[content_of(source, line)] == remark.text);
        let line = same.min_by_key(|line| line.abs_diff(remark.line))?;
        Some(Finding { span: content_of(source, line), ..remark.finding.clone() })
    });
    let silenced = build_file::Kind::of(path).map(|_| Silenced::of_build_file(source.text()));
    let heard = placed.filter(|it| silenced.as_ref().is_none_or(|silenced| !silenced.covers(it)));
    project.reported(source, heard.collect())
}

/// A line less its indent and its end.
fn content_of(source: &Source, line: usize) -> Span {
    let span = source.lines().without_end(source.text(), line);
    Span::new(span.start + indent_of(&source.text()[span]).len(), span.end)
}
