//! Finds a kernel from a launch of it, and its launches from the kernel, in any file of a project.
//!
//! It goes by names, as no compiler is asked. A tree of samples has many kernels called `kernel`, so
//! a name means only those that its file can see, and of these the ones that fit best.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tower_lsp::lsp_types::{Location, Url};

use crate::lsp::documents::Snapshot;
use crate::lsp::server::Server;
use crate::project::{self, Project};
use crate::rules::File;
use crate::semantic::{KernelMention, MentionRole, kernel_mentions};
use crate::syntax::{Function, Source};
use crate::text::Span;

/// A place that names a kernel.
#[derive(Clone)]
pub(in crate::lsp) struct Mention {
    file: Arc<File>,
    /// The paths of its file and of that file's headers. The mentions of one file share them.
    visible_paths: Arc<OnceLock<FxHashSet<PathBuf>>>,
    pub(in crate::lsp) written: KernelMention,
}

/// The definitions of the kernel whose name is at an offset. It blocks.
pub(in crate::lsp) fn definitions(snapshot: &Snapshot, offset: usize) -> Option<Vec<Mention>> {
    let (project, mention) = (&*snapshot.project, mention_at(snapshot, offset)?);
    let visible = visible_files(project, &mention.file);
    let near: Vec<_> = visible.iter().flat_map(|file| mentions(file, mention.text())).collect();
    let found = mention.meanings(project, &near);
    if !found.is_empty() {
        return Some(found);
    }
    Some(mention.meanings(project, &mentions_in_project(project, &mention)))
}

/// Every mention of the kernel whose name is at an offset. It blocks.
pub(in crate::lsp) fn references(snapshot: &Snapshot, offset: usize) -> Option<Vec<Mention>> {
    let (project, mention) = (&*snapshot.project, mention_at(snapshot, offset)?);
    let all = mentions_in_project(project, &mention);
    let meant = mention.meanings(project, &all);
    let is_meant = |found: &Mention| meant.iter().any(|one| one.is(found));
    let means_it = |other: &&Mention| match meant.is_empty() {
        // A kernel that a macro makes, or that a library has, is known only by its launches.
        true => other.file.path == mention.file.path,
        false => other.meanings(project, &all).iter().any(is_meant),
    };
    Some(all.iter().filter(means_it).cloned().collect())
}

/// The kernels of a file for an outline: a declaration counts only if no definition follows it.
pub(in crate::lsp) fn outline(source: &Source) -> impl Iterator<Item = &Function> {
    let defined = source.kernels().iter().filter(|kernel| kernel.body.is_some());
    let defined: FxHashSet<_> = defined.map(|kernel| &kernel.qualified_name).collect();
    let kernels = source.kernels().iter();
    kernels.filter(move |kernel| kernel.body.is_some() || !defined.contains(&kernel.qualified_name))
}

impl Mention {
    pub(in crate::lsp) fn location(
        &self,
        server: &Arc<Server>,
        from: &Snapshot,
    ) -> Option<Location> {
        let uri: Url = match self.file.path == from.path {
            true => from.uri.clone(),
            false => server.state().uri_of(&self.file.path)?,
        };
        Some(Location::new(uri, from.positions_in(&self.file.source).range(self.written.name)))
    }

    /// The definitions among `all` that it can mean.
    fn meanings(&self, project: &Project, all: &[Mention]) -> Vec<Mention> {
        if self.written.role == MentionRole::Definition {
            return vec![self.clone()];
        }
        let is_seen = |other: &Mention| self.sees(project, other);
        let defined = || {
            all.iter().filter(|it| it.written.role == MentionRole::Definition && self.may_mean(it))
        };
        let mut left: Vec<_> = defined().filter(|other| is_seen(other)).collect();
        if left.is_empty() {
            let is_declared =
                all.iter().any(|it| it.written.role == MentionRole::Declaration && is_seen(it));
            // A header's launch can mean a kernel of the file that includes the header.
            let is_reached =
                |it: &&Mention| it.sees(project, self) || is_declared && !it.is_static();
            left = defined().filter(is_reached).collect();
            keep_best(&mut left, |other| project::shared_depth(&self.file.path, &other.file.path));
        }
        keep_best(&mut left, |other| {
            self.written
                .scope
                .starts_with(&other.written.scope)
                .then_some(other.written.scope.len())
        });
        keep_best(&mut left, |other| self.written.arity == other.written.arity);
        left.into_iter().cloned().collect()
    }

    fn sees(&self, project: &Project, other: &Mention) -> bool {
        let paths =
            || visible_files(project, &self.file).iter().map(|file| file.path.clone()).collect();
        self.visible_paths.get_or_init(paths).contains(&other.file.path)
    }

    fn may_mean(&self, definition: &Mention) -> bool {
        let innermost = definition.written.scope.rsplit("::").nth(1);
        self.written.qualifier.is_none() || self.written.qualifier.as_deref() == innermost
    }

    fn is_static(&self) -> bool {
        let source = &self.file.source;
        let start = source
            .function_at(self.written.name.start)
            .map_or(self.written.name, |it| it.span)
            .start;
        source.tokens_in(Span::new(start, self.written.name.start)).contains("static")
    }

    fn is(&self, other: &Mention) -> bool {
        self.written.name == other.written.name && self.file.path == other.file.path
    }

    fn text(&self) -> &str {
        &self.file.source.text()[self.written.name]
    }
}

fn mention_at(snapshot: &Snapshot, offset: usize) -> Option<Mention> {
    let name = snapshot.source.identifier_at(offset)?;
    let file = snapshot.project.file_with(&snapshot.path, &snapshot.source);
    mentions(&file, &snapshot.source.text()[name]).into_iter().find(|it| it.written.name == name)
}

/// Only the files that hold the name are parsed.
fn mentions_in_project(project: &Project, like: &Mention) -> Vec<Mention> {
    let name = like.text();
    let has_name = |path: &&PathBuf| {
        project.has_buffer(path) || project::read_bytes(path).is_ok_and(|it| has_word(&it, name))
    };
    let mut files = visible_files(project, &like.file);
    let is_new = |path: &Path| files.iter().all(|file| file.path != path);
    let others = project.source_paths();
    let others = others.par_iter().filter(|path| is_new(path)).filter(has_name);
    let others: Vec<_> = others.filter_map(|path| project.file(path)).collect();
    files.extend(others);
    files.iter().flat_map(|file| mentions(file, name)).collect()
}

fn has_word(bytes: &[u8], word: &str) -> bool {
    let goes_on =
        |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    let mut starts = memchr::memmem::find_iter(bytes, word);
    starts.any(|at| !goes_on(bytes[..at].last()) && !goes_on(bytes.get(at + word.len())))
}

fn mentions(file: &Arc<File>, name: &str) -> Vec<Mention> {
    let visible_paths = Arc::default();
    let mention = |written| Mention {
        file: file.clone(),
        visible_paths: Arc::clone(&visible_paths),
        written,
    };
    kernel_mentions(&file.source, name).into_iter().map(mention).collect()
}

/// A file and its headers.
fn visible_files(project: &Project, file: &Arc<File>) -> Vec<Arc<File>> {
    std::iter::once(file.clone()).chain(project.headers(file)).collect()
}

fn keep_best<K: Ord>(mentions: &mut Vec<&Mention>, rank: impl Fn(&Mention) -> K) {
    let best = mentions.iter().map(|mention| rank(mention)).max();
    mentions.retain(|mention| Some(rank(mention)) == best);
}
