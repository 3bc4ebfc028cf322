//! Splits text into preprocessing tokens. It accepts anything, and never looks at meaning.

use std::ops::Range;

use super::limits::MOST_TOKENS;
use crate::text::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Number,
    String,
    Character,
    /// The `<path>` or `"path"` of an include.
    HeaderName,
    Punctuation,
    /// A word in the message of an `#error` or a `#warning`.
    Prose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct RawToken {
    pub start: u32,
    pub end: u32,
    pub kind: TokenKind,
    /// Most comparisons end here, with no look at the text.
    pub first_byte: u8,
    pub in_directive: bool,
    /// Whether it is the first token of its logical line.
    pub starts_line: bool,
}

impl RawToken {
    pub fn span(self) -> Span {
        Span::new(self.start as usize, self.end as usize)
    }
}

#[derive(Debug, Default)]
pub(super) struct Lexed {
    pub tokens: Vec<RawToken>,
    pub comments: Vec<Span>,
    /// The tokens of each directive, and its text up to but without its line end.
    pub directives: Vec<(Range<usize>, Span)>,
}

/// It stops at the first token past the limit.
pub(super) fn lex(text: &str) -> Lexed {
    let tokens = Vec::with_capacity((text.len() / 6).min(MOST_TOKENS + 1));
    let lexed = Lexed { tokens, ..Lexed::default() };
    let at = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let mut lexer = Lexer { bytes: text.as_bytes(), at, lexed, directive: None, starts_line: true };
    lexer.run();
    lexer.lexed
}

struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    lexed: Lexed,
    /// The `#` of the directive that is being read.
    directive: Option<usize>,
    starts_line: bool,
}

impl Lexer<'_> {
    fn run(&mut self) {
        while let Some(&byte) = self.bytes.get(self.at) {
            let start = self.at;
            match byte {
                b' ' => self.at += self.bytes[start..].iter().take_while(|&&it| it == b' ').count(),
                b'\t' | 0x0b | 0x0c => self.at += 1,
                b'\n' | b'\r' => {
                    self.end_line();
                    self.at += 1;
                }
                b'\\' if self.skip_splice() => {}
                b'/' if matches!(self.peek(1), b'/' | b'*') => {
                    self.skip_comment();
                    self.lexed.comments.push(Span::new(start, self.at));
                }
                _ => {
                    if byte == b'#' && self.starts_line {
                        self.directive = Some(self.lexed.tokens.len());
                    }
                    let kind = self.token(byte);
                    self.lexed.tokens.push(RawToken {
                        start: start as u32,
                        end: self.at as u32,
                        kind,
                        first_byte: byte,
                        in_directive: self.directive.is_some(),
                        starts_line: std::mem::take(&mut self.starts_line),
                    });
                    if self.lexed.tokens.len() > MOST_TOKENS {
                        return;
                    }
                }
            }
        }
        self.end_line();
    }

    fn token(&mut self, byte: u8) -> TokenKind {
        match byte {
            b'0'..=b'9' => self.number(),
            b'.' if self.peek(1).is_ascii_digit() => self.number(),
            _ if is_word_byte(byte) => self.word(),
            b'<' | b'"' if self.expects_header_name() && self.header_name() => {
                TokenKind::HeaderName
            }
            b'"' => {
                self.quoted();
                TokenKind::String
            }
            b'\'' if self.character() => TokenKind::Character,
            _ => {
                self.at += punctuation_len(&self.bytes[self.at..]);
                TokenKind::Punctuation
            }
        }
    }

    fn word(&mut self) -> TokenKind {
        let start = self.at;
        self.at += self.bytes[start..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        if self.peek(0) == b'"' {
            match &self.bytes[start..self.at] {
                b"R" | b"LR" | b"uR" | b"UR" | b"u8R" if self.raw_string() => {
                    return TokenKind::String;
                }
                b"L" | b"u" | b"U" | b"u8" => {
                    self.quoted();
                    return TokenKind::String;
                }
                _ => {}
            }
        }
        match self.directive_name() {
            Some(b"error" | b"warning") => TokenKind::Prose,
            _ => TokenKind::Identifier,
        }
    }

    fn number(&mut self) -> TokenKind {
        loop {
            match (self.peek(0), self.peek(1)) {
                (b'e' | b'E' | b'p' | b'P', b'+' | b'-') => self.at += 2,
                (b'\'', next) if next.is_ascii_alphanumeric() => self.at += 2,
                (byte, _) if byte == b'.' || is_word_byte(byte) => self.at += 1,
                _ => return TokenKind::Number,
            }
        }
    }

    /// Reads to the closing quote, or to the end of the line. Says whether it was closed.
    fn quoted(&mut self) -> bool {
        let quote = self.peek(0);
        self.at += 1;
        while let Some(&byte) = self.bytes.get(self.at) {
            match byte {
                b'\n' | b'\r' => return false,
                b'\\' if self.skip_splice() => {}
                b'\\' => self.at = (self.at + 2).min(self.bytes.len()),
                _ => {
                    self.at += 1;
                    if byte == quote {
                        return true;
                    }
                }
            }
        }
        false
    }

    /// An apostrophe with no partner is prose, as under `#if 0`, and no literal.
    fn character(&mut self) -> bool {
        let start = self.at;
        let closed = self.quoted();
        if !closed {
            self.at = start;
        }
        closed
    }

    fn raw_string(&mut self) -> bool {
        const LONGEST_DELIMITER: usize = 16;
        let rest = &self.bytes[self.at + 1..];
        let end = rest.iter().take(LONGEST_DELIMITER + 1).position(|b| b"() \\\n\r".contains(b));
        let Some(open) = end.filter(|&end| rest[end] == b'(') else { return false };
        let closer = [b")", &rest[..open], b"\""].concat();
        let end = memchr::memmem::find(rest, &closer).map_or(rest.len(), |at| at + closer.len());
        self.at += 1 + end;
        true
    }

    fn expects_header_name(&self) -> bool {
        let Some(hash) = self.directive else { return false };
        match self.lexed.tokens[hash..] {
            [_, _] => matches!(self.directive_name(), Some(b"include" | b"include_next")),
            [.., operator, _] => self.text(operator) == b"__has_include",
            _ => false,
        }
    }

    fn header_name(&mut self) -> bool {
        let closer = if self.peek(0) == b'<' { b'>' } else { b'"' };
        let rest = &self.bytes[self.at + 1..];
        let end = memchr::memchr3(closer, b'\n', b'\r', rest).filter(|&end| rest[end] == closer);
        end.inspect(|end| self.at += end + 2).is_some()
    }

    fn skip_comment(&mut self) {
        if self.peek(1) == b'*' {
            let end = memchr::memmem::find(&self.bytes[self.at + 2..], b"*/");
            self.at = end.map_or(self.bytes.len(), |end| self.at + end + 4);
            return;
        }
        while let Some(next) = memchr::memchr3(b'\n', b'\r', b'\\', &self.bytes[self.at..]) {
            self.at += next;
            if self.peek(0) != b'\\' {
                return;
            }
            if !self.skip_splice() {
                self.at += 1;
            }
        }
        self.at = self.bytes.len();
    }

    /// Skips a backslash that continues the line. Like GCC and clang, it allows blanks behind it.
    fn skip_splice(&mut self) -> bool {
        let rest = &self.bytes[self.at + 1..];
        let blanks = rest.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        match rest[blanks..] {
            [b'\r', b'\n', ..] => self.at += blanks + 3,
            [b'\r' | b'\n', ..] => self.at += blanks + 2,
            _ => return false,
        }
        true
    }

    fn end_line(&mut self) {
        self.starts_line = true;
        if let Some(hash) = self.directive.take() {
            let span = Span::new(self.lexed.tokens[hash].start as usize, self.at);
            self.lexed.directives.push((hash..self.lexed.tokens.len(), span));
        }
    }

    fn directive_name(&self) -> Option<&[u8]> {
        self.lexed.tokens.get(self.directive? + 1).map(|&name| self.text(name))
    }

    fn text(&self, token: RawToken) -> &[u8] {
        &self.bytes[token.start as usize..token.end as usize]
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.at + ahead).copied().unwrap_or(0)
    }
}

fn is_word_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut at) = ([false; 256], 0);
        while at < table.len() {
            table[at] =
                matches!(at as u8, b'_' | b'$' | 0x80..) || (at as u8).is_ascii_alphanumeric();
            at += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

fn punctuation_len(rest: &[u8]) -> usize {
    match rest {
        [b'<', b'<', b'<' | b'=', ..] | [b'>', b'>', b'>' | b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [b'-', b'>', ..] => 2,
        [first @ (b'<' | b'>' | b'+' | b'-' | b'&' | b'|' | b':' | b'#'), second, ..]
            if first == second =>
        {
            2
        }
        [first, b'=', ..] if b"<>+-*/%&|^!=".contains(first) => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &[&str]) {
        let tokens: Vec<&str> = lex(text).tokens.iter().map(|token| &text[token.span()]).collect();
        assert_eq!(tokens, expected);
    }

    #[test]
    fn literals_are_whole() {
        check(
            r#"a "b\"c" 'd' '\'' 1'000u 1e-3f"#,
            &["a", r#""b\"c""#, "'d'", r"'\''", "1'000u", "1e-3f"],
        );
        check("R\"x(a)\" \n)x\" b", &["R\"x(a)\" \n)x\"", "b"]);
    }

    #[test]
    fn a_comment_goes_on_over_a_spliced_line() {
        check("a // b \\\r\n c\r\nd /* e\n f */ g", &["a", "d", "g"]);
    }

    #[test]
    fn an_open_quote_spoils_one_line_at_most() {
        check("\"a b\nc don't d", &["\"a b", "c", "don", "'", "t", "d"]);
    }

    #[test]
    fn a_header_name_is_one_token() {
        check("# include <a//b.h>\na<b>", &["#", "include", "<a//b.h>", "a", "<", "b", ">"]);
    }

    #[test]
    fn a_directive_ends_at_its_logical_line() {
        let text = "#define A \\\n 1 /* x\n */ 2\nb # c";
        assert_eq!(lex(text).directives, [(0..5, Span::new(0, text.find("\nb").unwrap()))]);
    }
}
