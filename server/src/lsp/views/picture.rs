//! The page of a kernel's register pressure: text for every client, and HTML for one that can draw it.

use std::sync::Arc;

use serde_json::json;

use super::page::{Page, Surroundings, absence, one_line, shape_of};
use super::side::{Side, SideState};
use crate::listing::{Place, Sources};
use crate::lsp::assembly::AssemblyText;
use crate::markdown::command_uri;
use crate::tuning;
use crate::tuning::picture::{self, Links, Subject};

/// The plugin's own command, which a click in the picture runs.
const REVEAL_LINE: &str = "cuhip.revealLine";
const MOST_INSTANTIATIONS: usize = 8;

pub(super) fn page(sides: &[Side], states: &[SideState], around: &Surroundings) -> Page {
    let (mut all, mut launches, mut words) = (Vec::new(), Vec::new(), Vec::new());
    for (side, state) in sides.iter().zip(states) {
        let kernels = state
            .compiled
            .iter()
            .flat_map(|compiled| side.kernels(compiled).into_iter().map(move |it| (compiled, it)));
        let before = all.len();
        for (compiled, kernel) in kernels.take(MOST_INSTANTIATIONS) {
            all.push(compiled.analysed(kernel));
            launches.push(shape_of(compiled, kernel).launch);
        }
        let is_absent = state.compiled.is_some() && all.len() == before;
        words.push(if is_absent { absence(side) } else { one_line(&state.words) });
    }
    words.dedup();
    let title = words.join("; ");
    let compiled = states.iter().find_map(|state| state.compiled.as_ref());
    let sources = &compiled.map_or_else(|| Sources::new(|_| None), |compiled| compiled.sources());
    let hints = Vec::from_iter(all.iter().map(|code| tuning::hints(*code, &all, sources)));
    let subjects = all.iter().zip(launches).zip(&hints);
    let subjects =
        Vec::from_iter(subjects.map(|((&code, launch), hints)| Subject { code, launch, hints }));

    let is_current = states.iter().all(|state| state.is_current || state.compiled.is_none());
    let lines = [(title.clone(), None)].into_iter().chain(picture::text(&subjects, sources));
    let (mut text, mut places) = (String::new(), Vec::new());
    for (line, place) in lines {
        text.extend([&*line, "\n"]);
        places.push(Arc::from_iter(place.filter(|_| is_current)));
    }
    let link = |place: &Place| {
        let argument =
            json!({"uri": (around.uri_of)(&place.file), "line": place.line.saturating_sub(1)});
        command_uri(REVEAL_LINE, &argument)
    };
    let html = around
        .draws
        .then(|| picture::html(&title, &subjects, sources, Links::To(&link)).ok())
        .flatten();
    Page { places, html, ..Page::of_text(AssemblyText::new(text, None)) }
}
