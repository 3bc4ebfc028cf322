//! One source among the others of its project.

use std::path::PathBuf;
use std::sync::Arc;

use crate::compat;
use crate::syntax::{FileKind, Include, Source};
use crate::unit::Vendor;

/// A file of the project, with where its includes lead.
#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub source: Arc<Source>,
    /// For each of the source's includes, the project's file; `None` if it is not the project's.
    pub included: Vec<Option<PathBuf>>,
}

impl File {
    /// Its includes, each with the project's file that it names.
    pub fn includes(&self) -> impl Iterator<Item = (&Include, Option<&PathBuf>)> {
        self.source.includes().iter().zip(self.included.iter().map(Option::as_ref))
    }

    /// Its includes of what is not the project's, but for those that only NVIDIA's compiler sees.
    pub fn system_includes(&self) -> impl Iterator<Item = &Include> {
        let foreign = self.includes().filter(|(_, own)| own.is_none()).map(|(include, _)| include);
        foreign.filter(|include| !self.source.is_guarded_from(Vendor::Amd, include.span.start))
    }

    pub fn kind(&self) -> Option<FileKind> {
        FileKind::of(&self.path)
    }

    pub(crate) fn is_compat_header(&self) -> bool {
        compat::is_header(&self.path)
    }
}
