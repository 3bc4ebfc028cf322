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

use anyhow::{Context, Result};

pub(crate) use self::apt::require as require_programs;
pub(crate) use self::programs::{lua_linters, node};
use crate::shell;

/// A program that the tests find through an environment variable.
#[derive(Clone, Copy)]
pub(crate) struct Tool {
    variable: &'static str,
    provide: fn() -> Result<PathBuf>,
}

pub(crate) const NVCC: Tool = Tool { variable: "CUHIP_NVCC", provide: cuda::nvcc_12 };
pub(crate) const HIPCC: Tool = Tool { variable: "CUHIP_HIPCC", provide: hip::hipcc_newest };
/// Runs the command that follows it in a system where that hipcc is directly installed.
pub(crate) const IN_ROCM: Tool =
    Tool { variable: "CUHIP_TEST_IN_ROCM", provide: hip::enter_newest };
pub(crate) const ANY_NVCC: Tool = Tool { provide: cuda::any_nvcc, ..NVCC };
pub(crate) const ANY_HIPCC: Tool = Tool { provide: hip::any_hipcc, ..HIPCC };
pub(crate) const NVCC_13: Tool = Tool { variable: "CUHIP_TEST_NVCC13", provide: cuda::nvcc_13 };
pub(crate) const HIPCC_5_2: Tool = Tool { variable: "CUHIP_TEST_HIPCC52", provide: hip::hipcc_5_2 };
pub(crate) const HIPCC_5_7: Tool = Tool { variable: "CUHIP_TEST_HIPCC57", provide: hip::hipcc_5_7 };
/// Only the benchmarks use 6.4.
pub(crate) const HIPCC_6_4: Tool = Tool { variable: "CUHIP_TEST_HIPCC64", provide: hip::hipcc_6_4 };
pub(crate) const IN_HIP_6_4: Tool =
    Tool { variable: "CUHIP_TEST_IN_HIP64", provide: hip::enter_6_4 };
pub(crate) const IN_HIP_5_7: Tool =
    Tool { variable: "CUHIP_TEST_IN_HIP57", provide: hip::enter_5_7 };
pub(crate) const NEOVIM: Tool = Tool { variable: "CUHIP_TEST_NVIM", provide: programs::neovim };
pub(crate) const ANY_NEOVIM: Tool = Tool { provide: programs::any_neovim, ..NEOVIM };
pub(crate) const NEOVIM_0_11: Tool =
    Tool { variable: "CUHIP_TEST_NVIM011", provide: programs::neovim_0_11 };
pub(crate) const CODE_SERVER: Tool =
    Tool { variable: "CUHIP_TEST_CODE_SERVER", provide: programs::code_server };
pub(crate) const CHROMIUM: Tool =
    Tool { variable: "CUHIP_TEST_CHROMIUM", provide: programs::chromium };

const ALL: [Tool; 11] = [
    HIPCC,
    IN_ROCM,
    NVCC,
    NVCC_13,
    HIPCC_5_7,
    HIPCC_5_2,
    IN_HIP_5_7,
    NEOVIM,
    NEOVIM_0_11,
    CODE_SERVER,
    CHROMIUM,
];

/// `cargo xtask env`: installs every tool, and prints the variables for a POSIX shell.
pub(crate) fn print_environment() -> Result<()> {
    for (variable, path) in environment(&ALL)? {
        println!("export {variable}={}", shell::quote(&path.to_string_lossy()));
    }
    Ok(())
}

/// The variable and the path of each of `tools`.
pub(crate) fn environment(tools: &[Tool]) -> Result<Vec<(&'static str, PathBuf)>> {
    tools.iter().map(|tool| Ok((tool.variable, tool.path()?))).collect()
}

impl Tool {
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
