//! The values that a variable is given.

use std::rc::Rc;

use super::{ASSIGNMENTS, Semantics, Symbol, until};
use crate::syntax::{DeclarationKind, Run, Token};

/// How many of the writes before a use are looked at.
const MOST_WRITES: usize = 16;

/// What a variable may hold at one place.
#[derive(Default)]
pub(super) struct Values<'a> {
    /// Initialisers, arguments, and what stands behind an `=`.
    pub assigned: Vec<Run<'a>>,
    /// What stands behind a `+=` or its kin since then.
    pub updates: Vec<Run<'a>>,
}

impl<'a> Semantics<'a> {
    /// It goes back through the text to the last assignment that is sure to come before `place`.
    pub(super) fn values_at(
        &self,
        variable: Symbol<'a>,
        place: Token<'a>,
        most: usize,
    ) -> Values<'a> {
        let mut values = Values::default();
        if matches!(variable.kind(), DeclarationKind::Function | DeclarationKind::Type) {
            return values;
        }
        let writes = if variable.is_local() { self.writes(variable) } else { Rc::default() };
        let (earlier, later) =
            writes.split_at(writes.partition_point(|it| it.span() < place.span()));
        for &name in earlier.iter().rev().take(MOST_WRITES) {
            let Some(value) = assigned_value(name) else { continue };
            if value.span().covers(place.span()) {
                continue;
            }
            if name.next_text() != "=" {
                values.updates.push(value);
                continue;
            }
            values.assigned.push(value);
            if always_comes_before(name, place) {
                return values;
            }
        }
        match variable.kind() {
            DeclarationKind::Parameter => {
                values.assigned.extend(self.arguments_for(variable).iter().take(most));
            }
            _ => values.assigned.extend(variable.initialiser()),
        }
        // In a loop, the first assignment may stand below the use.
        if values.assigned.is_empty() {
            let next = later.first().filter(|name| name.next_text() == "=");
            values.assigned.extend(next.and_then(|&name| assigned_value(name)));
        }
        values
    }

    /// Whether the visible code leaves a variable, and its members, with their first values.
    pub(super) fn is_never_written(&self, variable: Symbol<'a>) -> bool {
        is_const(variable) || !variable.declaration.is_member && self.writes(variable).is_empty()
    }

    /// The uses that may change it. Those of a local are in order.
    fn writes(&self, variable: Symbol<'a>) -> Rc<[Token<'a>]> {
        self.memos.writes.get(variable.name, || match variable.is_local() {
            true => {
                let all = variable.namesakes();
                all.filter(|&name| is_written(name) && variable.is_meant_by(name)).collect()
            }
            false => {
                let all = self.occurrences(variable.name.text());
                all.filter(|&name| name != variable.name && is_written(name)).collect()
            }
        })
    }
}

pub(super) fn is_const(variable: Symbol) -> bool {
    variable.kind() == DeclarationKind::Enumerator
        || variable.has_specifier(&["const", "constexpr"])
}

fn is_written(name: Token) -> bool {
    let last = name.followed_by(".").and_then(Token::next).unwrap_or(name);
    ASSIGNMENTS.contains(&last.next_text())
        || name.previous().is_some_and(|sign| match sign.text() {
            "++" | "--" => true,
            "&" => matches!(sign.previous_text(), "(" | "," | "="),
            ">>" => sign.previous_text() == "cin",
            _ => false,
        })
}

fn assigned_value(name: Token<'_>) -> Option<Run<'_>> {
    let sign =
        name.next().filter(|sign| sign.is_any(ASSIGNMENTS) && !sign.is_any(&["++", "--"]))?;
    // `*p = …` leaves `p` as it is.
    (name.previous_text() != "*").then_some(until(sign.next()?, &[";", ","]))
}

/// Whether the assignment to this name is a statement of a block around `place`.
fn always_comes_before(name: Token, place: Token) -> bool {
    let starts_loop = name.preceded_by("(").filter(|open| open.previous_text() == "for");
    let first = starts_loop.and_then(Token::previous).unwrap_or(name);
    let block = first.enclosing().filter(|open| open.is("{")).and_then(Token::inside);
    matches!(first.previous_text(), ";" | "{" | "}")
        && block.is_some_and(|block| block.span().covers(place.span()))
        && name.source().branches_at(name.span().start).all(|(conditional, branch)| {
            conditional.branches[branch].body.contains(place.span().start)
        })
}
