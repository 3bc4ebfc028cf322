//! Where a piece of the text stood in the text that was last compiled.

use std::ops::RangeInclusive;

use super::lines_of;
use crate::syntax::Source;
use crate::text::{Span, changed_range};

/// The lines that a span had in an earlier version, unless the edits since then touched it.
pub(in crate::lsp) fn lines_in_earlier_text(
    now: &Source,
    span: Span,
    earlier: &Source,
) -> Option<RangeInclusive<u32>> {
    if std::ptr::eq(now, earlier) {
        return Some(lines_of(now, span));
    }
    let (old, new) = changed_range(earlier.text().as_bytes(), now.text().as_bytes());
    let start = match span {
        _ if span.end <= new.start => span.start,
        _ if span.start >= new.end => span.start - new.end + old.end,
        _ => return None,
    };
    Some(lines_of(earlier, Span::new(start, start + span.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_untouched_statement_has_earlier_lines() {
        let (earlier, now) = (Source::new("a;\nb;\nc;".into()), Source::new("a;\nx;\n\nc;".into()));
        let lines = |start| lines_in_earlier_text(&now, Span::new(start, start + 2), &earlier);
        assert_eq!([lines(0), lines(3), lines(7)], [Some(1..=1), None, Some(3..=3)]);
    }
}
