use super::operations::Operation;
use super::report::quoted;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Dependence, left_operand, right_operand};
use crate::syntax::{Run, Token, TokenKind};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "lane-bit",
    summary: "A lane's bit that is built in 32 bits",
    page: "\
`1 << lane` is an `int`, whatever it is stored in. On CDNA and GCN GPUs the lane goes up to 63, the
shift wraps round, and lanes 32 to 63 get the bits of lanes 0 to 31.

```cpp
int lane = threadIdx.x % warpSize;
int rank = __popcll(votes & ((1u << lane) - 1));   // reported
```

Write `1ull`, and keep the result in 64 bits. A port with `warp = \"32\"` keeps lanes below 32.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    for (routine, cause) in context.wide_routines() {
        let shifts = routine.body.iter().filter(|token| token.is("<<"));
        findings.extend(shifts.filter_map(|shift| finding(context, shift, cause)));
    }
}

fn finding<'a>(context: &Context<'a>, shift: Token<'a>, cause: Operation<'a>) -> Option<Finding> {
    let number = shift.previous().filter(|token| token.kind() == TokenKind::Number)?;
    let count = right_operand(shift)?;
    if context.bits(left_operand(shift)?) != Some(32)
        || !is_lane(context, count)
        || context.is_under_width_test(shift)
    {
        return None;
    }
    let whole = number.through(count.last()?);
    let problem = format!(
        "{} is worked out in 32 bits, but on {} the lane goes up to 63",
        quoted(whole),
        context.gpus_with(64),
    );
    let digits = number.text().trim_end_matches(['u', 'U']);
    let wide = if digits.eq_ignore_ascii_case("0xffffffff") { "~0" } else { digits };
    let fix =
        Fix::unsafe_to_apply("Shift 64 bits", [Edit::replace(number.span(), format!("{wide}ull"))]);
    let advice = "Shift an `unsigned long long`, and keep the result in one";
    Some(context.width_warning(whole.span(), &problem, cause, (advice, Some(fix))))
}

/// A lane of the real wavefront: the thread's own, or one that was found in a 64-bit mask.
fn is_lane<'a>(context: &Context<'a>, count: Run<'a>) -> bool {
    let origins = count.only().map(|name| context.semantics().origins(name)).unwrap_or_default();
    let is_from_mask = |origin: &Run| origin.first().is_some_and(|name| name.is("__ffsll"));
    context.dependence(count) == Dependence::LANE || origins.iter().any(is_from_mask)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_fix, check_hip, kernel};
    use super::RULE;

    #[test]
    fn a_narrow_shift_by_a_real_lane_is_found() {
        check(&RULE, &kernel("int lane = threadIdx.x % warpSize; f(1u << lane);"), &["1u << lane"]);
        let body = "auto m = __ballot(p); int next = __ffsll(m) - 1; m ^= 1 << next;";
        check_hip(&RULE, &kernel(body), &["1 << next"]);
        let with = |one| kernel(&format!("f({one} << (threadIdx.x % warpSize));"));
        check_fix(&RULE, &with("1U"), false, &with("1ull"));
    }

    #[test]
    fn wide_shifts_and_other_counts_are_quiet() {
        let shifts = "f(1ull << lane, (uint64_t)1 << lane, 1 << (lane & 31), 1 << bit);";
        check_hip(&RULE, &kernel(&format!("int lane = threadIdx.x % warpSize; {shifts}")), &[]);
    }
}
