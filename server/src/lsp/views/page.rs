//! The text of a view at one moment, and the source line behind each of its lines.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use tower_lsp::lsp_types::Url;

use super::side::{Side, SideState};
use super::{Form, View, diff, picture, sweep};
use crate::listing::{self, Annotations, Kernel, LineKind, Place, RenderOptions};
use crate::lsp::assembly::AssemblyText;
use crate::lsp::kernels::{Shape, shape_of_launches};
use crate::lsp::scheduler::Compiled;
use crate::text::LineIndex;

/// Lines count from 0.
pub(in crate::lsp) struct Page {
    pub(in crate::lsp) text: AssemblyText,
    /// The inline chain of each line. Empty in a stale page, whose lines are those of an old text.
    pub(super) places: Vec<Arc<[Place]>>,
    /// In a listing: the lines of each loop, the bar of live registers for each instruction's line,
    /// and the line with the most.
    pub(in crate::lsp) loops: Vec<RangeInclusive<u32>>,
    pub(in crate::lsp) bars: BTreeMap<u32, String>,
    pub(in crate::lsp) peak: Option<u32>,
    /// In a sweep's table: the row that a line shows.
    pub(in crate::lsp) rows: BTreeMap<u32, usize>,
    /// A picture, for a client that draws it.
    pub(in crate::lsp) html: Option<String>,
    pub(super) made_from: Vec<SideState>,
    /// How many analyses and rows had arrived.
    pub(super) progress: usize,
}

/// What a page needs to know of the editor.
pub(super) struct Surroundings<'a> {
    /// Gives the text of a source file, from its buffer if it has one.
    pub(super) read: &'a dyn Fn(&Path) -> Option<String>,
    pub(super) uri_of: &'a dyn Fn(&Path) -> Option<Url>,
    pub(super) draws: bool,
}

impl Page {
    pub(super) fn new(
        view: &View,
        states: Vec<SideState>,
        progress: usize,
        around: &Surroundings,
    ) -> Page {
        let diff =
            |loops| Page::of_text(AssemblyText::new(diff::text(&view.sides, &states, loops), None));
        let page = match (&view.form, &view.sides[..]) {
            (Form::Picture, sides) => picture::page(sides, &states, around),
            // Its rows do not go stale with the source.
            (Form::Sweep(results), sides) => {
                return Page { progress, ..sweep::page(&sides[0], results) };
            }
            (Form::Loops(loops), _) => diff(Some(loops)),
            (Form::Code, [side]) => listing_page(side, &states[0], around),
            (Form::Code, _) => diff(None),
        };
        Page { made_from: states, progress, ..page }
    }

    pub(super) fn of_text(text: AssemblyText) -> Page {
        let (places, loops, bars, peak, rows, html, made_from, progress) = Default::default();
        Page { text, places, loops, bars, peak, rows, html, made_from, progress }
    }

    pub(super) fn is_made_from(&self, states: &[SideState], progress: usize) -> bool {
        (self.made_from.is_empty() || self.made_from == states) && self.progress == progress
    }

    /// Where the code of a source line starts: at its loop, if it has become one.
    pub(super) fn start_of(&self, place: &Place) -> Option<u32> {
        let own = self.loops.iter().filter(|lines| self.places_at(*lines.start()).contains(place));
        let longest = own.max_by_key(|lines| lines.end() - lines.start());
        longest.map(|lines| *lines.start()).or_else(|| self.lines_of(place).next())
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
fn listing_page(side: &Side, state: &SideState, Surroundings { read, .. }: &Surroundings) -> Page {
    let (isa, comment) = (side.target.isa(), side.target.isa().comment());
    let mut text = format!("{comment} {}\n", one_line(&state.words));
    let mut places = vec![Arc::default()];
    let mut titles = Vec::new();
    let Some(compiled) = &state.compiled else {
        return Page::of_text(AssemblyText::rendered(text, isa, titles));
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
    let (mut loops, mut bars, mut peak) = (Vec::new(), BTreeMap::new(), None);
    for kernel in kernels {
        let Shape { launch, may_share_more } = shape_of(compiled, kernel);
        let options =
            RenderOptions { summary: true, launch, source: Some(&source_line), limit: None };
        let code = compiled.analysed(kernel);
        let annotations = Annotations { analysis: code.analysis, hints: &[], is_for_editor: true };
        let (rendered, runs) = listing::render_annotated(kernel, &options, annotations);
        text.push('\n');
        places.push(Arc::default());
        if may_share_more {
            text += &format!("{comment} For this kernel, {}.\n", Shape::CAVEAT);
            places.push(Arc::default());
        }
        titles.push((places.len(), kernel.clone()));
        text += &rendered.text;
        let first = places.len() as u32;
        loops
            .extend(runs.iter().map(|run| first + *run.start() as u32..=first + *run.end() as u32));
        for (line, index) in
            (first..).zip(&rendered.lines).filter_map(|(at, it)| Some((at, it.instruction?)))
        {
            bars.extend(code.bar(index).map(|bar| (line, bar)));
            peak = peak.or(code
                .analysis
                .pressure
                .as_ref()
                .filter(|it| it.peak == index)
                .map(|_| line));
        }
        places.extend(rendered.lines.into_iter().map(|line| match line.kind {
            LineKind::Instruction | LineKind::Title | LineKind::Comment if state.is_current => {
                line.places
            }
            _ => Arc::default(),
        }));
    }
    Page { places, loops, bars, peak, ..Page::of_text(AssemblyText::rendered(text, isa, titles)) }
}

pub(super) fn shape_of(compiled: &Compiled, kernel: &Kernel) -> Shape {
    shape_of_launches(&compiled.launches, kernel, compiled)
}

pub(super) fn absence(side: &Side) -> String {
    format!("There is no code for {} on {}.", one_line(side.name()), side.target)
}

pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
