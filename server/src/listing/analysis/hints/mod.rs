//! What a kernel's code shows that its source does not, and that is worth changing.
//!
//! Each hint is one file. It speaks only where the instructions leave no doubt, and of one line of a
//! kernel at most: the one in the deepest loop.

mod atomic_loop;
mod bound_spills;
mod division;
mod doubles;
mod flat_shared;
mod scratch_array;
mod split_load;

use super::{Analysed, Sources};
use crate::listing::{Instruction, Isa, Place, Target};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Hint {
    pub kind: HintKind,
    pub place: Place,
    /// The target whose code has the fault.
    pub target: Target,
    /// It follows the words "On gfx90a,". Backticks mark code.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HintKind {
    BoundSpills,
    ScratchArray,
    Doubles,
    AtomicLoop,
    FlatShared,
    SplitLoad,
    Division,
}

impl HintKind {
    /// The name of its page, which `cuhip rule` prints.
    pub fn name(self) -> &'static str {
        match self {
            HintKind::BoundSpills => "bound-forces-spills",
            HintKind::ScratchArray => "array-in-scratch",
            HintKind::Doubles => "double-in-float-kernel",
            HintKind::AtomicLoop => "atomic-loop",
            HintKind::FlatShared => "flat-shared-access",
            HintKind::SplitLoad => "split-load",
            HintKind::Division => "division-in-loop",
        }
    }
}

impl Hint {
    pub fn sentence(&self) -> String {
        format!("On {}, {}", self.target, self.text)
    }
}

/// What a hint is found in.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    code: Analysed<'a>,
    /// The same kernel on the other vendor's GPUs.
    twins: &'a [Analysed<'a>],
    sources: &'a Sources<'a>,
}

pub(super) type Finder = fn(Subject) -> Option<(Place, String)>;

/// The gravest come first.
pub(super) const FINDERS: [(HintKind, Finder); 7] = [
    (HintKind::BoundSpills, bound_spills::find),
    (HintKind::ScratchArray, scratch_array::find),
    (HintKind::Doubles, doubles::find),
    (HintKind::AtomicLoop, atomic_loop::find),
    (HintKind::FlatShared, flat_shared::find),
    (HintKind::SplitLoad, split_load::find),
    (HintKind::Division, division::find),
];

/// Whether a rule's findings are these hints.
pub(crate) fn is_hint(rule: &str) -> bool {
    FINDERS.iter().any(|(kind, _)| kind.name() == rule)
}

/// PTX gives none, as ptxas has yet to decide most of this.
pub(crate) fn hints(code: Analysed, twins: &[Analysed], sources: &Sources) -> Vec<Hint> {
    let (subject, target) = (Subject { code, twins, sources }, &code.kernel.target);
    let finders = FINDERS.iter().filter(|_| target.isa() != Isa::Ptx);
    let found = finders.filter_map(|(kind, find)| Some((*kind, find(subject)?)));
    found.map(|(kind, (place, text))| Hint { kind, place, target: target.clone(), text }).collect()
}

impl<'a> Subject<'a> {
    fn instruction(self, index: usize) -> &'a Instruction {
        &self.code.kernel.instructions[index]
    }

    fn is_amd(self) -> bool {
        self.code.kernel.target.isa() == Isa::Gcn
    }

    /// The first of the instructions that lie in the deepest loop.
    fn hottest(self, indexes: impl Iterator<Item = usize>) -> Option<usize> {
        let placed = indexes.filter(|&index| self.instruction(index).place().is_some());
        placed.min_by_key(|&index| std::cmp::Reverse(self.code.analysis.depth_at(index)))
    }

    fn place(self, index: usize) -> Option<Place> {
        self.instruction(index).place().cloned()
    }

    /// The instructions that come from the same line as this one.
    fn same_line(self, index: usize) -> impl Iterator<Item = &'a Instruction> {
        let place = self.instruction(index).place();
        self.code.kernel.instructions.iter().filter(move |other| other.place() == place)
    }

    /// Whether some token of an instruction's line passes a test. `None` without the source.
    fn line_has(self, index: usize, test: impl Fn(&str) -> bool) -> Option<bool> {
        let tokens = self.sources.code(self.instruction(index).place()?)?;
        Some(tokens.iter().any(|token| test(token)))
    }

    /// One instruction for each line among these, the one in the deepest loop.
    fn one_of_each_line(self, indexes: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        let key = |index: &usize| self.instruction(*index).place();
        let mut indexes: Vec<usize> = indexes.collect();
        indexes.sort_by_key(|it| (key(it), std::cmp::Reverse(self.code.analysis.depth_at(*it))));
        indexes.dedup_by_key(|index| key(index));
        indexes.into_iter()
    }
}
