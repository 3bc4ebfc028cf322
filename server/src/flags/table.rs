//! Every flag of nvcc's and of clang's that cuhip knows. A new flag is one row.

use super::Effect::{self, Code, NvccCode};
use super::Port::{self, Architecture, Blocks, Lost, Near, Needless, Same, To};
use super::{Flag, Search, Value, items};

const REGISTERS: &str = "limit a kernel's registers with `__launch_bounds__`";
/// clang's `-ffast-math` would also reorder sums and drop tests for NaN, which nvcc's never does.
/// Newer clang has another name for the last flag, and still takes this one.
const FAST_MATH: &str = "-fgpu-flush-denormals-to-zero -fno-hip-fp32-correctly-rounded-divide-sqrt \
                         -fcuda-approx-transcendentals";
const CODE_OBJECT: &str =
    "the output is a code object, which `hipModuleLoad` takes whatever the file is called";
const UNKNOWN_VALUE: &str = "its value is not known here; choose hipcc's flag by hand";
const CLANGS_CUDA: &str = "this is clang's mode for CUDA; run hipcc";

const INEXACT_DIVIDE_AND_SQRT: Port = To("-fno-hip-fp32-correctly-rounded-divide-sqrt");

/// hipcc does not get `-fgpu-rdc` in memory, since it would then emit no assembly.
const RELOCATABLE: Effect = NvccCode(&[("rdc", "-rdc=true")]);
const NOT_RELOCATABLE: Effect = NvccCode(&[("rdc", "")]);

/// The first row that holds for a name and its value counts.
#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    // The preprocessor and the language.
    valued("I", Same).has(Effect::Folder(Search::All)),
    valued("include-path", To("-I{}")).ambiguous().has(Effect::Folder(Search::All)),
    valued("isystem", Same).has(Effect::Folder(Search::System)),
    valued("system-include", To("-isystem{}")).ambiguous().has(Effect::Folder(Search::System)),
    valued("iquote", Same).has(Effect::Folder(Search::Quoted)),
    valued("include", Same).has(Effect::ForcedInclude),
    valued("pre-include", To("--include={}")).ambiguous().has(Effect::ForcedInclude),
    valued("D", Same).has(Effect::Macro("-D")),
    valued("define-macro", To("-D{}")).ambiguous().has(Effect::Macro("-D")),
    valued("U", Same).has(Effect::Macro("-U")),
    valued("undefine-macro", To("-U{}")).ambiguous().has(Effect::Macro("-U")),
    valued("std", To("-std={}")).ambiguous().has(Effect::Standard),
    valued("x=cu", To("-xhip")).ambiguous(),
    valued("x", Same).ambiguous(),
    flag("expt-relaxed-constexpr", Needless).has(Effect::Implied),
    flag("extended-lambda expt-extended-lambda", Needless).has(Code(&[("lambda", "--extended-lambda")])),
    flag("noeh no-exceptions", To("-fno-exceptions")).ambiguous().has(Code(&[("exceptions", "--no-exceptions")])),
    flag("fno-exceptions", Same).has(Code(&[("exceptions", "--no-exceptions")])),
    flag("fexceptions", Same).has(Code(&[("exceptions", "")])),
    // clang keeps OpenMP from the device's pass, and nvcc's preprocessor does not.
    flag("fopenmp", Same).has(NvccCode(&[("openmp", "-Xcompiler=-fopenmp")])),
    valued("default-stream=per-thread", To("-fgpu-default-stream=per-thread")).has(Code(&[("stream", "--default-stream=per-thread")])),
    flag("fgpu-default-stream=per-thread", Same).has(Code(&[("stream", "--default-stream=per-thread")])),
    valued("default-stream=legacy default-stream=null", Needless).has(Code(&[("stream", "")])),

    // The GPUs.
    valued("gencode generate-code gpu-architecture gpu-code", Architecture).has(Effect::Targets),
    valued("arch code", Architecture).ambiguous().has(Effect::Targets),
    valued("offload-arch amdgpu-target", Same).has(Effect::Targets),
    valued("cuda-gpu-arch", Blocks(CLANGS_CUDA)).has(Effect::Targets),

    // Floating point.
    flag("use_fast_math", To(FAST_MATH)).has(Code(&[("math", "--use_fast_math")])),
    flag("ffast-math", Same).has(Code(&[("math", "--use_fast_math")])),
    flag("fcuda-approx-transcendentals fgpu-approx-transcendentals", Same).has(Code(&[("approx", "--use_fast_math")])),
    flag("fno-fast-math", Same).has(Code(&[("math", "")])),
    flag("funsafe-math-optimizations", Same).has(Code(&[("unsafe", "")])),
    flag("fassociative-math", Same).has(Code(&[("associative", "")])),
    flag("freciprocal-math", Same).has(Code(&[("reciprocal", "")])),
    flag("fno-signed-zeros", Same).has(Code(&[("zeros", "")])),
    flag("fapprox-func", Same).has(Code(&[("approximate", "")])),
    flag("fno-honor-nans", Same).has(Code(&[("nans", "")])),
    flag("fno-honor-infinities", Same).has(Code(&[("infinities", "")])),
    flag("ffinite-math-only", Same).has(Code(&[("finite", "")])),
    flag("fno-finite-math-only", Same).has(Code(&[("finite", "")])),
    valued("ftz=true", To("-fgpu-flush-denormals-to-zero")).has(Code(&[("ftz", "-ftz=true")])),
    flag("fgpu-flush-denormals-to-zero fcuda-flush-denormals-to-zero", Same).has(Code(&[("ftz", "-ftz=true")])),
    valued("ftz=false", Needless).has(Code(&[("ftz", "-ftz=false")])),
    flag("fno-gpu-flush-denormals-to-zero", Same).has(Code(&[("ftz", "-ftz=false")])),
    valued("prec-div=false", INEXACT_DIVIDE_AND_SQRT).has(Code(&[("div", "-prec-div=false")])),
    valued("prec-div=true", Needless).has(Code(&[("div", "-prec-div=true")])),
    valued("prec-sqrt=false", INEXACT_DIVIDE_AND_SQRT).has(Code(&[("sqrt", "-prec-sqrt=false")])),
    valued("prec-sqrt=true", Needless).has(Code(&[("sqrt", "-prec-sqrt=true")])),
    flag("fno-hip-fp32-correctly-rounded-divide-sqrt", Same).has(Code(&[("div", "-prec-div=false"), ("sqrt", "-prec-sqrt=false")])),
    flag("fhip-fp32-correctly-rounded-divide-sqrt", Same).has(Code(&[("div", "-prec-div=true"), ("sqrt", "-prec-sqrt=true")])),
    valued("fmad=false", To("-ffp-contract=off")).has(Code(&[("fma", "-fmad=false")])),
    valued("fmad=true", Needless).has(Code(&[("fma", "-fmad=true")])),
    flag("ffp-contract=off", Same).has(Code(&[("fma", "-fmad=false")])),
    flag("ffp-contract=on", Same).has(Code(&[("fma", "")])),
    flag("ffp-contract=fast", Same).has(Code(&[("fma", "")])),
    flag("munsafe-fp-atomics", Same).has(Code(&[("atomics", "")])),
    flag("mno-unsafe-fp-atomics", Same).has(Code(&[("atomics", "")])),

    // Optimisation. nvcc's `-O` is for host code, and hipcc's is for kernels too.
    valued("O", To("-O{}")).taking(Value::Number).ambiguous().has(Effect::Optimisation),
    valued("optimize", To("-O{}")).ambiguous().has(Effect::Optimisation),
    flag("restrict", Needless).ambiguous().has(Code(&[("restrict", "-restrict")])),
    flag("extra-device-vectorization", Needless).has(Code(&[("vectors", "-extra-device-vectorization")])),
    flag("funroll-loops", Same).has(Code(&[("unroll", "")])),
    flag("fno-unroll-loops", Same).has(Code(&[("unroll", "")])),
    flag("fno-vectorize", Same).has(Code(&[("loop vectors", "")])),
    flag("fno-slp-vectorize", Same).has(Code(&[("slp vectors", "")])),
    flag("fno-inline", Same).has(Code(&[("inline", "")])),
    flag("fno-inline-functions", Same).has(Code(&[("inline functions", "")])),
    flag("fwrapv", Same).has(Code(&[("overflow", "")])),
    flag("foffload-uniform-block", Same).has(Code(&[("uniform block", "")])),
    flag("fno-offload-uniform-block", Same).has(Code(&[("uniform block", "")])),
    flag("fno-strict-aliasing", Same).has(Code(&[("aliasing", "")])),
    flag("mwavefrontsize64", Same).has(Code(&[("wave", "")])),
    flag("mno-wavefrontsize64", Same).has(Code(&[("wave", "")])),
    flag("mcumode", Same).has(Code(&[("cu", "")])),
    flag("mno-cumode", Same).has(Code(&[("cu", "")])),
    flag("mtgsplit", Same).has(Code(&[("split", "")])),
    valued("maxrregcount", Lost(REGISTERS)).has(Effect::RegisterLimit),
    valued("gpu-max-threads-per-block", Same).has(Effect::BlockSizeLimit),

    // Debugging. clang's `-g` changes no instruction.
    flag("lineinfo generate-line-info", To("-gline-tables-only")).has(Effect::Implied),
    flag("gline-tables-only", Same).has(Effect::Implied),
    flag("device-debug", To("-g")).has(NvccCode(&[("debug", "-G")])),
    flag("G", To("-g")).ambiguous().has(NvccCode(&[("debug", "-G")])),

    // Separate compilation.
    valued("rdc=true relocatable-device-code=true", To("-fgpu-rdc")).has(RELOCATABLE),
    flag("device-c", To("-fgpu-rdc -c")).has(RELOCATABLE),
    flag("dc", To("-fgpu-rdc -c")).ambiguous().has(RELOCATABLE),
    flag("fgpu-rdc", Same).has(RELOCATABLE),
    valued("rdc=false relocatable-device-code=false", Needless).has(NOT_RELOCATABLE),
    flag("fno-gpu-rdc", Same).has(NOT_RELOCATABLE),
    flag("dw device-w compile", To("-c")).ambiguous(),
    flag("dlink device-link", Blocks("link the objects with `hipcc -fgpu-rdc` in one step")),

    valued("rdc relocatable-device-code default-stream ftz prec-div prec-sqrt fmad", Lost(UNKNOWN_VALUE)),

    // Flags for other programs.
    passing("Xcompiler compiler-options", To("{}")).has(Effect::HostFlags),
    passing("linker-options", To("-Wl,{}")),
    passing("Xlinker", To("-Wl,{}")).ambiguous(),
    passing("Xptxas ptxas-options", Needless).when(only_reports).has(Effect::PtxasFlags),
    passing("Xptxas ptxas-options", Lost(REGISTERS)).when(limits_registers).has(Effect::PtxasFlags),
    passing("Xptxas ptxas-options", Lost("it tunes NVIDIA's assembler")).has(Effect::PtxasFlags),
    passing("Xnvlink nvlink-options Xcicc Xnvprune nvprune-options", Lost("it is for a tool that only NVIDIA has")),
    passing("Xarchive archive-options", Needless),
    passing("Xcudafe Xfatbin", Needless),
    passing("mllvm", Same).has(Effect::LlvmOption),
    passing("Xclang Xassembler Xpreprocessor Xarch_host Xarch_device Xoffload-linker", Same),
    valued("optf options-file", Blocks("port the file, and name it as `@FILE`")).ambiguous().has(Effect::ResponseFiles),

    // Messages.
    valued("Werror", Needless).ambiguous().when(names_nvccs_warning),
    valued("Werror", Same).ambiguous(),
    flag("disable-warnings", To("-w")).ambiguous(),
    flag("res-usage resource-usage", To("-Rpass-analysis=kernel-resource-usage")),
    flag("V", To("--version")).ambiguous(),
    flag("Wno-deprecated-gpu-targets Wdefault-stream-launch Wmissing-launch-bounds", Needless),
    flag("Wext-lambda-captures-this display-error-number", Needless),
    flag("err-no no-err-no no-display-error-number", Needless).ambiguous(),
    valued("diag-suppress diag-warn diag-error brief-diagnostics brief-diag", Needless),
    valued("optimization-info opt-info fdevice-time-trace", Needless),
    flag("dryrun", Blocks("hipcc prints its steps with `-###`")).ambiguous(),

    // Outputs.
    passing("o MF MT MQ", Same),
    valued("output-file", To("-o {}")).ambiguous(),
    valued("odir output-directory", Blocks("name the output with `-o`")).ambiguous(),
    flag("keep", To("-save-temps")).ambiguous(),
    flag("generate-dependencies", To("-M")).ambiguous(),
    flag("generate-nonsystem-dependencies", To("-MM")).ambiguous(),
    flag("generate-dependencies-with-compile", To("-MD")),
    flag("generate-nonsystem-dependencies-with-compile", To("-MMD")),
    flag("generate-dependency-targets", To("-MP")),
    valued("dependency-output", To("-MF {}")),
    valued("dependency-target-name", To("-MT {}")),
    flag("ptx cubin fatbin", Near("--genco", CODE_OBJECT)).ambiguous(),
    flag("optix-ir ltoir", Blocks("this output is for NVIDIA's tools alone")),
    flag("lib", Blocks("compile with `-c`, and make the archive with `ar`")).ambiguous(),
    flag("run", Blocks("run the program in a step of its own")).ambiguous(),

    // The drivers' own work.
    valued("library-path", To("-L{}")).ambiguous(),
    valued("library", To("-l{}")).ambiguous(),
    flag("list-gpu-code code-ls list-gpu-arch arch-ls", Blocks("`rocm_agent_enumerator` names this machine's GPUs")),
    flag("extensible-whole-program ewp relocatable-ptx reloc-ptx gen-opt-lto", Lost("it is for NVIDIA's linker")),
    valued("Ofast-compile Ofc split-compile-extended jump-table-density jtd device-stack-protector", Needless),
    valued("archiver-binary arbin libdevice-directory ldir target-directory target-dir", Needless),
    flag("objdir-as-tempdir objtemp dont-use-profile noprof compile-as-tools-patch astoolspatch", Needless),
    flag("no-host-device-initializer-list nohdinitlist no-host-device-move-forward nohdmoveforward", Needless),
    valued("cudalib", Blocks("this is for NVIDIA's HPC compilers; link ROCm's libraries with `-l`")),
    valued("cuda-path", Blocks(CLANGS_CUDA)),
    passing("B wrapper specs config target include-pch imacros isysroot idirafter L l", Same),
    flag("allow-unsupported-compiler src-in-ptx source-in-ptx dlto dlink-time-opt", Needless),
    flag("forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts", Needless),
    flag("keep-device-functions use-local-env", Needless),
    flag("link no-compress nodlink no-device-link", Needless).ambiguous(),
    valued("ccbin compiler-bindir cudart cudadevrt split-compile compress-mode dopt", Needless),
    valued("static-global-template-stub device-entity-has-hidden-visibility", Needless),
    valued("t threads keep-dir machine", Needless).ambiguous(),
    valued("m", Needless).taking(Value::Number).ambiguous(),
];

/// The flags of ptxas's that a compile in memory passes on. Each takes a number or a short word.
pub(crate) const PTXAS_FLAGS: &str = "O opt-level maxrregcount dlcm def-load-cache dscm \
    def-store-cache flcm force-load-cache fscm force-store-cache register-usage-level \
    allow-expensive-optimizations fmad maxntid minnctapersm";

/// The options of LLVM's that a repository may set. Others can load code or write files.
pub(crate) const LLVM_OPTIONS: &str = "amdgpu-early-inline-all amdgpu-function-calls \
    amdgpu-kernarg-preload-count amdgpu-sched-strategy amdgpu-mfma-vgpr-form \
    amdgpu-unroll-threshold-local amdgpu-unroll-threshold-private enable-post-misched \
    inline-threshold unroll-threshold pragma-unroll-threshold lsr-drop-solution";

fn only_reports(list: &str) -> bool {
    let reports =
        |item: &String| item.contains("warn") || ["-v", "--verbose", "-O3"].contains(&&**item);
    items(list).iter().all(reports)
}

fn limits_registers(list: &str) -> bool {
    list.contains("maxrregcount")
}

fn names_nvccs_warning(list: &str) -> bool {
    let warnings = "all-warnings cross-execution-space-call default-stream-launch \
                    missing-launch-bounds ext-lambda-captures-this";
    items(list).iter().any(|item| warnings.split(' ').any(|name| name == item))
}

const fn flag(spellings: &'static str, port: Port) -> Flag {
    let (value, effect) = (Value::None, Effect::Dropped);
    Flag { spellings, condition: None, value, is_ambiguous: false, port, effect }
}

const fn valued(spellings: &'static str, port: Port) -> Flag {
    flag(spellings, port).taking(Value::Word)
}

/// A flag whose value may look like a flag.
const fn passing(spellings: &'static str, port: Port) -> Flag {
    flag(spellings, port).taking(Value::Any)
}

impl Flag {
    const fn taking(self, value: Value) -> Flag {
        Flag { value, ..self }
    }

    const fn ambiguous(self) -> Flag {
        Flag { is_ambiguous: true, ..self }
    }

    const fn when(self, condition: fn(&str) -> bool) -> Flag {
        Flag { condition: Some(condition), ..self }
    }

    const fn has(self, effect: Effect) -> Flag {
        Flag { effect, ..self }
    }
}
