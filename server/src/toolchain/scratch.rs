//! Temporary folders that do not pile up, even when cuhip is killed with all its helpers.
//!
//! A folder's owner holds a lock on it, which the system frees however the owner ends. The next
//! process that makes a folder in the same place removes those that nobody holds.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::platform;

const PREFIX: &str = "cuhip-scratch-";
/// A folder that is younger than this may not have been locked yet.
const GRACE: Duration = Duration::from_secs(60);

/// A private folder, which is removed when this is dropped.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    _lock: Option<File>,
}

impl Scratch {
    /// Fails on a disk that is full, where a folder can often be made and nothing kept in it.
    pub(crate) fn new_in(parent: &Path) -> io::Result<Scratch> {
        remove_abandoned_once(parent);
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        platform::make_private(folder.path())?;
        let scratch = Scratch { _lock: lock(folder.path()), folder };
        scratch.check_room(1).map(|()| scratch)
    }

    /// Says why so many bytes cannot be written, if they cannot.
    pub(crate) fn check_room(&self, bytes: usize) -> io::Result<()> {
        tempfile::tempfile_in(self.path())?.write_all(&vec![0; bytes])
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_abandoned_once(parent: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(parent.to_owned()) {
        return;
    }
    let is_old_scratch = |entry: &fs::DirEntry| {
        let age =
            || entry.metadata().ok().filter(|it| it.is_dir())?.modified().ok()?.elapsed().ok();
        entry.file_name().to_string_lossy().starts_with(PREFIX) && age() > Some(GRACE)
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten().filter(is_old_scratch) {
        if lock(&entry.path()).is_some() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Where a folder cannot be locked, none is ever taken to be abandoned.
fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.try_lock().is_ok())
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_an_old_folder_of_ours_that_nobody_holds_is_removed() {
        let parent = tempfile::tempdir().unwrap();
        let names = ["cuhip-scratch-left", "cuhip-scratch-held", "cuhip-mine", "cuhip-scratch-new"];
        let folders = names.map(|name| parent.path().join(name));
        folders.iter().for_each(|folder| fs::create_dir_all(folder.join("inner")).unwrap());
        for old in &folders[..3] {
            File::open(old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let _held = lock(&folders[1]).unwrap();

        let scratch = Scratch::new_in(parent.path()).unwrap();
        assert_eq!(folders.map(|folder| folder.exists()), [false, true, true, true]);
        assert!(lock(scratch.path()).is_none());
    }
}
