//! The picture as one page that needs no network and no script.
//!
//! The template escapes every value. The page also forbids scripts and fetches for itself.

use std::collections::BTreeMap;

use askama::Template;

use super::{Step, Stretch, Subject};
use crate::listing::{Analysed, Place, Sources};
use crate::tuning::twins;
use crate::wording::{count, shorten};

const MOST_BARS: usize = 240;
/// Deeper loops are only shaded by those around them.
const DEEPEST_LOOP: u32 = 4;
/// The least distance between two labels of the axis, in percent of its height.
const ROOM_FOR_A_LABEL: u32 = 9;
const LONGEST_CODE: usize = 160;

/// Where a click on a part of the picture leads.
#[derive(Clone, Copy)]
pub(crate) enum Links<'a> {
    /// To the line in the table below the picture.
    WithinPage,
    /// To the address that an editor has for a line.
    To(&'a dyn Fn(&Place) -> String),
}

#[derive(Template)]
#[template(config = "server/src/tuning/picture/page/askama.toml", path = "page.html")]
struct Page<'a> {
    title: &'a str,
    kernels: Vec<Section>,
}

/// One kernel on all its targets.
struct Section {
    name: String,
    charts: Vec<Chart>,
    lines: Vec<Row>,
}

struct Chart {
    target: String,
    caption: String,
    bars: Vec<Mark>,
    spills: Vec<Mark>,
    loops: Vec<Mark>,
    /// The allocation, then the steps of occupancy.
    levels: Vec<Mark>,
    hints: Vec<Mark>,
    depth: u32,
}

#[derive(Default)]
struct Mark {
    /// Its place, as CSS.
    style: String,
    label: String,
    tooltip: String,
    link: Option<String>,
    is_peak: bool,
}

struct Row {
    anchor: String,
    link: String,
    place: String,
    code: String,
    /// For each target: the bar of live registers, and the spills.
    cells: Vec<(Mark, String)>,
}

pub(crate) fn html(
    title: &str,
    subjects: &[Subject],
    sources: &Sources,
    links: Links,
) -> askama::Result<String> {
    let (mut left, mut kernels) = (subjects.to_vec(), Vec::new());
    while let Some(first) = left.first().map(|subject| subject.code.kernel) {
        let mut same = twins(first, left.iter().map(|subject| subject.code));
        // A library may have one kernel in several of its members.
        let mut targets = Vec::new();
        same.retain(|it| {
            !targets.contains(&&it.kernel.target) && {
                targets.push(&it.kernel.target);
                true
            }
        });
        let is_same = |subject: &mut Subject| {
            same.iter().any(|it| std::ptr::eq(it.kernel, subject.code.kernel))
        };
        let subjects = Vec::from_iter(left.extract_if(.., is_same));
        kernels.push(Section::new(kernels.len(), &subjects, sources, links));
    }
    Page { title, kernels }.render()
}

impl Section {
    fn new(number: usize, subjects: &[Subject], sources: &Sources, links: Links) -> Section {
        let mut indexes: BTreeMap<&Place, Vec<Vec<usize>>> = BTreeMap::new();
        for (column, Subject { code, hints, .. }) in subjects.iter().enumerate() {
            let statements = code.analysis.loops().iter().filter_map(|it| it.statement.as_ref());
            let named =
                statements.chain(hints.iter().map(|hint| &hint.place)).map(|place| (place, None));
            let placed =
                code.all().filter_map(|it| Some((code.kernel.instructions[it].place()?, Some(it))));
            for (place, index) in named.chain(placed) {
                indexes.entry(place).or_insert_with(|| vec![Vec::new(); subjects.len()])[column]
                    .extend(index);
            }
        }
        let rows: BTreeMap<&Place, usize> = indexes.keys().copied().zip(0..).collect();
        let anchor = |place: &Place| format!("k{number}-{}", rows[place]);
        let link = |place: &Place| match links {
            Links::WithinPage => format!("#{}", anchor(place)),
            Links::To(address) => address(place),
        };
        let row = |(place, indexes): (&&Place, &Vec<Vec<usize>>)| Row {
            anchor: anchor(place),
            link: link(place),
            place: place.short(),
            code: shorten(sources.line(place).unwrap_or_default().trim_end(), LONGEST_CODE),
            cells: subjects.iter().zip(indexes).map(|(subject, it)| cell(*subject, it)).collect(),
        };
        Section {
            name: subjects.first().map(|it| it.code.kernel.name.clone()).unwrap_or_default(),
            charts: subjects.iter().map(|subject| Chart::new(*subject, &link)).collect(),
            lines: indexes.iter().map(row).collect(),
        }
    }
}

fn cell(subject: Subject, indexes: &[usize]) -> (Mark, String) {
    let analysis = subject.code.analysis;
    let pressure = analysis.pressure.as_ref();
    let bar = pressure.and_then(|it| it.most_at(indexes.iter().copied())).map(|live| Mark {
        style: format!("width:{}%", live * 100 / subject.allocated()),
        label: live.to_string(),
        is_peak: pressure.is_some_and(|it| indexes.contains(&it.peak)),
        ..Mark::default()
    });
    let spills = indexes.iter().filter(|&&index| analysis.is_spill(index)).count();
    (bar.unwrap_or_default(), if spills == 0 { String::new() } else { count(spills, "spill") })
}

impl Chart {
    fn new(subject: Subject, link: &dyn Fn(&Place) -> String) -> Chart {
        let code @ Analysed { kernel, analysis } = subject.code;
        let across = |range: &std::ops::Range<usize>| {
            let [left, width] =
                [range.start, range.len()].map(|it| it as f64 * 100.0 / code.all().len() as f64);
            format!("left:{left:.3}%;width:{width:.3}%")
        };
        let up = |registers: u32| registers * 100 / subject.allocated();
        let at = |place: Option<&Place>| {
            place.map(|it| format!(" at {}", it.short())).unwrap_or_default()
        };
        let stretches = subject.stretches(MOST_BARS);
        let bar = |Stretch { instructions, live, place, .. }: &Stretch| {
            Some(Mark {
                style: format!("{};--height:{}%", across(instructions), up((*live)?)),
                tooltip: format!("{} live{}", (*live)?, at(*place)),
                link: place.map(link),
                is_peak: instructions.contains(&analysis.pressure.as_ref()?.peak),
                ..Mark::default()
            })
        };
        let spill = |Stretch { instructions, spills, .. }: &Stretch| {
            let place = kernel.instructions
                [instructions.clone().find(|&it| analysis.is_spill(it))?]
            .place();
            let tooltip = format!("{}{}", count(*spills, "spill"), at(place));
            Some(Mark {
                style: across(instructions),
                tooltip,
                link: place.map(link),
                ..Mark::default()
            })
        };
        let shown = || analysis.loops().iter().filter(|it| it.depth <= DEEPEST_LOOP);
        let loops = shown().flat_map(|found| {
            let (place, work) = (found.statement.as_ref(), code.summary(found.instructions()));
            let label = format!("loop{}: {work}", at(place));
            found.runs.iter().map(move |run| Mark {
                style: format!("{};--row:{}", across(run), found.depth - 1),
                label: label.clone(),
                tooltip: format!("{label}, in {}", count(found.size(), "instruction")),
                link: place.map(link),
                is_peak: false,
            })
        });
        let level = |registers, label| Mark {
            style: format!("bottom:{}%", up(registers)),
            label,
            ..Mark::default()
        };
        let mut levels =
            vec![level(subject.allocated(), format!("{} allocated", subject.allocated()))];
        let mut lowest = 100;
        for Step { registers, percent } in subject.steps().into_iter().rev() {
            let has_room = up(registers) + ROOM_FOR_A_LABEL <= lowest;
            lowest = if has_room { up(registers) } else { lowest };
            levels.push(level(
                registers,
                if has_room { format!("≤ {registers}: {percent}%") } else { String::new() },
            ));
        }
        let hints = subject.hints.iter().map(|hint| Mark {
            label: hint.place.short(),
            tooltip: hint.text.replace('`', ""),
            link: Some(link(&hint.place)),
            ..Mark::default()
        });
        Chart {
            target: kernel.target.to_string(),
            caption: subject.caption(),
            bars: stretches.iter().filter_map(bar).collect(),
            spills: stretches.iter().filter_map(spill).collect(),
            loops: loops.collect(),
            levels,
            hints: hints.collect(),
            depth: shown().map(|found| found.depth).max().unwrap_or(0),
        }
    }
}
