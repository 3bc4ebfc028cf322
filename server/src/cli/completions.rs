//! `cuhip completions`: a script with which a shell completes commands and options.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::Outcome;

#[derive(clap::Args)]
#[command(after_help = "To install:
  bash  cuhip completions bash > ~/.local/share/bash-completion/completions/cuhip
  zsh   cuhip completions zsh > DIR/_cuhip, for a DIR in $fpath
  fish  cuhip completions fish > ~/.config/fish/completions/cuhip.fish")]
pub(super) struct Arguments {
    /// The shell to write the script for
    shell: Shell,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    // The generator panics on a failed write, such as to a reader that has left.
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut super::Arguments::command(),
        "cuhip",
        &mut script,
    );
    io::stdout().write_all(&script)?;
    Ok(Outcome::Done)
}
