//! Reads the figures that `cuobjdump -res-usage` and nvdisasm print beside SASS.

use rustc_hash::FxHashMap;

use super::cubin;
use crate::listing::{Resources, Target};

/// By each kernel's symbol.
pub(super) fn read<'a>(parts: [&'a str; 2], target: &Target) -> FxHashMap<&'a str, Resources> {
    let mut kernels: FxHashMap<&str, Resources> = FxHashMap::default();
    let (mut symbol, mut attribute) = ("", "");
    for line in parts.into_iter().flat_map(str::lines).map(str::trim) {
        let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest.trim_start());
        let figure = |mark: &str| {
            let word = after(mark)?.split([' ', '"']).next()?;
            word.strip_prefix("0x").map_or(word.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
        };
        if let Some(name) = line.strip_prefix("Function ").and_then(|rest| rest.strip_suffix(':')) {
            symbol = name;
        } else if line.starts_with(".section\t") || line.starts_with(".section ") {
            let name = [".nv.shared.", ".nv.info.", ".text."].into_iter().find_map(after);
            symbol = name.and_then(|rest| rest.split(',').next()).unwrap_or_default();
            attribute = if line.contains(".nv.shared.") { "shared" } else { "" };
        } else if let Some(name) = after("nvinfo :") {
            attribute = name;
        } else if let Some(name) = after("index@(") {
            symbol = name.trim_end_matches(')');
        } else if !symbol.is_empty() {
            let used = kernels.entry(symbol).or_default();
            let when = |wanted: &str, mark: &str| figure(mark).filter(|_| attribute == wanted);
            let registers = figure("REG:").or(figure("SHI_REGISTERS="));
            used.registers = registers.or(when("EIATTR_REGCOUNT", ".word")).or(used.registers);
            let stack = figure("STACK:").or(when("EIATTR_MIN_STACK_SIZE", ".word"));
            used.stack_bytes = stack.or(used.stack_bytes);
            if let Some(size) = when("EIATTR_MAX_THREADS", ".word") {
                used.max_block_size = Some(used.max_block_size.unwrap_or(1).saturating_mul(size));
            }
            if let Some(bytes) = figure("SHARED:").or(when("shared", ".zero")) {
                used.shared_bytes = Some(used.shared_bytes.unwrap_or(0).saturating_add(bytes));
            }
        }
    }
    for used in kernels.values_mut() {
        // With the stack, the text has every section, so a kernel with none for it shares nothing.
        let shared = used.shared_bytes.or(used.stack_bytes.map(|_| 0));
        used.shared_bytes = shared.map(|bytes| cubin::declared_shared_bytes(bytes, target));
    }
    kernels
}
