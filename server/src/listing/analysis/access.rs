//! The space, the kind and the width of each memory instruction.

use serde::Serialize;

use super::gcn_operands::register_in;
use crate::listing::{Instruction, Isa, Kernel};

/// Its serial form is an instruction's `access` in the JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Access {
    pub space: Space,
    pub kind: AccessKind,
    /// For each lane.
    pub bits: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Space {
    Global,
    /// The hardware tells from the address which space it is in. AMD calls this flat.
    Generic,
    Shared,
    /// Each thread's own, which AMD calls scratch.
    Local,
    /// On AMD, whatever is loaded once for the whole wave.
    Constant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AccessKind {
    Load,
    Store,
    Atomic,
}

impl Access {
    /// Such as `4 × 128-bit global loads`, in the vendor's words.
    pub fn describe(self, count: usize, isa: Isa) -> String {
        let space = match (self.space, isa == Isa::Gcn) {
            (Space::Global, _) => "global",
            (Space::Shared, _) => "shared",
            (Space::Generic, true) => "flat",
            (Space::Generic, false) => "generic",
            (Space::Local, true) => "scratch",
            (Space::Local, false) => "local",
            (Space::Constant, true) => "scalar",
            (Space::Constant, false) => "constant",
        };
        let kind = match self.kind {
            AccessKind::Load => "load",
            AccessKind::Store => "store",
            AccessKind::Atomic => "atomic",
        };
        format!("{count} × {}-bit {space} {kind}{}", self.bits, if count == 1 { "" } else { "s" })
    }
}

pub(super) fn of(kernel: &Kernel) -> Vec<Option<Access>> {
    let instructions = kernel.instructions.iter();
    match kernel.target.isa() {
        Isa::Sass => instructions.map(sass).collect(),
        Isa::Ptx => instructions.map(ptx).collect(),
        Isa::Gcn => {
            let scratch = scratch_descriptor(kernel);
            instructions.map(|instruction| gcn(instruction, scratch.as_deref())).collect()
        }
    }
}

fn sass(instruction: &Instruction) -> Option<Access> {
    use {AccessKind::*, Space::*};
    let name = instruction.mnemonic();
    let (space, kind) = match name {
        "LDG" | "LDGSTS" => (Global, Load),
        "STG" => (Global, Store),
        "ATOMG" | "REDG" | "RED" => (Global, Atomic),
        "LD" => (Generic, Load),
        "ST" => (Generic, Store),
        // Before Volta there is no other atomic for global memory.
        "ATOM" => (Generic, Atomic),
        "LDS" | "LDSM" => (Shared, Load),
        "STS" | "STSM" => (Shared, Store),
        "ATOMS" => (Shared, Atomic),
        "LDL" => (Local, Load),
        "STL" => (Local, Store),
        "LDC" | "ULDC" | "LDCU" => (Constant, Load),
        _ => return None,
    };
    let width = |modifier: &str| match modifier {
        "2" | "4" if name.ends_with("SM") => {
            modifier.parse().ok().map(|matrices: u32| 32 * matrices)
        }
        _ if name.ends_with("SM") => None,
        _ => bits_of_type(&modifier.to_ascii_lowercase()),
    };
    let bits = instruction.opcode().split('.').skip(1).find_map(width);
    Some(Access { space, kind, bits: bits.unwrap_or(32) })
}

fn ptx(instruction: &Instruction) -> Option<Access> {
    let kind = match instruction.mnemonic() {
        "ld" | "ldu" => AccessKind::Load,
        "st" => AccessKind::Store,
        "atom" | "red" => AccessKind::Atomic,
        _ => return None,
    };
    let words = || instruction.opcode().split(['.', ':']).skip(1);
    let space = words().find_map(|word| match word {
        "global" => Some(Space::Global),
        "shared" => Some(Space::Shared),
        "local" => Some(Space::Local),
        "const" | "param" => Some(Space::Constant),
        _ => None,
    });
    let lanes = words().find_map(|word| word.strip_prefix('v')?.parse::<u8>().ok());
    let bits = bits_of_type(words().last()?)? * u32::from(lanes.unwrap_or(1));
    Some(Access { space: space.unwrap_or(Space::Generic), kind, bits })
}

fn gcn(instruction: &Instruction, scratch: Option<&str>) -> Option<Access> {
    let (unit, operation) = instruction.opcode().split_once('_')?;
    let space = match unit {
        "global" => Space::Global,
        "flat" => Space::Generic,
        "ds" => Space::Shared,
        "scratch" => Space::Local,
        "buffer" if scratch.is_some_and(|it| instruction.text.contains(it)) => Space::Local,
        "buffer" => Space::Global,
        "s" if operation.starts_with("load") || operation.starts_with("buffer_load") => {
            Space::Constant
        }
        _ => return None,
    };
    let has = |words: &[&str]| words.iter().any(|word| operation.contains(word));
    let kind = match () {
        _ if has(&["load", "read"]) => AccessKind::Load,
        _ if has(&["store", "write"]) && !has(&["cmpstore", "xchg"]) => AccessKind::Store,
        _ if has(&["atomic"]) || unit == "ds" && !has(&["permute", "swizzle"]) => {
            AccessKind::Atomic
        }
        _ => return None,
    };
    let width = |word: &str| match word {
        "byte" | "ubyte" | "sbyte" => Some(8),
        "short" | "ushort" | "sshort" => Some(16),
        "dword" => Some(32),
        "x2" => Some(64),
        "d16" => None,
        _ => match word.strip_prefix("dwordx") {
            Some(words) => words.parse::<u8>().ok().map(|words| 32 * u32::from(words)),
            None => bits_of_type(word),
        },
    };
    let bits =
        operation.split('_').find_map(width).or((kind == AccessKind::Atomic).then_some(32))?;
    let values = if has(&["read2", "write2", "2addr", "pk_add"]) { 2 } else { 1 };
    Some(Access { space, kind, bits: bits * values })
}

/// The bits of `u8`, `bf16x2`, `f64` or plain `128`.
fn bits_of_type(name: &str) -> Option<u32> {
    let size = name.trim_start_matches(['b', 'f', 'i', 's', 'u']);
    let (bits, count) = size.split_once('x').unwrap_or((size, "1"));
    let bits = bits.parse::<u16>().ok().filter(|bits| bits % 8 == 0 && *bits > 0)?;
    Some(u32::from(bits) * u32::from(count.parse::<u8>().ok()?)).filter(|&bits| bits <= 1024)
}

/// The SGPRs through which `buffer_` instructions reach scratch memory, before CDNA 3 and RDNA 3. A
/// kernel starts by adding its wave's offset to them, and a device function gets them in `s[0:3]`.
fn scratch_descriptor(kernel: &Kernel) -> Option<String> {
    let code = &kernel.instructions;
    if !code.iter().any(|it| it.text.starts_with("s_endpgm")) {
        return Some("s[0:3]".to_owned());
    }
    let first_use = code.iter().position(|it| it.text.starts_with("buffer_"))?;
    let base = |instruction: &Instruction| {
        let [sum, base, offset] = instruction.operands().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (_, numbers) = register_in(sum).filter(|_| sum == base && offset.starts_with('s'))?;
        let descriptor = format!("s[{}:{}]", numbers.start, numbers.start + 3);
        let mut buffers = code.iter().filter(|it| it.text.starts_with("buffer_"));
        buffers.any(|it| it.text.contains(&descriptor)).then_some(descriptor)
    };
    let sums = code[..first_use].iter().filter(|it| it.opcode() == "s_add_u32");
    sums.take(2).find_map(base).filter(|_| kernel.resources.stack_bytes != Some(0))
}

/// Whether the address of a local access is anything but a fixed distance from the start of the stack frame.
pub(super) fn has_computed_address(instruction: &Instruction) -> bool {
    let text = &instruction.text;
    match instruction.opcode() {
        opcode if opcode.starts_with("buffer_") => text.contains(" offen"),
        opcode if opcode.starts_with("scratch_") => {
            let mut operands = instruction.operands().filter_map(|it| it.split(' ').next());
            let position = usize::from(opcode.contains("_load"));
            let vector = operands.nth(position);
            vector != Some("off")
                || operands.last().is_some_and(|it| !["off", "s32", "s33"].contains(&it))
        }
        _ => !text.contains("[R1]") && !text.contains("[R1+"),
    }
}
