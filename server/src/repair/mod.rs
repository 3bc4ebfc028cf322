//! Fixes that come from hipcc's errors: code that nvcc takes and clang does not.
//!
//! clang knows the types, so these are cheaper and surer to mend from its messages than from
//! tokens. A repair keeps what nvcc made of the code, so clang's "did you mean" is never one.
//! Nothing here runs a compiler: [`Trials`] learns from the next compile whether a repair stays.

mod kinds;
mod refusal;
mod trials;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use refusal::undefined_symbol;
use rustc_hash::FxHashSet;
pub(crate) use trials::{Trial, Trials};

use crate::diagnostic::Diagnostic;
use crate::rules::{Fix, Need};
use crate::syntax::Source;
use crate::text::{Edit, Span};

#[derive(Debug, Clone)]
pub(crate) struct Repair {
    /// The file that it edits, which need not be the error's.
    pub path: PathBuf,
    /// The version of that file that it is for.
    pub source: Arc<Source>,
    /// The code that it is about. A new error there is its fault.
    pub span: Span,
    pub fix: Fix,
    pub error: Diagnostic,
}

/// One fix may mend several errors, and then stands here once for each.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Repairs(Vec<Repair>);

impl Repairs {
    pub fn iter(&self) -> impl Iterator<Item = &Repair> {
        self.0.iter()
    }

    pub fn extend(&mut self, other: Repairs) {
        self.0.extend(other.0);
    }

    /// One for each fix.
    pub fn distinct(&self) -> impl Iterator<Item = &Repair> {
        let mut seen = FxHashSet::default();
        self.0.iter().filter(move |repair| seen.insert(repair.effect()))
    }

    /// There are none for another version of the file than the one that was compiled.
    pub fn fixes_for(&self, path: &Path, source: &Source) -> impl Iterator<Item = &Fix> {
        let own = self.distinct().filter(move |it| it.path == path && it.is_for(source));
        own.map(|repair| &repair.fix)
    }
}

impl Repair {
    pub fn is_for(&self, source: &Source) -> bool {
        std::ptr::eq(&*self.source, source) || self.source.text() == source.text()
    }

    fn does_same_as(&self, other: &Repair) -> bool {
        self.effect() == other.effect()
    }

    fn effect(&self) -> (&[Edit], &[Need], &Path) {
        (&self.fix.edits, &self.fix.needs, &self.path)
    }
}

impl PartialEq for Repair {
    fn eq(&self, other: &Repair) -> bool {
        self.does_same_as(other) && self.error.identity() == other.error.identity()
    }
}
