//! Compiles one kernel before the rest of its file.
//!
//! Clang's front end reads the whole file, and the optimiser and the back end, which take most of a
//! large file's time, get only what the kernel reaches. Inlining can depend on a function's other
//! callers, so the whole file is compiled next, and has the last word.

use super::{Clang, Inputs, module};
use crate::listing::{self, Listing};
use crate::toolchain::cache::Key;
use crate::toolchain::inputs::response_file;
use crate::toolchain::{Compilation, CompileError, Failure};

/// The flags of the front end's that name a file, each with its value.
const FOR_SOURCE_ONLY: [&str; 6] =
    ["-x", "-o", "-main-file-name", "-mlink-builtin-bitcode", "-mlink-bitcode-file", "-include"];

/// `None` if no kernel is to come first, or if it cannot be compiled in this way.
pub(super) fn compile(clang: &Clang, inputs: &Inputs) -> Result<Option<Listing>, Failure> {
    let Compilation { first, cache, job, .. } = *clang.compilation;
    if first.is_none() {
        return Ok(None);
    }
    let mut inputs = inputs.clone();
    inputs.flags.extend(["-emit-llvm", "-disable-llvm-passes"].map(str::to_owned));
    clang.run(inputs)?;
    let whole = job.read("main.s")?;
    let symbol = clang.compilation.first_among(module::kernels(&whole));
    let Some(symbol) = symbol.filter(|symbol| !cache.contains(&differs_key(clang, symbol))) else {
        return Ok(None);
    };
    job.write("alone.ll", module::reduced(&whole, symbol))?;
    match generate_code(clang).and_then(|log| clang.read_listing(&log)) {
        Ok(mut listing) => {
            listing.kernels.retain(|kernel| kernel.symbol == symbol);
            Ok(Some(listing).filter(|listing| !listing.kernels.is_empty()))
        }
        Err(Failure::Rejected { .. } | Failure::Other(CompileError::Failed(_))) => Ok(None),
        Err(other) => Err(other),
    }
}

/// A kernel that has other code in the whole file is not compiled alone again.
pub(super) fn check(clang: &Clang, alone: &Listing, whole: &Listing) {
    for kernel in &alone.kernels {
        let mut twins = whole.kernels.iter().filter(|other| other.symbol == kernel.symbol);
        if !twins.any(|twin| listing::is_identical(kernel, twin)) {
            clang.compilation.cache.put(&differs_key(clang, &kernel.symbol), &());
        }
    }
}

fn differs_key(clang: &Clang, symbol: &str) -> Key {
    let Compilation { request, plan, .. } = *clang.compilation;
    Key::of(("differs alone", &plan.key, &request.unit.main().path, symbol))
}

/// Turns `alone.ll` into `main.s` with the flags of the whole file's compile, and gives the log.
fn generate_code(clang: &Clang) -> Result<String, Failure> {
    let Compilation { request, compiler, plan, job, .. } = *clang.compilation;
    let (mut words, mut step) = (plan.first_step.iter(), Vec::new());
    while let Some(word) = words.next() {
        if FOR_SOURCE_ONLY.contains(&word.as_str()) {
            words.next();
        } else if !["main.hip", "@flags.rsp", "-S"].contains(&word.as_str()) {
            step.push(word.clone());
        }
    }
    let files = "-S -x ir alone.ll -o main.s".split(' ').map(str::to_owned);
    if !plan.steps.is_empty() {
        step.extend(files);
        return clang.log_of(plan.run(job, &step)?);
    }
    // A wrapper's driver takes IR only as a compile for the GPU alone, which has other defaults.
    job.write("alone.rsp", response_file(step.get(2..).unwrap_or_default()))?;
    let target = request.target;
    let arguments = format!(
        "--offload-arch={target} -target amdgcn-amd-amdhsa -mcpu={target} -w -c -nogpulib \
         -Xclang=@alone.rsp"
    );
    let arguments = Vec::from_iter(arguments.split(' ').map(str::to_owned).chain(files));
    clang.log_of(compiler.run_whole(job, &arguments)?)
}
