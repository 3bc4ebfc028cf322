//! Functions and kernels.

use super::items::{Item, is_visible};
use super::{Declaration, DeclarationKind, Source, Token};
use crate::text::Span;

/// Where a function runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Kernel,
    Device,
    HostDevice,
    Host,
}

/// A function's definition, or a declaration of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    /// With its named namespaces, as `a::b::name`.
    pub qualified_name: String,
    pub name_span: Span,
    /// From its first qualifier or `template` to its end.
    pub span: Span,
    /// With their brackets.
    pub parameters: Span,
    /// With its braces.
    pub body: Option<Span>,
    pub space: Space,
    /// With their angle brackets.
    pub template_parameters: Option<Span>,
}

impl Source {
    /// All functions, in order. This parses most of the file: see [`Source::function_at`].
    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| self.functions_of_items(|token| token.is("(")))
    }

    /// The kernels, in order. Only their own items are parsed.
    pub fn kernels(&self) -> &[Function] {
        self.kernels.get_or_init(|| {
            let mut marks = vec!["__global__"];
            let macros =
                self.occurrences("__global__").filter_map(|mark| self.macro_at(mark.span().start));
            marks.extend(macros.map(|found| found.name.text()));
            let mut kernels = self.functions_of_items(|token| token.is_any(&marks));
            kernels.retain(|function| function.space == Space::Kernel);
            kernels
        })
    }

    /// The innermost function around an offset. Only its item is parsed.
    pub fn function_at(&self, offset: usize) -> Option<Function> {
        let item = self.item_at(offset)?;
        let all = item.parsed(self).functions.iter().map(|found| found.moved_by(item.span.start));
        // A function reaches back to its qualifiers, which its declaration lacks.
        let unfinished = all.filter(|found| offset < found.span.end);
        let mut innermost = None;
        for function in unfinished.filter_map(|found| function(self, item, found)) {
            if offset < function.span.start {
                break;
            }
            innermost = Some(function);
        }
        innermost
    }

    /// The functions of this name. Only items that may declare it are parsed.
    pub fn functions_named<'a>(&'a self, name: &str) -> impl Iterator<Item = Function> + use<'a> {
        let declarations = self.declared_outside_functions(name).iter();
        declarations.filter_map(|&found| function(self, self.item_at(found.name.start)?, found))
    }

    fn functions_of_items(&self, is_sign: impl Fn(Token) -> bool) -> Vec<Function> {
        let items = self.items().iter().filter(|item| {
            let mut head = item.tokens(self).outermost().take_while(|token| !token.is("="));
            head.any(&is_sign)
                || is_template_or_class(self, item) && item.tokens(self).iter().any(&is_sign)
        });
        items.flat_map(|item| self.functions_of_item(item)).collect()
    }

    fn functions_of_item<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = Function> {
        let all = item.parsed(self).functions.iter();
        all.filter_map(|found| function(self, item, found.moved_by(item.span.start)))
    }
}

fn is_template_or_class(source: &Source, item: &Item) -> bool {
    let mut tokens = item.tokens(source).outermost();
    tokens.any(|token| token.is_any(&["template", "struct", "class", "union", "operator"]))
}

fn function(source: &Source, item: &Item, found: Declaration) -> Option<Function> {
    // In a block, `T name(x);` is nearly always a variable.
    let is_local = found.scope.is_some() && !found.is_member;
    if found.kind != DeclarationKind::Function || (is_local && found.value.is_none()) {
        return None;
    }
    let name = source.token_at(found.name.start)?;
    let head: Vec<Token> =
        head_before(name).take_while(|token| token.span().start >= item.span.start).collect();
    let space = space_of(&head);
    let text = source.text();
    Some(Function {
        name: text[found.name].to_owned(),
        qualified_name: format!("{}{}", item.namespace, &text[found.qualified_name]),
        name_span: found.name,
        span: head.last().map_or(found.span, |first| first.span().to(found.span)),
        parameters: found.parameters?,
        body: found.value,
        space,
        template_parameters: found.template_parameters,
    })
}

impl Token<'_> {
    /// Where the function around this token runs. It is read from tokens, and needs no tree.
    /// `None` outside functions, and where a macro from elsewhere may be saying it.
    pub fn space(self) -> Option<Space> {
        let body = self.function_brace()?;
        let before = std::iter::successors(body.previous(), |token| {
            token.partner().filter(|_| token.is(")")).unwrap_or(*token).previous()
        });
        let head: Vec<Token> = before.take_while(|token| !token.is_any(&[";", "{", "}"])).collect();
        let is_macro = |word: &Token| {
            word.text().len() > 1
                && word.text().bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        };
        let has_marked_lambda = || body.between(self).contains("__device__");
        Some(space_of(&head)).filter(|&space| {
            space != Space::Host || !(head.last().is_some_and(is_macro) || has_marked_lambda())
        })
    }
}

/// The words before a function's name, the nearest first.
fn head_before(name: Token<'_>) -> impl Iterator<Item = Token<'_>> {
    let before = std::iter::successors(name.previous(), |token| token.previous());
    before
        .filter(|&token| is_visible(token))
        .take_while(|token| !token.is_any(&[";", "{", "}", ":"]) || is_in_parentheses(*token))
}

/// As the braces of `__launch_bounds__(size(T{}))` are.
fn is_in_parentheses(token: Token) -> bool {
    let first = token.partner().filter(|_| token.is("}")).unwrap_or(token);
    first.enclosing().is_some_and(|open| open.is("("))
}

fn space_of(head: &[Token]) -> Space {
    let has = |mark: &str| head.iter().any(|&word| stands_for(word, mark));
    match (has("__global__"), has("__device__"), has("__host__")) {
        (true, _, _) => Space::Kernel,
        (_, true, true) => Space::HostDevice,
        (_, true, false) => Space::Device,
        _ => Space::Host,
    }
}

/// Whether a word is this mark, or a macro of this file that holds it.
fn stands_for(word: Token, mark: &str) -> bool {
    word.is(mark)
        || word.is_identifier()
            && !word.text().bytes().any(|byte| byte.is_ascii_lowercase())
            && word.source.macros_named(word.text()).any(|found| found.body.contains(mark))
}
