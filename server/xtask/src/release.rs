//! `cargo xtask release`: every file of a release, with their checksums.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{root, shell, vsix, wheel};

pub(crate) fn run() -> Result<()> {
    let folder = root().join("target/dist");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let wheel::Wheel { path, program } = wheel::build()?;
    fs::copy(&path, folder.join(path.file_name().unwrap_or_default()))?;
    let banner = shell::probe(Command::new(&program).arg("--version"));
    let name = banner.context("the program does not start")?.trim().replace(' ', "-");
    let stem = format!("{name}-{ARCH}-{OS}");
    vsix::pack(&program, &folder.join(format!("{stem}.vsix")))?;

    // For a machine with no pip. Neovim's plugin finds the program at its top.
    let mut tar = shell::in_checkout("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", "--exclude=test", "--file"]);
    tar.arg(folder.join(format!("{stem}.tar.gz"))).arg(format!("--transform=s,^,{name}/,"));
    tar.args(["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "editors/nvim", "--directory"]);
    shell::run(tar.arg(program.with_file_name("")).arg("cuhip"))?;

    // The wheel has shown that the source builds, and a test that the crate holds all of it.
    let scratch = tempfile::tempdir()?;
    let package = ["package", "--locked", "--no-verify", "--package", "cuhip", "--target-dir"];
    shell::run(shell::cargo().args(package).arg(scratch.path()))?;
    let packed = wheel::only_entry(&scratch.path().join("package"), "crate")?;
    fs::copy(packed, folder.join(format!("{name}.crate")))?;

    let mut names = Vec::from_iter(fs::read_dir(&folder)?.flatten().map(|entry| entry.file_name()));
    names.sort();
    let sums = shell::probe(Command::new("sha256sum").args(names).current_dir(&folder));
    let sums = sums.context("sha256sum failed")?;
    fs::write(folder.join("SHA256SUMS"), &sums)?;
    print!("{}:\n{sums}", folder.display());
    Ok(())
}
