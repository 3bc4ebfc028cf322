//! Where an include leads.

use std::path::{Path, PathBuf};

use super::{Project, absolute};
use crate::api;
use crate::rules::File;
use crate::syntax::{FileKind, Include, Source};

/// Headers of C and POSIX that projects also use as names for their own.
const SYSTEM_HEADERS: &[&str] = &[
    "assert.h",
    "complex.h",
    "ctype.h",
    "dirent.h",
    "endian.h",
    "errno.h",
    "error.h",
    "fcntl.h",
    "features.h",
    "fenv.h",
    "float.h",
    "getopt.h",
    "inttypes.h",
    "limits.h",
    "link.h",
    "locale.h",
    "malloc.h",
    "math.h",
    "memory.h",
    "mpi.h",
    "omp.h",
    "pthread.h",
    "sched.h",
    "search.h",
    "semaphore.h",
    "signal.h",
    "stdarg.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "strings.h",
    "time.h",
    "unistd.h",
    "wchar.h",
    "windows.h",
];

impl Project {
    /// The project's file that an include names. As the compiler would, it looks beside the
    /// including file and in the folders of the flags; then anywhere in the project, where the build
    /// files choose among namesakes.
    pub(super) fn resolve(
        &self,
        from: &Path,
        include: &Include,
        folders: &[PathBuf],
    ) -> Option<PathBuf> {
        let spelled = PathBuf::from(include.path.replace('\\', "/"));
        let beside = from.parent().filter(|_| include.quoted);
        let is_vendors = api::cuda_header(&include.path, self.hip_target()).is_some()
            || api::hip_header(&include.path).is_some();
        // Flags name the toolkit's folder too, and neither its headers nor their stand-ins are
        // part of the project.
        let folders = folders.iter().map(PathBuf::as_path).filter(|folder| {
            !folder.ends_with(crate::translation::FOLDER)
                && !self.exists(&folder.join("cuda_runtime_api.h"))
                && (!is_vendors || folder.starts_with(self.root()))
        });
        let mut spots =
            beside.into_iter().chain(folders).map(|folder| absolute(&folder.join(&spelled)));
        if let Some(found) = spots.find(|path| self.exists(path) && !(is_vendors && path == from)) {
            return Some(found);
        }
        if is_vendors || is_system_header(&include.path) {
            return None;
        }
        let is_compat_header = spelled.ends_with(crate::compat::FILE_NAME);
        let is_candidate = |path: &PathBuf| {
            path != from
                && path.ends_with(&spelled)
                && !(is_compat_header && self.serves_other_sources(path, from))
        };
        let index = self.index();
        if index.files_named_like(&spelled).filter(|path| is_candidate(path)).nth(1).is_some() {
            let folders = self.include_folders_of_build(from);
            let mut spots = folders.iter().map(|folder| absolute(&folder.join(&spelled)));
            if let Some(found) = spots.find(|path| is_candidate(path) && index.contains(path)) {
                return Some(found);
            }
        }
        self.nearest_namesake(&spelled, from, is_candidate)
    }

    /// Whether a compatibility header lies with the sources of some other folder, and so does not
    /// stand in for one that is missing.
    fn serves_other_sources(&self, header: &Path, from: &Path) -> bool {
        let folder = header.parent().unwrap_or(header);
        let is_source = |path: &PathBuf| FileKind::of(path).is_some_and(|kind| !kind.is_header());
        !from.starts_with(folder) && self.index().files_in(folder).iter().any(is_source)
    }
}

/// Whether an edit has left a file's includes as they were. To resolve them again at each key would
/// take more time than the rules do. One in quotes that led nowhere may lead to a new file by now.
pub(super) fn still_hold(earlier: &File, now: &Source) -> bool {
    earlier.included.len() == now.includes().len()
        && earlier.includes().zip(now.includes()).all(|((old, found), new)| {
            (old.quoted, &old.path) == (new.quoted, &new.path) && (found.is_some() || !old.quoted)
        })
}

fn is_system_header(path: &str) -> bool {
    !path.contains('.') || path.starts_with("sys/") || SYSTEM_HEADERS.contains(&path)
}
