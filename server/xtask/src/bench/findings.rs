//! How the findings on a corpus differ from those of another cuhip.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::options::Comparison;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    comparison: Comparison,
    /// How many places to print of each kind of difference.
    #[arg(long, default_value_t = 3)]
    examples: usize,
    /// Options for both checks, such as `--hip-version 7.2`.
    #[arg(last = true)]
    options: Vec<String>,
}

/// A file, a line, a column and a rule.
type Place = (String, u64, u64, String);

pub(crate) fn run(options: Options) -> Result<()> {
    let old = findings(&mut Command::new(&options.comparison.peer), &options)?;
    let new = findings(&mut options.comparison.cuhip.command()?, &options)?;
    let mut by_kind: BTreeMap<(&str, String), Vec<(&Place, &Value)>> = BTreeMap::new();
    for place in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let (kind, shown) = match (old.get(place), new.get(place)) {
            (Some(old), Some(new)) if old == new => continue,
            (Some(old), Some(new)) if weight(old) == weight(new) => {
                ("says or fixes otherwise".into(), new)
            }
            (Some(old), Some(new)) => (format!("{} became {}", weight(old), weight(new)), new),
            (Some(old), None) => (format!("{} went", weight(old)), old),
            (None, Some(new)) => (format!("{} came", weight(new)), new),
            (None, None) => continue,
        };
        by_kind.entry((&place.3, kind)).or_default().push((place, shown));
    }
    for ((rule, kind), places) in &by_kind {
        println!("{:>6}  {rule}: {kind}", places.len());
        for ((path, line, column, _), finding) in places.iter().take(options.examples) {
            println!("        {path}:{line}:{column}: {}", text(finding, "message"));
        }
    }
    let differing: usize = by_kind.values().map(Vec::len).sum();
    println!("The peer has {} findings and cuhip {}; {differing} differ.", old.len(), new.len());
    Ok(())
}

fn findings(cuhip: &mut Command, options: &Options) -> Result<BTreeMap<Place, Value>> {
    cuhip.current_dir(&options.comparison.corpus).args(["check", "--format=json"]);
    let output = cuhip.args(&options.options).output().context("cannot start cuhip")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(matches!(output.status.code(), Some(0 | 1)), "cuhip check failed: {complaint}");
    let all: Vec<Value> = serde_json::from_slice(&output.stdout)?;
    let number = |finding: &Value, key: &str| finding[key].as_u64().unwrap_or_default();
    let place = |it: &Value| {
        (text(it, "path").into(), number(it, "line"), number(it, "column"), text(it, "rule").into())
    };
    Ok(all.into_iter().map(|finding| (place(&finding), finding)).collect())
}

fn weight(finding: &Value) -> &str {
    if finding["blocks"] == true { "blocker" } else { text(finding, "severity") }
}

pub(super) fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}
