//! The one writer: every byte that reaches a user's folders goes through this module.
//!
//! It resolves links before it writes, and replaces a file only if the plan read it or cuhip wrote
//! it. Where it cannot tell that a text is cuhip's own, it keeps that text and says where.

mod atomic;
mod copy;
mod generated;
mod journal;
mod notice;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use atomic::Permissions;
pub(crate) use copy::PortedCopy;
pub(crate) use generated::check_place as check_place_of_generated;
pub(crate) use journal::Journal;
pub(crate) use notice::Notice;

use super::FileChange;
use super::rename::Relink;

/// What a write leaves for the user to know.
#[derive(Debug, Default)]
pub(crate) struct Written {
    /// The files that could not be written.
    pub failures: Vec<anyhow::Error>,
    pub notices: Vec<Notice>,
}

/// All that a port in place does to the disk.
#[derive(Debug, Default)]
pub(crate) struct Steps {
    pub changes: Vec<FileChange>,
    pub relinks: Vec<Relink>,
    pub renames: BTreeMap<PathBuf, PathBuf>,
}

impl Steps {
    pub fn take(&self) -> anyhow::Result<Written> {
        let mut written = all_in_place(&self.changes)?;
        // While a file that names them is not mended, a second run must find the old names.
        if written.failures.is_empty() {
            written.failures.extend(self.relinks.iter().filter_map(|link| relink(link).err()));
        }
        if written.failures.is_empty() {
            let renames = self.renames.iter();
            written.failures.extend(renames.filter_map(|(old, new)| rename(old, new).err()));
        }
        Ok(written)
    }
}

/// Without its generated files no source is ported, so it fails at the first of those.
pub(crate) fn all_in_place(changes: &[FileChange]) -> anyhow::Result<Written> {
    let mut written = Written::default();
    let (generated, sources): (Vec<_>, Vec<_>) = changes.iter().partition(|it| it.is_generated());
    for change in generated {
        written.notices.extend(one_in_place(change)?);
    }
    written.failures.extend(sources.into_iter().filter_map(|change| one_in_place(change).err()));
    Ok(written)
}

/// Replaces one file. It is whole at every moment, so a kill or a full disk loses nothing.
pub fn in_place(change: &FileChange) -> anyhow::Result<()> {
    one_in_place(change).map(drop)
}

fn one_in_place(change: &FileChange) -> anyhow::Result<Option<Notice>> {
    if change.is_generated() {
        generated::check_place(&change.path)?;
    }
    let write = || {
        let Some(old) = &change.old else {
            atomic::create(&change.path, &mut &change.new[..], Permissions::Usual)?;
            return Ok(None);
        };
        // A link that the user named stays a link.
        let is_link = change.path.is_symlink();
        let path = if is_link { change.path.canonicalize()? } else { change.path.clone() };
        anyhow::ensure!(fs::read(&path)? == *old, "it changed while it was being ported");
        let is_edited = change.is_generated() && generated::loses_lines(&path, old, &change.new);
        let kept = is_edited.then(|| atomic::keep(&path, &path)).transpose()?;
        atomic::replace(&path, &mut &change.new[..], Permissions::Like(&path.metadata()?))?;
        Ok(kept.map(|kept| Notice::EditedGenerated {
            path: change.path.clone().into(),
            kept: kept.into(),
        }))
    };
    write().with_context(|| format!("cannot write {}", change.path.display()))
}

fn relink(link: &Relink) -> anyhow::Result<()> {
    let write = || {
        anyhow::ensure!(link.path.read_link()? == link.old, "it changed while it was being ported");
        Ok(atomic::link(&link.path, &link.new)?)
    };
    write().with_context(|| format!("cannot write {}", link.path.display()))
}

/// Gives a file its new name, unless that is taken.
fn rename(from: &Path, to: &Path) -> anyhow::Result<()> {
    let rename = || {
        anyhow::ensure!(to.symlink_metadata().is_err(), "{} already exists", to.display());
        Ok(fs::rename(from, to)?)
    };
    rename().with_context(|| format!("cannot rename {}", from.display()))
}

/// Copies `paths`, which lie in `base`, to the same places in `out`, with the changes made. What a
/// person has changed in an earlier copy is merged. Gives the files that could not be copied, and
/// those with a conflict.
pub fn copy(
    paths: &[PathBuf],
    base: &Path,
    out: &Path,
    changes: &[FileChange],
) -> anyhow::Result<Vec<anyhow::Error>> {
    let steps = Steps { changes: changes.to_vec(), ..Steps::default() };
    let Written { mut failures, notices } = PortedCopy { paths, base, out }.write(&steps)?;
    let conflicts = notices.iter().filter(|notice| notice.is_conflict());
    failures
        .extend(conflicts.map(|notice| anyhow::Error::msg(notice.text(&|path| out.join(path)))));
    Ok(failures)
}
