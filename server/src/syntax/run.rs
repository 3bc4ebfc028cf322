//! Runs of tokens, and how they split into arguments.

use std::fmt;

use super::{Source, Token, TokenKind};
use crate::text::Span;

/// In a longer run, a name is looked up in the file's index.
const LONGEST_SCANNED: usize = 64;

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

    /// Those of its tokens whose text starts with this byte. It is quick over a whole file.
    pub(crate) fn starting_with(self, byte: u8) -> impl Iterator<Item = Token<'a>> {
        let all = (self.start..).zip(&self.source.raw_tokens[self.start..self.end]);
        let found = all.filter(move |(_, token)| token.first_byte == byte);
        found.map(move |(index, _)| Token { source: self.source, index })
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
