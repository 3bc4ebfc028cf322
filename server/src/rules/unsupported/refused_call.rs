use crate::api;
use crate::rules::support::comparison::is_tested_for;
use crate::rules::switch_case::for_nvidia_only;
use crate::rules::unsupported::advisory_call::lone_statement;
use crate::rules::{Context, Finding, Fix, Rule, names::cuda_name};
use crate::syntax::{Call, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "refused-call",
    summary: "A call that HIP declares, and refuses when it runs",
    page: "\
These compile, and return an error on AMD. Where the result is not checked, the next
`hipGetLastError` blames it on something else.

| call | instead |
| --- | --- |
| `cuCtxSynchronize` | `hipDeviceSynchronize`, which the fix writes |
| `cudaProfilerStart` and `cudaProfilerStop` | nothing: the fix leaves the call out, and it counts as a success |
| cuBLAS's TF32, tensor and fast modes | plain 32-bit arithmetic, which the fix writes, and which is at least as exact |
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

const PROFILER_CALLS: &[&str] =
    &["cudaProfilerStart", "cudaProfilerStop", "cuProfilerStart", "cuProfilerStop"];

/// Modes that allow cuBLAS a lower precision, and the plain mode of each.
const FAST_MODES: &[(&str, &str)] = &[
    ("CUBLAS_TF32_TENSOR_OP_MATH", "CUBLAS_DEFAULT_MATH"),
    ("CUBLAS_TENSOR_OP_MATH", "CUBLAS_DEFAULT_MATH"),
    ("CUBLAS_COMPUTE_32F_FAST_TF32", "CUBLAS_COMPUTE_32F"),
    ("CUBLAS_COMPUTE_32F_FAST_16F", "CUBLAS_COMPUTE_32F"),
    ("CUBLAS_COMPUTE_32F_FAST_16BF", "CUBLAS_COMPUTE_32F"),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let refusal = |name: &str| format!("in HIP, `{name}` returns `hipErrorNotSupported`");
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
    for call in context.calls_of(PROFILER_CALLS).iter().filter(|call| call.arguments.is_empty()) {
        let message =
            format!("{}; AMD's profilers record the whole run", refusal(call.name.text()));
        findings.push(Finding::warning(call.name.span(), message).with_fix(leave_out(call)));
    }
    let partner = |name| api::by_cuda(name)?.partner(context.target).name();
    for &(fast, plain) in FAST_MODES.iter().filter(|(fast, _)| context.source.mentions(fast)) {
        let Some(plain) = partner(plain).filter(|&plain| partner(fast) != Some(plain)) else {
            continue;
        };
        for mode in context.uses(fast).filter(|&mode| !is_tested_for(mode)) {
            let message = format!(
                "hipBLAS refuses `{fast}` when it runs; `{plain}` is at least as exact, and may be slower"
            );
            let fix = Fix::rename(mode.span(), plain);
            findings.push(Finding::warning(mode.span(), message).with_fix(fix));
        }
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
                "HIP returns `hipErrorUnsupportedLimit` for this limit; leave the call out on AMD";
            findings.push(Finding::warning(limit.span(), message));
        }
    }
    for kind in context.uses_of(&["cudaMemcpyDefault", "hipMemcpyDefault"]) {
        let callee = kind.enclosing().map_or("", |open| open.previous_text());
        if callee.contains("MemcpyToSymbol") || callee.contains("MemcpyFromSymbol") {
            let message = "HIP refuses `hipMemcpyDefault` in a copy to or from a symbol; give the \
                real direction";
            findings.push(Finding::warning(kind.span(), message));
        }
    }
}

fn leave_out(call: &Call) -> Fix {
    let name = call.name;
    if let Some(edits) =
        lone_statement(name).and_then(|it| for_nvidia_only(name.source(), it.span()))
    {
        return Fix::safe("Keep it for NVIDIA alone", edits).for_both_vendors();
    }
    let is_dropped = matches!(name.previous_text(), ";" | "{" | "}" | ")" | "else")
        && name
            .preceded_by(")")
            .and_then(Token::partner)
            .is_none_or(|open| open.previous_text() == "if");
    let success = if is_dropped { "(void)hipSuccess" } else { "hipSuccess" };
    let first = name.preceded_by("::").unwrap_or(name);
    let text = format!("{success} /* {}() */", name.text());
    Fix::safe(
        "Replace the call with `hipSuccess`",
        [Edit::replace(first.span().to(call.close.span()), text)],
    )
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_found, check_port, check_quiet};

    #[test]
    fn a_wait_for_the_context_becomes_one_for_the_device() {
        check_port("void f() { cuCtxSynchronize(); }", "void f() { hipDeviceSynchronize(); }");
    }

    #[test]
    fn the_profiler_is_not_called() {
        check_port(
            "void f() {\nCHECK(cudaProfilerStart());\nif (a) cudaProfilerStop();\ne = cuProfilerStop();\n}",
            "void f() {\n#ifndef __HIP_PLATFORM_AMD__\nCHECK(cudaProfilerStart());\n#endif\n\
             if (a) (void)hipSuccess /* cudaProfilerStop() */;\ne = hipSuccess /* cuProfilerStop() */;\n}",
        );
    }

    #[test]
    fn a_fast_mode_becomes_the_plain_one_unless_it_is_tested_for() {
        let text = "int m = CUBLAS_TENSOR_OP_MATH, fast = m == CUBLAS_TENSOR_OP_MATH;";
        Case::new(&[("a.h", text)], "")
            .check_port("int m = HIPBLAS_DEFAULT_MATH, fast = m == HIPBLAS_TENSOR_OP_MATH;");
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
