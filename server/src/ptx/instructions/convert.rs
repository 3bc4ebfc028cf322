//! `cvt`, between any two of the integers and the floating-point formats.

use super::real::{Real, limited};
use crate::ptx::Type;
use crate::ptx::step::Step;
use crate::ptx::types::{U32, tight};

#[derive(Clone, Copy)]
enum Side {
    Integer(Type),
    Real(Real),
}

pub(super) fn convert(step: &mut Step) -> Option<()> {
    if step.take("pack") {
        return pack(step);
    }
    let side = |name| Real::named(name).map(Side::Real).or(Type::named(name).map(Side::Integer));
    match (step.take_with(side)?, step.take_with(side)?) {
        (Side::Integer(to), Side::Integer(from)) => {
            let [value] = step.sources(from)?;
            match step.take("sat") {
                true => step.result(to, &format!("cuhip_clamp<{}>({value})", to.spelling())),
                false if to.bits() == 8 => step.result(to, &value),
                false => step.result(to, &from.reinterpret(&value, to)?),
            }
        }
        (Side::Integer(to), Side::Real(from)) => {
            // The result is clamped with the modifier and without.
            let (_, flushes, function) =
                (step.take("sat"), step.take("ftz"), to_whole(step, from)?);
            let [_, source] = step.arguments else { return None };
            let [value] = &from.read(step, source, flushes && from.format == "f32")?[..] else {
                return None;
            };
            step.result(to, &format!("cuhip_to_integer<{}>({function}({value}))", to.spelling()))
        }
        (Side::Real(to), Side::Integer(from)) => from_integer(step, to, from),
        (Side::Real(to), Side::Real(from)) => between_reals(step, to, from),
    }
}

/// The function for a mode that rounds to a whole number.
fn to_whole(step: &mut Step, real: Real) -> Option<String> {
    let name = step.take_with(|mode| match mode {
        "rni" => Some("rint"),
        "rzi" => Some("trunc"),
        "rmi" => Some("floor"),
        "rpi" => Some("ceil"),
        _ => None,
    });
    Some(real.function(name?))
}

fn from_integer(step: &mut Step, to: Real, from: Type) -> Option<()> {
    let (mode, _) = (step.take_any(&["rn", "rz", "rm", "rp"])?, step.take("ftz"));
    let [value] = step.sources(from)?;
    let is_exact = from.bits() < 32 && to.bits() >= 32 || from.bits() == 32 && to.is_double();
    let mut number = [match to.format {
        "f32" | "f64" if mode == "rn" || is_exact => to.register().cast(&value),
        "f64" => return None,
        _ if from.bits() == 64 => to.rounded(&format!("cuhip_to_odd({value})"), mode),
        _ => to.rounded(&value, mode),
    }];
    limited(step, &mut number);
    to.write(step, &number)
}

fn between_reals(step: &mut Step, to: Real, from: Real) -> Option<()> {
    let flushes = step.take("ftz");
    let (whole, mode) = (to_whole(step, from), step.take_any(&["rn", "rz", "rm", "rp", "rna"]));
    let stays_finite = step.take("satfinite");
    // Of two sources, the first goes to the high half.
    let sources = step.arguments.get(1..)?.iter().rev();
    let sources = sources.map(|source| from.read(step, source, flushes && from.format == "f32"));
    let mut numbers = sources.collect::<Option<Vec<_>>>()?.concat();
    for number in &mut numbers {
        let mut value = std::mem::take(number);
        if let Some(function) = &whole {
            value = format!("{function}({value})");
        }
        if stays_finite {
            value = format!("cuhip_finite<cuhip_{}>({value})", to.format);
        }
        value = match (mode, to.format) {
            (None, "f64") if !from.is_double() => Type::Double.cast(&value),
            (None, _) => value,
            (Some("rn"), "f32") => Type::Float.cast(&value),
            (Some("rn"), "f16" | "bf16") if !from.is_double() => value,
            (Some("rna"), "tf32") => format!("cuhip_tf32_away({value})"),
            (Some("rna"), _) | (_, "f64") => return None,
            (Some(mode), _) => to.rounded(&value, mode),
        };
        *number = to.flushed(value, flushes && to.format == "f32");
    }
    limited(step, &mut numbers);
    to.write(step, &numbers)
}

/// Two integers are clamped to narrow fields, and the fields above them come from a third.
fn pack(step: &mut Step) -> Option<()> {
    step.take("sat").then_some(())?;
    let (field, from) = (step.take_integer()?, step.take_integer()?);
    let [_, high, low, above @ ..] = step.arguments else { return None };
    let narrow = |source| {
        let clamped = format!("cuhip_clamp<{}>({})", field.spelling(), step.read(source, from)?);
        Some(U32.cast(&field.reinterpret(&clamped, field.unsigned())?))
    };
    let pair = format!("{} | {} << {}", narrow(low)?, narrow(high)?, field.bits());
    let value = match (above, field.bits()) {
        ([], 16) => pair,
        ([above], 8) if step.take("b32") => {
            format!("{pair} | {} << 16", tight(&step.read(above, U32)?))
        }
        _ => return None,
    };
    step.result(U32, &value)
}
