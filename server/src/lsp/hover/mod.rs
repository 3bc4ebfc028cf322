//! The text of hovers: one file for each thing that the cursor can be on.

mod api_name;
pub(super) mod assembly;
mod device_function;
mod figures;
mod kernel;
mod statement;
pub(super) mod sweep;
mod trouble;

use super::documents::Snapshot;
use super::kernels::{LaunchSite, Selector, lambda_at};
use super::scheduler::Results;
use crate::markdown::Markdown;
use crate::semantic::statement_at;
use crate::syntax::{Function, Space};
use crate::text::Span;

/// What a hover in a source document is written from.
pub(super) struct Context<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) results: &'a Results,
    pub(super) offset: usize,
    pub(super) has_links: bool,
    /// Is told of the kernel that the hover is about.
    pub(super) on_kernel: &'a dyn Fn(&Selector),
}

/// The hover in a source document, and the span that it is about.
pub(super) fn in_source(context: &Context) -> Option<(Markdown, Span)> {
    let (source, offset) = (&context.snapshot.source, context.offset);
    let mut markdown = Markdown::default();
    let name = source.identifier_at(offset);
    let function = source.function_at(offset);

    let lambda = device_lambda(context);
    if let Some((selector, head)) = lambda.as_ref().filter(|(_, head)| head.contains(offset)) {
        kernel::describe(&mut markdown, context, selector, context.snapshot.launches());
        return Some((markdown, *head));
    }
    if let Some(name) = name {
        let defined = function.as_ref().filter(|function| function.name_span == name);
        if let Some((selector, launches)) = kernel_named(context, name, defined) {
            kernel::describe(&mut markdown, context, &selector, launches);
            return Some((markdown, name));
        }
        if let Some(function) = defined.filter(|function| function.space != Space::Host) {
            return device_function::describe(&mut markdown, context, function)
                .map(|()| (markdown, name));
        }
    }
    let api_name = api_name::describe(&mut markdown, context.snapshot, offset);
    let is_in_body = |body: Option<Span>| body.is_some_and(|body| body.contains(offset));
    let is_in_function = function.is_some_and(|it| it.space != Space::Host && is_in_body(it.body));
    let statement = (is_in_function || lambda.is_some())
        .then(|| statement_at(source, offset))
        .flatten()
        .filter(|&span| statement::describe(&mut markdown, context, span).is_some());
    api_name.or(statement).map(|span| (markdown, span))
}

/// The lambda at the cursor and its head, if it is marked for the device or has code there.
fn device_lambda(context: &Context) -> Option<(Selector, Span)> {
    let (number, lambda) = lambda_at(&context.snapshot.source, context.offset)?;
    let selector = Selector::Lambda(number);
    let mut compiled = context.results.selected().filter_map(|result| result.last.as_ref());
    (lambda.is_marked || compiled.any(|it| !selector.find(it).is_empty()))
        .then_some((selector, lambda.head))
}

/// The kernel that a name stands for, and the launches that give its block size.
fn kernel_named<'a>(
    context: &Context<'a>,
    name: Span,
    defined: Option<&Function>,
) -> Option<(Selector, &'a [LaunchSite])> {
    let source = &context.snapshot.source;
    let launches = context.snapshot.launches();
    if let Some(launch) = launches.iter().find(|launch| launch.name_span == name) {
        return Some((Selector::of_launch(launch), std::slice::from_ref(launch)));
    }
    if let Some(function) = defined.filter(|function| function.space == Space::Kernel) {
        return Some((Selector::of_function(source, function), launches));
    }
    let token = source.token_at(name.start)?;
    if token.is_member() || token.in_directive() {
        return None;
    }
    // A kernel handed to a function, such as `cudaLaunchKernel`.
    let is_kernel = source.kernels().iter().any(|kernel| kernel.name == token.text());
    if is_kernel && token.resolve().is_none_or(|declaration| declaration.scope.is_none()) {
        return Some((Selector::Name(token.text().to_owned()), launches));
    }
    // A macro that makes kernels, which only the compiler can tell.
    let made = Selector::of_line(source, name.start);
    let mut compiled = context.results.selected().filter_map(|result| result.figures());
    let line = source.lines().span(source.lines().line_of(name.start));
    let is_macro_line = !source.kernels().iter().any(|kernel| kernel.span.overlaps(line));
    (is_macro_line && compiled.any(|(compiled, _)| !made.find(compiled).is_empty()))
        .then_some((made, launches))
}
