//! What the names in PTX stand for: the statement's operands, its own registers, and constants.
//!
//! An operand is first written as a mark. Only the whole statement shows whether its expression can
//! stand in the mark's place, or must be evaluated beforehand.

use super::parse::Argument;
use super::types::{U32, U64, tight};
use super::{Operand, Type};

/// The marks are characters of Unicode's private use area, which no PTX has.
const FIRST_MARK: u32 = 0xe000;
const MOST_OPERANDS: usize = 1024;

/// A special register, what reads it, and the type of that.
const SPECIAL: &[(&str, &str, Type)] = &[
    ("laneid", "cuhip_lane_id()", U32),
    ("warpid", "cuhip_warp_id()", U32),
    ("clock", "(unsigned)clock()", U32),
    ("clock64", "clock64()", Type::Signed(64)),
    ("globaltimer", "cuhip_global_timer()", U64),
    ("WARP_SZ", "CUHIP_WARP_SIZE", Type::Signed(32)),
];

const DIMENSIONS: &[(&str, &str)] =
    &[("tid", "threadIdx"), ("ntid", "blockDim"), ("ctaid", "blockIdx"), ("nctaid", "gridDim")];

pub(super) struct Registers<'a> {
    pub operands: Vec<Bound<'a>>,
    /// Every register that the statement declares, by its name in C++.
    pub locals: Vec<(String, Type)>,
    /// For each open brace, its names in PTX with their places in `locals`.
    scopes: Vec<Vec<(String, usize)>>,
}

/// An operand, with what its constraint says.
pub(super) struct Bound<'a> {
    pub operand: &'a Operand,
    pub role: Role,
    /// The register's type. Of an integer, the constraint does not tell the sign.
    pub register: Type,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Output,
    Input,
    Immediate,
}

pub(super) fn mark(operand: usize) -> char {
    char::from_u32(FIRST_MARK + operand as u32).expect("there are few operands")
}

/// The name in C++ of a register or a label.
pub(super) fn local_name(name: &str) -> String {
    format!("ptx_{}", name.replace('$', "_").trim_start_matches('_'))
}

impl<'a> Registers<'a> {
    pub fn new(operands: &'a [Operand]) -> Option<Registers<'a>> {
        let mut bound: Vec<Bound> = Vec::new();
        for operand in operands.iter().take(MOST_OPERANDS) {
            let letter = operand.constraint.trim_start_matches(['=', '+', '&']);
            let role = if letter == operand.constraint { Role::Input } else { Role::Output };
            let (role, register) = match letter {
                "h" => (role, Type::Unsigned(16)),
                "r" => (role, U32),
                "l" => (role, U64),
                "f" => (role, Type::Float),
                "d" => (role, Type::Double),
                "n" => (Role::Immediate, U32),
                _ => return None,
            };
            bound.push(Bound { operand, role, register });
        }
        Some(Registers { operands: bound, locals: Vec::new(), scopes: vec![Vec::new()] })
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn close_scope(&mut self) -> Option<()> {
        (!self.is_outside_scopes()).then(|| _ = self.scopes.pop())
    }

    pub fn is_outside_scopes(&self) -> bool {
        self.scopes.len() == 1
    }

    pub fn declare(&mut self, of_type: Type, names: &[String]) {
        for name in names {
            let mut local = local_name(name);
            let is_taken = |local: &str| {
                local == super::CARRY || self.locals.iter().any(|(other, _)| other == local)
            };
            if is_taken(&local) || !local[4..].starts_with(char::is_alphabetic) {
                local = format!("{local}_{}", self.locals.len());
            }
            let scope = self.scopes.last_mut().expect("the outermost scope stays");
            scope.push((name.clone(), self.locals.len()));
            self.locals.push((local, of_type));
        }
    }

    /// An expression of exactly this type, which can stand beside any operator.
    pub fn read(&self, argument: &Argument, wanted: Type) -> Option<String> {
        self.value(argument, wanted, true)
    }

    /// The same for a parameter or a variable of this type, which converts an integer by itself.
    pub fn pass(&self, argument: &Argument, wanted: Type) -> Option<String> {
        self.value(argument, wanted, false)
    }

    /// An operand as the statement has it, which for an address is a pointer or an integer.
    pub fn pointer(&self, argument: &Argument) -> Option<String> {
        match argument {
            Argument::Operand(index) => Some(self.operand(*index)?.0),
            _ => self.read(argument, U64),
        }
    }

    /// Whether an operand is in a register of this size.
    pub fn holds_bits(&self, index: usize, bits: u32) -> bool {
        let bound = self.operands.get(index);
        bound.is_some_and(|it| it.role != Role::Immediate && it.register.bits() == bits)
    }

    /// The variable that takes a result, and its type.
    pub fn place(&self, argument: &Argument) -> Option<(String, Type)> {
        match argument {
            Argument::Operand(index) => {
                let (mark, bound) = self.operand(*index)?;
                (bound.role == Role::Output).then_some((mark, bound.register))
            }
            Argument::Name(name) => self.local(name).cloned(),
            _ => None,
        }
    }

    /// The statement that puts a value of this type into a register.
    pub fn assignment(&self, argument: &Argument, of_type: Type, value: &str) -> Option<String> {
        let (place, register) = self.place(argument)?;
        let value = match (of_type.is_integer(), register.is_integer()) {
            // C++ computes with narrow integers as `int`, and a wider register gets only their bits.
            (true, true) if register.bits() > of_type.bits() && of_type.bits() < 32 => {
                of_type.cast(value)
            }
            (true, true) => value.to_owned(),
            (false, true) => of_type.reinterpret(value, of_type.unsigned())?,
            _ => of_type.reinterpret(value, register)?,
        };
        let may_be_pointer = matches!(argument, Argument::Operand(index)
            if self.operands[*index].may_be_pointer());
        Some(match may_be_pointer {
            true => format!("cuhip_assign({place}, {value})"),
            false => format!("{place} = {value}"),
        })
    }

    fn value(&self, argument: &Argument, wanted: Type, is_exact: bool) -> Option<String> {
        let (text, of_type, is_known) = match argument {
            Argument::Constant(text) => return constant(text, wanted, is_exact),
            Argument::Not(inner) if wanted == Type::Predicate => {
                return Some(format!("!{}", self.read(inner, wanted)?));
            }
            Argument::Operand(index) => {
                let (mark, bound) = self.operand(*index)?;
                let known = bound.operand.known_type;
                let known = known.filter(|it| it.is_integer() && bound.register.is_integer());
                if bound.may_be_pointer() {
                    (U64.cast(&mark), U64, true)
                } else if bound.role == Role::Immediate && wanted == Type::Predicate {
                    return Some(wanted.cast(&mark));
                } else {
                    (mark, known.unwrap_or(bound.register), known.is_some())
                }
            }
            Argument::Name(name) => {
                let (text, of_type) = self.local(name).cloned().or_else(|| special(name))?;
                (text, of_type, !name.starts_with("lanemask") || !is_exact)
            }
            _ => return None,
        };
        match of_type.is_integer() && wanted.is_integer() {
            true if !is_exact => Some(text),
            true if !is_known => Some(wanted.cast(&text)),
            _ => of_type.reinterpret(&text, wanted),
        }
    }

    fn operand(&self, index: usize) -> Option<(String, &Bound<'a>)> {
        self.operands.get(index).map(|bound| (mark(index).into(), bound))
    }

    fn local(&self, name: &str) -> Option<&(String, Type)> {
        let mut visible = self.scopes.iter().flatten().rev();
        visible.find(|(other, _)| other == name).map(|(_, index)| &self.locals[*index])
    }
}

impl Bound<'_> {
    fn may_be_pointer(&self) -> bool {
        self.register == U64 && self.operand.known_type.is_none()
    }
}

fn special(name: &str) -> Option<(String, Type)> {
    if let Some((_, reader, of_type)) = SPECIAL.iter().find(|row| row.0 == name) {
        return Some((reader.to_string(), *of_type));
    }
    if let Some("eq" | "lt" | "le" | "gt" | "ge") = name.strip_prefix("lanemask_") {
        return Some((format!("cuhip_{name}()"), U32));
    }
    let (register, axis @ ("x" | "y" | "z")) = name.split_once('.')? else { return None };
    let (_, variable) = DIMENSIONS.iter().find(|row| row.0 == register)?;
    Some((format!("(unsigned){variable}.{axis}"), U32))
}

/// The value of an integer literal.
pub(super) fn integer(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches('U').to_lowercase();
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (&*digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn constant(text: &str, wanted: Type, is_exact: bool) -> Option<String> {
    // `0f3f800000` and `0d…` are the bits of a float and of a double.
    let lower = text.to_lowercase();
    let bits = |prefix| u64::from_str_radix(lower.strip_prefix(prefix)?, 16).ok();
    let real = match (bits("0f"), bits("0d")) {
        (Some(bits), _) | (_, Some(bits)) if wanted.is_integer() => {
            return constant(&format!("{bits:#x}"), wanted, is_exact);
        }
        (Some(bits), _) => Some((f64::from(f32::from_bits(bits as u32)), bits)),
        (_, Some(bits)) => Some((f64::from_bits(bits), bits)),
        _ => text.parse().ok().map(|value| (value, 0)),
    };
    let suffix = match wanted {
        Type::Predicate => return Some((integer(text)? != 0).to_string()),
        Type::Float | Type::Double => {
            let (value, bits) = real?;
            return Some(tight(&match wanted {
                Type::Float if (value as f32).is_finite() => format!("{:?}f", value as f32),
                Type::Double if value.is_finite() => format!("{value:?}"),
                _ if bits == 0 => return None,
                _ => wanted.unsigned().reinterpret(&format!("{bits:#x}"), wanted)?,
            }));
        }
        _ if text.contains('.') || wanted.bits() > 64 => return None,
        Type::Unsigned(32) => "u",
        Type::Unsigned(64) => "ull",
        Type::Signed(64) => "ll",
        _ => "",
    };
    if let Some(size) = text.strip_prefix('-').and_then(integer).filter(|size| *size > 0) {
        let bits = size.wrapping_neg() & u64::MAX >> (64 - wanted.bits());
        return match wanted.is_signed() && size >> (wanted.bits() - 1) == 0 {
            true => Some(tight(&format!("-{size}{}", if is_exact { suffix } else { "" }))),
            false => constant(&format!("{bits:#x}"), wanted, is_exact),
        };
    }
    let fits = |value: u64| value >> (wanted.bits() - 1) >> u32::from(!wanted.is_signed()) == 0;
    Some(match integer(text) {
        Some(value) if fits(value) => {
            format!("{}{}", text.trim_end_matches('U'), if is_exact { suffix } else { "" })
        }
        Some(_) => wanted.cast(text),
        // PTX computes its constants in 64 bits.
        None => format!("({})({})", wanted.spelling(), with_64_bits(text, wanted)?),
    })
}

fn with_64_bits(arithmetic: &str, wanted: Type) -> Option<String> {
    let parts = arithmetic.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric());
    let widened = parts.map(|part| {
        let number = part.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let suffix = if wanted.bits() == 64 && !number.is_empty() { "ll" } else { "" };
        (number.is_empty() || integer(number).is_some())
            .then(|| format!("{number}{suffix}{}", &part[number.len()..]))
    });
    widened.collect()
}
