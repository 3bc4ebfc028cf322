//! Answers a tuner's questions about compiled kernels: it gets what the compilers know of them, has
//! them analysed, compiles their variants, and draws them.
//!
//! Everything here blocks: call it from a thread that may wait.

pub(crate) mod picture;
mod remarks;
pub(crate) mod sweep;

pub(crate) use remarks::remarks;

use crate::listing::{self, Analysed, Analysis, Hint, Kernel, Sources};
use crate::toolchain::{Cancel, Toolchains};

/// One analysis for each kernel. It runs nvdisasm for SASS that it has not seen before.
pub(crate) fn analyse(
    kernels: &[&Kernel],
    toolchains: &Toolchains,
    sources: &Sources,
    cancel: &Cancel,
) -> Vec<Analysis> {
    let remarks = remarks(kernels, toolchains, cancel);
    kernels.iter().zip(remarks).map(|(kernel, it)| Analysis::of(kernel, &it, sources)).collect()
}

/// The hints for one kernel. `all` holds its code for the other targets, among other kernels.
pub(crate) fn hints(code: Analysed, all: &[Analysed], sources: &Sources) -> Vec<Hint> {
    let is_others = |other: &&Analysed| other.kernel.target.vendor() != code.kernel.target.vendor();
    let mut twins = twins(code.kernel, all.iter().filter(is_others).copied());
    twins.retain(|twin| twin.kernel.target.isa() != listing::Isa::Ptx);
    listing::hints(code, &twins, sources)
}

/// The same kernel, once for each target that has it. Its parameters may have the other vendor's types.
pub(crate) fn twins<'a>(
    kernel: &Kernel,
    all: impl Iterator<Item = Analysed<'a>>,
) -> Vec<Analysed<'a>> {
    let name = kernel.name_without_parameters();
    let namesakes: Vec<_> =
        all.filter(|other| other.kernel.name_without_parameters() == name).collect();
    let is_twin = |other: &&Analysed| {
        let of_target = namesakes.iter().filter(|it| it.kernel.target == other.kernel.target);
        other.kernel.name == kernel.name || of_target.count() == 1
    };
    namesakes.iter().filter(is_twin).copied().collect()
}
