//! What the vector instructions for integers and bits do in one lane.

use super::operation::{Operation, Value, binary, ternary, unary};

pub(super) fn operation(name: &str) -> Option<Operation> {
    bitwise(name).or_else(|| arithmetic(name)).or_else(|| match name.rsplit_once('_')? {
        (stem, "u16") => ordering::<u16>(stem),
        (stem, "i16") => ordering::<i16>(stem),
        (stem, "u32") => ordering::<u32>(stem),
        (stem, "i32") => ordering::<i32>(stem),
        _ => None,
    })
}

/// The same with `clamp`.
pub(super) fn saturating(name: &str) -> Option<Operation> {
    Some(match name {
        "add_u32" => binary(u32::saturating_add),
        "sub_u32" => binary(u32::saturating_sub),
        "add_i32" => binary(i32::saturating_add),
        "sub_i32" => binary(i32::saturating_sub),
        "add_u16" => binary(u16::saturating_add),
        "sub_u16" => binary(u16::saturating_sub),
        "add_i16" => binary(i16::saturating_add),
        "sub_i16" => binary(i16::saturating_sub),
        _ => return None,
    })
}

fn bitwise(name: &str) -> Option<Operation> {
    Some(match name {
        "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" | "accvgpr_mov_b32" => {
            unary(|a: u32| a)
        }
        "mov_b64" => unary(|a: u64| a),
        "cndmask_b32" => ternary(|a: u32, b: u32, is_b: bool| if is_b { b } else { a }),
        "not_b32" => unary(|a: u32| !a),
        "and_b32" => binary(|a: u32, b: u32| a & b),
        "or_b32" => binary(|a: u32, b: u32| a | b),
        "xor_b32" => binary(|a: u32, b: u32| a ^ b),
        "xnor_b32" => binary(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => ternary(|a: u32, b: u32, c: u32| a | b | c),
        "and_or_b32" => ternary(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        "lshlrev_b16" => binary(|by: u16, a: u16| a.wrapping_shl(by.into())),
        "lshrrev_b16" => binary(|by: u16, a: u16| a.wrapping_shr(by.into())),
        "ashrrev_i16" => binary(|by: u16, a: i16| a.wrapping_shr(by.into())),
        "lshlrev_b32" => binary(|by: u32, a: u32| a.wrapping_shl(by)),
        "lshrrev_b32" => binary(|by: u32, a: u32| a.wrapping_shr(by)),
        "ashrrev_i32" => binary(|by: u32, a: i32| a.wrapping_shr(by)),
        "lshlrev_b64" => binary(|by: u32, a: u64| a.wrapping_shl(by)),
        "lshrrev_b64" => binary(|by: u32, a: u64| a.wrapping_shr(by)),
        "ashrrev_i64" => binary(|by: u32, a: i64| a.wrapping_shr(by)),
        "bfe_u32" => {
            ternary(|a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & ones(width))
        }
        "bfe_i32" => ternary(|a: i32, offset: u32, width: u32| match 32 - width % 32 {
            32 => 0,
            unused => a.wrapping_shr(offset) << unused >> unused,
        }),
        "bfi_b32" => ternary(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        "bfm_b32" => binary(|width: u32, offset: u32| ones(width).wrapping_shl(offset)),
        "bfrev_b32" => unary(u32::reverse_bits),
        "alignbit_b32" => ternary(|a: u32, b: u32, by: u32| (joined(a, b) >> (by % 32)) as u32),
        "alignbyte_b32" => ternary(|a: u32, b: u32, by: u32| (joined(a, b) >> (by % 4 * 8)) as u32),
        "perm_b32" => ternary(|a: u32, b: u32, selectors: u32| permuted(joined(a, b), selectors)),
        "bcnt_u32_b32" => binary(|a: u32, b: u32| b.wrapping_add(a.count_ones())),
        "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => {
            ternary(|mask: u32, b: u32, below: u32| b.wrapping_add((mask & below).count_ones()))
        }
        "ffbh_u32" => unary(leading_zeros),
        "ffbh_i32" => unary(leading_sign_bits),
        "ffbl_b32" => unary(trailing_zeros),
        "cvt_pk_u16_u32" => binary(|a: u32, b: u32| a.min(0xffff) | b.min(0xffff) << 16),
        "cvt_pk_i16_i32" => binary(|a: i32, b: i32| {
            a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16
        }),
        _ => return None,
    })
}

fn arithmetic(name: &str) -> Option<Operation> {
    Some(match name {
        "add_u32" | "add_i32" => binary(u32::wrapping_add),
        "sub_u32" | "sub_i32" => binary(u32::wrapping_sub),
        "subrev_u32" => binary(|a: u32, b: u32| b.wrapping_sub(a)),
        "add_co_u32" => binary(u32::overflowing_add),
        "sub_co_u32" => binary(u32::overflowing_sub),
        "subrev_co_u32" => binary(|a: u32, b: u32| b.overflowing_sub(a)),
        "addc_co_u32" => ternary(u32::carrying_add),
        "subb_co_u32" => ternary(u32::borrowing_sub),
        "subbrev_co_u32" => ternary(|a: u32, b: u32, borrow: bool| b.borrowing_sub(a, borrow)),
        "add3_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => ternary(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "add_lshl_u32" => ternary(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        "lshl_add_u32" => ternary(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        "lshl_add_u64" => ternary(|a: u64, by: u32, c: u64| (a << (by & 7)).wrapping_add(c)),
        "mul_lo_u32" => binary(u32::wrapping_mul),
        "mul_hi_u32" => binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_u32_u24" => binary(|a: u32, b: u32| unsigned_24(a, b) as u32),
        "mul_i32_i24" => binary(|a: i32, b: i32| signed_24(a, b) as i32),
        "mul_hi_u32_u24" => binary(|a: u32, b: u32| (unsigned_24(a, b) >> 32) as u32),
        "mul_hi_i32_i24" => binary(|a: i32, b: i32| (signed_24(a, b) >> 32) as i32),
        "mad_u32_u24" => ternary(|a: u32, b: u32, c: u32| c.wrapping_add(unsigned_24(a, b) as u32)),
        "mad_i32_i24" => ternary(|a: i32, b: i32, c: i32| c.wrapping_add(signed_24(a, b) as i32)),
        "mad_u64_u32" => {
            ternary(|a: u32, b: u32, c: u64| c.overflowing_add(u64::from(a) * u64::from(b)))
        }
        "mad_i64_i32" => {
            ternary(|a: i32, b: i32, c: i64| c.overflowing_add(i64::from(a) * i64::from(b)))
        }
        "add_u16" | "add_i16" => binary(u16::wrapping_add),
        "sub_u16" | "sub_i16" => binary(u16::wrapping_sub),
        "subrev_u16" => binary(|a: u16, b: u16| b.wrapping_sub(a)),
        "mul_lo_u16" => binary(u16::wrapping_mul),
        "mad_u16" | "mad_i16" | "mad_legacy_u16" | "mad_legacy_i16" => {
            ternary(|a: u16, b: u16, c: u16| a.wrapping_mul(b).wrapping_add(c))
        }
        "mad_u32_u16" => {
            ternary(|a: u16, b: u16, c: u32| c.wrapping_add(u32::from(a) * u32::from(b)))
        }
        "mad_i32_i16" => {
            ternary(|a: i16, b: i16, c: i32| c.wrapping_add(i32::from(a) * i32::from(b)))
        }
        "sad_u32" => ternary(|a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c)),
        "sad_u16" => summing::<16>(u32::abs_diff),
        "sad_u8" => summing::<8>(u32::abs_diff),
        "dot4_u32_u8" => summing::<8>(|a, b| a * b),
        "dot8_u32_u4" => summing::<4>(|a, b| a * b),
        "dot8_i32_i4" | "dot8c_i32_i4" => {
            summing::<4>(|a, b| ((a ^ 8).wrapping_sub(8)).wrapping_mul((b ^ 8).wrapping_sub(8)))
        }
        "dot2_u32_u16" => summing::<16>(|a, b| a * b),
        "dot4_i32_i8" | "dot4c_i32_i8" => {
            summing::<8>(|a, b| (a as i8 as i32 * b as i8 as i32) as u32)
        }
        "dot2_i32_i16" | "dot2c_i32_i16" => {
            summing::<16>(|a, b| (a as i16 as i32 * b as i16 as i32) as u32)
        }
        _ => return None,
    })
}

fn ordering<T: Value + Ord>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "min" => binary(|a: T, b: T| a.min(b)),
        "max" => binary(|a: T, b: T| a.max(b)),
        "min3" => ternary(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => ternary(|a: T, b: T, c: T| a.max(b).max(c)),
        "med3" => ternary(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
        _ => return None,
    })
}

/// Adds a term for each pair of parts of the first two sources to the third.
fn summing<const BITS: u32>(term: impl Fn(u32, u32) -> u32 + Send + Sync + 'static) -> Operation {
    ternary(move |a: u32, b: u32, c: u32| {
        let part = |word: u32, index: u32| word >> (index * BITS) & ones(BITS);
        (0..32 / BITS).fold(c, |sum, index| sum.wrapping_add(term(part(a, index), part(b, index))))
    })
}

fn ones(count: u32) -> u32 {
    1u32.wrapping_shl(count) - 1
}

fn joined(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn unsigned_24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)
}

fn signed_24(a: i32, b: i32) -> i64 {
    i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)
}

/// A selector names one of eight bytes, the sign of one of four halves, zero or all ones.
fn permuted(bytes: u64, selectors: u32) -> u32 {
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 15)) as u8 & 1).wrapping_neg(),
        12 => 0,
        _ => 0xff,
    }))
}

/// Each of these three counts is -1 where no bit ends it.
pub(super) fn leading_zeros(word: u32) -> u32 {
    if word == 0 { u32::MAX } else { word.leading_zeros() }
}

pub(super) fn trailing_zeros(word: u32) -> u32 {
    if word == 0 { u32::MAX } else { word.trailing_zeros() }
}

pub(super) fn leading_sign_bits(word: i32) -> u32 {
    leading_zeros((word ^ word >> 31) as u32)
}
