//! What the benchmarks share: a corpus's files, and a copy to work on.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::shell;

/// The regular files below a folder that have one of these extensions, in order.
pub(super) fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in
        std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let (kind, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path())))?;
        if kind.is_dir() {
            files.extend(files_in(&path, extensions)?);
        } else if kind.is_file()
            && extensions.iter().any(|&wanted| path.extension() == Some(wanted.as_ref()))
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

pub(super) fn copy_of(folder: &Path) -> Result<TempDir> {
    let copy = tempfile::Builder::new().prefix("corpus").tempdir()?;
    shell::run(Command::new("cp").arg("-a").arg(folder.join(".")).arg(copy.path()))?;
    Ok(copy)
}
