//! What the code means, as far as that can be told without a compiler.
//!
//! `syntax` says how one file is written. This module answers questions across a file and the
//! headers that it sees, for the rules and for the server alike. Every answer is worked out when it
//! is first asked for, and `None` means "unknown".
//!
//! Questions about the shape of code go by tokens and cost no parse. A question about a name parses
//! the items that may declare it. Constants, types and dependence on the thread are three readings
//! of one [`walk::Walk`], which bounds the work of each question.

mod calls;
pub(crate) mod configuration;
mod constant_contexts;
mod constants;
mod expressions;
mod file;
mod launches;
mod layout;
mod memo;
mod numbers;
mod operands;
mod pointers;
mod routines;
mod statements;
mod symbols;
#[cfg(test)]
mod testing;
mod threads;
mod types;
mod variables;
mod walk;

use std::rc::Rc;

pub use constants::Constant;
pub use file::File;
pub(crate) use launches::{KernelMention, MentionRole, kernel_mentions};
pub(crate) use memo::Memo;
pub(crate) use numbers::{Number, Scalar};
pub(crate) use operands::{
    ASSIGNMENTS, access_path, back_to, is_binary, left_operand, right_operand, subscripts, until,
    whole_expression,
};
pub(crate) use pointers::{call_taking, pointed_name, uses_of_allocation};
pub(crate) use routines::{Routine, body_around, first_in_each_body};
pub(crate) use statements::{Control, loops_in, statement_around, statement_at};
pub(crate) use symbols::Symbol;
pub(crate) use threads::Dependence;
pub(crate) use types::Type;

use crate::syntax::{Macro, Run, Source, Token};

/// Gives the sources that have an identifier, the nearest first.
type SourcesWith<'a> = Box<dyn Fn(&str) -> Vec<&'a Source> + 'a>;

/// Answers questions about some sources that see each other's declarations.
pub(crate) struct Semantics<'a> {
    sources_with: SourcesWith<'a>,
    /// Whether no build for AMD compiles a token. Such macros and typedefs do not count.
    is_excluded: Box<dyn Fn(Token<'a>) -> bool + 'a>,
    memos: Memos<'a>,
}

#[derive(Default)]
struct Memos<'a> {
    macros: Memo<&'a str, Rc<[Macro<'a>]>>,
    globals: Memo<&'a str, Rc<[Symbol<'a>]>>,
    by_owner: Memo<&'a str, Rc<symbols::ByOwner<'a>>>,
    functions: Memo<&'a str, Rc<[Routine<'a>]>>,
    /// By a name, whether it is a member's, and whether it stands in a macro.
    namesake_types: Memo<(&'a str, bool, bool), Vec<Option<Type<'a>>>>,
    // The keys of the rest are the names in declarations and definitions.
    controls: Memo<Token<'a>, Rc<[Control<'a>]>>,
    callers: Memo<Token<'a>, Rc<[Routine<'a>]>>,
    arguments: Memo<Token<'a>, Rc<[Run<'a>]>>,
    writes: Memo<Token<'a>, Rc<[Token<'a>]>>,
    must_be_constant: Memo<Token<'a>, bool>,
}

impl<'a> Semantics<'a> {
    /// Nothing is read until a question is asked.
    pub fn new(
        sources_with: impl Fn(&str) -> Vec<&'a Source> + 'a,
        is_excluded: impl Fn(Token<'a>) -> bool + 'a,
    ) -> Semantics<'a> {
        let (sources_with, is_excluded) = (Box::new(sources_with), Box::new(is_excluded));
        Semantics { sources_with, is_excluded, memos: Memos::default() }
    }

    /// Where an identifier stands in any of the sources.
    pub fn occurrences(&self, name: &'a str) -> impl Iterator<Item = Token<'a>> + use<'a> {
        self.sources_with(name).flat_map(move |source| source.occurrences(name))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.sources_with(name).next().is_some()
    }

    fn sources_with(&self, name: &str) -> std::vec::IntoIter<&'a Source> {
        (self.sources_with)(name).into_iter()
    }
}
