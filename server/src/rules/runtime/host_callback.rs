use crate::api::{self, Kind, Library};
use crate::rules::{Context, Finding, Rule};
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "host-callback",
    summary: "A stream's callback that calls the runtime",
    page: "\
Both vendors forbid it. CUDA often carries on, while HIP deadlocks: the call waits for the thread
that is running the callback.

```cpp
void release(void* buffer) { cudaFree(buffer); }
cudaLaunchHostFunc(stream, release, buffer);
```

Have the callback set a flag or queue the work, and make the call from a thread of your own. A
callback that blocks is as bad, since it holds up the events of every stream on the device.

Only calls in the callback's own body are seen, and not those in destructors.",
    check,
};

const REGISTRARS: &[&str] = &[
    "cudaLaunchHostFunc",
    "cudaStreamAddCallback",
    "cuLaunchHostFunc",
    "cuStreamAddCallback",
    "hipLaunchHostFunc",
    "hipStreamAddCallback",
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for registration in context.calls_of(REGISTRARS) {
        let Some(&callback) = registration.arguments.get(1) else { continue };
        let name = callback.last().map_or("", Token::text);
        let functions = context.semantics().functions_named(name);
        let named = functions.iter().map(|function| function.body);
        let lambda = callback.contains("{").then_some(callback);
        let mut words = named.chain(lambda).flat_map(|body| body.iter());
        if let Some(call) = words.find(|&word| is_runtime_call(word)) {
            let message = format!(
                "this callback calls `{}`, which is forbidden and can deadlock on AMD; make the call from \
                 a thread of your own",
                call.text()
            );
            let related = context.related(call.source(), call.span(), "the call");
            findings
                .push(Finding::warning(registration.name.span(), message).with_related(related));
        }
    }
}

fn is_runtime_call(name: Token) -> bool {
    name.next_text() == "("
        && !name.is_member()
        && !name.text().contains("GetError")
        && api::by_cuda(name.text()).or_else(|| api::by_hip(name.text())).is_some_and(|entry| {
            entry.kind == Kind::Function
                && matches!(entry.library, Library::Runtime | Library::Driver)
        })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    #[test]
    fn a_function_or_a_lambda_that_frees_is_reported() {
        let named =
            "void done(void* p) { cudaFree(p); }\nvoid f() { cudaLaunchHostFunc(s, &done, p); }";
        check_found(super::RULE, named, &["cudaLaunchHostFunc"]);
        let lambda = "void f() { hipLaunchHostFunc(s, [](void* p) { hipFree(p); }, p); }";
        check_found(super::RULE, lambda, &["hipLaunchHostFunc"]);
    }

    #[test]
    fn a_callback_that_only_names_an_error_is_quiet() {
        check_quiet(
            super::RULE,
            "void done(cudaStream_t s, cudaError_t e, void* p) { puts(cudaGetErrorString(e)); free(p); }
             void f() { cudaStreamAddCallback(s, done, p, 0); cudaFree(p); }",
        );
    }
}
