//! What all handlers and background tasks share.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::Instant;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::Url;

use super::documents::{DocumentKey, Snapshot};
use super::editor::Editor;
use super::methods::workspace_symbol::KnownKernels;
use super::progress::Cancellable;
use super::publisher;
use super::scheduler::{Limit, Results};
use super::settings::Settings;
use super::state::State;

/// How long typing must pause before a compile, and before a check of the whole file.
const PAUSE: Duration = Duration::from_millis(120);

pub(super) struct Server {
    pub(super) editor: Editor,
    pub(super) runtime: tokio::runtime::Handle,
    pub(super) limit: Limit,
    /// Wakes the task that publishes diagnostics and listings.
    pub(super) publisher: Notify,
    /// Since when the settings, or the version of the installed HIP, have been awaited.
    pub(super) unsettled_since: watch::Sender<Option<Instant>>,
    pub(super) last_keystroke: Mutex<Instant>,
    pub(super) cancellable: Mutex<Cancellable>,
    pub(super) known_kernels: Mutex<KnownKernels>,
    state: Mutex<State>,
}

/// The locked state. Whatever its changes call for is started as it is released.
pub(super) struct Change<'a> {
    server: &'a Arc<Server>,
    state: MutexGuard<'a, State>,
}

impl Server {
    pub(super) fn new(editor: Editor) -> Server {
        Server {
            editor,
            runtime: tokio::runtime::Handle::current(),
            limit: Limit::new(Settings::default().jobs),
            publisher: Notify::new(),
            unsettled_since: watch::Sender::new(None),
            last_keystroke: Mutex::new(Instant::now()),
            cancellable: Mutex::default(),
            known_kernels: Mutex::default(),
            state: Mutex::default(),
        }
    }

    /// Locks the state. Nothing that waits, or analyses a whole file, is done under this lock.
    pub(super) fn state<'a>(self: &'a Arc<Server>) -> Change<'a> {
        let mut change = Change { server: self, state: lock(&self.state) };
        change.read_typed_buffer(None);
        change
    }

    /// The same for an edit of a document, whose earlier keystrokes may stay unread.
    pub(super) fn state_for_edit<'a>(self: &'a Arc<Server>, key: &DocumentKey) -> Change<'a> {
        let mut change = Change { server: self, state: lock(&self.state) };
        change.read_typed_buffer(Some(key));
        change
    }

    /// A document of GPU code and its results, after a look at the files that they come from.
    pub(super) fn source(self: &Arc<Server>, uri: &Url) -> Option<(Arc<Snapshot>, Results)> {
        self.source_or_build_file(uri).filter(|(snapshot, _)| snapshot.is_gpu)
    }

    /// The same, or a build file, for a request that edits: its findings must be those that the
    /// user will see.
    pub(super) async fn settled_source(
        self: &Arc<Server>,
        uri: &Url,
    ) -> Result<Option<(Arc<Snapshot>, Results)>> {
        let Some((asked_about, _)) = self.source_or_build_file(uri) else { return Ok(None) };
        self.settled(publisher::PATIENCE).await;
        let source = self.source_or_build_file(uri);
        let source = source.filter(|(now, _)| Arc::ptr_eq(&now.source, &asked_about.source));
        source.map(Some).ok_or_else(Error::content_modified)
    }

    fn source_or_build_file(self: &Arc<Server>, uri: &Url) -> Option<(Arc<Snapshot>, Results)> {
        let key = DocumentKey::of(uri);
        self.state().check_disk(&key);
        let mut state = self.state();
        let snapshot = state.snapshot(&key).filter(|it| it.is_gpu || it.build_file.is_some())?;
        Some((snapshot, state.sources.get(&key)?.build.results.clone()))
    }

    /// Fails if the text has changed, as not every client checks the version of an edit.
    pub(super) fn require_newest(self: &Arc<Server>, snapshot: &Snapshot) -> Result<()> {
        let state = self.state();
        let now =
            state.sources.get(&DocumentKey::of(&snapshot.uri)).and_then(|it| it.source.as_ref());
        now.filter(|now| Arc::ptr_eq(now, &snapshot.source))
            .map(drop)
            .ok_or_else(Error::content_modified)
    }

    /// Waits until typing pauses.
    pub(super) async fn paused(&self) {
        let end = || *lock(&self.last_keystroke) + PAUSE;
        while Instant::now() < end() {
            tokio::time::sleep_until(end()).await;
        }
    }

    /// Waits for the settings and the HIP version, on which findings and compiles depend. If they
    /// take longer than `patience` in all, work goes on without them and is redone when they come.
    pub(super) async fn settled(&self, patience: Duration) {
        let mut changes = self.unsettled_since.subscribe();
        let since = *changes.borrow();
        if let Some(since) = since {
            _ = tokio::time::timeout_at(since + patience, changes.wait_for(Option::is_none)).await;
        }
    }
}

impl Deref for Change<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Change<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl Drop for Change<'_> {
    fn drop(&mut self) {
        // A second panic would end the process. The next change catches up.
        if !std::thread::panicking() {
            self.state.act(self.server);
        }
    }
}

/// Locks a mutex even after a panic: one failed request must not fail all that follow.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does work that takes time or may panic on a thread of its own.
pub(super) async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|cause| Error {
        message: format!("cuhip failed: {cause}").into(),
        ..Error::internal_error()
    })
}

/// An error of the core, as a sentence for the user.
pub(super) fn failure(error: anyhow::Error) -> Error {
    refusal(format!("{error:#}."))
}

/// A valid request that cannot be met, with a sentence for the user.
pub(super) fn refusal(message: impl Into<String>) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    let code = ErrorCode::ServerError(REQUEST_FAILED);
    Error { code, message: crate::markdown::without_links(&message.into()).into(), data: None }
}
