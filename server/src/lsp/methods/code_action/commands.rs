//! The actions that only run a command: on a kernel, or on the workspace.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::{CodeActionParams, CodeActionResponse, CodeActionTriggerKind};

use super::{Offer, command_action};
use crate::listing::Isa;
use crate::lsp::commands::sweep::Chosen;
use crate::lsp::documents::DocumentKey;
use crate::lsp::kernels::Selector;
use crate::lsp::scheduler::Results;
use crate::lsp::server::Server;
use crate::lsp::{commands, remedies};
use crate::toolchain::CompileError;

impl Offer<'_> {
    /// For a client with no plugin, these are the only way to the commands.
    pub(super) fn commands(&mut self, results: &Results) -> Option<()> {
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
        for (title, command) in remedies::of_server(results) {
            offer(title.to_owned(), command, None);
        }
        if !self.server.editor.abilities().extensions.prompts {
            offer(format!("Give {name} a launch…"), commands::SET_LAUNCH, None);
            offer(format!("Pin the code of {name}"), commands::PIN, None);
            offer(format!("Compare {name} with…"), commands::COMPARE, None);
            offer(
                format!("Go to the peak of register pressure in {name}"),
                commands::GO_TO_PEAK,
                None,
            );
            offer(
                format!("Show the register pressure along {name}"),
                commands::SHOW_PRESSURE,
                None,
            );
            offer(format!("Sweep {name}…"), commands::SWEEP, None);
            offer("Switch targets…".to_owned(), commands::SELECT_TARGETS, None);
        }
        Some(())
    }

    /// For a client with no plugin, and only when the user asks for actions.
    pub(super) fn workspace_commands(&mut self) {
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
            if self.actions.iter().any(|action| action.title == title) {
                continue;
            }
            let argument = json!({"uri": self.snapshot.uri, "singleSource": single_source});
            self.actions.push(command_action(title.to_owned(), command, argument));
        }
    }
}

/// The actions on a row of a sweep's table.
pub(super) fn of_sweep_row(
    server: &Arc<Server>,
    params: &CodeActionParams,
) -> Option<CodeActionResponse> {
    let (uri, position) = (&params.text_document.uri, params.range.start);
    let row = Chosen::at(server, &DocumentKey::of(uri), position.line)?;
    let mut actions = Vec::new();
    for (verb, command) in
        [("Open the listing of", commands::SHOW_ASSEMBLY), ("Compare", commands::COMPARE)]
    {
        for target in row.sides().into_iter().map(|side| side.target) {
            let argument = json!({"uri": uri, "position": position, "target": target});
            actions.push(
                command_action(format!("{verb} {} on {target}", row.label()), command, argument)
                    .into(),
            );
        }
    }
    Some(actions)
}
