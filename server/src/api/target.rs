//! The HIP that a port is written for.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{HipName, HipVersion, Kind, Library, table};

/// A HIP version and, where that HIP is installed, what its headers declare.
#[derive(Clone, Debug)]
pub struct HipTarget {
    version: HipVersion,
    installed: Option<Arc<InstalledHeaders>>,
}

impl HipTarget {
    pub fn new(version: HipVersion) -> Self {
        Self { version, installed: None }
    }

    /// Gives the installed headers the last word on each library that is among them.
    pub fn with_installed(self, headers: InstalledHeaders) -> Self {
        Self { installed: Some(Arc::new(headers)), ..self }
    }

    pub fn version(&self) -> HipVersion {
        self.version
    }

    /// Whether the target declares this name. Members are qualified: `hipcub::BlockScan`.
    pub fn has(&self, hip_name: &str) -> bool {
        match table::hip(hip_name) {
            Some(hip) => self.declares(&hip),
            None => self.installed.as_ref().is_some_and(|found| found.contains(hip_name)),
        }
    }

    /// Whether the target has this header, such as `hip/hip_bf16.h`.
    pub fn has_header(&self, path: &str) -> bool {
        self.has(path)
    }

    /// Whether this library's headers were found; `None` if no installed HIP was looked at.
    pub fn is_installed(&self, library: Library) -> Option<bool> {
        self.installed.as_ref().map(|found| found.contains(library.hip_header()))
    }

    pub(super) fn declares(&self, hip: &HipName) -> bool {
        match &self.installed {
            // A partner with no header is one of the language's own types.
            _ if hip.header.is_empty() => true,
            Some(found) if found.contains(hip.library.hip_header()) => found.contains(hip.name),
            _ => {
                hip.since.is_none_or(|since| since <= self.version)
                    && hip.until.is_none_or(|until| self.version < until)
            }
        }
    }

    /// Whether hipBLAS can take `hipDataType` and compute types, as cuBLAS does.
    pub(super) fn blas_takes_hip_types(&self) -> bool {
        self.has("hipblasComputeType_t")
    }
}

impl Default for HipTarget {
    fn default() -> Self {
        Self::new(HipVersion::TESTED)
    }
}

/// The headers of an installed HIP, and the names that they declare.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct InstalledHeaders(FxHashSet<Box<str>>);

impl InstalledHeaders {
    /// The headers to look for.
    pub fn known_headers() -> impl Iterator<Item = &'static str> {
        table::all_hip().filter(|hip| hip.kind == Kind::Header).map(|hip| hip.name)
    }

    fn contains(&self, name_or_header: &str) -> bool {
        self.0.contains(name_or_header)
    }
}

/// Collects names and header paths alike.
impl<'a> FromIterator<&'a str> for InstalledHeaders {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().map(Box::from).collect())
    }
}

impl std::fmt::Debug for InstalledHeaders {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "InstalledHeaders({} names)", self.0.len())
    }
}
