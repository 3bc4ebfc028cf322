//! What a compile read from the disk, and whether the disk still holds the same.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::stamp::Stamp;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Dependencies {
    files: Vec<File>,
    /// Where a new header could hide one that was read, or satisfy a `__has_include`.
    folders: Vec<PathBuf>,
    /// The names to look for there, besides those in the paths of `files`.
    names: BTreeSet<String>,
    found: BTreeSet<PathBuf>,
    /// Something changed while the compiler ran, so what it read is not known.
    raced: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct File {
    path: PathBuf,
    /// `None` for a file that only a wrapper's container holds.
    stamp: Option<Stamp>,
    settled: bool,
    /// For the user's files, which are often saved unchanged, and for those not settled.
    content: Option<String>,
    is_users: bool,
}

impl Dependencies {
    /// Records files that are too large to read, such as programs.
    pub fn of_programs(paths: impl IntoIterator<Item = PathBuf>) -> Dependencies {
        let file = |path: PathBuf| File {
            stamp: Stamp::of(&path),
            path,
            settled: true,
            content: None,
            is_users: false,
        };
        Dependencies { files: paths.into_iter().map(file).collect(), ..Dependencies::default() }
    }

    /// Adds the headers that a compile which began at `started` read, each with whether it is the
    /// user's own.
    pub fn add(&mut self, headers: Vec<(PathBuf, bool)>, started: SystemTime) {
        let mut known: FxHashSet<PathBuf> = self.paths().map(Path::to_owned).collect();
        for (path, is_users) in headers.into_iter().filter(|(path, _)| known.insert(path.clone())) {
            let settled = Stamp::of(&path).is_none_or(Stamp::is_settled);
            let content = if is_users || !settled { content_hash(&path) } else { None };
            // Taken last, so that a change during the hashing shows too.
            let stamp = Stamp::of(&path);
            self.raced |= stamp.is_some_and(|stamp| stamp.may_be_after(started));
            self.files.push(File { path, stamp, settled, content, is_users });
        }
    }

    /// Notes which headers the folders offer now. Call it after [`Dependencies::add`].
    pub fn watch(&mut self, folders: Vec<PathBuf>, names: BTreeSet<String>) {
        self.folders = folders;
        self.names.extend(names);
        self.found = self.find_candidates();
    }

    pub fn still_hold(&self) -> bool {
        self.change().is_none() && !self.raced
    }

    /// A file that has changed, gone or appeared since the compile.
    pub fn change(&self) -> Option<PathBuf> {
        let is_same = |file: &File| {
            (file.settled && Stamp::of(&file.path) == file.stamp)
                || (file.content.is_some() && content_hash(&file.path) == file.content)
        };
        let changed = self.files.iter().find(|file| !is_same(file));
        changed
            .map(|file| file.path.clone())
            .or_else(|| self.find_candidates().symmetric_difference(&self.found).next().cloned())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    pub fn users_files(&self) -> Vec<PathBuf> {
        self.files.iter().filter(|file| file.is_users).map(|file| file.path.clone()).collect()
    }

    /// The files below the folders whose paths are made of names that some include used.
    fn find_candidates(&self) -> BTreeSet<PathBuf> {
        let mut pending: Vec<_> = self.folders.iter().map(|folder| (folder.clone(), 0)).collect();
        let used = self.paths().flat_map(Path::iter).chain(self.names.iter().map(OsStr::new));
        let used: FxHashSet<&OsStr> = used.take_while(|_| !pending.is_empty()).collect();
        let mut found = BTreeSet::new();
        while let Some((folder, depth)) = pending.pop() {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for path in entries.filter(|e| used.contains(&*e.file_name())).map(|e| e.path()) {
                if !path.is_dir() {
                    found.insert(path);
                } else if depth < 3 {
                    pending.push((path, depth + 1));
                }
            }
        }
        found
    }
}

/// The files that a rule in Make's syntax depends on.
pub(super) fn read_make_rule(rule: &str) -> Vec<PathBuf> {
    let prerequisites = rule.split_once(": ").map_or("", |(_, rest)| rest);
    let (mut paths, mut path) = (Vec::new(), String::new());
    let mut characters = prerequisites.chars().chain(['\n']).peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('\\', Some(' ' | '#' | '\t')) | ('$', Some('$')) => path.extend(characters.next()),
            ('\\', Some('\n')) | (' ' | '\n', _) if path.is_empty() => {}
            (' ' | '\n', _) => paths.push(std::mem::take(&mut path).into()),
            _ => path.push(character),
        }
    }
    paths
}

fn content_hash(path: &Path) -> Option<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(fs::File::open(path.is_file().then_some(path)?).ok()?).ok()?;
    Some(hasher.finalize().to_hex()[..32].to_owned())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_rule_keeps_the_spaces_and_dollars_of_its_paths() {
        let paths = read_make_rule("main.o: a.cu /x\\ y/$$z\\#.h \\\n  /usr/b.h\n");
        assert_eq!(paths, ["a.cu", "/x y/$z#.h", "/usr/b.h"].map(PathBuf::from));
    }

    #[test]
    fn content_decides_and_a_new_header_can_hide_an_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let [early, late] = ["early", "late"].map(|name| folder.path().join(name));
        fs::create_dir_all(early.join("sub")).unwrap();
        fs::create_dir_all(late.join("sub")).unwrap();
        let header = late.join("sub/a.h");
        fs::write(&header, "1").unwrap();
        let record = |started| {
            let mut dependencies = Dependencies::default();
            dependencies.add(vec![(header.clone(), true)], started);
            dependencies.watch(vec![early.clone(), late.clone()], BTreeSet::new());
            dependencies
        };
        assert!(!record(SystemTime::now() - Duration::from_secs(600)).still_hold());
        let dependencies = record(SystemTime::now() + Duration::from_secs(5));
        fs::write(&header, "2").unwrap();
        assert!(!dependencies.still_hold());
        fs::write(&header, "1").unwrap();
        fs::write(early.join("unrelated.h"), "").unwrap();
        assert!(dependencies.still_hold());
        fs::write(early.join("sub/a.h"), "3").unwrap();
        assert!(!dependencies.still_hold());
    }
}
