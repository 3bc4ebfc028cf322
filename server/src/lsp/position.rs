//! The one place that converts between LSP positions and byte offsets.
//!
//! A position past the end of its line or of the text means that end.

use ropey::Rope;
use tower_lsp::lsp_types::{
    ClientCapabilities, Position, PositionEncodingKind, Range, TextDocumentContentChangeEvent,
};

use crate::text::{LineIndex, Span};

/// The unit in which the client counts columns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The client's first choice.
    pub(super) fn negotiate(client: &ClientCapabilities) -> Encoding {
        let offered = client.general.iter().flat_map(|general| &general.position_encodings);
        let known = |kind: &PositionEncodingKind| {
            let all = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];
            all.into_iter().find(|encoding| encoding.kind() == *kind)
        };
        offered.flatten().find_map(known).unwrap_or_default()
    }

    pub(super) fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    fn length(self, text: &str) -> usize {
        match self {
            Encoding::Utf8 => text.len(),
            Encoding::Utf16 => {
                ropey::str_utils::byte_to_char_idx(text, text.len())
                    + if text.is_ascii() { 0 } else { text.bytes().filter(|&b| b >= 0xF0).count() }
            }
            Encoding::Utf32 => text.chars().count(),
        }
    }
}

/// Converts positions in one text.
#[derive(Clone, Copy)]
pub(super) struct Positions<'a> {
    pub(super) text: &'a str,
    pub(super) lines: &'a LineIndex,
    pub(super) encoding: Encoding,
}

impl Positions<'_> {
    pub(super) fn offset(&self, position: Position) -> usize {
        let line = self.line(position.line as usize);
        let mut column = 0;
        let beyond = self.text[line].char_indices().find(|&(_, character)| {
            column += self.encoding.width(character);
            column > position.character as usize
        });
        beyond.map_or(line.end, |(offset, _)| line.start + offset)
    }

    pub(super) fn span(&self, range: Range) -> Span {
        Span::at(self.offset(range.start)).to(Span::at(self.offset(range.end)))
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.lines.line_of(offset);
        let column = self.encoding.length(&self.text[self.lines.start(line)..offset]);
        Position::new(line as u32, column as u32)
    }

    pub(super) fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A line without its line end.
    pub(super) fn line(&self, line: usize) -> Span {
        self.lines.without_end(self.text, line)
    }
}

/// What one change has replaced, and where its text ends.
pub(super) struct Replaced {
    pub(super) span: Span,
    pub(super) range: Range,
    pub(super) new_end: Position,
}

/// Applies one change of `textDocument/didChange`. It gives `None` for a whole new text.
pub(super) fn apply_change(
    rope: &mut Rope,
    change: &TextDocumentContentChangeEvent,
    encoding: Encoding,
) -> Option<Replaced> {
    let Some(range) = change.range else {
        *rope = Rope::from_str(&change.text);
        return None;
    };
    let start = boundary(rope, range.start.min(range.end), encoding);
    let end = boundary(rope, range.start.max(range.end), encoding);
    let position = |rope: &Rope, index: usize| {
        let line = rope.char_to_line(index);
        let chunks = rope.slice(rope.line_to_char(line)..index).chunks();
        Position::new(line as u32, chunks.map(|it| encoding.length(it)).sum::<usize>() as u32)
    };
    let span = Span::new(rope.char_to_byte(start), rope.char_to_byte(end));
    let range = Range::new(position(rope, start), position(rope, end));
    rope.remove(start..end);
    rope.insert(start, &change.text);
    Some(Replaced { span, range, new_end: position(rope, start + change.text.chars().count()) })
}

/// The index of the character at a position. A character that the position cuts in two, such as
/// an emoji of which one half is being deleted, becomes one stand-in for each of its units, so
/// that the columns behind it stay the client's.
fn boundary(rope: &mut Rope, position: Position, encoding: Encoding) -> usize {
    let Some(line) = rope.get_line(position.line as usize) else { return rope.len_chars() };
    let mut index = rope.line_to_char(position.line as usize);
    let mut units_left = position.character as usize;
    let mut cut_width = None;
    for character in line.chars().take_while(|character| !matches!(character, '\r' | '\n')) {
        let width = encoding.width(character);
        if units_left < width {
            cut_width = (units_left > 0).then_some(width);
            break;
        }
        units_left -= width;
        index += 1;
    }
    let Some(width) = cut_width else { return index };
    rope.remove(index..=index);
    rope.insert(index, &super::transport::SUBSTITUTE.to_string().repeat(width));
    index + units_left
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(text: &str, encoding: Encoding, [a, b, c, d]: [u32; 4], new: &str) -> String {
        let range = Some(Range::new(Position::new(a, b), Position::new(c, d)));
        let change = TextDocumentContentChangeEvent { range, range_length: None, text: new.into() };
        let mut rope = Rope::from_str(text);
        apply_change(&mut rope, &change, encoding);
        rope.to_string()
    }

    #[test]
    fn columns_count_in_the_agreed_unit() {
        let text = "a\r\né😀\u{2028}\x0cx\rb";
        let lines = LineIndex::new(text);
        for (encoding, column) in [(Encoding::Utf8, 10), (Encoding::Utf16, 5), (Encoding::Utf32, 4)]
        {
            let positions = Positions { text, lines: &lines, encoding };
            let x = text.find('x').unwrap();
            assert_eq!(positions.position(x), Position::new(1, column));
            assert_eq!(positions.offset(Position::new(1, column)), x);
            let change = [1, column, 1, column + 1];
            assert_eq!(changed(text, encoding, change, "y"), text.replace('x', "y"));
        }
    }

    #[test]
    fn a_position_out_of_range_means_the_nearest_end() {
        let (text, encoding) = ("ab\r\ncd", Encoding::Utf16);
        let positions = Positions { text, lines: &LineIndex::new(text), encoding };
        assert_eq!(positions.offset(Position::new(0, u32::MAX)), 2);
        assert_eq!(positions.offset(Position::new(u32::MAX, 0)), 6);
        assert_eq!(changed(text, encoding, [0, 9, 0, 9], "!"), "ab!\r\ncd");
        assert_eq!(changed(text, encoding, [7, 0, 1, 1], "!"), "ab\r\nc!");
    }

    #[test]
    fn deleting_half_an_emoji_keeps_the_columns_behind_it() {
        assert_eq!(changed("😀x", Encoding::Utf16, [0, 1, 0, 2], ""), "\u{1a}x");
        assert_eq!(changed("😀😀x", Encoding::Utf16, [0, 1, 0, 3], ""), "\u{1a}\u{1a}x");
    }
}
