//! A project's own copy of one of NVIDIA's libraries, such as CUTLASS. A port leaves it alone, but
//! nvcc must find it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Project;
use crate::api::{self, HeaderPort};
use crate::syntax::{Include, Source};
use crate::toolchain::Flags;
use crate::unit::Vendor;

impl Project {
    /// Whether a file, a header of the project's that it reaches, or one of a library in the flags'
    /// folders passes a test. The nearest are tried first.
    pub(crate) fn reaches(
        &self,
        path: &Path,
        flags: &Flags,
        test: impl Fn(&Source) -> bool,
    ) -> bool {
        let folders = flags.folders(Vendor::Nvidia);
        let (mut pending, mut seen) = (VecDeque::from([path.to_owned()]), FxHashSet::default());
        while let Some(path) = pending.pop_front() {
            let Some(file) = self.file(&path) else { continue };
            if test(&file.source) {
                return true;
            }
            for (include, found) in file.includes() {
                let mut spots = folders.iter().map(|(_, folder)| folder.join(&include.path));
                let of_library =
                    || self.is_of_library(include).then(|| spots.find(|it| it.is_file()))?;
                let header = found.cloned().or_else(of_library);
                pending.extend(header.filter(|header| seen.insert(header.clone())));
            }
        }
        false
    }

    /// Whether it names a header in the folder of a library that HIP lacks.
    fn is_of_library(&self, include: &Include) -> bool {
        let port = api::cuda_header(&include.path, self.hip_target());
        include.path.contains('/') && matches!(port, Some(HeaderPort::Unsupported { .. }))
    }

    /// `-isystem` for each folder that has a library's header which a file includes and `known`
    /// does not lead to. nvcc looks in its toolkit before those.
    pub(super) fn library_flags(&self, path: &Path, known: &Flags) -> Flags {
        let Some(file) = self.file(path) else { return Flags::default() };
        let (mut pending, mut folders) = (self.headers(&file), known.include_dirs());
        pending.push(file);
        let mut flags = Flags::default();
        while let Some(file) = pending.pop() {
            for (include, _) in file.includes().filter(|(_, found)| found.is_none()) {
                let spelled = Path::new(&include.path);
                let depth = spelled.components().count();
                if !self.is_of_library(include)
                    || folders.iter().any(|folder| folder.join(spelled).is_file())
                {
                    continue;
                }
                let is_it = |other: &PathBuf| other.ends_with(spelled);
                let Some(header) = self.nearest_namesake(spelled, path, is_it) else { continue };
                let Some(folder) = header.ancestors().nth(depth) else { continue };
                flags.add(&["-isystem".to_owned(), folder.to_string_lossy().into_owned()], folder);
                folders.push(folder.to_owned());
                pending.extend(self.file(&header));
            }
        }
        flags
    }
}
