//! Answers that are worked out once, where each of thousands of places may ask.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `work` may ask this memo about other keys.
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let value = work();
        self.set(key, value.clone());
        value
    }

    pub fn set(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}
