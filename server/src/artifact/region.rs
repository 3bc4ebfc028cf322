//! A run of bytes in a file, read on demand and only within its bounds.
//!
//! Files are read and not mapped, because a build may truncate one at any moment, and touching a
//! mapping of it would then end the language server with a signal.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::read::ReadCache;

use super::error::{Cause, inconsistent};
use crate::toolchain::Stamp;

#[derive(Debug, Clone)]
pub(super) struct Region {
    store: Arc<Store>,
    start: u64,
    length: u64,
}

#[derive(Debug)]
enum Store {
    /// Opened for each use, since a thin archive can have more members than a process has handles.
    File {
        path: PathBuf,
        stamp: Stamp,
    },
    Memory(Vec<u8>),
}

/// An open region.
pub(super) struct Reader<'a> {
    region: &'a Region,
    source: Box<dyn Source + 'a>,
}

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

impl Region {
    pub fn of_file(path: &Path) -> Result<Region, Cause> {
        let metadata = std::fs::metadata(path)?;
        // Opening a pipe would block, and a device has no end.
        if !metadata.is_file() {
            return Err(Cause::Unsupported("this is not a regular file".into()));
        }
        let store = Store::File { path: path.to_owned(), stamp: Stamp::of_metadata(&metadata) };
        Ok(Region { store: Arc::new(store), start: 0, length: metadata.len() })
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Region {
        Region { start: 0, length: bytes.len() as u64, store: Arc::new(Store::Memory(bytes)) }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// The path of the file, if the region is all of one.
    pub fn whole_file(&self) -> Option<&Path> {
        match &*self.store {
            Store::File { path, stamp } if stamp.size() == self.length => Some(path),
            _ => None,
        }
    }

    /// `what` names the part in the error, if it does not fit.
    pub fn part(&self, offset: u64, length: u64, what: &str) -> Result<Region, Cause> {
        let left = self.length.saturating_sub(offset);
        if offset > self.length || length > left {
            return inconsistent(format!("{what} needs {length} bytes, and {left} are left"));
        }
        Ok(Region { store: self.store.clone(), start: self.start + offset, length })
    }

    pub fn rest(&self, offset: u64) -> Region {
        let offset = offset.min(self.length);
        let (start, length) = (self.start + offset, self.length - offset);
        Region { store: self.store.clone(), start, length }
    }

    /// At most this many bytes from the start.
    pub fn head(&self, most: u64) -> Result<Vec<u8>, Cause> {
        let mut bytes = Vec::new();
        Region { length: self.length.min(most), ..self.clone() }.read_into(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces what the buffer holds.
    pub fn read_into(&self, buffer: &mut Vec<u8>) -> Result<(), Cause> {
        let mut source = self.open()?.source;
        source.seek(SeekFrom::Start(self.start))?;
        buffer.resize(super::packing::checked_size(self.length)?, 0);
        Ok(source.read_exact(buffer)?)
    }

    /// The offset of the first byte from `offset` on that is not zero. Linkers pad with zeros.
    pub fn skip_padding(&self, mut offset: u64) -> Result<Option<u64>, Cause> {
        while offset < self.length {
            let bytes = self.rest(offset).head(4096)?;
            match bytes.iter().position(|&byte| byte != 0) {
                Some(at) => return Ok(Some(offset + at as u64)),
                None => offset += bytes.len() as u64,
            }
        }
        Ok(None)
    }

    /// The region as the `object` library reads it, which is only the parts that it needs.
    pub fn cached(&self) -> Result<ReadCache<Reader<'_>>, Cause> {
        self.open().map(ReadCache::new)
    }

    fn open(&self) -> Result<Reader<'_>, Cause> {
        let source: Box<dyn Source> = match &*self.store {
            Store::Memory(bytes) => Box::new(std::io::Cursor::new(bytes)),
            Store::File { path, stamp: listed } => {
                let file = File::open(path)?;
                if Stamp::of_metadata(&file.metadata()?) != *listed {
                    return Err(Cause::Changed);
                }
                Box::new(file)
            }
        };
        Ok(Reader { region: self, source })
    }
}

impl object::read::ReadCacheOps for Reader<'_> {
    fn len(&mut self) -> Result<u64, ()> {
        Ok(self.region.length)
    }

    fn seek(&mut self, offset: u64) -> Result<u64, ()> {
        let position = self.region.start.checked_add(offset).ok_or(())?;
        Seek::seek(&mut self.source, SeekFrom::Start(position)).map(|_| offset).map_err(drop)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ()> {
        Read::read(&mut self.source, buffer).map_err(drop)
    }

    fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), ()> {
        Read::read_exact(&mut self.source, buffer).map_err(drop)
    }
}

/// The little-endian number of `width` bytes (at most 8) at an offset of a header.
pub(super) fn number(header: &[u8], offset: usize, width: usize) -> Result<u64, Cause> {
    match header.get(offset..).and_then(|rest| rest.get(..width)) {
        Some(bytes) => Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))),
        None => inconsistent("a header ends early"),
    }
}
