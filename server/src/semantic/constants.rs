//! The values of integer expressions.

use super::expressions::Expression;
use super::variables::is_const;
use super::walk::{Term, Walk};
use super::{Semantics, Symbol};
use crate::syntax::{DeclarationKind, Run, Token, apply_operator, integer_literal, precedence};

#[derive(Debug, Clone)]
pub struct Constant<'a> {
    pub value: i64,
    /// The expressions that the value came through, from the nearest to the furthest.
    pub chain: Vec<Run<'a>>,
}

/// Gives values to some names and members, which are then not looked up.
pub(super) type Assumptions<'f, 'a> = &'f dyn Fn(Token<'a>) -> Option<i64>;

impl<'a> Semantics<'a> {
    /// The value of an expression, if it is the same however the visible code is built and called.
    ///
    /// A `sizeof` has none here, since the 32 of `8 * sizeof(int)` is no number that its author chose.
    pub fn constant(&self, expression: Run<'a>) -> Option<Constant<'a>> {
        let walk = self.walk();
        let value = walk.value(&Term::new(expression), None)?;
        Some(Constant { value, chain: walk.chain.into_inner() })
    }

    /// The value that an expression has when it runs. Beyond [`Semantics::constant`], this knows the
    /// sizes of types, and trusts a global that the visible code never writes.
    pub fn evaluate(&self, expression: Run<'a>) -> Option<i64> {
        self.evaluate_assuming(expression, &|_| None)
    }

    pub fn evaluate_assuming(
        &self,
        expression: Run<'a>,
        assumed: Assumptions<'_, 'a>,
    ) -> Option<i64> {
        self.walk().value(&Term::new(expression), Some(assumed))
    }

    /// The x, y and z of a launch's grid or block: a number, a `dim3(…)`, or a name for either.
    pub fn dimensions(&self, expression: Run<'a>) -> [Option<i64>; 3] {
        let Some(parts) = self.walk().extents(&Term::new(expression)) else { return [None; 3] };
        [0, 1, 2].map(|axis| parts.get(axis).map_or(Some(1), |part| self.walk().value(part, None)))
    }

    /// The expressions that [`Semantics::dimensions`] evaluates.
    pub fn dimension_parts(&self, expression: Run<'a>) -> Vec<Run<'a>> {
        let parts = self.walk().extents(&Term::new(expression));
        parts.into_iter().flatten().map(|part| part.run).collect()
    }
}

impl<'a> Walk<'_, 'a> {
    /// With no assumptions it is [`Semantics::constant`], and else [`Semantics::evaluate`].
    pub(super) fn value(
        &self,
        term: &Term<'a>,
        assumed: Option<Assumptions<'_, 'a>>,
    ) -> Option<i64> {
        let value = |run| self.value(&term.part(run), assumed);
        let operand = |run, precedence| {
            let mut operand = term.part(run);
            operand.precedence = precedence;
            self.value(&operand, assumed)
        };
        let expression = self.read(term)?;
        if let Expression::Name(name) | Expression::Member { name, .. } = expression
            && let Some(given) = assumed.and_then(|assumed| assumed(name))
        {
            return Some(given);
        }
        match expression {
            Expression::Literal(word) if word.is_identifier() => Some(word.is("true").into()),
            Expression::Literal(number) => integer_literal(number.text()),
            Expression::Name(name) => match term.argument(name) {
                Some(argument) => self.value(&argument, assumed),
                None => {
                    self.agreed_value(self.definitions(term, name, assumed.is_some())?, assumed)
                }
            },
            Expression::Call { name, .. } => self.agreed_value(self.results(term, name)?, assumed),
            Expression::Member { object, name } => {
                let axis = ["x", "y", "z"].iter().position(|axis| name.is(axis))?;
                let parts = self.extents_of_variable(term, object.only()?)??;
                parts.get(axis).map_or(Some(1), |part| self.value(part, assumed))
            }
            Expression::Subscript { .. } => None,
            Expression::Cast { to, operand } => {
                let to = self.type_named(&term.part(to))?.number()?;
                value(operand).filter(|_| to.is_integer() && to.bytes >= 4)
            }
            Expression::SizeOf(operand) => assumed.and_then(|_| self.size_of(&term.part(operand))),
            Expression::Unary(sign, run) => match sign.text() {
                "!" => Some((operand(run, u8::MAX)? == 0).into()),
                "~" => Some(!operand(run, u8::MAX)?),
                "-" => operand(run, u8::MAX)?.checked_neg(),
                "+" => value(run),
                _ => None,
            },
            Expression::Binary(left, sign, right) => {
                let level = precedence(sign.text()).filter(|&it| it >= term.precedence_inside())?;
                let regroups = !sign.is_any(&["+", "*", "&", "|", "^", "&&", "||"]);
                let sides = (operand(left, level), operand(right, level + u8::from(regroups)));
                apply_operator(sign.text(), sides.0, sides.1)
            }
            Expression::Conditional { .. } if term.precedence_inside() > 0 => None,
            Expression::Conditional { condition, then, otherwise } => {
                value(if value(condition)? != 0 { then } else { otherwise })
            }
        }
    }

    fn agreed_value(
        &self,
        all: Vec<Term<'a>>,
        assumed: Option<Assumptions<'_, 'a>>,
    ) -> Option<i64> {
        let mut agreed = None;
        for definition in all {
            self.chain.borrow_mut().push(definition.run);
            let value = self.value(&definition, assumed)?;
            if *agreed.get_or_insert(value) != value {
                return None;
            }
        }
        agreed
    }

    /// All that a name can stand for, if it keeps its first value.
    pub(super) fn definitions(
        &self,
        term: &Term<'a>,
        name: Token<'a>,
        trusts_globals: bool,
    ) -> Option<Vec<Term<'a>>> {
        self.substitutes(term, name).or_else(|| {
            let variable =
                self.symbol(term, name).filter(|&it| self.is_fixed(it, trusts_globals))?;
            let values = self.values(term, name, variable).assigned;
            Some(values.into_iter().map(|run| term.elsewhere(run)).collect())
        })
    }

    fn is_fixed(&self, variable: Symbol<'a>, trusts_globals: bool) -> bool {
        !variable.declaration.is_indirect
            && (trusts_globals || variable.is_local() || is_const(variable))
            && self.semantics.is_never_written(variable)
    }

    fn extents(&self, term: &Term<'a>) -> Option<Vec<Term<'a>>> {
        self.step(term)?;
        let list = term.run.skip(usize::from(term.run.first()?.is("dim3")));
        let open = list.first().filter(|open| open.is_any(&["(", "{"]));
        if let Some(open) = open.filter(|open| open.partner() == list.last()) {
            return match &open.inside()?.split_at_commas()[..] {
                &[only] => self.extents(&term.part(only)),
                parts => Some(parts.iter().map(|&part| term.part(part)).collect()),
            };
        }
        let name = term.run.only().filter(|name| name.is_identifier());
        if let Some([body]) = name.and_then(|name| self.substitutes(term, name)).as_deref() {
            return self.extents(body);
        }
        let of_variable = name.and_then(|name| self.extents_of_variable(term, name));
        of_variable.unwrap_or_else(|| Some(vec![term.clone()]))
    }

    /// `None` if the name is not that of a `dim3`, and `Some(None)` for one whose value is unknown.
    fn extents_of_variable(
        &self,
        term: &Term<'a>,
        name: Token<'a>,
    ) -> Option<Option<Vec<Term<'a>>>> {
        let variable = self.symbol(term, name)?;
        self.type_of_symbol(term, variable).filter(|found| found.is_named(&["dim3"]))?;
        // `dim3 block(a, b)` reads as a function's declaration as well.
        let given = variable.declaration.value.or(variable.declaration.parameters);
        let given = given.filter(|_| {
            variable.kind() != DeclarationKind::Parameter && self.is_fixed(variable, false)
        });
        let parts = given
            .and_then(|span| self.extents(&term.elsewhere(variable.name.source().tokens_in(span))));
        // A single value of an unknown type may be a whole `dim3`.
        let is_number =
            |part: &Term<'a>| self.type_of(part).is_some_and(|it| it.number().is_some());
        Some(parts.filter(|parts| parts.len() != 1 || is_number(&parts[0])))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::ask;

    fn dimensions(text: &str) -> [Option<i64>; 3] {
        ask(text, |semantics, probe| semantics.dimensions(probe))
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
    fn values_flow_through_the_arguments_of_macros_and_small_functions() {
        check("int x = probe(KB(BITS + 1));", Some(6144));
        check(
            "#define TWICE(count) (KB(count) + KB(count))\nint x = probe(TWICE(KB(1)));",
            Some(2 << 20),
        );
        check("#define NEXT (i + 1)\nvoid f() { int i = 2; probe(NEXT); }", Some(3));
        check(
            "constexpr int up(int a, int b) { return (a + b - 1) / b; } int x = probe(up(9, 4));",
            Some(3),
        );
        check(
            "void f() { int a = 1; { int a = 2; a++; } probe(static_cast<size_t>(a)); }",
            Some(1),
        );
    }

    #[test]
    fn a_qualifier_picks_among_namesakes() {
        let text = "const int N = 1; namespace a { const int N = 2; } struct B { enum { N = 3 }; };
            template <class T> struct C { static const int N = 4; };";
        for (name, value) in [("a::N", 2), ("B::N", 3), ("C<int>::N", 4), ("N", 5)] {
            check(&format!("{text} void f() {{ int N = 5; probe({name}); }}"), Some(value));
        }
    }

    #[test]
    fn a_macro_that_an_operator_tears_apart_has_no_value() {
        check("#define SUM 1 + 2\nint x = probe(SUM * 3);", None);
        check("#define SUM 1 + 2\nint x = probe((SUM) * 3 + SUM);", Some(12));
        check("#define DOUBLE(a) a * 2\nint x = probe(DOUBLE(1 + 2));", None);
    }

    #[test]
    fn a_walk_ends_on_any_chain() {
        let steps = (1..2000).map(|step| format!("#define A{step} (A{0} + A{0})\n", step - 1));
        check(&format!("#define A0 0\n{}int x = probe(A1999);", String::from_iter(steps)), None);
        check("int f(int a) { return f(a); } int x = probe(f(1));", None);
        check("const int a = b, b = a; int x = probe(a);", None);
    }

    #[test]
    fn only_an_evaluation_knows_sizes_and_trusts_globals() {
        for text in ["int x = probe(8 * sizeof(int));", "int a = 32; void f() { probe(a); }"] {
            check(text, None);
            assert_eq!(ask(text, |semantics, probe| semantics.evaluate(probe)), Some(32));
        }
        let written = "int a = 32; void f() { probe(a); } void g() { a = 1; }";
        assert_eq!(ask(written, |semantics, probe| semantics.evaluate(probe)), None);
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
        assert_eq!(
            dimensions("#define B dim3(32, 5)\nvoid f() { auto b = B; probe(b); }"),
            expected
        );
        check("void f() { dim3 b(32, 5); probe(b.x * b.y * b.z); }", Some(160));
        assert_eq!(dimensions("void f() { dim3 b(32, 5); b.y = 2; probe(b); }"), [None; 3]);
    }
}
