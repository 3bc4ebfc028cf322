//! What a macro means where a test names it: by the vendor, by its definitions, or by the build.

use super::cause::Known;
use super::evaluator::{Evaluator, Knowledge};
use super::scope::Definition;
use super::{Cause, Liveness, Reason, Scale, Scope, Setting};
use crate::api;
use crate::syntax::{
    Conditional, FileKind, Meaning, Token, asks_for_either, is_hip_macro, is_nvidia_macro,
    meaning_for,
};
use crate::text::Span;
use crate::unit::Vendor;

/// A macro with more definitions than this that may apply has an unknown value.
const MOST_DEFINITIONS: usize = 64;

impl Evaluator<'_> {
    pub(super) fn meaning(&self, file: usize, name: Token) -> Known<Meaning> {
        let text = name.text();
        let known = if is_nvidia_macro(text) || Scale::Version.has(text) {
            self.of_nvidia_macro(file, name)
        } else if is_hip_macro(text) {
            self.of_hip_macro(name)
        } else if self.layer.is_some_and(|layer| layer.switches.is_off(self.vendor(), text)) {
            Some((Meaning::Undefined, Cause::of(Reason::Vendor)))
        } else {
            self.by_definitions(file, name, |dead| self.before_definitions(file, name, dead))
        };
        known.filter(|(meaning, _)| *meaning != Meaning::Unknown)
    }

    fn of_hip_macro(&self, name: Token) -> Known<Meaning> {
        let asks_for_vendor = self.layer.is_some()
            || name.source().is_guarded_from(Vendor::Nvidia, name.span().start);
        // A lone test of `__HIPCC__` asks for a GPU compiler, and a host compiler may read it too.
        let is_gpu_source =
            || matches!(self.scope.main().kind(), Some(FileKind::CudaSource | FileKind::HipSource));
        let is_settled = asks_for_vendor || self.vendor() == Vendor::Amd && is_gpu_source();
        (is_settled && !asks_for_either(name))
            .then(|| (meaning_for(name.text(), self.vendor()), Cause::of(Reason::Vendor)))
    }

    fn of_nvidia_macro(&self, file: usize, name: Token) -> Known<Meaning> {
        if self.vendor() == Vendor::Nvidia || asks_for_either(name) {
            return None;
        }
        let undefined = |reason| Some((Meaning::Undefined, Cause::of(reason)));
        let definitions = self.scope.definitions(name.text());
        let is_own = |it: &Definition| self.scope.source(it.file).is_unconditional(it.offset);
        if self.layer.is_some() {
            // A layer may give the macro a value, and no port changes the tests.
            let (meaning, _) = self.by_definitions(file, name, |_| undefined(Reason::Vendor))?;
            return Some((meaning, Cause::of(Reason::Vendor)));
        } else if definitions.iter().take(MOST_DEFINITIONS).any(is_own) {
            return self.by_definitions(file, name, |_| None);
        } else if name.source().is_guarded_from(Vendor::Amd, name.span().start) {
            return undefined(Reason::Vendor);
        }
        let (Knowledge::Build(levels) | Knowledge::Trial(levels)) = self.knowledge else {
            return None;
        };
        let Some(conditional) = name.conditional_tested() else {
            // A port does not change a macro's body.
            return undefined(Reason::Level);
        };
        let scale = Scale::of(name, conditional)?;
        let level = levels(self.scope.file(file), conditional, scale)?;
        Some((scale.meaning(name.text(), level), Cause::of(Reason::Level)))
    }

    /// All definitions that may be in force must agree. `otherwise` says what holds if none is sure
    /// to have been read, and is told why the others are dead.
    fn by_definitions(
        &self,
        file: usize,
        name: Token,
        otherwise: impl FnOnce(Option<Cause>) -> Known<Meaning>,
    ) -> Known<Meaning> {
        let offset = name.span().start;
        let all = self.scope.definitions(name.text());
        let place = |file, offset| all.partition_point(|it| *it < Definition { file, offset });
        let (first, next, end) = (place(file, 0), place(file, offset), place(file + 1, 0));
        let earlier = all[first..next].iter().rev();
        let (mut found, mut dead) = (Vec::new(), None);
        let (mut is_certain, mut is_certain_here) = (false, false);
        for (count, &definition) in
            all[..first].iter().chain(&all[end..]).chain(earlier).enumerate()
        {
            if is_certain_here {
                break;
            } else if count == MOST_DEFINITIONS || self.is_in_doubt(definition) {
                return None;
            }
            // The branches that hold the test too are taken whenever it is read.
            let is_apart = |conditional: &Conditional, index: usize| {
                definition.file != file || !conditional.branches[index].body.contains(offset)
            };
            let mut liveness = self.liveness_under(definition.file, definition.offset, is_apart);
            if definition.file != file {
                liveness = liveness.and(self.of_file(definition.file));
            }
            match liveness {
                Liveness::Dead(cause) => {
                    dead = Some(dead.map_or(cause.clone(), |others: Cause| others.and(cause)));
                }
                Liveness::Unknown => found.push(self.defined_by(definition, Cause::CONSTANT)),
                Liveness::Live(cause) => {
                    is_certain_here = definition.file == file;
                    is_certain |= is_certain_here || self.scope.is_before(definition, file, offset);
                    found.push(self.defined_by(definition, cause));
                }
            }
        }
        if !is_certain {
            let (meaning, cause) = otherwise(dead)?;
            if found.is_empty() {
                return Some((meaning, naming(name, meaning, cause)));
            }
            found.push((meaning, cause));
        }
        let (meaning, cause) = found
            .into_iter()
            .reduce(|one, other| (common_to(one.0, other.0), one.1.and(other.1)))?;
        let cause = match cause.reason {
            Reason::Constant => Cause::switch(format!("the sources {}", setting(name, meaning))),
            _ => naming(name, meaning, cause),
        };
        Some((meaning, cause))
    }

    /// Whether the build may read another header in its place, or take the definition back.
    fn is_in_doubt(&self, definition: Definition) -> bool {
        let header = self.scope.file(definition.file);
        let is_guessed = || {
            let mut includers = self.scope.includers(definition.file).iter();
            includers.any(|&(file, _)| self.project.is_guessed(self.scope.file(file), &header.path))
        };
        matches!(self.knowledge, Knowledge::Build(_))
            && (header.source.mentions("pop_macro")
                || definition.file != Scope::MAIN && is_guessed())
    }

    fn defined_by(&self, definition: Definition, cause: Cause) -> (Meaning, Cause) {
        if self.scope.macro_of(definition).is_none() {
            return (Meaning::Undefined, cause);
        }
        match self.value_of_macro(definition) {
            Some((value, own)) => (Meaning::Value(value), cause.or(own)),
            None => (Meaning::Defined, cause),
        }
    }

    /// What a macro means that no definition in the sources has reached.
    ///
    /// Any name may come from the command line or from a system header. So only a name that the
    /// sources define themselves is taken to be undefined, and only if nothing else may define it.
    fn before_definitions(&self, file: usize, name: Token, dead: Option<Cause>) -> Known<Meaning> {
        let text = name.text();
        let default = name.conditional_tested().filter(|found| gives_default(found, name));
        let is_foreign = text.starts_with('_') || api::by_cuda(text).is_some();
        let is_own = !is_foreign && (dead.is_some() || default.is_some());
        match self.knowledge {
            Knowledge::Trial(_) => {
                return is_own.then(|| (Meaning::Undefined, dead.unwrap_or(Cause::CONSTANT)));
            }
            Knowledge::Vendor(_) if dead.as_ref()?.reason != Reason::Vendor => return None,
            Knowledge::Vendor(_) | Knowledge::Build(_) => {}
        }
        let is_certain = match self.project.setting(&self.scope.main().path, text) {
            Setting::Given(meaning, clause) => return Some((meaning, Cause::switch(clause))),
            Setting::Unknown => return None,
            Setting::Absent { is_certain } => is_certain,
        };
        let cause = match dead {
            _ if !is_own => return None,
            Some(cause) => Some(cause).filter(|cause| is_certain || cause.reason >= Reason::Level),
            None => {
                // A default that other tests work out is seldom meant to be given from outside.
                let source = self.scope.source(file);
                let is_computed = default.zip(source.macros_named(text).next()).is_some_and(
                    |(default, first)| {
                        let mut around = source.conditionals_around(first.name.span().start);
                        around.next().is_some_and(|inner| inner.span.start > default.span.start)
                    },
                );
                (is_certain || is_computed)
                    .then(|| Cause::switch(format!("`{text}` has its default")))
            }
        };
        cause.filter(|_| !self.may_come_from_includer(text)).map(|it| (Meaning::Undefined, it))
    }

    fn may_come_from_includer(&self, name: &str) -> bool {
        let main = self.scope.main();
        main.kind().is_some_and(FileKind::is_header)
            && self.project.related(main).iter().any(|other| {
                other.source.macros_named(name).next().is_some()
                    && self.scope.files().all(|seen| seen.path != other.path)
            })
    }
}

/// Whether the conditional is the `#ifndef X` around a `#define X`.
fn gives_default(conditional: &Conditional, name: Token) -> bool {
    let inside = Span::new(name.span().end, conditional.span.end);
    name.source().occurrences_in(name.text(), inside).any(|it| it.previous_text() == "define")
}

fn common_to(one: Meaning, other: Meaning) -> Meaning {
    match (one.is_defined(), other.is_defined()) {
        _ if one == other => one,
        (Some(true), Some(true)) => Meaning::Defined,
        _ => Meaning::Unknown,
    }
}

/// A switch keeps its own name, since that is what a user can change. Otherwise the macro is named.
fn naming(name: Token, meaning: Meaning, cause: Cause) -> Cause {
    let clause = match (cause.reason, meaning) {
        (Reason::Switch, _) => return cause,
        (Reason::Constant, _) => format!("`{}` is defined only in dead code", name.text()),
        (Reason::Vendor, Meaning::Undefined) => {
            format!("`{}` is defined for NVIDIA only", name.text())
        }
        (Reason::Vendor, _) => format!("a test of the vendor sets `{}`", name.text()),
        (Reason::Level, _) => format!("a test of NVIDIA's own macros decides `{}`", name.text()),
    };
    Cause { reason: cause.reason.max(Reason::Switch), switch: Some(clause.into()) }
}

fn setting(name: Token, meaning: Meaning) -> String {
    match meaning {
        Meaning::Value(value) => format!("define `{}` as {value}", name.text()),
        Meaning::Undefined => format!("undefine `{}`", name.text()),
        Meaning::Defined | Meaning::Unknown => format!("define `{}`", name.text()),
    }
}
