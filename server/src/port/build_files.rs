//! The build files of a plan. They are ported last, since they must serve what the sources need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{FileChange, FilePort, Plan, write};
use crate::build_file::{Kind, Part, module};
use crate::project::{Project, Surroundings};
use crate::rules::Severity;
use crate::syntax::Source;
use crate::text::line_ending;

#[derive(Debug)]
pub(super) struct BuildFile {
    pub kind: Kind,
    pub path: PathBuf,
    pub source: Arc<Source>,
    pub single_source_folder: Option<PathBuf>,
}

impl Plan {
    /// `host_folders` are those that have C or C++ files in or below them.
    pub(super) fn add_build_files(
        &mut self,
        project: &Project,
        files: &[BuildFile],
        host_folders: &BTreeSet<&Path>,
    ) -> anyhow::Result<()> {
        let included = files.par_iter().map(|file| match file.kind {
            Kind::Make => project.included_makefiles(&file.path, &file.source),
            Kind::CMake | Kind::Python | Kind::Other => Vec::new(),
        });
        let included: Vec<_> = included.collect();
        let mut includers: BTreeMap<&Path, Vec<PathBuf>> =
            files.iter().map(|file| (&*file.path, Vec::new())).collect();
        for (file, included) in files.iter().zip(&included) {
            for (_, path) in included {
                includers.entry(path).and_modify(|all| all.push(file.path.clone()));
            }
        }

        let ports = files.par_iter().zip(&included).map(|(file, included)| {
            let around = Surroundings {
                single_source_folder: file.single_source_folder.clone(),
                includers: includers[&*file.path].clone(),
                hip_switches: self.hip_switches.clone(),
                has_host_sources: file.path.parent().is_some_and(|it| host_folders.contains(it)),
            };
            let mut ported = project.port_build_file(file.kind, &file.path, &file.source, &around);
            let mut left_out = included.clone();
            left_out.retain(|(_, path)| !includers.contains_key(&**path));
            ported.findings.extend(project.unported_includes(&left_out));
            let mut left = project.reported(&file.source, ported.findings);
            left.retain(|finding| {
                finding.severity > Severity::Hint && finding.safe_fix().is_none()
            });
            let port = FilePort::of_edits(project, &file.path, &file.source, &ported.edits, left)?;
            Ok((port, ported.module_parts))
        });
        let ports: Vec<_> = ports.collect::<anyhow::Result<_>>()?;

        let mut modules: BTreeMap<PathBuf, BTreeSet<Part>> = BTreeMap::new();
        for (file, (port, parts)) in files.iter().zip(ports) {
            let module = project.cmake_module(&file.path, file.single_source_folder.as_deref());
            modules.entry(module).or_default().extend(parts);
            self.changes.extend(port.change);
            self.left.extend(port.left);
        }
        for (path, parts) in modules {
            self.changes.splice(0..0, module_change(project, &path, parts)?);
        }
        Ok(())
    }
}

/// `None` if the module has all these parts, or if no file includes it.
fn module_change(
    project: &Project,
    path: &Path,
    mut parts: BTreeSet<Part>,
) -> anyhow::Result<Option<FileChange>> {
    if parts.is_empty() {
        return Ok(None);
    }
    let old = project.source(path);
    let old = old.as_deref().map(Source::text);
    let old_parts = module::parts_in(old.unwrap_or_default());
    if parts.is_subset(&old_parts) || old_parts.is_empty() && !parts.contains(&Part::Base) {
        return Ok(None);
    }
    write::check_place_of_generated(path)?;
    parts.extend(old_parts);
    let text = module::render(&parts, project.hip_target().version());
    let text = text.replace('\n', line_ending(old.unwrap_or_default(), 0));
    FileChange::of(project, path, old, &text).map(Some)
}
