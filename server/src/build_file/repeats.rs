//! Several of CUDA's libraries, folders and flags have one partner, which is then written once.

use super::note::{Note, Word};
use super::removal;
use crate::text::Edit;

/// Removes each word of a row that its note turns into one that is there already. `earlier` has the
/// words that the list held before this row, and gains the row's. `is_item` says which words stand
/// by themselves, and mean the same however often they are there.
pub(super) fn remove(
    text: &str,
    row: &[Word],
    notes: &mut [Note],
    earlier: &mut Vec<String>,
    is_item: impl Fn(&str) -> bool,
) {
    let mut edited = Vec::new();
    for (index, word) in row.iter().enumerate() {
        let is_value = index > 0 && row[index - 1].text.starts_with("-X");
        let touches = |note: &Note| note.edits.iter().any(|edit| edit.span.overlaps(word.span));
        match notes.iter().position(touches) {
            _ if is_value => {}
            Some(note) => edited.push((word, note)),
            None => earlier.push(word.text.to_owned()),
        }
    }
    for (word, note) in edited {
        let mut edits = notes[note].edits.iter_mut().filter(|edit| !edit.span.is_empty());
        let (Some(edit), None) = (edits.next(), edits.next()) else { continue };
        if edit.text.is_empty() || !word.span.covers(edit.span) {
            continue;
        }
        let new = removal::edited(text, word.span, std::slice::from_ref(edit));
        if is_item(&new) && earlier.contains(&new) {
            *edit = Edit::delete(word.span);
        }
        earlier.push(new);
    }
}

pub(super) fn is_flag(word: &str) -> bool {
    ["-l", "-L", "-I", "-g", "-f"].iter().any(|start| word.starts_with(start))
}
