//! What a file shows of the warp width that it was written for, from which `auto` chooses.

use super::operations::{Operation, OperationKind};
use super::rewrite::{ALL_LANES, is_full_in_32_bits};
use super::{WIDTH_WARNINGS, split};
use crate::rules::Context;
use crate::semantic::{Routine, body_around};
use crate::syntax::{Run, Source, integer_literal};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Evidence {
    pub uses_warp_size: bool,
    pub assumes_32: bool,
}

/// The context must be one for the native strategy.
///
/// Warps of 32 lanes are right for all CUDA code, so a doubt counts as a sign of them.
pub(crate) fn evidence(context: &Context) -> Evidence {
    // PTX's special registers are those of a warp of 32.
    let has_ptx = context.source.mentions("asm") && context.source.text().contains("%lane");
    if has_ptx || context.warp_code().operations.is_empty() {
        return Evidence { uses_warp_size: false, assumes_32: has_ptx };
    }
    // A port widens the masks of the header's functions if, and only if, its warps are native.
    let ported = context.warp_operations().filter(|operation| operation.is_ours());
    for mask in ported.filter_map(Operation::mask) {
        let is_wide = mask.text() == ALL_LANES;
        if is_wide || is_full_in_32_bits(context, mask) {
            return Evidence { uses_warp_size: is_wide, assumes_32: !is_wide };
        }
    }
    let is_warned_of = || WIDTH_WARNINGS.iter().any(|rule| !rule.findings(context).is_empty());
    let is_in_doubt = || {
        let mut operations: Vec<_> = context.warp_operations().collect();
        operations
            .dedup_by_key(|at| (Routine::around(at.name).map(|routine| routine.name), at.kind));
        operations.into_iter().any(|operation| is_for_fixed_width(context, operation))
            || context.wide_routines().iter().any(|(routine, _)| has_32(routine.body))
            || launches_beside_32(context)
            || split::find(context, context.source.tokens(), 32).next().is_some()
    };
    Evidence {
        uses_warp_size: context
            .warp_operations()
            .any(|operation| operation.kind == OperationKind::Size),
        assumes_32: !context.is_for_wavefronts() && is_in_doubt() || is_warned_of(),
    }
}

/// Whether a function that calls or launches one of these has a 32 at hand.
pub(crate) fn calls_beside_32(source: &Source, names: &[&str]) -> bool {
    let uses = names.iter().flat_map(|name| source.occurrences(name));
    uses.filter_map(body_around).any(has_32)
}

/// Whether lanes work together in code that never asks how many they are.
fn is_for_fixed_width<'a>(context: &Context<'a>, operation: Operation<'a>) -> bool {
    !matches!(
        operation.kind,
        OperationKind::Size | OperationKind::Property | OperationKind::Attribute
    ) && Routine::around(operation.name).and_then(|at| context.size_around(at)).is_none()
}

/// A 32 or a 31 in warp code, but for the usual `[32]` that has room for the warps of any block.
fn has_32(body: Run) -> bool {
    body.iter().any(|number| {
        matches!(integer_literal(number.text()), Some(31 | 32))
            && (number.previous_text(), number.next_text()) != ("[", "]")
    })
}

/// Whether the host has a 32 at hand where it launches warp code.
fn launches_beside_32(context: &Context) -> bool {
    let launches = context.source.launches().iter();
    let kernels = launches.filter_map(|launch| context.source.token_at(launch.name_span.start));
    let wide = kernels.filter(|kernel| context.wide_routine_named(kernel.text()).is_some());
    let mut hosts: Vec<Routine> = wide.filter_map(Routine::around).collect();
    hosts.dedup_by_key(|host| host.name);
    hosts.iter().any(|host| host.body.contains("32"))
}

#[cfg(test)]
mod tests {
    use super::super::testing::kernel;
    use crate::rules::testing::Case;

    const SUM: &str = "for (int s = warpSize / 2; s; s /= 2) v += __shfl_down_sync(~0u, v, s);";

    fn is_native(other_file: &str, more: &str) -> bool {
        let main = format!("{}\n{more}", kernel(SUM));
        let case = Case::new(&[("a.cu", &main), ("b.cu", other_file)], "");
        case.ported().contains("warpSize / 2")
    }

    #[test]
    fn code_in_terms_of_warp_size_is_native() {
        assert!(is_native("char name[32]; int a = key >> 32;", "void f() { k<<<n, 256>>>(); }"));
    }

    #[test]
    fn any_sign_of_32_in_the_project_decides_for_32() {
        assert!(!is_native(&kernel("f(warpSize, cub::WarpReduce<int, 32>(t));"), ""));
        assert!(!is_native(&kernel("asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));"), ""));
        assert!(!is_native("", "void f() { k<<<n, 96>>>(); }"));
        assert!(!is_native("", "void f() { k<<<n, 256, 32 * sizeof(int)>>>(); }"));
        assert!(!is_native(&kernel("unsigned a = __ballot_sync(~0u, warpSize);"), ""));
        assert!(!is_native(&kernel("v = __shfl_sync(~0u, v, 0);"), ""));
    }
}
