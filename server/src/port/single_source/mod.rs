//! The port that keeps the CUDA spelling: generated headers translate it, and guards hold the rest.

use std::path::{Path, PathBuf};

use super::Options;
use crate::project::Project;
pub use crate::translation::{FOLDER, PRELUDE};
use crate::unit::Vendor;

/// Where the generated headers of a file are or will be; `None` if this port rewrites the file.
///
/// A project that has the headers keeps that form, whatever the options say.
pub fn folder(project: &Project, path: &Path, options: &Options) -> Option<PathBuf> {
    let new = || options.single_source.then(|| project.home_of_new_header(path).join(FOLDER));
    project.single_source_folder(path).or_else(new).filter(|_| options.to == Vendor::Amd)
}
