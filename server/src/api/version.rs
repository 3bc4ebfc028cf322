//! HIP's version numbers.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A version of HIP. Up to 7.2 this is also the version of ROCm; ROCm 10.0 ships HIP 7.15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HipVersion {
    pub major: u16,
    pub minor: u16,
}

impl HipVersion {
    /// The oldest version that the table knows.
    pub const OLDEST: Self = Self::new(5, 2);
    /// The newest version that the table knows.
    pub const NEWEST: Self = Self::new(7, 15);
    /// The newest version that the tests compile with. A port writes for it unless it is told of
    /// another, or finds a hipcc.
    pub(crate) const TESTED: Self = Self::new(7, 2);

    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a HIP version; write it as MAJOR.MINOR, such as 6.3")]
pub struct ParseVersionError(String);

impl FromStr for HipVersion {
    type Err = ParseVersionError;

    /// Reads `6`, `6.3` and `6.3.42131-fa1d09cbd`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.trim().splitn(3, '.').map(str::parse);
        match (parts.next(), parts.next().unwrap_or(Ok(0))) {
            (Some(Ok(major)), Ok(minor)) => Ok(Self { major, minor }),
            _ => Err(ParseVersionError(text.to_owned())),
        }
    }
}

impl fmt::Display for HipVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

impl TryFrom<String> for HipVersion {
    type Error = ParseVersionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<HipVersion> for String {
    fn from(version: HipVersion) -> Self {
        version.to_string()
    }
}

impl schemars::JsonSchema for HipVersion {
    fn schema_name() -> Cow<'static, str> {
        "HipVersion".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "pattern": r"^\d+(\.\d+(\..*)?)?$" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_and_hipcc_write() {
        assert_eq!("6".parse::<HipVersion>().unwrap(), HipVersion::new(6, 0));
        assert_eq!("5.7.31921-0".parse::<HipVersion>().unwrap(), HipVersion::new(5, 7));
        assert!("7.15".parse::<HipVersion>().unwrap() > HipVersion::new(7, 2));
        for bad in ["", "six", "6.", "6.x", "-1.0"] {
            assert!(bad.parse::<HipVersion>().is_err(), "{bad}");
        }
    }
}
