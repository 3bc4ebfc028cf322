//! What the build files in and above a folder say of its macros.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Project, absolute};
use crate::build_file::defaults::{Defaults, MacroDefault, Switch, names_in};
use crate::build_file::{self, Kind};
use crate::semantic::configuration::Setting;
use crate::syntax::{Meaning, Source};

/// In the order in which `make` looks for them.
pub(super) const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
pub(super) const LISTS: &str = "CMakeLists.txt";

/// Files that may define macros or give a build its options, and that are only searched for names.
const SCRIPTS: &[&str] = &[".sh", ".bat", ".ps1", ".bzl", "setup.py", "Presets.json", "BUILD"];

#[derive(Debug, Default)]
pub(super) struct Build {
    /// The nearest first.
    readings: Vec<Reading>,
    /// The names in each build file and script.
    names: BTreeMap<PathBuf, FxHashSet<Box<str>>>,
}

/// One Makefile with its includes, or all the `CMakeLists.txt` files.
#[derive(Debug)]
struct Reading {
    /// The first is the nearest to the sources.
    files: Vec<PathBuf>,
    defaults: Defaults,
}

impl Project {
    pub(super) fn build_of(&self, folder: &Path) -> Arc<Build> {
        let remembered = self.remembered().by_builds;
        remembered.builds.get(folder.to_owned(), || Arc::new(self.read_build(folder)))
    }

    /// Whether a person has given the build of a folder a side for HIP.
    pub(super) fn has_hip_build(&self, folder: &Path) -> bool {
        let remembered = self.remembered().by_builds;
        folder.starts_with(&self.root)
            && remembered.has_hip_build.get(folder.to_owned(), || {
                let (makefile, lists) =
                    (self.makefile_in(folder), self.source(&folder.join(LISTS)));
                let makefile = makefile.map(|(_, source)| source);
                // A folder with a whole build of its own is no part of the builds above it.
                let is_whole = makefile.is_some()
                    || lists.as_ref().is_some_and(|it| {
                        it.text().contains("cmake_minimum_required")
                            && it.text().contains("project(")
                    });
                [makefile, lists]
                    .iter()
                    .flatten()
                    .any(|it| build_file::has_own_hip_build(it.text()))
                    || !is_whole && folder.parent().is_some_and(|above| self.has_hip_build(above))
            })
    }

    pub(super) fn makefile_in(&self, folder: &Path) -> Option<(PathBuf, Arc<Source>)> {
        let paths = MAKEFILES.iter().map(|name| folder.join(name));
        paths.into_iter().find_map(|path| self.source(&path).map(|source| (path, source)))
    }

    fn read_build(&self, folder: &Path) -> Build {
        let folders =
            Vec::from_iter(folder.ancestors().take_while(|it| it.starts_with(&self.root)));
        let mut build = Build::default();
        for folder in &folders {
            let Some((path, source)) = self.makefile_in(folder) else { continue };
            let mut files = vec![path];
            let defaults = build_file::make_defaults(source.text(), &mut |name| {
                let path =
                    Some(absolute(&folder.join(name))).filter(|it| it.starts_with(&self.root))?;
                let text = self.source(&path)?.text().to_owned();
                files.push(path);
                Some(text)
            });
            build.readings.push(Reading { files, defaults });
        }
        let paths = folders.iter().map(|folder| folder.join(LISTS));
        let (files, lists): (Vec<_>, Vec<_>) =
            paths.filter_map(|path| self.source(&path).map(|source| (path, source))).unzip();
        if !files.is_empty() {
            let texts = Vec::from_iter(lists.iter().rev().map(|source| source.text()));
            build.readings.push(Reading { files, defaults: build_file::cmake_defaults(&texts) });
        }
        build.readings.sort_by_key(|reading| std::cmp::Reverse(reading.depth()));

        let read = build.readings.iter().flat_map(|reading| reading.files.clone());
        let folders = folders.iter().flat_map(|&folder| [folder.to_owned(), folder.join("cmake")]);
        let others = folders.flat_map(|folder| self.scripts_in(&folder).to_vec());
        for path in read.chain(others).collect::<BTreeSet<_>>() {
            let source = self.source(&path).unwrap_or_default();
            build.names.insert(path, names_in(source.text()).map(Box::from).collect());
        }
        build
    }

    fn scripts_in(&self, folder: &Path) -> Arc<[PathBuf]> {
        let is_script = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Kind::of(path).is_some() || SCRIPTS.iter().any(|end| name.ends_with(end))
        };
        self.remembered().by_builds.scripts.get(folder.to_owned(), || {
            let entries = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
            let open = self.buffer_paths().into_iter().filter(|it| it.parent() == Some(folder));
            entries.chain(open).filter(is_script).collect()
        })
    }
}

impl Build {
    /// All the builds that have the name must agree, and no other file may have it or its switches.
    pub fn setting(&self, name: &str) -> Setting {
        let with = |name: &str| {
            let files = self.names.iter().filter(|(_, names)| names.contains(name));
            Vec::from_iter(files.map(|(path, _)| path))
        };
        let files = with(name);
        if files.is_empty() {
            let is_whole = self.readings.iter().all(|reading| !reading.defaults.is_incomplete);
            return Setting::Absent { is_certain: is_whole && !self.readings.is_empty() };
        }
        let readings = self.readings.iter().filter(|it| it.defaults.macros.contains_key(name));
        let readings = Vec::from_iter(readings.filter(|it| !it.defaults.is_incomplete));
        let is_read = |path: &&PathBuf| readings.iter().any(|it| it.files.contains(path));
        let settings = readings.iter().map(|reading| {
            let (meaning, switches) = match &reading.defaults.macros[name] {
                MacroDefault::Off(switches) => (Meaning::Undefined, switches),
                // A build further up may not compile this folder at all.
                MacroDefault::On(value, switches)
                    if reading.depth() == self.readings[0].depth() =>
                {
                    (value.map_or(Meaning::Defined, Meaning::Value), switches)
                }
                MacroDefault::On(..) | MacroDefault::Unknown => return None,
            };
            let is_left = |switch: &Switch| with(&switch.variable).iter().all(is_read);
            switches.iter().all(is_left).then(|| (meaning, reading.clause(name, switches)))
        });
        let settings: Option<Vec<_>> = settings.collect();
        match settings.as_deref().filter(|_| files.iter().all(is_read)) {
            Some([(meaning, clause), others @ ..]) if others.iter().all(|it| it.0 == *meaning) => {
                Setting::Given(*meaning, clause.clone())
            }
            _ => Setting::Unknown,
        }
    }

    /// The names of the headers that the build includes before every source.
    pub fn forced_includes(&self) -> impl Iterator<Item = &Path> {
        let all = self.readings.iter().flat_map(|reading| &reading.defaults.forced_includes);
        all.filter_map(|path| Path::new(path).file_name()).map(Path::new)
    }
}

impl Reading {
    fn depth(&self) -> usize {
        self.files[0].components().count()
    }

    fn clause(&self, name: &str, switches: &[Switch]) -> String {
        let build =
            if self.files[0].ends_with(LISTS) { "the CMake project" } else { "the Makefile" };
        match switches.first() {
            Some(Switch { variable, value }) if value.is_empty() => {
                format!("{build} does not set `{variable}` by default")
            }
            Some(Switch { variable, value }) => {
                format!("{build} has `{variable}={value}` by default")
            }
            None => format!("{build} decides `{name}`"),
        }
    }
}
