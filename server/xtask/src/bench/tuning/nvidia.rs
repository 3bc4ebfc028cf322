//! The oracles for SASS: nvdisasm's control flow graph and live counts, and ptxas's spill figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::{Shape, Tally, instructions, output_of, spilled_bytes};

pub(super) fn compile(nvcc: &Path, target: &str) -> Command {
    let mut command = Command::new(nvcc);
    command.args(["-cubin", "-lineinfo", "-Xptxas=-v", "-arch", target]);
    command
}

pub(super) fn check(
    cubin: &Path,
    log: &str,
    nvcc: &Path,
    kernels: &[Value],
    tally: &mut Tally,
) -> Result<()> {
    let nvdisasm = |flags: &str| {
        let kept = cubin.with_extension(flags.replace([' ', '-'], ""));
        if !kept.exists() {
            let mut command = Command::new(nvcc.with_file_name("nvdisasm"));
            // It counts nothing in a cubin that has a kernel of 255 registers.
            let text = output_of(command.args(flags.split(' ')).arg(cubin)).unwrap_or_default();
            std::fs::write(&kept, text)?;
        }
        anyhow::Ok(std::fs::read_to_string(kept)?)
    };
    let (graphs, counts) = (nvdisasm("-bbcfg")?, nvdisasm("-c -plr -lrm count")?);
    let code = if counts.is_empty() { &nvdisasm("-c")? } else { &counts };
    for kernel in kernels {
        let symbol = kernel["symbol"].as_str().unwrap_or_default();
        let section = code.split_once(&format!(".section\t.text.{symbol},")).map_or("", |it| it.1);
        let section = section.split("//------").next().unwrap_or_default();

        // The callees that stand behind the kernel have graphs of their own.
        let is_inside = |graph: &&str| {
            section.contains(&format!("\n{}:", graph.split('"').next().unwrap_or_default()))
        };
        let loops =
            graphs.split("subgraph \"cluster_").skip(1).filter(is_inside).flat_map(loops_of);
        tally.note_loops("loops: the same as in nvdisasm -bbcfg", kernel, loops.collect());

        let rows = section.lines().filter(|line| line.trim_start().starts_with("/*"));
        let count = |row: &str| {
            Some(row.split_once("// |")?.1.split('|').next()?.trim().parse().unwrap_or(0))
        };
        let ours = instructions(kernel).iter().map(|it| it["live"].as_u64());
        let differing =
            ours.zip(rows.map(count)).filter(|(ours, theirs)| ours.is_none() || ours != theirs);
        if counts.is_empty() {
            let is_known = !kernel["peak"].is_null();
            tally.note(
                "live counts: known where nvdisasm refuses the cubin",
                kernel,
                is_known,
                String::new,
            );
        } else {
            tally.note_equal("live counts: all are nvdisasm's", kernel, differing.count(), 0);
        }

        let report =
            log.split_once(&format!("Function properties for {symbol}\n")).map_or("", |it| it.1);
        let bytes = |unit| report.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
        let stated = [" bytes spill stores", " bytes spill loads"].map(bytes);
        let marked = ["store", "load"].map(|kind| Some(spilled_bytes(kernel, kind)));
        let question = match stated {
            [Some(0), Some(0)] => "spills: none marked where ptxas has none",
            _ => "spills: the marked bytes are ptxas's, stored and loaded",
        };
        tally.note_equal(question, kernel, marked, stated);
    }
    Ok(())
}

/// By the definition: a header dominates a block that no path reaches without it.
fn loops_of(graph: &str) -> Vec<Shape> {
    let (mut sizes, mut edges) = (Vec::<(&str, u64)>::new(), BTreeMap::<&str, Vec<&str>>::new());
    for line in graph.lines() {
        let quoted = Vec::from_iter(line.split('"').skip(1).step_by(2));
        if line.starts_with("[label=") {
            sizes
                .last_mut()
                .into_iter()
                .for_each(|last| last.1 = line.matches(";\\l").count() as u64);
        } else if let (true, [from, to]) = (line.contains(" -> "), &quoted[..]) {
            edges.entry(from).or_default().push(to);
        } else if let (true, [name]) = (line.starts_with('"'), &quoted[..]) {
            sizes.push((name, 0));
        }
    }
    let mut backwards = BTreeMap::<&str, Vec<&str>>::new();
    edges.iter().for_each(|(from, all)| {
        all.iter().for_each(|to| backwards.entry(to).or_default().push(from))
    });
    let Some(&(entry, _)) = sizes.first() else { return Vec::new() };
    let reachable = reach(&edges, vec![entry], "");
    let body_of = |&(header, _): &(&str, u64)| {
        let around = reach(&edges, vec![entry], header);
        let is_dominated = |block: &&str| reachable.contains(block) && !around.contains(block);
        let latches = Vec::from_iter(backwards.get(header)?.iter().copied().filter(is_dominated));
        let body = reach(&backwards, latches.clone(), header).into_iter().filter(is_dominated);
        (!latches.is_empty()).then(|| BTreeSet::from_iter(body.chain([header]).map(str::to_owned)))
    };
    let bodies = Vec::from_iter(sizes.iter().filter_map(body_of));
    let shape = |body: &BTreeSet<String>| {
        let depth = bodies.iter().filter(|other| other.is_superset(body)).count() as u64;
        (depth, sizes.iter().filter(|(name, _)| body.contains(*name)).map(|(_, size)| size).sum())
    };
    bodies.iter().map(shape).collect()
}

fn reach<'a>(
    edges: &BTreeMap<&str, Vec<&'a str>>,
    mut waiting: Vec<&'a str>,
    barrier: &str,
) -> BTreeSet<&'a str> {
    let mut seen = BTreeSet::new();
    while let Some(block) = waiting.pop() {
        if block != barrier && seen.insert(block) {
            waiting.extend(edges.get(block).into_iter().flatten());
        }
    }
    seen
}
