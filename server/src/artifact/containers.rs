//! Tells the kinds of file apart by their content, and walks archives and the host's objects down
//! to the GPU code inside them.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection};

use super::error::{Cause, Error, inconsistent};
use super::images::{Content, Image};
use super::region::Region;
use super::{assembly, bundle, fatbin, printable};

/// Whether a file is for [`Artifact`](super::Artifact) to read, and not source code to compile.
pub fn is_built(path: &Path) -> bool {
    let Ok(head) = Region::of_file(path).and_then(|file| file.head(1 << 16)) else { return false };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let holds = |word: &str| memchr::memmem::find(&head, word.as_bytes()).is_some();
    match Kind::of(&head) {
        Kind::Unknown if assembly::starts_as_assembly(&head) => true,
        Kind::Unknown if SOURCE_EXTENSIONS.split(' ').any(|known| known == extension) => false,
        Kind::Unknown => !["#include", "__global__", "__device__"].into_iter().any(holds),
        _ => true,
    }
}

const SOURCE_EXTENSIONS: &str = "cu cuh hip c cc cpp cxx c++ h hh hpp hxx h++ inl ipp tpp";

/// What the first bytes of a file or an image say that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Archive,
    Host,
    Cubin,
    CodeObject,
    Fatbin,
    Bundle,
    Bitcode,
    SpirV,
    Unknown,
}

impl Kind {
    pub fn of(head: &[u8]) -> Kind {
        match head {
            _ if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") => Kind::Archive,
            _ if head.starts_with(b"\x7fELF") => match head.get(18..20) {
                Some([190, 0]) => Kind::Cubin,
                Some([224, 0]) => Kind::CodeObject,
                _ => Kind::Host,
            },
            _ if head.starts_with(fatbin::MAGIC) => Kind::Fatbin,
            _ if bundle::is_bundle(head) => Kind::Bundle,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Kind::Bitcode,
            [0x03, 0x02, 0x23, 0x07, ..] => Kind::SpirV,
            _ => match FileKind::parse(head) {
                Ok(FileKind::Coff | FileKind::CoffBig | FileKind::Pe32 | FileKind::Pe64) => {
                    Kind::Host
                }
                _ => Kind::Unknown,
            },
        }
    }
}

/// The images of a file, not yet read.
pub(super) fn walk(name: &str, file: &Region) -> Result<Vec<Image>, Error> {
    let mut walker = Walker { name, images: Vec::new() };
    walker.walk(file, "", 0)?;
    Ok(walker.images)
}

struct Walker<'a> {
    name: &'a str,
    images: Vec<Image>,
}

const MOST_NESTED_ARCHIVES: usize = 4;

impl Walker<'_> {
    fn walk(&mut self, region: &Region, member: &str, depth: usize) -> Result<(), Error> {
        let name = self.name;
        let placed = |cause: Cause| cause.at(name, member);
        let head = region.head(1024).map_err(placed)?;
        let whole = |content| Ok(vec![vec![Image::new(region.clone(), content)]]);
        let units = match Kind::of(&head) {
            Kind::Archive => return self.walk_archive(region, member, depth),
            Kind::Host => host_units(region),
            Kind::Fatbin => fatbin::units(region),
            Kind::Bundle => bundle::units(region),
            Kind::Unknown if depth == 0 && head.is_empty() => Err(Cause::Empty),
            // An archive may hold anything, such as a table of contents or a licence.
            Kind::Unknown if depth > 0 && !assembly::starts_as_assembly(&head) => Ok(Vec::new()),
            _ => whole(Content::Code),
        };
        let units = units.map_err(placed)?;
        let is_linked = units.len() > 1;
        for (index, unit) in units.into_iter().enumerate() {
            let name = if is_linked { format!("{member}#{}", index + 1) } else { member.into() };
            let member: std::sync::Arc<str> = name.into();
            let images = unit.into_iter().map(|image| Image { member: member.clone(), ..image });
            self.images.extend(images);
        }
        Ok(())
    }

    fn walk_archive(&mut self, region: &Region, outer: &str, depth: usize) -> Result<(), Error> {
        let members = match members(region, depth) {
            Ok(members) => members,
            Err(cause) => return Err(cause.at(self.name, outer)),
        };
        for (name, region) in members {
            let name = if outer.is_empty() { name } else { format!("{outer}/{name}") };
            self.walk(&region.map_err(|cause| cause.at(self.name, &name))?, &name, depth + 1)?;
        }
        Ok(())
    }
}

type Member = (String, Result<Region, Cause>);

fn members(region: &Region, depth: usize) -> Result<Vec<Member>, Cause> {
    let cache = region.cached()?;
    let archive = ArchiveFile::parse(&cache)?;
    // A thin archive could name itself, and `ar` never puts one inside another.
    if depth >= MOST_NESTED_ARCHIVES || (depth > 0 && archive.is_thin()) {
        return inconsistent("archives are nested too deeply");
    }
    // Only the index shows that an archive was cut off between two members.
    let mut symbols = archive.symbols().ok().flatten().into_iter().flatten().map_while(Result::ok);
    if symbols.any(|symbol| symbol.offset().0 >= region.length()) {
        return inconsistent("the archive's index names a member past its end");
    }
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member?;
        let name = printable(&member.name()[..member.name().len().min(MOST_PATH_BYTES)]);
        let (offset, length) = member.file_range();
        let content = match region.whole_file().and_then(Path::parent) {
            _ if !member.is_thin() => region.part(offset, length, "the member"),
            Some(folder) => Region::of_file(&folder.join(&name)).map_err(|cause| {
                Cause::Unsupported(format!("cannot read this member of a thin archive: {cause}"))
            }),
            None => Err(Cause::Unsupported("a thin archive must be read from its folder".into())),
        };
        members.push((name, content));
    }
    Ok(members)
}

const MOST_PATH_BYTES: usize = 4096;

/// The images of each translation unit in an object, a library or a program.
fn host_units(region: &Region) -> Result<Vec<Vec<Image>>, Cause> {
    let cache = region.cached()?;
    let file = object::File::parse(&cache)?;
    let (mut units, mut unlinked, mut bundled) = (Vec::new(), Vec::new(), Vec::new());
    let (mut has_linked, mut registers_kernels, mut room) = (false, false, region.length());
    for section in file.sections() {
        let (Ok(name), Some((offset, length))) = (section.name(), section.file_range()) else {
            continue;
        };
        // Sections that overlap could make a small file list without end.
        let mut content = || {
            let content =
                region.part(offset, length, &format!("section {}", printable(name.as_bytes())))?;
            room = room.checked_sub(length).map_or_else(|| inconsistent("sections overlap"), Ok)?;
            Ok::<_, Cause>(content)
        };
        // Windows cuts the name of a section to eight characters.
        match name {
            ".nv_fatbin" | ".nv_fatb" => {
                has_linked = true;
                units.extend(fatbin::units(&content()?)?);
            }
            "__nv_relfatbin" | "__nv_rel" => unlinked.extend(fatbin::units(&content()?)?),
            ".hip_fatbin" | ".hip_fat" | ".llvm.offloading" => {
                units.extend(bundle::units(&content()?)?);
            }
            ".nvFatBinSegment" => registers_kernels = true,
            _ => {
                if let Some(id) = name.strip_prefix(bundle::MAGIC).filter(|id| bundle::is_gpu(id)) {
                    let target = bundle::target_in(id);
                    bundled.push(Image { target, ..Image::new(content()?, Content::Code) });
                }
            }
        }
    }
    // A linked program keeps its relocatable code too, but that is not what runs.
    if !has_linked {
        units.append(&mut unlinked);
    }
    units.extend((!bundled.is_empty()).then_some(bundled));
    // Before CUDA 4, the code was text among the constants.
    if units.is_empty() && registers_kernels {
        units.push(vec![Image::new(region.clone(), Content::Remains)]);
    }
    Ok(units)
}
