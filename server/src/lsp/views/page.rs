//! The text of a view at one moment, and the source line behind each of its lines.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::side::{Side, SideState};
use crate::listing::{self, Kernel, LineKind, Place, RenderOptions};
use crate::lsp::assembly::AssemblyText;
use crate::lsp::kernels::{Shape, shape_of_launches};
use crate::lsp::scheduler::Compiled;
use crate::text::LineIndex;

pub(in crate::lsp) struct Page {
    pub(in crate::lsp) text: AssemblyText,
    /// The inline chain of each line. Empty in a stale page, whose lines are those of an old text.
    places: Vec<Arc<[Place]>>,
    made_from: Vec<SideState>,
}

/// Gives the text of a source file, from its buffer if it has one.
pub(super) type ReadSource<'a> = &'a dyn Fn(&Path) -> Option<String>;

impl Page {
    pub(super) fn new(sides: &[Side], states: Vec<SideState>, read: ReadSource) -> Page {
        let (text, places) = match (sides, &states[..]) {
            ([side], [state]) => listing_page(side, state, read),
            _ => (AssemblyText::new(diff(sides, &states), None), Vec::new()),
        };
        Page { text, places, made_from: states }
    }

    pub(super) fn is_made_from(&self, states: &[SideState]) -> bool {
        self.made_from == states
    }

    pub(super) fn is_stale(&self) -> bool {
        self.made_from.iter().any(|state| state.compiled.is_some() && !state.is_current)
    }

    pub(in crate::lsp) fn places_at(&self, line: u32) -> &[Place] {
        self.places.get(line as usize).map_or(&[], |places| places)
    }

    /// The lines that a source line gave, with those of the functions inlined there.
    pub(in crate::lsp) fn lines_of(&self, place: &Place) -> impl Iterator<Item = u32> {
        (0..).zip(&self.places).filter(|(_, chain)| chain.contains(place)).map(|(line, _)| line)
    }
}

/// The first line says how far the rest can be trusted. It is always one line, so that the code
/// does not jump as that changes.
fn listing_page(
    side: &Side,
    state: &SideState,
    read: ReadSource,
) -> (AssemblyText, Vec<Arc<[Place]>>) {
    let (isa, comment) = (side.target.isa(), side.target.isa().comment());
    let mut text = format!("{comment} {}\n", one_line(&state.words));
    let mut places = vec![Arc::default()];
    let mut titles = Vec::new();
    let Some(compiled) = &state.compiled else {
        return (AssemblyText::rendered(text, isa, titles), places);
    };
    let kernels = side.kernels(compiled);
    if kernels.is_empty() {
        text += &format!("{comment} {}\n", absence(side));
    }
    let others = RefCell::new(HashMap::new());
    let source_line = |place: &Place| {
        let line = (place.line as usize).checked_sub(1)?;
        if *place.file == *compiled.path {
            return Some(compiled.source.text()[compiled.source.lines().span(line)].to_owned());
        }
        // Another file's lines may have moved since a stale listing was made.
        let mut others = others.borrow_mut();
        let (lines, text) = (others.entry(place.file.clone()))
            .or_insert_with(|| {
                let text =
                    (state.is_current && side.follows().is_some()).then(|| read(&place.file))??;
                Some((LineIndex::new(&text), text))
            })
            .as_ref()?;
        Some(text.as_str()[lines.span(line)].to_owned())
    };
    for kernel in kernels {
        let Shape { launch, may_share_more } = shape_of(compiled, kernel);
        let options =
            RenderOptions { summary: true, launch, source: Some(&source_line), limit: None };
        let rendered = listing::render(&[kernel], &options);
        text.push('\n');
        places.push(Arc::default());
        if may_share_more {
            text += &format!("{comment} For this kernel, {}.\n", Shape::CAVEAT);
            places.push(Arc::default());
        }
        titles.push((places.len(), kernel.clone()));
        text += &rendered.text;
        places.extend(rendered.lines.into_iter().map(|line| match line.kind {
            LineKind::Instruction | LineKind::Title if state.is_current => line.places,
            _ => Arc::default(),
        }));
    }
    (AssemblyText::rendered(text, isa, titles), places)
}

fn diff(sides: &[Side], states: &[SideState]) -> String {
    let text = format!("# {} → {}\n", one_line(&states[0].words), one_line(&states[1].words));
    let mut kernels = Vec::new();
    for (side, state) in sides.iter().zip(states) {
        let Some(compiled) = &state.compiled else { return text };
        // An edit may give a template other arguments, and the new instantiation then takes over.
        let successor = || {
            let earlier = sides[0].selector.find(states[0].compiled.as_ref()?);
            let mut all = side.selector.find(compiled).into_iter();
            all.find(|kernel| earlier.iter().all(|other| other.name != kernel.name))
                .filter(|_| sides[0].target == side.target && sides[0].selector == side.selector)
        };
        let Some(kernel) = side.kernels(compiled).first().copied().or_else(successor) else {
            return text + &format!("# {}\n", absence(side));
        };
        kernels.push((kernel, shape_of(compiled, kernel).launch));
    }
    text + &listing::compare_each_launch(kernels[0], kernels[1]).to_string()
}

fn shape_of(compiled: &Compiled, kernel: &Kernel) -> Shape {
    shape_of_launches(&compiled.launches, kernel, compiled)
}

fn absence(side: &Side) -> String {
    format!("There is no code for {} on {}.", one_line(side.name()), side.target)
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
