//! The task that checks a workspace again as it changes, for as long as its findings are shown.
//!
//! A changed file is checked with the files that see it. A change to the settings, or to which files
//! there are, has everything checked. The task hears of changes from the client, and also looks at
//! the disk itself: Neovim watches no files on Linux, and VS Code names none of a renamed folder's.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp::lsp_types::MessageType;

use super::findings::{self, Checked};
use super::{PROJECT_FILES, Workspace};
use crate::build_file;
use crate::lsp::documents::file_name;
use crate::lsp::progress::Meter;
use crate::lsp::server::{Server, in_background};
use crate::project::{Project, is_generated};
use crate::toolchain::StampedPath;

/// The time between two looks at the disk.
const INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct Follower {
    /// As it was at the last check.
    workspace: Workspace,
    changes: UnboundedReceiver<PathBuf>,
    /// For each checked file, the files that its findings depend on.
    sights: HashMap<PathBuf, Vec<PathBuf>>,
    /// Those of all these files, of their folders, and of the project's settings.
    stamps: HashMap<PathBuf, StampedPath>,
}

pub(super) async fn run(server: Arc<Server>, mut follower: Follower) {
    loop {
        let mut changed = Vec::new();
        let wait = follower.changes.recv_many(&mut changed, usize::MAX);
        if tokio::time::timeout(INTERVAL, wait).await == Ok(0) {
            return;
        }
        let server = server.clone();
        let work = move || {
            follower.catch_up(&server, BTreeSet::from_iter(changed));
            follower
        };
        let Ok(returned) = in_background(work).await else { return };
        follower = returned;
    }
}

impl Follower {
    pub(super) fn new(workspace: Workspace, changes: UnboundedReceiver<PathBuf>) -> Follower {
        let mut follower =
            Follower { workspace, changes, sights: HashMap::new(), stamps: HashMap::new() };
        let root = Project::root_of(&follower.workspace.folder);
        for name in PROJECT_FILES {
            follower.watch(&root.join(name));
            follower.watch(&follower.workspace.folder.join(name));
        }
        follower
    }

    /// The look at a file's state and its message share one lock, so none follows its opening.
    pub(super) fn publish(&mut self, server: &Arc<Server>, checked: Vec<Checked>) {
        for Checked { path, sight, was_open, diagnostics } in checked {
            sight.iter().chain([&path]).for_each(|path| self.watch(path));
            let mut state = server.state();
            if self.changes.is_closed() {
                return;
            }
            match (findings::is_open(&state, &path), was_open) {
                (true, _) => {}
                (false, true) => findings::outdate(&state, &path),
                (false, false) => findings::set(server, &mut state, &path, diagnostics),
            }
            self.sights.insert(path, sight);
        }
    }

    /// It blocks.
    fn catch_up(&mut self, server: &Arc<Server>, mut changed: BTreeSet<PathBuf>) {
        let now = Workspace::now(&mut server.state(), self.workspace.folder.clone());
        for stamp in self.stamps.values_mut().filter(|stamp| !stamp.holds()) {
            *stamp = StampedPath::of(stamp.path.clone());
            changed.insert(stamp.path.clone());
        }
        let has_new_settings = !now.has_settings_of(&self.workspace)
            || changed.iter().any(|path| PROJECT_FILES.contains(&&*file_name(path)));
        if changed.is_empty() && !has_new_settings {
            return;
        }
        self.workspace = now;
        let listed = self.workspace.project().and_then(|project| {
            let is_there = self.workspace.folder.exists();
            let files = if is_there { self.workspace.files(&project)? } else { Vec::new() };
            Ok((project, files))
        });
        let (project, mut files) = match listed {
            Ok(listed) => listed,
            Err(_) if !has_new_settings => return,
            Err(error) => {
                let message =
                    format!("The workspace's findings are out of date. {}", error.message);
                return server.editor.show(MessageType::WARNING, message);
            }
        };

        let has_lost_files = self.drop_all_but(server, &files);
        let has_new_files = files.iter().any(|path| !self.sights.contains_key(path));
        let reaches_all = has_lost_files || has_new_files || has_new_settings;
        if !reaches_all && !changed.iter().any(|path| is_generated(path)) {
            // Build files read one another, and are few.
            let is_build_file = |path: &PathBuf| build_file::Kind::of(path).is_some();
            let has_build_file = changed.iter().any(is_build_file);
            files.retain(|path| {
                self.sights[path].iter().chain([path]).any(|seen| changed.contains(seen))
                    || has_build_file && is_build_file(path)
            });
        }
        let checked = findings::check(&self.workspace, project, &files, &Meter::default());
        self.publish(server, checked);
    }

    /// Takes back the findings of every other file, and says whether there was one.
    fn drop_all_but(&mut self, server: &Arc<Server>, files: &[PathBuf]) -> bool {
        let files = BTreeSet::from_iter(files);
        let gone = Vec::from_iter(self.sights.extract_if(|path, _| !files.contains(path)));
        let mut state = server.state();
        for (path, _) in gone.iter().filter(|_| !self.changes.is_closed()) {
            findings::set(server, &mut state, path, Vec::new());
        }
        !gone.is_empty()
    }

    /// A folder's stamp shows the files that come into it and leave it.
    fn watch(&mut self, path: &Path) {
        let folders =
            path.ancestors().skip(1).take_while(|it| it.starts_with(&self.workspace.folder));
        for path in std::iter::once(path).chain(folders) {
            if self.stamps.contains_key(path) {
                return;
            }
            let stamp = StampedPath::of_file_read_since(path.to_owned(), self.workspace.moment);
            self.stamps.insert(path.to_owned(), stamp);
        }
    }
}
