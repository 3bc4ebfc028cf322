use crate::rules::{Context, Finding, Rule};
use crate::semantic::{body_around, first_in_each_body, statement_around};
use crate::syntax::{Run, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "fragment-layout",
    summary: "Code that counts on where a wmma fragment keeps each element",
    page: "\
CUDA does not say which element of a tile is in which lane and place of a fragment's `x[]`. Some code
has worked NVIDIA's order out, and relies on it. On AMD the order is another, so that code builds and
gives wrong results.

```cpp
for (int i = 0; i < sum.num_elements; i++) sum.x[i] *= alpha;   // right everywhere
row_sum += sum.x[0] + sum.x[1];                                 // counts on NVIDIA's order
```

Pass the tile through shared memory, with `store_matrix_sync` and `load_matrix_sync`. Or use PTX's
`mma.sync`, whose order is documented and which a port keeps.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.source.mentions("fragment") || !context.semantics().mentions("nvcuda") {
        return;
    }
    let fragments = fragments(context);
    let elements =
        context.source.occurrences("x").filter_map(|x| Some((x, use_of(x, &fragments)?)));
    let elements = Vec::from_iter(elements);
    let relying = elements.iter().filter(|&&(x, role)| {
        let statement = statement_around(x).span();
        let is_mixed =
            |&(other, its): &(Token, &str)| statement.covers(other.span()) && its != role;
        !has_plain_index(context, x) || elements.iter().any(is_mixed)
    });
    findings.extend(first_in_each_body(relying.map(|(x, _)| *x)).into_iter().map(|(x, _)| {
        let message = "this relies on the order of a fragment's elements, which differs on AMD; \
            pass the tile through shared memory";
        Finding::warning(x.span(), message)
    }));
}

/// The names that are declared as fragments, each with `matrix_a`, `matrix_b` or `accumulator`.
fn fragments<'a>(context: &Context<'a>) -> Vec<(Token<'a>, &'a str)> {
    let declared = context.source.occurrences("fragment").filter_map(|name| {
        let close = name.followed_by("<")?.closing_angle()?;
        let role = name
            .through(close)
            .iter()
            .find(|it| it.is_any(&["matrix_a", "matrix_b", "accumulator"]))?;
        let after = std::iter::successors(close.next(), |token| token.next_outside());
        let is_in_list = body_around(name).is_none();
        let declarators = after
            .take_while(move |it| !(it.is_any(&[";", ")", "=", "{"]) || is_in_list && it.is(",")));
        Some(declarators.filter(|it| it.is_identifier()).map(move |it| (it, role.text())))
    });
    declared.flatten().collect()
}

/// The role of the fragment whose member this is.
fn use_of<'a>(x: Token<'a>, fragments: &[(Token<'a>, &'a str)]) -> Option<&'a str> {
    let mut name = x.preceded_by(".")?.previous()?;
    while name.is("]") {
        name = name.partner()?.previous()?;
    }
    let item = x.source().item_span_at(x.span().start)?;
    let mut earlier =
        fragments.iter().rev().filter(|(it, _)| it.span() < x.span() && item.covers(it.span()));
    earlier.find(|(declared, _)| declared.is(name.text())).map(|(_, role)| *role)
}

/// Whether the index is that of a loop over all elements, which uses it for nothing else.
fn has_plain_index<'a>(context: &Context<'a>, x: Token<'a>) -> bool {
    let index = x.followed_by("[").and_then(Token::inside).and_then(Run::only);
    let Some(index) = index.filter(|index| index.is_identifier()) else { return false };
    let mut loops = context.semantics().controls_around(x).filter(|control| control.is_loop());
    loops.find(|control| control.head.contains(index.text())).is_some_and(|control| {
        let is_subscript = |name: Token| {
            name.next_text() == "]"
                && name.preceded_by("[").is_some_and(|it| it.previous_text() == "x")
        };
        control.body.occurrences(index.text()).all(is_subscript)
    })
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::testing::{check_found, kernel};

    fn check(statements: &str, expected: &[&str]) {
        let fragments = "wmma::fragment<wmma::accumulator, 16, 16, 16, half> c[2], d;
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;";
        let text = kernel(&format!("{fragments} {statements}"));
        check_found(RULE, &format!("using namespace nvcuda;\n{text}"), expected);
    }

    #[test]
    fn what_treats_all_elements_alike_is_right() {
        check(
            "for (int i = 0; i < d.num_elements; i++) d.x[i] = 2 * c[n].x[i] + threadIdx.x;",
            &[],
        );
    }

    #[test]
    fn what_knows_the_order_is_reported_once() {
        check("v[0] = d.x[0] + d.x[1];", &["x"]);
        check("for (int i = 0; i < 8; i++) v[i / 2] += c[0].x[i];", &["x"]);
        check("for (int i = 0; i < 8; i++) a.x[i] = d.x[i];", &["x"]);
        check("auto* words = (unsigned*)a.x;", &["x"]);
    }
}
