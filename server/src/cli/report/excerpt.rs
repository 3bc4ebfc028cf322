//! The source lines around the places of a cause, made fit to be shown.

use std::collections::BTreeMap;

use super::causes::{Cause, Place};
use super::model::printable;
use crate::syntax::Source;
use crate::text::Span;

/// A generated line can be megabytes long. This much is kept on each side of a place.
const MOST_BYTES_AROUND: usize = 120;

pub(super) struct Line {
    /// From 1.
    pub number: usize,
    /// Whether lines are left out above it.
    pub follows_gap: bool,
    pub before: String,
    /// The code of the line's first place.
    pub marked: String,
    pub after: String,
    /// Those of its places, less what the cause's heading or an earlier line has said.
    pub messages: Vec<String>,
}

/// The lines of the first `most` places, each with `context` lines around it. Also gives the number
/// of places that are left out.
pub(super) fn excerpt(cause: &Cause, most: usize, context: usize) -> (Vec<Line>, usize) {
    let source = &cause.source;
    let last_line = source.lines().line_of(source.text().len().saturating_sub(1));
    let mut wanted: BTreeMap<usize, Vec<&Place>> = BTreeMap::new();
    for place in cause.places.iter().take(most) {
        let line = source.lines().line_of(place.span.start);
        for around in line.saturating_sub(context)..=last_line.min(line + context) {
            wanted.entry(around).or_default();
        }
        wanted.entry(line).or_default().push(place);
    }
    let mut said = vec![&cause.places[0].message];
    let mut lines: Vec<Line> = Vec::new();
    for (index, places) in wanted {
        let mut line = Line::new(source, index, places.first().map(|place| place.span));
        line.follows_gap = lines.last().is_some_and(|above| above.number < index);
        for message in places.iter().map(|place| &place.message) {
            if !said.contains(&message) {
                said.push(message);
                line.messages.push(printable(message));
            }
        }
        lines.push(line);
    }
    (lines, cause.places.len().saturating_sub(most))
}

/// The line of the first place, with no indentation.
pub(super) fn first_line(cause: &Cause) -> String {
    let (lines, _) = excerpt(cause, 1, 0);
    let whole = lines.iter().map(|line| [&*line.before, &line.marked, &line.after].concat());
    whole.collect::<String>().trim().to_owned()
}

impl Line {
    fn new(source: &Source, index: usize, place: Option<Span>) -> Line {
        let whole = source.lines().span(index);
        let text = source.text()[whole].trim_end();
        let inside = |offset: usize| text.floor_char_boundary(offset.saturating_sub(whole.start));
        let place = place.unwrap_or(Span::at(whole.start));
        let start = inside(place.start);
        let end = inside(place.end.min(place.start + MOST_BYTES_AROUND));
        let first = text.floor_char_boundary(start.saturating_sub(MOST_BYTES_AROUND));
        let last = text.floor_char_boundary(end + MOST_BYTES_AROUND);
        let shown = |text: &str| printable(&text.replace('\t', "    "));
        let cut = |is_cut: bool| if is_cut { "…" } else { "" };
        Line {
            number: index + 1,
            follows_gap: false,
            before: format!("{}{}", cut(first > 0), shown(&text[first..start])),
            marked: shown(&text[start..end]),
            after: format!("{}{}", shown(&text[end..last]), cut(last < text.len())),
            messages: Vec::new(),
        }
    }
}
