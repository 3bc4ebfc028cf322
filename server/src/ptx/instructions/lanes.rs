//! The instructions through which the lanes of a warp share values.

use crate::ptx::Type;
use crate::ptx::parse::Argument;
use crate::ptx::step::Step;
use crate::ptx::types::U32;

/// The mask of an instruction with `.sync`. The old form is for the lanes that are active.
fn members(step: &mut Step, rest: &[Argument]) -> Option<String> {
    match (step.take("sync"), rest) {
        (true, [mask]) => step.pass(mask, U32),
        (false, []) => Some("cuhip_activemask()".to_owned()),
        _ => None,
    }
}

pub(super) fn shuffle(step: &mut Step) -> Option<()> {
    let mode = step.take_any(&["up", "down", "bfly", "idx"]).filter(|_| step.take("b32"))?;
    let [destination, value, lane, bounds, rest @ ..] = step.arguments else { return None };
    let ((destination, in_range), mask) = (destination.sides(), members(step, rest)?);
    let of_type = step.registers.place(destination).map_or(U32, |(_, of_type)| of_type);
    let mut arguments =
        vec![step.read(value, of_type)?, step.pass(lane, U32)?, step.pass(bounds, U32)?, mask];
    if let Some(predicate) = in_range {
        let (name, Type::Predicate) = step.registers.place(predicate)? else { return None };
        arguments.push(format!("&{name}"));
    }
    step.write(destination, of_type, &format!("cuhip_ptx_shfl_{mode}({})", arguments.join(", ")))
}

pub(super) fn vote(step: &mut Step) -> Option<()> {
    let of_type = step.take_type()?;
    let call = match (step.opcode, step.arguments) {
        ("activemask", [_]) => "cuhip_activemask()".to_owned(),
        ("vote", [_, predicate, rest @ ..]) => {
            let (name, mask) =
                (step.take_any(&["all", "any", "uni", "ballot"])?, members(step, rest)?);
            format!("cuhip_{name}_sync({mask}, {})", step.read(predicate, Type::Predicate)?)
        }
        _ => return None,
    };
    step.result(of_type, &call)
}

pub(super) fn collective(step: &mut Step) -> Option<()> {
    let [destination, value, rest @ ..] = step.arguments else { return None };
    let (mask, of_type) = (members(step, rest)?, step.take_integer()?);
    let (name, value) = (step.take_with(Some)?, step.read(value, of_type)?);
    match (step.opcode, name) {
        ("redux", "add" | "min" | "max" | "and" | "or" | "xor") => {
            step.result(of_type, &format!("cuhip_reduce_{name}_sync({mask}, {value})"))
        }
        ("match", "any") => step.result(U32, &format!("cuhip_match_any_sync({mask}, {value})")),
        ("match", "all") => {
            let same =
                format!("cuhip_match_any_sync({mask}, {value}) == cuhip_ballot_sync({mask}, 1)");
            let ((lanes, all_equal), same) = (destination.sides(), step.keep("bool", &same));
            step.write(lanes, U32, &format!("{same} ? cuhip_ballot_sync({mask}, 1) : 0"))?;
            step.write(all_equal.unwrap_or(&Argument::Sink), Type::Predicate, same)
        }
        _ => None,
    }
}
