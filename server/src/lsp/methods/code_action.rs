//! `textDocument/codeAction`: fixes, ports, launch styles, and the commands on a kernel.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::compat::WarpStrategy;
use crate::listing::Isa;
use crate::lsp::documents::Snapshot;
use crate::lsp::edits::{self, FIX_ALL, Recipe};
use crate::lsp::kernels::Selector;
use crate::lsp::scheduler::{Results, Standing};
use crate::lsp::server::{Server, in_background};
use crate::lsp::{commands, diagnostics};
use crate::port;
use crate::rules::{Finding, Fix, Need, Severity};
use crate::semantic::statement_at;
use crate::text::Span;
use crate::toolchain::CompileError;

/// A long selection is better served by the action that ports all of it.
const MOST_FINDINGS: usize = 12;

struct Offer<'a> {
    server: &'a Arc<Server>,
    snapshot: &'a Snapshot,
    context: &'a CodeActionContext,
    selection: Span,
    actions: Vec<CodeAction>,
}

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let Some((snapshot, results)) = server.settled_source(&params.text_document.uri).await? else {
        return Ok(None);
    };
    let server = server.clone();
    in_background(move || {
        let selection = snapshot.positions().span(params.range);
        let (server, snapshot, context) = (&server, &*snapshot, &params.context);
        let mut offer = Offer { server, snapshot, context, selection, actions: Vec::new() };
        offer.fixes(&results);
        offer.launch_styles();
        offer.port_of_selection();
        offer.port_of_file();
        offer.commands(&results);
        offer.workspace_commands();
        server.require_newest(snapshot)?;
        Ok(Some(offer.actions.into_iter().map(Into::into).collect()))
    })
    .await?
}

impl Offer<'_> {
    fn fixes(&mut self, results: &Results) {
        if !self.wants(&CodeActionKind::QUICKFIX) {
            return;
        }
        let (snapshot, selection) = (self.snapshot, self.selection);
        // Neovim names the diagnostics of the cursor's whole line.
        let named = self.context.diagnostics.iter().take(4 * MOST_FINDINGS);
        let named: Vec<_> = named.map(|it| snapshot.positions().span(it.range)).collect();
        let findings = diagnostics::all_findings(snapshot, results);
        let is_near = |it: &&Finding| it.span.touches(selection) || named.contains(&it.span);
        let mut near: Vec<_> = findings.iter().filter(is_near).collect();
        near.sort_by_key(|finding| {
            (!finding.span.touches(selection), !finding.span.covers(selection))
        });
        near.truncate(MOST_FINDINGS);
        for &finding in &near {
            for fix in finding.fixes.iter().filter(|fix| changes_this_file(fix)) {
                let Some(action) = self.action_for(fix, CodeActionKind::QUICKFIX) else { continue };
                self.actions.push(CodeAction {
                    diagnostics: Some(vec![diagnostics::convert(snapshot, finding)]),
                    is_preferred: Some(finding.safe_fix() == Some(fix)),
                    ..action
                });
            }
        }
        self.silencers(&near);
    }

    /// Once for each rule, and behind the real fixes. Hints are too many to silence one by one.
    fn silencers(&mut self, findings: &[&Finding]) {
        for finding in findings.iter().filter(|finding| finding.severity > Severity::Hint) {
            for fix in finding.silencers(&self.snapshot.source) {
                if self.actions.iter().all(|action| action.title != fix.title) {
                    let diagnostics = Some(vec![diagnostics::convert(self.snapshot, finding)]);
                    let action = self.action_for(&fix, CodeActionKind::QUICKFIX);
                    self.actions.extend(action.map(|action| CodeAction { diagnostics, ..action }));
                }
            }
        }
    }

    fn launch_styles(&mut self) -> Option<()> {
        self.wants(&CodeActionKind::REFACTOR_REWRITE).then_some(())?;
        let source = &self.snapshot.source;
        let launch = source.launches().iter().find(|launch| launch.span.touches(self.selection))?;
        let fix = port::launch::to_ggl(source, launch)
            .or_else(|| port::launch::to_chevrons(source, launch))?;
        self.actions.extend(self.action_for(&fix, CodeActionKind::REFACTOR_REWRITE));
        Some(())
    }

    /// With no selection, the statement: one call often has several names to port.
    fn port_of_selection(&mut self) -> Option<()> {
        let (title, span, fewest) = match self.selection.is_empty() {
            true => (
                "Port this statement to HIP",
                statement_at(&self.snapshot.source, self.selection.start)?,
                2,
            ),
            false => ("Port the selection to HIP", self.selection, 1),
        };
        // A selection of whole lines ends where the next line starts, and must not reach into it.
        let text = &self.snapshot.source.text()[span];
        let start = span.end - text.trim_start().len();
        let span = Span::new(start, start + text.trim().len());
        (self.portable().filter(|finding| finding.span.touches(span)).count() >= fewest)
            .then_some(())?;
        self.port(
            title,
            CodeActionKind::REFACTOR_REWRITE,
            Recipe::new(self.snapshot, Some(span), None),
        )
    }

    fn port_of_file(&mut self) -> Option<()> {
        let snapshot = self.snapshot;
        self.portable().next()?;
        // Many people have "fix all" run on save for their linters. That must not port their CUDA.
        let is_on_save = self.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC)
            && self.context.only.as_ref().is_some_and(|kinds| !kinds.contains(&FIX_ALL));
        if !is_on_save {
            self.port("Port the file to HIP", FIX_ALL, Recipe::new(snapshot, None, None));
        }
        let (title, other) = self.needs().find_map(|need| match need {
            Need::Warp(WarpStrategy::Lanes32) => Some(("native wavefronts", WarpStrategy::Native)),
            Need::Warp(WarpStrategy::Native) => Some(("32-lane warps", WarpStrategy::Lanes32)),
            _ => None,
        })?;
        snapshot.project.fixed_warp_strategy(&snapshot.path).is_none().then_some(())?;
        let title = format!("Port the file to HIP, with {title}");
        self.port(
            &title,
            CodeActionKind::REFACTOR_REWRITE,
            Recipe::new(snapshot, None, Some(other)),
        )
    }

    /// For a client with no plugin, these are the only way to the commands.
    fn commands(&mut self, results: &Results) -> Option<()> {
        let (snapshot, source) = (self.snapshot, &self.snapshot.source);
        (self.context.only.is_none() && results.off.is_none()).then_some(())?;
        let selector = Selector::around(snapshot, self.selection.start)?;
        let kernel = selector.definition(source);
        // A light bulb on every line of every kernel would be noise.
        let is_in_body =
            kernel.and_then(|it| it.body).is_some_and(|body| body.covers(self.selection));
        if is_in_body && self.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC) {
            return None;
        }
        let position = snapshot.positions().position(self.selection.start);
        let mut offer = |title: String, command: &str, target: Option<&str>| {
            let argument = json!({"uri": snapshot.uri, "position": position, "target": target});
            self.actions.push(command_action(title, command, argument));
        };
        let name = selector.label();
        let usable =
            results.selected().filter(|it| !matches!(it.error(), Some(CompileError::Missing(_))));
        let mut targets: Vec<_> = usable.map(|result| result.target.clone()).collect();
        let ptx =
            targets.iter().find(|target| target.isa() == Isa::Sass).map(|it| it.with_isa(Isa::Ptx));
        targets.extend(ptx.filter(|ptx| !targets.contains(ptx)));
        for target in &targets {
            let title = format!("Open the {} listing of {name} for {target}", target.isa());
            offer(title, commands::SHOW_ASSEMBLY, Some(target.name()));
        }
        if results.targets.is_empty() {
            offer(format!("Open the listing of {name}"), commands::SHOW_ASSEMBLY, None);
        }
        if kernel.is_some_and(|kernel| kernel.template_parameters.is_some()) {
            offer(format!("Give {name} template arguments…"), commands::INSTANTIATE, None);
        }
        if results.selected().any(|result| result.standing == Standing::Waiting) {
            offer("Compile now".to_owned(), commands::COMPILE, None);
        }
        if !self.server.editor.abilities().extensions.prompts {
            offer(format!("Pin the code of {name}"), commands::PIN, None);
            offer(format!("Compare {name} with…"), commands::COMPARE, None);
            offer("Switch targets…".to_owned(), commands::SELECT_TARGETS, None);
        }
        Some(())
    }

    /// For a client with no plugin, and only when the user asks for actions.
    fn workspace_commands(&mut self) {
        if self.server.editor.abilities().extensions.workspace_port
            || self.context.only.is_some()
            || self.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC)
        {
            return;
        }
        let has_work = self.portable().next().is_some();
        let are_shown = self.server.state().workspace_findings.are_shown();
        let offers = [
            ("Port the workspace to HIP…", commands::PORT_WORKSPACE, false),
            ("Port the workspace as a single source…", commands::PORT_WORKSPACE, true),
            ("Check the workspace", commands::CHECK_WORKSPACE, false),
        ];
        let clear = are_shown.then_some((
            "Clear the workspace's findings",
            commands::CLEAR_FINDINGS,
            false,
        ));
        for (title, command, single_source) in offers.into_iter().filter(|_| has_work).chain(clear)
        {
            let argument = json!({"uri": self.snapshot.uri, "singleSource": single_source});
            self.actions.push(command_action(title.to_owned(), command, argument));
        }
    }

    fn action_for(&self, fix: &Fix, kind: CodeActionKind) -> Option<CodeAction> {
        let Snapshot { project, path, source, .. } = self.snapshot;
        let changes = port::changes(project, path, source, [fix]);
        let edits::Prepared { edit, command } =
            edits::prepare(self.server, self.snapshot, &changes).ok()?;
        let title =
            if fix.safe { fix.title.clone() } else { format!("{} (check the result)", fix.title) };
        Some(CodeAction {
            title,
            kind: Some(kind),
            edit: Some(edit),
            command,
            ..CodeAction::default()
        })
    }

    fn port(&mut self, title: &str, kind: CodeActionKind, recipe: Recipe) -> Option<()> {
        self.wants(&kind).then_some(())?;
        let mut action =
            CodeAction { title: title.to_owned(), kind: Some(kind), ..CodeAction::default() };
        let abilities = self.server.editor.abilities();
        // Resolving may add an edit, but not the command that stands in for creating a file.
        if abilities.resolves_edits && (abilities.creates_files || !self.needs_header()) {
            action.data = Some(json!(recipe));
        } else {
            let prepared =
                edits::prepare(self.server, self.snapshot, &recipe.changes(self.snapshot)).ok()?;
            (action.edit, action.command) = (Some(prepared.edit), prepared.command);
        }
        self.actions.push(action);
        Some(())
    }

    fn portable(&self) -> impl Iterator<Item = &Finding> {
        let is_portable = |finding: &&Finding| finding.safe_fix().is_some_and(changes_this_file);
        self.snapshot.findings().iter().filter(is_portable)
    }

    fn needs(&self) -> impl Iterator<Item = &Need> {
        self.portable().filter_map(Finding::safe_fix).flat_map(|fix| &fix.needs)
    }

    fn needs_header(&self) -> bool {
        let mut fixes = self.portable().filter_map(Finding::safe_fix);
        fixes.any(|fix| !fix.translations().is_empty())
            || self.needs().any(|need| !matches!(need, Need::Include(_)))
    }

    fn wants(&self, kind: &CodeActionKind) -> bool {
        let covers = |wanted: &CodeActionKind| {
            let rest = kind.as_str().strip_prefix(wanted.as_str());
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.starts_with('.') || rest == kind.as_str()
            })
        };
        self.context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    }
}

fn command_action(title: String, command: &str, argument: serde_json::Value) -> CodeAction {
    let command = Some(Command::new(title.clone(), command.to_owned(), Some(vec![argument])));
    CodeAction { title, command, ..CodeAction::default() }
}

/// A fix may be only an include to add. One with neither stands for another file's port.
fn changes_this_file(fix: &Fix) -> bool {
    !fix.edits.is_empty()
        || !fix.translations().is_empty()
        || fix.needs.iter().any(|need| !matches!(need, Need::Warp(_)))
}
