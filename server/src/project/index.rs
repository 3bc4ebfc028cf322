//! The project's source files, by name: for finding a header when no flag says where it is.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::paths::shared_depth;
use super::{Project, walk_where};
use crate::syntax::FileKind;

/// The walk stops here, in case the root is a home folder and not a project.
const MOST_ENTRIES: usize = 200_000;

/// Up to this many, to compare all the files of a name is quicker than to search folder by folder.
const FEW_NAMESAKES: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// In order.
    pub files: Vec<PathBuf>,
    by_name: FxHashMap<OsString, Vec<usize>>,
    /// For a file name, the files with an include line that ends in it. A line that plainly names
    /// a file beside its own counts under that file's whole path.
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
        self.files.binary_search_by(|file| file.as_path().cmp(path)).is_ok()
    }

    /// The files in a folder and below it.
    pub fn files_in(&self, folder: &Path) -> &[PathBuf] {
        &self.files[self.range_of(folder)]
    }

    fn range_of(&self, folder: &Path) -> Range<usize> {
        let first = self.files.partition_point(|path| path < folder);
        first..first + self.files[first..].partition_point(|path| path.starts_with(folder))
    }

    pub fn files_named_like(
        &self,
        path: &Path,
    ) -> impl ExactSizeIterator<Item = &PathBuf> + use<'_> {
        self.look_up(&self.by_name, path.file_name().unwrap_or_default())
    }

    /// Of the files with this name that pass a test, the one nearest to `from`.
    pub fn nearest_named_like(
        &self,
        path: &Path,
        from: &Path,
        test: impl Fn(&PathBuf) -> bool,
    ) -> Option<&PathBuf> {
        let named = self.by_name.get(path.file_name()?)?;
        if named.len() <= FEW_NAMESAKES {
            return nearest(self.files_named_like(path).filter(|path| test(path)), from);
        }
        from.ancestors().skip(1).find_map(|folder| {
            let Range { start, end } = self.range_of(folder);
            let inside =
                named[named.partition_point(|&it| it < start)..].iter().take_while(|&&it| it < end);
            nearest(inside.map(|&index| &self.files[index]).filter(|path| test(path)), from)
        })
    }

    /// The files that may include this one. The first call reads the whole project.
    pub fn files_naming(&self, path: &Path) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.files_beside_naming(path).chain(self.files_naming_any_like(path))
    }

    pub fn files_beside_naming(&self, path: &Path) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.look_up(self.named_by(), path.as_os_str())
    }

    /// The files with an include that only a search leads to some file of this name.
    pub fn files_naming_any_like(&self, path: &Path) -> impl Iterator<Item = &PathBuf> + use<'_> {
        self.look_up(self.named_by(), path.file_name().unwrap_or_default())
    }

    fn named_by(&self) -> &FxHashMap<OsString, Vec<usize>> {
        self.named_by.get_or_init(|| {
            let mut named_by: FxHashMap<OsString, Vec<usize>> = FxHashMap::default();
            for (index, path) in self.files.iter().enumerate() {
                for (name, is_plain) in included_names(path) {
                    let beside = is_plain.then(|| path.with_file_name(&name));
                    let key =
                        beside.filter(|beside| self.contains(beside)).map_or(name, Into::into);
                    named_by.entry(key).or_default().push(index);
                }
            }
            named_by
        })
    }

    fn look_up<'a>(
        &'a self,
        table: &'a FxHashMap<OsString, Vec<usize>>,
        key: &OsStr,
    ) -> impl ExactSizeIterator<Item = &'a PathBuf> + use<'a> {
        table.get(key).map_or(&[][..], Vec::as_slice).iter().map(|&index| &self.files[index])
    }
}

/// The file nearest to `from`.
pub(super) fn nearest<P: AsRef<Path>>(files: impl Iterator<Item = P>, from: &Path) -> Option<P> {
    files.min_by_key(|path| {
        let path = path.as_ref();
        (std::cmp::Reverse(shared_depth(from, path)), path.components().count(), path.to_owned())
    })
}

/// A quick look with no lexer. A name too many only costs a closer look later. With each comes
/// whether it stands in quotes and with no folder.
fn included_names(path: &Path) -> Vec<(OsString, bool)> {
    let bytes = super::disk::read_bytes(path).unwrap_or_default();
    let lines = memchr::memmem::find_iter(&bytes, b"include").filter_map(|at| {
        let (mark, rest) = bytes[at + "include".len()..].trim_ascii_start().split_first()?;
        let rest = b"\"<".contains(mark).then_some(rest)?;
        let path = &rest[..memchr::memchr3(b'"', b'>', b'\n', rest)?];
        let name = path.rsplit(|&byte| byte == b'/' || byte == b'\\').next()?;
        Some((OsString::from(str::from_utf8(name).ok()?), *mark == b'"' && name == path))
    });
    lines.collect()
}
