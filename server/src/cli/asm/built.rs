//! Gets the kernels of a built file, and the instructions of as few of them as will do.

use std::path::Path;

use anyhow::{bail, ensure};

use super::diff::Pair;
use super::names::matches_pattern;
use super::{Arguments, Contents, Found};
use crate::artifact::{Artifact, Entry, Options};
use crate::listing::Target;
use crate::toolchain::{Cancel, CompilerPaths, Toolchains};

/// The most kernels that are disassembled when none is named. A library has tens of thousands.
const MOST_UNNAMED_KERNELS: usize = 200;

/// The kernels with no instructions yet.
pub(super) fn list(
    file: &Path,
    targets: &[Target],
    arguments: &Arguments,
) -> anyhow::Result<Contents> {
    let options = Options { targets, fingerprints: arguments.newer.is_some() };
    let artifact = Artifact::open_with(file, options)?;
    let failure = artifact.damage().map(|damage| anyhow::anyhow!("{damage}"));
    let is_damage = |note: &&String| failure.as_ref().is_some_and(|it| it.to_string() == **note);
    artifact.notes().iter().filter(|it| !is_damage(it)).for_each(|note| eprintln!("note: {note}"));
    if !arguments.flags.is_empty() {
        eprintln!("note: {} is already built, so the flags do nothing", file.display());
    }

    let mut found_targets = Vec::new();
    for wanted in targets.chunks(1).chain(targets.is_empty().then_some(targets)) {
        let options = Options { targets: wanted, ..options };
        let present: Vec<_> = artifact.targets().iter().filter(|it| options.wants(it)).collect();
        // The newer of two builds may have dropped a target, and the comparison should say so.
        if present.is_empty() && !wanted.is_empty() && arguments.newer.is_none() {
            let all: Vec<&str> = artifact.targets().iter().map(Target::name).collect();
            let all = if all.is_empty() { "none".to_owned() } else { all.join(", ") };
            bail!("{} has no code for {}; its targets: {all}", file.display(), wanted[0]);
        }
        found_targets.extend(present.into_iter().cloned());
    }

    let in_member = |entry: &Entry| {
        let forms = [&*entry.member, entry.member.split('#').next().unwrap_or_default()];
        let is_named = |name: &String| forms.iter().any(|form| matches_pattern(form, name));
        arguments.members.is_empty() || arguments.members.iter().any(is_named)
    };
    let entries = artifact.entries().iter().enumerate().filter(|(_, entry)| in_member(entry));
    let found = |(index, entry): (usize, &Entry)| Found {
        kernel: entry.kernel.clone(),
        member: entry.member.to_string(),
        fingerprint: entry.fingerprint,
        unread: Some(index),
    };
    let kernels: Vec<Found> = entries.map(found).collect();
    if kernels.is_empty() && arguments.newer.is_none() {
        let (file, members) = (file.display(), arguments.members.join("` or `"));
        ensure!(members.is_empty(), "no member of {file} that has kernels is named `{members}`");
        if artifact.notes().is_empty() {
            eprintln!("note: {file} has GPU code, but no kernel");
        }
    }
    let artifact = Some(artifact);
    Ok(Contents { kernels, targets: found_targets, failure, artifact, was_rejected: false })
}

/// Reads the instructions of every kernel, or gives `false` if there are too many.
pub(super) fn read_all(contents: &mut Contents, arguments: &Arguments) -> anyhow::Result<bool> {
    let unread: Vec<_> = contents.kernels.iter().filter_map(|found| found.unread).collect();
    let is_few = is_few(unread.len(), arguments);
    if is_few {
        read(contents, &unread)?;
    }
    Ok(is_few)
}

/// The kernels on each side whose instructions a comparison needs: those of the pairs that differ.
pub(super) fn to_compare(pairs: &[Pair], arguments: &Arguments) -> [Vec<usize>; 2] {
    let differing = pairs.iter().filter_map(|pair| match *pair {
        Pair::Both(before, after) if !before.is_twin_of(after) => Some([before, after]),
        _ => None,
    });
    let differing: Vec<_> = differing.collect();
    let is_built = differing.iter().flatten().all(|found| found.unread.is_some());
    // A check in CI should need no disassembler.
    let is_check = !arguments.fail_on.is_empty() && arguments.kernels.is_empty();
    if is_built && (is_check || !is_few(differing.len(), arguments)) {
        return Default::default();
    }
    [0, 1].map(|side| differing.iter().filter_map(|pair| pair[side].unread).collect())
}

/// `wanted` holds indexes of the artifact's entries.
pub(super) fn read(contents: &mut Contents, wanted: &[usize]) -> anyhow::Result<()> {
    let Some(artifact) = contents.artifact.as_ref().filter(|_| !wanted.is_empty()) else {
        return Ok(());
    };
    let wanted: rustc_hash::FxHashSet<usize> = wanted.iter().copied().collect();
    let (found, entries): (Vec<&mut Found>, Vec<&Entry>) = (contents.kernels.iter_mut())
        .filter_map(|found| {
            let index = found.unread.take_if(|index| wanted.contains(index))?;
            Some((found, &artifact.entries()[index]))
        })
        .unzip();
    let toolchains = Toolchains::discover(&CompilerPaths::default());
    let kernels = artifact.disassemble_all(&entries, &toolchains, &Cancel::default())?;
    found.into_iter().zip(kernels).for_each(|(found, kernel)| found.kernel = kernel);
    Ok(())
}

fn is_few(count: usize, arguments: &Arguments) -> bool {
    let is_few = count <= MOST_UNNAMED_KERNELS || !arguments.kernels.is_empty();
    if !is_few {
        eprintln!("note: {count} kernels are too many to disassemble; choose some with --kernel");
    }
    is_few
}

impl Found {
    /// Whether two built kernels have the same code and resources, which needs no disassembler.
    fn is_twin_of(&self, other: &Found) -> bool {
        self.fingerprint.is_some()
            && self.fingerprint == other.fingerprint
            && self.kernel.resources == other.kernel.resources
    }
}
