use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::TokenKind;
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "literal-suffix",
    summary: "A macro that touches the end of a string",
    page: "\
nvcc expands a macro that follows a string with no blank between them. clang reads it as the string's
suffix, and stops. The fix adds the blank.

```cpp
printf(\"%\"PRIu64, n);   // becomes
printf(\"%\" PRIu64, n);
```",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let source = context.source;
    let text = source.text().as_bytes();
    let may_touch =
        |&end: &usize| text.get(end).is_some_and(|it| *it == b'_' || it.is_ascii_uppercase());
    for end in memchr::memchr_iter(b'"', text).map(|quote| quote + 1).filter(may_touch) {
        let Some(name) = source.token_at(end).filter(|name| name.span().start == end) else {
            continue;
        };
        let string = name.previous().filter(|string| string.kind() == TokenKind::String);
        if (name.text().starts_with("__") || !name.text().starts_with('_'))
            && name.is_identifier()
            && string.is_some_and(|string| string.previous_text() != "operator")
            && context.is_for_gpu_compiler()
        {
            let finding =
                Finding::hint(name.span(), "hipcc reads this macro as a suffix of the string");
            findings.push(finding.with_fix(
                Fix::safe("Add a space", [Edit::insert(name.span().start, " ")]).for_both_vendors(),
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_untouched};

    #[test]
    fn a_macro_is_set_apart_and_a_real_suffix_is_not() {
        case(r#"extern "C"__global__ void k() { f("%"PRIu64); }"#)
            .beyond_the_grammar()
            .check_port(r#"extern "C" __global__ void k() { f("%" PRIu64); }"#);
        check_untouched(r#"__global__ void k() { f("a"_id, "b"sv); }"#);
    }
}
