//! `cuhip check --compile`: ports each file in memory, and adds what the compilers make of it.

use std::path::{Path, PathBuf};

use crate::cli::selection::shown;
use crate::compiled::{self, Outcomes};
use crate::listing::{Listing, Target};
use crate::port;
use crate::project::{Project, Selection};
use crate::rules::Finding;
use crate::syntax::{Dialect, FileKind, Source};
use crate::toolchain::{Cancel, CompileError, CompilerPaths, Options, Request, Toolchains};
use crate::unit::Vendor;

pub(super) struct Compiles(Toolchains);

impl Compiles {
    /// hipcc is needed. Without nvcc, only the findings that compare the vendors are lost.
    pub fn new() -> anyhow::Result<Compiles> {
        let options = Options { expects_edits: false, ..Options::default() };
        let toolchains = Toolchains::with_options(&CompilerPaths::default(), options);
        toolchains.compiler(Vendor::Amd).map_err(Clone::clone)?;
        if let Err(missing) = toolchains.compiler(Vendor::Nvidia) {
            eprintln!("note: kernels are not compared with NVIDIA's: {missing}");
        }
        Ok(Compiles(toolchains))
    }

    /// The findings in a file and in its headers. It fails if hipcc could give no verdict.
    pub fn findings(
        &self,
        project: &Project,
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
        let main = includers.first().map_or(path, PathBuf::as_path);
        let results = self.compile(project, main);

        let mut outcomes =
            Outcomes { is_lone_header: is_header && main == path, ..Outcomes::default() };
        for (target, result) in &results {
            match result {
                Ok(listing) => outcomes.listings.push(listing),
                Err(CompileError::Rejected(rejection)) => {
                    outcomes.rejections.push((target, rejection))
                }
                Err(_) if target.vendor() == Vendor::Nvidia => {}
                Err(error) => anyhow::bail!("{} for {target}: {error}", shown(main).display()),
            }
        }
        let mut findings = compiled::findings(project, main, &outcomes);
        findings.retain(|(file, _)| main == path || file == path);
        Ok(findings)
    }

    fn compile(
        &self,
        project: &Project,
        path: &Path,
    ) -> Vec<(Target, Result<Listing, CompileError>)> {
        let (toolchains, flags, cancel) = (&self.0, &project.flags(path), &Cancel::default());
        let mut results = Vec::new();
        for vendor in [Vendor::Amd, Vendor::Nvidia] {
            let mut targets = project.config().targets.clone().unwrap_or_default();
            if targets.iter().all(|target| target.vendor() != vendor) {
                targets = toolchains.default_targets(flags, cancel);
            }
            let unit = &port::unit(project, path, vendor);
            for target in targets.into_iter().filter(|target| target.vendor() == vendor) {
                let request = Request { unit, target: &target, flags, instantiate: &[] };
                // The listing is in the cache once the check has passed.
                let checked = toolchains.check(request, cancel);
                let result = checked.and_then(|()| toolchains.compile(request, cancel, &mut drop));
                results.push((target, result));
            }
            // NVIDIA's code serves only to compare kernels, and to clear a header that fails alone.
            let has_kernels =
                results.iter().flat_map(|(_, it)| it).any(|it| !it.kernels.is_empty());
            if !has_kernels && !FileKind::of(path).is_some_and(FileKind::is_header) {
                break;
            }
        }
        results
    }
}
