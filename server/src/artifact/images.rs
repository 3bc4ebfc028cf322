//! Unpacks a file's images, a few at a time, and keeps the names and resources of their kernels.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::containers::Kind;
use super::error::{Cause, Error, inconsistent};
use super::packing::{MOST_UNPACKED_BYTES, Packing, Unpacker};
use super::region::Region;
use super::{Artifact, Entry, Format, Found, Options};
use super::{assembly, bundle, code_object, cubin, recover};
use crate::listing::{Kernel, Target, demangle};

/// Code as a file stores it: for one target, or a compressed bundle of several.
#[derive(Debug, Clone)]
pub(super) struct Image {
    pub region: Region,
    pub packing: Packing,
    pub content: Content,
    /// As its container states it.
    pub target: Option<Target>,
    pub member: Arc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// Its own first bytes say what kind.
    Code,
    /// Bytes with no structure to trust, in which some text may have survived.
    Remains,
    /// The text says what it is, and why there is nothing to list.
    Unreadable(&'static str),
}

/// What one image holds.
#[derive(Default)]
pub(super) struct Listed {
    pub modules: Vec<Module>,
    /// Each sentence is said once for the file, with the members and targets that it is about.
    pub remarks: Vec<(&'static str, Option<Target>)>,
    /// Why the last kernel is not whole.
    pub damage: Option<Cause>,
}

/// The code of one translation unit for one target.
pub(super) struct Module {
    pub format: Format,
    pub target: Target,
    pub range: Range<usize>,
    pub kernels: Vec<Found>,
}

impl Image {
    pub(super) fn new(region: Region, content: Content) -> Image {
        Image { region, content, packing: Packing::Plain, target: None, member: "".into() }
    }
}

/// Each holds an unpacked image, so this bounds the memory on a machine with many cores.
const MOST_THREADS: usize = 6;

pub(super) fn list(name: &str, images: Vec<Image>, options: Options) -> Result<Artifact, Error> {
    let (mut entries, mut targets, mut damage) = (Vec::new(), BTreeSet::new(), None);
    let mut remarks: BTreeMap<&str, Vec<(&str, Option<Target>)>> = BTreeMap::new();
    let all = list_all(&images, options).map_err(|cause| cause.at(name, ""))?;
    for (index, listed) in all {
        let Image { member, .. } = &images[index];
        let listed = listed.map_err(|cause| cause.at(name, member))?;
        for Module { format, target, range, kernels } in listed.modules {
            let wanted = kernels.into_iter().filter(|_| options.wants(&target));
            entries.extend(wanted.map(|Found { kernel, fingerprint }| {
                let (member, module) = (member.clone(), range.clone());
                Entry { kernel, member, fingerprint, image: index, module, format, namesakes: 0 }
            }));
            targets.insert(target);
        }
        for (remark, target) in listed.remarks {
            remarks.entry(remark).or_default().push((member, target));
        }
        damage = damage.or(listed.damage.map(|cause| cause.at(name, member)));
    }
    let code = images.iter().filter(|image| image.content == Content::Code);
    targets.extend(code.filter_map(|image| image.target.clone()));
    let notes = remarks.into_iter().map(|(remark, about)| note(name, remark, &about));
    let notes: Vec<String> = notes.chain(damage.iter().map(Error::to_string)).collect();
    if targets.is_empty() && notes.is_empty() && options.targets.is_empty() || images.is_empty() {
        return Err(Cause::NoGpuCode.at(name, ""));
    }
    add_names(&mut entries);
    count_namesakes(&mut entries);
    let targets = targets.into_iter().collect();
    Ok(Artifact { name: name.to_owned(), images, entries, notes, targets, damage })
}

type Results = Vec<(usize, Result<Listed, Cause>)>;

/// Reads the wanted images, and gives them in their order up to the first that fails.
fn list_all(images: &[Image], options: Options) -> Result<Results, Cause> {
    let is_wanted = |image: &Image| image.target.as_ref().is_none_or(|one| options.wants(one));
    let wanted: Vec<_> = images.iter().enumerate().filter(|(_, image)| is_wanted(image)).collect();
    let sizes = wanted.iter().map(|(_, image)| image.packing.unpacked_size(&image.region));
    let unpacked: u64 = sizes.map(|size| size.min(MOST_UNPACKED_BYTES)).sum();
    let packed: u64 = wanted.iter().map(|(_, image)| image.region.length()).sum();
    // Many entries that each keep to the limit could still take hours to unpack.
    if unpacked > MOST_UNPACKED_BYTES + packed * 256 {
        return Err(Cause::Unsupported(format!(
            "{packed} bytes would unpack to {unpacked}; the limit is 1 GiB plus 256 times as many"
        )));
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut unpacker, mut results) = (Unpacker::default(), Vec::new());
        while let Some(&(index, image)) = wanted.get(next.fetch_add(1, Ordering::Relaxed)) {
            let listed = list_image(image, &mut unpacker, options);
            if listed.is_err() {
                next.store(wanted.len(), Ordering::Relaxed);
            }
            results.push((index, listed));
        }
        results
    };
    let threads = match wanted.len().min((unpacked >> 22) as usize) {
        0 | 1 => 1,
        worth => worth.min(MOST_THREADS).min(std::thread::available_parallelism()?.get()),
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    Ok(results)
}

fn list_image(image: &Image, unpacker: &mut Unpacker, options: Options) -> Result<Listed, Cause> {
    let mut listed = Listed::default();
    if let Content::Unreadable(what) = image.content {
        listed.remarks.push((what, image.target.clone()));
        return Ok(listed);
    }
    let bytes = unpacker.unpack(&image.region, image.packing)?;
    if image.content == Content::Remains {
        recover::list(bytes, options, &mut listed);
    } else if bytes.starts_with(bundle::MAGIC.as_bytes()) {
        for bundle::Part { target, range } in bundle::parts(bytes, bytes.len() as u64)?.0 {
            let range = range.start as usize..range.end as usize;
            list_module(bytes, range, target.as_ref(), options, &mut listed)?;
        }
    } else {
        list_module(bytes, 0..bytes.len(), image.target.as_ref(), options, &mut listed)?;
    }
    Ok(listed)
}

fn list_module(
    image: &[u8],
    range: Range<usize>,
    stated: Option<&Target>,
    options: Options,
    listed: &mut Listed,
) -> Result<(), Cause> {
    let bytes = &image[range.clone()];
    let (format, found) = match Kind::of(bytes) {
        Kind::Cubin => (Format::Cubin, Ok(cubin::list(bytes, stated, options)?)),
        Kind::CodeObject => (Format::CodeObject, code_object::list(bytes, stated, options)?),
        Kind::Bitcode => (Format::CodeObject, Err(BITCODE)),
        Kind::SpirV => (Format::CodeObject, Err(SPIR_V)),
        Kind::Unknown => {
            return match assembly::list(image, range, stated, options, listed) {
                Err(Cause::UnknownFormat) if stated.is_some() => {
                    inconsistent("an entry holds neither machine code nor assembly")
                }
                result => result,
            };
        }
        _ => return inconsistent("an entry holds no code for a GPU"),
    };
    match found {
        Ok((target, kernels)) => listed.modules.push(Module { format, target, range, kernels }),
        Err(remark) => listed.remarks.push((remark, stated.cloned())),
    }
    Ok(())
}

const BITCODE: &str = "LLVM bitcode only, which has no instructions until it is linked";
const SPIR_V: &str = "SPIR-V only, which has no instructions until it is loaded";

/// Such as `lib.a (a.o, b.o; gfx90a): LLVM bitcode only, …`.
fn note(file: &str, remark: &str, about: &[(&str, Option<Target>)]) -> String {
    let members = about.iter().map(|(member, _)| *member).filter(|member| !member.is_empty());
    let targets = about.iter().filter_map(|(_, target)| Some(target.as_ref()?.name()));
    let lists = [members.collect::<BTreeSet<_>>(), targets.collect()];
    let lists = lists.iter().filter(|names| !names.is_empty()).map(|names| {
        let shown = names.iter().take(8).copied().collect::<Vec<_>>().join(", ");
        if names.len() > 8 { format!("{shown} and {} more", names.len() - 8) } else { shown }
    });
    match lists.collect::<Vec<_>>().join("; ") {
        about if about.is_empty() => format!("{file}: {remark}"),
        about => format!("{file} ({about}): {remark}"),
    }
}

/// A library has each kernel for ten targets, and demangling is the dearest step of listing one.
fn add_names(entries: &mut [Entry]) {
    let (named, unnamed): (Vec<_>, Vec<_>) =
        entries.iter_mut().map(|entry| &mut entry.kernel).partition(|it| !it.name.is_empty());
    let mut names: FxHashMap<&str, String> =
        named.iter().map(|kernel| (&*kernel.symbol, kernel.name.clone())).collect();
    for Kernel { symbol, name, .. } in unnamed {
        *name = names.entry(symbol).or_insert_with_key(|symbol| demangle(symbol)).clone();
    }
}

/// Only a saved text can hold one symbol twice: a dump of a library does.
fn count_namesakes(entries: &mut [Entry]) {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    for entry in entries.iter_mut().filter(|entry| entry.format == Format::Assembly) {
        let Entry { kernel, image, module, namesakes, .. } = entry;
        let count =
            counts.entry((*image, module.start, &kernel.symbol, &kernel.target)).or_default();
        (*namesakes, *count) = (*count, *count + 1);
    }
}
