use super::operations::{OUR_SIZE, Operation};
use super::reach::names_warp_size;
use super::rewrite;
use crate::compat::WarpStrategy;
use crate::rules::{Context, Finding, Fix, Rule, Severity};
use crate::semantic::Symbol;
use crate::syntax::{Run, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-size-fixed",
    summary: "A constant that fixes the warp size at 32",
    page: "\
A constant named like `WARP_SIZE` or `kThreadsPerWarp` is 32, and the code beside it has shuffles or
votes. On CDNA and GCN GPUs those span 64 lanes, so what is built on the constant disagrees with
them.

```cpp
#define WARP_SIZE 32   // reported
```

A port with `warp = \"32\"` makes the constant true. Otherwise use `CUHIP_WARP_SIZE` in device code
and the device's properties in host code, where no constant can suit both widths.

It is only a hint where all the shuffles have a width or use `xor`, as those stay within 32 lanes.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    let mut names = context.source.names().filter(|name| names_warp_size(name)).peekable();
    let Some((cause, severity)) = names.peek().and_then(|_| cause(context)) else { return };
    for name in names.flat_map(|name| context.source.occurrences(name)) {
        let is_32 = |value: &Run| {
            value.unbracketed().only().is_some_and(|number| number.is_any(&["32", "32u", "32U"]))
        };
        let Some(value) = defined_value(name).filter(is_32) else { continue };
        let is_used = context.semantics().occurrences(name.text()).count() > 1;
        if !is_used || context.is_chosen_by_width(name) || has_other_values(context, name) {
            continue;
        }
        let problem = format!(
            "`{}` fixes the warp size at 32, but a wavefront has 64 lanes on {}",
            name.text(),
            context.gpus_with(64),
        );
        let fix = Fix::unsafe_to_apply(
            format!("Use `{OUR_SIZE}`"),
            [Edit::replace(value.span(), OUR_SIZE)],
        )
        .needing(rewrite::needs(OUR_SIZE, WarpStrategy::Native));
        let advice = format!("Use `{OUR_SIZE}` on the device, and ask the device on the host");
        let span = name.span().to(value.span());
        let warning = context.width_warning(span, &problem, cause, (&advice, Some(fix)));
        findings.push(Finding { severity, ..warning });
    }
}

/// A visible operation that is not kept to 32 lanes. In CUDA, a shuffle's width may be that of a
/// warp without saying so; in code for HIP, a shuffle that stays in its half is meant to.
fn cause<'a>(context: &Context<'a>) -> Option<(Operation<'a>, Severity)> {
    let mut all = context.warp_code().operations.iter().copied();
    let is_wide = |it: &Operation<'a>| context.is_wide(*it) && !is_unused_default(context, it.name);
    all.clone().find(is_wide).map(|wide| (wide, Severity::Warning)).or_else(|| {
        let narrow = all.find(|&operation| {
            operation.is_shuffle()
                && operation.width().and_then(|width| context.constant(width)).is_none()
                && !context.is_held_to_32(operation)
                && !context.is_for_wavefronts()
        });
        narrow.map(|shuffle| (shuffle, Severity::Hint))
    })
}

/// Whether it is a default argument, as in `int width = warpSize`, that every call overrides.
fn is_unused_default<'a>(context: &Context<'a>, value: Token<'a>) -> bool {
    let list =
        value.enclosing().filter(|_| value.previous_text() == "=" && !value.is_in_function());
    let Some(name) = list.and_then(Token::previous) else { return false };
    let functions = context.semantics().functions_named(name.text());
    let Some(&function) = functions.iter().find(|it| it.name == name) else { return false };
    let parameters = function.parameters.map(Run::split_at_commas).unwrap_or_default();
    let before = parameters.iter().take_while(|it| !it.span().covers(value.span())).count();
    let mut calls = context.semantics().calls(function).filter_map(Token::call).peekable();
    calls.peek().is_some() && calls.all(|call| call.arguments.len() > before)
}

fn defined_value(name: Token<'_>) -> Option<Run<'_>> {
    let source = name.source();
    if name.in_directive() {
        return source.macro_at(name.span().start).filter(|at| at.name == name).map(|at| at.body);
    }
    name.followed_by("=").and_then(|_| Symbol::declared_by(name))?.initialiser()
}

/// Whether a build switch chooses among several definitions.
fn has_other_values(context: &Context, name: Token) -> bool {
    let values = context.source.occurrences(name.text()).filter_map(defined_value);
    !context.source.is_unconditional(name.span().start)
        && values.into_iter().any(|value| value.contains("64"))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_hip, kernel, with};
    use super::RULE;

    #[test]
    fn a_named_warp_size_beside_warp_code_is_found() {
        let text = format!("#define WARP_SIZE 32\n{}", kernel("f(WARP_SIZE, __any(p));"));
        check_hip(&RULE, &text, &["WARP_SIZE 32"]);
        let text = kernel("const int kThreadsPerWarp = 32; __shfl_sync(m, kThreadsPerWarp, 1);");
        check(&RULE, &text, &["kThreadsPerWarp = 32"]);
    }

    #[test]
    fn shuffles_that_stay_within_32_lanes_give_only_a_hint() {
        let text =
            kernel("const int kThreadsPerWarp = 32; __shfl_xor_sync(m, kThreadsPerWarp, 1);");
        check(&RULE, &text, &[]);
        assert!(with("32", &text).findings().iter().any(|it| it.rule == RULE.name));
        let calling = |call: &str| {
            let first = "int first(int v, int width = warpSize) { return __shfl(v, 0, width); }";
            format!("#define WARP_SIZE 32\n__device__ {first}\n{}", kernel(call))
        };
        check(&RULE, &calling("first(v, WARP_SIZE);"), &[]);
        check(&RULE, &calling("first(v % WARP_SIZE);"), &["WARP_SIZE 32"]);
    }

    #[test]
    fn other_constants_and_logical_warps_are_quiet() {
        check(
            &RULE,
            &kernel("const int tile_size = 32, warp_size = 16; __any(tile_size + warp_size);"),
            &[],
        );
        check(&RULE, &kernel("const int warp_size = 32; f(warp_size);"), &[]);
        check_hip(&RULE, &kernel("const int warp_size = 32; __shfl(v, 0, warp_size);"), &[]);
        let both = "#ifdef BIG\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif\n";
        check_hip(&RULE, &format!("{both}{}", kernel("__any(WARP_SIZE);")), &[]);
    }
}
