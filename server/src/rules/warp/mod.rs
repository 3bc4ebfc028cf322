//! The rules about the width of a warp: 32 lanes in CUDA, 32 or 64 on AMD's GPUs.
//!
//! `operations` finds the names whose meaning depends on the width, and `rewrite` ports them.
//! `reach` says which functions meet one that spans the real wavefront, and `split` finds the
//! arithmetic on the thread index. A 32 is the warp size only where both agree. Every other file
//! with a `RULE` is one rule.

pub(super) mod arithmetic;
pub(super) mod assumes_64;
pub(super) mod ballot;
pub(super) mod block_shape;
mod code;
mod evidence;
pub(super) mod function;
pub(super) mod lane_bit;
pub(super) mod lockstep;
pub(super) mod mask;
mod operations;
mod reach;
mod report;
mod rewrite;
pub(super) mod shared_array;
pub(super) mod shuffle_width;
pub(super) mod size;
pub(super) mod size_at_compile_time;
pub(super) mod size_constant;
mod split;
pub(super) mod steps;
#[cfg(test)]
mod testing;

pub(crate) use code::WarpCode;
pub(crate) use evidence::{Evidence, calls_beside_32, evidence};
pub(crate) use operations::signs;

use super::Rule;

/// The rules that find code which counts on 32 lanes.
pub(super) const WIDTH_WARNINGS: &[Rule] = &[
    size_constant::RULE,
    ballot::RULE,
    arithmetic::RULE,
    steps::RULE,
    shuffle_width::RULE,
    lane_bit::RULE,
    shared_array::RULE,
    block_shape::RULE,
    lockstep::RULE,
    mask::RULE,
];
