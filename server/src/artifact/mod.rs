//! The kernels inside what is already built: objects, archives, libraries, programs, cubins, code
//! objects and saved assembly.
//!
//! Opening a file takes two steps, and no vendor's tool. `containers` walks the wrappers and finds
//! the images, each the code of one translation unit. `images` unpacks them a few at a time and
//! keeps only names and resources. Instructions are read later, for the kernels that are asked for.
//!
//! No field of a file is trusted. Every size is checked against the bytes that are really there,
//! or against [`MOST_UNPACKED_BYTES`], before anything is allocated.

mod assembly;
mod bundle;
mod code_object;
mod containers;
mod cubin;
mod cubin_marks;
mod disassemble;
mod error;
mod fatbin;
mod images;
mod packing;
mod printed_resources;
mod recover;
mod region;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use containers::is_built;
pub(crate) use cubin::symbol_indexes;
pub(crate) use cubin_marks::{spill_offsets, with_countable_registers};
pub use error::{Cause, Error};
pub use packing::MOST_UNPACKED_BYTES;

use crate::listing::{Kernel, Target};
use images::{Content, Image};
use region::Region;

/// The kernels of one built file. It holds little of the file in memory, and no open handle.
#[derive(Debug)]
pub struct Artifact {
    /// The path, as errors show it.
    name: String,
    images: Vec<Image>,
    entries: Vec<Entry>,
    notes: Vec<String>,
    targets: Vec<Target>,
    damage: Option<Error>,
}

/// One kernel for one target, in one place of the file.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Its name, target and resources. [`Artifact::disassemble`] adds the instructions.
    pub kernel: Kernel,
    /// The archive's member, then `#N` where several translation units were linked together.
    pub member: Arc<str>,
    /// A hash of the code, where [`Options::fingerprints`] asks for one.
    pub fingerprint: Option<u64>,
    image: usize,
    /// The part of the unpacked image that holds the kernel's module.
    module: Range<usize>,
    format: Format,
    /// How many kernels with the same symbol and target come before it in that part.
    namesakes: usize,
}

/// What to read of a file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    /// With any, code for other targets is left out, and as far as possible not even read.
    /// `gfx90a` also takes `gfx90a:xnack-`, and `sm_90` takes `sm_90a`.
    pub targets: &'a [Target],
    /// Hashes each kernel's code, so that a comparison sees changes that leave the resources alone.
    pub fingerprints: bool,
}

/// The form of a module's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Cubin,
    CodeObject,
    /// A text that a tool or a person saved.
    Assembly,
    /// PTX inside a container.
    EmbeddedPtx,
    /// PTX that was picked out of a damaged file.
    RecoveredPtx,
    /// The text that described a cubin until 2009. Nothing disassembles its code any more.
    TextCubin,
}

/// A kernel as a module's reader gives it. Its name is demangled later, once for all its copies.
struct Found {
    kernel: Kernel,
    fingerprint: Option<u64>,
}

impl Artifact {
    /// Lists every kernel of a file. It blocks.
    pub fn open(path: &Path) -> Result<Artifact, Error> {
        Artifact::open_with(path, Options::default())
    }

    pub fn open_with(path: &Path, options: Options) -> Result<Artifact, Error> {
        let name = path.display().to_string();
        let region = Region::of_file(path).map_err(|cause| cause.at(&name, ""))?;
        Artifact::read(name, region, options)
    }

    /// Reads a file that is already in memory. `name` stands for its path in errors.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, options: Options) -> Result<Artifact, Error> {
        Artifact::read(name.to_owned(), Region::of_bytes(bytes), options)
    }

    /// In the order of the file.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// What the user should know: that this is a recovery, or that some code is bitcode or LTO.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Every target that the file has code for, those that [`Options::targets`] left out included.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Why the entries are only a part of what the file once held. A note says the same.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }

    fn read(name: String, region: Region, options: Options) -> Result<Artifact, Error> {
        let error = match containers::walk(&name, &region) {
            Ok(found) => match images::list(&name, found, options) {
                Ok(artifact) => return Ok(artifact),
                Err(error) => error,
            },
            Err(error) => error,
        };
        // An intact file of a known kind may hold PTX in a string, but that is no recovery.
        let is_damage = matches!(error.cause, Cause::Inconsistent(_));
        if !is_damage && !matches!(error.cause, Cause::UnknownFormat) {
            return Err(error);
        }
        match images::list(&name, vec![Image::new(region, Content::Remains)], options) {
            Ok(mut artifact) if !artifact.targets.is_empty() => {
                artifact.notes.extend(is_damage.then(|| error.to_string()));
                artifact.damage = is_damage.then_some(error);
                Ok(artifact)
            }
            _ => Err(error),
        }
    }
}

impl Options<'_> {
    pub fn wants(&self, target: &Target) -> bool {
        let is_variant = |wanted: &Target| {
            let plain = target.name().trim_end_matches(['a', 'f']);
            wanted.name() == if target.sm().is_some() { plain } else { target.processor() }
        };
        self.targets.is_empty() || self.targets.iter().any(|one| one == target || is_variant(one))
    }
}

impl Found {
    fn new(symbol: &[u8], target: &Target) -> Found {
        let mut kernel = Kernel::new("", target.clone());
        kernel.symbol = printable(symbol);
        Found { kernel, fingerprint: None }
    }
}

/// A name from a file, with nothing in it that a terminal would obey.
fn printable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if bytes.iter().all(u8::is_ascii_graphic) {
        return text.into_owned();
    }
    text.replace(char::is_control, "\u{fffd}")
}
