//! What the atomic instructions of global memory and LDS store.

use half::{bf16, f16};

use super::float::{maximum, minimum};

/// Gives the new value, of the old one, the operand and the value that is compared with.
/// A value of 32 bits comes with its upper bits clear.
pub(super) type Update = fn(u64, u64, u64) -> u64;

/// `name` is as in `global_atomic_NAME` or `ds_NAME`, without `_rtn` and `_x2`.
pub(super) fn update(name: &str, is_wide: bool) -> Option<Update> {
    let plain =
        ["_u32", "_u64", "_b32", "_b64"].iter().find_map(|format| name.strip_suffix(format));
    Some(match (plain.unwrap_or(name), is_wide) {
        ("swap" | "wrxchg", _) => |_, new, _| new,
        ("cmpswap" | "cmpst", _) => |old, new, compared| if old == compared { new } else { old },
        ("add", _) => |old, new, _| old.wrapping_add(new),
        ("sub", _) => |old, new, _| old.wrapping_sub(new),
        ("and", _) => |old, new, _| old & new,
        ("or", _) => |old, new, _| old | new,
        ("xor", _) => |old, new, _| old ^ new,
        ("inc", _) => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        ("dec", _) => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        ("umin" | "min", _) => |old, new, _| old.min(new),
        ("umax" | "max", _) => |old, new, _| old.max(new),
        ("smin" | "min_i32", false) => |old, new, _| (old as i32).min(new as i32) as u64,
        ("smax" | "max_i32", false) => |old, new, _| (old as i32).max(new as i32) as u64,
        ("smin" | "min_i64", true) => |old, new, _| (old as i64).min(new as i64) as u64,
        ("smax" | "max_i64", true) => |old, new, _| (old as i64).max(new as i64) as u64,
        ("add_f32", _) => |old, new, _| floats(old, new, |a, b| a + b),
        ("min_f32", _) => |old, new, _| floats(old, new, minimum),
        ("max_f32", _) => |old, new, _| floats(old, new, maximum),
        ("add_f64", _) => |old, new, _| doubles(old, new, |a, b| a + b),
        ("min_f64", _) => |old, new, _| doubles(old, new, minimum),
        ("max_f64", _) => |old, new, _| doubles(old, new, maximum),
        ("pk_add_f16", _) => {
            |old, new, _| pairs(old, new, |a, b| (f16::from_bits(a) + f16::from_bits(b)).to_bits())
        }
        ("pk_add_bf16", _) => |old, new, _| {
            pairs(old, new, |a, b| (bf16::from_bits(a) + bf16::from_bits(b)).to_bits())
        },
        _ => return None,
    })
}

fn floats(a: u64, b: u64, combine: fn(f32, f32) -> f32) -> u64 {
    combine(f32::from_bits(a as u32), f32::from_bits(b as u32)).to_bits().into()
}

fn doubles(a: u64, b: u64, combine: fn(f64, f64) -> f64) -> u64 {
    combine(f64::from_bits(a), f64::from_bits(b)).to_bits()
}

fn pairs(a: u64, b: u64, combine: fn(u16, u16) -> u16) -> u64 {
    let half =
        |offset: u32| u64::from(combine((a >> offset) as u16, (b >> offset) as u16)) << offset;
    half(0) | half(16)
}
