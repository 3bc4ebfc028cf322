//! Comparisons and selections.

use super::bits::operator;
use super::real::Real;
use crate::ptx::Type;
use crate::ptx::step::Step;
use crate::ptx::types::tight;

/// A test, its operator, and the operator that is false just when it holds or a number is a NaN.
const TESTS: &[(&[&str], &str, &str)] = &[
    (&["eq"], "==", ""),
    (&["ne"], "!=", ""),
    (&["lt", "lo"], "<", ">="),
    (&["le", "ls"], "<=", ">"),
    (&["gt", "hi"], ">", "<="),
    (&["ge", "hs"], ">=", "<"),
];

pub(super) fn set(step: &mut Step) -> Option<()> {
    let test = step.take_with(Some)?;
    let (combination, flushes) = (step.take_any(&["and", "or", "xor"]), step.take("ftz"));
    let result = if step.opcode == "set" { step.take_any(&["u32", "s32", "f32"])? } else { "pred" };
    let [destination, a, b, third @ ..] = step.arguments else { return None };
    let holds = match step.take_with(Real::named) {
        Some(real) => {
            match (&real.read(step, a, flushes)?[..], &real.read(step, b, flushes)?[..]) {
                ([a], [b]) => of_reals(test, a, b)?,
                _ => return None,
            }
        }
        None => {
            let of_type = step.take_integer()?;
            let (_, operator, _) = TESTS.iter().find(|row| row.0.contains(&test))?;
            format!("{} {operator} {}", step.read(a, of_type)?, step.read(b, of_type)?)
        }
    };
    let other = match (combination, third) {
        (None, []) => None,
        (Some(name), [other]) => Some((operator(name, true), step.read(other, Type::Predicate)?)),
        _ => return None,
    };
    let combined = |holds: &str| match &other {
        Some((operator, other)) => format!("{} {operator} {other}", tight(holds)),
        None => holds.to_owned(),
    };
    match (result, destination.sides()) {
        ("pred", (first, None)) => step.write(first, Type::Predicate, &combined(&holds)),
        ("pred", (first, Some(second))) => {
            let holds = step.keep("bool", &holds);
            let mut results = [(first, holds.to_owned()), (second, format!("!{holds}"))];
            // The predicate that both results take in is written last.
            results.sort_by_key(|(place, _)| {
                other.as_ref().is_some_and(|(_, other)| {
                    step.registers
                        .place(place)
                        .is_some_and(|it| it.0 == other.trim_start_matches('!'))
                })
            });
            results.iter().try_for_each(|(to, it)| step.write(to, Type::Predicate, &combined(it)))
        }
        ("f32", _) => step.result(Type::Float, &format!("{} ? 1.0f : 0.0f", combined(&holds))),
        _ => step.result(Type::Unsigned(32), &format!("{} ? ~0u : 0u", combined(&holds))),
    }
}

fn of_reals(test: &str, a: &str, b: &str) -> Option<String> {
    let row = |test| TESTS.iter().find(|row| row.0[0] == test);
    Some(match test {
        "ne" => format!("{a} < {b} || {a} > {b}"),
        "neu" => format!("{a} != {b}"),
        "equ" => format!("!({a} < {b} || {a} > {b})"),
        "nan" => format!("isnan({a}) || isnan({b})"),
        "num" => format!("!isnan({a}) && !isnan({b})"),
        _ => match test.strip_suffix('u') {
            Some(ordered) => format!("!({a} {} {b})", row(ordered)?.2),
            None => format!("{a} {} {b}", row(test)?.1),
        },
    })
}

pub(super) fn select(step: &mut Step) -> Option<()> {
    let (flushes, of_type) = (step.take("ftz"), step.take_type()?);
    let [_, a, b, choice] = step.arguments else { return None };
    let choice = match (step.opcode, step.take_with(Real::named)) {
        ("selp", None) => step.read(choice, Type::Predicate)?,
        ("slct", Some(real)) => format!("{} >= 0", real.read(step, choice, flushes)?[0]),
        _ => format!("{} >= 0", step.take_integer().and_then(|it| step.read(choice, it))?),
    };
    let (a, b) = (step.read(a, of_type)?, step.read(b, of_type)?);
    step.result(of_type, &format!("{choice} ? {a} : {b}"))
}

pub(super) fn classify(step: &mut Step) -> Option<()> {
    let (class, real) = (step.take_with(Some)?, step.take_with(Real::named)?);
    let [a] = step.sources(real.register())?;
    let least = if real.is_double() { "2.2250738585072014e-308" } else { "1.17549435e-38f" };
    let size = format!("{}({a})", real.function("fabs"));
    let holds = match class {
        "finite" => format!("isfinite({a})"),
        "infinite" => format!("isinf({a})"),
        "number" => format!("!isnan({a})"),
        "notanumber" => format!("isnan({a})"),
        // PTX counts zero among the normal numbers.
        "normal" => format!("{a} == 0 || (isfinite({a}) && {size} >= {least})"),
        "subnormal" => format!("{a} != 0 && {size} < {least}"),
        _ => return None,
    };
    step.result(Type::Predicate, &holds)
}
