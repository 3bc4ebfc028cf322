//! Compiles with hipcc. Clang sees the unit's text through a virtual file system.

mod alone;
mod module;
mod preamble;
mod precompiled;
pub(super) mod verdict;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::dependencies::Dependencies;
use super::files::{self, Files};
use super::inputs::{as_text, entry_file, response_file};
use super::job::Output;
use super::{
    Cancel, Compilation, CompileError, Compiler, Early, Failure, Request, Version, messages,
};
use crate::listing::{self, Listing, Place};
use crate::unit::Vendor;

/// The name of the virtual file that holds a file's leading includes.
pub(super) const PREAMBLE: &str = ".cuhip-preamble.h";

pub(super) fn arguments(
    request: Request,
    compiler: &Compiler,
    cancel: &Cancel,
) -> Result<Vec<String>, CompileError> {
    let device = "-S --cuda-device-only -o main.s -gline-tables-only -fdebug-compilation-dir=. \
        -Rpass-analysis=kernel-resource-usage -w -ferror-limit=100";
    with_options(device, request, compiler, cancel)
}

fn with_options(
    action: &str,
    request: Request,
    compiler: &Compiler,
    cancel: &Cancel,
) -> Result<Vec<String>, CompileError> {
    let fixed = "-x hip main.hip -fno-crash-diagnostics -cuid=cuhip -Wp,@flags.rsp";
    let mut arguments: Vec<String> =
        fixed.split(' ').chain(action.split(' ')).map(Into::into).collect();
    arguments.push(format!("--offload-arch={}", request.target));
    // Older versions of hipcc default to C++11, and nvcc and the newer ones to C++17.
    let is_old = |version: Version| (version.major, version.minor) < (5, 7);
    if !request.flags.has_standard() && compiler.ask_version(cancel)?.is_some_and(is_old) {
        arguments.push("-std=c++17".to_owned());
    }
    let flags = request.flags.for_driver(Vendor::Amd);
    // hipcc optimises unless it is told otherwise, and a bare clang must do the same.
    if !flags.iter().any(|flag| flag.starts_with("-O")) {
        arguments.push("-O3".to_owned());
    }
    arguments.extend(flags);
    Ok(arguments)
}

pub(super) fn compile(
    compilation: &Compilation,
    early: Early,
) -> Result<(Listing, Dependencies), Failure> {
    precompiled::compile(&Clang::new(compilation), early)
}

struct Clang<'a> {
    compilation: &'a Compilation<'a>,
    files: Files<'a>,
}

/// What one run of clang gets besides the unit and the user's flags.
#[derive(Clone)]
struct Inputs<'a> {
    entry: String,
    /// Files that win over the unit's.
    overrides: Vec<(&'a Path, &'a str)>,
    flags: Vec<String>,
}

impl<'a> Clang<'a> {
    fn new(compilation: &'a Compilation) -> Clang<'a> {
        let Compilation { request, job, plan, .. } = *compilation;
        Clang { compilation, files: Files::new(request, job, plan) }
    }

    fn compile_plainly(&self, early: Early) -> Result<(Listing, Dependencies), Failure> {
        self.compile(self.plain_inputs()?, Dependencies::default(), early)
    }

    /// `dependencies` has what a precompiled header was made from.
    fn compile(
        &self,
        inputs: Inputs,
        mut dependencies: Dependencies,
        early: Early,
    ) -> Result<(Listing, Dependencies), Failure> {
        let job = self.compilation.job;
        let alone = alone::compile(self, &inputs)?;
        if let Some(listing) = &alone {
            self.files.record(job, &mut dependencies)?;
            early(listing.clone(), &dependencies);
        }
        let log = self.run(inputs)?;
        self.files.record(job, &mut dependencies)?;
        let listing = self.read_listing(&log)?;
        alone.inspect(|alone| alone::check(self, alone, &listing));
        Ok((listing, dependencies))
    }

    fn plain_inputs(&self) -> Result<Inputs<'a>, CompileError> {
        let Request { unit, instantiate, .. } = self.compilation.request;
        let entry = entry_file(as_text(&unit.main().path)?, instantiate)?;
        Ok(Inputs { entry, overrides: Vec::new(), flags: Vec::new() })
    }

    /// Leaves the output in `main.s`, and gives what clang said.
    fn run(&self, inputs: Inputs) -> Result<String, Failure> {
        let Compilation { request, compiler, job, plan, .. } = *self.compilation;
        self.write_inputs(&inputs)?;
        self.log_of(match &plan.steps[..] {
            [step] => {
                // From version 19 on, clang refuses a second action.
                let replaces_action = inputs.flags.iter().any(|flag| flag.starts_with("-emit-"));
                let kept = step.iter().filter(|word| !(replaces_action && *word == "-S"));
                plan.run(job, &kept.cloned().collect::<Vec<_>>())?
            }
            _ => compiler.run_whole(job, &arguments(request, compiler, job.cancel())?)?,
        })
    }

    fn log_of(&self, output: Output) -> Result<String, Failure> {
        let locate = |file: &Path, line| self.files.place(file, line);
        // clang prints fix-its only where it also quotes the code.
        let log = messages::without_quoted_code(&output.stderr);
        if output.success { Ok(log) } else { Err(messages::failure(Vendor::Amd, &log, &locate)) }
    }

    fn write_inputs(&self, inputs: &Inputs) -> Result<(), CompileError> {
        let Compilation { request, job, .. } = *self.compilation;
        let unit = request.unit.files.iter().rev().map(|file| (&*file.path, &*file.text));
        let (forced, stand_ins) = forced_includes(request)?;
        let stand_ins = stand_ins.iter().map(|(path, text)| (&**path, &**text));
        let all = unit.chain(stand_ins).chain(inputs.overrides.iter().copied());
        let mut overlay = BTreeMap::new();
        for (index, (path, text)) in all.enumerate() {
            let copy = format!("text{index}");
            job.write(&copy, text)?;
            // Clang matches paths as they are written, and a flag may name the folder either way.
            overlay.extend([files::tidy(path), files::real(path)].map(|path| (path, copy.clone())));
        }
        let mut roots = Vec::new();
        for (path, copy) in &overlay {
            let (name, copy) = (as_text(path)?, job.folder().join(copy));
            roots.push(json!({"type": "file", "name": name, "external-contents": copy}));
        }
        let overlay = json!({"version": 0, "use-external-names": false, "roots": roots});
        job.write("overlay.json", overlay.to_string())?;

        let fixed = "-ivfsoverlay overlay.json -dependency-file deps.d -MT main -sys-header-deps \
            -fdiagnostics-print-source-range-info -fdiagnostics-parseable-fixits";
        let mut arguments: Vec<String> = fixed.split(' ').map(Into::into).collect();
        for (search, folder) in request.search_folders() {
            arguments.extend([search.flag(), as_text(&folder)?].map(str::to_owned));
        }
        arguments.extend(forced);
        arguments.extend(request.flags.macro_arguments(Vendor::Amd));
        arguments.extend_from_slice(&inputs.flags);
        job.write("flags.rsp", response_file(&arguments))?;
        Ok(job.write("main.hip", &inputs.entry)?)
    }

    fn read_listing(&self, log: &str) -> Result<Listing, Failure> {
        let Compilation { request, job, .. } = *self.compilation;
        let assembly = job.read("main.s")?;
        self.check_inline_assembly(&assembly)?;
        let mut listing = listing::read_gcn(&assembly, request.target);
        let definitions: rustc_hash::FxHashMap<_, _> =
            log.lines().filter_map(read_remark).collect();
        for function in listing.kernels.iter_mut().chain(&mut listing.functions) {
            let remarked = definitions.get(&*function.symbol).cloned();
            function.definition = remarked.or(function.definition.take());
        }
        listing.map_places(|place| self.files.place(&place.file, place.line));
        super::remarks::keep_comments(self.compilation.cache, &listing, &assembly);
        Ok(listing)
    }

    /// `-S` copies inline assembly unread, so PTX left in a port would pass for GCN.
    fn check_inline_assembly(&self, assembly: &str) -> Result<(), Failure> {
        let Compilation { request, compiler, job, .. } = *self.compilation;
        let blocks = assembly.split(";;#ASMSTART").skip(1);
        if blocks.map(str::trim_start).all(|block| block.starts_with(";;#ASMEND")) {
            return Ok(());
        }
        let target = request.target;
        let arguments = format!(
            "--offload-arch={target} -target amdgcn-amd-amdhsa -mcpu={target} -w -c \
             -x assembler main.s -o main.o"
        );
        let mut arguments: Vec<String> = arguments.split(' ').map(Into::into).collect();
        let flags = request.flags.for_driver(Vendor::Amd);
        let machine =
            flags.chunk_by(|flag, _| flag == "-mllvm").filter(|it| it[0].starts_with("-m"));
        arguments.extend(machine.filter(|words| words.len() == 1).flatten().cloned());
        let output = match compiler.plan(&arguments, job.cancel()) {
            Ok(plan) if plan.steps.len() == 1 => plan.run(job, &plan.steps[0])?,
            _ => compiler.run_whole(job, &arguments)?,
        };
        let lines: Vec<&str> = assembly.lines().collect();
        let locate = |_: &Path, line: u32| {
            let mut before = lines.iter().take(line as usize).rev().map(|line| line.trim_start());
            before.find(|line| line.starts_with(";;#ASM")).filter(|it| it.ends_with("START"))?;
            let comments = before.filter_map(|line| line.strip_prefix(".loc")?.split_once("; "));
            let mut places = comments.filter_map(|(_, place)| messages::colon_position(place));
            places.find_map(|(file, line, _)| {
                self.files.place(Path::new(file), line).filter(|_| line > 0)
            })
        };
        // What the assembler dislikes outside inline assembly is no fault of the user's.
        match messages::failure(Vendor::Amd, &output.stderr, &locate) {
            Failure::Rejected { mut errors, advice } if !output.success => {
                errors.retain_mut(|error| {
                    let Some(position) = &mut error.position else { return false };
                    // The columns and the notes are those of the assembly.
                    (position.column, error.notes) = (None, Vec::new());
                    error.text.insert_str(0, "inline assembly: ");
                    true
                });
                if errors.is_empty() { Ok(()) } else { Err(Failure::Rejected { errors, advice }) }
            }
            _ => Ok(()),
        }
    }
}

type VirtualFiles = Vec<(PathBuf, String)>;

/// The `-include` flags. Clang puts a path between quotes as it is, so a path that has a quote of
/// its own is included by a virtual file instead.
fn forced_includes(request: Request) -> Result<(Vec<String>, VirtualFiles), CompileError> {
    let (mut flags, mut stand_ins) = (Vec::new(), Vec::new());
    for (index, header) in request.flags.forced_includes().iter().enumerate() {
        let mut name = as_text(header)?.to_owned();
        if name.contains('"') {
            let text = entry_file(&name, &[])?;
            name = format!("/.cuhip-forced-{index}.h");
            stand_ins.push((PathBuf::from(&name), text));
        }
        flags.push(format!("-include{name}"));
    }
    Ok((flags, stand_ins))
}

/// Reads `a.hip:5:1: remark: Function Name: _Z1kv [-Rpass…]`, whose line is the opening brace's.
/// For LLVM IR, `remark:` stands first.
fn read_remark(line: &str) -> Option<(&str, Place)> {
    let (position, rest) = line.split_once(": Function Name: ")?;
    let position = position.strip_suffix(": remark").or(position.strip_prefix("remark: "))?;
    let (file, line, _) = messages::colon_position(position)?;
    Some((rest.split(' ').next()?, Place { file: Path::new(file).into(), line }))
}
