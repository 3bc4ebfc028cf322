//! The vector ALU: how an operation gets its sources, and where its results go.

use half::f16;

use super::cross_lane::Dpp;
use super::operation::{Format, Operation, comparison};
use super::syntax::{Instruction, Operand, Place, Uniform};
use super::{Step, float, integer, step};
use crate::wave::{EXEC, LANES_BELOW, Lanes, TEMPORARIES, VCC, Wave};

pub(super) fn decode(it: &mut Instruction) -> Option<Step> {
    let suffixes = ["_e32", "_e64", "_sdwa", "_dpp"];
    let name = it.name.strip_prefix("v_")?;
    let name = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let mut computation = Computation::of(name, it.take("clamp").is_some())?;
    let Operation { result, has_carry, .. } = computation.operation;

    let mut operands = it.operands.get(1 + usize::from(has_carry)..)?.to_vec();
    operands.extend(implicit_source(name, it.operands[0]));
    computation.bind(&operands)?;
    let halves = it.take_list("op_sel", 0);
    for (index, source) in computation.sources.iter_mut().enumerate() {
        let selected = it.take(&format!("src{index}_sel"));
        source.field = selected.map_or(Some(Field::half(halves[index])), Field::named)?;
    }
    let carry = if has_carry { Some(it.scalar(1)?) } else { None };
    if result.bits == 1 {
        let (destination, sets_exec) = (it.scalar(0)?, name.starts_with("cmpx"));
        return step(move |wave, surroundings| {
            computation.run(wave, &mut surroundings.results);
            let mask = surroundings.results[0].to_mask() & wave.exec();
            wave.set_pair(destination, mask);
            if sets_exec {
                wave.set_pair(EXEC, mask);
            }
        });
    }

    let mut destination = Destination::whole(it.vector(0)?, result);
    if let Some(field) = it.take("dst_sel") {
        destination.field = Field::named(field)?;
        destination.rest = match it.take("dst_unused")? {
            "UNUSED_PAD" => Rest::Zeroed,
            "UNUSED_PRESERVE" => Rest::Kept,
            _ => return None,
        };
    } else if result.bits == 16 && keeps_other_half(name, operands.len()) {
        destination = Destination::half(destination.register, halves[operands.len()]);
    }
    let dpp = if it.name.ends_with("_dpp") { Some(Dpp::decode(it)?) } else { None };
    if dpp.is_some() && computation.operation.sources[0].bits == 64 {
        return None;
    }
    step(move |wave, surroundings| {
        let (results, mut written) = (&mut surroundings.results, wave.exec());
        let mut registers = computation.prepare(wave);
        if let Some(dpp) = &dpp {
            (wave.vectors[TEMPORARIES], written) = dpp.apply(&wave.vectors[registers[0]], written);
            registers[0] = TEMPORARIES;
        }
        computation.compute(wave, registers, results);
        destination.write(wave, results, written);
        if let Some(carry) = carry {
            wave.set_pair(carry, results[2].to_mask() & written);
        }
    })
}

/// The last source of some instructions is not in their text.
fn implicit_source(name: &str, destination: Operand) -> Option<Operand> {
    match name {
        "mbcnt_lo_u32_b32" => Some(Operand::at(Place::Vector(LANES_BELOW), 1)),
        "mbcnt_hi_u32_b32" => Some(Operand::at(Place::Vector(LANES_BELOW + 1), 1)),
        "div_fmas_f32" | "div_fmas_f64" => Some(Operand::at(Place::Scalar(VCC), 2)),
        "fmac_f32" | "fmac_f64" | "dot2c_f32_f16" | "dot2c_i32_i16" | "dot4c_i32_i8" => {
            Some(destination)
        }
        _ => None,
    }
}

/// The older instructions of 16 bits clear the upper half. Those that have `op_sel` do not.
fn keeps_other_half(name: &str, sources: usize) -> bool {
    let others = ["add_i16", "sub_i16", "cvt_pk_fp8_f32", "cvt_pk_bf8_f32"];
    (sources == 3 && !name.contains("legacy")) || others.contains(&name)
}

/// An operation with its sources.
pub(super) struct Computation {
    pub operation: Operation,
    pub sources: Vec<Source>,
    /// Whether a float result is limited to the range from 0 to 1.
    clamps: bool,
}

impl Computation {
    pub fn of(name: &str, clamps: bool) -> Option<Self> {
        let compared = name.strip_prefix("cmp_").or(name.strip_prefix("cmpx_"));
        let operation = match compared.and_then(|rest| rest.split_once('_')) {
            Some(("class", format)) => float::class_test(format),
            Some((test, format)) => comparison(test, format),
            None if clamps => integer::saturating(name)
                .or_else(|| float::operation(name).filter(|it| it.result.is_float)),
            None => integer::operation(name).or_else(|| float::operation(name)),
        }?;
        Some(Self { clamps: clamps && operation.result.is_float, operation, sources: Vec::new() })
    }

    pub fn bind(&mut self, operands: &[Operand]) -> Option<()> {
        let formats = &self.operation.sources;
        let sources = operands.iter().zip(formats).map(|(operand, &it)| Source::new(operand, it));
        self.sources = sources.collect::<Option<_>>()?;
        (operands.len() == formats.len()).then_some(())
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, results: &mut [Lanes; 3]) {
        let registers = self.prepare(wave);
        self.compute(wave, registers, results);
    }

    /// Gives the register that holds each source.
    #[inline(always)]
    fn prepare(&self, wave: &mut Wave) -> [usize; 4] {
        let mut registers = [0; 4];
        for (index, (register, source)) in registers.iter_mut().zip(&self.sources).enumerate() {
            *register = source.prepare(wave, index);
        }
        registers
    }

    #[inline(always)]
    fn compute(&self, wave: &Wave, [a, b, c, d]: [usize; 4], results: &mut [Lanes; 3]) {
        let pair = |register: usize| wave.vectors[register..].first_chunk().expect("a register");
        (self.operation.run)(&[pair(a), pair(b), pair(c), pair(d)], results);
        let format = self.operation.result;
        if wave.flushes && format.is_float && format.bits == 32 {
            flush(&mut results[0]);
        }
        if self.clamps {
            clamp(results, format.bits);
        }
    }
}

/// The part of a register that an instruction reads or writes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Field {
    offset: u32,
    width: u32,
}

impl Field {
    const WHOLE: Self = Self { offset: 0, width: 32 };

    /// An operation of 16 bits ignores the upper half, so the lower one needs no selecting.
    pub fn half(index: usize) -> Self {
        if index == 0 { Self::WHOLE } else { Self { offset: 16, width: 16 } }
    }

    fn named(name: &str) -> Option<Self> {
        let (width, index) = match name.split_once('_') {
            Some(("BYTE", index)) => (8, index),
            Some(("WORD", index)) => (16, index),
            _ => return (name == "DWORD").then_some(Self::WHOLE),
        };
        Some(Self { offset: width * index.parse::<u32>().ok()?, width })
    }
}

pub(super) struct Source {
    origin: Origin,
    format: Format,
    pub field: Field,
    /// Whether the register holds a half, which the operation takes as a float.
    pub is_widened: bool,
    is_sign_extended: bool,
    /// The sign bit in its word, if it is cleared, and if it is flipped after that.
    cleared: u32,
    flipped: u32,
}

#[derive(Clone, Copy)]
enum Origin {
    Vector(usize),
    Uniform(Uniform),
}

impl Source {
    fn new(operand: &Operand, format: Format) -> Option<Self> {
        let constant = |value| Origin::Uniform(Uniform::Constant(value));
        let origin = match (operand.place, format.bits) {
            (Place::Vector(register), _) => Origin::Vector(register),
            (Place::Literal(word), 64) if format.is_float => constant(u64::from(word) << 32),
            (Place::Literal(word), 64) if format.is_signed => constant(word as i32 as u64),
            _ => Origin::Uniform(operand.uniform(format.bits)?),
        };
        let sign = 1 << ((format.bits - 1) % 32);
        Some(Self {
            origin,
            format,
            field: Field::WHOLE,
            is_widened: false,
            is_sign_extended: operand.is_sign_extended,
            cleared: sign * u32::from(operand.is_absolute),
            flipped: sign * u32::from(operand.is_negated),
        })
    }

    #[inline(always)]
    fn prepare(&self, wave: &mut Wave, index: usize) -> usize {
        let (temporary, is_wide) = (TEMPORARIES + 2 * index, self.format.bits == 64);
        let flushes = wave.flushes && self.format.is_float && self.format.bits == 32;
        let has_modifier = self.cleared | self.flipped != 0 || self.field != Field::WHOLE;
        let needs_work = has_modifier || self.is_widened || flushes;
        let register = match self.origin {
            Origin::Vector(register) if index == 0 => register + wave.source_index,
            Origin::Vector(register) => register,
            Origin::Uniform(uniform) => {
                let value = uniform.read(wave);
                wave.vectors[temporary] = match self.format.bits {
                    1 => Lanes::from_mask(value),
                    _ => Lanes([value as u32; _]),
                };
                if is_wide {
                    wave.vectors[temporary + 1] = Lanes([(value >> 32) as u32; _]);
                }
                temporary
            }
        };
        if !needs_work {
            return register;
        }
        self.modify(wave, register, temporary, flushes);
        temporary
    }

    #[inline(never)]
    fn modify(&self, wave: &mut Wave, register: usize, temporary: usize, flushes: bool) {
        let top = usize::from(self.format.bits == 64);
        let mut lanes = wave.vectors[register + top];
        let (above, unused) = (32 - self.field.offset - self.field.width, 32 - self.field.width);
        if self.is_sign_extended {
            lanes = Lanes::from_fn(|lane| ((lanes.0[lane] << above) as i32 >> unused) as u32);
        } else if self.field != Field::WHOLE {
            lanes = Lanes::from_fn(|lane| lanes.0[lane] << above >> unused);
        }
        if self.is_widened {
            lanes = Lanes::from_fn(|lane| f16::from_bits(lanes.0[lane] as u16).to_f32().to_bits());
        }
        if flushes {
            flush(&mut lanes);
        }
        if top == 1 {
            // A field of a wide source would lie in its lower word, and no instruction has one.
            wave.vectors[temporary] = wave.vectors[register];
        }
        wave.vectors[temporary + top] =
            Lanes::from_fn(|lane| lanes.0[lane] & !self.cleared ^ self.flipped);
    }
}

pub(super) struct Destination {
    register: usize,
    is_wide: bool,
    field: Field,
    rest: Rest,
}

/// What becomes of the bits around the field that is written.
#[derive(PartialEq)]
enum Rest {
    Zeroed,
    Kept,
}

impl Destination {
    pub fn whole(register: usize, format: Format) -> Self {
        Self { register, is_wide: format.bits == 64, field: Field::WHOLE, rest: Rest::Zeroed }
    }

    pub fn half(register: usize, index: usize) -> Self {
        let field = Field { offset: 16 * index as u32, width: 16 };
        Self { register, is_wide: false, field, rest: Rest::Kept }
    }

    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, [low, high, _]: &mut [Lanes; 3], lanes: u64) {
        let register = self.register + wave.destination_index;
        if self.field != Field::WHOLE {
            let (old, Field { offset, width }) = (&wave.vectors[register], self.field);
            let inside = ((1 << width) - 1) << offset;
            let kept = if self.rest == Rest::Kept { !inside } else { 0 };
            *low = Lanes::from_fn(|lane| low.0[lane] << offset & inside | old.0[lane] & kept);
        }
        wave.vectors[register].assign(low, lanes);
        if self.is_wide {
            wave.vectors[register + 1].assign(high, lanes);
        }
    }
}

fn flush(lanes: &mut Lanes) {
    *lanes = Lanes::from_fn(|lane| float::flushed(f32::from_bits(lanes.0[lane])).to_bits());
}

/// A NaN becomes zero.
#[inline(never)]
fn clamp([low, high, _]: &mut [Lanes; 3], bits: u32) {
    let (one, infinity) = match bits {
        16 => (0x3c00, 0x7c00),
        32 => (1f32.to_bits().into(), f32::INFINITY.to_bits().into()),
        _ => (1f64.to_bits(), f64::INFINITY.to_bits()),
    };
    for (low, high) in low.0.iter_mut().zip(&mut high.0) {
        let value = u64::from(*low) | if bits == 64 { u64::from(*high) << 32 } else { 0 };
        // As integers, the negative numbers and the NaNs are all above infinity.
        let clamped = if value > infinity { 0 } else { value.min(one) };
        (*low, *high) = (clamped as u32, (clamped >> 32) as u32);
    }
}
