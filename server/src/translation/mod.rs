//! The headers that let hipcc build a source that keeps its CUDA spelling.
//!
//! Each header of the toolkit that a project includes gets a stand-in of the same path, which
//! includes HIP's and then [`NAMES`]. Nothing here does any I/O.

mod render;

pub(crate) use render::{is_generated, may_write, render};

use crate::api::HipVersion;
use crate::syntax::Source;

/// The folder of the generated headers. Only a HIP build has it on its include path.
pub const FOLDER: &str = "cuhip_include";

/// The header that a HIP build includes before each file, as nvcc does by itself.
pub const PRELUDE: &str = "cuda_runtime.h";

/// The macro that tells a HIP build for AMD, in host code too.
pub(crate) const AMD: &str = "__HIP_PLATFORM_AMD__";

/// The header that holds every translation but those of headers.
pub(crate) const NAMES: &str = "cuhip_names.h";

/// The words before the version in [`NAMES`].
const VERSION_MARK: &str = "// For HIP ";

const OVERLOADS: &str = include_str!("overloads.h");

/// One thing that the generated headers do in place of an edit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Translation {
    pub kind: Kind,
    /// A name, or the path of a header.
    pub cuda: String,
    pub hip: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A macro. It stands for nothing if `hip` is empty.
    Name,
    /// A function that has CUDA's overloads and default arguments in C++.
    Call,
    /// A macro that HIP's own headers must not see, since they declare and call the same name.
    WarpFunction,
    /// A macro that is defined once HIP's include guard is.
    IncludeGuard,
    /// A macro that the stand-in for a header defines before its includes.
    HeaderSetting,
    /// An include in the stand-in for a header.
    Header,
}

impl Translation {
    pub fn new(kind: Kind, cuda: &str, hip: &str) -> Translation {
        Translation { kind, cuda: cuda.to_owned(), hip: hip.to_owned() }
    }

    /// `None` if there are no overloads for this function.
    pub(crate) fn call(cuda: &str, hip: &str) -> Option<Translation> {
        overloads_of(cuda).map(|_| Translation::new(Kind::Call, cuda, hip))
    }

    /// `None` for a path that would lead out of the folder, or that not every system can store.
    pub(crate) fn header(cuda: &str, hip: &str) -> Option<Translation> {
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        };
        cuda.split('/').all(is_plain).then(|| Translation::new(Kind::Header, cuda, hip))
    }

    /// The generated header that holds it, from [`FOLDER`].
    pub(crate) fn file(&self) -> &str {
        match self.kind {
            Kind::Header | Kind::HeaderSetting => &self.cuda,
            Kind::Name | Kind::Call | Kind::WarpFunction | Kind::IncludeGuard => NAMES,
        }
    }

    /// Whether a generated header holds it, however that has been formatted since.
    pub(crate) fn is_in(&self, header: &Source) -> bool {
        let has_overloads = || header.occurrences(&self.cuda).any(|name| !name.in_directive());
        match self.kind {
            Kind::Name | Kind::WarpFunction => {
                header.macros_named(&self.cuda).any(|found| found.body.text() == self.hip)
            }
            Kind::Call => has_overloads(),
            Kind::IncludeGuard => header.mentions(&self.cuda),
            Kind::HeaderSetting => header.mentions(&self.hip),
            Kind::Header => header.includes().iter().any(|include| include.path == self.hip),
        }
    }
}

/// The HIP that the text of [`NAMES`] was written for.
pub(crate) fn version_in(names: &str) -> Option<HipVersion> {
    let line = names.lines().find_map(|line| line.strip_prefix(VERSION_MARK))?;
    line.split_whitespace().next()?.parse().ok()
}

fn overloads_of(function: &str) -> Option<&'static str> {
    let mut blocks = OVERLOADS.split("\n//: ").skip(1).filter_map(|block| block.split_once('\n'));
    blocks.find(|(name, _)| *name == function).map(|(_, code)| code.trim_end())
}
