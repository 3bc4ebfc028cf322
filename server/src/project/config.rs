//! `cuhip.toml`. An editor's settings have the same keys.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::VendorFlags;
use crate::api::HipVersion;
use crate::compat::WarpStrategy;
use crate::listing::Target;
use crate::text::{LineIndex, Span};

/// A project's settings. None of them can name a program: the file comes with the repository.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The GPUs to compile and port for, such as `["sm_90", "gfx90a"]`. An empty list turns
    /// compiling off.
    #[schemars(with = "Option<Vec<String>>")]
    pub targets: Option<Vec<Target>>,
    /// Compiler flags, such as `-Iinclude`. Paths count from the folder of this file.
    pub flags: Vec<String>,
    /// What a warp is where wavefronts have 64 lanes.
    #[serde(deserialize_with = "warp_setting")]
    pub warp: WarpSetting,
    /// The HIP to write for, such as `"6.3"`. By default that of the hipcc found, else the newest.
    pub hip_version: Option<HipVersion>,
    /// Write the full port of a PyTorch extension. By default the renames are left to its build.
    pub torch: bool,
    /// Files to leave alone, as patterns of `.gitignore`.
    pub exclude: Vec<String>,
    /// Further renames of names and include paths, from CUDA to HIP. They win over the built-in
    /// ones, so a name that maps to itself stays.
    pub mappings: BTreeMap<String, String>,
    /// Rules to switch off, or to give another severity. It changes what is reported, never a port.
    pub rules: crate::rules::Levels,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum WarpSetting {
    /// Native where the code is written in terms of `warpSize` and never assumes 32; else 32.
    #[default]
    Auto,
    /// Each half of a 64-lane wavefront is a warp.
    #[serde(rename = "32")]
    #[value(name = "32")]
    Lanes32,
    /// The whole wavefront is a warp.
    Native,
}

/// A mistake in `cuhip.toml`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}:{line}: {message}", path.display())]
pub struct ConfigError {
    pub path: PathBuf,
    pub span: Span,
    /// Counts from 1.
    pub line: usize,
    pub message: String,
}

impl Config {
    pub const FILE_NAME: &str = "cuhip.toml";

    /// The settings of the project at `root`; the defaults if it has no `cuhip.toml`.
    pub fn load(root: &Path) -> Result<Config, ConfigError> {
        let path = root.join(Config::FILE_NAME);
        let unreadable = |cause: String| ConfigError {
            path: path.clone(),
            span: Span::default(),
            line: 1,
            message: format!("cannot be read: {cause}"),
        };
        let text = match super::read(&path) {
            Ok((text, _)) => text,
            Err(super::ReadError::Io(error))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Config::default());
            }
            Err(error) => return Err(unreadable(error.to_string())),
        };
        Config::parse(&text).map_err(|error| ConfigError { path, ..error })
    }

    pub fn parse(text: &str) -> Result<Config, ConfigError> {
        let mistake = |span: Span, message: String| ConfigError {
            path: Config::FILE_NAME.into(),
            span,
            line: LineIndex::new(text).line_of(span.start) + 1,
            message,
        };
        let read = || {
            toml::from_str::<VendorFlags>(text)?;
            let mut table = toml::de::DeTable::parse(text)?;
            VendorFlags::KEYS.iter().for_each(|&key| _ = table.get_mut().remove(key));
            Config::deserialize(toml::de::Deserializer::from(table))
        };
        let config = read().map_err(|error| {
            let span = error.span().map_or_else(Span::default, |at| Span::new(at.start, at.end));
            mistake(span, with_nearest_key(error.message()))
        })?;
        match toml::from_str::<Placed>(text).ok().and_then(|placed| placed.mistake()) {
            Some((at, message)) => Err(mistake(Span::new(at.start, at.end), message)),
            None => Ok(config),
        }
    }
}

/// The values that can have the right type and be wrong all the same, with their places.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Placed {
    exclude: Vec<Spanned<String>>,
    mappings: BTreeMap<Spanned<String>, String>,
}

impl Placed {
    fn mistake(&self) -> Option<(Range<usize>, String)> {
        let bad_pattern = self.exclude.iter().find_map(|pattern| {
            let error = GitignoreBuilder::new("").add_line(None, pattern.get_ref()).err()?;
            Some((pattern.span(), error.to_string()))
        });
        let is_name =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        bad_pattern.or_else(|| {
            let mut mappings = self.mappings.iter();
            let (cuda, _) =
                mappings.find(|(cuda, hip)| !is_name(cuda.get_ref()) || !is_name(hip))?;
            let rule = "must be from one name or path to another, in ASCII with no spaces";
            Some((cuda.span(), format!("the mapping of `{cuda}` {rule}")))
        })
    }
}

impl WarpSetting {
    /// The strategy, unless the code is to decide it.
    pub fn strategy(self) -> Option<WarpStrategy> {
        match self {
            WarpSetting::Auto => None,
            WarpSetting::Lanes32 => Some(WarpStrategy::Lanes32),
            WarpSetting::Native => Some(WarpStrategy::Native),
        }
    }
}

/// People write the width with quotes and without.
fn warp_setting<'de, D: serde::Deserializer<'de>>(input: D) -> Result<WarpSetting, D::Error> {
    let text = match serde_json::Value::deserialize(input)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    clap::ValueEnum::from_str(&text, false)
        .map_err(|_| serde::de::Error::custom(r#"`warp` is "auto", "32" or "native""#))
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a suggestion.
fn with_nearest_key(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let Some(unknown) = quoted.next().filter(|_| message.starts_with("unknown field")) else {
        return message.to_owned();
    };
    match quoted
        .chain(VendorFlags::KEYS)
        .min_by_key(|key| strsim::damerau_levenshtein(unknown, key))
    {
        Some(nearest) => format!("unknown key `{unknown}`; the nearest is `{nearest}`"),
        None => message.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_error(text: &str, expected: &str) {
        assert_eq!(Config::parse(text).unwrap_err().to_string(), expected);
    }

    #[test]
    fn a_mistake_is_given_with_its_line() {
        check_error(
            "warp = '32'\ntarget = []",
            "cuhip.toml:2: unknown key `target`; the nearest is `targets`",
        );
        check_error(
            "\n\ntargets = ['a100']",
            "cuhip.toml:3: `a100` is not a target; write one like sm_90 (SASS), compute_90 (PTX) or gfx90a (GCN)",
        );
        check_error(
            "# foo\n[mappings]\nfoo = ''",
            "cuhip.toml:3: the mapping of `foo` must be from one name or path to another, in \
             ASCII with no spaces",
        );
    }

    #[test]
    fn a_vendors_flags_are_checked_like_any_key() {
        assert!(Config::parse("nvcc_flags = ['-DA']\nhipcc_flags = []").is_ok());
        check_error(
            "\nhipcc_flags = 1",
            "cuhip.toml:2: invalid type: integer `1`, expected a sequence",
        );
        check_error(
            "hip_flags = []",
            "cuhip.toml:1: unknown key `hip_flags`; the nearest is `hipcc_flags`",
        );
    }

    #[test]
    fn the_warp_width_may_be_a_number() {
        assert_eq!(Config::parse("warp = 32").unwrap().warp, WarpSetting::Lanes32);
        assert_eq!(Config::parse("warp = 'native'").unwrap().warp, WarpSetting::Native);
        check_error("warp = 64", "cuhip.toml:1: `warp` is \"auto\", \"32\" or \"native\"");
    }
}
