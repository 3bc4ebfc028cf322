//! Finds the tools that the tests and the demo need, and installs those that are missing.
//!
//! Each tool has a variable. One that is already set is taken as it is, and nothing is installed.

mod apt;
mod cache;
mod conda;
mod cuda;
mod hip;
mod programs;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

pub(crate) use self::apt::require as require_programs;
pub(crate) use self::hip::{Rocm, version_of as hip_version};
pub(crate) use self::programs::{lua_linters, node, semver_checks, wheel_builders};
use crate::shell;

/// A program that the tests find through an environment variable.
#[derive(Clone, Copy)]
pub(crate) struct Tool {
    variable: &'static str,
    provide: fn() -> Result<PathBuf>,
    /// For a tool that leads to a HIP: the arguments that make it run hipcc.
    to_hipcc: Option<&'static [&'static str]>,
}

pub(crate) const NVCC: Tool = Tool::new("CUHIP_NVCC", cuda::nvcc_12);
pub(crate) const ANY_NVCC: Tool = Tool { provide: cuda::any_nvcc, ..NVCC };
pub(crate) const HIPCC: Tool = Tool::hipcc("CUHIP_HIPCC", || Rocm::Newest.hipcc());
pub(crate) const ANY_HIPCC: Tool = Tool::new(HIPCC.variable, hip::any_hipcc);
pub(crate) const NEOVIM: Tool = Tool::new("CUHIP_TEST_NVIM", programs::neovim);
pub(crate) const ANY_NEOVIM: Tool = Tool { provide: programs::any_neovim, ..NEOVIM };
pub(crate) const NEOVIM_0_11: Tool = Tool::new("CUHIP_TEST_NVIM011", programs::neovim_0_11);
pub(crate) const CODE_SERVER: Tool = Tool::new("CUHIP_TEST_CODE_SERVER", programs::code_server);
pub(crate) const CHROMIUM: Tool = Tool::new("CUHIP_TEST_CHROMIUM", programs::chromium);

/// What `support::tool` can ask for in `tests/it`.
pub(crate) const OF_RUST_TESTS: &[Tool] = &[
    HIPCC,
    Tool::hip_system("CUHIP_TEST_IN_ROCM", || Rocm::Newest.enter()),
    Tool::hipcc("CUHIP_TEST_HIPCC57", || Rocm::Hip57.hipcc()),
    Tool::hip_system("CUHIP_TEST_IN_HIP57", || Rocm::Hip57.enter()),
    Tool::hipcc("CUHIP_TEST_HIPCC52", hip::hipcc_5_2),
    NVCC,
    Tool::new("CUHIP_TEST_NVCC13", cuda::nvcc_13),
    Tool::new("CUHIP_TEST_CXX", || programs::packaged("g++")),
    Tool::new("CUHIP_TEST_MAKE", || programs::packaged("make")),
    Tool::new("CUHIP_TEST_CMAKE", || programs::packaged("cmake")),
    NEOVIM,
    CHROMIUM,
];

/// `cargo xtask env`: installs every tool, and prints the variables for a POSIX shell.
pub(crate) fn print_environment() -> Result<()> {
    for (variable, path) in environment(&[OF_RUST_TESTS, &[NEOVIM_0_11, CODE_SERVER]].concat())? {
        println!("export {variable}={}", shell::quote(&path.to_string_lossy()));
    }
    Ok(())
}

/// `cargo xtask tool`: a test calls this when it first needs a tool.
pub(crate) fn print_path(variable: &str) -> Result<()> {
    let tool = OF_RUST_TESTS.iter().find(|tool| tool.variable == variable);
    let tool = tool.with_context(|| format!("{variable} names no tool of the Rust tests"))?;
    println!("{}", tool.announced_path()?.display());
    Ok(())
}

/// The variable and the path of each of `tools`.
pub(crate) fn environment(tools: &[Tool]) -> Result<Vec<(&'static str, PathBuf)>> {
    tools.iter().map(|tool| Ok((tool.variable, tool.announced_path()?))).collect()
}

impl Tool {
    const fn new(variable: &'static str, provide: fn() -> Result<PathBuf>) -> Tool {
        Tool { variable, provide, to_hipcc: None }
    }

    const fn hipcc(variable: &'static str, provide: fn() -> Result<PathBuf>) -> Tool {
        Tool { variable, provide, to_hipcc: Some(&[]) }
    }

    /// A program that runs the command after it in a system where a HIP is directly installed.
    const fn hip_system(variable: &'static str, provide: fn() -> Result<PathBuf>) -> Tool {
        Tool { variable, provide, to_hipcc: Some(&["hipcc"]) }
    }

    /// Debian's suites move on, so a run says which HIP it has.
    fn announced_path(self) -> Result<PathBuf> {
        let path = self.path()?;
        if let Some(arguments) = self.to_hipcc {
            let version = hip_version(Command::new(&path).args(arguments))?;
            eprintln!("{} is HIP {version}", self.variable);
        }
        Ok(path)
    }

    pub(crate) fn path(self) -> Result<PathBuf> {
        match env::var_os(self.variable).filter(|value| !value.is_empty()) {
            Some(path) => Ok(path.into()),
            None => (self.provide)()
                .with_context(|| format!("cannot install the tool for {}", self.variable)),
        }
    }
}

/// `PATH` with `folder` at its front.
pub(crate) fn search_path_with(folder: PathBuf) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(std::iter::once(folder).chain(env::split_paths(&path)))?)
}
