//! What to compile, and what of it the cache's keys cover.

use std::hash::Hash;
use std::path::PathBuf;

use super::cache::Key;
use super::flags::Search;
use super::plan::Plan;
use super::{Flags, files};
use crate::listing::{Listing, Place, Target};
use crate::unit::Unit;

/// What to compile.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// In the dialect of the target's vendor.
    pub unit: &'a Unit,
    pub target: &'a Target,
    pub flags: &'a Flags,
    /// Kernel templates to instantiate besides those that the code does: `ns::scale<float, 4>`.
    pub instantiate: &'a [String],
}

impl Request<'_> {
    pub(super) fn search_folders(&self) -> Vec<(Search, PathBuf)> {
        let mut folders = self.flags.folders(self.target.vendor());
        for folder in &self.unit.include_dirs {
            if !folders.iter().any(|(search, known)| known == folder && *search != Search::Quoted) {
                folders.push((Search::All, folder.clone()));
            }
        }
        folders
    }

    /// What the preprocessor gets besides the text. A plan's key covers the other flags.
    pub(super) fn settings(&self) -> impl Hash {
        let macros = self.flags.macro_arguments(self.target.vendor());
        // A folder is often a link, which may come to lead to another version of a library.
        let folders =
            self.search_folders().into_iter().map(|(search, it)| (search, files::real(&it), it));
        (folders.collect::<Vec<_>>(), macros, self.flags.forced_includes())
    }

    pub(super) fn text_key(&self, plan: &Plan) -> Key {
        let files = self.unit.files.iter().map(|file| (&file.path, &file.text, file.generated));
        Key::of((&plan.key, self.settings(), self.instantiate, files.collect::<Vec<_>>()))
    }

    /// Gives a listing the user's lines, and the order of the source.
    pub(super) fn present(&self, mut listing: Listing) -> Listing {
        listing.map_places(|place| Some(self.original(place)));
        for functions in [&mut listing.kernels, &mut listing.functions] {
            functions.sort_by_cached_key(|function| {
                let place = function.definition.clone();
                let in_main = place.as_ref().is_some_and(|at| *at.file == self.unit.main().path);
                (!in_main, place.is_none(), place, function.name.clone())
            });
        }
        listing
    }

    pub(super) fn original(&self, place: &Place) -> Place {
        let file =
            self.unit.files.iter().find(|file| file.path.as_os_str() == place.file.as_os_str());
        let line = file.map_or(place.line, |file| file.lines.original(place.line));
        Place { file: place.file.clone(), line }
    }
}
