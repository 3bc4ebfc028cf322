//! The instructions that work on two values at once, or mix halves with floats.

use half::f16;

use super::syntax::{Instruction, Operand, Place};
use super::vector::{Computation, Destination, Field};
use super::{Step, step};
use crate::wave::Lanes;

pub(super) fn decode(it: &mut Instruction) -> Option<Step> {
    match it.name {
        "v_fma_mix_f32" => mixed(it, None),
        "v_fma_mixlo_f16" => mixed(it, Some(0)),
        "v_fma_mixhi_f16" => mixed(it, Some(1)),
        name => paired(it, name.strip_prefix("v_pk_")?),
    }
}

/// The plain instruction runs twice. `op_sel` and `op_sel_hi` say which part of a source each gets.
fn paired(it: &mut Instruction, name: &str) -> Option<Step> {
    let (register, is_wide) = (it.vector(0)?, name.ends_with("32"));
    let clamps = it.take("clamp").is_some();
    let chosen = [it.take_list("op_sel", 0), it.take_list("op_sel_hi", 1)];
    let negations = [it.take_list("neg_lo", 0), it.take_list("neg_hi", 0)];
    let computation = |side: usize| {
        let (mut operands, mut parts) = (it.operands[1..].to_vec(), chosen[side]);
        if name == "mov_b32" {
            // Each word of the result comes from a source of its own.
            (operands, parts) = (vec![*operands.get(side)?], [chosen[0][side]; 4]);
        }
        for (index, operand) in operands.iter_mut().enumerate() {
            operand.is_negated = negations[side][index] == 1;
            if is_wide {
                *operand = word_of(*operand, parts[index]);
            }
        }
        let mut computation = Computation::of(name, clamps)?;
        computation.bind(&operands)?;
        for (source, part) in computation.sources.iter_mut().zip(parts).filter(|_| !is_wide) {
            source.field = Field::half(part);
        }
        Some(computation)
    };
    let (first, second) = (computation(0)?, computation(1)?);
    step(move |wave, surroundings| {
        let (results, exec) = (&mut surroundings.results, wave.exec());
        first.run(wave, results);
        let low = results[0];
        second.run(wave, results);
        let high = &results[0];
        if is_wide {
            wave.vectors[register].assign(&low, exec);
            wave.vectors[register + 1].assign(high, exec);
        } else {
            let both = Lanes::from_fn(|lane| low.0[lane] | high.0[lane] << 16);
            wave.vectors[register].assign(&both, exec);
        }
    })
}

fn word_of(operand: Operand, index: usize) -> Operand {
    let place = match (operand.place, index) {
        (place, 0) => place,
        (Place::Vector(register), _) => Place::Vector(register + 1),
        (Place::Scalar(register), _) => Place::Scalar(register + 1),
        (Place::Integer(number), _) => Place::Integer(number >> 32),
        _ => Place::Integer(0),
    };
    Operand { place, words: 1, ..operand }
}

/// Here `op_sel_hi` says which sources are halves. The result is a float, or this half.
fn mixed(it: &mut Instruction, half: Option<usize>) -> Option<Step> {
    let mut computation = Computation::of("fma_f32", it.take("clamp").is_some())?;
    let (parts, are_halves) = (it.take_list("op_sel", 0), it.take_list("op_sel_hi", 0));
    let mut operands = it.operands[1..].to_vec();
    for (operand, is_half) in operands.iter_mut().zip(are_halves) {
        if let (Place::Float(number), 1) = (operand.place, is_half) {
            operand.place = Place::Literal(f16::from_f64(number).to_bits().into());
        }
    }
    computation.bind(&operands)?;
    for (index, source) in computation.sources.iter_mut().enumerate() {
        if are_halves[index] == 1 {
            (source.field, source.is_widened) = (Field::half(parts[index]), true);
        }
    }
    let destination = match half {
        Some(half) => Destination::half(it.vector(0)?, half),
        None => Destination::whole(it.vector(0)?, computation.operation.result),
    };
    step(move |wave, surroundings| {
        let results = &mut surroundings.results;
        computation.run(wave, results);
        if half.is_some() {
            let narrow = |word| f16::from_f32(f32::from_bits(word)).to_bits().into();
            results[0].0 = results[0].0.map(narrow);
        }
        destination.write(wave, results, wave.exec());
    })
}
