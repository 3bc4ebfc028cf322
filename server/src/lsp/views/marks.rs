//! Makes a listing that is not current look so on every line, in any editor.

use std::sync::Arc;

use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticSeverity, DiagnosticTag, Position, PublishDiagnosticsParams, Range,
};

use super::Page;
use crate::lsp::documents::DocumentKey;
use crate::lsp::server::Server;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lsp) enum Mark {
    /// The code is older than its source. The buffer has this many lines.
    Stale(u32),
    /// Some editors do not reload a file that has changed, and their copy still says "current".
    NotReloaded(u32),
}

pub(super) fn update(server: &Arc<Server>, key: &DocumentKey, page: &Page) {
    let mut state = server.state();
    let Some(document) = state.assemblies.get_mut(key) else { return };
    let lines = document.buffer.rope.len_lines() as u32;
    let mark = match key.file().is_some() && !document.text.has_lines_of(&page.text) {
        true => Some(Mark::NotReloaded(lines)),
        false => page.is_stale().then_some(Mark::Stale(lines)),
    };
    if std::mem::replace(&mut document.mark, mark) != mark {
        let diagnostics = mark.map(Mark::diagnostics).unwrap_or_default();
        let params = PublishDiagnosticsParams::new(document.buffer.uri.clone(), diagnostics, None);
        server.editor.notify::<PublishDiagnostics>(params);
    }
}

impl Mark {
    fn diagnostics(self) -> Vec<Diagnostic> {
        let over = |lines, severity, message: &str| Diagnostic {
            range: Range::new(Position::new(0, 0), Position::new(lines, 0)),
            severity: Some(severity),
            source: Some("cuhip".to_owned()),
            message: message.to_owned(),
            ..Diagnostic::default()
        };
        // Editors fade the text of a hint with this tag.
        let faded = |lines: u32| Diagnostic {
            tags: Some(vec![DiagnosticTag::UNNECESSARY]),
            ..over(lines - 1, DiagnosticSeverity::HINT, "This listing is stale.")
        };
        match self {
            Mark::Stale(lines) => vec![faded(lines)],
            Mark::NotReloaded(lines) => {
                let message = "This listing is stale: reload the file.";
                vec![over(1, DiagnosticSeverity::WARNING, message), faded(lines)]
            }
        }
    }
}
