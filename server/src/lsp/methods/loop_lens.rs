//! The code lens over each loop of device code: its body on each target.

use serde_json::json;
use tower_lsp::lsp_types::{CodeLens, Command};

use crate::listing::LoopStatement;
use crate::lsp::commands::SHOW_ASSEMBLY;
use crate::lsp::documents::Snapshot;
use crate::lsp::kernels::{ByLine, Selector, lines_in_earlier_text};
use crate::lsp::scheduler::{Results, Standing};
use crate::text::Span;
use crate::wording::{count, shorten};

const LONGEST_NAME: usize = 40;

/// A stale lens stays, so that the text does not jump at each key.
pub(super) fn lenses(snapshot: &Snapshot, results: &Results) -> Vec<CodeLens> {
    let (source, positions) = (&snapshot.source, snapshot.positions());
    let mut statements = LoopStatement::all_in(source);
    statements.dedup_by_key(|statement| statement.line());
    let mut lenses = Vec::new();
    for result in results.selected().filter(|_| !statements.is_empty()) {
        let Some(compiled) = &result.last else { continue };
        let earlier = LoopStatement::all_in(&compiled.source);
        let kernels = Vec::from_iter(
            compiled.own_code().into_iter().map(|it| ByLine::new(it, &compiled.path)),
        );
        let stale = if result.standing == Standing::Current { "" } else { " (stale)" };
        for LoopStatement { keyword, .. } in &statements {
            let line = lines_in_earlier_text(source, *keyword, &compiled.source)
                .map(|lines| *lines.start());
            let Some(statement) = earlier.iter().find(|it| Some(it.line()) == line) else {
                continue;
            };
            let mut all = kernels.iter().filter_map(|kernel| kernel.loop_code(statement));
            let Some(first) = all.next() else { continue };
            let name = first.code.kernel.name_without_parameters();
            let which = match all.count() {
                0 => String::new(),
                others => format!(
                    " in {}, and {}",
                    shorten(name, LONGEST_NAME),
                    count(others, "other kernel")
                ),
            };
            // A device function's loop is in no kernel of the text.
            let kernel = Selector::around(snapshot, keyword.start).is_none().then_some(name);
            let argument = json!({"uri": snapshot.uri, "position": positions.position(keyword.start), "target": result.target, "kernel": kernel});
            let title = format!("{}{stale}: {}{which}", result.target, first.describe());
            lenses.push(CodeLens {
                range: positions.range(Span::at(keyword.start)),
                command: Some(Command::new(title, SHOW_ASSEMBLY.to_owned(), Some(vec![argument]))),
                data: None,
            });
        }
    }
    lenses
}
