//! Integer arithmetic. Sums and products are unsigned, since a signed one must not overflow in C++.

use crate::ptx::step::Step;
use crate::ptx::types::{U32, tight};
use crate::ptx::{CARRY, Type};

const S32: Type = Type::Signed(32);
const S64: Type = Type::Signed(64);

pub(super) fn sum(step: &mut Step) -> Option<()> {
    let of_type = step.take_integer()?;
    let sign = if step.opcode.starts_with("sub") { "-" } else { "+" };
    if of_type == S32 && step.take("sat") {
        let [a, b] = step.sources(S32)?;
        return step.result(S32, &format!("cuhip_clamp<int>((long long){a} {sign} {b})"));
    }
    let [a, b] = step.sources(of_type.unsigned())?;
    add(step, of_type, &a, sign, &b)
}

/// With the carry flag, if the instruction reads or sets that.
///
/// NVIDIA's GPUs subtract by adding the complement, so the flag of a difference is 0 for a borrow.
fn add(step: &mut Step, of_type: Type, a: &str, sign: &str, b: &str) -> Option<()> {
    (step.reads_carry, step.sets_carry) = (step.opcode.ends_with('c'), step.take("cc"));
    let (addend, no_carry) = if sign == "-" { (format!("~{b}"), "1") } else { (b.into(), "0") };
    let carry = if step.reads_carry { CARRY } else { no_carry };
    let value = match (step.reads_carry, step.sets_carry) {
        (_, true) => format!("cuhip_add_cc({a}, {addend}, {carry}, &{CARRY})"),
        (true, false) => format!("{a} + {addend} + {carry}"),
        (false, false) => format!("{a} {sign} {b}"),
    };
    step.result(of_type.unsigned(), &value)
}

pub(super) fn product(step: &mut Step) -> Option<()> {
    let (part, of_type) = (step.take_any(&["lo", "hi", "wide"])?, step.take_integer()?);
    let [_, a, b, addend @ ..] = step.arguments else { return None };
    let (bits, is_of_24_bits) = (of_type.bits(), step.opcode.ends_with("24"));
    let read = |wanted| Some((step.read(a, wanted)?, step.read(b, wanted)?));
    let result = if part == "wide" { Type::Unsigned(2 * bits) } else { of_type.unsigned() };
    let product = match (part, bits) {
        ("lo" | "hi", 32) if is_of_24_bits => {
            let ((a, b), shift) = (read(of_type)?, if part == "hi" { " >> 16" } else { "" });
            format!("(unsigned)(cuhip_mul24({a}, {b}){shift})")
        }
        ("lo", 16) => read(result).map(|(a, b)| format!("(unsigned){a} * {b}"))?,
        ("lo", _) => read(result).map(|(a, b)| format!("{a} * {b}"))?,
        ("hi", 64) => {
            let (a, b) = read(of_type)?;
            match of_type.is_signed() {
                true => result.cast(&format!("__mul64hi({a}, {b})")),
                false => format!("__umul64hi({a}, {b})"),
            }
        }
        ("hi", 32) if !of_type.is_signed() => {
            read(U32).map(|(a, b)| format!("__umulhi({a}, {b})"))?
        }
        (_, 16 | 32) => {
            let ((a, b), wide) = (read(of_type)?, of_type.with_bits(2 * bits));
            let whole = format!("{} * {b}", wide.cast(&a));
            match part {
                "hi" => result.cast(&format!("{whole} >> {bits}")),
                _ => wide.reinterpret(&whole, result)?,
            }
        }
        _ => return None,
    };
    match (addend, step.opcode.starts_with("mad")) {
        ([], false) => step.result(result, &product),
        ([addend], true) if of_type == S32 && part == "hi" && step.take("sat") => {
            let sum = format!("(long long)(int){product} + {}", step.read(addend, S32)?);
            step.result(S32, &format!("cuhip_clamp<int>({sum})"))
        }
        ([addend], true) => add(step, result, &product, "+", &step.read(addend, result)?),
        _ => None,
    }
}

pub(super) fn other(step: &mut Step) -> Option<()> {
    let of_type = step.take_integer()?;
    let unsigned = |value: &str| of_type.reinterpret(value, of_type.unsigned());
    let value = match step.opcode {
        "neg" => step.sources(of_type.unsigned()).map(|[a]| format!("0 - {a}"))?,
        "abs" => {
            let [a] = step.sources(of_type)?;
            format!("{a} < 0 ? 0 - {bits} : {bits}", bits = unsigned(&a)?)
        }
        "sad" => {
            let [a, b, c] = step.sources(of_type)?;
            let (left, right, c) = (unsigned(&a)?, unsigned(&b)?, unsigned(&c)?);
            format!("{c} + ({a} < {b} ? {right} - {left} : {left} - {right})")
        }
        opcode => {
            let [a, b] = step.sources(of_type)?;
            match opcode {
                "div" => format!("{a} / {b}"),
                "rem" => format!("{a} % {b}"),
                _ => extreme(opcode, &a, &b),
            }
        }
    };
    step.result(of_type, &value)
}

fn extreme(which: &str, a: &str, b: &str) -> String {
    format!("{a} {} {b} ? {a} : {b}", if which.ends_with("min") { "<" } else { ">" })
}

pub(super) fn dot_product(step: &mut Step) -> Option<()> {
    let (left, right) = (step.take_integer()?, step.take_integer()?);
    let half = if step.opcode == "dp2a" { step.take_any(&["lo", "hi"])? } else { "" };
    let [_, a, b, c] = step.arguments else { return None };
    let element = left.with_bits(if half.is_empty() { 8 } else { 16 });
    let (a, c) = (step.pass(a, U32)?, step.pass(c, U32)?);
    let b = if half == "hi" { format!("{} >> 16", step.read(b, U32)?) } else { step.pass(b, U32)? };
    let types = [element, right.with_bits(8)].map(Type::spelling).join(", ");
    step.result(U32, &format!("cuhip_dot<{types}>({a}, {b}, {c})"))
}

/// The scalar video instructions, on whole registers.
pub(super) fn video(step: &mut Step) -> Option<()> {
    let (result, left, right) = (step.take_integer()?, step.take_integer()?, step.take_integer()?);
    let [_, a, b, third @ ..] = step.arguments else { return None };
    let (a, b) = (S64.cast(&step.read(a, left)?), S64.cast(&step.read(b, right)?));
    let mut value = match step.opcode {
        "vadd" => format!("{a} + {b}"),
        "vsub" => format!("{a} - {b}"),
        "vabsdiff" => format!("{a} < {b} ? {b} - {a} : {a} - {b}"),
        "vmin" | "vmax" => extreme(step.opcode, &a, &b),
        shift => {
            let count = match step.take_any(&["clamp", "wrap"])? {
                "clamp" => format!("({b} < 32 ? {b} : 32)"),
                _ => format!("({b} & 31)"),
            };
            match shift {
                "vshr" => format!("{a} >> {count}"),
                _ if step.has(|it| matches!(it, "sat" | "min" | "max")) => return None,
                _ => format!("(unsigned long long){a} << {count}"),
            }
        }
    };
    let saturates = step.take("sat");
    if saturates {
        value = format!("cuhip_clamp<{}>({value})", result.spelling());
    }
    let is_in_range =
        saturates || matches!(step.opcode, "vmin" | "vmax") && [left, right] == [result; 2];
    let value = match (step.take_any(&["add", "min", "max"]), third) {
        (None, []) => value,
        (Some("add"), [c]) => format!("{} + {}", U32.cast(&value), step.read(c, U32)?),
        (Some(which), [c]) if is_in_range => extreme(which, &tight(&value), &step.read(c, result)?),
        _ => return None,
    };
    step.result(result, &value)
}

pub(super) fn byte_differences(step: &mut Step) -> Option<()> {
    ["u32", "u32", "u32", "add"].iter().all(|modifier| step.take(modifier)).then_some(())?;
    step.call(U32, "cuhip_vabsdiff4_add", &[U32; 3])
}
