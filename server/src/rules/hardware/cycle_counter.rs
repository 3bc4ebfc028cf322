use crate::rules::{Context, Finding, Rule};
use crate::semantic::first_in_each_body;
use crate::syntax::Space;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "cycle-counter",
    summary: "`clock` or `clock64` in a kernel, which has 20 bits on RDNA3",
    page: "\
On gfx11 the cycle counter wraps about every million cycles. A wait for more than that ends early or
never, and a longer measurement is wrong.

```cpp
long long end = clock64() + cycles;
while (clock64() < end) {}
```

On AMD use `wall_clock64()`, which has 64 bits. It counts at the constant rate of
`hipDeviceAttributeWallClockRate`, so convert the duration too.

A reading in a `while` or `do` loop is reported unless the targets rule gfx11 out. Any other reading
is reported where they name it.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let wraps = |gpu: &crate::listing::AmdGpu| gpu.cycle_counter_bits == 20;
    let is_waiting = |name| {
        context.semantics().controls_around(name).any(|it| it.keyword.is_any(&["while", "do"]))
    };
    let calls = context.calls_of(&["clock", "clock64"]);
    let readings = calls.iter().filter(|call| call.arguments.is_empty()).map(|call| call.name);
    let readings = readings
        .filter(|&name| context.builds_for(wraps) || context.may_run_on(wraps) && is_waiting(name));
    for (name, _) in first_in_each_body(readings) {
        if matches!(name.space(), Some(Space::Kernel | Space::Device)) {
            let message = format!(
                "`{}` has 20 bits on gfx11, so a wait or a measurement of over a million cycles goes \
                 wrong there; use `wall_clock64` on AMD",
                name.text()
            );
            findings.push(Finding::warning(name.span(), message));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_found_on, check_quiet, kernel};

    #[test]
    fn a_wait_is_reported_unless_gfx11_is_ruled_out() {
        let text = kernel("auto end = clock() + n; while (clock64() < end) {}");
        check_found(super::RULE, &text, &["clock64"]);
        check_found_on("gfx90a", super::RULE, &text, &[]);
    }

    #[test]
    fn a_measurement_is_reported_only_for_gfx11_and_never_on_the_host() {
        check_quiet(super::RULE, &kernel("v[0] = clock();"));
        check_found_on(
            "gfx1100",
            super::RULE,
            &kernel("v[0] = clock(); v[1] = clock();"),
            &["clock"],
        );
        check_found_on("gfx1100", super::RULE, "void f() { while (clock() < end); }", &[]);
    }
}
