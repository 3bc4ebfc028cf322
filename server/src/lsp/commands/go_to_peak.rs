//! `cuhip.goToPeak`: moves to where most registers are live: the source line, or in a listing the
//! instruction.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::{Location, Position, Range};

use super::focus::Focus;
use super::{Arguments, Outcome, Stop, failed};
use crate::listing::Place;
use crate::lsp::extensions::PickItem;
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::{self, Form, Side};
use crate::toolchain::Cancel;

struct Peak {
    side: Side,
    item: PickItem,
    place: Option<Place>,
}

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let focus = Focus::find(server, &arguments).await?;
    let targets = match arguments.target()?.or(focus.target.clone()) {
        Some(target) => vec![target],
        None => focus.targets(server).await?,
    };
    let (sides, shared) = (Vec::from_iter(targets.iter().map(|it| focus.side(it))), server.clone());
    let mut peaks =
        in_background(move || Vec::from_iter(sides.iter().flat_map(|it| peaks(&shared, it))))
            .await?;
    let first = peaks.first().map(|peak| peak.place.clone());
    let first = first
        .ok_or_else(|| failed("The live registers of this kernel's present code are not known."))?;
    if peaks.iter().all(|peak| peak.place == first) {
        peaks.truncate(1);
    }
    let choices = peaks.into_iter().map(|peak| (peak.item.clone(), peak)).collect();
    let Peak { side, place, .. } =
        server.editor.pick("Which peak?", choices).await.ok_or(Stop::Dismissed)?;
    let Some(place) = place.filter(|_| focus.target.is_none()) else {
        let uris = views::show_as(server, vec![vec![side]], Form::Code, |page| page.peak).await?;
        return Ok(json!({"uri": uris[0]}));
    };
    let uri = server
        .state()
        .uri_of(&place.file)
        .ok_or_else(|| failed("The peak's file cannot be opened."))?;
    let start = Position::new(place.line.saturating_sub(1), 0);
    views::show_file(server, uri.clone(), start.line);
    Ok(json!(Location::new(uri, Range::new(start, start))))
}

/// A command may wait for nvdisasm, as no other request does.
fn peaks(server: &Arc<Server>, side: &Side) -> Vec<Peak> {
    let (state, toolchains, is_trusted) = {
        let mut state = server.state();
        (side.state(&state), state.toolchains(), state.is_trusted)
    };
    let Some(compiled) = state.compiled.filter(|_| state.is_current && is_trusted) else {
        return Vec::new();
    };
    let kernels = side.kernels(&compiled);
    compiled.count_live(&kernels, &toolchains, &Cancel::default());
    let peak = |kernel| {
        let code = compiled.analysed(kernel);
        let place =
            code.kernel.instructions[code.analysis.pressure.as_ref()?.peak].place().cloned();
        let item =
            PickItem::new(format!("{}: {}", side.target, code.describe_peak()?), &code.kernel.name);
        Some(Peak { side: side.clone(), item, place })
    };
    kernels.into_iter().filter_map(peak).collect()
}
