//! Whether it can matter that a call's result is `unsigned` and not `int`, or the reverse.

use crate::rules::Context;
use crate::semantic::{Number, Routine, Symbol, access_path, is_binary, whole_expression};
use crate::syntax::{Call, Run, Token, integer_literal};

/// These give the same 32 bits for either type.
const MODULAR: &[&str] = &["+", "-", "*", "&", "|", "^", "~", "<<"];
const OTHERS: &[&str] = &["/", "%", ">>", "<", ">", "<=", ">=", "==", "!="];

/// `is_small` says that the result is never negative as an `int`. What is not understood matters.
pub(super) fn matters<'a>(context: &Context<'a>, call: &Call<'a>, is_small: bool) -> bool {
    let Some(close) = call.name.next().and_then(Token::partner) else { return false };
    let own = call.name.preceded_by("::").unwrap_or(call.name).through(close);
    if let Some(number) = cast_of(context, own) {
        return !is_small && number.integer_bits().is_none_or(|bits| bits > 32);
    }
    let (mut value, mut operators) = (own, Vec::new());
    let whole = loop {
        let Some(whole) = whole_expression(value) else { return true };
        let is_operator = |it: &Token| it.is_any(MODULAR) || it.is_any(OTHERS);
        let signs = whole.outermost().filter(is_operator);
        operators.extend(signs.filter(|it| is_binary(*it) || it.is("-")).map(Token::text));
        match brackets_around(whole) {
            Some(outer) => value = outer,
            None => break whole,
        }
    };
    let Some(before) = whole.first().and_then(Token::previous) else { return true };
    let is_modular = operators.iter().all(|it| MODULAR.contains(it));
    // With nothing but literals beside it, a small result never becomes negative.
    let is_literal = |it: Token| !it.is_identifier() || own.span().covers(it.span());
    let stays_small = is_small
        && !operators.contains(&"-")
        && whole
            .iter()
            .all(|it| is_literal(it) && !it.is("~") || integer_literal(it.text()).is_some());
    match before.text() {
        "[" => !(stays_small || is_modular && !operators.contains(&"-")),
        "=" | "+=" | "-=" | "|=" | "&=" | "^=" => match target(context, before) {
            Target::Integer32 => !is_modular && !stays_small,
            Target::Deduced => true,
            Target::Other => !stays_small,
        },
        "return" if returns_32_bits(context, before) => !is_modular && !stays_small,
        "(" | "," => !stays_small || !takes_any_integer(before),
        "?" | ":" => true,
        // A macro's user may do anything with it.
        _ => !stays_small || before.in_directive(),
    }
}

enum Target {
    Integer32,
    Deduced,
    Other,
}

fn target<'a>(context: &Context<'a>, sign: Token<'a>) -> Target {
    let semantics = context.semantics();
    let Some(last) = sign.previous() else { return Target::Other };
    let symbol = semantics.symbol(last);
    if symbol.and_then(|it| it.type_words()).is_some_and(|words| words.text() == "auto") {
        return Target::Deduced;
    }
    let mut name = last;
    while let Some(earlier) = name.is("]").then(|| name.partner()?.previous()).flatten() {
        name = earlier;
    }
    let place = access_path(name).and_then(|path| Some(path.first()?.through(last)));
    let declared = symbol.and_then(|symbol| semantics.declared_type(symbol)?.number());
    match declared.or_else(|| semantics.number_of(place?)).and_then(|it| it.integer_bits()) {
        Some(..=32) => Target::Integer32,
        _ => Target::Other,
    }
}

fn returns_32_bits<'a>(context: &Context<'a>, keyword: Token<'a>) -> bool {
    let routine = Routine::around(keyword).filter(|it| it.returns().any(|own| own == keyword));
    let result =
        routine.and_then(|it| context.semantics().declared_type(Symbol::declared_by(it.name)?));
    result.and_then(|it| it.number()?.integer_bits()) == Some(32)
}

fn cast_of<'a>(context: &Context<'a>, value: Run<'a>) -> Option<Number> {
    let words = value.first()?.preceded_by(")")?.partner()?.inside()?;
    context.semantics().type_named(words)?.number()
}

/// The brackets that hold just this expression, and are not a call's or a statement's.
fn brackets_around(value: Run<'_>) -> Option<Run<'_>> {
    let (open, close) = (value.first()?.preceded_by("(")?, value.last()?.followed_by(")")?);
    let before = open.previous()?;
    let is_own = before.is("return") || !before.is_identifier() && !before.is_any(&[">", ")"]);
    is_own.then(|| open.through(close))
}

/// Whether the brackets are those of a test, a conversion, or a function that deduces nothing from it.
fn takes_any_integer(before: Token) -> bool {
    let open = if before.is("(") { Some(before) } else { before.enclosing() };
    open.and_then(Token::previous).is_some_and(|callee| {
        callee.is_any(&["if", "while", "switch", "assert", "printf", "int", "float", "double"])
            || callee.text().starts_with("atomic")
            || callee.opening_angle().is_some_and(|it| it.previous_text() == "static_cast")
    })
}
