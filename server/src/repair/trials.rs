//! Decides which repairs stay. Each is on trial until the next compile has shown it to help.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::refusal::Refusal;
use super::{Repair, Repairs, kinds};
use crate::diagnostic::{Diagnostic, Location};
use crate::project::Project;
use crate::rules::Need;

/// After so many rounds nothing new is tried. Mending one error often uncovers the next.
const MOST_ROUNDS: usize = 12;

#[derive(Default)]
pub(crate) struct Trials {
    /// Those that have stood the trial come first.
    repairs: Repairs,
    kept: usize,
    withdrawn: Vec<Repair>,
    known_errors: FxHashSet<(String, Option<Location>)>,
    /// The main files that compiled the last time.
    passed: FxHashSet<PathBuf>,
    rounds: usize,
}

/// A compile with all the present repairs.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    /// The file that was compiled, then the project's headers that it reaches.
    pub files: &'a [PathBuf],
    pub errors: &'a [Diagnostic],
}

impl Trials {
    pub fn repairs(&self) -> &Repairs {
        &self.repairs
    }

    pub fn into_repairs(self) -> Repairs {
        self.repairs
    }

    /// Withdraws the repairs that did not help, and adds new ones. It gives the files whose repairs
    /// have changed: all that includes one must be compiled again, and be among the next `trials`.
    pub fn advance(&mut self, project: &Project, trials: &[Trial]) -> BTreeSet<PathBuf> {
        let tried = self.repairs.0.split_off(self.kept);
        let refusals = Vec::from_iter(trials.iter().flat_map(|&Trial { files, errors }| {
            errors.iter().map(move |error| Refusal { project, error, files })
        }));
        let proposals = Vec::from_iter(refusals.iter().map(kinds::repairs_of));
        let is_new = |it: &Refusal| !self.known_errors.contains(&key(it.error));
        let new_obstacles = refusals.iter().zip(&proposals);
        let new_obstacles = new_obstacles.filter(|(it, repairs)| repairs.is_empty() && is_new(it));
        let new_obstacles = Vec::from_iter(new_obstacles.map(|(refusal, _)| refusal));

        let is_harmful = |repair: &Repair| {
            let own = new_obstacles.iter().filter(|it| it.files.contains(&repair.path));
            own.into_iter().any(|it| self.passed.contains(&it.files[0]) || is_caused_by(repair, it))
        };
        let is_futile = |repair: &Repair| {
            refusals.iter().any(|it| it.error.identity() == repair.error.identity())
        };
        let (failed, helpful): (Vec<_>, Vec<_>) =
            tried.into_iter().partition(|repair| is_futile(repair) || is_harmful(repair));
        self.repairs.0.extend(helpful);
        self.kept = self.repairs.0.len();
        let is_made = |repair: &Repair| self.repairs.iter().any(|it| it.does_same_as(repair));
        let undone = failed.iter().filter(|repair| !is_made(repair));
        let mut changed = BTreeSet::from_iter(undone.map(|repair| repair.path.clone()));
        self.withdrawn.extend(failed);

        self.rounds += 1;
        for candidates in proposals.into_iter().filter(|_| self.rounds <= MOST_ROUNDS) {
            let (kept, on_trial) = self.repairs.0.split_at(self.kept);
            let is_spent =
                |it: &Repair| kept.iter().chain(&self.withdrawn).any(|old| old.does_same_as(it));
            let untried = candidates.into_iter().find(|candidate| !is_spent(candidate));
            if let Some(repair) = untried.filter(|repair| !on_trial.contains(repair)) {
                changed.insert(repair.path.clone());
                self.repairs.0.push(repair);
            }
        }
        self.known_errors.extend(refusals.iter().map(|refusal| key(refusal.error)));
        self.passed
            .extend(trials.iter().filter(|it| it.errors.is_empty()).map(|it| it.files[0].clone()));
        changed
    }
}

fn key(error: &Diagnostic) -> (String, Option<Location>) {
    let (text, location) = error.identity();
    (text.to_owned(), location.cloned())
}

/// Whether the error or a note on it points at the repaired code, or is about its header. An error
/// elsewhere was only hidden by the one that is mended.
fn is_caused_by(repair: &Repair, refusal: &Refusal) -> bool {
    let line_of = |offset| repair.source.lines().line_of(offset) as u32 + 1;
    let lines = line_of(repair.span.start)..=line_of(repair.span.end);
    let error = refusal.error;
    let notes = error.notes.iter().filter(|note| !note.text.starts_with("in instantiation"));
    let mut places = notes.chain([error]).filter_map(|said| said.location.as_ref());
    let is_missing =
        |need: &Need| matches!(need, Need::Include(header) if refusal.name() == *header);
    let has_edits = !repair.fix.edits.is_empty();
    has_edits && places.any(|place| place.path == repair.path && lines.contains(&place.line))
        || repair.fix.needs.iter().any(is_missing)
}
