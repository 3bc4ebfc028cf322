//! Compiling with the real nvcc and hipcc, through the library and through `cuhip asm`.

mod cache;
mod command;
mod faults;
mod gpus;
mod listings;
mod occupancy;
mod server_cache;
mod server_faults;
mod set_up;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use cuhip::listing::{Kernel, Listing, Target};
use cuhip::text::LineMap;
use cuhip::toolchain::{Cancel, CompileError, CompilerPaths, Flags, Options, Request, Toolchains};
use cuhip::unit::{Unit, UnitFile, Vendor};

use crate::support::{script, stderr, tool};

/// The compilers that [`each_rig`] can give a test.
#[derive(Debug, Clone, Copy)]
enum Driver {
    Nvcc12,
    Nvcc13,
    /// hipcc is directly installed, so cuhip runs its steps itself.
    Rocm7,
    Hip57,
    /// hipcc is behind a wrapper, which cuhip calls whole.
    WrappedRocm7,
    WrappedHip57,
}

/// Runs a test with each of these compilers and targets. This must be all that the test does: for
/// a directly installed hipcc, the test is started again inside that HIP's system.
fn each_rig(rigs: &[(Driver, &str)], test: impl Fn(Rig)) {
    const INSIDE: &str = "CUHIP_TEST_TARGET_INSIDE";
    if let Ok(target) = std::env::var(INSIDE) {
        let rig = Rig::with_compiler("/usr/bin/hipcc".into(), &target);
        assert!(!rig.toolchains.compiler(Vendor::Amd).unwrap().is_wrapper());
        return test(rig);
    }
    let inside = |variable, target| {
        let (thread, mut again) = (std::thread::current(), Command::new(tool(variable)));
        again.arg(std::env::current_exe().unwrap()).args(["--exact", thread.name().unwrap()]);
        let output = again.env(INSIDE, target).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}{}", stderr(&output));
    };
    for &(driver, target) in rigs {
        println!("{driver:?} for {target}");
        match driver {
            Driver::Nvcc12 => test(Rig::new("CUHIP_NVCC", target)),
            Driver::Nvcc13 => test(Rig::new("CUHIP_TEST_NVCC13", target)),
            Driver::Rocm7 => inside("CUHIP_TEST_IN_ROCM", target),
            Driver::Hip57 => inside("CUHIP_TEST_IN_HIP57", target),
            Driver::WrappedRocm7 => test(Rig::new("CUHIP_HIPCC", target)),
            Driver::WrappedHip57 => test(Rig::new("CUHIP_TEST_HIPCC57", target)),
        }
    }
}

/// One compiler and one target, with a project folder and a cache of their own.
struct Rig {
    scratch: tempfile::TempDir,
    project: PathBuf,
    compiler: PathBuf,
    target: Target,
    flags: Flags,
    toolchains: Toolchains,
}

impl Rig {
    /// The compiler is the one that a variable names.
    fn new(variable: &str, target: &str) -> Rig {
        Rig::with_compiler(tool(variable), target)
    }

    fn with_compiler(compiler: PathBuf, target: &str) -> Rig {
        let scratch = tempfile::tempdir().unwrap();
        let (project, target) = (scratch.path().join("project"), target.parse().unwrap());
        let toolchains = toolchains(&compiler, scratch.path(), Duration::from_secs(1200));
        Rig { scratch, project, compiler, target, flags: Flags::default(), toolchains }
    }

    /// As a second server would, it keeps nothing but the cache on the disk.
    fn restart(&mut self, timeout: Duration) {
        self.toolchains = toolchains(&self.compiler, self.scratch.path(), timeout);
    }

    fn add_flags(&mut self, flags: &[&str]) {
        self.flags.add(&flags.iter().map(|&flag| flag.into()).collect::<Vec<_>>(), &self.project);
    }

    fn save(&self, name: &str, text: &str) {
        let path = self.project.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Files that need not be on the disk. On AMD the first gets the runtime header, as in a port.
    fn unit(&self, files: &[(&str, &str)]) -> Unit {
        let file = |(index, &(name, text)): (usize, &(&str, &str))| {
            let include = cuhip::text::Edit::insert(0, "#include <hip/hip_runtime.h>\n");
            let edits = Vec::from_iter((index == 0 && self.is_amd()).then_some(include));
            UnitFile {
                path: self.project.join(name),
                text: cuhip::text::apply(text, &edits).into(),
                lines: LineMap::new(text, &edits),
                generated: false,
            }
        };
        Unit { files: files.iter().enumerate().map(file).collect(), include_dirs: Vec::new() }
    }

    fn request<'a>(&'a self, unit: &'a Unit) -> Request<'a> {
        Request { unit, target: &self.target, flags: &self.flags, instantiate: &[] }
    }

    fn try_compile(&self, files: &[(&str, &str)]) -> Result<Listing, CompileError> {
        self.toolchains.compile(self.request(&self.unit(files)), &Cancel::default(), &mut |_| {})
    }

    fn compile(&self, files: &[(&str, &str)]) -> Listing {
        self.try_compile(files).unwrap()
    }

    fn cached(&self, files: &[(&str, &str)]) -> Option<Listing> {
        // `cached` starts no program, so a wrapper must have been asked for its version lately.
        self.toolchains.compiler(self.target.vendor()).unwrap().version();
        self.toolchains.cached(self.request(&self.unit(files)))
    }

    fn is_amd(&self) -> bool {
        self.target.vendor() == Vendor::Amd
    }
}

fn toolchains(compiler: &Path, scratch: &Path, timeout: Duration) -> Toolchains {
    let paths = CompilerPaths { nvcc: Some(compiler.into()), hipcc: Some(compiler.into()) };
    let options = Options { cache_dir: Some(scratch.join("cache")), timeout, ..Options::default() };
    Toolchains::with_options(&paths, options)
}

/// Whether any instruction has this number as an operand, in decimal or hexadecimal.
fn uses_constant(listing: &Listing, number: u32) -> bool {
    let instructions = listing.kernels.iter().flat_map(|kernel| &kernel.instructions);
    let mut words = instructions.flat_map(|instruction| instruction.text.split([' ', ',']));
    words.any(|word| word == number.to_string() || word == format!("{number:#x}"))
}

fn texts(kernel: &Kernel) -> Vec<&str> {
    kernel.instructions.iter().map(|instruction| &*instruction.text).collect()
}
