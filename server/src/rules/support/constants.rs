//! Follows integer constants through macros, declarations and parameters, across headers.

use std::cell::{Cell, RefCell};

use crate::rules::Context;
use crate::syntax::{Declaration, DeclarationKind, Meaning, Run, Source, Token, evaluate};
use crate::text::Span;
use crate::unit::Vendor;

/// How many names one question may look up. It ends cycles, and chains that branch without end.
const MOST_LOOKUPS: usize = 64;

pub(crate) const ASSIGNMENTS: &[&str] =
    &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

#[derive(Debug, Clone)]
pub struct Constant<'a> {
    pub value: i64,
    /// The expressions that the value came through, from the nearest to the furthest.
    pub chain: Vec<Run<'a>>,
}

impl<'a> Context<'a> {
    /// The value of an expression, if it is the same however the code in sight is built and called.
    pub fn constant(&self, expression: Run<'a>) -> Option<Constant<'a>> {
        let search = Search { context: self, lookups: Cell::new(0), chain: RefCell::default() };
        let value = search.value(expression)?;
        Some(Constant { value, chain: search.chain.into_inner() })
    }

    /// The x, y and z of a launch's grid or block: a number, a `dim3(…)`, or a variable of either.
    pub fn dimensions(&self, expression: Run<'a>) -> [Option<i64>; 3] {
        let Some(parts) = self.dimension_parts(expression) else { return [None; 3] };
        [0, 1, 2].map(|axis| match parts.get(axis) {
            Some(&part) => self.constant(part).map(|constant| constant.value),
            None => Some(1),
        })
    }

    /// The expressions that [`Context::dimensions`] evaluates.
    pub(crate) fn dimension_parts(&self, expression: Run<'a>) -> Option<Vec<Run<'a>>> {
        let mut expression = expression.unbracketed();
        if let Some(name) = expression.only()
            && let Some((source, found)) = self.declaration_of(name)
            && found.type_span.is_some_and(|span| &source.text()[span] == "dim3")
        {
            if found.kind == DeclarationKind::Parameter || self.is_changed(source, &found) {
                return None;
            }
            // `dim3 block(a, b)` reads as a function's declaration as well.
            expression = source.tokens_in(found.value.or(found.parameters)?);
        }
        let list = expression.skip(usize::from(expression.first()?.is("dim3")));
        let open = list.first().filter(|open| open.is_any(&["(", "{"]));
        match open.filter(|open| open.partner() == list.last()) {
            Some(open) => Some(open.inside()?.split_at_commas()),
            None => Some(vec![expression]),
        }
    }

    /// The declaration that a name means, in its own file or at the top of another in sight.
    pub(crate) fn declaration_of(&self, name: Token<'a>) -> Option<(&'a Source, Declaration)> {
        if !name.is_identifier() || name.is_member() || name.is_macro_parameter() {
            return None;
        }
        if let Some(found) = name.resolve() {
            return Some((name.source(), found));
        }
        let is_qualified = name.previous_text() == "::";
        let mut all = self.files().flat_map(|file| {
            let outside = file.source.declared_outside_functions(name.text());
            outside.iter().map(|&found| (&*file.source, found))
        });
        let fits = |found: &Declaration| found.scope.is_none() || is_qualified && found.is_member;
        let first = all.find(|(_, found)| fits(found))?;
        all.all(|(_, found)| !fits(&found)).then_some(first)
    }

    /// The bodies of the macros of this name, without parameters, that AMD's compiler may see.
    pub(crate) fn macro_bodies(&self, name: Token<'a>) -> Vec<Run<'a>> {
        if name.is_macro_parameter() {
            return Vec::new();
        }
        let all = self.files().flat_map(|file| file.source.macros_named(name.text()));
        let seen = all.filter(|found| {
            found.parameters.is_none()
                && !found.name.source().is_guarded_from(Vendor::Amd, found.name.span().start)
        });
        seen.map(|found| found.body).collect()
    }

    /// What each call and launch in sight gives to a parameter of a function or its template.
    pub(crate) fn arguments_for(
        &self,
        source: &'a Source,
        parameter: &Declaration,
    ) -> Option<Vec<Run<'a>>> {
        let name = source.token_at(parameter.name.start)?;
        self.memos.arguments.get(name, || self.find_arguments(source, parameter))
    }

    /// Whether a variable, or a member of it, may be given another value than its first.
    fn is_changed(&self, source: &'a Source, found: &Declaration) -> bool {
        let name = source.token_at(found.name.start);
        name.is_none_or(|name| self.memos.is_changed.get(name, || is_changed(source, found)))
    }

    fn find_arguments(&self, source: &'a Source, parameter: &Declaration) -> Option<Vec<Run<'a>>> {
        let function = source.function_at(parameter.name.start)?;
        let list = [Some(function.parameters), function.template_parameters].into_iter().flatten();
        let list = list.into_iter().find(|list| list.covers(parameter.name))?;
        let inside = source.tokens_in(Span::new(list.start + 1, list.end - 1));
        let position =
            inside.split_at_commas().iter().position(|run| run.span().covers(parameter.name))?;
        let default = parameter.value.map(|span| source.tokens_in(span));
        let uses = self.files().flat_map(|file| file.source.occurrences(&function.name));
        let uses = uses.filter(|name| name.in_directive() || name.is_in_function());
        let arguments = uses.map(|name| {
            let given = if list == function.parameters {
                call_arguments(name)?
            } else {
                let open = name.followed_by("<");
                let close = open.and_then(Token::closing_angle);
                open.zip(close).map_or(Vec::new(), |(a, b)| a.between(b).split_at_commas())
            };
            given.get(position).copied().or(default)
        });
        arguments.collect()
    }
}

struct Search<'c, 'a> {
    context: &'c Context<'a>,
    lookups: Cell<usize>,
    chain: RefCell<Vec<Run<'a>>>,
}

impl<'a> Search<'_, 'a> {
    fn value(&self, expression: Run<'a>) -> Option<i64> {
        evaluate(expression, &|name| self.name(name).map_or(Meaning::Unknown, Meaning::Value))
    }

    fn name(&self, name: Token<'a>) -> Option<i64> {
        if self.lookups.replace(self.lookups.get() + 1) >= MOST_LOOKUPS {
            return None;
        }
        let mut agreed = None;
        for expression in self.definitions(name)? {
            self.chain.borrow_mut().push(expression);
            let value = self.value(expression)?;
            if *agreed.get_or_insert(value) != value {
                return None;
            }
        }
        agreed
    }

    fn definitions(&self, name: Token<'a>) -> Option<Vec<Run<'a>>> {
        let bodies = self.context.macro_bodies(name);
        if !bodies.is_empty() {
            return Some(bodies);
        }
        let (source, found) = self.context.declaration_of(name)?;
        if found.is_indirect || self.context.is_changed(source, &found) {
            return None;
        }
        match found.kind {
            DeclarationKind::Parameter => self.context.arguments_for(source, &found),
            DeclarationKind::Function | DeclarationKind::Type => None,
            _ => {
                let value = source.tokens_in(found.value?);
                let braced = value.first().filter(|open| open.is("{")).and_then(Token::inside);
                Some(vec![braced.unwrap_or(value)])
            }
        }
    }
}

fn call_arguments(name: Token<'_>) -> Option<Vec<Run<'_>>> {
    let source = name.source();
    match source.launch_around(name.span()).filter(|launch| launch.name_span == name.span()) {
        Some(launch) => Some(launch.arguments.iter().map(|&span| source.tokens_in(span)).collect()),
        None => Some(name.call()?.arguments),
    }
}

fn is_changed(source: &Source, found: &Declaration) -> bool {
    let head = source.tokens_in(Span::new(found.span.start, found.name.start));
    if found.kind == DeclarationKind::Enumerator || head.iter().any(is_const) {
        return false;
    }
    let Some(scope) = found.scope.filter(|_| !found.is_member) else { return true };
    let uses = source.occurrences_in(&source.text()[found.name], scope);
    let mut uses = uses.filter(|name| name.span() != found.name);
    uses.any(|name| {
        let last = name.followed_by(".").and_then(Token::next).unwrap_or(name);
        let before = name.previous();
        let is_address_taken = before
            .is_some_and(|sign| sign.is("&") && matches!(sign.previous_text(), "(" | "," | "="));
        let is_read_in = before.is_some_and(|sign| {
            sign.is(">>") && sign.previous().is_some_and(|stream| stream.is("cin"))
        });
        ASSIGNMENTS.contains(&last.next_text()) && name.previous_text() != "."
            || matches!(name.previous_text(), "++" | "--")
            || is_address_taken
            || is_read_in
    })
}

fn is_const(word: Token) -> bool {
    word.is_any(&["const", "constexpr"])
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::Case;

    /// The dimensions of the first argument of `probe(…)`.
    fn dimensions(text: &str) -> [Option<i64>; 3] {
        let header = "#define BITS 5\nnamespace n { constexpr int kLanes = 1 << BITS; }";
        let case =
            Case::new(&[("a.cu", &format!("#include \"b.h\"\n{text}")), ("b.h", header)], "");
        let path = case.project.root().join("a.cu");
        let source = case.project.source(&path).unwrap();
        let argument = source.occurrences("probe").next().unwrap().call().unwrap().arguments[0];
        case.project.dimensions(&path, &source, argument.span())
    }

    #[track_caller]
    fn check(text: &str, expected: Option<i64>) {
        assert_eq!(dimensions(text)[0], expected, "{text}");
    }

    #[test]
    fn values_flow_through_headers_locals_and_parameters() {
        check("void f() { int half = n::kLanes / 2; probe(half - 1); }", Some(15));
        check(
            "enum { A = 3 }; struct S { static const int B{4}; }; int x = probe(A * S::B);",
            Some(12),
        );
        check("__global__ void k(int w) { probe(w); } void f() { k<<<1, 1>>>(BITS); }", Some(5));
        check(
            "template <class T, int W> void k() { probe(W); } void f() { k<int, 8>(); }",
            Some(8),
        );
    }

    #[test]
    fn what_can_vary_has_no_value() {
        check("void f() { int a = 1; a *= 2; probe(a); }", None);
        check("void f() { int a = 1; read(&a); probe(a); }", None);
        check("int a = 1; void f() { probe(a); }", None);
        check("void k(int w = 1) { probe(w); } void f() { k(); k(2); }", None);
        check("#if X\n#define W 32\n#else\n#define W 64\n#endif\nint x = probe(W);", None);
        check("#define A (B + B)\n#define B (A + A)\nint x = probe(A);", None);
        check("#define M(BITS) probe(BITS)\n", None);
    }

    #[test]
    fn a_dim3_has_three_parts() {
        let expected = [Some(32), Some(5), Some(1)];
        assert_eq!(dimensions("void f() { probe(dim3(32, BITS)); }"), expected);
        assert_eq!(dimensions("void f() { int x = 32; dim3 b(x, BITS); probe(b); }"), expected);
        assert_eq!(dimensions("void f() { dim3 b = {32, 5}; probe(b); }"), expected);
        assert_eq!(dimensions("void f() { dim3 b(32, 5); b.y = 2; probe(b); }"), [None; 3]);
    }
}
