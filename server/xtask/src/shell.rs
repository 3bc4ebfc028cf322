//! Running other programs, with their failures named.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// Runs a command with the terminal's output.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot start `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed ({status})", describe(command));
    Ok(())
}

/// Runs an installer. It writes to standard error, so that `cargo xtask env` can be evaluated.
pub(crate) fn run_installer(command: &mut Command) -> Result<()> {
    run(command.stdout(io::stderr()))
}

/// What a command prints, if it starts and succeeds.
pub(crate) fn probe(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A command that will run `program` as root. Unless we are root, the user is asked first.
pub(crate) fn as_root(purpose: &str, program: &str) -> Result<Command> {
    if probe(Command::new("id").arg("-u")).is_some_and(|id| id.trim() == "0") {
        return Ok(Command::new(program));
    }
    ensure!(which::which("sudo").is_ok(), "root is needed to {purpose}, and there is no sudo");
    if !io::stdin().is_terminal() {
        bail!("root is needed to {purpose}, and there is no terminal to ask for sudo in");
    }
    eprint!("Use sudo to {purpose}? [y/N] ");
    io::stderr().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    ensure!(agreed, "root is needed to {purpose}, and sudo was declined");
    let mut command = Command::new("sudo");
    command.arg(program);
    Ok(command)
}

/// The cargo that started us.
pub(crate) fn cargo() -> Command {
    in_checkout(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// A program that runs in the checkout's root, and may call cargo.
pub(crate) fn in_checkout(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(crate::root());
    // `cargo run` describes xtask's package in these. A build script that watches one of them
    // would be rebuilt each time the user went from `cargo xtask` to plain `cargo`.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// Writes a program that runs `command` with its own arguments after it.
pub(crate) fn write_script(path: &Path, command: &str) -> Result<()> {
    std::fs::write(path, format!("#!/bin/sh\nexec {command} \"$@\"\n"))?;
    run_installer(Command::new("chmod").arg("+x").arg(path))
}

/// `text` as one word of a POSIX shell.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The command line for a message. Inline scripts are left out.
fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words = words.map(|word| word.to_string_lossy());
    words
        .map(|word| if word.contains('\n') { "…".into() } else { word })
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_word_reaches_the_shell_unchanged() {
        let word = "it's $HOME `id` \"a b\"";
        let printed = probe(Command::new("sh").arg("-c").arg(format!("printf %s {}", quote(word))));
        assert_eq!(printed.as_deref(), Some(word));
    }
}
