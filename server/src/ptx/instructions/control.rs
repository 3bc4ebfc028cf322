//! Fences, barriers and jumps.

use super::memory::address;
use crate::ptx::Type;
use crate::ptx::parse::Argument;
use crate::ptx::registers::local_name;
use crate::ptx::step::Step;
use crate::ptx::types::{U32, U64};

pub(super) const SCOPES: &[&str] = &["cta", "gpu", "gl", "sys"];

pub(super) fn fence_for(scope: &str) -> &'static str {
    match scope {
        "cta" => "__threadfence_block()",
        "sys" => "__threadfence_system()",
        _ => "__threadfence()",
    }
}

pub(super) fn fence(step: &mut Step) -> Option<()> {
    step.take_any(&["sc", "acq_rel", "acquire", "release"]);
    let scope = step.take_any(SCOPES)?;
    step.perform(fence_for(scope))
}

/// A barrier for a number of threads has no translation: a block has only one, for all of them.
pub(super) fn barrier(step: &mut Step) -> Option<()> {
    step.take("cta");
    step.take("aligned");
    match (step.take_any(&["warp", "sync", "red"])?, step.arguments) {
        ("warp", [mask]) if step.take("sync") => {
            step.perform(format!("cuhip_syncwarp({})", step.pass(mask, U32)?))
        }
        ("sync", [_]) => step.perform("__syncthreads()"),
        ("red", [_, _, predicate]) => {
            let name = step.take_any(&["popc", "and", "or"])?.replace("popc", "count");
            let (of_type, predicate) = (step.take_type()?, step.read(predicate, Type::Predicate)?);
            step.touches_memory = true;
            step.result(of_type, &format!("__syncthreads_{name}({predicate})"))
        }
        _ => None,
    }
}

/// The `mbarrier` of sm_80, and the waits that later GPUs add.
pub(super) fn memory_barrier(step: &mut Step) -> Option<()> {
    let operation = step.take_with(Some)?;
    step.take_any(&["acquire", "release"]);
    step.take("cta");
    let (is_shared, by_parity) = (take_space(step)?, step.take("parity"));
    let barrier = |place| Some(format!("(__mbarrier_t*)({})", address(step, place, is_shared)?));
    let (destination, of_type, call) = match (operation, step.arguments) {
        ("init", [place, count]) => {
            (&Argument::Sink, U64, format!("init({}, {})", barrier(place)?, step.pass(count, U32)?))
        }
        ("inval", [place]) => (&Argument::Sink, U64, format!("inval({})", barrier(place)?)),
        ("arrive", [state, place]) => (state, U64, format!("arrive({})", barrier(place)?)),
        ("arrive_drop", [state, place]) => {
            (state, U64, format!("arrive_and_drop({})", barrier(place)?))
        }
        // The fourth argument is the longest time that the thread may be put to sleep.
        ("test_wait" | "try_wait", [done, place, state] | [done, place, state, _]) => {
            let name = if by_parity { "test_wait_parity" } else { "test_wait" };
            let state = step.pass(state, if by_parity { U32 } else { U64 })?;
            (done, Type::Predicate, format!("{name}({}, {state})", barrier(place)?))
        }
        _ => return None,
    };
    step.touches_memory = true;
    match destination {
        Argument::Sink => step.perform(format!("__mbarrier_{call}")),
        _ => step.write(destination, of_type, &format!("__mbarrier_{call}")),
    }
}

/// `cp.async.mbarrier.arrive`. The copies are done by then, so it arrives at once.
pub(super) fn arrive_after_copies(step: &mut Step) -> Option<()> {
    step.take("arrive").then_some(())?;
    let function = if step.take("noinc") { "__mbarrier_arrive" } else { "__pipeline_arrive_on" };
    let (is_shared, [place]) = (take_space(step)?, step.arguments) else { return None };
    step.perform(format!("{function}((__mbarrier_t*)({}))", address(step, place, is_shared)?))
}

/// Whether the barrier's address is one in shared memory.
fn take_space(step: &mut Step) -> Option<bool> {
    step.take("b64").then(|| step.take_any(&["shared", "shared::cta"]).is_some())
}

pub(super) fn flow(step: &mut Step) -> Option<()> {
    step.take("uni");
    let statement = match (step.opcode, step.arguments) {
        ("bra", [Argument::Name(label)]) if step.labels.contains(label) => {
            format!("goto {}", local_name(label))
        }
        ("trap", []) => "__trap()".to_owned(),
        ("brkpt", []) => "__brkpt()".to_owned(),
        ("nanosleep", [time]) if step.take("u32") => {
            format!("__nanosleep({})", step.pass(time, U32)?)
        }
        _ => return None,
    };
    step.perform(statement)
}
