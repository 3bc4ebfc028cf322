//! One installed compiler: its version, and the steps that its driver would run.
//!
//! Both drivers hand their arguments to a shell. So a driver is only ever given fixed names and
//! checked flags, and is asked once for its steps, which are then run one by one. A wrapper's
//! steps may exist only inside its container, so a wrapper is called whole with the same arguments.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Key};
use super::dependencies::Dependencies;
use super::job::{Job, Output};
use super::plan::Plan;
use super::stamp::Stamp;
use super::turns::Turns;
use super::{Cancel, CompileError, Missing, discover, environment, messages};
use crate::unit::Vendor;

/// How long a wrapper's answers are trusted. Nothing outside it shows when its compiler changes.
const WRAPPER_TRUST: Duration = Duration::from_secs(120);

/// An installed nvcc or hipcc.
#[derive(Debug)]
pub struct Compiler {
    vendor: Vendor,
    path: PathBuf,
    origin: String,
    is_wrapper: bool,
    cache: Arc<Cache>,
    timeout: Duration,
    answers: Mutex<FxHashMap<Key, Arc<Answer>>>,
    turns: Turns,
}

/// The version of CUDA or of HIP.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    pub patch: u32,
}

/// What the driver printed for a question that compiles nothing.
#[derive(Debug, Serialize, Deserialize)]
struct Answer {
    text: String,
    programs: Dependencies,
    asked: SystemTime,
}

impl Compiler {
    pub(super) fn new(
        vendor: Vendor,
        (path, origin): (PathBuf, String),
        cache: Arc<Cache>,
        timeout: Duration,
    ) -> Compiler {
        // nvcc finds its toolkit from the path that it was called by, and a link misleads it.
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_wrapper = is_wrapper(&real);
        let path = if vendor == Vendor::Nvidia && !is_wrapper { real } else { path };
        let (answers, turns) = Default::default();
        Compiler { vendor, path, origin, is_wrapper, cache, timeout, answers, turns }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How it was found, such as `PATH`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Whether it is a script that runs the compiler, perhaps in a container.
    pub fn is_wrapper(&self) -> bool {
        self.is_wrapper
    }

    /// It runs the compiler only if the cache does not know.
    pub fn version(&self) -> Option<Version> {
        self.ask_version(&Cancel::default()).ok()?
    }

    pub(super) fn ask_version(&self, cancel: &Cancel) -> Result<Option<Version>, CompileError> {
        let answer = self.version_answer(cancel)?;
        let marker = if self.vendor == Vendor::Nvidia { ", V" } else { "HIP version: " };
        Ok(answer.text.split_once(marker).and_then(|(_, rest)| {
            let mut numbers = rest.split(|c: char| !c.is_ascii_digit());
            let (major, minor) = (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
            Some(Version { major, minor, patch: numbers.next()?.parse().unwrap_or(0) })
        }))
    }

    /// One of the toolkit's other programs, such as `nvdisasm`.
    pub fn tool(&self, name: &str) -> Result<PathBuf, Missing> {
        self.tool_near(name, &Plan::default())
    }

    pub(super) fn tool_near(&self, name: &str, plan: &Plan) -> Result<PathBuf, Missing> {
        let behind_wrapper = plan.variable("_HERE_").map(|folder| Path::new(folder).join(name));
        let mut near = [self.path.with_file_name(name)].into_iter().chain(behind_wrapper);
        let found = near.find_map(|path| discover::program(&path));
        found.or_else(|| Some(discover::search(self.vendor, name)?.0)).ok_or_else(|| Missing {
            vendor: self.vendor,
            problem: format!("{name} was not found beside {}", self.path.display()),
            remedy: match self.vendor {
                Vendor::Nvidia => "install it with `cuhip toolchain install cuda`".to_owned(),
                Vendor::Amd => "install LLVM's tools".to_owned(),
            },
        })
    }

    /// Whether it has been removed since it was found, as by an upgrade.
    pub(super) fn is_gone(&self) -> bool {
        !self.path.exists()
    }

    pub(super) fn plan(&self, arguments: &[String], cancel: &Cancel) -> Result<Plan, CompileError> {
        let version = if self.is_wrapper { Some(self.version_answer(cancel)?) } else { None };
        let version = version.as_ref().map(|answer| &answer.text);
        let question = if self.vendor == Vendor::Nvidia { "--dryrun" } else { "-###" };
        let arguments = [&[question.to_owned()], arguments].concat();
        let answer = self.ask(&arguments, version.map(String::as_str), cancel)?;
        let mut plan = Plan::read(&answer.text);
        let stamps: Vec<_> = answer.programs.paths().map(Stamp::of).collect();
        plan.key = Key::of((self.identity(), version, arguments, stamps));
        plan.first_step = plan.steps.first().cloned().unwrap_or_default();
        if self.is_wrapper || plan.steps.iter().any(|step| !Path::new(&step[0]).is_file()) {
            plan.steps.clear();
        }
        Ok(plan)
    }

    pub(super) fn run_whole(
        &self,
        job: &Job,
        arguments: &[String],
    ) -> Result<Output, CompileError> {
        job.run(&self.path, arguments, &[])
    }

    fn version_answer(&self, cancel: &Cancel) -> Result<Arc<Answer>, CompileError> {
        // Without a target, hipcc looks for a GPU.
        let target = (self.vendor == Vendor::Amd).then(|| "--offload-arch=gfx900".to_owned());
        self.ask(&Vec::from_iter(target.into_iter().chain(["--version".to_owned()])), None, cancel)
    }

    /// An answer that is tied to a wrapper's version lasts as long as that version does.
    fn ask(
        &self,
        arguments: &[String],
        version: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Arc<Answer>, CompileError> {
        let key = Key::of(("answer", self.identity(), version, arguments));
        let holds = |answer: &Arc<Answer>| {
            let is_recent = answer.asked.elapsed().is_ok_and(|age| age < WRAPPER_TRUST);
            (!self.is_wrapper || version.is_some() || is_recent) && answer.programs.still_hold()
        };
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let known = || {
            let remembered = answers().get(&key).cloned().filter(holds);
            remembered.or_else(|| self.cache.get(&key).map(Arc::new).filter(holds))
        };
        // A driver that hangs is then running once, however many threads want its answer.
        let mut _turn = None;
        let mut answer = known();
        if answer.is_none() {
            _turn = Some(self.turns.wait_for(&key, cancel)?);
            answer = known();
        }
        let answer = match answer {
            Some(answer) => answer,
            None => {
                let answer = self.ask_driver(arguments, cancel)?;
                self.cache.put(&key, &answer);
                Arc::new(answer)
            }
        };
        answers().insert(key, answer.clone());
        Ok(answer)
    }

    fn ask_driver(&self, arguments: &[String], cancel: &Cancel) -> Result<Answer, CompileError> {
        if self.is_gone() {
            return Err(discover::vanished(self.vendor, &self.path).into());
        }
        let job = Job::new(cancel, self.timeout)?;
        for name in ["main.cu", "main.hip", "main.s", "flags.rsp", "forced.h"] {
            job.write(name, "")?;
        }
        let output = self.run_whole(&job, arguments)?;
        let text = output.stdout + &output.stderr;
        // With `-###`, clang reports a bad argument and still succeeds.
        if !output.success || text.lines().any(|line| line.contains(": error: ")) {
            return Err(messages::driver_failure(self.vendor.compiler_name(), &text));
        }
        let words = Plan::read(&text).steps.into_iter().flatten().map(PathBuf::from);
        let programs = words.filter(|path| path.is_file() && path.is_absolute());
        let programs = programs.filter(|path| !self.is_wrapper && !path.starts_with(job.folder()));
        Ok(Answer { programs: Dependencies::of_programs(programs), text, asked: SystemTime::now() })
    }

    fn identity(&self) -> Key {
        // These files hold the version, which can change while the driver stays the same.
        let beside = ["nvcc.profile", ".hipVersion", "../share/hip/version", "hipcc.pl"];
        let beside = beside.map(|name| Stamp::of(&self.path.with_file_name(name)));
        Key::of((&self.path, Stamp::of(&self.path), beside, environment::for_compilers()))
    }
}

/// The real drivers are programs or, for hipcc, Perl. A link to ccache has another name.
fn is_wrapper(real_path: &Path) -> bool {
    let mut start = [0; 64];
    let length = std::fs::File::open(real_path).and_then(|mut file| file.read(&mut start));
    let start = String::from_utf8_lossy(&start[..length.unwrap_or(0)]);
    let is_perl =
        start.starts_with("#!") && start.lines().next().is_some_and(|l| l.contains("perl"));
    let name = real_path.file_name().unwrap_or_default().to_string_lossy();
    let has_its_name = ["nvcc", "hipcc", "clang", "amd"].iter().any(|each| name.starts_with(each));
    !(has_its_name && (is_perl || start.starts_with("\x7fELF")))
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}
