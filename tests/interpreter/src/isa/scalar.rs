//! The scalar ALU.

use std::cmp::Ordering;

use super::integer::{leading_sign_bits, leading_zeros, trailing_zeros};
use super::syntax::{Instruction, Place, Uniform};
use super::{Step, step};
use crate::wave::EXEC;

/// Gives the result and the new SCC, of two sources and the old SCC.
type WithScc = fn(u64, u64, bool) -> (u64, bool);

pub(super) fn decode(it: &mut Instruction) -> Option<Step> {
    let name = it.name.strip_prefix("s_")?;
    let (stem, format) = name.rsplit_once('_')?;
    let bits = if format.ends_with("64") { 64 } else { 32 };
    let has_short_constant = ["movk", "addk", "mulk"].contains(&stem) || stem.starts_with("cmpk");
    for operand in &mut it.operands {
        match operand.place {
            Place::Literal(word) if has_short_constant && format == "i32" => {
                operand.place = Place::Integer((word as i16).into());
            }
            Place::Literal(word) if format == "i64" => {
                operand.place = Place::Integer((word as i32).into());
            }
            _ => {}
        }
    }
    // An instruction with two operands has its destination as the first source.
    let last = it.operands.len().checked_sub(1)?;
    let (first, a, b) =
        (it.uniform(0, bits)?, it.uniform(last.checked_sub(1)?, bits)?, it.uniform(last, bits)?);
    let all = u64::MAX >> (64 - bits);
    if let Some(test) = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")) {
        return compare(test, format, a, b);
    }
    if let Some(value) = stem.strip_prefix("bitcmp") {
        let wanted = u64::from(value == "1");
        return step(move |wave, _| {
            wave.scc = a.read(wave) >> (b.read(wave) % u64::from(bits)) & 1 == wanted;
        });
    }
    if let Some(stem) = stem.strip_suffix("_saveexec") {
        let combine = logic(stem)?;
        return step(move |wave, _| {
            let (old, new) = (wave.exec(), combine(b.read(wave), wave.exec()));
            first.write(wave, old);
            wave.set_pair(EXEC, new);
            wave.scc = new != 0;
        });
    }
    if let Some(compute) = logic(stem).or_else(|| tested_for_zero(name)) {
        return step(move |wave, _| {
            let result = compute(a.read(wave) & all, b.read(wave) & all) & all;
            first.write(wave, result);
            wave.scc = result != 0;
        });
    }
    if let Some(compute) = leaving_scc(name) {
        return step(move |wave, _| {
            first.write(wave, compute(a.read(wave) & all, b.read(wave) & all));
        });
    }
    let compute = with_scc(name)?;
    step(move |wave, _| {
        let result;
        (result, wave.scc) = compute(a.read(wave) & all, b.read(wave) & all, wave.scc);
        first.write(wave, result);
    })
}

fn compare(test: &str, format: &str, a: Uniform, b: Uniform) -> Option<Step> {
    let holds = match test {
        "eq" => Ordering::is_eq,
        "lg" => Ordering::is_ne,
        "lt" => Ordering::is_lt,
        "le" => Ordering::is_le,
        "gt" => Ordering::is_gt,
        "ge" => Ordering::is_ge,
        _ => return None,
    };
    // To flip the sign bit orders signed numbers as unsigned ones.
    let (all, flip) = match format {
        "u32" => (0xffff_ffff, 0),
        "i32" => (0xffff_ffff, 1 << 31),
        "u64" => (u64::MAX, 0),
        _ => return None,
    };
    step(move |wave, _| {
        wave.scc = holds((a.read(wave) & all ^ flip).cmp(&(b.read(wave) & all ^ flip)));
    })
}

fn logic(stem: &str) -> Option<fn(u64, u64) -> u64> {
    Some(match stem {
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        "xor" => |a, b| a ^ b,
        "andn2" => |a, b| a & !b,
        "orn2" => |a, b| a | !b,
        "nand" => |a, b| !(a & b),
        "nor" => |a, b| !(a | b),
        "xnor" => |a, b| !(a ^ b),
        "not" => |_, b| !b,
        _ => return None,
    })
}

/// The instructions whose SCC says that the result is not zero.
fn tested_for_zero(name: &str) -> Option<fn(u64, u64) -> u64> {
    Some(match name {
        "lshl_b32" => |a, b| a << (b & 31),
        "lshl_b64" => |a, b| a << (b & 63),
        "lshr_b32" => |a, b| a >> (b & 31),
        "lshr_b64" => |a, b| a >> (b & 63),
        "ashr_i32" => |a, b| (a as i32 >> (b & 31)) as u64,
        "ashr_i64" => |a, b| (a as i64 >> (b & 63)) as u64,
        "bfe_u32" => |a, b| field(a >> (b & 31), b, false),
        "bfe_u64" => |a, b| field(a >> (b & 63), b, false),
        "bfe_i32" => |a, b| field((a as i32 >> (b & 31)) as u64, b, true),
        "bfe_i64" => |a, b| field((a as i64 >> (b & 63)) as u64, b, true),
        "abs_i32" => |_, b| (b as i32).unsigned_abs().into(),
        "absdiff_i32" => |a, b| (a as i32).wrapping_sub(b as i32).unsigned_abs().into(),
        "bcnt1_i32_b32" | "bcnt1_i32_b64" => |_, b| b.count_ones().into(),
        _ => return None,
    })
}

/// The low bits of a value. Their number is in bits 16 to 22 of `control`.
fn field(value: u64, control: u64, is_signed: bool) -> u64 {
    match 64 - (control >> 16 & 127).min(64) {
        64 => 0,
        unused if is_signed => ((value << unused) as i64 >> unused) as u64,
        unused => value << unused >> unused,
    }
}

fn leaving_scc(name: &str) -> Option<fn(u64, u64) -> u64> {
    Some(match name {
        "mov_b32" | "mov_b64" | "movk_i32" => |_, b| b,
        "mul_i32" | "mulk_i32" => |a, b| a * b,
        "mul_hi_u32" => |a, b| (a * b) >> 32,
        "mul_hi_i32" => |a, b| ((signed(a) * signed(b)) >> 32) as u64,
        "brev_b32" => |_, b| b.reverse_bits() >> 32,
        "brev_b64" => |_, b| b.reverse_bits(),
        "bfm_b32" => |a, b| ((1 << (a & 31)) - 1) << (b & 31),
        "bfm_b64" => |a, b| ((1 << (a & 63)) - 1) << (b & 63),
        "sext_i32_i8" => |_, b| b as i8 as u64,
        "sext_i32_i16" => |_, b| b as i16 as u64,
        "bitset0_b32" => |a, b| a & !(1 << (b & 31)),
        "bitset1_b32" => |a, b| a | 1 << (b & 31),
        "bitset0_b64" => |a, b| a & !(1 << (b & 63)),
        "bitset1_b64" => |a, b| a | 1 << (b & 63),
        "ff1_i32_b32" => |_, b| trailing_zeros(b as u32).into(),
        "ff1_i32_b64" => |_, b| if b == 0 { u64::MAX } else { b.trailing_zeros().into() },
        "flbit_i32_b32" => |_, b| leading_zeros(b as u32).into(),
        "flbit_i32_b64" => |_, b| if b == 0 { u64::MAX } else { b.leading_zeros().into() },
        "flbit_i32" => |_, b| leading_sign_bits(b as i32).into(),
        "pack_ll_b32_b16" => |a, b| a & 0xffff | b << 16,
        "pack_lh_b32_b16" => |a, b| a & 0xffff | b & 0xffff_0000,
        "pack_hh_b32_b16" => |a, b| a >> 16 | b & 0xffff_0000,
        _ => return None,
    })
}

fn with_scc(name: &str) -> Option<WithScc> {
    Some(match name {
        "cselect_b32" | "cselect_b64" => |a, b, scc| (if scc { a } else { b }, scc),
        "add_u32" => |a, b, _| carried(a + b),
        "addc_u32" => |a, b, scc| carried(a + b + u64::from(scc)),
        "sub_u32" => |a, b, _| carried(a.wrapping_sub(b)),
        "subb_u32" => |a, b, scc| carried(a.wrapping_sub(b + u64::from(scc))),
        "lshl1_add_u32" => |a, b, _| carried((a << 1) + b),
        "lshl2_add_u32" => |a, b, _| carried((a << 2) + b),
        "lshl3_add_u32" => |a, b, _| carried((a << 3) + b),
        "lshl4_add_u32" => |a, b, _| carried((a << 4) + b),
        "add_i32" | "addk_i32" => |a, b, _| overflowed(signed(a) + signed(b)),
        "sub_i32" => |a, b, _| overflowed(signed(a) - signed(b)),
        "min_u32" => |a, b, _| (a.min(b), a < b),
        "max_u32" => |a, b, _| (a.max(b), a > b),
        "min_i32" => |a, b, _| (signed(a).min(signed(b)) as u64, signed(a) < signed(b)),
        "max_i32" => |a, b, _| (signed(a).max(signed(b)) as u64, signed(a) > signed(b)),
        _ => return None,
    })
}

fn signed(word: u64) -> i64 {
    (word as i32).into()
}

fn carried(exact: u64) -> (u64, bool) {
    (exact, exact >> 32 != 0)
}

fn overflowed(exact: i64) -> (u64, bool) {
    (exact as u64, i32::try_from(exact).is_err())
}
