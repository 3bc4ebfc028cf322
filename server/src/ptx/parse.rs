//! Reads the string of an `asm` statement, whose escapes are resolved and whose comments are gone.

use super::Type;

/// More than this many registers in one `.reg .b32 t<N>` are a mistake.
const MOST_NUMBERED_REGISTERS: usize = 256;

#[derive(Debug)]
pub(super) enum Statement<'a> {
    Open,
    Close,
    Registers(Type, Vec<String>),
    Label(&'a str),
    Instruction(Instruction<'a>),
}

#[derive(Debug)]
pub(super) struct Instruction<'a> {
    /// All of it but the semicolon.
    pub text: &'a str,
    pub guard: Option<Argument<'a>>,
    /// The opcode with its modifiers.
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Argument<'a> {
    /// `%2`.
    Operand(usize),
    /// A local or special register, or a label, without its percent signs.
    Name(&'a str),
    /// A literal, or arithmetic on integer literals.
    Constant(&'a str),
    /// `_`, for a result that is not wanted.
    Sink,
    Not(Box<Argument<'a>>),
    Vector(Vec<Argument<'a>>),
    /// `d|p`.
    Pair(Box<Argument<'a>>, Box<Argument<'a>>),
    /// `[base+offset]`. The base comes first.
    Address(Vec<Argument<'a>>),
}

impl<'a> Statement<'a> {
    pub fn label(&self) -> Option<&'a str> {
        if let Statement::Label(name) = self { Some(name) } else { None }
    }

    pub fn instruction(&self) -> Option<&Instruction<'a>> {
        if let Statement::Instruction(instruction) = self { Some(instruction) } else { None }
    }
}

impl<'a> Argument<'a> {
    /// The elements of a vector, or else the argument itself.
    pub fn elements(&self) -> &[Argument<'a>] {
        if let Argument::Vector(all) = self { all } else { std::slice::from_ref(self) }
    }

    /// The two sides of `d|p`, of which the second may be missing.
    pub fn sides(&self) -> (&Argument<'a>, Option<&Argument<'a>>) {
        if let Argument::Pair(first, second) = self { (first, Some(second)) } else { (self, None) }
    }
}

pub(super) fn statements(code: &str) -> Option<Vec<Statement<'_>>> {
    let mut all = Vec::new();
    let mut rest = code.trim();
    while !rest.is_empty() {
        let label = rest.split_once(':').filter(|(name, _)| is_name(name.trim_end()));
        let (statement, after) = match (rest.split_at_checked(1)?, label) {
            ((";", after), _) => (None, after),
            (("{", after), _) => (Some(Statement::Open), after),
            (("}", after), _) => (Some(Statement::Close), after),
            (_, Some((name, after))) => (Some(Statement::Label(name.trim_end())), after),
            _ => {
                let (text, after) = rest.split_once(';')?;
                (Some(statement(text.trim_end())?), after)
            }
        };
        all.extend(statement);
        rest = after.trim_start();
    }
    Some(all)
}

fn statement(text: &str) -> Option<Statement<'_>> {
    if let Some(declaration) = text.strip_prefix(".reg") {
        let (type_name, names) = first_word(declaration.trim_start().strip_prefix('.')?);
        let names: Option<Vec<_>> = names.split(',').map(declared_names).collect();
        return Some(Statement::Registers(Type::named(type_name)?, names?.concat()));
    }
    let (guard, rest) = match text.strip_prefix('@') {
        Some(guarded) => {
            let (guard, rest) = guarded.trim_start().split_once(char::is_whitespace)?;
            (Some(argument(guard)?), rest.trim_start())
        }
        None => (None, text),
    };
    let (name, arguments) = first_word(rest);
    Some(Statement::Instruction(Instruction { text, guard, name, arguments: list(arguments)? }))
}

fn first_word(text: &str) -> (&str, &str) {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || "_.:".contains(letter);
    text.split_at(text.find(|letter| !is_part(letter)).unwrap_or(text.len()))
}

/// `t<2>` declares `t0` and `t1`.
fn declared_names(text: &str) -> Option<Vec<String>> {
    let text = text.trim().trim_start_matches('%');
    let Some((stem, count)) = text.split_once('<') else {
        return is_name(text).then(|| vec![text.to_owned()]);
    };
    let count: usize = count.strip_suffix('>')?.trim().parse().ok()?;
    (is_name(stem) && count <= MOST_NUMBERED_REGISTERS)
        .then(|| (0..count).map(|number| format!("{stem}{number}")).collect())
}

fn list(text: &str) -> Option<Vec<Argument<'_>>> {
    if text.trim().is_empty() {
        return Some(Vec::new());
    }
    let mut depth = 0;
    let parts = text.split(|letter| {
        depth += i32::from("{[".contains(letter)) - i32::from("}]".contains(letter));
        depth == 0 && letter == ','
    });
    parts.map(argument).collect()
}

fn argument(text: &str) -> Option<Argument<'_>> {
    let text = text.trim();
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some(elements) = inside('{', '}') {
        return elements.split(',').map(scalar).collect::<Option<_>>().map(Argument::Vector);
    }
    if let Some(sum) = inside('[', ']') {
        return sum.split('+').map(scalar).collect::<Option<_>>().map(Argument::Address);
    }
    if let Some(predicate) = text.strip_prefix('!') {
        return Some(Argument::Not(scalar(predicate)?.into()));
    }
    scalar(text).or_else(|| {
        let (first, second) = text.split_once('|')?;
        Some(Argument::Pair(scalar(first)?.into(), scalar(second)?.into()))
    })
}

fn scalar(text: &str) -> Option<Argument<'_>> {
    let text = text.trim();
    if let Some(number) = text.strip_prefix('%').and_then(|number| number.parse().ok()) {
        return Some(Argument::Operand(number));
    }
    let name = text.trim_start_matches('%');
    if name.split('.').all(is_name) {
        return Some(if name == "_" { Argument::Sink } else { Argument::Name(name) });
    }
    let mut words = text.split(|letter| " +-*~&|^<>()".contains(letter));
    let is_number = |word: &str| {
        word.is_empty()
            || word.starts_with(|first: char| first.is_ascii_digit() || first == '.')
                && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '.')
    };
    let is_balanced = text.matches('(').count() == text.matches(')').count();
    (text.contains(|letter: char| letter.is_ascii_digit()) && is_balanced && words.all(is_number))
        .then_some(Argument::Constant(text))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_$".contains(letter))
}
