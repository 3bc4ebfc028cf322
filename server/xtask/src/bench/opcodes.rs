//! The share of a corpus's instructions, by count, whose opcode cuhip explains.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::corpus::files_in;
use super::options::{Cuhip, Hip};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(required = true)]
    corpora: Vec<PathBuf>,
    #[command(flatten)]
    cuhip: Cuhip,
    #[command(flatten)]
    hip: Hip,
    /// How many files with kernels to take from each corpus, at even steps in the order of paths
    #[arg(long, default_value_t = 40)]
    files: usize,
    #[arg(long, value_delimiter = ',', default_value = "sm_90,compute_90,gfx90a")]
    targets: Vec<String>,
    /// Flags for every file, with absolute paths
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Default)]
struct Counts {
    files: usize,
    by_opcode: BTreeMap<String, usize>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let hipcc = options.hip.hipcc()?;
    let mut by_target: BTreeMap<&str, Counts> = BTreeMap::new();
    for corpus in &options.corpora {
        let mut files = files_in(corpus, &["cu"])?;
        files
            .retain(|path| std::fs::read_to_string(path).is_ok_and(|it| it.contains("__global__")));
        for file in files.iter().step_by(files.len().div_ceil(options.files.max(1)).max(1)) {
            let mut command = options.cuhip.with_hipcc(&hipcc)?;
            command.arg("asm").arg(file).args([
                "--format=json",
                "--target",
                &options.targets.join(","),
            ]);
            let output = command.arg("--").args(&options.flags).output()?;
            let kernels: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap_or_default();
            for target in &options.targets {
                let own = kernels.iter().filter(|kernel| kernel["target"] == **target);
                by_target.entry(target).or_default().add_file(own);
            }
        }
    }
    for (target, Counts { files, by_opcode }) in by_target {
        ensure!(files > 0, "no file compiled for {target}");
        let output =
            options.cuhip.command()?.args(["opcode", "--"]).args(by_opcode.keys()).output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0 | 1)), "cuhip failed: {errors}");
        let unknown = errors.lines().filter_map(|line| line.strip_prefix("unknown opcode: "));
        let unknown: Vec<_> = unknown.filter_map(|name| by_opcode.get_key_value(name)).collect();
        let total: usize = by_opcode.values().sum();
        let explained = total - unknown.iter().map(|(_, count)| **count).sum::<usize>();
        println!(
            "{target}: {explained} of {total} instructions in {files} files ({:.2}%), {} opcodes; \
             unknown: {unknown:?}",
            100.0 * explained as f64 / total as f64,
            by_opcode.len(),
        );
    }
    Ok(())
}

impl Counts {
    fn add_file<'a>(&mut self, kernels: impl Iterator<Item = &'a Value>) {
        let instructions = kernels.filter_map(|kernel| kernel["instructions"].as_array()).flatten();
        let mut has_code = false;
        for text in instructions.filter_map(|instruction| instruction["text"].as_str()) {
            let opcode = text.split(' ').find(|word| !word.starts_with(['@', '{'])).unwrap_or(text);
            *self.by_opcode.entry(opcode.to_owned()).or_default() += 1;
            has_code = true;
        }
        self.files += usize::from(has_code);
    }
}
