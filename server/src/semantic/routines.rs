//! Functions and macros, which brackets and names tell with no tree.

use std::iter::successors;
use std::rc::Rc;

use super::Semantics;
use crate::syntax::{Macro, Run, Token};

/// How many tokens and bracketed groups may stand between a function's name and its body.
const LONGEST_HEAD: usize = 256;

/// A function's definition or a macro's. Its name's token identifies it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Routine<'a> {
    /// For an operator or a lambda, the token before the parameters.
    pub name: Token<'a>,
    /// Without their brackets. A macro may have none.
    pub parameters: Option<Run<'a>>,
    /// Without its braces.
    pub body: Run<'a>,
}

impl<'a> Routine<'a> {
    /// The outermost one, so that a lambda belongs to the function that holds it.
    pub fn around(token: Token<'a>) -> Option<Routine<'a>> {
        if token.in_directive() {
            let found = token.source().macro_at(token.span().start)?;
            return (found.name != token).then(|| found.into());
        }
        Routine::with_body(token.function_brace()?)
    }

    /// The name of each parameter; `None` for one that has none.
    pub fn parameter_names(self) -> Vec<Option<Token<'a>>> {
        let all = self.parameters.map(Run::split_at_commas).unwrap_or_default();
        let name = |parameter: Run<'a>| {
            let words = parameter.outermost().take_while(|word| !word.is("="));
            words.filter(|word| word.is_identifier()).last()
        };
        all.into_iter().filter(|parameter| parameter.text() != "void").map(name).collect()
    }

    /// What a function returns, if that is all that it does.
    pub(super) fn only_result(self) -> Option<Run<'a>> {
        let (keyword, end) = (self.body.first()?, self.body.last()?);
        let is_all = || self.body.outermost().find(|token| token.is(";")) == Some(end);
        (keyword.is("return") && is_all()).then(|| keyword.between(end))
    }

    fn with_body(brace: Token<'a>) -> Option<Routine<'a>> {
        let open = brace.parameters_before()?;
        let name = open.callee().or_else(|| open.previous())?;
        Some(Routine { name, parameters: open.inside(), body: brace.inside()? })
    }

    /// The function whose definition has this name.
    fn defined_by(name: Token<'a>) -> Option<Routine<'a>> {
        let first = name.next().filter(|next| next.is_any(&["(", "<"]));
        let head = successors(first, |token| token.next_outside()).take(LONGEST_HEAD);
        let end = head.into_iter().find(|token| token.is_any(&["{", "}", ";", ")", "="]))?;
        Routine::with_body(end).filter(|routine| routine.name == name)
    }
}

impl<'a> From<Macro<'a>> for Routine<'a> {
    fn from(Macro { name, parameters, body }: Macro<'a>) -> Routine<'a> {
        Routine { name, parameters, body }
    }
}

impl<'a> Semantics<'a> {
    /// The definitions of the functions of this name.
    pub fn functions_named(&self, name: &'a str) -> Rc<[Routine<'a>]> {
        self.memos
            .functions
            .get(name, || self.occurrences(name).filter_map(Routine::defined_by).collect())
    }
}

/// The body of the [`Routine`] around a token.
pub(crate) fn body_around(token: Token<'_>) -> Option<Run<'_>> {
    Some(Routine::around(token)?.body)
}

/// The routines that hold these tokens, each once with the first of them.
pub(crate) fn first_in_each_body<'a>(
    tokens: impl IntoIterator<Item = Token<'a>>,
) -> Vec<(Token<'a>, Routine<'a>)> {
    let mut found: Vec<(Token, Routine)> = Vec::new();
    for token in tokens {
        if found.last().is_none_or(|(_, last)| !last.body.span().covers(token.span())) {
            found.extend(Routine::around(token).map(|routine| (token, routine)));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::super::testing::over;
    use super::*;
    use crate::syntax::Source;

    #[track_caller]
    fn check(text: &str, expected: Option<&str>) {
        let source = Source::new(text.to_owned());
        let here = source.occurrences("here").next().unwrap();
        assert_eq!(Routine::around(here).map(|routine| routine.name.text()), expected, "{text}");
        assert_eq!(here.is_in_function(), expected.is_some() && !here.in_directive(), "{text}");
    }

    #[test]
    fn a_body_is_found_behind_whatever_follows_the_parameters() {
        for head in [
            "void f()",
            "auto f(int a) -> void",
            "auto f(T a) const -> std::pair<T, decltype(a)>",
            "void f() noexcept(true) override",
            "void f() __attribute__((cold))",
            "template <> void __launch_bounds__(64) f<A<int>>(int a)",
            "f(int a) : b(a), c<T>(a)",
            "f(int a) : b(a), c{a}",
        ] {
            check(&format!("struct S {{ public: {head} {{ if (a) {{ here; }} }} }};"), Some("f"));
        }
        check("void f() { auto g = [](int a) { here; }; }", Some("f"));
        check("#define F(a) do { here; } while (0)", Some("F"));
    }

    #[test]
    fn other_braces_are_no_body() {
        check("struct __align__(16) { int here; } a;", None);
        check("MACRO(a) struct S : B<int> { int here; };", None);
        check("MACRO(a) const int b[] = { here };", None);
        check("void f() {} namespace n { int here; }", None);
    }

    #[test]
    fn only_definitions_are_found_by_name() {
        let source =
            Source::new("int f(int); auto f(int a, T* b = 0) -> int { if (f(1)) {} }".into());
        let found = over(std::slice::from_ref(&source)).functions_named("f");
        assert_eq!(found.len(), 1);
        let names = found[0].parameter_names().into_iter().flatten().map(Token::text);
        assert_eq!(Vec::from_iter(names), ["a", "b"]);
    }
}
