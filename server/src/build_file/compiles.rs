//! The commands that a build would compile its sources with, as far as that shows without running it.

use std::path::{Path, PathBuf};

use super::defaults::last_word;
use crate::flags::{self, Flag};
use crate::syntax::{FileKind, is_hip_macro};

/// It stands in a text for whatever is not known.
pub(super) const UNKNOWN: &str = "\0";

/// A reading gives up after this many statements and expansions, and on a longer value.
pub(super) const MOST_STEPS: usize = 200_000;
pub(super) const LONGEST_VALUE: usize = 64 << 10;

#[derive(Debug)]
pub(crate) struct Compile {
    /// Where its relative paths start.
    pub folder: PathBuf,
    pub language: Language,
    /// A `*` stands for any text.
    pub sources: Vec<PathBuf>,
    /// The first word is `nvcc`, `hipcc` or `cc`, and says only whose flags the others are.
    pub command: Vec<String>,
    /// Whether it had an AMD target, or a macro that turns a project's HIP side on.
    pub is_for_hip: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Gpu,
    Cxx,
    C,
}

/// What a reading needs to know from outside.
pub(crate) struct Outside<'a> {
    pub read: &'a dyn Fn(&Path) -> Option<String>,
    /// Whether whoever builds the project turns its switches for CUDA on. That is not so where they
    /// choose between CUDA and a HIP build of its own.
    pub builds_with_cuda: bool,
}

impl Language {
    pub fn of_source(path: &Path) -> Option<Language> {
        match FileKind::of(path)? {
            FileKind::CudaSource | FileKind::HipSource => Some(Language::Gpu),
            FileKind::Source if path.extension()? == "c" => Some(Language::C),
            FileKind::Source => Some(Language::Cxx),
            FileKind::CudaHeader | FileKind::Header => None,
        }
    }
}

impl Compile {
    /// Leaves out each word that is not known, with the flag whose value it is.
    pub(super) fn new(
        folder: &Path,
        language: Language,
        program: &str,
        words: impl IntoIterator<Item = String>,
    ) -> Compile {
        let mut command = vec![program.to_owned()];
        let mut is_for_hip = false;
        for word in words {
            // Both vendors' compilers get these flags, and the port in memory sets its own switches.
            let is_switch = word
                .strip_prefix("-D")
                .and_then(|it| it.split('=').next())
                .is_some_and(is_hip_macro);
            is_for_hip |= is_switch || word.starts_with("--offload-arch");
            if word.contains(UNKNOWN) {
                let flag = |last: &String| {
                    flags::split(last).filter(|it| it.1.is_none()).and_then(|it| Flag::named(it.0))
                };
                command.pop_if(|last| flag(last).is_some_and(|flag| flag.takes_as_value(&word)));
            } else if !is_switch {
                command.push(word);
            }
        }
        Compile { folder: folder.to_owned(), language, sources: Vec::new(), command, is_for_hip }
    }
}

impl Outside<'_> {
    /// What a test should take a variable for that turns the GPU build on; `None` for any other.
    pub(super) fn gpu_switch(&self, name: &str) -> Option<&'static str> {
        let is_on = match &*last_word(name) {
            "GPU" | "GPUS" | "CUDA" | "NVCC" | "NVIDIA" | "CUDATOOLKIT" => true,
            "COMPILER" if name.contains("CUDA") || name.contains("HIP") => true,
            "HIP" | "ROCM" | "AMD" => name.ends_with("_FOUND"),
            _ => return None,
        };
        Some(if !self.builds_with_cuda {
            UNKNOWN
        } else if is_on {
            "1"
        } else {
            ""
        })
    }
}
