//! A project that keeps one source for both vendors: where its generated headers are, and which
//! findings they settle.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use crate::api::HipTarget;
use crate::compat::{self, Piece, WarpStrategy};
use crate::rules::{Finding, Fix, Need, STALE_HEADERS};
use crate::syntax::{FileKind, Source};
use crate::text::Edit;
use crate::translation::{self, FOLDER, NAMES, PRELUDE, Translation};

/// What the headers in one folder hold.
pub(crate) struct Generated<'a> {
    project: &'a Project,
    folder: &'a Path,
    headers: FxHashMap<String, Option<Arc<Source>>>,
    pieces: BTreeSet<Piece>,
    strategy: Option<WarpStrategy>,
}

impl Project {
    /// The nearest folder of generated headers above a file. A file that has one keeps its CUDA
    /// spelling, also while the folder is missing and a build file still needs it.
    pub fn single_source_folder(&self, file: &Path) -> Option<PathBuf> {
        let find = || self.find_single_source_folder(file);
        match file.parent().filter(|_| self.shared_graph().is_some()) {
            Some(folder) => {
                self.remembered().by_builds.translating_folders.get(folder.to_owned(), find)
            }
            None => find(),
        }
    }

    fn find_single_source_folder(&self, file: &Path) -> Option<PathBuf> {
        let mut folders = self.header_folders(file).map(|folder| folder.join(FOLDER));
        let existing =
            folders.find(|it| self.exists(&it.join(PRELUDE)) || self.exists(&it.join(NAMES)));
        existing.or_else(|| self.generated_named_above(file, FOLDER))
    }

    /// Unless the settings name a HIP, a single source stays with the one that its headers are for.
    /// So they come out the same on every machine, whatever hipcc it has.
    pub(super) fn for_hip_of_headers(mut self) -> Project {
        let folder = self.single_source_folder(&self.area.join(PRELUDE));
        let names = folder.and_then(|folder| self.source(&folder.join(NAMES)));
        if let Some(version) = names.and_then(|names| translation::version_in(names.text()))
            && self.config.hip_version.is_none()
            && version != self.hip_target.version()
        {
            self.hip_target = HipTarget::new(version);
        }
        self
    }

    /// The files that use the headers in this folder, or will once it is there.
    pub(crate) fn files_served_by(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let top = folder.parent().unwrap_or(folder);
        let all = self.source_paths();
        let has_nearer = |path: &Path| {
            let nearest = self.single_source_folder(path);
            nearest.is_some_and(|nearest| nearest != folder && nearest.starts_with(top))
        };
        let is_served = |path: &PathBuf| {
            path.starts_with(top)
                && FileKind::of(path).is_some()
                && !self.is_excluded(path)
                && !has_nearer(path)
        };
        all.into_iter().filter(is_served).collect()
    }

    /// Drops what the generated headers settle, and reports what they lack.
    pub(super) fn unsettled(&self, folder: &Path, findings: Vec<Finding>) -> Vec<Finding> {
        let mut generated = Generated::new(self, folder);
        let fixes = findings.iter().filter_map(Finding::safe_fix);
        let translated = fixes.filter(|fix| !fix.translations().is_empty());
        let translated: FxHashSet<Edit> = translated.flat_map(|fix| &fix.edits).cloned().collect();
        let kept = findings.into_iter().filter_map(|mut finding| {
            let Some(fix) = finding.fixes.iter_mut().find(|fix| fix.safe) else {
                return Some(finding);
            };
            // The findings that these edits belong to speak for them.
            let had_edits = !fix.edits.is_empty();
            fix.edits.retain(|edit| !translated.contains(edit));
            let is_translated = !fix.translations().is_empty();
            let needs_include = fix.needs.iter().any(|need| matches!(need, Need::Include(_)));
            if !is_translated && (!fix.edits.is_empty() || needs_include) {
                return Some(finding);
            }
            let is_settled = had_edits && !is_translated || generated.serves(fix);
            let fix = Fix { title: "Update the generated headers".to_owned(), ..fix.clone() };
            let message =
                format!("{}; the headers in `{FOLDER}` do not cover it yet", finding.message);
            let stale = Finding::warning(finding.span, message).with_fix(fix);
            (!is_settled).then_some(Finding { rule: STALE_HEADERS.name, ..stale })
        });
        kept.collect()
    }
}

impl<'a> Generated<'a> {
    pub fn new(project: &'a Project, folder: &'a Path) -> Generated<'a> {
        let header = project.source(&folder.join(compat::FILE_NAME)).unwrap_or_default();
        let (pieces, strategy) =
            (compat::pieces_in(header.text()), compat::strategy_in(header.text()));
        Generated { project, folder, headers: FxHashMap::default(), pieces, strategy }
    }

    fn serves(&mut self, fix: &Fix) -> bool {
        fix.translations().iter().all(|translation| self.has(translation))
            && fix.needs.iter().all(|need| match *need {
                Need::Compat(piece) => self.pieces.contains(&piece),
                Need::Warp(strategy) => self.strategy.is_none_or(|own| own == strategy),
                Need::Include(_) => true,
            })
    }

    pub fn has(&mut self, translation: &Translation) -> bool {
        let file = translation.file();
        if !self.headers.contains_key(file) {
            self.headers.insert(file.to_owned(), self.project.source(&self.folder.join(file)));
        }
        let header = self.headers[file].as_ref();
        header.is_some_and(|header| translation.is_in(header))
    }
}
