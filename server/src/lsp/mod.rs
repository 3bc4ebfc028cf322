//! The language server: the only module that knows LSP. `docs/protocol.md` is its manual.
//!
//! `transport` hands each message to `service`, which calls its file in `methods`. A handler
//! changes `state` under one short lock and works on a snapshot outside it. Two things run behind
//! the handlers: the `scheduler` compiles, and the `publisher` sends diagnostics and listings.

mod assembly;
mod commands;
mod diagnostics;
mod disk;
mod documents;
mod editor;
mod edits;
mod extensions;
mod hover;
mod kept;
mod kernels;
mod methods;
mod misreading;
mod own_headers;
mod position;
mod progress;
mod publisher;
mod remedies;
mod scheduler;
mod server;
mod service;
mod settings;
mod state;
mod status;
mod transport;
mod typing;
mod views;
mod workspace;

use std::io::{self, Read, Write};
use std::time::Duration;

pub(crate) use transport::Ending;

use transport::Transport;

/// How long cancelled compilers get to die before the process ends without them.
const LAST_WAIT: Duration = Duration::from_secs(3);

/// Serves one client until it leaves, its input ends, or a signal asks the process to stop.
pub(crate) fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<Ending> {
    std::thread::spawn(kept::forget_old);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        // As much as the main thread has, on which the command line runs the same code.
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()?;
    let ending = runtime.block_on(async {
        let transport = Transport::new(input, output);
        let (service, socket) = service::build(transport.outbox.clone());
        let server = service.inner().server.clone();
        tokio::spawn(publisher::run(server.clone()));
        let runtime = tokio::runtime::Handle::current();
        let serve = move || runtime.block_on(transport.serve(service, socket));
        let ending = tokio::select! {
            ending = tokio::task::spawn_blocking(serve) => ending.map_err(io::Error::other),
            Ok(()) = termination() => Ok(Ending::Orderly),
        };
        methods::shutdown::handle(&server);
        _ = tokio::time::timeout(LAST_WAIT, server.limit.idle()).await;
        ending
    });
    runtime.shutdown_background();
    ending
}

/// Compilers run in process groups of their own, so a signal would leave them running.
#[cfg(unix)]
async fn termination() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hang_up) =
        (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hang_up.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}

#[cfg(not(unix))]
async fn termination() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}
