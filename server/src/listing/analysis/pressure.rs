//! How many registers are live along a kernel, and which lines made the values at the peak.

use std::collections::BTreeMap;

use super::flow::Flow;
use super::registers::{RegisterSet, RegisterUse};
use crate::listing::{Kernel, Place};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Pressure {
    /// For each instruction. On AMD these are VGPRs and AGPRs.
    pub live: Vec<u16>,
    /// The first instruction with the most.
    pub peak: usize,
    /// The lines that last wrote the registers that are live at the peak, each with their number,
    /// the most first. A register with no line holds what the kernel started with.
    pub origins: Vec<(Option<Place>, u32)>,
}

impl Pressure {
    pub(super) fn of(kernel: &Kernel, flow: &Flow, registers: &[RegisterUse]) -> Option<Pressure> {
        let registers = Some(registers).filter(|all| all.len() == kernel.instructions.len())?;
        let live: Vec<u16> = registers.iter().map(|each| each.live.len() as u16).collect();
        let most = live.iter().max()?;
        let peak = live.iter().position(|count| count == most)?;
        let mut counts: BTreeMap<Option<&Place>, u32> = BTreeMap::new();
        for (writer, registers) in writers(flow, registers, peak) {
            let place = writer.and_then(|index| kernel.instructions[index].place());
            *counts.entry(place).or_default() += registers.len();
        }
        let mut origins: Vec<_> =
            counts.into_iter().map(|(at, count)| (at.cloned(), count)).collect();
        origins.retain(|(_, count)| *count > 0);
        origins.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        Some(Pressure { live, peak, origins })
    }

    pub fn most(&self) -> u32 {
        self.live[self.peak].into()
    }

    /// The most at any of these instructions.
    pub fn most_at(&self, indexes: impl IntoIterator<Item = usize>) -> Option<u32> {
        indexes.into_iter().map(|index| self.live[index].into()).max()
    }
}

/// One writer for each register that is live at an instruction. Of several, it is the one that comes
/// last in the code: an accumulator belongs to its loop, and not to the line that cleared it.
fn writers(flow: &Flow, registers: &[RegisterUse], at: usize) -> Vec<(Option<usize>, RegisterSet)> {
    let mut found = Vec::new();
    let mut searched = vec![RegisterSet::default(); flow.blocks.len()];
    let mut waiting = vec![(flow.block_of(at), at + 1, registers[at].live)];
    while let Some((number, end, mut wanted)) = waiting.pop() {
        let block = &flow.blocks[number];
        for index in (block.instructions.start..end).rev() {
            let written = wanted & registers[index].written;
            if !written.is_empty() {
                found.push((index, written));
                wanted = wanted - written;
            }
        }
        for &from in &block.predecessors {
            let new = wanted - searched[from];
            if !new.is_empty() {
                searched[from] |= new;
                waiting.push((from, flow.blocks[from].instructions.end, new));
            }
        }
    }
    found.sort_by_key(|(index, _)| std::cmp::Reverse(*index));
    let (mut left, mut writers) = (registers[at].live, Vec::new());
    for (index, written) in found {
        writers.push((Some(index), written & left));
        left = left - written;
    }
    writers.push((None, left));
    writers
}
