//! Ports CMake files, Makefiles and the `setup.py` of a PyTorch extension.
//!
//! It does no I/O: [`Setting`] brings what other files say.
//!
//! Each language translates one statement at a time into [`note::Note`]s. The rewritten form applies
//! their edits. The single-source form keeps the statement, and sets its port beside it under a test
//! of `USE_HIP`, so the two forms cannot disagree.

mod cmake;
pub(crate) mod compiles;
pub(crate) mod defaults;
mod flags;
mod kind;
mod libraries;
mod make;
mod note;
mod provenance;
mod python;
mod removal;
pub(crate) mod rename;
mod repeats;
mod silence;
mod switch;
#[cfg(test)]
pub(crate) mod testing;
mod toolkit;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use cmake::compiles::compiles as cmake_compiles;
pub(crate) use cmake::defaults::defaults as cmake_defaults;
pub(crate) use cmake::module::{self, Part};
pub(crate) use kind::Kind;
pub(crate) use make::compiles::compiles as make_compiles;
pub(crate) use make::defaults::defaults as make_defaults;
pub(crate) use make::included;
use note::Note;
pub(crate) use provenance::{generated_files, has_own_hip_build};
pub(crate) use silence::silencers;
pub(crate) use toolkit::mentions_cuda;

use crate::api::HipVersion;
use crate::rules::build_files::LEFT_ALONE;
use crate::rules::{Finding, Silenced};
use crate::text::{Edit, Span};

/// What a build file is ported for, and what the rest of the project says of it.
pub(crate) struct Setting<'a> {
    pub single_source: bool,
    /// AMD targets, such as `gfx90a`. With none, the build takes the GPUs of its machine.
    pub gpus: Vec<String>,
    pub hip_version: HipVersion,
    /// Macros that the HIP build must define.
    pub hip_switches: &'a BTreeSet<String>,
    /// The way from the file's folder to that of the generated files: empty, or ending in `/`.
    pub home: String,
    /// For CMake the `CMakeLists.txt` above the file, the nearest first. For Make the files that it
    /// includes or is included by.
    pub relatives: Vec<&'a str>,
    /// Whether an earlier port has given the CMake project its generated module.
    pub is_in_ported_project: bool,
    /// Whether there are C or C++ files in the file's folder or below it.
    pub has_host_sources: bool,
    /// Whether the sources keep their CUDA names for PyTorch's build to change.
    pub is_of_extension: bool,
    /// It reads the sources, so it is asked only where the port depends on them.
    pub foreign_headers: &'a dyn Fn() -> Arc<ForeignHeaders>,
}

impl Setting<'_> {
    /// Whether the sources use NVTX 3, which is only a header, where ROCTx is a library.
    fn needs_roctx(&self) -> bool {
        let headers = (self.foreign_headers)();
        ["nvtx3/nvToolsExt.h", "roctracer/roctx.h"]
            .iter()
            .any(|it| headers.get(*it) == Some(&false))
    }
}

/// The headers from outside the project that the sources of a build include, each with whether
/// they do so only if `__has_include` finds it.
pub(crate) type ForeignHeaders = BTreeMap<String, bool>;

#[derive(Debug, Default)]
pub(crate) struct Ported {
    /// In order and apart.
    pub edits: Vec<Edit>,
    /// Hints for what the edits translate, and warnings for what they drop or cannot mend.
    pub findings: Vec<Finding>,
    /// What the ported file needs of the generated CMake module.
    pub module_parts: BTreeSet<Part>,
}

pub(crate) fn port(kind: Kind, text: &str, setting: &Setting) -> Ported {
    let mut ported = match kind {
        _ if kind::is_output(text) => Ported::default(),
        Kind::Python => python::port(text, setting),
        _ if setting.is_of_extension => left_alone(
            text,
            0,
            "the sources of a PyTorch extension stay CUDA, unless the setting `torch` is on",
        ),
        Kind::CMake => cmake::port(text, setting),
        Kind::Make => make::port(text, setting),
        Kind::Other => left_alone(text, 0, "cuhip ports only CMake files and Makefiles"),
    };
    let silenced = Silenced::of_build_file(text);
    ported.findings.retain(|finding| !silenced.covers(finding));
    ported
}

/// For a file that cannot be ported: a warning at its first word of CUDA from an offset on.
fn left_alone(text: &str, from: usize, cause: &str) -> Ported {
    let is_cuda = |&(_, word): &(usize, &str)| toolkit::is_cuda_word(word);
    let mut words = toolkit::code_words(text).filter(is_cuda).peekable();
    let first = words.peek().copied();
    let found = words.find(|&(start, _)| start >= from).or(first);
    let finding = found.filter(|_| !toolkit::code_words(text).any(|it| toolkit::is_hip_word(it.1)));
    let finding = finding.map(|(start, word)| {
        let message = format!("this file builds with CUDA, and is not ported: {cause}");
        Note::warning(&LEFT_ALONE, Span::new(start, start + word.len()), message).finding
    });
    Ported { findings: Vec::from_iter(finding), ..Ported::default() }
}
