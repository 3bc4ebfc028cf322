//! The actions that rewrite more than one finding: a launch, a selection or the file.

use serde_json::json;
use tower_lsp::lsp_types::{CodeActionKind, CodeActionTriggerKind};

use super::Offer;
use crate::compat::WarpStrategy;
use crate::lsp::commands;
use crate::lsp::documents::Snapshot;
use crate::lsp::edits::{FIX_ALL, Recipe};
use crate::lsp::kernels::statement_at;
use crate::lsp::misreading::Misreading;
use crate::lsp::own_headers::{self, OwnHeader};
use crate::port;
use crate::rules::{Finding, Need};
use crate::text::Span;

const PORT_FILE: &str = "Port the file to HIP";

impl Offer<'_> {
    pub(super) fn launch_styles(&mut self) -> Option<()> {
        self.wants(&CodeActionKind::REFACTOR_REWRITE).then_some(())?;
        let source = &self.snapshot.source;
        let launch = source.launches().iter().find(|launch| launch.span.touches(self.selection))?;
        let fix = port::launch::to_ggl(source, launch)
            .or_else(|| port::launch::to_chevrons(source, launch))?;
        self.actions.extend(self.action_for(&fix, CodeActionKind::REFACTOR_REWRITE));
        Some(())
    }

    /// With no selection, the statement: one call often has several names to port.
    pub(super) fn port_of_selection(&mut self) -> Option<()> {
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

    /// The port as a source action, which is there wherever the cursor is. An editor's light bulb
    /// leaves source actions out, so on a finding the port is also offered as a rewrite.
    pub(super) fn ports_of_file(&mut self, near: &[&Finding]) -> Option<()> {
        let snapshot = self.snapshot;
        self.portable().next()?;
        // Many people have "fix all" run on save for their linters. That must not port their CUDA.
        let is_on_save = self.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC)
            && self.context.only.as_ref().is_some_and(|kinds| !kinds.contains(&FIX_ALL));
        let has_fix_all = self.wants(&FIX_ALL) && !is_on_save;
        let is_on_finding = near.iter().any(|finding| finding.safe_fix().is_some())
            && self.wants(&CodeActionKind::REFACTOR_REWRITE);
        let is_listed = has_fix_all && self.server.editor.abilities().extensions.source_actions;
        let has_rewrite = is_on_finding && !is_listed;

        if has_fix_all {
            let title = if has_rewrite { "Port the file to HIP (fix all)" } else { PORT_FILE };
            self.whole_port(title, FIX_ALL);
        }
        if has_rewrite {
            self.whole_port(PORT_FILE, CodeActionKind::REFACTOR_REWRITE);
        }
        is_on_finding.then_some(())?;
        self.port_with_headers();
        let (title, other) = self.needs().find_map(|need| match need {
            Need::Warp(WarpStrategy::Lanes32) => Some(("native wavefronts", WarpStrategy::Native)),
            Need::Warp(WarpStrategy::Native) => Some(("32-lane warps", WarpStrategy::Lanes32)),
            _ => None,
        })?;
        snapshot.project.fixed_warp_strategy(&snapshot.path).is_none().then_some(())?;
        let recipe = Recipe::new(snapshot, None, Some(other));
        self.port(&format!("{PORT_FILE}, with {title}"), CodeActionKind::REFACTOR_REWRITE, recipe)
    }

    /// Where saving would damage the file, the command stands in for the edit, as it asks first.
    fn whole_port(&mut self, title: &str, kind: CodeActionKind) {
        let Some(misreading) = self.misreading else {
            self.port(title, kind, Recipe::new(self.snapshot, None, None));
            return;
        };
        let title = match misreading {
            Misreading::Encoding => format!("{title} on the disk, to keep its encoding…"),
            Misreading::LineEnds => format!("{title} on the disk, to keep its line ends…"),
        };
        self.command(title, kind, commands::PORT_FILE, json!({"uri": self.snapshot.uri}));
    }

    fn port_with_headers(&mut self) {
        let Snapshot { project, path, source, uri, .. } = self.snapshot;
        let headers = own_headers::unported(project, &project.file_with(path, source));
        if headers.iter().any(OwnHeader::needs_port) {
            let title = "Port the file and its headers to HIP".to_owned();
            let argument = json!({"uri": uri, "headers": true});
            self.command(title, CodeActionKind::REFACTOR_REWRITE, commands::PORT_FILE, argument);
        }
    }
}
