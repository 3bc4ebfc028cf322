//! Takes the blanks along with words that are removed, the line with a whole statement, and
//! the tests around statements that are gone.

use crate::text::{Edit, Span};

/// The edits in order, with each row of removed words as one edit that leaves no gap. `within` is
/// the statement, and `is_gap` says whether a text only sets words apart.
pub(super) fn tidied(
    text: &str,
    within: Span,
    mut edits: Vec<Edit>,
    is_gap: impl Fn(&str) -> bool,
) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.span);
    let mut merged: Vec<Edit> = Vec::new();
    for edit in edits {
        match merged.last_mut() {
            Some(last)
                if last.text.is_empty()
                    && edit.text.is_empty()
                    && is_gap(&text[last.span.end.min(edit.span.start)..edit.span.start]) =>
            {
                last.span = last.span.to(edit.span);
            }
            _ => merged.push(edit),
        }
    }
    for index in 0..merged.len() {
        let floor = index.checked_sub(1).map_or(within.start, |before| merged[before].span.end);
        let ceiling = merged.get(index + 1).map_or(within.end, |after| after.span.start);
        if merged[index].text.is_empty() {
            merged[index].span = widened(text, merged[index].span, floor, ceiling, &is_gap);
        }
    }
    merged
}

fn widened(
    text: &str,
    span: Span,
    floor: usize,
    ceiling: usize,
    is_gap: impl Fn(&str) -> bool,
) -> Span {
    // `$(addprefix ,…)` needs its blank.
    if text[span.end..].starts_with(',') {
        return span;
    }
    let before = &text[floor..span.start];
    let kept = before.trim_end_matches([' ', '\t', '\r', '\n', '\\', ';']);
    let is_behind_comment = kept.lines().next_back().is_some_and(|line| line.contains('#'));
    let longest = match is_behind_comment {
        true if text[span.end..].starts_with(['\r', '\n']) => before.trim_end(),
        true => before.trim_end_matches([' ', '\t']),
        false => kept,
    };
    let start = [longest.len(), before.trim_end().len()]
        .into_iter()
        .find(|&length| is_gap(&before[length..]) && length >= longest.len());
    let start = floor + start.unwrap_or(before.len());
    if start < span.start {
        return Span::new(start, span.end);
    }
    let after = &text[span.end..ceiling];
    let gap = after.len() - after.trim_start_matches([' ', '\t', ';']).len();
    Span::new(span.start, span.end + if is_gap(&after[..gap]) { gap } else { 0 })
}

/// Removes a statement, with its lines if nothing else is on them.
pub(super) fn of_statement(text: &str, span: Span) -> Edit {
    let start = span.start - indent(text, span.start).len();
    let rest = text[span.end..].trim_start_matches([' ', '\t']);
    let next = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n'));
    match next.or(rest.is_empty().then_some(rest)) {
        Some(next) if start == 0 || text[..start].ends_with('\n') => {
            Edit::delete(Span::new(start, text.len() - next.len()))
        }
        _ => Edit::delete(Span::new(span.start, text.len() - rest.len())),
    }
}

/// An `if` with its other branches.
pub(super) struct Chain {
    pub whole: Span,
    pub bodies: Vec<Span>,
    pub has_else: bool,
}

/// Removes each chain that the edits leave with nothing but comments, and puts one statement in
/// place of a chain that they leave with it alone in every branch. Inner chains must come first.
pub(super) fn fold_chains(text: &str, chains: &[Chain], edits: &mut Vec<Edit>) {
    edits.sort_by_key(|edit| edit.span);
    let within = |edits: &[Edit], span: Span| {
        let start = edits.partition_point(|edit| edit.span.start < span.start);
        start..start + edits[start..].partition_point(|edit| edit.span.end <= span.end)
    };
    for chain in chains {
        if chain.bodies.iter().all(|&body| within(edits, body).is_empty()) {
            continue;
        }
        let mut bodies = chain.bodies.iter().map(|&body| {
            let new = edited(text, body, &edits[within(edits, body)]);
            let code =
                new.lines().filter(|line| !matches!(line.trim().chars().next(), None | Some('#')));
            Vec::from_iter(code.map(|line| line.trim_matches([' ', '\r']).to_owned()))
        });
        let first = bodies.next().unwrap_or_default();
        let new = match &first[..] {
            _ if !bodies.all(|other| other == first) => continue,
            [] => of_statement(text, chain.whole),
            // A tab starts a command of make's.
            [only] if chain.has_else && !only.starts_with('\t') => Edit::replace(chain.whole, only),
            _ => continue,
        };
        edits.splice(within(edits, new.span), [new]);
    }
}

/// The blanks just before an offset.
pub(super) fn indent(text: &str, offset: usize) -> &str {
    &text[text[..offset].trim_end_matches([' ', '\t']).len()..offset]
}

/// A statement's text after these edits, which lie in it.
pub(super) fn edited(text: &str, span: Span, edits: &[Edit]) -> String {
    let moved = edits.iter().map(|edit| {
        Edit::replace(
            Span::new(edit.span.start - span.start, edit.span.end - span.start),
            &edit.text,
        )
    });
    crate::text::apply(&text[span], &moved.collect::<Vec<_>>())
}
