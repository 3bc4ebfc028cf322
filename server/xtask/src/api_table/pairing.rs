//! Finds the HIP partners of each CUDA name.
//!
//! Proposals come from the written list, AMD's aliases and rules of spelling, in that order. One is
//! kept only if some HIP declares it, as the same kind of thing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

use super::declarations::{Declaration, Declared};
use super::libraries::CUDA_HEADERS;
use super::wheels::Aliases;
use super::{cuda, hip, written};

/// From a CUDA name to its partners, the best first.
pub(super) type Pairs = BTreeMap<String, Vec<String>>;

pub(super) fn pair(cuda: &cuda::Names, aliases: &Aliases, hip: &hip::Names) -> Result<Pairs> {
    let mut by_letters = BTreeMap::<_, Vec<_>>::new();
    for name in hip.keys().filter(|name| name.to_lowercase().starts_with("hip")) {
        by_letters.entry(letters(name)).or_default().push(name.as_str());
    }
    let handles = cuda.values().filter(|name| name.declaration.is_pointer);
    let opaque = handles.map(|name| name.declaration.stands_for.as_str()).collect();
    let sources = Sources { cuda, aliases, hip, by_letters, opaque };
    let mut pairs: Pairs =
        cuda.iter().map(|(text, name)| (text.clone(), sources.partners(name))).collect();
    let mut settled = BTreeSet::new();
    for (name, partners) in written::pairs() {
        let slot = pairs
            .get_mut(name)
            .with_context(|| format!("CUDA has no `{name}`, which written.rs names"))?;
        *slot = partners.map(str::to_owned).collect();
        if let Some(partner) = slot.iter().find(|partner| !hip.contains_key(*partner)) {
            bail!("HIP has no `{partner}`, which written.rs names");
        }
        settled.insert(name);
    }
    // Twice, since `CUdevice` stands for `CUdevice_v1`, which may stand for a struct.
    for _ in 0..2 {
        sources.add_tags_and_synonyms(&mut pairs, &settled);
    }
    Ok(pairs)
}

/// Adds the names that only toolkits older than the given ones declare, where AMD's packages use
/// the name and HIP has its partner.
pub(super) fn add_retired_names(
    cuda: &mut cuda::Names,
    mentioned: &BTreeSet<String>,
    aliases: &Aliases,
    hip: &hip::Names,
) {
    for text in mentioned {
        if cuda.contains_key(text) || !cuda::has_vendor_prefix(text) {
            continue;
        }
        let mut proposals = aliases.get(text).cloned().unwrap_or_default();
        // A back end's own variables are called `cuStream` and the like.
        let is_driver = text.starts_with("CU_")
            || text
                .chars()
                .skip(2)
                .take(1)
                .any(|third| third.is_lowercase() != text.starts_with("cu"));
        proposals.extend(respellings(text).filter(|_| !is_driver));
        let Some(partner) = proposals.iter().find_map(|name| hip.get(name)) else { continue };
        let (header, library) = match partner.newest.library {
            "runtime" | "rtc" if is_driver || text.starts_with("CU") => ("cuda.h", "driver"),
            "runtime" => ("cuda_runtime.h", "runtime"),
            library => {
                (CUDA_HEADERS.iter().find(|row| row.1 == library).map_or("", |row| row.0), library)
            }
        };
        let declaration = Declaration {
            name: text.clone(),
            kind: partner.newest.declaration.kind,
            ..Default::default()
        };
        let overloads = BTreeSet::new();
        let name = cuda::Name { declaration, overloads, header, library, removed: true };
        cuda.insert(text.clone(), name);
    }
}

struct Sources<'a> {
    cuda: &'a cuda::Names,
    aliases: &'a Aliases,
    hip: &'a hip::Names,
    /// HIP's names by their [`letters`].
    by_letters: BTreeMap<String, Vec<&'a str>>,
    /// The structs that CUDA's handles point to.
    opaque: BTreeSet<&'a str>,
}

impl Sources<'_> {
    fn partners(&self, name: &cuda::Name) -> Vec<String> {
        let declaration = &name.declaration;
        let text = declaration.name.as_str();
        // The two vendors number their releases differently.
        let is_version = declaration.kind == Declared::Macro
            && (text.ends_with("_VERSION") || text.contains("_VER_"));
        if is_version && name.library != "nccl" {
            return Vec::new();
        }
        // cuBLAS's `_v2` is what users call; hipBLAS's was a passing stage.
        let unversioned =
            ["_v2", "_v3"].iter().fold(text.to_owned(), |name, suffix| name.replace(suffix, ""));
        let mut found =
            self.spelt_like(name, if name.library == "blas" { &unversioned } else { text });
        if found.is_empty() {
            found = self.spelt_like(name, &unversioned);
            found.retain(|partner| self.takes_as_many(declaration, partner));
        }
        // A port should also build on every newer HIP, and with no warnings.
        found.sort_by_key(|partner| {
            let known = &self.hip[partner];
            let is_tag = |name: &str| ["_enum", "_st", "_e"].iter().any(|end| name.ends_with(end));
            let differs =
                !self.takes_as_many(declaration, partner) || is_tag(partner) != is_tag(text);
            (known.until.is_some(), differs, known.newest.declaration.deprecated)
        });
        found
    }

    fn spelt_like(&self, name: &cuda::Name, spelling: &str) -> Vec<String> {
        let declaration = &name.declaration;
        let mut proposals = self.aliases.get(spelling).cloned().unwrap_or_default();
        // HIP has one prefix for both APIs, so by its spelling `cuMemcpy` would get `cudaMemcpy`'s partner.
        let has_twin = name.library == "driver"
            && self.cuda.contains_key(&spelling.replacen("cu", "cuda", 1))
            && declaration.kind == Declared::Function;
        let spelt = respellings(spelling).filter(|it| !has_twin || it.starts_with("hipDrv"));
        let spelt: Vec<_> = spelt.collect();
        proposals.extend(spelt.iter().cloned());
        if declaration.kind != Declared::Function && !spelling.contains("::") {
            let similar = spelt.iter().filter_map(|partner| self.by_letters.get(&letters(partner)));
            proposals.extend(similar.flatten().map(|partner| (*partner).to_owned()));
        }
        if !cuda::has_vendor_prefix(spelling) {
            proposals.push(spelling.to_owned());
        }
        let mut seen = BTreeSet::new();
        proposals.retain(|partner| {
            let Some(known) = self.hip.get(partner).map(|known| &known.newest.declaration) else {
                return false;
            };
            let is_handle_for_struct = known.is_pointer && self.opaque.contains(spelling);
            // hipRTC's linker has results and options of its own, which the driver's callers refuse.
            let is_of_other_api =
                name.library == "driver" && partner.to_lowercase().contains("hiprtc");
            if is_of_other_api || written::STANDARD_TYPES.contains(&partner.as_str()) {
                return false;
            }
            is_same_kind(declaration, known)
                && !is_handle_for_struct
                && seen.insert(partner.clone())
        });
        proposals
    }

    fn takes_as_many(&self, cuda: &Declaration, partner: &str) -> bool {
        let count =
            |known: &Declaration| parameter_types(&known.signature).map(|types| types.len());
        count(cuda)
            .zip(count(&self.hip[partner].newest.declaration))
            .is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// Where two handles pair, so do the structs behind them (`CUstream_st` and `ihipStream_t`). A
    /// macro or a typedef that only renames another name shares that name's partners.
    fn add_tags_and_synonyms(&self, pairs: &mut Pairs, settled: &BTreeSet<&str>) {
        for (text, name) in self.cuda {
            let Declaration { stands_for: base, is_pointer, .. } = &name.declaration;
            if !self.cuda.contains_key(base)
                || !cuda::has_vendor_prefix(base)
                || settled.contains(base.as_str()) && pairs[base].is_empty()
            {
                continue;
            }
            if pairs[base].is_empty() {
                let partners = pairs[text].iter().filter_map(|partner| {
                    let known = &self.hip[partner].newest.declaration;
                    let tag = Some(&known.stands_for).filter(|tag| {
                        self.hip.get(*tag).is_some_and(|tag| !tag.newest.header.is_empty())
                            && known.is_pointer == *is_pointer
                    });
                    // Where HIP's enum or struct has no tag, the typedef is all there is.
                    tag.or((!is_pointer).then_some(partner)).cloned()
                });
                pairs.insert(base.clone(), partners.collect());
            } else if pairs[text].is_empty()
                && !is_pointer
                && cuda::has_vendor_prefix(text)
                && !settled.contains(text.as_str())
            {
                pairs.insert(text.clone(), pairs[base].clone());
            }
        }
    }
}

fn respellings(name: &str) -> impl Iterator<Item = String> {
    written::PREFIXES.iter().filter_map(move |(start, replacement)| {
        Some(format!("{replacement}{}", name.strip_prefix(start)?))
    })
}

/// A name without its case, its underscores and its `_t`: `CU_STREAM_LEGACY` is `hipStreamLegacy`.
fn letters(name: &str) -> String {
    name.trim_end_matches("_t").replace('_', "").to_lowercase()
}

fn is_same_kind(cuda: &Declaration, hip: &Declaration) -> bool {
    // A macro can stand for anything but a type, and a `using` in a namespace for anything at all.
    let kinds = [cuda.kind, hip.kind];
    cuda.kind == hip.kind
        || cuda.name.contains("::")
        || kinds.contains(&Declared::Macro) && !kinds.contains(&Declared::Type)
}

/// A prototype's parameters without their names; `None` if there is no prototype.
pub(super) fn parameter_types(signature: &str) -> Option<Vec<String>> {
    let (_, list) = signature.strip_suffix(')')?.split_once('(')?;
    let without_name = |parameter: &str| {
        let parameter = parameter.split(" =").next().unwrap_or_default().trim();
        parameter.rsplit_once(' ').map_or(parameter, |(type_name, _)| type_name).to_owned()
    };
    Some(
        list.split(',')
            .map(without_name)
            .filter(|name| !name.is_empty() && name != "void")
            .collect(),
    )
}
