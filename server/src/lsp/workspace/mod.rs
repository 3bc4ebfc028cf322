//! Work on all the files of a folder, open or not: their port, their findings and their kernels.
//!
//! A port or a check gets a project of its own, filled with the buffers of one moment. Typing goes
//! on meanwhile and cannot change what it reads, and its memory is freed when it ends.

pub(super) mod findings;
mod follower;
pub(super) mod kernels;
pub(super) mod port;
mod port_edit;
mod port_summary;
pub(super) mod remarks;
pub(super) mod tally;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::documents::DocumentKey;
use super::extensions::Buffers;
use super::position::Encoding;
use super::server::{Server, failure, refusal};
use super::settings::Settings;
use super::state::State;
use crate::listing::Target;
use crate::project::{self, Config, Project};
use crate::syntax::{FileKind, Source};
use crate::toolchain;
use crate::unit::Vendor;

/// The files that a project's settings and flags come from.
pub(super) const PROJECT_FILES: [&str; 3] =
    [Config::FILE_NAME, "compile_commands.json", "compile_flags.txt"];

/// A folder, with the settings and the buffers of one moment.
#[derive(Clone)]
pub(super) struct Workspace {
    folder: PathBuf,
    moment: SystemTime,
    settings: Settings,
    chosen_targets: Option<Vec<Target>>,
    /// `None` also where no compiler may run.
    hipcc: Option<PathBuf>,
    encoding: Encoding,
    buffers: BTreeMap<PathBuf, OpenFile>,
    remarks: remarks::Remarks,
}

#[derive(Clone)]
struct OpenFile {
    uri: Url,
    /// `None` for a buffer that the client does not keep in step with the server.
    version: Option<i32>,
    source: Arc<Source>,
}

/// The folder that a command's `uri` stands for: itself, or for a file its workspace or project.
pub(super) fn folder_of(server: &Arc<Server>, uri: Option<&Url>) -> Result<PathBuf> {
    let own = server.state().workspace_folder.clone();
    let given = uri.and_then(|uri| Some(DocumentKey::of(uri).file()?.to_owned()));
    match (given, own) {
        (Some(folder), _) if folder.is_dir() => Ok(folder),
        (Some(file), own) if own.as_ref().is_none_or(|own| !file.starts_with(own)) => {
            Ok(Project::root_of(&file))
        }
        (_, own) => own.ok_or_else(|| refusal("Open a folder, or a file that is saved, first.")),
    }
}

impl Workspace {
    pub(super) fn now(state: &mut State, folder: PathBuf) -> Workspace {
        let toolchains = state.is_trusted.then(|| state.toolchains());
        let hipcc = toolchains.and_then(|all| Some(all.compiler(Vendor::Amd).ok()?.path().into()));
        let sources = state.sources.iter().filter(|(key, _)| key.stands_for_file());
        let buffers = sources.filter_map(|(key, document)| {
            let (uri, version) = (document.buffer.uri.clone(), Some(document.buffer.version));
            Some((
                key.file()?.to_owned(),
                OpenFile { uri, version, source: document.source.clone()? },
            ))
        });
        Workspace {
            folder,
            moment: SystemTime::now(),
            settings: state.settings.clone(),
            chosen_targets: state.chosen_targets.clone(),
            hipcc,
            encoding: state.encoding,
            buffers: buffers.collect(),
            remarks: state.workspace_findings.remarks.clone(),
        }
    }

    /// Adds the buffers of these files that only a plugin can tell of, as no client is attached.
    pub(super) async fn ask_for_buffers<'a>(
        &mut self,
        server: &Arc<Server>,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        if !server.editor.abilities().extensions.workspace_port {
            return Ok(());
        }
        let closed = files
            .into_iter()
            .filter(|path| !self.buffers.contains_key(*path) && !project::is_generated(path));
        let uris = closed.filter_map(|path| Url::from_file_path(path).ok()).collect();
        for buffer in server.editor.request::<Buffers>(Buffers { uris }).await? {
            if let DocumentKey::File(path) = DocumentKey::of(&buffer.uri) {
                let source = Arc::new(Source::new(buffer.text));
                self.buffers.insert(path, OpenFile { uri: buffer.uri, version: None, source });
            }
        }
        Ok(())
    }

    /// Its project, with no buffer in it yet. It blocks.
    pub(super) fn project(&self) -> Result<Project> {
        Ok(self.whole_project()?.within(self.folder.clone()))
    }

    /// The same, not limited to the folder.
    pub(super) fn whole_project(&self) -> Result<Project> {
        let root = Project::root_of(&self.folder);
        let config = Config::load(&root).map_err(|mistake| refusal(format!("{mistake}.")))?;
        let mut config = self.settings.over(config);
        config.targets = self.chosen_targets.clone().or(config.targets);
        let hip = toolchain::hip_target(self.hipcc.as_deref(), config.hip_version);
        Ok(self.settings.with_flags(Project::new(root, config, hip)).read_once())
    }

    /// The files that `cuhip port` would take, and new ones that are not saved yet. It blocks.
    pub(super) fn files(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let selections = project::select(std::slice::from_ref(&self.folder)).map_err(failure)?;
        let is_new = |path: &&PathBuf| {
            path.starts_with(&self.folder) && FileKind::of(path).is_some() && !path.exists()
        };
        let new = self.buffers.keys().filter(is_new).cloned();
        let all = selections.into_iter().flat_map(|selection| selection.files).chain(new);
        Ok(all.filter(|path| !project.is_excluded(path)).collect())
    }

    fn has_settings_of(&self, other: &Workspace) -> bool {
        self.settings.project_keys == other.settings.project_keys
            && (&self.chosen_targets, &self.hipcc) == (&other.chosen_targets, &other.hipcc)
    }

    fn lend_buffers_to(&self, project: &Project) {
        self.buffers.iter().for_each(|(path, open)| project.set_buffer(path, open.source.clone()));
    }

    fn name_of(&self, path: &Path) -> String {
        project::relative(&self.folder, path).to_string_lossy().into_owned()
    }
}
