//! Reads the kernels and resources of a cubin, NVIDIA's ELF file for one GPU.

use std::hash::BuildHasher;

use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SectionIndex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::error::{Cause, inconsistent};
use super::region::number;
use super::{Found, Options};
use crate::listing::{Isa, Resources, Target};

/// The bit of `st_other` that tells a kernel from a device function.
const ENTRY: u8 = 0x10;

// The attributes of `.nv.info` sections.
const MOST_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const FRAME_BYTES: u8 = 0x11;
const STACK_BYTES: u8 = 0x12;
pub(super) const REGISTERS: u8 = 0x2f;
const CUDA_VERSION: u8 = 0x37;
const BARRIERS: u8 = 0x4c;
pub(super) const ANNOTATIONS: u8 = 0x55;

/// The oldest CUDA whose ptxas is known to mark every instruction that spills.
const MARKS_SPILLS_SINCE: u64 = 129;

pub(super) fn list(
    bytes: &[u8],
    stated: Option<&Target>,
    options: Options,
) -> Result<(Target, Vec<Found>), Cause> {
    let (target, kernels) = read_either_width(bytes, stated, options)?;
    Ok((target, kernels.into_iter().map(|(_, found)| found).collect()))
}

/// The index in the symbol table of each kernel, by its symbol. nvdisasm selects by it.
pub(crate) fn symbol_indexes(bytes: &[u8]) -> Result<FxHashMap<String, usize>, Cause> {
    let (_, kernels) = read_either_width(bytes, None, Options::default())?;
    Ok(kernels.into_iter().map(|(index, found)| (found.kernel.symbol, index)).collect())
}

/// `None` for a mark of another kind.
pub(super) fn spill_offset(mark: &[u8]) -> Option<u64> {
    number(mark, 4, 4).ok().filter(|_| mark.starts_with(&[1, 0, 0, 0]))
}

/// From sm_90 on, a linked kernel's shared memory includes what the driver reserves.
pub(super) fn declared_shared_bytes(stated: u32, target: &Target) -> u32 {
    stated.checked_sub(1024).filter(|_| target.sm() >= Some(90)).unwrap_or(stated)
}

type Kernels = (Target, Vec<(usize, Found)>);

fn read_either_width(
    bytes: &[u8],
    stated: Option<&Target>,
    options: Options,
) -> Result<Kernels, Cause> {
    match bytes.get(4) {
        Some(1) => read::<FileHeader32<LE>>(bytes, stated, options),
        _ => read::<FileHeader64<LE>>(bytes, stated, options),
    }
}

fn read<Elf: FileHeader<Endian = LE>>(
    bytes: &[u8],
    stated: Option<&Target>,
    options: Options,
) -> Result<Kernels, Cause> {
    let header = Elf::parse(bytes)?;
    // The program headers come last, so they show a cut that the sections do not.
    header.program_headers(LE, bytes)?;
    let cubin = Cubin::<Elf>::new(bytes, header.sections(LE, bytes)?)?;
    let target = match stated {
        Some(target) => target.with_isa(Isa::Sass),
        None => cubin.target()?,
    };
    let is_linked = number(bytes, 16, 2)? != 1;
    let mut figures: FxHashMap<(u8, u64), u32> = FxHashMap::default();
    for record in records(cubin.data(b".nv.info", b"")?) {
        if let (attribute @ (FRAME_BYTES | STACK_BYTES | REGISTERS), value) = record? {
            figures.insert((attribute, number(value, 0, 4)?), number(value, 4, 4)? as u32);
        }
    }

    let symbols = cubin.sections.symbols(LE, bytes, object::elf::SHT_SYMTAB)?;
    let (mut kernels, mut room) = (Vec::new(), bytes.len());
    for (index, symbol) in symbols.enumerate() {
        let is_kernel =
            symbol.st_type() == object::elf::STT_FUNC && symbol.st_other().0 & ENTRY != 0;
        let Some(section) = symbols.symbol_section(LE, symbol, index)?.filter(|_| is_kernel) else {
            continue;
        };
        let (name, text) = (symbols.symbol_name(LE, symbol)?, cubin.sections.section(section)?);
        let (code, info) = (text.data(LE, bytes)?, cubin.data(b".nv.info.", name)?);
        // Kernels that share their bytes could make a small file fill the memory.
        let Some(left) = room.checked_sub(name.len() + code.len() + info.len()) else {
            return inconsistent("the kernels of a cubin overlap");
        };
        room = left;

        let figure = |attribute| figures.get(&(attribute, index.0 as u64)).copied();
        // Recursion leaves the whole stack unknown, and so does code that is not yet linked.
        let stack = figure(STACK_BYTES).filter(|&bytes| bytes != u32::MAX).or(figure(FRAME_BYTES));
        let shared = cubin.size(b".nv.shared.", name);
        let mut found = Found::new(name, &target);
        found.kernel.resources = Resources {
            // Older cubins keep these two in spare bits of the section's header.
            registers: figure(REGISTERS).or(Some(text.sh_info(LE) >> 24)),
            barriers: Some((text.sh_flags(LE).0 >> 20) as u32 & 0x7f),
            shared_bytes: Some(if is_linked {
                declared_shared_bytes(shared, &target)
            } else {
                shared
            }),
            stack_bytes: Some(stack.unwrap_or(0).saturating_add(cubin.size(b".nv.local.", name))),
            ..Resources::default()
        };
        read_attributes(info, code, &target, &mut found.kernel.resources)?;
        found.fingerprint = options.fingerprints.then(|| FxBuildHasher.hash_one(code));
        kernels.push((index.0, found));
    }
    Ok((target, kernels))
}

struct Cubin<'a, Elf: FileHeader> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Elf>,
    /// A kernel's sections are named after it: a prefix, then its symbol.
    named: FxHashMap<(&'a [u8], &'a [u8]), SectionIndex>,
}

const PREFIXES: [&[u8]; 5] =
    [b".nv.info.", b".nv.info", b".nv.shared.", b".nv.local.", b".note.nv.tkinfo"];

impl<'a, Elf: FileHeader<Endian = LE>> Cubin<'a, Elf> {
    fn new(bytes: &'a [u8], sections: SectionTable<'a, Elf>) -> Result<Self, Cause> {
        let (mut named, mut room) = (FxHashMap::default(), bytes.len() * 4);
        for (index, section) in sections.enumerate() {
            let name = sections.section_name(LE, section)?;
            let Some(left) = room.checked_sub(name.len()) else {
                return inconsistent("the names of a cubin's sections overlap");
            };
            room = left;
            if let Some(prefix) = PREFIXES.iter().find(|prefix| name.starts_with(prefix)) {
                named.insert(name.split_at(prefix.len()), index);
            }
        }
        Ok(Cubin { bytes, sections, named })
    }

    fn section(&self, prefix: &'a [u8], name: &'a [u8]) -> Option<&'a Elf::SectionHeader> {
        self.sections.section(*self.named.get(&(prefix, name))?).ok()
    }

    fn data(&self, prefix: &'a [u8], name: &'a [u8]) -> Result<&'a [u8], Cause> {
        Ok(self
            .section(prefix, name)
            .map_or(Ok(&[][..]), |section| section.data(LE, self.bytes))?)
    }

    fn size(&self, prefix: &'a [u8], name: &'a [u8]) -> u32 {
        let size = self.section(prefix, name).map_or(0, |section| section.sh_size(LE).into());
        u32::try_from(size).unwrap_or(u32::MAX)
    }

    fn target(&self) -> Result<Target, Cause> {
        let flags = number(self.bytes, if self.bytes[4] == 1 { 36 } else { 48 }, 4)?;
        let name = if number(self.bytes, 8, 1)? < 8 {
            format!("sm_{}{}", flags & 0xff, if flags & 0x800 == 0 { "" } else { "a" })
        } else {
            // Only the command line of ptxas, which is kept in a note, has the whole name.
            let plain = format!("sm_{}", flags >> 8 & 0xff);
            let note = String::from_utf8_lossy(self.data(b".note.nv.tkinfo", b"")?);
            let suffix = ["a", "f"].into_iter().find(|end| note.contains(&(plain.clone() + end)));
            plain + suffix.unwrap_or_default()
        };
        name.parse().or_else(|_| inconsistent(format!("a cubin is for {name}, which is no GPU")))
    }
}

/// The attribute and the value of each record in an `.nv.info` section.
pub(super) fn records(mut rest: &[u8]) -> impl Iterator<Item = Result<(u8, &[u8]), Cause>> {
    std::iter::from_fn(move || {
        let (header, body) = std::mem::take(&mut rest).split_first_chunk::<4>()?;
        // Format 4 states the size of a value that follows. The others hold theirs in that place.
        let size = usize::from(u16::from_le_bytes([header[2], header[3]]));
        let parts =
            if header[0] == 4 { body.split_at_checked(size) } else { Some((&header[2..], body)) };
        let Some((value, after)) = parts else {
            return Some(inconsistent("a record of a cubin's .nv.info ends early"));
        };
        rest = after;
        Some(Ok((header[1], value)))
    })
}

fn read_attributes(
    info: &[u8],
    code: &[u8],
    target: &Target,
    resources: &mut Resources,
) -> Result<(), Cause> {
    let (mut spills, mut marks_spills) = (Some([0u32; 2]), resources.stack_bytes == Some(0));
    for record in records(info) {
        match record? {
            (MOST_THREADS | REQUIRED_THREADS, value) => {
                let sizes = value.as_chunks().0.iter().map(|size| u32::from_le_bytes(*size));
                resources.max_block_size = sizes.reduce(u32::saturating_mul);
            }
            (BARRIERS, value) => resources.barriers = Some(number(value, 0, 1)? as u32),
            (CUDA_VERSION, value) => {
                marks_spills |= number(value, 0, 2)? >= MARKS_SPILLS_SINCE;
            }
            (ANNOTATIONS, value) => {
                spills = spills.and_then(|so_far| add_spills(so_far, value, code, target));
                marks_spills = true;
            }
            _ => {}
        }
    }
    if let Some([stored, loaded]) = spills.filter(|_| marks_spills) {
        (resources.spill_store_bytes, resources.spill_load_bytes) = (Some(stored), Some(loaded));
    }
    Ok(())
}

/// A cubin states no spills, but it marks each instruction that stores or loads one. Their widths
/// add up to what `ptxas -v` reports. Gives `None` for a mark of another kind.
fn add_spills(mut bytes: [u32; 2], marks: &[u8], code: &[u8], target: &Target) -> Option<[u32; 2]> {
    for mark in marks.chunks(8) {
        let instruction = code.get(spill_offset(mark)? as usize..)?;
        let (is_load, width) = if target.sm() >= Some(70) {
            let width = number(instruction, 9, 1).ok()? >> 1 & 7;
            match number(instruction, 0, 2).ok()? & 0x1ff {
                0x187 => (false, width),
                0x183 => (true, width),
                _ => return None,
            }
        } else {
            let top = number(instruction, 6, 2).ok()?;
            match top & !7 {
                0xef50 => (false, top & 7),
                0xef40 => (true, top & 7),
                _ => return None,
            }
        };
        let total = &mut bytes[usize::from(is_load)];
        *total = total.saturating_add(*[1, 1, 2, 2, 4, 8, 16].get(width as usize)?);
    }
    Some(bytes)
}
