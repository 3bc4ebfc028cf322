//! From PTX to SASS. nvdisasm is slow, so it reads only the functions whose code is new.

use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::functions::Functions;
use super::numbered::NumberedPtx;
use super::{split_steps, with_options};
use crate::listing::{self, Kernel, Listing, StoredListing};
use crate::toolchain::cache::Key;
use crate::toolchain::{Compilation, CompileError, Failure, Request, messages};
use crate::unit::Vendor;

/// A function with a section of its own in the cubin.
struct Section {
    symbol: String,
    /// In the table of symbols.
    index: usize,
    key: Key,
}

/// Runs ptxas on the whole text or on one kernel, which leaves `main.cubin`. Gives the `declared`
/// functions with their resources, and no instructions.
pub(super) fn assemble(
    compilation: &Compilation,
    ptx: &NumberedPtx,
    declared: &Listing,
    only: Option<&str>,
) -> Result<Listing, Failure> {
    let Compilation { request, plan, job, .. } = *compilation;
    job.write("main.ptx", &ptx.text)?;
    // A symbol may have a `$`, which the driver's shell must not see.
    job.write("only.rsp", only.map(|symbol| format!("--entry {symbol}")).unwrap_or_default())?;
    let output = match split_steps(plan) {
        Some((_, ptxas)) => {
            let choice = only.map(|_| "--options-file=only.rsp".to_owned());
            plan.run(job, &Vec::from_iter(ptxas.iter().cloned().chain(choice)))?
        }
        None => {
            job.write("flags.rsp", "")?;
            let mut arguments = with_options("-cubin main.ptx -o main.cubin", request);
            arguments.extend(only.map(|_| "-Xptxas=--options-file=only.rsp".to_owned()));
            compilation.compiler.run_whole(job, &arguments)?
        }
    };
    let log = output.stderr + &output.stdout;
    if !output.success {
        return Err(messages::failure(Vendor::Nvidia, &log, &|_, at| ptx.place_of_ptx_line(at)));
    }
    let is_wanted = |it: &&Kernel| only.is_none_or(|symbol| it.symbol == symbol);
    let reported = listing::read_ptxas_report(&log);
    let outline = |functions: &[Kernel]| {
        let wanted = functions.iter().filter(is_wanted);
        wanted.map(|it| outline_of(it, reported.get(&*it.symbol).copied(), request)).collect()
    };
    let (kernels, functions) = (outline(&declared.kernels), outline(&declared.functions));
    Ok(Listing { kernels, functions, ..Listing::new(request.target.clone()) })
}

fn outline_of(declared: &Kernel, reported: Option<listing::Resources>, request: Request) -> Kernel {
    let mut resources = reported.unwrap_or_default();
    resources.max_block_size = declared.resources.max_block_size;
    // With `-rdc`, ptxas leaves shared memory to the linker and reports none.
    let is_final = !request.flags.is_relocatable();
    let unreported = declared.resources.shared_bytes.map(|bytes| if is_final { 0 } else { bytes });
    resources.shared_bytes = resources.shared_bytes.or(unreported);
    let definition = declared.definition.clone();
    Kernel { resources, definition, ..Kernel::new(&declared.symbol, request.target.clone()) }
}

/// The instructions in `main.cubin`, with the outline's resources and definitions.
pub(super) fn disassemble(
    compilation: &Compilation,
    nvdisasm: &Path,
    functions: &Functions,
    outline: &Listing,
) -> Result<Listing, Failure> {
    let Compilation { request, plan, cache, job, .. } = *compilation;
    let unreadable =
        || CompileError::Failed(format!("cannot read the output of {}", nvdisasm.display()));
    let key_of = |symbol: &str, code: &[u8]| {
        Key::of(("function", &plan.key, nvdisasm, symbol, code, functions.source_of(symbol)))
    };
    let cubin = std::fs::read(job.folder().join("main.cubin"))?;
    let sections = sections(&cubin, &key_of).ok_or_else(unreadable)?;
    let (mut code, mut new) = (FxHashMap::default(), Vec::new());
    for section in &sections {
        match cache.get(&section.key).and_then(StoredListing::into_listing) {
            Some(known) => code.extend(known.kernels.into_iter().map(|it| (it.symbol.clone(), it))),
            None => new.push(section),
        }
    }
    if !new.is_empty() {
        let indexes = Vec::from_iter(new.iter().map(|it| it.index.to_string())).join(",");
        let choice = if code.is_empty() { &[][..] } else { &["-fun", &indexes] };
        let output = job.run(nvdisasm, &[&["-c", "-gi", "main.cubin"], choice].concat(), &[])?;
        if !output.success {
            return Err(messages::driver_failure("nvdisasm", &output.stderr).into());
        }
        let read = listing::read_sass(&output.stdout, request.target);
        // Every function has at least an `EXIT`, so less is output in a form that is not understood.
        let read = read.kernels.into_iter().chain(read.functions);
        code.extend(
            read.filter(|it| !it.instructions.is_empty()).map(|it| (it.symbol.clone(), it)),
        );
        for section in new {
            let kernels = vec![code.get(&section.symbol).ok_or_else(unreadable)?.clone()];
            let own = Listing { kernels, ..Listing::new(request.target.clone()) };
            cache.put(&section.key, &StoredListing::new(&own));
        }
    }

    let mut filled = |known: &Kernel| {
        let Kernel { instructions, labels, .. } = code.remove(&known.symbol)?;
        Some(Kernel { instructions, labels, ..known.clone() })
    };
    let kernels = outline.kernels.iter().map(&mut filled).collect::<Option<_>>();
    let mut functions = Vec::from_iter(outline.functions.iter().filter_map(filled));
    // The rest are the compiler's own routines.
    let rest = sections.iter().filter_map(|section| code.remove(&section.symbol));
    functions.extend(rest.map(|routine| Kernel { definition: None, ..routine }));
    let kernels = kernels.ok_or_else(unreadable)?;
    let listing = Listing { kernels, functions, ..Listing::new(request.target.clone()) };
    crate::toolchain::remarks::keep_cubin(cache, &listing, &cubin);
    Ok(listing)
}

fn sections(cubin: &[u8], key_of: &dyn Fn(&str, &[u8]) -> Key) -> Option<Vec<Section>> {
    let file = object::File::parse(cubin).ok()?;
    let section = |function: object::Symbol| {
        let (symbol, section) = (function.name().ok()?, function.section_index()?);
        let section = file.section_by_index(section).ok()?;
        (section.name().ok()?.strip_prefix(".text.") == Some(symbol)).then_some(())?;
        let key = key_of(symbol, section.data().ok()?);
        Some(Section { symbol: symbol.to_owned(), index: function.index().0, key })
    };
    Some(file.symbols().filter(|it| it.kind() == SymbolKind::Text).filter_map(section).collect())
}
