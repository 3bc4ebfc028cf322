//! The three instructions around the Newton steps of a correctly rounded division.
//!
//! `v_div_scale` moves the operands away from the ends of the range, `v_div_fmas` takes the last
//! step and undoes that, and `v_div_fixup` deals with zeros, infinities and NaNs.

use super::float::{Float, scaled};
use super::operation::{Operation, quaternary, ternary};

pub(super) fn operation<T: Float>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "div_scale" => ternary(scale::<T>),
        "div_fmas" => quaternary(last_step::<T>),
        "div_fixup" | "div_fixup_legacy" => ternary(fix_up::<T>),
        _ => return None,
    })
}

/// The power of two by which operands are scaled, and the gap of exponents that nears overflow.
fn limits<T: Float>() -> (i32, i32) {
    if T::FORMAT.bits == 64 { (128, 768) } else { (64, 96) }
}

/// `own` is one of the other two. The flag says that only one of them is scaled.
#[inline(always)]
fn scale<T: Float>(own: T, denominator: T, numerator: T) -> (T, bool) {
    let (step, large_gap) = limits::<T>();
    let (below, above) = (denominator.widened(), numerator.widened());
    let gap = numerator.biased_exponent() - denominator.biased_exponent();
    let smallest = scaled(1.0, 1 - T::MAX_EXPONENT);
    let has_tiny_reciprocal = below.abs() * smallest > 1.0;
    let has_tiny_quotient = gap < 3 - T::MAX_EXPONENT && (above / below).abs() < smallest;
    let only = |operand: T, by: i32| (if own == operand { by } else { 0 }, true);
    let (by, is_lopsided) = match () {
        () if below == 0.0 || above == 0.0 => return (T::rounded(f64::NAN), false),
        () if gap >= large_gap => only(denominator, step),
        () if denominator.is_denormal() => (step, false),
        () if has_tiny_reciprocal && has_tiny_quotient => only(denominator, -step),
        () if has_tiny_reciprocal => (-step, false),
        () if has_tiny_quotient => only(numerator, step),
        () if numerator.biased_exponent() <= T::FRACTION_BITS as i32 + 1 => (step, false),
        () => return (own, false),
    };
    (T::rounded(scaled(own.widened(), by)), is_lopsided)
}

/// The sum is rounded once, after the scaling, which matters where the quotient is denormal.
#[inline(always)]
fn last_step<T: Float>(a: T, b: T, quotient: T, is_lopsided: bool) -> T {
    if !is_lopsided {
        return a.fused(b, quotient);
    }
    let (step, _) = limits::<T>();
    let by = if quotient.biased_exponent() > T::MAX_EXPONENT { step } else { -step };
    let (a, b, quotient) = (a.widened(), b.widened(), quotient.widened());
    let sum = a.mul_add(b, quotient);
    let (result, lost) = (scaled(sum, by), a.mul_add(b, quotient - sum));
    let is_tie = (scaled(result, -by) - sum).abs() == scaled(1.0, -1075 - by);
    T::rounded(match lost {
        _ if by > 0 || !is_tie || lost == 0.0 => result,
        0.0.. => scaled(sum.next_up(), by),
        _ => scaled(sum.next_down(), by),
    })
}

#[inline(always)]
fn fix_up<T: Float>(quotient: T, denominator: T, numerator: T) -> T {
    let (below, above) = (denominator.widened(), numerator.widened());
    let is_ordinary = |it: f64| it.is_finite() & (it != 0.0);
    let gap = numerator.biased_exponent() - denominator.biased_exponent();
    let size = match quotient.widened().abs() {
        _ if !(is_ordinary(below) & is_ordinary(above)) => return T::rounded(above / below),
        _ if gap < -T::MAX_EXPONENT - T::FRACTION_BITS as i32 => 0.0,
        // The steps of a quotient that overflows end in a NaN.
        size if size.is_nan() => f64::INFINITY,
        size => size,
    };
    T::rounded(if (below < 0.0) == (above < 0.0) { size } else { -size })
}
