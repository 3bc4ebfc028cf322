//! The files that cuhip writes into a project, and where they go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::defaults::{LISTS, MAKEFILES};
use super::{Project, absolute, read};
use crate::syntax::Include;
use crate::translation::FOLDER;
use crate::{build_file, compat};

/// Whether cuhip writes this file: a compatibility header, one that translates, or the CMake
/// module.
pub(crate) fn is_generated(path: &Path) -> bool {
    compat::is_header(path)
        || path.ends_with(build_file::module::FILE_NAME)
        || path.iter().any(|part| part == FOLDER)
}

impl Project {
    /// The compatibility header that a file uses: the one that it includes, even if that is
    /// missing, else the nearest above it, else a new one.
    pub fn compat_header(&self, file: &Path) -> PathBuf {
        if let Some(folder) = self.single_source_folder(file) {
            return folder.join(compat::FILE_NAME);
        }
        let mut places = self.header_folders(file).map(|folder| folder.join(compat::FILE_NAME));
        let existing =
            self.included_compat_header(file).or_else(|| places.find(|it| self.exists(it)));
        existing.unwrap_or_else(|| self.home_of_new_header(file).join(compat::FILE_NAME))
    }

    fn included_compat_header(&self, path: &Path) -> Option<PathBuf> {
        let is_compat = |include: &Include| Path::new(&include.path).ends_with(compat::FILE_NAME);
        let source = self.source(path).filter(|source| source.includes().iter().any(is_compat))?;
        let file = self.file_with(path, &source);
        let (include, found) = file.includes().find(|(include, _)| is_compat(include))?;
        let header =
            found.cloned().unwrap_or_else(|| absolute(&path.with_file_name(&include.path)));
        let is_usable =
            header.starts_with(&self.header_limit) && !header.iter().any(|it| it == ".git");
        is_usable.then_some(header)
    }

    /// The generated files that the build files in a folder name, whether or not they are there.
    fn generated_named_in(&self, folder: &Path) -> Arc<[PathBuf]> {
        if let Some(known) = self.state().names_generated.get(folder) {
            return known.clone();
        }
        let texts = [LISTS].into_iter().chain(MAKEFILES).map(|name| folder.join(name));
        let texts = texts.filter(|path| self.may_exist(path)).filter_map(|path| read(&path).ok());
        let named = texts.flat_map(|(text, _)| build_file::generated_files(&text));
        let paths = named.map(|(_, path)| absolute(&folder.join(path)));
        let paths: Arc<[PathBuf]> = paths.filter(|it| it.starts_with(&self.header_limit)).collect();
        self.state().names_generated.insert(folder.to_owned(), paths.clone());
        paths
    }

    /// The generated file of this name that the nearest build file above a file names.
    pub(super) fn generated_named_above(&self, file: &Path, name: &str) -> Option<PathBuf> {
        self.header_folders(file).find_map(|folder| {
            self.generated_named_in(folder).iter().find(|path| path.ends_with(name)).cloned()
        })
    }

    /// The folders whose generated headers a file may use, the nearest first.
    pub(super) fn header_folders<'a>(&self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        file.ancestors().skip(1).take_while(|above| above.starts_with(&self.header_limit))
    }

    pub(crate) fn home_of_new_header<'a>(&'a self, file: &'a Path) -> &'a Path {
        match file.starts_with(&self.header_home) {
            true => &self.header_home,
            false => file.parent().unwrap_or(&self.root),
        }
    }
}
