//! `cuhip doctor`: what was found, what is missing, and the command that mends it.

use std::io::Write;
use std::path::Path;

use super::Outcome;
use super::selection::shown;
use crate::listing::Target;
use crate::project::{self, Config, Project};
use crate::text::LineMap;
use crate::toolchain::{self, Cancel, CompileError, CompilerPaths, Options, Request, Toolchains};
use crate::unit::{Unit, UnitFile, Vendor};

const TRIAL: &str = "__global__ void trial(float* data) { data[threadIdx.x] *= 2; }\n";

/// One line of the report.
struct Row {
    is_fine: bool,
    subject: &'static str,
    text: String,
}

/// The report is the command's whole job, so a missing compiler is no failure of it.
pub(super) fn run() -> anyhow::Result<Outcome> {
    let paths = CompilerPaths::default();
    // A trial that came from the cache would prove nothing.
    let uncached = Options { cache_dir: None, expects_edits: false, ..Options::default() };
    let toolchains = &Toolchains::with_options(&paths, uncached);
    let here = std::env::current_dir()?;
    let root = Project::root_of(&here);
    let config = Config::load(&root);
    let settings = config.clone().unwrap_or_default();
    let flags = project::flags::for_file(&root, &here.join("any.cu"), &settings.flags);
    let named = settings.targets.filter(|targets| !targets.is_empty());
    let defaults = toolchains.default_targets(&flags, &Cancel::default());

    let mut rows = Vec::new();
    for vendor in [Vendor::Nvidia, Vendor::Amd] {
        let mut targets = named.iter().flatten().chain(&defaults);
        let target = targets.find(|target| target.vendor() == vendor);
        rows.extend(target.into_iter().flat_map(|target| compiler_rows(toolchains, target)));
    }
    let fine = |subject, text| Row { is_fine: true, subject, text };
    let gpus = toolchain::local_gpus();
    rows.push(fine(
        "GPU",
        if gpus.is_empty() { "none; none is needed".into() } else { list(gpus) },
    ));
    rows.push(fine("targets", list(named.as_ref().unwrap_or(&defaults))));
    rows.push(fine("project", root.display().to_string()));
    let problems = config.err().map(|error| error.to_string()).into_iter();
    let problems = problems.chain(flags.problems().iter().cloned());
    rows.extend(problems.map(|text| Row { is_fine: false, subject: "project", text }));
    let sources = flags.sources().iter().take(1).filter(|_| flags.problems().is_empty());
    rows.extend(sources.map(|path| fine("flags", format!("from {}", shown(path).display()))));
    rows.push(cache_row(Toolchains::discover(&paths).cache()));

    let mut output = std::io::stdout().lock();
    writeln!(output, "cuhip {}", env!("CARGO_PKG_VERSION"))?;
    for Row { is_fine, subject, text } in rows {
        writeln!(output, "{:<8} {subject:<8} {text}", if is_fine { "ok" } else { "PROBLEM" })?;
    }
    Ok(Outcome::Done)
}

fn compiler_rows(toolchains: &Toolchains, target: &Target) -> Vec<Row> {
    let vendor = target.vendor();
    let row = |is_fine, text| Row { is_fine, subject: vendor.compiler_name(), text };
    let compiler = match toolchains.compiler(vendor) {
        Ok(compiler) => compiler,
        Err(missing) => return vec![row(false, missing.to_string())],
    };
    let version = compiler.version().map_or("unknown version".to_owned(), |it| it.to_string());
    let wrapper = if compiler.is_wrapper() { ", a wrapper" } else { "" };
    let (path, origin) = (compiler.path().display(), compiler.origin());
    let trial = match try_compile(toolchains, target) {
        Ok(true) => row(true, format!("compiles a kernel to {} for {target}", target.isa())),
        Ok(false) => row(false, format!("gave no instructions for a small kernel on {target}")),
        Err(error) => row(false, format!("cannot compile a small kernel for {target}: {error}")),
    };
    vec![row(true, format!("{version} at {path} (from {origin}{wrapper})")), trial]
}

fn try_compile(toolchains: &Toolchains, target: &Target) -> Result<bool, CompileError> {
    let include =
        if target.vendor() == Vendor::Amd { "#include <hip/hip_runtime.h>\n" } else { "" };
    let file = UnitFile {
        path: Path::new("/cuhip-doctor/trial.cu").into(),
        text: format!("{include}{TRIAL}").into(),
        lines: LineMap::default(),
        generated: false,
    };
    let unit = &Unit { files: vec![file], include_dirs: Vec::new() };
    let request = Request { unit, target, flags: &Default::default(), instantiate: &[] };
    let listing = toolchains.compile(request, &Cancel::default(), &mut |_| {})?;
    Ok(listing.kernels.iter().any(|kernel| !kernel.instructions.is_empty()))
}

fn cache_row(cache: &toolchain::Cache) -> Row {
    let folder = cache.folder().unwrap_or(Path::new("nowhere")).display();
    let (used, most) = (cache.used_bytes() >> 20, cache.most_bytes() >> 20);
    let (is_fine, text) = match cache.check_writable() {
        Ok(()) => (true, format!("{folder}, {used} of {most} MB")),
        Err(error) => {
            let remedy = "set CUHIP_CACHE_DIR to a folder of yours, or no compile is cached";
            (false, format!("cannot write to {folder}: {error}; {remedy}"))
        }
    };
    Row { is_fine, subject: "cache", text }
}

fn list(targets: &[Target]) -> String {
    targets.iter().map(Target::name).collect::<Vec<_>>().join(", ")
}
