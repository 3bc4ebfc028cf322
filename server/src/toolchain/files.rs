//! Says which of the files that a compiler names are the unit's, the user's or the system's.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::dependencies::{self, Dependencies};
use super::flags::Search;
use super::job::Job;
use super::plan::Plan;
use super::{CompileError, Request};
use crate::listing::Place;

/// The folder inside a job's that stands for `/` in nvcc's view of the unit.
pub(super) const MIRROR: &str = "root";

pub(super) struct Files<'a> {
    request: Request<'a>,
    job_folder: &'a Path,
    started: SystemTime,
    /// The unit's files, by their paths as given and with links resolved.
    indexes: FxHashMap<PathBuf, usize>,
    system_folders: Vec<PathBuf>,
    known: RefCell<FxHashMap<PathBuf, Origin>>,
}

#[derive(Clone)]
pub(super) enum Origin {
    /// An index into the unit's files.
    Unit(usize),
    User(Arc<Path>),
    System(PathBuf),
    /// A file that cuhip wrote to drive the compile.
    Scaffold,
}

impl<'a> Files<'a> {
    /// Make it before the compiler starts, so that a file which changes meanwhile is noticed.
    pub fn new(request: Request<'a>, job: &'a Job, plan: &Plan) -> Files<'a> {
        let paths = request.unit.files.iter().enumerate().rev();
        let indexes = paths.flat_map(|(at, file)| [(tidy(&file.path), at), (real(&file.path), at)]);
        let flagged = request.search_folders().into_iter().filter(|(search, folder)| {
            *search == Search::System || super::flags::toolkit_of(folder).is_some()
        });
        let usual = ["/usr/include", "/usr/lib", "/usr/lib64", "/usr/local/include"];
        let system = (flagged.map(|(_, folder)| folder).chain(usual.map(PathBuf::from)))
            .chain(plan.system_folders.iter().cloned());
        let system: BTreeSet<PathBuf> =
            system.flat_map(|path| [real(&path), tidy(&path)]).collect();
        Files {
            request,
            job_folder: job.folder(),
            started: SystemTime::now(),
            indexes: indexes.collect(),
            system_folders: system.into_iter().collect(),
            known: RefCell::default(),
        }
    }

    /// The user's place for a compiler's. In a file of the unit, the line is one of its text.
    pub fn place(&self, file: &Path, line: u32) -> Option<Place> {
        let file = match self.origin(file) {
            Origin::Unit(index) => Some(&self.request.unit.files[index])
                .filter(|it| !it.generated)?
                .path
                .as_path()
                .into(),
            Origin::User(path) => path,
            Origin::System(_) | Origin::Scaffold => return None,
        };
        Some(Place { file, line })
    }

    pub fn origin(&self, named: &Path) -> Origin {
        if let Some(origin) = self.known.borrow().get(named) {
            return origin.clone();
        }
        let origin = self.find_origin(named);
        self.known.borrow_mut().insert(named.to_owned(), origin.clone());
        origin
    }

    /// Adds to `dependencies` the files of the rule that the compiler wrote to `deps.d`, and gives
    /// the indexes of the unit's files among them.
    pub fn record(
        &self,
        job: &Job,
        dependencies: &mut Dependencies,
    ) -> Result<BTreeSet<usize>, CompileError> {
        let (mut headers, mut of_unit) = (Vec::new(), BTreeSet::new());
        // A library behind `-isystem` has no lines in a listing, but its user may edit it.
        let libraries = self.request.search_folders().into_iter().filter(|(search, folder)| {
            *search == Search::System
                && !folder.starts_with("/usr")
                && super::flags::toolkit_of(folder).is_none()
        });
        let libraries = Vec::from_iter(libraries.map(|(_, folder)| real(&folder)));
        for named in dependencies::read_make_rule(&job.read("deps.d")?) {
            match self.find_origin(&named) {
                Origin::Unit(index) => of_unit.extend([index]),
                // The name as written goes through the same links next time, wherever they lead.
                Origin::User(_) if named.is_absolute() && !named.starts_with(self.job_folder) => {
                    headers.push((named, true));
                }
                Origin::User(path) => headers.push((path.to_path_buf(), true)),
                Origin::System(path) => {
                    let resolved = (!libraries.is_empty()).then(|| real(&path));
                    match resolved
                        .filter(|it| libraries.iter().any(|folder| it.starts_with(folder)))
                    {
                        Some(of_library) => headers.push((of_library, true)),
                        None => headers.push((path, false)),
                    }
                }
                Origin::Scaffold => {}
            }
        }
        let own = headers.iter().filter(|(_, is_users)| *is_users);
        let on_disk = Vec::from_iter(own.map(|(path, _)| path.clone()));
        dependencies.add(headers, self.started);
        let files = &self.request.unit.files;
        let folders = self.request.search_folders().into_iter().map(|(_, folder)| folder);
        let paths = files.iter().map(|file| &file.path).chain(&on_disk);
        let beside = paths.filter_map(|path| Some(path.parent()?.to_owned()));
        let folders: BTreeSet<PathBuf> = folders.chain(beside).collect();
        let read = Vec::from_iter(on_disk.iter().filter_map(|it| std::fs::read_to_string(it).ok()));
        let texts = files.iter().map(|file| &*file.text).chain(read.iter().map(String::as_str));
        let probed = texts.flat_map(|text| text.split("__has_include").skip(1));
        let probed = probed.filter_map(|rest| rest.split(['<', '>', '"']).nth(1)).map(Path::new);
        // A new file can hide one of the unit's headers too.
        let headers = files[1..].iter().filter(|file| !file.generated).map(|file| &*file.path);
        let names = probed.chain(headers).flatten().map(|name| name.to_string_lossy().into_owned());
        dependencies.watch(folders.into_iter().collect(), names.collect());
        Ok(of_unit)
    }

    fn find_origin(&self, named: &Path) -> Origin {
        let absolute = self.job_folder.join(named);
        let tidied = tidy(&absolute);
        let is_system = |path: &Path| self.system_folders.iter().any(|it| path.starts_with(it));
        if let Some(&index) = self.indexes.get(&tidied) {
            return Origin::Unit(index);
        } else if tidied.file_name().is_some_and(|name| name == super::hipcc::PREAMBLE) {
            return Origin::Scaffold;
        } else if is_system(&tidied) {
            return Origin::System(absolute);
        }
        let path = real(&absolute);
        let mirrored = path.strip_prefix(self.job_folder.join(MIRROR)).ok();
        let path = mirrored.map(|rest| Path::new("/").join(rest)).unwrap_or(path);
        match self.indexes.get(&path) {
            Some(&index) => Origin::Unit(index),
            None if path.starts_with(self.job_folder) => Origin::Scaffold,
            None if is_system(&path) || !path.exists() => Origin::System(path),
            None => Origin::User(path.into()),
        }
    }
}

/// The path without `.` and `..`.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = tidied.pop(),
            other => tidied.push(other),
        }
    }
    tidied
}

/// The path with its links resolved, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => tidy(path),
    })
}
