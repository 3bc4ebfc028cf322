//! Chooses the kernel to compile before the rest of its file.

use super::Compiled;
use crate::listing::Kernel;
use crate::lsp::kernels::Selector;
use crate::syntax::Source;
use crate::text::changed_range;

/// With fewer instructions in the other kernels, a second run of the compiler saves no time.
const FEWEST_OTHERS: usize = 600;

/// The kernel that was edited since the `last` compile, else the one that the user last looked at.
/// Of a template, it is the instantiation that the user saw, or that its hover shows.
pub(super) fn symbol<'a>(
    last: &'a Compiled,
    now: &Source,
    seen: Option<&Selector>,
) -> Option<&'a str> {
    let (_, changed) = changed_range(last.source.text().as_bytes(), now.text().as_bytes());
    let edited = now.kernels().iter().find(|it| it.body.is_some_and(|body| body.covers(changed)));
    let edited = edited.map(|it| Selector::of_function(now, it).find(last)).unwrap_or_default();
    let seen = seen.map(|selector| selector.find(last)).unwrap_or_default();
    let is_edited = |it: &&&Kernel| edited.iter().any(|other| other.symbol == it.symbol);
    let first = seen.iter().find(is_edited).or(edited.first()).or(seen.first())?;
    let others = last.listing.kernels.iter().filter(|other| other.symbol != first.symbol);
    let size: usize = others.map(|other| other.instructions.len()).sum();
    (size >= FEWEST_OTHERS).then_some(&first.symbol)
}
