//! The assembly view against the plain compiler: is it the same code, and how soon does it come?

pub(super) mod fidelity;
mod plain;
pub(super) mod speed;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::client::Client;
use super::options::{Cuhip, existing};
use super::samples::{Sample, samples_in};
use crate::setup::{self, Rocm};

/// What both benchmarks take.
#[derive(clap::Args)]
struct Arguments {
    /// The folder of sources
    #[arg(value_parser = existing)]
    corpus: PathBuf,
    #[command(flatten)]
    cuhip: Cuhip,
    /// The nvcc or hipcc that cuhip uses, and is measured against
    #[arg(long, value_name = "PATH", value_parser = existing, required_unless_present = "rocm")]
    peer: Option<PathBuf>,
    /// Install this HIP, and take its hipcc as the peer
    #[arg(long, value_name = "VERSION", conflicts_with = "peer")]
    rocm: Option<Rocm>,
    /// sm_80 or gfx90a, say. The corpus's files of that vendor's dialect are taken
    #[arg(long)]
    target: String,
    /// Give the flags to the plain command alone, so that cuhip must find them in the project
    #[arg(long)]
    unconfigured: bool,
    /// Flags for every file, with absolute paths
    #[arg(last = true)]
    flags: Vec<String>,
}

/// The arguments, once the compiler is installed.
struct Setting {
    corpus: PathBuf,
    cuhip: Cuhip,
    peer: PathBuf,
    target: String,
    flags: Vec<String>,
    /// Those that cuhip is given.
    own_flags: Vec<String>,
}

impl Setting {
    fn new(
        Arguments { corpus, cuhip, peer, rocm, target, unconfigured, flags }: Arguments,
    ) -> Result<Setting> {
        ensure!(rocm.is_none() || target.starts_with("gfx"), "--rocm needs one of AMD's targets");
        let peer = rocm.map(Rocm::hipcc).transpose()?.or(peer).context("name a --peer")?;
        let own_flags = if unconfigured { Vec::new() } else { flags.clone() };
        let setting = Setting { corpus, cuhip, peer, target, flags, own_flags };
        if setting.is_amd() {
            println!("HIP {}", setup::hip_version(&mut Command::new(&setting.peer))?);
        }
        Ok(setting)
    }

    fn is_amd(&self) -> bool {
        self.target.starts_with("gfx")
    }

    fn samples(&self) -> Result<Vec<Sample>> {
        let mut samples = samples_in(&self.corpus, &["cu", "hip"])?;
        samples.retain(|sample| sample.text.contains("hip/hip_runtime.h") == self.is_amd());
        Ok(samples)
    }

    /// It leaves `plain.s` or `plain.cubin` in the folder.
    fn plain_compile(&self, file: &Path, folder: &Path) -> Command {
        let mut command = Command::new(&self.peer);
        command
            .current_dir(folder)
            .env("HIP_PLATFORM", "amd")
            .stdout(Stdio::null())
            .args(&self.flags);
        if self.is_amd() {
            command.args(["-x", "hip", "-S", "--cuda-device-only", "-o", "plain.s"]);
            command.arg(format!("--offload-arch={}", self.target));
        } else {
            command.args(["-cubin", "-Xptxas=-v", "-o", "plain.cubin", "-arch", &self.target]);
        }
        command.arg(file);
        command
    }

    fn plain_disassembly(&self, folder: &Path) -> Command {
        let mut command = Command::new(self.peer.with_file_name("nvdisasm"));
        command.current_dir(folder).args(["-c", "plain.cubin"]);
        command
    }

    fn cuhip(&self, cache: &Path) -> Result<Command> {
        let mut command = self.cuhip.command()?;
        let (used, other) = if self.is_amd() { ("HIPCC", "NVCC") } else { ("NVCC", "HIPCC") };
        command.env(format!("CUHIP_{used}"), &self.peer).env(format!("CUHIP_{other}"), "/none");
        command.env("CUHIP_CACHE_DIR", cache).env("CUHIP_COMPILE_TIMEOUT", "3600");
        Ok(command)
    }

    fn server(&self, target: &str, cache: &Path) -> Result<Client> {
        let settings = json!({"targets": [target], "flags": self.own_flags});
        Client::start(self.cuhip(cache)?.arg("lsp"), settings)
    }
}
