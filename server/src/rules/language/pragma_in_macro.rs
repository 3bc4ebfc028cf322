use crate::rules::{Context, Finding, Fix, Rule};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "pragma-in-macro",
    summary: "A macro that expands to a `#pragma`",
    page: "\
nvcc compiles the preprocessor's output as text, so a `#pragma` that a macro leaves there takes effect.
clang reports \"expected expression\" where the macro is used. The fix writes the standard form.

```cpp
#define UNROLL #pragma unroll   // becomes
#define UNROLL _Pragma(\"unroll\")
```",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for word in context.source.occurrences("pragma") {
        let Some(found) = context.source.macro_at(word.span().start) else { continue };
        let text = found.body.skip(2);
        if found.parameters.is_none()
            && word.preceded_by("#").is_some_and(|sign| found.body.first() == Some(sign))
            && !text.is_empty()
            && !text.text().contains(['"', '\\'])
        {
            let edit = Edit::replace(found.body.span(), format!("_Pragma(\"{}\")", text.text()));
            let fix = Fix::safe("Write `_Pragma`", [edit]).for_both_vendors();
            let message = "hipcc takes no `#pragma` from a macro";
            findings.push(Finding::hint(found.body.span(), message).with_fix(fix));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_port, check_untouched};

    #[test]
    fn a_pragma_is_quoted_and_a_parameter_is_left_alone() {
        check_port("#define U #pragma unroll 4\n", "#define U _Pragma(\"unroll 4\")\n");
        check_untouched("#define TEXT(pragma) #pragma\n#pragma once\n");
    }
}
