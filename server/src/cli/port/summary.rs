//! What a port says at its end: what it did, and what is left for a person, by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use super::planned::Planned;
use crate::build_file::module;
use crate::cli::selection::shown;
use crate::port::single_source::{FOLDER, PRELUDE};
use crate::port::write::Notice;
use crate::port::{FileChange, Left};
use crate::rules::HIPCC_ERROR;
use crate::unit::Vendor;
use crate::wording::count;

/// How many different messages are shown for one cause.
const EXAMPLES: usize = 3;
const MOST_REPAIRS: usize = 10;

pub(super) const OF_EXTENSION: &str = "\
This is a PyTorch extension, whose build renames CUDA's names by itself. Only what it cannot do is \
ported; --torch writes the full port.\n";

/// Where the ported files are, and so which places the summary names.
#[derive(Clone, Copy)]
pub(super) enum Written<'a> {
    Diff,
    InPlace,
    Copy { base: &'a Path, out: &'a Path },
}

pub(super) fn summary(planned: &Planned, written: Written, to: Vendor) -> String {
    let (plan, file_count) = (&planned.plan, planned.file_count);
    let (headers, files): (Vec<_>, Vec<_>) =
        plan.changes.iter().partition(|change| change.is_generated());
    let share = format!("{} of {}", files.len(), count(file_count, "file"));
    let mut text = match written {
        Written::Diff if plan.changes.is_empty() && plan.renames.is_empty() => {
            format!("Nothing to change in {}.\n", count(file_count, "file"))
        }
        Written::Diff => format!("The diff changes {share}; --write applies it.\n"),
        Written::InPlace | Written::Copy { .. } => format!("Ported {share}.\n"),
    };
    if !plan.renames.is_empty() {
        let verb = if matches!(written, Written::Diff) { "It renames" } else { "Renamed" };
        writeln!(text, "{verb} {} to .hip.", count(plan.renames.len(), ".cu file")).ok();
    }
    let homes = headers.iter().map(|header| {
        header.path.ancestors().find(|above| above.ends_with(FOLDER)).unwrap_or(&header.path)
    });
    for home in homes.collect::<BTreeSet<_>>() {
        let name = place(home, written);
        // A first port writes a generated file for the sake of the files that it changes.
        let is_lost = |header: &&FileChange| {
            header.path.starts_with(home)
                && header.old.as_ref().is_none_or(|old| old.trim_ascii().is_empty())
        };
        if files.is_empty() && matches!(written, Written::InPlace) && headers.iter().any(is_lost) {
            writeln!(text, "Wrote the missing files of {name}.").ok();
        }
        text += &match home.ends_with(FOLDER) {
            true => format!(
                "{name} translates the CUDA names; keep it with the sources. A HIP build needs \
                 `-I {name} -include {name}/{PRELUDE}`, which ported build files give with USE_HIP.\n"
            ),
            false if home.ends_with(module::FILE_NAME) => {
                format!("{name} sets CMake up for HIP; keep it with the build files.\n")
            }
            false => format!("{name} holds what HIP lacks; keep it with the sources.\n"),
        };
    }
    if plan.has_extension {
        text += OF_EXTENSION;
    }
    text += &layers(planned, written);
    // PyTorch's build defines its own switch.
    for switch in plan.hip_switches.iter().filter(|name| !plan.has_extension || *name != "USE_ROCM")
    {
        writeln!(text, "The project has HIP branches of its own; build with -D{switch}.").ok();
    }
    if to == Vendor::Amd {
        text += &verdict(planned, written);
    }
    let mut all = plan.left.clone();
    for left in all.iter_mut().filter(|_| !matches!(written, Written::Diff)) {
        left.path = plan.renames.get(&left.path).unwrap_or(&left.path).clone();
    }
    text + &left(&all, written, to)
}

/// For which HIP the port is, and what hipcc made of it.
fn verdict(planned: &Planned, written: Written) -> String {
    let versions = Vec::from_iter(planned.hip_versions.iter().map(ToString::to_string)).join(", ");
    let Some(judged) = &planned.judged else {
        return format!(
            "The port is for HIP {versions}. Nothing was compiled; --compile runs hipcc, and \
             repairs the errors that it can.\n"
        );
    };
    let mut text = format!("The port is for HIP {versions}. {}\n", judged.sentence());
    let repairs = Vec::from_iter(judged.repairs.distinct());
    for repair in repairs.iter().take(MOST_REPAIRS) {
        writeln!(text, "  {}: {}", place(&repair.path, written), repair.fix.title).ok();
    }
    if repairs.len() > MOST_REPAIRS {
        writeln!(text, "  … and {} more.", repairs.len() - MOST_REPAIRS).ok();
    }
    for (path, cause) in &judged.accidents {
        writeln!(text, "hipcc could not check {}: {cause}", place(path, written)).ok();
    }
    text
}

fn layers(planned: &Planned, written: Written) -> String {
    let Some((header, _)) = planned.layers.iter().max_by_key(|(_, files)| **files) else {
        return String::new();
    };
    let others = match planned.layers.len() - 1 {
        0 => String::new(),
        others => format!(" and {}", count(others, "other file")),
    };
    format!(
        "The project has a HIP layer of its own in {}{others}, for {}. In those files only what \
         the layer lacks is ported, under an `#if`, so that they still build for NVIDIA.\n",
        place(header, written),
        count(planned.layers.values().sum(), "file"),
    )
}

/// What the writer did with the user's own files, whose paths count from `folder`. Conflicts come
/// last, where they are seen.
pub(super) fn notices(all: &[Notice], folder: &Path) -> String {
    let place = |path: &Path| shown(&folder.join(path)).to_owned();
    let (conflicts, others): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.is_conflict());
    let mut text = String::from(if others.is_empty() { "" } else { "\n" });
    text.extend(others.iter().map(|notice| notice.text(&place) + "\n"));
    if !conflicts.is_empty() {
        writeln!(text, "\nConflicts with your changes, in {}:", count(conflicts.len(), "file"))
            .ok();
        text.extend(conflicts.iter().map(|notice| format!("  {}\n", notice.text(&place))));
    }
    text
}

/// The causes that stop a build come first, then those that hold up the most files.
pub(super) fn left(all: &[Left], written: Written, to: Vendor) -> String {
    let mut by_rule: BTreeMap<&str, Vec<&Left>> = BTreeMap::new();
    all.iter().for_each(|left| by_rule.entry(left.finding.rule).or_default().push(left));
    let files =
        |cause: &[&Left]| cause.iter().map(|left| &left.path).collect::<BTreeSet<_>>().len();
    let blocks = |cause: &[&Left]| cause.iter().any(|left| left.finding.blocks);
    let mut causes: Vec<_> = by_rule.into_iter().collect();
    causes.sort_by_cached_key(|(_, cause)| std::cmp::Reverse((blocks(cause), files(cause))));

    // `cuhip check` is about AMD, so on the way back this is the only list.
    let is_whole = to == Vendor::Nvidia;
    let mut text = String::new();
    for (rule, cause) in &causes {
        let stops = if blocks(cause) { ", stops the build" } else { "" };
        writeln!(
            text,
            "  {rule}: {} in {}{stops}",
            count(cause.len(), "place"),
            count(files(cause), "file")
        )
        .ok();
        let mut messages = BTreeSet::new();
        let places = cause.iter().filter(|left| is_whole || messages.insert(&left.finding.message));
        for left in places.take(if is_whole { usize::MAX } else { EXAMPLES }) {
            let line = if matches!(written, Written::Diff) { left.old_line } else { left.new_line };
            writeln!(text, "    {}:{line}: {}", place(&left.path, written), left.finding.message)
                .ok();
        }
    }
    if text.is_empty() {
        text
    } else if is_whole {
        format!("\nLeft for a person:\n{text}")
    } else {
        let has_errors = causes.iter().any(|(rule, _)| *rule == HIPCC_ERROR.name);
        let check = if has_errors { "check --compile" } else { "check" };
        format!("\nLeft for a person (`cuhip {check}` shows each place):\n{text}")
    }
}

fn place(path: &Path, written: Written) -> String {
    match written {
        Written::Copy { base, out } => {
            shown(&out.join(path.strip_prefix(base).unwrap_or(path))).display().to_string()
        }
        Written::Diff | Written::InPlace => shown(path).display().to_string(),
    }
}
