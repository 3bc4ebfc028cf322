//! Builds the `cuhip` program for the tasks that run it or pack it.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell;

/// The path of the program, built with this cargo profile.
pub(crate) fn build(profile: &str) -> Result<PathBuf> {
    let mut cargo = shell::cargo();
    cargo.args(["build", "--locked", "--package", "cuhip", "--profile", profile]);
    executable(&mut cargo, "cuhip")
}

/// Runs a build, and gives the program of one of its targets. Only cargo knows where the user's
/// configuration puts it.
pub(crate) fn executable(cargo: &mut Command, target: &str) -> Result<PathBuf> {
    let output =
        cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{target} does not build");
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == target)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo named no program")
}
