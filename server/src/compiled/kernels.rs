//! Finds kernels whose code on one vendor shows a fault that the other's does not have.

use std::path::PathBuf;

use super::code_on;
use crate::listing::{Category, Isa, Kernel, Listing};
use crate::project::Project;
use crate::rules::{EMPTY_KERNEL, Finding, ONE_SIDED_SPILLS, Rule};
use crate::unit::Vendor;

/// One finding of each rule for a definition, however many instantiations it has.
pub(super) fn findings(project: &Project, listings: &[&Listing]) -> Vec<(PathBuf, Finding)> {
    let of = |vendor| listings.iter().filter(move |listing| listing.target.vendor() == vendor);
    let mut found: Vec<(PathBuf, Finding)> = Vec::new();
    let Some(first) = of(Vendor::Nvidia).next() else { return found };
    for kernel in &first.kernels {
        let twins =
            |vendor| of(vendor).filter_map(|listing| twin(kernel, listing)).collect::<Vec<_>>();
        let (nvidia, amd) = (twins(Vendor::Nvidia), twins(Vendor::Amd));
        let faults =
            [(&EMPTY_KERNEL, emptiness(&nvidia, &amd)), (&ONE_SIDED_SPILLS, spills(&nvidia, &amd))];
        for (path, new) in
            faults.into_iter().filter_map(|(rule, text)| placed(project, kernel, rule, text?))
        {
            let is_said = |(other, old): &(PathBuf, Finding)| {
                (other, old.span, old.rule) == (&path, new.span, new.rule)
            };
            if !found.iter().any(is_said) {
                found.push((path, new));
            }
        }
    }
    found
}

/// The same kernel in a listing. Its parameters may have the other vendor's types there.
fn twin<'a>(kernel: &Kernel, listing: &'a Listing) -> Option<&'a Kernel> {
    listing.kernels.iter().find(|other| other.name == kernel.name).or_else(|| {
        let name = kernel.name_without_parameters();
        let mut namesakes =
            listing.kernels.iter().filter(|it| it.name_without_parameters() == name);
        namesakes.next().filter(|_| namesakes.next().is_none())
    })
}

fn emptiness(nvidia: &[&Kernel], amd: &[&Kernel]) -> Option<String> {
    let (busy, empty) = (nvidia.iter().find(|it| writes(it))?, amd.iter().find(|it| is_empty(it))?);
    let name = busy.name_without_parameters();
    Some(format!(
        "`{name}` writes to memory on {} but compiles to an empty kernel on {}",
        busy.target, empty.target
    ))
}

/// Whether NVIDIA's code stores anything that lasts, or calls what may.
fn writes(kernel: &Kernel) -> bool {
    kernel.instructions.iter().map(|instruction| instruction.opcode()).any(|opcode| {
        let stem = opcode.split('.').next().unwrap_or_default();
        let sass = ["ST", "STG", "RED", "REDG", "ATOM", "ATOMG", "SUST", "UTMASTG", "CALL"];
        let is_local = opcode.contains(".local") || opcode.contains(".shared");
        sass.contains(&stem) || ["st", "red", "atom", "sust", "call"].contains(&stem) && !is_local
    })
}

fn is_empty(kernel: &Kernel) -> bool {
    kernel.instructions.iter().map(|instruction| instruction.opcode()).all(|opcode| {
        let is_call = opcode.starts_with("s_swappc") || opcode.starts_with("s_setpc");
        !is_call && Category::of(Isa::Gcn, opcode) != Category::VectorMemory
    })
}

fn spills(nvidia: &[&Kernel], amd: &[&Kernel]) -> Option<String> {
    let amount =
        |kernel: &Kernel| kernel.resources.spill_store_bytes.or(kernel.resources.vgpr_spills);
    let one_sided = |spilling: &[&Kernel], clean: &[&Kernel]| {
        let spiller = spilling.iter().find(|kernel| amount(kernel) > Some(0))?;
        let other = clean.iter().find(|kernel| amount(kernel) == Some(0))?;
        clean.iter().all(|kernel| amount(kernel) <= Some(0)).then_some(())?;
        let (name, spills) =
            (spiller.name_without_parameters(), spiller.resources.describe_spills()?);
        Some(format!("`{name}` {spills} on {}, and nothing on {}", spiller.target, other.target))
    };
    one_sided(amd, nvidia).or_else(|| one_sided(nvidia, amd))
}

/// On the kernel's name, or on the line of the macro that makes it.
fn placed(
    project: &Project,
    kernel: &Kernel,
    rule: &Rule,
    text: String,
) -> Option<(PathBuf, Finding)> {
    let place = kernel.definition.as_ref()?;
    let source = project.source(&place.file)?;
    let line = code_on(&source, place.line);
    let function =
        source.kernels().iter().find(|it| it.span.overlaps(line) && it.name == kernel.base_name());
    let span = function.map_or(line, |function| function.name_span);
    Some((place.file.to_path_buf(), Finding { rule: rule.name, ..Finding::warning(span, text) }))
}
