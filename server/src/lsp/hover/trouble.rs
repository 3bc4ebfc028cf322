//! The lines of a kernel's hover that say where the trouble is.

use std::path::Path;

use crate::listing::{Analysed, Hint, Place};
use crate::rules::Rule;

/// With more, the links would be out of sight.
const MOST_HINTS: usize = 2;

/// `line 7`, or `tile.h:7` in another file.
pub(super) fn line_of(place: &Place, own: &Path) -> String {
    if *place.file == *own { format!("line {}", place.line) } else { place.short() }
}

pub(super) fn peak(code: Analysed, own: &Path) -> Option<String> {
    let pressure = code.analysis.pressure.as_ref()?;
    let place = code.kernel.instructions[pressure.peak].place();
    let at = place.map(|place| format!(" at {}", line_of(place, own))).unwrap_or_default();
    Some(format!("peak of {} live{at}", pressure.most()))
}

/// One line for the peak and the spills, and one for the inner loop, or with none for the whole mix.
pub(super) fn lines(code: Analysed, own: &Path) -> Vec<String> {
    let spills = code
        .describe_spilled_lines(1, &|place| line_of(place, own))
        .map(|it| format!("spills: {it}"));
    let registers = peak(code, own)
        .into_iter()
        .chain(spills)
        .reduce(|peak, spills| format!("{peak}; {spills}"));
    let inner_loop = code.inner_loop().map(|found| {
        let at = found.statement.as_ref().map(|place| format!(" at {}", line_of(place, own)));
        format!("inner loop{}: {}", at.unwrap_or_default(), code.summary(found.instructions()))
    });
    let mix = || (!code.all().is_empty()).then(|| format!("mix {}", code.mix(code.all())));
    registers.into_iter().chain(inner_loop.or_else(mix)).collect()
}

/// The rows of the gravest hints, each once for all its targets.
pub(super) fn hint_rows(mut hints: Vec<&Hint>, own: &Path) -> Vec<Vec<String>> {
    hints.sort_by_key(|hint| (hint.kind, &hint.place));
    let alike = Vec::from_iter(
        hints.chunk_by(|one, next| (one.kind, &one.place) == (next.kind, &next.place)),
    );
    let mut rows = Vec::from_iter(alike.iter().take(MOST_HINTS).filter_map(|alike| {
        let mut targets = Vec::from_iter(alike.iter().map(|hint| hint.target.name()));
        targets.dedup();
        let summary = Rule::named(alike[0].kind.name()).ok()?.summary;
        let text = format!(
            "{}, {}: {}",
            line_of(&alike[0].place, own),
            targets.join(" and "),
            summary.to_lowercase()
        );
        Some(vec!["hint".to_owned(), text])
    }));
    if let Some(last) = rows.last_mut().filter(|_| alike.len() > MOST_HINTS) {
        last[1] += &format!(" (+{})", alike.len() - MOST_HINTS);
    }
    rows
}
