//! Writes one file or link so that it is whole at every moment. A link at the path is never followed.
//!
//! On Linux a new text has no name until it is whole, so a kill leaves no part of it. To replace a
//! file it must have a name for an instant. That name follows from the file's, so that the next run
//! removes what a kill in that instant has left.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub(super) enum Permissions<'a> {
    /// Those that the user's umask gives.
    Usual,
    /// With the owner too, where that can be given.
    Like(&'a Metadata),
    Mode(u32),
}

/// Makes a file, with the folders above it. It fails if the name is taken.
pub(super) fn create(path: &Path, content: &mut dyn Read, like: Permissions) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, "another file has that name"));
    }
    fs::create_dir_all(folder_of(path))?;
    match platform::unnamed(folder_of(path)) {
        Some(mut file) => fill(&mut file, content, like).and_then(|()| platform::name(&file, path)),
        None => replace(path, content, like),
    }
}

pub(super) fn replace(path: &Path, content: &mut dyn Read, like: Permissions) -> io::Result<()> {
    let mut fill = |file: &mut File| fill(file, content, like).and_then(|()| file.sync_data());
    through_temporary_name(path, |temporary| match platform::unnamed(folder_of(path)) {
        Some(mut file) => fill(&mut file).and_then(|()| platform::name(&file, temporary)),
        None => fill(&mut File::create_new(temporary)?),
    })
}

/// Makes a link, in place of whatever file or link has the name.
pub(super) fn link(path: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    match path.symlink_metadata() {
        Ok(_) => through_temporary_name(path, |temporary| platform::symlink(target, temporary)),
        Err(_) => platform::symlink(target, path),
    }
}

/// Copies a file or a link to `stem` with `.orig` added, or with a number too if another text has
/// that name, and gives the path. The ending keeps a build's globs from taking it for a source.
pub(super) fn keep(path: &Path, stem: &Path) -> io::Result<PathBuf> {
    let read = |path: &Path| match path.read_link() {
        Ok(target) => Ok(Err(target)),
        Err(_) => fs::read(path).map(Ok),
    };
    let content = read(path)?;
    let mut kept = stem.with_added_extension("orig");
    for number in 2.. {
        match (kept.symlink_metadata(), &content) {
            (Err(_), Ok(bytes)) => {
                create(&kept, &mut &bytes[..], Permissions::Like(&path.metadata()?))?
            }
            (Err(_), Err(target)) => link(&kept, target)?,
            (Ok(_), _) if read(&kept).is_ok_and(|other| other == content) => {}
            (Ok(_), _) => {
                kept = stem.with_added_extension(format!("{number}.orig"));
                continue;
            }
        }
        break;
    }
    Ok(kept)
}

fn through_temporary_name(
    path: &Path,
    make: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let hash = blake3::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
    let temporary = path.with_file_name(format!(".cuhip-{}", &hash.to_hex()[..16]));
    _ = fs::remove_file(&temporary);
    let result = make(&temporary).and_then(|()| fs::rename(&temporary, path));
    result.inspect_err(|_| _ = fs::remove_file(&temporary))
}

fn fill(file: &mut File, content: &mut dyn Read, like: Permissions) -> io::Result<()> {
    platform::set_permissions(file, like)?;
    io::copy(content, file).map(drop)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) use platform::mode_of;

#[cfg(unix)]
mod platform {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::fd::AsRawFd;
    pub use std::os::unix::fs::symlink;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD};

    use super::Permissions;

    const OPEN_FILES: &str = "/proc/self/fd";

    /// `None` where the system or the file system has no such files, as on NFS.
    pub fn unnamed(folder: &Path) -> Option<File> {
        #[cfg(target_os = "linux")]
        if Path::new(OPEN_FILES).is_dir() {
            use rustix::fs::OFlags;
            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            return rustix::fs::open(folder, flags, 0o666.into()).ok().map(File::from);
        }
        None
    }

    pub fn name(file: &File, path: &Path) -> io::Result<()> {
        let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, open, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    pub fn mode_of(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o777
    }

    pub fn set_permissions(file: &File, permissions: Permissions) -> io::Result<()> {
        match permissions {
            Permissions::Usual => Ok(()),
            Permissions::Mode(mode) => file.set_permissions(fs::Permissions::from_mode(mode)),
            Permissions::Like(like) => {
                // Only root may give a file away, and for anyone else the owner is right already.
                fchown(file, Some(like.uid()), Some(like.gid())).ok();
                file.set_permissions(like.permissions())
            }
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::{File, Metadata};
    use std::io;
    use std::path::Path;

    use super::Permissions;

    pub fn unnamed(_: &Path) -> Option<File> {
        None
    }

    pub fn name(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn symlink(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn mode_of(_: &Metadata) -> u32 {
        0
    }

    pub fn set_permissions(_: &File, _: Permissions) -> io::Result<()> {
        Ok(())
    }
}
