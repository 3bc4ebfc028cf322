use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::first_in_each_body;
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "inexact-sqrt",
    summary: "`__fsqrt_rn`, which HIP does not round correctly",
    page: "\
CUDA's `__fsqrt_rn` is the correctly rounded square root. HIP's is the bare `v_sqrt_f32` instruction,
which can be one unit in the last place off, so bit-exact comparisons fail.

```cpp
float length = __fsqrt_rn(squared);  // write instead: sqrtf(squared)
```

`sqrtf` is correctly rounded with both compilers, unless the build asks for fast math. That is why
the fix is unsafe. It is reported once in a function.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let names: Vec<_> =
        context.calls_of(&["__fsqrt_rn"]).into_iter().map(|call| call.name).collect();
    for (first, routine) in first_in_each_body(names.iter().copied()) {
        let inside = names.iter().filter(|name| routine.body.span().covers(name.span()));
        let fix = Fix::unsafe_to_apply(
            "Use `sqrtf`",
            inside.map(|name| Edit::replace(name.span(), "sqrtf")),
        );
        let message =
            "HIP's `__fsqrt_rn` can be off by one unit in the last place; `sqrtf` is exact";
        if !context.is_for_amd_only(first.span().start) {
            findings.push(Finding::warning(first.span(), message).with_fix(fix));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_quiet, check_unsafe_fix, kernel};

    #[test]
    fn one_fix_mends_the_whole_function() {
        check_unsafe_fix(
            super::RULE,
            &kernel("x = __fsqrt_rn(__fsqrt_rn(x));"),
            &kernel("x = sqrtf(sqrtf(x));"),
        );
    }

    #[test]
    fn other_roots_and_code_for_amd_are_quiet() {
        check_quiet(
            super::RULE,
            &kernel(
                "x = __dsqrt_rn(x);\n#ifdef __HIP_PLATFORM_AMD__\nx = __fsqrt_rn(x);\n#endif\n",
            ),
        );
    }
}
