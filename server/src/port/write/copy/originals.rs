//! Lists what a copy is to hold.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::record::Version;
use super::{OWN_FOLDER, PortedCopy};
use crate::port::write::{Steps, atomic};
use crate::project::walk_where;

pub(super) struct Original<'a> {
    pub path: PathBuf,
    pub content: Content<'a>,
    /// Whether the port gives it another text, name or target.
    pub is_changed: bool,
}

pub(super) enum Content<'a> {
    Folder,
    Link(PathBuf),
    /// A file that is copied as it is.
    Unchanged,
    Ported(&'a [u8]),
}

impl PortedCopy<'_> {
    /// Each original, by its place from the copy's folder.
    pub(super) fn originals<'a>(
        &self,
        steps: &'a Steps,
        real_out: &Path,
    ) -> anyhow::Result<BTreeMap<PathBuf, Original<'a>>> {
        let mut contents = BTreeMap::new();
        for path in self.paths {
            let real_out = real_out.to_owned();
            let is_wanted = move |entry: &ignore::DirEntry| {
                let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                let is_copy =
                    is_folder && entry.path().canonicalize().is_ok_and(|it| it == real_out);
                !is_copy && [".git", OWN_FOLDER].iter().all(|name| entry.file_name() != *name)
            };
            let entries = walk_where(path, is_wanted).hidden(false).build().flatten();
            let paths = entries.map(ignore::DirEntry::into_path);
            contents.extend(
                paths
                    .filter_map(|path| Some((self.content(&path)?, path)))
                    .map(|(content, path)| (path, content)),
            );
        }
        let relinks =
            steps.relinks.iter().map(|it| (it.path.clone(), Content::Link(it.new.clone())));
        let changes = steps.changes.iter().map(|it| (it.path.clone(), Content::Ported(&it.new)));
        let changed: BTreeMap<_, _> = relinks.chain(changes).collect();
        contents.retain(|path, _| !changed.contains_key(path));

        let unchanged = contents.into_iter().map(|entry| (entry, false));
        let all = unchanged.chain(changed.into_iter().map(|entry| (entry, true)));
        all.map(|((path, content), is_changed)| {
            let renamed = steps.renames.get(&path);
            let place = renamed.unwrap_or(&path).strip_prefix(self.base).map(Path::to_owned);
            let place = place.with_context(|| {
                format!("{} does not lie in {}", path.display(), self.base.display())
            })?;
            Ok((place, Original { is_changed: is_changed || renamed.is_some(), path, content }))
        })
        .collect()
    }

    /// `None` for what cannot be read, which was named when it was passed over or is no source.
    fn content(&self, path: &Path) -> Option<Content<'static>> {
        // A link is followed where the user has named it, or something behind it.
        let is_named = || self.paths.iter().any(|named| named.starts_with(path));
        match path.read_link() {
            Ok(target) if !is_named() => Some(Content::Link(target)),
            _ if path.is_dir() => Some(Content::Folder),
            _ => (path.is_file() && File::open(path).is_ok()).then_some(Content::Unchanged),
        }
    }
}

impl Original<'_> {
    /// `None` for a folder.
    pub fn version(&self) -> io::Result<Option<Version>> {
        Ok(Some(match &self.content {
            Content::Folder => return Ok(None),
            Content::Link(target) => Version::of_link(target),
            Content::Unchanged => Version::of_file(&self.path)?,
            Content::Ported(bytes) => {
                let mode = self.path.metadata().ok().as_ref().map(atomic::mode_of);
                Version::of_text(bytes.to_vec(), mode)
            }
        }))
    }
}
