//! The inputs of the sweep, and how far apart two results are.

/// How a type's bits are read: as `parts` numbers of `bits` each.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    bits: u32,
    parts: u32,
    /// `None` for an integer.
    fraction_bits: Option<u32>,
    is_signed: bool,
}

/// Each format's edges come to this many, so that every pair of them is tried.
pub const EDGES: usize = 32;

/// The types of each of the letters that the programs give a result.
const TYPES: &[(char, &str, u32, u32, Option<u32>)] = &[
    ('f', "float", 32, 1, Some(23)),
    ('d', "double", 64, 1, Some(52)),
    ('F', "float2", 32, 2, Some(23)),
    ('h', "__half,__half_raw", 16, 1, Some(10)),
    ('H', "__half2,__half2_raw", 16, 2, Some(10)),
    ('b', "__nv_bfloat16,__nv_bfloat16_raw", 16, 1, Some(7)),
    ('B', "__nv_bfloat162,__nv_bfloat162_raw", 16, 2, Some(7)),
    ('i', "int", 32, 1, None),
    ('u', "unsigned,char4,uchar4,short2,ushort2", 32, 1, None),
    ('I', "long long,long", 64, 1, None),
    ('U', "unsigned long long,unsigned long", 64, 1, None),
    ('i', "short", 16, 1, None),
    ('u', "unsigned short,__nv_fp8x2_storage_t", 16, 1, None),
    ('i', "signed char", 8, 1, None),
    ('u', "unsigned char,__nv_fp8_storage_t", 8, 1, None),
    ('u', "bool,__nv_saturation_t,__nv_fp8_interpretation_t", 1, 1, None),
];

/// The name of a letter's type.
pub fn type_of(letter: u64) -> &'static str {
    let row = TYPES.iter().find(|row| row.0 as u64 == letter).unwrap();
    row.1.split(',').next().unwrap()
}

/// A fixed sequence of bits that look random.
pub fn scrambled(seed: usize) -> u64 {
    let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(mix(seed as u64 + 1)))
}

impl Format {
    /// A pointer has the format of what it points to.
    pub fn of(name: &str) -> Option<Format> {
        let name = name.strip_suffix('*').unwrap_or(name);
        let &(letter, _, bits, parts, fraction_bits) =
            TYPES.iter().find(|row| row.1.split(',').any(|each| each == name))?;
        Some(Format { bits, parts, fraction_bits, is_signed: matches!(letter, 'i' | 'I') })
    }

    /// The edge of this index, or with none an ordinary value.
    pub fn input(self, edge: Option<usize>, seed: usize) -> u64 {
        let part = |at: u32| {
            let (edge, random) =
                (edge.map(|it| (it + 5 * at as usize) % EDGES), scrambled(seed + at as usize));
            let bits = match (self.fraction_bits, edge) {
                (Some(fraction), Some(edge)) => self.float_edge(fraction, edge),
                (Some(fraction), None) => {
                    let exponent = self.bias(fraction) - 6 + random % 13;
                    (random >> 8 & 1) << (self.bits - 1)
                        | exponent << fraction
                        | random >> (64 - fraction)
                }
                (None, Some(edge)) => self.integer_edge(edge),
                (None, None) => {
                    ((random as i64)
                        >> (64 - self.bits)
                        >> (scrambled(!seed / 2) % self.bits as u64)) as u64
                }
            };
            (bits & self.mask()) << (at * self.bits)
        };
        (0..self.parts).map(part).sum()
    }

    /// Zero, denormals, halves, the limits of the type and of the integers, infinity and NaN.
    fn float_edge(self, fraction: u32, index: usize) -> u64 {
        let infinity = (self.mask() >> 1) >> fraction << fraction;
        let number = |power: i64, quarters: u64| {
            let exponent = self.bias(fraction).wrapping_add_signed(power);
            (exponent << fraction | quarters << (fraction - 2)).min(infinity - 2)
        };
        let magnitudes = [
            0,
            1,
            (1 << fraction) - 1,
            1 << fraction,
            number(-1, 0) - 1,
            number(-1, 0),
            number(0, 0),
            number(0, 0) + 1,
            number(0, 2),
            number(1, 1),
            number(1, 2),
            number(15, 0),
            number(31, 0),
            infinity - 1,
            infinity,
            infinity | 1 << (fraction - 1),
        ];
        magnitudes[index / 2] | (index as u64 % 2) << (self.bits - 1)
    }

    fn integer_edge(self, index: usize) -> u64 {
        let top = 1 << (self.bits - 1);
        let values: [u64; EDGES / 2] = [
            0,
            1,
            2,
            7,
            31,
            32,
            0x80,
            0x101,
            0x801,
            0x7f80,
            0xffef,
            0x80_0000,
            0x100_0001,
            0x101_0001,
            0x80_7f01_ff00_0101,
            top,
        ];
        if index.is_multiple_of(2) { values[index / 2] } else { !values[index / 2] }
    }

    /// Whether no part is further off than so many units in the last place. All NaNs are alike, and
    /// so are the two zeros unless the result must be exact.
    pub fn agrees(self, one: u64, other: u64, tolerance: Option<u64>) -> bool {
        self.split(one).zip(self.split(other)).all(|(one, other)| {
            let (Some(_), false) = (self.fraction_bits, one == other) else { return one == other };
            let (a, b) = (self.as_float(one), self.as_float(other));
            let rank = |bits: u64| match bits >> (self.bits - 1) {
                0 => i128::from(bits),
                _ => -i128::from(bits & self.mask() >> 1),
            };
            let is_near = |most| rank(one).abs_diff(rank(other)) <= u128::from(most);
            if a.is_nan() || b.is_nan() {
                a.is_nan() && b.is_nan()
            } else {
                tolerance.is_some_and(is_near)
            }
        })
    }

    pub fn show(self, bits: u64) -> String {
        let part = |bits: u64| match (self.fraction_bits, self.is_signed) {
            (Some(52), _) => format!("{:?}", self.as_float(bits)),
            (Some(_), _) => format!("{:?}", self.as_float(bits) as f32),
            (None, true) => ((bits << (64 - self.bits)) as i64 >> (64 - self.bits)).to_string(),
            (None, false) => bits.to_string(),
        };
        let parts = Vec::from_iter(self.split(bits).map(part)).join(", ");
        if self.parts > 1 { format!("{{{parts}}}") } else { parts }
    }

    fn as_float(self, bits: u64) -> f64 {
        match self.fraction_bits {
            Some(52) => f64::from_bits(bits),
            Some(23) => f32::from_bits(bits as u32).into(),
            Some(7) => f32::from_bits((bits as u32) << 16).into(),
            _ => half::f16::from_bits(bits as u16).to_f64(),
        }
    }

    fn split(self, bits: u64) -> impl Iterator<Item = u64> {
        (0..self.parts).map(move |at| bits >> (at * self.bits) & self.mask())
    }

    fn bias(self, fraction: u32) -> u64 {
        self.mask() >> (fraction + 2)
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }
}
