//! The text of a diff: of two kernels, or of one loop of each.

use std::borrow::Cow;

use super::page::{absence, one_line, shape_of};
use super::side::{Side, SideState};
use crate::listing;
use crate::lsp::kernels::LoopChoice;

pub(super) fn text(
    sides: &[Side],
    states: &[SideState],
    loops: Option<&[LoopChoice; 2]>,
) -> String {
    let text = format!("# {} → {}\n", one_line(&states[0].words), one_line(&states[1].words));
    let mut kernels = Vec::new();
    for (side, state) in sides.iter().zip(states) {
        let Some(compiled) = &state.compiled else { return text };
        // An edit may give a template other arguments, and the new instantiation then takes over.
        let successor = || {
            let earlier = sides[0].selector.find(states[0].compiled.as_ref()?);
            let mut all = side.selector.find(compiled).into_iter();
            all.find(|kernel| earlier.iter().all(|other| other.name != kernel.name))
                .filter(|_| sides[0].target == side.target && sides[0].selector == side.selector)
        };
        let Some(kernel) = side.kernels(compiled).first().copied().or_else(successor) else {
            return text + &format!("# {}\n", absence(side));
        };
        let part = match loops.map(|loops| loops[kernels.len()].part_of(compiled, kernel)) {
            Some(None) => {
                return text
                    + &format!(
                        "# {} has no code of this loop on {}.\n",
                        one_line(side.name()),
                        side.target
                    );
            }
            part => part.flatten().map_or(Cow::Borrowed(kernel), Cow::Owned),
        };
        kernels.push((part, shape_of(compiled, kernel).launch));
    }
    // A launch that has been given since a kernel was pinned holds for its pinned code too.
    if sides[0].selector == sides[1].selector && kernels[0].1.block_size.is_none() {
        kernels[0].1 = kernels[1].1;
    }
    let [before, after] = [0, 1].map(|side| (&*kernels[side].0, kernels[side].1));
    text + &listing::compare_each_launch(before, after).to_string()
}
