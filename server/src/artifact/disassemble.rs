//! Gets the instructions of the kernels that were asked for, and of no others.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::code_object::CodeObject;
use super::error::{Cause, Error, inconsistent};
use super::packing::Unpacker;
use super::{Artifact, Entry, Format, assembly, cubin, printable, recover};
use crate::listing::{self, Dump, Kernel, Listing};
use crate::toolchain::{Cancel, Toolchains};

impl Artifact {
    /// An entry's kernel with its instructions, and their source lines where the file has them.
    /// SASS takes nvdisasm and GCN llvm-objdump. It blocks.
    pub fn disassemble(
        &self,
        entry: &Entry,
        toolchains: &Toolchains,
        cancel: &Cancel,
    ) -> Result<Kernel, Error> {
        Ok(self.disassemble_all(&[entry], toolchains, cancel)?.swap_remove(0))
    }

    /// One kernel for each entry. A disassembler runs once for all those of one module.
    pub fn disassemble_all(
        &self,
        entries: &[&Entry],
        toolchains: &Toolchains,
        cancel: &Cancel,
    ) -> Result<Vec<Kernel>, Error> {
        use rayon::prelude::*;
        let module_of = |&index: &usize| {
            let Entry { image, module, kernel, .. } = entries[index];
            (image, module.start, &kernel.target)
        };
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_key(module_of);
        let read = |group: &[usize]| {
            let entries: Vec<&Entry> = group.iter().map(|&index| entries[index]).collect();
            let kernels = self.read_module(&entries, toolchains, cancel);
            kernels.map_err(|cause| cause.at(&self.name, &entries[0].member))
        };
        let groups: Vec<&[usize]> = order.chunk_by(|a, b| module_of(a) == module_of(b)).collect();
        let kernels: Result<Vec<_>, Error> = match groups[..] {
            [only] => read(only).map(|kernels| vec![kernels]),
            _ => groups.into_par_iter().map(read).collect(),
        };
        let mut kernels: Vec<_> = order.iter().zip(kernels?.into_iter().flatten()).collect();
        kernels.sort_by_key(|(index, _)| **index);
        Ok(kernels.into_iter().map(|(_, kernel)| kernel).collect())
    }

    fn read_module(
        &self,
        entries: &[&Entry],
        toolchains: &Toolchains,
        cancel: &Cancel,
    ) -> Result<Vec<Kernel>, Cause> {
        let (first, mut unpacker) = (entries[0], Unpacker::default());
        let image = self.images.get(first.image).ok_or(Cause::Changed)?;
        let bytes = unpacker.unpack(&image.region, image.packing)?;
        let bytes = bytes.get(first.module.clone()).ok_or(Cause::Changed)?;
        let mut listing = Listing::new(first.kernel.target.clone());
        listing.kernels = entries.iter().map(|entry| entry.kernel.clone()).collect();
        let read = match first.format {
            Format::Cubin => {
                let indexes = cubin::symbol_indexes(bytes)?;
                let wanted = listing.kernels.iter().filter_map(|it| indexes.get(&it.symbol));
                let text =
                    toolchains.nvdisasm(bytes, &wanted.copied().collect::<Vec<_>>(), cancel)?;
                Some(vec![listing::read_sass(&text, &listing.target)])
            }
            Format::CodeObject => {
                add_gcn(&mut listing, bytes, toolchains, cancel)?;
                None
            }
            Format::Assembly => Some(assembly::read(&assembly::decode(bytes))),
            Format::EmbeddedPtx => {
                Some(vec![listing::read_ptx(&String::from_utf8_lossy(bytes), &listing.target)])
            }
            Format::RecoveredPtx => {
                Some(Vec::from_iter(recover::read_ptx(&String::from_utf8_lossy(bytes))))
            }
            Format::TextCubin => None,
        };
        if let Some(read) = read {
            add_code(&mut listing, entries, &read)?;
        }
        match first.format {
            Format::Cubin => toolchains.keep_cubin(&listing, bytes),
            // A dump of llvm-objdump has lost clang's comments, as has assembly with none at all.
            Format::Assembly if memchr::memmem::find(bytes, b"; -- End function").is_some() => {
                toolchains.keep_comments(&listing, &assembly::decode(bytes));
            }
            _ => {}
        }
        listing.map_places(|place| (!is_system_header(&place.file)).then(|| place.clone()));
        for kernel in &mut listing.kernels {
            let first = || kernel.instructions.iter().find_map(|each| each.places.last()).cloned();
            kernel.definition = kernel.definition.clone().or_else(first);
        }
        Ok(listing.kernels)
    }
}

/// Takes each kernel's instructions from what was read, and leaves it its name and resources.
fn add_code(listing: &mut Listing, entries: &[&Entry], read: &[Listing]) -> Result<(), Cause> {
    // A saved dump of a library can have one symbol many times.
    let mut by_symbol: FxHashMap<String, Vec<&Kernel>> = FxHashMap::default();
    for kernel in
        read.iter().filter(|one| one.target == listing.target).flat_map(|one| &one.kernels)
    {
        by_symbol.entry(printable(kernel.symbol.as_bytes())).or_default().push(kernel);
    }
    for (kernel, entry) in listing.kernels.iter_mut().zip(entries) {
        let Some(code) = by_symbol.get(&kernel.symbol).and_then(|all| all.get(entry.namesakes))
        else {
            return inconsistent(format!("{} has no code", kernel.name));
        };
        let (name, symbol) = (kernel.name.clone(), kernel.symbol.clone());
        *kernel = Kernel { name, symbol, resources: kernel.resources, ..(*code).clone() };
    }
    Ok(())
}

fn add_gcn(
    listing: &mut Listing,
    bytes: &[u8],
    toolchains: &Toolchains,
    cancel: &Cancel,
) -> Result<(), Cause> {
    let object = CodeObject::parse(bytes)?;
    let mut source_lines = object.source_lines();
    let mut places_at = |address| source_lines.as_mut().map_or(Vec::new(), |lines| lines(address));
    let mut functions = Vec::new();
    for kernel in &mut listing.kernels {
        match object.function(&kernel.symbol) {
            Some(function) => functions.push((function, kernel)),
            None => return inconsistent(format!("{} has no code", kernel.name)),
        }
    }
    // One run decodes each row of kernels that lie close together.
    functions.sort_by_key(|(function, _)| (function.section, function.addresses.start));
    let rows = functions.chunk_by_mut(|(a, _), (b, _)| {
        a.section == b.section && b.addresses.start.saturating_sub(a.addresses.end) < 1 << 16
    });
    for row in rows {
        let (first, end) = (row[0].0, row.iter().map(|(each, _)| each.addresses.end).max());
        let addresses = first.addresses.start..end.unwrap_or(0);
        let text =
            toolchains.llvm_objdump(bytes, &listing.target, first.section, addresses, cancel)?;
        let dump = Dump::read(&text);
        for (function, kernel) in row {
            dump.fill(kernel, function.addresses.clone(), &mut places_at);
        }
    }
    Ok(())
}

/// The file was built elsewhere, so only the look of a path can tell a toolkit's header.
fn is_system_header(path: &Path) -> bool {
    let path = path.to_string_lossy().replace('\\', "/").replace("//", "/");
    let starts = ["/usr/include/", "/usr/lib/", "/usr/local/cuda", "/opt/cuda", "/opt/rocm"];
    let parts = [
        "/bin/../include/",
        "/bin/../targets/",
        "-linux/include/",
        "/include/hip/",
        "/include/c++/",
        "/lib/clang/",
    ];
    starts.iter().any(|start| path.starts_with(start))
        || parts.iter().any(|part| path.contains(part))
}
