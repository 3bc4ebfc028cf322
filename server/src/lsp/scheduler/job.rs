//! One job: from a document's present text to a result for each of its targets.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use tower_lsp::jsonrpc;

use super::plan::{Inputs, Plan};
use super::{Build, Compiled, Standing, TargetResult};
use crate::driver::{Outcome, Output};
use crate::listing::{Listing, Target};
use crate::lsp::documents::{DocumentKey, file_name};
use crate::lsp::progress::Progress;
use crate::lsp::server::{Server, in_background};
use crate::toolchain::{Cancel, CompileError, StampedPath};
use crate::unit::Vendor;

/// How long a compile waits for the settings and the version of the installed HIP.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Run {
    pub(super) server: Arc<Server>,
    pub(super) key: DocumentKey,
    pub(super) cancel: Cancel,
}

impl Run {
    pub(super) async fn run(self, pause: Duration, compiles: bool) -> Option<()> {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        self.server.settled(PATIENCE).await;
        let inputs = Inputs::of(&mut self.server.state(), &self.key)?;
        let cancel = self.cancel.clone();
        let planned = in_background(move || {
            let plan = Plan::new(inputs);
            (plan.driver.targets(&cancel), plan.stamps(std::iter::empty()), Arc::new(plan))
        });
        let (selected, stamps, plan) = match planned.await {
            Ok(planned) => planned,
            Err(_) => return self.store(|build| build.results.expect(false)),
        };

        let shown = self.server.state().views.targets_shown_of(&self.key);
        let unfinished: Vec<Target> = self.store(|build| {
            // No header's text is taken before this, so a later change to one drops this job.
            build.depend_on(stamps);
            build.results.retarget(&selected, &shown);
            build.results.expect(compiles);
            build.results.flag_problems = plan.driver.flags().problems().to_vec();
            build.results.dropped_flags = plan.driver.flags().dropped_tuning();
            build.results.is_lone_header = plan.driver.is_lone_header();
            let unfinished = build.results.targets.iter().filter(|result| !result.is_finished());
            unfinished.map(|result| result.target.clone()).collect()
        })?;
        let progress = OnceLock::new();
        let each = unfinished.iter().map(|target| self.finish(&plan, target, compiles, &progress));
        join_all(each).await;
        let has = |vendor| selected.iter().any(|target| target.vendor() == vendor);
        if compiles && has(Vendor::Nvidia) && has(Vendor::Amd) && !plan.driver.is_lone_header() {
            self.compare(plan).await?;
        }
        Some(())
    }

    /// It comes last, so that no listing waits for it.
    async fn compare(&self, plan: Arc<Plan>) -> Option<()> {
        let (turn, cancel) = (self.server.limit.turn().await, self.cancel.clone());
        let comparison = in_background(move || {
            let _turn = turn;
            plan.driver.comparison(&cancel)
        });
        let comparison = Arc::new(comparison.await.ok()??);
        self.store(|build| build.results.comparison = Some(comparison))
    }

    async fn finish(
        &self,
        plan: &Arc<Plan>,
        target: &Target,
        compiles: bool,
        progress: &OnceLock<Progress>,
    ) -> Option<()> {
        let (shared, wanted) = (plan.clone(), target.clone());
        let outcome = match in_background(move || shared.without_compiler(&wanted)).await {
            Ok(Some(outcome)) => Some(outcome),
            Ok(None) if compiles => {
                progress
                    .get_or_init(|| Progress::begin(&self.server, file_name(&plan.inputs.path)));
                let (run, shared) = (self.clone(), plan.clone());
                let early = move |listing: Listing| {
                    let target = listing.target.clone();
                    let (includer, includer_failure, repairs, omissions) = Default::default();
                    let output = Output { listing, includer, includer_failure, repairs, omissions };
                    let compiled = shared.compiled(output);
                    run.store_for(&target, Vec::new(), |result| result.early = Some(compiled));
                };
                Some(compile_in_turn(&self.server, plan.clone(), target, &self.cancel, early).await)
            }
            Ok(None) => None,
            Err(panic) => Some(Err(CompileError::Failed(panic.message.into()).into())),
        };
        let stamps = plan.stamps(outcome.iter().flatten().flat_map(|it| &it.listing.dependencies));
        self.store_for(target, stamps, |result| {
            result.early = None;
            match outcome {
                Some(Ok(output)) => {
                    (result.standing, result.last) =
                        (Standing::Current, Some(plan.compiled(output)));
                }
                Some(Err(failure)) => result.standing = Standing::Failed(failure.into()),
                None => {}
            }
        })
    }

    fn store_for(
        &self,
        target: &Target,
        stamps: Vec<StampedPath>,
        change: impl FnOnce(&mut TargetResult),
    ) -> Option<()> {
        self.store(|build| {
            build.depend_on(stamps);
            build.results.targets.iter_mut().find(|result| result.target == *target).map(change)
        })?
    }

    /// Changes the document's build, unless this job has been dropped.
    fn store<T>(&self, change: impl FnOnce(&mut Build) -> T) -> Option<T> {
        let mut state = self.server.state();
        let document = state.sources.get_mut(&self.key).filter(|_| !self.cancel.is_cancelled())?;
        let value = change(&mut document.build);
        state.annotations_changed = true;
        state.touch(&self.key);
        Some(value)
    }
}

/// A document's targets, which may be asked for before its job has got that far.
pub(in crate::lsp) async fn targets_of(
    server: &Arc<Server>,
    key: &DocumentKey,
) -> jsonrpc::Result<Vec<Target>> {
    let inputs = Inputs::of(&mut server.state(), key);
    in_background(|| {
        inputs
            .map(|inputs| Plan::new(inputs).driver.targets(&Cancel::default()))
            .unwrap_or_default()
    })
    .await
}

/// Compiles a text that no document holds, such as a file as it was saved.
pub(in crate::lsp) async fn compile_once(
    server: &Arc<Server>,
    inputs: Inputs,
    target: &Target,
    cancel: &Cancel,
) -> Result<Arc<Compiled>, CompileError> {
    let _progress = Progress::begin(server, file_name(&inputs.path));
    let plan = in_background(|| Arc::new(Plan::new(inputs))).await;
    let plan = plan.map_err(|panic| CompileError::Failed(panic.message.into()))?;
    let outcome = compile_in_turn(server, plan.clone(), target, cancel, drop).await;
    Ok(plan.compiled(outcome.map_err(|failure| failure.error)?))
}

async fn compile_in_turn(
    server: &Server,
    plan: Arc<Plan>,
    target: &Target,
    cancel: &Cancel,
    mut early: impl FnMut(Listing) + Send + 'static,
) -> Outcome {
    let turn = server.limit.turn().await;
    let (target, cancel) = (target.clone(), cancel.clone());
    let outcome = in_background(move || {
        let _turn = turn;
        plan.compile(&target, &cancel, &mut early)
    });
    outcome.await.unwrap_or_else(|panic| Err(CompileError::Failed(panic.message.into()).into()))
}
