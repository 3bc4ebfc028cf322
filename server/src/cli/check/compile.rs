//! `cuhip check --compile`: ports each file in memory, and adds what the compilers make of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::cli::judge::Judge;
use crate::cli::selection::{for_each_file, shown};
use crate::compiled::{self, JudgedPort, Outcomes};
use crate::driver::Driver;
use crate::port::Options;
use crate::project::{Project, Selection};
use crate::rules::Finding;
use crate::syntax::{Dialect, FileKind, Source};
use crate::toolchain::Cancel;
use crate::unit::Vendor;

pub(super) struct Compiles {
    judge: Judge,
    has_nvcc: bool,
}

impl Compiles {
    /// hipcc is needed. Without nvcc, only the findings that compare the vendors are lost.
    pub fn new() -> anyhow::Result<Compiles> {
        let judge = Judge::new()?;
        let nvcc = judge.toolchains.compiler(Vendor::Nvidia);
        let has_nvcc = nvcc
            .inspect_err(|missing| {
                eprintln!("note: kernels are not compared with NVIDIA's: {missing}")
            })
            .is_ok();
        Ok(Compiles { judge, has_nvcc })
    }

    /// The findings in the files and in their headers. Where hipcc could give no verdict, the cause
    /// is added to `failures`.
    pub fn findings(
        &self,
        project: &Arc<Project>,
        selection: &Selection,
        failures: &mut Vec<String>,
    ) -> anyhow::Result<Vec<(PathBuf, Finding)>> {
        let judged = self.judge.judge(project, selection, &Options::default())?;
        let accidents = judged.accidents.iter();
        failures
            .extend(accidents.map(|(path, cause)| format!("{}: {cause}", shown(path).display())));
        let mut findings = judged.mended(project);
        for (path, all) in &judged.findings {
            findings.extend(all.iter().map(|finding| (path.clone(), finding.clone())));
        }
        if self.has_nvcc {
            let each = |path: &Path, source: &Arc<Source>| {
                self.by_comparison(project, selection, &judged, path, source)
            };
            findings.extend(for_each_file(project, selection, each)?.into_iter().flatten());
        }
        // A header that was named alone is compiled through a file whose own faults do not count.
        let files = selection.files.iter().filter_map(|path| project.file(path));
        let own = files.flat_map(|file| [project.headers(&file), vec![file]]).flatten();
        let own = FxHashSet::from_iter(own.map(|file| file.path.clone()));
        findings.retain(|(path, _)| own.contains(path));
        Ok(findings)
    }

    /// NVIDIA's code serves to compare kernels, and to clear a header that fails alone.
    fn by_comparison(
        &self,
        project: &Arc<Project>,
        selection: &Selection,
        judged: &JudgedPort,
        path: &Path,
        source: &Source,
    ) -> Vec<(PathBuf, Finding)> {
        let Some(kind) = FileKind::of(path) else { return Vec::new() };
        let includers = if kind.is_header() { project.includers(path) } else { Vec::new() };
        if includers.iter().any(|includer| selection.files.contains(includer))
            || source.dialect() == Dialect::Plain
                && matches!(kind, FileKind::Source | FileKind::Header)
            || judged.builds.get(path) == Some(&false)
            || judged.accidents.iter().any(|(failed, _)| failed == path)
        {
            return Vec::new();
        }
        let driver = Driver::new(project.clone(), self.judge.toolchains.clone(), path, &[]);
        let is_lone_header = driver.is_lone_header();
        let has_kernel =
            |path: &PathBuf| project.source(path).is_some_and(|it| it.mentions("__global__"));
        if !is_lone_header && !driver.own_files().iter().any(has_kernel) {
            return Vec::new();
        }
        let cancel = &Cancel::default();
        let targets =
            [Vendor::Amd, Vendor::Nvidia].map(|it| driver.targets_of(it, cancel)).concat();
        let results =
            Vec::from_iter(targets.iter().map(|it| driver.compile(it, &[], cancel, &mut drop)));
        let mut outcomes = Outcomes { is_lone_header, ..Outcomes::default() };
        for (target, result) in targets.iter().zip(&results) {
            match result {
                Ok(output) => outcomes.listings.push(&output.listing),
                Err(failure) if is_lone_header => outcomes.failures.push((target, failure)),
                Err(_) => {}
            }
        }
        compiled::findings(project, path, &outcomes)
    }
}
