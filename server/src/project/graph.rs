//! The include graph by numbers, so that finding the files that one file sees costs no path and no
//! look at the disk.
//!
//! A command that reads a project once shares one graph among all its files. The server makes a new
//! one for each question, since any header may have changed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use crate::rules::File;

#[derive(Debug, Default)]
pub(super) struct Graph(RwLock<Nodes>);

#[derive(Debug, Default)]
struct Nodes {
    /// `None` for a file that cannot be read.
    numbers: FxHashMap<PathBuf, Option<usize>>,
    files: Vec<Arc<File>>,
    /// What each includes. It is set once all that the file reaches has a number.
    included: Vec<Option<Box<[usize]>>>,
    /// For each identifier, the files that have it, of the first `indexed` ones.
    mentions: FxHashMap<Box<str>, Vec<usize>>,
    indexed: usize,
    /// For an identifier, how many of those files have been looked into, and which may declare it.
    declarers: FxHashMap<Box<str>, (usize, Vec<usize>)>,
    /// For a file name that many files have, the includers of each of those.
    includers: FxHashMap<PathBuf, Arc<OnceLock<Includers>>>,
}

pub(super) type Includers = FxHashMap<PathBuf, Vec<PathBuf>>;

impl Graph {
    /// The headers that a file includes, directly or not, in the order first met.
    pub fn reached(&self, project: &Project, file: &File) -> Vec<usize> {
        // The includes of a header that many files ask about are numbers already.
        let is_whole = |nodes: &Nodes, number: usize| {
            std::ptr::eq(&*nodes.files[number], file) && nodes.included[number].is_some()
        };
        let known = self.number(&file.path).filter(|&number| is_whole(&self.read(), number));
        if known.is_none() {
            self.add_headers(project, file);
        }
        let nodes = self.read();
        let mut pending = match known.and_then(|number| nodes.included[number].as_ref()) {
            Some(included) => included.to_vec(),
            None => nodes.numbers_in(file).collect(),
        };
        pending.reverse();
        let mut is_seen = vec![false; nodes.files.len()];
        nodes.number(&file.path).into_iter().for_each(|own| is_seen[own] = true);
        let mut reached = Vec::new();
        while let Some(number) = pending.pop() {
            if !std::mem::replace(&mut is_seen[number], true) {
                reached.push(number);
                pending.extend(nodes.included[number].iter().flatten().rev());
            }
        }
        reached
    }

    /// `None` for a file that no file has been found to include.
    pub fn number(&self, path: &Path) -> Option<usize> {
        self.read().number(path)
    }

    pub fn files(&self, numbers: &[usize]) -> Vec<Arc<File>> {
        let nodes = self.read();
        numbers.iter().map(|&number| nodes.files[number].clone()).collect()
    }

    /// Makes [`Graph::mentioning`] cover every file that has a number now.
    pub fn index_names(&self) {
        let nodes = &mut *self.write();
        for (number, file) in nodes.files.iter().enumerate().skip(nodes.indexed) {
            for name in file.source.names() {
                nodes.mentions.entry(name.into()).or_default().push(number);
            }
        }
        nodes.indexed = nodes.files.len();
    }

    /// What `place` gives for each file that has an identifier.
    pub fn mentioning(&self, name: &str, place: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
        self.read().mentions.get(name).into_iter().flatten().filter_map(|&it| place(it)).collect()
    }

    /// The same for each file that may declare or define it, which far fewer do than use it.
    pub fn declaring(&self, name: &str, place: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
        let nodes = &mut *self.write();
        let Some(all) = nodes.mentions.get(name) else { return Vec::new() };
        let (looked_into, found) = nodes.declarers.entry(name.into()).or_default();
        found.extend(all[*looked_into..].iter().filter(|&&number| {
            let source = &nodes.files[number].source;
            source.macros_named(name).next().is_some()
                || source.possible_declarations(name).next().is_some()
        }));
        *looked_into = all.len();
        found.iter().filter_map(|&number| place(number)).collect()
    }

    /// The includers of all files of one name, which are found together and once.
    pub fn includers_by_name(&self, name: &Path) -> Arc<OnceLock<Includers>> {
        self.write().includers.entry(name.to_owned()).or_default().clone()
    }

    /// The lock is never held while a file is read.
    fn add_headers(&self, project: &Project, file: &File) {
        let mut pending = Vec::from_iter(file.included.iter().flatten().cloned());
        let mut walked = FxHashSet::default();
        while let Some(path) = pending.pop() {
            let known = self.read().numbers.get(&path).copied();
            let number = known.unwrap_or_else(|| {
                let header = project.file(&path);
                self.write().add(path, header)
            });
            let nodes = self.read();
            if let Some(number) =
                number.filter(|&it| nodes.included[it].is_none() && walked.insert(it))
            {
                pending.extend(nodes.files[number].included.iter().flatten().cloned());
            }
        }
        if !walked.is_empty() {
            let mut nodes = self.write();
            for number in walked {
                nodes.included[number] = Some(nodes.numbers_in(&nodes.files[number]).collect());
            }
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Nodes> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Nodes> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Nodes {
    /// Another thread may have added the file meanwhile.
    fn add(&mut self, path: PathBuf, file: Option<Arc<File>>) -> Option<usize> {
        *self.numbers.entry(path).or_insert_with(|| {
            self.files.push(file?);
            self.included.push(None);
            Some(self.files.len() - 1)
        })
    }

    fn number(&self, path: &Path) -> Option<usize> {
        *self.numbers.get(path)?
    }

    fn numbers_in<'a>(&'a self, file: &'a File) -> impl Iterator<Item = usize> + 'a {
        file.included.iter().flatten().filter_map(|path| self.number(path))
    }
}
