use crate::rules::{Context, Finding, Rule};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "multiprocessor-id",
    summary: "`__smid` in code that sizes by the number of multiprocessors",
    page: "\
AMD's `__smid()` packs the shader engine and the compute unit into bit fields, so it can be larger
than `multiProcessorCount`. A pool with one slot for each multiprocessor is written past its end.

```cpp
float* mine = pool + __smid() * kSlot;  // pool has multiProcessorCount slots
```

Size the pool by the largest id that a probing kernel sees, or index it by the block.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let counts = [
        "multiProcessorCount",
        "cudaDevAttrMultiProcessorCount",
        "hipDeviceAttributeMultiprocessorCount",
    ];
    let has_count = || counts.iter().any(|name| context.semantics().mentions(name));
    for call in context.calls_of(&["__smid"]).into_iter().filter(|_| has_count()) {
        let message = "`__smid` can be larger than the number of multiprocessors on AMD; do not \
            use it as an index into an array of that size";
        findings.push(Finding::warning(call.name.span(), message));
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet, kernel};

    #[test]
    fn it_is_reported_only_beside_the_count() {
        let text = kernel("v[__smid()] = 1;");
        check_found(
            super::RULE,
            &format!("{text}\nint slots = p.multiProcessorCount;"),
            &["__smid"],
        );
        check_quiet(super::RULE, &text);
    }
}
