//! The events that make findings and compiles old, and how far each one reaches.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::State;
use crate::lsp::documents::{DocumentKey, SourceDocument};
use crate::lsp::scheduler::Trigger;
use crate::lsp::settings::Settings;
use crate::project::Config;
use crate::syntax::Source;
use crate::toolchain::{StampedPath, real};

impl State {
    /// Takes note of a source buffer that the client has opened.
    pub(in crate::lsp) fn buffer_opened(&mut self, key: &DocumentKey) {
        let Some(document) = self.sources.get_mut(key) else { return };
        document.build.outdate(Trigger::Save);
        let (path, root) = (document.path.clone(), document.root.clone());
        let text = String::from(&document.buffer.rope);
        let is_news = key.stands_for_file() && !self.is_long_on_disk(&root, &path, &text);
        self.read_buffer(key, text);
        if is_news {
            self.file_changed(&path, Trigger::Save);
        }
        self.check_first(key);
    }

    /// A source buffer's rope has changed. Its text is read when someone next takes the state.
    ///
    /// Says whether this is news. If nobody has had the state since the last key, all that depends on
    /// the buffer is still marked as old, and all that waits for a pause still waits.
    pub(in crate::lsp) fn buffer_typed_in(&mut self, key: &DocumentKey) -> bool {
        let is_news = self.typed_in.replace(key.clone()).is_none();
        let Some(document) = self.sources.get_mut(key).filter(|_| is_news) else { return false };
        document.build.outdate(Trigger::Edit);
        let path = document.path.clone();
        if key.stands_for_file() {
            self.file_changed(&path, Trigger::Edit);
        }
        self.touched.push(key.clone());
        true
    }

    pub(in crate::lsp) fn read_typed_buffer(&mut self, unless: Option<&DocumentKey>) {
        if let Some(key) = self.typed_in.take_if(|key| Some(&*key) != unless)
            && let Some(document) = self.sources.get(&key)
        {
            self.read_buffer(&key, String::from(&document.buffer.rope));
        }
    }

    fn read_buffer(&mut self, key: &DocumentKey, text: String) {
        let Some(document) = self.sources.get_mut(key) else { return };
        // The old text goes first, so that a panic below cannot leave it behind as the present one.
        let source = Arc::new(match document.source.take() {
            Some(earlier) => earlier.edited(text),
            None => Source::new(text),
        });
        document.source = Some(source.clone());
        let projects = self.projects.seeing(&document.path, &document.root);
        for project in projects.filter(|_| key.stands_for_file()) {
            project.set_buffer(&document.path, source.clone());
        }
    }

    /// Has a document's whole text checked, before any other's.
    pub(in crate::lsp) fn check_first(&mut self, key: &DocumentKey) {
        self.read_typed_buffer(None);
        self.unpublished.retain(|other| other != key);
        self.unpublished.push_front(key.clone());
        self.touch(key);
    }

    /// A file that other documents may include has changed, in its buffer or on the disk.
    pub(in crate::lsp) fn file_changed(&mut self, path: &Path, trigger: Trigger) {
        let (mut reached, target) = (Vec::new(), real(path));
        for (key, document) in self.sources.iter_mut().filter(|(_, other)| other.path != path) {
            let depends = document.build.may_depend_on(path)
                || target != path && document.build.may_depend_on(&target);
            if depends {
                document.build.outdate(trigger);
            }
            // Facts of the whole project, such as its warp strategy, wait for a save: to follow
            // each keystroke would mean reading every open document again.
            let sees = document.snapshot.as_ref().is_some_and(|snapshot| snapshot.may_see(path));
            if depends || sees || trigger != Trigger::Edit {
                document.snapshot = None;
                reached.push(key.clone());
            }
        }
        reached.iter().for_each(|key| self.touch(key));
    }

    pub(in crate::lsp) fn buffer_closed(&mut self, document: &SourceDocument) {
        let SourceDocument { path, root, source, .. } = document;
        self.projects.all().for_each(|project| project.close_buffer(path));
        if !source.as_ref().is_some_and(|source| self.is_long_on_disk(root, path, source.text())) {
            self.disk_changed(path);
        }
        self.close_unused_projects();
    }

    /// Whether opening or closing a buffer changes nothing, so that a look at a header restarts no
    /// compile. A compile that is under way may have read a file's earlier text, if it is new.
    fn is_long_on_disk(&self, root: &Path, path: &Path, text: &str) -> bool {
        const LONGEST_COMPILE: Duration = Duration::from_secs(600);
        let on_disk = self.projects.get(root).and_then(|project| project.source(path));
        on_disk.is_some_and(|on_disk| on_disk.text() == text)
            && StampedPath::of_file_read_since(path.to_owned(), SystemTime::now() - LONGEST_COMPILE)
                .holds()
    }

    /// The compilers saw the buffer already, but what the project knows of its files may be old.
    pub(in crate::lsp) fn buffer_saved(&mut self, path: &Path) {
        self.projects.all().for_each(|project| project.forget(path));
        self.sources.values_mut().for_each(|document| document.snapshot = None);
        self.complete_all(Trigger::Save);
    }

    /// What a port said of a file has been added to its findings, or taken back.
    pub(in crate::lsp) fn remarks_changed(&mut self, path: &Path) {
        let key = DocumentKey::File(path.to_owned());
        if let Some(document) = self.sources.get_mut(&key) {
            document.snapshot = None;
            self.touch(&key);
        }
    }

    /// A file has been written, created or deleted, and not by a save that the client told of.
    pub(in crate::lsp) fn disk_changed(&mut self, path: &Path) {
        self.projects.all().for_each(|project| project.forget(path));
        self.file_changed(path, Trigger::Save);
    }

    /// Looks for changes to the files that a document's results come from, since not every client
    /// watches files, and none watches those outside its workspace.
    pub(in crate::lsp) fn check_disk(&mut self, key: &DocumentKey) {
        let Some(document) = self.sources.get(key) else { return };
        if self.projects.is_config_outdated(&document.root) {
            return self.reload_projects();
        }
        let has_changed =
            |stamp: &&StampedPath| !self.is_read_from_buffer(&stamp.path) && !stamp.holds();
        let changed = document.build.dependencies().iter().filter(has_changed);
        let mut changed = Vec::from_iter(changed.map(|stamp| stamp.path.clone()));
        changed.extend(document.build.change_on_disk());
        if changed.iter().any(|path| path.ends_with(Config::FILE_NAME)) {
            return self.reload_projects();
        }
        changed.iter().for_each(|path| self.disk_changed(path));
        if !changed.is_empty() {
            self.outdate(key, Trigger::Save);
        }
    }

    pub(in crate::lsp) fn check_disk_for_all(&mut self) {
        self.sources
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|key| self.check_disk(key));
    }

    pub(in crate::lsp) fn set_settings(&mut self, settings: Settings) {
        if settings == self.settings {
            return;
        }
        let old = std::mem::replace(&mut self.settings, settings);
        self.annotations_changed = true;
        let has_new_targets =
            old.project_keys.get("targets") != self.settings.project_keys.get("targets");
        if has_new_targets && self.chosen_targets.is_some() {
            self.choose_targets(None);
        }
        if old.compilers != self.settings.compilers {
            self.look_for_compilers_again();
        } else if !old.gives_same_projects(&self.settings) {
            self.reload_projects();
        } else if old.compile != self.settings.compile {
            self.complete_all(Trigger::Save);
        }
    }

    pub(in crate::lsp) fn look_for_compilers_again(&mut self) {
        self.toolchains = None;
        self.projects.forget_hip_targets();
        self.reload_projects();
    }

    /// Compiles what is not finished in each document, as far as the trigger allows.
    pub(in crate::lsp) fn complete_all(&mut self, trigger: Trigger) {
        for key in self.sources.keys().cloned().collect::<Vec<_>>() {
            self.complete(&key, trigger);
        }
    }

    pub(in crate::lsp) fn complete(&mut self, key: &DocumentKey, trigger: Trigger) {
        if let Some(document) = self.sources.get_mut(key) {
            document.build.complete(trigger);
            self.touch(key);
        }
    }

    pub(in crate::lsp) fn outdate(&mut self, key: &DocumentKey, trigger: Trigger) {
        if let Some(document) = self.sources.get_mut(key) {
            document.build.outdate(trigger);
            self.annotations_changed = true;
            self.touch(key);
        }
    }
}
