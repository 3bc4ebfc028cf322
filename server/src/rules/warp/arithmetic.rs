use rustc_hash::FxHashMap;

use super::operations::Operation;
use super::report::quoted;
use super::split::{self, Split};
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Dependence, Routine, right_operand};
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-arithmetic",
    summary: "Lane or warp arithmetic with a fixed 32",
    page: "\
The code works out a lane or a warp from the thread index with 32, 31 or 5, and meets a shuffle, a
vote or `warpSize`. On CDNA and GCN GPUs those span 64 lanes, so two of the code's warps share one
result, or a sum is counted twice.

```cpp
int lane = threadIdx.x % 32;             // reported
for (int step = warpSize / 2; step > 0; step /= 2)
  sum += __shfl_xor_sync(0xffffffff, sum, step);
```

A port with `warp = \"32\"` keeps the code right as it is. To use the whole wavefront, write
`warpSize`, and change the launch and the shared arrays to match. That fix is unsafe, because it is
right only together with the others.

The value is followed through macros, constants, locals, parameters and headers. A 32 that does not
divide a thread index, or that meets no warp operation, is not reported.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    for (routine, cause) in context.wide_routines().into_iter().chain(helpers(context)) {
        let mut splits: Vec<Split> = split::find(context, routine.body, 32).collect();
        splits.extend(routine.body.iter().filter_map(|token| consequence(context, token)));
        if splits.iter().any(Split::is_tile) && !has_real_lanes(context, routine) {
            splits.retain(|split| !split.is_tile());
        }
        splits.retain(|split| !context.is_chosen_by_width(split.operator));
        splits.sort_by_key(Split::span);
        findings.extend(groups(context, splits).iter().map(|group| finding(context, group, cause)));
    }
}

/// Routines like `lane_id()`, which touch no array and only work out indices for warp code.
fn helpers<'a>(context: &Context<'a>) -> Vec<(Routine<'a>, Operation<'a>)> {
    let mut routines: Vec<Routine> =
        context.source.occurrences("threadIdx").filter_map(Routine::around).collect();
    routines.dedup_by_key(|routine| routine.name);
    let helpers = routines.into_iter().filter(|&routine| {
        !routine.body.contains("[") && context.wide_operation_of(routine).is_none()
    });
    let causes = helpers.filter_map(|routine| {
        let callers = context.semantics().callers(routine);
        Some((routine, callers.iter().find_map(|&caller| context.wide_operation_of(caller))?))
    });
    causes.collect()
}

/// A 32 that is applied to a lane or a warp, or that picks the first warp. Beside lanes that are
/// themselves counted to 32, it is news only to someone who is converting them.
fn consequence<'a>(context: &Context<'a>, operator: Token<'a>) -> Option<Split<'a>> {
    if operator.is("<") && operator.previous_text() == "tiled_partition" {
        return Split::at(context, operator, &[32]);
    }
    let (value, real, fixed) = match operator.text() {
        "==" | "!=" => (31, Dependence::LANE, Dependence::LANE_OF_32),
        "+=" => (32, Dependence::LANE, Dependence::LANE_OF_32),
        "*" => (32, Dependence::WARP, Dependence::WARP_OF_32),
        "<" if guards_wide_operation(context, operator) => {
            (32, Dependence::THREAD, Dependence::NONE)
        }
        _ => return None,
    };
    let split = Split::at(context, operator, &[value])?;
    let dependence = context.dependence(split.left);
    let is_converting = !context.keeps_32_lanes() && !context.is_for_wavefronts();
    (dependence.has(real) || dependence.has(fixed) && is_converting).then_some(split)
}

/// Whether the function also divides its threads by the real size.
fn has_real_lanes<'a>(context: &Context<'a>, routine: Routine<'a>) -> bool {
    let mut divisors =
        routine.body.iter().filter(|token| token.is_any(&["/", "%"])).filter_map(right_operand);
    divisors.any(|divisor| context.dependence(divisor) == Dependence::WARP_SIZE)
}

fn guards_wide_operation<'a>(context: &Context<'a>, operator: Token<'a>) -> bool {
    let is_condition = operator.enclosing().is_some_and(|open| open.previous_text() == "if");
    let control = is_condition.then(|| context.semantics().controls_around(operator).next());
    let mut guarded = control.flatten().into_iter().flat_map(|control| control.body.iter());
    guarded.any(|name| match context.warp_operation_at(name) {
        Some(operation) => context.is_wide(operation),
        None => name.call().is_some() && context.wide_routine_named(name.text()).is_some(),
    })
}

/// One line, or one named constant in one function, gets one finding.
fn groups<'a>(context: &Context, splits: Vec<Split<'a>>) -> Vec<Vec<Split<'a>>> {
    let mut groups: Vec<Vec<Split>> = Vec::new();
    // By the line and the constant of each group's first split.
    let (mut by_line, mut by_origin) = (FxHashMap::default(), FxHashMap::default());
    for split in splits {
        let line = context.source.lines().line_of(split.operator.span().start);
        let origin = split.constant.chain.last().and_then(|run| run.first());
        let known = by_line.get(&line).into_iter().chain(origin.and_then(|at| by_origin.get(&at)));
        let index = known.copied().min().unwrap_or_else(|| {
            by_line.insert(line, groups.len());
            by_origin.extend(origin.map(|origin| (origin, groups.len())));
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(split);
    }
    groups
}

fn finding<'a>(context: &Context<'a>, group: &[Split<'a>], cause: Operation<'a>) -> Finding {
    let first = &group[0];
    let whole = context.source.tokens_in(first.span());
    let subject = if first.is_tile() { "This tile".to_owned() } else { quoted(whole) };
    let problem = format!(
        "{subject} assumes a warp of 32 lanes, but on {} it is used with `{}`, for which a \
         warp has 64",
        context.gpus_with(64),
        cause.name.text(),
    );
    let edits: Option<Vec<_>> = group.iter().map(|split| split.in_terms_of("warpSize")).collect();
    let fix = edits.map(|edits| Fix::unsafe_to_apply("Use `warpSize`", edits));
    let advice = "Use `warpSize` here, or keep that operation to 32 lanes";
    let others = group[1..]
        .iter()
        .filter_map(|split| context.note(split.right, "This assumes 32 lanes too"));
    context
        .width_warning(
            if first.is_tile() { first.right.span() } else { first.span() },
            &problem,
            cause,
            (advice, fix),
        )
        .with_related(context.origin_of(&first.constant))
        .with_related(others)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_fix, check_hip, found, kernel, with};
    use super::RULE;
    use crate::rules::testing::Case;

    const VOTE: &str = "out[0] = __any(p);";

    #[test]
    fn each_way_to_cut_a_block_into_warps_is_found() {
        for cut in ["threadIdx.x % 32", "t & 0x1f", "t >> 5", "t & ~31", "blockDim.x / 32.f"] {
            let text = kernel(&format!("int t = threadIdx.x + base;\nint a = 1 | {cut};\n{VOTE}"));
            check(&RULE, &text, &[cut]);
            check_hip(&RULE, &text, &[cut]);
        }
    }

    #[test]
    fn values_and_operations_are_followed_through_headers() {
        let header = "#define BITS 5\nconst int kWide = 1 << BITS;\n\
            __device__ int first(int v) { return __shfl_sync(~0u, v, 0); }";
        let main = format!("#include \"b.h\"\n{}", kernel("f(threadIdx.x % kWide, first(1));"));
        let case = Case::new(&[("a.cu", &main), ("b.h", header)], "");
        let findings = case.findings();
        let finding = findings.iter().find(|finding| finding.rule == RULE.name).unwrap();
        let ends = finding.related.iter().map(|related| &header[related.span]);
        assert_eq!(ends.collect::<Vec<_>>(), ["__shfl_sync", "1 << BITS", "5"]);
        assert!(finding.related.iter().all(|related| related.path.ends_with("b.h")));
        assert!(finding.safe_fix().is_some());
    }

    #[test]
    fn helpers_macros_and_parameters_take_part() {
        let text = "#define LANE (threadIdx.x & 31)\nint warp() { return threadIdx.x / 32; }\n\
            int f(int t, int w) { return __any(t % w); }\nvoid g() { f(threadIdx.x, 32 + LANE * 0 + warp()); }";
        check(&RULE, text, &["threadIdx.x & 31", "threadIdx.x / 32"]);
        let text = "int f(int t, int w) { return __any(t % w); }\nvoid g() { f(threadIdx.x, 32); }";
        check(&RULE, text, &["t % w"]);
    }

    #[test]
    fn a_32_that_is_applied_to_a_real_lane_is_found() {
        let body = "int lane = threadIdx.x % warpSize;\nif (lane == 31) f();\n\
            for (int i = lane; i < n; i += 32) f();\nif (threadIdx.x < 32) v = __ballot(p);";
        check_hip(&RULE, &kernel(body), &["lane == 31", "i += 32", "threadIdx.x < 32"]);
    }

    #[test]
    fn a_tile_of_32_is_found_only_beside_real_lanes() {
        let tile = "auto tile = cg::tiled_partition<32>(block);";
        let mixed = kernel(&format!("{tile} sums[threadIdx.x / warpSize] = sum(tile, v);"));
        check(&RULE, &mixed, &["32"]);
        check(&RULE, &kernel(&format!("{tile} sums[threadIdx.x / 32] = sum(tile, v);")), &[]);
    }

    #[test]
    fn other_32s_are_quiet() {
        check(&RULE, &kernel("int row = threadIdx.x / 32; tile[row][threadIdx.x % 32] = 0;"), &[]);
        for other in [
            "int t = threadIdx.x; bits[keys[t] / 32] |= 1 << (keys[t] & 31);",
            "int t = threadIdx.x; int a = hash(t) >> 5, b = t + n / 32;",
            "int x = blockIdx.x * 32 + threadIdx.x; if (threadIdx.x < 32) table[x] = 0;",
        ] {
            check(&RULE, &kernel(&format!("{other} {VOTE}")), &[]);
        }
    }

    #[test]
    fn code_that_is_right_on_64_lanes_is_quiet() {
        for operation in [
            "v = __shfl(v, 0, 32);",
            "v += __shfl_xor(v, 16);",
            "v = __ballot(p) >> (__lane_id() & 32);",
        ] {
            check_hip(&RULE, &kernel(&format!("int lane = threadIdx.x % 32; {operation}")), &[]);
        }
        let body = format!("\n#ifndef __GFX9__\nint lane = threadIdx.x % 32;\n#endif\n{VOTE}");
        check_hip(&RULE, &kernel(&body), &[]);
    }

    #[test]
    fn only_64_lane_targets_are_warned_of() {
        let text = kernel(&format!("int lane = threadIdx.x % 32; {VOTE}"));
        let on = |targets: &str| Case::new(&[("a.h", &text)], &format!("targets = [{targets}]"));
        assert_eq!(on("'gfx1100', 'sm_90'").warnings(), []);
        let both = on("'gfx1100', 'gfx942'").findings();
        assert!(both.iter().any(|finding| finding.message.contains("on gfx942 it is used")));
    }

    #[test]
    fn native_offers_warp_size_and_keeps_warning() {
        let text = kernel(&format!("int a = threadIdx.x & 31, b = threadIdx.x >> 5; {VOTE}"));
        let fixed = "int a = threadIdx.x & (warpSize - 1), b = threadIdx.x / warpSize;";
        check_fix(&RULE, &text, false, &kernel(&format!("{fixed} {VOTE}")));
        assert_eq!(found(&RULE, &with("native", &with("native", &text).ported())).len(), 1);
    }
}
