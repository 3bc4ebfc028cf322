//! The folder in the cache that holds this server's listings, for clients with no plugin.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use tower_lsp::lsp_types::Url;

use crate::toolchain::{Scratch, cache_dir};

/// Made on first use, and deleted when dropped.
#[derive(Default)]
pub(super) struct Folder(Option<Scratch>);

impl Folder {
    /// The URI of a file in the folder, whose own folder then exists.
    pub(super) fn place_for(&mut self, relative: &str) -> io::Result<Url> {
        let folder = match &mut self.0 {
            Some(folder) => folder,
            unmade => unmade.insert(create()?),
        };
        let path = std::path::absolute(folder.path().join(relative))?;
        std::fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        Url::from_file_path(&path).map_err(|()| io::Error::other("its path makes no URI"))
    }
}

/// Replaces a file in one step, so that an editor never reads half of it.
pub(in crate::lsp) fn write(path: &Path, text: &str) {
    let attempt = || {
        // The cache may have been cleaned since.
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map_err(io::Error::from)
    };
    if let Err(cause) = attempt() {
        tracing::error!("{} cannot be written: {cause}", path.display());
        // No listing is better than an old one that says it is current.
        _ = std::fs::remove_file(path);
    }
}

/// A cache that is full or read-only leaves the system's temporary folder.
fn create() -> io::Result<Scratch> {
    let parent = cache_dir().map(|cache| cache.join("views"));
    let parent = parent.filter(|parent| std::fs::create_dir_all(parent).is_ok());
    let in_cache = parent.and_then(|parent| Scratch::new_in(&parent).ok());
    in_cache.map_or_else(|| Scratch::new_in(&std::env::temp_dir()), Ok)
}
