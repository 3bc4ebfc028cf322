//! A project's texts: the editor's buffers, and what has been read from the disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::remembered::Remembered;
use super::{Project, ReadError, includes, index, read, warp};
use crate::compat::WarpStrategy;
use crate::rules::File;
use crate::syntax::{Excess, FileKind, Source};
use crate::text::Encoding;
use crate::toolchain::{Stamp, real};

#[derive(Debug, Default)]
pub(super) struct State {
    buffers: FxHashMap<PathBuf, Arc<Source>>,
    /// The buffers' paths by those with their links resolved, as an include may take another way.
    buffers_by_target: FxHashMap<PathBuf, PathBuf>,
    on_disk: FxHashMap<PathBuf, OnDisk>,
    /// The last version of each file whose includes were resolved.
    resolved: FxHashMap<PathBuf, Arc<File>>,
    /// For a folder, whether a file in it shows that PyTorch builds it.
    pub builds_extension: FxHashMap<PathBuf, bool>,
    /// For a folder, the generated files that its build files name.
    pub names_generated: FxHashMap<PathBuf, Arc<[PathBuf]>>,
    /// Only a project that is read once has one.
    pub graph: Option<Arc<Graph>>,
    index: Arc<OnceLock<Arc<index::Index>>>,
    pub remembered: Remembered,
    pub warp_of_area: Arc<OnceLock<warp::Survey>>,
    pub last_warp_strategy: Option<WarpStrategy>,
}

#[derive(Debug, Clone)]
struct OnDisk {
    stamp: Stamp,
    source: Arc<Source>,
    encoding: Encoding,
}

impl State {
    fn forget_graph(&mut self) {
        self.graph = self.graph.as_ref().map(|_| Arc::default());
    }
}

impl Project {
    /// Lets an editor's text stand for a file.
    pub fn set_buffer(&self, path: &Path, source: Arc<Source>) {
        let mut state = self.state();
        state.forget_graph();
        let old = state.buffers.insert(path.to_owned(), source.clone());
        state.remembered.note_edit(path, old.as_deref(), &source);
        if old.is_none() {
            state.buffers_by_target.insert(real(path), path.to_owned());
            if !path.exists() {
                state.resolved.clear();
            }
        }
    }

    pub(crate) fn has_buffer(&self, path: &Path) -> bool {
        self.state().buffers.contains_key(path)
    }

    /// The buffer that holds a file, by whichever path it was opened.
    pub(crate) fn buffer_behind_links(&self, path: &Path) -> Option<Arc<Source>> {
        let target = real(path);
        let state = self.state();
        state.buffers.get(state.buffers_by_target.get(&target)?).cloned()
    }

    /// Its source files on disk, and the editor's buffers.
    pub(crate) fn source_paths(&self) -> BTreeSet<PathBuf> {
        self.index().files.iter().cloned().chain(self.buffer_paths()).collect()
    }

    /// The same in a folder and below it.
    pub(super) fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let index = self.index();
        let unsaved = self.unsaved(&index).filter(|path| path.starts_with(folder));
        index.files_in(folder).iter().cloned().chain(unsaved).collect()
    }

    /// The same for the files with this one's name.
    pub(super) fn namesakes(&self, path: &Path) -> Vec<PathBuf> {
        let index = self.index();
        let unsaved = self.unsaved(&index).filter(|other| other.file_name() == path.file_name());
        index.files_named_like(path).cloned().chain(unsaved).collect()
    }

    /// Of those that pass a test, the one nearest to `from`.
    pub(super) fn nearest_namesake(
        &self,
        path: &Path,
        from: &Path,
        test: impl Fn(&PathBuf) -> bool,
    ) -> Option<PathBuf> {
        let index = self.index();
        let on_disk = index.nearest_named_like(path, from, &test).cloned();
        index::nearest(on_disk.into_iter().chain(self.unsaved(&index).filter(&test)), from)
    }

    /// The editor's buffers that the index does not have.
    fn unsaved(&self, index: &index::Index) -> impl Iterator<Item = PathBuf> {
        self.buffer_paths().into_iter().filter(|path| !index.contains(path))
    }

    pub fn close_buffer(&self, path: &Path) {
        let mut state = self.state();
        state.forget_graph();
        state.buffers.remove(path);
        state.buffers_by_target.retain(|_, buffer| buffer != path);
        state.resolved.remove(path);
        state.remembered = Remembered::default();
    }

    /// Takes note that a file was changed, made or deleted on disk.
    pub fn forget(&self, path: &Path) {
        let mut state = self.state();
        state.forget_graph();
        state.on_disk.remove(path);
        state.resolved.clear();
        state.warp_of_area = Arc::default();
        state.remembered = Remembered::default();
        state.builds_extension.remove(path.parent().unwrap_or(path));
        state.names_generated.remove(path.parent().unwrap_or(path));
        let index = state.index.get();
        if index.is_some_and(|index| index.contains(path) != path.exists()) {
            state.index = Arc::default();
        }
    }

    /// Frees what is kept of a file that a run is done with, unless others may include it.
    pub fn release(&self, path: &Path) {
        if FileKind::of(path).is_some_and(|kind| !kind.is_header()) {
            let mut state = self.state();
            let kept = (state.on_disk.remove(path), state.resolved.remove(path));
            drop(state);
            drop(kept);
        }
    }

    /// A file's text: the editor's if it is open, else the disk's, read again if it has changed.
    pub fn source(&self, path: &Path) -> Option<Arc<Source>> {
        if let Some(buffer) = self.state().buffers.get(path) {
            return Some(buffer.clone());
        }
        let known = self.state().on_disk.get(path).cloned();
        if self.listings.is_some() && known.is_some() || !self.may_exist(path) {
            return known.map(|known| known.source);
        }
        let stamp = Stamp::of(path)?;
        if let Some(known) = known.filter(|known| known.stamp == stamp) {
            return Some(known.source);
        }
        let (text, encoding) = read(path).ok()?;
        let source = Arc::new(Source::new(text));
        let on_disk = OnDisk { stamp, source: source.clone(), encoding };
        self.state().on_disk.insert(path.to_owned(), on_disk);
        Some(source)
    }

    /// How a file is stored, if it is known to have this text still.
    pub(crate) fn encoding_of(&self, path: &Path, text: &str) -> Option<Encoding> {
        let known = self.state().on_disk.get(path).cloned()?;
        (known.source.text() == text && Stamp::of(path)? == known.stamp).then_some(known.encoding)
    }

    /// The same for a file to be checked or ported, where one that is too large to be read must
    /// be refused and not passed over.
    pub(crate) fn source_to_check(&self, path: &Path) -> Option<Arc<Source>> {
        self.source(path).or_else(|| {
            matches!(read(path), Err(ReadError::TooLarge))
                .then(|| Arc::new(Source::past(Excess::Bytes)))
        })
    }

    /// A file with its includes resolved.
    pub fn file(&self, path: &Path) -> Option<Arc<File>> {
        Some(self.file_with(path, &self.source(path)?))
    }

    pub(crate) fn file_with(&self, path: &Path, source: &Arc<Source>) -> Arc<File> {
        let known = self.state().resolved.get(path).cloned();
        let included = match known {
            Some(file) if Arc::ptr_eq(&file.source, source) => return file,
            Some(earlier) if includes::still_hold(&earlier, source) => earlier.included.clone(),
            _ => {
                let folders = self.include_folders(path);
                source
                    .includes()
                    .iter()
                    .map(|include| self.resolve(path, include, &folders))
                    .collect()
            }
        };
        let file = Arc::new(File { path: path.to_owned(), source: source.clone(), included });
        self.state().resolved.insert(path.to_owned(), file.clone());
        file
    }

    pub(super) fn include_folders(&self, path: &Path) -> Vec<PathBuf> {
        self.listed_flags(path).project_include_dirs(&self.root)
    }

    pub(super) fn exists(&self, path: &Path) -> bool {
        self.state().buffers.contains_key(path) || self.may_exist(path) && path.is_file()
    }

    pub(super) fn may_exist(&self, path: &Path) -> bool {
        self.listings.as_ref().is_none_or(|listings| listings.may_have(path))
    }

    pub(super) fn buffer_paths(&self) -> Vec<PathBuf> {
        self.state().buffers.keys().cloned().collect()
    }

    pub(super) fn shared_graph(&self) -> Option<Arc<Graph>> {
        self.state().graph.clone()
    }

    pub(super) fn index(&self) -> Arc<index::Index> {
        let cell = self.state().index.clone();
        cell.get_or_init(|| Arc::new(index::Index::new(self))).clone()
    }

    /// The lock is never held over a parse or a walk.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
