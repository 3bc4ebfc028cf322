//! Joins the translated instructions into lines, and puts the operands in the places of their marks.

use super::registers::{Bound, Registers, Role, local_name, mark};

/// A line of C++.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Line {
    /// With its semicolon.
    pub code: String,
    /// The instruction that it stands for, if any.
    pub original: String,
}

/// A translated instruction, or a label.
#[derive(Default)]
pub(super) struct Entry {
    pub guard: Option<String>,
    /// Without their semicolons.
    pub statements: Vec<String>,
    pub original: String,
    pub touches_memory: bool,
}

impl Entry {
    pub fn label(name: &str) -> Entry {
        Entry { statements: vec![format!("{}:", local_name(name))], ..Entry::default() }
    }
}

impl Line {
    pub fn plain(code: String) -> Line {
        Line { code, original: String::new() }
    }

    /// Whether it is one expression and its semicolon, and so needs no braces anywhere.
    pub fn is_expression(&self) -> bool {
        self.code.matches(';').count() == 1 && !self.code.starts_with("if (")
    }
}

pub(super) fn lines(entries: Vec<Entry>, registers: &Registers, labels: &[&str]) -> Vec<Line> {
    let mut lines = Vec::new();
    // A label is local to its block only if it is declared, and a function may have the block twice.
    if !labels.is_empty() {
        let names = Vec::from_iter(labels.iter().map(|name| local_name(name)));
        lines.push(Line::plain(format!("__label__ {};", names.join(", "))));
    }
    let mut spellings = Vec::new();
    for (index, bound) in registers.operands.iter().enumerate() {
        let (name, expression) = (format!("ptx_{index}"), &bound.operand.expression);
        if must_be_evaluated_first(index, &entries, registers, !labels.is_empty()) {
            let declared = if bound.role == Role::Output { "auto&" } else { "const auto" };
            lines.push(Line::plain(format!("{declared} {name} = {expression};")));
            spellings.push((name, true));
        } else {
            spellings.push((expression.clone(), bound.operand.is_tight));
        }
    }
    lines.extend(declarations(&entries, registers));
    let (is_alone, unread) = (entries.len() == 1, unread_registers(&entries, registers));
    for entry in entries {
        let code = |text: &String| with_operands(&format!("{text};"), &spellings);
        let mut codes = Vec::from_iter(entry.statements.iter().map(code));
        if codes.len() > 1 && (entry.guard.is_some() || !is_alone) {
            codes = vec![format!("{{ {} }}", codes.join(" "))];
        }
        let guard = entry.guard.map(|guard| with_operands(&format!("if ({guard}) "), &spellings));
        let mut original = entry.original;
        lines.extend(codes.into_iter().map(|code| Line {
            code: format!("{}{code}", guard.as_deref().unwrap_or_default()),
            original: std::mem::take(&mut original),
        }));
    }
    lines.extend(unread.into_iter().map(|name| Line::plain(format!("(void){name};"))));
    lines
}

/// The registers that only take a result, of which a compiler would warn.
fn unread_registers<'a>(entries: &[Entry], registers: &'a Registers) -> Vec<&'a str> {
    let is_unread = |name: &&str| {
        let writes = entries.iter().flat_map(|entry| &entry.statements);
        let writes = writes.filter(|it| it.split_once(" = ").is_some_and(|(to, _)| to == *name));
        let writes = writes.count();
        writes > 0 && words(entries).filter(|word| word == name).count() == writes
    };
    registers.locals.iter().map(|(name, _)| &**name).filter(is_unread).collect()
}

fn words(entries: &[Entry]) -> impl Iterator<Item = &str> {
    let code = entries.iter().flat_map(|entry| entry.guard.iter().chain(&entry.statements));
    code.flat_map(|text| {
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
    })
}

/// An `asm` statement evaluates each operand once, and all before its first instruction.
fn must_be_evaluated_first(
    index: usize,
    entries: &[Entry],
    registers: &Registers,
    has_jumps: bool,
) -> bool {
    let Bound { operand, role, .. } = registers.operands[index];
    let is_output = |other: &usize| registers.operands[*other].role == Role::Output;
    let outputs = Vec::from_iter((0..registers.operands.len()).filter(is_output).map(mark));
    let (mut uses, mut is_guarded, mut may_be_stale) = (0, has_jumps, false);
    let mut has_changed = has_jumps;
    for entry in entries {
        uses += entry.guard.iter().filter(|guard| guard.contains(mark(index))).count();
        for statement in &entry.statements {
            let count = statement.matches(mark(index)).count();
            uses += count;
            is_guarded |=
                count > 0 && (entry.guard.is_some() || statement.contains(['?', '&', '|']));
            may_be_stale |= count > 0 && has_changed;
            has_changed |= entry.touches_memory || statement.contains(&outputs[..]);
        }
    }
    let is_literal = operand.is_tight && operand.expression.starts_with(char::is_numeric);
    match role {
        Role::Immediate => false,
        _ if is_literal => false,
        _ if !operand.is_pure && (uses != 1 || is_guarded) => true,
        Role::Output => false,
        Role::Input => may_be_stale,
    }
}

/// One line for each type. PTX lets a guarded instruction leave a register unset, which C++ does not.
fn declarations(entries: &[Entry], registers: &Registers) -> Vec<Line> {
    let words = Vec::from_iter(words(entries));
    let mut by_type: Vec<(&str, Vec<String>)> = Vec::new();
    for (name, of_type) in registers.locals.iter().filter(|(name, _)| words.contains(&&**name)) {
        let spelling = of_type.spelling();
        let declarator = format!("{name} = {}", if spelling == "bool" { "false" } else { "0" });
        match by_type.iter_mut().find(|(other, _)| *other == spelling) {
            Some((_, all)) => all.push(declarator),
            None => by_type.push((spelling, vec![declarator])),
        }
    }
    let line = |(spelling, all): (&str, Vec<String>)| format!("{spelling} {};", all.join(", "));
    by_type.into_iter().map(line).map(Line::plain).collect()
}

/// An operand gets brackets unless it is tight, a whole argument, or the whole right side.
fn with_operands(code: &str, spellings: &[(String, bool)]) -> String {
    let mut text = String::new();
    for (offset, letter) in code.char_indices() {
        let index = (letter as usize).wrapping_sub(mark(0) as usize);
        let Some((spelling, is_tight)) = spellings.get(index) else {
            text.push(letter);
            continue;
        };
        let is_whole = ["(", "{", ", ", " = "].iter().any(|before| text.ends_with(before))
            && code[offset + letter.len_utf8()..].starts_with([',', ')', '}', ';']);
        match *is_tight || is_whole {
            true => text.push_str(spelling),
            false => text.extend(["(", spelling, ")"]),
        }
    }
    text
}
