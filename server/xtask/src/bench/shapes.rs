//! How the cost grows with ten times the size, in the shapes of project that tempt a quadratic one.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use wait4::Wait4;

use super::client::Client;
use super::options::Cuhip;
use super::usage::median;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    cuhip: Cuhip,
    /// Only the shapes whose names have this text
    #[arg(long, default_value = "")]
    only: String,
    /// How often each is measured; the median counts
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Writes the projects of full size into this folder, for a profiler, and measures nothing
    #[arg(long, value_name = "DIR")]
    write: Option<std::path::PathBuf>,
}

type Files = Vec<(String, String)>;

/// A name, the full size, and the files of a project of some size. The first is the one typed in.
type Shape = (&'static str, usize, fn(usize) -> Files);

const SHAPES: &[Shape] = &[
    ("chain", 500, |size| headers(size, |at| (at + 1 < size).then_some(at + 1), 1)),
    ("cycle", 500, |size| headers(size, |at| Some((at + 1) % size), 1)),
    ("umbrella", 800, |size| headers(size, |_| None, size)),
    ("folders", 2000, folders),
    ("database", 40_000, database),
    ("macros", 20_000, macros),
    ("makefile", 5000, makefile),
];

const NO_COMPILERS: [(&str, &str); 2] = [("CUHIP_NVCC", "/none"), ("CUHIP_HIPCC", "/none")];

const KEYS: &str = "// typed";

/// A server is at rest when it has used no CPU for this long.
const REST: Duration = Duration::from_millis(30);

pub(crate) fn run(options: Options) -> Result<()> {
    if options.write.is_none() {
        crate::setup::require_programs(&[("time", "time")])?;
        println!("A tenth of the size, the full size, and their ratio. Times are of the CPU.");
        println!("{:<17}{:<29}{:<29}a keystroke, ms", "", "cuhip check, ms", "its peak memory, MB");
    }
    for &(name, size, files) in SHAPES.iter().filter(|shape| shape.0.contains(&options.only)) {
        if let Some(folder) = &options.write {
            write(&folder.join(name), &files(size))?;
            continue;
        }
        let (small, large) = (cost(&options, &files(size / 10))?, cost(&options, &files(size))?);
        let columns = small
            .iter()
            .zip(large)
            .map(|(small, large)| format!("{small:>8.1}{large:>9.1}{:>7.1}x    ", large / small));
        println!("{name:<9}{size:>6}{}", columns.collect::<String>());
    }
    Ok(())
}

/// The check's milliseconds and megabytes, and a keystroke's milliseconds.
fn cost(options: &Options, files: &Files) -> Result<[f64; 3]> {
    let folder = tempfile::tempdir()?;
    write(folder.path(), files)?;
    let mut check = options.cuhip.command()?;
    check.args(["check", "--format=json"]).arg(folder.path());
    let mut checks = Vec::new();
    for _ in 0..options.runs {
        checks.push(seconds_and_megabytes(&check)?);
    }

    let mut client = Client::start(
        options.cuhip.command()?.arg("lsp").envs(NO_COMPILERS),
        json!({"targets": []}),
    )?;
    let (name, text) = &files[0];
    client.open(&folder.path().join(name), text)?;
    client.diagnostics()?;
    let mut keystrokes = Vec::new();
    for at in 0..KEYS.len() {
        let before = client.process.seconds_at_rest(REST)?;
        client.insert(text.len() + at, &KEYS[at..=at])?;
        client.diagnostics()?;
        keystrokes.push(client.process.seconds_at_rest(REST)? - before);
    }
    let of_checks = |part: fn(&(f64, f64)) -> f64| median(checks.iter().map(part));
    Ok([of_checks(|it| it.0) * 1e3, of_checks(|it| it.1), median(keystrokes) * 1e3])
}

/// A child starts with its parent's peak of memory, so GNU time, which is small, starts the check.
fn seconds_and_megabytes(check: &Command) -> Result<(f64, f64)> {
    let peak = tempfile::NamedTempFile::new()?;
    let mut timed = Command::new("time");
    timed.args(["--quiet", "--format=%M", "--output"]).arg(peak.path());
    timed.arg(check.get_program()).args(check.get_args()).envs(NO_COMPILERS);
    let ended = timed.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(matches!(ended.status.code(), Some(0 | 1)), "cuhip check failed");
    let kilobytes: f64 = fs::read_to_string(&peak)?.trim().parse()?;
    Ok(((ended.rusage.utime + ended.rusage.stime).as_secs_f64(), kilobytes * 1024.0 / 1e6))
}

fn write(folder: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(folder.join(".git"))?;
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// A header with a constant, a device function, a kernel and a host function that calls the runtime.
fn header(at: usize, includes: &str) -> String {
    format!(
        "#pragma once\n#include <stdio.h>\n{includes}\
         constexpr int BLOCK_{at} = 128;\n\
         __device__ inline float scale_{at}(float x) {{ return x * {at}; }}\n\
         __global__ void kernel_{at}(float* v) {{ v[threadIdx.x] = scale_{at}(v[threadIdx.x]); }}\n\
         inline void run_{at}(float* v) {{\n  kernel_{at}<<<1, BLOCK_{at}>>>(v);\n  cudaDeviceSynchronize();\n}}\n"
    )
}

fn source(header: &str) -> String {
    format!("#include <cuda_runtime.h>\n#include \"{header}\"\nint main() {{ cudaFree(0); }}\n")
}

/// `next` gives the header that each includes, and `all.cuh` includes the first `listed`.
fn headers(size: usize, next: impl Fn(usize) -> Option<usize>, listed: usize) -> Files {
    let include = |at: usize| format!("#include \"h{at}.cuh\"\n");
    let each = |at| (format!("h{at}.cuh"), header(at, &next(at).map(include).unwrap_or_default()));
    let all = ("all.cuh".into(), (0..listed).map(include).collect());
    (0..size).map(each).chain([all, ("main.cu".into(), source("all.cuh"))]).collect()
}

/// Every second folder has its `common.h` where only a search of the project finds it.
fn folders(size: usize) -> Files {
    let each = |at: usize| {
        let place = if at.is_multiple_of(2) { "" } else { "include/" };
        [
            (format!("f{at}/{place}common.h"), header(at, "")),
            (format!("f{at}/main.cu"), source("common.h")),
        ]
    };
    (0..size).flat_map(each).collect()
}

/// Most files of the database are not in the folder, as where it covers a project's dependencies.
fn database(size: usize) -> Files {
    let entry = |at: usize| {
        let file = format!("lib/{}/s{at}.cu", at % 100);
        json!({"directory": ".", "file": file, "command": format!("nvcc -Iinclude -DN={at} -c {file}")})
    };
    let database =
        ("compile_commands.json".into(), json!(Vec::from_iter((0..size).map(entry))).to_string());
    (0..size / 80)
        .map(|at| (format!("include/h{at}.cuh"), header(at, "")))
        .chain([database])
        .collect()
}

fn macros(size: usize) -> Files {
    let each = |at| format!("#ifndef SIZE_{at}\n#define SIZE_{at}(n) ((n) * {at})\n#endif\n");
    let uses = (0..size)
        .step_by(10)
        .map(|at| format!("void f{at}(void** p) {{ cudaMalloc(p, SIZE_{at}(4)); }}\n"));
    let text = (0..size).map(each).chain(uses).collect::<String>() + &header(0, "");
    vec![("sizes.cuh".into(), text), ("main.cu".into(), source("sizes.cuh"))]
}

fn makefile(size: usize) -> Files {
    let each = |at| format!("FLAGS += -DOPTION_{at} -lineinfo $(EXTRA)\n");
    let rules = (0..size / 10).map(|at| format!("o{at}.o: main.cu\n\tnvcc $(FLAGS) -c $< -o $@\n"));
    vec![
        ("Makefile".into(), (0..size).map(each).chain(rules).collect()),
        ("main.cu".into(), header(0, "")),
    ]
}
