//! What the writer tells the user about their own files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// In a copy, paths count from its folder. A copy's record holds these until they have been told.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// Hand changes and the new port are both in the file.
    Merged {
        path: OsString,
    },
    /// A file of a copy that has no record was replaced.
    Replaced {
        path: OsString,
        kept: OsString,
    },
    /// A file of a copy has no original any more.
    Removed {
        path: OsString,
        kept: OsString,
    },
    EditedGenerated {
        path: OsString,
        kept: OsString,
    },
    /// Nothing was copied into a folder of the copy, because it is a link.
    LinkedFolder {
        path: OsString,
    },
    /// The file has conflict markers, the first on this line.
    Marked {
        path: OsString,
        line: usize,
    },
    /// The file stays as it is, and the port's version stands elsewhere.
    SetAside {
        path: OsString,
        new: OsString,
    },
    /// A file with hand changes has no original any more.
    Orphaned {
        path: OsString,
    },
}

impl Notice {
    /// Whether a person must choose between their version and the port's.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Notice::Marked { .. } | Notice::SetAside { .. } | Notice::Orphaned { .. })
    }

    /// `place` gives a path as the user should see it.
    pub fn text(&self, place: &dyn Fn(&Path) -> PathBuf) -> String {
        let name = |path: &OsString| place(Path::new(path)).display().to_string();
        match self {
            Notice::Merged { path } => {
                format!("Merged your changes to {} with the new port.", name(path))
            }
            Notice::Replaced { path, kept } => format!(
                "Replaced {}, which may have had changes of yours. It is kept as {}.",
                name(path),
                name(kept)
            ),
            Notice::Removed { path, kept } => format!(
                "Removed {}, which is no longer part of the port. It is kept as {}.",
                name(path),
                name(kept)
            ),
            Notice::EditedGenerated { path, kept } => format!(
                "Wrote {} anew. The old file had lines that this version of cuhip does not write, \
                 and is kept as {}.",
                name(path),
                name(kept)
            ),
            Notice::LinkedFolder { path } => {
                format!("{} is a link, so nothing was copied into it.", name(path))
            }
            Notice::Marked { path, line } => format!(
                "{}:{line}: your changes and the new port conflict; choose between the marked lines",
                name(path)
            ),
            Notice::SetAside { path, new } => format!(
                "{}: your file cannot be merged with the port's, which is in {}; take what you need \
                 from that, and delete it",
                name(path),
                name(new)
            ),
            Notice::Orphaned { path } => format!(
                "{}: this file is no longer part of the port, and stays because it has your changes",
                name(path)
            ),
        }
    }
}
