use rustc_hash::FxHashSet;

use super::operations::{Operation, OperationKind};
use super::report::quoted;
use crate::rules::{Constant, Context, Finding, Fix, Rule};
use crate::semantic::{Routine, right_operand};
use crate::syntax::{Run, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-steps",
    summary: "A reduction or scan whose steps cover 32 lanes",
    page: "\
The largest step of these shuffles is 16, so they combine 32 lanes. On CDNA and GCN GPUs a wavefront
has 64, and code that takes the result for the whole wavefront's misses half of it.

```cpp
for (int step = 16; step > 0; step /= 2)   // reported
  sum += __shfl_down(sum, step);
if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
```

A port with `warp = \"32\"` keeps the code right as it is. To use the whole wavefront, start from
`warpSize / 2`. Shuffles with a width of 32 are reported only beside lanes that are counted
with `warpSize`.",
    check,
};

/// The constant that ends the steps, and what it is in terms of `warpSize`.
pub(super) struct Limit<'a> {
    pub place: Run<'a>,
    constant: Constant<'a>,
    replacement: Option<&'static str>,
}

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    let mut last = None;
    for operation in distinct_shuffles(context) {
        let Some(routine) = Routine::around(operation.name) else { continue };
        if last == Some(routine.name) || context.is_chosen_by_width(operation.name) {
            continue;
        }
        let Some(limit) = limit(context, operation, routine, 32) else { continue };
        let size = context.size_around(routine);
        let is_converting = !context.keeps_32_lanes() && !context.is_for_wavefronts();
        let is_unexplained = || {
            operation.kind == OperationKind::RelativeShuffle
                && context.split_around(routine).is_none()
        };
        let is_wrong = match operation.width() {
            Some(_) => size.is_some() && context.split_around(routine).is_none(),
            None => size.is_some() || is_converting || is_unexplained(),
        };
        if is_wrong {
            last = Some(routine.name);
            findings.push(finding(context, &limit, size.unwrap_or(operation)));
        }
    }
}

/// The file's shuffles, less those that repeat a constant step in their function. Generated code
/// has thousands, and each asks for a look at all the others.
pub(super) fn distinct_shuffles<'a>(context: &Context<'a>) -> impl Iterator<Item = Operation<'a>> {
    let mut seen = FxHashSet::default();
    context.warp_operations().filter(move |shuffle| {
        let Some(step) = shuffle.lane() else { return false };
        let routine = Routine::around(shuffle.name).map(|routine| routine.name);
        let width = shuffle.width().map(Run::text);
        context.constant(step).is_none_or(|step| seen.insert((routine, step.value, width)))
    })
}

fn finding<'a>(context: &Context<'a>, limit: &Limit<'a>, cause: Operation<'a>) -> Finding {
    let problem = format!(
        "With {} these shuffles combine 32 lanes, which is half of a wavefront on {}",
        quoted(limit.place),
        context.gpus_with(64),
    );
    let edit = limit.replacement.map(|text| Edit::replace(limit.place.span(), text));
    let fix = edit.map(|edit| Fix::unsafe_to_apply("Cover `warpSize` lanes", [edit]));
    let advice = "Take steps up to `warpSize / 2`, or keep the width and the lanes to 32";
    context
        .width_warning(limit.place.span(), &problem, cause, (advice, fix))
        .with_related(context.origin_of(&limit.constant))
}

/// What makes a shuffle a step of a reduction or scan over just so many lanes.
pub(super) fn limit<'a>(
    context: &Context<'a>,
    shuffle: Operation<'a>,
    routine: Routine<'a>,
    lanes: i64,
) -> Option<Limit<'a>> {
    let is_stepping =
        matches!(shuffle.kind, OperationKind::RelativeShuffle | OperationKind::ButterflyShuffle);
    let is_all = |width| context.constant(width).is_some_and(|width| width.value == lanes);
    if !is_stepping || !shuffle.width().is_none_or(is_all) || context.is_held_to_32(shuffle) {
        return None;
    }
    let with_value = |place: Run<'a>, value: i64, replacement| {
        let constant = context.constant(place).filter(|constant| constant.value == value)?;
        Some(Limit { place, constant, replacement })
    };
    let step = shuffle.lane()?.unbracketed();
    if let Some(unrolled) = with_value(step, lanes / 2, None) {
        let has_step = |value| {
            let others = routine.body.iter().filter_map(|name| context.warp_operation_at(name));
            others.filter_map(Operation::lane).any(|step| with_value(step, value, None).is_some())
        };
        return (has_step(lanes / 4) && !has_step(lanes)).then_some(unrolled);
    }
    let counter = step.only()?;
    let sets_counter =
        |head: &Run| head.occurrences(counter.text()).any(|it| it.next_text() == "=");
    let loops = context.semantics().controls_around(counter).filter(|it| it.keyword.is("for"));
    let head = loops.map(|control| control.head).find(sets_counter)?;
    let mut uses = head.occurrences(counter.text()).filter_map(Token::next);
    uses.find_map(|operator| {
        let place = right_operand(operator)?;
        match operator.text() {
            // A last step as long as the width does nothing.
            "<=" if shuffle.width().is_some_and(|width| width.text() == place.text()) => {
                with_value(place, lanes, None)
            }
            "=" | "<=" => with_value(place, lanes / 2, Some("warpSize / 2")),
            "<" => with_value(place, lanes, Some("warpSize")),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_fix, check_hip, kernel};
    use super::RULE;

    const LEADER: &str = "if (threadIdx.x % warpSize == 0) f(v);";

    #[test]
    fn loops_and_unrolled_steps_are_found() {
        let halving = "for (int s = 16; s; s >>= 1) v += __shfl_xor(v, s);";
        check_hip(&RULE, &kernel(&format!("{halving} {LEADER}")), &["16"]);
        let narrow = "for (int s = 16; s; s /= 2) v += __shfl_down(v, s, 32);";
        check_hip(&RULE, &kernel(&format!("{narrow} {LEADER}")), &["16"]);
        check_hip(&RULE, &kernel(narrow), &[]);
        let doubling =
            "const int n = 32; for (int s = 1; s < n; s *= 2) v += __shfl_up_sync(m, v, s);";
        check(&RULE, &kernel(doubling), &["n"]);
        check(&RULE, "#define SUM(v) v += __shfl_down(v, 16); v += __shfl_down(v, 8);\n", &["16"]);
    }

    #[test]
    fn steps_that_fit_are_quiet() {
        for steps in [
            "for (int s = warpSize / 2; s; s /= 2) v += __shfl_down(v, s);",
            "for (int s = 8; s; s /= 2) v += __shfl_down(v, s, 16);",
            "v += __shfl_down(v, 32); v += __shfl_down(v, 16); v += __shfl_down(v, 8);",
            "for (int s = 16; s; s /= 2) f(s); v = __shfl_xor(v, 16);",
        ] {
            check_hip(&RULE, &kernel(&format!("{steps} {LEADER}")), &[]);
        }
        let halves = "for (int s = 16; s; s /= 2) v += __shfl_xor(v, s); f(threadIdx.x % 32);";
        check_hip(&RULE, &kernel(halves), &[]);
    }

    #[test]
    fn native_offers_warp_size() {
        let from =
            |first| kernel(&format!("for (int s = {first}; s; s /= 2) v += __shfl_xor(v, s);"));
        check_fix(&RULE, &from("16"), false, &from("warpSize / 2"));
    }
}
