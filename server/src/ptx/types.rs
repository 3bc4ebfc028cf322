//! The types of PTX's registers, and the C++ that takes bits from one to another.

/// What a register holds. PTX's untyped bits, and its 16-bit floats, are kept as unsigned integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Predicate,
    Unsigned(u32),
    Signed(u32),
    Float,
    Double,
}

pub(super) const U32: Type = Type::Unsigned(32);
pub(super) const U64: Type = Type::Unsigned(64);

impl Type {
    /// The type that a modifier such as `s32` names.
    pub(super) fn named(name: &str) -> Option<Type> {
        Some(match name {
            "pred" => Type::Predicate,
            "f32" => Type::Float,
            "f64" => Type::Double,
            "b128" => Type::Unsigned(128),
            "f16" | "bf16" => Type::Unsigned(16),
            "f16x2" | "bf16x2" | "tf32" => U32,
            _ => {
                let (class, bits) = name.split_at_checked(1)?;
                let bits = bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
                match class {
                    "b" | "u" => Type::Unsigned(bits),
                    "s" => Type::Signed(bits),
                    _ => return None,
                }
            }
        })
    }

    pub(super) fn bits(self) -> u32 {
        match self {
            Type::Predicate => 1,
            Type::Unsigned(bits) | Type::Signed(bits) => bits,
            Type::Float => 32,
            Type::Double => 64,
        }
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self, Type::Unsigned(_) | Type::Signed(_))
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Type::Signed(_))
    }

    pub(super) fn unsigned(self) -> Type {
        Type::Unsigned(self.bits())
    }

    /// An integer of the same signedness.
    pub(super) fn with_bits(self, bits: u32) -> Type {
        if self.is_signed() { Type::Signed(bits) } else { Type::Unsigned(bits) }
    }

    pub(super) fn spelling(self) -> &'static str {
        match self {
            Type::Predicate => "bool",
            Type::Unsigned(8) => "unsigned char",
            Type::Unsigned(16) => "unsigned short",
            Type::Unsigned(32) => "unsigned",
            Type::Unsigned(64) => "unsigned long long",
            Type::Unsigned(_) => "unsigned __int128",
            Type::Signed(8) => "signed char",
            Type::Signed(16) => "short",
            Type::Signed(32) => "int",
            Type::Signed(_) => "long long",
            Type::Float => "float",
            Type::Double => "double",
        }
    }

    /// C++'s conversion of a value to this type.
    pub(super) fn cast(self, value: &str) -> String {
        format!("({}){}", self.spelling(), tight(value))
    }

    /// The bits of a value of this type, as another. An integer is cut, or extended by its own sign.
    pub(super) fn reinterpret(self, value: &str, wanted: Type) -> Option<String> {
        Some(match (self, wanted) {
            _ if self == wanted => value.to_owned(),
            (Type::Predicate, _) | (_, Type::Predicate) => return None,
            (Type::Float, Type::Double) | (Type::Double, Type::Float) => return None,
            (Type::Float, _) => U32.reinterpret(&format!("__float_as_uint({value})"), wanted)?,
            (Type::Double, _) => {
                Type::Signed(64).reinterpret(&format!("__double_as_longlong({value})"), wanted)?
            }
            (_, Type::Float) => format!("__uint_as_float({value})"),
            (_, Type::Double) => format!("__longlong_as_double({value})"),
            _ => wanted.cast(value),
        })
    }
}

/// An expression that can stand behind a cast or beside any binary operator.
pub(super) fn tight(expression: &str) -> String {
    let (mut depth, mut previous) = (0, ' ');
    let has_operator = expression.chars().any(|letter| {
        // An angle bracket follows a word, and a comparison or a shift follows a blank.
        let (open, close) = if previous.is_alphanumeric() { ("(<", ")>") } else { ("(", ")") };
        depth += i32::from(open.contains(letter)) - i32::from(close.contains(letter));
        previous = letter;
        depth <= 0 && letter == ' '
    });
    match has_operator || expression.starts_with('-') {
        true => format!("({expression})"),
        false => expression.to_owned(),
    }
}
