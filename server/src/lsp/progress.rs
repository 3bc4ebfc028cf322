//! Shows the client that work is under way, and lets the user stop it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Progress as Report;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};

use super::server::{Server, in_background, lock};

/// How often a task says how far it is.
const INTERVAL: Duration = Duration::from_millis(100);

/// The tasks that `window/workDoneProgress/cancel` can stop.
pub(super) type Cancellable = HashMap<ProgressToken, watch::Sender<bool>>;

/// The progress of a compile. It ends when this is dropped, as a cancelled job is.
pub(super) struct Progress {
    _alive: oneshot::Sender<()>,
}

/// A request's work on many files. Dropping it, as `$/cancelRequest` does, stops that work.
pub(super) struct Task {
    bar: Option<Bar>,
    is_stopped: watch::Sender<bool>,
}

/// What a task's threads see of it.
#[derive(Default)]
pub(super) struct Meter {
    done: AtomicUsize,
    total: AtomicUsize,
    is_stopped: watch::Sender<bool>,
}

/// What the client shows, until this is dropped.
struct Bar {
    server: Arc<Server>,
    token: ProgressToken,
    /// What its steps are, in the plural.
    unit: &'static str,
}

impl Progress {
    pub(super) fn begin(server: &Arc<Server>, message: String) -> Progress {
        Progress::titled(server, "Compiling", message)
    }

    pub(super) fn titled(server: &Arc<Server>, title: &str, message: String) -> Progress {
        let (alive, dropped) = oneshot::channel();
        let (server, title, message) = (server.clone(), title.to_owned(), Some(message));
        tokio::spawn(async move {
            let begin = WorkDoneProgressBegin { title, message, ..Default::default() };
            let _bar = new_token(&server).await.map(|token| Bar::show(&server, token, begin));
            _ = dropped.await;
        });
        Progress { _alive: alive }
    }
}

impl Task {
    /// `token` is the one that came with the request.
    pub(super) async fn begin(
        server: &Arc<Server>,
        title: &str,
        token: Option<ProgressToken>,
    ) -> Task {
        let token = if token.is_some() { token } else { new_token(server).await };
        let is_stopped = watch::Sender::new(false);
        let bar = token.map(|token| {
            lock(&server.cancellable).insert(token.clone(), is_stopped.clone());
            let (title, cancellable, percentage) = (title.to_owned(), Some(true), Some(0));
            let begin = WorkDoneProgressBegin { title, cancellable, percentage, message: None };
            Bar::show(server, token, begin)
        });
        Task { bar, is_stopped }
    }

    /// Names its steps, which are otherwise files.
    pub(super) fn counting(mut self, unit: &'static str) -> Task {
        self.bar.iter_mut().for_each(|bar| bar.unit = unit);
        self
    }

    /// Does work of `total` steps on another thread. It fails at once if the user cancels.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        total: usize,
        work: impl FnOnce(&Meter) -> T + Send + 'static,
    ) -> Result<T> {
        let (total, is_stopped) = (total.into(), self.is_stopped.clone());
        let meter = Arc::new(Meter { total, is_stopped, ..Meter::default() });
        let (shared, mut stops) = (meter.clone(), self.is_stopped.subscribe());
        let report = || self.bar.iter().for_each(|bar| bar.report(&meter));
        let mut outcome = std::pin::pin!(in_background(move || work(&shared)));
        loop {
            tokio::select! {
                // Work that was cut short gives half a result, which must never be the outcome.
                biased;
                _ = stops.wait_for(|&is_stopped| is_stopped) => break,
                outcome = &mut outcome => {
                    if meter.is_stopped() {
                        break;
                    }
                    report();
                    return outcome;
                }
                () = tokio::time::sleep(INTERVAL) => report(),
            }
        }
        Err(Error::request_cancelled())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.is_stopped.send_replace(true);
    }
}

impl Meter {
    /// Does one step, unless the task has been stopped.
    pub(super) fn step<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let result = (!self.is_stopped()).then(work);
        self.done.fetch_add(1, Ordering::Relaxed);
        result
    }

    /// For work that learns on its way how much there is to do.
    pub(super) fn set(&self, done: usize, total: usize) {
        self.done.store(done, Ordering::Relaxed);
        self.total.store(total, Ordering::Relaxed);
    }

    fn is_stopped(&self) -> bool {
        *self.is_stopped.borrow()
    }
}

impl Bar {
    fn show(server: &Arc<Server>, token: ProgressToken, begin: WorkDoneProgressBegin) -> Bar {
        let bar = Bar { server: server.clone(), token, unit: "files" };
        bar.send(WorkDoneProgress::Begin(begin));
        bar
    }

    fn report(&self, meter: &Meter) {
        let [done, total] = [&meter.done, &meter.total].map(|it| it.load(Ordering::Relaxed));
        if let Some(percentage) = (done * 100).checked_div(total) {
            self.send(WorkDoneProgress::Report(WorkDoneProgressReport {
                cancellable: Some(true),
                message: Some(format!("{done}/{total} {}", self.unit)),
                percentage: Some(percentage as u32),
            }));
        }
    }

    fn send(&self, step: WorkDoneProgress) {
        let value = ProgressParamsValue::WorkDone(step);
        self.server.editor.notify::<Report>(ProgressParams { token: self.token.clone(), value });
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        lock(&self.server.cancellable).remove(&self.token);
        self.send(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
    }
}

/// `None` if the client shows no progress.
async fn new_token(server: &Arc<Server>) -> Option<ProgressToken> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    server.editor.abilities().progress.then_some(())?;
    let token = ProgressToken::String(format!("cuhip/{}", COUNT.fetch_add(1, Ordering::Relaxed)));
    let create = WorkDoneProgressCreateParams { token: token.clone() };
    server.editor.request::<WorkDoneProgressCreate>(create).await.ok().map(|()| token)
}
