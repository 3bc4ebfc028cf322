//! Reads the outermost operation of an expression. It goes by tokens, so macros are read too.

use super::{ASSIGNMENTS, Number};
use crate::syntax::{Run, Token, TokenKind, precedence};

/// How many tokens and bracketed groups an expression may have.
const LONGEST: usize = 256;

const PREFIXES: &[&str] = &["-", "+", "!", "~", "*", "&", "++", "--"];
const NAMED_CASTS: &[&str] = &["static_cast", "reinterpret_cast", "const_cast"];

/// The operands are left unread, so that a question pays only for those that it follows.
#[derive(Debug, Clone, Copy)]
pub(super) enum Expression<'a> {
    Literal(Token<'a>),
    /// Without its qualifiers.
    Name(Token<'a>),
    Member {
        object: Run<'a>,
        name: Token<'a>,
    },
    Subscript {
        array: Run<'a>,
        index: Run<'a>,
    },
    /// `callee` is all that stands before the arguments, and `name` the function's own name in it.
    Call {
        callee: Run<'a>,
        name: Token<'a>,
        arguments: Run<'a>,
    },
    Cast {
        to: Run<'a>,
        operand: Run<'a>,
    },
    /// Of a type or of an expression.
    SizeOf(Run<'a>),
    Unary(Token<'a>, Run<'a>),
    Binary(Run<'a>, Token<'a>, Run<'a>),
    Conditional {
        condition: Run<'a>,
        then: Run<'a>,
        otherwise: Run<'a>,
    },
}

impl<'a> Expression<'a> {
    pub fn read(run: Run<'a>) -> Option<Expression<'a>> {
        let run = run.unbracketed();
        let braces = run.first().filter(|open| open.is("{") && open.partner() == run.last());
        let run = braces.and_then(Token::inside).map_or(run, Run::unbracketed);
        let (first, last) = (run.first()?, run.last()?);
        let behind = |token: Token<'a>| Some(token.next().filter(|_| token != last)?.through(last));
        let operators = binary_operators(run)?;
        let loosest = match operators.iter().find(|sign| sign.is_any(ASSIGNMENTS) || sign.is("?")) {
            Some(&sign) => Some(sign),
            None => operators.iter().copied().rev().min_by_key(|sign| precedence(sign.text())),
        };
        Some(match loosest {
            Some(question) if question.is("?") => {
                let mut depth = 0;
                let colon = operators.into_iter().find(|sign| {
                    depth += i32::from(sign.is("?")) - i32::from(sign.is(":"));
                    sign.is(":") && depth == 0
                })?;
                let (condition, then) = (before(run, question)?, question.between(colon));
                Expression::Conditional { condition, then, otherwise: behind(colon)? }
            }
            Some(operator) => {
                Expression::Binary(before(run, operator)?, operator, behind(operator)?)
            }
            None if first.is_any(PREFIXES) => Expression::Unary(first, behind(first)?),
            None if first.is("sizeof") => Expression::SizeOf(behind(first)?.unbracketed()),
            None if is_cast(first, last) => {
                Expression::Cast { to: first.inside()?, operand: behind(first.partner()?)? }
            }
            None => postfix(run)?,
        })
    }
}

fn postfix(run: Run<'_>) -> Option<Expression<'_>> {
    let last = run.last()?;
    Some(match last.text() {
        "++" | "--" => Expression::Unary(last, before(run, last)?),
        "true" | "false" => Expression::Literal(last),
        "]" => {
            let open = last.partner()?;
            Expression::Subscript { array: before(run, open)?, index: open.inside()? }
        }
        ")" | "}" => {
            let open = last.partner()?;
            let (callee, name, arguments) = (before(run, open)?, open.callee()?, open.inside()?);
            if name.is_any(NAMED_CASTS) {
                Expression::Cast { to: name.next()?.between(callee.last()?), operand: arguments }
            } else if Number::named(callee).is_some() {
                Expression::Cast { to: callee, operand: arguments }
            } else {
                Expression::Call { callee, name, arguments }
            }
        }
        _ if !last.is_identifier() => Expression::Literal(run.only()?),
        _ if last.is_member() && run.len() > 2 => {
            Expression::Member { object: before(run, last.previous()?)?, name: last }
        }
        _ => Expression::Name(last),
    })
}

/// The binary operators outside brackets and template arguments, with each `?` and `:`. `None` if
/// the tokens are no expression.
fn binary_operators(run: Run<'_>) -> Option<Vec<Token<'_>>> {
    let last = run.last()?;
    let mut operators = Vec::new();
    let (mut wants_operand, mut read_up_to) = (true, 0);
    for (count, token) in run.outermost().enumerate() {
        match token.text() {
            _ if count >= LONGEST => return None,
            _ if token.span().start < read_up_to => {}
            "++" | "--" => {}
            "::" | "." | "->" | "template" => wants_operand = true,
            _ if wants_operand && (token.is_any(PREFIXES) || is_cast(token, last)) => {}
            "sizeof" => wants_operand = true,
            "(" | "[" | "{" => wants_operand = false,
            _ if token.kind() != TokenKind::Punctuation && wants_operand => {
                wants_operand = false;
                let close = token.next().and_then(template_arguments_end);
                read_up_to =
                    close.filter(|it| it.span() <= last.span()).map_or(0, |it| it.span().end);
            }
            sign if !wants_operand
                && (precedence(sign).is_some()
                    || token.is_any(ASSIGNMENTS)
                    || token.is_any(&["?", ":"])) =>
            {
                operators.push(token);
                wants_operand = true;
            }
            _ => return None,
        }
    }
    (!wants_operand).then_some(operators)
}

/// Whether the brackets that open here are a cast of what follows, up to `last`.
fn is_cast<'a>(open: Token<'a>, last: Token<'a>) -> bool {
    let close = open.partner().filter(|&close| open.is("(") && close != last);
    let Some((words, next)) = open.inside().zip(close.and_then(Token::next)) else { return false };
    // `(a) - b` is a difference, unless `a` is plainly a type.
    let is_type = || Number::named(words).is_some() || words.last().is_some_and(|it| it.is("*"));
    open.previous_text() != "sizeof"
        && (next.kind() != TokenKind::Punctuation
            || next.is_any(&["(", "~", "!"])
            || next.is_any(PREFIXES) && is_type())
}

/// The `>` of the template arguments that this `<` opens, if it is no comparison.
pub(super) fn template_arguments_end(open: Token<'_>) -> Option<Token<'_>> {
    let close = open.previous().filter(|name| open.is("<") && name.is_identifier())?;
    let close = close.next()?.closing_angle()?;
    let next = close.next()?;
    let is_logical = || open.between(close).outermost().any(|it| it.is_any(&["&&", "||", "?"]));
    let can_follow =
        next.is_any(&["(", "{", "::", ";", "<<<"]) || close.is(">") && next.is_identifier();
    (can_follow && !is_logical()).then_some(close)
}

/// The part of a run before one of its tokens, unless that is the first.
pub(super) fn before<'a>(run: Run<'a>, token: Token<'a>) -> Option<Run<'a>> {
    Some(run.first().filter(|&first| first != token)?.through(token.previous()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Source;

    fn grouped(run: Run) -> String {
        match Expression::read(run) {
            Some(Expression::Binary(left, operator, right)) => {
                format!("[{} {} {}]", grouped(left), operator.text(), grouped(right))
            }
            Some(Expression::Conditional { condition, then, otherwise }) => {
                format!("[{} ? {} : {}]", grouped(condition), grouped(then), grouped(otherwise))
            }
            Some(Expression::Unary(sign, operand)) => {
                format!("[{}{}]", sign.text(), grouped(operand))
            }
            Some(Expression::Cast { to, operand }) => {
                format!("[{} as {}]", grouped(operand), to.text())
            }
            Some(_) => run.unbracketed().text().to_owned(),
            None => "?".to_owned(),
        }
    }

    #[test]
    fn operators_group_as_in_c() {
        for (text, expected) in [
            ("a - b - c * -d", "[[a - b] - [c * [-d]]]"),
            ("a ? b ? c : d : e ? f : g", "[a ? [b ? c : d] : [e ? f : g]]"),
            ("(T)a + (int)-b - (c) - d", "[[[[a as T] + [[-b] as int]] - c] - d]"),
            ("static_cast<long>(a) << f<b, c>(d).e[1]", "[[a as long] << f<b, c>(d).e[1]]"),
            ("a < b && c > (d)", "[[a < b] && [c > d]]"),
            ("sizeof(int) * n", "[sizeof(int) * n]"),
            ("unsigned int", "?"),
            ("a +", "?"),
        ] {
            assert_eq!(grouped(Source::new(text.to_owned()).tokens()), expected);
        }
    }
}
