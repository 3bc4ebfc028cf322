use rustc_hash::FxHashSet;

use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{access_path, until};
use crate::syntax::Token;
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "object-as-integer",
    summary: "Bit operations on a texture or surface object",
    page: "\
A texture or surface object is a 64-bit integer in CUDA, and a pointer in HIP. Code that packs one
into words, or puts one together from them, does not compile. The fix does the arithmetic on an
integer, and casts at its ends.

```cpp
unsigned high = texture >> 32;   // becomes
unsigned high = (unsigned long long)texture >> 32;
```",
    check,
};

const TYPES: &[&str] =
    &["cudaTextureObject_t", "cudaSurfaceObject_t", "hipTextureObject_t", "hipSurfaceObject_t"];
const OPERATORS: &[&str] = &["&", "|", "<<", ">>", "^"];
const MESSAGE: &str =
    "a texture or surface object is a pointer in HIP, and allows no bit operations";

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let semantics = context.semantics();
    let names = semantics.names_that_may_have(TYPES).into_iter();
    let uses = names.flat_map(|name| context.source.occurrences(name));
    for object in uses.filter(|name| OPERATORS.contains(&name.next_text())).filter_map(access_path)
    {
        let is_cast = object.first().is_some_and(|first| first.previous_text() == ")");
        if !is_cast && semantics.type_of(object).is_some_and(|found| found.is_named(TYPES)) {
            let cast = Edit::insert(object.span().start, "(unsigned long long)");
            findings.push(
                Finding::hint(object.span(), MESSAGE)
                    .with_fix(Fix::safe("Cast it to an integer", [cast])),
            );
        }
    }
    let mut wrapped = FxHashSet::default();
    for name in TYPES.iter().flat_map(|name| context.uses(name)) {
        if let Some((first, last)) =
            assembled_value(name).filter(|&(first, _)| wrapped.insert(first))
        {
            let casts = first.through(last).iter().filter(|token| token.is(name.text()));
            let mut edits: Vec<Edit> =
                casts.map(|cast| Edit::replace(cast.span(), "unsigned long long")).collect();
            let hip = name.text().replace("cuda", "hip");
            edits.extend([
                Edit::insert(first.span().start, format!("({hip})(")),
                Edit::insert(last.span().end, ")"),
            ]);
            findings.push(
                Finding::hint(name.span(), MESSAGE)
                    .with_fix(Fix::safe("Put it together as an integer", edits)),
            );
        }
    }
}

/// The first and last token of what is returned or assigned, if this cast is an operand of bit
/// operations in it.
fn assembled_value(name: Token<'_>) -> Option<(Token<'_>, Token<'_>)> {
    let cast = name.preceded_by("(").filter(|_| name.next_text() == ")" && !name.in_directive())?;
    let before = std::iter::successors(Some(cast), |token| token.previous())
        .take_while(|token| !token.is_any(&[";", "{", "}"]));
    let first = before.into_iter().find(|token| token.is_any(&["return", "="]))?.next()?;
    let last = until(first, &[";", ","]).last()?;
    let value = first.through(last).unbracketed();
    value.outermost().skip(1).any(|token| token.is_any(&["|", "<<"])).then_some((first, last))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_port, check_untouched};

    #[test]
    fn an_object_is_taken_apart_and_put_together_as_an_integer() {
        check_port(
            "int f(cudaTextureObject_t t) { return t >> 32; }",
            "int f(hipTextureObject_t t) { return (unsigned long long)t >> 32; }",
        );
        check_port(
            "T f() { return (cudaTextureObject_t)a | (cudaTextureObject_t)b << 32; }",
            "T f() { return (hipTextureObject_t)((unsigned long long)a | (unsigned long long)b << 32); }",
        );
    }

    #[test]
    fn an_alias_and_a_member_are_objects_too() {
        let text = |value| {
            format!(
                "using T = hipTextureObject_t; struct S {{ T t; }}; int f(S s) {{ return {value} >> 32; }}"
            )
        };
        check_port(&text("s.t"), &text("(unsigned long long)s.t"));
    }

    #[test]
    fn other_uses_are_left_alone() {
        check_untouched(
            "void f(hipTextureObject_t t) { g(t); t = (hipTextureObject_t)p; }\nint h(int t) { return t >> 1; }",
        );
    }
}
