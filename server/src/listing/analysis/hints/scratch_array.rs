//! An array that lives in scratch memory, since registers cannot be indexed by a variable.

use super::Subject;
use crate::listing::analysis::access::{Space, has_computed_address};
use crate::listing::{Bytes, Instruction, Place};

/// NVIDIA's sine and cosine keep an array for huge arguments. They start by multiplying by 2/π.
const SIGNS_OF_TRIGONOMETRY: [&str; 3] = ["0.636619", "trig_reduction", "__cudart_i2opi"];

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let (kernel, analysis) = (subject.code.kernel, subject.code.analysis);
    let is_local = |index| analysis.access(index).is_some_and(|it| it.space == Space::Local);
    let indexed = (subject.code.all())
        .filter(|&index| is_local(index) && !analysis.is_spill(index))
        .filter(|&index| has_computed_address(subject.instruction(index)));
    let is_users = |&index: &usize| {
        let is_sign =
            |it: &Instruction| SIGNS_OF_TRIGONOMETRY.iter().any(|sign| it.text.contains(sign));
        let names_function = |token: &str| {
            ["sin", "cos", "tan"].iter().any(|it| token.trim_start_matches('_').starts_with(it))
        };
        let may_be_library = !subject.is_amd()
            && (subject.same_line(index).any(is_sign)
                || subject.line_has(index, names_function) == Some(true));
        !may_be_library
            && subject.line_has(index, |it| ["[", "*", "->"].contains(&it)) != Some(false)
    };
    let index = subject.hottest(subject.one_of_each_line(indexed).filter(is_users))?;
    let stack = Bytes(kernel.resources.stack_bytes.filter(|&bytes| bytes > 0)?);
    let memory = if subject.is_amd() { "scratch" } else { "local" };
    let text = format!(
        "this line indexes an array that is in {memory} memory, and not in registers ({stack} of stack for each thread)"
    );
    Some((subject.place(index)?, text))
}
