//! What a view shows: some kernels, for one target, from a source or a built file that is
//! followed, or from code that stays as it is.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::on_disk::{Built, Subject};
use crate::listing::{Kernel, Target};
use crate::lsp::documents::DocumentKey;
use crate::lsp::kernels::{NameParts, Selector};
use crate::lsp::scheduler::{Compiled, Standing};
use crate::lsp::server::Server;
use crate::lsp::state::State;
use crate::toolchain::Cancel;

#[derive(Clone, Hash)]
pub(in crate::lsp) struct Side {
    pub(in crate::lsp) origin: Origin,
    pub(in crate::lsp) selector: Selector,
    /// One of the selector's kernels, by its demangled name.
    pub(in crate::lsp) instance: Option<String>,
    pub(in crate::lsp) target: Target,
}

#[derive(Clone, Hash)]
pub(in crate::lsp) enum Origin {
    Followed(DocumentKey),
    Built(Built),
    Fixed(Arc<Fixed>),
}

/// Code that no edit changes: pinned, as saved, or from a text of assembly.
pub(in crate::lsp) struct Fixed {
    /// It tells views apart, also from those of an earlier server.
    made: SystemTime,
    pub(super) label: String,
    /// Empty while it is being compiled.
    outcome: OnceLock<Result<Arc<Compiled>, String>>,
    pub(in crate::lsp) cancel: Cancel,
}

/// What a side has to show now.
pub(in crate::lsp) struct SideState {
    pub(in crate::lsp) compiled: Option<Arc<Compiled>>,
    /// Where it comes from and how far it can be trusted: "a.cu, current".
    pub(super) words: String,
    /// Whether the lines that it names are those of the buffer.
    pub(in crate::lsp) is_current: bool,
}

impl Side {
    pub(in crate::lsp) fn follows(&self) -> Option<&DocumentKey> {
        match &self.origin {
            Origin::Followed(key) => Some(key),
            _ => None,
        }
    }

    pub(in crate::lsp) fn built_file(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Built(built) => Some(&built.file),
            _ => None,
        }
    }

    /// The file that it follows while no buffer stands for that.
    pub(super) fn subject(&self) -> Option<Subject> {
        match &self.origin {
            Origin::Followed(key) => Some(Subject::Source(key.file()?.to_owned())),
            Origin::Built(built) => Some(Subject::Built(built.clone())),
            Origin::Fixed(_) => None,
        }
    }

    pub(in crate::lsp) fn name(&self) -> &str {
        let instance = self.instance.as_deref().map(|name| NameParts::of(name).without_parameters);
        instance.unwrap_or(self.selector.label())
    }

    /// An instance is still itself after its parameters have changed, and on a target whose
    /// demangled names differ in them.
    pub(in crate::lsp) fn kernels<'a>(&self, compiled: &'a Compiled) -> Vec<&'a Kernel> {
        let mut kernels = self.selector.find(compiled);
        let Some(instance) = &self.instance else { return kernels };
        if kernels.iter().any(|kernel| kernel.name == *instance) {
            kernels.retain(|kernel| kernel.name == *instance);
        } else if kernels.len() > 1 {
            kernels.retain(|kernel| NameParts::of(&kernel.name).without_parameters == self.name());
        }
        kernels
    }

    pub(in crate::lsp) fn state(&self, state: &State) -> SideState {
        let (compiled, words, is_current) = match &self.origin {
            Origin::Fixed(fixed) => match fixed.outcome.get() {
                Some(Ok(compiled)) => (Some(compiled.clone()), fixed.label.clone(), true),
                Some(Err(cause)) => (None, format!("{}, failed: {cause}", fixed.label), false),
                None => (None, format!("{}, compiling…", fixed.label), false),
            },
            Origin::Followed(key) if state.sources.contains_key(key) => {
                let (document, results) = (&state.sources[key], &state.sources[key].build.results);
                let result = results.of(&self.target);
                let of_file = || state.views.on_disk.code(self.subject()?, &self.target);
                let compiled = result.and_then(|result| result.last.clone()).or_else(of_file);
                let standing = result.map_or(&Standing::Compiling, |result| &result.standing);
                let words =
                    results.off.map_or_else(|| standing.describe(compiled.is_some()), From::from);
                let symbols = |code| Vec::from_iter(self.kernels(code).iter().map(|it| &it.symbol));
                let alone = result.and_then(|result| result.alone.as_ref()).filter(|alone| {
                    compiled.as_ref().is_some_and(|last| symbols(last) == symbols(alone))
                });
                match alone {
                    Some(alone) => (
                        Some(alone.clone()),
                        format!("{}, {}", document.name(), Standing::ALONE),
                        true,
                    ),
                    None => (
                        compiled,
                        format!("{}, {words}", document.name()),
                        *standing == Standing::Current,
                    ),
                }
            }
            _ => match self.subject() {
                Some(subject) => return state.views.on_disk.state(subject, &self.target),
                None => (None, "stale, as its source has been closed".to_owned(), false),
            },
        };
        SideState { compiled, words, is_current }
    }
}

impl Fixed {
    /// Code that is still to be compiled.
    pub(in crate::lsp) fn awaited(label: impl Into<String>) -> Arc<Fixed> {
        let (outcome, cancel) = Default::default();
        Arc::new(Fixed { made: SystemTime::now(), label: label.into(), outcome, cancel })
    }

    pub(super) fn code(&self) -> Option<&Arc<Compiled>> {
        self.outcome.get()?.as_ref().ok()
    }

    /// Takes its code from some work in the background, and has its views refreshed then.
    pub(in crate::lsp) fn fill(
        self: &Arc<Fixed>,
        server: &Arc<Server>,
        work: impl Future<Output = Result<Arc<Compiled>, String>> + Send + 'static,
    ) {
        // The task must not keep it alive, since dropping it is what cancels the work.
        let (receiver, server) = (Arc::downgrade(self), server.clone());
        tokio::spawn(async move {
            let outcome = work.await;
            if let Some(fixed) = receiver.upgrade() {
                fixed.outcome.get_or_init(|| outcome);
                server.publisher.notify_one();
            }
        });
    }

    pub(in crate::lsp) fn of(label: impl Into<String>, compiled: Arc<Compiled>) -> Arc<Fixed> {
        let fixed = Fixed::awaited(label);
        fixed.outcome.get_or_init(|| Ok(compiled));
        fixed
    }
}

impl Hash for Fixed {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.made, &self.label).hash(hasher);
    }
}

impl Drop for Fixed {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl PartialEq for SideState {
    fn eq(&self, other: &SideState) -> bool {
        let identity = |state: &SideState| state.compiled.as_ref().map(Arc::as_ptr);
        identity(self) == identity(other) && self.words == other.words
    }
}
