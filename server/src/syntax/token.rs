//! Tokens, as cheap handles that rules walk and match.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::lexer::RawToken;
use super::{Run, Source, TokenKind};
use crate::text::Span;

/// How many tokens a list of template arguments may have. It bounds the search from a `<`.
const LONGEST_TEMPLATE_ARGUMENTS: usize = 400;

/// One token of a [`Source`].
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub(super) source: &'a Source,
    pub(super) index: usize,
}

impl<'a> Token<'a> {
    #[inline]
    pub fn text(self) -> &'a str {
        &self.source.text()[self.span()]
    }

    pub fn span(self) -> Span {
        self.raw().span()
    }

    pub fn kind(self) -> TokenKind {
        self.raw().kind
    }

    pub fn source(self) -> &'a Source {
        self.source
    }

    // Inlined, a comparison with a literal takes a few instructions, and the rules make millions.
    #[inline(always)]
    pub fn is(self, text: &str) -> bool {
        let raw = self.raw();
        text.as_bytes().first() == Some(&raw.first_byte)
            && raw.span().len() == text.len()
            && (text.len() == 1 || self.text() == text)
    }

    #[inline(always)]
    pub fn is_any(self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    #[inline]
    pub(crate) fn first_byte(self) -> u8 {
        self.raw().first_byte
    }

    pub fn is_identifier(self) -> bool {
        self.kind() == TokenKind::Identifier
    }

    pub fn in_directive(self) -> bool {
        self.raw().in_directive
    }

    /// Whether it stands in a `#define` and names one of that macro's parameters.
    pub(crate) fn is_macro_parameter(self) -> bool {
        self.in_directive()
            && (self.source.macro_at(self.span().start))
                .and_then(|found| found.parameters)
                .is_some_and(|parameters| parameters.contains(self.text()))
    }

    /// Whether it is the first token of its logical line.
    pub fn starts_line(self) -> bool {
        self.raw().starts_line
    }

    /// The next token of the same directive or, outside directives, the next one of code.
    pub fn next(self) -> Option<Token<'a>> {
        let mut later = (self.index + 1..self.source.raw_tokens.len()).map(|i| self.sibling(i));
        if self.in_directive() {
            later.next().filter(|token| !token.starts_line())
        } else {
            later.find(|token| !token.in_directive())
        }
    }

    /// The counterpart of [`Token::next`].
    pub fn previous(self) -> Option<Token<'a>> {
        let mut earlier = (0..self.index).rev().map(|index| self.sibling(index));
        if self.in_directive() {
            earlier.next().filter(|_| !self.starts_line())
        } else {
            earlier.find(|token| !token.in_directive())
        }
    }

    /// The next token, if it has this text.
    #[inline]
    pub fn followed_by(self, text: &str) -> Option<Token<'a>> {
        self.next().filter(|token| token.is(text))
    }

    /// The token before, if it has this text.
    #[inline]
    pub fn preceded_by(self, text: &str) -> Option<Token<'a>> {
        self.previous().filter(|token| token.is(text))
    }

    /// The text of the next token; empty if there is none.
    pub fn next_text(self) -> &'a str {
        self.next().map_or("", Token::text)
    }

    /// The text of the token before; empty if there is none.
    pub fn previous_text(self) -> &'a str {
        self.previous().map_or("", Token::text)
    }

    /// The bracket that closes or opens this one.
    pub fn partner(self) -> Option<Token<'a>> {
        self.source.brackets.partner(self.index).map(|index| self.sibling(index))
    }

    /// The next token at the same depth: a bracket is passed with all that it holds.
    pub fn next_outside(self) -> Option<Token<'a>> {
        self.partner().filter(|partner| partner.index > self.index).unwrap_or(self).next()
    }

    /// The innermost opening bracket around this token.
    pub fn enclosing(self) -> Option<Token<'a>> {
        self.source.brackets.enclosing(self.index).map(|index| self.sibling(index))
    }

    /// What stands between this opening bracket and its partner.
    pub fn inside(self) -> Option<Run<'a>> {
        Some(self.between(self.partner().filter(|close| close.index > self.index)?))
    }

    /// The tokens from this one to `last`, both included.
    pub fn through(self, last: Token<'a>) -> Run<'a> {
        Run { source: self.source, start: self.index, end: (last.index + 1).max(self.index) }
    }

    /// The tokens between this one and `end`, neither included.
    pub fn between(self, end: Token<'a>) -> Run<'a> {
        Run { source: self.source, start: self.index + 1, end: end.index.max(self.index + 1) }
    }

    /// Whether this name follows `.` or `->`.
    pub fn is_member(self) -> bool {
        self.previous().is_some_and(|before| before.is_any(&[".", "->"]))
    }

    /// The name before this one's `::`.
    pub fn qualifier(self) -> Option<Token<'a>> {
        let name = self.preceded_by("::")?.previous()?;
        (name.is_identifier() && !name.is_any(&["return", "else", "case", "using"])).then_some(name)
    }

    /// Whether `##` joins this token to another, so that it is only a part of a name.
    pub fn is_pasted(self) -> bool {
        self.in_directive() && (self.previous_text() == "##" || self.next_text() == "##")
    }

    /// The call of this name, with or without template arguments.
    pub fn call(self) -> Option<Call<'a>> {
        let last = self.followed_by("<").and_then(Token::closing_angle).unwrap_or(self);
        let open = last.followed_by("(")?;
        let arguments = open.inside()?.split_at_commas();
        Some(Call { name: self, open, close: open.partner()?, arguments })
    }

    /// The `>` that closes this `<`, if what lies between can be template arguments.
    pub fn closing_angle(self) -> Option<Token<'a>> {
        let mut depth = 0;
        let tokens = std::iter::successors(Some(self), |token| token.next_outside());
        for token in tokens.take(LONGEST_TEMPLATE_ARGUMENTS) {
            match token.text() {
                "<" => depth += 1,
                text @ (">" | ">>" | ">>>") if text.len() >= depth => return Some(token),
                text @ (">" | ">>" | ">>>") => depth -= text.len(),
                ";" | ")" | "]" | "}" | "<<<" => return None,
                _ => {}
            }
        }
        None
    }

    /// The `<` that this `>`, `>>` or `>>>` closes last.
    pub fn opening_angle(self) -> Option<Token<'a>> {
        let mut depth = 0;
        let mut token = self;
        for _ in 0..LONGEST_TEMPLATE_ARGUMENTS {
            match token.text() {
                text @ (">" | ">>" | ">>>") => depth += text.len(),
                "<" if depth <= 1 => return Some(token),
                "<" => depth -= 1,
                ")" | "]" | "}" => token = token.partner()?,
                ";" | "(" | "[" | "{" => return None,
                _ => {}
            }
            token = token.previous()?;
        }
        None
    }

    fn raw(self) -> RawToken {
        self.source.raw_tokens[self.index]
    }

    fn sibling(self, index: usize) -> Token<'a> {
        Token { source: self.source, index }
    }
}

impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.source, other.source)
    }
}

impl Eq for Token<'_> {}

impl Hash for Token<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.index.hash(hasher);
    }
}

impl fmt::Debug for Token<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} at {}", self.text(), self.span().start)
    }
}

/// A name and its arguments in round brackets: a call, a macro's use or a function's declaration.
#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub name: Token<'a>,
    pub open: Token<'a>,
    pub close: Token<'a>,
    pub arguments: Vec<Run<'a>>,
}

impl Call<'_> {
    pub fn span(&self) -> Span {
        self.name.span().to(self.close.span())
    }
}
