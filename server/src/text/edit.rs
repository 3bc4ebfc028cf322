//! Edits, and the way back from an edited text's lines to the original's.

use super::offsets::Replacements;
use super::{LineIndex, OffsetMap, Span};

/// Replaces a span of the original text.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Span, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Edit {
        Edit::replace(Span::at(offset), text)
    }

    pub fn delete(span: Span) -> Edit {
        Edit::replace(span, "")
    }
}

/// Applies edits that are in order and do not overlap.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        result.push_str(&text[copied..edit.span.start]);
        result.push_str(&edit.text);
        copied = edit.span.end;
    }
    result.push_str(&text[copied..]);
    result
}

/// The smallest span of the old text, and of the new, outside which the two are the same.
pub fn changed_range(old: &[u8], new: &[u8]) -> (Span, Span) {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tails = old[start..].iter().rev().zip(new[start..].iter().rev());
    let tail = tails.take_while(|(old, new)| old == new).count();
    (Span::new(start, old.len() - tail), Span::new(start, new.len() - tail))
}

/// Maps the lines of an edited text to those of the original. The default changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LineMap {
    original_lines: Vec<u32>,
    replacements: Replacements,
    edited_length: usize,
}

impl LineMap {
    /// The map for the result of [`apply`]. An inserted line belongs to the line of its edit.
    pub fn new(text: &str, edits: &[Edit]) -> LineMap {
        let (edited, replacements) = (apply(text, edits), Replacements::new(text, edits));
        let (before, after) = (LineIndex::new(text), LineIndex::new(&edited));
        let mut edits = edits.iter().peekable();
        let (mut old_end, mut new_end) = (0, 0);
        let original_lines = (0..after.count()).map(|line| {
            let offset = after.start(line);
            while let Some(edit) = edits.peek() {
                let new_start = new_end + (edit.span.start - old_end);
                if offset < new_start {
                    break;
                }
                if offset < new_start + edit.text.len() {
                    return before.line_of(edit.span.start) as u32 + 1;
                }
                (old_end, new_end) = (edit.span.end, new_start + edit.text.len());
                edits.next();
            }
            before.line_of(old_end + (offset - new_end)) as u32 + 1
        });
        LineMap {
            original_lines: original_lines.collect(),
            replacements,
            edited_length: edited.len(),
        }
    }

    /// The same map for bytes. It is made on demand, as only a compiler's errors need it.
    pub(crate) fn offsets(&self) -> OffsetMap {
        self.replacements.offsets()
    }

    pub(crate) fn edited_length(&self) -> usize {
        self.edited_length
    }

    /// The original's line for a line of the edited text. Both count from 1, as compilers do.
    pub fn original(&self, line: u32) -> u32 {
        let index = (line as usize).checked_sub(1);
        index.and_then(|index| self.original_lines.get(index)).copied().unwrap_or(line)
    }

    /// The edited text's line for a line of the original: the last one that maps to it.
    pub fn edited(&self, line: u32) -> u32 {
        let index = self.original_lines.partition_point(|&original| original <= line);
        if self.original_lines.is_empty() { line } else { index.max(1) as u32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_map_back_across_inserted_and_deleted_lines() {
        let text = "a\nb\nc\nd\n";
        let edits = [Edit::insert(2, "x\ny\n"), Edit::delete(Span::new(4, 6))];
        assert_eq!(apply(text, &edits), "a\nx\ny\nb\nd\n");
        let map = LineMap::new(text, &edits);
        assert_eq!([1, 2, 3, 4, 5].map(|line| map.original(line)), [1, 2, 2, 2, 4]);
        assert_eq!(LineMap::default().original(7), 7);
    }
}
