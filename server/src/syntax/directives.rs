//! Preprocessor lines, and the includes, macros and conditionals that they make.

use std::ops::Range;

use super::lexer::RawToken;
use super::{Run, Source, Token, TokenKind};
use crate::text::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DirectiveKind {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Else,
    Endif,
    Include,
    Define,
    Error,
    Pragma,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Directive {
    pub kind: DirectiveKind,
    /// From the `#` up to the line end, with any comment.
    pub span: Span,
    pub(super) tokens: Range<usize>,
}

impl Directive {
    pub(super) fn new(text: &str, all: &[RawToken], tokens: Range<usize>, span: Span) -> Directive {
        let kind = match all[tokens.clone()].get(1).map(|name| &text[name.span()]) {
            Some("if") => DirectiveKind::If,
            Some("ifdef") => DirectiveKind::Ifdef,
            Some("ifndef") => DirectiveKind::Ifndef,
            Some("elif") => DirectiveKind::Elif,
            Some("else") => DirectiveKind::Else,
            Some("endif") => DirectiveKind::Endif,
            Some("include" | "include_next") => DirectiveKind::Include,
            Some("define") => DirectiveKind::Define,
            Some("error") => DirectiveKind::Error,
            Some("pragma") => DirectiveKind::Pragma,
            _ => DirectiveKind::Other,
        };
        Directive { kind, span, tokens }
    }

    /// Its tokens from the `#` on.
    pub fn tokens<'a>(&self, source: &'a Source) -> Run<'a> {
        Run { source, start: self.tokens.start, end: self.tokens.end }
    }

    /// What follows its name.
    pub fn operands<'a>(&self, source: &'a Source) -> Run<'a> {
        self.tokens(source).skip(2)
    }

    /// Whether it is an `#if`, `#ifdef` or `#ifndef`.
    pub fn opens_conditional(&self) -> bool {
        matches!(self.kind, DirectiveKind::If | DirectiveKind::Ifdef | DirectiveKind::Ifndef)
    }

    /// Whether it has a condition.
    pub fn is_test(&self) -> bool {
        self.opens_conditional() || self.kind == DirectiveKind::Elif
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Include {
    pub path: String,
    pub quoted: bool,
    /// The path with its quotes or angle brackets.
    pub path_span: Span,
    /// The whole directive, without its line end.
    pub span: Span,
}

pub(super) fn includes(source: &Source) -> Vec<Include> {
    let lines = source.directives().iter().filter(|line| line.kind == DirectiveKind::Include);
    lines
        .filter_map(|line| {
            let name = line.operands(source).first()?;
            let text = (name.kind() == TokenKind::HeaderName).then(|| name.text())?;
            Some(Include {
                path: text[1..text.len() - 1].to_owned(),
                quoted: text.starts_with('"'),
                path_span: name.span(),
                span: line.span,
            })
        })
        .collect()
}

/// A `#define`.
#[derive(Debug, Clone, Copy)]
pub struct Macro<'a> {
    pub name: Token<'a>,
    /// What stands in the brackets of a function-like macro.
    pub parameters: Option<Run<'a>>,
    pub body: Run<'a>,
}

impl<'a> Macro<'a> {
    pub(super) fn new(source: &'a Source, line: &Directive) -> Option<Macro<'a>> {
        let operands = (line.kind == DirectiveKind::Define).then(|| line.operands(source))?;
        let name = operands.first().filter(|name| name.is_identifier())?;
        let open = name.followed_by("(").filter(|open| open.span().start == name.span().end);
        let parameters = open.and_then(Token::inside);
        let body = operands.skip(parameters.map_or(1, |parameters| parameters.len() + 3));
        Some(Macro { name, parameters, body })
    }
}

/// An `#if` with its `#elif`s and `#else`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conditional {
    pub branches: Vec<Branch>,
    /// From the `#if` to the end of the `#endif`, or of the file where that is missing.
    pub span: Span,
    /// Whether it is the `#ifndef X`, `#define X` around a whole header.
    pub is_include_guard: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Branch {
    pub directive: Directive,
    /// From the end of the directive to the start of the next one of this conditional.
    pub body: Span,
}

/// In the order of their first lines, so an outer conditional comes before those inside it.
pub(super) fn conditionals(source: &Source) -> Vec<Conditional> {
    let end_of_file = source.text().len();
    let mut code = source.tokens().iter().filter(|token| !token.in_directive()).map(Token::span);
    let code = code.next().map(|first| first.to(code.next_back().unwrap_or(first)));
    let mut all: Vec<Conditional> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for line in source.directives() {
        let branch =
            || Branch { directive: line.clone(), body: Span::new(line.span.end, end_of_file) };
        if line.opens_conditional() {
            open.push(all.len());
            let span = Span::new(line.span.start, end_of_file);
            all.push(Conditional { branches: vec![branch()], span, is_include_guard: false });
        } else if let DirectiveKind::Elif | DirectiveKind::Else | DirectiveKind::Endif = line.kind
            && let Some(&innermost) = open.last()
        {
            let conditional = &mut all[innermost];
            if let Some(last) = conditional.branches.last_mut() {
                last.body.end = line.span.start;
            }
            if line.kind == DirectiveKind::Endif {
                conditional.span.end = line.span.end;
                conditional.is_include_guard = is_include_guard(source, conditional, code);
                open.pop();
            } else {
                conditional.branches.push(branch());
            }
        }
    }
    all
}

/// For each of them, the index of the one that it lies in.
pub(super) fn outer_conditionals(all: &[Conditional]) -> Vec<Option<usize>> {
    let mut outer: Vec<Option<usize>> = Vec::new();
    for (index, conditional) in all.iter().enumerate() {
        let mut chain = std::iter::successors(index.checked_sub(1), |&earlier| outer[earlier]);
        outer.push(chain.find(|&earlier| all[earlier].span.covers(conditional.span)));
    }
    outer
}

/// `code` reaches from the first to the last token outside all directives.
fn is_include_guard(source: &Source, conditional: &Conditional, code: Option<Span>) -> bool {
    let [branch] = &conditional.branches[..] else { return false };
    let test = branch.directive.operands(source);
    let is_negated = branch.directive.kind == DirectiveKind::Ifndef || test.contains("!");
    let inside = source.tokens_in(branch.body);
    let defined = inside.first().and_then(|first| source.macro_at(first.span().start));
    is_negated
        && defined.is_some_and(|guard| {
            test.contains(guard.name.text()) && inside.len() > guard.body.len() + 3
        })
        && code.is_none_or(|code| conditional.span.covers(code))
        && source.includes().last().is_none_or(|include| include.span.start < conditional.span.end)
}
