//! What a name means: a macro or a declaration, in its own file or in another that is visible.

use std::iter::successors;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Semantics, back_to};
use crate::syntax::{Declaration, DeclarationKind, Macro, Run, Source, Token};
use crate::text::Span;

pub(super) type ByOwner<'a> = FxHashMap<&'a str, Option<Symbol<'a>>>;

/// A declared name.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Symbol<'a> {
    /// The name in the declaration, which identifies it.
    pub name: Token<'a>,
    pub declaration: Declaration,
}

impl<'a> Symbol<'a> {
    pub fn declared_by(name: Token<'a>) -> Option<Symbol<'a>> {
        Some(Symbol { name, declaration: name.declaration()? })
    }

    pub(super) fn new(source: &'a Source, declaration: Declaration) -> Option<Symbol<'a>> {
        Some(Symbol { name: source.token_at(declaration.name.start)?, declaration })
    }

    pub fn kind(self) -> DeclarationKind {
        self.declaration.kind
    }

    /// Its type as written, without `const`, `*` and `&`.
    pub fn type_words(self) -> Option<Run<'a>> {
        Some(self.name.source().tokens_in(self.declaration.type_span?))
    }

    /// Or the body of a function or a type.
    pub fn initialiser(self) -> Option<Run<'a>> {
        Some(self.name.source().tokens_in(self.declaration.value?))
    }

    /// Whether it belongs to a function.
    pub fn is_local(self) -> bool {
        self.declaration.scope.is_some() && !self.declaration.is_member
    }

    /// Whether one of these words, such as `const` or `__shared__`, stands beside its type.
    pub fn has_specifier(self, words: &[&str]) -> bool {
        let Some(written) = self.type_words() else { return false };
        let is_word = |token: &Token| token.is_identifier() && *token != self.name;
        let earlier = successors(written.first().and_then(Token::previous), |it| it.previous());
        let later = successors(written.last().and_then(Token::next), |it| it.next());
        earlier.take_while(is_word).chain(later.take_while(is_word)).any(|word| word.is_any(words))
    }

    /// Its mentions in its own file, but for the declaration.
    pub fn uses(self) -> impl Iterator<Item = Token<'a>> {
        self.namesakes().filter(move |&name| self.is_meant_by(name))
    }

    /// The other places in its scope that have its spelling.
    pub(super) fn namesakes(self) -> impl Iterator<Item = Token<'a>> {
        let scope = self.declaration.scope.unwrap_or(Span::new(0, usize::MAX));
        let all = self.name.source().occurrences_in(self.name.text(), scope);
        all.filter(move |&name| name != self.name && !name.is_member())
    }

    /// The name of the class or the namespace that it is declared right in.
    fn owner(self) -> Option<&'a str> {
        let source = self.name.source();
        if !self.declaration.is_member {
            return source.namespace_at(self.name.span().start).rsplit("::").nth(1);
        }
        let brace = source.token_at(self.declaration.scope?.start)?;
        let head = back_to(brace, &[";"]).through(brace);
        let keyword =
            head.outermost().filter(|it| it.is_any(&["struct", "class", "union"])).last()?;
        let mut words = keyword.between(brace).outermost();
        words.find(|word| word.is_identifier() && word.next_text() != "(").map(Token::text)
    }

    pub(super) fn is_meant_by(self, name: Token) -> bool {
        name.resolve().is_some_and(|found| found.name == self.declaration.name)
    }
}

impl<'a> Semantics<'a> {
    /// The declaration that a name means, in its own file or at the top of another.
    pub fn symbol(&self, name: Token<'a>) -> Option<Symbol<'a>> {
        if !name.is_identifier() || name.is_member() || name.is_macro_parameter() {
            return None;
        }
        let owner = name.preceded_by("::").and_then(Token::callee);
        let owned = owner.and_then(|owner| *self.by_owner(name).get(owner.text())?);
        let nearest = || {
            let found = Symbol::new(name.source(), name.resolve()?)?;
            (name.previous_text() != "::" || !found.is_local()).then_some(found)
        };
        owned.or_else(nearest).or_else(|| {
            let mut all = self.globals_for(name);
            all.next().filter(|_| all.next().is_none())
        })
    }

    /// For a qualified name, each class's and namespace's only declaration of it.
    fn by_owner(&self, name: Token<'a>) -> Rc<ByOwner<'a>> {
        self.memos.by_owner.get(name.text(), || {
            let mut all = ByOwner::default();
            for (owner, found) in self.globals_for(name).filter_map(|it| Some((it.owner()?, it))) {
                all.entry(owner).and_modify(|only| *only = None).or_insert(Some(found));
            }
            all.into()
        })
    }

    /// The declarations outside functions that a name can mean from anywhere.
    pub(super) fn globals_for(
        &self,
        name: Token<'a>,
    ) -> impl Iterator<Item = Symbol<'a>> + use<'a> {
        let all = self.memos.globals.get(name.text(), || {
            let in_source = |source: &'a Source| {
                let all = source.declared_outside_functions(name.text()).iter();
                all.filter_map(move |&found| Symbol::new(source, found))
            };
            self.sources_with(name.text())
                .flat_map(in_source)
                .filter(|found| !found.is_local())
                .collect()
        });
        let is_qualified = name.previous_text() == "::";
        let all = (0..all.len()).map(move |index| all[index]);
        all.filter(move |found| is_qualified || !found.declaration.is_member)
    }

    /// The definitions of a macro that AMD's compiler may see.
    pub(super) fn macros_named(&self, name: &'a str) -> Rc<[Macro<'a>]> {
        self.memos.macros.get(name, || {
            let all = self.sources_with(name).flat_map(|source| source.macros_named(name));
            all.filter(|found| !(self.is_excluded)(found.name)).collect()
        })
    }
}
