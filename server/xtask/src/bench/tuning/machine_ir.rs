//! Whether any register that cuhip calls dead is read later, by LLVM's own account.
//!
//! The machine IR names what each instruction reads and writes, and each block's successors. From those
//! comes a second liveness, which must lie within cuhip's at every instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Tally, instructions};

/// What the IR has that the assembly has not.
const UNPRINTED: [&str; 10] = [
    "IMPLICIT_DEF",
    "KILL",
    "BUNDLE",
    "CFI_INSTRUCTION",
    "WAVE_BARRIER",
    "SCHED_",
    "SI_MASKED_UNREACHABLE",
    "INLINEASM",
    "ATOMIC_FENCE",
    "IGLP_OPT",
];

type Registers = BTreeSet<String>;

#[derive(Default)]
struct Block {
    successors: Vec<usize>,
    steps: Vec<Step>,
}

struct Step {
    read: Registers,
    written: Registers,
    /// The block that a branch goes to, and whether it always does.
    jump: Option<(usize, bool)>,
    /// An `IMPLICIT_DEF` is not printed, and gives its register no value.
    is_printed: bool,
}

pub(super) fn check(kernel: &Value, log: &str, tally: &mut Tally) {
    let (symbol, code) = (kernel["symbol"].as_str().unwrap_or_default(), instructions(kernel));
    if kernel["peak"].is_null() {
        return;
    }
    let function =
        log.split_once(&format!("# Machine code for function {symbol}:")).map_or("", |it| it.1);
    let needed =
        needed_at_each_instruction(function.split("# End machine code").next().unwrap_or_default());
    // Inline assembly is one step of the IR, whatever it prints.
    let how = || format!("{} against {}", needed.len(), code.len());
    tally.note("machine IR: lines up with the assembly", kernel, needed.len() == code.len(), how);
    if needed.len() == code.len() {
        let lost =
            code.iter().zip(&needed).enumerate().find_map(|(index, (instruction, needed))| {
                let live = expand(instruction["live_registers"].as_str().unwrap_or_default());
                Some((index, &instruction["text"], needed.difference(&live).next()?.clone()))
            });
        tally.note_equal("machine IR: no dead register is read", kernel, lost, None);
    }
}

fn needed_at_each_instruction(function: &str) -> Vec<Registers> {
    let (order, blocks) = read_blocks(function);
    let arguments = function.lines().find(|line| line.starts_with("Function Live Ins:"));
    let (mut needed, mut defined) =
        (BTreeMap::<usize, Registers>::new(), BTreeMap::<usize, Registers>::new());
    defined
        .insert(order.first().copied().unwrap_or(0), registers_in(arguments.unwrap_or_default()));
    loop {
        let (before, mut rows) = ((needed.clone(), defined.clone()), BTreeMap::new());
        for number in order.iter().rev() {
            let block = &blocks[number];
            let mut later: Registers = block
                .successors
                .iter()
                .filter_map(|it| needed.get(it))
                .flatten()
                .cloned()
                .collect();
            let row: &mut Vec<Registers> = rows.entry(number).or_default();
            for step in block.steps.iter().rev() {
                if let Some((target, is_certain)) = step.jump {
                    later.retain(|_| !is_certain);
                    later.extend(needed.get(&target).into_iter().flatten().cloned());
                }
                later.retain(|register| !step.written.contains(register));
                later.extend(step.read.iter().cloned());
                row.push(later.clone());
            }
            needed.insert(*number, later);
        }
        let mut all = Vec::new();
        for number in &order {
            let mut known = defined.get(number).cloned().unwrap_or_default();
            for (step, needed) in blocks[number].steps.iter().zip(rows[number].iter().rev()) {
                known.retain(|register| step.is_printed || !step.written.contains(register));
                all.extend(step.is_printed.then(|| needed & &known));
                known.extend(step.written.iter().filter(|_| step.is_printed).cloned());
            }
            for successor in &blocks[number].successors {
                defined.entry(*successor).or_default().extend(known.iter().cloned());
            }
        }
        if before.0 == needed && before.1 == defined {
            return all;
        }
    }
}

/// The numbers of the blocks in the order of the code, and the blocks.
fn read_blocks(function: &str) -> (Vec<usize>, BTreeMap<usize, Block>) {
    let (mut order, mut blocks) = (Vec::new(), BTreeMap::<usize, Block>::new());
    for line in function.lines() {
        order.extend(line.strip_prefix("bb.").and_then(block_number));
        let Some(block) = order.last().map(|last| blocks.entry(*last).or_default()) else {
            continue;
        };
        if let Some(rest) = line.strip_prefix("  successors:") {
            block.successors = rest.split("%bb.").filter_map(block_number).collect();
        } else if line.starts_with("  ")
            && !["liveins:", "}"].iter().any(|it| line.trim().starts_with(it))
        {
            block.steps.extend(read_step(line));
        }
    }
    (order, blocks)
}

fn block_number(text: &str) -> Option<usize> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn read_step(line: &str) -> Option<Step> {
    let line = line.split(" :: ").next()?.split("debug-location").next()?;
    let (results, operation) = line.split_once(" = ").unwrap_or(("", line));
    let is_printed = !UNPRINTED.iter().any(|name| operation.contains(name));
    if !is_printed && !operation.contains("IMPLICIT_DEF") {
        return None;
    }
    // But for a call's arguments, implicit operands only keep the books of a wider register.
    let is_read = |operand: &&str| {
        !operand.contains("undef ")
            && !operand.contains("implicit-def")
            && (!operand.contains("implicit ") || operation.contains("SI_CALL"))
    };
    let returned = operation
        .split(',')
        .filter(|it| it.contains("implicit-def") && operation.contains("SI_CALL"));
    Some(Step {
        read: operation.split(',').filter(is_read).flat_map(registers_in).collect(),
        written: returned.chain([results]).flat_map(registers_in).collect(),
        jump: operation.split_once("%bb.").filter(|_| operation.contains("BRANCH")).and_then(
            |(opcode, target)| Some((block_number(target)?, opcode.contains("S_BRANCH"))),
        ),
        is_printed,
    })
}

/// `$vgpr2_vgpr3` gives `v2` and `v3`.
fn registers_in(text: &str) -> Registers {
    static REGISTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([va])gpr(\d+)").expect("it is valid"));
    REGISTER.captures_iter(text).map(|found| format!("{}{}", &found[1], &found[2])).collect()
}

/// `v0-v2 a1` gives four names.
fn expand(names: &str) -> Registers {
    let run = |run: &str| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        let (file, numbers) =
            (first[..1].to_owned(), first[1..].parse::<u32>().ok()?..=last[1..].parse().ok()?);
        Some(numbers.map(move |number| format!("{file}{number}")))
    };
    names.split_whitespace().filter_map(run).flatten().collect()
}
