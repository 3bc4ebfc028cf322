//! The instructions that store or reload a spilled register.
//!
//! The compilers mark them, but a code object has no marks, nor has an older cubin. There the stack's
//! fixed slots count as spills only if they add up to the compiler's own figure.

use rustc_hash::FxHashSet;

use super::access::{Access, AccessKind, Space, has_computed_address};
use super::gcn_operands::register_in;
use crate::listing::{Instruction, Isa, Kernel};

/// `None` if the kernel may spill, and nothing tells where.
pub(super) fn find(
    kernel: &Kernel,
    marked: Option<&[usize]>,
    accesses: &[Option<Access>],
) -> Option<Vec<bool>> {
    let used = &kernel.resources;
    let is_gcn = kernel.target.isa() == Isa::Gcn;
    let mut indexes = match marked {
        Some(marked) => with_clauses_opened(kernel, marked, accesses)?,
        None if kernel.target.isa() == Isa::Ptx => Vec::new(),
        None if used.vgpr_spills.or(used.spill_store_bytes) == Some(0) => Vec::new(),
        None if is_gcn => gcn_slots(kernel, accesses)?,
        None => sass_slots(kernel, accesses)?,
    };
    if is_gcn && used.sgpr_spills != Some(0) {
        indexes.extend(spills_to_lanes(kernel));
    }
    let mut spills = vec![false; kernel.instructions.len()];
    for index in indexes {
        *spills.get_mut(index)? = true;
    }
    Some(spills)
}

/// On RDNA, clang marks the `s_clause` before some accesses, and not each of them. `None` if the
/// clauses store more than the kernel spills: one of them then holds an array's stores too.
fn with_clauses_opened(
    kernel: &Kernel,
    marked: &[usize],
    accesses: &[Option<Access>],
) -> Option<Vec<usize>> {
    let slots = slots(kernel, accesses);
    let members = |&index: &usize| {
        let digits = kernel.instructions.get(index)?.text.strip_prefix("s_clause 0x")?;
        let last = index + 1 + usize::from(u8::from_str_radix(digits, 16).ok()?);
        Some(
            slots[slots.partition_point(|&it| it < index)..slots.partition_point(|&it| it <= last)]
                .to_vec(),
        )
    };
    let opened = Vec::from_iter(
        marked.iter().flat_map(|index| members(index).unwrap_or_else(|| vec![*index])),
    );
    let has_clauses = marked.iter().any(|index| members(index).is_some());
    let stored = || bits(&opened, accesses, AccessKind::Store) / 32;
    let is_too_much =
        has_clauses && kernel.resources.vgpr_spills.is_some_and(|stated| stored() > stated);
    (!is_too_much).then_some(opened)
}

fn sass_slots(kernel: &Kernel, accesses: &[Option<Access>]) -> Option<Vec<usize>> {
    // From CUDA 13 on, nvdisasm prints ptxas's marks.
    let marked = indexes_where(kernel, |_, it| it.text.contains("\"SpillRefill\""));
    let slots = slots(kernel, accesses);
    let used = &kernel.resources;
    let adds_up =
        [(AccessKind::Store, used.spill_store_bytes), (AccessKind::Load, used.spill_load_bytes)]
            .iter()
            .all(|(kind, stated)| *stated == Some(bits(&slots, accesses, *kind) / 8));
    match () {
        _ if !marked.is_empty() => Some(marked),
        _ => (adds_up || slots.is_empty()).then_some(slots),
    }
}

/// The accesses to fixed places of the stack frame.
fn slots(kernel: &Kernel, accesses: &[Option<Access>]) -> Vec<usize> {
    let is_local = |index: usize| accesses[index].is_some_and(|it| it.space == Space::Local);
    indexes_where(kernel, |index, it| is_local(index) && !has_computed_address(it))
}

/// From CDNA on, a VGPR may also be spilled to an AGPR. Such a move looks like any other.
fn gcn_slots(kernel: &Kernel, accesses: &[Option<Access>]) -> Option<Vec<usize>> {
    let slots = slots(kernel, accesses);
    let stored = bits(&slots, accesses, AccessKind::Store) / 32;
    kernel
        .resources
        .vgpr_spills
        .map_or(slots.is_empty(), |stated| stated == stored)
        .then_some(slots)
}

/// An SGPR is spilled to a fixed lane of a VGPR that holds nothing else. Clang marks none of these.
fn spills_to_lanes(kernel: &Kernel) -> Vec<usize> {
    let vgpr = |instruction: &Instruction, opcode: &str, position: usize| {
        Some(instruction)
            .filter(|it| it.opcode() == opcode)?
            .operands()
            .nth(2)?
            .parse::<u8>()
            .ok()?;
        let (_, numbers) = register_in(instruction.operands().nth(position)?)?;
        Some(numbers.start)
    };
    let stored = |instruction: &Instruction| vgpr(instruction, "v_writelane_b32", 0);
    let reloaded = |instruction: &Instruction| vgpr(instruction, "v_readlane_b32", 1);
    let mut holders: FxHashSet<usize> = kernel.instructions.iter().filter_map(stored).collect();
    // A scan across the lanes also writes some, but then moves them with DPP.
    for instruction in kernel.instructions.iter().filter(|it| it.opcode().ends_with("_dpp")) {
        let registers = instruction.operands().filter_map(register_in).filter(|it| it.0 == 'v');
        registers.for_each(|(_, numbers)| _ = holders.remove(&numbers.start));
    }
    indexes_where(kernel, |_, it| {
        stored(it).or(reloaded(it)).is_some_and(|it| holders.contains(&it))
    })
}

fn bits(indexes: &[usize], accesses: &[Option<Access>], kind: AccessKind) -> u32 {
    let all = indexes.iter().filter_map(|&index| accesses[index]);
    all.filter(|access| access.kind == kind).map(|access| access.bits).sum()
}

fn indexes_where(kernel: &Kernel, holds: impl Fn(usize, &Instruction) -> bool) -> Vec<usize> {
    let all = kernel.instructions.iter().enumerate();
    all.filter(|(index, instruction)| holds(*index, instruction)).map(|(index, _)| index).collect()
}
