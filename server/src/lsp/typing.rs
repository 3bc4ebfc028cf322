//! Keystrokes inside one function, at a cost that follows that function and not its file.
//!
//! After each key the rules run on the function alone. If they find what they found before, the
//! diagnostics that the client has are sent again, moved along with the text. If not, the whole file
//! is checked at once, as after any other edit. So no finding is shown that a whole check did not make.
//!
//! An edit can also change a finding outside its function, or one that depends on the build. So the
//! whole file is checked too once typing pauses. Until then it is not even lexed, unless someone
//! wants it: [`Server::state`] reads the buffer before it lets anyone else see the state.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::task::JoinSet;
use tower_lsp::lsp_types::notification::{Notification, PublishDiagnostics};
use tower_lsp::lsp_types::{Diagnostic, Position, Range, Url};

use super::diagnostics;
use super::documents::{Buffer, DocumentKey, Snapshot};
use super::position::Replaced;
use super::server::Server;
use crate::rules::Finding;
use crate::syntax::Source;
use crate::text::Span;

/// A function is checked on the message loop, so a longer one waits for the publisher.
const LONGEST_FUNCTION: usize = 64 << 10;

/// The keystrokes in one function since the last check of its whole file.
pub(super) struct Typing {
    checked: Arc<Snapshot>,
    /// The function's offset in the buffer.
    start: usize,
    function: Arc<Source>,
    /// What the rules find in the function alone.
    findings: Vec<Finding>,
    /// Those of the whole check, at their present places.
    diagnostics: Vec<Diagnostic>,
    /// The same as JSON. Most keys move none.
    written: Option<Box<RawValue>>,
    /// The task that waits for the pause. It ends when this is dropped.
    pause: JoinSet<()>,
}

impl Typing {
    /// Starts at the function around an offset, in a version whose findings the client has.
    pub(super) fn begin(checked: Arc<Snapshot>, offset: usize) -> Option<Typing> {
        let span = checked.source.item_span_at(offset).filter(|it| it.len() < LONGEST_FUNCTION)?;
        let function = Arc::new(Source::new(checked.source.text()[span].to_owned()));
        Some(Typing {
            start: span.start,
            findings: checked.project.check_excerpt(&function, checked.sight()?),
            diagnostics: diagnostics::of_rules(&checked),
            function,
            checked,
            written: None,
            pause: JoinSet::new(),
        })
    }

    /// Takes one more edit. `None` if it may change the findings.
    pub(super) fn go_on(mut self, replaced: &Replaced, text: &str) -> Option<Typing> {
        let start = replaced.span.start.checked_sub(self.start)?;
        let old = Span::new(start, start + replaced.span.len());
        let open = opening_brace(&self.function)?;
        if old.start <= open || old.end >= self.function.text().len() {
            return None;
        }
        let before = self.function.text();
        let new_text = [before.get(..old.start)?, text, before.get(old.end..)?].concat();
        let function = Arc::new(self.function.edited(new_text));
        if function.text().len() > LONGEST_FUNCTION
            || opening_brace(&function) != Some(open)
            || !function.has_directives_of(&self.function)
        {
            return None;
        }

        let findings = self.checked.project.check_excerpt(&function, self.checked.sight()?);
        let moved = |at: usize| if at < old.end { at } else { at - old.len() + text.len() };
        let is_same = |(was, is): (&Finding, &Finding)| {
            (was.rule, was.severity, &was.message) == (is.rule, is.severity, &is.message)
                && is.span == Span::new(moved(was.span.start), moved(was.span.end))
        };
        if findings.len() != self.findings.len()
            || !self.findings.iter().zip(&findings).all(is_same)
        {
            return None;
        }
        if move_along(&mut self.diagnostics, &self.checked.uri, replaced)? {
            self.written = None;
        }
        Some(Typing { function, findings, ..self })
    }

    /// Sends the diagnostics for the buffer's new version.
    pub(super) fn publish(&mut self, server: &Server, buffer: &Buffer) {
        #[derive(Serialize)]
        struct Params<'a> {
            uri: &'a Url,
            diagnostics: &'a Option<Box<RawValue>>,
            version: i32,
        }
        self.written = self.written.take().or_else(|| to_raw_value(&self.diagnostics).ok());
        let params =
            Params { uri: &buffer.uri, diagnostics: &self.written, version: buffer.version };
        server.editor.outbox.prepare(PublishDiagnostics::METHOD, params).post();
    }

    pub(super) fn check_all_at_pause(&mut self, server: &Arc<Server>, key: &DocumentKey) {
        let (shared, key) = (server.clone(), key.clone());
        self.pause = JoinSet::new();
        let check_all = async move {
            shared.paused().await;
            shared.state().touch(&key);
        };
        self.pause.spawn_on(check_all, &server.runtime);
    }

    /// What the client has been sent for the last keystroke.
    pub(super) fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// The offset of the brace that the text's last byte closes, but for a class's semicolon.
fn opening_brace(function: &Source) -> Option<usize> {
    let last = function.tokens().last().filter(|it| it.span().end == function.text().len())?;
    let close = if last.is(";") { last.previous()? } else { last };
    Some(close.partner().filter(|open| open.is("{"))?.span().start)
}

/// Says whether any has moved. `None` if the edit touches the place of one.
fn move_along(diagnostics: &mut [Diagnostic], uri: &Url, replaced: &Replaced) -> Option<bool> {
    let Replaced { range: old, new_end, .. } = *replaced;
    let moved = |at: Position| match at.line == old.end.line {
        true => Position::new(new_end.line, at.character - old.end.character + new_end.character),
        false => Position::new(at.line - old.end.line + new_end.line, at.character),
    };
    let mut has_moved = false;
    for diagnostic in diagnostics {
        let related = diagnostic.related_information.iter_mut().flatten();
        let related = related.map(|it| &mut it.location).filter(|it| it.uri == *uri);
        for range in related.map(|it| &mut it.range).chain([&mut diagnostic.range]) {
            if range.start > old.end {
                let new = Range::new(moved(range.start), moved(range.end));
                has_moved |= std::mem::replace(range, new) != new;
            } else if range.end >= old.start {
                return None;
            }
        }
    }
    Some(has_moved)
}
