//! Whole projects: their build files are ported, and then built with the real tools.

mod builds;
mod command;
mod rename;

use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::support::{cuhip, stderr, stdout_of, test_file};

/// A throw-away copy of one of our projects.
fn project(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let from = test_file("fixtures/projects").join(name).join(".");
    stdout_of(Command::new("cp").arg("-R").arg(from).arg(folder.path()));
    folder
}

fn run(folder: impl AsRef<Path>, arguments: &str) -> Output {
    cuhip().args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

/// Runs a port that must succeed, and gives its summary.
fn port(folder: impl AsRef<Path>, arguments: &str) -> String {
    let output = run(folder, &format!("port {arguments}"));
    assert!(output.status.success(), "{}", stderr(&output));
    stderr(&output)
}

fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}
