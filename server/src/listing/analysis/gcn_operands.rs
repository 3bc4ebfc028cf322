//! The VGPRs and AGPRs that a GCN instruction reads and writes.
//!
//! An operand spells out its registers, and the first one is the destination, if there is any.

use std::ops::Range;

use super::registers::{FIRST_AGPR, RegisterSet};
use crate::listing::Instruction;

/// The registers of an instruction, each as its low and its high 16 bits.
#[derive(Clone, Copy, Default)]
pub(super) struct Operands {
    pub read: [RegisterSet; 2],
    pub written: [RegisterSet; 2],
}

/// What an instruction does with its first operand.
#[derive(PartialEq)]
enum First {
    Read,
    Written,
    /// It adds to the old value, or keeps some of its bits or lanes.
    Updated,
    LowHalfWritten,
    HighHalfWritten,
}

impl Operands {
    /// `None` if the registers depend on an index that is known only when it runs.
    pub fn of(instruction: &Instruction) -> Option<Operands> {
        let mut operands = Operands::default();
        let indexed = ["s_set_gpr_idx_on", "v_movrel", "v_swaprel", "s_set_vgpr_msb"];
        if indexed.iter().any(|start| instruction.text.starts_with(start)) {
            return None;
        }
        if !instruction.text.starts_with("s_") {
            // From RDNA 3 on, two operations may share an instruction.
            instruction.text.split(" :: ").for_each(|operation| operands.add(operation));
        }
        Some(operands)
    }

    fn add(&mut self, operation: &str) {
        let (opcode, operands) = operation.split_once(' ').unwrap_or((operation, ""));
        let first = role_of_first(opcode, operands);
        let swaps = opcode.starts_with("v_swap")
            || opcode.starts_with("v_permlane") && opcode.contains("_swap");
        for (position, operand) in operands.split(", ").enumerate() {
            let Some((file @ ('v' | 'a'), numbers)) = register_in(operand) else { continue };
            let offset = if file == 'a' { FIRST_AGPR } else { 0 };
            let set = RegisterSet::range(numbers.start + offset..numbers.end + offset);
            let role = if swaps {
                &First::Updated
            } else if position == 0 {
                &first
            } else {
                &First::Read
            };
            let halves = match role {
                First::LowHalfWritten => 0..1,
                First::HighHalfWritten => 1..2,
                _ if operand.contains(".l") => 0..1,
                _ if operand.contains(".h") => 1..2,
                _ => 0..2,
            };
            for half in halves {
                if matches!(role, First::Read | First::Updated) {
                    self.read[half] |= set;
                }
                if *role != First::Read {
                    self.written[half] |= set;
                }
            }
        }
    }
}

fn role_of_first(opcode: &str, operands: &str) -> First {
    let has = |words: &[&str]| words.iter().any(|word| opcode.contains(word));
    let has_flag = |flags: &[&str]| operands.split(' ').any(|word| flags.contains(&word));
    if opcode.starts_with("v_") {
        return role_in_arithmetic(opcode, operands);
    }
    if has(&["_atomic"]) {
        let returns = has_flag(&["glc", "sc0"]) || operands.contains("_RETURN");
        let is_in_place = opcode.starts_with("buffer_") || opcode.starts_with("image_");
        return match (returns, is_in_place) {
            (false, _) => First::Read,
            (true, false) => First::Written,
            (true, true) => First::Updated,
        };
    }
    let results = ["_load", "_read", "_rtn", "permute", "swizzle", "_consume", "_append"];
    let has_result = has(&results) || opcode.starts_with("image_") && !has(&["_store"]);
    match () {
        _ if !has_result || has_flag(&["lds"]) || has(&["_to_lds", "_load_lds"]) => First::Read,
        _ if has(&["_d16_hi"]) => First::HighHalfWritten,
        _ if has(&["_d16"]) && !has(&["_xy"]) => First::LowHalfWritten,
        _ => First::Written,
    }
}

fn role_in_arithmetic(opcode: &str, operands: &str) -> First {
    let has = |words: &[&str]| words.iter().any(|word| opcode.contains(word));
    let accumulates = has(&["mac_", "dot2c_", "dot4c_", "dot8c_", "dot2acc_", "v_swmmac"]);
    let keeps_part = has(&["v_writelane", "v_permlane16", "v_permlanex16", "_fp8_f32", "_bf8_f32"])
        || operands.contains("UNUSED_PRESERVE");
    // A lane that has no source, or that a mask leaves out, keeps its value.
    let keeps_lanes = operands.contains("row_mask:")
        && !["row_mask:0xf", "bank_mask:0xf", "bound_ctrl"].iter().all(|it| operands.contains(it));
    match () {
        _ if opcode.starts_with("v_cmp") => First::Read,
        _ if accumulates || keeps_part || keeps_lanes => First::Updated,
        _ if has(&["_mixlo_"]) => First::LowHalfWritten,
        _ if has(&["_mixhi_"]) => First::HighHalfWritten,
        _ => First::Written,
    }
}

/// The file (`v`, `a` or `s`) and the numbers of the register in an operand such as `-|v3|`,
/// `neg(v[4:5])` or `s2 offset:8`.
pub(super) fn register_in(operand: &str) -> Option<(char, Range<usize>)> {
    let operand = operand.split(' ').next()?;
    let operand = operand.rsplit('(').next()?.trim_start_matches(['-', '|', '[']);
    let file = operand.chars().next().filter(|file| matches!(file, 'v' | 'a' | 's'))?;
    let number = |text: &str| {
        let end = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
        text[..end].parse::<u16>().ok().map(usize::from)
    };
    match operand[1..].strip_prefix('[') {
        Some(range) => {
            let last = range.split_once(':').map_or(range, |(_, last)| last);
            Some((file, number(range)?..number(last)? + 1))
        }
        None => number(&operand[1..]).map(|number| (file, number..number + 1)),
    }
}
