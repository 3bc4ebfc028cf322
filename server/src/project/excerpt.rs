//! Runs the rules on one function of a file, at a cost that follows the function and not the file.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::remembered::Memo;
use crate::compat::WarpStrategy;
use crate::rules::{self, Context, File, Finding, RuntimeSupplies};
use crate::semantic::configuration::{
    Cause, Choice, ChoiceKey, Configuration, ProjectFacts, Question, Scope, Setting,
};
use crate::syntax::Source;
use crate::text::Span;
use crate::unit::Vendor;

/// What one version of a file could see when it was checked.
#[derive(Debug)]
pub(crate) struct Sight {
    /// The file itself is the first.
    files: Vec<Arc<File>>,
    warp: WarpStrategy,
    /// For an identifier, the indices of the files that have it. Each key asks for the same hundreds.
    places: Memo<String, Vec<usize>>,
}

impl Sight {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.path)
    }

    fn places_with(&self, name: &str) -> Vec<usize> {
        let has_it = |&index: &usize| self.files[index].source.mentions(name);
        self.places.get_borrowed(name, || (0..self.files.len()).filter(has_it).collect())
    }
}

impl Project {
    pub(crate) fn sight(&self, file: &Arc<File>) -> Sight {
        let (visible, _) = self.visible_to(Vendor::Amd, file);
        let files = [file.clone()].into_iter().chain(visible.headers).chain(visible.inherited);
        Sight { files: files.collect(), warp: self.last_warp_strategy(), places: Memo::default() }
    }

    /// What the rules find in a part of a file, with an earlier version of the whole in sight for its
    /// macros and declarations. It reads nothing, and knows nothing of the build.
    ///
    /// These are not the file's findings. They only serve to tell whether an edit may change those.
    pub(crate) fn check_excerpt(&self, excerpt: &Arc<Source>, sight: &Sight) -> Vec<Finding> {
        let (path, included) = (sight.files[0].path.clone(), vec![None; excerpt.includes().len()]);
        let file = File { path, source: excerpt.clone(), included };
        let places_with = |name: &str| Some(sight.places_with(name));
        let scope = Scope::new(&file, sight.files.iter().map(Arc::as_ref)).with_index(&places_with);
        let findings = rules::check_function(&Context {
            file: &file,
            source: excerpt,
            headers: &[],
            inherited: &sight.files,
            places_with: &places_with,
            places_declaring: &places_with,
            configuration: Configuration::new(scope, &NoFacts, None).into(),
            runtime_supplies: &RuntimeSupplies::default(),
            target: &self.hip_target,
            gpus: &self.gpus,
            mappings: &self.config.mappings,
            is_for_torch: self.config.torch,
            warp: LazyCell::new(Box::new(|| sight.warp)),
            warp_code: Default::default(),
            memos: Default::default(),
        });
        self.reported(excerpt, findings)
    }
}

/// The project's answers may take long, and it must not remember any for a part of a file.
struct NoFacts;

impl ProjectFacts for NoFacts {
    fn setting(&self, _: &Path, _: &str) -> Setting {
        Setting::Unknown
    }

    fn is_guessed(&self, _: &File, _: &Path) -> bool {
        false
    }

    fn visible(&self, _: &File) -> Vec<Arc<File>> {
        Vec::new()
    }

    fn related(&self, _: &File) -> Vec<Arc<File>> {
        Vec::new()
    }

    fn obstacles(&self, _: &File) -> Arc<[Span]> {
        Arc::default()
    }

    fn exclusion(&self, _: &File, _: Question) -> Option<Cause> {
        None
    }

    fn remember(&self, _: &File, _: ChoiceKey, choose: &dyn Fn() -> Choice) -> Choice {
        choose()
    }

    fn is_translated(&self, _: &Path) -> bool {
        false
    }
}
