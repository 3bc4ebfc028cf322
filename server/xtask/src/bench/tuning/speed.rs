//! What the analysis costs: in the wait for a first hover, against a cuhip that has none, and in CPU
//! time for a huge kernel, against its compile.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{amd, instructions, nvidia};
use crate::bench::client::{Client, has_assembly};
use crate::bench::options::{Cuhip, Hip, compiler, existing};
use crate::bench::samples::{Sample, samples_in};
use crate::bench::usage::{cpu_seconds, median};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder of CUDA sources
    #[arg(value_parser = existing)]
    corpus: PathBuf,
    #[command(flatten)]
    cuhip: Cuhip,
    /// A cuhip from before the analysis
    #[arg(long, value_name = "PATH", value_parser = existing)]
    peer: PathBuf,
    #[command(flatten)]
    hip: Hip,
    /// How many files to take, evenly spread over the corpus
    #[arg(long, default_value_t = 8)]
    files: usize,
    /// How often each cuhip opens each file, with an empty cache. The quickest time counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// The targets for the huge kernel
    #[arg(long, value_delimiter = ',', default_values = TARGETS)]
    huge: Vec<String>,
}

const TARGETS: [&str; 2] = ["sm_90", "gfx90a"];
const LEAST_INSTRUCTIONS: usize = 50_000;

pub(crate) fn run(options: Options) -> Result<()> {
    let hipcc = options.hip.hipcc()?;
    let (samples, mut ratios) = (samples_in(&options.corpus, &["cu"])?, Vec::new());
    for sample in
        samples.iter().step_by((samples.len() / options.files.max(1)).max(1)).take(options.files)
    {
        let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..options.rounds {
            ours = ours.min(first_hover(&mut options.cuhip.command()?, &hipcc, sample)?);
            theirs = theirs.min(first_hover(&mut Command::new(&options.peer), &hipcc, sample)?);
        }
        if ours.is_finite() && theirs.is_finite() {
            println!("{}: {ours:.3} s against {theirs:.3} s", sample.path.display());
            ratios.push(ours / theirs);
        }
    }
    if !ratios.is_empty() {
        println!(
            "first hover / the peer's: median {:.3} of {} files",
            median(ratios.clone()),
            ratios.len()
        );
    }
    options.huge.iter().try_for_each(|target| huge_kernel(&options, &hipcc, target))
}

/// The seconds from opening a file to a hover with both vendors' code, or infinity if none comes.
fn first_hover(command: &mut Command, hipcc: &Path, sample: &Sample) -> Result<f64> {
    let cache = tempfile::tempdir()?;
    command.arg("lsp").env("CUHIP_HIPCC", hipcc).env("CUHIP_CACHE_DIR", cache.path());
    let mut client = Client::start(command, json!({"targets": TARGETS}))?;
    let started = Instant::now();
    client.open(&sample.path, &sample.text)?;
    let has_both = |hover: &str| {
        has_assembly(hover) && hover.contains("```nvsass") && hover.contains("```amdgcn")
    };
    let hover = client
        .hover_until(sample.kernels[0].name, |it| has_both(it) || !it.contains("compiling"))?;
    Ok(if has_both(&hover) { started.elapsed().as_secs_f64() } else { f64::INFINITY })
}

/// Both cuhips print the kernel from their caches. All that ours takes more counts as the analysis,
/// nvdisasm's run for the live registers included.
fn huge_kernel(options: &Options, hipcc: &Path, target: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("huge.cu");
    std::fs::write(&file, huge_source())?;
    let mut plain = match target.starts_with("gfx") {
        true => amd::compile(hipcc, target),
        false => nvidia::compile(&compiler("CUHIP_NVCC", "nvcc"), target),
    };
    plain.args(
        target.starts_with("gfx").then_some(["-include", "hip/hip_runtime.h"]).iter().flatten(),
    );
    let compile = cpu_seconds(
        plain.current_dir(&folder).args(["-o", "plain"]).arg(&file).stderr(Stdio::null()),
    )?;

    let asm = |mut command: Command, kernel: &str| {
        command.env("CUHIP_HIPCC", hipcc).env("CUHIP_CACHE_DIR", folder.path().join("cache"));
        command.arg("asm").arg(&file).args([
            "--format=json",
            "--target",
            target,
            "--kernel",
            kernel,
        ]);
        command
    };
    let mut seconds = Vec::new();
    for command in [&|| options.cuhip.command(), &|| Ok(Command::new(&options.peer))]
        as [&dyn Fn() -> Result<Command>; 2]
    {
        // This fills the cache with the whole file's listing, and analyses only the small kernel.
        ensure!(asm(command()?, "small").output()?.status.success(), "the kernel did not compile");
        seconds.push(cpu_seconds(asm(command()?, "huge").stdout(Stdio::null()))?);
    }
    let kernels: Vec<Value> =
        serde_json::from_slice(&asm(options.cuhip.command()?, "huge").output()?.stdout)?;
    let (size, loops) =
        (instructions(&kernels[0]).len(), kernels[0]["loops"].as_array().map_or(0, Vec::len));
    ensure!(
        size >= LEAST_INSTRUCTIONS && !kernels[0]["peak"].is_null(),
        "{size} instructions, or no live counts"
    );
    let analysis = seconds[0] - seconds[1];
    println!(
        "{target}: {size} instructions in {loops} loops: analysis {analysis:.2} s / compile {compile:.2} s = {:.3}",
        analysis / compile
    );
    if !target.starts_with("gfx") {
        let mut nvdisasm = Command::new(compiler("CUHIP_NVCC", "nvcc").with_file_name("nvdisasm"));
        nvdisasm.current_dir(&folder).args("-c -plr -lrm narrow plain".split(' '));
        println!(
            "{target}: nvdisasm -plr alone takes {:.2} s",
            cpu_seconds(nvdisasm.stdout(Stdio::null()))?
        );
    }
    Ok(())
}

/// Long loops, each with a branch, over values that all stay live. Many short loops would take the
/// compilers minutes, and so make the analysis look cheap.
fn huge_source() -> String {
    let stage = |stage: usize| {
        format!(
            "#pragma unroll 1
            for (int i = threadIdx.x; i < n + {stage}; i += 256) {{
                float w = p[i];
                _Pragma(\"unroll\") for (int r = 1; r < 50; r++)
                    EACH x[j] = x[j] * x[(j + r) % 64] + w;
                if (x[0] > 0) {{ EACH x[j] += p[i + j * 32]; }}
            }}\n"
        )
    };
    format!(
        "#define EACH _Pragma(\"unroll\") for (int j = 0; j < 64; j++)
        __global__ void small(float *p) {{ *p = 1; }}
        __global__ void __launch_bounds__(256) huge(float *p, int n) {{
            float x[64];
            EACH x[j] = p[j * n + threadIdx.x];
            {}
            EACH p[j * n + threadIdx.x] = x[j];
        }}\n",
        String::from_iter((0..16).map(stage))
    )
}
