//! Compares what the language server compiled with the plain command's code, and hovers each kernel.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::plain::{self, Code, Kernels};
use super::{Arguments, Setting};
use crate::bench::client::has_assembly;
use crate::bench::samples::Sample;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Files are taken, those with the most kernels first, until this many kernels are compared
    #[arg(long, default_value_t = 200)]
    kernels: usize,
    /// The most that one file counts towards that
    #[arg(long, default_value_t = 20)]
    per_file: usize,
    #[command(flatten)]
    arguments: Arguments,
}

pub(crate) fn run(Options { kernels, per_file, arguments }: Options) -> Result<()> {
    let setting = Setting::new(arguments)?;
    let mut samples = setting.samples()?;
    samples.sort_by_key(|sample| std::cmp::Reverse(sample.kernels.len()));
    let scratch = tempfile::tempdir()?;
    let [mut files, mut counted, mut compared, mut different, mut instructions] = [0; 5];
    let [mut defined, mut hovered, mut uninstantiated, mut left_out] = [0; 4];
    for sample in &samples {
        if counted >= kernels {
            break;
        }
        let name = sample.path.display();
        let Some(theirs) = plain_kernels(&setting, sample, scratch.path())? else {
            println!("not compiled by the plain command: {name}");
            continue;
        };
        let mut session = setting.server(&setting.target, scratch.path())?;
        session.open(&sample.path, &sample.text)?;
        for kernel in &sample.kernels {
            let hover = session.settled_hover(kernel.name)?;
            match () {
                () if has_assembly(&hover) => hovered += 1,
                () if hover.contains("nothing instantiates") => uninstantiated += 1,
                () if hover.contains("made no code for it") => left_out += 1,
                () => {}
            }
            if !has_assembly(&hover) {
                println!("no assembly: {name}: {}", hover.replace('\n', " "));
            }
        }
        let ours = our_kernels(&setting, sample, scratch.path(), &theirs)?;
        for symbol in theirs.keys().chain(ours.keys().filter(|it| !theirs.contains_key(*it))) {
            if ours.get(symbol) != theirs.get(symbol) {
                different += 1;
                println!(
                    "differs: {name}: {symbol}: {}",
                    difference(ours.get(symbol), theirs.get(symbol))
                );
            }
        }
        instructions += theirs.values().map(|code| code.instructions.len()).sum::<usize>();
        (files, defined) = (files + 1, defined + sample.kernels.len());
        (compared, counted) = (compared + theirs.len(), counted + theirs.len().min(per_file));
    }
    ensure!(compared > 0, "the plain command compiled no kernel");
    println!(
        "{files} files, {compared} kernels, {instructions} instructions: {different} kernels differ"
    );
    println!(
        "{hovered} of {defined} definitions hover with assembly; {uninstantiated} are templates \
         that nothing instantiates, and the compiler leaves out {left_out}"
    );
    Ok(())
}

pub(super) fn plain_kernels(
    setting: &Setting,
    sample: &Sample,
    folder: &Path,
) -> Result<Option<Kernels>> {
    let output = setting.plain_compile(&sample.path, folder).output()?;
    if !output.status.success() {
        return Ok(None);
    }
    if setting.is_amd() {
        return Ok(Some(plain::amd(&std::fs::read_to_string(folder.join("plain.s"))?)));
    }
    let sass = setting.plain_disassembly(folder).output()?.stdout;
    Ok(Some(plain::nvidia(
        &String::from_utf8_lossy(&output.stderr),
        &String::from_utf8_lossy(&sass),
    )))
}

/// The command shares the server's cache, and so prints what the server compiled.
fn our_kernels(
    setting: &Setting,
    sample: &Sample,
    cache: &Path,
    theirs: &Kernels,
) -> Result<Kernels> {
    let mut command = setting.cuhip(cache)?;
    command.arg("asm").arg(&sample.path).args(["--format=json", "--target", &setting.target, "--"]);
    let objects: Vec<Value> =
        serde_json::from_slice(&command.args(&setting.own_flags).output()?.stdout)
            .with_context(|| format!("cuhip printed no JSON for {}", sample.path.display()))?;
    let keys = || theirs.values().take(1).flat_map(|code| code.resources.keys());
    let kernel = |object: &Value| {
        let texts = object["instructions"].as_array()?.iter().filter_map(|it| it["text"].as_str());
        let code = Code {
            instructions: plain::renumbered(texts.map(str::to_owned).collect()),
            resources: keys()
                .filter_map(|&key| Some((key, object["resources"][key].as_u64()?)))
                .collect(),
        };
        Some((plain::anonymous(object["symbol"].as_str()?), code))
    };
    Ok(objects.iter().filter_map(kernel).collect())
}

fn difference(ours: Option<&Code>, theirs: Option<&Code>) -> String {
    let (Some(ours), Some(theirs)) = (ours, theirs) else {
        return format!(
            "only {} has it",
            if ours.is_some() { "cuhip" } else { "the plain command" }
        );
    };
    match ours.instructions.iter().zip(&theirs.instructions).find(|(ours, theirs)| ours != theirs) {
        Some((ours, theirs)) => format!("`{ours}` against `{theirs}`"),
        None if ours.resources == theirs.resources => "one has more instructions".to_owned(),
        None => format!("{:?} against {:?}", ours.resources, theirs.resources),
    }
}
