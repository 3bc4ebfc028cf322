//! A project that keeps one source for both vendors.

use std::path::{Path, PathBuf};

use super::Project;
use crate::translation::{FOLDER, PRELUDE};

impl Project {
    /// The nearest folder of generated headers above a file. A file that has one keeps its CUDA
    /// spelling.
    pub fn single_source_folder(&self, file: &Path) -> Option<PathBuf> {
        let folders = self.header_folders(file).map(|folder| folder.join(FOLDER));
        folders.into_iter().find(|folder| self.exists(&folder.join(PRELUDE)))
    }
}
