//! A division in an innermost loop. No GPU has an instruction for one, so it is a routine.

use super::Subject;
use crate::listing::{Instruction, Place};

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let analysis = subject.code.analysis;
    let loops = analysis.loops();
    let outer: Vec<usize> = loops
        .iter()
        .filter(|it| !it.is_generated)
        .filter_map(|it| Some(loops[it.parent?].header))
        .collect();
    let is_innermost = |index| {
        analysis.loop_at(index).is_some_and(|it| !it.is_generated && !outer.contains(&it.header))
    };
    let divisions = subject
        .code
        .all()
        .filter(|&it| is_innermost(it) && operand_type(subject.instruction(it)).is_some());
    // The math library divides too, and the user can do nothing about that.
    let is_written = |&index: &usize| {
        subject.line_has(index, |it| ["/", "/=", "%", "%="].contains(&it)) == Some(true)
    };
    let index = subject.hottest(subject.one_of_each_line(divisions).filter(is_written))?;
    let text = format!(
        "this {} division is a routine of many instructions, in an innermost loop",
        operand_type(subject.instruction(index))?
    );
    Some((subject.place(index)?, text))
}

/// The type of the division that an instruction is a sure part of.
fn operand_type(instruction: &Instruction) -> Option<&'static str> {
    let (opcode, text) = (instruction.opcode(), &instruction.text);
    let calls = |names: &[&str]| {
        instruction.mnemonic() == "CALL"
            && text.contains("__cuda_sm")
            && names.iter().any(|it| text.contains(it))
    };
    match () {
        _ if opcode == "v_div_fixup_f32" || opcode == "FCHK" || calls(&["_rcp_rn_f32"]) => {
            Some("`float`")
        }
        _ if opcode == "v_div_fixup_f64" || calls(&["_div_rn_f64", "_div_f64", "_dblrcp"]) => {
            Some("`double`")
        }
        // Both vendors start from the divisor's reciprocal as a float.
        _ if opcode.starts_with("v_rcp_iflag_f32") => Some("integer"),
        _ if instruction.mnemonic() == "I2F" && instruction.has_modifier("RP") => Some("integer"),
        _ if calls(&["_div_s64", "_div_u64", "_rem_s64", "_rem_u64"]) => Some("integer"),
        _ => None,
    }
}
