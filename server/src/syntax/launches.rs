//! Kernel launches. They are read from tokens, since many stand in macros, which no tree sees.

use super::{Run, Source, Token, TokenKind};
use crate::text::Span;

/// How many tokens and bracketed groups may stand between the chevrons.
const LONGEST_CONFIGURATION: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    pub span: Span,
    /// The kernel's own name, without namespaces and template arguments.
    pub name_span: Span,
    /// The kernel as written, with both; without a `HIP_KERNEL_NAME` around it.
    pub kernel: Span,
    /// Grid, block, and where they are given, shared bytes and stream.
    pub config: Vec<Span>,
    /// The kernel's arguments with their brackets; `None` where a macro leaves them to its user.
    pub argument_list: Option<Span>,
    pub arguments: Vec<Span>,
    pub style: LaunchStyle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LaunchStyle {
    /// `kernel<<<grid, block>>>(arguments)`. A formatter may have put blanks inside the chevrons.
    Chevrons { open: Span, close: Span },
    /// `hipLaunchKernelGGL(kernel, grid, block, shared, stream, arguments)`.
    Ggl,
}

impl Launch {
    pub fn chevrons(&self) -> Option<(Span, Span)> {
        match self.style {
            LaunchStyle::Chevrons { open, close } => Some((open, close)),
            LaunchStyle::Ggl => None,
        }
    }
}

pub(super) fn launches(source: &Source) -> Vec<Launch> {
    let may_open = |token: &Token| !token.is("<") || token.next_text().starts_with('<');
    let openers = source.tokens().starting_with(b'<').filter(may_open);
    let mut all: Vec<Launch> = openers.filter_map(chevron_launch).collect();
    all.extend(source.occurrences("hipLaunchKernelGGL").filter_map(ggl_launch));
    all.sort_by_key(|launch| launch.span);
    all
}

fn chevron_launch(first: Token) -> Option<Launch> {
    let open = chevrons(first, '<').filter(|run| count(*run) == 3)?;
    let kernel_end = first.previous().filter(|last| !last.is("operator"))?;
    let (kernel_start, name) = kernel_before(kernel_end)?;
    let close = std::iter::successors(open.last()?.next(), |token| token.next_outside())
        .take(LONGEST_CONFIGURATION)
        .take_while(|token| !token.is_any(&[";", ")", "}"]))
        .find_map(|token| chevrons(token, '>'))?;

    // Any more than three brackets close template arguments of the last part.
    let text = first.source().text();
    let mut brackets = close.text().rmatch_indices('>').map(|(at, _)| close.span().start + at);
    let close_span = Span::new(brackets.nth(2)?, close.span().end);
    let config =
        open.last()?.between(close.first()?.next().filter(|_| count(close) > 3).or(close.first())?);
    let mut config = spans(&config.split_at_commas());
    if let Some(last) = config.last_mut().filter(|_| count(close) > 3) {
        last.end = text[..close_span.start].trim_end().len();
    }

    let list = close.last()?.followed_by("(").and_then(|open| Some(open.through(open.partner()?)));
    let arguments = list.and_then(|list| list.first()?.inside());
    Some(Launch {
        span: kernel_start.span().to(list.unwrap_or(close).span()),
        name_span: name.span(),
        kernel: kernel_start.through(kernel_end).span(),
        config,
        argument_list: list.map(Run::span),
        arguments: arguments.map(|run| spans(&run.split_at_commas())).unwrap_or_default(),
        style: LaunchStyle::Chevrons { open: open.span(), close: close_span },
    })
}

/// Three or more angle brackets from here on, however they are spaced.
fn chevrons(first: Token<'_>, bracket: char) -> Option<Run<'_>> {
    let tokens = std::iter::successors(Some(first), |token| token.next());
    let brackets = tokens.take_while(|token| token.text().chars().all(|c| c == bracket));
    Some(first.through(brackets.take(LONGEST_CONFIGURATION).last()?)).filter(|run| count(*run) >= 3)
}

fn count(brackets: Run) -> usize {
    brackets.iter().map(|token| token.text().len()).sum()
}

/// The first token of the kernel expression that ends here, and the kernel's own name.
fn kernel_before(last: Token<'_>) -> Option<(Token<'_>, Token<'_>)> {
    let mut token = last;
    let mut name = None;
    loop {
        let is_word = match token.text() {
            ">" | ">>" | ">>>" => {
                token = token.opening_angle()?.previous()?;
                continue;
            }
            "]" => {
                token = token.partner()?.previous()?;
                continue;
            }
            ")" => {
                let open = token.partner()?;
                let callee = open.previous().filter(|callee| is_callee(*callee));
                if let Some(callee) = callee {
                    token = callee;
                    continue;
                }
                name = name.or(name_in(open.inside()?));
                token = open;
                false
            }
            _ if matches!(token.kind(), TokenKind::Identifier | TokenKind::Number) => true,
            _ => return None,
        };
        let name = *name.get_or_insert(token);
        let is_joint = |joint: &Token| joint.is_any(&["::", ".", "->", "##", "template"]);
        let Some(joint) = token.previous().filter(|joint| is_word && is_joint(joint)) else {
            return Some((token, name));
        };
        token = match joint.text() {
            "template" => joint.previous()?.previous()?,
            "::" if token.qualifier().is_none() && !joint.previous_text().starts_with('>') => {
                return Some((joint, name));
            }
            "::" if is_macro_name(joint.previous()?) => return Some((joint, name)),
            _ => joint.previous()?,
        };
    }
}

/// Whether round brackets behind this token call it, as in `KERNEL(float)<<<`.
fn is_callee(token: Token) -> bool {
    token.is_identifier() && !token.is_any(&["else", "do", "return"]) && !is_macro_name(token)
}

fn is_macro_name(token: Token) -> bool {
    token.in_directive() && token.previous_text() == "define"
}

/// The last name before any template arguments.
fn name_in(kernel: Run<'_>) -> Option<Token<'_>> {
    let head = kernel.unbracketed().outermost().take_while(|token| !token.is("<"));
    head.filter(|token| token.is_identifier()).last()
}

fn ggl_launch(name: Token) -> Option<Launch> {
    let call = name.call().filter(|call| call.arguments.len() >= 5 && !is_macro_name(name))?;
    let mut kernel = call.arguments[0].unbracketed();
    if let Some(wrapper) = kernel.first().filter(|first| first.is("HIP_KERNEL_NAME")) {
        kernel = wrapper.followed_by("(")?.inside()?;
    }
    Some(Launch {
        span: call.span(),
        name_span: name_in(kernel)?.span(),
        kernel: kernel.span(),
        config: spans(&call.arguments[1..5]),
        argument_list: Some(call.open.through(call.close).span()),
        arguments: spans(&call.arguments[5..]),
        style: LaunchStyle::Ggl,
    })
}

fn spans(runs: &[Run]) -> Vec<Span> {
    runs.iter().map(|run| run.span()).collect()
}
