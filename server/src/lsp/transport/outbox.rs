//! Writes messages to the client in the order in which they were posted.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use serde::Serialize;
use tokio::sync::oneshot;

/// Posting never waits, so it is safe under a lock, which is what keeps notifications in order.
#[derive(Clone)]
pub(in crate::lsp) struct Outbox {
    queue: mpsc::Sender<Item>,
    /// How many messages wait for their turn.
    backlog: Arc<AtomicUsize>,
}

enum Item {
    Message(Vec<u8>),
    Mark(oneshot::Sender<()>),
}

impl Outbox {
    pub(super) fn new(mut output: impl Write + Send + 'static) -> Outbox {
        let (queue, items) = mpsc::channel();
        let backlog = Arc::<AtomicUsize>::default();
        let waiting = backlog.clone();
        std::thread::spawn(move || -> std::io::Result<()> {
            for item in items {
                match item {
                    Item::Message(body) => {
                        waiting.fetch_sub(1, Ordering::Relaxed);
                        write!(output, "Content-Length: {}\r\n\r\n", body.len())?;
                        output.write_all(&body)?;
                        output.flush()?;
                    }
                    Item::Mark(reached) => _ = reached.send(()),
                }
            }
            Ok(())
        });
        Outbox { queue, backlog }
    }

    pub(super) fn post(&self, message: &impl Serialize) {
        self.letter(message).post();
    }

    /// Goes straight to bytes: a tree of JSON values costs more than finding thousands of hints.
    pub(in crate::lsp) fn prepare(
        &self,
        method: &'static str,
        params: impl Serialize,
    ) -> Letter<'_> {
        #[derive(Serialize)]
        struct Message<P> {
            jsonrpc: &'static str,
            method: &'static str,
            params: P,
        }
        self.letter(&Message { jsonrpc: "2.0", method, params })
    }

    /// Whether the client reads more slowly than messages come.
    pub(in crate::lsp) fn has_backlog(&self) -> bool {
        self.backlog.load(Ordering::Relaxed) > 0
    }

    /// Waits until all that was posted so far is written, or the client has stopped reading.
    pub(in crate::lsp) async fn drained(&self) {
        let (mark, reached) = oneshot::channel();
        _ = self.queue.send(Item::Mark(mark));
        _ = reached.await;
    }

    fn letter(&self, message: &impl Serialize) -> Letter<'_> {
        Letter { outbox: self, body: serde_json::to_vec(message) }
    }
}

/// A message that is written out, and so takes no time to post.
#[must_use]
pub(in crate::lsp) struct Letter<'a> {
    outbox: &'a Outbox,
    body: serde_json::Result<Vec<u8>>,
}

impl Letter<'_> {
    pub(in crate::lsp) fn post(self) {
        match self.body {
            Ok(body) => {
                self.outbox.backlog.fetch_add(1, Ordering::Relaxed);
                _ = self.outbox.queue.send(Item::Message(body));
            }
            Err(error) => tracing::error!("a message cannot be written as JSON: {error}"),
        }
    }
}
