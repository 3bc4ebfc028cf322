//! What the compilers have made of a document so far, and how far each result can be trusted.

use std::path::PathBuf;
use std::sync::Arc;

use super::analyses::{Analyses, KernelHint};
use crate::compiled::Outcomes;
use crate::driver::{Comparison, Failure, Omissions};
use crate::listing::{Listing, Target};
use crate::lsp::kernels::{LaunchSite, Selector, Shape};
use crate::lsp::remedies::in_editor;
use crate::repair::Repairs;
use crate::syntax::Source;
use crate::toolchain::CompileError;

/// Cheap to clone, so a request takes a copy and holds no lock.
#[derive(Clone, Default)]
pub(in crate::lsp) struct Results {
    /// Why nothing is compiled, as a sentence for the user.
    pub(in crate::lsp) off: Option<&'static str>,
    /// Whether a job is on its way that has not yet said which targets there are.
    pub(in crate::lsp) starting: bool,
    /// Whether the document is a header that no file of the project includes.
    pub(super) is_lone_header: bool,
    /// The project's flags that may change the code, and that no compile gets.
    pub(in crate::lsp) dropped_flags: Vec<String>,
    /// Why the code was compiled without some of the project's flags.
    pub(in crate::lsp) flag_problems: Vec<String>,
    pub(in crate::lsp) targets: Vec<TargetResult>,
    /// What the two compilers see of the present text.
    pub(super) comparison: Option<Arc<Comparison>>,
    /// For the present text, once all its listings are there.
    pub(in crate::lsp) hints: Arc<[KernelHint]>,
}

#[derive(Clone)]
pub(in crate::lsp) struct TargetResult {
    pub(in crate::lsp) target: Target,
    /// False for a target that is compiled only because a listing of it is open.
    pub(in crate::lsp) selected: bool,
    pub(in crate::lsp) standing: Standing,
    /// The last compile that succeeded. It is stale unless `standing` is `Current`.
    pub(in crate::lsp) last: Option<Arc<Compiled>>,
    /// The resources of the present text, while its instructions are still to come.
    pub(in crate::lsp) early: Option<Arc<Compiled>>,
    /// One kernel of the present text, compiled alone, while the rest is still to come.
    pub(in crate::lsp) alone: Option<Arc<Compiled>>,
}

#[derive(Debug, Clone, PartialEq)]
pub(in crate::lsp) enum Standing {
    Current,
    Compiling,
    /// The inputs have changed, and the `compile` setting keeps the compiler from running.
    Waiting,
    Failed(Arc<Failure>),
}

/// A listing, and the text whose lines it names.
pub(in crate::lsp) struct Compiled {
    pub(in crate::lsp) listing: Listing,
    pub(in crate::lsp) source: Arc<Source>,
    pub(in crate::lsp) path: PathBuf,
    pub(in crate::lsp) launches: Arc<[LaunchSite]>,
    /// For a header: those of the file through which it was compiled.
    pub(in crate::lsp) includers_launches: Vec<LaunchSite>,
    /// The user's own, which win over those of the code.
    pub(in crate::lsp) given_launches: Vec<(Selector, Shape)>,
    /// The templates that were compiled with arguments of the user's.
    pub(in crate::lsp) instances: Vec<String>,
    pub(in crate::lsp) refused: super::plan::Refused,
    pub(in crate::lsp) omissions: Option<Omissions>,
    /// For a header that was compiled alone: the first error of the file that includes it.
    pub(in crate::lsp) includer_error: Option<String>,
    /// What a view adds to the name of a built file.
    pub(in crate::lsp) remark: Option<&'static str>,
    /// What hipcc needed besides the rules' fixes.
    pub(in crate::lsp) repairs: Repairs,
    pub(in crate::lsp) analyses: Analyses,
}

impl Compiled {
    /// The listing of a built file or of an assembly text.
    pub(in crate::lsp) fn without_source(listing: Listing) -> Compiled {
        Compiled {
            listing,
            source: Arc::default(),
            path: PathBuf::new(),
            launches: Arc::default(),
            includers_launches: Vec::new(),
            given_launches: Vec::new(),
            instances: Vec::new(),
            refused: Vec::new(),
            omissions: None,
            includer_error: None,
            remark: None,
            repairs: Repairs::default(),
            analyses: Analyses::default(),
        }
    }
}

impl Results {
    /// The targets that hovers, lenses and the status show.
    pub(in crate::lsp) fn selected(&self) -> impl Iterator<Item = &TargetResult> + Clone {
        self.targets.iter().filter(|result| result.selected)
    }

    pub(in crate::lsp) fn of(&self, target: &Target) -> Option<&TargetResult> {
        self.targets.iter().find(|result| result.target == *target)
    }

    /// What the compilers made of the present text, for the targets that are shown.
    pub(in crate::lsp) fn outcomes(&self) -> Outcomes<'_> {
        let mut outcomes = Outcomes { is_lone_header: self.is_lone_header, ..Outcomes::default() };
        outcomes.comparison = self.comparison.as_deref();
        outcomes.hints = self.hints.iter().map(|(_, hint)| hint).collect();
        for result in self.selected() {
            outcomes.listings.extend(result.current().map(|compiled| &compiled.listing));
            outcomes.repairs.extend(result.current().map(|compiled| &compiled.repairs));
            let omissions = result.current().and_then(|compiled| compiled.omissions.as_ref());
            outcomes.failures.extend(omissions.map(|it| (&result.target, &*it.failure)));
            if let Standing::Failed(failure) = &result.standing {
                outcomes.repairs.push(&failure.repairs);
                outcomes.failures.push((&result.target, failure));
            }
        }
        outcomes
    }

    /// Those that the compiles of the present text have found.
    pub(in crate::lsp) fn repairs(&self) -> Repairs {
        let mut all = Repairs::default();
        self.outcomes().repairs.into_iter().for_each(|repairs| all.extend(repairs.clone()));
        all
    }

    pub(super) fn outdate(&mut self) {
        (self.comparison, self.hints) = Default::default();
        for result in &mut self.targets {
            result.standing = Standing::Waiting;
            (result.early, result.alone) = (None, None);
        }
    }

    /// Says of each unfinished target whether a compiler is on its way.
    pub(super) fn expect(&mut self, compiles: bool) {
        self.starting = compiles && self.targets.is_empty();
        for result in self.targets.iter_mut().filter(|result| !result.is_finished()) {
            result.standing = if compiles { Standing::Compiling } else { Standing::Waiting };
        }
    }

    /// Makes these the targets, and keeps what is known of each.
    pub(super) fn retarget(&mut self, selected: &[Target], shown: &[Target]) {
        let mut targets: Vec<TargetResult> = Vec::new();
        for target in selected.iter().chain(shown) {
            if targets.iter().any(|result| result.target == *target) {
                continue;
            }
            let known = self.of(target);
            targets.push(TargetResult {
                target: target.clone(),
                selected: selected.contains(target),
                standing: known.map_or(Standing::Waiting, |known| known.standing.clone()),
                last: known.and_then(|known| known.last.clone()),
                early: None,
                alone: None,
            });
        }
        self.targets = targets;
    }
}

impl TargetResult {
    pub(in crate::lsp) fn current(&self) -> Option<&Arc<Compiled>> {
        self.last.as_ref().filter(|_| self.standing == Standing::Current)
    }

    /// The newest resources, and whether they are stale.
    pub(in crate::lsp) fn figures(&self) -> Option<(&Arc<Compiled>, bool)> {
        let fresh = self.current().or(self.early.as_ref());
        Some((fresh.or(self.last.as_ref())?, fresh.is_none()))
    }

    pub(in crate::lsp) fn error(&self) -> Option<&CompileError> {
        match &self.standing {
            Standing::Failed(failure) => Some(&failure.error),
            _ => None,
        }
    }

    /// Whether it has its outcome, or will have with nothing more being asked.
    pub(in crate::lsp) fn is_under_way_or_done(&self) -> bool {
        self.standing != Standing::Waiting
    }

    pub(super) fn is_finished(&self) -> bool {
        matches!(self.standing, Standing::Current | Standing::Failed(_))
    }
}

impl Standing {
    pub(in crate::lsp) const ALONE: &str = "compiled alone, while the whole file is compiling…";

    /// The words that every view uses. `has_code` says whether an earlier result is shown.
    pub(in crate::lsp) fn describe(&self, has_code: bool) -> String {
        let state = match self {
            Standing::Current => return "current".to_owned(),
            Standing::Compiling => "compiling…".to_owned(),
            Standing::Waiting if has_code => "not compiled since the last change".to_owned(),
            Standing::Waiting => "not compiled yet".to_owned(),
            Standing::Failed(failure) => match &failure.error {
                CompileError::Missing(missing) => in_editor(&missing.to_string()),
                error => in_editor(&format!("failed: {error}")),
            },
        };
        if has_code { format!("stale, {state}") } else { state }
    }
}
