//! `--rename`: `.cu` files become `.hip`, and what names them is mended.

mod links;
mod mend;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
pub(crate) use links::{Relink, relinks};
use mend::{Mended, Sources};

use super::{FileChange, Left, Plan};
use crate::build_file::Kind;
use crate::project::{self, Project, common_folder, walk};
use crate::rules::Finding;
use crate::rules::build_files::RENAMED_FILE;
use crate::syntax::FileKind;
use crate::text::{LineIndex, apply, decode};
use crate::toolchain::real;

impl Plan {
    /// Renames the `.cu` files among `files`, which have been added, and mends every file in
    /// `folders` that names them. It fails if a new name is taken.
    pub fn rename(
        &mut self,
        project: &Project,
        files: &[PathBuf],
        folders: &[PathBuf],
    ) -> anyhow::Result<()> {
        let is_cu = |path: &&Path| FileKind::of(path) == Some(FileKind::CudaSource);
        let chosen: BTreeSet<&Path> = files.iter().map(PathBuf::as_path).collect();
        let entries = folders.iter().flat_map(|folder| walk(folder).build().flatten());
        let mut all: BTreeSet<PathBuf> = entries.map(ignore::DirEntry::into_path).collect();
        all.extend(files.iter().cloned());
        let (mut renamed, mut staying): (BTreeSet<&Path>, BTreeSet<&Path>) =
            (all.iter().map(PathBuf::as_path))
                .filter(is_cu)
                .partition(|path| chosen.contains(path) && project.source(path).is_some());
        // A link among the ported files is built as they are, so it takes the new extension too.
        let among = common_folder(files.iter().filter_map(|path| path.parent()));
        let targets: BTreeSet<PathBuf> = renamed.iter().map(|path| real(path)).collect();
        renamed.extend(staying.extract_if(.., |path| {
            path.starts_with(&among) && !project.is_excluded(path) && targets.contains(&real(path))
        }));
        self.add_renames(&renamed)?;
        if renamed.is_empty() {
            return Ok(());
        }
        let sources = Sources::new(renamed, staying, links::links_in(folders));

        let changed = self.changes.iter().enumerate().map(|(at, change)| (change.path.clone(), at));
        let changed: BTreeMap<PathBuf, usize> = changed.collect();
        let is_link = |path: &Path| path.is_symlink() && !chosen.contains(path);
        for path in all.iter().filter(|path| may_name_sources(path) && !is_link(path)) {
            let ported = changed.get(path).map(|&at| decode(&self.changes[at].new)).transpose()?;
            let Ok(original) = project::read(path) else { continue };
            let (text, encoding) = ported.as_ref().unwrap_or(&original);
            let mend = |text: &str| sources.mend(project, path, text, chosen.contains(&**path));
            let mended = mend(text);
            if !mended.warnings.is_empty() {
                self.warn(project, path, [(&original.0, mend(&original.0)), (text, mend(text))]);
            }
            let new = apply(text, &mended.edits);
            match changed.get(path) {
                _ if mended.edits.is_empty() => {}
                Some(&at) => self.changes[at].new = encoding.encode(&new),
                None => self.changes.push(FileChange::new(path, Some(text), &new)?),
            }
        }
        Ok(())
    }

    fn add_renames(&mut self, paths: &BTreeSet<&Path>) -> anyhow::Result<()> {
        let mut taken = BTreeSet::new();
        for path in paths {
            let new = path.with_extension("hip");
            let is_free = new.symlink_metadata().is_err() && taken.insert(new.clone());
            is_free.then_some(()).with_context(|| {
                format!(
                    "cannot rename {}: {} already exists; nothing was changed",
                    path.display(),
                    new.display()
                )
            })?;
            self.renames.insert(path.to_path_buf(), new);
        }
        Ok(())
    }

    /// Takes the file before and after the port, which has the same warnings in other places.
    fn warn(&mut self, project: &Project, path: &Path, [old, new]: [(&String, Mended); 2]) {
        let (old_lines, new_lines) = (LineIndex::new(old.0), LineIndex::new(new.0));
        for ((span, message), (new_span, _)) in old.1.warnings.into_iter().zip(new.1.warnings) {
            let finding = Finding { rule: RENAMED_FILE.name, ..Finding::warning(span, message) };
            let source = project.source(path).unwrap_or_default();
            self.left.extend(project.reported(&source, vec![finding]).into_iter().map(|finding| {
                Left {
                    path: path.to_owned(),
                    old_line: old_lines.line_of(span.start) + 1,
                    new_line: new_lines.line_of(new_span.start) + 1,
                    finding,
                }
            }));
        }
    }
}

fn may_name_sources(path: &Path) -> bool {
    let is_script =
        path.extension().is_some_and(|it| ["py", "sh", "bzl"].iter().any(|one| it == *one));
    is_script || FileKind::of(path).is_some() || Kind::of(path).is_some()
}
