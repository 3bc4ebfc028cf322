//! Takes a compiler's errors, notes and fix-its back through the port's edits, to the user's text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::project::Project;
use crate::text::{Edit, LineIndex, LineMap, OffsetMap, Span, first_word};
use crate::toolchain::{self, FixIt, Position};
use crate::unit::Unit;

/// An error, or a note on one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    /// The compiler's own words, and so with the names of the ported text.
    pub text: String,
    /// `None` outside the user's files.
    pub location: Option<Location>,
    /// Whether it lies in a library's header. Its location then only leads there.
    pub is_foreign: bool,
    /// For an error inside a library's header, the user's include that leads there.
    pub included_at: Option<Location>,
    pub notes: Vec<Diagnostic>,
    /// The edits that the compiler suggests, each with its file. They belong together, so there are
    /// none if one would change what the port wrote.
    pub fix_its: Vec<(PathBuf, Edit)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub path: PathBuf,
    /// Counts from 1.
    pub line: u32,
    /// `None` if the compiler gave no column, or marked only what the port added.
    pub span: Option<Span>,
    /// The offset that the compiler points to, unless the port added the text there.
    pub caret: Option<usize>,
}

struct CompiledTexts<'a> {
    project: &'a Project,
    unit: &'a Unit,
    known: FxHashMap<Arc<Path>, CompiledText>,
}

/// One file as the compiler saw it.
struct CompiledText {
    text: Arc<str>,
    lines: LineIndex,
    line_map: LineMap,
    offsets: OffsetMap,
    /// The length of the byte order mark that the port took off after its edits.
    dropped_start: usize,
}

impl Diagnostic {
    pub fn is_in(&self, path: &Path) -> bool {
        self.location.as_ref().is_some_and(|location| location.path == path)
    }

    /// What is the same when two compiles make the same complaint. Their notes may differ.
    pub fn identity(&self) -> (&str, Option<&Location>) {
        // clang's guess at what was meant comes and goes.
        let complaint = self.text.split_once("; did you mean").map_or(&*self.text, |(it, _)| it);
        (complaint, self.location.as_ref())
    }

    /// What stands in single quotes, less any namespaces.
    pub fn quoted(&self) -> impl Iterator<Item = &str> {
        self.text.split('\'').skip(1).step_by(2).filter_map(|text| text.rsplit("::").next())
    }
}

pub(crate) fn in_users_text(
    project: &Project,
    unit: &Unit,
    errors: &[toolchain::Diagnostic],
) -> Vec<Diagnostic> {
    let mut texts = CompiledTexts { project, unit, known: FxHashMap::default() };
    errors.iter().map(|error| texts.diagnostic(error)).collect()
}

impl CompiledTexts<'_> {
    fn diagnostic(&mut self, said: &toolchain::Diagnostic) -> Diagnostic {
        let fix_its: Option<Vec<_>> = said.fix_its.iter().map(|fix_it| self.edit(fix_it)).collect();
        Diagnostic {
            text: said.text.clone(),
            location: said.position.as_ref().map(|position| self.location(position)),
            is_foreign: said.is_foreign,
            included_at: said.included_at.as_ref().map(|position| self.location(position)),
            notes: said.notes.iter().map(|note| self.diagnostic(note)).collect(),
            fix_its: fix_its.unwrap_or_default(),
        }
    }

    fn location(&mut self, position: &Position) -> Location {
        let compiled = self.of(&position.place.file);
        let span = compiled.marked(position).map(|span| compiled.offsets.original(span));
        let caret = position.column.and_then(|column| compiled.offset(position.place.line, column));
        let caret = caret.map(|caret| compiled.as_edited(Span::new(caret, caret + 1)));
        let caret = caret.map(|span| compiled.offsets.original(span));
        Location {
            caret: caret.filter(|span| !span.is_empty()).map(|span| span.start),
            path: position.place.file.to_path_buf(),
            line: compiled.line_map.original(position.place.line),
            span: span.filter(|span| !span.is_empty()),
        }
    }

    fn edit(&mut self, FixIt { start, end, text }: &FixIt) -> Option<(PathBuf, Edit)> {
        let compiled = self.of(&start.place.file);
        let offset = |at: &Position| compiled.offset(at.place.line, at.column?);
        let span = compiled.as_edited(Span::at(offset(start)?).to(Span::at(offset(end)?)));
        Some((
            start.place.file.to_path_buf(),
            Edit::replace(compiled.offsets.untouched(span)?, text),
        ))
    }

    fn of(&mut self, path: &Arc<Path>) -> &CompiledText {
        self.known.entry(path.clone()).or_insert_with(|| {
            // The compiler takes a header from the disk if the port did not find it.
            let (text, line_map) = match self.unit.files.iter().find(|file| *file.path == **path) {
                Some(file) => (file.text.clone(), file.lines.clone()),
                None => (
                    self.project.source(path).unwrap_or_default().text().into(),
                    LineMap::default(),
                ),
            };
            CompiledText {
                lines: LineIndex::new(&text),
                offsets: line_map.offsets(),
                dropped_start: line_map.edited_length().saturating_sub(text.len()),
                line_map,
                text,
            }
        })
    }
}

impl CompiledText {
    /// The word at the column, with the code that the compiler marks around it.
    fn marked(&self, position: &Position) -> Option<Span> {
        let offset = |column| self.offset(position.place.line, column);
        let caret = offset(position.column?)?;
        let word = first_word(&self.text[caret..]).trim();
        let ends = position.marked.iter().flat_map(|columns| [columns.start, columns.end]);
        let ends = ends.filter_map(offset).map(Span::at);
        Some(self.as_edited(ends.fold(Span::new(caret, caret + word.len()), Span::to)))
    }

    /// `None` for a place that the text does not have, as behind `#line`.
    fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let line = self.lines.without_end(&self.text, (line as usize).checked_sub(1)?);
        let offset = line.start + (column as usize).checked_sub(1)?;
        (offset <= line.end && self.text.is_char_boundary(offset)).then_some(offset)
    }

    fn as_edited(&self, span: Span) -> Span {
        Span::new(span.start + self.dropped_start, span.end + self.dropped_start)
    }
}
