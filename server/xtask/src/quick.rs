//! `cargo xtask test quick`: every Rust test that needs no compiler, editor or browser.
//!
//! No list says which those are. Each integration test gets a process of its own, and one that asks
//! for a tool ends that process with [`NEEDS_A_TOOL`].

use std::io::{self, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::{root, server, shell};

/// The status by which Automake's tests say that they were skipped. `tests/it/support.rs` exits
/// with the number that it is given.
const NEEDS_A_TOOL: i32 = 77;

#[derive(PartialEq)]
enum Outcome {
    Passed,
    NeedsATool,
    Failed,
}

pub(crate) fn run(filter: &[String]) -> Result<()> {
    // A test that exits cannot remove its temporary folders.
    let scratch = tempfile::tempdir()?;
    let isolate = |command: &mut Command| {
        command.env("TMPDIR", scratch.path()).env("CUHIP_CACHE_DIR", scratch.path().join("cache"));
        command.envs(["CUHIP_NVCC", "CUHIP_HIPCC"].map(|name| (name, "/not-in-the-quick-tests")));
    };
    let cargo_test = || {
        let mut cargo = shell::cargo();
        cargo.args(["test", "--locked", "--workspace"]);
        cargo
    };
    shell::run(cargo_test().args(["--quiet", "--no-run"]))?;
    let unit_outcomes = [&["--lib", "--bin=xtask"][..], &["--doc"]].map(|targets| {
        let mut cargo = cargo_test();
        isolate(cargo.args(["--quiet", "--no-fail-fast"]).args(targets).args(filter));
        shell::run(&mut cargo)
    });

    let program = server::executable(cargo_test().args(["--no-run", "--test", "it"]), "it")?;
    let filter = filter.iter().filter(|argument| *argument != "--");
    let listed = shell::probe(Command::new(&program).arg("--list").args(filter));
    let listed = listed.context("the integration tests cannot be listed")?;
    let names = listed.lines().filter_map(|line| line.strip_suffix(": test"));
    let outcomes = names.par_bridge().map(|name| {
        let mut test = Command::new(&program);
        isolate(test.args(["--exact", name]).current_dir(root()));
        run_alone(test.env("CUHIP_TEST_SKIP_STATUS", NEEDS_A_TOOL.to_string()))
    });
    let outcomes: Vec<Outcome> = outcomes.collect::<Result<_>>()?;

    let [passed, failed, left] = [Outcome::Passed, Outcome::Failed, Outcome::NeedsATool]
        .map(|wanted| outcomes.iter().filter(|&outcome| *outcome == wanted).count());
    eprintln!("\nintegration tests: {passed} passed, {failed} failed, {left} need a tool");
    ensure!(failed == 0, "{failed} of the integration tests failed");
    unit_outcomes.into_iter().collect()
}

fn run_alone(test: &mut Command) -> Result<Outcome> {
    let output = test.output().with_context(|| format!("cannot start {test:?}"))?;
    let (outcome, shown) = match output.status.code() {
        Some(0) => (Outcome::Passed, b".".to_vec()),
        Some(NEEDS_A_TOOL) => (Outcome::NeedsATool, Vec::new()),
        _ => (Outcome::Failed, [output.stdout, output.stderr].concat()),
    };
    io::stderr().write_all(&shown)?;
    Ok(outcome)
}
