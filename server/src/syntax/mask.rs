//! Makes CUDA and HIP readable to the C++ grammar, by blanking what it does not know.
//!
//! The mask has the length of the text, so every offset in its tree holds for the text.

use super::items::is_visible;
use super::{Run, Source, Token, TokenKind};
use crate::text::Span;

/// Words of CUDA, HIP and the host compilers that say nothing about a declaration's shape.
const QUALIFIERS: &[&str] = &[
    "__global__",
    "__device__",
    "__host__",
    "__shared__",
    "__constant__",
    "__managed__",
    "__forceinline__",
    "__noinline__",
    "__inline__",
    "__restrict__",
    "__restrict",
    "__grid_constant__",
    "CUDART_CB",
    "CUDA_CB",
    "CUDAAPI",
    "CUDARTAPI",
];

pub(super) const ATTRIBUTES_WITH_ARGUMENTS: &[&str] = &[
    "__launch_bounds__",
    "__align__",
    "__cluster_dims__",
    "__maxnreg__",
    "__attribute__",
    "__declspec",
    "alignas",
    "_Pragma",
];

impl Source {
    /// Each top-level item's span and mask, for the fuzz target.
    #[doc(hidden)]
    pub fn masks(&self) -> impl Iterator<Item = (Span, Vec<u8>)> {
        self.items().iter().map(|item| (item.span, mask(self, item.tokens(self))))
    }
}

pub(super) fn mask(source: &Source, item: Run) -> Vec<u8> {
    let span = item.span();
    let mut mask = vec![b' '; span.len()];
    let launches = source.launches();
    let first_launch = launches.partition_point(|launch| launch.span.start < span.start);
    let mut chevrons =
        launches[first_launch..].iter().filter_map(|launch| launch.chevrons()).peekable();
    let mut blank_until = 0;
    for token in item.iter().filter(|&token| is_visible(token)) {
        let at = token.span();
        while let Some((_, close)) = chevrons.next_if(|(open, _)| open.start <= at.start) {
            blank_until = blank_until.max(close.end);
        }
        if at.start < blank_until {
            continue;
        }
        if let Some(last) = unknown_to_grammar(token) {
            blank_until = last.span().end;
            continue;
        }
        let place = &mut mask[at.start - span.start..at.end - span.start];
        if token.kind() == TokenKind::String {
            // The grammar need not agree with the lexer about raw or unfinished strings.
            let last = place.len() - 1;
            place[0] = if last > 0 { b'"' } else { b' ' };
            place[last] = place[0];
        } else {
            place.copy_from_slice(token.text().as_bytes());
        }
    }
    mask
}

/// The last token of what must be blanked from here on.
fn unknown_to_grammar(token: Token<'_>) -> Option<Token<'_>> {
    if !token.is_identifier() {
        return end_of_table(token);
    }
    if token.is_any(ATTRIBUTES_WITH_ARGUMENTS) {
        return token.followed_by("(")?.partner();
    }
    (token.is_any(QUALIFIERS) || is_qualifier_macro(token)).then_some(token)
}

/// The last of the numbers of `= {1, 2, …}`, which declare nothing and can be millions.
fn end_of_table(first: Token<'_>) -> Option<Token<'_>> {
    let is_data =
        |token: Token| token.kind() == TokenKind::Number || token.is_any(&[",", "-", "{", "}"]);
    let open = Some(first).filter(|&first| is_data(first))?.preceded_by("{")?;
    open.preceded_by("=").and(open.inside()).filter(|table| table.iter().all(is_data))?.last()
}

/// A name in capitals before a whole type and name, as in `HOST_DEVICE float norm(`.
fn is_qualifier_macro(token: Token) -> bool {
    let name = token.text();
    if name.len() < 2 || name.bytes().any(|byte| byte.is_ascii_lowercase()) {
        return false;
    }
    let words = std::iter::successors(token.next(), |token| token.next());
    let mut words = words.take(6).filter(|word| !word.is_any(QUALIFIERS) && !word.is("const"));
    words.next().is_some_and(|word| word.is_identifier() && !word.is("operator"))
        && words.next().is_some_and(|word| word.is_identifier() || word.is_any(&["*", "&", "<"]))
}
