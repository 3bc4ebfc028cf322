//! Asks a compiler which of a file's probes it refuses.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Remarks, number_of};

pub(super) fn hipcc(hipcc: &Path, file: &Path) -> Result<Remarks> {
    let mut all = Remarks::new();
    // The driver would not go on to the second side after errors on the first.
    for side in ["--cuda-host-only", "--cuda-device-only"] {
        let mut command = Command::new(hipcc);
        command.args(["--offload-arch=gfx90a", side, "-fsyntax-only", "-ferror-limit=0"]);
        command.args(["-fno-spell-checking", "-fno-caret-diagnostics", "-x", "hip"]);
        all.extend(refused(command, file)?);
        if !std::fs::read_to_string(file)?.contains("__device__") {
            break;
        }
    }
    Ok(all)
}

pub(super) fn nvcc(nvcc: &Path, file: &Path) -> Result<Remarks> {
    let mut command = Command::new(nvcc);
    command.args(["-arch=compute_90", "-rdc=true", "--fdevice-syntax-only", "-o", "/dev/null"]);
    command.args(["-Xcudafe", "--error_limit=100000"]);
    command.args(crate::api_table::cuda::flag_for_nccl(nvcc));
    refused(command, file)
}

/// An error in a header belongs to the first probe that its notes lead to. If a compile fails and
/// no probe is to blame, all fail.
fn refused(mut command: Command, file: &Path) -> Result<Remarks> {
    let output = command.args(["-std=c++17", "-w", "-c"]).arg(file).output();
    let output = output.with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let (text, log) = (std::fs::read_to_string(file)?, String::from_utf8_lossy(&output.stderr));
    let numbers: Vec<Option<usize>> = text.lines().map(number_of).collect();
    let path = file.display().to_string();
    let probe_at = |message: &str| {
        // clang writes `FILE:7:`, and nvcc `FILE(7)` or `at line 7 of FILE`.
        let (before, after) = message.split_once(&path)?;
        let in_words = before.strip_suffix(" of ").and_then(|start| start.rsplit(' ').next());
        let line: usize = in_words.or(after.split([':', '(', ')']).nth(1))?.parse().ok()?;
        *numbers.get(line.checked_sub(1)?)?
    };
    let (mut remarks, mut pending, mut first) = (Remarks::new(), None, None);
    for message in log.lines() {
        if let Some((_, error)) = message.split_once("error: ") {
            pending = Some(error);
            first = first.or(pending);
        }
        if let Some((error, number)) = pending.zip(probe_at(message)) {
            remarks.entry(number).or_insert_with(|| error.to_owned());
            pending = None;
        }
    }
    if remarks.is_empty() && !output.status.success() {
        let error = first.unwrap_or("the compile failed");
        remarks.extend(numbers.iter().flatten().map(|&number| (number, error.to_owned())));
    }
    Ok(remarks)
}
