//! `mma.sync`, and the instructions that move its operands. The lanes keep PTX's own layout.

use super::memory::address;
use crate::ptx::Type;
use crate::ptx::parse::Argument;
use crate::ptx::step::Step;
use crate::ptx::types::{U32, tight};

/// An element type of the factors, its bits, and the types that sum its products.
const ELEMENTS: &[(&str, u32, &[&str])] = &[
    ("f16", 16, &["f16", "f32"]),
    ("bf16", 16, &["f32"]),
    ("tf32", 32, &["f32"]),
    ("f64", 64, &["f64"]),
    ("e4m3", 8, &["f16", "f32"]),
    ("e5m2", 8, &["f16", "f32"]),
    ("s8", 8, &["s32"]),
    ("u8", 8, &["s32"]),
    ("s4", 4, &["s32"]),
    ("u4", 4, &["s32"]),
    ("b1", 1, &["s32"]),
];

pub(super) fn multiply(step: &mut Step) -> Option<()> {
    (step.take("sync") && step.take("aligned")).then_some(())?;
    let (rows, depth) = step.take_with(|shape| {
        let (rows, depth) = shape.strip_prefix('m')?.split_once("n8k")?;
        Some((rows.parse::<u32>().ok()?, depth.parse::<u32>().ok()?))
    })?;
    let layouts = [step.take_any(&["row", "col"])?, step.take_any(&["row", "col"])?];
    let saturates = step.take("satfinite");
    let bitwise = step.take_any(&["and", "xor"]).filter(|_| step.take("popc"));
    let [sum, left, right, addend] = [(); 4].map(|()| step.take_with(Some).unwrap_or_default());
    let row = |name| ELEMENTS.iter().find(|row| row.0 == name && row.2.contains(&sum));
    let &(_, bits, _) = row(left).filter(|it| row(right).is_some_and(|other| other.1 == it.1))?;
    (sum == addend && bitwise.is_some() == (bits == 1) && (!saturates || sum == "s32"))
        .then_some(())?;

    let factor = if left == "f64" { Type::Double } else { U32 };
    let sums_in_register = if sum == "f16" { 2 } else { 1 };
    // Volta's shape is four products, each of eight lanes.
    let is_voltas = (rows, depth, left) == (8, 4, "f16");
    let (function, counts) = if is_voltas {
        let [left, right] = layouts.map(|layout| format!("cuhip_{layout}_major"));
        (format!("cuhip_mma_m8n8k4<cuhip_{sum}, {left}, {right}>"), [8 / sums_in_register, 2, 2])
    } else {
        let words = (depth.checked_mul(bits)? / 4 / factor.bits()).max(1);
        (layouts == ["row", "col"] && matches!(rows, 8 | 16) && words <= 2).then_some(())?;
        (words * 4 * factor.bits() == depth * bits).then_some(())?;
        let sum_name = if saturates { "s32_saturated" } else { sum };
        let factors = match bitwise {
            Some(operation) => format!("cuhip_b1_{operation}"),
            None if left == right => format!("cuhip_{left}"),
            None => format!("cuhip_{left}, cuhip_{right}"),
        };
        let counts = [rows / 4 / sums_in_register, words * rows / 8, words];
        (format!("cuhip_mma<cuhip_{sum_name}, {factors}>"), counts)
    };
    let [d, a, b, c] = step.arguments else { return None };
    let given = [d, a, b, c].map(|vector| vector.elements().len() as u32);
    (given == [counts[0], counts[1], counts[2], counts[0]]).then_some(())?;
    let sum = Type::named(sum).filter(|it| it.bits() >= 32).unwrap_or(U32);
    let lists = [
        outputs(step, d)?,
        inputs(step, a, factor)?,
        inputs(step, b, factor)?,
        inputs(step, c, sum)?,
    ];
    step.perform(format!("{function}({})", lists.join(", ")))
}

pub(super) fn transfer(step: &mut Step) -> Option<()> {
    ["sync", "aligned", "m8n8", "b16"].iter().all(|modifier| step.take(modifier)).then_some(())?;
    let transposed = if step.take("trans") { "_trans" } else { "" };
    if step.opcode == "movmatrix" {
        return step.call(U32, "cuhip_movmatrix_trans", &[U32]);
    }
    let count: usize = step.take_any(&["x1", "x2", "x4"])?[1..].parse().ok()?;
    let is_shared = step.take_any(&["shared", "shared::cta"]).is_some();
    let (registers, place) = match (step.opcode, step.arguments) {
        ("ldmatrix", [registers, place]) | ("stmatrix", [place, registers]) => (registers, place),
        _ => return None,
    };
    (registers.elements().len() == count).then_some(())?;
    let place = address(step, place, is_shared)?;
    let row = match place.strip_prefix("cuhip_shared_pointer(").and_then(|it| it.strip_suffix(')'))
    {
        Some(shared_address) => shared_address.to_owned(),
        None => format!("cuhip_shared_address((const void*){})", tight(&place)),
    };
    let arguments = match step.opcode {
        "ldmatrix" => format!("{}, {row}", outputs(step, registers)?),
        _ => format!("{row}, {}", inputs(step, registers, U32)?),
    };
    step.perform(format!("cuhip_{}{transposed}({arguments})", step.opcode))
}

/// The header takes the bits of whatever has the size, so a register needs no conversion.
fn inputs(step: &Step, vector: &Argument, of_type: Type) -> Option<String> {
    let value = |element: &Argument| match element {
        Argument::Operand(index) if step.registers.holds_bits(*index, of_type.bits()) => {
            step.registers.pointer(element)
        }
        _ => step.read(element, of_type),
    };
    let all = vector.elements().iter().map(value).collect::<Option<Vec<_>>>()?;
    Some(format!("{{{}}}", all.join(", ")))
}

fn outputs(step: &Step, vector: &Argument) -> Option<String> {
    let all = vector.elements().iter().map(|element| match element {
        Argument::Sink => Some("{}".to_owned()),
        _ => Some(step.registers.place(element)?.0),
    });
    Some(format!("{{{}}}", all.collect::<Option<Vec<_>>>()?.join(", ")))
}
