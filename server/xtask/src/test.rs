//! `cargo xtask test`: the linters, the cargo tests, and the tests in both real editors.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::setup::{self, CHROMIUM, CODE_SERVER, HIPCC, NEOVIM, NEOVIM_0_11, NVCC};
use crate::{demo, docs, quick, root, server, shell, vsix};

#[derive(Args)]
pub(crate) struct Options {
    /// The parts to run; by default all but `quick`, whose tests are among those of `rust`.
    parts: Vec<Part>,
    /// Arguments for `cargo test`, such as a filter.
    #[arg(last = true)]
    filter: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// The Rust tests that need no compiler, editor or browser
    Quick,
    /// The formatters and linters of every language
    Lint,
    /// All Rust tests
    Rust,
    /// Sessions in Neovim, and the demo
    Nvim,
    /// Sessions in VS Code
    Vscode,
}

const FULL_RUN: &[Part] = &[Part::Lint, Part::Rust, Part::Nvim, Part::Vscode];

/// A part that fails does not stop the others, so that one run shows all that is wrong.
pub(crate) fn run(options: Options) -> Result<()> {
    let parts = if options.parts.is_empty() { FULL_RUN } else { &options.parts };
    let mut summary = Vec::new();
    let mut failures = 0;
    for part in parts {
        let name = format!("{part:?}").to_lowercase();
        eprintln!("\n== {name}");
        let start = Instant::now();
        let outcome = match part {
            Part::Quick => quick(&options.filter),
            Part::Lint => lint(),
            Part::Rust => rust(&options.filter),
            Part::Nvim => neovim(),
            Part::Vscode => vscode(),
        };
        failures += usize::from(outcome.is_err());
        let verdict = outcome.map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into());
        summary.push(format!("{name:<7}{:>5} s  {verdict}", start.elapsed().as_secs()));
    }
    eprintln!("\n{}", summary.join("\n"));
    ensure!(failures == 0, "{failures} of {} parts failed", parts.len());
    Ok(())
}

fn lint() -> Result<()> {
    let clippy = ["clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"];
    let outcomes = [
        shell::run(shell::cargo().args(["fmt", "--all", "--check"])),
        shell::run(shell::cargo().args(clippy)),
        docs::run(docs::Options { check: true }),
        lint_fuzz_targets(),
        lint_typescript(),
        lint_lua(),
    ];
    let failures = outcomes.into_iter().filter_map(Result::err).map(|error| format!("{error:#}"));
    let failures: Vec<_> = failures.collect();
    ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(())
}

/// They are a package of their own, which takes the workspace's versions and its checked crates.
fn lint_fuzz_targets() -> Result<()> {
    // libFuzzer is C++, and is built even for a check.
    setup::require_programs(&[("g++", "g++")])?;
    std::fs::copy(root().join("Cargo.lock"), root().join("tests/fuzz/Cargo.lock"))?;
    let cargo = |command| {
        let mut cargo = shell::cargo();
        cargo.args([command, "--manifest-path", "tests/fuzz/Cargo.toml"]);
        cargo
    };
    shell::run(cargo("fmt").arg("--check"))?;
    shell::run(cargo("clippy").args(["--target-dir", "target", "--", "-D", "warnings"]))
}

fn lint_typescript() -> Result<()> {
    vsix::install_packages()?;
    shell::run(vsix::npm()?.args(["run", "lint"]))
}

fn lint_lua() -> Result<()> {
    let linters = setup::lua_linters()?;
    let linter = |name| {
        let mut command = Command::new(linters.join(name));
        command.current_dir(root().join("editors/nvim"));
        command
    };
    shell::run(linter("stylua").args(["--check", "."]))?;
    shell::run(linter("selene").arg("."))?;

    // Neovim's own sources declare the types of its API.
    let print_runtime = ["--clean", "--headless", "+lua io.write(vim.env.VIMRUNTIME)", "+quit"];
    let runtime = shell::probe(Command::new(NEOVIM.path()?).args(print_runtime));
    let scratch = tempfile::tempdir()?;
    let mut checker = linter("lua-language-server");
    checker.env("VIMRUNTIME", runtime.context("Neovim does not start")?);
    checker.args(["--check=.", "--checklevel=Warning"]);
    for (flag, folder) in [("--logpath", "log"), ("--metapath", "meta")] {
        checker.arg(format!("{flag}={}", scratch.path().join(folder).display()));
    }
    shell::run(&mut checker)
}

/// The small programs that a Rust test may run without asking for them.
const FOR_ANY_TEST: &[(&str, &str)] = &[("git", "git"), ("strace", "strace")];

fn quick(filter: &[String]) -> Result<()> {
    setup::require_programs(FOR_ANY_TEST)?;
    quick::run(filter)
}

fn rust(filter: &[String]) -> Result<()> {
    setup::require_programs(FOR_ANY_TEST)?;
    let mut cargo = shell::cargo();
    cargo.args(["test", "--locked", "--workspace", "--no-fail-fast"]).args(filter);
    if filter.is_empty() {
        // The questions about sudo come first, so that the user can leave during the tests.
        cargo.envs(setup::environment(setup::OF_RUST_TESTS)?);
    } else {
        // Each test then calls `xtask tool` for what it uses.
        cargo.env("CUHIP_TEST_XTASK", std::env::current_exe()?);
    }
    run_with_new_cache(&mut cargo)
}

fn neovim() -> Result<()> {
    let server = server::build("dev")?;
    let tools = setup::environment(&[NVCC, HIPCC])?;
    for version in [NEOVIM, NEOVIM_0_11] {
        for session in
            ["test/session.lua", "test/port.lua", "test/workspace.lua", "test/tuning.lua"]
        {
            let mut nvim = Command::new(version.path()?);
            nvim.current_dir(root().join("editors/nvim")).env("CUHIP_TEST_SERVER", &server);
            nvim.args(["--headless", "--clean", "-n", "-l", session]).envs(tools.clone());
            run_with_new_cache(&mut nvim)?;
        }
    }

    let folder = tempfile::tempdir()?;
    let mut demo = demo::neovim(&server, folder.path(), false)?;
    let output = demo.envs(tools).env("CUHIP_CACHE_DIR", folder.path().join("cache")).output()?;
    let printed = [output.stdout, output.stderr].concat();
    let printed = String::from_utf8_lossy(&printed);
    let is_whole = ["hipMalloc", "FFMA", "v_fma"].iter().all(|part| printed.contains(part));
    ensure!(output.status.success() && is_whole, "the demo printed:\n{printed}");
    Ok(())
}

fn vscode() -> Result<()> {
    let tools = setup::environment(&[NVCC, HIPCC, CODE_SERVER, CHROMIUM])?;
    let folder = tempfile::tempdir()?;
    let vsix = folder.path().join("cuhip.vsix");
    let server = server::build("dev")?;
    vsix::pack(&server, &vsix)?;
    let mut npm = vsix::npm()?;
    npm.arg("test").envs(tools).env("CUHIP_TEST_VSIX", vsix).env("CUHIP_TEST_SERVER", server);
    run_with_new_cache(&mut npm)
}

/// No test may pass on what an earlier run compiled, nor fill the user's cache.
fn run_with_new_cache(command: &mut Command) -> Result<()> {
    let cache = tempfile::tempdir()?;
    shell::run(command.env("CUHIP_CACHE_DIR", cache.path()))
}
