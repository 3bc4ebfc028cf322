//! Asks hipcc whether a file builds. Unlike a listing, this takes the build's own steps: the
//! host's pass too, the assembler, the device's linker, and the warnings that are made errors.

use super::{Clang, with_options};
use crate::toolchain::dependencies::Dependencies;
use crate::toolchain::{Cancel, Compilation, CompileError, Compiler, Failure, Request, files};

/// What a build compiles a file as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Hip,
    /// Host code, with HIP's headers.
    Cxx,
    C,
}

/// The arguments of each run that a verdict takes.
pub(in crate::toolchain) fn passes(
    request: Request,
    language: Language,
    compiler: &Compiler,
    cancel: &Cancel,
) -> Result<Vec<Vec<String>>, CompileError> {
    let pass = |action: &str| {
        let mut arguments = with_options(action, request, compiler, cancel)?;
        match language {
            Language::Hip => arguments.extend_from_slice(request.flags.warnings()),
            Language::Cxx | Language::C => for_host_compiler(&mut arguments, language, compiler),
        }
        // clang goes on with its guess at a misspelt name, which leads to errors that are none.
        let fixed = "-ferror-limit=0 -fno-spell-checking -Wno-unused-command-line-argument";
        arguments.extend(fixed.split(' ').map(Into::into));
        Ok(arguments)
    };
    let actions: &[&str] = match language {
        Language::Hip => &["-c --cuda-device-only -o main.o", "-c -fsyntax-only --cuda-host-only"],
        Language::Cxx | Language::C => &["-c -fsyntax-only -w -D__HIP_PLATFORM_AMD__"],
    };
    actions.iter().map(|action| pass(action)).collect()
}

/// The arguments that write the preprocessed text to `main.i`. C is read as C++, as it is for nvcc.
pub(in crate::toolchain) fn preprocessing(
    request: Request,
    language: Language,
    compiler: &Compiler,
    cancel: &Cancel,
) -> Result<Vec<String>, CompileError> {
    let side =
        if language == Language::Hip { "--cuda-device-only" } else { "-D__HIP_PLATFORM_AMD__" };
    let mut arguments =
        with_options(&format!("-E -w -o main.i {side}"), request, compiler, cancel)?;
    if language != Language::Hip {
        for_host_compiler(&mut arguments, Language::Cxx, compiler);
    }
    Ok(arguments)
}

fn for_host_compiler(arguments: &mut Vec<String>, language: Language, compiler: &Compiler) {
    // The arguments start with `-x hip`.
    arguments[1] = if language == Language::C { "c" } else { "c++" }.to_owned();
    arguments.retain(|argument| language != Language::C || !argument.starts_with("-std="));
    // clang looks for HIP's headers only when it compiles HIP.
    let installs = [compiler.path().to_owned(), files::real(compiler.path())];
    let folders = installs.iter().filter_map(|it| Some(it.ancestors().nth(2)?.join("include")));
    let folder = folders.filter(|it| it.join("hip/hip_version.h").is_file()).find_map(|folder| {
        folder.to_str().filter(|it| crate::toolchain::inputs::is_shell_safe(it)).map(str::to_owned)
    });
    arguments.extend(folder.map(|folder| format!("-idirafter{folder}")));
}

/// Runs one of the passes, and gives the files that it read.
pub(in crate::toolchain) fn run(
    compilation: &Compilation,
    arguments: &[String],
) -> Result<Dependencies, Failure> {
    let Compilation { compiler, job, .. } = *compilation;
    let clang = Clang::new(compilation);
    clang.write_inputs(&clang.plain_inputs()?)?;
    clang.log_of(compiler.run_whole(job, arguments)?)?;
    let mut dependencies = Dependencies::default();
    clang.files.record(job, &mut dependencies)?;
    Ok(dependencies)
}
