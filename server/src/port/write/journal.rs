//! Lets a port in place that was cut short end as an unbroken one does.
//!
//! A half-ported project does not give the same plan again: a file needs no include that its ported
//! header has by then. So the plan is noted before the first write, and the same command goes on with
//! it. The note lies in the user's cache, where it litters no project and no clone can plant one.
//! Without it the command plans afresh, which also gives a whole port.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::{FileChange, Relink, Steps};
use crate::toolchain::cache_dir;

const FOLDER: &str = "unfinished-ports";

pub(crate) struct Journal(Option<PathBuf>);

#[derive(Serialize, Deserialize)]
struct Noted<'a> {
    /// Each file with the hash of its old bytes, and its new ones.
    #[serde(borrow)]
    changes: Vec<(OsString, Option<[u8; 32]>, &'a Bytes)>,
    relinks: Vec<[OsString; 3]>,
    renames: Vec<[OsString; 2]>,
    summary: String,
}

impl Journal {
    /// `command` is all that tells one port from another: its paths, options and settings.
    pub fn of(command: &str) -> Journal {
        let key = blake3::hash([env!("CARGO_PKG_VERSION"), command].concat().as_bytes());
        Journal(cache_dir().map(|cache| cache.join(FOLDER).join(&key.to_hex()[..32])))
    }

    /// `summary` is what the port would have said at its end.
    pub fn begin(&self, steps: &Steps, summary: &str) {
        let Some(path) = &self.0 else { return };
        let relink = |it: &Relink| [&it.path, &it.old, &it.new].map(OsString::from);
        let noted = Noted {
            changes: (steps.changes.iter())
                .map(|it| {
                    (it.path.clone().into(), it.old.as_deref().map(hash), Bytes::new(&it.new))
                })
                .collect(),
            relinks: steps.relinks.iter().map(relink).collect(),
            renames: steps.renames.iter().map(|(old, new)| [old.into(), new.into()]).collect(),
            summary: summary.to_owned(),
        };
        let write = || {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)?;
            // It holds the user's sources, and only they can read a temporary file.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            let mut writer = io::BufWriter::with_capacity(1 << 18, &mut file);
            rmp_serde::encode::write(&mut writer, &noted).map_err(io::Error::other)?;
            writer.into_inner()?;
            file.persist(path)?;
            io::Result::Ok(())
        };
        write().unwrap_or_else(|error| tracing::debug!("cannot note the plan: {error}"));
    }

    pub fn end(&self) {
        self.0.iter().for_each(|path| _ = fs::remove_file(path));
    }

    /// The steps that are left of a port that has begun, with its summary. There are none if any of
    /// its files is neither as it was nor as it was to become.
    pub fn unfinished(&self) -> Option<(Steps, String)> {
        let bytes = fs::read(self.0.as_ref()?).ok()?;
        let noted: Noted = rmp_serde::from_slice(&bytes).ok()?;
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let renames = noted.renames.into_iter().map(|pair| pair.map(PathBuf::from));
        let (renames, renamed): (Vec<_>, Vec<_>) = renames.partition(|[old, _]| exists(old));
        let mut rest =
            Steps { renames: renames.into_iter().map(Into::into).collect(), ..Steps::default() };
        // Renames come last, so all other steps have been taken.
        if !renamed.is_empty() {
            return renamed.iter().all(|[_, new]| exists(new)).then_some((rest, noted.summary));
        }

        let mut has_begun = false;
        for (path, old, new) in noted.changes {
            match crate::project::read_bytes(Path::new(&path)).ok() {
                Some(now) if now == **new => has_begun = true,
                now if now.as_deref().map(hash) == old => {
                    rest.changes.push(FileChange { path: path.into(), old: now, new: new.to_vec() })
                }
                _ => return None,
            }
        }
        for [path, old, new] in noted.relinks.into_iter().map(|all| all.map(PathBuf::from)) {
            match path.read_link().ok()? {
                now if now == new => has_begun = true,
                now if now == old => rest.relinks.push(Relink { path, old, new }),
                _ => return None,
            }
        }
        has_begun.then_some((rest, noted.summary))
    }
}

fn hash(bytes: &[u8]) -> [u8; 32] {
    blake3::hash(bytes).into()
}
