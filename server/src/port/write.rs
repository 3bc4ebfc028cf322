//! Carries out a plan on disk: in place, or as a copy.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::FileChange;
use crate::project::walk_where;

/// Gives the files that could not be written. Without its generated files no source is ported.
pub(crate) fn all_in_place(changes: &[FileChange]) -> anyhow::Result<Vec<anyhow::Error>> {
    changes.iter().filter(|change| change.is_generated()).try_for_each(in_place)?;
    let sources = changes.iter().filter(|change| !change.is_generated());
    Ok(sources.filter_map(|change| in_place(change).err()).collect())
}

/// Replaces one file. It is whole at every moment, so a kill or a full disk loses nothing.
pub fn in_place(change: &FileChange) -> anyhow::Result<()> {
    let write = || {
        let Some(old) = &change.old else {
            fs::create_dir_all(change.path.parent().unwrap_or(&change.path))?;
            return Ok(replace(&change.path, &change.new, None)?);
        };
        // A link that the user named stays a link.
        let path = change.path.canonicalize()?;
        anyhow::ensure!(fs::read(&path)? == *old, "it changed while it was being ported");
        Ok(replace(&path, &change.new, Some(&path.metadata()?))?)
    };
    write().with_context(|| format!("cannot write {}", change.path.display()))
}

/// Gives a file its new name, unless that is taken.
pub(crate) fn rename(from: &Path, to: &Path) -> anyhow::Result<()> {
    let rename = || {
        anyhow::ensure!(to.symlink_metadata().is_err(), "{} is taken", to.display());
        Ok(fs::rename(from, to)?)
    };
    rename().with_context(|| format!("cannot rename {}", from.display()))
}

/// Copies `paths`, which lie in `base`, to the same places in `out`, with the changes made.
/// Gives the files that could not be copied.
pub fn copy(
    paths: &[PathBuf],
    base: &Path,
    out: &Path,
    changes: &[FileChange],
) -> anyhow::Result<Vec<anyhow::Error>> {
    copy_renamed(paths, base, out, changes, &BTreeMap::new())
}

/// [`copy`], with some files under new names.
pub(crate) fn copy_renamed(
    paths: &[PathBuf],
    base: &Path,
    out: &Path,
    changes: &[FileChange],
    renames: &BTreeMap<PathBuf, PathBuf>,
) -> anyhow::Result<Vec<anyhow::Error>> {
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let real_out = out.canonicalize()?;
    anyhow::ensure!(
        real_out != base.canonicalize()?,
        "{} is where the sources are; use --write to port in place",
        out.display()
    );

    let mut files: BTreeMap<PathBuf, Option<&FileChange>> = BTreeMap::new();
    for path in paths {
        let real_out = real_out.clone();
        let is_wanted = move |entry: &ignore::DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.file_name() != ".git"
                && !(is_folder && entry.path().canonicalize().is_ok_and(|real| real == real_out))
        };
        let entries = walk_where(path, is_wanted).hidden(false).build().flatten();
        files.extend(entries.map(|entry| (entry.into_path(), None)));
    }
    files.extend(changes.iter().map(|change| (change.path.clone(), Some(change))));

    let inside = |path: &Path| {
        let path = renames.get(path).map_or(path, PathBuf::as_path);
        path.strip_prefix(base).unwrap_or(path).to_owned()
    };
    let place = |path: &Path| out.join(inside(path));
    let real_place = |path: &Path| real_out.join(inside(path));
    if let Some(path) =
        files.keys().find(|path| path.is_file() && files.contains_key(&real_place(path)))
    {
        anyhow::bail!("the copy of {} would overwrite another source file", path.display());
    }
    let results = files.iter().map(|(path, change)| {
        copy_one(path, &place(path), *change)
            .with_context(|| format!("cannot write {}", place(path).display()))
    });
    Ok(results.filter_map(Result::err).collect())
}

fn copy_one(from: &Path, to: &Path, change: Option<&FileChange>) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if let Some(change) = change {
        return replace(to, &change.new, from.metadata().ok().as_ref());
    }
    let metadata = from.symlink_metadata()?;
    if metadata.is_dir() {
        return fs::create_dir_all(to);
    }
    // A link that is in the way must not lead the copy to some other file.
    if to.symlink_metadata().is_ok() {
        fs::remove_file(to)?;
    }
    #[cfg(unix)]
    if metadata.is_symlink() {
        return std::os::unix::fs::symlink(from.read_link()?, to);
    }
    // What cannot be read was named when it was passed over, or is no source.
    if from.is_file() && fs::File::open(from).is_ok() {
        fs::copy(from, to)?;
    }
    Ok(())
}

fn replace(path: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cuhip-");
    #[cfg(unix)]
    if like.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    if let Some(like) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            // Only root may give a file away, and for anyone else the owner is right already.
            std::os::unix::fs::fchown(file.as_file(), Some(like.uid()), Some(like.gid())).ok();
        }
        file.as_file().set_permissions(like.permissions())?;
    }
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}
