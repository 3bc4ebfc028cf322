//! The forms in which a port can leave a file.

use std::path::{Path, PathBuf};

use super::Project;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Form {
    /// In the other vendor's dialect.
    Rewritten,
    /// In CUDA, translated by the generated headers in this folder.
    Single(PathBuf),
    /// In CUDA, translated by PyTorch's build.
    Extension,
    /// As it is, built for HIP through a layer of the project's own.
    Layered,
}

impl Project {
    /// The form of a port to HIP that no option speaks against.
    pub(crate) fn form_of(&self, path: &Path) -> Form {
        match self.single_source_folder(path) {
            Some(folder) => Form::Single(folder),
            None if self.is_renamed_by_torch(path) => Form::Extension,
            None if self.layer_of(path).is_some() => Form::Layered,
            None => Form::Rewritten,
        }
    }
}
