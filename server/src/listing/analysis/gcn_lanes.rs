//! The paths that single lanes take through GCN.
//!
//! A divergent `if` turns lanes off in `exec`, and a lane that is off keeps its registers. So a write
//! inside the `if` does not end the life of the old value. Where clang leaves a branch around the
//! body, the control flow shows that. Around a short body it leaves none, and an edge is added here.

use super::flow::{Flow, Transfer};
use crate::listing::{Instruction, Kernel};

/// Clang drops the branch only around a few instructions. This bounds the work on other code.
const LONGEST_BODY_WITHOUT_BRANCH: usize = 400;
/// How far the scheduler moves the scalar steps of one `if` apart.
const NEARBY: usize = 16;

/// What an instruction does to `exec`. A mask is an operand that names SGPRs.
#[derive(Clone, Copy, PartialEq)]
enum Change<'a> {
    /// An `if` turns lanes off. One that ends with the `if` around it saves no mask of its own.
    Narrows { saved: Option<&'a str> },
    /// The saved mask is replaced by that of the lanes that have gone off.
    Renames { from: &'a str, to: &'a str },
    /// An `else` turns on the lanes of a mask, and later turns off the others.
    Resumes(&'a str),
    /// The second step of an `else`, or both steps at once.
    Flips { resumed: Option<&'a str>, saved: &'a str },
    /// The end of an `if`, an `else` or a loop.
    Joins(&'a str),
}

pub(super) fn flow_of_lanes(kernel: &Kernel, flow: &Flow) -> Flow {
    let code = &*kernel.instructions;
    let changes: Vec<_> = (0..code.len()).map(|index| change_at(code, index)).collect();
    let mut transfers = flow.transfers();
    for (index, change) in changes.iter().enumerate() {
        let saved = match *change {
            Some(Change::Narrows { saved }) => saved,
            Some(Change::Flips { saved, .. }) => Some(saved),
            _ => continue,
        };
        let is_if = matches!(change, Some(Change::Narrows { .. }));
        let past_else = |at| if is_if { else_body(code, &changes, at).unwrap_or(at) } else { at };
        match skipping_branch(code, index) {
            Some(branch) => {
                let targets = transfers.get_mut(&branch).map(|transfer| &mut transfer.targets);
                targets.into_iter().flatten().for_each(|target| *target = past_else(*target));
            }
            None => {
                let next = Transfer { targets: Vec::new(), falls_through: true };
                let resumption = resumption(code, &changes, index, saved).map(past_else);
                transfers.entry(index).or_insert(next).targets.extend(resumption);
            }
        }
    }
    Flow::new(code.len(), &transfers, &[0])
}

/// The branch that is taken if no lane is left on.
fn skipping_branch(code: &[Instruction], narrowing: usize) -> Option<usize> {
    let mut scalar =
        (narrowing + 1..code.len()).take(NEARBY).take_while(|&it| is_scalar(&code[it]));
    let branch = scalar.find(|&index| code[index].text.contains("branch"))?;
    code[branch].text.starts_with("s_cbranch_exec").then_some(branch)
}

/// Where the lanes that went off at `narrowing` go on.
fn resumption<'a>(
    code: &[Instruction],
    changes: &[Option<Change<'a>>],
    narrowing: usize,
    saved: Option<&'a str>,
) -> Option<usize> {
    let (mut own, mut inner) = (saved, Vec::new());
    for index in (narrowing + 1..code.len()).take(LONGEST_BODY_WITHOUT_BRANCH) {
        match changes[index] {
            Some(Change::Narrows { saved }) => inner.extend(saved),
            Some(Change::Renames { from, to }) => {
                let mask = inner.last_mut().or(own.as_mut());
                mask.filter(|mask| **mask == from).into_iter().for_each(|mask| *mask = to);
            }
            Some(Change::Flips { resumed: None, saved }) => inner.push(saved),
            Some(
                Change::Flips { resumed: Some(mask), .. }
                | Change::Resumes(mask)
                | Change::Joins(mask),
            ) => {
                // A mask that no `if` inside has saved belongs to this one, or to one around it.
                let Some(depth) = inner.iter().rposition(|saved| *saved == mask) else {
                    return Some(index);
                };
                inner.truncate(depth);
                if let Some(Change::Flips { saved, .. }) = changes[index] {
                    inner.push(saved);
                }
            }
            None if ["s_branch", "s_endpgm", "s_setpc_b64"].contains(&code[index].opcode()) => {
                break;
            }
            None => {}
        }
    }
    None
}

/// The start of the `else` whose flip stands at `resumption`. A lane that skipped the `if` runs it,
/// and a path past both would keep alive what each of them writes.
fn else_body(code: &[Instruction], changes: &[Option<Change>], resumption: usize) -> Option<usize> {
    let scalar = (resumption..code.len()).take(NEARBY).take_while(|&index| is_scalar(&code[index]));
    let mut straight = scalar.take_while(|&index| !code[index].text.contains("branch"));
    let flip = straight.find(|&it| !matches!(changes[it], None | Some(Change::Resumes(_))))?;
    matches!(changes[flip], Some(Change::Flips { .. })).then_some(())?;
    match skipping_branch(code, flip) {
        Some(branch) => (code[branch].opcode() == "s_cbranch_execz").then_some(branch + 1),
        None => Some(flip + 1),
    }
}

fn is_scalar(instruction: &Instruction) -> bool {
    instruction.text.starts_with("s_")
}

fn change_at(code: &[Instruction], index: usize) -> Option<Change<'_>> {
    let instruction = &code[index];
    let earlier = || code[..index].iter().rev().take(NEARBY);
    let copy_of_exec = || {
        let untouched = earlier()
            .take_while(|it| !it.text.starts_with("v_cmpx") && !it.text.contains("branch"));
        untouched.filter_map(scalar_operation).find_map(|operation| match operation {
            ("s_mov", [saved, "exec", _]) => Some(saved),
            _ => None,
        })
    };
    if instruction.text.starts_with("v_cmpx") {
        return Some(Change::Narrows { saved: copy_of_exec() });
    }
    Some(match scalar_operation(instruction).filter(|_| instruction.text.contains("exec"))? {
        ("s_and_saveexec", [saved, ..]) => Change::Narrows { saved: Some(saved) },
        ("s_and", ["exec", ..]) => Change::Narrows { saved: None },
        // Any other move to `exec` ends code for the whole wave, or a loop over its lanes.
        ("s_mov", ["exec", mask, _]) => {
            let mut earlier = earlier().filter_map(scalar_operation);
            earlier
                .find(|(_, operands)| operands[0] == mask)
                .filter(|(name, _)| *name == "s_and")?;
            Change::Narrows { saved: copy_of_exec() }
        }
        ("s_xor", ["exec", "exec", saved]) => Change::Flips { resumed: None, saved },
        ("s_xor", [to, "exec", from]) => Change::Renames { from, to },
        ("s_andn2_saveexec" | "s_and_not1_saveexec", [saved, mask, _]) => {
            Change::Flips { resumed: Some(mask), saved }
        }
        ("s_or_saveexec", [_, mask, _]) if mask != "-1" => Change::Resumes(mask),
        ("s_or", ["exec", "exec", mask]) => Change::Joins(mask),
        _ => return None,
    })
}

/// The opcode and operands, in the same words for waves of 32 and of 64 lanes.
fn scalar_operation(instruction: &Instruction) -> Option<(&str, [&str; 3])> {
    let opcode = Some(instruction).filter(|it| is_scalar(it))?.opcode();
    let name = opcode.strip_suffix("_b64").or(opcode.strip_suffix("_b32"))?;
    let mut operands = instruction.operands().map(|it| if it == "exec_lo" { "exec" } else { it });
    Some((name, std::array::from_fn(|_| operands.next().unwrap_or_default())))
}
