//! The compiles of a sweep. They take their turns among the documents' own.

use std::sync::{Arc, OnceLock};

use super::{Analyses, Compiled, Inputs};
use crate::listing::Target;
use crate::lsp::kernels::launch_sites;
use crate::lsp::progress::Meter;
use crate::lsp::server::Server;
use crate::toolchain::{CompileError, Flags};
use crate::tuning::sweep::{Knob, Measured, Sweep, Variant};

/// A sweep's results so far.
pub(in crate::lsp) struct SweepResults {
    pub(in crate::lsp) names: Vec<String>,
    pub(in crate::lsp) targets: Vec<Target>,
    pub(in crate::lsp) rows: Vec<SweepRow>,
}

pub(in crate::lsp) struct SweepRow {
    pub(in crate::lsp) values: Vec<String>,
    /// One for each target.
    pub(in crate::lsp) outcomes: Vec<OnceLock<Result<Arc<Compiled>, CompileError>>>,
}

/// A sweep that is ready to run.
pub(in crate::lsp) struct SweepJob {
    pub(in crate::lsp) results: Arc<SweepResults>,
    sweep: Sweep,
    variants: Vec<Variant>,
    inputs: Inputs,
}

impl SweepJob {
    /// It blocks.
    pub(in crate::lsp) fn new(
        inputs: Inputs,
        kernel: &str,
        knobs: Vec<Knob>,
        targets: Vec<Target>,
    ) -> Result<SweepJob, String> {
        let project = (inputs.project.clone(), Flags::default());
        let sweep =
            Sweep::new(project, inputs.toolchains.clone(), &inputs.path, Some(kernel), knobs)?;
        let variants = sweep.variants();
        let row = |variant: &Variant| SweepRow {
            values: variant.values.clone(),
            outcomes: targets.iter().map(|_| OnceLock::new()).collect(),
        };
        let (names, rows) = (
            sweep.names().into_iter().map(str::to_owned).collect(),
            variants.iter().map(row).collect(),
        );
        Ok(SweepJob {
            results: Arc::new(SweepResults { names, targets, rows }),
            sweep,
            variants,
            inputs,
        })
    }

    /// Each target goes down the rows on a thread of its own. It blocks.
    pub(in crate::lsp) fn run(&self, server: &Server, meter: &Meter) {
        let column = |column: usize, target: &Target| {
            for (variant, row) in self.variants.iter().zip(&self.results.rows) {
                let _turn = server.runtime.block_on(server.limit.turn());
                let Some(outcome) = meter.step(|| self.sweep.measure(variant, target)) else {
                    break;
                };
                row.outcomes[column].get_or_init(|| outcome.map(|it| self.compiled(variant, it)));
                server.publisher.notify_one();
            }
        };
        std::thread::scope(|scope| {
            for (index, target) in self.results.targets.iter().enumerate() {
                scope.spawn(move || column(index, target));
            }
        });
    }

    /// Stops the compilers. What has no outcome yet is marked as cancelled.
    pub(in crate::lsp) fn stop(&self) {
        self.sweep.cancel();
        let outcomes = self.results.rows.iter().flat_map(|row| &row.outcomes);
        outcomes.for_each(|outcome| _ = outcome.set(Err(CompileError::Cancelled)));
    }

    fn compiled(
        &self,
        variant: &Variant,
        Measured { listing, analyses }: Measured,
    ) -> Arc<Compiled> {
        let path = self.inputs.path.clone();
        let source = variant.project.source(&path).unwrap_or_default();
        // The code's launches are those of its own template arguments, and not of a row's.
        let launches = match self.sweep.changes_template_arguments() {
            true => Arc::default(),
            false => launch_sites(&variant.project, &path, &source).into(),
        };
        Arc::new(Compiled {
            launches,
            given_launches: self.inputs.choices.launches.clone(),
            analyses: Analyses::given(analyses),
            source,
            path,
            ..Compiled::without_source(listing)
        })
    }
}

impl SweepResults {
    pub(in crate::lsp) fn finished(&self) -> usize {
        self.rows.iter().flat_map(|row| &row.outcomes).filter(|it| it.get().is_some()).count()
    }

    pub(in crate::lsp) fn total(&self) -> usize {
        self.rows.len() * self.targets.len()
    }
}

impl SweepRow {
    pub(in crate::lsp) fn code(&self, column: usize) -> Option<&Arc<Compiled>> {
        self.outcomes.get(column)?.get()?.as_ref().ok()
    }
}
