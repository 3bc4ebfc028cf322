//! Writes a ported copy, and brings an earlier one up to date without losing what a person did to it.
//!
//! Each file has three versions: the last port's, which the [`Record`] holds; the one in the copy;
//! and the new port's. All files are judged first, then the record says what is about to be written,
//! and only then are they written. So after a kill the next run knows which versions it has.

mod destination;
mod judge;
mod merge;
mod originals;
mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use destination::{Destination, Found};
use judge::{Action, Judge};
use originals::{Content, Original};
use record::Record;

use super::{Notice, Steps, Written};
use crate::project::{absolute, is_generated};
use crate::toolchain::real;

/// The folder in a copy that holds its record, and the versions that were replaced or set aside.
const OWN_FOLDER: &str = ".cuhip";

/// `paths` lie in `base`, and go to the same places in `out`.
pub(crate) struct PortedCopy<'a> {
    pub paths: &'a [PathBuf],
    pub base: &'a Path,
    pub out: &'a Path,
}

type Originals<'a> = BTreeMap<PathBuf, Original<'a>>;

impl PortedCopy<'_> {
    pub fn write(&self, steps: &Steps) -> anyhow::Result<Written> {
        let folder = Destination(real(self.out));
        let originals = self.originals(steps, &folder.0)?;
        self.refuse_to_touch_originals(&folder, &originals)?;
        let cannot_create = || format!("cannot create {}", self.out.display());
        fs::create_dir_all(&folder.0).with_context(cannot_create)?;
        // A parallel make ports many files into one folder, and they share its record.
        let _lock = File::open(&folder.0).and_then(|open| open.lock().map(|()| open));
        if let Some(obstacle) = folder.obstacle(Path::new(OWN_FOLDER)) {
            let path = self.out.join(obstacle);
            bail!("{} is not a folder, and the copy needs one of that name", path.display());
        }

        let record_path = folder.0.join(OWN_FOLDER).join("last-port");
        let mut record = Record::read(&record_path)?;
        for (place, (hash, entry)) in std::mem::take(&mut record.pending) {
            let found = folder.find(Path::new(&place));
            if matches!(found, Ok(Found::Entry(version)) if version.hash == hash) {
                record.files.insert(place, entry);
            }
        }
        self.remove_what_has_no_original(&folder, &originals, &mut record)?;
        let actions = Judge::new(self, &folder, &originals, &mut record).actions()?;

        let mut written = Written::default();
        let mut fail = |place: &Path, error: std::io::Error| {
            let path = self.out.join(place);
            written.failures.push(
                anyhow::Error::new(error).context(format!("cannot write {}", path.display())),
            );
        };
        let mut writes = Vec::new();
        for (place, action) in actions {
            match action.and_then(|action| prepare(&folder, place, action, &mut record)) {
                Ok(write) => writes.extend(write.map(|write| (place, write))),
                Err(error) => fail(place, error),
            }
        }
        record.write(&record_path)?;
        for (place, write) in writes {
            let pending = record.pending.remove(place.as_os_str());
            match folder.write(place, &write.text, write.mode) {
                Ok(()) => record.files.extend(pending.map(|(_, entry)| (place.into(), entry))),
                Err(error) => fail(place, error),
            }
        }
        let mut notices = std::mem::take(&mut record.untold);
        record.write(&record_path)?;
        notices.extend(conflicts(&folder, &originals));
        written.notices.extend(notices);
        Ok(written)
    }

    fn refuse_to_touch_originals(
        &self,
        folder: &Destination,
        originals: &Originals,
    ) -> anyhow::Result<()> {
        let out = self.out.display();
        ensure!(
            folder.0 != real(self.base),
            "{out} is where the sources are; use --write to port in place"
        );
        // A copy inside its source is left out of the originals.
        let named = self.paths.iter().map(|path| real(path));
        let named: BTreeSet<PathBuf> =
            named.filter(|path| !folder.0.starts_with(path) || *path == folder.0).collect();
        for (place, original) in originals {
            let is_folder = matches!(original.content, Content::Folder);
            ensure!(
                is_folder || !folder.0.join(place).ancestors().any(|above| named.contains(above)),
                "the copy of {} would land among the sources; choose another folder than {out}",
                original.path.display()
            );
        }
        Ok(())
    }

    /// A stale source would still be found by a glob. Generated files stay, since a hand fix or a
    /// file from another run may need them.
    fn remove_what_has_no_original(
        &self,
        folder: &Destination,
        originals: &Originals,
        record: &mut Record,
    ) -> anyhow::Result<()> {
        let files = || originals.iter().filter(|(_, it)| !matches!(it.content, Content::Folder));
        let places: BTreeMap<&Path, &Path> =
            files().map(|(place, it)| (&*it.path, &**place)).collect();
        let taken: BTreeSet<&Path> = places.values().copied().collect();
        let planned: BTreeSet<&Path> = originals.values().map(|original| &*original.path).collect();
        let is_gone = |origin: &Path| match origin.symlink_metadata() {
            // It has another name now, or has become a folder.
            _ if planned.contains(origin) => true,
            // What seems to be there may lie behind a link that stands where its folder was.
            Ok(found) => found.is_dir() || origin.ancestors().any(|it| places.contains_key(it)),
            Err(error) => error.kind() != std::io::ErrorKind::PermissionDenied,
        };
        let stale = record.files.extract_if(.., |place, entry| {
            let (place, origin) = (Path::new(place), absolute(&folder.0.join(&entry.origin)));
            let origin = origin.strip_prefix(real(self.base)).map(|inside| self.base.join(inside));
            !taken.contains(place)
                && !is_generated(place)
                && origin.is_ok_and(|it| {
                    self.paths.iter().any(|named| it.starts_with(named)) && is_gone(&it)
                })
        });
        for (path, entry) in Vec::from_iter(stale) {
            let place = PathBuf::from(&path);
            let mut remove = || match folder.find(&place)? {
                Found::Entry(found) if found.hash == entry.ported.hash => {
                    let kept = folder.keep(&place)?.into();
                    record.untold.insert(Notice::Removed { path: path.clone(), kept });
                    fs::remove_file(folder.0.join(&place))
                }
                Found::Entry(_) => {
                    record.untold.insert(Notice::Orphaned { path: path.clone() });
                    Ok(())
                }
                _ => Ok(()),
            };
            remove()
                .with_context(|| format!("cannot remove {}", self.out.join(&place).display()))?;
            let is_wanted = |above: &Path| {
                originals.get(above).is_some_and(|it| matches!(it.content, Content::Folder))
            };
            let folders = place
                .ancestors()
                .skip(1)
                .take_while(|above| above.parent().is_some() && !is_wanted(above));
            // Only an empty folder can be removed.
            folders
                .filter(|above| folder.obstacle(above).is_none())
                .for_each(|above| _ = fs::remove_dir(folder.0.join(above)));
        }
        Ok(())
    }
}

/// Does what needs no record, notes the rest in it, and gives the write that is left to do.
fn prepare(
    folder: &Destination,
    place: &Path,
    action: Action,
    record: &mut Record,
) -> std::io::Result<Option<judge::Write>> {
    let path = place.as_os_str().to_owned();
    match action {
        Action::Nothing => {}
        Action::MakeFolder => folder.make_folder(place)?,
        Action::Tell(notice) => _ = record.untold.insert(notice),
        Action::Accept(entry) => _ = record.files.insert(path, entry),
        Action::SetAside(text, entry) => {
            folder.write(&aside(place), &text, entry.ported.mode)?;
            record.files.insert(path, entry);
        }
        Action::Write(write, entry) => {
            if write.keeps_old {
                let kept = folder.keep(place)?.into();
                record.untold.insert(Notice::Replaced { path: path.clone(), kept });
            }
            record
                .untold
                .extend(write.is_clean_merge.then(|| Notice::Merged { path: path.clone() }));
            record.pending.insert(path, (write.hash, entry));
            return Ok(Some(write));
        }
    }
    Ok(None)
}

/// Every run names the conflicts that are still open, also those that an earlier one made.
fn conflicts(folder: &Destination, originals: &Originals) -> Vec<Notice> {
    let conflict = |place: &PathBuf| {
        let (path, new) = (place.into(), aside(place));
        if matches!(folder.find(&new), Ok(Found::Entry(_))) {
            return Some(Notice::SetAside { path, new: new.into() });
        }
        let Ok(Found::Entry(found)) = folder.find(place) else { return None };
        merge::first_conflict(&found.text?).map(|line| Notice::Marked { path, line })
    };
    originals.keys().filter_map(conflict).collect()
}

/// Where the port's version of a file goes if it cannot be merged with the person's.
fn aside(place: &Path) -> PathBuf {
    Path::new(OWN_FOLDER).join("unmerged").join(place).with_added_extension("new")
}
