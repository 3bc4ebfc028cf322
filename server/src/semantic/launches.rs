//! What a launch says of its kernel, and where a kernel is named.

use super::calls::template_arguments;
use super::{Semantics, pointed_name};
use crate::syntax::{Function, Launch, Run, Source, Token, TokenKind};
use crate::text::Span;

/// A place that names a kernel.
#[derive(Debug, Clone)]
pub(crate) struct KernelMention {
    pub name: Span,
    pub role: MentionRole,
    /// The namespaces that it stands in and is written with, as `a::b::`.
    pub scope: String,
    /// The namespace right before its name, if one is written.
    pub qualifier: Option<String>,
    /// The number of its parameters or arguments, where that shows.
    pub arity: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MentionRole {
    Definition,
    Declaration,
    Launch,
}

impl<'a> Semantics<'a> {
    /// The number of threads in a block of this shape.
    pub fn threads(&self, block: Run<'a>) -> Option<i64> {
        self.dimensions(block).into_iter().try_fold(1_i64, |all, axis| all.checked_mul(axis?))
    }

    /// The template arguments behind a kernel's name, as values and as types without aliases.
    pub fn instantiation(&self, kernel: Token<'a>) -> Vec<String> {
        let spell = |argument: Run<'a>| {
            let value = self.evaluate(argument).map(|value| value.to_string());
            let spelled = value.or_else(|| Some(self.type_named(argument)?.spelling()));
            spelled.unwrap_or_else(|| argument.text().to_owned())
        };
        template_arguments(kernel).into_iter().map(spell).collect()
    }

    /// The type of an argument without its pointers. A literal has none, as it fits many parameters.
    pub fn base_type_of_argument(&self, argument: Run<'a>) -> Option<String> {
        argument.iter().find(|token| token.kind() == TokenKind::Identifier)?;
        Some(self.type_of(argument)?.base().spelling())
    }

    /// For a pointer that a launch is given, the uses of its parameter in the kernel. This goes by
    /// tokens, and needs the kernel to have just one definition.
    pub fn uses_in_kernel(&self, pointer: Token<'a>) -> Option<Vec<Token<'a>>> {
        let source = pointer.source();
        let launch = source.launch_around(pointer.span())?;
        let mut given = launch.arguments.iter().map(|&span| pointed_name(source.tokens_in(span)));
        let position = given.position(|name| name == Some(pointer))?;
        let [kernel] = self.functions_named(&source.text()[launch.name_span])[..] else {
            return None;
        };
        let parameter = (*kernel.parameter_names().get(position)?)?;
        Some(kernel.body.occurrences(parameter.text()).filter(|name| !name.is_member()).collect())
    }
}

/// The definitions, declarations and launches of kernels of this name in a file.
pub(crate) fn kernel_mentions(source: &Source, name: &str) -> Vec<KernelMention> {
    let mention = |token: Token| {
        let span = token.span();
        let (role, arity) = if let Some(launch) = launch_named_by(token) {
            (MentionRole::Launch, launch.argument_list.map(|_| launch.arguments.len()))
        } else if is_launched_by_address(token) {
            (MentionRole::Launch, None)
        } else {
            let kernel = source.kernels().iter().find(|kernel| kernel.name_span == span)?;
            let role = kernel.body.map_or(MentionRole::Declaration, |_| MentionRole::Definition);
            (role, Some(number_of_parameters(source, kernel)))
        };
        let qualifier = token.qualifier().map(|qualifier| qualifier.text().to_owned());
        let written = qualifier.as_ref().map(|name| format!("{name}::")).unwrap_or_default();
        let scope = format!("{}{written}", source.namespace_at(span.start));
        Some(KernelMention { name: span, role, scope, qualifier, arity })
    };
    source.occurrences(name).filter_map(mention).collect()
}

/// The launch whose kernel this token names.
pub(super) fn launch_named_by(name: Token<'_>) -> Option<&Launch> {
    name.source().launch_around(name.span()).filter(|launch| launch.name_span == name.span())
}

/// As in `cudaLaunchCooperativeKernel((void *)kernel, …)`, or with a configuration before it.
fn is_launched_by_address(name: Token) -> bool {
    name.brackets_around().find_map(|open| {
        let function = open.previous_text();
        let rest = function.strip_prefix("cuda").or_else(|| function.strip_prefix("hip"))?;
        let is_launch =
            rest.starts_with("Launch") && rest.contains("Kernel") && !rest.ends_with("GGL");
        let index = usize::from(rest.contains("KernelEx"));
        Some(is_launch && open.inside()?.split_at_commas().get(index)?.span().covers(name.span()))
    }) == Some(true)
}

fn number_of_parameters(source: &Source, kernel: &Function) -> usize {
    let list = source.tokens_in(kernel.parameters).first().and_then(Token::inside);
    let list = list.filter(|list| !list.is_empty() && list.text() != "void");
    list.map_or(0, |list| list.split_at_commas().len())
}
