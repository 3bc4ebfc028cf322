use crate::rules::{Context, Finding, Rule};
use crate::text::Span;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "after-reset",
    summary: "A stream that is destroyed after the device was reset",
    page: "\
The reset has already destroyed the stream. CUDA returns an error for the second time, while HIP
uses the freed object, and the process can crash as it exits.

```cpp
cudaDeviceReset();
cudaStreamDestroy(stream);
```

Destroy streams before the reset, or leave the reset out. That holds for objects that own a stream
too, whose destructors this rule does not see.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for reset in context.calls_of(&["cudaDeviceReset", "hipDeviceReset"]) {
        let mut blocks = reset.name.brackets_around().filter(|open| open.is("{"));
        let Some(end) = blocks.next().and_then(|open| open.partner()) else { continue };
        let rest = context
            .source
            .tokens_in(Span::new(reset.span().end, end.span().end.max(reset.span().end)));
        let starts_anew = |word: &str| {
            word.contains("StreamCreate")
                || word.ends_with("SetDevice")
                || word.ends_with("DeviceReset")
                || matches!(word, "return" | "exit" | "break" | "#")
        };
        let mut rest = rest.iter().take_while(|word| !starts_anew(word.text()));
        if let Some(name) =
            rest.find(|word| word.is_any(&["cudaStreamDestroy", "hipStreamDestroy"]))
        {
            let message = "the reset has already destroyed this stream, and HIP frees it twice; destroy it first";
            let related = context.related(context.source, reset.span(), "the reset");
            findings.push(Finding::warning(name.span(), message).with_related(related));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    #[test]
    fn only_a_stream_from_before_the_reset_is_reported() {
        check_found(
            super::RULE,
            "void f() { CHECK(cudaDeviceReset()); cudaStreamDestroy(s); }",
            &["cudaStreamDestroy"],
        );
        check_quiet(
            super::RULE,
            "void f() { cudaDeviceReset(); cudaStreamCreate(&s); cudaStreamDestroy(s); }",
        );
        check_quiet(
            super::RULE,
            "void f() { if (bad) { cudaDeviceReset(); } cudaStreamDestroy(s); }",
        );
    }
}
