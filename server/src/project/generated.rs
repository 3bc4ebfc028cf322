//! The files that cuhip writes into a project, and where they go.

use std::path::{Path, PathBuf};

use super::Project;
use crate::compat;
use crate::translation::FOLDER;

/// Whether cuhip writes this file: the compatibility header, one that translates, or the CMake
/// module.
pub(crate) fn is_generated(path: &Path) -> bool {
    path.ends_with(compat::FILE_NAME)
        || path.ends_with(crate::build_file::module::FILE_NAME)
        || path.iter().any(|part| part == FOLDER)
}

impl Project {
    /// The compatibility header that a file uses: the nearest above it, else a new one.
    pub fn compat_header(&self, file: &Path) -> PathBuf {
        if let Some(folder) = self.single_source_folder(file) {
            return folder.join(compat::FILE_NAME);
        }
        let mut places = self.header_folders(file).map(|folder| folder.join(compat::FILE_NAME));
        let existing = places.find(|path| self.exists(path));
        existing.unwrap_or_else(|| self.home_of_new_header(file).join(compat::FILE_NAME))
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
