//! `cargo xtask compat`: holds the library's public items against those of the last release.

use std::process::Command;

use anyhow::Result;

use crate::{root, setup, shell};

/// A program that was written against this commit must still build.
const RELEASED: &str = "57842ab";

pub(crate) fn run() -> Result<()> {
    let mut check = Command::new(setup::semver_checks()?);
    check.current_dir(root()).args(["semver-checks", "--package", "cuhip"]);
    // The version number has not moved, and must not excuse a break when it does.
    shell::run(check.args(["--baseline-rev", RELEASED, "--release-type", "minor"]))
}
