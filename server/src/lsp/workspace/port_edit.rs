//! Turns the changes of many files into one workspace edit, and tells which an editor must not get.

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{TextDocumentEdit, TextEdit, Url, WorkspaceEdit};

use super::Workspace;
use crate::lsp::editor::Abilities;
use crate::lsp::edits;
use crate::lsp::misreading::{Misreading, is_same_text, survives_an_editor};
use crate::lsp::position::Positions;
use crate::lsp::server::refusal;
use crate::port::{FileChange, edits_between};
use crate::project;
use crate::text::{Edit, LineIndex, Span, changed_range};

/// The bytes of each change are UTF-8.
pub(super) fn edit(
    workspace: &Workspace,
    changes: &[FileChange],
    abilities: Abilities,
) -> Result<WorkspaceEdit> {
    let mut operations: Vec<TextDocumentEdit> = Vec::new();
    for change in changes {
        let open = workspace.buffers.get(&change.path);
        let uri = open.map(|open| open.uri.clone()).or(Url::from_file_path(&change.path).ok());
        let uri = uri.ok_or_else(|| refusal(format!("{} has no URI.", change.path.display())))?;
        let [old, new] = [change.old.as_deref().unwrap_or_default(), &change.new].map(|bytes| {
            // An editor keeps the byte order mark of a file, and does not count it as text.
            let mark = if open.is_some() { "" } else { "\u{feff}" };
            String::from_utf8_lossy(bytes.strip_prefix(mark.as_bytes()).unwrap_or(bytes))
        });
        let lines = LineIndex::new(&old);
        let positions = Positions { text: &old, lines: &lines, encoding: workspace.encoding };
        let small = small_edits(&old, &new);
        if open.is_some() {
            edits::require_unicode(&small)?;
        }
        let small =
            small.into_iter().map(|edit| TextEdit::new(positions.range(edit.span), edit.text));
        operations.push(edits::edit_of(uri, open.and_then(|open| open.version), small.collect()));
    }
    Ok(edits::workspace_edit(operations, abilities))
}

/// Lets the disk count for each buffer that is only the editor's reading of a file that it might
/// damage.
pub(super) fn drop_misread_buffers(workspace: &mut Workspace) {
    workspace.buffers.retain(|path, open| {
        if project::read_bytes(path).ok().is_none_or(|bytes| survives_an_editor(&bytes)) {
            return true;
        }
        let text = open.source.text();
        let on_disk = project::read(path).map(|(text, _)| text).unwrap_or_default();
        Misreading::of(path, text) != Some(Misreading::Encoding) && !is_same_text(text, &on_disk)
    });
}

/// Edits of whole words, so that a preview shows what changes and the cursor stays on its line.
fn small_edits(old: &str, new: &str) -> Vec<Edit> {
    let by_line = edits_between(old, new).into_iter().flat_map(|hunk| {
        let [before, after] =
            [&old[hunk.span], &hunk.text].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        if before.len() != after.len() {
            return vec![hunk.clone()];
        }
        let mut start = hunk.span.start;
        let pairs = before.into_iter().zip(after).filter_map(|(before, after)| {
            start += before.len();
            (before != after).then(|| narrowed(before, after, start - before.len()))
        });
        pairs.collect()
    });
    by_line.collect()
}

fn narrowed(before: &str, after: &str, offset: usize) -> Edit {
    let (changed, _) = changed_range(before.as_bytes(), after.as_bytes());
    // No edge may lie inside a word, a character or a CRLF.
    let goes_on = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
    let (head, tail) = (&before.as_bytes()[..changed.start], &before.as_bytes()[changed.end..]);
    let start =
        changed.start - head.iter().rev().take_while(|it| goes_on(it) || **it == b'\r').count();
    let end = match tail {
        b"\n" if before.ends_with("\r\n") || after.ends_with("\r\n") => before.len(),
        _ => changed.end + tail.iter().take_while(goes_on).count(),
    };
    let text = &after[start..after.len() - (before.len() - end)];
    Edit::replace(Span::new(offset + start, offset + end), text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_edit_is_the_words_that_change() {
        let old = "a;\r\n  cudaFree(é);\r\n  cudaEvent_t e;\r\n";
        let edits = small_edits(old, &old.replace("cuda", "hip"));
        let pairs: Vec<_> = edits.iter().map(|edit| (&old[edit.span], &*edit.text)).collect();
        assert_eq!(pairs, [("cudaFree", "hipFree"), ("cudaEvent_t", "hipEvent_t")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn edits_give_the_new_text_and_split_no_line_end(
            old in "([aé è(]|\n|\r\n){0,8}",
            new in "([aé è(]|\n|\r\n){0,8}",
        ) {
            let edits = small_edits(&old, &new);
            prop_assert_eq!(crate::text::apply(&old, &edits), new);
            for edge in edits.iter().flat_map(|edit| [edit.span.start, edit.span.end]) {
                prop_assert!(!old[..edge].ends_with('\r'));
            }
        }
    }
}
