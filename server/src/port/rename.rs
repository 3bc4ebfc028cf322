//! `--rename`: `.cu` files become `.hip`, and what names them is mended.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::{FileChange, Left, Plan};
use crate::build_file::Kind;
use crate::build_file::rename::{Mention, mentions};
use crate::project::{self, Project, absolute, walk};
use crate::rules::Finding;
use crate::rules::build_files::RENAMED_FILE;
use crate::syntax::{FileKind, Source};
use crate::text::{Edit, LineIndex, Span, apply, decode};

/// The `.cu` files of a project, by whether they are renamed.
struct Sources<'a> {
    renamed: BTreeSet<&'a Path>,
    staying: BTreeSet<&'a Path>,
    renamed_names: BTreeSet<&'a OsStr>,
    staying_names: BTreeSet<&'a OsStr>,
}

#[derive(Default)]
struct Mended {
    edits: Vec<Edit>,
    warnings: Vec<(Span, &'static str)>,
}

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
        let (renamed, staying): (BTreeSet<&Path>, BTreeSet<&Path>) =
            (all.iter().map(PathBuf::as_path))
                .filter(is_cu)
                .partition(|path| chosen.contains(path) && project.source(path).is_some());
        self.add_renames(&renamed)?;
        let sources = Sources {
            renamed_names: renamed.iter().filter_map(|path| path.file_name()).collect(),
            staying_names: staying.iter().filter_map(|path| path.file_name()).collect(),
            renamed,
            staying,
        };
        if sources.renamed.is_empty() {
            return Ok(());
        }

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
                    "cannot rename {}: {} is taken; nothing was changed",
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

impl Sources<'_> {
    /// `is_chosen` says that the file is ported too.
    fn mend(&self, project: &Project, path: &Path, text: &str, is_chosen: bool) -> Mended {
        let found = mentions(text);
        let folder = path.parent().unwrap_or(path);
        let mut mended = match Kind::of(path) {
            Some(Kind::CMake | Kind::Make) => self.in_build_file(folder, &found, is_chosen),
            None if FileKind::of(path).is_some() => self.in_source(project, path, text),
            _ => {
                let named =
                    found.iter().filter(|it| self.is_meant(folder, it, is_chosen) != Some(false));
                let message = "this may name a file that is renamed to `.hip`";
                let is_near = is_chosen || self.renamed.iter().any(|it| it.starts_with(folder));
                let warnings = named.filter(|_| is_near).map(|mention| (mention.span, message));
                Mended { warnings: warnings.collect(), ..Mended::default() }
            }
        };
        if project.is_excluded(path) {
            let message =
                "this names a file that is renamed to `.hip`, and `exclude` keeps it as it is";
            mended.warnings.extend(mended.edits.drain(..).map(|edit| (edit.span, message)));
        }
        mended
    }

    fn in_build_file(&self, folder: &Path, found: &[Mention], is_chosen: bool) -> Mended {
        let has_any = |paths: &BTreeSet<&Path>| paths.iter().any(|path| path.starts_with(folder));
        let mut mended = Mended::default();
        for mention in found {
            let is_meant = self.is_meant(folder, mention, is_chosen);
            mended.edits.extend(is_meant.unwrap_or(is_chosen).then(|| mention.edit()));
            if is_meant.is_none()
                && has_any(&self.renamed)
                && (has_any(&self.staying) || !is_chosen)
            {
                let message = match is_chosen {
                    true => "this pattern now says `.hip`, and some `.cu` files keep their name",
                    false => "this pattern still says `.cu`, and some of those files are renamed",
                };
                mended.warnings.push((mention.span, message));
            }
        }
        mended
    }

    /// Whether a path is that of a renamed file; `None` for a pattern.
    fn is_meant(&self, folder: &Path, mention: &Mention, is_chosen: bool) -> Option<bool> {
        let written = Path::new(mention.path?.trim_start_matches('/'));
        let (path, name) = (absolute(&folder.join(written)), written.file_name()?);
        if path.exists() {
            return Some(self.renamed.contains(&*path));
        }
        // The path counts from some other folder, or the build makes the file.
        let is_near = |it: &&Path| it.ends_with(name) && (is_chosen || it.starts_with(folder));
        let is_renamed = self.renamed_names.contains(name) && self.renamed.iter().any(is_near);
        Some(
            is_renamed
                || is_chosen
                    && !self.staying_names.contains(name)
                    && mention.path?.starts_with(char::is_alphanumeric)
                    && !written.starts_with(".."),
        )
    }

    fn in_source(&self, project: &Project, path: &Path, text: &str) -> Mended {
        let mut mended = Mended::default();
        let ends = text.match_indices(['"', '>']).map(|(at, _)| at);
        let is_cu = |&at: &usize| {
            text.get(at.saturating_sub(3)..at).is_some_and(|it| it.eq_ignore_ascii_case(".cu"))
        };
        let ends: Vec<usize> = ends.filter(is_cu).collect();
        if ends.is_empty() {
            return mended;
        }
        let source = std::sync::Arc::new(Source::new(text.to_owned()));
        let file = project.file_with(path, &source);
        for end in ends {
            let span = Span::new(end - "cu".len(), end);
            let mut includes = source.includes().iter().zip(&file.included);
            if let Some((_, included)) = includes.find(|(include, _)| include.span.covers(span)) {
                let is_renamed = included.as_deref().is_some_and(|it| self.renamed.contains(it));
                mended.edits.extend(is_renamed.then(|| Edit::replace(span, "hip")));
            } else if source.token_at(span.start).is_some() {
                let name = text[..end].rsplit(['"', '/', '\\', ' ']).next().unwrap_or_default();
                let message = "this string may name a file that is renamed to `.hip`";
                mended.warnings.extend(
                    self.renamed_names.contains(OsStr::new(name)).then_some((span, message)),
                );
            }
        }
        mended
    }
}
