//! Installs NVIDIA's own wheels of nvcc for one user.
//!
//! pip or uv does the downloading, so the user's index, proxy and certificates apply.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};

use super::{Toolchains, discover, environment};
use crate::unit::Vendor;

pub const CUDA_VERSION: &str = "13.4";
pub const INSTALLED_MEGABYTES: u32 = 350;

/// Where the wheels go.
pub fn folder() -> Option<PathBuf> {
    Some(environment::user_folder("XDG_DATA_HOME", ".local/share")?.join("cuhip/cuda"))
}

/// The nvcc that [`install`] put into a folder, if it is there.
pub fn installed_nvcc(folder: &Path) -> Option<PathBuf> {
    discover::program(&folder.join("nvidia/cu13/bin/nvcc"))
}

/// What the user must agree to.
pub fn terms(folder: &Path) -> String {
    format!(
        "This downloads NVIDIA's wheels of CUDA {CUDA_VERSION} with pip, and unpacks about \
         {INSTALLED_MEGABYTES} MB into {}. They are not open source, and are no part of cuhip. \
         NVIDIA's licence for the CUDA Toolkit applies: https://docs.nvidia.com/cuda/eula/",
        folder.display()
    )
}

/// What keeps the installed nvcc from being used. `setting` is where the user names a compiler.
pub fn notes(nvcc: &Path, toolchains: &Toolchains, setting: &str) -> Vec<String> {
    let chosen = toolchains.compiler(Vendor::Nvidia).ok().map(|compiler| compiler.path());
    let is_hidden = chosen.and_then(|path| path.canonicalize().ok()) != nvcc.canonicalize().ok();
    let notes = [
        is_hidden.then(|| {
            format!("cuhip finds another nvcc first; set {setting} to this path to use this one")
        }),
        which::which("g++").is_err().then(|| {
            "nvcc needs a C++ compiler; on Debian and Ubuntu, `sudo apt install g++`".to_owned()
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// Replaces the folder only once the new files are complete. Gives the path of nvcc.
pub fn install(folder: &Path) -> anyhow::Result<PathBuf> {
    ensure!(cfg!(target_os = "linux"), "cuhip installs nvcc only on Linux; on Windows, use WSL");
    let parent = folder.parent().context("the folder for nvcc has no parent")?;
    let cannot_write = || format!("cannot write to {}", parent.display());
    fs::create_dir_all(parent).with_context(cannot_write)?;
    let staging = parent.join("cuda.partial");
    let lock = fs::File::create(parent.join("cuda.lock")).with_context(cannot_write)?;
    ensure!(lock.try_lock().is_ok(), "another `cuhip toolchain install` is running");
    // An install that was interrupted left this behind.
    let _ = fs::remove_dir_all(&staging);
    fs::create_dir(&staging).with_context(cannot_write)?;
    let result = download(&staging).and_then(|wheels| {
        if folder.exists() {
            fs::rename(folder, staging.join("old")).with_context(cannot_write)?;
        }
        fs::rename(wheels, folder).with_context(cannot_write)
    });
    let _ = fs::remove_dir_all(&staging);
    result?;
    installed_nvcc(folder).context("the installed nvcc cannot be run")
}

fn download(staging: &Path) -> anyhow::Result<PathBuf> {
    let (installer, wheels) = (find_installer(staging)?, staging.join("wheels"));
    let mut command = Command::new(&installer[0]);
    command.args(&installer[1..]).args(["install", "--only-binary", ":all:", "--target"]);
    command.arg(&wheels).args([
        format!("cuda-toolkit[nvcc,cudart,cccl,nvvm,crt]=={CUDA_VERSION}.*"),
        format!("nvidia-cuda-nvdisasm=={CUDA_VERSION}.*"),
        format!("nvidia-cuda-cuobjdump=={CUDA_VERSION}.*"),
    ]);
    // Python imports from its working folder, which must therefore not be a repository.
    command.current_dir(staging).stdin(Stdio::null()).stdout(std::io::stderr());
    command.envs([("PIP_USER", "0"), ("PIP_REQUIRE_VIRTUALENV", "0")]);
    command.envs([("PIP_DISABLE_PIP_VERSION_CHECK", "1"), ("PIP_ROOT_USER_ACTION", "ignore")]);
    let status = command.status().context("cannot run pip")?;
    ensure!(status.success(), "the download failed, as pip says in its log; nothing was installed");
    ensure!(installed_nvcc(&wheels).is_some(), "NVIDIA's wheels for this machine hold no nvcc");
    Ok(wheels)
}

/// The start of a command that takes pip's arguments.
fn find_installer(staging: &Path) -> anyhow::Result<Vec<OsString>> {
    let works = |program: &Path, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(staging).output();
        output.is_ok_and(|output| output.status.success())
    };
    let pip_of = |python: &Path| vec![python.into(), "-m".into(), "pip".into()];
    let python = discover::on_path("python3");
    if let Some(python) = python.as_ref().filter(|it| works(it, &["-m", "pip", "--version"])) {
        return Ok(pip_of(python));
    }
    if let Some(uv) = discover::on_path("uv") {
        return Ok(vec![uv.into(), "pip".into()]);
    }
    if python.is_some_and(|python| works(&python, &["-m", "venv", "venv"])) {
        return Ok(pip_of(&staging.join("venv/bin/python")));
    }
    bail!(
        "the download needs pip or uv, and neither was found; on Debian and Ubuntu, run \
         `sudo apt install python3-pip g++` and try again"
    )
}
