//! `textDocument/didChange`: applies the client's edits to its buffer.

use std::sync::Arc;

use tokio::time::Instant;
use tower_lsp::lsp_types::DidChangeTextDocumentParams;

use crate::lsp::documents::{Buffer, DocumentKey};
use crate::lsp::position::apply_change;
use crate::lsp::server::{Server, lock};
use crate::lsp::typing::Typing;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: DidChangeTextDocumentParams) {
    let key = DocumentKey::of(&params.text_document.uri);
    let mut state = server.state_for_edit(&key);
    let encoding = state.encoding;
    let apply = |buffer: &mut Buffer| {
        buffer.version = params.text_document.version;
        let changes = params.content_changes.iter();
        Vec::from_iter(changes.map(|it| (apply_change(&mut buffer.rope, it, encoding), &it.text)))
    };
    if let Some(document) = state.sources.get_mut(&key) {
        let (changes, typing) = (apply(&mut document.buffer), document.typing.take());
        let snapshot = document.snapshot.take().filter(|it| document.has_published(it));
        *lock(&server.last_keystroke) = Instant::now();
        let is_news = state.buffer_typed_in(&key);
        state.check_disk(&key);
        let is_up_to_date =
            !state.unpublished.contains(&key) && !server.editor.outbox.has_backlog();
        let typing = match &changes[..] {
            [(Some(replaced), text)] if is_up_to_date => typing
                .or_else(|| Typing::begin(snapshot?, replaced.span.start))
                .and_then(|typing| typing.go_on(replaced, text)),
            _ => None,
        };
        match typing.zip(state.sources.get_mut(&key)) {
            Some((typing, document)) => {
                let typing = document.typing.insert(typing);
                typing.publish(server, &document.buffer);
                if is_news {
                    typing.check_all_at_pause(server, &key);
                }
            }
            None => state.check_first(&key),
        }
    } else if let Some(document) = state.assemblies.get_mut(&key) {
        apply(&mut document.buffer);
        document.text = Arc::new(document.text.edited(String::from(&document.buffer.rope)));
        state.touch(&key);
    }
}
