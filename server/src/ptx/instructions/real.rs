//! PTX's floating-point formats. Those that C++ lacks are computed with as `float`.

use crate::ptx::Type;
use crate::ptx::parse::Argument;
use crate::ptx::step::Step;
use crate::ptx::types::U32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Real {
    /// As PTX and the header name it, without `x2`.
    pub format: &'static str,
    /// Whether a register holds two of them.
    pub is_pair: bool,
}

const FORMATS: &[(&str, u32)] =
    &[("f64", 64), ("f32", 32), ("tf32", 32), ("f16", 16), ("bf16", 16), ("e4m3", 8), ("e5m2", 8)];

impl Real {
    pub fn named(modifier: &str) -> Option<Real> {
        let name = modifier.strip_suffix("x2").unwrap_or(modifier);
        let &(format, bits) = FORMATS.iter().find(|(format, _)| *format == name)?;
        let is_pair = name != modifier;
        (bits == 16 || is_pair == (bits == 8)).then_some(Real { format, is_pair })
    }

    /// Of one number.
    pub fn bits(self) -> u32 {
        FORMATS.iter().find(|(format, _)| *format == self.format).map_or(0, |row| row.1)
    }

    pub fn register(self) -> Type {
        match self.format {
            "f32" => Type::Float,
            "f64" => Type::Double,
            _ => Type::Unsigned(self.bits() << u32::from(self.is_pair)),
        }
    }

    pub fn is_double(self) -> bool {
        self.format == "f64"
    }

    /// The name of a function of `math.h`, for the type that it is computed in.
    pub fn function(self, name: &str) -> String {
        format!("{name}{}", if self.is_double() { "" } else { "f" })
    }

    /// The numbers in a register, the low one first. `flushes` makes subnormal ones zero.
    pub fn read(self, step: &Step, argument: &Argument, flushes: bool) -> Option<Vec<String>> {
        let Real { format, is_pair } = self;
        let register = step.read(argument, self.register())?;
        let high = is_pair.then(|| format!("{register} >> {}", self.bits()));
        let number = |bits: String| match format {
            "f32" | "f64" => self.flushed(bits, flushes),
            _ => self.flushed(format!("cuhip_from_{format}({bits})"), flushes),
        };
        Some([register].into_iter().chain(high).map(number).collect())
    }

    pub fn flushed(self, value: String, flushes: bool) -> String {
        match flushes && !self.is_double() {
            true => format!("cuhip_ftz<cuhip_{}>({value})", self.format),
            false => value,
        }
    }

    /// Gives the destination these numbers, each rounded to the nearest.
    pub fn write(self, step: &mut Step, numbers: &[String]) -> Option<()> {
        let bits = |number: &String| match self.format {
            "f32" | "f64" => number.clone(),
            format => format!("cuhip_to_{format}({number})"),
        };
        let value = match (numbers, self.is_pair) {
            ([one], false) => bits(one),
            ([low, high], true) => {
                format!("{} | {} << {}", bits(low), U32.cast(&bits(high)), self.bits())
            }
            _ => return None,
        };
        step.result(self.register(), &value)
    }

    /// A `double`, rounded once to this format in one of PTX's modes.
    pub fn rounded(self, value: &str, mode: &str) -> String {
        format!("cuhip_round<cuhip_{}>({value}, cuhip_{mode})", self.format)
    }
}

/// Applies the modifiers that limit a result.
pub(super) fn limited(step: &mut Step, numbers: &mut [String]) {
    for (modifier, function) in [("sat", "cuhip_saturate"), ("relu", "cuhip_relu")] {
        if step.take(modifier) {
            numbers.iter_mut().for_each(|number| *number = format!("{function}({number})"));
        }
    }
}
