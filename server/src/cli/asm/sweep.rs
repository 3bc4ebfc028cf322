//! `cuhip asm --sweep`: a kernel's figures for each combination of some values.

use std::io::{BufWriter, Write};

use anyhow::{anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::source::Setting;
use super::{Arguments, Format, print};
use crate::cli::Outcome;
use crate::driver::Driver;
use crate::listing::{Analysed, Launch, Target};
use crate::toolchain::{Cancel, CompileError};
use crate::tuning::sweep::{self, Figures, Measured, Row, Sweep};

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    ensure!(
        !crate::artifact::is_built(&arguments.file),
        "--sweep compiles, and so needs a source file"
    );
    ensure!(arguments.kernels.len() <= 1, "--sweep takes one --kernel");
    let Setting { path, project, flags, toolchains } =
        Setting::new(&arguments.file, &arguments.targets, arguments)?;
    let mut targets =
        Driver::new(project.clone(), toolchains.clone(), &path, &[]).targets(&Cancel::default());
    let missing = |target: &Target| toolchains.compiler(target.vendor()).err();
    let has_any = targets.iter().any(|target| missing(target).is_none());
    for (target, missing) in targets.iter().filter_map(|target| Some((target, missing(target)?))) {
        ensure!(has_any && arguments.targets.is_empty(), "{target}: {missing}");
        eprintln!("note: no {} for {target}: {missing}", target.isa());
    }
    targets.retain(|target| missing(target).is_none());

    let (kernel, knobs) = (arguments.kernels.first().map(String::as_str), arguments.sweep.clone());
    let sweep = Sweep::new((project, flags), toolchains.clone(), &path, kernel, knobs)
        .map_err(|it| anyhow!(it))?;
    let variants = sweep.variants();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} compiles")?;
    let bar = ProgressBar::new((variants.len() * targets.len()) as u64).with_style(style);
    let outcomes_of = |variant| {
        let measure = |target| (sweep.measure(variant, target), bar.inc(1)).0;
        targets.par_iter().map(measure).collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = variants.par_iter().map(outcomes_of).collect();
    bar.finish_and_clear();
    let errors =
        Vec::from_iter(outcomes.iter().flatten().filter_map(|outcome| outcome.as_ref().err()));
    let is_rejection = |error: &&CompileError| matches!(error, CompileError::Rejected(_));
    if let Some(error) = errors.first().filter(|_| errors.len() == variants.len() * targets.len())
        && !errors.iter().any(is_rejection)
    {
        bail!("{error}");
    }

    let rows = variants.iter().zip(&outcomes).map(|(variant, all)| {
        let figures =
            all.iter().map(|it| Some(it.as_ref().map(|it| figures(it, arguments.launch()))));
        (&*variant.values, figures.collect())
    });
    let rows: Vec<Row> = rows.collect();
    let mut output = BufWriter::new(std::io::stdout().lock());
    if arguments.format == Format::Json {
        writeln!(output, "{:#}", objects(&sweep.names(), &targets, &rows, arguments))?;
    } else {
        let lines = sweep::table(&sweep.names(), &targets, &rows);
        lines.iter().try_for_each(|(line, _)| writeln!(output, "{line}"))?;
    }
    output.flush()?;
    Ok(if errors.is_empty() { Outcome::Done } else { Outcome::FoundProblems })
}

fn figures(Measured { listing, analyses }: &Measured, launch: Launch) -> Figures<'_> {
    let all = listing.kernels.iter().zip(analyses);
    all.map(|(kernel, analysis)| (Analysed { kernel, analysis }, launch)).collect()
}

/// One object for each kernel, combination and target.
fn objects(names: &[&str], targets: &[Target], rows: &[Row], arguments: &Arguments) -> Value {
    let show_path = print::path_from_here();
    let object = |code: Analysed| {
        let mut report = code.kernel.report(arguments.launch(), true, &show_path);
        report.add(code, &[], &show_path);
        let mut object = json!(report);
        let inner = code
            .inner_loop()
            .and_then(|inner| code.analysis.loops().iter().position(|it| it == inner));
        if let Some(inner) = inner {
            object["inner_loop"] = object["loops"][inner].clone();
        }
        object
            .as_object_mut()
            .into_iter()
            .for_each(|all| all.retain(|key, _| key != "instructions" && key != "hints"));
        object
    };
    let mut all = Vec::new();
    for (values, outcomes) in rows {
        let values = Map::from_iter(
            names.iter().zip(*values).map(|(name, it)| ((*name).to_owned(), json!(it))),
        );
        for (target, outcome) in targets.iter().zip(outcomes.iter().flatten()) {
            let objects = match outcome {
                Ok(kernels) => kernels.iter().map(|&(code, _)| object(code)).collect(),
                Err(error) => vec![json!({"target": target, "error": error.to_string()})],
            };
            for mut object in objects {
                object["sweep"] = Value::Object(values.clone());
                all.push(object);
            }
        }
    }
    Value::Array(all)
}
