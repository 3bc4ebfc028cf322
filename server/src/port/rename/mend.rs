//! Finds the places in one file that name a renamed source.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::links::identity;
use crate::build_file::Kind;
use crate::build_file::rename::{Mention, mentions};
use crate::project::Project;
use crate::syntax::{FileKind, Source};
use crate::text::{Edit, Span};

/// The `.cu` files of a project, by whether they are renamed.
pub(super) struct Sources<'a> {
    renamed: BTreeSet<&'a Path>,
    staying: BTreeSet<&'a Path>,
    renamed_names: BTreeSet<&'a OsStr>,
    staying_names: BTreeSet<&'a OsStr>,
    /// The renamed files, whichever linked folder leads to them.
    identities: BTreeSet<PathBuf>,
    linked_folders: Vec<PathBuf>,
}

#[derive(Default)]
pub(super) struct Mended {
    pub edits: Vec<Edit>,
    pub warnings: Vec<(Span, &'static str)>,
}

impl<'a> Sources<'a> {
    pub fn new(
        renamed: BTreeSet<&'a Path>,
        staying: BTreeSet<&'a Path>,
        links: BTreeSet<PathBuf>,
    ) -> Sources<'a> {
        Sources {
            identities: renamed.iter().map(|path| identity(path)).collect(),
            linked_folders: links.into_iter().filter(|link| link.is_dir()).collect(),
            renamed_names: renamed.iter().filter_map(|path| path.file_name()).collect(),
            staying_names: staying.iter().filter_map(|path| path.file_name()).collect(),
            renamed,
            staying,
        }
    }

    /// `is_chosen` says that the file is ported too.
    pub fn mend(&self, project: &Project, path: &Path, text: &str, is_chosen: bool) -> Mended {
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
            let message = "this names a file that is renamed to `.hip`, and is not updated \
                because of `exclude` in cuhip.toml";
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
        let (path, name) = (folder.join(written), written.file_name()?);
        if path.exists() {
            return Some(self.identities.contains(&identity(&path)));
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

    /// The file that an include reaches through a linked folder, as `<lib/a.cu>` does where
    /// `include/lib` is a link to `src`.
    fn behind_link(&self, spelled: &str) -> Option<PathBuf> {
        self.linked_folders.iter().find_map(|link| {
            let mut paths = link.ancestors().skip(1).map(|above| above.join(spelled));
            paths.find(|path| path.starts_with(link) && path.is_file())
        })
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
            let include = includes.find(|(include, _)| include.span.covers(span));
            let included = include.and_then(|(include, found)| {
                let beside = path.with_file_name(&include.path);
                let beside = Some(beside).filter(|it| include.quoted && it.is_file());
                beside.or_else(|| found.clone()).or_else(|| self.behind_link(&include.path))
            });
            if let Some(included) = included {
                let is_renamed = self.identities.contains(&identity(&included));
                mended.edits.extend(is_renamed.then(|| Edit::replace(span, "hip")));
            } else if source.token_at(span.start).is_some() {
                let name =
                    text[..end].rsplit(['"', '<', '/', '\\', ' ']).next().unwrap_or_default();
                let message = match include {
                    Some(_) => "this include may name a file that is renamed to `.hip`",
                    None => "this string may name a file that is renamed to `.hip`",
                };
                mended.warnings.extend(
                    self.renamed_names.contains(OsStr::new(name)).then_some((span, message)),
                );
            }
        }
        mended
    }
}
