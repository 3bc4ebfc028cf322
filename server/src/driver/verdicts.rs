//! Whether the port of many files builds, and the repairs that it takes.
//!
//! The files are compiled in rounds. A round's errors lead to repairs, and the next round compiles
//! only the files that those reach. So an error in a shared header is mended once, the result does
//! not depend on the order of the compiles, and each verdict is one on the final text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Comparison, Driver, Failure, MOST_INCLUDERS, paths_of};
use crate::port::{FileChange, FilePort, InMemory, Options, Plan, Purpose};
use crate::project::{Form, Project};
use crate::repair::{Repairs, Trial, Trials, undefined_symbol};
use crate::semantic::File;
use crate::syntax::{Dialect, FileKind, Source};
use crate::toolchain::{self, Cancel, CompileError, Language, Request, Toolchains};
use crate::unit::Vendor;

#[derive(Default)]
pub(crate) struct Verdicts {
    pub repairs: Repairs,
    /// For each file that was handed to hipcc.
    pub files: BTreeMap<PathBuf, Verdict>,
}

pub(crate) struct Verdict {
    /// The file, then the project's headers that it reaches.
    pub files: Vec<PathBuf>,
    /// Whether it is a header that no file includes, and so may fail for no fault of its own.
    pub is_lone_header: bool,
    pub failure: Option<Box<Failure>>,
    /// It takes nvcc too.
    pub comparison: Option<Comparison>,
}

struct Build<'a> {
    project: &'a Arc<Project>,
    toolchains: &'a Arc<Toolchains>,
    options: Options,
    generated: Vec<FileChange>,
    cancel: &'a Cancel,
}

impl Verdicts {
    /// Compiles those of `paths` that have to do with the GPU. `progress` is told how many compiles
    /// are done, and how many are known to be needed.
    pub fn new(
        project: &Arc<Project>,
        toolchains: &Arc<Toolchains>,
        paths: &[PathBuf],
        options: &Options,
        cancel: &Cancel,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Verdicts {
        let generated = generated_headers(project, paths, options);
        let build = Build { project, toolchains, options: *options, generated, cancel };
        let done = AtomicUsize::new(0);
        let round = |mains: Vec<PathBuf>, repairs: &Repairs, is_last: bool| {
            let total = done.load(Ordering::Relaxed) + mains.len();
            let each = |main: PathBuf| {
                let verdict = build.verdict(&main, repairs, is_last);
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                (main, verdict)
            };
            Vec::from_par_iter(mains.into_par_iter().with_max_len(1).map(each))
        };

        let (mut trials, mut files) = (Trials::default(), BTreeMap::new());
        let mut due = main_files(project, paths);
        while !due.is_empty() {
            let compiled = round(due, trials.repairs(), false);
            let all = Vec::from_iter(compiled.iter().filter_map(|(_, verdict)| verdict.trial()));
            let changed = trials.advance(project, &all);
            files.extend(compiled);
            let is_due = |verdict: &Verdict| verdict.files.iter().any(|it| changed.contains(it));
            due = files.iter().filter(|(_, it)| is_due(it)).map(|(it, _)| it.clone()).collect();
        }
        // A single source is mended in its rewritten form, as an error under one of the port's
        // guards has no place in the user's text.
        let is_single =
            |main: &&PathBuf| matches!(Form::of(project, main, options), Form::Single(_));
        let passed = files.iter().filter(|(_, it)| it.failure.is_none()).map(|(main, _)| main);
        let single_sources = passed.filter(is_single).cloned().collect();
        files.extend(round(single_sources, trials.repairs(), true));
        Verdicts { repairs: trials.into_repairs(), files }
    }

    /// The failures that are the port's: hipcc refused a file that a build compiles.
    pub fn rejections(&self) -> impl Iterator<Item = (&Path, &Failure)> {
        let counted = self.files.iter().filter(|(_, it)| !it.is_lone_header && it.is_rejected());
        counted.filter_map(|(path, verdict)| Some((&**path, verdict.failure.as_deref()?)))
    }

    /// The files on which hipcc gave no verdict, as when it crashed, each with the cause.
    pub fn accidents(&self) -> impl Iterator<Item = (&Path, &CompileError)> {
        let others = self.files.iter().filter(|(_, verdict)| !verdict.is_rejected());
        others.filter_map(|(path, verdict)| Some((&**path, &verdict.failure.as_ref()?.error)))
    }

    /// For each file whose fate is known, whether it builds. A header does if a file that includes
    /// it does, and hipcc found no error in it for another.
    pub fn by_file(&self) -> BTreeMap<&Path, bool> {
        let passed = self.files.values().filter(|verdict| verdict.failure.is_none());
        let mut all: BTreeMap<&Path, bool> =
            passed.flat_map(|verdict| &verdict.files).map(|path| (&**path, true)).collect();
        for (_, failure) in self.rejections() {
            let places = failure.diagnostics.iter().filter_map(|it| it.location.as_ref());
            places.for_each(|place| _ = all.remove(&*place.path));
        }
        all.extend(self.rejections().map(|(main, _)| (main, false)));
        all
    }
}

impl Verdict {
    fn is_rejected(&self) -> bool {
        self.failure.as_ref().is_some_and(|it| matches!(it.error, CompileError::Rejected(_)))
    }

    /// `None` if hipcc said nothing about the code.
    fn trial(&self) -> Option<Trial<'_>> {
        let errors = self.failure.as_ref().map_or(&[][..], |failure| &failure.diagnostics);
        (self.failure.is_none() || self.is_rejected())
            .then_some(Trial { files: &self.files, errors })
    }
}

impl Build<'_> {
    /// Only `is_last` compiles a single source through its generated headers.
    fn verdict(&self, main: &Path, repairs: &Repairs, is_last: bool) -> Verdict {
        let Build { project, toolchains, options, cancel, .. } = *self;
        let is_lone_header = FileKind::of(main).is_none_or(FileKind::is_header);
        let language = project.source(main).map_or(Language::Hip, |it| language_of(main, &it));
        let purpose = match Form::of(project, main, &options) {
            Form::Single(_) if is_last => Purpose::Verdict,
            Form::Rewritten if !is_lone_header => Purpose::Verdict,
            _ => Purpose::Code,
        };
        let unit =
            InMemory { project, options, repairs, purpose, generated: &self.generated }.unit(main);
        let flags = &project.flags_for(main, Vendor::Amd);
        let driver = Driver::new(project.clone(), toolchains.clone(), main, &[]);
        let targets = driver.targets_of(Vendor::Amd, cancel);
        let failure = targets.iter().find_map(|target| {
            let request = Request { unit: &unit, target, flags, instantiate: &[] };
            let mut failure = toolchains.verdict(request, language, cancel).err()?;
            if let toolchain::Failure::Rejected { errors, .. } = &mut failure {
                errors.retain(|error| !self.is_linked_later(main, &error.text));
                errors.first()?;
            }
            Some(Failure::of(project, request, &failure))
        });
        let comparison =
            (!is_lone_header).then(|| driver.compare(&unit, language, cancel)).flatten();
        Verdict { files: paths_of(&unit), is_lone_header, failure, comparison }
    }

    /// Whether the error is only that a device function or variable is in another of the project's
    /// files. nvcc needed separate compilation for that too, whether or not the flags show it.
    fn is_linked_later(&self, main: &Path, error: &str) -> bool {
        let Some(name) = undefined_symbol(error) else { return false };
        let is_in = |path: &PathBuf| {
            path != main
                && FileKind::of(path).is_some_and(|kind| !kind.is_header())
                && self.project.source(path).is_some_and(|source| source.mentions(name))
        };
        self.project.flags(main).is_relocatable() || self.project.source_paths().iter().any(is_in)
    }
}

/// The files that a build compiles, and the headers that none of them includes.
fn main_files(project: &Project, paths: &[PathBuf]) -> Vec<PathBuf> {
    let named = FxHashSet::from_iter(paths);
    let mains_of = |path: &PathBuf| -> Option<Vec<PathBuf>> {
        let (kind, file) = (FileKind::of(path)?, project.file(path)?);
        let is_for_gpu = |file: &File| {
            file.source.dialect() != Dialect::Plain
                || !matches!(file.kind(), Some(FileKind::Source | FileKind::Header))
        };
        let reaches_gpu = || project.headers(&file).iter().any(|header| is_for_gpu(header));
        (is_for_gpu(&file) || !kind.is_header() && reaches_gpu()).then_some(())?;
        let includers = project.includers(path);
        // A source that another includes is only a part of it, unless it is a program too.
        let is_program = !kind.is_header() && file.source.functions_named("main").next().is_some();
        Some(match includers.first() {
            Some(_) if !is_program && includers.iter().any(|it| named.contains(it)) => Vec::new(),
            Some(_) if kind.is_header() => includers.into_iter().take(MOST_INCLUDERS).collect(),
            _ => vec![path.clone()],
        })
    };
    let mains = BTreeSet::from_par_iter(paths.par_iter().filter_map(mains_of).flatten());
    mains.into_iter().collect()
}

/// A file with a kernel or a launch goes to the GPU's compiler, whatever its name.
fn language_of(path: &Path, source: &Source) -> Language {
    let has_device_code = !source.launches().is_empty()
        || source.occurrences("__global__").any(|mark| !mark.in_directive());
    match FileKind::of(path) {
        Some(FileKind::Source) if !has_device_code => match path.extension() {
            Some(extension) if extension == "c" => Language::C,
            _ => Language::Cxx,
        },
        _ => Language::Hip,
    }
}

/// Repairs add nothing to these, so those of the plain port serve every round.
fn generated_headers(project: &Project, paths: &[PathBuf], options: &Options) -> Vec<FileChange> {
    let port = |path: &PathBuf| {
        let source = FileKind::of(path).and_then(|_| project.source(path))?;
        FilePort::new(project, path, &source, options).ok()
    };
    let mut plan = Plan::default();
    // The port itself reports what stands in the way of a header.
    _ = plan.add(project, paths.par_iter().filter_map(port).collect());
    plan.changes.retain(FileChange::is_generated);
    plan.changes
}
