//! `cargo xtask wheel`: the program as a Python wheel, for those who have pip and no Rust.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{root, setup, shell};

/// The glibc of RHEL 8. zig links against its symbols, and maturin refuses a program that needs more.
const OLDEST_SYSTEM: &str = "manylinux_2_28";

pub(crate) struct Wheel {
    pub path: PathBuf,
    /// A copy of the program in it.
    pub program: PathBuf,
}

pub(crate) fn run() -> Result<()> {
    println!("{}", build()?.path.display());
    Ok(())
}

pub(crate) fn build() -> Result<Wheel> {
    ensure!(cfg!(target_os = "linux"), "the wheel is built on Linux only");
    let (tools, folder) = (setup::wheel_builders()?, root().join("target/wheel"));
    _ = fs::remove_dir_all(&folder);
    let mut maturin = shell::in_checkout(tools.join("bin/maturin"));
    maturin.env("PYTHONPATH", &tools).args(["build", "--release", "--locked", "--zig"]);
    shell::run_installer(maturin.args(["--compatibility", OLDEST_SYSTEM, "--out"]).arg(&folder))?;
    let path = only_entry(&folder, "whl")?;
    let unpacked = folder.join("unpacked");
    shell::run(Command::new("python3").args(["-m", "zipfile", "-e"]).args([&path, &unpacked]))?;
    let program = only_entry(&unpacked, "data")?.join("scripts/cuhip");
    shell::run(Command::new("chmod").arg("+x").arg(&program))?;
    Ok(Wheel { path, program })
}

pub(crate) fn only_entry(folder: &Path, extension: &str) -> Result<PathBuf> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let found = paths.find(|path| path.extension().is_some_and(|it| it == extension));
    found.with_context(|| format!("{} has no .{extension}", folder.display()))
}
