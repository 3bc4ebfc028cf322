//! The user's settings, and how they lie over a project's `cuhip.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::project::{self, Config, Project, VendorFlags};
use crate::toolchain::CompilerPaths;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Settings {
    pub(super) compilers: CompilerPaths,
    pub(super) compile: CompileWhen,
    pub(super) jobs: usize,
    pub(super) code_lens: bool,
    pub(super) loop_lens: bool,
    pub(super) inlay_hints: bool,
    /// The keys of `cuhip.toml` that are set, each with a valid value.
    pub(super) project_keys: Map<String, Value>,
    vendor_flags: VendorFlags,
    /// Flags for every project, which no repository can set.
    user_flags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum CompileWhen {
    Edit,
    Save,
    Request,
}

impl Settings {
    /// Reads layers of settings, of which the last wins. A bad value costs only its own key, and
    /// gives a sentence for the user.
    pub(super) fn read(layers: &[&Value]) -> (Settings, Vec<String>) {
        let mut settings = Settings::default();
        let mut mistakes = Vec::new();
        let sections = layers.iter().filter_map(|layer| section(layer).as_object());
        // A later `null` takes an earlier value back.
        let merged: BTreeMap<&String, &Value> = sections.flatten().collect();
        for (key, value) in merged.into_iter().filter(|(_, value)| !value.is_null()) {
            if let Err(cause) = settings.set(key, value) {
                mistakes.push(format!("The setting cuhip.{key} is ignored: {cause}."));
            }
        }
        (settings, mistakes)
    }

    /// A project with the flags of these settings that its configuration cannot hold.
    pub(super) fn with_flags(&self, project: Project) -> Project {
        let own = project::flags::of_user(project.root(), &self.user_flags);
        project.with_vendor_flags(self.vendor_flags.clone()).with_flags(own)
    }

    pub(super) fn gives_same_projects(&self, other: &Settings) -> bool {
        (&self.project_keys, &self.vendor_flags, &self.user_flags)
            == (&other.project_keys, &other.vendor_flags, &other.user_flags)
    }

    /// A project's configuration with these settings in place of its own.
    pub(super) fn over(&self, config: Config) -> Config {
        let mut merged = serde_json::to_value(&config).unwrap_or_default();
        for (key, value) in &self.project_keys {
            match (&mut merged[key], value) {
                (Value::Object(table), Value::Object(more)) => table.extend(more.clone()),
                (slot, _) => *slot = value.clone(),
            }
        }
        serde_json::from_value(merged).unwrap_or(config)
    }

    fn set(&mut self, key: &str, value: &Value) -> anyhow::Result<()> {
        match key {
            "nvcc" => self.compilers.nvcc = compiler_path(value)?,
            "hipcc" => self.compilers.hipcc = compiler_path(value)?,
            "compile" => self.compile = CompileWhen::deserialize(value)?,
            "jobs" => self.jobs = NonZeroUsize::deserialize(value)?.get(),
            "code_lens" => self.code_lens = bool::deserialize(value)?,
            "loop_lens" => self.loop_lens = bool::deserialize(value)?,
            "inlay_hints" => self.inlay_hints = bool::deserialize(value)?,
            "nvcc_flags" => self.vendor_flags.nvcc_flags = Deserialize::deserialize(value)?,
            "hipcc_flags" => self.vendor_flags.hipcc_flags = Deserialize::deserialize(value)?,
            "user_flags" => self.user_flags = Deserialize::deserialize(value)?,
            // A plugin keeps settings of its own in the same section.
            _ if !is_project_key(key) => {}
            _ => {
                Config::deserialize(&json!({key: value}))?;
                self.project_keys.insert(key.to_owned(), value.clone());
            }
        }
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Settings {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Settings {
            compilers: CompilerPaths::default(),
            compile: CompileWhen::Edit,
            jobs: (cores / 2).clamp(2, 4),
            code_lens: true,
            loop_lens: true,
            inlay_hints: false,
            project_keys: Map::new(),
            vendor_flags: VendorFlags::default(),
            user_flags: Vec::new(),
        }
    }
}

/// Some clients send the section's content, and some an object that holds the section.
pub(super) fn section(settings: &Value) -> &Value {
    settings.get("cuhip").unwrap_or(settings)
}

fn is_project_key(key: &str) -> bool {
    schemars::schema_for!(Config).get("properties").is_some_and(|all| all.get(key).is_some())
}

/// A relative path would lead into the repository, which is where editors start the server.
fn compiler_path(value: &Value) -> anyhow::Result<Option<PathBuf>> {
    let text = <&str>::deserialize(value)?;
    let path = match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(text),
    };
    anyhow::ensure!(
        path.is_absolute() || !text.contains(std::path::is_separator),
        "give an absolute path, or a program's bare name"
    );
    Ok((!text.is_empty()).then_some(path))
}
