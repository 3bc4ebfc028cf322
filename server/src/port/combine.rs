//! Joins the edits of many fixes into one list.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{Changes, HeaderNeeds, includes};
use crate::project::Project;
use crate::rules::{Fix, Need};
use crate::syntax::Source;
use crate::text::{Edit, Span};

/// The changes, and whether no fix had to be left out for colliding with an earlier one.
pub(super) fn combine<'a>(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    fixes: impl IntoIterator<Item = &'a Fix>,
) -> (Changes, bool) {
    let mut all = Combined::default();
    fixes.into_iter().for_each(|fix| all.add(&Vec::from_iter(&fix.edits), &fix.needs));
    let mut edits = all.take_edits();
    let compat = (!all.header_needs.pieces.is_empty()).then(|| project.compat_header(path));
    includes::add(&project.file_with(path, source), &mut edits, &all.headers, compat.as_deref());
    let is_whole = all.is_whole();
    (Changes { edits, header_needs: all.header_needs }, is_whole)
}

/// The edits and needs of some fixes.
#[derive(Default)]
pub(super) struct Combined {
    edits: Edits,
    pub headers: Vec<&'static str>,
    pub header_needs: HeaderNeeds,
    has_left_out: bool,
}

impl Combined {
    /// Adds one fix, unless it collides with an earlier one.
    pub fn add<'a>(&mut self, edits: &[&Edit], needs: impl IntoIterator<Item = &'a Need>) {
        if edits.iter().any(|edit| self.edits.collides(edit)) {
            self.has_left_out = true;
            return;
        }
        edits.iter().for_each(|edit| self.edits.add(edit));
        for &need in needs {
            match need {
                Need::Include(header) if self.headers.contains(&header) => {}
                Need::Include(header) => self.headers.push(header),
                Need::Compat(piece) => _ = self.header_needs.pieces.insert(piece),
                Need::Warp(strategy) => self.header_needs.strategy = Some(strategy),
            }
        }
    }

    /// Takes the edits out, in order.
    pub fn take_edits(&mut self) -> Vec<Edit> {
        let edits = std::mem::take(&mut self.edits.0);
        edits.into_iter().map(|(span, text)| Edit { span, text }).collect()
    }

    pub fn is_whole(&self) -> bool {
        !self.has_left_out
    }
}

/// Edits by their spans. Insertions at one place keep the order in which they came.
#[derive(Default)]
struct Edits(BTreeMap<Span, String>);

impl Edits {
    /// Two fixes may well make the very same replacement.
    fn collides(&self, edit: &Edit) -> bool {
        if !edit.span.is_empty() && self.0.get(&edit.span) == Some(&edit.text) {
            return false;
        }
        let before_end = self.0.range(..Span::at(edit.span.end)).rev();
        before_end.take(2).any(|(span, _)| span.overlaps(edit.span))
    }

    fn add(&mut self, edit: &Edit) {
        let text = self.0.entry(edit.span).or_default();
        if edit.span.is_empty() || text.is_empty() {
            text.push_str(&edit.text);
        }
    }
}

/// Edits of whole lines that turn one text into the other.
pub(crate) fn edits_between(old: &str, new: &str) -> Vec<Edit> {
    let [old_lines, new_lines] =
        [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut offset = 0;
    let mut edits = Vec::new();
    for step in similar::capture_diff_slices(similar::Algorithm::Myers, &old_lines, &new_lines) {
        let length: usize = old_lines[step.old_range()].iter().map(|line| line.len()).sum();
        if step.tag() != similar::DiffTag::Equal {
            edits.push(Edit::replace(
                Span::new(offset, offset + length),
                new_lines[step.new_range()].concat(),
            ));
        }
        offset += length;
    }
    edits
}
