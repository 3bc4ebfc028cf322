//! The share of a project's kernels that hover with SASS and with GCN, with no configuration.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::client::Client;
use super::options::{Cuhip, Hip, existing};
use super::samples::samples_in;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The projects' folders
    #[arg(required = true, value_parser = existing)]
    projects: Vec<PathBuf>,
    #[command(flatten)]
    cuhip: Cuhip,
    #[command(flatten)]
    hip: Hip,
    /// The most files of each project, at even steps in the order of paths [default: all]
    #[arg(long)]
    files: Option<usize>,
}

/// Each kind of assembly, the tag of its fence, and how its targets' names start.
const KINDS: [(&str, &str, &str); 2] = [("SASS", "```nvsass", "sm_"), ("GCN", "```amdgcn", "gfx")];

/// What the hover says of a kernel for which a compile that succeeded has no code.
const NO_CODE: [&str; 2] = ["nothing instantiates", "made no code for it"];

#[derive(Default)]
struct Counts {
    shown: usize,
    without_code: usize,
    failed: usize,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let hipcc = options.hip.hipcc()?;
    for project in &options.projects {
        let samples = samples_in(project, &["cu", "cuh", "hip", "h", "hpp", "cpp"])?;
        let step = options.files.map_or(1, |most| samples.len().div_ceil(most.max(1)).max(1));
        let mut client = Client::start(options.cuhip.with_hipcc(&hipcc)?.arg("lsp"), json!({}))?;
        let mut counts: [Counts; 2] = Default::default();
        for sample in samples.iter().step_by(step) {
            client.open(&sample.path, &sample.text)?;
            for kernel in &sample.kernels {
                let hover = client.settled_hover(kernel.name)?;
                for ((kind, fence, target), counts) in KINDS.iter().zip(&mut counts) {
                    let about = |it: &&str| {
                        it.starts_with("**")
                            && it.split("**").nth(1).is_some_and(|names| names.contains(target))
                    };
                    let said = Vec::from_iter(hover.split("\n\n").filter(about)).join(" ");
                    let has_row = hover.lines().any(|row| row.starts_with(target));
                    if (hover.contains(fence) || has_row) && !said.contains("stale") {
                        counts.shown += 1;
                        continue;
                    }
                    let has_no_code = NO_CODE.iter().any(|words| said.contains(words));
                    *(if has_no_code { &mut counts.without_code } else { &mut counts.failed }) += 1;
                    let line = sample.text[..kernel.name].lines().count();
                    println!(
                        "no {kind}: {}:{line}: {}",
                        sample.path.display(),
                        said.replace('\n', " ")
                    );
                }
            }
            client.close()?;
        }
        for ((kind, ..), Counts { shown, without_code, failed }) in KINDS.iter().zip(counts) {
            println!(
                "{}, {} of {} files: {kind} for {shown} of {} kernels; {without_code} more have no code",
                project.display(),
                samples.len().div_ceil(step),
                samples.len(),
                shown + failed,
            );
        }
    }
    Ok(())
}
