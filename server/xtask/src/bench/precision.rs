//! Draws warnings at random from corpora, and prints each with its source for someone to judge.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::findings::text;
use super::options::Cuhip;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folders to check. All their warnings are one pool.
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    #[arg(long)]
    seed: u64,
    #[arg(long, default_value_t = 100)]
    count: usize,
    /// Draws from one rule only.
    #[arg(long)]
    rule: Option<String>,
    /// The lines to print on each side of a warning.
    #[arg(long, default_value_t = 3)]
    context: usize,
    #[arg(long, value_name = "X.Y", default_value = "5.7")]
    hip_version: String,
    #[command(flatten)]
    cuhip: Cuhip,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let output = options
        .cuhip
        .command()?
        .args(["check", "--format=json", "--no-hints", "--hip-version", &options.hip_version, "--"])
        .args(&options.folders)
        .output()
        .context("cannot start cuhip")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(matches!(output.status.code(), Some(0 | 1)), "cuhip check failed: {complaint}");
    let mut pool: Vec<Value> = serde_json::from_slice(&output.stdout)?;
    pool.retain(|warning| options.rule.as_ref().is_none_or(|rule| text(warning, "rule") == rule));

    let (mut state, count) = (options.seed, options.count.min(pool.len()));
    for index in 0..count {
        let chosen = index + (next_random(&mut state) % (pool.len() - index) as u64) as usize;
        pool.swap(index, chosen);
    }
    pool[..count].sort_by(|left, right| text(left, "rule").cmp(text(right, "rule")));
    for (index, warning) in pool[..count].iter().enumerate() {
        println!("## {}. {}", index + 1, text(warning, "rule"));
        print_place(warning, options.context)?;
        for related in warning["related"].as_array().into_iter().flatten() {
            print_place(related, 0)?;
        }
    }

    let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for (index, warning) in pool.iter().enumerate() {
        let (all, drawn) = counts.entry(text(warning, "rule")).or_default();
        (*all, *drawn) = (*all + 1, *drawn + usize::from(index < count));
    }
    println!("\n{count} of {} warnings\n   all drawn", pool.len());
    counts.iter().for_each(|(rule, (all, drawn))| println!("{all:>6}{drawn:>6}  {rule}"));
    Ok(())
}

fn print_place(place: &Value, context: usize) -> Result<()> {
    let (path, line) = (text(place, "path"), place["line"].as_u64().unwrap_or(1) as usize);
    println!("{path}:{line}:{}: {}", place["column"], text(place, "message"));
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
    for (number, source) in (1_usize..).zip(String::from_utf8_lossy(&bytes).lines()) {
        if number.abs_diff(line) <= context && !source.trim().is_empty() {
            println!("{} {source:.160}", if number == line { '>' } else { ' ' });
        }
    }
    Ok(())
}

/// SplitMix64. A library's generator may change between versions, and a seed must keep its sample.
pub(super) fn next_random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}
