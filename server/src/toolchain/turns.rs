//! Keeps two threads from doing the same work at once.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::cache::Key;
use super::{Cancel, CompileError};

/// Lets one thread at a time work on a key, so that the others find its result in the cache.
#[derive(Debug, Default)]
pub(super) struct Turns {
    busy: Mutex<FxHashSet<Key>>,
    freed: Condvar,
}

pub(super) struct Turn<'a>(&'a Turns, Key);

impl Turns {
    pub fn wait_for(&self, key: &Key, cancel: &Cancel) -> Result<Turn<'_>, CompileError> {
        let mut busy = self.busy.lock().unwrap_or_else(PoisonError::into_inner);
        while !cancel.is_cancelled() {
            if busy.insert(key.clone()) {
                return Ok(Turn(self, key.clone()));
            }
            let woken = self.freed.wait_timeout(busy, Duration::from_millis(20));
            busy = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        Err(CompileError::Cancelled)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.busy.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.1);
        self.0.freed.notify_all();
    }
}
