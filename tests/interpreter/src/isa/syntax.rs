//! The text of an instruction: `NAME OPERAND, OPERAND MODIFIER MODIFIER:VALUE`.

use half::f16;

use crate::wave::{ACCUMULATORS, EXEC, M0, PRIVATE_APERTURE, SHARED_APERTURE, VCC, Wave};

pub(super) struct Instruction<'a> {
    pub name: &'a str,
    pub operands: Vec<Operand>,
    /// Those that no decoder has taken yet.
    pub modifiers: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub place: Place,
    pub words: usize,
    pub is_negated: bool,
    pub is_absolute: bool,
    pub is_sign_extended: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Vector(usize),
    Scalar(usize),
    Integer(i64),
    Float(f64),
    /// The 32 bits that follow the instruction.
    Literal(u32),
    /// `off`, and the fields that the decoders take from the encoding.
    Nothing,
}

/// A scalar register or a constant, ready to be read.
#[derive(Clone, Copy)]
pub(super) enum Uniform {
    Word(usize),
    Pair(usize),
    Constant(u64),
}

impl<'a> Instruction<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut depth = 0;
        let mut words = text.split(move |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ' ' && depth == 0
        });
        let name = words.next()?;
        let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
        for word in words.filter(|word| !word.is_empty()) {
            match Operand::parse(word.trim_end_matches(',')) {
                Some(operand) => operands.push(operand),
                None => modifiers.push(word.split_once(':').unwrap_or((word, ""))),
            }
        }
        Some(Self { name, operands, modifiers })
    }

    pub fn take(&mut self, modifier: &str) -> Option<&'a str> {
        let index = self.modifiers.iter().position(|(name, _)| *name == modifier)?;
        Some(self.modifiers.remove(index).1)
    }

    pub fn take_number(&mut self, modifier: &str) -> Option<i64> {
        let index = self.modifiers.iter().position(|(name, _)| *name == modifier)?;
        integer(self.modifiers[index].1).inspect(|_| _ = self.modifiers.remove(index))
    }

    /// A list such as `op_sel:[0,1]`, filled up with the default.
    pub fn take_list(&mut self, modifier: &str, default: usize) -> [usize; 4] {
        let mut list = [default; 4];
        let digits = self.take(modifier).unwrap_or_default().bytes().filter(u8::is_ascii_digit);
        list.iter_mut().zip(digits).for_each(|(entry, digit)| *entry = usize::from(digit - b'0'));
        list
    }

    pub fn vector(&self, index: usize) -> Option<usize> {
        let Place::Vector(register) = self.operands.get(index)?.place else { return None };
        Some(register)
    }

    pub fn scalar(&self, index: usize) -> Option<usize> {
        let Place::Scalar(register) = self.operands.get(index)?.place else { return None };
        Some(register)
    }

    pub fn uniform(&self, index: usize, bits: u32) -> Option<Uniform> {
        self.operands.get(index)?.uniform(bits)
    }
}

impl Operand {
    pub fn at(place: Place, words: usize) -> Self {
        Self { place, words, is_negated: false, is_absolute: false, is_sign_extended: false }
    }

    fn parse(text: &str) -> Option<Self> {
        let inside = |start, end| text.strip_prefix(start)?.strip_suffix(end).and_then(Self::parse);
        if let Some(number) = integer(text) {
            let literal = u32::try_from(number).ok().filter(|_| text.starts_with("0x"));
            return Some(Self::at(literal.map_or(Place::Integer(number), Place::Literal), 1));
        }
        if let Ok(number) = text.parse() {
            return Some(Self::at(Place::Float(number), 1));
        }
        if let Some(inner) = inside("-", "").or_else(|| inside("neg(", ")")) {
            return Some(Self { is_negated: true, ..inner });
        }
        if let Some(inner) = inside("|", "|") {
            return Some(Self { is_absolute: true, ..inner });
        }
        if let Some(inner) = inside("sext(", ")") {
            return Some(Self { is_sign_extended: true, ..inner });
        }
        let (place, words) = match text {
            "vcc" => (Place::Scalar(VCC), 2),
            "vcc_lo" => (Place::Scalar(VCC), 1),
            "vcc_hi" => (Place::Scalar(VCC + 1), 1),
            "exec" => (Place::Scalar(EXEC), 2),
            "exec_lo" => (Place::Scalar(EXEC), 1),
            "exec_hi" => (Place::Scalar(EXEC + 1), 1),
            "m0" => (Place::Scalar(M0), 1),
            "src_shared_base" => (Place::Integer(SHARED_APERTURE as i64), 2),
            "src_private_base" => (Place::Integer(PRIVATE_APERTURE as i64), 2),
            "off" => (Place::Nothing, 0),
            _ if text.starts_with("hwreg(") || text.starts_with("gpr_idx(") => (Place::Nothing, 0),
            _ => return inside("lit(", ")").or_else(|| Self::registers(text)),
        };
        Some(Self::at(place, words))
    }

    fn registers(text: &str) -> Option<Self> {
        let (file, numbers) = text.split_at_checked(1)?;
        let numbers = numbers.trim_matches(['[', ']']);
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        let place = match file {
            "v" => Place::Vector(first),
            "a" => Place::Vector(ACCUMULATORS + first),
            "s" => Place::Scalar(first),
            _ => return None,
        };
        Some(Self::at(place, last + 1 - first))
    }

    /// An inline constant such as `0.5` has the format of a float of the operand's size.
    pub fn uniform(&self, bits: u32) -> Option<Uniform> {
        Some(match (self.place, bits) {
            (Place::Scalar(register), _) if self.words == 1 => Uniform::Word(register),
            (Place::Scalar(register), _) => Uniform::Pair(register),
            (Place::Integer(number), _) => Uniform::Constant(number as u64),
            (Place::Literal(word), _) => Uniform::Constant(word.into()),
            (Place::Float(number), 16) => Uniform::Constant(f16::from_f64(number).to_bits().into()),
            (Place::Float(number), 32) => Uniform::Constant((number as f32).to_bits().into()),
            (Place::Float(number), _) => Uniform::Constant(number.to_bits()),
            (Place::Vector(_) | Place::Nothing, _) => return None,
        })
    }
}

impl Uniform {
    #[inline(always)]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Word(register) => wave.scalars[register].into(),
            Self::Pair(register) => wave.pair(register),
            Self::Constant(value) => value,
        }
    }

    #[inline(always)]
    pub fn write(self, wave: &mut Wave, value: u64) {
        match self {
            Self::Word(register) => wave.scalars[register] = value as u32,
            Self::Pair(register) => wave.set_pair(register, value),
            Self::Constant(_) => unreachable!("no instruction has a constant as its destination"),
        }
    }
}

fn integer(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let size = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => digits.parse().ok()?,
    };
    Some((size as i64).wrapping_mul(sign))
}
