//! What the analysis of SASS needs from a cubin itself.

use object::LittleEndian as LE;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use rustc_hash::FxHashMap;

use super::cubin::{ANNOTATIONS, REGISTERS, records, spill_offset};
use super::printable;

/// The offsets of the instructions that ptxas marks as spills, for each function that has any.
pub(crate) fn spill_offsets(cubin: &[u8]) -> FxHashMap<String, Vec<u64>> {
    let marks_of = |(name, section): (&[u8], &SectionHeader64<LE>)| {
        let symbol = name.strip_prefix(b".nv.info.")?;
        let records = records(section.data(LE, cubin).ok()?).flatten();
        let values = records.filter(|(attribute, _)| *attribute == ANNOTATIONS);
        let marks = values.flat_map(|(_, value)| value.chunks(8));
        let offsets: Vec<u64> = marks.map(spill_offset).collect::<Option<_>>()?;
        (!offsets.is_empty()).then(|| (printable(symbol), offsets))
    };
    sections(cubin).filter_map(marks_of).collect()
}

/// nvdisasm gives no live ranges for a cubin in which a kernel states 255 registers, as most kernels
/// that spill do. ptxas uses none above R252, so a copy that states 254 has the same code.
pub(crate) fn with_countable_registers(cubin: &[u8]) -> Vec<u8> {
    let mut copy = cubin.to_vec();
    let mut lower = |count: &u8| {
        if *count == u8::MAX {
            copy[std::ptr::from_ref(count).addr() - cubin.as_ptr().addr()] -= 1;
        }
    };
    for (name, section) in sections(cubin) {
        if name == b".nv.info" {
            let records = records(section.data(LE, cubin).unwrap_or_default()).flatten();
            let counts = records.filter(|(attribute, _)| *attribute == REGISTERS);
            counts.filter_map(|(_, value)| value.get(4)).for_each(&mut lower);
        } else if name.starts_with(b".text.") {
            // Before sm_90 the count is also the top byte of this field.
            object::bytes_of(&section.sh_info).last().into_iter().for_each(&mut lower);
        }
    }
    copy
}

/// A cubin of 32 bits gives none. Its ptxas marked no spills.
fn sections(cubin: &[u8]) -> impl Iterator<Item = (&[u8], &SectionHeader64<LE>)> {
    let table = FileHeader64::<LE>::parse(cubin).and_then(|header| header.sections(LE, cubin));
    let table = table.unwrap_or_default();
    table.iter().filter_map(move |section| Some((table.section_name(LE, section).ok()?, section)))
}
