//! Shared memory that is reached through a generic address, where the compiler lost track of its space.
//!
//! Such an address is built from the base of the shared window, which only special registers hold.

use rustc_hash::FxHashSet;

use super::Subject;
use crate::listing::analysis::access::Space;
use crate::listing::analysis::gcn_operands::register_in;
use crate::listing::{Instruction, Place};

/// The window's base on AMD, and its high half from Hopper on and before Hopper.
const BASES: [&str; 3] = ["src_shared_base", "SR_SWINHI", "c[0x0][0x1c]"];

type Register<'a> = (&'a str, usize);

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let analysis = subject.code.analysis;
    let is_generic = |index| analysis.access(index).is_some_and(|it| it.space == Space::Generic);
    subject.code.all().find(|&index| is_generic(index))?;
    // The registers whose values come from the base, followed in the order of the code.
    let (mut derived, mut accesses) = (FxHashSet::<Register>::default(), Vec::new());
    for index in subject.code.all() {
        let instruction = subject.instruction(index);
        let opcode = instruction.opcode();
        let mut operands =
            Vec::from_iter(instruction.operands().map(|it| registers_in(it, subject.is_amd())));
        // The addend of a wide multiplication is a pair, as is its result.
        if let Some(addend) = operands.last_mut().filter(|_| instruction.has_modifier("WIDE")) {
            *addend = widened(instruction, addend);
        }
        let Some((first, sources)) = operands.split_first() else { continue };
        let is_derived =
            |all: &[Vec<Register>]| all.iter().flatten().any(|it| derived.contains(it));
        let is_store =
            opcode.contains("store") || opcode.contains("write_") || opcode.starts_with("ST");
        if is_generic(index) && is_derived(if is_store { &operands[..1] } else { sources }) {
            accesses.push(index);
        }
        if is_store || opcode.contains("cmp") || opcode.contains("SETP") {
            continue;
        }
        let names_base = BASES.iter().any(|base| instruction.text.contains(base));
        let passes_on = names_base || analysis.access(index).is_none() && is_derived(sources);
        for register in widened(instruction, first) {
            if passes_on {
                derived.insert(register)
            } else {
                derived.remove(&register)
            };
        }
    }
    let index = subject.hottest(accesses.into_iter())?;
    let text = format!(
        "this line reaches shared memory with `{}`, which is slower, since the compiler cannot tell the pointer's space",
        subject.instruction(index).opcode()
    );
    Some((subject.place(index)?, text))
}

/// SASS names only the first register of a wide value.
fn widened<'a>(instruction: &Instruction, first: &[Register<'a>]) -> Vec<Register<'a>> {
    let widths = [("128", 4), ("64", 2), ("WIDE", 2)];
    let width = widths.iter().find(|(name, _)| instruction.has_modifier(name)).map_or(1, |it| it.1);
    first
        .iter()
        .flat_map(|&(file, number)| (number..number + width).map(move |it| (file, it)))
        .collect()
}

fn registers_in(operand: &str, is_amd: bool) -> Vec<Register<'_>> {
    if is_amd {
        let name = |file| match file {
            'v' => "v",
            'a' => "a",
            _ => "s",
        };
        let named = register_in(operand).into_iter();
        return named.flat_map(|(file, numbers)| numbers.map(move |it| (name(file), it))).collect();
    }
    // An address such as `desc[UR4][R2.64+0x10]` is a pair. Its descriptor is no part of it.
    let address = operand.rsplit('[').next().unwrap_or(operand);
    let words = address.split(|c: char| !c.is_ascii_alphanumeric());
    let named = words.filter_map(|word| {
        let (file, number) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
        Some((file, usize::from(number.parse::<u8>().ok()?)))
            .filter(|_| ["R", "UR"].contains(&file))
    });
    let width = if operand.contains('[') { 2 } else { 1 };
    named.flat_map(|(file, number)| (number..number + width).map(move |it| (file, it))).collect()
}
