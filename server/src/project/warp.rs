//! Chooses the one warp strategy of a project.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Project, disk};
use crate::compat::{self, WarpStrategy};
use crate::rules::warp::{self, Evidence};
use crate::rules::{self, File};
use crate::syntax::Space;

/// What the files on disk show, up to the first two that assume 32 lanes: one of the two may be
/// the file that is being edited.
#[derive(Debug, Default)]
pub(super) struct Survey {
    assuming_32: Vec<PathBuf>,
    uses_warp_size: bool,
}

impl Survey {
    fn add(&mut self, path: &Path, evidence: Evidence) {
        self.uses_warp_size |= evidence.uses_warp_size;
        self.assuming_32.extend(evidence.assumes_32.then(|| path.to_owned()));
    }

    fn is_settled(&self) -> bool {
        self.assuming_32.len() >= 2
    }
}

impl Project {
    /// The strategy that the settings or an existing compatibility header have fixed.
    pub fn fixed_warp_strategy(&self, file: &Path) -> Option<WarpStrategy> {
        self.config
            .warp
            .strategy()
            .or_else(|| compat::strategy_in(self.source(&self.compat_header(file))?.text()))
    }

    /// Unless it is fixed: native only where the code is written in terms of `warpSize`, and shows
    /// no sign of assuming 32.
    pub(crate) fn warp_strategy(&self, file: &File) -> WarpStrategy {
        let strategy = self.choose_warp_strategy(file);
        self.state().last_warp_strategy = Some(strategy);
        strategy
    }

    /// The one that a file was last given, which costs no survey. A project has one, as a rule.
    pub(super) fn last_warp_strategy(&self) -> WarpStrategy {
        let last = self.state().last_warp_strategy;
        last.or(self.config.warp.strategy()).unwrap_or(WarpStrategy::Lanes32)
    }

    fn choose_warp_strategy(&self, file: &File) -> WarpStrategy {
        if let Some(fixed) = self.fixed_warp_strategy(&file.path) {
            return fixed;
        }
        let here = self.warp_evidence(file);
        if here.assumes_32 {
            return WarpStrategy::Lanes32;
        }
        let cell = self.state().warp_of_area.clone();
        let survey = cell.get_or_init(|| self.survey());
        let is_native = (here.uses_warp_size || survey.uses_warp_size)
            && survey.assuming_32.iter().all(|path| *path == file.path);
        if is_native { WarpStrategy::Native } else { WarpStrategy::Lanes32 }
    }

    /// Code with no word of warps can still count on 32 lanes, where it calls code that has some.
    fn survey(&self) -> Survey {
        let index = self.index();
        let on_disk = index.files_in(&self.area).iter().filter(|path| !self.is_excluded(path));
        let signs = Vec::from_iter(warp::signs().chain(rules::SIGNS_OF_32_LANES.iter().copied()));
        let unsaved = self
            .buffer_paths()
            .into_iter()
            .filter(|path| path.starts_with(&self.area) && !index.contains(path));
        let with_signs =
            on_disk.clone().filter(|path| may_have(path, &signs)).cloned().chain(unsaved);

        let (mut survey, mut surveyed) = (Survey::default(), Vec::new());
        for file in with_signs.filter_map(|path| self.file(&path)) {
            survey.add(&file.path, self.warp_evidence(&file));
            if survey.is_settled() {
                return survey;
            }
            surveyed.push(file);
        }
        let mut seen: FxHashSet<PathBuf> = surveyed.iter().map(|file| file.path.clone()).collect();
        let mut pending = surveyed.clone();
        while let Some(file) = pending.pop().filter(|_| !survey.is_settled()) {
            for includer in
                self.direct_includers(&file.path).filter(|it| seen.insert(it.path.clone()))
            {
                survey.add(&includer.path, self.warp_evidence(&includer));
                pending.push(includer);
            }
        }

        // The callers of a function in another translation unit do not see its body.
        if survey.uses_warp_size && !survey.is_settled() {
            let units =
                surveyed.iter().filter(|file| file.kind().is_some_and(|kind| !kind.is_header()));
            let functions = units.flat_map(|file| file.source.functions());
            let on_gpu = functions.filter(|it| it.space != Space::Host && it.body.is_some());
            let names = Vec::from_iter(on_gpu.map(|function| &*function.name));
            let others =
                on_disk.filter(|path| !seen.contains(*path) && may_have(path, &["31", "32"]));
            let callers = others.filter(|path| {
                self.source(path).is_some_and(|it| warp::calls_beside_32(&it, &names))
            });
            survey.assuming_32.extend(callers.take(2).cloned());
        }
        survey
    }

    fn warp_evidence(&self, file: &File) -> Evidence {
        self.with_context(
            file,
            || WarpStrategy::Native,
            |context| match rules::counts_on_32_lanes(context) {
                true => Evidence { uses_warp_size: false, assumes_32: true },
                false => warp::evidence(context),
            },
        )
    }
}

/// A NUL is a sign of UTF-16, in which a search for bytes finds nothing.
fn may_have(path: &Path, words: &[&str]) -> bool {
    let bytes = disk::read_bytes(path).unwrap_or_default();
    words.iter().chain(&["\0"]).any(|word| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
}
