//! Variables and properties that a HIP build must not set, and the language of a source or a target.

use super::read::Command;
use super::{GPU_CHOICE, Translator};
use crate::build_file::flags;
use crate::build_file::note::Note;
use crate::flags::{LATER_STANDARD, standard_year};
use crate::text::{Edit, Span};

/// Variables that choose NVIDIA's tools.
const NEEDLESS_VARIABLES: &[&str] = &[
    "CMAKE_CUDA_COMPILER",
    "CMAKE_CUDA_HOST_COMPILER",
    "CMAKE_CUDA_RESOLVE_DEVICE_SYMBOLS",
    "CMAKE_CUDA_RUNTIME_LIBRARY",
    "CUDAToolkit_ROOT",
    "CUDA_HOST_COMPILER",
    "CUDA_TOOLKIT_ROOT_DIR",
    "CUDA_USE_STATIC_CUDA_RUNTIME",
];

const OTHER_OUTPUTS: &[&str] = &[
    "CUDA_PTX_COMPILATION",
    "CUDA_CUBIN_COMPILATION",
    "CUDA_FATBIN_COMPILATION",
    "CUDA_OPTIX_COMPILATION",
];

impl Translator<'_> {
    pub(super) fn settings(&self, command: &Command) -> Vec<Note> {
        let whole = [Edit::delete(command.span)];
        let note = match command.assigned() {
            Some("CMAKE_CUDA_ARCHITECTURES") => self.architectures(command.span).with(whole),
            Some(name) if NEEDLESS_VARIABLES.contains(&name) => {
                Note::replace(command.span, name, "")
            }
            _ if command.name.starts_with("set_") => return self.properties(command),
            _ => return Vec::new(),
        };
        vec![note.optional(true)]
    }

    /// The standards of GPU code that are too old for the libraries that the sources use.
    pub(super) fn standards(&self, command: &Command) -> Vec<Note> {
        let new = LATER_STANDARD;
        let notes = command.arguments.windows(2).filter_map(|pair| {
            let (value, new) = match (pair[0].text, pair[1].text) {
                _ if command.is_condition() => return None,
                ("CMAKE_CUDA_STANDARD" | "CUDA_STANDARD", value) => (value, new.to_string()),
                (_, feature) if let Some(value) = feature.strip_prefix("cuda_std_") => {
                    (value, format!("hip_std_{new}"))
                }
                // GPU code with no standard of its own takes the host's, which stays as it is.
                ("CMAKE_CXX_STANDARD", value) if !self.sets_gpu_standard() => {
                    let line = format!("{}set(CMAKE_HIP_STANDARD {new})", self.new_line(command));
                    let year = standard_year(&format!("c++{value}"))?;
                    let note = flags::later_standard(pair[1].inner, year, value, self.setting)?;
                    return Some(Note {
                        edits: vec![Edit::insert(command.span.end, line)],
                        ..note
                    });
                }
                // FindCUDA gives the host's flags to nvcc.
                ("CMAKE_CXX_FLAGS", flags) if self.text.to_lowercase().contains("cuda_add_") => {
                    let at = flags.find("-std=c++")? + "-std=c++".len();
                    let span = Span::new(pair[1].inner.start + at, pair[1].inner.start + at + 2);
                    let year = standard_year(&format!("c++{}", flags.get(at..at + 2)?))?;
                    return flags::later_standard(span, year, &new.to_string(), self.setting);
                }
                _ => return None,
            };
            flags::later_standard(
                pair[1].inner,
                standard_year(&format!("c++{value}"))?,
                &new,
                self.setting,
            )
        });
        notes.collect()
    }

    fn sets_gpu_standard(&self) -> bool {
        ["CUDA_STANDARD", "HIP_STANDARD"].iter().any(|name| self.text.contains(name))
    }

    fn properties(&self, command: &Command) -> Vec<Note> {
        let is_start = |text: &str| text == "PROPERTIES" || text == "PROPERTY";
        let start = command.arguments.iter().position(|argument| is_start(argument.text));
        let pairs = command.arguments[start.map_or(0, |start| start + 1)..].chunks_exact(2);
        let is_single = command.name == "set_property";
        let notes = pairs.take(if is_single { 1 } else { usize::MAX }).filter_map(|pair| {
            let (name, value) = (pair[0], pair[1]);
            let removed = match is_single {
                true => vec![Edit::delete(command.span)],
                false => vec![Edit::delete(name.span), Edit::delete(value.span)],
            };
            Some(match (name.text, value.text) {
                ("CUDA_ARCHITECTURES", _) => {
                    self.architectures(name.span).with(removed).optional(true)
                }
                ("CUDA_RESOLVE_DEVICE_SYMBOLS" | "CUDA_RUNTIME_LIBRARY", _) => {
                    Note { edits: removed, ..Note::replace(name.span, name.text, "") }
                        .optional(true)
                }
                ("LANGUAGE" | "LINKER_LANGUAGE", "CUDA") => {
                    Note::replace(value.inner, "CUDA", "HIP").optional(true)
                }
                ("CUDA_SOURCE_PROPERTY_FORMAT", "OBJ") => {
                    Note::replace(name.inner, name.text, "LANGUAGE")
                        .with([Edit::replace(value.inner, "HIP")])
                }
                (property, _) if OTHER_OUTPUTS.contains(&property) => {
                    let advice = "run `hipcc --genco` in a custom command";
                    Note::blocker(name.span, format!("CMake has no `{property}` for HIP; {advice}"))
                }
                _ => return None,
            })
        });
        notes.collect()
    }

    pub(super) fn architectures(&self, span: Span) -> Note {
        flags::architectures(span, self.setting, GPU_CHOICE)
    }
}
