//! Gets what the compilers know of some kernels: from the cache, or from their cubins.

use rustc_hash::FxHashMap;

use crate::artifact::{spill_offsets, symbol_indexes, with_countable_registers};
use crate::listing::{self, Isa, Kernel, LiveRow, Remarks};
use crate::toolchain::{Cancel, Toolchains};

/// One for each kernel, and empty where nothing can be learnt. nvdisasm runs once for each cubin.
pub(crate) fn remarks(
    kernels: &[&Kernel],
    toolchains: &Toolchains,
    cancel: &Cancel,
) -> Vec<Remarks> {
    let mut all = Vec::from_iter(kernels.iter().map(|kernel| toolchains.kept_remarks(kernel)));
    let mut by_cubin: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, kernel) in kernels.iter().enumerate() {
        let is_wanted = all[index].is_none() && kernel.target.isa() == Isa::Sass;
        if let Some(cubin) = is_wanted.then(|| toolchains.cubin_of(kernel)).flatten() {
            by_cubin.entry(cubin).or_default().push(index);
        }
    }
    for (key, indexes) in by_cubin {
        let Some(cubin) = toolchains.cubin(&key) else { continue };
        // A device function has no index here, and then the whole cubin is read.
        let symbols = symbol_indexes(&cubin).unwrap_or_default();
        let symbol = |&index: &usize| symbols.get(&kernels[index].symbol).copied();
        let functions: Option<Vec<usize>> = indexes.iter().map(symbol).collect();
        let text = match toolchains.live_ranges(
            &with_countable_registers(&cubin),
            functions.as_deref(),
            cancel,
        ) {
            Ok(text) => text,
            Err(error) => {
                tracing::debug!("no live ranges: {error}");
                continue;
            }
        };
        let (rows, mut offsets) = (listing::read_live_ranges(&text), spill_offsets(&cubin));
        for index in indexes {
            let kernel = kernels[index];
            let rows = rows.get(&*kernel.symbol);
            all[index] =
                rows.and_then(|rows| from_cubin(kernel, rows, offsets.remove(&kernel.symbol)));
            all[index].iter().for_each(|remarks| toolchains.keep_remarks(kernel, remarks));
        }
    }
    all.into_iter().map(Option::unwrap_or_default).collect()
}

/// `None` if nvdisasm printed other code this time.
fn from_cubin(
    kernel: &Kernel,
    rows: &[LiveRow],
    spill_offsets: Option<Vec<u64>>,
) -> Option<Remarks> {
    let rows = rows.get(..kernel.instructions.len())?;
    let mut pairs = rows.iter().zip(&kernel.instructions);
    pairs.all(|(row, instruction)| row.text.contains(instruction.opcode())).then_some(())?;
    let index_of = |offset: &u64| rows.binary_search_by_key(offset, |row| row.address).ok();
    Some(Remarks {
        spills: spill_offsets.and_then(|offsets| offsets.iter().map(index_of).collect()),
        registers: rows.iter().map(|row| row.registers).collect(),
    })
}
