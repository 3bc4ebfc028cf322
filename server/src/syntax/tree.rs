//! Parses one item's outline with tree-sitter, and reads its declarations with the queries.

use std::cell::RefCell;
use std::num::NonZeroU16;
use std::sync::LazyLock;

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use super::captures::{Captured, captures};
use super::outline::Outline;
use super::{Declaration, DeclarationKind};
use crate::text::{Span, changed_range};

/// The numbers of the grammar's fields. To ask by name is a search through all their names.
struct Fields {
    body: NonZeroU16,
    declarator: NonZeroU16,
    default_value: NonZeroU16,
    name: NonZeroU16,
    parameters: NonZeroU16,
    r#type: NonZeroU16,
    value: NonZeroU16,
}

static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    let grammar = tree_sitter::Language::from(tree_sitter_cpp::LANGUAGE);
    let id = |name| grammar.field_id_for_name(name).expect("the grammar has the field");
    Fields {
        body: id("body"),
        declarator: id("declarator"),
        default_value: id("default_value"),
        name: id("name"),
        parameters: id("parameters"),
        r#type: id("type"),
        value: id("value"),
    }
});

thread_local! {
    static PARSER: RefCell<Parser> = {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar fits");
        RefCell::new(parser)
    };
}

#[derive(Debug)]
pub(super) struct Parsed {
    pub outline: Outline,
    /// Only an item that is being edited keeps it, as it takes fifty times the memory of the text.
    tree: Option<Tree>,
    /// In the order of their names.
    pub declarations: Vec<Declaration>,
    /// Indices of those, with the ones of a name together and in order.
    by_name: Vec<u32>,
    pub functions: Vec<Declaration>,
}

impl Parsed {
    /// `text` is the item's.
    pub fn new(outline: Outline, text: &str, earlier: Option<&Parsed>) -> Parsed {
        // Error recovery depends on the old tree, so only a clean result may come from one:
        // otherwise the same text could give other facts after edits than when opened.
        let reused = earlier.and_then(|earlier| earlier.edited_tree(&outline.text));
        let reused = reused.and_then(|old| parse(&outline.text, Some(&old)));
        let tree = reused.filter(is_clean).or_else(|| parse(&outline.text, None));
        let declarations: Vec<_> =
            tree.as_ref().map(|tree| declarations(tree, &outline)).unwrap_or_default();
        let mut by_name = Vec::from_iter(0..declarations.len() as u32);
        by_name.sort_by_key(|&index| name_in(text, &declarations[index as usize]));
        let functions = declarations
            .iter()
            .filter(|it| it.kind == DeclarationKind::Function)
            .copied()
            .collect();
        let tree = tree.filter(|tree| earlier.is_some() && is_clean(tree));
        Parsed { outline, tree, declarations, by_name, functions }
    }

    /// The declarations of a name, in order, for [`Parsed::at`]. `text` is the item's.
    pub fn named(&self, name: &str, text: &str) -> &[u32] {
        let name_at = |index| name_in(text, self.at(index));
        let first = self.by_name.partition_point(|&index| name_at(index) < name.as_bytes());
        let rest = &self.by_name[first..];
        &rest[..rest.partition_point(|&index| name_at(index) == name.as_bytes())]
    }

    pub fn at(&self, index: u32) -> &Declaration {
        &self.declarations[index as usize]
    }

    fn edited_tree(&self, outline: &[u8]) -> Option<Tree> {
        let mut tree = self.tree.clone()?;
        let (old, new) = changed_range(&self.outline.text, outline);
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

fn name_in<'a>(text: &'a str, declaration: &Declaration) -> &'a [u8] {
    &text.as_bytes()[declaration.name.start..declaration.name.end]
}

fn parse(text: &[u8], old: Option<&Tree>) -> Option<Tree> {
    PARSER.with_borrow_mut(|parser| parser.parse(text, old))
}

fn is_clean(tree: &Tree) -> bool {
    !tree.root_node().has_error()
}

fn declarations(tree: &Tree, outline: &Outline) -> Vec<Declaration> {
    let (mut found, mut around, mut walk) = (Vec::new(), Vec::<Captured>::new(), tree.walk());
    for whole @ Captured { role, node } in captures(tree) {
        while around.pop_if(|outer| outer.node.end_byte() <= node.start_byte()).is_some() {}
        if !matches!(role, "block" | "members" | "template") {
            let names = node.children_by_field_id(FIELDS.declarator, &mut walk);
            let names = names.chain(field(node, FIELDS.name));
            let all = names.filter_map(|name| declaration(whole, name, &around));
            found.extend(all.map(|it| it.moved(|span| outline.in_item(span.start, span.end))));
        }
        around.push(whole);
    }
    found.sort_by_key(|declaration| declaration.name);
    found.shrink_to_fit();
    found
}

/// `around` has the outermost first.
fn declaration(whole: Captured, declarator: Node, around: &[Captured]) -> Option<Declaration> {
    let Captured { role, node } = whole;
    let shape = Shape::of(declarator)?;
    let part = |id| field(node, id).map(span);
    let kind = match role {
        "type" => DeclarationKind::Type,
        "record" => part(FIELDS.body).and(Some(DeclarationKind::Type))?,
        "parameter" => DeclarationKind::Parameter,
        "enumerator" => DeclarationKind::Enumerator,
        _ if shape.parameters.is_some() => DeclarationKind::Function,
        "field" => DeclarationKind::Field,
        "variable" => DeclarationKind::Variable,
        _ => return None,
    };
    let template = around.last().filter(|outer| outer.role == "template" && role != "parameter");
    let template = template.map(|outer| outer.node).filter(|&outer| node.parent() == Some(outer));
    let value = match role {
        "definition" | "type" | "record" => part(FIELDS.body),
        _ => shape.value.or_else(|| part(FIELDS.default_value)).or_else(|| part(FIELDS.value)),
    };
    let scope = match node.kind() {
        "for_range_loop" => Some(whole),
        _ => around.iter().rev().copied().find(|outer| outer.is_scope_of(kind)),
    };
    Some(Declaration {
        kind,
        name: shape.name,
        qualified_name: shape.qualified_name,
        span: span(template.unwrap_or(node)),
        type_span: part(FIELDS.r#type),
        is_indirect: shape.is_indirect,
        value,
        parameters: shape.parameters,
        template_parameters: template.and_then(|it| field(it, FIELDS.parameters)).map(span),
        scope: scope.map(|scope| span(scope.node)),
        is_member: scope.is_some_and(|scope| scope.role == "members"),
    })
}

impl Captured<'_> {
    /// Whether such a name, if it is declared inside this node, can be used unqualified only there.
    fn is_scope_of(self, kind: DeclarationKind) -> bool {
        match (self.role, self.node.kind()) {
            ("block" | "members", _) => true,
            (_, "enum_specifier") => {
                self.node.child(1).is_some_and(|key| matches!(key.kind(), "class" | "struct"))
            }
            ("definition" | "field" | "template", _) | (_, "declaration" | "type_definition") => {
                kind == DeclarationKind::Parameter
            }
            _ => false,
        }
    }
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
                    field(node, FIELDS.name)?
                }
                "init_declarator" => {
                    shape.value = field(node, FIELDS.value).map(span);
                    field(node, FIELDS.declarator)?
                }
                "function_declarator" => {
                    shape.parameters = field(node, FIELDS.parameters).map(span);
                    field(node, FIELDS.declarator)?
                }
                "pointer_declarator" | "array_declarator" => {
                    (shape.is_indirect, shape.parameters) = (true, None);
                    field(node, FIELDS.declarator)?
                }
                "reference_declarator" | "parenthesized_declarator" => last_child()?,
                "attributed_declarator" => node.named_child(0)?,
                _ => return None,
            };
        }
    }
}

fn field(node: Node<'_>, id: NonZeroU16) -> Option<Node<'_>> {
    node.child_by_field_id(id.get())
}

fn span(node: Node) -> Span {
    Span::new(node.start_byte(), node.end_byte())
}
