//! The files that a command's path arguments stand for, grouped by project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::Context;

use super::walk::walk_noting;
use super::{Project, absolute};
use crate::build_file;
use crate::syntax::FileKind;

/// What was named of one project.
#[derive(Debug, Default)]
pub struct Selection {
    pub root: PathBuf,
    /// The folder around the named folders, or the root if a file was named: a file is ported as
    /// part of its whole project, as in an editor.
    pub area: PathBuf,
    /// Absolute, in order, and each once.
    pub files: Vec<PathBuf>,
    /// Why parts of the folders were not looked at.
    pub problems: Vec<String>,
}

/// A file that is named is taken whatever its extension. In folders, sources and build files are
/// taken, and links and ignored files are passed over.
pub fn select(paths: &[PathBuf]) -> anyhow::Result<Vec<Selection>> {
    let mut by_root: BTreeMap<PathBuf, Selection> = BTreeMap::new();
    for given in paths {
        let metadata =
            given.metadata().with_context(|| format!("cannot read {}", given.display()))?;
        let path = absolute(given);
        let root = Project::root_of(&path);
        let area = if metadata.is_dir() { path.clone() } else { root.clone() };
        let new = || Selection { root: root.clone(), area: area.clone(), ..Selection::default() };
        let selection = by_root.entry(root.clone()).or_insert_with(new);
        selection.area = common_folder([selection.area.as_path(), &area]);
        if !metadata.is_dir() {
            selection.files.push(path);
            continue;
        }
        let (sender, passed_over) = mpsc::channel();
        let (given, named) = (given.clone(), path.clone());
        let note = move |folder: &Path, what: &str| {
            let shown = given.join(folder.strip_prefix(&named).unwrap_or(folder));
            _ = sender.send(format!("{} is {what}", shown.display()));
        };
        for entry in walk_noting(&path, |_| true, note).build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    let path = entry.into_path();
                    let is_wanted = FileKind::of(&path).is_some() || is_build_input(&path);
                    selection.files.extend(is_wanted.then_some(path));
                }
                Ok(_) => {}
                Err(error) => selection.problems.push(error.to_string()),
            }
        }
        selection.problems.extend(passed_over.try_iter());
    }
    let mut selections: Vec<Selection> = by_root.into_values().collect();
    for selection in &mut selections {
        selection.files.sort();
        selection.files.dedup();
    }
    Ok(selections)
}

/// Whether this is a build file, and none that CMake has written into a build folder.
fn is_build_input(path: &Path) -> bool {
    let kind = build_file::Kind::of(path);
    kind.is_some()
        && (path.ends_with("CMakeLists.txt")
            || !path.with_file_name("CMakeFiles").is_dir()
            || path.with_file_name("CMakeLists.txt").exists())
}

/// The deepest folder that is or holds all of these.
pub fn common_folder<'a>(folders: impl IntoIterator<Item = &'a Path>) -> PathBuf {
    let common = folders.into_iter().reduce(|common, folder| {
        common.ancestors().find(|above| folder.starts_with(above)).unwrap_or(common)
    });
    common.map(Path::to_owned).unwrap_or_default()
}
