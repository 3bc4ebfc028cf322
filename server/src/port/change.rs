//! What a port does to one file.

use std::path::{Path, PathBuf};

use anyhow::Context;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::project::{self, Project};
use crate::text::Encoding;

/// The bytes of a file before and after.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    /// `None` for a new file.
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
}

impl FileChange {
    /// The change from one text to another, in the encoding that the file has on disk.
    pub fn new(path: &Path, old: Option<&str>, new: &str) -> anyhow::Result<FileChange> {
        let mut encoding = Encoding::UTF8;
        if let Some(old) = old {
            let on_disk =
                project::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            anyhow::ensure!(
                on_disk.0 == old,
                "{} changed while it was being ported",
                path.display()
            );
            encoding = on_disk.1;
        }
        Ok(FileChange::encoded(path, old, new, encoding))
    }

    /// The same for a file of a project, whose text may be an editor's and then is UTF-8.
    pub(super) fn of(
        project: &Project,
        path: &Path,
        old: Option<&str>,
        new: &str,
    ) -> anyhow::Result<Self> {
        let known = match project.has_buffer(path) {
            true => Some(Encoding::UTF8),
            false => old.and_then(|old| project.encoding_of(path, old)),
        };
        let Some(encoding) = known else { return FileChange::new(path, old, new) };
        Ok(FileChange::encoded(path, old, new, encoding))
    }

    fn encoded(path: &Path, old: Option<&str>, new: &str, encoding: Encoding) -> FileChange {
        let old = old.map(|old| encoding.encode(old));
        FileChange { path: path.to_owned(), old, new: encoding.encode(new) }
    }

    /// Whether the file is one that cuhip writes.
    pub fn is_generated(&self) -> bool {
        project::is_generated(&self.path)
    }

    /// The lines before and after, and the steps from those to these.
    pub(super) fn line_diff(&self) -> ([Vec<&[u8]>; 2], Vec<DiffOp>) {
        let [old, new] = [self.old.as_deref().unwrap_or_default(), &self.new]
            .map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        ([old, new], steps)
    }

    /// A line that is rewritten counts once.
    pub(crate) fn changed_lines(&self) -> usize {
        let (_, steps) = self.line_diff();
        let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        changed.map(|step| step.old_range().len().max(step.new_range().len())).sum()
    }
}
