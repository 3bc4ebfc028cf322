//! Finds the nodes that the files in `queries/` capture.
//!
//! Their patterns only name kinds of nodes, so a table from kind to capture runs them. tree-sitter's
//! own engine would first go through all the states of the C++ grammar, which costs each start of the
//! program 10 ms and several megabytes.

use std::sync::LazyLock;

use tree_sitter::{Language, Node, Tree};

/// No node is looked for below this depth, which generated expressions far exceed.
const DEEPEST: usize = 256;

const QUERIES: &str = concat!(
    include_str!("../../../queries/functions.scm"),
    include_str!("../../../queries/declarations.scm"),
    include_str!("../../../queries/scopes.scm"),
);

/// The name of each kind's capture, by the kind's number.
static ROLES: LazyLock<Vec<Option<&str>>> = LazyLock::new(|| {
    let grammar = Language::from(tree_sitter_cpp::LANGUAGE);
    let (mut roles, mut kinds) = (vec![None; grammar.node_kind_count()], Vec::new());
    let code = QUERIES.lines().filter(|line| !line.starts_with(';'));
    for word in code.flat_map(|line| line.split([' ', '(', ')', '[', ']'])) {
        match word.strip_prefix('@') {
            Some(role) => {
                kinds.drain(..).for_each(|kind: u16| roles[usize::from(kind)] = Some(role))
            }
            None => kinds.extend((!word.is_empty()).then(|| grammar.id_for_node_kind(word, true))),
        }
    }
    roles
});

/// A node, with the name of its capture.
#[derive(Clone, Copy)]
pub(super) struct Captured<'tree> {
    pub role: &'static str,
    pub node: Node<'tree>,
}

/// Reads the queries ahead of the first file.
pub fn warm_up() {
    LazyLock::force(&ROLES);
}

/// A node comes before those inside it.
pub(super) fn captures(tree: &Tree) -> Vec<Captured<'_>> {
    let (mut found, mut cursor, mut depth) = (Vec::new(), tree.walk(), 0);
    loop {
        let node = cursor.node();
        let role = ROLES.get(usize::from(node.kind_id())).copied().flatten();
        found.extend(role.map(|role| Captured { role, node }));
        if depth < DEEPEST && node.named_child_count() > 0 && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
            depth -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use tree_sitter::{Parser, Query, QueryCursor, StreamingIterator};

    use super::*;

    #[test]
    fn the_table_captures_what_tree_sitters_own_engine_does() {
        let text = "template <int N = 1> struct S { enum class E { a }; union U { int b; }; class C {};
            using T = int; typedef int V; void f(int c) { for (int d : e) if (d) while (d) for (;;) {}
            try { auto g = [] {}; } catch (int h) {} } };";
        let (grammar, mut parser) = (Language::from(tree_sitter_cpp::LANGUAGE), Parser::new());
        parser.set_language(&grammar).unwrap();
        let (tree, query) =
            (parser.parse(text, None).unwrap(), Query::new(&grammar, QUERIES).unwrap());
        let (mut cursor, mut expected) = (QueryCursor::new(), Vec::new());
        cursor.captures(&query, tree.root_node(), text.as_bytes()).for_each(|(found, index)| {
            let capture = found.captures()[*index];
            expected.push((query.capture_names()[capture.index as usize], capture.node));
        });
        assert_eq!(Vec::from_iter(captures(&tree).iter().map(|it| (it.role, it.node))), expected);
        assert!(query.capture_names().iter().all(|name| expected.iter().any(|it| it.0 == *name)));
    }
}
