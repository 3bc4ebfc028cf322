//! Compiles with nvcc in two halves, each with its own cache: source to PTX, and PTX to SASS.

mod mirror;
mod numbered;

use serde::{Deserialize, Serialize};

use self::mirror::Mirror;
use self::numbered::NumberedPtx;
use super::cache::Key;
use super::dependencies::Dependencies;
use super::files::Files;
use super::inputs::{as_text, entry_file, response_file};
use super::job::{self, Job};
use super::plan::Plan;
use super::{Compilation, CompileError, Failure, Flags, Language, Request, messages};
use crate::listing::{self, Isa, Listing, StoredListing};
use crate::unit::Vendor;

/// The driver's arguments. SASS and PTX of one architecture share them, and so their first half.
pub(super) fn arguments(request: Request) -> Vec<String> {
    with_options("-cubin -x cu main.cu -o main.cubin --keep --keep-dir .", request)
}

/// The arguments that write the preprocessed text to `main.i`.
pub(super) fn preprocessing(request: Request, language: Language) -> Vec<String> {
    let language = if language == Language::Hip { "cu" } else { "c++" };
    with_options(&format!("-E -x {language} main.cu -o main.i"), request)
}

/// Runs the driver once, and gives the files that it read.
pub(super) fn run_whole(
    compilation: &Compilation,
    arguments: &[String],
) -> Result<Dependencies, Failure> {
    let Compilation { request, compiler, plan, job, .. } = *compilation;
    let (files, mut dependencies) = (Files::new(request, job, plan), Dependencies::default());
    write_inputs(job, request)?;
    check(&files, compiler.run_whole(job, arguments)?)?;
    files.record(job, &mut dependencies)?;
    Ok(dependencies)
}

fn check(files: &Files, output: job::Output) -> Result<(), Failure> {
    if output.success {
        return Ok(());
    }
    let log = output.stderr + &output.stdout;
    Err(messages::failure(Vendor::Nvidia, &log, &|file, line| files.place(file, line)))
}

fn with_options(start: &str, request: Request) -> Vec<String> {
    // Clang allows what the last flag does, so code that comes from HIP needs it.
    let fixed = "-lineinfo -w -brief-diag=true -Xptxas -v -Xcompiler @flags.rsp -include forced.h \
        --expt-relaxed-constexpr";
    let words = start.split(' ').chain(fixed.split(' ')).map(str::to_owned);
    let architecture = format!("-arch={}", request.target.with_isa(Isa::Sass));
    let mut flags = request.flags.for_driver(Vendor::Nvidia);
    // It adds a fifth to a small file's compile, so it is only given where it is needed.
    let has_lambdas = request.unit.files.iter().any(|file| has_device_lambda(&file.text));
    if has_lambdas && !flags.iter().any(|flag| flag == EXTENDED_LAMBDA) {
        flags.push(EXTENDED_LAMBDA.to_owned());
    }
    words.chain([architecture]).chain(flags).collect()
}

const EXTENDED_LAMBDA: &str = "--extended-lambda";

/// Finds `[=] __device__` and `[=](int i) __device__`.
fn has_device_lambda(text: &str) -> bool {
    let mut marks = text.match_indices("__device__").chain(text.match_indices("__host__"));
    marks.any(|(at, _)| {
        let before = text[..at].trim_end();
        let parameters = before.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        parameters.map_or(before, |(captures, _)| captures.trim_end()).ends_with(']')
    })
}

/// The flags to try again with, if a macro hid a lambda from [`has_device_lambda`].
pub(super) fn mended_flags(flags: &Flags, failure: &Failure) -> Option<Flags> {
    failure.errors().iter().find(|error| error.text.contains("extended-lambda"))?;
    let mut mended = flags.clone();
    mended.add(&[EXTENDED_LAMBDA.to_owned()], "/".as_ref());
    let had_it = flags.for_driver(Vendor::Nvidia).iter().any(|flag| flag == EXTENDED_LAMBDA);
    (!had_it).then_some(mended)
}

pub(super) fn compile(
    compilation: &Compilation,
    early: &mut dyn FnMut(Listing),
) -> Result<(Listing, Dependencies), Failure> {
    let Compilation { request, plan, cache, job, .. } = *compilation;
    let Front { ptx, dependencies } = front_half(compilation)?;
    let declared = listing::read_ptx(&ptx.text, &request.target.with_isa(Isa::Ptx));
    if request.target.isa() == Isa::Ptx {
        return Ok((ptx.restore(declared), dependencies));
    }
    let nvdisasm = compilation.compiler.tool_near("nvdisasm", plan);
    let key = Key::of(("sass", &plan.key, nvdisasm.as_ref().ok(), &ptx.text));
    if let Some(listing) = cache.get(&key).and_then(StoredListing::into_listing) {
        return Ok((ptx.restore(listing), dependencies));
    }

    let outline = outline(declared, &assemble(compilation, &ptx)?, request);
    early(ptx.restore(Listing { partial: true, ..outline.clone() }));
    let nvdisasm = nvdisasm?;
    let output = job.run(&nvdisasm, &["-c", "-gi", "main.cubin"], &[])?;
    if !output.success {
        return Err(messages::driver_failure("nvdisasm", &output.stderr).into());
    }
    let listing = with_outline(listing::read_sass(&output.stdout, request.target), &outline);
    // Every kernel has at least an `EXIT`, so output with less is in a form that is not understood.
    let read = listing.kernels.iter().filter(|kernel| !kernel.instructions.is_empty()).count();
    if read < outline.kernels.len() {
        let problem = format!("cannot read the output of {}", nvdisasm.display());
        return Err(CompileError::Failed(problem).into());
    }
    cache.put(&key, &StoredListing::new(&listing));
    Ok((ptx.restore(listing), dependencies))
}

#[derive(Serialize, Deserialize)]
struct Front {
    ptx: NumberedPtx,
    dependencies: Dependencies,
}

fn front_half(compilation: &Compilation) -> Result<Front, Failure> {
    let Compilation { request, plan, cache, job, .. } = *compilation;
    let key = Key::of(("ptx", request.text_key(plan)));
    let _turn = compilation.turns.wait_for(&key, job.cancel())?;
    if let Some(front) = cache.get::<Front>(&key).filter(|front| front.dependencies.still_hold()) {
        return Ok(front);
    }
    let files = Files::new(request, job, plan);
    write_inputs(job, request)?;
    match split_steps(plan) {
        Some((front, _)) => {
            front.iter().try_for_each(|step| check(&files, plan.run(job, step)?))?
        }
        None => {
            let arguments = with_options("-ptx -x cu main.cu -o main.ptx", request);
            check(&files, compilation.compiler.run_whole(job, &arguments)?)?;
        }
    }
    let mut dependencies = Dependencies::default();
    files.record(job, &mut dependencies)?;
    let ptx = NumberedPtx::new(&job.read("main.ptx")?, &|file, line| files.place(file, line));
    let front = Front { ptx, dependencies };
    cache.put(&key, &front);
    Ok(front)
}

fn write_inputs(job: &Job, request: Request) -> Result<(), CompileError> {
    let (searches, folders): (Vec<_>, Vec<_>) = request.search_folders().into_iter().unzip();
    let mut mirror = Mirror::new(job, request.unit, &folders)?;
    let main = mirror.file_alias(&request.unit.main().path)?;
    job.write("main.cu", entry_file(&main, request.instantiate)?)?;

    let mut arguments = ["-MD", "-MF", "deps.d"].map(str::to_owned).to_vec();
    for (search, folder) in searches.into_iter().zip(&folders) {
        arguments.extend([search.flag().to_owned(), mirror.folder_alias(folder)?]);
    }
    arguments.extend(request.flags.macro_arguments(Vendor::Nvidia));
    job.write("flags.rsp", response_file(&arguments))?;

    let mut forced = String::new();
    for header in request.flags.forced_includes() {
        let name = match header.is_absolute() {
            true => mirror.file_alias(header)?,
            false => as_text(header)?.to_owned(),
        };
        forced += &entry_file(&name, &[])?;
    }
    Ok(job.write("forced.h", forced)?)
}

/// Runs ptxas, and gives its report.
fn assemble(compilation: &Compilation, ptx: &NumberedPtx) -> Result<String, Failure> {
    let Compilation { request, plan, job, .. } = *compilation;
    job.write("main.ptx", &ptx.text)?;
    let output = match split_steps(plan) {
        Some((_, ptxas)) => plan.run(job, ptxas)?,
        None => {
            job.write("flags.rsp", "")?;
            let arguments = with_options("-cubin main.ptx -o main.cubin", request);
            compilation.compiler.run_whole(job, &arguments)?
        }
    };
    let log = output.stderr + &output.stdout;
    match output.success {
        true => Ok(log),
        false => Err(messages::failure(Vendor::Nvidia, &log, &|_, at| ptx.place_of_ptx_line(at))),
    }
}

/// The steps that make PTX, and ptxas. Any other shape is left to the driver.
fn split_steps(plan: &Plan) -> Option<(&[Vec<String>], &[String])> {
    let (last, front) = plan.steps.split_last()?;
    let reads_ptx = last.iter().any(|word| word == "./main.ptx");
    (last[0].ends_with("ptxas") && reads_ptx).then_some((front, last))
}

/// The functions with their definitions and resources, and no instructions.
fn outline(mut listing: Listing, report: &str, request: Request) -> Listing {
    let reported = listing::read_ptxas_report(report);
    listing.target = request.target.clone();
    for function in listing.kernels.iter_mut().chain(&mut listing.functions) {
        let declared = function.resources;
        function.resources = reported.get(&*function.symbol).copied().unwrap_or_default();
        function.resources.max_block_size = declared.max_block_size;
        // With `-rdc`, ptxas leaves shared memory to the linker and reports none.
        let is_final = !request.flags.is_relocatable();
        let unreported = declared.shared_bytes.map(|bytes| if is_final { 0 } else { bytes });
        function.resources.shared_bytes = function.resources.shared_bytes.or(unreported);
        function.target = request.target.clone();
        (function.instructions, function.labels) = Default::default();
    }
    listing
}

fn with_outline(mut listing: Listing, outline: &Listing) -> Listing {
    let known: rustc_hash::FxHashMap<&str, _> = outline.all().map(|it| (&*it.symbol, it)).collect();
    for function in listing.kernels.iter_mut().chain(&mut listing.functions) {
        let known = known.get(&*function.symbol);
        function.resources = known.map(|known| known.resources).unwrap_or_default();
        function.definition = known.and_then(|known| known.definition.clone());
    }
    listing
}
