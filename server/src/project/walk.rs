//! Walks a folder as git sees it.
//!
//! The `ignore` crate would read a `.gitignore` that links to a device or a pipe, and never end. A
//! cloned repository can hold one, so those files are read here.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};

/// Walks a folder with no ignored or hidden files, and no links followed. Another `filter_entry`
/// would take the place of the one that ignores.
pub fn walk(folder: &Path) -> WalkBuilder {
    walk_where(folder, |_| true)
}

/// The same, less the entries that fail a test, with all that they hold.
pub(crate) fn walk_where(
    folder: &Path,
    is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
) -> WalkBuilder {
    let lists = Mutex::new(Lists::default());
    let mut walk = WalkBuilder::new(folder);
    walk.git_ignore(false).ignore(false).require_git(false);
    walk.sort_by_file_name(std::ffi::OsStr::cmp).filter_entry(move |entry| {
        is_wanted(entry) && !lists.lock().unwrap_or_else(PoisonError::into_inner).ignore(entry)
    });
    walk
}

/// The patterns of each folder above the last entry, outermost first.
#[derive(Default)]
struct Lists(Vec<(PathBuf, Gitignore)>);

impl Lists {
    fn ignore(&mut self, entry: &DirEntry) -> bool {
        let path = super::absolute(entry.path());
        let folder = path.parent().unwrap_or(&path);
        while self.0.pop_if(|(above, _)| !folder.starts_with(above)).is_some() {}
        let new = folder.ancestors().take(folder.ancestors().count() - self.0.len());
        let new = Vec::from_iter(new).into_iter().rev();
        self.0.extend(new.map(|above| (above.to_owned(), patterns_in(above))));

        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let mut verdicts = self.0.iter().rev().map(|(_, list)| list.matched(&path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn patterns_in(folder: &Path) -> Gitignore {
    let mut patterns = GitignoreBuilder::new(folder);
    for name in [".gitignore", ".ignore"] {
        let text = super::read(&folder.join(name)).map(|(text, _)| text).unwrap_or_default();
        // git passes over a pattern that is wrong, too.
        text.lines().for_each(|line| _ = patterns.add_line(None, line));
    }
    patterns.build().unwrap_or_else(|_| Gitignore::empty())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_pattern_decides_and_a_link_to_a_device_is_not_read() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            (".gitignore", "*.h\n/root/built/\n"),
            ("root/a/.gitignore", "!kept.h\n"),
            ("root/a/kept.h", ""),
            ("root/a/other.h", ""),
            ("root/b/kept.h", ""),
            ("root/b/main.cu", ""),
            ("root/built/main.cu", ""),
        ];
        for (name, text) in files {
            std::fs::create_dir_all(top.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(top.path().join(name), text).unwrap();
        }
        let root = top.path().join("root");
        std::os::unix::fs::symlink("/dev/zero", root.join("b/.gitignore")).unwrap();
        let found = walk(&root).build().map(|entry| entry.unwrap().into_path());
        let found: Vec<_> = found.filter(|path| path.is_file()).collect();
        assert_eq!(found, [root.join("a/kept.h"), root.join("b/main.cu")]);
    }
}
