//! Turns a port into an edit of one buffer, and the command that writes its generated headers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::commands::write_headers;
use super::documents::Snapshot;
use super::editor::Abilities;
use super::misreading::has_substitutes;
use super::server::{Server, refusal};
use crate::compat::WarpStrategy;
use crate::port::{self, Changes};
use crate::project;
use crate::repair::Repairs;
use crate::rules::{Finding, HIPCC_ERROR};
use crate::syntax::Source;
use crate::text::{Edit, Span, apply};

/// What an editor calls a port in its undo history.
pub(super) const LABEL: &str = "Port to HIP";

/// How often a file is checked again for the fixes of one rule that gave way to others.
const MOST_ROUNDS: usize = 8;

pub(super) const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.cuhip");

/// A port that is worked out only when it is chosen: the `data` of a code action.
#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    pub(super) uri: Url,
    pub(super) version: i32,
    within: Option<(usize, usize)>,
    /// Whether warps are native, where that overrides the project's strategy.
    native_warps: Option<bool>,
    /// The one rule whose fixes are made.
    rule: Option<String>,
}

/// An edit, and the command that writes the generated headers that it needs.
pub(super) struct Prepared {
    pub(super) edit: WorkspaceEdit,
    pub(super) command: Option<Command>,
}

impl Recipe {
    pub(super) fn new(
        snapshot: &Snapshot,
        within: Option<Span>,
        warp: Option<WarpStrategy>,
    ) -> Recipe {
        Recipe {
            uri: snapshot.uri.clone(),
            version: snapshot.version,
            within: within.map(|span| (span.start, span.end)),
            native_warps: warp.map(|warp| warp == WarpStrategy::Native),
            rule: None,
        }
    }

    pub(super) fn of_rule(snapshot: &Snapshot, rule: &str) -> Recipe {
        Recipe { rule: Some(rule.to_owned()), ..Recipe::new(snapshot, None, None) }
    }

    /// `repairs` are those that the compiles in the background have found so far.
    pub(super) fn changes(&self, snapshot: &Snapshot, repairs: &Repairs) -> Changes {
        let Snapshot { project, path, source, .. } = snapshot;
        match self.rule.as_deref() {
            Some(rule) if rule == HIPCC_ERROR.name => {
                return port::changes(project, path, source, repairs.fixes_for(path, source));
            }
            Some(rule) => return changes_of_rule(snapshot, rule),
            None => {}
        }
        let options = port::Options {
            within: self.within.map(|(start, end)| Span::at(start).to(Span::at(end))),
            warp: self.native_warps.map(strategy),
            ..port::Options::default()
        };
        let none = Repairs::default();
        let repairs = if self.within.is_some() { &none } else { repairs };
        port::repaired_file(project, path, source, &options, repairs).changes
    }
}

pub(super) fn strategy(is_native: bool) -> WarpStrategy {
    if is_native { WarpStrategy::Native } else { WarpStrategy::Lanes32 }
}

fn changes_of_rule(snapshot: &Snapshot, rule: &str) -> Changes {
    let Snapshot { project, path, source, .. } = snapshot;
    let round = |source: &Arc<Source>, findings: &[Finding]| {
        let of_rule = findings.iter().filter(|finding| finding.rule == rule);
        port::changes(project, path, source, of_rule.filter_map(Finding::safe_fix))
    };
    let mut changes = round(source, snapshot.findings());
    let mut text = apply(source.text(), &changes.edits);
    for _ in 1..MOST_ROUNDS {
        let edited = Arc::new(Source::new(text.clone()));
        let next = round(&edited, &project.findings(path, &edited));
        if next.edits.is_empty() {
            break;
        }
        text = apply(&text, &next.edits);
        changes.edits = port::edits_between(source.text(), &text);
        changes.header_needs.extend(next.header_needs);
    }
    changes
}

pub(super) fn prepare(server: &Server, snapshot: &Snapshot, changes: &Changes) -> Result<Prepared> {
    require_unicode(&changes.edits)?;
    let command = write_headers::command(snapshot, changes);
    if command.is_some() {
        let header = snapshot.project.compat_header(&snapshot.path);
        let home = header.ancestors().find(|above| !project::is_generated(above));
        if !home.is_some_and(|folder| folder.is_dir()) {
            return Err(refusal("Save this file first: its port needs a header beside it."));
        }
    }
    let positions = snapshot.positions();
    let edits = changes.edits.iter();
    let edits = edits.map(|edit| TextEdit::new(positions.range(edit.span), edit.text.clone()));
    let edit = edit_of(snapshot.uri.clone(), Some(snapshot.version), edits.collect());
    Ok(Prepared { edit: workspace_edit(vec![edit], server.editor.abilities()), command })
}

/// What an editor could not read has become a substitute, which must not be written back.
pub(super) fn require_unicode(edits: &[Edit]) -> Result<()> {
    match edits.iter().any(|edit| has_substitutes(&edit.text)) {
        true => Err(refusal(
            "This edit would rewrite text that is not valid Unicode. Run `cuhip port` in a \
             terminal.",
        )),
        false => Ok(()),
    }
}

pub(super) fn workspace_edit(edits: Vec<TextDocumentEdit>, abilities: Abilities) -> WorkspaceEdit {
    match abilities.versioned_edits {
        true => WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(edits)),
            ..WorkspaceEdit::default()
        },
        false => WorkspaceEdit::new(edits.into_iter().map(unversioned).collect()),
    }
}

pub(super) fn edit_of(uri: Url, version: Option<i32>, edits: Vec<TextEdit>) -> TextDocumentEdit {
    TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
        edits: edits.into_iter().map(OneOf::Left).collect(),
    }
}

fn unversioned(change: TextDocumentEdit) -> (Url, Vec<TextEdit>) {
    let plain = |edit| match edit {
        OneOf::Left(edit) | OneOf::Right(AnnotatedTextEdit { text_edit: edit, .. }) => edit,
    };
    (change.text_document.uri, change.edits.into_iter().map(plain).collect())
}
