//! Which of two kernels is worse: the order of `--sort`, and the verdicts of `--fail-on`.

use std::cmp::Reverse;

use super::Found;
use super::diff::Pair;
use crate::listing::{Kernel, Launch, Resources};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum SortKey {
    /// On AMD, the VGPRs
    #[value(alias = "vgprs")]
    Registers,
    Sgprs,
    Shared,
    Stack,
    Spills,
    Occupancy,
    Name,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Regression {
    /// A kernel spills more than it did, or a new one spills
    #[value(alias = "new-spills")]
    Spills,
    /// A kernel's theoretical occupancy fell
    #[value(alias = "lower-occupancy")]
    Occupancy,
    /// A kernel has more registers; on AMD, more VGPRs
    #[value(alias = "vgprs")]
    Registers,
    /// A kernel declares more shared memory
    Shared,
    /// A kernel's stack grew
    Stack,
}

impl Regression {
    /// What costs time, and does not come with every new compiler.
    pub(super) const DEFAULT: [Regression; 2] = [Regression::Spills, Regression::Occupancy];
}

/// Puts the worst first, and those that lack the figure last.
pub(super) fn sort(kernels: &mut [Found], key: SortKey, launch: Launch) {
    let badness = |kernel: &Kernel| match (key, &kernel.resources) {
        (SortKey::Registers, used) => used.registers.or(used.vgprs),
        (SortKey::Sgprs, used) => used.sgprs,
        (SortKey::Shared, used) => used.shared_bytes,
        (SortKey::Stack, used) => used.stack_bytes,
        (SortKey::Spills, used) => spilled_bytes(used),
        (SortKey::Occupancy, _) => kernel.occupancy(launch).map(|it| u32::MAX - it.percent),
        (SortKey::Name, _) => None,
    };
    match key {
        SortKey::Name => kernels.sort_by(|a, b| a.kernel.name.cmp(&b.kernel.name)),
        _ => kernels.sort_by_cached_key(|found| Reverse(badness(&found.kernel))),
    }
}

/// One line for each way in which a kernel got worse.
pub(super) fn regressions(pairs: &[Pair], wanted: &[Regression], launch: Launch) -> Vec<String> {
    let mut lines = Vec::new();
    for pair in pairs {
        let (before, after) = match pair {
            Pair::Both(before, after) => (Some(&before.kernel), after),
            Pair::Added(after) => (None, after),
            Pair::Removed(_) => continue,
        };
        let growth = |what: &str, figure: fn(&Resources) -> Option<u32>| {
            let (old, new) = (figure(&before?.resources)?, figure(&after.kernel.resources)?);
            (new > old).then(|| format!("{what} grew from {old} to {new}"))
        };
        let verdicts = [
            (Regression::Registers, growth("the registers", |used| used.registers.or(used.vgprs))),
            (Regression::Shared, growth("the bytes of shared memory", |used| used.shared_bytes)),
            (Regression::Stack, growth("the bytes of stack", |used| used.stack_bytes)),
            (Regression::Spills, more_spills(before, &after.kernel)),
            (
                Regression::Occupancy,
                before.and_then(|it| lower_occupancy(it, &after.kernel, launch)),
            ),
        ];
        let verdicts = verdicts.into_iter().filter(|(kind, _)| wanted.contains(kind));
        lines.extend(verdicts.filter_map(|(_, how)| Some(format!("{}: {}", after.title(), how?))));
    }
    lines
}

fn more_spills(before: Option<&Kernel>, after: &Kernel) -> Option<String> {
    let none = Resources { spill_store_bytes: Some(0), stack_bytes: Some(0), ..<_>::default() };
    let (old, new) = (before.map_or(&none, |kernel| &kernel.resources), &after.resources);
    if let (Some(old_bytes), Some(new_bytes)) = (spilled_bytes(old), spilled_bytes(new)) {
        let was = before.and(old.describe_spills());
        let was = was.map_or("in a new kernel".into(), |was| format!("before: {was}"));
        return (new_bytes > old_bytes).then_some(format!("{} ({was})", new.describe_spills()?));
    }
    // An older cubin does not say what it spills, but spills are on its stack. PTX has none yet.
    let (old_bytes, new_bytes) = (old.stack_bytes?, new.registers.and(new.stack_bytes)?);
    (new_bytes > old_bytes && spilled_bytes(new) != Some(0))
        .then(|| format!("the stack grew from {old_bytes} to {new_bytes} B, perhaps with spills"))
}

fn lower_occupancy(before: &Kernel, after: &Kernel, launch: Launch) -> Option<String> {
    let (old, new) = (before.occupancy(launch)?.percent, after.occupancy(launch)?.percent);
    (new < old).then(|| format!("occupancy fell from {old}% to {new}%"))
}

/// AMD counts registers, each of four bytes in a lane.
fn spilled_bytes(used: &Resources) -> Option<u32> {
    used.spill_store_bytes.or(used.spilled_registers().map(|count| count.saturating_mul(4)))
}
