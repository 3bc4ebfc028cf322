//! The links in a project, which give its files and folders more than one path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::project::walk_where;
use crate::toolchain::real;

/// A link that must follow a renamed file, with its target before and after.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Relink {
    pub path: PathBuf,
    pub old: PathBuf,
    pub new: PathBuf,
}

/// The links in these folders that would dangle after the renames.
pub(crate) fn relinks(renames: &BTreeMap<PathBuf, PathBuf>, folders: &[PathBuf]) -> Vec<Relink> {
    if renames.is_empty() {
        return Vec::new();
    }
    let renamed: BTreeSet<PathBuf> = renames.keys().map(|path| identity(path)).collect();
    let relink = |path: PathBuf| {
        let old = path.read_link().ok()?;
        let new = old.with_extension("hip");
        renamed.contains(&identity(&path.with_file_name(&old))).then_some(Relink { path, old, new })
    };
    links_in(folders).into_iter().filter_map(relink).collect()
}

pub(super) fn links_in(folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let walks =
        folders.iter().map(|folder| walk_where(folder, |entry| entry.file_name() != ".git"));
    let entries = walks.flat_map(|mut walk| walk.hidden(false).build().flatten());
    let links = entries.filter(|entry| entry.depth() > 0 && entry.path_is_symlink());
    links.map(ignore::DirEntry::into_path).collect()
}

/// What a path names, however it is reached: its folder is resolved, and its own name is not.
pub(super) fn identity(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => real(folder).join(name),
        _ => path.to_owned(),
    }
}
