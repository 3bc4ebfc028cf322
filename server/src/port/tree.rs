//! The port of many files as one plan, which is made whole before any file is touched.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build_files::BuildFile;
use super::{FileChange, HeaderNeeds, Options, header, single_source, write};
use crate::build_file::Kind;
use crate::project::{Form, Project};
use crate::repair::Repairs;
use crate::rules::Finding;
use crate::syntax::{FileKind, Source};
use crate::text::{Edit, LineMap, apply};
use crate::unit::Vendor;

/// A warning that the port does not mend.
#[derive(Debug, Clone)]
pub struct Left {
    pub path: PathBuf,
    /// In the file as it was, and as it is after the port. Both count from 1.
    pub old_line: usize,
    pub new_line: usize,
    pub finding: Finding,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Compatibility headers come first, so that a port that is cut short leaves no file that
    /// includes a missing one.
    pub changes: Vec<FileChange>,
    pub left: Vec<Left>,
    /// Macros of the project that a HIP build must define, such as `USE_ROCM`.
    pub hip_switches: BTreeSet<String>,
    /// Old paths with their new ones. `changes` and `left` have the old.
    pub renames: BTreeMap<PathBuf, PathBuf>,
    /// Whether the renames of some file are left to PyTorch's build.
    pub has_extension: bool,
}

/// One file's part of a [`Plan`].
#[derive(Debug, Default)]
pub struct FilePort {
    path: PathBuf,
    pub(super) change: Option<FileChange>,
    header_needs: HeaderNeeds,
    hip_switches: Vec<String>,
    is_of_extension: bool,
    pub(super) left: Vec<Left>,
    /// A build file waits for [`Plan::add`].
    build_file: Option<BuildFile>,
}

impl FilePort {
    pub fn new(
        project: &Project,
        path: &Path,
        source: &Arc<Source>,
        options: &Options,
    ) -> anyhow::Result<FilePort> {
        FilePort::repaired(project, path, source, options, &Repairs::default(), |_| {})
    }

    /// `amend` may change what is left for a person.
    pub(crate) fn repaired(
        project: &Project,
        path: &Path,
        source: &Arc<Source>,
        options: &Options,
        repairs: &Repairs,
        amend: impl FnOnce(&mut Vec<Finding>),
    ) -> anyhow::Result<FilePort> {
        if let Some(kind) = Kind::of(path) {
            let single_source_folder = single_source::folder(project, path, options);
            let file = BuildFile {
                kind,
                path: path.to_owned(),
                source: source.clone(),
                single_source_folder,
            };
            let build_file = (options.to == Vendor::Amd).then_some(file);
            return Ok(FilePort { path: path.to_owned(), build_file, ..FilePort::default() });
        }
        let mut ported = super::repaired_file(project, path, source, options, repairs);
        amend(&mut ported.left);
        let layer = project.layer_of(path);
        let of_layer = layer.iter().flat_map(|layer| layer.switches.of_hip_build());
        let switches = source.hip_switches().chain(of_layer).filter(|_| options.to == Vendor::Amd);
        Ok(FilePort {
            hip_switches: switches.map(str::to_owned).collect(),
            header_needs: ported.changes.header_needs,
            is_of_extension: Form::of(project, path, options) == Form::Extension,
            ..FilePort::of_edits(project, path, source, &ported.changes.edits, ported.left)?
        })
    }

    pub(super) fn of_edits(
        project: &Project,
        path: &Path,
        source: &Source,
        edits: &[Edit],
        left: Vec<Finding>,
    ) -> anyhow::Result<FilePort> {
        let text = source.text();
        let change = (!edits.is_empty())
            .then(|| FileChange::of(project, path, Some(text), &apply(text, edits)));
        let lines = if left.is_empty() { LineMap::default() } else { LineMap::new(text, edits) };
        let left = left.into_iter().map(|finding| {
            let old_line = source.lines().line_of(finding.span.start) + 1;
            let new_line = lines.edited(old_line as u32) as usize;
            Left { path: path.to_owned(), old_line, new_line, finding }
        });
        let (change, left) = (change.transpose()?, left.collect());
        Ok(FilePort { path: path.to_owned(), change, left, ..FilePort::default() })
    }
}

impl Plan {
    /// Adds the files of one project, and the generated files that they need.
    pub fn add(&mut self, project: &Project, files: Vec<FilePort>) -> anyhow::Result<()> {
        let mut needs: BTreeMap<PathBuf, HeaderNeeds> = BTreeMap::new();
        let mut single_sources: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        let (mut build_files, mut host_sources) = (Vec::new(), Vec::new());
        for mut file in files {
            build_files.extend(file.build_file);
            if FileKind::of(&file.path) == Some(FileKind::Source) {
                host_sources.push(file.path.clone());
            }
            self.has_extension |= file.is_of_extension;
            if let Some(folder) = file.header_needs.single_source_folder.take() {
                single_sources.entry(folder).or_default().push(file.path);
            } else if !file.header_needs.pieces.is_empty() {
                needs
                    .entry(project.compat_header(&file.path))
                    .or_default()
                    .extend(file.header_needs);
            }
            self.changes.extend(file.change);
            self.left.extend(file.left);
            self.hip_switches.extend(file.hip_switches);
        }
        let headers =
            needs.into_iter().flat_map(|(path, needs)| header::changes(project, path, &needs));
        let translating = (single_sources.into_iter())
            .flat_map(|(folder, paths)| single_source::header_changes(project, &folder, paths));
        for header in headers.chain(translating) {
            write::check_place_of_generated(&header.path)?;
            let old = header.old.as_deref().map(Source::text);
            self.changes.insert(0, FileChange::of(project, &header.path, old, &header.text)?);
        }
        let host_folders = host_sources.iter().flat_map(|path| path.ancestors()).collect();
        self.add_build_files(project, &build_files, &host_folders)
    }
}
