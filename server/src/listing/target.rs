//! The names of what is compiled for: `sm_90`, `compute_90` and `gfx90a`.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::unit::Vendor;

/// A GPU and a kind of assembly. Its name is checked, and so is safe on a command line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Target {
    isa: Isa,
    name: Arc<str>,
}

/// A kind of assembly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    Sass,
    Ptx,
    Gcn,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a target; write one like sm_90 (SASS), compute_90 (PTX) or gfx90a (GCN)")]
pub struct BadTarget(String);

impl Target {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn isa(&self) -> Isa {
        self.isa
    }

    pub fn vendor(&self) -> Vendor {
        if self.isa == Isa::Gcn { Vendor::Amd } else { Vendor::Nvidia }
    }

    /// The name without AMD's features: `gfx90a` for `gfx90a:xnack+`.
    pub fn processor(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    /// NVIDIA's number for the architecture: 90 for `sm_90a` and `compute_90`.
    pub fn sm(&self) -> Option<u32> {
        self.name.split_once('_')?.1.trim_end_matches(['a', 'f']).parse().ok()
    }

    /// A number that is higher for a vendor's later architectures. A generic target has that of the
    /// first of its family.
    pub(crate) fn generation(&self) -> u32 {
        let amd = || {
            let number = self.processor().strip_prefix("gfx")?;
            let digits = match number.strip_suffix("-generic") {
                Some(family) if family.contains('-') => family.replace('-', "") + "0",
                Some(family) => format!("{family}00"),
                None => number.to_owned(),
            };
            u32::from_str_radix(&digits, 16).ok()
        };
        self.sm().or_else(amd).unwrap_or(0)
    }

    /// The same NVIDIA architecture as SASS or as PTX. An AMD target stays as it is.
    pub fn with_isa(&self, isa: Isa) -> Target {
        let name = match (self.name.split_once('_'), isa) {
            (Some((_, number)), Isa::Sass) => format!("sm_{number}"),
            (Some((_, number)), Isa::Ptx) => format!("compute_{number}"),
            _ => return self.clone(),
        };
        Target { isa, name: name.into() }
    }
}

impl FromStr for Target {
    type Err = BadTarget;

    fn from_str(name: &str) -> Result<Target, BadTarget> {
        let isa = match name.split_once('_') {
            Some(("sm", number)) if is_nvidia_number(number) => Isa::Sass,
            Some(("compute", number)) if is_nvidia_number(number) => Isa::Ptx,
            None if name.strip_prefix("gfx").is_some_and(is_amd_processor) => Isa::Gcn,
            _ => return Err(BadTarget(name.to_owned())),
        };
        Ok(Target { isa, name: name.into() })
    }
}

fn is_nvidia_number(number: &str) -> bool {
    let digits = number.strip_suffix(['a', 'f']).unwrap_or(number);
    (2..=3).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_amd_processor(text: &str) -> bool {
    let mut parts = text.split(':');
    let number = parts.next().unwrap_or_default();
    let is_number = match number.strip_suffix("-generic") {
        Some(family) => family.split('-').all(|part| part.parse::<u8>().is_ok()),
        None => {
            (3..=4).contains(&number.len())
                && number.starts_with(|first: char| first.is_ascii_digit())
                && number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        }
    };
    is_number && parts.all(|part| matches!(part, "xnack+" | "xnack-" | "sramecc+" | "sramecc-"))
}

impl TryFrom<String> for Target {
    type Error = BadTarget;

    fn try_from(name: String) -> Result<Target, BadTarget> {
        name.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> String {
        target.name.to_string()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.name)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Isa::Sass => "SASS",
            Isa::Ptx => "PTX",
            Isa::Gcn => "GCN",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_their_kind_of_assembly() {
        let isa = |name: &str| name.parse::<Target>().map(|target| target.isa()).ok();
        assert_eq!(isa("sm_90a"), Some(Isa::Sass));
        assert_eq!(isa("compute_120f"), Some(Isa::Ptx));
        assert_eq!(isa("gfx90a:sramecc+:xnack-"), Some(Isa::Gcn));
        assert_eq!(isa("gfx10-3-generic"), Some(Isa::Gcn));
        for name in ["", "sm_", "sm90", "native", "gfx", "gfx90a;id", "sm_90 ", "gfx90a:$(id)"] {
            assert_eq!(isa(name), None, "{name}");
        }
    }

    #[test]
    fn a_generic_target_stands_at_the_start_of_its_family() {
        let names =
            "gfx803 gfx9-generic gfx90a gfx9-4-generic gfx950 gfx10-3-generic gfx11-generic";
        let generations = names.split(' ').map(|name| name.parse::<Target>().unwrap().generation());
        assert!(generations.is_sorted_by(|earlier, later| earlier < later));
    }

    #[test]
    fn sass_and_ptx_of_one_architecture_convert() {
        let target: Target = "sm_90a".parse().unwrap();
        assert_eq!((target.with_isa(Isa::Ptx).name(), target.sm()), ("compute_90a", Some(90)));
    }
}
