//! What the vector instructions for floating-point numbers do in one lane.
//!
//! Rounding is to nearest even, which is the mode that kernels start in. The hardware's reciprocals,
//! roots, logarithms, powers and sines are approximations, and those here are rounded correctly.

use std::f64::consts::TAU;

use half::f16;

use super::operation::{Operation, Value, binary, ternary, unary};
use super::{conversion, division};

/// A format in which a double can hold every number.
pub(super) trait Float: Value + PartialOrd {
    const FRACTION_BITS: u32;
    const MAX_EXPONENT: i32;
    fn widened(self) -> f64;
    fn rounded(exact: f64) -> Self;
    fn bits(self) -> u64;
    fn fused(self, b: Self, c: Self) -> Self;

    /// The field of the encoding, which is zero for a denormal.
    fn biased_exponent(self) -> i32 {
        (self.bits() >> Self::FRACTION_BITS) as i32 & (2 * Self::MAX_EXPONENT + 1)
    }

    fn is_denormal(self) -> bool {
        self.biased_exponent() == 0 && self.widened() != 0.0
    }

    fn is_signalling(self) -> bool {
        self.widened().is_nan() && self.bits() >> (Self::FRACTION_BITS - 1) & 1 == 0
    }
}

macro_rules! float {
    ($type:ty, $rounded:expr, $fused:expr) => {
        impl Float for $type {
            const FRACTION_BITS: u32 = <$type>::MANTISSA_DIGITS - 1;
            const MAX_EXPONENT: i32 = <$type>::MAX_EXP - 1;

            #[inline(always)]
            fn widened(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn rounded(exact: f64) -> Self {
                $rounded(exact)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn fused(self, b: Self, c: Self) -> Self {
                $fused(self, b, c)
            }
        }
    };
}

float!(f16, to_half, |a: f16, b: f16, c: f16| to_half(a.widened() * b.widened() + c.widened()));
float!(f32, |exact| exact as f32, f32::mul_add);
float!(f64, std::convert::identity, f64::mul_add);

pub(super) fn operation(name: &str) -> Option<Operation> {
    conversion::operation(name).or_else(|| of_one_format(name)).or_else(|| {
        match name.rsplit_once('_')? {
            (stem, "f16") => {
                arithmetic::<f16>(stem).or_else(|| approximation::<f16>(stem, |it| it))
            }
            (stem, "f32") => arithmetic::<f32>(stem).or_else(|| approximation(stem, flushed)),
            (stem, "f64") => {
                arithmetic::<f64>(stem).or_else(|| approximation::<f64>(stem, |it| it))
            }
            _ => None,
        }
    })
}

fn arithmetic<T>(stem: &str) -> Option<Operation>
where
    T: Float + std::ops::Add<Output = T> + std::ops::Sub<Output = T> + std::ops::Mul<Output = T>,
{
    Some(match stem {
        "add" => binary(|a: T, b: T| a + b),
        "sub" => binary(|a: T, b: T| a - b),
        "subrev" => binary(|a: T, b: T| b - a),
        "mul" => binary(|a: T, b: T| a * b),
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" => ternary(T::fused),
        "min" => binary(minimum::<T>),
        "max" => binary(maximum::<T>),
        "min3" => ternary(|a: T, b: T, c: T| minimum(minimum(a, b), c)),
        "max3" => ternary(|a: T, b: T, c: T| maximum(maximum(a, b), c)),
        "med3" => ternary(median::<T>),
        "floor" => through_double::<T>(f64::floor),
        "ceil" => through_double::<T>(f64::ceil),
        "trunc" => through_double::<T>(f64::trunc),
        "rndne" => through_double::<T>(f64::round_ties_even),
        "fract" => through_double::<T>(|a| {
            let (fraction, below_one) =
                (a - a.floor(), 1.0 - scaled(0.5, -(T::FRACTION_BITS as i32)));
            if fraction > below_one { below_one } else { fraction }
        }),
        "frexp_mant" => through_double::<T>(|a| scaled(a, -binary_exponent(a))),
        "frexp_exp_i32" => unary(|a: T| binary_exponent(a.widened())),
        "frexp_exp_i16" => unary(|a: T| binary_exponent(a.widened()) as i16),
        "ldexp" => binary(|a: T, by: i32| {
            let by = if T::FORMAT.bits == 16 { (by as i16).into() } else { by };
            T::rounded(scaled(a.widened(), by))
        }),
        _ => return division::operation::<T>(stem),
    })
}

fn through_double<T: Float>(each: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Operation {
    unary(move |a: T| T::rounded(each(a.widened())))
}

/// For floats these flush denormals whatever the mode, and the compiler scales around them.
fn approximation<T: Float>(
    stem: &str,
    flush: impl Fn(T) -> T + Send + Sync + 'static,
) -> Option<Operation> {
    let each: fn(f64) -> f64 = match stem {
        "rcp" | "rcp_iflag" => {
            return Some(unary(move |a: T| flush(T::rounded(1.0 / flush(a).widened()))));
        }
        "sqrt" => return Some(unary(move |a: T| T::rounded(flush(a).widened().sqrt()))),
        "rsq" => |a| 1.0 / a.sqrt(),
        "exp" => f64::exp2,
        "log" => f64::log2,
        "sin" => return Some(through_double::<T>(sine_of_turns)),
        "cos" => return Some(through_double::<T>(|a| sine_of_turns(0.25 - (a - a.round()).abs()))),
        _ => return None,
    };
    Some(unary(move |a: T| flush(T::rounded(each(flush(a).widened())))))
}

fn of_one_format(name: &str) -> Option<Operation> {
    Some(match name {
        "dot2_f32_f16" | "dot2c_f32_f16" => ternary(|a: u32, b: u32, c: f32| {
            let half = |word: u32| f16::from_bits(word as u16).widened();
            (half(a) * half(b) + half(a >> 16) * half(b >> 16) + c.widened()) as f32
        }),
        "trig_preop_f64" => binary(part_of_two_over_pi),
        _ => return None,
    })
}

/// The second source has a bit for each class, from the NaNs and negative infinity upwards.
pub(super) fn class_test(format: &str) -> Option<Operation> {
    fn is_in<T: Float>(a: T, classes: u32) -> bool {
        let wide = a.widened();
        let size = u32::from(wide != 0.0)
            + u32::from(a.biased_exponent() != 0)
            + u32::from(wide.is_infinite());
        let number = if wide.is_sign_negative() { 5 - size } else { 6 + size };
        classes >> if wide.is_nan() { u32::from(!a.is_signalling()) } else { number } & 1 == 1
    }
    Some(match format {
        "f16" => binary(is_in::<f16>),
        // The test sees a denormal in any mode, so the source is taken as bits.
        "f32" => binary(|a: u32, classes: u32| is_in(f32::from_bits(a), classes)),
        "f64" => binary(is_in::<f64>),
        _ => return None,
    })
}

#[inline(always)]
pub(super) fn flushed(a: f32) -> f32 {
    if a.abs() < f32::MIN_POSITIVE { 0f32.copysign(a) } else { a }
}

/// A quiet NaN loses to a number, a signalling one gives a NaN, and -0 is less than +0.
#[inline(always)]
fn chosen<T: Float>(a: T, b: T, prefers_a: bool) -> T {
    match (a.is_signalling() | b.is_signalling(), prefers_a | b.widened().is_nan()) {
        (true, _) => T::rounded(f64::NAN),
        (false, true) => a,
        (false, false) => b,
    }
}

#[inline(always)]
pub(super) fn minimum<T: Float>(a: T, b: T) -> T {
    chosen(a, b, (a < b) | (a == b) & (a.bits() > b.bits()))
}

#[inline(always)]
pub(super) fn maximum<T: Float>(a: T, b: T) -> T {
    chosen(a, b, (a > b) | (a == b) & (a.bits() < b.bits()))
}

fn median<T: Float>(a: T, b: T, c: T) -> T {
    if [a, b, c].iter().any(|it| it.widened().is_nan()) {
        return minimum(minimum(a, b), c);
    }
    maximum(minimum(a, b), minimum(maximum(a, b), c))
}

/// The number times a power of two, rounded once.
#[inline(always)]
#[allow(unsafe_code)]
pub(super) fn scaled(a: f64, exponent: i32) -> f64 {
    unsafe extern "C" {
        safe fn scalbn(a: f64, exponent: i32) -> f64;
    }
    match exponent {
        -1022..=1023 => a * f64::from_bits(((exponent + 1023) as u64) << 52),
        _ => scalbn(a, exponent),
    }
}

/// The exponent that `frexp` gives.
fn binary_exponent(a: f64) -> i32 {
    match a.biased_exponent() {
        _ if a == 0.0 || !a.is_finite() => 0,
        0 => scaled(a, 64).biased_exponent() - 1022 - 64,
        biased => biased - 1022,
    }
}

/// The angle is first brought within a quarter turn of zero, so that each half turn is exact.
fn sine_of_turns(turns: f64) -> f64 {
    let rest = if turns.abs() < 0.5 { turns } else { turns - turns.round() };
    (TAU * if rest.abs() > 0.25 { 0.5f64.copysign(rest) - rest } else { rest }).sin()
}

/// The step through a float rounds to odd, so that the result is as if rounded once.
fn to_half(exact: f64) -> f16 {
    let near = exact as f32;
    if near.widened() == exact || !near.is_finite() {
        return f16::from_f32(near);
    }
    let truncated = near.to_bits() - u32::from(near.widened().abs() > exact.abs());
    f16::from_f32(f32::from_bits(truncated | 1))
}

/// The first 1,201 bits of the fraction of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// Gives 53 bits of 2/π, from those on that matter for reducing a large angle.
fn part_of_two_over_pi(angle: f64, part: u32) -> f64 {
    let exponent = angle.biased_exponent();
    let skipped = (part & 31) as i32 * 53 + (exponent - 1077).max(0);
    let word =
        |index| u128::from(TWO_OVER_PI.get(skipped as usize / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    scaled(bits as f64, -53 - skipped + if exponent >= 1968 { 128 } else { 0 })
}
