use crate::rules::{Context, Finding, Fix, Rule, names::cuda_name};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "refused-call",
    summary: "A call that HIP declares, and refuses when it runs",
    page: "\
These compile, and return an error on AMD. Where the result is not checked, the next
`hipGetLastError` blames it on something else.

| call | instead |
| --- | --- |
| `cuCtxSynchronize` | `hipDeviceSynchronize`, which the fix writes |
| the context's flags, API version, and cache and shared memory configuration | the device's own calls, or nothing |
| the limit `cudaLimitPrintfFifoSize` | nothing |
| `cudaMemcpyDefault` in a copy to or from a symbol | the real direction |

```cpp
cuCtxSynchronize();  // hipCtxSynchronize would return at once, with hipErrorNotSupported
```",
    check,
};

/// Each follows `cuCtx` or `hipCtx`.
const CONTEXT_CALLS: &[&str] =
    &["GetFlags", "GetApiVersion", "GetCacheConfig", "SetCacheConfig", "SetSharedMemConfig"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let refusal = |name: &str| format!("HIP answers `{name}` with `hipErrorNotSupported`");
    for call in context.calls_of(&["cuCtxSynchronize", "hipCtxSynchronize"]) {
        let message =
            format!("{}, and does not wait; use `hipDeviceSynchronize`", refusal(call.name.text()));
        let fix = call.arguments.is_empty().then(|| {
            let hip = "hipDeviceSynchronize";
            let as_macro =
                cuda_name::as_macro(call.name, hip).filter(|_| call.name.is("cuCtxSynchronize"));
            Fix::rename(call.name.span(), hip).or_translated(as_macro)
        });
        findings.push(Finding::warning(call.name.span(), message).with_fix(fix));
    }
    for end in CONTEXT_CALLS {
        for call in context.calls_of(&[&format!("cuCtx{end}"), &format!("hipCtx{end}")]) {
            let message = format!("{}; leave the call out on AMD", refusal(call.name.text()));
            findings.push(Finding::warning(call.name.span(), message));
        }
    }
    let limits = ["cudaLimitPrintfFifoSize", "CU_LIMIT_PRINTF_FIFO_SIZE", "hipLimitPrintfFifoSize"];
    for limit in context.uses_of(&limits) {
        if limit.enclosing().is_some_and(|open| open.previous_text().ends_with("etLimit")) {
            let message =
                "HIP answers this limit with `hipErrorUnsupportedLimit`; leave the call out on AMD";
            findings.push(Finding::warning(limit.span(), message));
        }
    }
    for kind in context.uses_of(&["cudaMemcpyDefault", "hipMemcpyDefault"]) {
        let callee = kind.enclosing().map_or("", |open| open.previous_text());
        if callee.contains("MemcpyToSymbol") || callee.contains("MemcpyFromSymbol") {
            let message =
                "HIP refuses a copy to or from a symbol that names no direction; give the real one";
            findings.push(Finding::warning(kind.span(), message));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_port, check_quiet};

    #[test]
    fn a_wait_for_the_context_becomes_one_for_the_device() {
        check_port("void f() { cuCtxSynchronize(); }", "void f() { hipDeviceSynchronize(); }");
    }

    #[test]
    fn the_other_refusals_are_reported() {
        check_found(
            super::RULE,
            "void f() { cuCtxGetFlags(&a); cudaDeviceSetLimit(cudaLimitPrintfFifoSize, n);
                        cudaMemcpyToSymbol(s, p, n, 0, cudaMemcpyDefault); }",
            &["cuCtxGetFlags", "cudaLimitPrintfFifoSize", "cudaMemcpyDefault"],
        );
    }

    #[test]
    fn the_same_names_elsewhere_are_quiet() {
        check_quiet(
            super::RULE,
            "void f() { cudaMemcpy(a, b, n, cudaMemcpyDefault); switch (l) { case cudaLimitPrintfFifoSize: ; } }",
        );
    }
}
