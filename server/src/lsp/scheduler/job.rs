//! One job: from a document's present text to a result for each of its targets.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use tower_lsp::jsonrpc;

use super::plan::{Inputs, Plan, Refused};
use super::{Build, Compiled, Standing, Trigger, analyses};
use crate::driver::{Outcome, Output};
use crate::listing::{Listing, Target};
use crate::lsp::documents::{DocumentKey, file_name};
use crate::lsp::progress::Progress;
use crate::lsp::remedies::in_editor;
use crate::lsp::server::{Server, in_background};
use crate::lsp::views;
use crate::toolchain::{Cancel, CompileError, Dependencies, StampedPath};
use crate::unit::Vendor;

/// How long a compile waits for the settings and the version of the installed HIP.
pub(in crate::lsp) const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Run {
    pub(super) server: Arc<Server>,
    pub(super) key: DocumentKey,
    pub(super) cancel: Cancel,
    pub(super) trigger: Trigger,
}

impl Run {
    pub(super) async fn run(self, compiles: bool) -> Option<()> {
        if self.trigger == Trigger::Edit {
            self.server.paused().await;
        }
        self.server.settled(PATIENCE).await;
        let inputs = Inputs::of(&mut self.server.state(), &self.key)?;
        let cancel = self.cancel.clone();
        let planned = in_background(move || {
            let plan = Plan::new(inputs);
            (plan.driver.targets(&cancel), plan.stamps(&[]), Arc::new(plan))
        });
        let (selected, stamps, plan) = match planned.await {
            Ok(planned) => planned,
            Err(_) => return self.store(|build| build.results.expect(false)),
        };

        let before = self.server.state().sources.get(&self.key)?.build.results.clone();
        let before = Vec::from_iter(before.selected().map(|result| result.target.clone()));
        views::follow_targets(&self.server, &self.key, &before, &selected);
        let shown = self.server.state().views.targets_shown_of(&self.key);
        let unfinished: Vec<Target> = self.store(|build| {
            // No header's text is taken before this, so a later change to one drops this job.
            build.depend_on(stamps);
            build.results.retarget(&selected, &shown);
            build.results.expect(compiles);
            build.results.flag_problems = plan.driver.flag_problems();
            build.results.dropped_flags = plan.driver.dropped_tuning();
            build.results.is_lone_header = plan.driver.is_lone_header();
            let unfinished = build.results.targets.iter().filter(|result| !result.is_finished());
            unfinished.map(|result| result.target.clone()).collect()
        })?;
        let progress = OnceLock::new();
        let each = unfinished.iter().map(|target| self.finish(&plan, target, compiles, &progress));
        join_all(each).await;
        self.analyse(plan.clone(), compiles).await?;
        let has = |vendor| selected.iter().any(|target| target.vendor() == vendor);
        if compiles && has(Vendor::Nvidia) && has(Vendor::Amd) && !plan.driver.is_lone_header() {
            self.compare(plan).await?;
        }
        Some(())
    }

    /// No listing waits for this. Where `compiles` forbids a program, the cache's counts must do.
    async fn analyse(&self, plan: Arc<Plan>, compiles: bool) -> Option<()> {
        let results = self.server.state().sources.get(&self.key)?.build.results.clone();
        let listings = Vec::from_iter(results.selected().filter_map(|it| it.current().cloned()));
        if listings.is_empty() {
            return Some(());
        }
        let (turn, cancel) = (self.server.limit.turn().await, self.cancel.clone());
        let hints = in_background(move || {
            let _turn = turn;
            for compiled in listings.iter().filter(|_| compiles) {
                compiled.count_live(
                    &Vec::from_iter(compiled.own_kernels()),
                    &plan.inputs.toolchains,
                    &cancel,
                );
            }
            (!cancel.is_cancelled()).then(|| analyses::hints(&listings))
        });
        let hints = hints.await.unwrap_or_default().unwrap_or_default();
        self.store(|build| build.results.hints = hints.into())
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
            Ok(Some(outcome)) => (outcome, Refused::new()),
            Ok(None) if compiles => {
                progress
                    .get_or_init(|| Progress::begin(&self.server, file_name(&plan.inputs.path)));
                let (run, shared) = (self.clone(), plan.clone());
                let early = move |listing| _ = run.store_early(&shared, listing);
                compile_in_turn(&self.server, plan.clone(), target, &self.cancel, early).await
            }
            Ok(None) => return Some(()),
            Err(panic) => failed(panic),
        };
        let (run, plan, target) = (self.clone(), plan.clone(), target.clone());
        in_background(move || run.store_outcome(&plan, &target, outcome)).await.ok()?
    }

    fn store_early(&self, plan: &Plan, listing: Listing) -> Option<()> {
        plan.unsaved_among(&listing.dependencies).is_empty().then_some(())?;
        let is_alone = listing.kernels.iter().any(|kernel| !kernel.instructions.is_empty());
        let target = listing.target.clone();
        let (read, includer, includer_failure, repairs, omissions) = Default::default();
        let output = Output { listing, read, includer, includer_failure, repairs, omissions };
        let compiled = Some(plan.compiled(output, Refused::new()));
        self.store(|build| {
            let result = build.results.targets.iter_mut().find(|it| it.target == target)?;
            *(if is_alone { &mut result.alone } else { &mut result.early }) = compiled;
            Some(())
        })?
    }

    fn store_outcome(
        &self,
        plan: &Plan,
        target: &Target,
        (outcome, refused): (Outcome, Refused),
    ) -> Option<()> {
        let read = match &outcome {
            Ok(output) => output.listing.dependencies.clone(),
            Err(failure) => plan.read_by_failure(target, failure),
        };
        let mut unsaved = plan.unsaved_among(&read);
        if !unsaved.is_empty() {
            return self.store(|build| {
                build.hidden_headers.append(&mut unsaved);
                build.outdate(self.trigger);
            });
        }
        let stamps = plan.stamps(&read);
        let outcome = outcome.map(|output| (output.read.clone(), plan.compiled(output, refused)));
        self.store(|build| {
            build.depend_on(stamps);
            let result = build.results.targets.iter_mut().find(|it| it.target == *target)?;
            (result.early, result.alone) = (None, None);
            match outcome {
                Ok((read, compiled)) => {
                    (result.standing, result.last) = (Standing::Current, Some(compiled));
                    build.read.push(read);
                }
                Err(failure) => result.standing = Standing::Failed(failure.into()),
            }
            Some(())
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

/// What `cuhip flags` prints for a document.
pub(in crate::lsp) async fn describe_flags(
    server: &Arc<Server>,
    key: &DocumentKey,
) -> jsonrpc::Result<Option<String>> {
    let inputs = Inputs::of(&mut server.state(), key);
    in_background(|| Some(Plan::new(inputs?).driver.describe_flags())).await
}

/// The result of a compile that belongs to no document, and the files that it came from.
pub(in crate::lsp) struct Once {
    pub(in crate::lsp) code: Result<Arc<Compiled>, String>,
    pub(in crate::lsp) stamps: Vec<StampedPath>,
    pub(in crate::lsp) read: Arc<Dependencies>,
}

impl Once {
    pub(in crate::lsp) fn of(code: Result<Arc<Compiled>, String>) -> Once {
        Once { code, stamps: Vec::new(), read: Arc::default() }
    }
}

/// Compiles a text that no document holds, such as a file as it was saved.
pub(in crate::lsp) async fn compile_once(
    server: &Arc<Server>,
    inputs: Inputs,
    target: &Target,
    cancel: &Cancel,
) -> jsonrpc::Result<Once> {
    let _progress = Progress::begin(server, file_name(&inputs.path));
    let plan = in_background(|| Arc::new(Plan::new(inputs))).await?;
    let (outcome, refused) = compile_in_turn(server, plan.clone(), target, cancel, drop).await;
    in_background(move || {
        let read = outcome.as_ref().map(|output| output.read.clone()).unwrap_or_default();
        let stamps = plan.stamps(&read.users_files());
        let code = outcome.map(|output| plan.compiled(output, refused));
        Once { code: code.map_err(|failure| in_editor(&failure.error.to_string())), stamps, read }
    })
    .await
}

async fn compile_in_turn(
    server: &Server,
    plan: Arc<Plan>,
    target: &Target,
    cancel: &Cancel,
    mut early: impl FnMut(Listing) + Send + 'static,
) -> (Outcome, Refused) {
    let turn = server.limit.turn().await;
    let (target, cancel) = (target.clone(), cancel.clone());
    let outcome = in_background(move || {
        let _turn = turn;
        plan.compile(&target, &cancel, &mut early)
    });
    outcome.await.unwrap_or_else(failed)
}

fn failed(panic: jsonrpc::Error) -> (Outcome, Refused) {
    (Err(CompileError::Failed(panic.message.into()).into()), Refused::new())
}
