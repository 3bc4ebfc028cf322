//! Finds the code that a loop of the source became.

use std::collections::BTreeMap;
use std::path::Path;

use crate::listing::{Analysed, Kernel, LoopStatement, Place};
use crate::lsp::scheduler::Compiled;
use crate::syntax::Source;
use crate::wording::count;

/// A loop, named so that another version of its file has it too.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in crate::lsp) enum LoopChoice {
    /// The one with this number among those of a function.
    Written { function: String, ordinal: usize },
    /// The longest of a kernel's deepest.
    Innermost,
}

/// What one kernel has of a loop statement.
pub(in crate::lsp) struct LoopCode<'a> {
    pub(in crate::lsp) code: Analysed<'a>,
    pub(in crate::lsp) instructions: Vec<usize>,
    /// How many loops of the code it became: none if it was unrolled away.
    pub(in crate::lsp) loops: usize,
}

/// A kernel's instructions by their lines in one file, for asking about many loops.
pub(in crate::lsp) struct ByLine<'a> {
    code: Analysed<'a>,
    file: &'a Path,
    lines: BTreeMap<u32, Vec<usize>>,
}

impl<'a> ByLine<'a> {
    pub(in crate::lsp) fn new(code: Analysed<'a>, file: &'a Path) -> ByLine<'a> {
        let mut lines: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (index, instruction) in code.kernel.instructions.iter().enumerate() {
            for place in instruction.places.iter().filter(|place| *place.file == *file) {
                lines.entry(place.line).or_default().push(index);
            }
        }
        ByLine { code, file, lines }
    }

    pub(in crate::lsp) fn iter(&self) -> impl Iterator<Item = (u32, &[usize])> {
        self.lines.iter().map(|(line, indexes)| (*line, &**indexes))
    }

    /// `None` if the kernel has no code of it, or its loops are unknown.
    pub(in crate::lsp) fn loop_code(&self, statement: &LoopStatement) -> Option<LoopCode<'a>> {
        let (code, analysis) = (self.code, self.code.analysis);
        let mut indexes = Vec::from_iter(
            self.lines.range(statement.lines.clone()).flat_map(|(_, it)| it).copied(),
        );
        analysis.loops.as_ref().filter(|_| !indexes.is_empty())?;
        let loops =
            code.loops_of(|place| place.line == statement.line() && *place.file == *self.file);
        if let Some(longest) = loops.first() {
            return Some(LoopCode {
                code,
                instructions: longest.instructions().collect(),
                loops: loops.len(),
            });
        }
        // A loop around it may have several copies in the code, and the fullest stands for them.
        let is_inside =
            |place: &Place| *place.file == *self.file && statement.lines.contains(&place.line);
        let around = |&index: &usize| {
            let mut loops = std::iter::successors(analysis.loop_at(index), |it| {
                Some(&analysis.loops()[it.parent?])
            });
            loops
                .find(|it| !it.is_generated && !it.statement.as_ref().is_some_and(is_inside))
                .map(|it| it.header)
        };
        indexes.sort_by_cached_key(|index| (around(index), *index));
        indexes.dedup();
        let fullest =
            indexes.chunk_by(|one, next| around(one) == around(next)).max_by_key(|it| it.len())?;
        Some(LoopCode { code, instructions: fullest.to_vec(), loops: 0 })
    }
}

impl LoopCode<'_> {
    /// Such as `128 FFMA, 8 LDS.128, 36 spills (200 instructions)`.
    pub(in crate::lsp) fn describe(&self) -> String {
        let (work, size) = (
            self.code.summary(self.instructions.iter().copied()),
            count(self.instructions.len(), "instruction"),
        );
        let space = if work.is_empty() { "" } else { " " };
        match self.loops {
            0 => format!("unrolled away{}{work}", if work.is_empty() { "" } else { ", " }),
            1 => format!("{work}{space}({size})"),
            loops => format!("{work}{space}({size}, the longest of {loops} loops)"),
        }
    }
}

impl LoopChoice {
    /// The innermost loop that holds a line (from 1), with the line of its keyword.
    pub(in crate::lsp) fn around(source: &Source, line: u32) -> Option<(LoopChoice, u32)> {
        let all = LoopStatement::all_in(source);
        let own = all.iter().rfind(|statement| statement.lines.contains(&line))?;
        let function = source.function_at(own.keyword.start)?.qualified_name;
        let ordinal = of_function(source, &all, &function).position(|other| other == own)?;
        Some((LoopChoice::Written { function, ordinal }, own.line()))
    }

    /// The kernel with only this loop's instructions.
    pub(in crate::lsp) fn part_of(&self, compiled: &Compiled, kernel: &Kernel) -> Option<Kernel> {
        let code = compiled.analysed(kernel);
        let LoopChoice::Written { function, ordinal } = self else {
            return Some(code.part("the inner loop", code.inner_loop()?.instructions()));
        };
        let all = LoopStatement::all_in(&compiled.source);
        let statement = of_function(&compiled.source, &all, function).nth(*ordinal)?;
        let found = ByLine::new(code, &compiled.path).loop_code(statement)?;
        Some(code.part(&format!("the loop on line {}", statement.line()), found.instructions))
    }
}

fn of_function<'a>(
    source: &'a Source,
    all: &'a [LoopStatement],
    name: &'a str,
) -> impl Iterator<Item = &'a LoopStatement> {
    all.iter().filter(move |it| {
        source.function_at(it.keyword.start).is_some_and(|it| it.qualified_name == name)
    })
}
