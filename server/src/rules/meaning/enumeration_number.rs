use std::sync::LazyLock;

use crate::api;
use crate::rules::{Context, Finding, Rule};
use crate::semantic::Symbol;
use crate::syntax::{DeclarationKind, Run, Token, integer_literal};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "enumeration-number",
    summary: "Code that relies on an enumeration's numeric values, which differ in HIP",
    page: "\
`CUBLAS_OP_N` is 0 and `HIPBLAS_OP_N` is 111. A cast from a number, a test for truth, a comparison with
a literal or an index then builds, and means something else.

```cpp
(cublasOperation_t)transposed   // write `transposed ? CUBLAS_OP_T : CUBLAS_OP_N`
op ? k : m                      // write `op != CUBLAS_OP_N ? k : m`
```

The manual's page on device functions lists the enumerations that differ.",
    check,
};

/// On each line an enumeration's names; one constant with its number in CUDA and in HIP; and CUDA's
/// numbers that mean something else in HIP. The tests hold it against both vendors' headers.
const ROWS: &str = include_str!("enumerations.txt");

static ENUMERATIONS: LazyLock<Vec<Enumeration>> = LazyLock::new(|| {
    let read = |row: &'static str| {
        let mut columns = row.split('\t');
        let mut next = || columns.next().unwrap_or_default();
        let names = Vec::from_iter(next().split(' '));
        let partners = names.iter().filter_map(|name| api::by_cuda(name));
        let partners = Vec::from_iter(partners.flat_map(|it| it.candidates()).map(|it| it.name));
        Enumeration { names: [names, partners].concat(), example: next(), numbers: next() }
    };
    ROWS.lines().map(read).collect()
});

struct Enumeration {
    /// Those of CUDA, and of every HIP.
    names: Vec<&'static str>,
    example: &'static str,
    numbers: &'static str,
}

fn check<'a>(context: &Context<'a>, findings: &mut Vec<Finding>) {
    for enumeration in ENUMERATIONS.iter() {
        for name in enumeration.names.iter().flat_map(|name| context.uses(name)) {
            let casts = cast_operand(name).filter(|&it| enumeration.is_miscast(context, it));
            let variable = name.next().filter(|&it| enumeration.may_be_misread(it));
            let variable =
                variable.and_then(variable_declared_by).into_iter().flat_map(Symbol::uses);
            let reads = variable.filter(|&it| enumeration.is_misread(it)).map(Token::span);
            for span in casts.map(|operand| name.span().to(operand.span())).into_iter().chain(reads)
            {
                let message = format!(
                    "this relies on the numeric values of `{}`, and {}; use the constants' names",
                    name.text(),
                    enumeration.example
                );
                findings.push(Finding::warning(span, message));
            }
        }
    }
    findings.sort_by_key(|finding| finding.span);
    findings.dedup_by_key(|finding| finding.span);
}

impl Enumeration {
    fn differs_at(&self, number: i64) -> bool {
        self.numbers.split(' ').any(|each| each.parse() == Ok(number))
    }

    /// An integer often holds one of the constants, and comes back whole. So one that is not known
    /// counts only for the enumerations that HIP does not start at 0.
    fn is_miscast<'a>(&self, context: &Context<'a>, operand: Run<'a>) -> bool {
        let semantics = context.semantics();
        match (semantics.evaluate(operand), semantics.number_of(operand)) {
            (Some(value), _) => self.differs_at(value),
            _ if operand.iter().any(|name| comes_from_constants(context, name)) => false,
            (None, Some(number)) => {
                self.differs_at(0) || number.spelling == "bool" && self.differs_at(1)
            }
            (None, None) => false,
        }
    }

    /// Whether any place with the variable's name is misread. This saves most files a parse.
    fn may_be_misread(&self, variable: Token) -> bool {
        const MOST_LOOKED_AT: usize = 256;
        let mut places = variable.source().occurrences(variable.text()).enumerate();
        variable.is_identifier()
            && places.any(|(at, it)| at > MOST_LOOKED_AT || self.is_misread(it))
    }

    fn is_misread(&self, name: Token) -> bool {
        let (before, after) = (name.previous_text(), name.next_text());
        let literal = name.next().filter(|_| matches!(after, "==" | "!=")).and_then(Token::next);
        let is_head =
            || name.enclosing().is_some_and(|it| matches!(it.previous_text(), "if" | "while"));
        let is_tested = before == "!"
            || matches!(after, "?" | "&&" | "||")
                && !matches!(before, "==" | "!=" | "<" | ">" | "<=" | ">=")
            || matches!(before, "&&" | "||") && matches!(after, ")" | ";")
            || (before, after) == ("(", ")") && is_head();
        match literal.and_then(|it| integer_literal(it.text())) {
            Some(number) => self.differs_at(number),
            None => self.differs_at(0) && (is_tested || (before, after) == ("[", "]")),
        }
    }
}

/// Whether the name is one of the toolkit's constants, or it or its enumeration is defined by them.
fn comes_from_constants<'a>(context: &Context<'a>, name: Token<'a>) -> bool {
    let is_constant = |word: Token| {
        let entry = api::by_cuda(word.text()).or_else(|| api::by_hip(word.text()));
        entry.is_some_and(|entry| entry.kind == api::Kind::Constant)
    };
    let semantics = context.semantics();
    let own = semantics.symbol(name);
    let of_type = own.and_then(|symbol| semantics.symbol(symbol.type_words()?.last()?));
    let mut definitions = own.into_iter().chain(of_type);
    is_constant(name)
        || definitions
            .any(|it| it.name.source().tokens_in(it.declaration.span).iter().any(is_constant))
}

/// The `x` of `(T)x`, `T(x)` and `static_cast<T>(x)`.
fn cast_operand(name: Token<'_>) -> Option<Run<'_>> {
    let next = name.next()?;
    match (name.previous_text(), next.text()) {
        (_, "(") => next.inside(),
        ("<", ">") if name.previous()?.previous_text() == "static_cast" => next.next()?.inside(),
        ("(", ")") if name.previous()?.previous_text() != "sizeof" => {
            let first = next.next()?;
            let is_whole = !matches!(first.next_text(), "." | "->" | "[" | "(" | "::");
            first.inside().or(is_whole.then(|| first.through(first)))
        }
        _ => None,
    }
}

fn variable_declared_by(name: Token<'_>) -> Option<Symbol<'_>> {
    let symbol = Symbol::declared_by(name)?;
    let is_value = matches!(symbol.kind(), DeclarationKind::Variable | DeclarationKind::Parameter);
    (is_value && !symbol.declaration.is_indirect).then_some(symbol)
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    #[test]
    fn numbers_in_place_of_names_are_reported() {
        let check = |body: &str, expected| {
            let text = format!("void f(cublasOperation_t op, bool t, cudaError_t e) {{ {body} }}");
            check_found(super::RULE, &text, &[expected]);
        };
        check("g((cublasOperation_t)t);", "cublasOperation_t)t");
        check("g(static_cast<hipblasFillMode_t>(1));", "hipblasFillMode_t>(1");
        check("g(op ? 1 : 2);", "op");
        check("if (op == 1) g();", "op");
        check("g(names[op]);", "op");
    }

    #[test]
    fn names_and_numbers_that_agree_are_quiet() {
        check_quiet(
            super::RULE,
            "enum Op { Plain = CUBLAS_OP_N, Turned = CUBLAS_OP_T };
             void f(cublasOperation_t op, cudaError_t e, int n, Op own) {
               int kept = CUBLAS_OP_T;
               g((cublasOperation_t)own, (cublasOperation_t)kept, (cublasOperation_t)Turned);
               if (e || e != 0 || op == CUBLAS_OP_N) g(CUBLAS_OP_T == op ? 1 : 2, op, (cudaError_t)n);
             }",
        );
    }
}
