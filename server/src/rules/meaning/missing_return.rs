use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Routine, Symbol, Type};
use crate::syntax::{Run, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missing-return",
    summary: "A device function that promises a value and has no `return`",
    page: "\
To fall off the end of such a function is undefined. nvcc warns and goes on. clang takes it that the
function is never called, and deletes the code that leads there, which can be the whole kernel.

```cpp
__device__ int mark(int* flags, int i) { flags[i] = 1; }   // gains `return {};`
```

Declare the function `void` if nothing reads its result. One that returns on some paths is not reported.",
    check,
};

/// Behind these, the end may never be reached.
const WAYS_OUT: &[&str] =
    &["return", "throw", "goto", "asm", "__asm__", "exit", "abort", "assert", "static_assert"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for mark in context.source.occurrences("__device__").filter(|mark| !mark.in_directive()) {
        let mut head = std::iter::successors(Some(mark), |token| token.next_outside());
        let brace = head.find(|it| it.is_any(&["{", ";", "=", "}"])).filter(|it| it.is("{"));
        let Some((close, routine)) =
            brace.and_then(|brace| Some((brace.partner()?, Routine::around(brace.next()?)?)))
        else {
            continue;
        };
        let is_its_own = brace.and_then(Token::inside).map(Run::span) == Some(routine.body.span());
        if !is_its_own || routine.body.iter().any(|token| may_leave(context, token)) {
            continue;
        }
        // The tokens tell most functions of no value, which saves their parse.
        if mark.through(routine.name).contains("void") {
            continue;
        }
        let declared = Symbol::declared_by(routine.name);
        let result = declared.and_then(|symbol| context.semantics().declared_type(symbol));
        let is_reference = routine.name.previous_text() == "&";
        if matches!(result, Some(Type::Number(_) | Type::Pointer(_))) && !is_reference {
            let message = format!(
                "`{}` has no `return`; nvcc only warns, but hipcc deletes the code that calls it",
                routine.name.text()
            );
            let edit = Edit::insert(close.span().start, "return {}; ");
            let fix = Fix::safe("Add `return {};`", [edit]);
            findings.push(Finding::warning(routine.name.span(), message).with_fix(fix));
        }
    }
}

/// A macro may hide a `return`, and one from elsewhere is known by its capitals.
fn may_leave(context: &Context, token: Token) -> bool {
    let text = token.text();
    let is_statement = || token.is_identifier() && matches!(token.previous_text(), ";" | "{" | "}");
    let is_macro = || {
        !text.contains(char::is_lowercase)
            || context.files_with(text).any(|it| it.source.macros_named(text).next().is_some())
    };
    token.is_any(WAYS_OUT)
        || text.ends_with("trap")
        || text.ends_with("unreachable")
        || token.in_directive() && token.is("include")
        || is_statement() && !matches!(token.next_text(), "[" | "=") && is_macro()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_port, check_quiet};

    #[test]
    fn a_function_with_no_return_gains_one() {
        let text = "__device__ int mark(int* f) { f[0] = 1; }";
        check_found(super::RULE, text, &["mark"]);
        check_port(text, "__device__ int mark(int* f) { f[0] = 1; return {}; }");
    }

    #[test]
    fn what_may_return_or_never_ends_is_quiet() {
        for text in [
            "__device__ void f(int* p) { *p = 1; }",
            "__device__ int f(int n) { if (n) return 1; }",
            "#define give(x) return x\n__device__ int f() { give(1); }",
            "__device__ int f() { NOT_IMPLEMENTED; }",
            "__device__ float f() { __trap(); }",
            "struct S { __device__ S() { g(); } };",
            "template <class T> __device__ T f() { g(); }",
            "__device__ int table[] = {1, 2};",
        ] {
            check_quiet(super::RULE, text);
        }
    }
}
