//! The C++ for each instruction. A function here gives `None` for a form that it cannot write.

mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod integer;
mod lanes;
mod matrix;
mod memory;
mod real;

use super::step::Step;
use real::Real;

/// The opcodes that number the lanes of a warp from 0 to 31.
pub(super) const COUNTING_LANES: &[&str] =
    &["shfl", "vote", "match", "redux", "activemask", "mma", "ldmatrix", "stmatrix", "movmatrix"];

pub(super) fn write(step: &mut Step) -> Option<()> {
    step.needs_32_lanes = COUNTING_LANES.contains(&step.opcode);
    let is_real = step.has(|modifier| Real::named(modifier).is_some());
    match step.opcode {
        "add" | "sub" | "mul" | "fma" | "mad" | "div" | "abs" | "neg" | "min" | "max" | "rcp"
        | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign"
            if is_real =>
        {
            float::arithmetic(step)
        }
        "add" | "addc" | "sub" | "subc" => integer::sum(step),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integer::product(step),
        "div" | "rem" | "min" | "max" | "abs" | "neg" | "sad" => integer::other(step),
        "dp4a" | "dp2a" => integer::dot_product(step),
        "vadd" | "vsub" | "vabsdiff" | "vmin" | "vmax" | "vshl" | "vshr" => integer::video(step),
        "vabsdiff4" => integer::byte_differences(step),
        "and" | "or" | "xor" | "not" | "cnot" => bits::logic(step),
        "shl" | "shr" => bits::shift(step),
        "shf" | "lop3" | "prmt" | "popc" | "clz" | "brev" | "bfind" | "bfe" | "bfi" | "bmsk"
        | "szext" | "fns" => bits::by_function(step),
        "mov" => bits::copy(step),
        "setp" | "set" => compare::set(step),
        "selp" | "slct" => compare::select(step),
        "testp" => compare::classify(step),
        "cvt" => convert::convert(step),
        "ld" | "ldu" => memory::load(step),
        "st" => memory::store(step),
        "atom" | "red" => memory::atomic(step),
        "cvta" => memory::convert_address(step),
        "cp" => memory::copy(step),
        "prefetch" | "prefetchu" | "createpolicy" => memory::cache_hint(step),
        "membar" | "fence" => control::fence(step),
        "bar" | "barrier" => control::barrier(step),
        "mbarrier" => control::memory_barrier(step),
        "bra" | "trap" | "brkpt" | "nanosleep" => control::flow(step),
        "shfl" => lanes::shuffle(step),
        "vote" | "activemask" => lanes::vote(step),
        "match" | "redux" => lanes::collective(step),
        "mma" => matrix::multiply(step),
        "ldmatrix" | "stmatrix" | "movmatrix" => matrix::transfer(step),
        _ => None,
    }
}
