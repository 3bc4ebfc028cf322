//! Walks a folder as git sees it, less the folders that tools have filled.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::gitignore::Gitignore;
use ignore::{DirEntry, WalkBuilder};

use super::absolute;
use super::repository::{Repository, patterns};

/// Walks a folder with no ignored or hidden files, no environments or build folders, and no links
/// followed. Another `filter_entry` would take the place of the one that ignores.
pub fn walk(folder: &Path) -> WalkBuilder {
    walk_where(folder, |_| true)
}

/// The same, less the entries that fail a test, with all that they hold.
pub(crate) fn walk_where(
    folder: &Path,
    is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
) -> WalkBuilder {
    walk_noting(folder, is_wanted, |_, _| {})
}

/// `passed_over` hears of each folder that git would take and the walk does not, and what it is.
pub(super) fn walk_noting(
    folder: &Path,
    is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    passed_over: impl Fn(&Path, &str) + Send + Sync + 'static,
) -> WalkBuilder {
    let levels = Mutex::new(Levels::down_to(&absolute(folder)));
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true);
    walk.sort_by_file_name(std::ffi::OsStr::cmp).filter_entry(move |entry| {
        if !is_wanted(entry) {
            return false;
        }
        let mut levels = levels.lock().unwrap_or_else(PoisonError::into_inner);
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        match levels.visit(&absolute(entry.path()), is_folder) {
            Verdict::Taken => return true,
            Verdict::Ignored => {}
            Verdict::FilledByTool(what) => passed_over(entry.path(), what),
        }
        false
    });
    walk
}

enum Verdict {
    Taken,
    Ignored,
    FilledByTool(&'static str),
}

/// The folders around the last entry of a walk, outermost first.
struct Levels(Vec<Level>);

struct Level {
    folder: PathBuf,
    /// The innermost repository, and the place among the levels of its top.
    repository: Option<(Arc<Repository>, usize)>,
    /// git's patterns, of which a later list wins.
    of_git: Vec<Gitignore>,
    /// Those of `.ignore`, which are written to hide files that git tracks.
    of_tools: Gitignore,
    /// Whether the folder is only walked for the files that git tracks in it.
    has_only_tracked: bool,
}

impl Levels {
    /// Patterns count from the top of the repository, or with none from the project's root.
    fn down_to(folder: &Path) -> Levels {
        let top = folder.ancestors().find(|above| above.join(".git").exists());
        let top = top.map_or_else(|| super::paths::root_of(folder), Path::to_owned);
        let below_top = folder.ancestors().take_while(|it| *it != top && it.starts_with(&top));
        let mut levels = Levels(Vec::new());
        levels.enter(&top, false);
        for step in Vec::from_iter(below_top).into_iter().rev() {
            // The user has named a folder that these patterns hide, so they do not speak for it.
            if !matches!(levels.visit(step, true), Verdict::Taken) {
                levels.0.clear();
                levels.enter(step, false);
            }
        }
        levels
    }

    /// Judges an entry, and enters it if it is a folder that is taken.
    fn visit(&mut self, path: &Path, is_folder: bool) -> Verdict {
        while self.0.pop_if(|level| !path.starts_with(&level.folder)).is_some() {}
        let Some(around) = self.0.last() else { return Verdict::Taken };
        let levels = &self.0[around.repository.as_ref().map_or(0, |&(_, top)| top)..];
        let is_tracked = || around.repository.as_ref().is_some_and(|(it, _)| it.tracks(path));

        let by_tools = verdict(levels.iter().map(|level| &level.of_tools), path, is_folder);
        let by_git = || verdict(levels.iter().flat_map(|level| &level.of_git), path, is_folder);
        let is_ignored =
            by_tools.unwrap_or_else(|| around.has_only_tracked || by_git() == Some(true));
        if by_tools == Some(true) || is_ignored && !is_tracked() {
            return Verdict::Ignored;
        }
        if !is_folder {
            return Verdict::Taken;
        }
        if is_environment(path) {
            return Verdict::FilledByTool("a virtual environment");
        }
        let is_built = is_build_folder(path);
        if is_built && !is_tracked() {
            return Verdict::FilledByTool("a build folder of CMake's");
        }
        self.enter(path, is_ignored || is_built);
        Verdict::Taken
    }

    fn enter(&mut self, folder: &Path, has_only_tracked: bool) {
        let own = Repository::at(folder);
        let mut of_git = Vec::from_iter(own.iter().flat_map(Repository::excludes));
        of_git.push(patterns(folder, &folder.join(".gitignore")));
        let outer = || self.0.last().and_then(|level| level.repository.clone());
        let level = Level {
            folder: folder.to_owned(),
            of_git,
            of_tools: patterns(folder, &folder.join(".ignore")),
            has_only_tracked: has_only_tracked && own.is_none(),
            repository: own.map(|own| (Arc::new(own), self.0.len())).or_else(outer),
        };
        self.0.push(level);
    }
}

/// Whether the last list with a pattern for the path ignores it.
fn verdict<'a>(
    lists: impl DoubleEndedIterator<Item = &'a Gitignore>,
    path: &Path,
    is_folder: bool,
) -> Option<bool> {
    let mut matches = lists.rev().map(|list| list.matched(path, is_folder));
    matches.find(|found| !found.is_none()).map(|found| found.is_ignore())
}

/// Python's and conda's hold whole toolkits, which are no part of a project even if committed.
fn is_environment(folder: &Path) -> bool {
    ["site-packages", "dist-packages"].iter().any(|name| folder.ends_with(name))
        || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}

/// A build among the sources leaves CMake's files beside a `CMakeLists.txt`.
fn is_build_folder(folder: &Path) -> bool {
    folder.ends_with("CMakeFiles")
        || folder.join("CMakeCache.txt").exists() && !folder.join("CMakeLists.txt").exists()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_pattern_decides_and_a_link_to_a_device_is_not_read() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            (".git/HEAD", ""),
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
