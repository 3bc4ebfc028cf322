//! The folder of a copy. Nothing here reads or writes through a link inside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::OWN_FOLDER;
use super::record::Version;
use crate::port::write::atomic::{self, Permissions};

/// Its path has no links.
pub(super) struct Destination(pub PathBuf);

/// What stands at a place.
pub(super) enum Found {
    Nothing,
    /// A file or a link.
    Entry(Version),
    /// A folder, a pipe or a device.
    Other,
    /// This place above it is no folder.
    Behind(PathBuf),
}

/// What is to stand at a place.
pub(super) enum Text {
    Bytes(Vec<u8>),
    CopyOf(PathBuf),
    Link(PathBuf),
}

impl Destination {
    pub fn find(&self, place: &Path) -> io::Result<Found> {
        if let Some(obstacle) = place.parent().and_then(|folder| self.obstacle(folder)) {
            return Ok(Found::Behind(obstacle));
        }
        let path = self.0.join(place);
        Ok(match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Found::Nothing,
            Ok(found) if found.is_symlink() => Found::Entry(Version::of_link(&path.read_link()?)),
            Ok(found) if found.is_file() => Found::Entry(Version::of_file(&path)?),
            other => other.map(|_| Found::Other)?,
        })
    }

    /// The outermost step to this folder that is there and is no folder itself.
    pub fn obstacle(&self, folder: &Path) -> Option<PathBuf> {
        let mut steps = Vec::from_iter(folder.ancestors()).into_iter().rev().skip(1);
        let is_taken =
            |step: &&Path| self.0.join(step).symlink_metadata().is_ok_and(|it| !it.is_dir());
        steps.find(is_taken).map(Path::to_owned)
    }

    pub fn make_folder(&self, place: &Path) -> io::Result<()> {
        self.require_folders(place)?;
        fs::create_dir_all(self.0.join(place))
    }

    pub fn write(&self, place: &Path, text: &Text, mode: Option<u32>) -> io::Result<()> {
        self.require_folders(place.parent().unwrap_or(place))?;
        let path = self.0.join(place);
        let mut content: Box<dyn Read> = match text {
            Text::Bytes(bytes) => Box::new(&bytes[..]),
            Text::CopyOf(original) => Box::new(File::open(original)?),
            Text::Link(target) => return atomic::link(&path, target),
        };
        let write = if path.symlink_metadata().is_ok() { atomic::replace } else { atomic::create };
        write(&path, &mut content, mode.map_or(Permissions::Usual, Permissions::Mode))
    }

    /// Keeps a copy of a file that is about to go, and gives the place of that.
    pub fn keep(&self, place: &Path) -> io::Result<PathBuf> {
        let stem = Path::new(OWN_FOLDER).join("replaced").join(place);
        self.require_folders(stem.parent().unwrap_or(&stem))?;
        let kept = atomic::keep(&self.0.join(place), &self.0.join(&stem))?;
        Ok(stem.with_file_name(kept.file_name().unwrap_or_default()))
    }

    fn require_folders(&self, folder: &Path) -> io::Result<()> {
        let Some(obstacle) = self.obstacle(folder) else { return Ok(()) };
        Err(io::Error::other(format!("{} is not a folder", self.0.join(obstacle).display())))
    }
}
