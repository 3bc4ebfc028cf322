//! The CPU time of a kernel's hover once its file is compiled, against that of compiling the file.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;

use super::client::{Client, has_assembly};
use super::options::{Comparison, Hip};
use super::samples::{Sample, samples_in};
use super::usage::{cpu_seconds, median};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    hip: Hip,
    /// An include folder, from the corpus's own; repeatable
    #[arg(short = 'I')]
    includes: Vec<PathBuf>,
    /// How many files to take, evenly spread over those with a kernel
    #[arg(long, default_value_t = 12)]
    files: usize,
}

const HOVERS: usize = 1000;

pub(crate) fn run(options: Options) -> Result<()> {
    let Comparison { corpus, cuhip, peer } = &options.comparison;
    let flags =
        options.includes.iter().map(|folder| format!("-I{}", corpus.join(folder).display()));
    let flags: Vec<_> = flags.collect();
    let (samples, scratch) = (samples_in(corpus, &["cu"])?, tempfile::tempdir()?);
    let settings = json!({"targets": ["sm_80", "gfx90a"], "nvcc": peer, "flags": flags});
    let mut client = Client::start(cuhip.with_hipcc(&options.hip.hipcc()?)?.arg("lsp"), settings)?;

    let mut shares = Vec::new();
    for sample in samples.iter().step_by((samples.len() / options.files.max(1)).max(1)) {
        let mut nvcc = Command::new(peer);
        nvcc.args(["-cubin", "-arch=sm_80"]).args(&flags).arg(&sample.path).current_dir(&scratch);
        let name = sample.path.strip_prefix(corpus)?.display();
        let compile = cpu_seconds(nvcc.stdout(Stdio::null()).stderr(Stdio::null())).ok();
        let hover = if compile.is_some() { time_hover(&mut client, sample)? } else { None };
        let Some((compile, (cpu, wait))) = compile.zip(hover) else {
            println!("{name}: passed over, as no kernel of it compiles");
            continue;
        };
        shares.push(100.0 * cpu / compile);
        let (cpu, wait) = (cpu * 1e3, wait * 1e3);
        println!(
            "{name}: nvcc {compile:.2} CPU s; hover {cpu:.2} CPU ms, answered in {wait:.2} ms"
        );
    }
    ensure!(!shares.is_empty(), "no file compiled");
    let (count, most) = (shares.len(), shares.iter().copied().fold(0.0, f64::max));
    let median = median(shares);
    println!("a hover over a compile, in {count} files: median {median:.3}%, at most {most:.3}%");
    Ok(())
}

/// The mean CPU seconds and the median wait of a hover on the first kernel that has code.
fn time_hover(client: &mut Client, sample: &Sample) -> Result<Option<(f64, f64)>> {
    client.open(&sample.path, &sample.text)?;
    let mut figures = None;
    for kernel in &sample.kernels {
        if has_assembly(&client.settled_hover(kernel.name)?) {
            let before = client.process.seconds()?;
            let waits = (0..HOVERS).map(|_| client.hover(kernel.name).map(|_| client.wait()));
            let wait = median(waits.collect::<Result<Vec<_>>>()?);
            figures = Some(((client.process.seconds()? - before) / HOVERS as f64, wait));
            break;
        }
    }
    client.close()?;
    Ok(figures)
}
