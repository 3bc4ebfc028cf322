//! Makes the one plan of a port from the projects that its paths lie in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::HipVersion;
use crate::build_file::Kind;
use crate::cli::judge::Judge;
use crate::cli::selection::for_each_file;
use crate::compiled::JudgedPort;
use crate::port::write::PortedCopy;
use crate::port::{Options, Plan};
use crate::project::{Project, Selection};
use crate::toolchain::real;
use crate::unit::Vendor;

#[derive(Default)]
pub(super) struct Planned {
    pub plan: Plan,
    /// The folders whose files follow a rename: the projects' roots, or what a copy holds.
    pub folders: Vec<PathBuf>,
    pub file_count: usize,
    /// Whether a port to CUDA has left some out.
    pub has_build_files: bool,
    /// The main headers of the projects' own HIP layers, each with how many files it serves.
    pub layers: BTreeMap<PathBuf, usize>,
    /// The HIP that each project's port is written for.
    pub hip_versions: BTreeSet<HipVersion>,
    /// `None` if nothing was compiled.
    pub judged: Option<JudgedPort>,
}

#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    /// The folder around the named paths.
    pub base: &'a Path,
    /// The working directory.
    pub here: &'a Path,
    pub copy: Option<&'a PortedCopy<'a>>,
}

impl Planned {
    pub fn new(
        selections: Vec<(Project, Selection)>,
        options: &Options,
        renames: bool,
        judge: Option<&Judge>,
        Places { base, here, copy }: Places,
    ) -> anyhow::Result<Planned> {
        let mut planned = Planned::default();
        for (mut project, mut selection) in selections {
            if let Some(copy) = copy {
                // A copy among the sources is not ported again, by whatever link it is named.
                let inside = real(copy.out).strip_prefix(real(&selection.root)).map(Path::to_owned);
                let out = inside.map_or(copy.out.to_owned(), |inside| selection.root.join(inside));
                selection.files.retain(|path| !path.starts_with(&out) || base.starts_with(&out));
                project = project.with_copy(base.to_owned(), out);
            } else if base.starts_with(here) && here.starts_with(&selection.area) {
                project = project.with_header_in(here.to_owned(), false);
            }
            if options.to == Vendor::Nvidia {
                planned.has_build_files |=
                    selection.files.extract_if(.., |it| Kind::of(it).is_some()).count() > 0;
            }
            let project = Arc::new(project);
            let judged = judge.map(|it| it.judge(&project, &selection, options)).transpose()?;
            let judged = judged.unwrap_or_default();
            let files = for_each_file(&project, &selection, |path, source| {
                judged.file(&project, path, source, options)
            })?;
            planned.file_count += files.len();
            let served = selection.files.iter().filter(|_| options.to == Vendor::Amd);
            for layer in served.filter_map(|path| project.layer_of(path)) {
                *planned.layers.entry(layer.header.clone()).or_default() += 1;
            }
            planned.plan.add(&project, files.into_iter().collect::<anyhow::Result<_>>()?)?;
            planned.plan.left.extend(judged.left_outside(&project, &selection.files));
            planned.hip_versions.insert(project.hip_target().version());
            if judge.is_some() {
                planned.judged.get_or_insert_default().extend(judged);
            }
            let folders = copy.map_or(std::slice::from_ref(&selection.root), |copy| copy.paths);
            if renames {
                planned.rename(&project, &selection, folders)?;
            }
            planned.folders.extend_from_slice(folders);
        }
        Ok(planned)
    }

    fn rename(
        &mut self,
        project: &Project,
        selection: &Selection,
        folders: &[PathBuf],
    ) -> anyhow::Result<()> {
        let is_single = |path: &PathBuf| project.single_source_folder(path).is_some();
        anyhow::ensure!(
            !selection.files.iter().any(is_single),
            "this project has one source for both vendors, and nvcc needs .cu; leave out --rename"
        );
        anyhow::ensure!(
            !self.plan.has_extension,
            "a PyTorch extension keeps its sources for both vendors, and nvcc needs .cu; \
             add --torch, or leave out --rename"
        );
        self.plan.rename(project, &selection.files, folders)
    }
}
