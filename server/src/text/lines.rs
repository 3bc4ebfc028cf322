//! Lines of a text. As in LSP and in the compilers, LF, CRLF and a lone CR each end one.

use super::Span;

/// Converts between offsets and line numbers, which count from 0.
#[derive(Debug, Clone)]
pub struct LineIndex {
    starts: Vec<usize>,
    text_len: usize,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        let starts = std::iter::once(0).chain(ends.map(|at| at + 1)).collect();
        LineIndex { starts, text_len: text.len() }
    }

    /// The number of lines, with the empty one behind a last line end.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// Where a line starts; the end of the text for a line past the last.
    pub fn start(&self, line: usize) -> usize {
        self.starts.get(line).copied().unwrap_or(self.text_len)
    }

    /// A line with its line end.
    pub fn span(&self, line: usize) -> Span {
        Span::new(self.start(line), self.start(line.saturating_add(1)))
    }

    /// A line of the indexed text, without its line end.
    pub(crate) fn without_end(&self, text: &str, line: usize) -> Span {
        let span = self.span(line);
        Span::new(span.start, span.start + text[span].trim_end_matches(['\r', '\n']).len())
    }

    /// The line and the column in characters as people count them, both from 1.
    pub fn line_and_column(&self, text: &str, offset: usize) -> (usize, usize) {
        let line = self.line_of(offset);
        (line + 1, text[self.start(line)..offset].chars().count() + 1)
    }
}

/// The line end that a line inserted at `offset` should have: that of its neighbour.
pub fn line_ending(text: &str, offset: usize) -> &'static str {
    let bytes = text.as_bytes();
    let next = memchr::memchr2(b'\n', b'\r', &bytes[offset..]).map(|at| offset + at);
    match next.or_else(|| memchr::memrchr2(b'\n', b'\r', bytes)) {
        Some(at) if bytes[at..].starts_with(b"\r\n") || bytes[..=at].ends_with(b"\r\n") => "\r\n",
        Some(at) if bytes[at] == b'\r' => "\r",
        _ => "\n",
    }
}

/// The blanks that a line starts with.
pub(crate) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_counts_once() {
        let lines = LineIndex::new("a\r\nb\rc\nd\x0ce");
        assert_eq!(lines.starts, [0, 3, 5, 7]);
        assert_eq!((lines.line_of(2), lines.line_of(3)), (0, 1));
        assert_eq!(lines.span(9), Span::at(10));
    }

    #[test]
    fn an_inserted_line_ends_like_its_neighbour() {
        assert_eq!(line_ending("a\nb\r\nc", 0), "\n");
        assert_eq!(line_ending("a\nb\r\nc", 2), "\r\n");
        assert_eq!(line_ending("a\nb\r\nc", 6), "\r\n");
        assert_eq!(line_ending("a\rb", 0), "\r");
        assert_eq!(line_ending("", 0), "\n");
    }
}
