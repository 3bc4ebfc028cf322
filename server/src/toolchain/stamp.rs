//! Tells cheaply whether a file has changed.

use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::platform;

const SECOND: i64 = 1_000_000_000;

/// Changes whenever a file does, except twice within one tick of the file system's clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp(u64, u64, i64);

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Stamp> {
        let metadata = fs::metadata(path).ok()?;
        let (inode, changed) = platform::inode_and_change_time(&metadata);
        Some(Stamp(metadata.len(), inode, changed))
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

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
