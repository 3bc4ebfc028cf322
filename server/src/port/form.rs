//! The forms in which a port can leave a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Changes, Options, combine, single_source};
use crate::project::Project;
use crate::rules::Fix;
use crate::syntax::Source;
use crate::unit::Vendor;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Form {
    /// In the other vendor's dialect.
    Rewritten,
    /// In CUDA, translated by the generated headers in this folder.
    Single(PathBuf),
    /// In CUDA, translated by PyTorch's build.
    Extension,
}

impl Form {
    pub fn of(project: &Project, path: &Path, options: &Options) -> Form {
        match single_source::folder(project, path, options) {
            Some(folder) => Form::Single(folder),
            None if options.to == Vendor::Amd && project.is_renamed_by_torch(path) => {
                Form::Extension
            }
            None => Form::Rewritten,
        }
    }

    /// The changes, and whether no fix had to be left out for colliding with an earlier one.
    pub(super) fn combine<'a>(
        &self,
        project: &Project,
        path: &Path,
        source: &Arc<Source>,
        fixes: impl IntoIterator<Item = &'a Fix>,
    ) -> (Changes, bool) {
        let folder = match self {
            Form::Rewritten => return combine::combine(project, path, source, fixes),
            Form::Single(folder) => Some(folder.as_path()),
            Form::Extension => None,
        };
        single_source::combine(project, path, source, folder, fixes)
    }
}
