//! A random sample of the hints that a corpus's kernels get, with their source and code, to judge.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::instructions;
use crate::bench::options::{Cuhip, Hip, existing};
use crate::bench::precision::next_random;
use crate::bench::samples::samples_in;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Folders of CUDA sources
    #[arg(required = true, value_parser = existing)]
    folders: Vec<PathBuf>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 50)]
    count: usize,
    #[command(flatten)]
    cuhip: Cuhip,
    #[command(flatten)]
    hip: Hip,
    /// Flags for every file, with absolute paths
    #[arg(last = true)]
    flags: Vec<String>,
}

/// The opcodes of a line that are printed, the commonest first.
const MOST_OPCODES: usize = 14;

pub(crate) fn run(options: Options) -> Result<()> {
    let hipcc = options.hip.hipcc()?;
    // As in an editor, a line has one hint of a kind, whatever its instantiations and targets.
    let (mut pool, mut kernels) = (BTreeMap::new(), 0);
    for folder in &options.folders {
        for sample in samples_in(folder, &["cu"])? {
            let mut command = options.cuhip.with_hipcc(&hipcc)?;
            command.arg("asm").arg(&sample.path).args([
                "--format=json",
                "--target=sm_90,gfx90a",
                "--",
            ]);
            let all: Vec<Value> =
                serde_json::from_slice(&command.args(&options.flags).output()?.stdout)
                    .unwrap_or_default();
            kernels += all.len();
            for (kernel, hint) in all.iter().flat_map(|it| {
                it["hints"].as_array().into_iter().flatten().map(move |hint| (it, hint))
            }) {
                let key = ["rule", "file", "line"].map(|key| hint[key].to_string());
                pool.entry(key).or_insert_with(|| describe(kernel, hint));
            }
        }
    }
    let mut pool = Vec::from_iter(pool);
    let (mut state, count) = (options.seed, options.count.min(pool.len()));
    for index in 0..count {
        let chosen = index + (next_random(&mut state) % (pool.len() - index) as u64) as usize;
        pool.swap(index, chosen);
    }
    pool[..count].sort();
    let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for (index, ([rule, ..], text)) in pool.iter().enumerate() {
        let (all, drawn) = counts.entry(rule).or_default();
        (*all, *drawn) = (*all + 1, *drawn + usize::from(index < count));
        if index < count {
            println!("## {}. {text}", index + 1);
        }
    }
    println!("\n{count} of {} hints, in {kernels} listings\n   all drawn", pool.len());
    counts.iter().for_each(|(rule, (all, drawn))| println!("{all:>6}{drawn:>6}  {rule}"));
    Ok(())
}

fn describe(kernel: &Value, hint: &Value) -> String {
    let (file, line) =
        (hint["file"].as_str().unwrap_or_default(), super::number(&hint["line"]) as usize);
    let text = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
    let near = (1usize..).zip(text.lines()).filter(|(number, _)| number.abs_diff(line) <= 2);
    let source = near.map(|(number, code)| {
        format!("{} {:.160}\n", if number == line { '>' } else { ' ' }, code.trim())
    });
    let mut opcodes: BTreeMap<&str, usize> = BTreeMap::new();
    for instruction in
        instructions(kernel).iter().filter(|it| it["file"] == file && it["line"] == line)
    {
        let mut words = instruction["text"].as_str().unwrap_or_default().split(' ');
        *opcodes
            .entry(words.find(|word| !word.starts_with('@')).unwrap_or_default())
            .or_default() += 1;
    }
    let mut opcodes = Vec::from_iter(opcodes);
    opcodes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let opcodes = Vec::from_iter(
        opcodes.iter().take(MOST_OPCODES).map(|(opcode, count)| format!("{count} {opcode}")),
    );
    format!(
        "{file}:{line}: {}\n{}  {}",
        hint["message"],
        String::from_iter(source),
        opcodes.join(", ")
    )
}
