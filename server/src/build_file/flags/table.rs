//! nvcc's flags that hipcc refuses or reads in another way.

/// What becomes of a flag.
#[derive(Debug, Clone, Copy)]
pub(super) enum Port {
    /// These flags mean the same. `{}` stands for each item of the value.
    To(&'static str),
    /// The nearest flags, and how they differ.
    Near(&'static str, &'static str),
    /// hipcc does this anyway, or it only concerns nvcc's own work.
    Needless,
    /// It is dropped; with advice.
    Lost(&'static str),
    /// It stays, since a build without it would make something else; with advice.
    Blocks(&'static str),
    Architecture,
    /// The value decides.
    ByValue,
}

pub(super) struct Flag {
    /// Without their dashes.
    pub names: &'static str,
    pub takes_value: bool,
    /// Other programs have a flag of this name, so it counts only where nvcc is known to get it.
    pub is_ambiguous: bool,
    pub port: Port,
}

const fn flag(names: &'static str, port: Port) -> Flag {
    Flag { names, takes_value: false, is_ambiguous: false, port }
}

const fn valued(names: &'static str, port: Port) -> Flag {
    Flag { takes_value: true, ..flag(names, port) }
}

const fn ambiguous(flag: Flag) -> Flag {
    Flag { is_ambiguous: true, ..flag }
}

pub(super) const REGISTERS: &str = "limit a kernel's registers with `__launch_bounds__`";

const FAST_MATH: &str = "it also lets host code reorder its arithmetic";
const CODE_OBJECT: &str =
    "the output is a code object, which `hipModuleLoad` takes whatever the file is called";

pub(super) const FLAGS: &[Flag] = &[
    valued("gencode generate-code gpu-architecture gpu-code", Port::Architecture),
    ambiguous(valued("arch code", Port::Architecture)),
    valued("Xcompiler compiler-options", Port::To("{}")),
    valued("linker-options", Port::To("-Wl,{}")),
    ambiguous(valued("Xlinker x Werror std", Port::ByValue)),
    valued("Xptxas ptxas-options rdc relocatable-device-code default-stream", Port::ByValue),
    valued("ftz prec-div prec-sqrt fmad", Port::ByValue),
    flag("use_fast_math", Port::Near("-ffast-math -fno-finite-math-only", FAST_MATH)),
    flag("lineinfo generate-line-info", Port::To("-gline-tables-only")),
    flag("device-debug", Port::To("-g")),
    ambiguous(flag("G", Port::To("-g"))),
    flag("device-c", Port::To("-fgpu-rdc -c")),
    ambiguous(flag("dc", Port::To("-fgpu-rdc -c"))),
    ambiguous(flag("dw device-w compile", Port::To("-c"))),
    flag("res-usage resource-usage", Port::To("-Rpass-analysis=kernel-resource-usage")),
    ambiguous(flag("keep", Port::To("-save-temps"))),
    ambiguous(flag("disable-warnings", Port::To("-w"))),
    ambiguous(flag("noeh no-exceptions", Port::To("-fno-exceptions"))),
    ambiguous(flag("V", Port::To("--version"))),
    ambiguous(valued("optimize O", Port::To("-O{}"))),
    ambiguous(valued("output-file", Port::To("-o {}"))),
    ambiguous(valued("include-path", Port::To("-I{}"))),
    ambiguous(valued("system-include", Port::To("-isystem{}"))),
    ambiguous(valued("pre-include", Port::To("--include={}"))),
    ambiguous(valued("library-path", Port::To("-L{}"))),
    ambiguous(valued("define-macro", Port::To("-D{}"))),
    ambiguous(valued("undefine-macro", Port::To("-U{}"))),
    ambiguous(flag("generate-dependencies", Port::To("-M"))),
    ambiguous(flag("generate-nonsystem-dependencies", Port::To("-MM"))),
    ambiguous(flag("ptx cubin fatbin", Port::Near("--genco", CODE_OBJECT))),
    flag("expt-relaxed-constexpr expt-extended-lambda extended-lambda", Port::Needless),
    flag("Wno-deprecated-gpu-targets allow-unsupported-compiler src-in-ptx", Port::Needless),
    flag("forward-unknown-to-host-compiler forward-unknown-to-host-linker", Port::Needless),
    flag("forward-unknown-opts extra-device-vectorization source-in-ptx", Port::Needless),
    flag("display-error-number Wdefault-stream-launch Wmissing-launch-bounds", Port::Needless),
    flag("Wext-lambda-captures-this keep-device-functions use-local-env", Port::Needless),
    flag("dlto dlink-time-opt", Port::Needless),
    ambiguous(flag("link no-compress nodlink no-device-link restrict err-no", Port::Needless)),
    valued("ccbin compiler-bindir Xcudafe Xfatbin diag-suppress diag-warn", Port::Needless),
    valued("diag-error cudart cudadevrt split-compile compress-mode dopt", Port::Needless),
    valued("static-global-template-stub device-entity-has-hidden-visibility", Port::Needless),
    ambiguous(valued("t threads keep-dir machine m", Port::Needless)),
    valued("maxrregcount", Port::Lost(REGISTERS)),
    valued("Xnvlink nvlink-options Xcicc", Port::Lost("it is for a tool that only NVIDIA has")),
    flag("dlink device-link", Port::Blocks("link the objects with `hipcc -fgpu-rdc` in one step")),
    valued("cuda-gpu-arch cuda-path", Port::Blocks("this is clang's mode for CUDA; run hipcc")),
    flag("optix-ir ltoir", Port::Blocks("this output is for NVIDIA's tools alone")),
    ambiguous(flag("lib", Port::Blocks("compile with `-c`, and make the archive with `ar`"))),
    ambiguous(flag("run", Port::Blocks("run the program in a step of its own"))),
    ambiguous(valued("odir output-directory", Port::Blocks("name the output with `-o`"))),
    ambiguous(valued("optf options-file", Port::Blocks("port the file, and name it as `@FILE`"))),
];
