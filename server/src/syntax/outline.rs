//! The text that the grammar gets for an item: its mask, less the expressions that declare nothing.
//!
//! A tree is only read for its declarations, and most of a function's tokens are in none. So each
//! such expression becomes one name, and a statement that is nothing else is left out.

use super::items::is_visible;
use super::{Run, Token, TokenKind, mask};
use crate::text::Span;

/// What stands for an expression. It can be a type too, as behind `using T =`.
const STAND_IN: &str = "x";

/// Words that have brackets behind them and call nothing.
const CONTROLS: &[&str] = &["if", "while", "for", "switch"];

/// Behind a statement's first name, these show that it is no type's.
const OPERATORS: &[&str] = &[
    "=", "[", ".", "->", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
    "<<", ">>", "<<<",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outline {
    /// It has no line ends.
    pub text: Vec<u8>,
    pieces: Vec<Piece>,
}

/// A token or a stand-in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Piece {
    /// Where it starts in the outline.
    at: u32,
    /// What it stands for, from the item's start.
    start: u32,
    end: u32,
}

impl Outline {
    pub fn of(item: Run) -> Outline {
        let (mut outline, origin) = (Outline::default(), item.span().start);
        let (mut next, mut end_of_body) = (0, 0);
        for token in mask::unmasked(item) {
            if token.index < next {
                continue;
            }
            let (last, text) = match (token.index < end_of_body).then(|| shortened(token)) {
                Some(Some(short)) => short,
                // The grammar need not agree with the lexer about raw or unfinished strings.
                _ if token.kind() == TokenKind::String => (token, "\"\""),
                _ => (token, token.text()),
            };
            if token.index > end_of_body && token.is("{") && token.parameters_before().is_some() {
                end_of_body = token.partner().map_or(0, |close| close.index);
            }
            next = last.index + 1;
            outline.push(text, token.span().start - origin, last.span().end - origin);
        }
        outline.pieces.shrink_to_fit();
        outline
    }

    /// The part of the item that a part of the outline stands for.
    pub fn in_item(&self, start: usize, end: usize) -> Span {
        let last_before = |offset| self.pieces.partition_point(|it| (it.at as usize) < offset);
        let Some(first) = last_before(start + 1).checked_sub(1) else { return Span::at(0) };
        // The grammar cuts `>>` in two.
        let inside = |piece: Piece, offset: usize| {
            (piece.start as usize + offset - piece.at as usize).min(piece.end as usize)
        };
        let from = inside(self.pieces[first], start);
        if start == end {
            return Span::at(from);
        }
        let next = last_before(end);
        let is_whole = self.text.get(end).is_none_or(|&byte| byte == b' ')
            || self.pieces.get(next).is_some_and(|it| it.at as usize == end);
        let last = self.pieces[next - 1];
        Span::new(from, if is_whole { last.end as usize } else { inside(last, end) })
    }

    fn push(&mut self, text: &str, start: usize, end: usize) {
        if text.is_empty() {
            return;
        }
        let is_apart = self.pieces.last().is_some_and(|last| last.end as usize != start);
        self.text.extend(is_apart.then_some(b' '));
        self.pieces.push(Piece {
            at: self.text.len() as u32,
            start: start as u32,
            end: end as u32,
        });
        self.text.extend(text.as_bytes());
    }
}

/// In a function's body: the last token of what need not be parsed from here on, and its stand-in.
fn shortened(first: Token<'_>) -> Option<(Token<'_>, &'static str)> {
    let before = first.previous().filter(|&before| is_visible(before))?;
    let is_in =
        |control: &[&str], open: Token| open.previous().is_some_and(|it| it.is_any(control));
    let in_block = || first.enclosing().is_some_and(|open| open.is("{"));
    let end = match before.text() {
        "=" if before.previous_text() != "operator" => {
            end_of_expression(first, &[",", "="]).filter(|end| end.is(";"))
        }
        "(" if is_in(&["if", "while", "switch"], before) => {
            end_of_expression(first, &["=", ","]).filter(|end| end.is(")"))
        }
        // These are the test and the step of a loop.
        ";" if !in_block() => end_of_expression(first, &[":"]).filter(|end| {
            end.is(";") || before.enclosing().is_some_and(|open| is_in(&["for"], open))
        }),
        // A name on the line of a `}` may be declared by it.
        ";" | "{" | "}" if in_block() && (first.starts_line() || !before.is("}")) => {
            // With nothing in them, a body's braces could be taken for an initialiser.
            return Some((end_of_statement(first)?, if before.is("{") { ";" } else { "" }));
        }
        ")" if is_in(CONTROLS, before.partner()?) => end_of_statement(first),
        "else" | ":" if in_block() => end_of_statement(first),
        _ => None,
    };
    let end = end.filter(|end| end.index > first.index)?;
    Some((end.previous().filter(|&last| last != first)?, STAND_IN))
}

/// The semicolon of a statement that plainly declares nothing.
fn end_of_statement(first: Token<'_>) -> Option<Token<'_>> {
    let mut last = Some(first).filter(|first| first.is_identifier())?;
    if first.is_any(&["return", "asm", "__asm__"]) {
        last = first.followed_by("volatile").unwrap_or(first);
    } else {
        while let Some(inner) = last.followed_by("::").and_then(Token::next) {
            last = inner;
        }
        let is_call = || last.followed_by("(")?.partner()?.followed_by(";");
        let is_plain = last.next()?.is_any(OPERATORS) || is_call().is_some();
        if !is_plain || first.is_any(CONTROLS) || first.is_any(&["else", "do", "auto"]) {
            return None;
        }
    }
    end_of_expression(last.next()?, &[]).filter(|end| end.is(";"))
}

/// The semicolon or the closing bracket behind an expression that has none of `barred` outside its
/// brackets. `None` too if it has a lambda, or runs into the next statement for want of a semicolon.
fn end_of_expression<'a>(first: Token<'a>, barred: &[&str]) -> Option<Token<'a>> {
    let mut token = first;
    while !token.is_any(&[";", ")", "]", "}"]) {
        let last = if token.is_any(&["(", "["]) { token.partner()? } else { token };
        let next = last.next()?;
        let ends_operand = last.kind() != TokenKind::Punctuation || last != token;
        let runs_on =
            ends_operand && next.is_identifier() && (next.starts_line() || token.is_identifier());
        let is_opaque = |inner: Token| inner.is("{") || !inner.in_directive() && !is_visible(inner);
        if runs_on || token.is_any(barred) || token.through(last).iter().any(is_opaque) {
            return None;
        }
        token = next;
    }
    Some(token).filter(|&end| is_visible(end))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Source;

    fn check(body: &str, expected: &str) {
        let source = Source::new(format!("void f() {{ {body} }}"));
        let outline = String::from_utf8(Outline::of(source.tokens()).text).unwrap();
        assert_eq!(outline, format!("void f() {{ {expected} }}"));
    }

    #[test]
    fn what_declares_nothing_is_left_out() {
        check("g(a, b); a[i] += 1; std::cout << a; int b = a * 2; return b;", "; int b = x;");
        check(
            "for (int i = 0; i < n; i++) if (a < b) g(1); else k<<<1, 2>>>(a);",
            "for (int i = 0; x; x) if (x) x; else x;",
        );
        check("do { g(); } while (a > 0);", "do { ; } while (x);");
    }

    #[test]
    fn what_may_declare_stays() {
        for body in [
            "T a(b, c); T* d = e, g = h; void (*p)(int);",
            "if (T* a = b) {} for (auto a : b) {}",
            "g([](int a) { int b; });",
            "struct { int a; } b[2];",
            "CHECK(a) T* b;",
        ] {
            let body = body.replace("CHECK(a) ", "a = CHECK(a)\n");
            check(&body, &body.replace('\n', " "));
        }
    }

    #[test]
    fn a_declaration_has_its_place_in_the_text() {
        let text = "void f() {\n  g(\"a\");\n  V<W<int>> /* b */ c = \"d\" + e(1);\n}";
        let found = Source::new(text.to_owned()).declarations_of("c").next().unwrap();
        let texts =
            [found.name, found.type_span.unwrap(), found.value.unwrap()].map(|it| &text[it]);
        assert_eq!(texts, ["c", "V<W<int>>", "\"d\" + e(1)"]);
    }
}
