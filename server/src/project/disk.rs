//! Reads source files.

use std::io;
use std::path::Path;

use crate::syntax::{Excess, Source};
use crate::text::{Encoding, NotText, decode};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    NotText(#[from] NotText),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("{}", Excess::Bytes)]
    TooLarge,
}

/// A source file's text, and how to write it back.
pub fn read(path: &Path) -> Result<(String, Encoding), ReadError> {
    Ok(decode(&read_bytes(path)?)?)
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, ReadError> {
    // An include can name a pipe or a device, which would never end.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(ReadError::NotAFile);
    }
    if metadata.len() > Source::LARGEST as u64 {
        return Err(ReadError::TooLarge);
    }
    Ok(std::fs::read(path)?)
}
