//! The project's source files, by name: for finding a header when no flag says where it is.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::paths::shared_depth;
use super::{Project, walk_where};
use crate::syntax::FileKind;

/// The walk stops here, in case the root is a home folder and not a project.
const MOST_ENTRIES: usize = 200_000;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// In order.
    pub files: Vec<PathBuf>,
    by_name: FxHashMap<OsString, Vec<usize>>,
    /// For a file name, the files with an include line that ends in it.
    named_by: OnceLock<FxHashMap<OsString, Vec<usize>>>,
}

impl Index {
    pub fn new(project: &Project) -> Index {
        let sources_in = |folder: &Path| {
            let copy = project.copy.clone();
            let walk = walk_where(folder, move |entry| Some(entry.path()) != copy.as_deref());
            let entries = walk.build().take(MOST_ENTRIES).flatten();
            let files = entries.filter(|entry| entry.file_type().is_some_and(|it| !it.is_dir()));
            files.map(ignore::DirEntry::into_path).filter(|path| FileKind::of(path).is_some())
        };
        let mut files = Vec::from_iter(sources_in(&project.root));
        // A folder that is named counts even if the project ignores it.
        let area = &project.area;
        if *area != project.root && !files.iter().any(|path| path.starts_with(area)) {
            files.extend(sources_in(area));
            files.sort();
        }
        let mut by_name: FxHashMap<OsString, Vec<usize>> = FxHashMap::default();
        for (index, path) in files.iter().enumerate() {
            by_name.entry(path.file_name().unwrap_or_default().to_owned()).or_default().push(index);
        }
        Index { files, by_name, named_by: OnceLock::new() }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files_named_like(path).any(|file| file == path)
    }

    pub fn files_named_like(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        self.look_up(&self.by_name, path)
    }

    /// The files that may include this one. The first call reads the whole project.
    pub fn files_naming(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        let named_by = self.named_by.get_or_init(|| {
            let mut named_by: FxHashMap<OsString, Vec<usize>> = FxHashMap::default();
            for (index, path) in self.files.iter().enumerate() {
                for name in included_names(path) {
                    named_by.entry(name).or_default().push(index);
                }
            }
            named_by
        });
        self.look_up(named_by, path)
    }

    fn look_up<'a>(
        &'a self,
        table: &'a FxHashMap<OsString, Vec<usize>>,
        path: &Path,
    ) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
        let indices = path.file_name().and_then(|name| table.get(name));
        indices.into_iter().flatten().map(|&index| &self.files[index])
    }
}

/// Of the files whose paths end in `tail`, the one nearest to `from`.
pub(super) fn nearest(
    files: impl Iterator<Item = PathBuf>,
    tail: &Path,
    from: &Path,
) -> Option<PathBuf> {
    let rank = |path: &PathBuf| {
        (std::cmp::Reverse(shared_depth(from, path)), path.components().count(), path.clone())
    };
    files.filter(|path| path.ends_with(tail)).min_by_key(rank)
}

/// A quick look with no lexer. A name too many only costs a closer look later.
fn included_names(path: &Path) -> Vec<OsString> {
    let bytes = super::disk::read_bytes(path).unwrap_or_default();
    let lines = memchr::memmem::find_iter(&bytes, b"include").filter_map(|at| {
        let rest = bytes[at + "include".len()..].trim_ascii_start();
        let rest = rest.strip_prefix(b"\"").or_else(|| rest.strip_prefix(b"<"))?;
        let path = &rest[..memchr::memchr3(b'"', b'>', b'\n', rest)?];
        let name = path.rsplit(|&byte| byte == b'/' || byte == b'\\').next()?;
        Some(OsString::from(str::from_utf8(name).ok()?))
    });
    lines.collect()
}
