//! The targets that the user has switched to, which last until the setting `targets` changes.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::State;
use crate::listing::Target;
use crate::lsp::kept::Topic;

#[derive(Serialize, Deserialize)]
pub(super) struct Kept {
    chosen: Option<Vec<Target>>,
    setting: Option<Value>,
}

impl State {
    /// Findings follow the targets too, so the projects are made anew.
    pub(in crate::lsp) fn choose_targets(&mut self, chosen: Option<Vec<Target>>) {
        (self.chosen_targets, self.kept_targets) = (chosen.clone(), None);
        self.topic().save(&Kept { chosen, setting: self.setting() });
        self.reload_projects();
    }

    pub(in crate::lsp) fn load_targets(&mut self) {
        self.kept_targets = self.topic().load();
    }

    /// Call it whenever settings have come.
    pub(in crate::lsp) fn resume_targets(&mut self) {
        let setting = self.setting();
        if let Some(kept) = self.kept_targets.take_if(|kept| kept.setting == setting) {
            self.chosen_targets = kept.chosen;
            self.reload_projects();
        }
    }

    fn setting(&self) -> Option<Value> {
        self.settings.project_keys.get("targets").cloned()
    }

    fn topic(&self) -> Topic<'_> {
        Topic::Targets(self.workspace_folder.as_deref().unwrap_or(Path::new("")))
    }
}
