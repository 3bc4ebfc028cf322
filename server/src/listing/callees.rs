//! The functions that a kernel calls out of line, and that its figures leave out.
//!
//! ptxas puts a callee inside each kernel and counts it there, unless the code is relocatable. Then
//! the linker gives the kernel its callees' registers. clang counts a callee's registers and stack in
//! the kernel's, and not its spills.

use rustc_hash::FxHashMap;

use super::{Isa, Kernel};

/// The driver supplies these, and ptxas allows for them.
const SYSTEM_CALLS: [&str; 3] = ["vprintf", "malloc", "free"];

const UNNAMED: &str = "a function";

impl Kernel {
    /// One line that says what the figures leave out, if they leave out anything.
    pub(crate) fn describe_callees(&self) -> Option<String> {
        let callees = self.callees();
        let name = self.readable(callees.first()?);
        let others = match callees.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let lacking = match self.target.isa() {
            Isa::Sass => "spills, and its registers until the device link",
            _ => "spills",
        };
        Some(format!("calls {name}{others} out of line; the figures lack a callee's {lacking}"))
    }

    /// As [`super::Resources::describe_spills`], but it does not vouch for callees.
    pub(crate) fn describe_spills(&self) -> Option<String> {
        let own = self.resources.describe_spills()?;
        Some(if self.has_uncounted_spills() { format!("{own} outside calls") } else { own })
    }

    pub(crate) fn has_uncounted_spills(&self) -> bool {
        !self.callees().is_empty()
    }

    /// Whether the occupancy of code that is not linked yet is only an upper bound.
    pub(crate) fn has_uncounted_registers(&self) -> bool {
        self.target.isa() == Isa::Sass && !self.callees().is_empty()
    }

    /// Their symbols. The compilers' own routines start with two underscores, and are small.
    fn callees(&self) -> Vec<&str> {
        // GCN first puts a callee's address into a pair of registers.
        let (mut addresses, mut symbols) = (FxHashMap::default(), Vec::new());
        for text in self.instructions.iter().map(|instruction| &*instruction.text) {
            if let Some(operands) = text.strip_prefix("s_add_u32 s") {
                let address = operands.split_once("@rel32@lo").and_then(|it| it.0.rsplit_once(' '));
                addresses.extend(operands.split(',').next().zip(address.map(|it| it.1)));
            } else if text.starts_with("s_swap") {
                let register = text.rsplit_once("s[").and_then(|it| it.1.split(':').next());
                symbols.push(register.and_then(|it| addresses.get(it).copied()).unwrap_or(UNNAMED));
            } else if text.ends_with(')') && text.contains("CALL.ABS") {
                symbols.extend(text.split_once("`(").and_then(|it| it.1.split(['$', ')']).next()));
            }
        }
        symbols.retain(|it| !it.is_empty() && !it.starts_with("__") && !SYSTEM_CALLS.contains(it));
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }
}
