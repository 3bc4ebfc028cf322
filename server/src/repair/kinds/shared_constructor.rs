//! A `__shared__` variable of a type with a constructor. nvcc leaves it unconstructed, with a
//! warning. It becomes plain bytes, and its name a reference to them.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::semantic::{body_around, statement_around};
use crate::syntax::{Run, Token};
use crate::text::{Edit, Span, indent_of, line_ending};

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    refusal.says("initialization is not supported for __shared__").then_some(())?;
    let site = refusal.sites().last()?;
    let statement = statement_around(site.token()?);
    let (first, end) = (statement.first()?, statement.last().filter(|end| end.is(";"))?);
    // An initial value is refused by nvcc too.
    statement.outermost().all(|word| !word.is_any(&["=", "{", "extern"])).then_some(())?;
    let mark = statement.outermost().find(|word| word.is("__shared__"))?;
    let declarators = first.through(end.previous()?).split_at_commas();
    let names: Vec<Token> = declarators.into_iter().map(declared_name).collect::<Option<_>>()?;
    names.iter().all(|&name| !is_captured_by_copy(name)).then_some(())?;

    let mut edits = vec![Edit::replace(mark.span(), "typedef")];
    for word in statement.outermost().filter(|word| word.is_any(&["static", "__device__"])) {
        edits.push(Edit::delete(Span::new(word.span().start, word.next()?.span().start)));
    }
    let (text, start) = (site.source.text(), first.span().start);
    let line = &text[site.source.lines().span(site.source.lines().line_of(start))];
    let next_line = match first.in_directive() {
        true => " ".to_owned(),
        false => format!("{}{}", line_ending(text, start), indent_of(line)),
    };
    let mut storage = String::new();
    for name in names {
        edits.push(Edit::insert(name.span().end, "_type"));
        let name = name.text();
        storage += &format!(
            "{next_line}alignas({name}_type) __shared__ unsigned char {name}_bytes[sizeof({name}_type)];\
             {next_line}auto& {name} = *reinterpret_cast<{name}_type*>({name}_bytes);"
        );
    }
    edits.push(Edit::insert(end.span().end, storage));
    Some(vec![refusal.repair(
        &site,
        Fix::safe("Declare it as raw `__shared__` bytes, with no constructor call", edits),
    )])
}

fn declared_name(declarator: Run<'_>) -> Option<Token<'_>> {
    declarator.outermost().filter(|word| !word.is("[")).last().filter(|word| word.is_identifier())
}

/// A lambda does not copy a shared variable, and would copy what a reference stands for. Outside a
/// function there can be no such reference at all.
fn is_captured_by_copy(name: Token) -> bool {
    let Some(body) = body_around(name) else { return true };
    let lambdas = body.iter().filter(|open| open.is("[") && open.next_text() == "=");
    let mut bodies = lambdas.filter_map(|open| {
        std::iter::successors(Some(open), |token| token.next_outside())
            .find(|it| it.is("{"))?
            .inside()
    });
    bodies.any(|body| body.contains(name.text()))
}
