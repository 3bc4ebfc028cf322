//! The assembly view against the plain compiler: is it the same code, and how soon does it come?

pub(super) mod fidelity;
mod plain;
pub(super) mod speed;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use serde_json::json;

use super::client::Client;
use super::options::Comparison;
use super::samples::{Sample, samples_in};

/// What both benchmarks take.
#[derive(clap::Args)]
struct Setting {
    #[command(flatten)]
    comparison: Comparison,
    /// sm_80 or gfx90a, say. The corpus's files of that vendor's dialect are taken
    #[arg(long)]
    target: String,
    /// Flags for every file, with absolute paths
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Setting {
    fn is_amd(&self) -> bool {
        self.target.starts_with("gfx")
    }

    fn samples(&self) -> Result<Vec<Sample>> {
        let mut samples = samples_in(&self.comparison.corpus, &["cu", "hip"])?;
        samples.retain(|sample| sample.text.contains("hip/hip_runtime.h") == self.is_amd());
        Ok(samples)
    }

    /// It leaves `plain.s` or `plain.cubin` in the folder.
    fn plain_compile(&self, file: &Path, folder: &Path) -> Command {
        let mut command = Command::new(&self.comparison.peer);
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
        let mut command = Command::new(self.comparison.peer.with_file_name("nvdisasm"));
        command.current_dir(folder).args(["-c", "plain.cubin"]);
        command
    }

    fn cuhip(&self, cache: &Path) -> Result<Command> {
        let mut command = self.comparison.cuhip.command()?;
        let (used, other) = if self.is_amd() { ("HIPCC", "NVCC") } else { ("NVCC", "HIPCC") };
        command
            .env(format!("CUHIP_{used}"), &self.comparison.peer)
            .env(format!("CUHIP_{other}"), "/none");
        command.env("CUHIP_CACHE_DIR", cache).env("CUHIP_COMPILE_TIMEOUT", "3600");
        Ok(command)
    }

    fn server(&self, target: &str, cache: &Path) -> Result<Client> {
        let settings = json!({"targets": [target], "flags": self.flags});
        Client::start(self.cuhip(cache)?.arg("lsp"), settings)
    }
}
