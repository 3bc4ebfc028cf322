//! A project: its settings, its files on disk and in the editor, and how they include one another.

mod build_files;
mod config;
mod constants;
mod disk;
pub mod flags;
mod includes;
mod index;
mod paths;
mod reported;
mod selection;
mod single_source;
mod torch;
mod walk;
mod warp;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) use build_files::Surroundings;
pub use config::{Config, ConfigError, WarpSetting};
pub(crate) use disk::read_bytes;
pub use disk::{ReadError, read};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
pub(crate) use paths::shared_depth;
pub use paths::{absolute, relative};
use rustc_hash::FxHashMap;
pub use selection::{Selection, common_folder, select};
pub(crate) use single_source::{Generated, is_generated};
pub use walk::walk;
pub(crate) use walk::walk_where;

use crate::api::HipTarget;
use crate::compat::{self, WarpStrategy};
use crate::listing::Target;
use crate::rules::{self, Context, File, Finding};
use crate::syntax::{Excess, FileKind, Source};
use crate::toolchain::{Flags, Stamp};
use crate::unit::Vendor;

/// All paths that go in and come out are absolute. Share one between threads.
#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    /// The part that is ported as one: it has one warp strategy.
    area: PathBuf,
    /// Where a new compatibility header goes.
    header_home: PathBuf,
    /// The highest folder whose compatibility header the area may use.
    header_limit: PathBuf,
    config: Config,
    hip_target: HipTarget,
    gpus: Vec<Target>,
    /// Flags from the command line, which come after the project's own.
    given_flags: Flags,
    excluded: Gitignore,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    buffers: FxHashMap<PathBuf, Arc<Source>>,
    on_disk: FxHashMap<PathBuf, (Stamp, Arc<Source>)>,
    /// The last version of each file whose includes were resolved.
    resolved: FxHashMap<PathBuf, Arc<File>>,
    /// For a folder, whether a file in it shows that PyTorch builds it.
    builds_extension: FxHashMap<PathBuf, bool>,
    index: Arc<OnceLock<Arc<index::Index>>>,
    warp_of_area: Arc<OnceLock<warp::Survey>>,
}

impl Project {
    /// The root of the project that a file or folder belongs to.
    pub fn root_of(path: &Path) -> PathBuf {
        paths::root_of(path)
    }

    pub fn new(root: PathBuf, config: Config, hip_target: HipTarget) -> Project {
        let mut excluded = GitignoreBuilder::new(&root);
        for pattern in &config.exclude {
            // `Config::parse` reports a pattern that is wrong.
            excluded.add_line(None, pattern).ok();
        }
        let built_for = || flags::for_file(&root, &root.join("any.hip"), &config.flags);
        let targets = config.targets.clone().unwrap_or_else(|| built_for().targets().to_vec());
        let gpus = targets.into_iter().filter(|gpu| gpu.vendor() == Vendor::Amd);
        Project {
            area: root.clone(),
            header_home: root.clone(),
            header_limit: root.clone(),
            gpus: gpus.collect(),
            given_flags: Flags::default(),
            excluded: excluded.build().unwrap_or_else(|_| Gitignore::empty()),
            root,
            config,
            hip_target,
            state: Mutex::default(),
        }
        .for_hip_of_headers()
    }

    /// Ports one folder by itself, with its own warp strategy and compatibility header.
    pub fn within(self, area: PathBuf) -> Project {
        Project { header_home: area.clone(), area, ..self }.for_hip_of_headers()
    }

    /// Puts a new compatibility header into this folder. A `self_contained` one, such as a copy,
    /// uses no header of the folders above it.
    pub fn with_header_in(self, folder: PathBuf, self_contained: bool) -> Project {
        let header_limit = if self_contained { folder.clone() } else { self.header_limit };
        Project { header_home: folder, header_limit, ..self }
    }

    /// Adds flags to those of every file.
    pub fn with_flags(self, given_flags: Flags) -> Project {
        Project { given_flags, ..self }
    }

    /// The flags to compile a file with.
    pub fn flags(&self, path: &Path) -> Flags {
        let mut flags = flags::for_file(&self.root, path, &self.config.flags);
        flags.extend(&self.given_flags);
        flags
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn hip_target(&self) -> &HipTarget {
        &self.hip_target
    }

    /// Whether the project wants this file left alone. Generated headers always are.
    pub fn is_excluded(&self, path: &Path) -> bool {
        is_generated(path)
            || path.starts_with(&self.root)
                && self.excluded.matched_path_or_any_parents(path, false).is_ignore()
    }

    /// What is reported to the user for this version of a file, in the order of the text.
    pub fn findings(&self, path: &Path, source: &Arc<Source>) -> Vec<Finding> {
        if let Some(kind) = crate::build_file::Kind::of(path) {
            let single_source_folder = self.single_source_folder(path);
            let around = Surroundings { single_source_folder, ..Surroundings::default() };
            return self
                .reported(source, self.port_build_file(kind, path, source, &around).findings);
        }
        let findings = self.check(path, source, Vendor::Amd, None);
        let findings = match self.single_source_folder(path) {
            Some(folder) => reported::in_shared_source(self.unsettled(&folder, findings)),
            None if self.is_renamed_by_torch(path) => {
                reported::in_shared_source(self.beyond_torch(source, findings))
            }
            None => findings,
        };
        self.reported(source, findings)
    }

    /// Everything that the rules find for a port, with the project's warp strategy or another.
    pub(crate) fn check(
        &self,
        path: &Path,
        source: &Arc<Source>,
        to: Vendor,
        warp: Option<WarpStrategy>,
    ) -> Vec<Finding> {
        if self.is_excluded(path) {
            return Vec::new();
        }
        let file = self.file_with(path, source);
        let strategy = || warp.unwrap_or_else(|| self.warp_strategy(&file));
        self.with_context(&file, strategy, |context| rules::check(context, to))
    }

    pub(crate) fn with_context<T>(
        &self,
        file: &File,
        warp: impl FnOnce() -> WarpStrategy,
        work: impl FnOnce(&Context) -> T,
    ) -> T {
        let headers = self.headers(file);
        let inherited = self.inherited(file, &headers);
        work(&Context {
            file,
            source: &file.source,
            headers: &headers,
            inherited: &inherited,
            target: &self.hip_target,
            gpus: &self.gpus,
            mappings: &self.config.mappings,
            is_for_torch: self.config.torch,
            warp: LazyCell::new(Box::new(warp)),
            warp_code: Default::default(),
            memos: Default::default(),
        })
    }

    /// The compatibility header that a file uses: the nearest above it, else a new one.
    pub fn compat_header(&self, file: &Path) -> PathBuf {
        if let Some(folder) = self.single_source_folder(file) {
            return folder.join(compat::FILE_NAME);
        }
        let mut places = self.header_folders(file).map(|folder| folder.join(compat::FILE_NAME));
        let existing = places.find(|path| self.exists(path));
        existing.unwrap_or_else(|| self.home_of_new_header(file).join(compat::FILE_NAME))
    }

    /// The folders whose generated headers a file may use, the nearest first.
    fn header_folders<'a>(&self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        file.ancestors().skip(1).take_while(|above| above.starts_with(&self.header_limit))
    }

    pub(crate) fn home_of_new_header<'a>(&'a self, file: &'a Path) -> &'a Path {
        match file.starts_with(&self.header_home) {
            true => &self.header_home,
            false => file.parent().unwrap_or(&self.root),
        }
    }

    /// Lets an editor's text stand for a file.
    pub fn set_buffer(&self, path: &Path, source: Arc<Source>) {
        let mut state = self.state();
        if state.buffers.insert(path.to_owned(), source).is_none() && !path.exists() {
            state.resolved.clear();
        }
    }

    pub(crate) fn has_buffer(&self, path: &Path) -> bool {
        self.state().buffers.contains_key(path)
    }

    /// Its source files on disk, and the editor's buffers.
    pub(crate) fn source_paths(&self) -> BTreeSet<PathBuf> {
        self.index().files.iter().cloned().chain(self.buffer_paths()).collect()
    }

    pub fn close_buffer(&self, path: &Path) {
        let mut state = self.state();
        state.buffers.remove(path);
        state.resolved.remove(path);
    }

    /// Takes note that a file was changed, made or deleted on disk.
    pub fn forget(&self, path: &Path) {
        let mut state = self.state();
        state.on_disk.remove(path);
        state.resolved.clear();
        state.warp_of_area = Arc::default();
        state.builds_extension.remove(path.parent().unwrap_or(path));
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
        let stamp = Stamp::of(path)?;
        if let Some((_, source)) = self.state().on_disk.get(path).filter(|(old, _)| *old == stamp) {
            return Some(source.clone());
        }
        let source = Arc::new(Source::new(read(path).ok()?.0));
        self.state().on_disk.insert(path.to_owned(), (stamp, source.clone()));
        Some(source)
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

    fn include_folders(&self, path: &Path) -> Vec<PathBuf> {
        self.flags(path).project_include_dirs(&self.root)
    }

    fn exists(&self, path: &Path) -> bool {
        self.state().buffers.contains_key(path) || path.is_file()
    }

    fn buffer_paths(&self) -> Vec<PathBuf> {
        self.state().buffers.keys().cloned().collect()
    }

    fn index(&self) -> Arc<index::Index> {
        let cell = self.state().index.clone();
        cell.get_or_init(|| Arc::new(index::Index::new(&self.root))).clone()
    }

    /// The lock is never held over a parse or a walk.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
