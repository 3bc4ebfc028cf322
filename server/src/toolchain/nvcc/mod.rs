//! Compiles with nvcc in two halves, each with its own cache: source to PTX, and PTX to SASS.

mod functions;
mod mirror;
mod numbered;
mod sass;

use serde::{Deserialize, Serialize};

use self::functions::Functions;
use self::mirror::Mirror;
use self::numbered::NumberedPtx;
use super::cache::Key;
use super::dependencies::Dependencies;
use super::files::Files;
use super::inputs::{as_text, entry_file, response_file};
use super::job::{self, Job};
use super::plan::Plan;
use super::{Compilation, CompileError, Early, Failure, Flags, Language, Request, messages};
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
    read_source(compilation, |files| {
        check(files, compilation.compiler.run_whole(compilation.job, arguments)?)
    })
    .map(|(_, dependencies)| dependencies)
}

/// Lays out the unit for programs that read it, runs them, and notes which files they read.
fn read_source<'a>(
    compilation: &Compilation<'a>,
    run: impl FnOnce(&Files) -> Result<(), Failure>,
) -> Result<(Files<'a>, Dependencies), Failure> {
    let Compilation { request, plan, job, .. } = *compilation;
    let (files, mut dependencies) = (Files::new(request, job, plan), Dependencies::default());
    write_inputs(job, request)?;
    run(&files)?;
    files.record(job, &mut dependencies)?;
    Ok((files, dependencies))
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
    early: Early,
) -> Result<(Listing, Dependencies), Failure> {
    let Compilation { request, plan, cache, .. } = *compilation;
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

    let functions = Functions::of(&ptx.text);
    let first = compilation.first_among(declared.kernels.iter().map(|kernel| &*kernel.symbol));
    let first = first.filter(|symbol| functions.stands_alone(symbol));
    let first = first.filter(|_| !request.flags.is_relocatable()).zip(nvdisasm.as_ref().ok());
    if let Some((symbol, nvdisasm)) = first {
        let outline = sass::assemble(compilation, &ptx, &declared, Some(symbol))?;
        let alone = sass::disassemble(compilation, nvdisasm, &functions, &outline)?;
        early(ptx.restore(alone), &dependencies);
    }
    let outline = sass::assemble(compilation, &ptx, &declared, None)?;
    early(ptx.restore(outline.clone()), &dependencies);
    let listing = sass::disassemble(compilation, &nvdisasm?, &functions, &outline)?;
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
    let (files, dependencies) = read_source(compilation, |files| match split_steps(plan) {
        Some((front, _)) => front.iter().try_for_each(|step| check(files, plan.run(job, step)?)),
        None => {
            let arguments = with_options("-ptx -x cu main.cu -o main.ptx", request);
            check(files, compilation.compiler.run_whole(job, &arguments)?)
        }
    })?;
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

/// The steps that make PTX, and ptxas. Any other shape is left to the driver.
fn split_steps(plan: &Plan) -> Option<(&[Vec<String>], &[String])> {
    let (last, front) = plan.steps.split_last()?;
    let reads_ptx = last.iter().any(|word| word == "./main.ptx");
    (last[0].ends_with("ptxas") && reads_ptx).then_some((front, last))
}
