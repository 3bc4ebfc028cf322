//! What is too large or too deep to be read. `docs/configuration.md` gives these to users.

use super::Source;

/// About a million lines of code.
pub(super) const MOST_TOKENS: usize = 10_000_000;

/// clang takes no more.
pub(super) const DEEPEST: usize = 2048;

/// The limit that a text is past. Such a text has no tokens, and nothing may take it for empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Excess {
    #[error("it is larger than the limit of {} MiB", Source::LARGEST >> 20)]
    Bytes,
    #[error("it has more than the limit of {} million tokens", MOST_TOKENS / 1_000_000)]
    Tokens,
    /// With the offset of the first that lies too deep.
    #[error("its brackets or `#if`s are nested deeper than the limit of {DEEPEST}")]
    Nesting(usize),
}
