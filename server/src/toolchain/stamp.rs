//! Tells cheaply whether a file has changed.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::platform;

const SECOND: i64 = 1_000_000_000;

/// Changes whenever a file does, except twice within one tick of the file system's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp(u64, u64, i64);

/// A path, and the stamp that it had when it was looked at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct StampedPath {
    pub path: PathBuf,
    /// `None` if nothing was there.
    stamp: Option<Stamp>,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Stamp> {
        fs::metadata(path).ok().as_ref().map(Stamp::of_metadata)
    }

    pub(crate) fn of_metadata(metadata: &Metadata) -> Stamp {
        let (inode, changed) = platform::inode_and_change_time(metadata);
        Stamp(metadata.len(), inode, changed)
    }

    pub(crate) fn size(self) -> u64 {
        self.0
    }

    /// Whether the file is old enough for a further change to get a different stamp.
    pub(crate) fn is_settled(self) -> bool {
        self.2 < nanoseconds(SystemTime::now()) - 2 * SECOND
    }

    pub(super) fn may_be_after(self, time: SystemTime) -> bool {
        let tick = if self.2 % SECOND == 0 { 2 * SECOND } else { 0 };
        self.2 + tick >= nanoseconds(time)
    }
}

impl StampedPath {
    pub fn of(path: PathBuf) -> StampedPath {
        StampedPath { stamp: Stamp::of(&path), path }
    }

    /// For a file that was read after `start`. If it has been written since then, what was read may
    /// be old, so the stamp is one that no longer holds.
    pub fn of_file_read_since(path: PathBuf, start: SystemTime) -> StampedPath {
        let mut stamped = StampedPath::of(path);
        // A file server's clock may run ahead, and its files must not look changed for all that time.
        let now = nanoseconds(SystemTime::now());
        stamped.stamp.take_if(|stamp| stamp.may_be_after(start) && stamp.2 <= now);
        stamped
    }

    pub fn holds(&self) -> bool {
        Stamp::of(&self.path) == self.stamp
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_of_the_same_size_and_time_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let [path, other] = ["a.h", "b.h"].map(|name| folder.path().join(name));
        let absent = StampedPath::of(path.clone());
        assert!(absent.holds());
        for (path, text) in [(&path, "1"), (&other, "2")] {
            fs::write(path, text).unwrap();
            fs::File::options().write(true).open(path).unwrap().set_modified(UNIX_EPOCH).unwrap();
        }
        let stamped = StampedPath::of(path.clone());
        assert!(stamped.holds() && !absent.holds());
        assert!(!StampedPath::of_file_read_since(path.clone(), UNIX_EPOCH).holds());
        fs::rename(other, path).unwrap();
        assert!(!stamped.holds());
    }
}
