//! Tells when saving from an editor would change bytes of a file that no edit touched.

use std::path::Path;
use std::str::Utf8Chunk;

use super::transport::SUBSTITUTE;
use crate::project;

/// How a buffer fails to hold its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Misreading {
    /// The file is not UTF-8, and the editor has replaced what it could not decode.
    Encoding,
    /// The file mixes line ends, and the editor has made them all the same.
    LineEnds,
}

impl Misreading {
    /// `None` if saving `buffer` keeps the file's other bytes.
    pub(super) fn of(path: &Path, buffer: &str) -> Option<Misreading> {
        let bytes = project::read_bytes(path).ok()?;
        if survives_an_editor(&bytes) {
            return None;
        }
        if str::from_utf8(&bytes).is_err()
            && (has_substitutes(buffer) || has_question_marks_for(&bytes, buffer))
        {
            return Some(Misreading::Encoding);
        }
        let (on_disk, _) = crate::text::decode(&bytes).ok()?;
        (mixes_line_ends(on_disk.as_bytes()) && !mixes_line_ends(buffer.as_bytes()))
            .then_some(Misreading::LineEnds)
    }

    /// Whether a buffer that is misread in this way has been edited since it was loaded.
    pub(super) fn is_edited(self, buffer: &str, on_disk: &str) -> bool {
        // Decoders disagree on where a character ends, so a line that has one is not compared.
        let is_same = |(shown, saved): (&str, &str)| {
            let is_misread = !saved.is_ascii() && (!shown.is_ascii() || shown.contains('?'));
            shown == saved || self == Misreading::Encoding && is_misread
        };
        let [buffer, on_disk] = [buffer, on_disk].map(with_line_feeds);
        buffer.lines().count() != on_disk.lines().count()
            || !buffer.lines().zip(on_disk.lines()).all(is_same)
    }

    pub(super) fn subject(self) -> &'static str {
        match self {
            Misreading::Encoding => "the encoding",
            Misreading::LineEnds => "the line ends",
        }
    }
}

/// Whether loading and saving a file gives the same bytes in any editor.
pub(super) fn survives_an_editor(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok() && !mixes_line_ends(bytes)
}

/// Whether a text holds what editors put in place of bytes that they cannot decode.
pub(super) fn has_substitutes(text: &str) -> bool {
    text.contains([SUBSTITUTE, char::REPLACEMENT_CHARACTER])
}

/// Vim and Neovim show a byte that they cannot decode as a plain question mark.
fn has_question_marks_for(bytes: &[u8], buffer: &str) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    lines.find(|line| str::from_utf8(line).is_err()).is_some_and(|line| {
        let shown =
            |chunk: Utf8Chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len());
        let shown = String::from_iter(line.utf8_chunks().map(shown));
        buffer.lines().any(|line| line.trim_end() == shown.trim_end())
    })
}

/// Whether two texts differ only as an editor's reading of a file differs from the file.
pub(super) fn is_same_text(left: &str, right: &str) -> bool {
    with_line_feeds(left) == with_line_feeds(right)
}

fn with_line_feeds(text: &str) -> String {
    text.trim_start_matches('\u{feff}').trim_end().replace("\r\n", "\n").replace('\r', "\n")
}

fn mixes_line_ends(bytes: &[u8]) -> bool {
    let count = |needle: &[u8]| memchr::memmem::find_iter(bytes, needle).count();
    let (returns, feeds) = (count(b"\r"), count(b"\n"));
    returns != 0 && (returns != feeds || feeds != count(b"\r\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_utf8_with_one_kind_of_line_end_survives() {
        for bytes in [&b"a\nb"[..], b"a\r\nb\r\n", b"\xef\xbb\xbfa\n", b""] {
            assert!(survives_an_editor(bytes), "{bytes:?}");
        }
        for bytes in [&b"caf\xe9\n"[..], b"a\r\nb\n", b"a\rb\r", b"a\rb\n", b"\xff\xfea\0"] {
            assert!(!survives_an_editor(bytes), "{bytes:?}");
        }
    }
}
