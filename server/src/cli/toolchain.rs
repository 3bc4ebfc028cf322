//! `cuhip toolchain install cuda`.

use std::io::IsTerminal;

use anyhow::{Context, ensure};

use super::Outcome;
use crate::toolchain::{CompilerPaths, Toolchains, install};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Install a compiler for this user, without root
    Install {
        toolkit: Toolkit,
        /// Accept the licence and do not ask
        #[arg(long, short)]
        yes: bool,
        /// Install it again although it is there
        #[arg(long)]
        force: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Toolkit {
    /// nvcc, nvdisasm and cuobjdump, from NVIDIA's own Python wheels
    Cuda,
}

pub(super) fn run(command: Command) -> anyhow::Result<Outcome> {
    let Command::Install { toolkit: Toolkit::Cuda, yes, force } = command;
    let folder = install::folder().context("neither XDG_DATA_HOME nor HOME is set")?;
    let nvcc = match install::installed_nvcc(&folder).filter(|_| !force) {
        Some(nvcc) => nvcc,
        None => {
            eprintln!("{}", install::terms(&folder));
            ensure!(yes || agrees()?, "nothing was installed");
            install::install(&folder)?
        }
    };
    println!("nvcc is installed at {}", nvcc.display());
    let toolchains = Toolchains::discover(&CompilerPaths::default());
    install::notes(&nvcc, &toolchains, "CUHIP_NVCC")
        .iter()
        .for_each(|note| eprintln!("note: {note}"));
    Ok(Outcome::Done)
}

fn agrees() -> anyhow::Result<bool> {
    ensure!(std::io::stdin().is_terminal(), "there is no terminal to ask on; add --yes to agree");
    eprint!("Go on? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}
