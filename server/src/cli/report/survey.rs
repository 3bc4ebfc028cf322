//! Ports the files in memory, and keeps what a report needs of that: the plan and the includes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::HipVersion;
use crate::cli::judge::Judge;
use crate::cli::selection::{PortingFor, for_each_file};
use crate::compiled::JudgedPort;
use crate::port::{Left, Options, Plan, single_source};
use crate::project::{self, Project};
use crate::syntax::{Dialect, FileKind, Source};
use crate::unit::Vendor;

#[derive(Default)]
pub(super) struct Survey {
    /// The folder around all that was named. Paths are shown from it.
    pub folder: PathBuf,
    pub hip_versions: BTreeSet<HipVersion>,
    /// As asked for, or because the project already is one.
    pub is_single_source: bool,
    pub plan: Plan,
    /// `None` if nothing was compiled.
    pub judged: Option<JudgedPort>,
    pub files: BTreeMap<PathBuf, SurveyedFile>,
    /// The port of the headers that the files include, and that were not named. `cuhip port`
    /// leaves them alone, but what blocks them holds up the files all the same.
    pub outside: Plan,
    /// For each file, those that include it directly.
    includers: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The texts that hold what is left for a person.
    pub sources: BTreeMap<PathBuf, Arc<Source>>,
}

pub(super) struct SurveyedFile {
    pub lines: usize,
    pub has_gpu_code: bool,
}

pub(super) fn survey(
    paths: &[PathBuf],
    porting_for: &PortingFor,
    options: &Options,
    judge: Option<&Judge>,
) -> anyhow::Result<Survey> {
    let named: Vec<PathBuf> = paths.iter().map(|path| project::absolute(path)).collect();
    let folders =
        named.iter().filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() });
    let mut survey = Survey { folder: project::common_folder(folders), ..Survey::default() };
    for (project, selection) in porting_for.select(paths)? {
        let project = Arc::new(project);
        let judged = judge.map(|it| it.judge(&project, &selection, options)).transpose()?;
        let judged = judged.unwrap_or_default();
        let each = |path: &Path, source: &Arc<Source>| {
            let port = judged.file(&project, path, source, options);
            (path.to_owned(), SurveyedFile::of(path, source), included(&project, path), port)
        };
        let mut ports = Vec::new();
        let mut headers = Vec::new();
        for (path, file, included, port) in for_each_file(&project, &selection, each)? {
            ports.push(port?);
            survey.link(&path, &included);
            survey.files.insert(path, file);
            headers.extend(included);
        }
        survey.plan.add(&project, ports)?;
        survey.add_outside(&project, headers, options, &judged)?;
        if judge.is_some() {
            survey.judged.get_or_insert_default().extend(judged);
        }
        survey.keep_sources(&project);
        let form = |path: &PathBuf| single_source::folder(&project, path, options);
        survey.is_single_source |= selection.files.first().and_then(form).is_some();
        survey.hip_versions.insert(project.hip_target().version());
    }
    Ok(survey)
}

impl Survey {
    pub fn left(&self) -> impl Iterator<Item = &Left> {
        self.plan.left.iter().chain(&self.outside.left)
    }

    /// The named files that a compiler reads this file for: itself and all that include it.
    pub fn reached_from<'a>(&'a self, path: &'a Path) -> BTreeSet<&'a Path> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![path]);
        while let Some(path) = pending.pop() {
            if reached.insert(path) {
                pending
                    .extend(self.includers.get(path).into_iter().flatten().map(PathBuf::as_path));
            }
        }
        reached.retain(|path| self.files.contains_key(*path));
        reached
    }

    pub fn name_of(&self, path: &Path) -> String {
        let name = project::relative(&self.folder, path);
        name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    fn link(&mut self, includer: &Path, included: &[PathBuf]) {
        for header in included {
            self.includers.entry(header.clone()).or_default().push(includer.to_owned());
        }
    }

    fn add_outside(
        &mut self,
        project: &Project,
        mut pending: Vec<PathBuf>,
        options: &Options,
        judged: &JudgedPort,
    ) -> anyhow::Result<()> {
        let mut seen = BTreeSet::new();
        let mut ports = Vec::new();
        while let Some(path) = pending.pop() {
            if !self.files.contains_key(&path)
                && !project.is_excluded(&path)
                && seen.insert(path.clone())
                && let Some(source) = project.source(&path)
            {
                ports.push(judged.file(project, &path, &source, options)?);
                let included = included(project, &path);
                self.link(&path, &included);
                pending.extend(included);
            }
        }
        let mut plan = Plan::default();
        plan.add(project, ports)?;
        self.outside.changes.extend(plan.changes.into_iter().filter(|it| seen.contains(&it.path)));
        self.outside.left.extend(plan.left.into_iter().filter(|it| seen.contains(&it.path)));
        Ok(())
    }

    fn keep_sources(&mut self, project: &Project) {
        let paths: BTreeSet<PathBuf> = self.left().map(|left| left.path.clone()).collect();
        for path in paths {
            if !self.sources.contains_key(&path) {
                self.sources.extend(project.source(&path).map(|source| (path, source)));
            }
        }
    }
}

impl SurveyedFile {
    fn of(path: &Path, source: &Source) -> SurveyedFile {
        let has_gpu_code = match FileKind::of(path) {
            Some(FileKind::CudaSource | FileKind::CudaHeader | FileKind::HipSource) => true,
            Some(FileKind::Source | FileKind::Header) => source.dialect() != Dialect::Plain,
            None => false,
        };
        SurveyedFile { lines: source.text().lines().count(), has_gpu_code }
    }
}

/// The project's headers that hipcc would read for the includes of a file.
fn included(project: &Project, path: &Path) -> Vec<PathBuf> {
    let Some(file) = FileKind::of(path).and_then(|_| project.file(path)) else { return Vec::new() };
    let open = file
        .includes()
        .filter(|(include, _)| !file.source.is_guarded_from(Vendor::Amd, include.span.start));
    open.filter_map(|(_, header)| header.cloned()).collect()
}
