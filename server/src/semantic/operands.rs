//! Finds the operands and the expression around a token. It goes by tokens, so macros are read too.

use super::statements::is_head;
use crate::syntax::{Run, Token, TokenKind, precedence};

pub(crate) const ASSIGNMENTS: &[&str] =
    &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

/// How many tokens and bracketed groups an operand may have.
const LONGEST: usize = 64;

/// The precedence of `|`, the loosest operator that works on numbers.
const LOOSEST: u8 = 3;
/// That of an operand's own tokens.
const TIGHTEST: u8 = 11;

pub(crate) fn left_operand(operator: Token<'_>) -> Option<Run<'_>> {
    let first = extend_left(operator, level(operator).unwrap_or(LOOSEST));
    (first != operator).then_some(first.through(operator.previous()?))
}

pub(crate) fn right_operand(operator: Token<'_>) -> Option<Run<'_>> {
    let last = extend_right(operator, level(operator).map_or(LOOSEST, |level| level + 1));
    (last != operator).then_some(operator.next()?.through(last))
}

/// The whole expression that these tokens are a part of, short of `&&`, `?`, `=` and brackets.
pub(crate) fn whole_expression(part: Run<'_>) -> Option<Run<'_>> {
    Some(extend_left(part.first()?, LOOSEST).through(extend_right(part.last()?, LOOSEST)))
}

/// Whether an operator such as `*` or `-` has an operand before it.
pub(crate) fn is_binary(operator: Token) -> bool {
    operator
        .previous()
        .is_some_and(|before| level(before) == Some(TIGHTEST) && !before.is_any(&["~", "!"]))
}

/// All of `a.b[i]->name`, up to this name.
pub(crate) fn access_path(name: Token<'_>) -> Option<Run<'_>> {
    let mut first = name;
    for _ in 0..LONGEST {
        if !first.is_member() && first.qualifier().is_none() {
            return first.is_identifier().then(|| first.through(name));
        }
        first = first.previous()?.previous()?;
        while first.is("]") {
            first = first.partner()?.previous()?;
        }
    }
    None
}

/// What stands in each pair of square brackets behind a name.
pub(crate) fn subscripts(name: Token<'_>) -> impl Iterator<Item = Run<'_>> {
    let opens =
        std::iter::successors(name.followed_by("["), |open| open.partner()?.followed_by("["));
    opens.filter_map(Token::inside)
}

/// From a token up to the first of `ends` at its depth, or to the bracket that closes around it.
pub(crate) fn until<'a>(first: Token<'a>, ends: &[&str]) -> Run<'a> {
    let is_end = |token: &Token| token.is_any(ends) || token.is_any(&[")", "]", "}"]);
    let outer = std::iter::successors(Some(first), |token| token.next_outside());
    let last = outer.take_while(|token| !is_end(token)).last();
    last.map_or(first.between(first), |last| first.through(last.partner().unwrap_or(last)))
}

/// The counterpart of [`until`]: the first token of what leads up to this one.
pub(crate) fn back_to<'a>(last: Token<'a>, ends: &[&str]) -> Token<'a> {
    let mut first = last;
    while let Some(before) = first.previous()
        && !before.is_any(ends)
        && !before.is_any(&["(", "[", "{", "}"])
    {
        first =
            if before.is_any(&[")", "]"]) { before.partner().unwrap_or(before) } else { before };
    }
    first
}

/// How tightly an operator binds; `None` for a token that ends every expression.
fn level(token: Token) -> Option<u8> {
    match token.text() {
        "return" | "else" | "case" | "do" | "define" => None,
        ")" if is_head(token.partner()?) => None,
        "." | "->" | "::" | "~" | "!" | ")" | "]" => Some(TIGHTEST),
        sign if token.kind() == TokenKind::Punctuation => {
            precedence(sign).filter(|&level| level >= LOOSEST)
        }
        _ => Some(TIGHTEST),
    }
}

/// Goes left over operands, and over operators that bind at least this tightly.
fn extend_left(start: Token<'_>, lowest: u8) -> Token<'_> {
    let found = start.in_directive().then(|| start.source().macro_at(start.span().start)).flatten();
    let macro_start = found.and_then(|found| found.body.first());
    let steps = std::iter::successors(Some(start), |&token| {
        let before = token.previous().filter(|_| Some(token) != macro_start)?;
        level(before).filter(|&level| level >= lowest)?;
        if before.is_any(&[")", "]"]) { before.partner() } else { Some(before) }
    });
    steps.take(LONGEST).last().unwrap_or(start)
}

fn extend_right(start: Token<'_>, lowest: u8) -> Token<'_> {
    let steps = std::iter::successors(Some(start), |token| {
        let next = token.next().filter(|next| !next.is_any(&[")", "]"]))?;
        if next.is_any(&["(", "["]) {
            return next.partner();
        }
        level(next).filter(|&level| level >= lowest).map(|_| next)
    });
    steps.take(LONGEST).last().unwrap_or(start)
}
