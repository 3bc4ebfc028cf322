use super::signedness;
use crate::compat;
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::syntax::{Dialect, Space, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "device-function",
    summary: "A device function that has another type or value in HIP",
    page: "\
HIP has a function of this name, and its result is another. `__popc` is unsigned there, so a difference
that should be negative becomes about 4.29e9. `__half2int_rn` truncates. `__fmul_rn` is fused with the
sum behind it.

```cpp
float dot = 32 - 2 * __popc(x);   // becomes
float dot = 32 - 2 * (int)__popc(x);
int n = __half2int_rn(h);         // becomes
int n = cuhip_half2int_rn(h);
```

A cast is made only where the type can change the result. The `cuhip_` functions come from
`cuhip_compat.h`, and give CUDA's results. A saturating conversion to an 8-bit float has no fix: clamp
its input if that can be infinite. The manual's page on device functions lists all that differ.
In a file that is HIP already, the fix is unsafe, as its author may count on HIP's result.",
    check,
};

/// A function, CUDA's type for its result, and whether that result is always small.
const TYPES: &[(&str, &str, bool)] = &[
    ("__popc", "int", true),
    ("__popcll", "int", true),
    ("__umul24", "unsigned", false),
    ("__fns", "unsigned", false),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let is_ported =
        |name: &Token| name.next_text() == "(" && !context.is_for_amd_only(name.span().start);
    let safe = context.source.dialect() != Dialect::Hip;
    for &(function, wanted, is_small) in TYPES {
        for call in context.uses(function).filter(is_ported).filter_map(Token::call) {
            if signedness::matters(context, &call, is_small) {
                let start = call.name.preceded_by("::").unwrap_or(call.name).span().start;
                let edit = Edit::insert(start, format!("({wanted})"));
                let fix = Fix::safe(format!("Cast it to `{wanted}`"), [edit]).for_both_vendors();
                let message =
                    format!("`{function}` returns `{wanted}` in CUDA, and another type in HIP");
                findings
                    .push(Finding::hint(call.name.span(), message).with_fix(Fix { safe, ..fix }));
            }
        }
    }
    for function in context.source.names() {
        if function.starts_with("__nv_cvt_") && function.contains("_to_fp8") {
            let calls = context.uses(function).filter(is_ported).filter_map(Token::call);
            let saturating =
                calls.filter(|call| !call.arguments.iter().any(|it| it.contains("__NV_NOSAT")));
            let message = "this conversion saturates an infinity to the largest finite value in \
                CUDA, but not in HIP";
            findings.extend(saturating.map(|call| Finding::hint(call.name.span(), message)));
        }
        let Some((own, piece)) = compat::correction_for(function) else { continue };
        let is_for_device =
            |name: &Token| name.space() != Some(Space::Host) && context.is_for_gpu_compiler();
        let calls = context.uses(function).filter(is_ported).filter(is_for_device);
        for name in calls.filter(|name| name.qualifier().is_none()) {
            let fix = Fix::rename(name.span(), &own).needing([Need::Compat(piece)]);
            let message = format!("HIP has no `{function}` that always gives CUDA's result");
            findings.push(Finding::hint(name.span(), message).with_fix(Fix { safe, ..fix }));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port, kernel};

    #[test]
    fn a_cast_is_made_where_the_type_can_change_the_result() {
        for statement in [
            "float f = 32 - 2 * @__popc(n);",
            "v[@__popc(n) - 1] = 0;",
            "n = (n - @__popc(n)) / 2;",
            "if (n < @__popcll(n)) g();",
            "auto count = @__popc(n);",
            "n = min(n, @__popc(n));",
        ] {
            let ported = case(&kernel(&statement.replace('@', ""))).ported();
            assert!(ported.ends_with(&kernel(&statement.replace('@', "(int)"))), "{ported}");
        }
        check_port(
            &kernel("long a = __umul24(n, n);"),
            &kernel("long a = (unsigned)__umul24(n, n);"),
        );
    }

    #[test]
    fn other_uses_stay() {
        let text = kernel(
            "v[n + __popc(n)] = __popc(n); n -= 2 * (1 - __popc(n)); float f = __popc(n);
             if (__popc(n) > 3) atomicAdd(v, __popc(n)); int i = __umul24(n, n) + threadIdx.x;",
        );
        assert!(case(&text).ported().ends_with(&text));
        let text = "__device__ int rank(int base, unsigned m) { return base + __popc(m); }";
        assert!(case(text).ported().ends_with(text));
    }

    #[test]
    fn a_function_with_other_values_is_replaced() {
        let ported = case(&kernel("n = __fmul_rn(n, n);")).ported();
        assert!(ported.ends_with(&kernel("n = cuhip_fmul_rn(n, n);")), "{ported}");
    }
}
