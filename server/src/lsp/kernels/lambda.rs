//! The lambdas of host code, which may run in a kernel that a library defines.

use crate::syntax::{Source, Space, Token};
use crate::text::Span;

/// Between a lambda's captures and its body stand no more tokens, brackets counting as one.
const LONGEST_HEAD: usize = 16;

#[derive(Clone, Copy)]
pub(in crate::lsp) struct Lambda {
    /// From its captures to its body.
    pub(in crate::lsp) head: Span,
    pub(in crate::lsp) span: Span,
    /// Whether it says `__device__`. HIP needs no such mark, and a macro may hide it.
    pub(in crate::lsp) is_marked: bool,
}

/// The innermost lambda at an offset, with its number in the file.
pub(in crate::lsp) fn lambda_at(source: &Source, offset: usize) -> Option<(usize, Lambda)> {
    let before = lambdas(source).enumerate().take_while(|(_, it)| it.span.start <= offset);
    before.filter(|(_, lambda)| lambda.span.contains(offset)).last()
}

pub(super) fn lambdas(source: &Source) -> impl Iterator<Item = Lambda> {
    source.tokens().iter().filter_map(starting_at)
}

fn starting_at(first: Token) -> Option<Lambda> {
    first.previous().filter(|before| before.is_any(&["(", ",", "=", "return"]))?;
    // Such a macro as `KOKKOS_LAMBDA` stands for the captures and the marks.
    let is_macro = first.is_identifier()
        && first.next_text() == "("
        && !first.text().bytes().any(|byte| byte.is_ascii_lowercase());
    (first.is("[") || is_macro).then_some(())?;
    let head = std::iter::successors(Some(first), |token| token.next_outside()).take(LONGEST_HEAD);
    let open = head.take_while(|it| !it.is_any(&[";", ",", ")", "}"])).find(|it| it.is("{"))?;
    let is_in_device_code = first.space().is_some_and(|space| space != Space::Host);
    (!is_in_device_code).then_some(Lambda {
        head: Span::new(first.span().start, open.span().start),
        span: first.span().to(open.partner()?.span()),
        is_marked: first.between(open).contains("__device__"),
    })
}
