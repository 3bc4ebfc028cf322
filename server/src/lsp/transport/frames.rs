//! Cuts the input into JSON messages, and finds the next one after a broken frame.

use std::borrow::Cow;
use std::io::{ErrorKind, Read};

use memchr::memmem;
use serde_json::Value;

const LENGTH_HEADER: &[u8] = b"content-length:";
const LONGEST_HEADER: usize = 4096;
const LONGEST_BODY: usize = 512 << 20;

/// Stands for a byte that was not UTF-8. It has that byte's length in every position encoding.
pub(in crate::lsp) const SUBSTITUTE: char = '\u{1a}';

/// The messages of a stream. An item that is an error says what was wrong with one frame.
pub(super) struct Frames<R> {
    input: R,
    buffer: Vec<u8>,
}

impl<R: Read> Iterator for Frames<R> {
    type Item = Result<Value, String>;

    fn next(&mut self) -> Option<Self::Item> {
        let length = match self.read_header()? {
            Ok(length) => length,
            Err(error) => return Some(Err(error)),
        };
        while self.buffer.len() < length {
            self.fill()?;
        }
        let body = &self.buffer[..length];
        let message = serde_json::from_slice(body).or_else(|_| serde_json::from_str(&mend(body)));
        // A broken body stays in the buffer: if its length was too great, it holds the next header.
        if message.is_ok() {
            self.buffer.drain(..length);
        }
        Some(message.map_err(|error| format!("the message is not JSON: {error}")))
    }
}

impl<R: Read> Frames<R> {
    pub(super) fn new(input: R) -> Frames<R> {
        Frames { input, buffer: Vec::new() }
    }

    /// Skips to the next length header, and past the empty line behind it.
    fn read_header(&mut self) -> Option<Result<usize, String>> {
        loop {
            let mut windows = self.buffer.windows(LENGTH_HEADER.len());
            if let Some(at) = windows.position(|bytes| bytes.eq_ignore_ascii_case(LENGTH_HEADER)) {
                self.buffer.drain(..at + LENGTH_HEADER.len());
                break;
            }
            self.buffer.drain(..self.buffer.len().saturating_sub(LENGTH_HEADER.len()));
            self.fill()?;
        }
        let end = loop {
            let header = &self.buffer[..self.buffer.len().min(LONGEST_HEADER)];
            let ends = [&b"\n\r\n"[..], b"\n\n"]
                .map(|blank| memmem::find(header, blank).map(|at| at + blank.len()));
            match ends.into_iter().flatten().min() {
                Some(end) => break end,
                None if header.len() == LONGEST_HEADER => {
                    return Some(Err("the header has no end".to_owned()));
                }
                None => self.fill()?,
            }
        };
        let header = String::from_utf8_lossy(&self.buffer[..end]);
        let value = header.lines().next().unwrap_or_default().trim();
        match value.parse() {
            Ok(length) if length <= LONGEST_BODY => {
                self.buffer.drain(..end);
                Some(Ok(length))
            }
            _ => Some(Err(format!("{value:?} is no usable Content-Length"))),
        }
    }

    /// Reads more input, or gives `None` at its end.
    fn fill(&mut self) -> Option<()> {
        let mut chunk = [0; 1 << 13];
        loop {
            match self.input.read(&mut chunk) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return None,
                Ok(count) => {
                    self.buffer.extend_from_slice(&chunk[..count]);
                    return Some(());
                }
            }
        }
    }
}

/// Replaces what editors send and JSON parsers refuse, and keeps every position as it was.
fn mend(body: &[u8]) -> String {
    let mut text = String::with_capacity(body.len());
    for chunk in body.utf8_chunks() {
        text.push_str(&replace_lone_surrogates(chunk.valid()));
        text.push_str(&"\\u001a".repeat(chunk.invalid().len()));
    }
    text
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    let escape_at = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(skip) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skip;
        at += match (escape_at(at), escape_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Reads the stream whole, and again a byte at a time.
    fn read(stream: &[u8]) -> Vec<Option<Value>> {
        struct Trickle<'a>(&'a [u8]);
        impl Read for Trickle<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
                self.0.read(&mut buffer[..1])
            }
        }
        let messages: Vec<_> = Frames::new(stream).map(Result::ok).collect();
        assert_eq!(messages, Frames::new(Trickle(stream)).map(Result::ok).collect::<Vec<_>>());
        messages
    }

    fn frame(body: &[u8]) -> Vec<u8> {
        [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
    }

    #[test]
    fn headers_come_in_any_order_and_case() {
        let stream = b"Content-Type: x\r\ncontent-length: 1\r\n\r\n1CONTENT-LENGTH:1\nA: b\n\n2";
        assert_eq!(read(stream), [Some(json!(1)), Some(json!(2))]);
    }

    #[test]
    fn the_message_behind_a_broken_frame_is_read() {
        let broken: [&[u8]; 6] = [
            b"Content-Length: 3\r\n\r\n{\"a\": 1}",
            b"Content-Length: 15\r\n\r\n{\"a\": 1}",
            b"Content-Length: -1\r\n\r\n{}",
            b"Content-Length: 99999999999999\r\n\r\n{}",
            b"Content-Length: 0\r\n\r\n",
            b"Content-Length: 2\r\n\r\n\xff{",
        ];
        for start in broken {
            assert_eq!(read(&[start, &frame(b"[7]")].concat()), [None, Some(json!([7]))]);
        }
    }

    #[test]
    fn lone_surrogates_and_stray_bytes_keep_their_length() {
        let body = br#""\ud83d \ud83d\ude00 \\ud83d \ude00\ud83d""#;
        assert_eq!(read(&frame(body)), [Some(json!("\u{fffd} 😀 \\ud83d \u{fffd}\u{fffd}"))]);
        assert_eq!(read(&frame(b"\"caf\xe9!\"")), [Some(json!(format!("caf{SUBSTITUTE}!")))]);
    }
}
