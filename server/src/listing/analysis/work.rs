//! What some instructions do, in a few words: their arithmetic, their accesses and their spills.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::access::{Access, Space};
use super::{Analysed, Loop};
use crate::listing::mix::floating_point_bits;
use crate::listing::{Category, Isa, Place};
use crate::wording::count;

/// The opcodes that a summary names. A lens has room for few.
const MOST_OPCODES: usize = 3;

/// A line's spills at one depth of loops.
pub(crate) struct SpilledLine<'a> {
    pub place: Option<&'a Place>,
    /// The innermost loop around them.
    pub within: Option<&'a Loop>,
    pub count: usize,
}

impl<'a> Analysed<'a> {
    /// Whether an instruction is what a statement is written for: floating-point or matrix arithmetic,
    /// or an access. The rest mostly computes addresses, waits or moves.
    pub fn is_work(self, index: usize) -> bool {
        let (isa, opcode) = (self.kernel.target.isa(), self.kernel.instructions[index].opcode());
        let is_constant = self.analysis.access(index).is_some_and(|it| it.space == Space::Constant);
        match Category::of(isa, opcode) {
            _ if self.analysis.is_spill(index) || is_constant => false,
            Category::Matrix | Category::VectorMemory | Category::SharedMemory => true,
            Category::Vector => {
                floating_point_bits(isa, &self.kernel.instructions[index]).is_some()
            }
            _ => false,
        }
    }

    /// Such as `128 FFMA, 8 LDS.128, 36 spills`. Code with no floating-point work gives its commonest
    /// other operation behind its accesses.
    pub fn summary(self, indexes: impl Iterator<Item = usize> + Clone) -> String {
        let is_spill = |index: &usize| self.analysis.is_spill(*index);
        let (work, mut rest): (Vec<_>, Vec<_>) =
            indexes.clone().filter(|it| !is_spill(it)).partition(|&index| self.is_work(index));
        let (accesses, arithmetic): (Vec<_>, Vec<_>) =
            work.into_iter().partition(|&index| self.analysis.access(index).is_some());
        rest.retain(|&index| {
            let opcode = self.kernel.instructions[index].opcode();
            let category = Category::of(self.kernel.target.isa(), opcode);
            let is_move = opcode.contains("MOV") || opcode.contains("mov");
            arithmetic.is_empty()
                && !is_move
                && matches!(category, Category::Vector | Category::Scalar)
        });
        let [arithmetic, accesses, rest] = [arithmetic, accesses, rest].map(|it| self.opcodes(&it));
        let room = MOST_OPCODES - accesses.len().min(MOST_OPCODES - 1);
        let named = arithmetic
            .iter()
            .take(room)
            .chain(accesses.iter().take(MOST_OPCODES - 1))
            .chain(rest.first());
        let mut parts = Vec::from_iter(named.map(|(opcode, count)| format!("{count} {opcode}")));
        let spills = indexes.filter(is_spill).count();
        parts.extend((spills > 0).then(|| count(spills, "spill")));
        parts.join(", ")
    }

    /// The accesses that are no spills, each with its count, global memory and wide ones first.
    pub fn accesses(self, indexes: impl IntoIterator<Item = usize>) -> Vec<(Access, usize)> {
        let mut counts: BTreeMap<Access, usize> = BTreeMap::new();
        let indexes = indexes.into_iter().filter(|&index| !self.analysis.is_spill(index));
        for access in indexes.filter_map(|index| self.analysis.access(index)) {
            *counts.entry(access).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(access, _)| (access.space, access.kind, Reverse(access.bits)));
        counts
    }

    /// The lines with spills: those of the innermost loops first, and then those with the most.
    pub fn spilled_lines(self) -> Vec<SpilledLine<'a>> {
        let mut lines: BTreeMap<_, SpilledLine> = BTreeMap::new();
        for index in self.all().filter(|&index| self.analysis.is_spill(index)) {
            let (place, within) =
                (self.kernel.instructions[index].place(), self.analysis.loop_at(index));
            let key = (place, self.analysis.depth_at(index));
            lines.entry(key).or_insert(SpilledLine { place, within, count: 0 }).count += 1;
        }
        let mut lines = Vec::from_iter(lines.into_values());
        lines.sort_by_key(|line| Reverse((line.within.map(|it| it.depth), line.count)));
        lines
    }

    /// The short opcodes with their counts, the commonest first.
    fn opcodes(self, indexes: &[usize]) -> Vec<(String, usize)> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for &index in indexes {
            *counts.entry(self.short_opcode(index)).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| Reverse(*count));
        counts
    }

    /// Without the encoding and the modifiers, but for the width of an access.
    fn short_opcode(self, index: usize) -> String {
        let instruction = &self.kernel.instructions[index];
        match (self.kernel.target.isa(), self.analysis.access(index)) {
            (Isa::Ptx, _) => instruction.opcode().to_owned(),
            (Isa::Sass, Some(access)) if access.bits != 32 => {
                format!("{}.{}", instruction.mnemonic(), access.bits)
            }
            _ => {
                instruction.mnemonic().trim_end_matches("_e32").trim_end_matches("_e64").to_owned()
            }
        }
    }
}
