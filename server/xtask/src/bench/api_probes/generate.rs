//! Writes the probes from a toolkit's headers. nvcc decides which of them are CUDA.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::compile;
use crate::api_table::cuda::{self, Name};
use crate::api_table::declarations::Declared;
use crate::shell;

/// The ways to write one probe, with `@` for its name. The first that nvcc accepts is kept.
type Spellings = Vec<String>;

const GROUPS_HEADER: &str = "cooperative_groups.h";

/// `T` stands for the parameter of a function's template.
const OPENING: &str = "typedef float T;\n__global__ void kernel(int);\n";

const GROUPS: [&str; 6] = [
    "thread_group",
    "thread_block",
    "grid_group",
    "coalesced_group",
    "thread_block_tile<32>",
    "cluster_group",
];

pub(super) fn write(nvcc: &Path, folder: &Path) -> Result<()> {
    let mut by_header = BTreeMap::<&str, Vec<Spellings>>::new();
    for (text, name) in cuda::read_toolkit(nvcc)? {
        by_header.entry(name.header).or_default().extend(uses(&text, &name));
    }
    let (names, members) = (by_header.values().flatten().count(), members_of_groups(nvcc)?);
    by_header.entry(GROUPS_HEADER).or_default().extend(members);
    std::fs::create_dir_all(folder)?;
    let files = Vec::from_iter(by_header.into_iter().enumerate());
    let kept = files.into_par_iter().map(|(index, (header, probes))| {
        let path = folder.join(header.replace(['/', '.'], "_")).with_extension("cu");
        write_accepted(nvcc, &path, header, index * 100_000, &probes)
    });
    let kept: usize = kept.collect::<Result<Vec<_>>>()?.iter().sum();
    println!("nvcc accepts {kept} probes, of {names} uses of names and the guesses at members");
    Ok(())
}

/// Says how many probes the file has in the end.
fn write_accepted(
    nvcc: &Path,
    path: &Path,
    header: &str,
    first_number: usize,
    probes: &[Spellings],
) -> Result<usize> {
    let spellings = probes.iter().enumerate();
    let spellings = spellings.flat_map(|(probe, all)| all.iter().map(move |text| (probe, text)));
    let mut lines: BTreeMap<usize, (usize, &String)> = (first_number..).zip(spellings).collect();
    let save = |lines: &BTreeMap<usize, (usize, &String)>| {
        let code = lines.iter().map(|(n, (_, text))| text.replace('@', &format!("probe_{n}")));
        let code = Vec::from_iter(code).join("\n");
        std::fs::write(path, format!("{}{OPENING}{code}\n", includes(header)))
    };
    // An error in one of nvcc's passes hides those of the later ones.
    while !lines.is_empty() {
        save(&lines)?;
        let refused = compile::nvcc(nvcc, path)?;
        if refused.is_empty() {
            break;
        }
        lines.retain(|number, _| !refused.contains_key(number));
    }
    let mut seen = BTreeSet::new();
    lines.retain(|_, (probe, _)| seen.insert(*probe));
    save(&lines)?;
    if lines.is_empty() {
        std::fs::remove_file(path)?;
    }
    Ok(lines.len())
}

fn includes(header: &str) -> String {
    let others: &[&str] = match header {
        GROUPS_HEADER => &["cooperative_groups/reduce.h", "cooperative_groups/scan.h"],
        // bfloat16's overloads go by the names of half's functions.
        "cuda_fp16.h" => &["cuda_bf16.h"],
        _ => &[],
    };
    let all = [&["cuda_runtime.h", header], others].concat();
    all.iter().map(|header| format!("#include <{header}>\n")).collect()
}

fn uses(text: &str, name: &Name) -> Vec<Spellings> {
    let on_either_side = |code: String| {
        let mut both = vec![format!("__device__ {code}"), code];
        if name.library != "device" && name.header != "curand_kernel.h" {
            both.reverse();
        }
        both
    };
    let declared = format!("namespace @ {{ using {text}; }}");
    match name.declaration.kind {
        Declared::Namespace | Declared::Header => Vec::new(),
        Declared::Field => {
            let Some((owner, field)) = text.rsplit_once("::") else { return Vec::new() };
            vec![vec![format!("void @({owner}& a) {{ (void)a.{field}; }}")]]
        }
        Declared::Function if name.library == "groups" => vec![calls_with_groups(text)],
        _ if text.contains("::") => vec![vec![declared]],
        Declared::Type => vec![vec![format!("void @({text}* a) {{}}")]],
        Declared::Constant | Declared::Macro => {
            let enumeration = &name.declaration.enumeration;
            let typed = format!("{enumeration} @() {{ return {text}; }}");
            let mut all = vec![on_either_side(format!("auto @() {{ return {text}; }}"))];
            all.extend((!enumeration.is_empty()).then(|| vec![typed]));
            all
        }
        Declared::Function => {
            let all = name.overloads.iter().flat_map(|prototype| calls(text, prototype));
            BTreeSet::from_iter(all).into_iter().map(on_either_side).collect()
        }
    }
}

/// A function that passes its parameters on, and one that leaves out those with defaults.
fn calls(name: &str, prototype: &str) -> Vec<String> {
    let Some((result, list)) = prototype.split_once(&format!(" {name}(")) else {
        return Vec::new();
    };
    // A texture function's result is a trait that only admits some types.
    let result = if result.starts_with("typename __nv") { "void" } else { result };
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from(matches!(letter, '(' | '<')) - i32::from(matches!(letter, ')' | '>'));
        letter == ',' && depth == 0
    };
    let list = list.strip_suffix(')').unwrap_or(list).split(is_separator).map(str::trim);
    let list: Vec<&str> = list.filter(|text| !matches!(*text, "" | "void")).collect();
    let required = list.iter().take_while(|text| !text.contains(" = ")).count();
    let call = |count: usize| {
        let (declared, passed): (Vec<_>, Vec<_>) =
            list[..count].iter().enumerate().map(|(index, text)| parameter(text, index)).unzip();
        format!("{result} @({}) {{ return {name}({}); }}", declared.join(", "), passed.join(", "))
    };
    vec![call(required), call(list.len())]
}

/// A parameter's declaration under a name of our own, and the argument for it.
fn parameter(text: &str, index: usize) -> (String, String) {
    const KEYWORDS: [&str; 6] = ["int", "long", "short", "char", "float", "double"];
    let text = text.split(" = ").next().unwrap_or(text);
    let (start, brackets) = text.split_at(text.find('[').unwrap_or(text.len()));
    let is_named = |(before, last): &(&str, &str)| {
        *before != "const" && !last.ends_with(['*', '&']) && !KEYWORDS.contains(last)
    };
    let (type_name, old) = start.rsplit_once(' ').filter(is_named).unwrap_or((start, ""));
    let name = format!("a{index}");
    let is_kernel = type_name.ends_with("T*") && matches!(old, "func" | "entry");
    (format!("{type_name} {name}{brackets}"), if is_kernel { "kernel".to_owned() } else { name })
}

/// These are templates, whose prototypes do not say what they take.
fn calls_with_groups(name: &str) -> Spellings {
    let group = "cooperative_groups::thread_block_tile<32>";
    let plus = "cooperative_groups::plus<int>()";
    let shapes = ["()", "(g)", "<8>(g)", "(g, n)", &format!("(g, n, {plus})")];
    let call = |shape| format!("__device__ void @({group} g, int n) {{ {name}{shape}; }}");
    shapes.into_iter().map(call).collect()
}

/// Every device function that the header names, tried as a member of each group.
fn members_of_groups(nvcc: &Path) -> Result<Vec<Spellings>> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("groups.cu");
    std::fs::write(&path, format!("#include <{GROUPS_HEADER}>\n"))?;
    let text = shell::probe(Command::new(nvcc).args(["-E", "-arch=sm_90"]).arg(path));
    let text = text.context("nvcc cannot preprocess the cooperative groups")?;
    let (mut names, mut is_reading) = (BTreeSet::new(), false);
    for line in text.lines() {
        if line.starts_with("# ") {
            is_reading = line.contains(&format!("/{GROUPS_HEADER}\""));
        } else if is_reading && line.contains("((device))") {
            let heads = line.split('(').filter_map(|start| start.rsplit(' ').next());
            names.extend(heads.filter(|name| {
                name.starts_with(|first: char| first.is_ascii_lowercase())
                    && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            }));
        }
    }
    let calls = |group: &str, name: &str| {
        let head = format!("__device__ void @(cooperative_groups::{group} g, int n)");
        ["()", "(n)", "(n, n)"].map(|shape| format!("{head} {{ g.{name}{shape}; }}")).to_vec()
    };
    Ok(GROUPS.iter().flat_map(|group| names.iter().map(|name| calls(group, name))).collect())
}
