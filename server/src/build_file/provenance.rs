//! Tells a build file that cuhip has ported from one with a HIP build of a person's.
//!
//! The first kind gets its new CUDA lines ported, and the second is never edited. A ported file has
//! cuhip's own names in it, or else no word of HIP but those that a port writes.

use super::{Setting, libraries, module, toolkit};
use crate::text::Span;
use crate::translation::FOLDER;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Provenance {
    /// It has no word of HIP.
    Cuda,
    Ported,
    /// It has only words that a port writes, and nothing that shows who wrote them.
    MaybePorted,
    /// A person has written its HIP build, or it was ported to the other form.
    Foreign,
}

pub(super) const SWITCH: &str = "USE_HIP";

/// Only cuhip writes these.
const MARKS: &[&str] = &[
    "CUHIP_",
    "cuhip_add_",
    "cuhip_compile",
    module::FILE_NAME,
    super::make::HIPCC,
    "ROCM_PATH ?= $(firstword",
];

/// Only a port to a single source writes these.
const SINGLE_SOURCE_MARKS: &[&str] = &[super::cmake::OPTION, super::make::SWITCH_COMMENT];

/// How the names start that a port puts in place of CUDA's.
const PORTED_NAMES: &[&str] = &[
    "CMAKE_HIP_",
    "HIP_ARCHITECTURES",
    "HIP_COMPILER_",
    "HIP_EXTENSIONS",
    "HIP_PACKAGE_PREFIX_DIR",
    "HIP_STANDARD",
    "HIP_VISIBILITY_PRESET",
    "hip::",
    "hip/",
    "hip_BIN_INSTALL_DIR",
    "hip_FOUND",
    "hip_HIPCC_EXECUTABLE",
    "hip_INCLUDE_DIRS",
    "hip_LIB_INSTALL_DIR",
    "hip_std_",
    "hip-fp32",
];

pub(super) fn of(text: &str, setting: &Setting) -> Provenance {
    let has_any = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    if !toolkit::mentions_hip(text) {
        return Provenance::Cuda;
    }
    if has_any(MARKS) {
        let is_single =
            has_any(SINGLE_SOURCE_MARKS) || setting.single_source && text.contains(SWITCH);
        let is_same_form = is_single == setting.single_source;
        return if is_same_form { Provenance::Ported } else { Provenance::Foreign };
    }
    let switch = Vec::from_iter(setting.single_source.then_some(SWITCH));
    if has_own_hip_word(text, &switch) { Provenance::Foreign } else { Provenance::MaybePorted }
}

/// Whether a person has written a HIP build into this file. A path into ROCm may be for OpenCL.
pub(crate) fn has_own_hip_build(text: &str) -> bool {
    !MARKS.iter().any(|mark| text.contains(mark))
        && toolkit::mentions_hip(text)
        && has_own_hip_word(text, &["rocm"])
}

/// The branches of a conditional in a ported file that are for one vendor alone, and so stay as they
/// are. It takes the conditional's parts in order, each with whether it is a test.
pub(super) fn branches_for_one_vendor(
    text: &str,
    parts: impl Iterator<Item = (Span, bool)>,
) -> Vec<Span> {
    let (mut tests, mut branches) = (Vec::new(), Vec::<Span>::new());
    for (part, is_test) in parts {
        tests.extend(is_test.then(|| &text[part]));
        match branches.last_mut() {
            Some(branch) if !is_test => *branch = branch.to(part),
            _ => branches.push(part),
        }
    }
    let is_for_both =
        |test: &str| test.contains("(NOT USE_HIP AND (") || test.contains("$(filter 1,$(USE_HIP))");
    let names_vendor = |test: &&str| {
        has_own_hip_word(test, &["HIPCC", "ROCM_PATH"])
            || toolkit::code_words(test).any(|(_, word)| word.eq_ignore_ascii_case("amd"))
            || ["NOT hip_FOUND", "NOT CMAKE_HIP_COMPILER)"].iter().any(|it| test.contains(it))
    };
    if tests.iter().filter(|test| !is_for_both(test)).any(names_vendor) {
        return branches;
    }
    let has_hip = |&branch: &Span| toolkit::mentions_hip(&text[branch]);
    let has_hip_branch =
        branches.len() > 1 && branches.iter().any(|it| has_hip(it) && !text[*it].contains(SWITCH));
    branches.retain(|branch| has_hip_branch && !has_hip(branch));
    branches
}

/// Whether the text has a word of HIP that no port writes, and that is not among `also_ported`.
fn has_own_hip_word(text: &str, also_ported: &[&str]) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    toolkit::code_words(text).filter(|(_, word)| toolkit::is_hip_word(word)).any(|(at, word)| {
        let before = text[..at].trim_end_matches(is_name);
        let name = &text[before.len()..];
        let is_language =
            word == "HIP" && (before.ends_with(':') || before.trim_end().ends_with("LANGUAGE"));
        !(before.ends_with('.')
            || before.ends_with("hip/")
            || is_language
            || libraries::is_amds(word.strip_prefix('l').unwrap_or(word))
            || PORTED_NAMES.iter().chain(also_ported).any(|start| name.starts_with(start)))
    })
}

/// The generated files that a ported file names, each with its place and its path from the file's
/// folder. The folder of a single source's headers lies beside the CMake module.
pub(crate) fn generated_files(text: &str) -> Vec<(Span, String)> {
    let named = |start: &'static str, name: &'static str| {
        text.match_indices(start).filter_map(move |(at, _)| {
            let line = text[at + start.len()..].lines().next()?;
            let home = line.split_once(name)?.0;
            let is_code = !text[..at].rsplit('\n').next()?.contains('#');
            let span = Span::new(at, at + start.len() + home.len() + name.len());
            (is_code && home.replace("../", "").is_empty()).then_some((span, home))
        })
    };
    let in_make = named("$(abspath $(dir $(lastword $(MAKEFILE_LIST)))", FOLDER);
    let mut files = Vec::from_iter(in_make.map(|(span, home)| (span, format!("{home}{FOLDER}"))));
    for (span, home) in named("${CMAKE_CURRENT_LIST_DIR}/", module::FILE_NAME) {
        files.push((span, format!("{home}{}", module::FILE_NAME)));
        files
            .extend(text.contains(super::cmake::OPTION).then(|| (span, format!("{home}{FOLDER}"))));
    }
    files
}
