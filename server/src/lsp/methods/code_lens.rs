//! `textDocument/codeLens`: registers, occupancy and spills over each kernel, and the body of each
//! loop, for each target.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{CodeLens, CodeLensParams, Command};

use super::loop_lens;
use crate::lsp::commands::SHOW_ASSEMBLY;
use crate::lsp::documents::Snapshot;
use crate::lsp::kernels::{Selector, shape_of_launches};
use crate::lsp::scheduler::{Results, TargetResult};
use crate::lsp::server::{Server, in_background};
use crate::lsp::settings::Settings;
use crate::text::Span;
use crate::unit::Vendor;
use crate::wording::count;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: CodeLensParams,
) -> Result<Option<Vec<CodeLens>>> {
    let Settings { code_lens: is_on, loop_lens: with_loops, .. } = server.state().settings;
    match server.source(&params.text_document.uri).filter(|_| is_on) {
        Some((snapshot, results)) => {
            in_background(move || {
                let of_loops = with_loops.then(|| loop_lens::lenses(&snapshot, &results));
                Some([lenses(&snapshot, &results), of_loops.unwrap_or_default()].concat())
            })
            .await
        }
        None => Ok(None),
    }
}

fn lenses(snapshot: &Snapshot, results: &Results) -> Vec<CodeLens> {
    let (source, positions) = (&snapshot.source, snapshot.positions());
    let mut lenses = Vec::new();
    for function in source.kernels().iter().filter(|kernel| kernel.body.is_some()) {
        let selector = Selector::of_function(source, function);
        let position = positions.position(function.name_span.start);
        for result in results.selected() {
            let Some(title) = title(snapshot, &selector, result) else { continue };
            let argument =
                json!({"uri": snapshot.uri, "position": position, "target": result.target});
            lenses.push(CodeLens {
                range: positions.range(Span::at(function.span.start)),
                command: Some(Command::new(title, SHOW_ASSEMBLY.to_owned(), Some(vec![argument]))),
                data: None,
            });
        }
    }
    lenses
}

/// "32", or "32–40" where the values differ.
fn range(values: impl Iterator<Item = u32>) -> Option<String> {
    let values = Vec::from_iter(values);
    let (least, most) = (values.iter().min()?, values.iter().max()?);
    Some(if least == most { least.to_string() } else { format!("{least}–{most}") })
}

/// For a template, each figure is the range over its instantiations.
fn title(snapshot: &Snapshot, selector: &Selector, result: &TargetResult) -> Option<String> {
    let (compiled, is_stale) = result.figures()?;
    let kernels = selector.find(compiled);
    let registers =
        range(kernels.iter().filter_map(|it| it.resources.registers.or(it.resources.vgprs)));
    let unit = if result.target.vendor() == Vendor::Amd { "VGPRs" } else { "registers" };
    let shapes = Vec::from_iter(
        kernels.iter().map(|it| shape_of_launches(snapshot.launches(), it, compiled)),
    );
    let occupancies =
        kernels.iter().zip(&shapes).filter_map(|(kernel, shape)| kernel.occupancy(shape.launch));
    let occupancy = range(occupancies.map(|occupancy| occupancy.percent));
    let bound = kernels
        .iter()
        .zip(&shapes)
        .map(|(kernel, shape)| shape.bound(kernel))
        .max()
        .unwrap_or_default();
    let spiller = kernels.iter().find(|kernel| kernel.resources.spills());
    let parts = [
        (kernels.len() > 1).then(|| count(kernels.len(), "instantiation")),
        registers.map(|registers| format!("{registers} {unit}")).or_else(|| {
            range(kernels.iter().map(|kernel| kernel.instructions.len() as u32))
                .map(|all| format!("{all} instructions"))
        }),
        occupancy.map(|percent| format!("{bound}{percent}% occupancy")),
        spiller.or(kernels.first())?.describe_spills(),
    ];
    let stale = if is_stale { " (stale)" } else { "" };
    Some(format!(
        "{}{stale}: {}",
        result.target,
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    ))
}
