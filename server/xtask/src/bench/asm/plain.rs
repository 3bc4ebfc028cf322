//! Reads the plain commands' output with none of cuhip's code, so that a fault there shows.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

/// In relocatable code nvcc names a static variable after its file, and numbers a shared one.
static RELOCATED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(__nv_static)_\w+?_cu_[0-9a-f]{8}|(\$__\w+)__\d+").expect("the pattern is valid")
});

#[derive(Default, PartialEq, Debug)]
pub(super) struct Code {
    pub instructions: Vec<String>,
    /// By their names in cuhip's JSON.
    pub resources: BTreeMap<&'static str, u64>,
}

pub(super) type Kernels = BTreeMap<String, Code>;

pub(super) fn nvidia(report: &str, sass: &str) -> Kernels {
    let figures = [
        ("registers", " registers"),
        ("shared_bytes", " bytes smem"),
        ("spill_store_bytes", " bytes spill stores"),
        ("spill_load_bytes", " bytes spill loads"),
    ];
    let kernel = |entry: &str| {
        let symbol = entry.split('\'').next()?;
        let entry =
            &entry[..entry.find("Used ").and_then(|at| Some(at + entry[at..].find('\n')?))?];
        let number = |unit| entry.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
        let mut resources =
            BTreeMap::from(figures.map(|(key, unit)| (key, number(unit).unwrap_or(0))));
        let stack = number(" bytes stack frame").max(number(" bytes cumulative stack size"));
        resources.insert("stack_bytes", stack?);
        let section = sass.split_once(&format!(".section\t.text.{symbol},"))?.1;
        let lines =
            section.split("//------").next()?.lines().filter_map(|line| line.split_once("*/"));
        let mut instructions: Vec<String> =
            lines.map(|it| spaced(it.1.trim_end_matches(';'))).collect();
        while instructions.pop_if(|last| last == "NOP").is_some() {}
        instructions.pop_if(|last| last.starts_with("BRA"));
        Some((anonymous(symbol), Code { instructions: renumbered(instructions), resources }))
    };
    report.split("Compiling entry function '").skip(1).filter_map(kernel).collect()
}

pub(super) fn amd(assembly: &str) -> Kernels {
    let figures = [
        ("vgprs", ".vgpr_count:"),
        ("sgprs", ".sgpr_count:"),
        ("agprs", ".agpr_count:"),
        ("shared_bytes", ".group_segment_fixed_size:"),
        ("stack_bytes", ".private_segment_fixed_size:"),
        ("vgpr_spills", ".vgpr_spill_count:"),
        ("sgpr_spills", ".sgpr_spill_count:"),
    ];
    let kernel = |entry: &str| {
        let value = |key| entry.split_once(key)?.1.split_whitespace().next();
        let symbol = value(".symbol:")?.strip_suffix(".kd")?;
        let resources =
            figures.iter().filter_map(|(key, name)| Some((*key, value(name)?.parse().ok()?)));
        let body = assembly.split_once(&format!("\n{symbol}:"))?.1.split(".Lfunc_end").next()?;
        let lines = body.lines().map(|line| spaced(line.split(';').next().unwrap_or_default()));
        let instructions =
            lines.filter(|it| it.starts_with(char::is_alphabetic) && !it.ends_with(':'));
        let instructions = renumbered(instructions.collect());
        Some((symbol.to_owned(), Code { instructions, resources: resources.collect() }))
    };
    let metadata = assembly.split_once("amdhsa.kernels:").map_or("", |(_, rest)| rest);
    metadata.split("\n  - ").filter_map(kernel).collect()
}

/// Numbers the labels in the order of their use. Line information adds labels of its own.
pub(super) fn renumbered(instructions: Vec<String>) -> Vec<String> {
    let mut labels: Vec<String> = Vec::new();
    let mut renumber = |instruction: String| {
        let instruction = RELOCATED.replace_all(&instruction, "$1$2");
        let mut parts = instruction.split(".L");
        let mut result = anonymous(parts.next().unwrap_or_default());
        for part in parts {
            let is_label = ["_x_", "BB", "post_getpc"].iter().any(|start| part.starts_with(start));
            let end = part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len());
            let (label, rest) = part.split_at(if is_label { end } else { 0 });
            let known = labels.iter().position(|known| known == label);
            labels.extend(known.is_none().then(|| label.to_owned()));
            result += &format!(".L{}{}", known.unwrap_or(labels.len() - 1), anonymous(rest));
        }
        result
    };
    instructions.into_iter().map(&mut renumber).collect()
}

/// Removes the names that nvcc makes from a hash of the file's path.
pub(super) fn anonymous(text: &str) -> String {
    let cut = |marker| {
        let at = text.find(marker)?;
        let start = text[..at].trim_end_matches(|c: char| c.is_ascii_digit());
        let rest = text.get(at + text[start.len()..at].parse::<usize>().ok()?..)?;
        Some(format!("{start}{}", anonymous(rest)))
    };
    cut("_GLOBAL__N__").or_else(|| cut("_INTERNAL_")).unwrap_or_else(|| text.to_owned())
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
