//! Finds the HIP layer that a file is built through, where the file does not include it itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::visible::Visible;
use super::{Project, is_generated};
use crate::api;
use crate::rules::File;
use crate::semantic::configuration::{Acceptance, Configuration, Layer, Scope};
use crate::syntax::FileKind;
use crate::unit::Vendor;

/// How many includers above a header, or sources of a folder, are asked for their layer.
const MOST_ASKED: usize = 4;

/// A layer's headers with these names stand in for the toolkit's in the HIP build.
const STAND_INS: [&str; 2] = ["cuda_runtime.h", "cuda.h"];

impl Project {
    /// The project's own HIP layer, if a source file is built through one.
    pub(crate) fn layer_of(&self, path: &Path) -> Option<Arc<Layer>> {
        self.remembered().by_directives.layers.get(path.to_owned(), || {
            let file = self.file(path).filter(|_| crate::build_file::Kind::of(path).is_none())?;
            self.find_layer(&file, &mut self.visible_from(&file))
        })
    }

    /// Whether the sources in a build file's folder are built for HIP already, by some other file.
    pub(super) fn is_built_through_layer(&self, folder: &Path) -> bool {
        self.has_hip_build(folder) && self.layer_of_folder(folder).is_some()
    }

    /// What a file sees in a vendor's build, and its layer. The other vendor's headers define the
    /// same names as this one's, and so must be out of sight.
    pub(super) fn visible_to(&self, vendor: Vendor, file: &File) -> (Visible, Option<Arc<Layer>>) {
        let mut visible = self.visible_from(file);
        let layer = self.find_layer(file, &mut visible);
        self.remembered().by_directives.layers.set(file.path.clone(), layer.clone());
        if layer.is_some() {
            let all = [&visible.headers[..], &visible.inherited].concat();
            let scope = Scope::new(file, all.iter().map(|it| &**it));
            let configuration = Configuration::new(scope, self, layer.clone());
            visible.retain(|header| !configuration.excludes_file(vendor, &header.source));
        }
        (visible, layer)
    }

    /// Adds the layer's headers to what the file sees, if it gets them with no include of its own.
    fn find_layer(&self, file: &File, visible: &mut Visible) -> Option<Arc<Layer>> {
        let layer = self.layer_in_sight(file, visible).or_else(|| {
            let folder = file.path.parent()?;
            let given = self.layer_of_build(folder).or_else(|| self.layer_of_includer(file));
            let Some(layer) = given else {
                // Any other file of such a project must still build for NVIDIA after a port.
                let mut folders = folder.ancestors().take_while(|it| self.has_hip_build(it));
                return folders.find_map(|folder| self.layer_of_folder(folder));
            };
            for header in layer.files.iter().filter_map(|path| self.file(path)) {
                visible.inherit(file, self.headers(&header).into_iter().chain([header]));
            }
            Some(layer)
        })?;
        // PyTorch's build renames whatever a layer lacks, unless the user asks for the full port.
        (!self.config.torch && !self.is_renamed_by_torch(&file.path)).then_some(layer)
    }

    fn layer_in_sight(&self, file: &File, visible: &Visible) -> Option<Arc<Layer>> {
        let others = visible.headers.iter().chain(&visible.inherited).map(|it| &**it);
        let acceptance = || match file.path.parent() {
            Some(folder) if self.has_hip_build(folder) => Acceptance::Always,
            _ if self.single_source_folder(&file.path).is_some() => Acceptance::IfAliasesAreUsed,
            // A header goes with its source, so that one translation unit is ported in one way.
            _ => match self.chain_of_includers(file).find(|includer| !is_header(includer)) {
                Some(source) if self.layer_seen_by(&source).is_some() => Acceptance::Always,
                Some(_) => Acceptance::Never,
                None => Acceptance::IfUsed,
            },
        };
        Layer::find(&Scope::new(file, others), &self.hip_target, acceptance).map(Arc::new)
    }

    fn layer_seen_by(&self, file: &File) -> Option<Arc<Layer>> {
        let find = || self.layer_in_sight(file, &self.visible_from(file));
        self.remembered().by_directives.layers_in_sight.get(file.path.clone(), find)
    }

    fn layer_of_includer(&self, file: &File) -> Option<Arc<Layer>> {
        file.path.parent().filter(|folder| self.has_hip_build(folder))?;
        self.chain_of_includers(file).find_map(|includer| self.layer_seen_by(&includer))
    }

    /// The nearest includer of a header, then that of the includer, as far as a source.
    fn chain_of_includers(&self, file: &File) -> impl Iterator<Item = Arc<File>> {
        let includer =
            |file: &File| is_header(file).then(|| self.direct_includers(&file.path).next())?;
        std::iter::successors(includer(file), move |file| includer(file)).take(MOST_ASKED)
    }

    /// The layer of the first GPU sources in and below a folder, if most of them have one.
    fn layer_of_folder(&self, folder: &Path) -> Option<Arc<Layer>> {
        self.remembered().by_directives.layers_of_folders.get(folder.to_owned(), || {
            let is_source = |path: &PathBuf| FileKind::of(path) == Some(FileKind::CudaSource);
            let sources = self.files_in(folder).into_iter().filter(is_source);
            let files = sources.take(MOST_ASKED).filter_map(|path| self.file(&path));
            let layers = Vec::from_iter(files.map(|file| self.layer_seen_by(&file)));
            let has_most = layers.iter().flatten().count() * 2 >= layers.len();
            let seen = layers.into_iter().flatten().next().filter(|_| has_most);
            seen.or_else(|| self.layer_of_build(folder))
        })
    }

    /// A layer that comes by `-include`, or by headers that are named like the toolkit's.
    fn layer_of_build(&self, folder: &Path) -> Option<Arc<Layer>> {
        self.remembered().by_builds.layers_of_builds.get(folder.to_owned(), || {
            let mut names = self.listed_flags(&folder.join("any.cu")).forced_includes().to_vec();
            if self.has_hip_build(folder) {
                names.extend(self.build_of(folder).forced_includes().map(Path::to_owned));
                names.extend(STAND_INS.map(PathBuf::from));
            }
            names.iter().find_map(|name| self.layer_named(name, folder))
        })
    }

    fn layer_named(&self, name: &Path, folder: &Path) -> Option<Arc<Layer>> {
        let is_candidate = |path: &PathBuf| path.ends_with(name) && !is_generated(path);
        let header =
            self.file(&self.nearest_namesake(name, &folder.join("any.cu"), is_candidate)?)?;
        let headers = self.headers(&header);
        let scope = Scope::new(&header, headers.iter().map(|it| &**it));
        let mut layer = Layer::find(&scope, &self.hip_target, || Acceptance::IfAliasesAreUsed)?;
        layer.brought_by_build.push(header.path.clone());
        if STAND_INS.iter().any(|it| name == Path::new(it)) {
            let home = header.path.parent()?;
            let is_stand_in = |path: &&PathBuf| {
                let name = path.strip_prefix(home).ok().and_then(Path::to_str);
                **path != header.path
                    && name.is_some_and(|it| api::cuda_header(it, &self.hip_target).is_some())
            };
            layer.brought_by_build.extend(self.files_in(home).iter().filter(is_stand_in).cloned());
        }
        layer.files.extend(layer.brought_by_build.clone());
        Some(Arc::new(layer))
    }
}

fn is_header(file: &File) -> bool {
    file.kind().is_some_and(FileKind::is_header)
}
