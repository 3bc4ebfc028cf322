//! Declared names, and which declaration a use of a name means.

use super::items::Item;
use super::{Source, Token};
use crate::text::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeclarationKind {
    Function,
    Variable,
    Parameter,
    Field,
    Enumerator,
    Type,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub name: Span,
    /// The name with the qualifiers written before it.
    pub qualified_name: Span,
    /// The whole declaration, less the CUDA qualifiers that it starts with.
    pub span: Span,
    /// The type, or the return type, without `const`, `*` and `&`.
    pub type_span: Option<Span>,
    /// Whether it is a pointer or an array.
    pub is_indirect: bool,
    /// The initialiser, or the body of a function or a type.
    pub value: Option<Span>,
    /// A function's parameters, with their brackets.
    pub parameters: Option<Span>,
    /// With their angle brackets.
    pub template_parameters: Option<Span>,
    /// The block, function or class that it is known in. `None` at namespace level.
    pub scope: Option<Span>,
    pub is_member: bool,
}

impl Declaration {
    pub(super) fn moved_by(self, offset: usize) -> Declaration {
        self.moved(|span| Span::new(span.start + offset, span.end + offset))
    }

    pub(super) fn moved(self, moved: impl Fn(Span) -> Span + Copy) -> Declaration {
        Declaration {
            name: moved(self.name),
            qualified_name: moved(self.qualified_name),
            span: moved(self.span),
            type_span: self.type_span.map(moved),
            value: self.value.map(moved),
            parameters: self.parameters.map(moved),
            template_parameters: self.template_parameters.map(moved),
            scope: self.scope.map(moved),
            ..self
        }
    }

    /// Whether a use of the name at this offset can mean this declaration.
    pub fn is_visible_at(&self, offset: usize) -> bool {
        self.scope.is_none_or(|scope| {
            scope.contains(offset) && (self.is_member || self.name.start <= offset)
        })
    }
}

impl Source {
    /// What the top-level item at an offset declares, at any depth. This parses the item.
    pub fn declarations_around(&self, offset: usize) -> impl Iterator<Item = Declaration> {
        self.item_at(offset).into_iter().flat_map(|item| self.declarations_of_item(item))
    }

    /// The declarations of a name in this file. Only items that may hold one are parsed.
    pub fn declarations_of<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = Declaration> + use<'a> {
        self.possible_declarations(name).filter_map(Token::declaration)
    }

    /// The places of a name that its neighbours do not show to be mere uses. This costs no parse.
    pub(crate) fn possible_declarations<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = Token<'a>> + use<'a> {
        self.tokens_numbered(self.candidates(name))
    }

    /// Those of [`Source::declarations_of`] that stand in no function's body.
    pub(crate) fn declared_outside_functions(&self, name: &str) -> &[Declaration] {
        let Some(known) = self.name_index().get(name, &self.text) else { return &[] };
        known.facts().declared_outside_functions.get_or_init(|| {
            let outside = self.possible_declarations(name).filter(|token| !token.is_in_function());
            outside.filter_map(Token::declaration).collect()
        })
    }

    fn candidates(&self, name: &str) -> &[u32] {
        let Some(known) = self.name_index().get(name, &self.text) else { return &[] };
        known.facts().candidates.get_or_init(|| {
            let all = self.occurrences(name).filter(|&token| may_be_declared(token));
            all.map(|token| token.index as u32).collect()
        })
    }

    fn declarations_of_item<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = Declaration> {
        item.parsed(self).declarations.iter().map(|found| found.moved_by(item.span.start))
    }
}

impl Token<'_> {
    /// The declaration whose name this token is.
    pub fn declaration(self) -> Option<Declaration> {
        if self.in_directive() || !may_be_declared(self) {
            return None;
        }
        let item = self.source.item_at(self.span().start)?;
        let all = &item.parsed(self.source).declarations;
        let start = self.span().start - item.span.start;
        let index = all.binary_search_by_key(&start, |found| found.name.start).ok()?;
        Some(all[index].moved_by(item.span.start))
    }

    /// The innermost declaration in this file that this use of a name can mean.
    pub fn resolve(self) -> Option<Declaration> {
        self.source.resolve(self.text(), self.span().start)
    }
}

impl Source {
    /// What a name would mean if it were used at an offset.
    pub(crate) fn resolve(&self, name: &str, offset: usize) -> Option<Declaration> {
        self.resolve_in_item(name, offset).or_else(|| {
            let outside = self.declared_outside_functions(name);
            outside.iter().copied().find(|found| found.is_visible_at(offset))
        })
    }

    fn resolve_in_item(&self, name: &str, offset: usize) -> Option<Declaration> {
        let item = self.item_at(offset)?;
        self.those_in(self.candidates(name), item.span).first()?;
        let offset = offset - item.span.start;
        let parsed = item.parsed(self);
        let mut all = parsed.named(name, &self.text()[item.span]);
        // A function may declare one name in thousands of blocks. None can be nearer than the last
        // that is visible, but for those in its own scope.
        let before = |all: &[u32], end| all.partition_point(|&at| parsed.at(at).name.start < end);
        let earlier = all[..before(all, offset + 1)].iter().rev().map(|&at| parsed.at(at));
        let is_visible = |found: &&Declaration| found.is_visible_at(offset);
        if let Some(scope) = earlier.filter(is_visible).find_map(|found| found.scope) {
            all = &all[before(all, scope.start)..before(all, scope.end)];
        }
        let visible = all.iter().map(|&at| parsed.at(at)).filter(is_visible);
        let innermost = visible.min_by_key(|found| found.scope.map_or(usize::MAX, Span::len))?;
        Some(innermost.moved_by(item.span.start))
    }
}

/// A test on the neighbours alone that nearly every mere use fails, which saves most parses.
fn may_be_declared(name: Token) -> bool {
    let Some(before) = name.previous() else { return false };
    let behind = name.next_text();
    if !matches!(behind, "(" | ")" | "=" | ";" | "," | "[" | "{" | "}" | ":" | "<" | ">") {
        return false;
    }
    match before.text() {
        "return" | "else" | "case" | "new" | "delete" | "throw" | "goto" | "do" | "sizeof" => false,
        "*" | "&" | "&&" | ">" | ">>" | ">>>" => true,
        "}" => behind != "(",
        "::" => behind == "(" && !name.is_in_function(),
        "{" | "," => name
            .enclosing()
            .is_none_or(|open| open.is("{") && behind != "(" && (before.is(",") || behind != ";")),
        // As in `void __launch_bounds__(64) name(` and `decltype(other) name;`.
        ")" => before
            .partner()
            .map(Token::previous_text)
            .is_some_and(|word| word.starts_with("__") || word == "decltype"),
        _ => before.is_identifier(),
    }
}
