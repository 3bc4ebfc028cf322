//! Reads a Makefile into its statements.

use makefile_lossless::{
    Include, Makefile, MakefileVariant, Rule, SyntaxKind, TextRange, VariableDefinition,
};
use rowan::ast::AstNode;

use crate::build_file::removal::Chain;
use crate::build_file::{provenance, toolkit};
use crate::text::Span;

type Node = rowan::SyntaxNode<makefile_lossless::Lang>;

#[derive(Debug)]
pub(super) struct Statement<'a> {
    pub role: Role<'a>,
    /// The part that is translated.
    pub body: Span,
    /// Its whole lines, less the last line end.
    pub lines: Span,
    pub is_conditional: bool,
    /// Whether a conditional around it chooses between the vendors.
    pub is_guarded: bool,
    /// The same in a ported file, where most branches have words of HIP.
    pub is_for_one_vendor: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Role<'a> {
    Assignment {
        name: &'a str,
        appends: bool,
    },
    /// The body of a `define`, which most often holds rules or commands.
    Definition {
        name: &'a str,
    },
    /// With the head of its rule.
    Recipe {
        head: &'a str,
    },
    Condition,
    Include,
    /// A line of function calls, such as `$(eval …)`.
    Calls,
    /// What the grammar could not read.
    Unreadable,
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let root = Makefile::parse_with_variant(text, MakefileVariant::GNUMake).syntax_node();
    let mut statements = Vec::new();
    let mut pending = vec![(root, false, false, false)];
    let mut head = "";
    while let Some((node, is_conditional, is_guarded, is_for_one_vendor)) = pending.pop() {
        let whole = span(node.text_range());
        if let Some(rule) = Rule::cast(node.clone()) {
            let end = rule.prerequisite_list_range().map_or(whole.start, |list| span(list).end);
            head = &text[whole.start..end.max(line_end(text, whole.start))];
        }
        if let Some((role, body)) = role(text, &node, head) {
            let lines = Span::new(line_start(text, whole.start), without_line_end(text, whole));
            let body = Span::new(body.start.min(lines.end), body.end.min(lines.end));
            statements.push(Statement {
                role,
                body,
                lines,
                is_conditional,
                is_guarded,
                is_for_one_vendor,
            });
            continue;
        }
        let is_test = node.kind() == SyntaxKind::CONDITIONAL;
        let tests_cuda = || toolkit::mentions_cuda(&text[whole.start..line_end(text, whole.start)]);
        let is_guarded =
            is_guarded || is_test && (tests_cuda() || toolkit::mentions_hip(&text[whole]));
        let children: Vec<Node> = node.children().collect();
        let parts = children.iter().filter(|_| is_test).map(|child| {
            let is_test =
                matches!(child.kind(), SyntaxKind::CONDITIONAL_IF | SyntaxKind::CONDITIONAL_ELSE);
            (span(child.text_range()), is_test)
        });
        let branches = provenance::branches_for_one_vendor(text, parts);
        pending.extend(children.into_iter().rev().map(|child| {
            let is_inside = branches.iter().any(|it| it.covers(span(child.text_range())));
            (child, is_conditional || is_test, is_guarded, is_for_one_vendor || is_inside)
        }));
    }
    statements
}

/// Each conditional of a file, the inner ones first.
pub(super) fn chains(text: &str) -> Vec<Chain> {
    let root = Makefile::parse_with_variant(text, MakefileVariant::GNUMake).syntax_node();
    let conditionals = root.descendants().filter(|node| node.kind() == SyntaxKind::CONDITIONAL);
    let chains = conditionals.filter_map(|conditional| {
        let kinds = [
            SyntaxKind::CONDITIONAL_IF,
            SyntaxKind::CONDITIONAL_ELSE,
            SyntaxKind::CONDITIONAL_ENDIF,
        ];
        let nodes =
            Vec::from_iter(conditional.children().filter(|child| kinds.contains(&child.kind())));
        nodes.last().filter(|last| last.kind() == SyntaxKind::CONDITIONAL_ENDIF)?;
        let tests = nodes.iter().map(|node| span(node.text_range()));
        let tests =
            Vec::from_iter(tests.map(|test| Span::new(test.start, without_line_end(text, test))));
        let [first, .., last] = tests[..] else { return None };
        let bodies =
            tests.windows(2).map(|pair| Span::new(pair[0].end, pair[1].start.max(pair[0].end)));
        let has_else = text[tests[tests.len() - 2]].split('#').next()?.trim() == "else";
        Some(Chain { whole: first.to(last), bodies: bodies.collect(), has_else })
    });
    let mut chains = Vec::from_iter(chains);
    chains.reverse();
    chains
}

fn role<'a>(text: &'a str, node: &Node, head: &'a str) -> Option<(Role<'a>, Span)> {
    let whole = span(node.text_range());
    let comment = node.children_with_tokens().find(|child| child.kind() == SyntaxKind::COMMENT);
    let code = Span::new(whole.start, comment.map_or(whole.end, |it| span(it.text_range()).start));
    Some(match node.kind() {
        SyntaxKind::VARIABLE => {
            let variable = VariableDefinition::cast(node.clone())?;
            let name = variable.name_range().map_or("", |name| &text[span(name)]);
            let appends = variable.assignment_operator().is_some_and(|operator| operator == "+=");
            let role = match variable.is_define() {
                true => Role::Definition { name },
                false => Role::Assignment { name, appends },
            };
            (role, variable.value_range().map_or(Span::at(whole.start), span))
        }
        SyntaxKind::RECIPE => (Role::Recipe { head }, whole),
        SyntaxKind::CONDITIONAL_IF | SyntaxKind::CONDITIONAL_ELSE => (Role::Condition, code),
        SyntaxKind::INCLUDE => (Role::Include, span(Include::cast(node.clone())?.path_range()?)),
        SyntaxKind::EXPRESSION_STATEMENT => (Role::Calls, code),
        SyntaxKind::ERROR => (Role::Unreadable, whole),
        _ => return None,
    })
}

fn span(range: TextRange) -> Span {
    Span::new(range.start().into(), range.end().into())
}

/// The start of the logical line, which may go on over several.
fn line_start(text: &str, offset: usize) -> usize {
    let mut starts = text[..offset].rmatch_indices('\n');
    let start = starts.find(|&(at, _)| !text[..at].trim_end_matches('\r').ends_with('\\'));
    start.map_or(0, |(at, _)| at + 1)
}

fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |end| offset + end)
}

fn without_line_end(text: &str, span: Span) -> usize {
    let line = text[span].strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
    line.map_or_else(|| line_end(text, span.end), |line| span.start + line.len())
}
