//! Makes CUDA and HIP readable to the C++ grammar, by blanking what it does not know.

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
    /// Each top-level item's span and its text with those blanks, for the fuzz target.
    #[doc(hidden)]
    pub fn masks(&self) -> impl Iterator<Item = (Span, Vec<u8>)> {
        self.items().iter().map(|item| (item.span, mask(item.tokens(self))))
    }
}

fn mask(item: Run) -> Vec<u8> {
    let span = item.span();
    let mut mask = vec![b' '; span.len()];
    for token in unmasked(item) {
        let at = token.span();
        let place = &mut mask[at.start - span.start..at.end - span.start];
        if token.kind() == TokenKind::String {
            let last = place.len() - 1;
            place[0] = if last > 0 { b'"' } else { b' ' };
            place[last] = place[0];
        } else {
            place.copy_from_slice(token.text().as_bytes());
        }
    }
    mask
}

/// The tokens of an item that the grammar can read.
pub(super) fn unmasked(item: Run<'_>) -> impl Iterator<Item = Token<'_>> {
    let (launches, start) = (item.source.launches(), item.span().start);
    let first_launch = launches.partition_point(|launch| launch.span.start < start);
    let mut chevrons =
        launches[first_launch..].iter().filter_map(|launch| launch.chevrons()).peekable();
    let mut blank_until = 0;
    item.iter().filter(|&token| is_visible(token)).filter(move |&token| {
        let at = token.span().start;
        while let Some((_, close)) = chevrons.next_if(|(open, _)| open.start <= at) {
            blank_until = blank_until.max(close.end);
        }
        if at >= blank_until
            && let Some(last) = unknown_to_grammar(token)
        {
            blank_until = last.span().end;
        }
        at >= blank_until
    })
}

/// The last token of what must be blanked from here on.
fn unknown_to_grammar(token: Token<'_>) -> Option<Token<'_>> {
    if !token.is_identifier() {
        return end_of_table(token);
    }
    if token.first_byte().is_ascii_lowercase() && !token.is("alignas") {
        return None;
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
    let open = first.preceded_by("{").filter(|_| is_data(first))?;
    open.preceded_by("=").and(open.inside()).filter(|table| table.iter().all(is_data))?.last()
}

/// A name in capitals before a whole type and name, as in `HOST_DEVICE float norm(`, or on a line of
/// its own before a statement or a constructor, as `PRAGMA_UNROLL` is.
fn is_qualifier_macro(token: Token) -> bool {
    let name = token.text();
    if name.len() < 2 || name.bytes().any(|byte| byte.is_ascii_lowercase()) {
        return false;
    }
    let is_alone = token.starts_line()
        && token.next().is_some_and(|next| next.starts_line() && next.is_identifier());
    let starts_statement = || matches!(token.previous_text(), ";" | "{" | "}");
    if is_alone && (name.ends_with("_DEVICE") || starts_statement() && token.is_in_function()) {
        return true;
    }
    let words = std::iter::successors(token.next(), |token| token.next());
    let mut words = words.take(6).filter(|word| !word.is_any(QUALIFIERS) && !word.is("const"));
    words.next().is_some_and(|word| word.is_identifier() && !word.is("operator"))
        && words.next().is_some_and(|word| word.is_identifier() || word.is_any(&["*", "&", "<"]))
}
