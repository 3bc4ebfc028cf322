//! Evaluates the tests around a place, and the includes that lead to its file.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cause::Known;
use super::scope::Definition;
use super::{Cause, Layer, Liveness, ProjectFacts, Reason, Scale, Scope};
use crate::semantic::File;
use crate::syntax::{Branch, Conditional, Directive, DirectiveKind, Logic, Run, evaluate};
use crate::unit::Vendor;

/// How many answers may wait for one another on the call stack. A longer chain goes on from a list.
const DEEPEST: usize = 24;

/// Brackets deeper than this in a test give an unknown value.
const DEEPEST_BRACKETS: usize = 16;

/// The level at which a conditional's tests of a scale act. `Some(None)` if they read its macros as
/// undefined, and `None` if that is unknown.
pub(super) type Levels<'e> = &'e dyn Fn(&File, &Conditional, Scale) -> Option<Option<i64>>;

/// What an evaluator takes as given, besides the sources.
#[derive(Clone, Copy)]
pub(super) enum Knowledge<'e> {
    Vendor(Vendor),
    /// AMD, the flags and the defaults of the build.
    Build(Levels<'e>),
    /// AMD, and that the build defines none of the project's own macros.
    Trial(Levels<'e>),
}

pub(super) struct Evaluator<'e> {
    pub scope: &'e Scope<'e>,
    pub project: &'e dyn ProjectFacts,
    pub layer: Option<&'e Layer>,
    pub knowledge: Knowledge<'e>,
    pub answers: &'e Answers,
}

/// What has been worked out with one kind of knowledge.
#[derive(Default)]
pub(super) struct Answers {
    /// An answer that is under way is empty, so a cycle gives an unknown value.
    all: RefCell<FxHashMap<Subject, Rc<[Known<i64>]>>>,
    depth: Cell<usize>,
    /// What lay too deep, and must be answered before the answers that are under way.
    deferred: Cell<Option<Subject>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    /// Whether each branch is taken, of the conditional in this file at this offset.
    Branches(usize, usize),
    /// Whether this file is included.
    File(usize),
    /// The value of the macro that is defined in this file at this offset.
    Body(usize, usize),
}

impl Evaluator<'_> {
    pub fn liveness(&self, file: usize, offset: usize) -> Liveness {
        self.liveness_under(file, offset, |_, _| true).and(self.of_file(file))
    }

    /// By those branches around the place that pass a test.
    pub fn liveness_under(
        &self,
        file: usize,
        offset: usize,
        counts: impl Fn(&Conditional, usize) -> bool,
    ) -> Liveness {
        let mut liveness = Liveness::Live(Cause::CONSTANT);
        for (conditional, index) in self.scope.source(file).branches_at(offset) {
            if counts(conditional, index) {
                let taken = self.answer(Subject::Branches(file, conditional.span.start), index);
                liveness = liveness.and(Liveness::under(taken));
            }
        }
        liveness
    }

    pub fn of_file(&self, file: usize) -> Liveness {
        match file {
            Scope::MAIN => Liveness::Live(Cause::CONSTANT),
            _ => Liveness::under(self.answer(Subject::File(file), 0)),
        }
    }

    pub fn value_of_macro(&self, definition: Definition) -> Known<i64> {
        self.answer(Subject::Body(definition.file, definition.offset), 0)
    }

    pub fn vendor(&self) -> Vendor {
        match self.knowledge {
            Knowledge::Vendor(vendor) => vendor,
            Knowledge::Build(_) | Knowledge::Trial(_) => Vendor::Amd,
        }
    }

    fn answer(&self, subject: Subject, index: usize) -> Known<i64> {
        let Answers { all, depth, deferred } = self.answers;
        let is_known = all.borrow().contains_key(&subject);
        match depth.get() {
            _ if is_known || deferred.get().is_some() => {}
            0 => {
                let mut pending = vec![subject];
                while let Some(&last) = pending.last() {
                    self.work_out(last);
                    match deferred.take() {
                        Some(deeper) => pending.push(deeper),
                        None => _ = pending.pop(),
                    }
                }
            }
            DEEPEST => deferred.set(Some(subject)),
            _ => {
                self.work_out(subject);
                if deferred.get().is_some() {
                    all.borrow_mut().remove(&subject);
                }
            }
        }
        all.borrow().get(&subject)?.get(index)?.clone()
    }

    /// The answer stays empty if it needs one that was deferred.
    fn work_out(&self, subject: Subject) {
        let Answers { all, depth, deferred } = self.answers;
        all.borrow_mut().insert(subject, Rc::default());
        depth.set(depth.get() + 1);
        let answer = match subject {
            Subject::Branches(file, start) => self.branches(file, start),
            Subject::File(file) => vec![self.inclusion(file).value()],
            Subject::Body(file, offset) => {
                let found = self.scope.macro_of(Definition { file, offset });
                let plain = found.filter(|found| found.parameters.is_none());
                vec![plain.and_then(|found| self.value(file, found.body, 0))]
            }
        };
        depth.set(depth.get() - 1);
        if deferred.get().is_none() {
            all.borrow_mut().insert(subject, answer.into());
        }
    }

    fn branches(&self, file: usize, start: usize) -> Vec<Known<i64>> {
        let conditional = self.scope.source(file).conditionals_around(start).next();
        let mut is_reached = Liveness::Live(Cause::CONSTANT);
        let taken = conditional.iter().flat_map(|found| &found.branches).map(|branch| {
            if is_reached.is_dead() {
                return is_reached.clone().value();
            }
            let holds = self.holds(file, branch);
            let taken = is_reached.clone().and(holds.clone());
            is_reached = is_reached.clone().and(holds.negated());
            taken.value()
        });
        taken.collect()
    }

    fn inclusion(&self, file: usize) -> Liveness {
        let mut liveness = None;
        for &(includer, offset) in self.scope.includers(file) {
            let own = self.liveness(includer, offset);
            if matches!(own, Liveness::Live(_)) {
                return own;
            }
            liveness = Some(liveness.map_or(own.clone(), |earlier: Liveness| earlier.or(own)));
        }
        liveness.unwrap_or(Liveness::Live(Cause::CONSTANT))
    }

    fn holds(&self, file: usize, branch: &Branch) -> Liveness {
        let Directive { kind, .. } = branch.directive;
        let test = branch.directive.operands(self.scope.source(file));
        let is_defined = || {
            let name = test.first()?;
            self.assumed(name.through(name)).or_else(|| {
                let (meaning, cause) = self.meaning(file, name)?;
                Some((meaning.is_defined()?.into(), cause))
            })
        };
        match kind {
            DirectiveKind::Else => Liveness::Live(Cause::CONSTANT),
            DirectiveKind::Ifdef => Liveness::under(is_defined()),
            DirectiveKind::Ifndef => Liveness::under(is_defined()).negated(),
            _ => Liveness::under(self.value(file, test, 0)),
        }
    }

    /// Each operand of `&&` and `||` is evaluated by itself, so that the cause is one that decides.
    fn value(&self, file: usize, expression: Run, depth: usize) -> Known<i64> {
        let holds = |part| Liveness::under(self.value(file, part, depth + 1));
        match Logic::of(expression) {
            _ if depth > DEEPEST_BRACKETS => None,
            Logic::Any(parts) => parts.into_iter().map(holds).reduce(Liveness::or)?.value(),
            Logic::All(parts) => parts.into_iter().map(holds).reduce(Liveness::and)?.value(),
            Logic::Not(part) => holds(part).negated().value(),
            Logic::Term(term) => self.assumed(term).or_else(|| self.value_of_term(file, term)),
        }
    }

    /// In `__CUDA_ARCH__ >= AMPERE` the constant is no switch, so the firmest cause counts.
    fn value_of_term(&self, file: usize, term: Run) -> Known<i64> {
        let cause = RefCell::new(Cause::CONSTANT);
        let value = evaluate(term, &|name| {
            let Some((meaning, own)) = self.meaning(file, name) else {
                return crate::syntax::Meaning::Unknown;
            };
            cause.replace_with(|cause| cause.clone().or(own));
            meaning
        })?;
        Some((value, cause.into_inner()))
    }

    fn assumed(&self, term: Run) -> Known<i64> {
        let holds = self.layer?.switches.holds(self.vendor(), term)?;
        Some((holds.into(), Cause::of(Reason::Vendor)))
    }
}
