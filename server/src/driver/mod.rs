//! The one way from a file of a project to what the compilers make of it. The editor, `cuhip asm`
//! and `cuhip check --compile` all go through it, so they agree on the targets, the flags, the port
//! and the file through which a header is compiled.
//!
//! Everything here blocks: call it from a thread that may wait.

mod comparison;
mod flags;
mod omissions;
mod verdicts;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) use comparison::{Comparison, Decision};
pub(crate) use omissions::Omissions;
pub(crate) use verdicts::Verdicts;

use crate::diagnostic::{self, Diagnostic};
use crate::listing::{Kernel, Listing, Target};
use crate::port::InMemory;
use crate::project::{Project, is_generated};
use crate::repair::{Repairs, Trial, Trials};
use crate::syntax::{FileKind, Source};
use crate::toolchain::{
    self, Cancel, CompileError, Dependencies, First, Flags, Language, Made, Request, Toolchains,
};
use crate::unit::{Unit, Vendor};

const VENDORS: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

/// How many of the files that include a header are tried.
const MOST_INCLUDERS: usize = 3;

/// Compiles one file, as its project has it. Make a new one when the project has changed.
pub(crate) struct Driver {
    project: Arc<Project>,
    toolchains: Arc<Toolchains>,
    path: PathBuf,
    /// In the order in which they are tried. There is at least one.
    main_files: Vec<MainFile>,
}

/// A file to hand to the compilers: the driver's own, or one that includes it.
struct MainFile {
    path: PathBuf,
    /// For NVIDIA and for AMD.
    flags: [Flags; 2],
    /// The headers that it gets with no include that cuhip can follow.
    more_headers: Vec<PathBuf>,
    /// Each is ported when it is first needed.
    units: [OnceLock<Unit>; 2],
}

pub(crate) struct Output {
    /// That of the whole translation unit.
    pub listing: Listing,
    /// What the compiler read from the disk.
    pub read: Arc<Dependencies>,
    /// The file through which a header was compiled.
    pub includer: Option<PathBuf>,
    /// Why a header was compiled alone although a file includes it.
    pub includer_failure: Option<Box<Failure>>,
    /// What hipcc needed besides the rules' fixes.
    pub repairs: Repairs,
    /// Only [`Driver::salvage`] leaves anything out.
    pub omissions: Option<Omissions>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Failure {
    pub error: CompileError,
    /// The errors of a [`CompileError::Rejected`] in full.
    pub diagnostics: Vec<Diagnostic>,
    /// What has mended other errors than these.
    pub repairs: Repairs,
    /// The file through which a header was compiled.
    pub includer: Option<PathBuf>,
}

pub(crate) type Outcome = Result<Output, Box<Failure>>;

impl Driver {
    /// A header goes through a file that includes it, since only that instantiates its templates
    /// and supplies what it takes for granted. The `preferred` files come first among those.
    pub fn new(
        project: Arc<Project>,
        toolchains: Arc<Toolchains>,
        path: &Path,
        preferred: &[PathBuf],
    ) -> Driver {
        let may_be_included = FileKind::of(path).is_none_or(FileKind::is_header);
        let mut paths = if may_be_included { project.includers(path) } else { Vec::new() };
        paths.sort_by_key(|includer| !preferred.contains(includer));
        paths.truncate(MOST_INCLUDERS);
        // Where one includer fails the others often do, and the header alone is the quickest.
        paths.insert(paths.len().min(1), path.to_owned());
        let main_file = |path: PathBuf| {
            let flags = VENDORS.map(|vendor| project.flags_for(&path, vendor));
            let forced = flags.iter().flat_map(Flags::forced_includes);
            let own = forced.filter(|it| it.starts_with(project.root()) && !is_generated(it));
            let more_headers = own.cloned().collect();
            MainFile { path, flags, more_headers, units: Default::default() }
        };
        let main_files = paths.into_iter().map(main_file).collect();
        Driver { project, toolchains, path: path.to_owned(), main_files }
    }

    /// Has the compilers read these headers as the project has them, and not from the disk.
    pub fn with_headers_of_project(mut self, headers: &[PathBuf]) -> Driver {
        self.main_files.iter_mut().for_each(|main| main.more_headers.extend_from_slice(headers));
        self
    }

    /// Those of the project's settings, each once. With no such setting they are the defaults, for
    /// which the compilers may run.
    pub fn targets(&self, cancel: &Cancel) -> Vec<Target> {
        let Some(mut targets) = self.project.config().targets.clone() else {
            return self.default_targets(cancel);
        };
        let mut seen = rustc_hash::FxHashSet::default();
        targets.retain(|target| seen.insert(target.clone()));
        targets
    }

    /// One vendor's targets, which are the defaults if the settings name only the other's.
    pub fn targets_of(&self, vendor: Vendor, cancel: &Cancel) -> Vec<Target> {
        let of_vendor = |mut targets: Vec<Target>| {
            targets.retain(|target| target.vendor() == vendor);
            targets
        };
        Some(of_vendor(self.targets(cancel)))
            .filter(|targets| !targets.is_empty())
            .unwrap_or_else(|| of_vendor(self.default_targets(cancel)))
    }

    /// For plain `sm_90`, nvcc compiles the instructions of `sm_90a` to traps, with no error.
    fn default_targets(&self, cancel: &Cancel) -> Vec<Target> {
        let of = |vendor| self.toolchains.default_targets_of(vendor, self.flags(vendor), cancel);
        let mut targets = VENDORS.map(of).concat();
        for target in targets.iter_mut().filter(|target| target.sm() >= Some(90)) {
            let Some(sm) = target.sm().filter(|sm| target.name().ends_with(&sm.to_string())) else {
                continue;
            };
            let test = format!("__CUDA_ARCH_FEAT_SM{sm}_ALL");
            let needs_it = |source: &Source| {
                source.mentions(&test) || sm == 90 && source.text().contains("wgmma.")
            };
            if self.project.reaches(&self.main_files[0].path, self.flags(Vendor::Nvidia), needs_it)
            {
                *target = format!("{target}a").parse().unwrap_or(target.clone());
            }
        }
        targets
    }

    /// The flags of the file that is tried first.
    pub fn flags(&self, vendor: Vendor) -> &Flags {
        self.main_files[0].flags(vendor)
    }

    /// Whether it is a header that no file includes, and so may fail for no fault of its own.
    pub fn is_lone_header(&self) -> bool {
        self.main_files.len() == 1 && FileKind::of(&self.path).is_some_and(FileKind::is_header)
    }

    /// The files that an outcome may come from, as far as they are known without a compiler.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut all = Vec::new();
        for main in &self.main_files {
            let sources = [&main.path].into_iter().chain(&main.more_headers);
            all.extend(sources.flat_map(|path| self.with_headers(path)));
            all.extend(main.flags.iter().flat_map(Flags::sources).cloned());
            all.extend(self.project.flag_files(&main.path));
        }
        all
    }

    /// The file and the project's headers that it reaches. What else a listing or an error names
    /// belongs to an includer.
    pub fn own_files(&self) -> Vec<PathBuf> {
        self.with_headers(&self.path)
    }

    /// `instantiate` names kernel templates to instantiate besides those that the code does. `early`
    /// gets a [`Listing::partial`] as soon as the resources are known, where the rest takes longer.
    pub fn compile(
        &self,
        target: &Target,
        instantiate: &[String],
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Outcome {
        self.compile_one_first(target, instantiate, None, cancel, early)
    }

    /// The same, but `early` may first get one kernel with its instructions, compiled alone. A caller
    /// that wants no more than that can cancel then.
    pub fn compile_one_first(
        &self,
        target: &Target,
        instantiate: &[String],
        first: First,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Outcome {
        self.first_with_code(target, instantiate, |request| {
            self.toolchains.compile_in_full(request, first, cancel, &mut |partial| {
                if self.has_code(&partial) {
                    early(partial);
                }
            })
        })
    }

    /// As [`Driver::compile`], but the listing may be partial, which saves the disassembler's time.
    pub fn compile_for_resources(&self, target: &Target, instantiate: &[String]) -> Outcome {
        self.first_with_code(target, instantiate, |request| {
            let (cancel, mut resources) = (Cancel::default(), None);
            let whole = self.toolchains.compile_in_full(request, None, &cancel, &mut |listing| {
                resources = Some(Made { listing, read: Arc::default() });
                cancel.cancel();
            });
            resources.map_or(whole, Ok)
        })
    }

    /// What [`Driver::compile`] would give, if that is known without running a program.
    pub fn cached(&self, target: &Target, instantiate: &[String]) -> Option<Outcome> {
        if let Err(missing) = self.toolchains.compiler(target.vendor()) {
            return Some(Err(CompileError::from(missing.clone()).into()));
        }
        let from_cache = |request: Request| {
            Ok(self.toolchains.cached_in_full(request).ok_or(CompileError::Cancelled)?)
        };
        self.first_with_code(target, instantiate, from_cache).ok().map(Ok)
    }

    /// What the two compilers see of the file that is tried first, for the first of each one's targets.
    pub fn comparison(&self, cancel: &Cancel) -> Option<Comparison> {
        let main = &self.main_files[0];
        self.compare(main.unit(&self.project, Vendor::Amd), Language::Hip, cancel)
    }

    fn compare(&self, for_amd: &Unit, language: Language, cancel: &Cancel) -> Option<Comparison> {
        self.toolchains.compiler(Vendor::Nvidia).ok()?;
        let main = self.main_files.iter().find(|main| main.path == for_amd.main().path)?;
        let [nvidia, amd] = VENDORS.map(|it| self.targets_of(it, cancel));
        let requests = [
            main.request(main.unit(&self.project, Vendor::Nvidia), nvidia.first()?, &[]),
            main.request(for_amd, amd.first()?, &[]),
        ];
        Comparison::new(&self.toolchains, requests, language, cancel)
    }

    /// Tries the main files until one gives code for the file, or an error in it. With neither, the
    /// first success counts, and else the first failure.
    fn first_with_code(
        &self,
        target: &Target,
        instantiate: &[String],
        mut compile: impl FnMut(Request) -> Result<Made, toolchain::Failure>,
    ) -> Outcome {
        let (mut success, mut first_failure) = (None::<Output>, None::<Box<Failure>>);
        for main in &self.main_files {
            let includer = (main.path != self.path).then(|| main.path.clone());
            match main.compile_with_repairs(&self.project, target, instantiate, &mut compile) {
                Ok((Made { listing, read }, repairs)) => {
                    let has_code = self.has_code(&listing);
                    let includer_failure = first_failure.take_if(|_| includer.is_none());
                    let output = Output {
                        listing,
                        read,
                        includer,
                        includer_failure,
                        repairs,
                        omissions: None,
                    };
                    if has_code {
                        return Ok(output);
                    }
                    success.get_or_insert(output);
                }
                Err(mut failure) => {
                    let is_in_file = failure.diagnostics.iter().any(|it| it.is_in(&self.path));
                    failure.includer = includer;
                    // The header alone may lack what its includer supplies, so that says little.
                    let is_own_fault = is_in_file && failure.includer.is_some();
                    match failure.error {
                        CompileError::Rejected(_) if !is_own_fault => {}
                        _ => return Err(failure),
                    }
                    first_failure.get_or_insert(failure);
                }
            }
        }
        success.ok_or_else(|| first_failure.expect("a main file has succeeded or failed"))
    }

    /// Whether the listing has one of the file's kernels, or the file has none to give.
    fn has_code(&self, listing: &Listing) -> bool {
        let is_own =
            |kernel: &Kernel| kernel.definition.as_ref().is_some_and(|at| *at.file == *self.path);
        self.main_files.len() == 1
            || listing.kernels.iter().any(is_own)
            || self
                .project
                .source(&self.path)
                .is_none_or(|source| source.kernels().iter().all(|kernel| kernel.body.is_none()))
    }

    fn with_headers(&self, path: &Path) -> Vec<PathBuf> {
        let headers = self.project.file(path).map(|file| self.project.headers(&file));
        let headers = headers.iter().flatten().map(|header| header.path.clone());
        [path.to_owned()].into_iter().chain(headers).collect()
    }
}

impl MainFile {
    /// Compiles until no repair is left to try. nvcc's errors get none.
    fn compile_with_repairs(
        &self,
        project: &Project,
        target: &Target,
        instantiate: &[String],
        compile: &mut impl FnMut(Request) -> Result<Made, toolchain::Failure>,
    ) -> Result<(Made, Repairs), Box<Failure>> {
        let mut trials = Trials::default();
        let mut unit = Cow::Borrowed(self.unit(project, target.vendor()));
        loop {
            let request = self.request(&unit, target, instantiate);
            let mut failure = match compile(request) {
                Ok(made) => return Ok((made, trials.into_repairs())),
                Err(failure) => Failure::of(project, request, &failure),
            };
            let trial = Trial { files: &paths_of(&unit), errors: &failure.diagnostics };
            let may_mend = target.vendor() == Vendor::Amd && !trial.errors.is_empty();
            if !may_mend || trials.advance(project, &[trial]).is_empty() {
                failure.repairs = trials.into_repairs();
                return Err(failure);
            }
            unit = Cow::Owned(self.port(project, Vendor::Amd, trials.repairs()));
        }
    }

    fn request<'a>(
        &'a self,
        unit: &'a Unit,
        target: &'a Target,
        instantiate: &'a [String],
    ) -> Request<'a> {
        Request { unit, target, flags: self.flags(target.vendor()), instantiate }
    }

    fn flags(&self, vendor: Vendor) -> &Flags {
        &self.flags[vendor as usize]
    }

    fn unit(&self, project: &Project, vendor: Vendor) -> &Unit {
        self.units[vendor as usize].get_or_init(|| self.port(project, vendor, &Repairs::default()))
    }

    fn port(&self, project: &Project, vendor: Vendor, repairs: &Repairs) -> Unit {
        InMemory::for_code(project, vendor, repairs).unit_with(&self.path, &self.more_headers)
    }
}

/// The main file first, then the user's headers.
fn paths_of(unit: &Unit) -> Vec<PathBuf> {
    unit.files.iter().filter(|file| !file.generated).map(|file| file.path.clone()).collect()
}

impl Failure {
    fn of(project: &Project, request: Request, failure: &toolchain::Failure) -> Box<Failure> {
        let mut own = Box::<Failure>::from(failure.to_error(request));
        own.diagnostics = diagnostic::in_users_text(project, request.unit, failure.errors());
        own
    }
}

impl From<CompileError> for Box<Failure> {
    fn from(error: CompileError) -> Box<Failure> {
        let (diagnostics, repairs) = Default::default();
        Box::new(Failure { error, diagnostics, repairs, includer: None })
    }
}
