//! Matches the names and patterns of `--kernel` and `--member`.

use anyhow::bail;

use super::Contents;
use crate::listing::Kernel;

/// Fails if no file has a kernel of some name.
pub(super) fn check(wanted: &[String], all: &[&mut Contents]) -> anyhow::Result<()> {
    let kernels = || all.iter().flat_map(|contents| &contents.kernels).map(|found| &found.kernel);
    let is_missing = |name: &&String| !kernels().any(|kernel| is_wanted(kernel, name));
    let Some(missing) = wanted.iter().find(is_missing) else { return Ok(()) };
    let names = kernels().map(Kernel::base_name);
    match names.min_by_key(|name| strsim::levenshtein(name, missing)) {
        Some(nearest) => bail!("no kernel is named `{missing}`; the nearest is `{nearest}`"),
        None => bail!("no kernel is named `{missing}`; the file has none"),
    }
}

pub(super) fn is_wanted(kernel: &Kernel, name: &str) -> bool {
    // In template arguments and parameters, a star is a pointer.
    let is_pattern = name.split(['<', '(']).next().is_some_and(|start| start.contains('*'));
    if !is_pattern {
        return kernel.is_named(name);
    }
    [kernel.base_name(), kernel.name_without_parameters()]
        .iter()
        .any(|it| matches_pattern(it, name))
}

/// Whether the text is the pattern, in which `*` stands for anything.
pub(super) fn matches_pattern(text: &str, pattern: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = text.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let rest = parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}
