//! The comments that an analysis adds to a rendered listing.

use super::analysis::{Analysed, Loop};
use super::{Isa, Place};
use crate::wording::count;

/// The characters of a full bar.
const BAR_WIDTH: u32 = 8;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
/// A summary names this many lines of each kind.
const MOST_LINES: usize = 4;

impl Place {
    /// `a.cu:7`.
    pub(crate) fn short(&self) -> String {
        format!("{}:{}", self.file.file_name().unwrap_or_default().display(), self.line)
    }
}

impl Isa {
    /// What a count of live registers counts.
    pub(crate) fn register_unit(self) -> &'static str {
        if self == Isa::Gcn { "VGPR" } else { "register" }
    }
}

impl Analysed<'_> {
    /// Such as `peak of 96 live registers at a.cu:12`.
    pub(crate) fn describe_peak(self) -> Option<String> {
        let pressure = self.analysis.pressure.as_ref()?;
        let unit = format!("live {}", self.kernel.target.isa().register_unit());
        let place = self.kernel.instructions[pressure.peak].place();
        let at = place.map(|place| format!(" at {}", place.short())).unwrap_or_default();
        Some(format!("peak of {}{at}", count(pressure.most() as usize, &unit)))
    }

    /// Such as `36 at a.cu:12 (loop depth 2), 4 at a.cu:5`, the innermost loops first.
    pub(crate) fn describe_spilled_lines(
        self,
        most: usize,
        name: &dyn Fn(&Place) -> String,
    ) -> Option<String> {
        let lines = self.spilled_lines();
        let described = lines.iter().take(most).map(|line| {
            let at = line.place.map(|place| format!(" at {}", name(place))).unwrap_or_default();
            let depth = line.within.map(|it| format!(" (loop depth {})", it.depth));
            format!("{}{at}{}", line.count, depth.unwrap_or_default())
        });
        let rest: usize = lines.iter().skip(most).map(|line| line.count).sum();
        let all = described.chain((rest > 0).then(|| format!("{rest} elsewhere")));
        all.reduce(|all, part| format!("{all}, {part}"))
    }

    /// Such as `4 × 128-bit global loads, 1 × 32-bit shared store`. Loads of arguments are left out.
    pub(crate) fn describe_accesses(self, indexes: &[usize]) -> Option<String> {
        let is_argument = |index: &usize| {
            let text = &self.kernel.instructions[*index].text;
            text.contains("c[0x0]") || text.starts_with("ld.param")
        };
        let accesses = self.accesses(indexes.iter().copied().filter(|it| !is_argument(it)));
        let described = accesses
            .iter()
            .map(|(access, count)| access.describe(*count, self.kernel.target.isa()));
        described.reduce(|all, part| format!("{all}, {part}"))
    }

    /// The count of live registers and its bar, which is full at the peak. It has a fixed width.
    pub(crate) fn bar(self, index: usize) -> Option<String> {
        let (live, most) = (self.analysis.live(index)?, self.analysis.pressure.as_ref()?.most());
        let eighths = (live * BAR_WIDTH * 8).div_ceil(most.max(1)) as usize;
        let bar = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
        Some(format!("{live:>3} {bar:0$}", BAR_WIDTH as usize))
    }

    /// The lines below a kernel's mix. Their number does not depend on what a compiler has remarked,
    /// so that a listing in an editor stays in place when that arrives.
    pub(super) fn summary_lines(self) -> Vec<String> {
        let peak = self.describe_peak().unwrap_or_else(|| "live registers unknown".to_owned());
        let spills = self.describe_spilled_lines(MOST_LINES, &Place::short);
        let spills = format!("spill instructions: {}", spills.as_deref().unwrap_or("unknown"));
        let lines = [
            (self.kernel.target.isa() != Isa::Ptx).then_some(peak),
            self.kernel.resources.spills().then_some(spills),
            self.analysis
                .loops
                .is_none()
                .then(|| "loops unknown, as is a jump's target".to_owned()),
        ];
        lines.into_iter().flatten().collect()
    }

    /// The comment before a run of a loop's instructions.
    pub(super) fn loop_opening(
        self,
        found: &Loop,
        is_first_run: bool,
        with_opcodes: bool,
    ) -> String {
        let at =
            found.statement.as_ref().map(|it| format!(" at {}", it.short())).unwrap_or_default();
        let corners = "┌".repeat(found.depth.min(8) as usize);
        if !is_first_run {
            return format!("{corners} loop{at}, continued");
        }
        let size = count(found.size(), "instruction");
        let work = match with_opcodes {
            true => self.summary(found.instructions()),
            false => self.mix(found.instructions()).to_string(),
        };
        format!("{corners} loop{at}, depth {}, {size}: {work}", found.depth)
    }

    pub(super) fn loop_closing(found: &Loop) -> String {
        "└".repeat(found.depth.min(8) as usize)
    }
}
