//! What the compilers know of a kernel beyond its instructions, kept beside its listing.
//!
//! An entry is found by the kernel's code alone, so it serves however the listing came: from a compile,
//! from the cache, or out of a built file.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Toolchains;
use super::cache::{Cache, Key};
use crate::listing::{self, Kernel, Listing, Remarks};

/// What a process holds of the entries that the cache could not take.
const MOST_UNCACHED_BYTES: usize = 64 << 20;

/// Names a cubin that has been kept.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct CubinKey(Key);

/// Keeps the spills that clang's comments mark in the assembly that the listing was read from.
pub(super) fn keep_comments(cache: &Cache, listing: &Listing, assembly: &str) {
    let mut marked = listing::read_spill_comments(assembly, &listing.target);
    for function in listing.all().filter(|it| it.resources.vgpr_spills != Some(0)) {
        let spills = Some(marked.remove(&function.symbol).unwrap_or_default());
        put(cache, key("remarks", function), &Remarks { spills, registers: None });
    }
}

/// Keeps the cubin that the listing was read from, so that nvdisasm can be asked more of it later.
pub(super) fn keep_cubin(cache: &Cache, listing: &Listing, cubin: &[u8]) {
    let cubin_key = Key::of(("cubin", cubin));
    if !cache.contains(&cubin_key) {
        put(cache, cubin_key.clone(), &BASE64_STANDARD.encode(cubin));
    }
    listing.all().for_each(|function| put(cache, key("its cubin", function), &cubin_key));
}

impl Toolchains {
    pub(crate) fn keep_comments(&self, listing: &Listing, assembly: &str) {
        keep_comments(&self.cache, listing, assembly);
    }

    pub(crate) fn keep_cubin(&self, listing: &Listing, cubin: &[u8]) {
        keep_cubin(&self.cache, listing, cubin);
    }

    pub(crate) fn keep_remarks(&self, kernel: &Kernel, remarks: &Remarks) {
        put(&self.cache, key("remarks", kernel), remarks);
    }

    pub(crate) fn kept_remarks(&self, kernel: &Kernel) -> Option<Remarks> {
        get(&self.cache, &key("remarks", kernel))
    }

    pub(crate) fn cubin_of(&self, kernel: &Kernel) -> Option<CubinKey> {
        get(&self.cache, &key("its cubin", kernel)).map(CubinKey)
    }

    pub(crate) fn cubin(&self, CubinKey(key): &CubinKey) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(get::<String>(&self.cache, key)?).ok()
    }
}

fn key(what: impl Hash, kernel: &Kernel) -> Key {
    let texts = Vec::from_iter(kernel.instructions.iter().map(|instruction| &*instruction.text));
    Key::of((what, &kernel.target, &kernel.symbol, texts.join("\n")))
}

/// A cache that cannot be written must cost only time, so such entries stay in memory.
fn put(cache: &Cache, key: Key, value: &impl Serialize) {
    cache.put(&key, value);
    if cache.contains(&key) {
        return;
    }
    let mut entries = uncached();
    entries.extend(serde_json::to_vec(value).map(|json| (key, json)));
    let mut bytes: usize = entries.iter().map(|(_, json)| json.len()).sum();
    while bytes > MOST_UNCACHED_BYTES {
        bytes -= entries.pop_front().map_or(bytes, |(_, json)| json.len());
    }
}

fn get<T: DeserializeOwned>(cache: &Cache, key: &Key) -> Option<T> {
    cache.get(key).or_else(|| {
        let entries = uncached();
        serde_json::from_slice(&entries.iter().rfind(|(other, _)| other == key)?.1).ok()
    })
}

fn uncached() -> MutexGuard<'static, VecDeque<(Key, Vec<u8>)>> {
    static ENTRIES: Mutex<VecDeque<(Key, Vec<u8>)>> = Mutex::new(VecDeque::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}
