//! The editors, the browser, Node, the Lua linters and the host's build tools.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{apt, cache, conda};
use crate::shell;

/// The plugin's types are checked against this version's.
pub(super) fn neovim() -> Result<PathBuf> {
    Ok(conda::environment("neovim", &["nvim=0.12"])?.join("bin/nvim"))
}

/// The oldest version that the plugin supports.
pub(super) fn neovim_0_11() -> Result<PathBuf> {
    Ok(conda::environment("neovim-0.11", &["nvim=0.11"])?.join("bin/nvim"))
}

pub(super) fn any_neovim() -> Result<PathBuf> {
    on_path_since("nvim", [0, 11]).map_or_else(neovim, Ok)
}

/// The tests know this version's page, so a code-server on `PATH` is not used.
pub(super) fn code_server() -> Result<PathBuf> {
    Ok(conda::environment("code-server", &["code-server=4.114"])?.join("bin/code-server"))
}

pub(super) fn chromium() -> Result<PathBuf> {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let find = || names.into_iter().find_map(|name| which::which(name).ok());
    if find().is_none() {
        // Ubuntu's package has the longer name.
        let package = if apt::candidate("chromium")?.is_some() { names[0] } else { names[1] };
        apt::install(&[package, "fonts-dejavu-core"])?;
    }
    find().context("no chromium is on PATH after its install")
}

/// A program whose package in the distribution has its name.
pub(super) fn packaged(name: &str) -> Result<PathBuf> {
    apt::require(&[(name, name)])?;
    which::which(name).with_context(|| format!("no {name} is on PATH after its install"))
}

/// The folder that holds `node` and `npm`. The tests need a Node that runs TypeScript.
pub(crate) fn node() -> Result<PathBuf> {
    let own = on_path_since("node", [22, 18]).filter(|node| node.with_file_name("npm").exists());
    match own.as_deref().and_then(Path::parent) {
        Some(folder) => Ok(folder.to_owned()),
        None => Ok(conda::environment("node", &["nodejs>=22.18,<23"])?.join("bin")),
    }
}

/// The folder that holds the linters. Their versions are fixed, as their verdicts change.
pub(crate) fn lua_linters() -> Result<PathBuf> {
    let specs = ["stylua=2.5", "selene=0.29", "lua-language-server=3.17"];
    Ok(conda::environment("lua-linters", &specs)?.join("bin"))
}

/// The folder that holds maturin and zig, from their makers' wheels.
pub(crate) fn wheel_builders() -> Result<PathBuf> {
    conda::wheels("wheel-builders", &["maturin==1.17.*", "ziglang==0.15.*"])
}

/// No distribution packages it. It runs for seconds, so it is built with no optimisation.
pub(crate) fn semver_checks() -> Result<PathBuf> {
    const PACKAGE: &str = "cargo-semver-checks@0.51.0";
    let folder = cache::install_once("semver-checks", PACKAGE, |folder| {
        let mut cargo = shell::cargo();
        cargo.args(["install", "--locked", "--debug", PACKAGE, "--root"]).arg(folder);
        shell::run_installer(cargo.env("CARGO_PROFILE_DEV_DEBUG", "false"))
    })?;
    Ok(folder.join("bin/cargo-semver-checks"))
}

fn on_path_since(program: &str, oldest: [u32; 2]) -> Option<PathBuf> {
    let path = which::which(program).ok()?;
    let banner = shell::probe(Command::new(&path).arg("--version"))?;
    let mut numbers = banner.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
    ([numbers.next()?, numbers.next()?] >= oldest).then_some(path)
}
