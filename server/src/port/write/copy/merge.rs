//! Merges a person's changes to a copy with a new port of the same file.

use similar::TextMerge;

use crate::text::{Encoding, decode};

const OURS: &str = "your changes";
const THEIRS: &str = "cuhip's new port";

/// The merged file, with markers around each conflict. `None` if the three are not all text.
///
/// The copy may have been saved with other line ends or another byte order mark, which must not
/// make every line a change.
pub(super) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let (base, ours, theirs) = (Lines::of(base)?, Lines::of(ours)?, Lines::of(theirs)?);
    let mut merge = TextMerge::from_lines(&base.text[..], &ours.text[..], &theirs.text[..]);
    let mut text = Vec::new();
    merge.labels("", OURS, THEIRS).to_writer(&mut text).ok()?;
    let ending = changed_one(base.ending, ours.ending, theirs.ending);
    let text = Vec::from_iter(text.split(|&byte| byte == b'\n')).join(ending.as_bytes());
    match changed_one(base.marked, ours.marked, theirs.marked) {
        Some(encoding) => Some(encoding.encode(str::from_utf8(&text).ok()?)),
        None => Some(text),
    }
}

/// The line of the first conflict that an earlier merge has marked, from 1.
pub(super) fn first_conflict(bytes: &[u8]) -> Option<usize> {
    let (text, marker) = (Lines::of(bytes)?.text, format!("<<<<<<< {OURS}"));
    let index = text.split(|&byte| byte == b'\n').position(|it| it.starts_with(marker.as_bytes()));
    index.map(|index| index + 1)
}

/// The three-way merge of one value. Where both have changed it, the person's wins.
pub(super) fn changed_one<T: PartialEq>(base: T, ours: T, theirs: T) -> T {
    if ours == base { theirs } else { ours }
}

pub(super) fn is_text(bytes: &[u8]) -> bool {
    has_byte_order_mark(bytes) || memchr::memchr(0, bytes).is_none()
}

fn has_byte_order_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}

/// A file with `\n` for its line ends, if they are all alike, and with no byte order mark. Without
/// such a mark its bytes stay as they are, whatever their encoding.
struct Lines {
    text: Vec<u8>,
    ending: &'static str,
    marked: Option<Encoding>,
}

impl Lines {
    fn of(bytes: &[u8]) -> Option<Lines> {
        let decoded = has_byte_order_mark(bytes).then(|| decode(bytes)).transpose().ok()?;
        let bytes = decoded.as_ref().map_or(bytes, |(text, _)| text.as_bytes());
        let count = |part: &str| memchr::memmem::find_iter(bytes, part).count();
        let ending = match (count("\r"), count("\n"), count("\r\n")) {
            (1.., 0, _) => "\r",
            (returns @ 1.., feeds, pairs) if returns == pairs && feeds == pairs => "\r\n",
            _ => "\n",
        };
        let text = match ending {
            "\r" => bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect(),
            "\r\n" => bytes.iter().copied().filter(|&byte| byte != b'\r').collect(),
            _ => bytes.to_vec(),
        };
        is_text(bytes).then(|| Lines { text, ending, marked: decoded.as_ref().map(|it| it.1) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "a\nb\nc\nd\n";

    #[test]
    fn a_copy_that_was_saved_in_another_form_merges_and_keeps_that_form() {
        let forms: [fn(&str) -> Vec<u8>; 5] = [
            |text| text.into(),
            |text| text.replace('\n', "\r\n").into(),
            |text| text.replace('\n', "\r").into(),
            |text| format!("\u{feff}{text}").into(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        for saved in forms {
            let merged = merge(BASE.as_bytes(), &saved("a\nb\nc\né\n"), b"A\nb\nc\nd\n");
            assert_eq!(merged, Some(saved("A\nb\nc\né\n")));

            let marked = merge(BASE.as_bytes(), &saved("a\nx\nc\nd\n"), b"a\ny\nc\nd\n").unwrap();
            let expected =
                "a\n<<<<<<< your changes\nx\n=======\ny\n>>>>>>> cuhip's new port\nc\nd\n";
            assert_eq!((first_conflict(&marked), marked), (Some(2), saved(expected)));
        }
    }

    #[test]
    fn bytes_of_any_encoding_stay_and_a_binary_file_is_not_merged() {
        let merged = merge(BASE.as_bytes(), b"\xe9\nb\nc\nd\n", b"a\nb\nc\n\x95\x5c\n");
        assert_eq!(merged.as_deref(), Some(&b"\xe9\nb\nc\n\x95\x5c\n"[..]));
        assert_eq!(merge(BASE.as_bytes(), b"a\0", b"b"), None);
    }
}
