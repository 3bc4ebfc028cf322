//! Runs the vendors' disassemblers on a copy of one module of a built file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::job::Job;
use super::{Cancel, CompileError, Missing, Toolchains, discover, messages, platform};
use crate::listing::Target;
use crate::unit::Vendor;

/// The versions that a distribution may append to the name, as in `llvm-objdump-17`.
const LLVM_VERSIONS: Range<u32> = 11..40;

impl Toolchains {
    /// The SASS of the functions with these indexes in the cubin's symbol table.
    pub(crate) fn nvdisasm(
        &self,
        cubin: &[u8],
        functions: &[usize],
        cancel: &Cancel,
    ) -> Result<String, CompileError> {
        self.run_nvdisasm(&["-gi"], cubin, Some(functions), cancel)
    }

    /// The live ranges of those functions, or of all. nvdisasm prints them only in a run of their own,
    /// with no source lines.
    pub(crate) fn live_ranges(
        &self,
        cubin: &[u8],
        functions: Option<&[usize]>,
        cancel: &Cancel,
    ) -> Result<String, CompileError> {
        self.run_nvdisasm(&["-plr", "-lrm", "narrow"], cubin, functions, cancel)
    }

    fn run_nvdisasm(
        &self,
        flags: &[&str],
        cubin: &[u8],
        functions: Option<&[usize]>,
        cancel: &Cancel,
    ) -> Result<String, CompileError> {
        let functions =
            functions.map(|all| Vec::from_iter(all.iter().map(usize::to_string)).join(","));
        let choice = Vec::from_iter(functions.iter().flat_map(|functions| ["-fun", functions]));
        let arguments = [&["-c"], flags, &choice, &["main.cubin"]].concat();
        let names = ["nvdisasm".to_owned()];
        let programs = self.disassemblers(Vendor::Nvidia, &names);
        self.disassemble(Vendor::Nvidia, programs, cubin, &arguments, cancel, &|_| true)
    }

    /// The GCN at these addresses of a code object's section.
    pub(crate) fn llvm_objdump(
        &self,
        code_object: &[u8],
        target: &Target,
        section: &str,
        addresses: Range<u64>,
        cancel: &Cancel,
    ) -> Result<String, CompileError> {
        let arguments = [
            "--disassemble",
            "--disassemble-zeroes",
            &format!("--section={section}"),
            &format!("--start-address={}", addresses.start),
            &format!("--stop-address={}", addresses.end),
            "main.co",
        ];
        let numbered = LLVM_VERSIONS.rev().map(|version| format!("llvm-objdump-{version}"));
        let names: Vec<String> = numbered.chain(["llvm-objdump".to_owned()]).collect();
        let programs = self.disassemblers(Vendor::Amd, &names);
        // An LLVM that is older than the GPU crashes, or prints most of the code as data.
        let is_decoded =
            |text: &str| text.matches("\t.long ").count() * 4 < text.matches("// ").count();
        let wrapped = self.objdump_of_wrapper(code_object, target, &arguments, cancel);
        if let Some(text) = wrapped.filter(|text| is_decoded(text)) {
            return Ok(text);
        }
        match self.disassemble(Vendor::Amd, programs, code_object, &arguments, cancel, &is_decoded)
        {
            Err(CompileError::Failed(cause)) => Err(CompileError::Failed(format!(
                "{cause}; if it is too old for {target}, set CUHIP_LLVM_OBJDUMP to a newer one"
            ))),
            result => result,
        }
    }

    /// The llvm-objdump beside a wrapped hipcc's clang may exist only in its container, where nothing
    /// but the driver runs. So the driver is given a script that calls it, as its linker.
    fn objdump_of_wrapper(
        &self,
        code_object: &[u8],
        target: &Target,
        arguments: &[&str],
        cancel: &Cancel,
    ) -> Option<String> {
        let is_named = std::env::var_os(variable(Vendor::Amd)).is_some_and(|it| !it.is_empty());
        let compiler = self.compiler(Vendor::Amd).ok().filter(|it| it.is_wrapper() && !is_named)?;
        let words = |text: String| Vec::from_iter(text.split(' ').map(str::to_owned));
        let compile = format!("--offload-arch={target} -x hip main.hip -S --cuda-device-only");
        let plan = compiler.plan(&words(compile), cancel).ok()?;
        let program = Path::new(plan.first_step.first()?).with_file_name("llvm-objdump");
        let command = shlex::try_join([program.to_str()?].iter().chain(arguments).copied()).ok()?;
        let job = Job::new(cancel, self.options.timeout).ok()?;
        job.write(arguments.last()?, code_object).ok()?;
        job.write("empty.o", "").ok()?;
        job.write("objdump", format!("#!/bin/sh\nexec {command} >dump.txt\n")).ok()?;
        platform::make_private(&job.folder().join("objdump")).ok()?;
        let link = format!("--offload-arch={target} --ld-path=./objdump empty.o");
        compiler.run_whole(&job, &words(link)).ok().filter(|output| output.success)?;
        job.read("dump.txt").ok()
    }

    /// Tries each program in turn, since the first may be older than the file. The last argument
    /// names the copy of the module.
    fn disassemble(
        &self,
        vendor: Vendor,
        programs: impl Iterator<Item = PathBuf>,
        module: &[u8],
        arguments: &[&str],
        cancel: &Cancel,
        is_decoded: &dyn Fn(&str) -> bool,
    ) -> Result<String, CompileError> {
        let job = Job::new(cancel, self.options.timeout)?;
        job.write(arguments.last().unwrap_or(&""), module)?;
        let (mut tried, mut first_failure) = (Vec::new(), None);
        for program in programs {
            let real = program.canonicalize().unwrap_or_else(|_| program.clone());
            if tried.contains(&real) {
                continue;
            }
            tried.push(real);
            let name = program.file_name().unwrap_or_default().to_string_lossy();
            let failure = match job.run(&program, arguments, &[]) {
                Ok(output) if !output.success => messages::driver_failure(&name, &output.stderr),
                Ok(output) if is_decoded(&output.stdout) => return Ok(output.stdout),
                Ok(_) => CompileError::Failed(format!("{name} could not decode the instructions")),
                Err(failure @ CompileError::Failed(_)) => failure,
                Err(error) => return Err(error),
            };
            first_failure.get_or_insert(failure);
        }
        Err(first_failure.unwrap_or_else(|| missing(vendor).into()))
    }

    /// The one that the user named, or else those of the compiler's toolkit and then any others.
    /// The last name is the plain one.
    fn disassemblers<'a>(
        &self,
        vendor: Vendor,
        names: &'a [String],
    ) -> Box<dyn Iterator<Item = PathBuf> + 'a> {
        if let Some(named) = std::env::var_os(variable(vendor)).filter(|path| !path.is_empty()) {
            let named = Path::new(&named);
            return Box::new(discover::resolve(named).or(Some(named.to_owned())).into_iter());
        }
        let plain = names.last().map_or("", String::as_str);
        let compiler = self.compiler(vendor).ok().map(|compiler| compiler.path().to_owned());
        let real = compiler.as_ref().and_then(|path| path.canonicalize().ok());
        let beside = compiler.into_iter().chain(real).flat_map(move |compiler| {
            let folders = ["../llvm/bin", "../lib/llvm/bin", "."];
            folders.map(|folder| compiler.with_file_name(folder).join(plain))
        });
        // A system's plain name is often the oldest of several versions.
        let (system, own): (Vec<_>, _) = beside.partition(|path| path.starts_with("/usr/bin"));
        let on_path = names.iter().filter_map(|name| discover::on_path(name));
        let elsewhere = std::iter::once_with(move || discover::search(vendor, plain));
        let elsewhere = elsewhere.flatten().map(|(path, _)| path);
        let existing =
            |paths: Vec<PathBuf>| paths.into_iter().filter_map(|it| discover::program(&it));
        Box::new(existing(own).chain(on_path).chain(existing(system)).chain(elsewhere))
    }
}

fn variable(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "CUHIP_NVDISASM",
        Vendor::Amd => "CUHIP_LLVM_OBJDUMP",
    }
}

fn missing(vendor: Vendor) -> Missing {
    let (name, install) = match vendor {
        Vendor::Nvidia => ("nvdisasm", "install it with `cuhip toolchain install cuda`"),
        Vendor::Amd => ("llvm-objdump", "install your distribution's llvm package or AMD's ROCm"),
    };
    Missing {
        vendor,
        problem: format!("{name} was not found, and only `--list` works without it"),
        remedy: format!("{install}, or set {} to its path", variable(vendor)),
    }
}
