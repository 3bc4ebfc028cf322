//! What the vector instructions that convert between formats do in one lane.

use half::f16;

use super::float::{Float, scaled};
use super::operation::{Operation, binary, unary};

pub(super) fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "cvt_f32_i32" => unary(|a: i32| a as f32),
        "cvt_f32_u32" => unary(|a: u32| a as f32),
        "cvt_f64_i32" => unary(|a: i32| f64::from(a)),
        "cvt_f64_u32" => unary(|a: u32| f64::from(a)),
        "cvt_i32_f32" => unary(|a: f32| a as i32),
        "cvt_u32_f32" => unary(|a: f32| a as u32),
        "cvt_i32_f64" => unary(|a: f64| a as i32),
        "cvt_u32_f64" => unary(|a: f64| a as u32),
        "cvt_flr_i32_f32" => unary(|a: f32| a.floor() as i32),
        "cvt_rpi_i32_f32" => unary(|a: f32| (a.widened() + 0.5).floor() as i32),
        "cvt_f32_f64" => unary(|a: f64| a as f32),
        "cvt_f64_f32" => unary(f32::widened),
        "cvt_f16_f32" => unary(f16::from_f32),
        "cvt_f32_f16" => unary(f16::to_f32),
        "cvt_f16_u16" => unary(|a: u16| f16::from_f32(a.into())),
        "cvt_f16_i16" => unary(|a: i16| f16::from_f32(a.into())),
        "cvt_u16_f16" => unary(|a: f16| a.to_f32() as u16),
        "cvt_i16_f16" => unary(|a: f16| a.to_f32() as i16),
        "cvt_pkrtz_f16_f32" => binary(|a: f32, b: f32| truncated_half(a) | truncated_half(b) << 16),
        "pack_b32_f16" => binary(|a: f16, b: f16| (a.bits() | b.bits() << 16) as u32),
        "cvt_f32_ubyte0" | "cvt_f32_ubyte1" | "cvt_f32_ubyte2" | "cvt_f32_ubyte3" => {
            let offset = 8 * name[name.len() - 1..].parse::<u32>().ok()?;
            unary(move |a: u32| (a >> offset & 0xff) as f32)
        }
        "cvt_f32_fp8" | "cvt_f32_bf8" => {
            let format = EightBits::named(name);
            unary(move |a: u32| format.decode(a as u8))
        }
        "cvt_pk_f32_fp8" | "cvt_pk_f32_bf8" => {
            let format = EightBits::named(name);
            unary(move |a: u32| {
                format.decode(a as u8).bits() | format.decode((a >> 8) as u8).bits() << 32
            })
        }
        "cvt_pk_fp8_f32" | "cvt_pk_bf8_f32" => {
            let format = EightBits::named(name);
            binary(move |a: f32, b: f32| u16::from_le_bytes([format.encode(a), format.encode(b)]))
        }
        _ => return None,
    })
}

fn truncated_half(a: f32) -> u32 {
    let near = f16::from_f32(a);
    u32::from(near.to_bits()) - u32::from(near.to_f32().abs() > a.abs())
}

/// gfx942's floats of 8 bits have no infinity and no -0, whose encoding is their one NaN.
#[derive(Clone, Copy)]
struct EightBits {
    fraction_bits: i32,
    bias: i32,
}

impl EightBits {
    const NAN: u8 = 0x80;

    fn named(instruction: &str) -> Self {
        let (fraction_bits, bias) = if instruction.contains("bf8") { (2, 16) } else { (3, 8) };
        Self { fraction_bits, bias }
    }

    fn decode(self, byte: u8) -> f32 {
        let code = i32::from(byte & 0x7f);
        let exponent = (code >> self.fraction_bits).max(1);
        let steps = code - ((exponent - 1) << self.fraction_bits);
        let size = scaled(steps.into(), exponent - self.bias - self.fraction_bits) as f32;
        match byte {
            Self::NAN => f32::NAN,
            0..0x80 => size,
            _ => -size,
        }
    }

    /// A number that is too large becomes the NaN.
    fn encode(self, a: f32) -> u8 {
        let exponent = (a.biased_exponent() - 127 + self.bias).max(1);
        let steps = scaled(a.abs().into(), self.bias + self.fraction_bits - exponent);
        match ((exponent - 1) << self.fraction_bits).saturating_add(steps.round_ties_even() as i32)
        {
            0 => 0,
            code @ 1..0x80 => code as u8 | u8::from(a < 0.0) << 7,
            _ => Self::NAN,
        }
    }
}
