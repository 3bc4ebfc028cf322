//! Floating-point arithmetic.

use super::real::{Real, limited};
use crate::ptx::step::Step;
use crate::ptx::types::U32;

pub(super) fn arithmetic(step: &mut Step) -> Option<()> {
    let real = step.take_with(Real::named).filter(|real| real.bits() >= 16)?;
    let mode = step.take_any(&["rn", "rz", "rm", "rp", "approx", "full"]).unwrap_or_default();
    let flushes = step.take("ftz");
    let is_plain = !flushes && !step.has(|_| true);
    if let ("f16", true, "add" | "sub" | "mul" | "fma", "" | "rn", true) =
        (real.format, real.is_pair, step.opcode, mode, is_plain)
    {
        let sources = if step.opcode == "fma" { &[U32; 3][..] } else { &[U32; 2] };
        return step.call(U32, &format!("cuhip_{}_f16x2", step.opcode), sources);
    }
    // AMD's approximate instructions flush by themselves.
    let is_native = real.format == "f32"
        && mode == "approx"
        && matches!(step.opcode, "rcp" | "sqrt" | "rsqrt" | "lg2" | "ex2");
    if is_native {
        let function = format!("cuhip_{}_approx{}", step.opcode, if flushes { "_ftz" } else { "" });
        return step.call(real.register(), &function, &[real.register()]);
    }
    let sources = step.arguments.get(1..)?.iter().map(|source| real.read(step, source, flushes));
    let sources = sources.collect::<Option<Vec<_>>>()?;
    let keeps_nan = matches!(step.opcode, "min" | "max") && step.take("NaN");
    let mut numbers = Vec::new();
    for half in 0..sources.first()?.len() {
        let sources = Vec::from_iter(sources.iter().map(|numbers| &*numbers[half]));
        let value = match (keeps_nan, &sources[..]) {
            (true, [a, b]) => format!("cuhip_{}_nan({a}, {b})", step.opcode),
            _ => operation(step.opcode, real, mode, &sources)?,
        };
        numbers.push(real.flushed(value, flushes));
    }
    limited(step, &mut numbers);
    real.write(step, &numbers)
}

fn operation(opcode: &str, real: Real, mode: &str, sources: &[&str]) -> Option<String> {
    let all = sources.join(", ");
    let direction = match mode {
        "rz" => Some("rz"),
        "rm" => Some("rd"),
        "rp" => Some("ru"),
        _ => None,
    };
    let is_quick = mode == "approx" && !real.is_double();
    let function = match (opcode, sources, direction) {
        ("fma" | "mad", [_, _, _], None) if real.bits() >= 32 => real.function("fma"),
        ("fma" | "mad", [_, _, _], _) if !real.is_double() => {
            return Some(real.rounded(&format!("cuhip_fma_odd({all}, cuhip_{mode})"), mode));
        }
        ("add" | "sub" | "mul" | "div", [_, _], Some(direction))
        | ("rcp" | "sqrt", [_], Some(direction))
            if real.bits() >= 32 =>
        {
            format!("__{}{opcode}_{direction}", if real.is_double() { 'd' } else { 'f' })
        }
        (_, _, Some(_)) => return None,
        // With no rounding mode, ptxas too may fuse a product and a sum.
        ("add" | "sub" | "mul", [_, _], _) if mode == "rn" || real.bits() < 32 => {
            format!("cuhip_{}{opcode}_rn", if real.is_double() { 'd' } else { 'f' })
        }
        ("add", [a, b], _) => return Some(format!("{a} + {b}")),
        ("sub", [a, b], _) => return Some(format!("{a} - {b}")),
        ("mul", [a, b], _) => return Some(format!("{a} * {b}")),
        ("div", [a, b], _) if is_quick => return Some(format!("{a} * cuhip_rcp_approx({b})")),
        ("div", [a, b], _) => return Some(format!("{a} / {b}")),
        ("rcp", [a], _) => return Some(format!("1 / {a}")),
        ("neg", [a], _) => return Some(format!("-{a}")),
        ("copysign", [sign, size], _) => {
            return Some(format!("{}({size}, {sign})", real.function("copysign")));
        }
        ("abs", [_], _) => real.function("fabs"),
        ("min" | "max", [_, _], _) => real.function(&format!("f{opcode}")),
        ("sqrt" | "rsqrt", [_], _) => real.function(opcode),
        ("sin" | "cos", [_], _) if is_quick => format!("__{opcode}f"),
        ("ex2" | "tanh", [_], _) if is_quick => format!("cuhip_{opcode}_approx"),
        _ => return None,
    };
    Some(format!("{function}({all})"))
}
