//! What the code means, as far as that can be told without a compiler.
//!
//! `syntax` says how one file is written. This module answers questions across a file and the
//! headers that it sees, for the rules and for the server alike. Every answer is worked out when it
//! is first asked for, and `None` means "unknown".

pub(crate) mod configuration;
