//! The commands that bring CUDA into a project: the language, the packages and FindCUDA's macros.

use super::module::{self, Part};
use super::read::{Argument, Command};
use super::{GPU_CHOICE, SYNTAX, Translator};
use crate::build_file::note::Note;
use crate::build_file::{flags, removal, switch};
use crate::rules::build_files::UNSUPPORTED;
use crate::text::{Edit, Span, line_ending};

pub(in crate::build_file) const OPTION: &str =
    "option(USE_HIP \"Build for AMD GPUs, with HIP\" OFF)";

const LANGUAGE: &str = "HIP";

/// Packages that come with CUDA, and what to do about each.
const PACKAGES: &[(&str, &str)] = &[
    ("thrust", "rocThrust's headers are found with HIP's; its package is `rocthrust`"),
    ("cub", "hipCUB's headers are found with HIP's; its package is `hipcub`"),
    ("cccl", "ROCm has the packages `rocthrust` and `hipcub`"),
    ("nccl", "ROCm has the package `rccl`, with the target `roc::rccl`"),
    ("cudnn", "ROCm has MIOpen, with another interface"),
];

impl<'a> Translator<'a> {
    pub(super) fn languages(&mut self, command: &'a Command<'a>) -> Vec<Note> {
        let cuda = command.arguments.iter().skip(usize::from(command.name == "project"));
        let cuda = cuda.into_iter().find(|argument| argument.text == "CUDA");
        let renamed = |cuda: &Argument| Note::replace(cuda.inner, "CUDA", "HIP");
        let lists_languages = |name: &str| name.to_ascii_uppercase().contains("LANG");
        let note = match (&*command.name, command.argument(0), cuda) {
            ("project", _, Some(cuda)) if self.setting.single_source => {
                self.project_for_both(command, cuda)
            }
            ("project" | "enable_language", _, Some(cuda)) => {
                let lines = self.module_lines(command);
                self.is_provided(LANGUAGE, command);
                renamed(cuda).with(self.lines_after(command, &lines))
            }
            ("project" | "enable_language", ..) => return self.listed_languages(command),
            ("find_package", "CUDAToolkit", _) => self.toolkit_package(command),
            ("find_package", "CUDA", _) | ("include", "FindCUDA", _) => self.old_package(command),
            ("find_package", name, _) => {
                let package = PACKAGES.iter().find(|row| row.0.eq_ignore_ascii_case(name));
                let Some((_, advice)) = package else { return Vec::new() };
                let message = format!("the package `{name}` is NVIDIA's; {advice}");
                Note::warning(&UNSUPPORTED, command.arguments[0].span, message)
            }
            ("check_language" | "check_compiler_flag" | "check_source_compiles", _, Some(cuda)) => {
                renamed(cuda)
            }
            (.., Some(cuda))
                if command.has("IN_LIST") || command.assigned().is_some_and(lists_languages) =>
            {
                renamed(cuda)
            }
            (name, ..) if name.starts_with("cuda_") => {
                return Vec::from_iter(self.old_macro(command));
            }
            _ => return Vec::new(),
        };
        vec![note]
    }

    /// Two copies of `project()` would each hold the version, so the language is enabled behind it.
    fn project_for_both(&mut self, command: &Command, cuda: &Argument) -> Note {
        let others = ["C", "CXX", "Fortran", "ASM", "OBJC", "OBJCXX", "ISPC", "Swift"];
        let edit = Edit::replace(
            cuda.span,
            if others.iter().any(|it| command.has(it)) { "" } else { "NONE" },
        );
        let edit =
            removal::tidied(self.text, command.span, vec![edit], |gap| gap.trim().is_empty());
        let mut lines = vec!["enable_language(HIP)".to_owned()];
        lines.extend(self.module_lines(command));
        self.shared_edits.extend(edit);
        self.switch_after(command, &lines, "enable_language(CUDA)");
        Note::hint(cuda.span, "with `USE_HIP`, the language is HIP")
    }

    /// `project(a LANGUAGES ${languages})`, where an earlier command has put CUDA into the list.
    fn listed_languages(&mut self, command: &Command) -> Vec<Note> {
        let is_listed = |name: &str| command.has(&format!("${{{name}}}"));
        let mut lists = self.commands.iter().filter(|other| other.has("CUDA"));
        if lists.any(|other| other.assigned().is_some_and(is_listed)) {
            let lines = self.module_lines(command);
            if !self.setting.single_source {
                self.shared_edits.extend(self.lines_after(command, &lines));
            } else if !lines.is_empty() {
                self.switch_after(command, &lines, "");
            }
        }
        Vec::new()
    }

    fn toolkit_package(&mut self, command: &Command) -> Note {
        let mut lines = self.module_lines(command);
        let mode = ["REQUIRED", "QUIET"].into_iter().find(|mode| command.has(mode));
        lines.push(format!(
            "find_package(hip{})",
            mode.map_or(String::new(), |it| format!(" {it}"))
        ));
        Note::hint(command.arguments[0].span, "the package `CUDAToolkit` is `hip` in a HIP build")
            .with([Edit::replace(command.span, lines.join(&self.new_line(command)))])
    }

    fn old_package(&mut self, command: &Command) -> Note {
        let is_enabled = self.is_provided(LANGUAGE, command);
        let mut lines = Vec::from_iter((!is_enabled).then(|| "enable_language(HIP)".to_owned()));
        lines.extend(self.module_lines(command));
        self.module_parts.insert(Part::FindCuda);
        // With `USE_HIP` the user has asked for HIP, and should hear if it is missing.
        if !command.has("REQUIRED") && !self.setting.single_source && !is_enabled {
            let test = ["include(CheckLanguage)", "check_language(HIP)", "if(CMAKE_HIP_COMPILER)"];
            let body = lines.iter().map(|line| format!("  {line}"));
            lines =
                test.map(str::to_owned).into_iter().chain(body).chain(["endif()".into()]).collect();
        }
        Note::hint(
            command.arguments[0].span,
            "a HIP build enables CMake's HIP language in place of FindCUDA",
        )
        .with([Edit::replace(command.span, lines.join(&self.new_line(command)))])
    }

    fn old_macro(&mut self, command: &Command) -> Option<Note> {
        let (name, span) = (&*command.name, command.name_span);
        Some(match name {
            "cuda_add_executable" | "cuda_add_library" | "cuda_compile" => {
                self.module_parts.insert(Part::FindCuda);
                Note::replace(span, name, &name.replacen("cuda", "cuhip", 1)).optional(true)
            }
            "cuda_include_directories" => {
                Note::replace(span, name, "include_directories").optional(true)
            }
            "cuda_add_cublas_to_target" | "cuda_add_cufft_to_target" => {
                let library = name.split('_').nth(2)?;
                let (before, target) = self.linked(library, command)?;
                let new =
                    format!("{before}target_link_libraries({} {target})", command.argument(0));
                Note {
                    edits: vec![Edit::replace(command.span, new)],
                    ..Note::replace(span, name, "target_link_libraries")
                }
            }
            "cuda_build_clean_target" => {
                Note { edits: vec![Edit::delete(command.span)], ..Note::replace(span, name, "") }
            }
            "cuda_select_nvcc_arch_flags" | "cuda_detect_installed_gpus" => {
                flags::architectures(span, self.setting, GPU_CHOICE)
                    .with([Edit::delete(command.span)])
            }
            "cuda_compile_ptx"
            | "cuda_compile_cubin"
            | "cuda_compile_fatbin"
            | "cuda_wrap_srcs" => Note::blocker(
                span,
                format!("CMake has no `{name}` for HIP; run `hipcc --genco` in a custom command"),
            ),
            _ => return None,
        })
    }

    /// The commands that bring in the generated module, unless an earlier one has.
    fn module_lines(&mut self, command: &Command) -> Vec<String> {
        self.module_parts.insert(Part::Base);
        self.module_parts.extend(self.setting.single_source.then_some(Part::SingleSource));
        if self.is_provided(module::FILE_NAME, command) {
            return Vec::new();
        }
        let mut path =
            format!("${{CMAKE_CURRENT_LIST_DIR}}/{}{}", self.setting.home, module::FILE_NAME);
        // In a macro that variable names the caller's folder.
        if command.place.is_in_definition {
            let line = format!("set(CUHIP_MODULE \"{path}\"){}", line_ending(self.text, 0));
            self.shared_edits.push(Edit::insert(self.commands[0].span.start, line));
            path = "${CUHIP_MODULE}".to_owned();
        }
        if self.setting.single_source {
            let line = format!("{OPTION}{}", self.new_line(command));
            self.shared_edits.push(Edit::insert(command.span.start, line));
        }
        let mut lines = vec![format!("include(\"{path}\")")];
        let switches = Vec::from_iter(self.setting.hip_switches.iter().map(String::as_str));
        if !switches.is_empty() {
            lines.push(format!("add_compile_definitions({})", switches.join(" ")));
        }
        // The language has filled the cache with a default by now, so this must come before it.
        if !self.setting.gpus.is_empty() && !self.is_provided("GPUs", &self.commands[0]) {
            let line = format!(
                "set(CMAKE_HIP_ARCHITECTURES \"{}\" CACHE STRING \"The AMD GPUs to build for\"){}",
                self.setting.gpus.join(";"),
                self.new_line(command)
            );
            self.shared_edits.push(Edit::insert(command.span.start, line));
        }
        lines
    }

    fn lines_after(&self, command: &Command, lines: &[String]) -> Option<Edit> {
        let new_line = self.new_line(command);
        let text: String = lines.iter().flat_map(|line| [&*new_line, line]).collect();
        (!text.is_empty()).then(|| {
            Edit::replace(Span::new(command.span.end - 1, command.span.end), format!("){text}"))
        })
    }

    fn switch_after(&mut self, command: &Command, hip: &[String], cuda: &str) {
        let hip = hip.join(&self.new_line(command));
        let switch = switch::written(self.text, command.span.start, &hip, cuda, &SYNTAX);
        self.shared_edits.extend(self.lines_after(command, &[switch]));
    }
}
