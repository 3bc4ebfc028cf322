//! What a view makes of its sides.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::lsp::kernels::LoopChoice;
use crate::lsp::scheduler::SweepResults;

#[derive(Clone)]
pub(in crate::lsp) enum Form {
    /// A listing of one side, or a diff of two.
    Code,
    /// A diff of one loop of each side.
    Loops([LoopChoice; 2]),
    /// The register pressure along the kernel, with a side for each target.
    Picture,
    /// A sweep's table. The sides are the kernel as it is, on each target.
    Sweep(Arc<SweepResults>),
}

impl Form {
    /// It grows as the page changes with no change in the sides.
    pub(super) fn progress(&self) -> usize {
        if let Form::Sweep(results) = self { results.finished() } else { 0 }
    }
}

impl Hash for Form {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Form::Code => {}
            Form::Loops(loops) => loops.hash(hasher),
            Form::Picture => "picture".hash(hasher),
            Form::Sweep(results) => Arc::as_ptr(results).hash(hasher),
        }
    }
}
