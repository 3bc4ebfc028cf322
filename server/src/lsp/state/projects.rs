//! The projects of the open documents, their `cuhip.toml`, and the HIP that each is ported for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::lsp_types::Url;

use super::State;
use crate::api::{HipTarget, HipVersion};
use crate::lsp::diagnostics;
use crate::lsp::documents::{DocumentKey, is_main_file};
use crate::lsp::scheduler::Trigger;
use crate::lsp::server::{Server, in_background};
use crate::project::{Config, ConfigError, Project};
use crate::toolchain;
use crate::toolchain::StampedPath;
use crate::unit::Vendor;

#[derive(Default)]
pub(super) struct Projects {
    by_root: HashMap<PathBuf, OpenProject>,
    /// By the version that the configuration asks for.
    hip_targets: HashMap<Option<HipVersion>, Probe>,
    /// Counts the times that the compilers were changed, to tell an old probe's answer.
    compilers_generation: u64,
    mistakes_shown: Vec<ConfigError>,
    nameless_buffers: u64,
}

struct OpenProject {
    project: Arc<Project>,
    config_file: StampedPath,
    mistake: Option<ConfigError>,
}

/// Asking hipcc what it is takes a process, so it is done in the background.
enum Probe {
    Running,
    Done(HipTarget),
}

impl Projects {
    pub(super) fn get(&self, root: &Path) -> Option<&Arc<Project>> {
        Some(&self.by_root.get(root)?.project)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Project>> {
        self.by_root.values().map(|open| &open.project)
    }

    /// Those that may read a buffer: its own, and for a header any.
    pub(super) fn seeing(&self, path: &Path, root: &Path) -> impl Iterator<Item = &Arc<Project>> {
        self.all().filter(move |project| project.root() == root || !is_main_file(path))
    }

    pub(super) fn is_config_outdated(&self, root: &Path) -> bool {
        self.by_root.get(root).is_some_and(|open| !open.config_file.holds())
    }

    pub(super) fn is_probing(&self) -> bool {
        self.hip_targets.values().any(|probe| matches!(probe, Probe::Running))
    }

    pub(super) fn forget_hip_targets(&mut self) {
        self.hip_targets.clear();
        self.compilers_generation += 1;
    }
}

impl State {
    /// Where the project sees a buffer. One that is no file gets a path where no file is.
    pub(in crate::lsp) fn path_for(&mut self, key: &DocumentKey) -> PathBuf {
        let uri = match key {
            DocumentKey::File(path) => return path.clone(),
            DocumentKey::Other(uri) => uri,
        };
        let named = Url::parse(&format!("file://{}", uri.path())).ok();
        let named = named.and_then(|uri| uri.to_file_path().ok()).unwrap_or_default();
        let own_folder =
            named.parent().filter(|folder| folder.parent().is_some() && folder.is_dir());
        let folder = own_folder.map(Path::to_owned).or_else(|| self.workspace_folder.clone());
        self.projects.nameless_buffers += 1;
        let name = format!("untitled-{}", self.projects.nameless_buffers);
        let nowhere = || toolchain::cache_dir().unwrap_or_default().join("untitled");
        crate::project::absolute(&folder.unwrap_or_else(nowhere).join(name))
            .with_extension(named.extension().unwrap_or("cu".as_ref()))
    }

    pub(in crate::lsp) fn open_project(&mut self, root: &Path) {
        if self.projects.by_root.contains_key(root) {
            return;
        }
        let config_file = StampedPath::of(root.join(Config::FILE_NAME));
        let (config, mistake) = match Config::load(root) {
            Ok(config) => (config, None),
            Err(mistake) => (Config::default(), Some(mistake)),
        };
        let mut config = self.settings.over(config);
        config.targets = self.chosen_targets.clone().or(config.targets);
        let hip = match self.projects.hip_targets.get(&config.hip_version) {
            Some(Probe::Done(hip)) => hip.clone(),
            _ => config.hip_version.map(HipTarget::new).unwrap_or_default(),
        };
        let project =
            Arc::new(self.settings.with_flags(Project::new(root.to_owned(), config, hip)));
        for (key, document) in &self.sources {
            let is_seen =
                key.stands_for_file() && (document.root == root || !is_main_file(&document.path));
            if let Some(source) = document.source.clone().filter(|_| is_seen) {
                project.set_buffer(&document.path, source);
            }
        }
        self.projects
            .by_root
            .insert(root.to_owned(), OpenProject { project, config_file, mistake });
    }

    pub(super) fn close_unused_projects(&mut self) {
        self.projects.by_root.retain(|root, _| self.sources.values().any(|it| it.root == *root));
    }

    /// Starts afresh, after a change to anything that a project is made from.
    pub(in crate::lsp) fn reload_projects(&mut self) {
        self.projects.by_root.clear();
        self.views.settings_changed();
        self.annotations_changed = true;
        for document in self.sources.values_mut() {
            document.root = Project::root_of(&document.path);
            document.snapshot = None;
        }
        let roots: Vec<_> =
            self.sources.iter().map(|(key, it)| (key.clone(), it.root.clone())).collect();
        for (key, root) in roots {
            self.open_project(&root);
            self.outdate(&key, Trigger::Save);
        }
    }

    /// Both wait for a document about GPUs, so that plain C++ causes no process and no message.
    pub(super) fn act_on_projects(&mut self, server: &Arc<Server>) {
        let is_in_use = |open: &&OpenProject| {
            self.sources.values().any(|it| it.root == open.project.root() && it.needs_project())
        };
        let in_use: Vec<_> = self.projects.by_root.values().filter(is_in_use).collect();
        let mistakes: Vec<_> = in_use.iter().filter_map(|open| open.mistake.clone()).collect();
        let versions: Vec<_> =
            in_use.iter().map(|open| open.project.config().hip_version).collect();
        diagnostics::show_config_mistakes(&server.editor, &self.projects.mistakes_shown, &mistakes);
        self.projects.mistakes_shown = mistakes;
        // The settings may yet name another compiler.
        if self.is_trusted && self.awaited_settings.is_none() {
            versions.into_iter().for_each(|version| self.probe_hip(server, version));
        }
    }

    fn probe_hip(&mut self, server: &Arc<Server>, version: Option<HipVersion>) {
        if self.projects.hip_targets.contains_key(&version) {
            return;
        }
        let toolchains = self.toolchains();
        let Ok(hipcc) = toolchains.compiler(Vendor::Amd).map(|it| it.path().to_owned()) else {
            return;
        };
        self.projects.hip_targets.insert(version, Probe::Running);
        let (shared, generation) = (server.clone(), self.projects.compilers_generation);
        server.runtime.spawn(async move {
            let probe = move || toolchain::hip_target(Some(&hipcc), version);
            let hip = in_background(probe).await;
            let hip = hip.unwrap_or_else(|_| version.map(HipTarget::new).unwrap_or_default());
            let mut state = shared.state();
            if state.projects.compilers_generation == generation {
                state.projects.hip_targets.insert(version, Probe::Done(hip));
                state.reload_projects();
            }
        });
    }
}
