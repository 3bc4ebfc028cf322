//! The shape of a function's body, from its tokens alone: this costs no parse.

use crate::syntax::{Run, Token};
use crate::text::Span;

/// Bounds the work on generated code: the heads of one statement, and the `if`s of one body.
const MOST_BRANCHES: usize = 1000;

/// An `if` statement.
pub(in crate::rules) struct Choice<'a> {
    pub condition: Run<'a>,
    pub then: Span,
    pub otherwise: Option<Span>,
}

impl Choice<'_> {
    /// Whether the condition decides if this token is reached.
    pub fn controls(&self, token: Token) -> bool {
        self.then.covers(token.span()) || self.otherwise.is_some_and(|at| at.covers(token.span()))
    }
}

/// The body of the outermost function around a token, without its braces.
pub(in crate::rules) fn body_around(token: Token<'_>) -> Option<Run<'_>> {
    let is_body = |open: &Token| {
        open.is("{") && matches!(open.previous_text(), ")" | "const" | "noexcept" | "override")
    };
    brackets_around(token).filter(is_body).last()?.inside()
}

/// The bodies that hold these tokens, each once with the first of them.
pub(in crate::rules) fn first_in_each_body<'a>(
    tokens: impl IntoIterator<Item = Token<'a>>,
) -> Vec<(Token<'a>, Run<'a>)> {
    let mut found: Vec<(Token, Run)> = Vec::new();
    for token in tokens {
        if found.last().is_none_or(|(_, body)| !body.span().covers(token.span())) {
            found.extend(body_around(token).map(|body| (token, body)));
        }
    }
    found
}

/// The opening brackets around a token, innermost first.
pub(in crate::rules) fn brackets_around(token: Token<'_>) -> impl Iterator<Item = Token<'_>> {
    std::iter::successors(token.enclosing(), |open| open.enclosing())
}

/// The `if` statements of a body, in order.
pub(in crate::rules) fn choices(body: Run<'_>) -> Vec<Choice<'_>> {
    let keywords = body.occurrences("if").filter(|token| !token.in_directive());
    let choices = keywords.take(MOST_BRANCHES).filter_map(|keyword| {
        let open = keyword.followed_by("constexpr").unwrap_or(keyword).followed_by("(")?;
        let then = statement(open.next_outside()?)?;
        let otherwise = then.last()?.followed_by("else").and_then(|word| statement(word.next()?));
        Some(Choice {
            condition: open.inside()?,
            then: then.span(),
            otherwise: otherwise.map(Run::span),
        })
    });
    choices.collect()
}

/// The statement that starts at this token.
pub(in crate::rules) fn statement(first: Token<'_>) -> Option<Run<'_>> {
    let mut token = first;
    let mut open_ifs = 0;
    for _ in 0..MOST_BRANCHES {
        if token.is_any(&["if", "for", "while", "switch"]) {
            open_ifs += usize::from(token.is("if"));
            token = token.followed_by("constexpr").unwrap_or(token).next()?.next_outside()?;
            continue;
        }
        let last = match token.text() {
            "{" => token.partner()?,
            ";" => token,
            _ => until(token, &[";"]).last()?.next()?,
        };
        match last.followed_by("else").filter(|_| open_ifs > 0) {
            Some(word) => (token, open_ifs) = (word.next()?, open_ifs - 1),
            None => return Some(first.through(last)),
        }
    }
    None
}

/// From a token up to the first of `ends` at its depth, or to the bracket that closes around it.
pub(in crate::rules) fn until<'a>(first: Token<'a>, ends: &[&str]) -> Run<'a> {
    let is_end = |token: &Token| token.is_any(ends) || token.is_any(&[")", "]", "}"]);
    let outer = std::iter::successors(Some(first), |token| token.next_outside());
    let last = outer.take_while(|token| !is_end(token)).last();
    last.map_or(first.between(first), |last| first.through(last.partner().unwrap_or(last)))
}

/// The counterpart of [`until`]: the first token of what leads up to this one.
pub(in crate::rules) fn back_to<'a>(last: Token<'a>, ends: &[&str]) -> Token<'a> {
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

/// The variable that a pointer argument starts from, as in `(void**)&p`, `&p[i]` and `p + i`.
pub(in crate::rules) fn pointed_name(argument: Run<'_>) -> Option<Token<'_>> {
    let mut token = argument.unbracketed().first()?;
    loop {
        token = match token.text() {
            "&" => token.next()?,
            "reinterpret_cast" | "static_cast" => token.next()?.closing_angle()?.next()?,
            "(" if token.partner()?.previous_text() == "*" => token.next_outside()?,
            "(" => token.next()?,
            _ => return token.is_identifier().then_some(token),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Source;

    #[test]
    fn a_statement_ends_with_its_last_branch() {
        for text in
            [";", "f(a; b);", "{ a; }", "if (a) b; else if (c) { d; } else e;", "for (;;) ;"]
        {
            let source = Source::new(format!("x; {text} else z;"));
            assert_eq!(statement(source.tokens().skip(2).first().unwrap()).unwrap().text(), text);
        }
    }

    #[test]
    fn a_pointer_is_seen_through_casts() {
        for text in ["p", "(void**)&p", "reinterpret_cast<void**>(&p)", "&(p[i])", "(int*)(p + i)"]
        {
            assert_eq!(pointed_name(Source::new(text.to_owned()).tokens()).unwrap().text(), "p");
        }
    }
}
