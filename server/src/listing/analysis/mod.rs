//! What a tuner asks of a kernel's code: its loops, its register pressure, its spills and its memory
//! accesses.
//!
//! An [`Analysis`] stands beside its [`Kernel`], and names instructions by their indexes. What only
//! a compiler knows comes in as [`Remarks`]. Whatever cannot be told for sure is `None`.

mod access;
mod flow;
mod gcn_lanes;
mod gcn_operands;
mod hints;
mod liveness;
mod loops;
mod pressure;
mod registers;
mod sources;
mod spills;
mod statements;
mod syntax;
mod work;

use std::ops::RangeInclusive;
use std::path::Path;

pub(crate) use access::Access;
pub(crate) use hints::{Hint, hints, is_hint};
pub(crate) use loops::Loop;
pub(crate) use pressure::Pressure;
pub(crate) use registers::RegisterUse;
pub(crate) use sources::{LoopStatement, Sources};

use self::flow::Flow;
use super::{Isa, Kernel, Label, Mix, Place};

/// What a compiler or a disassembler says of a kernel beyond its instructions.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Remarks {
    /// The instructions that the compiler marks as a spill's store or reload.
    pub spills: Option<Vec<usize>>,
    /// nvdisasm's live ranges, with one entry for each instruction.
    pub registers: Option<Vec<RegisterUse>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Analysis {
    /// In the order of the code, each before those inside it. `None` if a jump's target is unknown.
    pub loops: Option<Vec<Loop>>,
    pub pressure: Option<Pressure>,
    /// For each instruction, whether it stores or reloads a spill. `None` if the kernel may spill
    /// and nothing tells where.
    spills: Option<Vec<bool>>,
    accesses: Vec<Option<Access>>,
    /// For each instruction, the index of the innermost loop that holds it.
    innermost: Vec<Option<u32>>,
}

/// A kernel with its analysis.
#[derive(Clone, Copy)]
pub(crate) struct Analysed<'a> {
    pub kernel: &'a Kernel,
    pub analysis: &'a Analysis,
}

impl Analysis {
    pub fn of(kernel: &Kernel, remarks: &Remarks, sources: &Sources) -> Analysis {
        let flow = Flow::of(kernel);
        let mut loops = flow.as_ref().map(loops::find);
        let mut innermost = vec![None; kernel.instructions.len()];
        if let Some((loops, flow)) = loops.as_mut().zip(flow.as_ref()) {
            for (number, each) in (0..).zip(&*loops) {
                each.instructions().for_each(|index| innermost[index] = Some(number));
            }
            statements::assign(loops, kernel, flow, sources);
        }
        let pressure = flow.as_ref().and_then(|flow| match kernel.target.isa() {
            Isa::Gcn => Pressure::of(kernel, flow, &liveness::of(kernel, flow)?),
            Isa::Sass => Pressure::of(kernel, flow, remarks.registers.as_ref()?),
            Isa::Ptx => None,
        });
        let accesses = access::of(kernel);
        let spills = spills::find(kernel, remarks.spills.as_deref(), &accesses);
        Analysis { loops, pressure, spills, accesses, innermost }
    }

    pub fn loops(&self) -> &[Loop] {
        self.loops.as_deref().unwrap_or_default()
    }

    pub fn knows_spills(&self) -> bool {
        self.spills.is_some()
    }

    pub fn is_spill(&self, index: usize) -> bool {
        self.spills.as_ref().is_some_and(|spills| spills[index])
    }

    pub fn access(&self, index: usize) -> Option<Access> {
        self.accesses[index]
    }

    pub fn live(&self, index: usize) -> Option<u32> {
        Some(self.pressure.as_ref()?.live[index].into())
    }

    pub fn loop_at(&self, index: usize) -> Option<&Loop> {
        Some(&self.loops()[self.innermost[index]? as usize])
    }

    /// The number of loops around an instruction.
    pub fn depth_at(&self, index: usize) -> u32 {
        self.loop_at(index).map_or(0, |found| found.depth)
    }
}

impl<'a> Analysed<'a> {
    pub fn all(self) -> std::ops::Range<usize> {
        0..self.kernel.instructions.len()
    }

    /// The instructions that these lines (from 1) gave, the functions inlined there included.
    pub fn indexes_at(self, file: &Path, lines: &RangeInclusive<u32>) -> Vec<usize> {
        let is_there = |&index: &usize| {
            let mut places = self.kernel.instructions[index].places.iter();
            places.any(|at| lines.contains(&at.line) && *at.file == *file)
        };
        self.all().filter(is_there).collect()
    }

    /// The mix of some instructions, with the spills apart.
    pub fn mix(self, indexes: impl IntoIterator<Item = usize>) -> Mix {
        let Analysed { kernel, analysis } = self;
        let (spills, others): (Vec<_>, Vec<_>) =
            indexes.into_iter().partition(|&index| analysis.is_spill(index));
        let others = others.into_iter().map(|index| &kernel.instructions[index]);
        Mix::of(kernel.target.isa(), others).with_spills(spills.len())
    }

    /// The loops that a statement became, the longest first. A compiler that unrolls a loop in part adds
    /// a second for the last iterations.
    pub fn loops_of(self, is_statement: impl Fn(&Place) -> bool) -> Vec<&'a Loop> {
        let loops = self.analysis.loops().iter().filter(|each| !each.is_generated);
        let mut loops =
            Vec::from_iter(loops.filter(|it| it.statement.as_ref().is_some_and(&is_statement)));
        loops.sort_by_key(|each| std::cmp::Reverse(each.size()));
        loops
    }

    /// The kernel with only some of its instructions, for a comparison. The labels keep only their names.
    pub fn part(self, what: &str, indexes: impl IntoIterator<Item = usize>) -> Kernel {
        let Kernel { name, symbol, target, resources, definition, instructions, labels } =
            self.kernel;
        Kernel {
            name: format!("{what} of {name}"),
            symbol: symbol.clone(),
            target: target.clone(),
            resources: *resources,
            definition: definition.clone(),
            instructions: indexes.into_iter().map(|index| instructions[index].clone()).collect(),
            labels: labels
                .iter()
                .map(|label| Label { name: label.name.clone(), before: 0 })
                .collect(),
        }
    }

    /// The loop that most likely takes the time: the longest of the deepest that the source has.
    pub fn inner_loop(self) -> Option<&'a Loop> {
        let loops = self.analysis.loops().iter().filter(|each| !each.is_generated);
        loops.max_by_key(|each| (each.depth, each.size()))
    }
}

/// The registers that are live at each instruction, by name.
pub(crate) fn live_registers(kernel: &Kernel, remarks: &Remarks) -> Option<Vec<String>> {
    let isa = kernel.target.isa();
    let names = |all: &[RegisterUse]| all.iter().map(|each| each.live.names(isa)).collect();
    match isa {
        Isa::Gcn => Some(names(&liveness::of(kernel, &Flow::of(kernel)?)?)),
        _ => remarks.registers.as_deref().map(names),
    }
}

#[cfg(test)]
mod tests;
