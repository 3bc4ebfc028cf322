//! Makes a loop over all lanes of a closure for one lane.
//!
//! The closure's types say how wide each operand is. The loop knows nothing of masks or modifiers,
//! so the compiler can vectorise it.

use half::f16;

use crate::wave::{LANES, Lanes};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    /// A lane mask has one bit for each lane.
    pub bits: u32,
    pub is_float: bool,
    pub is_signed: bool,
}

/// Each source's register, and the one after it.
pub(super) type Sources<'a> = [&'a [Lanes; 2]; 4];

type Loop = Box<dyn Fn(&Sources, &mut [Lanes; 3]) + Send + Sync>;

pub(super) struct Operation {
    pub sources: Vec<Format>,
    pub result: Format,
    /// Whether there is a second result, which is a lane mask.
    pub has_carry: bool,
    pub run: Loop,
}

pub(super) trait Value: Copy + 'static {
    const FORMAT: Format;
    const HAS_CARRY: bool = false;
    fn load(pair: &[Lanes; 2], lane: usize) -> Self;
    fn store(self, results: &mut [Lanes; 3], lane: usize);
}

macro_rules! value {
    ($type:ty, $bits:literal, $is_float:literal, $is_signed:literal, $from:expr, $to:expr) => {
        impl Value for $type {
            const FORMAT: Format =
                Format { bits: $bits, is_float: $is_float, is_signed: $is_signed };

            #[inline(always)]
            fn load([low, high]: &[Lanes; 2], lane: usize) -> Self {
                let from: fn(u64) -> Self = $from;
                from(u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32)
            }

            #[inline(always)]
            fn store(self, [low, high, _]: &mut [Lanes; 3], lane: usize) {
                let to: fn(Self) -> u64 = $to;
                low.0[lane] = to(self) as u32;
                if $bits == 64 {
                    high.0[lane] = (to(self) >> 32) as u32;
                }
            }
        }
    };
}

value!(bool, 1, false, false, |bits| bits as u32 != 0, u64::from);
value!(u16, 16, false, false, |bits| bits as u16, u64::from);
value!(i16, 16, false, true, |bits| bits as i16, |it| u64::from(it as u16));
value!(u32, 32, false, false, |bits| bits as u32, u64::from);
value!(i32, 32, false, true, |bits| bits as i32, |it| it as u64);
value!(u64, 64, false, false, |bits| bits, |it| it);
value!(i64, 64, false, true, |bits| bits as i64, |it| it as u64);
value!(f16, 16, true, true, |bits| f16::from_bits(bits as u16), |it| it.to_bits().into());
value!(f32, 32, true, true, |bits| f32::from_bits(bits as u32), |it| it.to_bits().into());
value!(f64, 64, true, true, f64::from_bits, f64::to_bits);

impl<T: Value> Value for (T, bool) {
    const FORMAT: Format = T::FORMAT;
    const HAS_CARRY: bool = true;

    fn load(_: &[Lanes; 2], _: usize) -> Self {
        unreachable!("a carry is read as a source of its own")
    }

    #[inline(always)]
    fn store(self, results: &mut [Lanes; 3], lane: usize) {
        self.0.store(results, lane);
        results[2].0[lane] = self.1.into();
    }
}

macro_rules! arity {
    ($name:ident: $($type:ident $index:literal),+) => {
        pub(super) fn $name<$($type: Value,)+ R: Value>(
            each: impl Fn($($type),+) -> R + Send + Sync + 'static,
        ) -> Operation {
            let run: Loop = Box::new(move |sources, results| {
                for lane in 0..LANES {
                    each($($type::load(sources[$index], lane)),+).store(results, lane);
                }
            });
            Operation { sources: vec![$($type::FORMAT),+], result: R::FORMAT, has_carry: R::HAS_CARRY, run }
        }
    };
}

arity!(unary: A 0);
arity!(binary: A 0, B 1);
arity!(ternary: A 0, B 1, C 2);
arity!(quaternary: A 0, B 1, C 2, D 3);

/// The operation of `v_cmp_TEST_FORMAT`.
pub(super) fn comparison(test: &str, format: &str) -> Option<Operation> {
    // A test's place in this list has a bit for each of less, equal, greater and unordered.
    const TESTS: [&str; 16] = [
        "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
        "nlt", "tru",
    ];
    let test = if test == "ne" { "lg" } else { test };
    let outcomes = TESTS.iter().position(|known| *known == test)?;
    fn of<T: Value + PartialOrd>(outcomes: usize) -> Operation {
        let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| outcomes & bit != 0);
        binary(move |a: T, b: T| {
            let (is_less, is_equal, is_greater) = (a < b, a == b, a > b);
            let is_unordered = !(is_less | is_equal | is_greater);
            is_less & less | is_equal & equal | is_greater & greater | is_unordered & unordered
        })
    }
    Some(match format {
        "u16" => of::<u16>(outcomes),
        "i16" => of::<i16>(outcomes),
        "u32" => of::<u32>(outcomes),
        "i32" => of::<i32>(outcomes),
        "u64" => of::<u64>(outcomes),
        "i64" => of::<i64>(outcomes),
        "f16" => of::<f16>(outcomes),
        "f32" => of::<f32>(outcomes),
        "f64" => of::<f64>(outcomes),
        _ => return None,
    })
}
