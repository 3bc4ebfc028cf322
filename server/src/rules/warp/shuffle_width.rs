use super::operations::{Operation, OperationKind};
use super::steps;
use crate::rules::{Context, Finding, Fix, Rule, Severity};
use crate::semantic::{Dependence, Routine};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "shuffle-width",
    summary: "A shuffle with no width in code for 32 lanes",
    page: "\
A shuffle's width is the wavefront's unless it is given. On CDNA and GCN GPUs that is 64, so
`__shfl(v, 0)` hands lane 0's value to two of the code's warps, and a shuffle up or down reads
across the edge between them.

```cpp
int lane = threadIdx.x % 32;
int first = __shfl_sync(0xffffffff, start, 0);   // reported
```

A port with `warp = \"32\"` gives every shuffle the width 32. By hand, pass 32 as the last argument,
or write the code around it in terms of `warpSize`. A shuffle with `xor` and a step below 32 never
leaves its half, and is not reported. Nor is a reduction by steps down from 16, which comes out right
in the first lane of each half. Each function gets one finding, which is only a hint for shuffles up
and down: code nearly always ignores what the edge lanes get from them.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    for (routine, _) in context.wide_routines() {
        // A macro that stands in for a shuffle is reported where it is used.
        if context.warp_operation_at(routine.name).is_some() {
            continue;
        }
        let operations = routine.body.iter().filter_map(|name| context.warp_operation_at(name));
        let mut shuffles: Vec<Operation> =
            operations.filter(|&found| crosses(context, found)).collect();
        // One that names its lane goes wrong the most surely.
        shuffles.sort_by_key(|shuffle| shuffle.kind != OperationKind::IndexedShuffle);
        findings.extend(finding(context, routine, &shuffles));
    }
}

/// The body around a shuffle up or down. A finding about the steps of such shuffles says more.
pub(in crate::rules) fn body_of_relative_shuffle(
    context: &Context,
    finding: &Finding,
) -> Option<Span> {
    let shuffle = context.warp_operation_at(context.source.token_at(finding.span.start)?)?;
    Some(
        Routine::around(shuffle.name)
            .filter(|_| shuffle.kind == OperationKind::RelativeShuffle)?
            .body
            .span(),
    )
}

fn crosses<'a>(context: &Context<'a>, operation: Operation<'a>) -> bool {
    let Some(lane) = operation.lane() else { return false };
    // A source that is worked out from the thread's own place, or from a ballot, moves with it.
    let follows_thread = || {
        let origins = lane.only().map(|name| context.semantics().origins(name)).unwrap_or_default();
        context.dependence(lane).has(Dependence::THREAD | Dependence::LANE)
            || origins.iter().chain([&lane]).any(|origin| origin.contains("__ffsll"))
    };
    context.is_wide(operation)
        && !context.is_chosen_by_width(operation.name)
        && (operation.kind != OperationKind::IndexedShuffle || !follows_thread())
        && !is_reduction_within_32(context, operation)
}

/// A reduction by steps down from 16 leaves the right result in lanes 0 and 32, where it is read.
pub(super) fn is_reduction_within_32<'a>(context: &Context<'a>, shuffle: Operation<'a>) -> bool {
    let Some(routine) = Routine::around(shuffle.name) else { return false };
    let has_third_step = || routine.body.occurrences(shuffle.name.text()).nth(2).is_some();
    shuffle.our_name.starts_with("cuhip_shfl_down")
        && match shuffle.lane().and_then(|step| context.constant(step)) {
            Some(step) => matches!(step.value, 1 | 2 | 4 | 8 | 16) && has_third_step(),
            None => steps::limit(context, shuffle, routine, 32).is_some(),
        }
}

fn finding<'a>(
    context: &Context<'a>,
    routine: Routine<'a>,
    shuffles: &[Operation<'a>],
) -> Option<Finding> {
    let reads_lane_31 = |shuffle: &&Operation<'a>| {
        let lane = shuffle.lane().and_then(|lane| context.constant(lane));
        shuffle.kind == OperationKind::IndexedShuffle && lane.is_some_and(|lane| lane.value == 31)
    };
    let last_lane = shuffles.iter().find(reads_lane_31);
    let first = *last_lane.or(shuffles.first())?;
    let split = context.split_around(routine);
    let is_for_32 = || context.keeps_32_lanes() && context.size_around(routine).is_none();
    if last_lane.is_none() && split.is_none() && !is_for_32() {
        return None;
    }
    let effect = match first.kind {
        OperationKind::IndexedShuffle => "lanes 32 to 63 read from the warp before theirs",
        _ => "lanes at the edge of a 32-lane warp read from the next warp",
    };
    let (name, gpus) = (first.name.text(), context.gpus_with(64));
    let problem = format!("`{name}` has no width, so on {gpus} it spans 64 lanes: {effect}");
    let fix = match last_lane.and_then(|shuffle| shuffle.lane()).filter(|_| split.is_none()) {
        Some(lane) => {
            Fix::unsafe_to_apply("Read the last lane", [Edit::replace(lane.span(), "warpSize - 1")])
        }
        None => {
            let lanes = shuffles.iter().filter_map(|shuffle| shuffle.lane());
            let widths = lanes.map(|lane| Edit::insert(lane.span().end, ", 32"));
            Fix::unsafe_to_apply("Pass 32 as the width", widths)
        }
    };
    let advice = "Pass 32 as the width, or write the lanes in terms of `warpSize`";
    let sign = split.and_then(|split| context.note(split.right, "Warps have 32 lanes here"));
    let warning = context.width_warning(first.name.span(), &problem, first, (advice, Some(fix)));
    // On NVIDIA the edge lanes get their own value back, so most code ignores what they get.
    let severity =
        if first.kind == OperationKind::IndexedShuffle { warning.severity } else { Severity::Hint };
    Some(Finding { severity, ..warning }.with_related(sign))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_fix, check_hip, kernel};
    use super::RULE;

    #[test]
    fn a_shuffle_that_crosses_a_warp_of_32_is_found() {
        check(
            &RULE,
            &kernel("v = __shfl_up_sync(m, v, 1); v = __shfl_sync(m, v, 0);"),
            &["__shfl_sync"],
        );
        let helper = "int first(int v) { return __shfl(v, 0); }\n";
        check_hip(
            &RULE,
            &format!("{helper}{}", kernel("f(first(threadIdx.x / 32));")),
            &["__shfl"],
        );
        check_hip(&RULE, &kernel("total = __shfl(sum, 31);"), &["__shfl"]);
    }

    #[test]
    fn widths_butterflies_and_code_for_any_width_are_quiet() {
        check(&RULE, &kernel("v = __shfl_sync(m, v, 0, 32) + __shfl_xor_sync(m, v, 1);"), &[]);
        check(&RULE, &kernel("v = __shfl_sync(m, v, warpSize - 1);"), &[]);
        check_hip(&RULE, &kernel("v = __shfl(v, 0);"), &[]);
        let sum = "for (int s = 16; s; s /= 2) v += __shfl_down(v, s); f(threadIdx.x % 32);";
        check_hip(&RULE, &kernel(sum), &[]);
        check_hip(&RULE, &kernel("v = __shfl(v, threadIdx.x + 1); f(threadIdx.x / 32);"), &[]);
    }

    #[test]
    fn a_shuffle_up_or_down_is_only_a_hint() {
        let case = crate::rules::testing::case(&kernel("v = __shfl_up_sync(m, v, 1);"));
        let found = case.findings().into_iter().find(|found| found.rule == RULE.name);
        assert_eq!(found.map(|found| found.severity), Some(super::Severity::Hint));
    }

    #[test]
    fn the_width_or_the_last_lane_is_offered() {
        let with = |call| kernel(&format!("f(threadIdx.x % 32, {call});"));
        check_fix(&RULE, &with("__shfl(v, 0)"), false, &with("__shfl(v, 0, 32)"));
        check_fix(&RULE, &kernel("__shfl(v, 31);"), false, &kernel("__shfl(v, warpSize - 1);"));
    }
}
