//! Answers that are worked out once in a check, where each of thousands of places may ask.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::compat::Piece;
use crate::syntax::{Call, Run, Token};

#[derive(Default)]
pub(crate) struct Memos<'a> {
    /// By the name in a variable's declaration.
    pub(super) is_changed: Memo<Token<'a>, bool>,
    /// By the name in a parameter's declaration.
    pub(super) arguments: Memo<Token<'a>, Option<Vec<Run<'a>>>>,
    /// A kernel's only definition, by its name: its body and its head.
    pub(super) kernels: Memo<&'a str, Option<(Run<'a>, Call<'a>)>>,
    pub(in crate::rules) has_piece: Memo<Piece, bool>,
}

pub(in crate::rules) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `work` may ask this memo about other keys.
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let value = work();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}
