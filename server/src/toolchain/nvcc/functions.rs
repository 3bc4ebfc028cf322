//! What each kernel's code comes from, in PTX as nvcc writes it.

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Functions<'a> {
    /// The lines of each kernel, by its symbol.
    kernels: FxHashMap<&'a str, Vec<&'a str>>,
    /// Those of all device functions, which ptxas copies into the kernels that call them.
    others: Vec<&'a str>,
    /// The variables in global and constant memory, whose addresses depend on the whole file.
    variables: FxHashSet<&'a str>,
}

/// Whether a line starts a function.
pub(super) fn is_head(line: &str) -> bool {
    line.starts_with('.') && line.split(' ').take(3).any(|word| word == ".entry" || word == ".func")
}

impl<'a> Functions<'a> {
    pub fn of(ptx: &'a str) -> Functions<'a> {
        let (kernels, others, variables) = Default::default();
        let mut all = Functions { kernels, others, variables };
        let (mut kernel, mut is_inside) = (None, false);
        for line in ptx.lines() {
            if is_head(line) {
                kernel = line.split_once(".entry ").and_then(|(_, rest)| words(rest).next());
                is_inside = true;
            }
            if line.starts_with('.') && [".global ", ".const "].iter().any(|it| line.contains(it)) {
                let declarator = line.split(['[', '=', ';']).next().unwrap_or_default();
                all.variables.extend(words(declarator).last());
            } else if is_inside {
                kernel.map_or(&mut all.others, |it| all.kernels.entry(it).or_default()).push(line);
            }
            is_inside &= !line.starts_with([';', '}']) || line.len() > 1;
        }
        all
    }

    /// What decides the source lines of a function's instructions, besides those instructions. The
    /// names of inlined functions are left out, as nvcc numbers them through the whole file.
    pub fn source_of(&self, symbol: &str) -> Vec<&'a str> {
        let lines = self.kernels.get(symbol).into_iter().flatten().chain(&self.others);
        let parts = lines.flat_map(|line| line.split(", "));
        parts.filter(|part| !part.starts_with("function_name ")).collect()
    }

    /// Whether ptxas gives a kernel the same code alone as in its file.
    pub fn stands_alone(&self, symbol: &str) -> bool {
        let mut used = self.kernels.get(symbol).into_iter().flatten().flat_map(|it| words(it));
        !used.any(|word| word == "call" || self.variables.contains(word))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$'));
    pieces.filter(|piece| !piece.is_empty())
}
