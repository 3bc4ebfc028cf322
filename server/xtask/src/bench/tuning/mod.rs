//! The analysis of kernels against the compilers' own account of them.
//!
//! Each file is compiled by the plain compilers, and cuhip reads what they built. The oracles read the
//! same output with none of cuhip's code.

mod amd;
pub(super) mod hints;
mod machine_ir;
mod nvidia;
pub(super) mod speed;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::options::{Cuhip, Hip, compiler, existing};
use super::samples::samples_in;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder of CUDA sources
    #[arg(value_parser = existing)]
    corpus: PathBuf,
    #[command(flatten)]
    cuhip: Cuhip,
    #[command(flatten)]
    hip: Hip,
    /// Where the port and the compilers' output stay for the next run
    #[arg(long, value_name = "DIR")]
    keep: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "sm_90,gfx90a")]
    targets: Vec<String>,
    /// Folders of the corpus to search for headers
    #[arg(long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Hold the kernels to so many registers, so that many of them spill. It needs its own --keep
    #[arg(long, value_name = "N")]
    most_registers: Option<u32>,
}

/// For each question, how many kernels agree and how many were asked.
#[derive(Default)]
struct Tally(BTreeMap<&'static str, (usize, usize)>);

/// A loop as its depth and its number of instructions.
type Shape = (u64, u64);

pub(crate) fn run(options: Options) -> Result<()> {
    let (hipcc, nvcc) = (options.hip.hipcc()?, compiler("CUHIP_NVCC", "nvcc"));
    std::fs::create_dir_all(&options.keep)?;
    let keep = options.keep.canonicalize()?;
    let port = keep.join("port");
    if !port.exists() {
        let mut command = options.cuhip.with_hipcc(&hipcc)?;
        command.arg("port").arg(&options.corpus).arg("--out").arg(&port).stderr(Stdio::null());
        ensure!(command.status()?.success(), "the corpus could not be ported");
    }
    let samples = samples_in(&options.corpus, &["cu"])?;
    for target in &options.targets {
        let mut tally = Tally::default();
        for sample in &samples {
            let relative = sample.path.strip_prefix(&options.corpus)?;
            let name = relative.display().to_string().replace('/', "_");
            let kept = |extension| keep.join(format!("{name}.{target}.{extension}"));
            let is_amd = target.starts_with("gfx");
            let (root, output) =
                if is_amd { (&port, kept("s")) } else { (&options.corpus, kept("cubin")) };
            let mut command =
                if is_amd { amd::compile(&hipcc, target) } else { nvidia::compile(&nvcc, target) };
            command.args(amd::PRINT_MACHINE_IR.iter().filter(|_| is_amd));
            match options.most_registers {
                Some(count) if is_amd => {
                    _ = command.arg("-include").arg(amd::limit_header(&keep, count)?)
                }
                Some(count) => _ = command.arg(format!("-maxrregcount={count}")),
                None => {}
            }
            command.args(options.include.iter().map(|it| format!("-I{}", root.join(it).display())));
            if !kept("log").exists() {
                command.args(["-w", "-std=c++17", "-o"]).arg(&output).arg(root.join(relative));
                std::fs::write(kept("log"), command.output()?.stderr)?;
            }
            if !output.exists() {
                continue;
            }
            let log = String::from_utf8_lossy(&std::fs::read(kept("log"))?).into_owned();
            let read = |file: &Path| analysis(&options.cuhip, file, &keep);
            match is_amd {
                true => amd::check(&output, &log, (&hipcc, target), &read, &mut tally)?,
                false => nvidia::check(&output, &log, &nvcc, &read(&output)?, &mut tally)?,
            }
        }
        println!("{target}");
        for (question, (agree, asked)) in tally.0 {
            println!("  {agree:5} of {asked:5}  {question}");
        }
    }
    Ok(())
}

/// What cuhip says of a built file's kernels.
fn analysis(cuhip: &Cuhip, file: &Path, keep: &Path) -> Result<Vec<Value>> {
    let mut command = cuhip.command()?;
    command.env("CUHIP_CACHE_DIR", keep.join("cache")).arg("asm").arg(file);
    let output =
        command.args(["--kernel", "*", "--format", "json", "--live-registers"]).output()?;
    // A file whose templates are not instantiated has no kernel.
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
}

impl Tally {
    fn note(
        &mut self,
        question: &'static str,
        kernel: &Value,
        agrees: bool,
        how: impl FnOnce() -> String,
    ) {
        let (agree, asked) = self.0.entry(question).or_default();
        (*agree, *asked) = (*agree + usize::from(agrees), *asked + 1);
        if !agrees {
            eprintln!("not so: {question}: {} in {}: {}", kernel["symbol"], kernel["file"], how());
        }
    }

    fn note_equal<T: PartialEq + std::fmt::Debug>(
        &mut self,
        question: &'static str,
        kernel: &Value,
        ours: T,
        theirs: T,
    ) {
        self.note(question, kernel, ours == theirs, || format!("{ours:?} against {theirs:?}"));
    }

    fn note_loops(&mut self, question: &'static str, kernel: &Value, mut theirs: Vec<Shape>) {
        let shape = |each: &Value| {
            let runs = each["runs"].as_array().into_iter().flatten();
            let body = runs.flat_map(|run| {
                &instructions(kernel)[number(&run[0]) as usize..=number(&run[1]) as usize]
            });
            (
                number(&each["depth"]),
                body.filter(|it| !amd::is_branch(it["text"].as_str().unwrap_or_default())).count()
                    as u64,
            )
        };
        let ours = kernel["loops"].as_array().map(|all| {
            let mut shapes = Vec::from_iter(all.iter().map(shape));
            shapes.sort_unstable();
            shapes
        });
        theirs.sort_unstable();
        if !theirs.is_empty() {
            self.note_equal(
                "loops: the same, of the kernels that have any",
                kernel,
                ours.as_ref(),
                Some(&theirs),
            );
        }
        self.note_equal(question, kernel, ours, Some(theirs));
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn instructions(kernel: &Value) -> &[Value] {
    kernel["instructions"].as_array().map_or(&[], Vec::as_slice)
}

/// The bytes for each lane of the spills that cuhip marks, of one kind.
fn spilled_bytes(kernel: &Value, kind: &str) -> u64 {
    let marked = instructions(kernel)
        .iter()
        .filter(|it| it["spill"] == true && it["access"]["kind"] == kind);
    marked.map(|it| number(&it["access"]["bits"]) / 8).sum()
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
