//! CMake's own names for CUDA: variables, properties, features and generator expressions.

use super::Translator;
use super::module::Part;
use super::read::{Argument, Command};
use crate::build_file::libraries;
use crate::build_file::note::Note;
use crate::rules::build_files::{ARCHITECTURES, UNSUPPORTED};
use crate::text::{Edit, Span};

/// Names that the generated module also defines or reads, so the single-source form keeps them.
const KEPT: &[(&str, &str)] = &[
    ("CUDA_FOUND CUDAToolkit_FOUND", "hip_FOUND"),
    ("CUDA_INCLUDE_DIRS CUDA_TOOLKIT_INCLUDE CUDAToolkit_INCLUDE_DIRS", "hip_INCLUDE_DIRS"),
    ("CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES", "hip_INCLUDE_DIRS"),
    ("CUDAToolkit_LIBRARY_DIR", "hip_LIB_INSTALL_DIR"),
    ("CUDAToolkit_BIN_DIR", "hip_BIN_INSTALL_DIR"),
    (
        "CUDA_TOOLKIT_ROOT_DIR CUDAToolkit_LIBRARY_ROOT CUDAToolkit_TARGET_DIR",
        "HIP_PACKAGE_PREFIX_DIR",
    ),
    ("CUDA_LIBRARIES", "CUHIP_LIBRARIES"),
    ("CUDA_PROPAGATE_HOST_FLAGS", "CUHIP_PROPAGATE_HOST_FLAGS"),
    ("CUDA_SEPARABLE_COMPILATION CMAKE_CUDA_SEPARABLE_COMPILATION", "CUHIP_SEPARABLE_COMPILATION"),
];

/// Properties of a target, which `CMAKE_` makes into the variables for their defaults.
const PROPERTIES: &[&str] =
    &["STANDARD", "STANDARD_REQUIRED", "EXTENSIONS", "VISIBILITY_PRESET", "COMPILER_LAUNCHER"];

/// How the rest of a `CMAKE_CUDA_` variable starts, if HIP has that variable too.
const LANGUAGE_VARIABLES: &[&str] =
    &["FLAGS", "COMPILE", "IMPLICIT_", "LINK", "ARCHITECTURES", "OUTPUT_EXTENSION", "SOURCE_FILE_"];

const VERSIONS: &[&str] = &["CUDA_VERSION", "CUDAToolkit_VERSION", "CMAKE_CUDA_COMPILER_VERSION"];

/// The pairs of old and new names that the single-source form leaves to the module.
pub(super) fn kept() -> impl Iterator<Item = (&'static str, &'static str)> {
    KEPT.iter().flat_map(|&(names, new)| names.split(' ').map(move |name| (name, new)))
}

pub(super) fn is_nvcc(word: &str) -> bool {
    ["nvcc", "${CMAKE_CUDA_COMPILER}", "${CUDA_NVCC_EXECUTABLE}", "${CUDAToolkit_NVCC_EXECUTABLE}"]
        .contains(&word)
        || word.ends_with("/nvcc")
}

impl Translator<'_> {
    pub(super) fn names(&mut self, command: &Command) -> Vec<Note> {
        // What these repeat of their `if` has no effect.
        if command.name == "else" || command.name.starts_with("end") {
            return Vec::new();
        }
        let mut notes = Vec::new();
        for argument in &command.arguments {
            if is_nvcc(argument.text) && command.name.starts_with("add_custom") {
                let new = "${CUHIP_HIPCC}";
                notes.push(Note::replace(argument.span, argument.text, new));
                continue;
            }
            if argument.text == "NVIDIA" && self.text[command.span].contains("CUDA_COMPILER_ID") {
                let has_own_branch = self.text.contains("Clang");
                notes.extend(
                    (!has_own_branch).then(|| Note::replace(argument.inner, "NVIDIA", "Clang")),
                );
            }
            let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
            for name in argument.text.split(|c| !is_name(c)) {
                if name.contains("CUDA") || name.starts_with("cuda_std_") {
                    let start = name.as_ptr().addr() - self.text.as_ptr().addr();
                    notes.extend(self.name(
                        command,
                        argument,
                        Span::new(start, start + name.len()),
                    ));
                }
            }
        }
        notes
    }

    fn name(&mut self, command: &Command, argument: &Argument, span: Span) -> Option<Note> {
        let (name, before) = (&self.text[span], &self.text[argument.inner.start..span.start]);
        let behind = &self.text[span.end..argument.inner.end];
        if let Some(note) = in_generator_expression(name, span, before, behind) {
            return Some(note);
        }
        if name == "CUDA" && before.is_empty() && behind.starts_with("::") {
            let is_known =
                libraries::is_nvidias(behind[2..].trim_end_matches('>')) || command.is_condition();
            return (!is_known).then(|| unknown_target(argument));
        }
        let is_reference = before.ends_with("${") && behind.starts_with(['}', '$']);
        let is_property = before.contains("TARGET_PROPERTY:") && behind.starts_with('>');
        let is_whole = before.is_empty() && (behind.is_empty() || behind.starts_with("${"));
        if !is_reference && !is_property && (!is_whole || command.name == "message") {
            return None;
        }
        let renamed = |new: &str| Note::replace(span, name, new);
        let as_hip = || renamed(&name.replacen("CUDA", "HIP", 1));
        let is_property = is_property || !is_reference && command.name.contains("propert");
        let rest =
            name.strip_prefix("CMAKE_CUDA_").or(name.strip_prefix("CUDA_").filter(|_| is_property));
        Some(match (name, rest) {
            _ if let Some((_, new)) = kept().find(|row| row.0 == name) => {
                renamed(new).optional(true)
            }
            _ if name.starts_with("cuda_std_") => renamed(&name.replacen("cuda", "hip", 1)),
            _ if name.starts_with("CUDA_NVCC_FLAGS") => {
                renamed(&name.replacen("CUDA_NVCC", "CUHIP_HIPCC", 1))
            }
            _ if name.ends_with("_NVCC_EXECUTABLE") && name.starts_with("CUDA") => {
                renamed("hip_HIPCC_EXECUTABLE")
            }
            _ if VERSIONS.iter().any(|start| name.starts_with(start)) => {
                return self.version(command, span);
            }
            (_, Some("ARCHITECTURES")) => self.architectures_read(command, span, is_reference)?,
            (_, Some(rest)) if PROPERTIES.contains(&rest) => as_hip().optional(true),
            (_, Some("HOST_COMPILER")) => renamed("CMAKE_CXX_COMPILER"),
            (_, Some(_)) if is_property => return None,
            (_, Some(rest)) if LANGUAGE_VARIABLES.iter().any(|start| rest.starts_with(start)) => {
                as_hip()
            }
            _ if rest.is_some()
                || name.starts_with("CUDAToolkit_")
                || name.starts_with("OpenMP_CUDA") =>
            {
                Note::warning(&UNSUPPORTED, span, format!("`{name}` has no meaning in a HIP build"))
            }
            _ => return None,
        })
    }

    fn version(&mut self, command: &Command, span: Span) -> Option<Note> {
        let name = &self.text[span];
        if self.own_variables.contains(name) {
            return None;
        }
        self.module_parts.insert(Part::Versions);
        let message = format!(
            "`{name}` is 12.0 in the HIP build; check that this test picks the right branch for HIP"
        );
        command.is_condition().then(|| Note::warning(&UNSUPPORTED, span, message).optional(true))
    }

    fn architectures_read(
        &self,
        command: &Command,
        span: Span,
        is_reference: bool,
    ) -> Option<Note> {
        let name = &self.text[span];
        let note = Note::replace(span, name, &name.replacen("CUDA", "HIP", 1)).optional(true);
        let compares = ["LESS", "GREATER", "EQUAL", "MATCHES", "IN_LIST"];
        let compares = |text: &str| {
            compares.iter().any(|it| text.starts_with(it) || text.starts_with("VERSION_"))
        };
        let is_plain = command.name == "message"
            || command.is_condition() && !command.arguments.iter().any(|it| compares(it.text))
            || !is_reference && command.name.starts_with("get_");
        let message = "the HIP build has names such as `gfx90a` here, where CUDA has numbers";
        let warning = Note::warning(&ARCHITECTURES, span, message);
        Some(if is_plain { note } else { Note { finding: warning.finding, ..note } })
    }
}

fn unknown_target(argument: &Argument) -> Note {
    let text = argument.text;
    if !text.contains("${") {
        return Note::blocker(argument.inner, format!("ROCm has no library for `{text}`"));
    }
    let message = format!("`{text}` is put together when CMake runs; write ROCm's targets by hand");
    Note::warning(&UNSUPPORTED, argument.inner, message)
}

fn in_generator_expression(name: &str, span: Span, before: &str, behind: &str) -> Option<Note> {
    let (_, expression) = before.rsplit_once("$<")?;
    let takes_language = ["COMPILE_LANG", "LINK_LANG"].iter().any(|it| expression.starts_with(it));
    let new = match name {
        "CUDA" if takes_language && !expression.contains('>') => "HIP",
        "CUDA_COMPILER_ID" if expression.is_empty() => "HIP_COMPILER_ID",
        _ => return None,
    };
    let id = behind.get(1..).filter(|rest| rest.starts_with("NVIDIA"));
    let id =
        id.map(|_| Edit::replace(Span::new(span.end + 1, span.end + 1 + "NVIDIA".len()), "Clang"));
    Some(Note::replace(span, name, new).with(id))
}
