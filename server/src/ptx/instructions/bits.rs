//! Logic, shifts, bit fields, and the packing of registers.

use crate::ptx::Type;
use crate::ptx::parse::Argument;
use crate::ptx::registers::integer;
use crate::ptx::step::Step;
use crate::ptx::types::U32;

pub(super) fn logic(step: &mut Step) -> Option<()> {
    let of_type = step.take_type()?;
    let value = match (step.opcode, of_type == Type::Predicate) {
        ("not", false) => step.sources(of_type).map(|[a]| format!("~{a}"))?,
        ("not" | "cnot", _) => step.sources(of_type).map(|[a]| format!("!{a}"))?,
        (opcode, is_predicate) => {
            let [a, b] = step.sources(of_type)?;
            format!("{a} {} {b}", operator(opcode, is_predicate))
        }
    };
    step.result(of_type, &value)
}

/// The operator for `and`, `or` or `xor`.
pub(super) fn operator(name: &str, is_for_predicates: bool) -> &'static str {
    match (name, is_for_predicates) {
        ("and", true) => "&&",
        ("and", false) => "&",
        ("or", true) => "||",
        ("or", false) => "|",
        (_, true) => "!=",
        (_, false) => "^",
    }
}

pub(super) fn shift(step: &mut Step) -> Option<()> {
    let of_type = step.take_integer()?;
    let [_, value, count] = step.arguments else { return None };
    let (value, operator) =
        (step.read(value, of_type)?, if step.opcode == "shl" { "<<" } else { ">>" });
    let shifted = match count {
        Argument::Constant(text) if integer(text).is_some_and(|it| it < of_type.bits().into()) => {
            format!("{value} {operator} {text}")
        }
        _ => format!("cuhip_{}({value}, {})", step.opcode, step.pass(count, U32)?),
    };
    step.result(of_type, &shifted)
}

pub(super) fn by_function(step: &mut Step) -> Option<()> {
    let of_type = step.take_integer().filter(|it| it.bits() >= 32)?;
    let (bits, unsigned) = (of_type.bits(), of_type.unsigned());
    let typed =
        |name| format!("cuhip_{name}_{}{bits}", if of_type.is_signed() { 's' } else { 'u' });
    match (step.opcode, bits) {
        ("shf", 32) => {
            let side = step.take_any(&["l", "r"])?;
            let mode = if step.take_any(&["wrap", "clamp"])? == "clamp" { "_clamp" } else { "" };
            step.call(U32, &format!("cuhip_shf_{side}{mode}"), &[U32; 3])
        }
        ("lop3", 32) => step.call(U32, "cuhip_lop3", &[U32; 4]),
        ("prmt", 32) => step.call(U32, "cuhip_prmt", &[U32; 3]),
        ("fns", 32) => step.call(U32, "__fns", &[U32, U32, Type::Signed(32)]),
        ("popc" | "clz", _) => {
            step.call(U32, &format!("cuhip_{}_b{bits}", step.opcode), &[unsigned])
        }
        ("brev", _) => {
            step.call(unsigned, if bits == 32 { "__brev" } else { "__brevll" }, &[unsigned])
        }
        ("bfind", _) if step.take("shiftamt") => {
            let [a] = step.sources(of_type)?;
            let position = step.keep("unsigned", &format!("{}({a})", typed("bfind")));
            step.result(U32, &format!("{position} == ~0u ? ~0u : {} - {position}", bits - 1))
        }
        ("bfind", _) => step.call(U32, &typed("bfind"), &[of_type]),
        ("bfe", _) => step.call(of_type, &typed("bfe"), &[unsigned, U32, U32]),
        ("bfi", _) => {
            step.call(unsigned, &format!("cuhip_bfi_b{bits}"), &[unsigned, unsigned, U32, U32])
        }
        ("bmsk" | "szext", 32) => {
            let clamps = step.take_any(&["wrap", "clamp"])? == "clamp";
            let count =
                |it| if clamps { format!("{it} < 32 ? {it} : 32") } else { format!("{it} & 31") };
            let [a, b] = step.sources(U32)?;
            let value = match step.opcode {
                "bmsk" => format!("cuhip_bfi_b32(~0u, 0, {}, {})", count(a), count(b)),
                _ => format!("{}({a}, 0, {})", typed("bfe"), count(b)),
            };
            step.result(of_type, &value)
        }
        _ => None,
    }
}

pub(super) fn copy(step: &mut Step) -> Option<()> {
    let of_type = step.take_type()?;
    let [destination, source] = step.arguments else { return None };
    let part_of = |parts: &[Argument]| {
        let bits = of_type.bits().checked_div(parts.len() as u32)?;
        (matches!(parts.len(), 2 | 4) && bits >= 8).then_some(Type::Unsigned(bits))
    };
    let whole = of_type.unsigned();
    match (destination, source) {
        (Argument::Vector(parts), _) => {
            let (part, value) = (part_of(parts)?, step.read(source, whole)?);
            (0..).zip(parts).try_for_each(|(index, destination)| {
                let shifted = format!("{value} >> {}", index * part.bits());
                step.write(
                    destination,
                    part,
                    &part.cast(if index == 0 { &value } else { &shifted }),
                )
            })
        }
        (_, Argument::Vector(parts)) => {
            let part = part_of(parts)?;
            let shifted = (0..).zip(parts).map(|(index, source)| {
                let value = step.read(source, part)?;
                let shift = index * part.bits();
                Some(if index == 0 { value } else { format!("{} << {shift}", whole.cast(&value)) })
            });
            step.result(whole, &shifted.collect::<Option<Vec<_>>>()?.join(" | "))
        }
        _ => step.result(of_type, &step.pass(source, of_type)?),
    }
}
