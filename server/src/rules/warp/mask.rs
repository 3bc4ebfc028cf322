use rustc_hash::FxHashSet;

use super::operations::{Operation, OperationKind};
use super::report::quoted;
use super::rewrite::{ALL_LANES, is_full_in_32_bits};
use super::shuffle_width::is_reduction_within_32;
use crate::rules::{Context, Finding, Fix, Rule, Severity};
use crate::semantic::Routine;
use crate::syntax::Run;
use crate::text::Edit;
use crate::text::Span;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-mask",
    summary: "A member mask of 32 bits",
    page: "\
A mask of 32 bits cannot name lanes 32 to 63 of a wavefront on CDNA and GCN GPUs. HIP's own `_sync`
functions refuse it, and a cast to 64 bits leaves half of the wavefront out.

```cpp
all = __all_sync(0xffffffff, done);           // reported
if (lane < 16) any = __any_sync(0xffff, hot); // reported
```

A port with `warp = \"32\"` reads each mask as one of the caller's own half. With `warp = \"native\"`
a full mask becomes `~0ull`, and any other is left for you to build in 64 bits.

A mask that is used many times is reported once in each function, or once in the file for operations
that give the same result at either width. A barrier's mask is only a hint. So is a full mask where the
operation suits 64 lanes: a shuffle with `xor` or a width, and a reduction from 16 or from `warpSize / 2`.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    let (mut seen, mut reported) = (FxHashSet::default(), FxHashSet::default());
    for operation in context.warp_operations().filter(|&found| !context.is_held_to_32(found)) {
        let Some(mask) = operation.mask() else { continue };
        let routine = Routine::around(operation.name);
        // Where the operation itself does not mind the width, once in the file is enough.
        let scope = routine.filter(|_| operation.is_ours() || context.is_wide(operation));
        if !seen.insert((scope.map(|routine| routine.name), mask.text(), operation.our_name)) {
            continue;
        }
        let is_full = is_full_in_32_bits(context, mask);
        let is_wanted = if is_full {
            // The native port widens it.
            operation.is_ours() || context.keeps_32_lanes()
        } else {
            context.bits(mask) == Some(32) && !is_from_ballot(context, mask)
        };
        // A wavefront's lanes run in step, so a barrier needs no mask at all.
        let is_barrier = operation.kind == OperationKind::Barrier;
        let is_hint = is_barrier || (is_wanted && is_full && suits_64_lanes(context, operation));
        if is_wanted && reported.insert((scope.map(|routine| routine.name), mask.text(), is_hint)) {
            let warning = finding(context, operation, mask, is_full);
            let severity = if is_hint { Severity::Hint } else { warning.severity };
            findings.push(Finding { severity, ..warning });
        }
    }
}

/// The body around a full mask of one of CUDA's functions. Any other warp warning there says more.
pub(in crate::rules) fn body_of_full_mask(context: &Context, finding: &Finding) -> Option<Span> {
    let mask = context.source.tokens_in(finding.span);
    let operation = context.warp_operation_at(mask.first()?.previous()?.previous()?)?;
    let is_plain = is_full_in_32_bits(context, mask) && !operation.is_ours();
    Some(Routine::around(operation.name).filter(|_| is_plain)?.body.span())
}

/// Whether the operation suits 64 lanes once its full mask is gone.
fn suits_64_lanes<'a>(context: &Context<'a>, operation: Operation<'a>) -> bool {
    let follows_size =
        || Routine::around(operation.name).and_then(|at| context.size_in(at)).is_some();
    match operation.kind {
        OperationKind::ButterflyShuffle => true,
        OperationKind::IndexedShuffle => !context.is_wide(operation),
        OperationKind::RelativeShuffle => {
            !context.is_wide(operation)
                || follows_size()
                || is_reduction_within_32(context, operation)
        }
        _ => false,
    }
}

/// Such a mask is reported where it was cut to 32 bits.
fn is_from_ballot<'a>(context: &Context<'a>, mask: Run<'a>) -> bool {
    let origins = mask.iter().flat_map(|name| context.semantics().origins(name));
    let mut names = origins.flat_map(Run::iter);
    names.any(|name| {
        context.warp_operation_at(name).is_some_and(|at| at.kind == OperationKind::Ballot)
    })
}

fn finding<'a>(
    context: &Context<'a>,
    operation: Operation<'a>,
    mask: Run<'a>,
    is_full: bool,
) -> Finding {
    let problem = format!(
        "The mask {} has 32 bits: HIP's own `_sync` functions refuse it, and on {} it leaves out \
         lanes 32 to 63",
        quoted(mask),
        context.gpus_with(64),
    );
    let widened = Edit::replace(mask.span(), ALL_LANES);
    let fix = is_full.then(|| Fix::safe(format!("Replace with `{ALL_LANES}`"), [widened]));
    let origin = context.constant(mask).map(|constant| context.origin_of(&constant));
    context
        .width_warning(mask.span(), &problem, operation, ("Build the mask in 64 bits", fix))
        .with_related(origin.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_fix, check_hip, found, kernel, with};
    use super::RULE;

    #[test]
    fn each_mask_is_reported_once_in_a_function() {
        let body = "v = __any_sync(ALL, p) + __all_sync(ALL, q) + __any_sync(0xffff, r);";
        check(&RULE, &format!("#define ALL 0xffffffffu\n{}", kernel(body)), &["ALL", "0xffff"]);
    }

    #[test]
    fn a_full_mask_is_a_hint_where_the_operation_suits_64_lanes() {
        let shuffle = "v = __shfl_xor_sync(~0u, v, 1);";
        check(&RULE, &kernel(shuffle), &[]);
        assert!(with("32", &kernel(shuffle)).findings().iter().any(|it| it.rule == RULE.name));
        check(&RULE, &kernel(&format!("{shuffle} v = __any_sync(~0u, v);")), &["~0u"]);
        let sum = "for (int s = warpSize / 2; s; s /= 2) v += __shfl_down_sync(~0u, v, s);";
        check(&RULE, &kernel(sum), &[]);
        check(&RULE, &kernel("__syncwarp(0xffff);"), &[]);
        check(&RULE, &kernel("v += __shfl_down_sync(~0u, v, 16);"), &["~0u"]);
    }

    #[test]
    fn native_leaves_only_partial_masks() {
        let text = "void f(unsigned m) { __any_sync(~0u, p); __any_sync(m, p); __all_sync(3, p); }";
        assert_eq!(found(&RULE, &with("native", text)), ["m", "3"]);
        let with_mask = |mask| kernel(&format!("cuhip_any_sync({mask}, p);"));
        check_fix(&RULE, &with_mask("0xffffffff"), true, &with_mask("~0ull"));
    }

    #[test]
    fn wide_masks_and_words_are_quiet() {
        check_hip(&RULE, &kernel("uint64_t m = f(); __any_sync(m, k & 0xffffffff);"), &[]);
        check(&RULE, &kernel("__syncwarp(); __syncwarp(__activemask()); f(0xffffffff);"), &[]);
    }
}
