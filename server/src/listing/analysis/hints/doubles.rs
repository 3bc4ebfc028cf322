//! Arithmetic in double precision on values that are floats before it and after it.

use super::Subject;
use crate::listing::mix::floating_point_bits;
use crate::listing::{Instruction, Place};

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let kernel = subject.code.kernel;
    if kernel.name.contains("double") || !kernel.instructions.iter().any(narrows) {
        return None;
    }
    let arithmetic = |index| {
        subject
            .same_line(index)
            .filter(|it| floating_point_bits(kernel.target.isa(), it) == Some(64))
            .count()
    };
    // A line that names the type, or that keeps its result as a double, means to use it.
    let is_unmeant = |&index: &usize| {
        arithmetic(index) > 0
            && subject.same_line(index).any(narrows)
            && subject.line_has(index, |token| token == "double") != Some(true)
    };
    let widenings = subject.code.all().filter(|&index| widens(subject.instruction(index)));
    let index = subject.hottest(subject.one_of_each_line(widenings).filter(is_unmeant))?;
    let text = "this line turns floats into doubles, computes with those, and turns the result back. \
        A literal such as `0.5` is a double, and `0.5f` a float";
    Some((subject.place(index)?, text.to_owned()))
}

fn widens(instruction: &Instruction) -> bool {
    converts(instruction, "v_cvt_f64_f32", ".F64.F32")
}

fn narrows(instruction: &Instruction) -> bool {
    converts(instruction, "v_cvt_f32_f64", ".F32.F64")
}

fn converts(instruction: &Instruction, gcn: &str, sass_types: &str) -> bool {
    let text = &instruction.text;
    text.starts_with(gcn) || text.contains(sass_types) && instruction.mnemonic() == "F2F"
}
