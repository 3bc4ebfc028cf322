//! Set-up, tests, the demo, generators and benchmarks: `cargo xtask --help`.

mod api_table;
mod bench;
mod compat;
mod demo;
mod docs;
mod quick;
mod release;
mod server;
mod setup;
mod shell;
mod test;
mod vsix;
mod wheel;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds, installs what is missing, and opens Neovim on an example.
    Demo,
    /// Installs what is missing, then runs every linter and test.
    Test(test::Options),
    /// Installs the test tools, and prints the variables that name them.
    Env,
    /// Installs one test tool, and prints its path.
    Tool {
        /// The variable that names it, such as CUHIP_HIPCC.
        variable: String,
    },
    /// Writes the rules' pages and the schema of cuhip.toml under docs/.
    Docs(docs::Options),
    /// Checks that programs written against the released library still build.
    Compat,
    /// Packs the VS Code extension and the server as target/cuhip.vsix.
    Vsix,
    /// Builds a Python wheel of the program, for glibc 2.28 and newer, in target/wheel.
    Wheel,
    /// Makes the wheel, the .vsix, an archive, the crate and their checksums in target/dist.
    Release,
    /// Generates the CUDA/HIP table from the vendors' packages.
    ApiTable(api_table::Options),
    /// Measures one of the figures in docs/figures.md.
    #[command(subcommand)]
    Bench(bench::Benchmark),
}

fn main() -> ExitCode {
    let Err(error) = run(Task::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(task: Task) -> anyhow::Result<()> {
    match task {
        Task::Demo => demo::run()?,
        Task::Docs(options) => docs::run(options)?,
        Task::Compat => compat::run()?,
        Task::Vsix => vsix::run()?,
        Task::Wheel => wheel::run()?,
        Task::Release => release::run()?,
        Task::Test(options) => test::run(options)?,
        Task::Env => setup::print_environment()?,
        Task::Tool { variable } => setup::print_path(&variable)?,
        Task::ApiTable(options) => api_table::run(options)?,
        Task::Bench(benchmark) => bench::run(benchmark)?,
    }
    Ok(())
}

/// The root of the checkout.
fn root() -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.ancestors().nth(2).unwrap_or(xtask).to_owned()
}
