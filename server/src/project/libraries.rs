//! A project's own copy of one of NVIDIA's libraries, such as CUTLASS. A port leaves it alone, but
//! nvcc must find it.

use std::path::{Path, PathBuf};

use super::Project;
use crate::api::{self, HeaderPort};
use crate::toolchain::Flags;

impl Project {
    /// `-isystem` for each folder that has a library's header which a file includes and `known`
    /// does not lead to. nvcc looks in its toolkit before those.
    pub(super) fn library_flags(&self, path: &Path, known: &Flags) -> Flags {
        let Some(file) = self.file(path) else { return Flags::default() };
        let (mut pending, mut folders) = (self.headers(&file), known.include_dirs());
        pending.push(file);
        let mut flags = Flags::default();
        while let Some(file) = pending.pop() {
            for (include, _) in file.includes().filter(|(_, found)| found.is_none()) {
                let port = api::cuda_header(&include.path, self.hip_target());
                let spelled = Path::new(&include.path);
                let depth = spelled.components().count();
                if depth < 2
                    || !matches!(port, Some(HeaderPort::Unsupported { .. }))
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
