//! Reads CUDA and HIP source: tokens, directives, a tree of each item, and the facts in them.
//!
//! Nothing here fails. Half-typed code gives fewer facts, never an error.

mod bodies;
mod brackets;
mod captures;
mod comments;
mod declarations;
mod dialect;
mod directives;
mod expression;
mod file_kind;
mod functions;
mod guards;
mod hip_signs;
mod items;
mod launches;
mod lexer;
mod limits;
mod mask;
mod names;
mod outline;
mod run;
#[cfg(test)]
mod tests;
mod token;
mod tree;

use std::sync::OnceLock;

pub use captures::warm_up;
pub use declarations::{Declaration, DeclarationKind};
pub use dialect::Dialect;
pub use directives::{Branch, Conditional, Directive, DirectiveKind, Include, Macro};
pub(crate) use expression::Logic;
pub use expression::{Meaning, evaluate, integer_literal};
pub(crate) use expression::{apply as apply_operator, precedence};
pub use file_kind::FileKind;
pub use functions::{Function, Space};
pub(crate) use guards::{asks_for_either, is_nvidia_macro, meaning_for};
pub use guards::{is_hip_macro, taken_branches};
pub use launches::{Launch, LaunchStyle};
pub use lexer::TokenKind;
pub(crate) use limits::Excess;
pub use run::Run;
pub use token::{Call, Token};

use crate::text::{LineIndex, Span, changed_range};

/// One version of a file's text, with what has been read from it so far.
///
/// Tokens are made at once. Trees and facts are made on first use, and kept.
#[derive(Debug, Default)]
pub struct Source {
    text: String,
    excess: Option<Excess>,
    raw_tokens: Vec<lexer::RawToken>,
    comments: Vec<Span>,
    directives: Vec<Directive>,
    brackets: brackets::Brackets,
    lines: OnceLock<LineIndex>,
    names: OnceLock<names::Names>,
    items: OnceLock<Vec<items::Item>>,
    includes: OnceLock<Vec<Include>>,
    conditionals: OnceLock<Vec<Conditional>>,
    /// For each conditional, the one around it.
    outer_conditionals: OnceLock<Vec<Option<usize>>>,
    /// The directives that define macros, in the order of their names.
    definitions: OnceLock<Vec<usize>>,
    vendor_guards: OnceLock<guards::VendorGuards>,
    hip_signs: OnceLock<hip_signs::HipSigns>,
    launches: OnceLock<Vec<Launch>>,
    functions: OnceLock<Vec<Function>>,
    kernels: OnceLock<Vec<Function>>,
    dialect: OnceLock<Dialect>,
    toolkit_names: OnceLock<Vec<&'static str>>,
    names_that_hip_may_lack: OnceLock<Vec<&'static str>>,
}

impl Source {
    /// The most bytes that are read as source. A longer text has no tokens, and is refused.
    pub const LARGEST: usize = 64 << 20;

    pub fn new(text: String) -> Source {
        match Source::read(&text) {
            Ok(source) => Source { text, ..source },
            Err(excess) => Source { text, ..Source::past(excess) },
        }
    }

    /// What stands for a file that is past a limit.
    pub(crate) fn past(excess: Excess) -> Source {
        Source { excess: Some(excess), ..Source::default() }
    }

    pub(crate) fn excess(&self) -> Option<Excess> {
        self.excess
    }

    /// The next version. Items that the edit did not touch keep their trees and facts, and the
    /// one that it did is parsed incrementally.
    pub fn edited(&self, text: String) -> Source {
        let source = Source::new(text);
        if self.items.get().is_some() {
            let (old, new) = changed_range(self.text.as_bytes(), source.text.as_bytes());
            let mut items = items::split(&source);
            for item in &mut items {
                let start = item.span.start;
                let before = if start < new.end { start } else { start - new.end + old.end };
                if let Some(earlier) = self.item_at(before) {
                    item.inherit(earlier);
                }
            }
            source.items.get_or_init(|| items);
        }
        source
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }

    /// All tokens, those of directives too. Comments are no tokens.
    pub fn tokens(&self) -> Run<'_> {
        Run { source: self, start: 0, end: self.raw_tokens.len() }
    }

    /// The tokens that start inside a span.
    pub fn tokens_in(&self, span: Span) -> Run<'_> {
        let index = |offset| self.raw_tokens.partition_point(|token| token.span().start < offset);
        Run { source: self, start: index(span.start), end: index(span.end) }
    }

    pub fn token_at(&self, offset: usize) -> Option<Token<'_>> {
        let last = self.tokens_in(Span::new(0, offset.saturating_add(1))).last()?;
        last.span().contains(offset).then_some(last)
    }

    /// The identifier under a cursor, which may stand just behind it.
    pub fn identifier_at(&self, offset: usize) -> Option<Span> {
        let at = |offset| self.token_at(offset).filter(|token| token.is_identifier());
        at(offset).or_else(|| at(offset.checked_sub(1)?)).map(Token::span)
    }

    pub fn comments(&self) -> &[Span] {
        &self.comments
    }

    /// Each identifier of the file once, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name_index().all(&self.text)
    }

    /// Where an identifier stands, in order.
    pub fn occurrences<'a>(&'a self, name: &str) -> impl Iterator<Item = Token<'a>> + use<'a> {
        self.tokens_numbered(self.name_index().tokens(name, &self.text))
    }

    /// The same inside a span, at no cost for those outside it.
    pub(crate) fn occurrences_in<'a>(
        &'a self,
        name: &str,
        span: Span,
    ) -> impl DoubleEndedIterator<Item = Token<'a>> + Clone + use<'a> {
        self.tokens_numbered(self.those_in(self.name_index().tokens(name, &self.text), span))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.name_index().get(name, &self.text).is_some()
    }

    pub(crate) fn comment_at(&self, offset: usize) -> Option<Span> {
        let index = self.comments.partition_point(|comment| comment.end <= offset);
        self.comments.get(index).copied().filter(|comment| comment.contains(offset))
    }

    pub fn directives(&self) -> &[Directive] {
        &self.directives
    }

    /// Whether the two have the same directives, wherever they stand.
    pub(crate) fn has_directives_of(&self, other: &Source) -> bool {
        let [own, others] =
            [self, other].map(|it| it.directives.iter().map(|line| &it.text()[line.span]));
        own.eq(others)
    }

    pub fn directive_at(&self, offset: usize) -> Option<&Directive> {
        let index = self.directives.partition_point(|directive| directive.span.end <= offset);
        self.directives.get(index).filter(|directive| directive.span.contains(offset))
    }

    /// The directives that start inside a span.
    pub(crate) fn directives_in(&self, span: Span) -> &[Directive] {
        let before = |offset| self.directives.partition_point(|line| line.span.start < offset);
        &self.directives[before(span.start)..before(span.end)]
    }

    pub fn includes(&self) -> &[Include] {
        self.includes.get_or_init(|| directives::includes(self))
    }

    /// In the order of their first lines.
    pub fn conditionals(&self) -> &[Conditional] {
        self.conditionals.get_or_init(|| directives::conditionals(self))
    }

    /// The macro whose `#define` holds an offset.
    pub fn macro_at(&self, offset: usize) -> Option<Macro<'_>> {
        Macro::new(self, self.directive_at(offset)?)
    }

    pub fn macros_named<'a>(&'a self, name: &str) -> impl Iterator<Item = Macro<'a>> + use<'a> {
        let name_of =
            |&index: &usize| self.directives[index].operands(self).first().map(Token::text);
        let all = self.definitions.get_or_init(|| {
            let is_definition =
                |&index: &usize| self.directives[index].kind == DirectiveKind::Define;
            let mut all: Vec<usize> = (0..self.directives.len()).filter(is_definition).collect();
            all.sort_by_cached_key(name_of);
            all
        });
        let first = all.partition_point(|index| name_of(index) < Some(name));
        let count = all[first..].partition_point(|index| name_of(index) == Some(name));
        all[first..first + count]
            .iter()
            .filter_map(|&index| Macro::new(self, &self.directives[index]))
    }

    /// In order.
    pub fn launches(&self) -> &[Launch] {
        self.launches.get_or_init(|| launches::launches(self))
    }

    pub(crate) fn launch_around(&self, span: Span) -> Option<&Launch> {
        let launches = self.launches();
        let earlier = &launches[..launches.partition_point(|it| it.span.start <= span.start)];
        earlier.last().filter(|launch| launch.span.covers(span))
    }

    /// The top-level declaration or definition at an offset.
    pub fn item_span_at(&self, offset: usize) -> Option<Span> {
        self.item_at(offset).map(|item| item.span)
    }

    /// The named namespaces around an offset in code, as `a::b::`.
    pub fn namespace_at(&self, offset: usize) -> &str {
        self.item_at(offset).map_or("", |item| &item.namespace)
    }

    /// The branches that an offset lies in, outermost first. An include guard is none.
    pub fn branches_at(&self, offset: usize) -> impl Iterator<Item = (&Conditional, usize)> {
        let around = self.conditionals_around(offset).filter(|found| !found.is_include_guard);
        let branches = around.filter_map(|found| {
            let index = found.branches.partition_point(|branch| branch.body.end <= offset);
            found.branches.get(index)?.body.contains(offset).then_some((found, index))
        });
        Vec::from_iter(branches).into_iter().rev()
    }

    /// The conditionals that hold an offset, in a branch or in a test, innermost first.
    pub(crate) fn conditionals_around(&self, offset: usize) -> impl Iterator<Item = &Conditional> {
        let all = self.conditionals();
        let outer = self.outer_conditionals.get_or_init(|| directives::outer_conditionals(all));
        let last = all.partition_point(|found| found.span.start <= offset).checked_sub(1);
        let chain = std::iter::successors(last, |&index| outer[index]).map(|index| &all[index]);
        chain.filter(move |found| found.span.contains(offset))
    }

    /// Whether an offset lies outside every `#if`, an include guard apart.
    pub fn is_unconditional(&self, offset: usize) -> bool {
        self.branches_at(offset).next().is_none()
    }

    /// The whole lines of a span with their line end, if nothing but blanks shares them.
    pub fn own_lines(&self, span: Span) -> Option<Span> {
        let line = |offset| self.lines().span(self.lines().line_of(offset));
        let lines = line(span.start).to(line(span.end));
        let around = [&self.text[lines.start..span.start], &self.text[span.end..lines.end]];
        around.iter().all(|text| text.trim().is_empty()).then_some(lines)
    }

    /// All but the text itself.
    fn read(text: &str) -> Result<Source, Excess> {
        if text.len() > Source::LARGEST {
            return Err(Excess::Bytes);
        }
        let lexed = lexer::lex(text);
        if lexed.tokens.len() > limits::MOST_TOKENS {
            return Err(Excess::Tokens);
        }
        let directives: Vec<Directive> = (lexed.directives.into_iter())
            .map(|(tokens, span)| Directive::new(text, &lexed.tokens, tokens, span))
            .collect();
        Ok(Source {
            brackets: brackets::Brackets::new(text, &lexed.tokens, &directives)?,
            raw_tokens: lexed.tokens,
            comments: lexed.comments,
            directives,
            ..Source::default()
        })
    }

    fn tokens_numbered<'a>(
        &'a self,
        indices: &'a [u32],
    ) -> impl DoubleEndedIterator<Item = Token<'a>> + Clone {
        indices.iter().map(|&index| Token { source: self, index: index as usize })
    }

    /// Of tokens in order, those that start inside a span.
    fn those_in<'a>(&self, indices: &'a [u32], span: Span) -> &'a [u32] {
        let before = |offset| {
            indices.partition_point(|&index| self.raw_tokens[index as usize].span().start < offset)
        };
        &indices[before(span.start)..before(span.end.max(span.start))]
    }

    fn name_index(&self) -> &names::Names {
        self.names.get_or_init(|| names::Names::new(&self.text, &self.raw_tokens))
    }

    fn items(&self) -> &[items::Item] {
        self.items.get_or_init(|| items::split(self))
    }

    fn item_at(&self, offset: usize) -> Option<&items::Item> {
        let items = self.items();
        let index = items.partition_point(|item| item.span.end <= offset);
        items.get(index).filter(|item| item.span.contains(offset))
    }
}
