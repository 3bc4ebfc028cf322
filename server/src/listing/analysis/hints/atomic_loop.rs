//! An atomic that the GPU has no instruction for, and that became a loop of compare-and-swap.

use super::Subject;
use crate::listing::analysis::access::AccessKind;
use crate::listing::{Instruction, Place};

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let analysis = subject.code.analysis;
    let is_atomic = |index| analysis.access(index).is_some_and(|it| it.kind == AccessKind::Atomic);
    let swaps = (subject.code.all())
        .filter(|&index| is_atomic(index) && is_swap(subject.instruction(index)))
        .filter(|&index| analysis.loop_at(index).is_some());
    let was_written_otherwise = |&index: &usize| {
        let place = subject.instruction(index).place();
        let is_of_line = |other| subject.instruction(other).place() == place;
        let names = |word: &'static str| {
            subject.line_has(index, move |it| it.to_lowercase().contains(word))
        };
        let is_whole_loop = analysis.loop_at(index).is_some_and(|it| {
            it.instructions().filter(|&it| is_of_line(it)).count() * 2 > it.size()
        });
        // Behind a generic address, the loop is only the path for one of the spaces.
        let has_direct = subject
            .code
            .all()
            .any(|it| is_atomic(it) && is_of_line(it) && !is_swap(subject.instruction(it)));
        let asks_for_swap = names("cas") == Some(true) || names("compare_exchange") == Some(true);
        is_whole_loop && !has_direct && !asks_for_swap && names("atomic") != Some(false)
    };
    let index = subject.hottest(subject.one_of_each_line(swaps).filter(was_written_otherwise))?;
    let opcode = subject.instruction(index).opcode();
    let text =
        format!("this atomic is a loop around `{opcode}`, which repeats while threads collide");
    Some((subject.place(index)?, text))
}

fn is_swap(instruction: &Instruction) -> bool {
    ["cmpswap", "cmpst", ".CAS"].iter().any(|word| instruction.opcode().contains(word))
}
