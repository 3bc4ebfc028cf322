//! Work on all the files of a folder, open or not: their port, their findings and their kernels.
//!
//! A port or a check gets a project of its own, filled with the buffers of one moment. Typing goes
//! on meanwhile and cannot change what it reads, and its memory is freed when it ends.

pub(super) mod findings;
pub(super) mod kernels;
pub(super) mod port;
mod port_edit;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::documents::{Buffer, DocumentKey};
use super::extensions::Buffers;
use super::position::Encoding;
use super::server::{Server, refusal};
use super::settings::Settings;
use super::state::State;
use crate::build_file;
use crate::listing::Target;
use crate::project::{self, Config, Project};
use crate::syntax::{FileKind, Source};
use crate::toolchain;
use crate::unit::Vendor;

/// A folder, with the settings and the buffers of one moment.
#[derive(Clone)]
pub(super) struct Workspace {
    folder: PathBuf,
    settings: Settings,
    chosen_targets: Option<Vec<Target>>,
    /// `None` also where no compiler may run.
    hipcc: Option<PathBuf>,
    encoding: Encoding,
    buffers: BTreeMap<PathBuf, OpenFile>,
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
        let open = |key: &DocumentKey, buffer: &Buffer, source| {
            let (uri, version) = (buffer.uri.clone(), Some(buffer.version));
            Some((key.file()?.to_owned(), OpenFile { uri, version, source }))
        };
        let sources = state.sources.iter();
        let sources = sources.filter_map(|(key, it)| open(key, &it.buffer, it.source.clone()?));
        // A client with no plugin may send any file, and a build file is kept among these.
        let others = state
            .assemblies
            .iter()
            .filter(|(key, _)| key.file().and_then(build_file::Kind::of).is_some());
        let others = others.filter_map(|(key, it)| {
            open(key, &it.buffer, Arc::new(Source::new(it.text.text().to_owned())))
        });
        Workspace {
            folder,
            settings: state.settings.clone(),
            chosen_targets: state.chosen_targets.clone(),
            hipcc,
            encoding: state.encoding,
            buffers: sources.chain(others).collect(),
        }
    }

    /// Adds the buffers of these files that only a plugin can tell of, such as a `CMakeLists.txt`.
    pub(super) async fn ask_for_buffers<'a>(
        &mut self,
        server: &Arc<Server>,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        if !server.editor.abilities().extensions.workspace_port {
            return Ok(());
        }
        let closed = files.into_iter().filter(|path| !self.buffers.contains_key(*path));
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
        let root = Project::root_of(&self.folder);
        let config = Config::load(&root).map_err(|mistake| refusal(format!("{mistake}.")))?;
        let mut config = self.settings.over(config);
        config.targets = self.chosen_targets.clone().or(config.targets);
        let hip = toolchain::hip_target(self.hipcc.as_deref(), config.hip_version);
        Ok(Project::new(root, config, hip).within(self.folder.clone()))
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

    fn lend_buffers_to(&self, project: &Project) {
        self.buffers.iter().for_each(|(path, open)| project.set_buffer(path, open.source.clone()));
    }

    fn name_of(&self, path: &Path) -> String {
        project::relative(&self.folder, path).to_string_lossy().into_owned()
    }
}

fn failure(error: anyhow::Error) -> tower_lsp::jsonrpc::Error {
    refusal(format!("{error:#}."))
}
