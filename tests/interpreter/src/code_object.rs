//! Loads the gfx942 code object of a fat binary, as the runtime's loader would.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use object::elf::FileHeader64;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable};
use object::{RelocationFlags, RelocationTarget};
use serde::Deserialize;

use crate::isa::Program;
use crate::memory::{Memory, Side, little_endian};
use crate::stop::{Result, Stop, unsupported};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

pub(crate) struct CodeObject {
    pub kernels: HashMap<String, Arc<Kernel>>,
    /// The address and the size of each symbol.
    pub symbols: HashMap<String, (u64, u64)>,
}

pub(crate) struct Kernel {
    pub metadata: Metadata,
    pub descriptor: Descriptor,
    pub program: Arc<Program>,
    pub entry: usize,
}

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Metadata>,
}

#[derive(Deserialize)]
pub(crate) struct Metadata {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub arguments_size: usize,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_threads: u32,
    #[serde(rename = ".vgpr_count")]
    pub vector_registers: u32,
}

#[derive(Deserialize)]
pub(crate) struct Argument {
    #[serde(rename = ".offset")]
    pub offset: usize,
    #[serde(rename = ".size")]
    pub size: usize,
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

/// The fields of a kernel descriptor that say how a wavefront starts.
pub(crate) struct Descriptor {
    pub lds_size: u32,
    pub scratch_size: u32,
    pub resources_1: u32,
    pub resources_2: u32,
    pub properties: u32,
}

type Elf<'a> = ElfFile64<'a, LittleEndian>;

impl CodeObject {
    pub fn load(file: &[u8], memory: &mut Memory) -> Result<Self> {
        let elf = Elf::parse(file).map_err(unreadable)?;
        let base = place(&elf, memory)?;
        let symbol = |symbol: object::read::elf::ElfSymbol64<LittleEndian>| {
            Some((symbol.name().ok()?.to_owned(), (base + symbol.address(), symbol.size())))
        };
        let symbols: HashMap<_, _> = elf.dynamic_symbols().filter_map(symbol).collect();
        let program = Arc::new(Program::read(&disassembly(file)?, base));
        let mut kernels = HashMap::new();
        for metadata in note(&elf)?.kernels {
            let (address, _) =
                *symbols.get(&metadata.symbol).ok_or_else(|| unreadable("symbols"))?;
            let bytes = memory.bytes(address, 64)?;
            let word = |offset: usize| little_endian(&bytes[offset..offset + 4]) as u32;
            let descriptor = Descriptor {
                lds_size: word(0),
                scratch_size: word(4),
                resources_1: word(48),
                resources_2: word(52),
                properties: word(56),
            };
            let entry = program.index_of(address.wrapping_add(little_endian(&bytes[16..24])))?;
            let kernel = Kernel { metadata, descriptor, program: program.clone(), entry };
            kernels.insert(kernel.metadata.name.clone(), Arc::new(kernel));
        }
        Ok(Self { kernels, symbols })
    }
}

/// Copies the segments into device memory and relocates them. Gives the address of the first.
fn place(elf: &Elf, memory: &mut Memory) -> Result<u64> {
    let size = elf.segments().map(|segment| segment.address() + segment.size()).max();
    let base = memory.allocate(size.unwrap_or(0), Side::Device)?;
    for segment in elf.segments() {
        let data = segment.data().map_err(unreadable)?;
        memory.bytes(base + segment.address(), data.len())?.copy_from_slice(data);
    }
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let target = match (relocation.flags(), relocation.target(), elf.dynamic_symbol_table()) {
            (RelocationFlags::Elf { r_type }, ..) if r_type.0 == R_AMDGPU_RELATIVE64 => 0,
            (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index), Some(table))
                if r_type.0 == R_AMDGPU_ABS64 =>
            {
                table.symbol_by_index(index).map_err(unreadable)?.address()
            }
            (flags, ..) => return Err(unsupported(format_args!("the relocation {flags:?}"))),
        };
        memory.write(base + offset, (base + target).wrapping_add_signed(relocation.addend()))?;
    }
    Ok(base)
}

fn note(elf: &Elf) -> Result<Note> {
    let mut kernels = Vec::new();
    for header in elf.elf_program_headers() {
        let notes = header.notes(LittleEndian, elf.data()).map_err(unreadable)?;
        for note in notes.into_iter().flatten() {
            let note: object::read::elf::Note<FileHeader64<_>> = note.map_err(unreadable)?;
            if note.name() == b"AMDGPU" {
                let note: Note = rmp_serde::from_slice(note.desc()).map_err(unreadable)?;
                kernels.extend(note.kernels);
            }
        }
    }
    Ok(Note { kernels })
}

fn disassembly(file: &[u8]) -> Result<String> {
    let mut copy = tempfile::NamedTempFile::new().map_err(unreadable)?;
    copy.write_all(file).map_err(unreadable)?;
    let objdump = objdump();
    let output = Command::new(&objdump).args(["-d", "--mcpu=gfx942"]).arg(copy.path()).output();
    let output = output.map_err(|error| unreadable(format!("{}: {error}", objdump.display())))?;
    if !output.status.success() {
        return Err(unreadable(String::from_utf8_lossy(&output.stderr)));
    }
    String::from_utf8(output.stdout).map_err(unreadable)
}

/// Debian has one for each version of LLVM, and the newest knows what hipcc made.
fn objdump() -> PathBuf {
    let versioned = std::fs::read_dir("/usr/bin").into_iter().flatten().filter_map(|entry| {
        let path = entry.ok()?.path();
        let version = path.file_name()?.to_str()?.strip_prefix("llvm-objdump-")?;
        Some((version.parse::<u32>().ok()?, path))
    });
    versioned.max().map_or("llvm-objdump".into(), |(_, path)| path)
}

fn unreadable(cause: impl Display) -> Box<Stop> {
    unsupported(format_args!("a code object that cannot be read: {cause}"))
}
