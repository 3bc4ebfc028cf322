//! Makes findings of the hints for tuning.

use super::code_on;
use crate::listing::Hint;
use crate::rules::{Finding, Severity};
use crate::syntax::Source;

/// One finding of each kind for a line of the source, with each target's first instantiation.
pub(super) fn findings<'a>(source: &Source, hints: impl Iterator<Item = &'a Hint>) -> Vec<Finding> {
    let mut hints = Vec::from_iter(hints);
    hints.sort_by_key(|hint| (hint.kind, hint.place.line, &hint.target));
    hints.dedup_by_key(|hint| (hint.kind, hint.place.line, &hint.target));
    let finding = |alike: &[&Hint]| {
        let sentences = alike.chunk_by(|one, next| one.text == next.text).map(|same| {
            let targets = Vec::from_iter(same.iter().map(|hint| hint.target.name()));
            format!("On {}, {}", targets.join(" and "), same[0].text)
        });
        let message = sentences.collect::<Vec<_>>().join(". ");
        // On a kernel's name, the message would push the kernel's own hover out of sight.
        let line = code_on(source, alike[0].place.line);
        let mut marks = ["__launch_bounds__", "__global__"]
            .into_iter()
            .flat_map(|it| source.occurrences_in(it, line));
        let finding = Finding::warning(marks.next().map_or(line, |mark| mark.span()), message);
        Finding { rule: alike[0].kind.name(), severity: Severity::Hint, ..finding }
    };
    hints
        .chunk_by(|one, next| (one.kind, one.place.line) == (next.kind, next.place.line))
        .map(finding)
        .collect()
}
