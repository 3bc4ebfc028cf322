//! Reads the generated tables.
//!
//! They are embedded as text, one name to a line, with tabs between the fields. Only the names are
//! indexed, on first use; the rest of a line is read when its name is first asked for.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::entry::{Entry, HipName, Kind, Role};
use super::{HipVersion, Library};

const CUDA: &str = include_str!("table/cuda.tsv");
const HIP: &str = include_str!("table/hip.tsv");

type Index<T> = FxHashMap<&'static str, (&'static str, OnceLock<Option<Box<T>>>)>;

static CUDA_INDEX: LazyLock<Index<Entry>> = LazyLock::new(|| index(CUDA));
static HIP_INDEX: LazyLock<Index<HipName>> = LazyLock::new(|| index(HIP));

pub(super) fn cuda(name: &str) -> Option<Entry> {
    look_up(&CUDA_INDEX, name, read_cuda)
}

pub(super) fn hip(name: &str) -> Option<HipName> {
    look_up(&HIP_INDEX, name, read_hip)
}

pub(super) fn key(name: &str) -> Option<&'static str> {
    let of_cuda = CUDA_INDEX.get_key_value(name).map(|row| *row.0);
    of_cuda.or_else(|| HIP_INDEX.get_key_value(name).map(|row| *row.0))
}

pub(super) fn all_cuda() -> impl Iterator<Item = Entry> {
    rows(CUDA).filter_map(|(name, fields)| read_cuda(name, fields))
}

pub(super) fn cuda_starting_with(start: &str) -> impl Iterator<Item = Entry> {
    let rows = rows(CUDA).filter(move |(name, _)| name.starts_with(start));
    rows.filter_map(|(name, fields)| read_cuda(name, fields))
}

pub(super) fn all_hip() -> impl Iterator<Item = HipName> {
    rows(HIP).filter_map(|(name, fields)| read_hip(name, fields))
}

fn look_up<T: Copy>(
    index: &Index<T>,
    name: &str,
    read: fn(&'static str, &'static str) -> Option<T>,
) -> Option<T> {
    let (name, (fields, row)) = index.get_key_value(name)?;
    row.get_or_init(|| read(name, fields).map(Box::new)).as_deref().copied()
}

fn index<T>(table: &'static str) -> Index<T> {
    // Rows average more than this many bytes, so the map never has to grow.
    const SHORT_ROW: usize = 110;
    let mut index = Index::with_capacity_and_hasher(table.len() / SHORT_ROW, Default::default());
    index.extend(rows(table).map(|(name, fields)| (name, (fields, OnceLock::new()))));
    index
}

/// Each name with the rest of its line. The banner has no tabs, and so is passed over.
fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', table.as_bytes()).filter_map(move |end| {
        let line = &table[std::mem::replace(&mut start, end + 1)..end];
        let tab = memchr::memchr(b'\t', line.as_bytes())?;
        Some((&line[..tab], &line[tab + 1..]))
    })
}

fn read_cuda(cuda: &'static str, fields: &'static str) -> Option<Entry> {
    let [kind, library, cuda_header, marks, partners, signature] = split(fields);
    let role = match marks {
        _ if marks.contains('i') => Role::Device,
        _ if marks.contains('s') => Role::Shared,
        _ => Role::Renamed,
    };
    Some(Entry {
        cuda,
        kind: read_kind(kind)?,
        library: Library::from_key(library)?,
        cuda_header,
        cuda_signature: Some(signature).filter(|text| !text.is_empty()),
        deprecated: marks.contains('d'),
        removed: marks.contains('r'),
        role,
        partners,
    })
}

fn read_hip(name: &'static str, fields: &'static str) -> Option<HipName> {
    let [kind, library, header, versions, marks, cuda, signature, older_signatures] = split(fields);
    let (since, until) = versions.split_once('-')?;
    Some(HipName {
        name,
        kind: read_kind(kind)?,
        library: Library::from_key(library)?,
        header,
        signature: Some(signature).filter(|text| !text.is_empty()),
        since: since.parse::<HipVersion>().ok(),
        until: until.parse::<HipVersion>().ok(),
        deprecated: marks.contains('d'),
        cuda,
        older_signatures,
    })
}

fn read_kind(key: &str) -> Option<Kind> {
    Some(match key {
        "f" => Kind::Function,
        "t" => Kind::Type,
        "c" => Kind::Constant,
        "m" => Kind::Macro,
        "n" => Kind::Namespace,
        "h" => Kind::Header,
        _ => return None,
    })
}

/// The last of the fields takes the rest of the line.
fn split<const N: usize>(fields: &'static str) -> [&'static str; N] {
    let mut fields = fields.splitn(N, '\t');
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_readable_and_every_partner_has_a_row() {
        assert_eq!(all_cuda().count(), rows(CUDA).count());
        assert_eq!(all_hip().count(), rows(HIP).count());
        for entry in all_cuda() {
            assert_eq!(entry.candidates().count(), entry.partners.split_whitespace().count());
        }
    }
}
