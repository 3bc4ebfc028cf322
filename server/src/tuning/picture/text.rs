//! The picture as text. The kernel runs down the page, so that each row can lead to its source line.

use super::{Step, Stretch, Subject};
use crate::listing::{Place, Sources};
use crate::wording::{aligned, count, shorten};

const MOST_ROWS: usize = 20;
/// The characters of a bar that has all the allocated registers.
const WIDTH: u32 = 32;
const LONGEST_CODE: usize = 60;

/// Each line, with the place that it stands for.
pub(crate) fn text(subjects: &[Subject], sources: &Sources) -> Vec<(String, Option<Place>)> {
    let mut lines = Vec::new();
    for &subject in subjects {
        let kernel = subject.code.kernel;
        let peak = subject.code.analysis.pressure.as_ref().map(|pressure| pressure.peak);
        lines.push((String::new(), None));
        lines.push((
            format!("{} on {}", kernel.name_without_parameters(), kernel.target),
            kernel.definition.clone(),
        ));
        lines.push((
            subject.caption(),
            peak.and_then(|at| kernel.instructions[at].place()).cloned(),
        ));
        let steps = subject.steps();
        let named = steps.iter().map(|step| format!("{}% up to {}", step.percent, step.registers));
        let named = named.reduce(|all, step| format!("{all}, {step}"));
        lines.extend(named.map(|steps| (format!("┊ occupancy steps: {steps}"), None)));

        let stretches = subject.stretches(MOST_ROWS);
        let rows = Vec::from_iter(stretches.iter().map(|it| row(subject, it, &steps, sources)));
        let places = stretches.iter().map(|stretch| stretch.place.cloned());
        lines.extend(aligned(&rows).lines().map(str::to_owned).zip(places));
        for hint in subject.hints {
            lines.push((
                format!("hint at {}: {}", hint.place.short(), hint.text),
                Some(hint.place.clone()),
            ));
        }
    }
    lines.into_iter().map(|(text, place)| (text.replace(char::is_control, " "), place)).collect()
}

fn row(subject: Subject, stretch: &Stretch, steps: &[Step], sources: &Sources) -> Vec<String> {
    let Stretch { instructions, live, place, spills } = stretch;
    let cells = |registers: u32| (registers * WIDTH).div_ceil(subject.allocated());
    let bar = (1..=WIDTH).map(|cell| {
        let is_step = steps.iter().any(|step| cells(step.registers) == cell);
        match (cell <= cells(live.unwrap_or(0)), is_step) {
            (true, true) => '▊',
            (true, false) => '█',
            (false, true) => '┊',
            (false, false) => ' ',
        }
    });
    let around = subject.code.analysis.loops().iter();
    let around =
        around.filter(|it| it.contains(instructions.start) && it.contains(instructions.end - 1));
    let loops = around.map(|it| {
        match (it.first() == instructions.start, it.last() + 1 == instructions.end) {
            (true, true) => '[',
            (true, false) => '┌',
            (false, true) => '└',
            (false, false) => '│',
        }
    });
    let code = place.and_then(|place| sources.line(place)).unwrap_or_default();
    vec![
        loops.collect(),
        format!(
            "{:>3} {}",
            live.map_or("?".to_owned(), |live| live.to_string()),
            String::from_iter(bar)
        ),
        if *spills == 0 { String::new() } else { count(*spills, "spill") },
        place.map(Place::short).unwrap_or_default(),
        shorten(&code.trim().replace(char::is_control, " "), LONGEST_CODE),
    ]
}
