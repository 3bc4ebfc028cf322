//! The cost of ten times the file, the findings and the workspace.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Bench, PAUSE, REST, Time, time_diagnostics, time_keystroke};
use crate::bench::client::Client;
use crate::bench::samples::definitions;
use crate::bench::usage::{Process, median, peak_megabytes};
use crate::shell;

const LINES: usize = 10_000;
const FEW_LINES: usize = 500;
const RUNS: usize = 5;
const CHECKS: usize = 3;
const SMALLEST: &str = "#include <cuda_runtime.h>\n__global__ void k(int n) { __shfl(n, n); }\n";

struct Cost {
    open: Time,
    keystroke: Time,
    /// The CPU seconds of the whole check that follows when typing pauses.
    pause: f64,
    megabytes: f64,
    findings: usize,
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    let mut joined = String::new();
    for sample in bench.samples.iter().cycle() {
        if joined.matches('\n').count() >= LINES {
            break;
        }
        joined = joined + &sample.text + "\n";
    }
    println!(
        "\nThe corpus's files joined: open, keystroke, pause and peak memory in a running server"
    );
    let once = compare(bench, &joined, &joined.repeat(10))?;
    println!("  keystroke over open, in the first: {}", once.keystroke.over(once.open));

    let nearest = bench.samples.iter().min_by_key(|it| it.text.lines().count().abs_diff(FEW_LINES));
    println!("\nThe corpus's file that is nearest to {FEW_LINES} lines, and the same joined files");
    compare(bench, &nearest.context("the corpus has no kernel")?.text, &joined)?;

    println!("\nGenerated warp code and calls, with findings on every line");
    compare(bench, &with_findings(300), &with_findings(3000))?;
    workspace(bench)
}

/// One kernel and one host function, each with this many lines.
fn with_findings(lines: usize) -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..lines).map(line).collect::<String>();
    let device = each(&|n| format!("  v += __shfl_sync(0xffffffff, v, (lane + {n}) % 32);\n"));
    let host = each(&|n| format!("  cudaMemcpy(to + {n}, from, 4, cudaMemcpyDefault);\n"));
    format!(
        "#include <cuda_runtime.h>\n\
         __global__ void k(float v) {{\n  int lane = threadIdx.x % 32;\n{device}}}\n\
         void copy(float *to, float *from) {{\n{host}}}\n"
    )
}

/// Gives the cost of the small text.
fn compare(bench: &Bench, small: &str, large: &str) -> Result<Cost> {
    let path = bench.project.path().join("joined.cu");
    let costs = [cost(bench, &path, small)?, cost(bench, &path, large)?];
    for (text, Cost { open, keystroke, pause, megabytes, findings }) in
        [small, large].iter().zip(&costs)
    {
        let size = format!("{} lines, {findings} findings", text.lines().count());
        let pause = pause * 1e3;
        println!("  {size:<30}{open:>24}{keystroke:>24}{pause:>8.2} ms{megabytes:>8.1} MB");
    }
    let [small, large] = costs;
    let (open, keystroke) = (large.open.over(small.open), large.keystroke.over(small.keystroke));
    let memory = large.megabytes / small.megabytes;
    println!("  {:<30}{open:>21}{keystroke:>24}{memory:>22.1}", "ratio");
    Ok(small)
}

/// Another file is opened first, so that the server's start flatters no time. With no targets,
/// nothing is made ready for the compilers in between.
fn cost(bench: &Bench, path: &Path, text: &str) -> Result<Cost> {
    let kernels = definitions(text);
    ensure!(!kernels.is_empty(), "{} has no kernel", path.display());
    let (mut opens, mut keystrokes, mut peaks, mut findings) = (vec![], vec![], vec![], 0);
    let mut pauses = Vec::new();
    for _ in 0..RUNS {
        let settings = json!({"targets": [], "flags": bench.flags});
        let mut client = Client::start(bench.command()?.arg("lsp"), settings)?;
        time_diagnostics(&mut client, |it| it.open(&path.with_file_name("first.cu"), SMALLEST))?;
        client.process.seconds_at_rest(REST)?;
        let (open, found) = time_diagnostics(&mut client, |it| it.open(path, text))?;
        opens.push(open);
        findings = found.len();
        // Each is the median of many keys already.
        if keystrokes.len() < 2 {
            keystrokes.push(time_keystroke(&mut client, kernels[kernels.len() / 2].body)?);
            let before = client.process.seconds()?;
            std::thread::sleep(PAUSE);
            pauses.push(client.process.seconds_at_rest(REST)? - before);
            peaks.push(client.process.peak_megabytes()?);
        }
    }
    let (open, keystroke) = (Time::median(&opens), Time::median(&keystrokes));
    Ok(Cost { open, keystroke, pause: median(pauses), megabytes: median(peaks), findings })
}

fn workspace(bench: &Bench) -> Result<()> {
    println!("\nCopies of the corpus in one project: `cuhip check`, and a new server's first open");
    let mut rows = Vec::new();
    for copies in [1, 10] {
        let root = tempfile::Builder::new().prefix("workspace").tempdir()?;
        std::fs::create_dir(root.path().join(".git"))?;
        for copy in 0..copies {
            let folder = root.path().join(copy.to_string());
            shell::run(Command::new("cp").arg("-al").arg(bench.project.path()).arg(&folder))?;
            std::fs::remove_dir_all(folder.join(".git"))?;
        }
        let (check, check_megabytes) = time_check(bench, root.path())?;
        let sample = &bench.samples[bench.samples.len() / 2];
        let path = root.path().join("0").join(sample.path.strip_prefix(bench.project.path())?);
        let (mut opens, mut megabytes) = (Vec::new(), 0.0);
        for _ in 0..RUNS {
            // With no flags, headers are looked for all over the project.
            let settings = json!({"targets": []});
            let mut client = Client::start(bench.command()?.arg("lsp"), settings)?;
            opens.push(time_diagnostics(&mut client, |it| it.open(&path, &sample.text))?.0);
            megabytes = client.process.peak_megabytes()?;
        }
        let open = Time::median(&opens);
        println!("  {copies:<6}{check:>26}{check_megabytes:>8.1} MB{open:>24}{megabytes:>8.1} MB");
        rows.push((check, check_megabytes, open, megabytes));
    }
    let (one, ten) = (rows[0], rows[1]);
    let (check, open) = (ten.0.over(one.0), ten.2.over(one.2));
    println!("  ratio {check:>23}{:>11.1}{open:>24}{:>11.1}", ten.1 / one.1, ten.3 / one.3);
    Ok(())
}

fn time_check(bench: &Bench, root: &Path) -> Result<(Time, f64)> {
    let this = Process::new(std::process::id());
    let mut command = bench.command()?;
    command.args(["check", "--format=json"]).arg(root);
    let mut times = Vec::new();
    for _ in 0..CHECKS {
        let (start, before) = (Instant::now(), this.children_seconds()?);
        command.output()?;
        let cpu = this.children_seconds()? - before;
        times.push(Time { clock: start.elapsed().as_secs_f64(), cpu });
    }
    Ok((Time::median(&times), peak_megabytes(&mut command)?))
}
