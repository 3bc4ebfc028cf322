//! Reads a CMake file into its commands.

use tree_sitter::{Node, Parser};

use crate::build_file::{provenance, toolkit};
use crate::text::Span;

/// Blocks that lie deeper than this are taken for a mistake.
const DEEPEST: usize = 128;

#[derive(Debug)]
pub(super) struct Command<'a> {
    /// In lower case, as CMake does not mind.
    pub name: String,
    pub name_span: Span,
    pub span: Span,
    pub arguments: Vec<Argument<'a>>,
    pub place: Place,
}

/// What holds where a command stands.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Place {
    /// The branch or body; the whole file at the top.
    pub block: Span,
    depth: usize,
    pub is_conditional: bool,
    pub is_in_definition: bool,
    /// Whether an `if` around it chooses between the vendors.
    pub is_guarded: bool,
    /// The same in a ported file, where most branches have words of HIP.
    pub is_for_one_vendor: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Argument<'a> {
    pub span: Span,
    /// Without its quotes. That of a bracket argument is empty, as nothing in it is translated.
    pub inner: Span,
    pub text: &'a str,
}

/// Fails with the offset of the first syntax error.
pub(super) fn commands(text: &str) -> Result<Vec<Command<'_>>, usize> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cmake::LANGUAGE.into()).map_err(|_| 0usize)?;
    let tree = parser.parse(text, None).ok_or(0usize)?;
    let top = Place { block: Span::new(0, text.len()), ..Place::default() };
    let mut commands = Vec::new();
    // Each open node, with what holds for the commands inside it.
    let mut pending = vec![(tree.root_node(), top)];
    while let Some((node, place)) = pending.pop() {
        if node.is_error() || node.is_missing() || place.depth > DEEPEST {
            return Err(node.start_byte());
        }
        if node.kind().ends_with("_command") {
            if node.has_error() {
                return Err(node.start_byte());
            }
            commands.push(command(text, node, place));
            continue;
        }
        let place = place.inside(text, node);
        let children: Vec<Node> = node.children(&mut node.walk()).collect();
        let parts = children.iter().filter(|_| node.kind() == "if_condition");
        let parts = parts.map(|&part| {
            (span(part), ["if_command", "elseif_command", "else_command"].contains(&part.kind()))
        });
        let branches = provenance::branches_for_one_vendor(text, parts);
        let children = children.into_iter().rev().filter(|it| it.is_named() || it.is_missing());
        pending.extend(children.map(|child| {
            let is_inside = branches.iter().any(|branch| branch.covers(span(child)));
            (child, Place { is_for_one_vendor: place.is_for_one_vendor || is_inside, ..place })
        }));
    }
    Ok(commands)
}

impl<'a> Command<'a> {
    /// The text of an argument, or nothing.
    pub fn argument(&self, index: usize) -> &'a str {
        self.arguments.get(index).map_or("", |argument| argument.text)
    }

    pub fn has(&self, text: &str) -> bool {
        self.arguments.iter().any(|argument| argument.text == text)
    }

    pub fn is_condition(&self) -> bool {
        ["if", "elseif", "while"].contains(&&*self.name)
    }

    /// The variable that it sets or changes.
    pub fn assigned(&self) -> Option<&'a str> {
        match (&*self.name, self.argument(0)) {
            ("set" | "unset" | "option" | "find_library" | "find_path", name) => Some(name),
            ("list" | "string", "APPEND" | "PREPEND" | "INSERT" | "CONCAT") => {
                Some(self.argument(1))
            }
            ("list", "REMOVE_ITEM" | "REMOVE_DUPLICATES" | "SORT" | "FILTER") => {
                Some(self.argument(1))
            }
            _ => None,
        }
    }
}

impl Place {
    fn inside(self, text: &str, node: Node) -> Place {
        let is_if = node.kind() == "if_condition";
        let tests_cuda = || {
            let tests: Vec<Node> = node.children(&mut node.walk()).collect();
            let mut tests = tests.into_iter().filter(|child| child.kind().ends_with("if_command"));
            tests.any(|test| toolkit::mentions_cuda(&text[span(test)]))
        };
        Place {
            block: if node.kind() == "body" { span(node) } else { self.block },
            depth: self.depth + usize::from(node.kind() == "body"),
            is_conditional: self.is_conditional || is_if,
            is_in_definition: self.is_in_definition
                || ["function_def", "macro_def"].contains(&node.kind()),
            is_guarded: self.is_guarded
                || is_if && (tests_cuda() || toolkit::mentions_hip(&text[span(node)])),
            ..self
        }
    }
}

fn command<'a>(text: &'a str, node: Node, place: Place) -> Command<'a> {
    let name_span = node.child(0).map_or(span(node), span);
    let list = node.children(&mut node.walk()).find(|child| child.kind() == "argument_list");
    let nodes: Vec<Node> =
        list.map_or(Vec::new(), |list| list.children(&mut list.walk()).collect());
    let mut spans: Vec<(Span, Span)> = Vec::new();
    for node in nodes.into_iter().filter(|node| node.kind() == "argument") {
        let written = &text[span(node)];
        let start = node.start_byte() + written.len() - written.trim_start().len();
        let whole = Span::new(start, start + written.trim().len());
        let inner = match node.child(0).map(|child| child.kind()) {
            Some("quoted_argument") => Span::new(whole.start + 1, whole.end - 1),
            Some("bracket_argument") => Span::at(whole.start),
            _ => whole,
        };
        match spans.last_mut() {
            // CMake reads `-DA="b c"` as one argument, and the grammar as two.
            Some(last) if last.0.end == whole.start && last.0 == last.1 => {
                *last = (last.0.to(whole), last.0.to(whole));
            }
            _ if whole.is_empty() => {}
            _ => spans.push((whole, inner)),
        }
    }
    let arguments =
        spans.into_iter().map(|(span, inner)| Argument { span, inner, text: &text[inner] });
    Command {
        name: text[name_span].trim().to_ascii_lowercase(),
        name_span: Span::new(name_span.end - text[name_span].trim_start().len(), name_span.end),
        span: Span::new(node.end_byte() - text[span(node)].trim_start().len(), node.end_byte()),
        arguments: arguments.collect(),
        place,
    }
}

fn span(node: Node) -> Span {
    Span::new(node.start_byte(), node.end_byte())
}
