//! The parts of an instruction's text.

use crate::listing::Instruction;

impl Instruction {
    /// The opcode without its modifiers: `LDG` for `LDG.E.64`.
    pub(super) fn mnemonic(&self) -> &str {
        self.opcode().split('.').next().unwrap_or_default()
    }

    pub(super) fn has_modifier(&self, modifier: &str) -> bool {
        self.opcode().split('.').skip(1).any(|each| each == modifier)
    }

    /// Whether a predicate decides if it runs.
    pub(super) fn is_guarded(&self) -> bool {
        self.text.starts_with('@') && !self.text.starts_with("@PT ")
    }

    /// All that follows the opcode.
    pub(super) fn operand_text(&self) -> &str {
        let opcode = self.opcode();
        self.text.split_once(opcode).map_or("", |(_, rest)| rest.trim_start())
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = &str> {
        self.operand_text().split(',').map(str::trim).filter(|operand| !operand.is_empty())
    }

    /// The words of the operands that can be labels or symbols.
    pub(super) fn symbols(&self) -> impl Iterator<Item = &str> {
        let words = self.operand_text().split([' ', ',', '(', ')', '-', '`', '"', '=']);
        words.filter(|word| !word.is_empty())
    }
}
