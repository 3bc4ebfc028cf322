//! The live VGPRs and AGPRs of GCN, which no installed tool prints.
//!
//! A register is live where some path has written it and some path reads it before it is written
//! again. As in nvdisasm's count, an instruction's own operands count at that instruction.

use super::flow::Flow;
use super::gcn_lanes::flow_of_lanes;
use super::gcn_operands::Operands;
use super::registers::{RegisterSet, RegisterUse};
use crate::listing::Kernel;

/// A call passes its arguments and results in these, the last of which has the thread's indexes.
const ARGUMENT_REGISTERS: usize = 32;
/// A kernel starts with the thread's indexes in up to this many.
const INDEX_REGISTERS: usize = 3;

/// Registers by their low and high halves, which 16-bit instructions write apart.
type Halves = [RegisterSet; 2];

/// `None` if the code addresses registers by an index.
pub(super) fn of(kernel: &Kernel, flow: &Flow) -> Option<Vec<RegisterUse>> {
    let mut operands: Vec<Operands> =
        kernel.instructions.iter().map(Operands::of).collect::<Option<_>>()?;
    let calls = add_arguments(kernel, flow, &mut operands);
    let mut all = vec![RegisterUse::default(); operands.len()];
    let lanes = &flow_of_lanes(kernel, flow);
    for (block, mut needed) in lanes.blocks.iter().zip(needed_after(lanes, &operands)) {
        for index in block.instructions.clone().rev() {
            all[index].live = whole(needed);
            needed = needed_before(needed, &operands[index]);
        }
    }
    for (block, mut defined) in
        flow.blocks.iter().zip(defined_before(kernel, flow, &operands, &calls))
    {
        for index in block.instructions.clone() {
            let written = whole(operands[index].written);
            let used = written | whole(operands[index].read);
            defined |= calls.binary_search(&index).map_or(written, |_| arguments());
            all[index] = RegisterUse { live: all[index].live & defined | used, written };
        }
    }
    Some(all)
}

/// A call or a return does not name what it passes. That is the first registers, up to the last that
/// its block has written and not read since. Gives the indexes of the calls.
fn add_arguments(kernel: &Kernel, flow: &Flow, operands: &mut [Operands]) -> Vec<usize> {
    let mut calls = Vec::new();
    for block in &flow.blocks {
        let mut unread = RegisterSet::default();
        for index in block.instructions.clone() {
            let text = &kernel.instructions[index].text;
            let is_call = ["s_swappc", "s_swap_pc", "s_call"].iter().any(|it| text.starts_with(it));
            if is_call || text.starts_with("s_setpc") && block.successors.is_empty() {
                let last = ARGUMENT_REGISTERS - 1;
                let highest = unread.iter().take_while(|&number| number < last).last();
                let passed = RegisterSet::range(0..highest.map_or(0, |highest| highest + 1));
                let passed = passed | unread & arguments();
                operands[index].read = [passed; 2];
                calls.extend(is_call.then_some(index));
                unread = RegisterSet::default();
            }
            unread = (unread - whole(operands[index].read)) | whole(operands[index].written);
        }
    }
    calls
}

/// For each block, what some path from its end reads before it writes it.
fn needed_after(flow: &Flow, operands: &[Operands]) -> Vec<Halves> {
    let summary = |instructions: &[Operands]| {
        instructions.iter().rev().fold(Operands::default(), |later, each| Operands {
            read: needed_before(later.read, each),
            written: union(later.written, each.written),
        })
    };
    let blocks = flow.blocks.iter();
    let summaries: Vec<_> = blocks.map(|it| summary(&operands[it.instructions.clone()])).collect();
    let mut after = vec![Halves::default(); flow.blocks.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (number, block) in flow.blocks.iter().enumerate().rev() {
            let before = needed_before(after[number], &summaries[number]);
            for &from in &block.predecessors {
                let more = union(after[from], before);
                has_changed |= std::mem::replace(&mut after[from], more) != more;
            }
        }
    }
    after
}

/// For each block, what some path to its start has written. The compiler reads a register that has
/// no value where any will do, and that must not make it live from the kernel's start.
fn defined_before(
    kernel: &Kernel,
    flow: &Flow,
    operands: &[Operands],
    calls: &[usize],
) -> Vec<RegisterSet> {
    let mut written = vec![RegisterSet::default(); flow.blocks.len()];
    for (block, written) in flow.blocks.iter().zip(&mut written) {
        block.instructions.clone().for_each(|index| *written |= whole(operands[index].written));
    }
    calls.iter().for_each(|&call| written[flow.block_of(call)] |= arguments());
    let is_kernel = kernel.instructions.iter().any(|it| it.text.starts_with("s_endpgm"));
    let mut before = vec![RegisterSet::default(); flow.blocks.len()];
    before[0] = if is_kernel { RegisterSet::range(0..INDEX_REGISTERS) } else { RegisterSet::ALL };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (number, block) in flow.blocks.iter().enumerate() {
            let after = before[number] | written[number];
            for &to in &block.successors {
                has_changed |= !(after - before[to]).is_empty();
                before[to] |= after;
            }
        }
    }
    before
}

fn needed_before(after: Halves, operands: &Operands) -> Halves {
    [0, 1].map(|half| (after[half] - operands.written[half]) | operands.read[half])
}

fn union(one: Halves, other: Halves) -> Halves {
    [one[0] | other[0], one[1] | other[1]]
}

fn whole([low, high]: Halves) -> RegisterSet {
    low | high
}

fn arguments() -> RegisterSet {
    RegisterSet::range(0..ARGUMENT_REGISTERS)
}
