//! `textDocument/inlayHint`. In a source: each line's instructions, live registers and spills, on each
//! target. In a listing: a bar of the live registers before each instruction.

use std::collections::BTreeMap;
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{
    InlayHint, InlayHintLabel, InlayHintParams, InlayHintTooltip, Position, Range,
};

use crate::listing::Analysed;
use crate::lsp::assembly;
use crate::lsp::documents::Snapshot;
use crate::lsp::kernels::ByLine;
use crate::lsp::scheduler::{Compiled, Results};
use crate::lsp::server::{Server, in_background};
use crate::wording::count;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: InlayHintParams,
) -> Result<Option<Vec<InlayHint>>> {
    let (is_on, range) = (server.state().settings.inlay_hints, params.range);
    match server.source(&params.text_document.uri) {
        Some(_) if !is_on => Ok(None),
        Some((snapshot, results)) => {
            in_background(move || Some(of_source(&snapshot, &results, range))).await
        }
        None => {
            assembly::with_document(server, &params.text_document.uri, move |document| {
                let bars = document
                    .page?
                    .bars
                    .range(range.start.line..=range.end.line.max(range.start.line));
                Some(
                    bars.map(|(line, bar)| hint(Position::new(*line, 0), bar.clone(), None))
                        .collect(),
                )
            })
            .await
        }
    }
}

/// A stale listing gives none, as its lines are those of another text.
fn of_source(snapshot: &Snapshot, results: &Results, range: Range) -> Vec<InlayHint> {
    let mut lines: BTreeMap<u32, (Vec<String>, Vec<String>)> = BTreeMap::new();
    for (target, compiled) in results.selected().filter_map(|it| Some((&it.target, it.current()?)))
    {
        for (line, (code, indexes)) in fullest_kernels(compiled, range) {
            let (labels, tooltip) = lines.entry(line).or_default();
            labels.push(format!("{target}: {}", label(code, &indexes)));
            tooltip.extend(
                code.describe_accesses(&indexes).map(|accesses| format!("{target}: {accesses}")),
            );
        }
    }
    let positions = snapshot.positions();
    let hint = |(line, (labels, accesses)): (u32, (Vec<String>, Vec<String>))| {
        let meaning = "Instructions from this line, and the most live registers at any of them, in the kernel that has most of it";
        let tooltip =
            accesses.iter().fold(meaning.to_owned(), |all, part| format!("{all}\n{part}"));
        hint(
            positions.position(positions.line(line as usize).end),
            labels.join("  "),
            Some(tooltip),
        )
    };
    lines.into_iter().map(hint).collect()
}

/// For each line (from 0), the kernel that has most instructions of it. A call counts what was inlined there.
fn fullest_kernels(compiled: &Compiled, range: Range) -> BTreeMap<u32, (Analysed<'_>, Vec<usize>)> {
    let mut fullest: BTreeMap<u32, (Analysed, Vec<usize>)> = BTreeMap::new();
    for code in compiled.own_code() {
        let by_line = ByLine::new(code, &compiled.path);
        let lines =
            by_line.iter().filter_map(|(line, indexes)| Some((line.checked_sub(1)?, indexes)));
        for (line, indexes) in
            lines.filter(|(line, _)| (range.start.line..=range.end.line).contains(line))
        {
            if fullest.get(&line).is_none_or(|(_, known)| known.len() < indexes.len()) {
                fullest.insert(line, (code, indexes.to_vec()));
            }
        }
    }
    fullest
}

/// Such as `12 (62 live, peak, 4 spills)`.
fn label(code: Analysed, indexes: &[usize]) -> String {
    let pressure = code.analysis.pressure.as_ref();
    let spills = indexes.iter().filter(|&&index| code.analysis.is_spill(index)).count();
    let parts = [
        pressure
            .and_then(|it| it.most_at(indexes.iter().copied()))
            .map(|live| format!("{live} live")),
        pressure.is_some_and(|it| indexes.contains(&it.peak)).then(|| "peak".to_owned()),
        (spills > 0).then(|| count(spills, "spill")),
    ];
    match parts.into_iter().flatten().reduce(|all, part| format!("{all}, {part}")) {
        Some(more) => format!("{} ({more})", indexes.len()),
        None => indexes.len().to_string(),
    }
}

fn hint(position: Position, label: String, tooltip: Option<String>) -> InlayHint {
    InlayHint {
        position,
        label: InlayHintLabel::String(label),
        kind: None,
        text_edits: None,
        tooltip: tooltip.map(InlayHintTooltip::String),
        padding_left: Some(position.character > 0),
        padding_right: None,
        data: None,
    }
}
