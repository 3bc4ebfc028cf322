//! `cuhip check --compile`: ports each file in memory, and adds what the compilers make of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cli::selection::shown;
use crate::compiled::{self, Outcomes};
use crate::driver::{Driver, Outcome};
use crate::listing::Target;
use crate::project::{Project, Selection};
use crate::rules::Finding;
use crate::syntax::{Dialect, FileKind, Source};
use crate::toolchain::{Cancel, CompileError, CompilerPaths, Options, Toolchains};
use crate::unit::Vendor;

pub(super) struct Compiles(Arc<Toolchains>);

impl Compiles {
    /// hipcc is needed. Without nvcc, only the findings that compare the vendors are lost.
    pub fn new() -> anyhow::Result<Compiles> {
        let options = Options { expects_edits: false, ..Options::default() };
        let toolchains = Toolchains::with_options(&CompilerPaths::default(), options);
        toolchains.compiler(Vendor::Amd).map_err(Clone::clone)?;
        if let Err(missing) = toolchains.compiler(Vendor::Nvidia) {
            eprintln!("note: kernels are not compared with NVIDIA's: {missing}");
        }
        Ok(Compiles(Arc::new(toolchains)))
    }

    /// The findings in a file and in its headers. It fails if hipcc could give no verdict.
    pub fn findings(
        &self,
        project: &Arc<Project>,
        selection: &Selection,
        path: &Path,
        source: &Source,
    ) -> anyhow::Result<Vec<(PathBuf, Finding)>> {
        let kind = FileKind::of(path);
        let is_header = kind.is_some_and(FileKind::is_header);
        let includers = if is_header { project.includers(path) } else { Vec::new() };
        let is_covered = includers.iter().any(|includer| selection.files.contains(includer));
        if is_covered
            || crate::build_file::Kind::of(path).is_some()
            || source.dialect() == Dialect::Plain
                && matches!(kind, Some(FileKind::Source | FileKind::Header))
        {
            return Ok(Vec::new());
        }
        let driver = Driver::new(project.clone(), self.0.clone(), path, &[]);
        let results = compile(&driver);

        let mut outcomes =
            Outcomes { is_lone_header: driver.is_lone_header(), ..Outcomes::default() };
        for (target, result) in &results {
            match result {
                Ok(output) => outcomes.listings.push(&output.listing),
                Err(failure) if matches!(failure.error, CompileError::Rejected(_)) => {
                    outcomes.failures.push((target, failure))
                }
                Err(_) if target.vendor() == Vendor::Nvidia => {}
                Err(failure) => {
                    let main = shown(failure.includer.as_deref().unwrap_or(path));
                    anyhow::bail!("{} for {target}: {}", main.display(), failure.error)
                }
            }
        }
        let mut findings = compiled::findings(project, path, &outcomes);
        if !includers.is_empty() {
            let own = driver.own_files();
            findings.retain(|(file, _)| own.contains(file));
        }
        Ok(findings)
    }
}

fn compile(driver: &Driver) -> Vec<(Target, Outcome)> {
    let cancel = &Cancel::default();
    let for_vendor = |vendor| {
        let targets = driver.targets_of(vendor, cancel).into_iter();
        Vec::from_iter(targets.map(|it| (it.clone(), driver.compile_with_host_code(&it, cancel))))
    };
    let mut results = for_vendor(Vendor::Amd);
    // NVIDIA's code serves only to compare kernels, and to clear a header that fails alone.
    let has_kernels =
        results.iter().flat_map(|(_, it)| it).any(|it| !it.listing.kernels.is_empty());
    if has_kernels || driver.is_lone_header() {
        results.extend(for_vendor(Vendor::Nvidia));
    }
    results
}
