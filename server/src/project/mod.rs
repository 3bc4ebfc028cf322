//! A project: its settings, its files on disk and in the editor, and how they include one another.

mod build_files;
mod build_flags;
mod config;
mod configuration;
mod constants;
mod database;
mod defaults;
mod disk;
mod excerpt;
mod files;
pub mod flags;
mod form;
mod generated;
mod graph;
mod includes;
mod index;
mod layer;
mod libraries;
mod listings;
mod paths;
mod remembered;
mod reported;
mod repository;
mod selection;
mod single_source;
mod torch;
mod vendor_flags;
mod visible;
mod walk;
mod warp;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use build_files::Surroundings;
pub use config::{Config, ConfigError, WarpSetting};
pub(crate) use disk::read_bytes;
pub use disk::{ReadError, read};
pub(crate) use excerpt::Sight;
pub(crate) use form::Form;
pub(crate) use generated::is_generated;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
pub(crate) use paths::shared_depth;
pub use paths::{absolute, relative};
pub use selection::{Selection, common_folder, select};
pub(crate) use single_source::Generated;
pub(crate) use vendor_flags::VendorFlags;
pub use walk::walk;
pub(crate) use walk::walk_where;

use crate::api::HipTarget;
use crate::compat::WarpStrategy;
use crate::listing::Target;
use crate::rules::{self, Context, File, Finding};
use crate::semantic::configuration::{Configuration, Scope};
use crate::syntax::Source;
use crate::toolchain::Flags;
use crate::unit::Vendor;

/// All paths that go in and come out are absolute. Share one between threads.
#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    /// The part that is ported as one: it has one warp strategy.
    area: PathBuf,
    /// Where a new compatibility header goes.
    header_home: PathBuf,
    /// The highest folder whose compatibility header the area may use.
    header_limit: PathBuf,
    /// The folder that a ported copy goes to, which is no part of the project even if it lies in it.
    copy: Option<PathBuf>,
    config: Config,
    hip_target: HipTarget,
    gpus: Vec<Target>,
    vendor_flags: VendorFlags,
    /// Flags from the command line or the user's own settings, which come after the project's.
    given_flags: Flags,
    excluded: Gitignore,
    flag_problems: Mutex<BTreeSet<String>>,
    /// Only a project that is read once has them.
    listings: Option<listings::Listings>,
    state: Mutex<files::State>,
}

impl Project {
    /// The root of the project that a file or folder belongs to.
    pub fn root_of(path: &Path) -> PathBuf {
        paths::root_of(path)
    }

    pub fn new(root: PathBuf, config: Config, hip_target: HipTarget) -> Project {
        let mut excluded = GitignoreBuilder::new(&root);
        for pattern in &config.exclude {
            // `Config::parse` reports a pattern that is wrong.
            excluded.add_line(None, pattern).ok();
        }
        let built_for = || flags::for_file(&root, &root.join("any.hip"), &config.flags);
        let built_for = config.targets.is_none().then(built_for).unwrap_or_default();
        let targets = config.targets.clone().unwrap_or_else(|| built_for.targets().to_vec());
        let gpus = targets.into_iter().filter(|gpu| gpu.vendor() == Vendor::Amd);
        Project {
            area: root.clone(),
            header_home: root.clone(),
            header_limit: root.clone(),
            copy: None,
            gpus: gpus.collect(),
            vendor_flags: VendorFlags::load(&root),
            given_flags: Flags::default(),
            excluded: excluded.build().unwrap_or_else(|_| Gitignore::empty()),
            root,
            config,
            hip_target,
            flag_problems: Mutex::new(built_for.problems().iter().cloned().collect()),
            listings: None,
            state: Mutex::default(),
        }
        .for_hip_of_headers()
    }

    /// Ports one folder by itself, with its own warp strategy and compatibility header.
    pub fn within(self, area: PathBuf) -> Project {
        Project { header_home: area.clone(), area, ..self }.for_hip_of_headers()
    }

    /// Puts a new compatibility header into this folder. A `self_contained` one, such as a copy,
    /// uses no header of the folders above it.
    pub fn with_header_in(self, folder: PathBuf, self_contained: bool) -> Project {
        self.state().remembered = Default::default();
        let header_limit = if self_contained { folder.clone() } else { self.header_limit };
        Project { header_home: folder, header_limit, ..self }
    }

    /// Ports `base` to a copy of its own in `out`.
    pub(crate) fn with_copy(self, base: PathBuf, out: PathBuf) -> Project {
        let copy = (!base.starts_with(&out)).then_some(out);
        Project { copy, ..self.with_header_in(base, true) }
    }

    /// Says that the files do not change while the project is in use, as in one run of a command.
    /// What is found out about includes for one file then serves all the others.
    pub(crate) fn read_once(self) -> Project {
        self.state().graph = Some(Arc::default());
        Project { listings: Some(Default::default()), ..self }
    }

    /// Adds flags to those of every file.
    pub fn with_flags(self, given_flags: Flags) -> Project {
        Project { given_flags, ..self }
    }

    /// Puts an editor's settings in place of the same keys of `cuhip.toml`.
    pub(crate) fn with_vendor_flags(self, flags: VendorFlags) -> Project {
        Project { vendor_flags: flags.or(self.vendor_flags.clone()), ..self }
    }

    /// The same project as it is on the disk.
    pub(crate) fn without_buffers(&self) -> Project {
        Project::new(self.root.clone(), self.config.clone(), self.hip_target.clone())
            .with_vendor_flags(self.vendor_flags.clone())
            .with_flags(self.given_flags.clone())
    }

    /// The flags to compile a file with. With no database, its build files have a say.
    pub fn flags(&self, path: &Path) -> Flags {
        let mut flags = self.listed_flags(path);
        if flags.sources().is_empty() {
            flags.fall_back_on(self.flags_of_build(path, Vendor::Amd).unwrap_or_default());
        }
        flags
    }

    /// Those of a database, the settings and the command line, which are quick to find.
    pub(crate) fn listed_flags(&self, path: &Path) -> Flags {
        let may_exist = |path: &Path| self.may_exist(path);
        let find = || flags::for_file_among(&self.root, path, &self.config.flags, &may_exist);
        // With no database and no list, all files of a folder have the same flags.
        let of_folder = || Some(find()).filter(|flags| flags.sources().is_empty());
        let known = path.parent().filter(|_| self.shared_graph().is_some());
        let known = known
            .and_then(|it| self.remembered().by_builds.listed_flags.get(it.to_owned(), of_folder));
        let mut flags = known.unwrap_or_else(find);
        flags.extend(&self.given_flags);
        let mut problems = self.flag_problems.lock().unwrap_or_else(PoisonError::into_inner);
        problems.extend(flags.problems().iter().cloned());
        flags
    }

    /// Why files of flags could not be read, of those that were asked for so far.
    pub(crate) fn flag_problems(&self) -> BTreeSet<String> {
        self.flag_problems.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn hip_target(&self) -> &HipTarget {
        &self.hip_target
    }

    /// Whether the project wants this file left alone. Generated headers always are.
    pub fn is_excluded(&self, path: &Path) -> bool {
        is_generated(path)
            || path.starts_with(&self.root)
                && self.excluded.matched_path_or_any_parents(path, false).is_ignore()
    }

    /// What is reported to the user for this version of a file, in the order of the text.
    pub fn findings(&self, path: &Path, source: &Arc<Source>) -> Vec<Finding> {
        if let Some(kind) = crate::build_file::Kind::of(path) {
            let single_source_folder = self.single_source_folder(path);
            let around = Surroundings { single_source_folder, ..Surroundings::default() };
            return self
                .reported(source, self.port_build_file(kind, path, source, &around).findings);
        }
        let findings = self.check(path, source, Vendor::Amd, None, false);
        let findings = match self.form_of(path) {
            Form::Rewritten => findings,
            Form::Layered => reported::for_amd_alone(findings),
            Form::Single(folder) => reported::in_shared_source(self.unsettled(&folder, findings)),
            Form::Extension => reported::in_shared_source(self.beyond_torch(source, findings)),
        };
        self.reported(source, findings)
    }

    /// Everything that the rules find for a port, with the project's warp strategy or another.
    /// A port may be to a single source before the project has the headers that show it.
    pub(crate) fn check(
        &self,
        path: &Path,
        source: &Arc<Source>,
        to: Vendor,
        warp: Option<WarpStrategy>,
        is_single_source: bool,
    ) -> Vec<Finding> {
        if self.is_excluded(path) {
            return Vec::new();
        }
        let file = self.file_with(path, source);
        let strategy = || warp.unwrap_or_else(|| self.warp_strategy(&file));
        self.with_context_for(to, &file, strategy, |context| {
            if is_single_source {
                context.configuration.note_translated();
            }
            rules::check(context, to)
        })
    }

    pub(crate) fn with_context<T>(
        &self,
        file: &File,
        warp: impl FnOnce() -> WarpStrategy,
        work: impl FnOnce(&Context) -> T,
    ) -> T {
        self.with_context_for(Vendor::Amd, file, warp, work)
    }

    fn with_context_for<T>(
        &self,
        vendor: Vendor,
        file: &File,
        warp: impl FnOnce() -> WarpStrategy,
        work: impl FnOnce(&Context) -> T,
    ) -> T {
        let (visible, layer) = self.visible_to(vendor, file);
        let places_with = |name: &str| visible.places_with(name);
        let others = visible.headers.iter().chain(&visible.inherited).map(Arc::as_ref);
        let scope = Scope::new(file, others).with_index(&places_with);
        let remembered = self.remembered().by_texts;
        work(&Context {
            file,
            source: &file.source,
            headers: &visible.headers,
            inherited: &visible.inherited,
            places_with: &places_with,
            places_declaring: &|name| visible.places_declaring(name),
            configuration: Configuration::new(scope, self, layer).into(),
            runtime_supplies: &remembered.runtime_supplies,
            target: &self.hip_target,
            gpus: &self.gpus,
            mappings: &self.config.mappings,
            is_for_torch: self.config.torch,
            warp: LazyCell::new(Box::new(warp)),
            warp_code: Default::default(),
            memos: Default::default(),
        })
    }
}
