//! Finds nvcc and hipcc, and runs them safely on text that may not be on the disk.
//!
//! Everything here blocks: call it from a thread that may wait.

mod advice;
mod cache;
mod compiler;
mod dependencies;
mod diagnostic;
mod disassemblers;
mod discover;
mod environment;
mod error;
mod files;
mod flags;
mod hip_headers;
mod hipcc;
mod inputs;
pub(crate) mod install;
mod job;
mod messages;
mod nvcc;
mod plan;
mod platform;
mod preprocess;
mod remarks;
mod request;
mod respacing;
mod results;
mod scratch;
mod stamp;
mod targets;
mod turns;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use cache::{Cache, cache_dir};
pub use compiler::{Compiler, Version};
pub(crate) use dependencies::Dependencies;
pub(crate) use diagnostic::{Diagnostic, Failure, FixIt, Position};
pub use error::{CompileError, Message, Missing, Rejection};
pub(crate) use files::{real, tidy};
pub use flags::Flags;
pub use hip_headers::hip_target;
pub(crate) use hip_headers::hip_target_and_failure;
pub(crate) use hipcc::verdict::Language;
pub(crate) use preprocess::ANSWER_MARK;
pub use request::Request;
pub(crate) use scratch::Scratch;
pub(crate) use stamp::{Stamp, StampedPath};
pub use targets::local_gpus;

use self::job::Job;
use self::plan::Plan;
use self::turns::Turns;
use crate::listing::{Kernel, Listing, Target};
use crate::unit::{Unit, Vendor};

/// The compilers that the user named. They never come from a repository's files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CompilerPaths {
    pub nvcc: Option<PathBuf>,
    pub hipcc: Option<PathBuf>,
}

/// How compiles are bounded and kept. The default comes from the environment.
#[derive(Debug, Clone)]
pub struct Options {
    pub cache_dir: Option<PathBuf>,
    pub cache_bytes: u64,
    pub timeout: Duration,
    /// Whether a file's first compile should already prepare for quick ones after it.
    pub expects_edits: bool,
}

/// The compilers of this machine, and the cache of what they made. Share one between threads.
#[derive(Debug)]
pub struct Toolchains {
    nvcc: Result<Compiler, Missing>,
    hipcc: Result<Compiler, Missing>,
    cache: Arc<Cache>,
    options: Options,
    turns: Turns,
}

/// Stops a compile from another thread. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// Chooses the kernel to compile before the rest of its file. It sees only the kernel's names.
pub(crate) type First<'a> = Option<&'a dyn Fn(&Kernel) -> bool>;

/// Takes a partial listing, and what its compile has read.
type Early<'a> = &'a mut dyn FnMut(Listing, &Dependencies);

/// A listing, and what its compile read from the disk.
pub(crate) struct Made {
    pub listing: Listing,
    pub read: Arc<Dependencies>,
}

/// A request with all that running it takes.
#[derive(Clone, Copy)]
struct Compilation<'a> {
    request: Request<'a>,
    first: First<'a>,
    compiler: &'a Compiler,
    plan: &'a Plan,
    job: &'a Job<'a>,
    cache: &'a Cache,
    turns: &'a Turns,
    timeout: Duration,
    expects_edits: bool,
}

impl Toolchains {
    /// Looks for the compilers. It runs no program, and so is quick.
    pub fn discover(paths: &CompilerPaths) -> Toolchains {
        Toolchains::with_options(paths, Options::default())
    }

    pub fn with_options(paths: &CompilerPaths, options: Options) -> Toolchains {
        let cache = Arc::new(Cache::new(options.cache_dir.as_deref(), options.cache_bytes));
        let find = |vendor, given: &Option<PathBuf>| {
            let found = discover::find(vendor, given.as_deref())?;
            Ok(Compiler::new(vendor, found, cache.clone(), options.timeout))
        };
        let (nvcc, hipcc) = (find(Vendor::Nvidia, &paths.nvcc), find(Vendor::Amd, &paths.hipcc));
        Toolchains { nvcc, hipcc, cache, options, turns: Turns::default() }
    }

    pub fn compiler(&self, vendor: Vendor) -> Result<&Compiler, &Missing> {
        match vendor {
            Vendor::Nvidia => self.nvcc.as_ref(),
            Vendor::Amd => self.hipcc.as_ref(),
        }
    }

    /// A new search's result, if a compiler has been removed and that search finds another.
    pub(crate) fn successor(&self, paths: &CompilerPaths) -> Option<Toolchains> {
        let is_gone = |&vendor: &Vendor| self.compiler(vendor).is_ok_and(Compiler::is_gone);
        let mut gone = [Vendor::Nvidia, Vendor::Amd].into_iter().filter(is_gone).peekable();
        gone.peek()?;
        let found = Toolchains::with_options(paths, self.options.clone());
        gone.any(|vendor| found.compiler(vendor).is_ok()).then_some(found)
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// One or two targets for each vendor, even one whose compiler is missing: those of the
    /// project's flags, else the local GPU's, else a common one. It may run the compilers.
    pub fn default_targets(&self, flags: &Flags, cancel: &Cancel) -> Vec<Target> {
        [Vendor::Nvidia, Vendor::Amd].map(|it| self.default_targets_of(it, flags, cancel)).concat()
    }

    pub(crate) fn default_targets_of(
        &self,
        vendor: Vendor,
        flags: &Flags,
        cancel: &Cancel,
    ) -> Vec<Target> {
        let unit = Unit { files: Vec::new(), include_dirs: Vec::new() };
        let is_supported = |target: &Target| {
            let request = Request { unit: &unit, target, flags, instantiate: &[] };
            !matches!(self.plan(request, cancel), Err(CompileError::Failed(_)))
        };
        targets::choose(vendor, flags.targets(), local_gpus(), &is_supported)
    }

    /// The listing that [`Toolchains::compile`] would give, if that takes no program at all.
    pub fn cached(&self, request: Request) -> Option<Listing> {
        Some(self.cached_in_full(request)?.listing)
    }

    pub(crate) fn cached_in_full(&self, request: Request) -> Option<Made> {
        let (_, plan) = self.plan(request, &Cancel(Arc::new(true.into()))).ok()?;
        results::find(&self.cache, request, &plan).map(|found| Made::new(request, found))
    }

    /// Compiles, or answers from the cache. `early` gets a [`Listing::partial`] as soon as the
    /// resources are known, where the instructions take longer.
    pub fn compile(
        &self,
        request: Request,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Result<Listing, CompileError> {
        let made = self.compile_in_full(request, None, cancel, early);
        made.map(|made| made.listing).map_err(|failure| failure.to_error(request))
    }

    /// The same, with the notes and fix-its of each error. If the `first` kernel can be compiled
    /// alone, `early` also gets a partial listing of just that kernel, with its instructions.
    pub(crate) fn compile_in_full(
        &self,
        request: Request,
        first: First,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Result<Made, Failure> {
        self.compile_as_given(request, first, cancel, early).or_else(|failure| {
            let flags = &nvcc::mended_flags(request.flags, &failure).ok_or(failure)?;
            self.compile_as_given(Request { flags, ..request }, first, cancel, early)
        })
    }

    fn compile_as_given(
        &self,
        request: Request,
        first: First,
        cancel: &Cancel,
        early: &mut dyn FnMut(Listing),
    ) -> Result<Made, Failure> {
        let (compiler, plan) = self.plan(request, cancel)?;
        let _turn = self.turns.wait_for(&results::entry_key(request, &plan), cancel)?;
        if let Some(found) = results::find(&self.cache, request, &plan) {
            return Ok(Made::new(request, found));
        }
        let early = &mut |partial, read: &Dependencies| {
            let dependencies = read.users_files();
            early(request.present(Listing { partial: true, dependencies, ..partial }));
        };
        let (listing, read) = self.run(request, compiler, &plan, cancel, |compilation| {
            let compilation = &Compilation { first, ..*compilation };
            match request.target.vendor() {
                Vendor::Nvidia => nvcc::compile(compilation, early),
                Vendor::Amd => hipcc::compile(compilation, early),
            }
        })?;
        results::keep(&self.cache, request, &plan, &listing, read.clone());
        Ok(Made::new(request, (listing, read)))
    }

    /// Whether the code compiles, its host code included.
    pub fn check(&self, request: Request, cancel: &Cancel) -> Result<(), CompileError> {
        let verdict = match request.target.vendor() {
            Vendor::Nvidia => self.compile_in_full(request, None, cancel, &mut drop).map(drop),
            Vendor::Amd => self.verdict(request, Language::Hip, cancel),
        };
        verdict.map_err(|failure| failure.to_error(request))
    }

    /// Whether hipcc builds the code, with every error of every pass, each once.
    pub(crate) fn verdict(
        &self,
        request: Request,
        language: Language,
        cancel: &Cancel,
    ) -> Result<(), Failure> {
        let compiler = self.compiler(Vendor::Amd).map_err(Missing::clone)?;
        let (mut all, mut first_advice) = (Vec::<Diagnostic>::new(), None);
        for arguments in hipcc::verdict::passes(request, language, compiler, cancel)? {
            let plan = compiler.plan(&arguments, cancel)?;
            if results::has_passed(&self.cache, request, &plan) {
                continue;
            }
            let pass = |compilation: &Compilation| hipcc::verdict::run(compilation, &arguments);
            match self.run(request, compiler, &plan, cancel, pass) {
                Ok(dependencies) => results::note_pass(&self.cache, request, &plan, &dependencies),
                Err(Failure::Rejected { errors, advice }) => {
                    all.extend(errors);
                    first_advice = first_advice.or(advice);
                }
                Err(other) => return Err(other),
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        all.retain(|error| seen.insert((error.text.clone(), error.position.clone())));
        if all.is_empty() {
            Ok(())
        } else {
            Err(Failure::Rejected { errors: all, advice: first_advice })
        }
    }

    /// Runs one of a toolkit's programs as the compilers are run, and gives what it prints. The
    /// files are written to its working folder first.
    pub fn run_tool(
        &self,
        program: &Path,
        arguments: &[&str],
        files: &[(&str, &[u8])],
        cancel: &Cancel,
    ) -> Result<String, CompileError> {
        let job = Job::new(cancel, self.options.timeout)?;
        files.iter().try_for_each(|(name, content)| job.write(name, content))?;
        let output = job.run(program, arguments, &[])?;
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        match output.success {
            true => Ok(output.stdout),
            false => Err(messages::driver_failure(&name, &output.stderr)),
        }
    }

    fn plan(&self, request: Request, cancel: &Cancel) -> Result<(&Compiler, Plan), CompileError> {
        let compiler = self.compiler(request.target.vendor()).map_err(Missing::clone)?;
        let arguments = match request.target.vendor() {
            Vendor::Nvidia => nvcc::arguments(request),
            Vendor::Amd => hipcc::arguments(request, compiler, cancel)?,
        };
        Ok((compiler, compiler.plan(&arguments, cancel)?))
    }

    fn run<T>(
        &self,
        request: Request,
        compiler: &Compiler,
        plan: &Plan,
        cancel: &Cancel,
        work: impl FnOnce(&Compilation) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let Options { timeout, expects_edits, .. } = self.options;
        let (job, cache, turns) = (&Job::new(cancel, timeout)?, &*self.cache, &self.turns);
        work(&Compilation {
            request,
            first: None,
            compiler,
            plan,
            job,
            cache,
            turns,
            timeout,
            expects_edits,
        })
    }
}

impl Made {
    fn new(request: Request, (listing, read): (Listing, Dependencies)) -> Made {
        let listing = Listing { dependencies: read.users_files(), ..request.present(listing) };
        Made { listing, read: Arc::new(read) }
    }
}

impl Compilation<'_> {
    /// The kernel to compile alone, among those of the file.
    fn first_among<'a>(&self, mut symbols: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        let is_first = self.first?;
        symbols.find(|symbol| is_first(&Kernel::new(symbol, self.request.target.clone())))
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            cache_dir: cache_dir(),
            cache_bytes: environment::number("CUHIP_CACHE_MB").unwrap_or(1024) << 20,
            timeout: Duration::from_secs(
                environment::number("CUHIP_COMPILE_TIMEOUT").unwrap_or(300),
            ),
            expects_edits: true,
        }
    }
}

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
