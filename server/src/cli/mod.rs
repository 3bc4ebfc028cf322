//! The command line: one file for each command.

mod asm;
mod cache;
mod check;
mod completions;
mod doctor;
mod flags;
mod judge;
mod lsp;
mod opcode;
mod port;
mod report;
mod rule;
mod schema;
mod selection;
mod toolchain;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Ports CUDA to HIP, says what will break on AMD, and shows each kernel's SASS and GCN.
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The same as `cuhip lsp`
    #[arg(long)]
    stdio: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the language server on standard input and output
    Lsp(lsp::Arguments),
    /// Port files or folders between CUDA and HIP
    Port(port::Arguments),
    /// Say how much of a project ports by itself, and what needs a person
    Report(report::Arguments),
    /// Show the SASS, PTX or GCN of a file's kernels
    Asm(asm::Arguments),
    /// Show the flags that a file is compiled with, and where they come from
    Flags(flags::Arguments),
    /// Explain SASS, PTX or GCN instructions
    Opcode(opcode::Arguments),
    /// Say which compilers were found, and how to mend what is missing
    Doctor,
    /// Install a compiler
    #[command(subcommand)]
    Toolchain(toolchain::Command),
    /// Look after the cache of compiled code
    #[command(subcommand)]
    Cache(cache::Command),
    /// Report what will break on AMD GPUs
    Check(check::Arguments),
    /// Explain a rule of `check`, or list them all
    Rule(rule::Arguments),
    /// Print the JSON schema of cuhip.toml
    Schema,
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

/// How a command ended when it could do its job. One that could not returns an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Exit status 0.
    Done,
    /// Exit status 1: a warning, an error or a failed comparison in the user's code.
    FoundProblems,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::FoundProblems) => ExitCode::from(1),
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let Some(command) = arguments.command else {
        if arguments.stdio {
            return lsp::run();
        }
        anyhow::bail!("no command given; see `cuhip --help`");
    };
    match command {
        Command::Lsp(_) => lsp::run(),
        Command::Port(arguments) => port::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Asm(arguments) => asm::run(arguments),
        Command::Flags(arguments) => flags::run(arguments),
        Command::Opcode(arguments) => opcode::run(arguments),
        Command::Doctor => doctor::run(),
        Command::Toolchain(command) => toolchain::run(command),
        Command::Cache(command) => cache::run(command),
        Command::Check(arguments) => check::run(arguments),
        Command::Rule(arguments) => rule::run(arguments),
        Command::Schema => schema::run(),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

/// A reader such as `head` may leave early, which is no failure.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}
