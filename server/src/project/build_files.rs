//! Brings a build file together with what the rest of its project says of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Project, absolute, relative};
use crate::build_file::{self, ForeignHeaders, Kind, Ported, Setting, module};
use crate::rules::build_files::LEFT_ALONE;
use crate::rules::{Finding, Fix, Severity, missing_generated};
use crate::syntax::{FileKind, Source};
use crate::text::Span;
use crate::translation::{FOLDER, PRELUDE};

/// How many Makefiles are read for the sake of one.
const MOST_RELATIVES: usize = 16;

/// What only a port of many files knows.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// The folder of the generated headers, in the single-source form.
    pub single_source_folder: Option<PathBuf>,
    /// The Makefiles that include this one.
    pub includers: Vec<PathBuf>,
    pub hip_switches: BTreeSet<String>,
    pub has_host_sources: bool,
}

impl Project {
    pub(crate) fn port_build_file(
        &self,
        kind: Kind,
        path: &Path,
        source: &Source,
        around: &Surroundings,
    ) -> Ported {
        if self.is_excluded(path) {
            return Ported::default();
        }
        // This is the CUDA side of a build whose HIP side is elsewhere.
        if !build_file::has_own_hip_build(source.text())
            && path.parent().is_some_and(|folder| self.is_built_through_layer(folder))
        {
            return Ported::default();
        }
        let relatives = match kind {
            Kind::CMake => self.lists_above(path),
            Kind::Make => self.makefile_relatives(path, &around.includers),
            Kind::Python | Kind::Other => Vec::new(),
        };
        let module = self.cmake_module(path, around.single_source_folder.as_deref());
        let home = relative(path.parent().unwrap_or(path), module.parent().unwrap_or(&module));
        let setting = Setting {
            single_source: around.single_source_folder.is_some(),
            gpus: self.gpus.iter().map(ToString::to_string).collect(),
            hip_version: self.hip_target.version(),
            hip_switches: &around.hip_switches,
            home: home.iter().map(|part| format!("{}/", part.to_string_lossy())).collect(),
            relatives: relatives.iter().map(|relative| relative.text()).collect(),
            is_in_ported_project: self.generated_named_above(path, module::FILE_NAME).is_some()
                || self.exists(&module),
            has_host_sources: around.has_host_sources,
            is_of_extension: around.single_source_folder.is_none()
                && self.is_renamed_by_torch(path),
            foreign_headers: &|| self.foreign_headers(path),
        };
        let mut ported = build_file::port(kind, source.text(), &setting);
        ported.findings.extend(self.missing_generated_files(path, source));
        ported
    }

    /// What the sources that a build file may serve include from outside the project.
    fn foreign_headers(&self, build_file: &Path) -> Arc<ForeignHeaders> {
        // A file of settings serves whichever builds include it.
        let is_included = build_file.extension().is_some_and(|it| it != "txt" && it != "py");
        self.foreign_headers_in(build_file.parent().filter(|_| !is_included).unwrap_or(&self.area))
    }

    pub(super) fn foreign_headers_in(&self, folder: &Path) -> Arc<ForeignHeaders> {
        self.remembered().by_directives.foreign_headers.get(folder.to_owned(), || {
            let mut pending = self.files_in(folder);
            pending.retain(|path| FileKind::of(path).is_some());
            let (mut seen, mut headers) =
                (FxHashSet::from_iter(pending.clone()), ForeignHeaders::new());
            while let Some(path) = pending.pop() {
                let Some(file) = self.file(&path) else { continue };
                pending.extend(
                    file.included.iter().flatten().filter(|&it| seen.insert(it.clone())).cloned(),
                );
                // The port includes this header where another one has brought it along.
                if file.source.mentions("__CUDA_FP8_TYPES_EXIST__") {
                    headers.insert("cuda_fp8.h".to_owned(), false);
                }
                for include in file.system_includes() {
                    let mut around = file.source.branches_at(include.span.start);
                    let is_optional = around.any(|(conditional, index)| {
                        let test = &file.source.text()[conditional.branches[index].directive.span];
                        test.contains("__has_include") && test.contains(&include.path)
                    });
                    *headers.entry(include.path.clone()).or_insert(true) &= is_optional;
                }
            }
            Arc::new(headers)
        })
    }

    fn missing_generated_files(&self, path: &Path, source: &Source) -> Vec<Finding> {
        let mut named = build_file::generated_files(source.text());
        named.retain(|(_, name)| {
            let file = absolute(&path.with_file_name(name));
            let file = if file.ends_with(FOLDER) { file.join(PRELUDE) } else { file };
            self.source(&file).is_none_or(|found| found.text().trim().is_empty())
        });
        let finding = |(span, name): (Span, String)| {
            let found =
                Finding::new(Severity::Error, span, format!("`{name}` is missing or empty"));
            Finding { rule: missing_generated::RULE.name, ..found }
                .with_fix(Fix::safe(format!("Write `{name}` again"), []))
        };
        named.into_iter().map(finding).collect()
    }

    /// The generated CMake module of a file: beside the headers of the single-source form, else the
    /// one that the build includes, else the nearest above the file, else a new one.
    pub(crate) fn cmake_module(&self, path: &Path, single_source_folder: Option<&Path>) -> PathBuf {
        let has_one = |folder: &&Path| self.exists(&folder.join(module::FILE_NAME));
        let home = single_source_folder.and_then(Path::parent);
        let included = self.generated_named_above(path, module::FILE_NAME);
        let home = home.or(included.as_deref().and_then(Path::parent));
        let home = home.or_else(|| self.header_folders(path).find(has_one));
        home.unwrap_or_else(|| self.home_of_new_header(path)).join(module::FILE_NAME)
    }

    /// The project's files that a Makefile includes, each with its place in it.
    pub(crate) fn included_makefiles(&self, path: &Path, source: &Source) -> Vec<(Span, PathBuf)> {
        let folder = path.parent().unwrap_or(path);
        let named = build_file::included(source.text()).into_iter();
        let paths = named.map(|(span, name)| (span, absolute(&folder.join(name))));
        paths.filter(|(_, path)| path.starts_with(&self.root) && self.exists(path)).collect()
    }

    /// Warnings for the included files that would change if they were part of the port.
    pub(crate) fn unported_includes(&self, included: &[(Span, PathBuf)]) -> Vec<Finding> {
        let would_change = |path: &Path| {
            let around = Surroundings::default();
            let ported =
                self.source(path).map(|it| self.port_build_file(Kind::Make, path, &it, &around));
            ported.is_some_and(|ported| !ported.findings.is_empty() && !ported.edits.is_empty())
        };
        let message = "this included file uses CUDA too, but lies outside the paths being ported; \
            port it too";
        let left_out = included.iter().filter(|(_, path)| would_change(path));
        left_out
            .map(|&(span, _)| Finding { rule: LEFT_ALONE.name, ..Finding::warning(span, message) })
            .collect()
    }

    fn lists_above(&self, path: &Path) -> Vec<Arc<Source>> {
        let folders = path.ancestors().skip(1).take_while(|above| above.starts_with(&self.area));
        let lists = folders.map(|folder| folder.join("CMakeLists.txt")).filter(|list| list != path);
        lists.filter_map(|list| self.source(&list)).collect()
    }

    fn makefile_relatives(&self, path: &Path, includers: &[PathBuf]) -> Vec<Arc<Source>> {
        let mut paths = vec![path.to_owned()];
        paths.extend(includers.iter().take(MOST_RELATIVES / 2).cloned());
        let (mut relatives, mut next) = (Vec::new(), 0);
        while let Some(known) = paths.get(next).filter(|_| next <= MOST_RELATIVES).cloned() {
            let source = self.source(&known).unwrap_or_default();
            for (_, included) in self.included_makefiles(&known, &source) {
                paths.extend((!paths.contains(&included)).then_some(included));
            }
            relatives.extend((next > 0).then_some(source));
            next += 1;
        }
        relatives
    }
}
