//! Decides what becomes of each file of a copy. It writes nothing.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::destination::{Destination, Found, Text};
use super::merge::{changed_one, first_conflict, merge};
use super::originals::{Content, Original};
use super::record::{Entry, Hash, Record, Version, hash_of};
use super::{Originals, PortedCopy};
use crate::compat;
use crate::port::header;
use crate::port::write::Notice;
use crate::project::{is_generated, relative};
use crate::syntax::{Dialect, FileKind, Source};
use crate::text::decode;
use crate::toolchain::real;

pub(super) enum Action {
    Nothing,
    MakeFolder,
    Tell(Notice),
    /// The file stays as it is, and this is its ancestor from now on.
    Accept(Entry),
    /// The same, and the port's version is written elsewhere.
    SetAside(Text, Entry),
    Write(Write, Entry),
}

pub(super) struct Write {
    pub text: Text,
    pub hash: Hash,
    pub mode: Option<u32>,
    /// Whether the file that is there may be a person's work.
    pub keeps_old: bool,
    pub is_clean_merge: bool,
}

pub(super) struct Judge<'a, 'r> {
    copy: &'a PortedCopy<'a>,
    real_base: PathBuf,
    folder: &'a Destination,
    originals: &'a Originals<'a>,
    record: &'r Record,
    /// Whether the record knows any of these files.
    is_repeated: bool,
    /// Why the copy cannot be written at all.
    refusals: Vec<String>,
}

impl<'a, 'r> Judge<'a, 'r> {
    pub fn new(
        copy: &'a PortedCopy<'a>,
        folder: &'a Destination,
        originals: &'a Originals<'a>,
        record: &'r mut Record,
    ) -> Judge<'a, 'r> {
        let is_known = |place: &Path| record.files.contains_key(place.as_os_str());
        let is_repeated = originals.keys().any(|place| is_known(place) && !is_generated(place));
        let mut unknown = originals.iter().filter(|(place, _)| !is_known(place));
        if !is_repeated && unknown.any(|(place, it)| has_earlier_copy(folder, place, it)) {
            record.has_unrecorded_files = true;
        }
        let (real_base, refusals) = (real(copy.base), Vec::new());
        Judge { copy, real_base, folder, originals, record, is_repeated, refusals }
    }

    /// Fails if the copy would be no whole port, or would replace the files of some other project.
    pub fn actions(mut self) -> anyhow::Result<Vec<(&'a Path, io::Result<Action>)>> {
        let originals = self.originals.iter();
        let actions = originals.map(|(place, it)| (&**place, self.action(place, it))).collect();
        self.refusals.dedup();
        ensure!(self.refusals.is_empty(), "nothing was ported\n{}", self.refusals.join("\n"));
        Ok(actions)
    }

    fn action(&mut self, place: &Path, original: &Original) -> io::Result<Action> {
        let Some(mut theirs) = original.version()? else {
            return Ok(match self.folder.obstacle(place) {
                Some(obstacle) => self.behind(&obstacle, original),
                None => Action::MakeFolder,
            });
        };
        let base = self.record.files.get(place.as_os_str()).map(|entry| &entry.ported);
        if place.ends_with(compat::FILE_NAME)
            && let Some((earlier, new)) =
                base.and_then(|it| it.text.as_ref()).zip(theirs.text.as_ref())
            && let Some(wider) = header::with_pieces_of(new, earlier)
        {
            theirs = Version::of_text(wider, theirs.mode);
        }
        let inside = original.path.strip_prefix(self.copy.base).unwrap_or(place);
        let origin = relative(&self.folder.0, &self.real_base.join(inside)).into();
        let text = match (&original.content, &theirs.text) {
            (Content::Link(target), _) => Text::Link(target.clone()),
            (_, Some(bytes)) => Text::Bytes(bytes.to_vec()),
            (_, None) => Text::CopyOf(original.path.clone()),
        };
        let (hash, mode) = (theirs.hash, theirs.mode);
        let write = Write { text, hash, mode, keeps_old: false, is_clean_merge: false };
        let entry = Entry { origin, ported: theirs };

        Ok(match (self.folder.find(place)?, base) {
            (Found::Nothing, _) => Action::Write(write, entry),
            (Found::Behind(obstacle), _) => self.behind(&obstacle, original),
            (Found::Other, _) => self.refuse(place, "is not a file, and the port has a file there"),
            (Found::Entry(ours), Some(base)) => three_way(base, ours, write, entry),
            (Found::Entry(ours), None) if ours.hash == hash => Action::Accept(entry),
            (Found::Entry(_), None) => self.unrecorded(place, original, write, entry),
        })
    }

    /// For a file in the way that the record does not know.
    fn unrecorded(
        &mut self,
        place: &Path,
        original: &Original,
        write: Write,
        mut entry: Entry,
    ) -> Action {
        if real(&self.folder.0.join(place)) == real(&original.path) && !original.path.is_symlink() {
            // It is a link to the original, and stands for it where the port changes nothing.
            return if original.is_changed { Action::Write(write, entry) } else { Action::Nothing };
        }
        // Around its sources a copy has neighbours that were never part of it.
        let may_be_neighbour = self.real_base.starts_with(&self.folder.0)
            && FileKind::of(place).is_none()
            && !is_generated(place);
        if self.record.has_unrecorded_files && !may_be_neighbour {
            return Action::Write(Write { keeps_old: true, ..write }, entry);
        }
        if !self.is_repeated && !self.record.has_unrecorded_files {
            return self.refuse(
                place,
                "would be replaced, and no port wrote it; move it, or choose another folder",
            );
        }
        // The two have no common ancestor, so they are never merged.
        entry.ported.text = None;
        Action::SetAside(write.text, entry)
    }

    /// A person may link a folder of data into the copy, but a ported file must have a place there.
    fn behind(&mut self, obstacle: &Path, original: &Original) -> Action {
        match self.folder.0.join(obstacle).is_symlink() {
            true if !original.is_changed => {
                Action::Tell(Notice::LinkedFolder { path: obstacle.into() })
            }
            true => {
                self.refuse(obstacle, "is a link, and ported files belong there; remove the link")
            }
            false => self.refuse(obstacle, "is not a folder, and the port has a folder there"),
        }
    }

    fn refuse(&mut self, place: &Path, cause: &str) -> Action {
        self.refusals.push(format!("{} {cause}", self.copy.out.join(place).display()));
        Action::Nothing
    }
}

fn three_way(base: &Version, ours: Version, write: Write, mut entry: Entry) -> Action {
    let theirs = &entry.ported;
    let mode = changed_one(base.mode, ours.mode, theirs.mode).or(ours.mode).or(theirs.mode);
    if ours.hash == theirs.hash || ours.hash == base.hash {
        let is_current = ours.hash == theirs.hash && mode == ours.mode;
        return if is_current {
            Action::Accept(entry)
        } else {
            Action::Write(Write { mode, ..write }, entry)
        };
    }
    if theirs.hash == base.hash {
        return Action::Accept(Entry { ported: base.clone(), ..entry });
    }
    // Markers inside markers could not be read. The ancestor stays, so a later run merges the rest.
    if ours.text.as_ref().is_some_and(|text| first_conflict(text).is_some()) {
        return Action::Nothing;
    }
    let texts = base.text.as_ref().zip(ours.text.as_ref()).zip(theirs.text.as_ref());
    let Some(merged) = texts.and_then(|((base, ours), theirs)| merge(base, ours, theirs)) else {
        entry.ported.text.take_if(|_| base.text.is_none());
        return Action::SetAside(write.text, entry);
    };
    let (hash, is_clean_merge) = (hash_of(&merged), first_conflict(&merged).is_none());
    Action::Write(
        Write { text: Text::Bytes(merged), hash, mode, keeps_old: false, is_clean_merge },
        entry,
    )
}

/// Whether the folder has a source at this place that an earlier port of the original could have
/// given: the same text, or GPU code of the same dialect. A `README` of the same name shows nothing.
fn has_earlier_copy(folder: &Destination, place: &Path, original: &Original) -> bool {
    if FileKind::of(place).is_none() {
        return false;
    }
    let Ok(Found::Entry(ours)) = folder.find(place) else { return false };
    let Ok(Some(theirs)) = original.version() else { return false };
    let dialect = |version: &Version| {
        let text = version.text.as_ref().and_then(|bytes| decode(bytes).ok());
        match Source::new(text.unzip().0.unwrap_or_default()).dialect() {
            Dialect::Mixed => Dialect::Hip,
            dialect => dialect,
        }
    };
    ours.hash == theirs.hash
        || dialect(&ours) != Dialect::Plain && dialect(&ours) == dialect(&theirs)
}
