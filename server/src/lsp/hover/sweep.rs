//! The hover on a row of a sweep's table: links to its listings and diffs.

use serde_json::json;
use tower_lsp::lsp_types::TextDocumentPositionParams;

use crate::lsp::commands::sweep::Chosen;
use crate::lsp::commands::{COMPARE, SHOW_ASSEMBLY};
use crate::markdown::{Markdown, code, command_link};

pub(in crate::lsp) fn describe(row: &Chosen, at: &TextDocumentPositionParams) -> Option<Markdown> {
    let mut links = Vec::new();
    for (verb, command) in [("Open", SHOW_ASSEMBLY), ("Compare", COMPARE)] {
        for target in row.sides().into_iter().map(|side| side.target) {
            let argument =
                json!({"uri": at.text_document.uri, "position": at.position, "target": target});
            links.push(command_link(&format!("{verb} {target}"), command, &argument));
        }
    }
    let mut markdown = Markdown::default();
    markdown.paragraph(format!("{} {}", code(&row.label()), links.join(" · ")));
    (!links.is_empty()).then_some(markdown)
}
