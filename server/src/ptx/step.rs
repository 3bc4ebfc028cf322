//! One instruction while it is translated.

use super::Type;
use super::block::Entry;
use super::parse::{Argument, Instruction};
use super::registers::Registers;

/// The variable that holds an instruction's result until its parts go to their registers.
const TEMPORARY: &str = "ptx_";

pub(super) struct Step<'a> {
    pub opcode: &'a str,
    pub arguments: &'a [Argument<'a>],
    pub registers: &'a Registers<'a>,
    pub labels: &'a [&'a str],
    pub reads_carry: bool,
    pub sets_carry: bool,
    pub needs_32_lanes: bool,
    /// Whether it may change what a C++ expression gives, other than through its results.
    pub touches_memory: bool,
    /// Those that nothing has taken yet. To pass over one would be a guess.
    modifiers: Vec<&'a str>,
    statements: Vec<String>,
    instruction: &'a Instruction<'a>,
}

impl<'a> Step<'a> {
    pub fn new(
        instruction: &'a Instruction<'a>,
        registers: &'a Registers<'a>,
        labels: &'a [&'a str],
    ) -> Step<'a> {
        let mut parts = instruction.name.split('.');
        Step {
            opcode: parts.next().unwrap_or_default(),
            arguments: &instruction.arguments,
            registers,
            labels,
            reads_carry: false,
            sets_carry: false,
            needs_32_lanes: false,
            touches_memory: false,
            modifiers: parts.collect(),
            statements: Vec::new(),
            instruction,
        }
    }

    /// `None` if a modifier is left.
    pub fn finish(self) -> Option<Entry> {
        let guard = match &self.instruction.guard {
            Some(guard) => Some(self.read(guard, Type::Predicate)?),
            None => None,
        };
        let words = Vec::from_iter(self.instruction.text.split_whitespace());
        self.modifiers.is_empty().then(|| Entry {
            guard,
            statements: self.statements,
            original: words.join(" ").replace("%%", "%"),
            touches_memory: self.touches_memory,
        })
    }

    pub fn has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.modifiers.iter().any(|modifier| test(modifier))
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_any(&[modifier]).is_some()
    }

    pub fn take_any(&mut self, modifiers: &[&str]) -> Option<&'a str> {
        self.take_with(|modifier| modifiers.contains(&modifier).then_some(modifier))
    }

    /// Takes the first modifier of which `meaning` makes something.
    pub fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut all = self.modifiers.iter().enumerate();
        let (index, found) = all.find_map(|(index, it)| Some((index, meaning(it)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    pub fn take_type(&mut self) -> Option<Type> {
        self.take_with(Type::named)
    }

    /// Takes a type that is an integer in PTX too, as a 16-bit float is not.
    pub fn take_integer(&mut self) -> Option<Type> {
        self.take_with(|name| {
            Type::named(name).filter(|it| it.is_integer() && it.bits() <= 64 && !name.contains('f'))
        })
    }

    pub fn read(&self, argument: &Argument, wanted: Type) -> Option<String> {
        self.registers.read(argument, wanted)
    }

    pub fn pass(&self, argument: &Argument, wanted: Type) -> Option<String> {
        self.registers.pass(argument, wanted)
    }

    /// Reads all that follows the destination, if that is `N` arguments.
    pub fn sources<const N: usize>(&self, wanted: Type) -> Option<[String; N]> {
        let all = self.arguments.get(1..)?.iter().map(|argument| self.read(argument, wanted));
        all.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Gives the destination the result of a function, whose parameters have these types.
    pub fn call(&mut self, result: Type, function: &str, parameters: &[Type]) -> Option<()> {
        let sources = self.arguments.get(1..).filter(|all| all.len() == parameters.len())?;
        let passed = sources.iter().zip(parameters).map(|(it, wanted)| self.pass(it, *wanted));
        let passed = passed.collect::<Option<Vec<_>>>()?;
        self.result(result, &format!("{function}({})", passed.join(", ")))
    }

    /// Gives the destination a value of this type.
    pub fn result(&mut self, of_type: Type, value: &str) -> Option<()> {
        self.write(self.arguments.first()?, of_type, value)
    }

    pub fn write(&mut self, destination: &Argument, of_type: Type, value: &str) -> Option<()> {
        if *destination != Argument::Sink {
            self.statements.push(self.registers.assignment(destination, of_type, value)?);
        }
        Some(())
    }

    /// Keeps a value for the instruction's next statements, and gives its name.
    pub fn keep(&mut self, type_name: &str, value: &str) -> &'static str {
        self.statements.push(format!("const {type_name} {TEMPORARY} = {value}"));
        TEMPORARY
    }

    /// Adds a statement that is there for its effect.
    pub fn perform(&mut self, statement: impl Into<String>) -> Option<()> {
        self.touches_memory = true;
        self.statements.push(statement.into());
        Some(())
    }
}
