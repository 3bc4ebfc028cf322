//! Parses one item's mask with tree-sitter, and reads its declarations with the queries.

use std::cell::RefCell;
use std::sync::LazyLock;

use tree_sitter::{InputEdit, Node, Parser, Point, Query, QueryCursor, StreamingIterator, Tree};

use super::{Declaration, DeclarationKind};
use crate::text::{Span, changed_range};

/// No declaration is looked for below this depth, which generated expressions far exceed.
const DEEPEST_DECLARATION: u32 = 256;

static QUERY: LazyLock<Query> = LazyLock::new(|| {
    let text = concat!(
        include_str!("../../../queries/functions.scm"),
        include_str!("../../../queries/declarations.scm"),
    );
    Query::new(&tree_sitter_cpp::LANGUAGE.into(), text).expect("the queries fit the grammar")
});

thread_local! {
    static PARSER: RefCell<Parser> = {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar fits");
        RefCell::new(parser)
    };
}

/// Compiles the queries ahead of the first file, which would otherwise wait for it.
pub fn warm_up() {
    LazyLock::force(&QUERY);
}

#[derive(Debug)]
pub(super) struct Parsed {
    pub mask: Vec<u8>,
    /// Only an item that is being edited keeps it, as it takes fifty times the memory of the text.
    tree: Option<Tree>,
    /// In the order of their names.
    pub declarations: Vec<Declaration>,
    /// Indices of those, with the ones of a name together and in order.
    by_name: Vec<u32>,
    pub functions: Vec<Declaration>,
}

impl Parsed {
    pub fn new(mask: Vec<u8>, earlier: Option<&Parsed>) -> Parsed {
        // Error recovery depends on the old tree, so only a clean result may come from one:
        // otherwise the same text could give other facts after edits than when opened.
        let reused = earlier.and_then(|earlier| parse(&mask, Some(&earlier.edited_tree(&mask)?)));
        let tree = reused.filter(is_clean).or_else(|| parse(&mask, None));
        let declarations: Vec<_> =
            tree.as_ref().map(|tree| declarations(tree, &mask)).unwrap_or_default();
        let mut by_name = Vec::from_iter(0..declarations.len() as u32);
        by_name.sort_by_key(|&index| name_in(&mask, &declarations[index as usize]));
        let functions = declarations
            .iter()
            .filter(|it| it.kind == DeclarationKind::Function)
            .copied()
            .collect();
        let tree = tree.filter(|tree| earlier.is_some() && is_clean(tree));
        Parsed { mask, tree, declarations, by_name, functions }
    }

    /// The declarations of a name, in order, for [`Parsed::at`].
    pub fn named(&self, name: &str) -> &[u32] {
        let name_at = |index| name_in(&self.mask, self.at(index));
        let first = self.by_name.partition_point(|&index| name_at(index) < name.as_bytes());
        let rest = &self.by_name[first..];
        &rest[..rest.partition_point(|&index| name_at(index) == name.as_bytes())]
    }

    pub fn at(&self, index: u32) -> &Declaration {
        &self.declarations[index as usize]
    }

    fn edited_tree(&self, mask: &[u8]) -> Option<Tree> {
        let mut tree = self.tree.clone()?;
        let (old, new) = changed_range(&self.mask, mask);
        // A mask has no line ends.
        tree.edit(&InputEdit {
            start_byte: old.start,
            old_end_byte: old.end,
            new_end_byte: new.end,
            start_position: Point::new(0, old.start),
            old_end_position: Point::new(0, old.end),
            new_end_position: Point::new(0, new.end),
        });
        Some(tree)
    }
}

#[cfg(test)]
pub(super) fn has_error(mask: &[u8]) -> bool {
    !parse(mask, None).is_some_and(|tree| is_clean(&tree))
}

fn name_in<'a>(mask: &'a [u8], declaration: &Declaration) -> &'a [u8] {
    &mask[declaration.name.start..declaration.name.end]
}

fn parse(mask: &[u8], old: Option<&Tree>) -> Option<Tree> {
    PARSER.with_borrow_mut(|parser| parser.parse(mask, old))
}

fn is_clean(tree: &Tree) -> bool {
    !tree.root_node().has_error()
}

fn declarations(tree: &Tree, mask: &[u8]) -> Vec<Declaration> {
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(DEEPEST_DECLARATION));
    let mut matches = cursor.matches(&QUERY, tree.root_node(), mask);
    let mut found = Vec::new();
    while let Some(found_match) = matches.next() {
        let named =
            |capture: &tree_sitter::QueryCapture<'_>| QUERY.capture_names()[capture.index as usize];
        let captures = found_match.captures();
        let declarator = captures.iter().find(|capture| named(capture) == "declarator");
        let whole = captures.iter().find(|capture| named(capture) != "declarator");
        if let (Some(declarator), Some(whole)) = (declarator, whole) {
            found.extend(declaration(named(whole), whole.node, declarator.node));
        }
    }
    found.sort_by_key(|declaration| declaration.name);
    found.shrink_to_fit();
    found
}

fn declaration(role: &str, whole: Node, declarator: Node) -> Option<Declaration> {
    let shape = Shape::of(declarator)?;
    let kind = match role {
        "type" => DeclarationKind::Type,
        "parameter" => DeclarationKind::Parameter,
        "enumerator" => DeclarationKind::Enumerator,
        _ if shape.parameters.is_some() => DeclarationKind::Function,
        "field" => DeclarationKind::Field,
        "variable" => DeclarationKind::Variable,
        _ => return None,
    };
    let field = |name| whole.child_by_field_name(name).map(span);
    let template = whole.parent().filter(|parent| parent.kind() == "template_declaration");
    let value = match role {
        "definition" | "type" => field("body"),
        _ => shape.value.or_else(|| field("default_value")).or_else(|| field("value")),
    };
    let (scope, is_member) = scope(kind, whole);
    Some(Declaration {
        kind,
        name: shape.name,
        qualified_name: shape.qualified_name,
        span: span(template.unwrap_or(whole)),
        type_span: field("type"),
        is_indirect: shape.is_indirect,
        value,
        parameters: shape.parameters,
        template_parameters: template.and_then(|t| t.child_by_field_name("parameters")).map(span),
        scope,
        is_member,
    })
}

/// What a declarator says, from the outside in.
#[derive(Default)]
struct Shape {
    name: Span,
    qualified_name: Span,
    is_indirect: bool,
    value: Option<Span>,
    /// Set where the name is a function's, and not that of a pointer to one.
    parameters: Option<Span>,
}

impl Shape {
    fn of(mut node: Node) -> Option<Shape> {
        let mut shape = Shape::default();
        let mut outermost_name = None;
        loop {
            let field = |name| node.child_by_field_name(name);
            let last_child = || node.named_child(node.named_child_count().checked_sub(1)? as u32);
            node = match node.kind() {
                "identifier" | "field_identifier" | "type_identifier" | "primitive_type"
                | "operator_name" | "destructor_name" | "operator_cast" => {
                    let name = span(node);
                    let qualified_name = outermost_name.unwrap_or(name).to(name);
                    return (!name.is_empty()).then_some(Shape { name, qualified_name, ..shape });
                }
                "qualified_identifier" | "template_function" | "template_type" => {
                    outermost_name.get_or_insert(Span::at(node.start_byte()));
                    field("name")?
                }
                "init_declarator" => {
                    shape.value = field("value").map(span);
                    field("declarator")?
                }
                "function_declarator" => {
                    shape.parameters = field("parameters").map(span);
                    field("declarator")?
                }
                "pointer_declarator" | "array_declarator" => {
                    (shape.is_indirect, shape.parameters) = (true, None);
                    field("declarator")?
                }
                "reference_declarator" | "parenthesized_declarator" => last_child()?,
                "attributed_declarator" => node.named_child(0)?,
                _ => return None,
            };
        }
    }
}

/// Where the name can be used unqualified (`None` for the rest of the file), and whether that is
/// the body of a class.
fn scope(kind: DeclarationKind, whole: Node) -> (Option<Span>, bool) {
    let mut ancestors = std::iter::successors(whole.parent(), Node::parent);
    let found = ancestors.find(|ancestor| match ancestor.kind() {
        "compound_statement"
        | "field_declaration_list"
        | "for_statement"
        | "if_statement"
        | "while_statement"
        | "lambda_expression"
        | "catch_clause" => true,
        "function_definition"
        | "declaration"
        | "field_declaration"
        | "type_definition"
        | "template_declaration" => kind == DeclarationKind::Parameter,
        "enum_specifier" => {
            ancestor.child(1).is_some_and(|key| matches!(key.kind(), "class" | "struct"))
        }
        _ => false,
    });
    let found = if whole.kind() == "for_range_loop" { Some(whole) } else { found };
    (found.map(span), found.is_some_and(|scope| scope.kind() == "field_declaration_list"))
}

fn span(node: Node) -> Span {
    Span::new(node.start_byte(), node.end_byte())
}
