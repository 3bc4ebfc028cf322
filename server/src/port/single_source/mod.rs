//! The port that keeps the CUDA spelling: generated headers translate it, and guards hold the rest.

mod guard;
mod headers;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use guard::Guard;
pub(super) use headers::changes as header_changes;
use rustc_hash::FxHashSet;

use super::combine::Combined;
use super::{Changes, Options, includes};
use crate::project::Project;
use crate::rules::{Fix, Need, Sharing};
use crate::syntax::Source;
use crate::text::Edit;
pub use crate::translation::{FOLDER, PRELUDE};
use crate::unit::Vendor;

/// Where the generated headers of a file are or will be; `None` if this port rewrites the file.
///
/// A project that has the headers keeps that form, whatever the options say.
pub fn folder(project: &Project, path: &Path, options: &Options) -> Option<PathBuf> {
    let new = || options.single_source.then(|| project.home_of_new_header(path).join(FOLDER));
    project.single_source_folder(path).or_else(new).filter(|_| options.to == Vendor::Amd)
}

/// What some fixes come to in a source that must stay as it is for NVIDIA, and whether none had to
/// wait for another round. With no `folder` of generated headers, the file includes what it needs.
pub(super) fn combine<'a>(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    folder: Option<&Path>,
    guard: Guard,
    fixes: impl IntoIterator<Item = &'a Fix>,
) -> (Changes, bool) {
    let fixes: Vec<&Fix> = fixes.into_iter().collect();
    // A fix for a whole file carries the edits of others, which may need no guard.
    let unguarded = fixes.iter().filter(|fix| fix.sharing != Sharing::AmdOnly);
    let unguarded: FxHashSet<&Edit> = unguarded.flat_map(|fix| &fix.edits).collect();
    let (mut for_both, mut for_amd) = (Combined::default(), Combined::default());
    for fix in fixes {
        match &fix.sharing {
            Sharing::Translated(translations) => {
                for_amd.header_needs.translations.extend(translations.iter().cloned());
                let needs = fix.needs.iter().filter(|need| !matches!(need, Need::Include(_)));
                for_amd.add(&[], needs);
            }
            Sharing::Both => for_both.add(&Vec::from_iter(&fix.edits), &fix.needs),
            Sharing::AmdOnly => {
                let edits = fix.edits.iter().filter(|edit| !unguarded.contains(edit));
                for_amd.add(&Vec::from_iter(edits), &fix.needs);
            }
        }
    }
    let (mut edits, has_waiting) =
        guard::for_amd(source, guard, for_amd.take_edits(), for_both.take_edits());
    let is_whole = for_amd.is_whole() && for_both.is_whole() && !has_waiting;

    for_amd.headers.append(&mut for_both.headers);
    let mut header_needs = for_amd.header_needs;
    header_needs.extend(for_both.header_needs);
    header_needs.single_source_folder = folder.map(Path::to_owned);
    let file = project.file_with(path, source);
    includes::add_for_amd(&file, &mut edits, &for_amd.headers, guard);
    if folder.is_none() && !header_needs.pieces.is_empty() {
        includes::add(&file, &mut edits, &[], Some(&project.compat_header(path)));
    }
    (Changes { edits, header_needs }, is_whole)
}
