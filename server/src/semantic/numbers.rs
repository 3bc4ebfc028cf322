//! The arithmetic types, with the sizes that they have on 64-bit Linux and on the GPUs.

use crate::syntax::{Run, Token, TokenKind, integer_literal};

/// In the order of C's usual conversions: a sum has the greater of its operands' types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scalar {
    /// With the narrower integers, which become `int`.
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    Float,
    Double,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Number {
    /// As a demangler writes it.
    pub spelling: &'static str,
    pub scalar: Scalar,
    pub bytes: i64,
}

/// Each type's spelling, its other names, its rank and its size.
const NUMBERS: &[(&str, &[&str], Scalar, i64)] = &[
    ("int", &["int32_t"], Scalar::Int, 4),
    ("unsigned int", &["uint", "uint32_t"], Scalar::Unsigned, 4),
    ("long", &["int64_t", "ptrdiff_t", "ssize_t", "intptr_t"], Scalar::Long, 8),
    ("unsigned long", &["size_t", "uint64_t", "ulong", "uintptr_t"], Scalar::UnsignedLong, 8),
    ("float", &[], Scalar::Float, 4),
    ("double", &[], Scalar::Double, 8),
    ("long long", &["longlong"], Scalar::Long, 8),
    // The compatibility header's mask has a bit for each lane under either strategy.
    ("unsigned long long", &["ulonglong", "cuhip_mask_t"], Scalar::UnsignedLong, 8),
    ("long double", &[], Scalar::Double, 16),
    ("bool", &[], Scalar::Int, 1),
    ("char", &[], Scalar::Int, 1),
    ("signed char", &["int8_t"], Scalar::Int, 1),
    ("unsigned char", &["uint8_t", "uchar"], Scalar::Int, 1),
    ("short", &["int16_t"], Scalar::Int, 2),
    ("unsigned short", &["uint16_t", "ushort"], Scalar::Int, 2),
];

const KEYWORDS: &[&str] = &["int", "unsigned", "signed", "long", "short", "char", "double"];

impl Number {
    /// The type that these words name with no help from the project's declarations.
    pub(super) fn named(words: Run) -> Option<Number> {
        if !words.iter().all(|word| word.is_identifier() || word.is("::")) {
            return None;
        }
        let last = words.last()?;
        if !last.is_any(KEYWORDS) {
            return Number::spelled(last.text());
        }
        let has = |keyword| words.contains(keyword);
        let sign = match has("unsigned") {
            true => "unsigned ",
            false if has("signed") && has("char") => "signed ",
            false => "",
        };
        let size = match words.iter().filter(|word| word.is("long")).count() {
            0 => ["char", "short", "double"].into_iter().find(|&it| has(it)).unwrap_or("int"),
            1 if has("double") => "long double",
            1 => "long",
            _ => "long long",
        };
        Number::spelled(&format!("{sign}{size}"))
    }

    pub(super) fn spelled(name: &str) -> Option<Number> {
        let row = NUMBERS.iter().find(|row| row.0 == name || row.1.contains(&name))?;
        Some(Number { spelling: row.0, scalar: row.2, bytes: row.3 })
    }

    /// The type that arithmetic of this rank is done in.
    pub(super) fn of_rank(scalar: Scalar) -> Number {
        let (spelling, _, _, bytes) = NUMBERS[scalar as usize];
        Number { spelling, scalar, bytes }
    }

    pub(super) fn of_literal(literal: Token) -> Option<Number> {
        match literal.kind() {
            TokenKind::Number => {}
            TokenKind::Character => return Number::spelled("char"),
            TokenKind::Identifier => return Number::spelled("bool"),
            _ => return None,
        }
        let text = literal.text().to_ascii_lowercase();
        let is_hexadecimal = text.starts_with("0x");
        let is_floating = text.contains(['.', if is_hexadecimal { 'p' } else { 'e' }]);
        let value = integer_literal(&text).map_or(0, i64::cast_unsigned);
        let is_long = text.contains('l') || value > u32::MAX.into();
        let largest = if is_long { i64::MAX } else { i32::MAX.into() };
        let is_unsigned = text.contains('u') || value > largest.cast_unsigned();
        Some(Number::of_rank(match (is_floating, is_long, is_unsigned) {
            (true, _, _) if text.ends_with('f') => Scalar::Float,
            (true, _, _) => Scalar::Double,
            (_, true, true) => Scalar::UnsignedLong,
            (_, true, false) => Scalar::Long,
            (_, false, true) => Scalar::Unsigned,
            (_, false, false) => Scalar::Int,
        }))
    }

    /// The type and the number of the components of a built-in vector, such as `float4`.
    pub fn of_vector(name: &str) -> Option<(Number, i64)> {
        let element =
            if name == "dim3" { "uint" } else { name.strip_suffix(['1', '2', '3', '4'])? };
        let count = name.bytes().last()? - b'0';
        Some((Number::spelled(element)?, count.into()))
    }

    /// `None` for a floating type.
    pub fn integer_bits(self) -> Option<i64> {
        self.is_integer().then_some(self.bytes * 8)
    }

    pub fn is_integer(self) -> bool {
        self.scalar < Scalar::Float
    }
}
