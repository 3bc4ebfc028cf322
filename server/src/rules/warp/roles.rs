//! Follows the thread index through locals, macros, parameters and small functions.

use std::cell::Cell;
use std::ops::BitOr;

use super::operands;
use super::operations::Kind;
use crate::rules::Context;
use crate::syntax::{DeclarationKind, Run, Token};

/// How many names and brackets one question may look into.
const MOST_STEPS: usize = 96;

/// What an expression is made of. A value that is loaded from memory is made of nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Roles(u8);

impl Roles {
    pub const NONE: Roles = Roles(0);
    /// The thread's index in its block or grid.
    pub const THREAD: Roles = Roles(1);
    /// A number of threads.
    pub const COUNT: Roles = Roles(2);
    /// The real size of a wavefront.
    pub const SIZE: Roles = Roles(4);
    /// A lane, and the index of a warp, that were worked out with a fixed 32.
    pub const LANE_OF_32: Roles = Roles(8);
    pub const WARP_OF_32: Roles = Roles(16);
    /// The same, of the real wavefront.
    pub const LANE: Roles = Roles(32);
    pub const WARP: Roles = Roles(64);

    /// Whether it has any of these.
    pub fn has(self, any: Roles) -> bool {
        self.0 & any.0 != 0
    }
}

impl BitOr for Roles {
    type Output = Roles;

    fn bitor(self, other: Roles) -> Roles {
        Roles(self.0 | other.0)
    }
}

impl<'a> Context<'a> {
    pub(super) fn roles(&self, expression: Run<'a>) -> Roles {
        Search { context: self, steps: Cell::new(0) }.expression(expression)
    }

    /// What a name may stand for: a macro's bodies, a variable's first value, a parameter's
    /// arguments.
    pub(super) fn origins(&self, name: Token<'a>) -> Vec<Run<'a>> {
        let bodies = self.macro_bodies(name);
        let declared = bodies.is_empty().then(|| self.declaration_of(name)).flatten();
        let Some((source, found)) = declared.filter(|(_, found)| !found.is_indirect) else {
            return bodies;
        };
        match (found.kind, found.value) {
            (DeclarationKind::Parameter, _) => {
                self.arguments_for(source, &found).unwrap_or_default()
            }
            (DeclarationKind::Function | DeclarationKind::Type, _) => Vec::new(),
            (_, Some(value)) => vec![source.tokens_in(value)],
            (_, None) => {
                let uses = source.occurrences_in(name.text(), found.scope.unwrap_or_default());
                Vec::from_iter(uses.filter_map(|at| operands::right(at.followed_by("=")?)).next())
            }
        }
    }
}

struct Search<'c, 'a> {
    context: &'c Context<'a>,
    steps: Cell<usize>,
}

impl<'a> Search<'_, 'a> {
    fn expression(&self, expression: Run<'a>) -> Roles {
        if self.steps.replace(self.steps.get() + 1) >= MOST_STEPS {
            return Roles::NONE;
        }
        let (mut earlier_terms, mut term) = (Roles::NONE, Roles::NONE);
        let mut done_until = 0;
        for token in expression.outermost() {
            match token.text() {
                _ if token.span().start < done_until => {}
                "+" | "-" => earlier_terms = earlier_terms | std::mem::take(&mut term),
                // What came before was a condition.
                "?" => (earlier_terms, term) = (Roles::NONE, Roles::NONE),
                "%" | "/" | "&" | ">>" => {
                    let Some(divisor) = operands::right(token) else { continue };
                    if token.is_any(&["&", ">>"]) {
                        term = term | std::mem::take(&mut earlier_terms);
                    }
                    term = self.divided(term, token, divisor);
                    done_until = divisor.span().end;
                }
                _ => term = term | self.operand(token),
            }
        }
        earlier_terms | term
    }

    fn divided(&self, dividend: Roles, operator: Token<'a>, divisor: Run<'a>) -> Roles {
        let is_remainder = operator.is_any(&["%", "&"]);
        if !dividend.has(Roles::THREAD) {
            return Roles::NONE;
        }
        if self.expression(divisor) == Roles::SIZE {
            return if is_remainder { Roles::LANE } else { Roles::WARP };
        }
        match (operator.text(), self.context.constant(divisor).map(|constant| constant.value)) {
            ("%", Some(32)) | ("&", Some(31)) => Roles::LANE_OF_32,
            ("/", Some(32)) | (">>", Some(5)) => Roles::WARP_OF_32,
            _ => Roles::NONE,
        }
    }

    fn operand(&self, token: Token<'a>) -> Roles {
        if token.is("(") {
            let callee = token.previous().filter(|name| name.is_identifier());
            let passes = callee.is_none_or(|name| name.is_any(&["int", "unsigned", "return"]));
            return token.inside().filter(|_| passes).map_or(Roles::NONE, |at| self.expression(at));
        }
        match token.text() {
            _ if !token.is_identifier() => return Roles::NONE,
            "threadIdx" | "hipThreadIdx_x" | "thread_rank" => return Roles::THREAD,
            "blockDim" | "hipBlockDim_x" => return Roles::COUNT,
            _ => {}
        }
        if let Some(operation) = self.context.warp_operation_at(token) {
            return match operation.kind {
                _ if self.context.is_held_to_32(operation) => Roles::NONE,
                Kind::Size | Kind::Property => Roles::SIZE,
                Kind::LaneId => Roles::LANE,
                _ => Roles::NONE,
            };
        }
        let origins = match token.next_text() {
            _ if token.is_member() => Vec::new(),
            "[" | "." | "->" => Vec::new(),
            "(" if token.call().is_some_and(|call| call.arguments.is_empty()) => {
                self.results(token)
            }
            "(" => Vec::new(),
            _ => self.context.origins(token),
        };
        origins.into_iter().fold(Roles::NONE, |roles, origin| roles | self.expression(origin))
    }

    /// What a function or a macro without parameters gives, if it is one expression.
    fn results(&self, name: Token<'a>) -> Vec<Run<'a>> {
        let all = self.context.files().flat_map(|file| file.source.occurrences(name.text()));
        let results = all.filter_map(|name| {
            let close = name.followed_by("(")?.followed_by(")")?;
            if name.previous_text() == "define" {
                return Some(name.source().macro_at(name.span().start)?.body);
            }
            operands::right(close.followed_by("{")?.followed_by("return")?)
        });
        results.collect()
    }
}
