//! What git knows of a work tree: the files that it tracks, and the patterns outside the tree.
//!
//! git itself is not run, since a repository's configuration can make it start other programs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix_index::hash::Kind;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub(super) struct Repository {
    top: PathBuf,
    git_folder: PathBuf,
    /// Read when a pattern first matches. A new repository has none.
    index: OnceLock<Option<gix_index::File>>,
}

impl Repository {
    /// The repository whose work tree starts at this folder.
    pub fn at(top: &Path) -> Option<Repository> {
        let marker = top.join(".git");
        // In a submodule or a linked work tree it is a file that names the folder.
        let git_folder = match marker.is_dir() {
            true => marker,
            false => top.join(first_line(&marker)?.trim_start_matches("gitdir:").trim()),
        };
        Some(Repository { top: top.to_owned(), git_folder, index: OnceLock::new() })
    }

    /// Whether git tracks this file, or any file in this folder.
    pub fn tracks(&self, path: &Path) -> bool {
        let read = |hash| {
            gix_index::File::at(self.git_folder.join("index"), hash, false, Default::default()).ok()
        };
        // The index's checksum tells which of git's hashes it was written with.
        let index = self.index.get_or_init(|| Kind::all().iter().copied().find_map(read));
        let (Some(index), Ok(inside)) = (index, path.strip_prefix(&self.top)) else { return false };
        let parts = Vec::from_iter(inside.iter().map(|part| part.as_encoded_bytes()));
        let name = parts.join(&b'/');
        index.entry_index_by_path(name[..].into()).is_ok()
            || index.path_is_directory(name[..].into())
    }

    /// The user's global patterns, and then those of `info/exclude`, which win over them.
    pub fn excludes(&self) -> [Gitignore; 2] {
        let common = first_line(&self.git_folder.join("commondir")).unwrap_or_default();
        let own = patterns(&self.top, &self.git_folder.join(common).join("info/exclude"));
        [GitignoreBuilder::new(&self.top).build_global().0, own]
    }
}

/// The patterns in a file, for the paths in a folder.
///
/// The `ignore` crate would read a `.gitignore` that links to a device or a pipe, and never end. A
/// cloned repository can hold one, so those files are read here.
pub(super) fn patterns(folder: &Path, file: &Path) -> Gitignore {
    let Ok((text, _)) = super::read(file) else { return Gitignore::empty() };
    let mut patterns = GitignoreBuilder::new(folder);
    // git passes over a pattern that is wrong, too.
    text.lines().for_each(|line| _ = patterns.add_line(None, line));
    patterns.build().unwrap_or_else(|_| Gitignore::empty())
}

fn first_line(file: &Path) -> Option<String> {
    Some(super::read(file).ok()?.0.lines().next().unwrap_or_default().to_owned())
}
