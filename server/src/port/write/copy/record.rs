//! What a copy remembers of the last port: the common ancestor of its next three-way merge.
//!
//! The record is one file of MessagePack, compressed with zstd: a format number, and a [`Record`].

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path};

use anyhow::{Context, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use super::merge::is_text;
use crate::build_file::Kind;
use crate::port::write::Notice;
use crate::port::write::atomic::{self, Permissions};
use crate::syntax::{FileKind, Source};

const FORMAT: u32 = 1;

/// Of a larger file that is neither a source nor a build file, only the hash is remembered.
const LARGEST_TEXT: u64 = 1 << 20;

pub(super) type Hash = ByteArray<32>;

/// Paths count from the copy's folder.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub files: BTreeMap<OsString, Entry>,
    /// Files that are about to be written, each with its hash to come. After a kill that hash tells
    /// whether the entry holds.
    pub pending: BTreeMap<OsString, (Hash, Entry)>,
    pub untold: BTreeSet<Notice>,
    /// Whether the folder held a copy before it had a record.
    pub has_unrecorded_files: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// The file that it is a copy of.
    pub origin: OsString,
    /// What the port made of that, with none of a person's changes.
    pub ported: Version,
}

/// A file or a link at one moment.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Version {
    pub hash: Hash,
    /// `None` for what cannot be merged.
    pub text: Option<ByteBuf>,
    /// `None` for a link, and for a generated file, which gets the usual mode.
    pub mode: Option<u32>,
}

impl Version {
    pub fn of_text(bytes: Vec<u8>, mode: Option<u32>) -> Version {
        Version { hash: hash_of(&bytes), text: Some(bytes.into()), mode }
    }

    pub fn of_link(target: &Path) -> Version {
        let hash = blake3::derive_key("link", target.as_os_str().as_encoded_bytes());
        Version { hash: ByteArray::new(hash), text: None, mode: None }
    }

    pub fn of_file(path: &Path) -> io::Result<Version> {
        let metadata = path.metadata()?;
        let mode = Some(atomic::mode_of(&metadata));
        let is_code = FileKind::of(path).is_some() || Kind::of(path).is_some();
        if metadata.len() > if is_code { Source::LARGEST as u64 } else { LARGEST_TEXT } {
            let hash = blake3::Hasher::new().update_reader(File::open(path)?)?.finalize();
            return Ok(Version { hash: ByteArray::new(hash.into()), text: None, mode });
        }
        let mut version = Version::of_text(fs::read(path)?, mode);
        version.text.take_if(|bytes| !is_text(bytes));
        Ok(version)
    }
}

pub(super) fn hash_of(bytes: &[u8]) -> Hash {
    ByteArray::new(blake3::hash(bytes).into())
}

impl Record {
    pub fn read(path: &Path) -> anyhow::Result<Record> {
        let Ok(metadata) = path.symlink_metadata() else { return Ok(Record::default()) };
        let read = || {
            ensure!(metadata.is_file(), "it is not a regular file");
            let bytes = zstd::decode_all(File::open(path)?)?;
            let (format, _): (u32, IgnoredAny) = rmp_serde::from_slice(&bytes)?;
            ensure!(format == FORMAT, "a newer cuhip wrote it");
            let (_, record): (u32, Record) = rmp_serde::from_slice(&bytes)?;
            // A record can come with a clone.
            let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git");
            let mut places = record.files.keys().chain(record.pending.keys());
            let stays_inside = places.all(|place| Path::new(place).components().all(is_plain));
            ensure!(stays_inside, "it names a file outside the copy");
            Ok(record)
        };
        read().with_context(|| {
            format!(
                "cannot read {}, the record of the last port. If you delete it, the next port \
                 merges nothing, and keeps a copy of each file that it replaces",
                path.display()
            )
        })
    }

    /// Leaves the file alone if it says the same already.
    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let write = || {
            let bytes = zstd::bulk::compress(&rmp_serde::to_vec_named(&(FORMAT, self))?, 1)?;
            match fs::read(path) {
                Ok(old) if old == bytes => {}
                Ok(_) => atomic::replace(path, &mut &bytes[..], Permissions::Usual)?,
                Err(_) => atomic::create(path, &mut &bytes[..], Permissions::Usual)?,
            }
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
