//! `nvcc_flags` and `hipcc_flags`. They stand beside [`Config`], whose fields are released.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Config;
use crate::unit::Vendor;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct VendorFlags {
    /// Flags for nvcc alone. They follow `flags`.
    pub nvcc_flags: Option<Vec<String>>,
    /// Flags for hipcc alone. They follow `flags`.
    pub hipcc_flags: Option<Vec<String>>,
}

impl VendorFlags {
    pub const KEYS: [&str; 2] = ["nvcc_flags", "hipcc_flags"];

    /// A mistake gives none, and is [`Config::load`]'s to report.
    pub(super) fn load(root: &Path) -> VendorFlags {
        let text = super::read(&root.join(Config::FILE_NAME)).ok();
        text.and_then(|(text, _)| toml::from_str(&text).ok()).unwrap_or_default()
    }

    pub(super) fn of(&self, vendor: Vendor) -> &[String] {
        let own = if vendor == Vendor::Nvidia { &self.nvcc_flags } else { &self.hipcc_flags };
        own.as_deref().unwrap_or_default()
    }

    pub(super) fn or(self, other: VendorFlags) -> VendorFlags {
        VendorFlags {
            nvcc_flags: self.nvcc_flags.or(other.nvcc_flags),
            hipcc_flags: self.hipcc_flags.or(other.hipcc_flags),
        }
    }
}
