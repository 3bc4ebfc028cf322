//! Bytes, encodings, spans and edits.
//!
//! The rest of the core sees UTF-8 text and byte offsets into it.

mod edit;
mod encoding;
mod lines;
mod offsets;
mod span;

pub use edit::{Edit, LineMap, apply, changed_range};
pub use encoding::{Encoding, NotText, decode};
pub(crate) use lines::indent_of;
pub use lines::{LineIndex, line_ending};
pub(crate) use offsets::{OffsetMap, first_word};
pub use span::Span;
