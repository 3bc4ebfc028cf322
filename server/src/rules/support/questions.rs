//! What several rules about run-time faults ask of a context.

use crate::listing::{AmdGpu, Target};
use crate::rules::Context;
use crate::syntax::{Call, Token};

impl<'a> Context<'a> {
    /// The uses of any of these names, in order.
    pub(in crate::rules) fn uses_of(&self, names: &[&str]) -> Vec<Token<'a>> {
        let mut uses: Vec<Token> = names.iter().flat_map(|name| self.uses(name)).collect();
        uses.sort_by_key(|token| token.span());
        uses
    }

    /// The calls of any of these functions, in order.
    pub(in crate::rules) fn calls_of(&self, names: &[&str]) -> Vec<Call<'a>> {
        let is_call = |name: &Token| {
            name.is_in_function() || name.in_directive() && name.previous_text() != "define"
        };
        self.uses_of(names).into_iter().filter(is_call).filter_map(Token::call).collect()
    }

    /// Whether the project names an AMD GPU that passes the test.
    pub(in crate::rules) fn builds_for(&self, test: impl Fn(&AmdGpu) -> bool) -> bool {
        self.gpus.iter().filter_map(Target::amd_gpu).any(test)
    }

    /// The same, or the project names none, or one that cuhip does not know.
    pub(in crate::rules) fn may_run_on(&self, test: impl Fn(&AmdGpu) -> bool) -> bool {
        self.gpus.is_empty() || self.gpus.iter().any(|gpu| gpu.amd_gpu().is_none_or(&test))
    }

    /// Whether the place is in a branch that someone wrote for AMD, knowing its ways.
    pub(in crate::rules) fn is_for_amd_only(&self, offset: usize) -> bool {
        self.configuration.is_written_for_amd(self.source, offset)
    }
}
