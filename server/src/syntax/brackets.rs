//! Pairs brackets, through `#if` branches that do not balance and through half-typed code.

use std::ops::Range;

use super::lexer::RawToken;
use super::limits::{DEEPEST, Excess};
use super::{Directive, DirectiveKind, TokenKind};

const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Brackets {
    partners: Vec<u32>,
    enclosing: Vec<u32>,
    /// The tokens of `#if 0`, and of branches that repeat an unfinished piece of an earlier one.
    /// They would spoil the tree, so the mask leaves them out. In order, and apart.
    hidden: Vec<Range<usize>>,
}

impl Brackets {
    pub fn new(
        text: &str,
        tokens: &[RawToken],
        directives: &[Directive],
    ) -> Result<Brackets, Excess> {
        let (brackets, balanced) = Matcher::run(text, tokens, directives, false)?;
        // While a `{` lacks its `}`, indentation tells which one it is.
        Ok(if balanced { brackets } else { Matcher::run(text, tokens, directives, true)?.0 })
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        Some(self.partners[index]).filter(|&index| index != NONE).map(|index| index as usize)
    }

    pub fn enclosing(&self, index: usize) -> Option<usize> {
        Some(self.enclosing[index]).filter(|&index| index != NONE).map(|index| index as usize)
    }

    pub fn is_hidden(&self, index: usize) -> bool {
        let after = self.hidden.partition_point(|range| range.end <= index);
        self.hidden.get(after).is_some_and(|range| range.contains(&index))
    }
}

struct Matcher<'a> {
    text: &'a str,
    tokens: &'a [RawToken],
    trusts_indentation: bool,
    brackets: Brackets,
    open: Vec<u32>,
    /// Brackets of `open` below this belong to outer code, and cannot be closed from here.
    floor: usize,
    conditionals: Vec<Frame>,
    last_code: Option<usize>,
}

/// The state of one open conditional.
struct Frame {
    innermost_at_start: Option<u32>,
    last_code_at_start: Option<usize>,
    /// An earlier branch left something unfinished, which the code behind `#endif` goes on with.
    is_settled: bool,
    /// While its branch is hidden: the first token, and the floor and last code to go back to.
    hiding: Option<(usize, usize, Option<usize>)>,
}

impl Matcher<'_> {
    fn run(
        text: &str,
        tokens: &[RawToken],
        directives: &[Directive],
        trusts_indentation: bool,
    ) -> Result<(Brackets, bool), Excess> {
        let unset = vec![NONE; tokens.len()];
        let mut matcher = Matcher {
            text,
            tokens,
            trusts_indentation,
            brackets: Brackets { partners: unset.clone(), enclosing: unset, hidden: Vec::new() },
            open: Vec::new(),
            floor: 0,
            conditionals: Vec::new(),
            last_code: None,
        };
        let mut next = 0;
        for directive in directives {
            matcher.code(next..directive.tokens.start)?;
            matcher.directive(directive)?;
            next = directive.tokens.end;
        }
        matcher.code(next..tokens.len())?;
        Ok((matcher.brackets, matcher.open.is_empty()))
    }

    fn code(&mut self, mut tokens: Range<usize>) -> Result<(), Excess> {
        self.last_code = tokens.clone().next_back().or(self.last_code);
        tokens.try_for_each(|index| self.token(index))
    }

    fn directive(&mut self, directive: &Directive) -> Result<(), Excess> {
        let floor = std::mem::replace(&mut self.floor, self.open.len());
        directive.tokens.clone().try_for_each(|index| self.token(index))?;
        self.open.truncate(self.floor);
        self.floor = floor;

        if directive.opens_conditional() {
            let operands = &self.tokens[directive.tokens.clone()][2..];
            let is_off = matches!(operands, [only] if &self.text[only.span()] == "0");
            let frame = Frame {
                innermost_at_start: self.open.last().copied(),
                last_code_at_start: self.last_code,
                is_settled: false,
                hiding: None,
            };
            self.enter_branch(frame, is_off, directive);
        } else if let DirectiveKind::Elif | DirectiveKind::Else | DirectiveKind::Endif =
            directive.kind
            && let Some(mut frame) = self.conditionals.pop()
        {
            self.leave_branch(&mut frame, directive);
            if directive.kind != DirectiveKind::Endif {
                let hides = frame.is_settled;
                self.enter_branch(frame, hides, directive);
            }
        }
        if self.conditionals.len() > DEEPEST {
            return Err(Excess::Nesting(directive.span.start));
        }
        Ok(())
    }

    fn enter_branch(&mut self, mut frame: Frame, hides: bool, directive: &Directive) {
        if hides {
            frame.hiding = Some((directive.tokens.end, self.floor, self.last_code));
            self.floor = self.open.len();
        }
        self.conditionals.push(frame);
    }

    fn leave_branch(&mut self, frame: &mut Frame, directive: &Directive) {
        if let Some((start, floor, last_code)) = frame.hiding.take() {
            self.open.truncate(self.floor);
            (self.floor, self.last_code) = (floor, last_code);
            let hidden = &mut self.brackets.hidden;
            hidden.truncate(hidden.partition_point(|inner| inner.start < start));
            hidden.push(start..directive.tokens.start);
            return;
        }
        let ends_statement = self.last_code == frame.last_code_at_start
            || self.last_code.is_some_and(|last| matches!(self.byte(last), b';' | b'}'));
        frame.is_settled |=
            !ends_statement || self.open.last().copied() != frame.innermost_at_start;
    }

    fn token(&mut self, index: usize) -> Result<(), Excess> {
        let byte = self.byte(index);
        let opener = match byte {
            b')' => self.close(b'('),
            b']' => self.close(b'['),
            b'}' => self.close_brace(index),
            _ => None,
        };
        if let Some(opener) = opener {
            self.brackets.partners[index] = opener;
            self.brackets.partners[opener as usize] = index as u32;
        }
        let is_cut_off = self.tokens[index].in_directive && self.open.len() == self.floor;
        if let Some(&innermost) = self.open.last().filter(|_| !is_cut_off) {
            self.brackets.enclosing[index] = innermost;
        }
        if matches!(byte, b'(' | b'[' | b'{') {
            if self.open.len() == DEEPEST {
                return Err(Excess::Nesting(self.tokens[index].span().start));
            }
            self.open.push(index as u32);
        }
        Ok(())
    }

    fn close(&mut self, opener: u8) -> Option<u32> {
        let &innermost = self.open[self.floor..].last()?;
        (self.byte(innermost as usize) == opener).then(|| self.open.pop())?
    }

    /// A `}` gives up the round and square brackets that are still open inside its block.
    fn close_brace(&mut self, close: usize) -> Option<u32> {
        let by_indentation = self.trusts_indentation && self.tokens[close].starts_line;
        while self.open.len() > self.floor {
            let opener = self.open.pop()?;
            let is_deeper = by_indentation
                && self.open.len() > self.floor
                && self.indentation(opener as usize) > self.indentation(close)
                && self.open.last().is_some_and(|&outer| {
                    self.indentation(outer as usize) >= self.indentation(close)
                });
            if self.byte(opener as usize) == b'{' && !is_deeper {
                return Some(opener);
            }
        }
        None
    }

    /// The indentation of the line on which a token's statement starts.
    fn indentation(&self, mut index: usize) -> usize {
        if self.byte(index) == b'{'
            && !self.tokens[index].starts_line
            && let Some(arguments) = self.brackets.partner(index - 1)
        {
            index = arguments;
        }
        let before = &self.text.as_bytes()[..self.tokens[index].start as usize];
        let line = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1);
        before[line..].iter().take_while(|byte| byte.is_ascii_whitespace()).count()
    }

    /// The first byte of a punctuation token; 0 for any other.
    fn byte(&self, index: usize) -> u8 {
        let token = self.tokens[index];
        let is_punctuation = token.kind == TokenKind::Punctuation;
        if is_punctuation { token.first_byte } else { 0 }
    }
}
