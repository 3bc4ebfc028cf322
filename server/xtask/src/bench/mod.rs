//! The benchmarks behind `docs/figures.md`: `cargo xtask bench --help`.

mod api_probes;
mod asm;
mod build_rate;
mod built;
mod client;
mod corpus;
mod editing;
mod findings;
mod hover;
mod hover_rate;
mod opcodes;
mod options;
mod port_rate;
mod port_speed;
mod precision;
mod run_rate;
mod samples;
mod shapes;
mod table;
mod torch;
mod tuning;
mod usage;
mod warp_recall;

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// Whether a use of each of CUDA's names builds after a port, or has a true finding.
    ApiProbes(api_probes::Options),
    /// Whether the assembly is the plain compiler's, and how many kernels hover with it.
    AsmFidelity(asm::fidelity::Options),
    /// The CPU time from an edit to its assembly, against the plain compiler.
    AsmSpeed(asm::speed::Options),
    /// Which of a folder's CMake and Makefile projects build and link with hipcc after a port.
    BuildRate(build_rate::Options),
    /// The figures of a library's kernels, and the time to get them, against the vendor's tool.
    Built(built::Options),
    /// The wait for diagnostics and the memory, against clangd, and how they grow.
    Editing(editing::Options),
    /// How the findings on a corpus differ from those of another cuhip.
    Findings(findings::Options),
    /// The share of a corpus's instructions whose opcode is explained.
    Opcodes(opcodes::Options),
    /// The CPU time of a cached hover, against nvcc.
    Hover(hover::Options),
    /// The share of projects' kernels that hover with SASS and GCN, with no configuration.
    HoverRate(hover_rate::Options),
    /// How time and memory grow with ten times the headers, folders, macros and flags.
    Shapes(shapes::Options),
    /// The share of hipify-perl's pairs that the API table covers.
    Table(table::Options),
    /// A random sample of warnings, with their source, to judge.
    Precision(precision::Options),
    /// The share of a folder's .cu files that compile with hipcc after a port.
    PortRate(port_rate::Options),
    /// The CPU time of a port, against hipify-perl and hipify_torch.
    PortSpeed(port_speed::Options),
    /// The share of self-checking programs that pass on the interpreter after a port.
    RunRate(run_rate::Options),
    /// The port of PyTorch extensions, against hipify_torch's.
    Torch(torch::Options),
    /// Whether the loops, live registers and spills of a corpus's kernels are the compilers'.
    Tuning(tuning::Options),
    /// A random sample of the hints for tuning, with their source and code, to judge.
    TuningHints(tuning::hints::Options),
    /// What the analysis adds to the wait for a hover, and to a huge kernel's compile.
    TuningSpeed(tuning::speed::Options),
    /// Whether the warp warnings fall on the lines that people edited in their own ports.
    WarpRecall(warp_recall::Options),
}

pub(crate) fn run(benchmark: Benchmark) -> anyhow::Result<()> {
    match benchmark {
        Benchmark::ApiProbes(options) => api_probes::run(options),
        Benchmark::AsmFidelity(options) => asm::fidelity::run(options),
        Benchmark::AsmSpeed(options) => asm::speed::run(options),
        Benchmark::Precision(options) => precision::run(options),
        Benchmark::BuildRate(options) => build_rate::run(options),
        Benchmark::Built(options) => built::run(options),
        Benchmark::Opcodes(options) => opcodes::run(options),
        Benchmark::Editing(options) => editing::run(options),
        Benchmark::Findings(options) => findings::run(options),
        Benchmark::Hover(options) => hover::run(options),
        Benchmark::HoverRate(options) => hover_rate::run(options),
        Benchmark::Shapes(options) => shapes::run(options),
        Benchmark::Table(options) => table::run(options),
        Benchmark::PortRate(options) => port_rate::run(options),
        Benchmark::PortSpeed(options) => port_speed::run(options),
        Benchmark::RunRate(options) => run_rate::run(options),
        Benchmark::Torch(options) => torch::run(options),
        Benchmark::Tuning(options) => tuning::run(options),
        Benchmark::TuningHints(options) => tuning::hints::run(options),
        Benchmark::TuningSpeed(options) => tuning::speed::run(options),
        Benchmark::WarpRecall(options) => warp_recall::run(options),
    }
}
