//! The analyses of a listing's kernels. Each is made when it is first asked for, from what the
//! compilers have already said.
//!
//! The live registers of SASS take a run of nvdisasm, which no request waits for. It starts once the
//! listing has been published, and its result then replaces the first analysis.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use super::Compiled;
use crate::listing::{Analysed, Analysis, Hint, Isa, Kernel, Sources};
use crate::lsp::server::{Server, in_background};
use crate::project::{self, Project};
use crate::syntax::Source;
use crate::toolchain::{Cancel, Toolchains};
use crate::tuning;

#[derive(Default)]
pub(in crate::lsp) struct Analyses {
    /// One for each kernel and device function, in the listing's order.
    slots: OnceLock<Vec<Slot>>,
    /// It has the headers' buffers. Without it they are read from the disk.
    project: Weak<Project>,
    toolchains: OnceLock<Arc<Toolchains>>,
    /// How often analyses have been replaced.
    generation: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    first: OnceLock<Analysis>,
    counted: OnceLock<Analysis>,
    is_being_counted: AtomicBool,
}

/// A hint, and the symbol of the kernel that it is about.
pub(in crate::lsp) type KernelHint = (String, Hint);

impl Analyses {
    pub(super) fn of_project(project: &Arc<Project>, toolchains: &Arc<Toolchains>) -> Analyses {
        Analyses {
            project: Arc::downgrade(project),
            toolchains: toolchains.clone().into(),
            ..Analyses::default()
        }
    }

    /// For a listing whose kernels have all been analysed.
    pub(in crate::lsp) fn given(all: Vec<Analysis>) -> Analyses {
        let slot = |analysis: Analysis| Slot { counted: analysis.into(), ..Slot::default() };
        Analyses { slots: Vec::from_iter(all.into_iter().map(slot)).into(), ..Analyses::default() }
    }

    pub(in crate::lsp) fn generation(&self) -> usize {
        self.generation.load(Ordering::Acquire)
    }
}

impl Compiled {
    /// The files as they were compiled, as far as those are at hand.
    pub(in crate::lsp) fn sources(&self) -> Sources<'_> {
        Sources::new(|path| match self.analyses.project.upgrade() {
            _ if path == self.path => Some(self.source.clone()),
            Some(project) => project.source(path),
            None => Some(Arc::new(Source::new(project::read(path).ok()?.0))),
        })
    }

    /// `kernel` must be one of this listing's. It runs no program.
    pub(in crate::lsp) fn analysed<'a>(&'a self, kernel: &'a Kernel) -> Analysed<'a> {
        self.analysed_with(kernel, &self.sources())
    }

    /// The kernels and device functions that have code of the listing's own file.
    pub(in crate::lsp) fn own_code(&self) -> Vec<Analysed<'_>> {
        let sources = self.sources();
        self.own_kernels().map(|kernel| self.analysed_with(kernel, &sources)).collect()
    }

    /// Has nvdisasm count the live registers of those kernels that lack them. It blocks.
    pub(in crate::lsp) fn count_live(
        &self,
        kernels: &[&Kernel],
        toolchains: &Toolchains,
        cancel: &Cancel,
    ) {
        let kernels = Vec::from_iter(kernels.iter().copied().filter(|it| self.lacks_counts(it)));
        let analyses = tuning::analyse(&kernels, toolchains, &self.sources(), cancel);
        if !kernels.is_empty() && !cancel.is_cancelled() {
            kernels
                .iter()
                .zip(analyses)
                .for_each(|(kernel, it)| _ = self.slot(kernel).counted.set(it));
            self.analyses.generation.fetch_add(1, Ordering::Release);
        }
    }

    pub(super) fn own_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.listing
            .all()
            .filter(|kernel| kernel.instructions_at(&self.path, 0..=u32::MAX).next().is_some())
    }

    pub(super) fn lacks_counts(&self, kernel: &Kernel) -> bool {
        let slot = self.slot(kernel);
        kernel.target.isa() == Isa::Sass
            && !kernel.instructions.is_empty()
            && slot.counted.get().is_none()
            && slot.first.get().is_none_or(|first| first.pressure.is_none())
    }

    fn analysed_with<'a>(&'a self, kernel: &'a Kernel, sources: &Sources) -> Analysed<'a> {
        let (slot, toolchains) = (self.slot(kernel), self.analyses.toolchains.get());
        let first = || {
            let remarks = toolchains.and_then(|toolchains| toolchains.kept_remarks(kernel));
            Analysis::of(kernel, &remarks.unwrap_or_default(), sources)
        };
        Analysed {
            kernel,
            analysis: slot.counted.get().unwrap_or_else(|| slot.first.get_or_init(first)),
        }
    }

    fn slot(&self, kernel: &Kernel) -> &Slot {
        let slots = self
            .analyses
            .slots
            .get_or_init(|| self.listing.all().map(|_| Slot::default()).collect());
        let index = self.listing.all().position(|other| std::ptr::eq(other, kernel));
        &slots[index.expect("the kernel is one of the listing's")]
    }
}

/// Prepares the kernels that a view shows: their live registers are counted in the background, and the
/// views are refreshed then. `kernels` chooses them.
pub(in crate::lsp) fn count_for_view(
    server: &Arc<Server>,
    compiled: &Arc<Compiled>,
    kernels: impl Fn(&Compiled) -> Vec<&Kernel> + Send + Sync + 'static,
) {
    let (toolchains, is_trusted) = {
        let mut state = server.state();
        (state.toolchains(), state.is_trusted)
    };
    compiled.analyses.toolchains.get_or_init(|| toolchains.clone());
    let mut lacking = kernels(compiled);
    lacking.retain(|it| {
        compiled.lacks_counts(it)
            && !compiled.slot(it).is_being_counted.swap(true, Ordering::Relaxed)
    });
    if lacking.is_empty() || !is_trusted {
        return;
    }
    let (server, compiled) = (server.clone(), Arc::downgrade(compiled));
    server.runtime.clone().spawn(async move {
        let turn = server.limit.turn().await;
        // An edit may have replaced the listing while this waited.
        let compiled = compiled.upgrade()?;
        let count = move || {
            let _turn = turn;
            compiled.count_live(&kernels(&compiled), &toolchains, &Cancel::default());
        };
        in_background(count).await.ok()?;
        server.state().annotations_changed = true;
        server.publisher.notify_one();
        Some(())
    });
}

/// The hints for the kernels of one file, from its listings for all targets.
pub(super) fn hints(listings: &[Arc<Compiled>]) -> Vec<KernelHint> {
    let all = Vec::from_iter(listings.iter().flat_map(|compiled| compiled.own_code()));
    let Some(sources) = listings.first().map(|compiled| compiled.sources()) else {
        return Vec::new();
    };
    let of_kernel = |code: &Analysed| {
        Vec::from_iter(
            tuning::hints(*code, &all, &sources)
                .into_iter()
                .map(|it| (code.kernel.symbol.clone(), it)),
        )
    };
    all.iter().flat_map(of_kernel).collect()
}
