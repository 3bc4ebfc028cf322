//! The warnings that only a port gives, as it removes what they are about: a dropped flag, say.
//!
//! Each is shown on its line of the ported file until that line is edited or the findings are
//! cleared. An error of hipcc's goes too when a macro or a header that it may come from changes.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHasher;

use crate::build_file;
use crate::port::Left;
use crate::project::{Project, is_generated};
use crate::rules::{Finding, HIPCC_ERROR, Silenced};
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
    /// The [`surroundings`] that an error of hipcc's was found in.
    surroundings: Option<u64>,
}

/// Those of a file's warnings that a check of its ported text does not find again. It blocks.
pub(super) fn of_port<'a>(
    project: &Project,
    path: &Path,
    ported: &Arc<Source>,
    left: impl Iterator<Item = &'a Left>,
) -> Vec<Remark> {
    let lasting = project.findings(path, ported);
    let around = LazyCell::new(|| surroundings(project, path, ported));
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
        let surroundings = (finding.rule == HIPCC_ERROR.name).then(|| *around);
        (!lasting.iter().any(is_same)).then_some(Remark { finding, line, text, surroundings })
    });
    remarks.collect()
}

/// The remarks whose lines are in this version of a file, however far they have moved.
pub(in crate::lsp) fn findings(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    remarks: &[Remark],
) -> Vec<Finding> {
    let around = LazyCell::new(|| surroundings(project, path, source));
    let lasting = remarks.iter().filter(|it| it.surroundings.is_none_or(|then| then == *around));
    let placed = lasting.filter_map(|remark| {
        let lines = 0..source.lines().count();
        let same = lines.filter(|&line| source.text()[content_of(source, line)] == remark.text);
        let line = same.min_by_key(|line| line.abs_diff(remark.line))?;
        Some(Finding { span: content_of(source, line), ..remark.finding.clone() })
    });
    let silenced = build_file::Kind::of(path).map(|_| Silenced::of_build_file(source.text()));
    let heard = placed.filter(|it| silenced.as_ref().is_none_or(|silenced| !silenced.covers(it)));
    project.reported(source, heard.collect())
}

/// A hash of a file's directives and of the headers that it includes, whatever their line ends.
fn surroundings(project: &Project, path: &Path, source: &Arc<Source>) -> u64 {
    let headers = project.headers(&project.file_with(path, source));
    let own = headers.iter().filter(|header| !is_generated(&header.path));
    let directives = source.directives().iter().map(|line| &source.text()[line.span]);
    let mut hasher = FxHasher::default();
    let texts = directives.chain(own.map(|header| header.source.text()));
    texts.flat_map(str::lines).for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}

/// A line less its indent and its end.
fn content_of(source: &Source, line: usize) -> Span {
    let span = source.lines().without_end(source.text(), line);
    Span::new(span.start + indent_of(&source.text()[span]).len(), span.end)
}
