//! Cuts a CMake file into commands and their arguments, as `cmake-language(7)` defines them.
//!
//! tree-sitter's grammar for CMake makes a token of each character of an argument. With it, reading
//! the lists took an eighth of the time of a whole port.

use super::read::{Argument, Command, Place};
use crate::text::Span;

/// Its methods fail with the offset of a syntax error.
pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Scanner<'a> {
        Scanner { text, at: text.len() - text.trim_start_matches('\u{feff}').len() }
    }

    /// The next command, or `None` at the end. Round brackets among its arguments are left out.
    pub fn command(&mut self) -> Result<Option<Command<'a>>, usize> {
        self.skip_blanks_and_comments()?;
        let start = self.at;
        if self.rest().is_empty() {
            return Ok(None);
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name_span = Span::new(start, self.at);
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        if name_span.is_empty() || !self.rest().starts_with(b"(") {
            return Err(start);
        }
        let (mut arguments, mut depth) = (Vec::new(), 0);
        loop {
            match self.rest().first().ok_or(start)? {
                b'(' => (depth, self.at) = (depth + 1, self.at + 1),
                b')' => (depth, self.at) = (depth - 1, self.at + 1),
                _ => arguments.push(self.argument().ok_or(start)?),
            }
            if depth == 0 {
                let (name, place) = (self.text[name_span].to_ascii_lowercase(), Place::default());
                let span = Span::new(start, self.at);
                return Ok(Some(Command { name, name_span, span, arguments, place }));
            }
            self.skip_blanks_and_comments()?;
        }
    }

    fn argument(&mut self) -> Option<Argument<'a>> {
        let start = self.at;
        let inner = if self.rest().starts_with(b"\"") {
            self.skip_quoted()?;
            Span::new(start + 1, self.at - 1)
        } else if self.skip_bracketed()? {
            Span::at(start)
        } else {
            self.skip_unquoted()?;
            Span::new(start, self.at)
        };
        Some(Argument { span: Span::new(start, self.at), inner, text: &self.text[inner] })
    }

    /// CMake reads `-DA="b c"` and make's `-I$(HOME)` as one argument each.
    fn skip_unquoted(&mut self) -> Option<()> {
        loop {
            match self.rest() {
                [b'\\', _, ..] => self.at += 2,
                [b'"', ..] => self.skip_quoted()?,
                [b'$', b'(', name @ ..]
                    if let Some(end) =
                        name.iter().position(|&it| !it.is_ascii_alphanumeric() && it != b'_')
                        && name[end] == b')' =>
                {
                    self.at += "$()".len() + end
                }
                [] | [b'(' | b')' | b'#' | b' ' | b'\t' | b'\r' | b'\n', ..] => return Some(()),
                _ => self.at += 1,
            }
        }
    }

    fn skip_quoted(&mut self) -> Option<()> {
        self.at += 1;
        loop {
            self.at += memchr::memchr2(b'"', b'\\', self.rest())? + 1;
            if self.text.as_bytes()[self.at - 1] == b'"' {
                return Some(());
            }
            self.at += self.rest().len().min(1);
        }
    }

    /// Says whether a `[==[` starts here. `None` if it has no end.
    fn skip_bracketed(&mut self) -> Option<bool> {
        let [b'[', rest @ ..] = self.rest() else { return Some(false) };
        let signs = rest.iter().take_while(|&&byte| byte == b'=').count();
        if rest.get(signs) != Some(&b'[') {
            return Some(false);
        }
        let closer = [b"]", &rest[..signs], b"]"].concat();
        self.at += memchr::memmem::find(self.rest(), &closer)? + closer.len();
        Some(true)
    }

    fn skip_blanks_and_comments(&mut self) -> Result<(), usize> {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            let start = self.at;
            if !self.rest().starts_with(b"#") {
                return Ok(());
            }
            self.at += 1;
            if !self.skip_bracketed().ok_or(start)? {
                self.skip_while(|byte| byte != b'\n' && byte != b'\r');
            }
        }
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| test(byte)).count();
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(text: &str) -> Result<Vec<&str>, usize> {
        let command = Scanner::new(text).command()?.unwrap();
        Ok(command.arguments.iter().map(|argument| argument.text).collect())
    }

    #[test]
    fn arguments_are_cut_as_cmake_cuts_them() {
        let text = "\u{feff}#[[ a(\n]] set (A \"b \\\" #\" -DC=\"d e\" # f)\n (g) -I$(H)/i [=[ ]] ) ]=] j\\ é[k])";
        let expected = ["A", "b \\\" #", "-DC=\"d e\"", "g", "-I$(H)/i", "", "j\\ é[k]"];
        assert_eq!(arguments(text).unwrap(), expected);
    }

    #[test]
    fn what_has_no_end_is_a_mistake() {
        for text in ["\na(b", "\na(\"b)", "\na(\"b\\", "\na([[b)", "\n#[[ a()", "\n@A@", "\na b()"]
        {
            assert_eq!(arguments(text), Err(1), "{text}");
        }
    }
}
