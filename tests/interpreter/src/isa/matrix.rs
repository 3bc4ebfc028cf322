//! The matrix instructions, in the layouts that AMD's matrix instruction calculator gives.
//!
//! Like the hardware's, they pass over the exec mask: they read and write all 64 lanes.

use half::{bf16, f16};

use super::syntax::{Instruction, Uniform};
use super::{Step, step};
use crate::wave::{LANES, Lanes};

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Half,
    Brain,
    Float,
    Byte,
}

/// An instruction, its elements, the side of its square result, and the elements in a lane.
const FORMS: &[(&str, Element, usize, usize)] = &[
    ("v_mfma_f32_16x16x16_f16", Element::Half, 16, 4),
    ("v_mfma_f32_16x16x16_bf16", Element::Brain, 16, 4),
    ("v_mfma_f32_16x16x4_f32", Element::Float, 16, 1),
    ("v_mfma_i32_16x16x32_i8", Element::Byte, 16, 8),
    ("v_mfma_f32_4x4x4_16b_f16", Element::Half, 4, 4),
    ("v_mfma_f32_4x4x4_16b_bf16", Element::Brain, 4, 4),
    ("v_mfma_f32_4x4x1_16b_f32", Element::Float, 4, 1),
    ("v_mfma_i32_4x4x4_16b_i8", Element::Byte, 4, 4),
];

pub(super) fn decode(it: &mut Instruction) -> Option<Step> {
    let &(_, element, side, count) = FORMS.iter().find(|form| form.0 == it.name)?;
    let destination = it.vector(0)?;
    // A constant in place of a source stands for each of its registers.
    let source = |index| it.vector(index).map(Ok).or_else(|| it.uniform(index, 32).map(Err));
    let [a, b, c] = [source(1)?, source(2)?, source(3)?];
    // In each group of 2^cbsz blocks, all take A from block `abid`.
    let group = 1 << it.take_number("cbsz").unwrap_or(0);
    let giver = it.take_number("abid").unwrap_or(0) as usize;
    step(move |wave, _| {
        let word = |source: Result<usize, Uniform>, register: usize, lane: usize| match source {
            Ok(first) => wave.vectors[first + register].0[lane],
            Err(constant) => constant.read(wave) as u32,
        };
        let [a, b] = [a, b].map(|source| -> [[f64; 8]; LANES] {
            std::array::from_fn(|lane| {
                let mut numbers = [0.0; 8];
                for (index, number) in numbers.iter_mut().enumerate().take(count) {
                    *number = element.read(index, |register| word(source, register, lane));
                }
                numbers
            })
        });
        let results: [Lanes; 4] = std::array::from_fn(|register| {
            Lanes::from_fn(|lane| {
                let products = |left: usize, right: usize| -> f64 {
                    (0..count).map(|index| a[left][index] * b[right][index]).sum()
                };
                let sum = match side {
                    4 => products(4 * (lane / 4 / group * group + giver) + register, lane),
                    _ => {
                        let (row, column) = (lane / 16 * 4 + register, lane % 16);
                        (0..4).map(|part| products(16 * part + row, 16 * part + column)).sum()
                    }
                };
                let addend = word(c, register, lane);
                match element {
                    Element::Byte => addend.wrapping_add_signed(sum as i32),
                    _ => ((sum + f64::from(f32::from_bits(addend))) as f32).to_bits(),
                }
            })
        });
        wave.vectors[destination..destination + 4].copy_from_slice(&results);
    })
}

impl Element {
    fn read(self, index: usize, word: impl Fn(usize) -> u32) -> f64 {
        let pair = || (word(index / 2) >> (16 * (index % 2))) as u16;
        match self {
            Element::Half => f16::from_bits(pair()).into(),
            Element::Brain => bf16::from_bits(pair()).into(),
            Element::Float => f32::from_bits(word(index)).into(),
            Element::Byte => ((word(index / 4) >> (8 * (index % 4))) as i8).into(),
        }
    }
}
