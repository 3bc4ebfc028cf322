//! Tells a function's body from other braces. This goes by tokens, and costs no parse.

use std::iter::successors;

use super::Token;
use super::mask::ATTRIBUTES_WITH_ARGUMENTS;

/// How many tokens may stand between a function's parameters and its body, and how many members a
/// constructor may initialise.
const LONGEST_TRAILER: usize = 64;

/// What may follow a function's parameters, and takes brackets that are not those.
const TRAILERS_WITH_ARGUMENTS: &[&str] = &["noexcept", "throw", "decltype", "requires"];
const TRAILERS: &[&str] = &["{", "const", "volatile", "override", "final", "mutable", "&", "->"];

impl<'a> Token<'a> {
    /// Whether it stands in the body of a function, going by brackets alone.
    pub fn is_in_function(self) -> bool {
        self.brackets_around().any(|open| end_of_head(open).is_some())
    }

    /// The opening brackets around it, innermost first.
    pub(crate) fn brackets_around(self) -> impl Iterator<Item = Token<'a>> {
        successors(self.enclosing(), |open| open.enclosing())
    }

    /// The brace that opens the outermost function around it.
    pub(crate) fn function_brace(self) -> Option<Token<'a>> {
        self.brackets_around().filter(|&open| end_of_head(open).is_some()).last()
    }

    /// The `(` of the parameters of the function whose body this brace opens.
    pub(crate) fn parameters_before(self) -> Option<Token<'a>> {
        let end = end_of_head(self)?;
        before_initialisers(end).unwrap_or(end).partner()
    }

    /// The name before this opening bracket, behind any template arguments.
    pub(crate) fn callee(self) -> Option<Token<'a>> {
        let before = self.previous()?;
        let angle = before.is_any(&[">", ">>", ">>>"]).then(|| before.opening_angle()).flatten();
        angle.map_or(Some(before), Token::previous).filter(|name| name.is_identifier())
    }
}

/// The bracket that closes the parameters, or a constructor's last initialiser, before a body.
fn end_of_head(open: Token<'_>) -> Option<Token<'_>> {
    let is_trailer = |word: Token| {
        word.is_any(TRAILERS_WITH_ARGUMENTS) || word.is_any(ATTRIBUTES_WITH_ARGUMENTS)
    };
    let mut token = open.previous().filter(|last| open.is("{") && !last.is(","))?;
    if token.is("}") {
        return before_initialisers(token);
    }
    for _ in 0..LONGEST_TRAILER {
        match token.text() {
            ")" => match token.partner()?.previous().filter(|&word| is_trailer(word)) {
                Some(word) => token = word,
                None => {
                    let next = token.next()?;
                    return (next.is_any(TRAILERS) || is_trailer(next)).then_some(token);
                }
            },
            ";" | "{" | "}" | "(" | "=" | "struct" | "class" | "namespace" => return None,
            _ => {}
        }
        token = token.previous()?;
    }
    None
}

/// The `)` before the `: a(1), b{2}` that ends with this bracket.
fn before_initialisers(mut close: Token<'_>) -> Option<Token<'_>> {
    for _ in 0..LONGEST_TRAILER {
        let separator = close.partner()?.callee()?.previous()?;
        close = separator.previous().filter(|before| before.is_any(&[")", "}"]))?;
        match separator.text() {
            ":" => return close.is(")").then_some(close),
            "," => {}
            _ => return None,
        }
    }
    None
}
