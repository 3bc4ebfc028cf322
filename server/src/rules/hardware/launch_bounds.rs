use crate::rules::{Context, Finding, Fix, Rule};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "launch-bounds",
    summary: "The second argument of `__launch_bounds__`, which means something else in HIP",
    page: "\
In CUDA the second argument is the least number of blocks for each multiprocessor. HIP reads it as
the least number of waves for each SIMD. The kernel compiles and gives the same results, with a
register budget that nobody chose: too tight and it spills, too loose and fewer blocks run at once.

```cpp
__global__ void __launch_bounds__(1024, 2) scale(float* v);  // 2,048 threads on NVIDIA, 512 on CDNA
```

A CDNA compute unit has 4 SIMDs of 64 lanes, so the same number of threads takes
`threads * blocks / 256` waves there, and on RDNA `threads * blocks / 128`. NVIDIA's figure is seldom
the best for AMD, so the unsafe fix drops it. Compare the kernel's registers and spills, choose a
number, and put it under `#ifdef __HIP_PLATFORM_AMD__` or silence the line.

The one-argument form, and a second argument of 0 or 1, limit nothing on either side.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for call in context.uses("__launch_bounds__").filter_map(|name| name.call()) {
        let [threads, blocks] = call.arguments[..] else { continue };
        let start = call.name.span().start;
        let is_stand_in = call.name.previous_text() == "define";
        if is_stand_in || context.is_for_amd_only(start) {
            continue;
        }
        if blocks.is_empty() || context.constant(blocks).is_some_and(|blocks| blocks.value <= 1) {
            continue;
        }
        let message = "HIP reads the second argument of `__launch_bounds__` as waves for each SIMD, \
                       not blocks for each multiprocessor; tune it again on AMD, or drop it";
        let second = Span::new(threads.span().end, blocks.span().end);
        let fix = Fix::unsafe_to_apply("Drop the second argument", [Edit::delete(second)]);
        findings.push(Finding::warning(call.span(), message).with_fix(fix));
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet, check_unsafe_fix};

    #[test]
    fn the_second_argument_is_reported_in_code_and_in_macros() {
        check_unsafe_fix(
            super::RULE,
            "__global__ void __launch_bounds__(256, 4) k() {}",
            "__global__ void __launch_bounds__(256) k() {}",
        );
        check_found(
            super::RULE,
            "#define B(t, b) __launch_bounds__(t, b)",
            &["__launch_bounds__(t, b)"],
        );
    }

    #[test]
    fn what_limits_nothing_or_is_written_for_amd_is_quiet() {
        check_quiet(super::RULE, "__global__ void __launch_bounds__(size<int, 2>()) k() {}");
        check_quiet(super::RULE, "#define B 1\n__global__ void __launch_bounds__(256, B) k() {}");
        check_quiet(super::RULE, "#define __launch_bounds__(t, b)");
        check_quiet(
            super::RULE,
            "#ifdef __HIP_PLATFORM_AMD__\n#define B __launch_bounds__(256, 2)\n#endif",
        );
    }
}
