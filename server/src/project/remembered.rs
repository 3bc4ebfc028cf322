//! What a project has worked out about its configuration, and the changes that end each part of it.

use std::borrow::Borrow;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::build_flags::Compiles;
use super::defaults::Build;
use crate::build_file::ForeignHeaders;
use crate::rules::{File, RuntimeSupplies};
use crate::semantic::configuration::{Cause, Choice, ChoiceKey, Layer, Question};
use crate::syntax::{FileKind, Source};
use crate::text::Span;
use crate::toolchain::Flags;

/// A change replaces a part and does not empty it, so work that is under way cannot leave an old
/// answer in the new one.
#[derive(Debug, Clone, Default)]
pub(super) struct Remembered {
    pub by_builds: Arc<ByBuilds>,
    pub by_includes: Arc<Memo<PathBuf, Arc<[Arc<File>]>>>,
    pub by_directives: Arc<ByDirectives>,
    pub by_texts: Arc<ByTexts>,
}

/// By folder.
#[derive(Debug, Default)]
pub(super) struct ByBuilds {
    pub builds: Memo<PathBuf, Arc<Build>>,
    /// By the build file.
    pub compiles: Memo<PathBuf, Arc<Compiles>>,
    /// By the source.
    pub include_folders: Memo<PathBuf, Vec<PathBuf>>,
    /// Only a project that is read once keeps these two, as they follow the disk.
    pub listed_flags: Memo<PathBuf, Option<Flags>>,
    pub translating_folders: Memo<PathBuf, Option<PathBuf>>,
    pub has_hip_build: Memo<PathBuf, bool>,
    pub scripts: Memo<PathBuf, Arc<[PathBuf]>>,
    pub layers_of_builds: Memo<PathBuf, Option<Arc<Layer>>>,
}

#[derive(Debug, Default)]
pub(super) struct ByDirectives {
    pub layers: Memo<PathBuf, Option<Arc<Layer>>>,
    pub layers_in_sight: Memo<PathBuf, Option<Arc<Layer>>>,
    /// By a header that the build forces in, and a macro.
    pub may_define: Memo<(PathBuf, String), bool>,
    pub layers_of_folders: Memo<PathBuf, Option<Arc<Layer>>>,
    pub foreign_headers: Memo<PathBuf, Arc<ForeignHeaders>>,
    pub obstacles: Memo<PathBuf, (Weak<Source>, Arc<[Span]>)>,
    pub inclusion: Inclusion,
}

#[derive(Debug, Default)]
pub(super) struct ByTexts {
    pub runtime_supplies: RuntimeSupplies,
    pub flags: Memo<PathBuf, Arc<Flags>>,
    pub choices: Memo<(PathBuf, ChoiceKey), (Weak<Source>, Choice)>,
    pub inclusion: Inclusion,
}

#[derive(Debug, Default)]
pub(super) struct Inclusion {
    /// Why a header is dead.
    pub headers: Memo<(PathBuf, Question), Option<Cause>>,
    /// The headers that a file includes only in dead code, each with the cause.
    pub dead_includes: Memo<(PathBuf, Question), Arc<FxHashMap<PathBuf, Cause>>>,
}

#[derive(Debug)]
pub(super) struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl Remembered {
    /// Takes note of an editor's new text. `old` is the one before, if the file was open.
    pub fn note_edit(&mut self, path: &Path, old: Option<&Source>, new: &Source) {
        let Some(old) = old.filter(|_| FileKind::of(path).is_some()) else {
            return *self = Remembered::default();
        };
        self.by_texts = Arc::default();
        if !old.has_directives_of(new) {
            self.by_directives = Arc::default();
            if !included(old).eq(included(new)) {
                self.by_includes = Arc::default();
            }
        }
    }

    pub fn inclusion(&self, question: Question) -> &Inclusion {
        match question {
            Question::AnyBuild(_) => &self.by_directives.inclusion,
            // The branches that a port chooses depend on the code in them.
            Question::DefaultBuild => &self.by_texts.inclusion,
        }
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn known<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub fn set(&self, key: K, value: V) -> V {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(key, value.clone());
        value
    }

    /// The lock is not held during the work, which may ask about other keys.
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        self.known(&key).unwrap_or_else(|| self.set(key, work()))
    }

    /// The same for a key that is asked for so often that it should be copied only once.
    pub fn get_borrowed<Q>(&self, key: &Q, work: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
    {
        self.known(key).unwrap_or_else(|| self.set(key.to_owned(), work()))
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, (Weak<Source>, V)> {
    /// The same for an answer that holds for one version of a file.
    pub fn get_for(&self, key: K, source: &Arc<Source>, work: impl FnOnce() -> V) -> V {
        let version = Arc::downgrade(source);
        let known = self.known(&key).filter(|(earlier, _)| earlier.ptr_eq(&version));
        known.unwrap_or_else(|| self.set(key, (version, work()))).1
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

fn included(source: &Source) -> impl Iterator<Item = &str> {
    source.includes().iter().map(|include| &source.text()[include.path_span])
}
