//! `textDocument/codeAction`: fixes, ports, launch styles, and the commands on a kernel.

mod commands;
mod fixes;
mod ports;

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::diagnostics;
use crate::lsp::documents::Snapshot;
use crate::lsp::edits::{self, Recipe};
use crate::lsp::misreading::Misreading;
use crate::lsp::server::{Server, in_background};
use crate::port;
use crate::repair::Repairs;
use crate::rules::{Finding, Fix, Need};
use crate::text::Span;

/// A long selection is better served by the action that ports all of it.
const MOST_FINDINGS: usize = 12;

struct Offer<'a> {
    server: &'a Arc<Server>,
    snapshot: &'a Snapshot,
    context: &'a CodeActionContext,
    selection: Span,
    misreading: Option<Misreading>,
    repairs: Repairs,
    actions: Vec<CodeAction>,
}

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let Some((snapshot, results)) = server.settled_source(&params.text_document.uri).await? else {
        let server = server.clone();
        return in_background(move || commands::of_sweep_row(&server, &params)).await;
    };
    let server = server.clone();
    in_background(move || {
        let selection = snapshot.positions().span(params.range);
        let (server, snapshot, context) = (&server, &*snapshot, &params.context);
        let (misreading, actions) = (snapshot.misreading(), Vec::new());
        let repairs = results.repairs();
        let mut offer =
            Offer { server, snapshot, context, selection, misreading, repairs, actions };
        let findings = diagnostics::all_findings(snapshot, &results);
        let near = offer.near(&findings);
        offer.fixes(&near);
        if snapshot.is_gpu {
            offer.launch_styles();
            offer.port_of_selection();
            offer.ports_of_file(&near);
            offer.commands(&results);
        }
        offer.workspace_commands();
        server.require_newest(snapshot)?;
        Ok(Some(offer.actions.into_iter().map(Into::into).collect()))
    })
    .await?
}

impl Offer<'_> {
    /// The findings that the request is about, the nearest first.
    fn near<'a>(&self, findings: &'a [Finding]) -> Vec<&'a Finding> {
        let (snapshot, selection) = (self.snapshot, self.selection);
        // Neovim names the diagnostics of the cursor's whole line.
        let named = self.context.diagnostics.iter().take(4 * MOST_FINDINGS);
        let named: Vec<_> = named.map(|it| snapshot.positions().span(it.range)).collect();
        let is_near = |it: &&Finding| it.span.touches(selection) || named.contains(&it.span);
        let mut near: Vec<_> = findings.iter().filter(is_near).collect();
        near.sort_by_key(|finding| {
            (!finding.span.touches(selection), !finding.span.covers(selection))
        });
        near.truncate(MOST_FINDINGS);
        near
    }

    /// No edit is offered where a save, which may be automatic, would lose bytes of the file.
    fn may_edit(&self) -> bool {
        self.misreading != Some(Misreading::Encoding)
    }

    fn command(&mut self, title: String, kind: CodeActionKind, name: &str, argument: Value) {
        self.actions.push(CodeAction { kind: Some(kind), ..command_action(title, name, argument) });
    }

    fn action_for(&self, fix: &Fix, kind: CodeActionKind) -> Option<CodeAction> {
        self.may_edit().then_some(())?;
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
        (self.wants(&kind) && self.may_edit()).then_some(())?;
        let mut action =
            CodeAction { title: title.to_owned(), kind: Some(kind), ..CodeAction::default() };
        let abilities = self.server.editor.abilities();
        // Not every client that resolves an edit also takes the command that writes its headers.
        if abilities.resolves_edits && (abilities.resolves_commands || !self.needs_header()) {
            action.data = Some(json!(recipe));
        } else {
            let changes = recipe.changes(self.snapshot, &self.repairs);
            let prepared = edits::prepare(self.server, self.snapshot, &changes).ok()?;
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
        let Snapshot { project, path, .. } = self.snapshot;
        project.single_source_folder(path).is_some()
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

fn command_action(title: String, command: &str, argument: Value) -> CodeAction {
    let command = Some(Command::new(title.clone(), command.to_owned(), Some(vec![argument])));
    CodeAction { title, command, ..CodeAction::default() }
}

/// A fix may be only an include to add. One with neither stands for another file's port.
fn changes_this_file(fix: &Fix) -> bool {
    !fix.edits.is_empty()
        || !fix.translations().is_empty()
        || fix.needs.iter().any(|need| !matches!(need, Need::Warp(_)))
}
