//! Register pressure along a kernel, with its loops, its spills and the steps of occupancy: as a page
//! of HTML, and as text.

mod html;
mod text;

use std::ops::Range;

pub(crate) use html::{Links, html};
pub(crate) use text::text;

use crate::listing::{Analysed, Hint, Launch, Occupancy, Place, Resources};

/// No GPU gives a thread more, and a damaged file may state any number.
const MOST_REGISTERS: u32 = 1024;

/// One kernel on one target.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub code: Analysed<'a>,
    pub launch: Launch,
    pub hints: &'a [Hint],
}

/// Some instructions in a row, which a picture draws as one bar.
struct Stretch<'a> {
    instructions: Range<usize>,
    /// The most at any of them, and the line of that one.
    live: Option<u32>,
    place: Option<&'a Place>,
    spills: usize,
}

/// The most registers with which a kernel has some occupancy.
struct Step {
    registers: u32,
    percent: u32,
}

impl<'a> Subject<'a> {
    /// At most `most` stretches of one length, but that none crosses the edge of a loop.
    fn stretches(self, most: usize) -> Vec<Stretch<'a>> {
        let Analysed { kernel, analysis } = self.code;
        let length = kernel.instructions.len().div_ceil(most).max(1);
        // A loop that is shorter than a stretch would make a bar too thin to see.
        let runs =
            analysis.loops().iter().flat_map(|it| &it.runs).filter(|run| run.len() >= length);
        let mut edges = Vec::from_iter(runs.flat_map(|run| [run.start, run.end]));
        edges.extend([0, kernel.instructions.len()]);
        edges.sort_unstable();
        edges.dedup();
        let parts = edges.windows(2).flat_map(|pair| {
            let (start, size) = (pair[0], pair[1] - pair[0]);
            let count = size.div_ceil(length);
            (0..count)
                .map(move |part| start + size * part / count..start + size * (part + 1) / count)
        });
        let stretch = |instructions: Range<usize>| {
            let fullest = instructions.clone().rev().max_by_key(|&index| analysis.live(index));
            Stretch {
                live: fullest.and_then(|index| analysis.live(index)),
                place: fullest.and_then(|index| kernel.instructions[index].place()),
                spills: instructions.clone().filter(|&index| analysis.is_spill(index)).count(),
                instructions,
            }
        };
        parts.map(stretch).collect()
    }

    /// The registers that the kernel is given, and so the top of its picture.
    fn allocated(self) -> u32 {
        let used = &self.code.kernel.resources;
        let peak = self.code.analysis.pressure.as_ref().map(|pressure| pressure.most());
        used.registers.or(used.vgprs).max(peak).unwrap_or(0).clamp(1, MOST_REGISTERS)
    }

    /// The steps below the allocation, the lowest first.
    fn steps(self) -> Vec<Step> {
        let kernel = self.code.kernel;
        let percent = |count: u32| {
            let Resources { registers, vgprs, .. } = kernel.resources;
            let used = Resources {
                registers: registers.and(Some(count)),
                vgprs: vgprs.and(Some(count)),
                ..kernel.resources
            };
            Occupancy::of(&used, &kernel.target, self.launch).map(|occupancy| occupancy.percent)
        };
        let counts = (1..self.allocated()).filter(|&count| percent(count) > percent(count + 1));
        counts
            .filter_map(|registers| Some(Step { registers, percent: percent(registers)? }))
            .collect()
    }

    /// Such as `64 registers, 50% occupancy, no spills, peak of 62 live registers at a.cu:10`.
    fn caption(self) -> String {
        let kernel = self.code.kernel;
        let parts = [
            kernel.resources.describe_registers(),
            kernel.occupancy(self.launch).map(|it| format!("{}% occupancy", it.percent)),
            kernel.describe_spills(),
            Some(self.code.describe_peak().unwrap_or_else(|| "live registers unknown".to_owned())),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
