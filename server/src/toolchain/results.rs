//! Finished listings in the cache, found by the unit's text or, failing that, by its tokens. The
//! passes of a verdict that succeeded are kept too.

use serde::{Deserialize, Serialize};

use super::Request;
use super::cache::{Cache, Key};
use super::dependencies::Dependencies;
use super::plan::Plan;
use super::respacing::{self, SensitiveMacros};
use crate::listing::{Listing, StoredListing};
use crate::syntax::Source;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Its lines are those of the unit's text, not yet the user's.
    listing: StoredListing,
    dependencies: Dependencies,
}

/// The last unit that was compiled with some tokens.
#[derive(Serialize, Deserialize)]
struct Twin {
    entry: Key,
    /// The keys of its files' texts.
    texts: Vec<Key>,
}

pub(super) fn find(
    cache: &Cache,
    request: Request,
    plan: &Plan,
) -> Option<(Listing, Dependencies)> {
    let load = |key: &Key| {
        let entry = cache.get::<Entry>(key).filter(|entry| entry.dependencies.still_hold())?;
        Some((entry.listing.into_listing()?, entry.dependencies))
    };
    if let Some(found) = load(&entry_key(request, plan)) {
        return Some(found);
    }
    let (files, sources) = (&request.unit.files, sources(request));
    let twin: Twin = cache.get(&twin_key(request, plan, &sources))?;
    if files.iter().any(|file| respacing::reads_callers_position(&file.text)) {
        return None;
    }
    let (mut listing, dependencies) = load(&twin.entry)?;
    let read = |path| Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned());
    let mut texts: Vec<String> =
        dependencies.paths().filter(|it| it.is_file()).filter_map(read).collect();
    let flags = request.flags.macro_arguments(request.target.vendor());
    texts.extend(flags.iter().map(|flag| flag.replacen("-D", "#define ", 1)));
    let macros = SensitiveMacros::find(
        texts.iter().map(String::as_str).chain(sources.iter().map(Source::text)),
    );
    for ((file, new), old) in files.iter().zip(&sources).zip(&twin.texts) {
        if *old != Key::of(&file.text) {
            let old = Source::new(cache.get(old)?);
            respacing::move_lines(&mut listing, &file.path, [&old, new], &macros)?;
        }
    }
    Some((listing, dependencies))
}

pub(super) fn keep(
    cache: &Cache,
    request: Request,
    plan: &Plan,
    listing: &Listing,
    dependencies: Dependencies,
) {
    let entry = entry_key(request, plan);
    cache.put(&entry, &Entry { listing: StoredListing::new(listing), dependencies });
    let texts: Vec<Key> = request.unit.files.iter().map(|file| Key::of(&file.text)).collect();
    for (key, file) in texts.iter().zip(&request.unit.files) {
        if !cache.contains(key) {
            cache.put(key, &&*file.text);
        }
    }
    cache.put(&twin_key(request, plan, &sources(request)), &Twin { entry, texts });
}

pub(super) fn has_passed(cache: &Cache, request: Request, plan: &Plan) -> bool {
    cache.get::<Dependencies>(&pass_key(request, plan)).is_some_and(|read| read.still_hold())
}

pub(super) fn note_pass(cache: &Cache, request: Request, plan: &Plan, read: &Dependencies) {
    cache.put(&pass_key(request, plan), read);
}

fn pass_key(request: Request, plan: &Plan) -> Key {
    Key::of(("pass", request.text_key(plan)))
}

pub(super) fn entry_key(request: Request, plan: &Plan) -> Key {
    Key::of(("listing", request.target, request.text_key(plan)))
}

fn twin_key(request: Request, plan: &Plan, sources: &[Source]) -> Key {
    let files = request.unit.files.iter().zip(sources);
    let files: Vec<_> =
        files.map(|(it, text)| (&it.path, it.generated, respacing::token_key(text))).collect();
    Key::of(("twin", &plan.key, request.target, request.settings(), request.instantiate, files))
}

fn sources(request: Request) -> Vec<Source> {
    request.unit.files.iter().map(|file| Source::new(file.text.to_string())).collect()
}
