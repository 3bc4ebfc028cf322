//! Where a device pointer goes. Nearly every file allocates, so this goes by tokens.

use super::body_around;
use crate::syntax::{Call, Run, Token};
use crate::text::Span;

/// The variable that a pointer argument starts from, as in `(void**)&p`, `&p[i]` and `p + i`.
pub(crate) fn pointed_name(argument: Run<'_>) -> Option<Token<'_>> {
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

/// The name of the function that is given this pointer, or an address in it, at this position.
pub(crate) fn call_taking(pointer: Token<'_>, position: usize) -> Option<Token<'_>> {
    let mut calls = pointer.brackets_around().filter_map(|open| open.callee()?.call());
    let argument = |call: &Call<'_>| {
        call.arguments.get(position).and_then(|&run| pointed_name(run)).map(Token::span)
    };
    Some(calls.find(|call| argument(call) == Some(pointer.span()))?.name)
}

/// For a call that allocates into a local pointer, that pointer's later uses.
pub(crate) fn uses_of_allocation<'a>(call: &Call<'a>) -> Option<Vec<Token<'a>>> {
    let pointer = pointed_name(*call.arguments.first()?)?;
    let body = body_around(pointer).filter(|_| matches!(pointer.next_text(), ")" | ","))?;
    let declared = body.first()?.through(call.name).occurrences(pointer.text()).rfind(|name| {
        let star = name.preceded_by("*").filter(|_| matches!(name.next_text(), ";" | "," | "="));
        star.is_some_and(|star| !matches!(star.previous_text(), ";" | "{" | "}" | "="))
    })?;
    let scope = declared.enclosing()?.inside()?.span();
    let later = scope.covers(call.span()).then(|| Span::new(call.span().end, scope.end))?;
    let uses = pointer.source().occurrences_in(pointer.text(), later);
    Some(uses.filter(|name| !name.is_member()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Source;

    #[test]
    fn a_pointer_is_seen_through_casts() {
        for text in ["p", "(void**)&p", "reinterpret_cast<void**>(&p)", "&(p[i])", "(int*)(p + i)"]
        {
            assert_eq!(pointed_name(Source::new(text.to_owned()).tokens()).unwrap().text(), "p");
        }
    }
}
