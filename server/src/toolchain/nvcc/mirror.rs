//! Shows nvcc a unit's text in place of the disk's, under names that are safe in a shell and in PTX.
//!
//! The folders that lead to the unit's files are made again inside the job's folder, with a link
//! for everything else in them, so that every relative include finds what it would on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::toolchain::files::{MIRROR, real};
use crate::toolchain::inputs::is_shell_safe;
use crate::toolchain::job::Job;
use crate::toolchain::platform::symlink;
use crate::unit::Unit;

/// In a larger folder that only leads to the unit, entries that the unit never names are left out.
const MOST_IDLE_LINKS: usize = 64;

pub(super) struct Mirror<'a> {
    job: &'a Job<'a>,
    /// Real paths, as on the disk.
    folders: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, &'a str>,
    aliases: usize,
}

impl<'a> Mirror<'a> {
    pub fn new(job: &'a Job, unit: &'a Unit, searched: &[PathBuf]) -> io::Result<Mirror<'a>> {
        let files = unit.files.iter().rev().map(|file| (real(&file.path), &*file.text));
        let files: BTreeMap<_, _> = files.collect();
        let given = unit.files.iter().map(|file| &file.path);
        let holding: BTreeSet<&Path> =
            given.chain(files.keys()).filter_map(|f| f.parent()).collect();
        let leading: BTreeSet<&Path> =
            holding.iter().flat_map(|folder| folder.ancestors()).collect();
        let leading: Vec<PathBuf> = leading.into_iter().map(real).collect();
        let folders = leading.iter().flat_map(|folder| folder.ancestors()).map(Path::to_owned);
        let searched = searched.iter().map(PathBuf::as_path);
        let busy: BTreeSet<PathBuf> = holding.iter().copied().chain(searched).map(real).collect();

        let mirror = Mirror { job, folders: folders.collect(), files, aliases: 0 };
        for folder in &mirror.folders {
            fs::create_dir_all(mirror.inside(folder))?;
        }
        for (path, text) in &mirror.files {
            fs::write(mirror.inside(path), text)?;
        }
        for folder in &mirror.folders {
            mirror.link_entries(folder, busy.contains(folder))?;
        }
        Ok(mirror)
    }

    /// A short name for a folder, relative to the job's.
    pub fn folder_alias(&mut self, folder: &Path) -> io::Result<String> {
        let alias = format!("d{}", self.aliases);
        self.aliases += 1;
        symlink(&self.view_of(folder), &self.job.folder().join(&alias))?;
        Ok(alias)
    }

    /// A name for a file that keeps it beside its neighbours.
    pub fn file_alias(&mut self, file: &Path) -> io::Result<String> {
        let folder = file.parent().unwrap_or(file);
        let alias = self.folder_alias(folder)?;
        let name = file.file_name().unwrap_or_default();
        if name.to_str().is_some_and(is_shell_safe) || !self.folders.contains(&real(folder)) {
            return Ok(format!("{alias}/{}", name.display()));
        }
        let alias = format!("{alias}/cuhip-{alias}.cu");
        symlink(&self.view_of(file), &self.job.folder().join(&alias))?;
        Ok(alias)
    }

    fn link_entries(&self, folder: &Path, is_busy: bool) -> io::Result<()> {
        let entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        let named = (!is_busy && entries.len() > MOST_IDLE_LINKS).then(|| self.names_in_paths());
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name());
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let is_idle =
                named.as_ref().is_some_and(|named| !named.contains(&*name.to_string_lossy()));
            if !self.holds(&path) && (is_link || !is_idle) {
                symlink(
                    &if is_link { self.view_of(&path) } else { path.clone() },
                    &self.inside(&path),
                )?;
            }
        }
        Ok(())
    }

    /// Every part of a path in the unit's directives.
    fn names_in_paths(&self) -> BTreeSet<&str> {
        let lines = self.files.values().flat_map(|text| text.lines());
        let directives = lines.filter(|line| line.trim_start().starts_with('#'));
        directives.flat_map(|line| line.split(['/', '"', '<', '>'])).collect()
    }

    /// Where the compiler should look for a path: in the mirror if that has its own copy.
    fn view_of(&self, path: &Path) -> PathBuf {
        let path = real(path);
        if self.holds(&path) { self.inside(&path) } else { path }
    }

    fn holds(&self, path: &Path) -> bool {
        self.folders.contains(path) || self.files.contains_key(path)
    }

    fn inside(&self, path: &Path) -> PathBuf {
        self.job.folder().join(MIRROR).join(path.strip_prefix("/").unwrap_or(path))
    }
}
