//! The one task that tells the client of new diagnostics, listings and lenses.
//!
//! It takes the most urgent document as soon as it is free, so there is no delay, and versions
//! that were replaced before their turn cost nothing. It waits for the client to read each message
//! before it makes the next, so a slow client gets the newest state and no backlog.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use tower_lsp::lsp_types::PublishDiagnosticsParams;
use tower_lsp::lsp_types::notification::{Notification, PublishDiagnostics};
use tower_lsp::lsp_types::request::{CodeLensRefresh, InlayHintRefreshRequest};

use super::documents::{DocumentKey, SourceDocument};
use super::server::{Server, in_background};
use super::{diagnostics, views};

/// How long findings wait for the settings and the version of the installed HIP.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

pub(super) async fn run(server: Arc<Server>) {
    loop {
        server.publisher.notified().await;
        server.settled(PATIENCE).await;
        loop {
            let (next, is_last) = {
                let waiting = &mut server.state().unpublished;
                (waiting.pop_front(), waiting.is_empty())
            };
            let shared = server.clone();
            _ = in_background(move || {
                if let Some(key) = next {
                    publish_diagnostics(&shared, &key);
                }
                views::refresh_all(&shared);
            })
            .await;
            refresh_annotations(&server);
            server.editor.outbox.drained().await;
            if is_last {
                break;
            }
        }
    }
}

fn publish_diagnostics(server: &Arc<Server>, key: &DocumentKey) -> Option<()> {
    let (snapshot, results) = {
        let mut state = server.state();
        (state.snapshot(key)?, state.sources.get(key)?.build.results.clone())
    };
    let findings = diagnostics::all_findings(&snapshot, &results);
    let mut hasher = rustc_hash::FxHasher::default();
    for finding in findings.iter() {
        (finding.span, &finding.message, finding.severity).hash(&mut hasher);
    }
    let sent = Some((snapshot.version, hasher.finish()));
    let is_new = |document: &&mut SourceDocument| {
        document.snapshot.as_ref().is_some_and(|newest| Arc::ptr_eq(newest, &snapshot))
            && document.diagnostics_sent != sent
            && (snapshot.is_gpu || !findings.is_empty() || document.diagnostics_sent.is_some())
    };
    server.state().sources.get_mut(key).filter(is_new)?;
    let diagnostics = findings.iter().map(|found| diagnostics::convert(&snapshot, found)).collect();
    let (uri, version) = (snapshot.uri.clone(), Some(snapshot.version));
    let params = PublishDiagnosticsParams { uri, diagnostics, version };
    let message = server.editor.outbox.prepare(PublishDiagnostics::METHOD, &params);

    // The check and the post share one lock, so nothing follows a newer version or a close.
    let mut state = server.state();
    let document = state.sources.get_mut(key).filter(is_new)?;
    document.diagnostics_sent = sent;
    if document.typing.take().is_none_or(|typing| typing.diagnostics() != params.diagnostics) {
        message.post();
    }
    Some(())
}

fn refresh_annotations(server: &Arc<Server>) {
    if !std::mem::take(&mut server.state().annotations_changed) {
        return;
    }
    let abilities = server.editor.abilities();
    if abilities.refreshes_lenses {
        drop(server.editor.request::<CodeLensRefresh>(()));
    }
    if abilities.refreshes_hints {
        drop(server.editor.request::<InlayHintRefreshRequest>(()));
    }
}
