//! The natural loops of the control flow, with their nesting.
//!
//! As in LLVM, a loop is a header with all blocks that reach a branch back to it. A cycle with two
//! ways in has no header, and is no loop.

use std::ops::Range;

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::flow::Flow;
use crate::listing::Place;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Loop {
    /// The instruction at which every iteration starts.
    pub header: usize,
    /// Its instructions and those of the loops inside it, in order. Compilers move rare paths away,
    /// so there can be several runs.
    pub runs: Vec<Range<usize>>,
    /// From 1.
    pub depth: u32,
    /// The index of the loop around it.
    pub parent: Option<usize>,
    /// The line of its `for`, `while` or `do`, or else of the statement that it was made for.
    pub statement: Option<Place>,
    /// Whether the source is known to have no such loop: the compiler or a library made it.
    pub is_generated: bool,
}

impl Loop {
    pub fn instructions(&self) -> impl Iterator<Item = usize> + Clone + use<'_> {
        self.runs.iter().cloned().flatten()
    }

    pub fn size(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    pub fn contains(&self, instruction: usize) -> bool {
        self.runs.iter().any(|run| run.contains(&instruction))
    }

    pub fn first(&self) -> usize {
        self.runs.first().map_or(self.header, |run| run.start)
    }

    pub fn last(&self) -> usize {
        self.runs.last().map_or(self.header, |run| run.end - 1)
    }
}

/// In the order of the code, each before those inside it.
pub(super) fn find(flow: &Flow) -> Vec<Loop> {
    let mut bodies = bodies(flow);
    bodies.sort_by_key(|(_, body)| std::cmp::Reverse(body.len()));
    // Each loop's path of first blocks, from the outermost loop in, sorts parents before children.
    let mut innermost: Vec<Option<usize>> = vec![None; flow.blocks.len()];
    let mut paths: Vec<Vec<usize>> = Vec::new();
    for (number, (header, body)) in bodies.iter().enumerate() {
        let outer = innermost[*header].map_or(&[][..], |parent| &paths[parent]);
        paths.push([outer, &body[..1]].concat());
        body.iter().for_each(|&block| innermost[block] = Some(number));
    }
    let mut sorted: Vec<_> = paths.into_iter().zip(bodies).collect();
    sorted.sort();

    let (mut loops, mut open) = (Vec::new(), Vec::new());
    for (path, (header, body)) in sorted {
        open.truncate(path.len() - 1);
        let run = |blocks: &[usize]| {
            let (first, last) = (&flow.blocks[blocks[0]], &flow.blocks[blocks[blocks.len() - 1]]);
            first.instructions.start..last.instructions.end
        };
        loops.push(Loop {
            header: flow.blocks[header].instructions.start,
            runs: body.chunk_by(|one, next| one + 1 == *next).map(run).collect(),
            depth: path.len() as u32,
            parent: open.last().copied(),
            statement: None,
            is_generated: false,
        });
        open.push(loops.len() - 1);
    }
    loops
}

/// Each header with its loop's blocks, in order.
fn bodies(flow: &Flow) -> Vec<(usize, Vec<usize>)> {
    let tree = DominatorTree::of(flow);
    let mut owner = vec![usize::MAX; flow.blocks.len()];
    let mut bodies = Vec::new();
    for (header, block) in flow.blocks.iter().enumerate() {
        let is_inside = |&&other: &&usize| tree.dominates(header, other);
        let mut waiting: Vec<usize> =
            block.predecessors.iter().filter(is_inside).copied().collect();
        if waiting.is_empty() {
            continue;
        }
        let mut body = vec![header];
        owner[header] = header;
        while let Some(next) = waiting.pop() {
            if std::mem::replace(&mut owner[next], header) != header {
                body.push(next);
                waiting.extend(flow.blocks[next].predecessors.iter().filter(is_inside));
            }
        }
        body.sort_unstable();
        bodies.push((header, body));
    }
    bodies
}

/// For each block, the numbers that a depth-first walk gives to its subtree. The range is empty for
/// a block that no entry reaches.
struct DominatorTree(Vec<Range<usize>>);

impl DominatorTree {
    fn of(flow: &Flow) -> DominatorTree {
        let root = flow.blocks.len();
        let blocks = flow.blocks.iter().map(|block| &block.successors).chain([&flow.entries]);
        let edges = (0u32..)
            .zip(blocks)
            .flat_map(|(from, all)| all.iter().map(move |&to| (from, to as u32)));
        let graph = DiGraph::<(), ()>::from_edges(edges);
        let dominators = dominators::simple_fast(&graph, NodeIndex::new(root));
        let mut children = vec![Vec::new(); root + 1];
        for block in 0..root {
            if let Some(parent) = dominators.immediate_dominator(NodeIndex::new(block)) {
                children[parent.index()].push(block);
            }
        }
        let (mut subtrees, mut path, mut next) = (vec![0..0; root + 1], vec![root], 1);
        while let Some(&block) = path.last() {
            if let Some(child) = children[block].pop() {
                subtrees[child].start = next;
                next += 1;
                path.push(child);
            } else {
                subtrees[block].end = next;
                path.pop();
            }
        }
        DominatorTree(subtrees)
    }

    fn dominates(&self, block: usize, other: usize) -> bool {
        self.0[block].contains(&self.0[other].start)
    }
}
