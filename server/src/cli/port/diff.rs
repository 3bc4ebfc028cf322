//! Prints a port as one diff.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::port::diff;
use crate::port::write::Steps;
use crate::project::common_folder;

/// Paths count from the working directory where they can, since a diff cannot lead above it.
pub(super) fn print(steps: &Steps, here: &Path, roots: &[PathBuf]) -> anyhow::Result<()> {
    let changed = steps.changes.iter().map(|change| &change.path);
    let changed: BTreeSet<&PathBuf> =
        changed.chain(steps.relinks.iter().map(|it| &it.path)).collect();
    let is_below =
        changed.iter().copied().chain(steps.renames.keys()).all(|it| it.starts_with(here));
    let mut folder =
        if is_below { here.to_owned() } else { common_folder(roots.iter().map(PathBuf::as_path)) };
    if !steps.renames.is_empty() {
        let top = folder.ancestors().find(|above| above.join(".git").exists());
        folder = top.unwrap_or(&folder).to_owned();
    }
    let names = |path: &PathBuf| {
        let new = steps.renames.get(path).unwrap_or(path);
        anyhow::Ok((path.strip_prefix(&folder)?.to_owned(), new.strip_prefix(&folder)?.to_owned()))
    };

    let mut out = BufWriter::new(std::io::stdout().lock());
    for change in &steps.changes {
        let (name, new_name) = names(&change.path)?;
        match steps.renames.is_empty() {
            true => diff::write(&mut out, change, &name)?,
            false => diff::write_for_git(&mut out, Some(change), &name, &new_name)?,
        }
    }
    for link in &steps.relinks {
        let (name, new_name) = names(&link.path)?;
        diff::write_link_for_git(&mut out, link, &name, &new_name)?;
    }
    for path in steps.renames.keys().filter(|path| !changed.contains(path)) {
        let (name, new_name) = names(path)?;
        diff::write_for_git(&mut out, None, &name, &new_name)?;
    }
    out.flush()?;
    if folder != here {
        eprintln!("The diff's paths are relative to {}.", folder.display());
    }
    Ok(())
}
