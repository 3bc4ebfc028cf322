//! The way back from the bytes of an edited text to those of the original.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Edit, Span};

/// Edits with what they replaced, so that the way back needs neither text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Replacements(Vec<(Edit, Box<str>)>);

/// Maps spans of an edited text to the original. The default changes nothing.
#[derive(Debug, Default)]
pub(crate) struct OffsetMap {
    /// In order and apart.
    changes: Vec<Change>,
}

#[derive(Debug, Clone, Copy)]
struct Change {
    original: Span,
    edited: Span,
}

impl Replacements {
    pub fn new(text: &str, edits: &[Edit]) -> Replacements {
        Replacements(edits.iter().map(|edit| (edit.clone(), text[edit.span].into())).collect())
    }

    /// An edit may rewrite whole lines, so each is narrowed to the words that it changes.
    pub fn offsets(&self) -> OffsetMap {
        let (mut changes, mut original_end, mut edited_end) = (Vec::new(), 0, 0);
        for (edit, old) in &self.0 {
            edited_end += edit.span.start - original_end;
            original_end = edit.span.start;
            let (old, new) = (words(old), words(&edit.text));
            for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
                let after = |start: usize, words: &[&str]| {
                    Span::new(start, start + words.iter().map(|word| word.len()).sum::<usize>())
                };
                let original = after(original_end, &old[step.old_range()]);
                let edited = after(edited_end, &new[step.new_range()]);
                (original_end, edited_end) = (original.end, edited.end);
                changes
                    .extend((step.tag() != DiffTag::Equal).then_some(Change { original, edited }));
            }
        }
        OffsetMap { changes }
    }
}

impl OffsetMap {
    /// What the span was made from. For text that was only inserted, that is empty.
    pub fn original(&self, span: Span) -> Span {
        let first = self.origin_of(span.start).original;
        match span.is_empty() {
            true => Span::at(first.start),
            false => first.to(self.origin_of(span.end - 1).original),
        }
    }

    /// The same, unless an edit has changed the span or it lies inside what an edit wrote.
    pub fn untouched(&self, span: Span) -> Option<Span> {
        let is_touched = self.changes.iter().any(|change| change.edited.overlaps(span));
        (!is_touched).then(|| self.original(span))
    }

    /// The change that wrote the byte at an offset, or else that byte alone.
    fn origin_of(&self, offset: usize) -> Change {
        let before = self.changes.partition_point(|change| change.edited.start <= offset);
        let kept = match self.changes[..before].last() {
            Some(change) if change.edited.contains(offset) => return *change,
            Some(change) => change.original.end + (offset - change.edited.end),
            None => offset,
        };
        Change { original: Span::new(kept, kept + 1), edited: Span::new(offset, offset + 1) }
    }
}

/// The name or number that a text starts with, or else its first character.
pub(crate) fn first_word(text: &str) -> &str {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let first = text.chars().next().map_or(0, char::len_utf8);
    &text[..first.max(text.len() - rest.len())]
}

fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while !text.is_empty() {
        let (word, rest) = text.split_at(first_word(text).len());
        words.push(word);
        text = rest;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::apply;

    #[test]
    fn spans_map_back_through_small_edits_and_rewritten_lines() {
        let text = "cudaFree(é); gone one\nf(cudaOk, two);\n";
        let at = |text: &str, part: &str| {
            let start = text.find(part).unwrap();
            Span::new(start, start + part.len())
        };
        let edits = [
            Edit::insert(0, "#include <new>\n"),
            Edit::replace(at(text, "cudaFree"), "hipFree"),
            Edit::delete(at(text, "gone ")),
            Edit::replace(at(text, "f(cudaOk, two);\n"), "f(hipOk, two);\n"),
        ];
        let (edited, map) = (apply(text, &edits), Replacements::new(text, &edits).offsets());
        let original = |part| &text[map.original(at(&edited, part))];
        assert_eq!(
            ["new", "hipFree(é)", "Free", "one", "hipOk", "two"].map(original),
            ["", "cudaFree(é)", "cudaFree", "one", "cudaOk", "two"]
        );
        let untouched = |part| map.untouched(at(&edited, part)).map(|span| &text[span]);
        assert_eq!(["two", "hipOk", "; one"].map(untouched), [Some("two"), None, None]);
        let before = |part| map.untouched(Span::at(at(&edited, part).start));
        assert_eq!(before("hipOk"), Some(Span::at(at(text, "cudaOk").start)));
        assert_eq!(before("Ok"), None);
    }
}
