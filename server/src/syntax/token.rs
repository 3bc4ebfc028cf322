//! Tokens and runs of tokens, as cheap handles that rules walk and match.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::lexer::RawToken;
use super::{Source, TokenKind};
use crate::text::Span;

/// How many tokens a list of template arguments may have. It bounds the search from a `<`.
const LONGEST_TEMPLATE_ARGUMENTS: usize = 400;

/// In a longer run, a name is looked up in the file's index.
const LONGEST_SCANNED: usize = 64;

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
        let Span { start, end } = self.span();
        end - start == text.len()
            && self.source.text().as_bytes()[start..].starts_with(text.as_bytes())
    }

    #[inline(always)]
    pub fn is_any(self, texts: &[&str]) -> bool {
        let own = self.text().as_bytes();
        texts
            .iter()
            .map(|text| text.as_bytes())
            .any(|text| text.first() == own.first() && text == own)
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
        matches!(self.previous_text(), "." | "->")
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

/// Tokens in a row, such as one argument.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub(super) source: &'a Source,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> Run<'a> {
    /// All its tokens, those of directives inside it too.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Token<'a>> + Clone {
        (self.start..self.end).map(move |index| Token { source: self.source, index })
    }

    /// Its tokens outside brackets. An opening bracket stands for its whole group.
    pub fn outermost(self) -> impl Iterator<Item = Token<'a>> {
        std::iter::successors(self.first(), |token| token.next_outside())
            .take_while(move |token| token.index < self.end)
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn first(self) -> Option<Token<'a>> {
        self.iter().next()
    }

    pub fn last(self) -> Option<Token<'a>> {
        self.iter().next_back()
    }

    /// Its token, if it has just one.
    pub fn only(self) -> Option<Token<'a>> {
        self.first().filter(|_| self.len() == 1)
    }

    /// Without its first `count` tokens.
    pub fn skip(self, count: usize) -> Run<'a> {
        Run { start: (self.start + count).min(self.end), ..self }
    }

    pub fn span(self) -> Span {
        match (self.first(), self.last()) {
            (Some(first), Some(last)) => first.span().to(last.span()),
            _ => {
                let before = self.start.checked_sub(1).map(|index| self.source.raw_tokens[index]);
                Span::at(before.map_or(0, |token| token.span().end))
            }
        }
    }

    pub fn text(self) -> &'a str {
        &self.source.text()[self.span()]
    }

    pub fn contains(self, text: &str) -> bool {
        let is_name = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        if is_name && self.len() > LONGEST_SCANNED {
            return self.occurrences(text).next().is_some();
        }
        self.iter().any(|token| token.is(text))
    }

    /// Where an identifier stands in it, in order.
    pub(crate) fn occurrences(
        self,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = Token<'a>> + Clone + use<'a> {
        self.source.occurrences_in(name, self.span())
    }

    /// Without the round brackets that enclose all of it.
    pub fn unbracketed(mut self) -> Run<'a> {
        while let Some(open) = self.first().filter(|first| first.is("("))
            && open.partner() == self.last()
            && let Some(inside) = open.inside()
        {
            self = inside;
        }
        self
    }

    /// Splits at each such token outside brackets.
    pub fn split_at(self, separator: &str) -> Vec<Run<'a>> {
        let ends = self.outermost().filter(|token| token.is(separator)).map(|token| token.index);
        let mut start = self.start;
        let parts = ends.chain([self.end]).map(|end| Run {
            start: std::mem::replace(&mut start, end + 1),
            end,
            ..self
        });
        parts.collect()
    }

    /// Splits a list of arguments. A comma among template arguments does not split.
    pub fn split_at_commas(self) -> Vec<Run<'a>> {
        let mut parts = Vec::new();
        let mut start = self.start;
        let mut template_end = 0;
        for token in self.outermost() {
            if token.index < template_end {
                continue;
            }
            if token.is(",") {
                parts.push(Run { start, end: token.index, ..self });
                start = token.index + 1;
            } else if let Some(close) = template_arguments_end(token, self.end) {
                template_end = close.index;
            }
        }
        if !self.is_empty() {
            parts.push(Run { start, ..self });
        }
        parts
    }
}

/// Tells `f<a, b>(c)` from `a < b, c > d`: only a comparison has an operand behind its `>`.
fn template_arguments_end(open: Token<'_>, limit: usize) -> Option<Token<'_>> {
    if !open.is("<") || !open.previous()?.is_identifier() {
        return None;
    }
    let close = open.closing_angle().filter(|close| close.index < limit)?;
    let behind = close.next().filter(|next| next.index < limit);
    let has_operand = behind.is_some_and(|next| {
        next.kind() != TokenKind::Punctuation || next.is_any(&["-", "+", "!", "~"])
    });
    (!has_operand).then_some(close)
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.text())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_arguments(text: &str, expected: &[&str]) {
        let source = Source::new(text.to_owned());
        let call = source.occurrences("f").next().unwrap().call().unwrap();
        assert_eq!(call.arguments.iter().map(|run| run.text()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn arguments_split_at_their_own_commas() {
        check_arguments("f()", &[]);
        check_arguments("f<int>(g(a, b), {1, 2}, c[1,2])", &["g(a, b)", "{1, 2}", "c[1,2]"]);
        check_arguments("f(k<T, v<int, 2>>, x)", &["k<T, v<int, 2>>", "x"]);
        check_arguments("f(a < b, c > d)", &["a < b", "c > d"]);
        check_arguments("f(a < b, c >> 2)", &["a < b", "c >> 2"]);
        check_arguments("#define M f(a, \\\n b)\n", &["a", "b"]);
    }
}
