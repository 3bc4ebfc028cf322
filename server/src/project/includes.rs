//! Where includes lead: the include graph of a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Project, absolute, index};
use crate::api;
use crate::rules::File;
use crate::syntax::{FileKind, Include, Source};

/// How many of a header's includers are asked what it can take for granted.
const MOST_INCLUDERS: usize = 6;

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
    /// The project's headers that a file includes, directly or not, in the order first met.
    pub fn headers(&self, file: &File) -> Vec<Arc<File>> {
        let mut seen = FxHashSet::from_iter([file.path.clone()]);
        let mut pending: Vec<PathBuf> = file.included.iter().rev().flatten().cloned().collect();
        let mut headers = Vec::new();
        while let Some(path) = pending.pop() {
            if seen.insert(path.clone())
                && let Some(header) = self.file(&path)
            {
                pending.extend(header.included.iter().rev().flatten().cloned());
                headers.push(header);
            }
        }
        headers
    }

    /// The files that are compiled by themselves and reach this header, the nearest first.
    pub fn includers(&self, header: &Path) -> Vec<PathBuf> {
        let mut reached = vec![header.to_owned()];
        let mut next = 0;
        while let Some(path) = reached.get(next).cloned() {
            let new: Vec<_> =
                self.direct_includers(&path).filter(|file| !reached.contains(&file.path)).collect();
            reached.extend(new.iter().map(|file| file.path.clone()));
            next += 1;
        }
        reached.retain(|path| {
            path != header && FileKind::of(path).is_some_and(|kind| !kind.is_header())
        });
        reached
    }

    /// The files that a header sees although it does not include them: all its includers do.
    pub(super) fn inherited(&self, file: &File, own_headers: &[Arc<File>]) -> Vec<Arc<File>> {
        if file.kind().is_none_or(|kind| !kind.is_header()) {
            return Vec::new();
        }
        let sights = self.direct_includers(&file.path).take(MOST_INCLUDERS).map(|includer| {
            let mut sight = self.headers(&includer);
            sight.push(includer);
            sight
        });
        let is_among =
            |files: &[Arc<File>], path: &Path| files.iter().any(|other| other.path == path);
        let mut shared = sights
            .reduce(|mut shared, sight| {
                shared.retain(|other| is_among(&sight, &other.path));
                shared
            })
            .unwrap_or_default();
        shared.retain(|other| other.path != file.path && !is_among(own_headers, &other.path));
        shared
    }

    fn direct_includers(&self, header: &Path) -> impl Iterator<Item = Arc<File>> {
        let mut candidates: Vec<PathBuf> = self.index().files_naming(header).cloned().collect();
        candidates.extend(self.buffer_paths());
        candidates.sort_by_cached_key(|path| {
            (std::cmp::Reverse(super::paths::shared_depth(header, path)), path.clone())
        });
        candidates.dedup();
        let files = candidates.into_iter().filter_map(|path| self.file(&path));
        files.filter(move |file| file.included.iter().flatten().any(|path| path == header))
    }

    /// The project's file that an include names. As the compiler would, it looks beside the
    /// including file and in the folders of the flags; then anywhere in the project.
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
                && !folder.join("cuda_runtime_api.h").exists()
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
        let on_disk: Vec<PathBuf> = self.index().files_named_like(&spelled).cloned().collect();
        let files = on_disk.into_iter().chain(self.buffer_paths()).filter(|path| path != from);
        let is_compat_header = spelled.ends_with(crate::compat::FILE_NAME);
        let files =
            files.filter(|path| !is_compat_header || !self.serves_other_sources(path, from));
        index::nearest(files, &spelled, from)
    }

    /// Whether a compatibility header lies with the sources of some other folder, and so does not
    /// stand in for one that is missing.
    fn serves_other_sources(&self, header: &Path, from: &Path) -> bool {
        let folder = header.parent().unwrap_or(header);
        let is_source = |path: &PathBuf| FileKind::of(path).is_some_and(|kind| !kind.is_header());
        !from.starts_with(folder)
            && self.index().files.iter().any(|path| path.starts_with(folder) && is_source(path))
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
