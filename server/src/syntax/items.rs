//! Cuts a file into its top-level declarations.
//!
//! Each item is parsed alone, and only when something asks about it. So an edit costs one item,
//! and a mistake in one cannot spoil another.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::mask::ATTRIBUTES_WITH_ARGUMENTS;
use super::outline::Outline;
use super::tree::Parsed;
use super::{Run, Source, Token, TokenKind};
use crate::text::Span;

#[derive(Debug)]
pub(super) struct Item {
    tokens: Range<usize>,
    pub span: Span,
    /// The namespaces around it, as `a::b::`.
    pub namespace: Arc<str>,
    parsed: OnceLock<Arc<Parsed>>,
    /// What stood here before the last edit.
    earlier: Option<Arc<Parsed>>,
}

impl Item {
    pub fn tokens<'a>(&self, source: &'a Source) -> Run<'a> {
        Run { source, start: self.tokens.start, end: self.tokens.end }
    }

    /// Its tree and facts, whose spans count from the item's start.
    pub fn parsed(&self, source: &Source) -> &Parsed {
        self.parsed.get_or_init(|| {
            let outline = Outline::of(self.tokens(source));
            match &self.earlier {
                Some(earlier) if earlier.outline == outline => earlier.clone(),
                earlier => {
                    Arc::new(Parsed::new(outline, &source.text()[self.span], earlier.as_deref()))
                }
            }
        })
    }

    /// Takes over the tree of the item that this one was before an edit.
    pub fn inherit(&mut self, old: &Item) {
        self.earlier = old.parsed.get().or(old.earlier.as_ref()).cloned();
    }
}

#[cfg(test)]
impl Source {
    /// The brackets and `#if`s with no partner, and then the items that the grammar cannot read.
    pub(crate) fn syntax_faults(&self) -> [usize; 3] {
        let count = |signs: &[&str]| self.tokens().iter().filter(|it| it.is_any(signs)).count();
        let brackets = [("(", ")"), ("[", "]"), ("{", "}")];
        let unpaired =
            brackets.iter().map(|&(open, close)| count(&[open]).abs_diff(count(&[close])));
        let depth = |line: &super::Directive| {
            isize::from(line.opens_conditional())
                - isize::from(line.kind == super::DirectiveKind::Endif)
        };
        let masks = self.masks().map(|(_, mask)| mask);
        [
            unpaired.sum(),
            self.directives().iter().map(depth).sum::<isize>().unsigned_abs(),
            masks.filter(|mask| super::tree::has_error(mask)).count(),
        ]
    }
}

pub(super) fn split(source: &Source) -> Vec<Item> {
    let mut items = Vec::new();
    let mut scopes: Vec<(Option<Token>, Arc<str>)> = Vec::new();
    let global: Arc<str> = Arc::from("");
    let mut next = source.tokens().iter().find(|&token| is_visible(token));
    while let Some(first) = next {
        let namespace = scopes.last().map_or(&global, |(_, name)| name).clone();
        let last = if let Some((open, name)) = opened_scope(first) {
            scopes.push((open.partner(), format!("{namespace}{name}").into()));
            open
        } else if first.is_any(&["}", ";"]) {
            scopes.pop_if(|(close, _)| *close == Some(first));
            first
        } else {
            let run = first.through(last_of_item(first));
            let (tokens, span) = (run.start..run.end, run.span());
            items.push(Item { tokens, span, namespace, parsed: OnceLock::new(), earlier: None });
            run.last().unwrap_or(first)
        };
        next = next_visible(last);
    }
    items
}

/// The brace of a `namespace a::b {` or an `extern "C" {` that starts here, and what it names.
fn opened_scope(first: Token<'_>) -> Option<(Token<'_>, String)> {
    if first.is("extern") {
        let language = first.next().filter(|token| token.kind() == TokenKind::String)?;
        return Some((language.followed_by("{")?, String::new()));
    }
    let keyword = if first.is("inline") { first.next()? } else { first };
    if !keyword.is("namespace") {
        return None;
    }
    let open = std::iter::successors(keyword.next(), |token| token.next())
        .find(|token| !token.is_identifier() && !token.is("::"))
        .filter(|token| token.is("{"))?;
    let names = keyword.between(open).iter().filter(|name| name.is_identifier());
    Some((open, names.flat_map(|name| [name.text(), "::"]).collect()))
}

fn last_of_item(first: Token<'_>) -> Token<'_> {
    let mut token = first;
    let mut names_type = false;
    let mut kernel_marks = 0;
    loop {
        let mut last = token.partner().filter(|close| close.index > token.index).unwrap_or(token);
        match token.text() {
            ";" => return token,
            "template" => {
                last = token.followed_by("<").and_then(Token::closing_angle).unwrap_or(token)
            }
            "struct" | "class" | "union" | "enum" | "typedef" => names_type = true,
            "__global__" => kernel_marks += 1,
            "(" if is_macro_line(first, token, last) => return last,
            "{" if last != token => {
                let is_body = !names_type || (token.previous_text() == ")" && !first.is("typedef"));
                if is_body && !matches!(last.next_text(), ";" | "," | "{" | "(") {
                    return last;
                }
            }
            _ => {}
        }
        // Kernels do not nest, so a second one ends what is unfinished before it.
        match next_visible(last) {
            Some(next) if next.is("}") || (next.is("__global__") && kernel_marks > 0) => {
                return last;
            }
            Some(next) => token = next,
            None => return last,
        }
    }
}

/// Whether this is a macro's use on a line of its own, which often has no semicolon.
fn is_macro_line(first: Token, open: Token, close: Token) -> bool {
    open.previous() == Some(first)
        && !first.is_any(ATTRIBUTES_WITH_ARGUMENTS)
        && close.next().is_some_and(|next| next.starts_line() && next.is_identifier())
}

fn next_visible(token: Token<'_>) -> Option<Token<'_>> {
    std::iter::successors(token.next(), |token| token.next()).find(|&token| is_visible(token))
}

/// Whether the token is part of the code that the tree sees.
pub(super) fn is_visible(token: Token) -> bool {
    !token.in_directive() && !token.source.brackets.is_hidden(token.index)
}
