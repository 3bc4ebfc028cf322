//! `cuhip lsp`: the language server, on standard input and output.

use std::io::{self, BufWriter};

use super::Outcome;
use crate::lsp::{self, Ending};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Changes nothing; some clients always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run() -> anyhow::Result<Outcome> {
    // Editors keep a server's standard error as its log.
    let log = tracing_subscriber::fmt().with_max_level(tracing::Level::ERROR);
    _ = log.with_writer(io::stderr).try_init();
    Ok(match lsp::serve(io::stdin(), BufWriter::with_capacity(1 << 16, output()?))? {
        Ending::Orderly => Outcome::Done,
        Ending::ExitWithoutShutdown => Outcome::FoundProblems,
    })
}

/// Rust's own standard output is flushed at each line end, so a client would wake twice for a message.
#[cfg(unix)]
fn output() -> io::Result<std::fs::File> {
    use std::os::fd::AsFd;
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
fn output() -> io::Result<io::Stdout> {
    Ok(io::stdout())
}
