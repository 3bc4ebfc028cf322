//! The places where the language wants a constant expression. They are told by tokens.

use std::iter::successors;

use super::expressions::template_arguments_end;
use super::{Routine, Semantics, statement_around};
use crate::syntax::Token;

/// How many macros and constants may lie between a value and the place that wants it.
const DEEPEST: usize = 16;
/// How many tokens of a statement are read before the place.
const LONGEST: usize = 256;

const SPECIFIERS: &[&str] = &["__shared__", "constexpr", "static_assert"];

impl<'a> Semantics<'a> {
    /// Whether a value must be known at compile time: where it stands, or where the macro or the
    /// `const` variable that it defines is used.
    pub fn must_be_constant(&self, value: Token<'a>) -> bool {
        self.reaches_constant_context(value, DEEPEST)
    }

    fn reaches_constant_context(&self, value: Token<'a>, depth: usize) -> bool {
        let start = statement_around(value).span().start;
        let earlier = successors(value.previous(), |token| token.previous()).take(LONGEST);
        let earlier = Vec::from_iter(earlier.take_while(|token| token.span().start >= start));
        if is_constant_context(value, &earlier) {
            return true;
        }
        let Some(name) = name_defined_with(value, &earlier).filter(|_| depth > 0) else {
            return false;
        };
        self.memos.must_be_constant.get(name, || {
            let uses: Vec<Token> = match name.enclosing().and_then(Token::inside) {
                Some(block) => block.occurrences(name.text()).collect(),
                None => self.occurrences(name.text()).collect(),
            };
            // A name that is being followed counts as not wanted, which ends a cycle.
            self.memos.must_be_constant.set(name, false);
            let mut uses = uses.into_iter().filter(|&other| other != name && !other.is_member());
            uses.any(|other| self.reaches_constant_context(other, depth - 1))
        })
    }
}

/// `earlier` is the rest of its statement, the nearest token first.
fn is_constant_context(value: Token, earlier: &[Token]) -> bool {
    let is_length = |open: Token| {
        let first = successors(Some(open), |open| open.preceded_by("]")?.partner()).last();
        let declared_type = first.and_then(Token::previous).and_then(Token::previous);
        open.is("[")
            && declared_type.is_some_and(|word| {
                word.is_identifier()
                    && !word.is_any(&["return", "else", "do", "new", "define"])
                    && !word.in_directive()
            })
    };
    value.previous_text() == "case"
        || value
            .brackets_around()
            .any(|open| is_length(open) || open.previous_text() == "__launch_bounds__")
        || earlier.iter().any(|&token| {
            token.is_any(SPECIFIERS)
                || template_arguments_end(token).is_some_and(|close| value.span() < close.span())
        })
}

/// The macro whose body holds the value, or the `const` variable that it initialises.
fn name_defined_with<'a>(value: Token<'a>, earlier: &[Token<'a>]) -> Option<Token<'a>> {
    if value.in_directive() {
        // What a macro's statements use is not its value.
        let routine = Routine::around(value)?;
        return (routine.body.len() <= LONGEST && !routine.body.contains(";"))
            .then_some(routine.name);
    }
    let sign = earlier.iter().find(|sign| sign.is("="))?;
    let is_const = earlier.iter().any(|word| word.is("const"));
    sign.previous().filter(|name| is_const && name.is_identifier())
}

#[cfg(test)]
mod tests {
    use super::super::testing::over;
    use crate::syntax::Source;

    fn must_be_constant(text: &str) -> bool {
        let source = Source::new(text.to_owned());
        over(std::slice::from_ref(&source))
            .must_be_constant(source.occurrences("here").next().unwrap())
    }

    #[test]
    fn lengths_and_template_arguments_want_constants() {
        for text in [
            "void f() { float a[2][256 / here]; }",
            "void f() { g<here, 2>(a); }",
            "void f() { if constexpr (here == 64) g(); }",
            "void f() { const int n = here; __shared__ int a[n]; }",
            "#define A here\n#define B(n) (n / A)\nvoid f() { __shared__ int a[B(256)]; }",
        ] {
            assert!(must_be_constant(text), "{text}");
        }
    }

    #[test]
    fn indices_and_comparisons_do_not() {
        for text in [
            "void f() { return a[here]; }",
            "void f() { if (a < here && b > (c)) g(); }",
            "void f() { if constexpr (A) g(here); }",
            "void f() { const int n = here; a[n] = 1; } void g() { int a[n]; }",
            "#define A (here + B)\n#define B A\nvoid f() { a[A] = B; }",
        ] {
            assert!(!must_be_constant(text), "{text}");
        }
    }
}
