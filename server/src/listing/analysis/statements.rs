//! Finds the source statement of each loop of the code.
//!
//! No compiler records it. The branches that repeat or leave a loop mostly have the line of its
//! head, and nearly all of its instructions come from within its statement.

use super::flow::Flow;
use super::loops::Loop;
use super::sources::{LoopStatement, Sources};
use crate::listing::{Kernel, Place};

/// Parts of the names of the toolkits' functions whose code may have a loop.
const LOOPING_CALLS: [&str; 15] = [
    "atomic",
    "fetch_",
    "printf",
    "assert",
    "memcpy",
    "memset",
    "malloc",
    "sin",
    "cos",
    "tan",
    "fmod",
    "remainder",
    "gamma",
    "sync",
    "wait",
];

pub(super) fn assign(loops: &mut [Loop], kernel: &Kernel, flow: &Flow, sources: &Sources) {
    for number in 0..loops.len() {
        let outer = std::iter::successors(loops[number].parent, |&parent| loops[parent].parent);
        let taken: Vec<Place> = outer.filter_map(|it| loops[it].statement.clone()).collect();
        let search = Search { kernel, body: &loops[number], sources, taken };
        (loops[number].statement, loops[number].is_generated) = search.statement(flow);
    }
}

struct Search<'a> {
    kernel: &'a Kernel,
    body: &'a Loop,
    sources: &'a Sources<'a>,
    /// The statements of the loops around it.
    taken: Vec<Place>,
}

impl Search<'_> {
    /// The statement's place, and whether the statement is known to be no loop.
    fn statement(&self, flow: &Flow) -> (Option<Place>, bool) {
        let branches = self.deciding_branches(flow);
        let mut places = branches.iter().filter_map(|&index| self.place(index));
        let Some(first) = places.next() else { return (None, false) };
        if self.sources.loops_around(first).is_none() {
            return (Some(first.clone()), false);
        }
        let candidates = self.candidates();
        // Its own head decides whether to go round again. An unrolled loop inside may decide too.
        let decides = |(place, statement): &&(Place, LoopStatement)| {
            let mut places = branches.iter().filter_map(|&index| self.place(index));
            places.any(|at| at.file == place.file && statement.head.contains(&at.line))
        };
        let is_free = |(place, _): &&(Place, LoopStatement)| !self.taken.contains(place);
        if let Some((place, _)) = candidates.iter().filter(is_free).find(decides) {
            return (Some(place.clone()), false);
        }
        let own = self.body.instructions().filter(|&index| self.place(index) == Some(first));
        let is_one_line = own.count() * 10 >= self.body.size() * 9;
        let free = candidates.iter().rfind(is_free);
        // Where the optimiser has dropped the head's line, a loop may have only that of its body.
        if is_one_line && (free.is_none() || self.calls_loop(first)) {
            return (Some(first.clone()), true);
        }
        // A compiler may split one loop into two, of which one holds the other.
        (Some(free.or(candidates.last()).map_or(first, |(place, _)| place).clone()), false)
    }

    fn calls_loop(&self, place: &Place) -> bool {
        let tokens = self.sources.code(place).unwrap_or_default();
        let called = tokens.windows(2).filter(|pair| pair[1] == "(");
        let mut names = called.map(|pair| pair[0].to_lowercase());
        names.any(|name| LOOPING_CALLS.iter().any(|part| name.contains(part)))
    }

    /// The loop statements that gave most of the instructions and have code of their head among
    /// them, the outermost first. With none of the latter, all of the former.
    fn candidates(&self) -> Vec<(Place, LoopStatement)> {
        let mut chains: Vec<(&[Place], usize)> = Vec::new();
        for index in self.body.instructions() {
            let chain = &*self.kernel.instructions[index].places;
            match chains.last_mut() {
                Some((last, count)) if std::ptr::eq(*last, chain) => *count += 1,
                _ => chains.push((chain, 1)),
            }
        }
        chains.sort_unstable();
        let mut counted: Vec<(Place, LoopStatement, usize, bool)> = Vec::new();
        for same in chains.chunk_by(|one, next| one.0 == next.0) {
            let count: usize = same.iter().map(|(_, count)| count).sum();
            for place in same[0].0.iter().rev() {
                for statement in self.sources.loops_around(place).unwrap_or_default() {
                    let is_head = statement.head.contains(&place.line);
                    let known =
                        counted.iter_mut().find(|it| it.1 == statement && it.0.file == place.file);
                    match known {
                        Some(known) => (known.2, known.3) = (known.2 + count, known.3 || is_head),
                        None => {
                            let at = Place { file: place.file.clone(), line: statement.line() };
                            counted.push((at, statement, count, is_head));
                        }
                    }
                }
            }
        }
        counted.retain(|(_, _, count, _)| count * 2 > self.body.size());
        if counted.iter().any(|(place, .., has_head)| *has_head && !self.taken.contains(place)) {
            counted.retain(|(.., has_head)| *has_head);
        }
        counted.into_iter().map(|(place, statement, ..)| (place, statement)).collect()
    }

    /// The branches that go back to the header or leave the loop. Those that do both come first.
    fn deciding_branches(&self, flow: &Flow) -> Vec<usize> {
        let header = flow.block_of(self.body.header);
        let blocks =
            self.body.runs.iter().flat_map(|run| flow.block_of(run.start)..flow.block_of(run.end));
        let mut ranked = Vec::new();
        for block in blocks.map(|number| &flow.blocks[number]) {
            let repeats = block.successors.contains(&header);
            let mut starts = block.successors.iter().map(|&to| flow.blocks[to].instructions.start);
            let leaves = starts.any(|start| !self.body.contains(start));
            if repeats || leaves {
                ranked.push((!(repeats && leaves), !leaves, block.instructions.end - 1));
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., index)| index).collect()
    }

    fn place(&self, index: usize) -> Option<&Place> {
        self.kernel.instructions[index].place()
    }
}
