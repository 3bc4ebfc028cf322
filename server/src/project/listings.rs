//! The names in each folder, for a project whose files do not change while it is in use.
//!
//! Each folder is asked for a score of files that it seldom has: databases, Makefiles and generated
//! headers. One listing answers for all of them.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::remembered::Memo;

/// The names are in lower case, as some file systems do not mind. `None` for a folder that cannot be
/// listed, though its files may be readable.
type Names = Option<Arc<FxHashSet<OsString>>>;

#[derive(Debug, Default)]
pub(super) struct Listings(Memo<OsString, Names>);

impl Listings {
    /// `false` only if there is surely nothing at the path.
    pub fn may_have(&self, path: &Path) -> bool {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return true };
        !name.is_ascii()
            || self.names_in(folder).is_none_or(|all| all.contains(&name.to_ascii_lowercase()))
    }

    fn names_in(&self, folder: &Path) -> Names {
        self.0.get_borrowed(folder.as_os_str(), || {
            // A folder that is missing from a listing at hand needs no look at the disk.
            let above = folder.parent().and_then(|above| self.0.known(above.as_os_str()));
            if above.is_some() && !self.may_have(folder) {
                return Some(Arc::default());
            }
            match folder.read_dir() {
                Ok(entries) => {
                    let names = entries.map(|entry| Ok(entry?.file_name().to_ascii_lowercase()));
                    names.collect::<std::io::Result<_>>().ok().map(Arc::new)
                }
                Err(error) => (error.kind() == ErrorKind::NotFound).then(Arc::default),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_surely_missing_is_denied() {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir(top.path().join("Src")).unwrap();
        std::fs::write(top.path().join("Src/A.h"), "").unwrap();
        let listings = Listings::default();
        let paths = ["Src", "Src/A.h", "Src/a.h", "Src/../Src/A.h", "Src/b.h", "build/x/a.json"];
        let answers = paths.map(|path| listings.may_have(&top.path().join(path)));
        assert_eq!(answers, [true, true, true, true, false, false]);
    }
}
