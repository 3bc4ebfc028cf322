//! Translates the PTX of an `asm` statement into C++.
//!
//! `parse` reads the string, `instructions` writes each instruction in terms of `registers`, and
//! `block` joins the results. The C++ calls pieces of the compatibility header by name. Nothing here
//! knows of tokens or files.

mod block;
mod instructions;
mod parse;
mod registers;
mod step;
mod types;

pub(crate) use block::Line;
pub(crate) use types::Type;

use block::Entry;
use parse::Statement;
use registers::Registers;
use step::Step;

/// The variable that holds the carry flag. Whoever places the lines declares it.
pub(crate) const CARRY: &str = "ptx_carry";

/// One of the C++ expressions behind the string of an `asm` statement.
#[derive(Debug, Clone, Default)]
pub(crate) struct Operand {
    /// Without its quotes, as in `=r`.
    pub constraint: String,
    pub expression: String,
    /// The expression's type, if it is known to be a number.
    pub known_type: Option<Type>,
    /// Whether it can stand beside any operator with no brackets.
    pub is_tight: bool,
    /// Whether it can be evaluated any number of times.
    pub is_pure: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Translation {
    pub lines: Vec<Line>,
    /// Whether it takes the carry flag from an earlier `asm` statement.
    pub reads_carry: bool,
    pub sets_carry: bool,
    /// Whether it numbers the lanes of a warp from 0 to 31.
    pub needs_32_lanes: bool,
}

/// Why PTX has no translation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The text is not whole PTX, or a constraint is not one of nvcc's.
    Unreadable,
    /// This instruction, with its modifiers, has none.
    Instruction(String),
}

/// `operands` has the outputs, then the inputs.
pub(crate) fn translate(code: &str, operands: &[Operand]) -> Result<Translation, Refusal> {
    let statements = parse::statements(code).ok_or(Refusal::Unreadable)?;
    let mut registers = Registers::new(operands).ok_or(Refusal::Unreadable)?;
    let labels = Vec::from_iter(statements.iter().filter_map(Statement::label));
    let mut entries = Vec::new();
    let (mut reads_carry, mut sets_carry, mut needs_32_lanes) = (false, false, false);
    for statement in &statements {
        match statement {
            Statement::Open => registers.open_scope(),
            Statement::Close => registers.close_scope().ok_or(Refusal::Unreadable)?,
            Statement::Registers(of_type, names) => registers.declare(*of_type, names),
            Statement::Label(name) => entries.push(Entry::label(name)),
            Statement::Instruction(instruction) => {
                let mut step = Step::new(instruction, &registers, &labels);
                let refusal = || Refusal::Instruction(instruction.name.to_owned());
                instructions::write(&mut step).ok_or_else(refusal)?;
                reads_carry |= step.reads_carry && !sets_carry;
                sets_carry |= step.sets_carry;
                needs_32_lanes |= step.needs_32_lanes;
                entries.push(step.finish().ok_or_else(refusal)?);
            }
        }
    }
    // With no instruction, the statement declares a register or a label for later ones.
    if !registers.is_outside_scopes() || statements.iter().all(|it| it.instruction().is_none()) {
        return Err(Refusal::Unreadable);
    }
    let lines = block::lines(entries, &registers, &labels);
    Ok(Translation { lines, reads_carry, sets_carry, needs_32_lanes })
}

/// The names of the instructions, with their modifiers, as far as a text that may be cut shows them.
pub(crate) fn instruction_names(code: &str) -> impl Iterator<Item = &str> {
    code.split(';').filter_map(|statement| {
        let mut words = statement.split([' ', '\t', '\n', '{', '}']);
        words.find(|word| !word.is_empty() && !word.starts_with('@') && !word.ends_with(':'))
    })
}

/// Whether an instruction shows that its code was written for warps of 32 lanes.
pub(crate) fn counts_lanes(instruction: &str) -> bool {
    instructions::COUNTING_LANES.contains(&instruction.split('.').next().unwrap_or_default())
}
