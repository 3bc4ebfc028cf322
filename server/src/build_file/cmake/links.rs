//! NVIDIA's libraries and folders in a command: targets, FindCUDA's variables, names and paths.

use std::collections::BTreeSet;

use super::read::Command;
use super::{Translator, words};
use crate::api::{self, HeaderPort, HipTarget};
use crate::build_file::libraries::{self, Library, Partner};
use crate::build_file::note::{Note, Word};
use crate::build_file::toolkit::{self, Folder};
use crate::rules::RUNTIME_HEADER;
use crate::rules::build_files::UNSUPPORTED;
use crate::text::{Edit, Span};

/// The variables of a file that hold libraries, by how it uses them.
#[derive(Default)]
pub(super) struct LibraryVariables<'a> {
    /// They are linked, and so may hold targets.
    linked: BTreeSet<&'a str>,
    /// They are searched for, or follow a `-l`.
    file_names: BTreeSet<&'a str>,
}

impl<'a> LibraryVariables<'a> {
    pub fn of(text: &'a str, commands: &[Command<'a>]) -> LibraryVariables<'a> {
        let mut this = LibraryVariables::default();
        let variable = |word: &'a str| word.strip_prefix("${")?.strip_suffix('}');
        // A variable is set before it is used, so one pass from the end follows it through others.
        for command in commands.iter().rev() {
            let words = words::of(text, command);
            let flags = words.iter().filter_map(|word| variable(word.text.strip_prefix("-l")?));
            this.file_names.extend(flags);
            let read = |words: &[Word<'a>]| {
                Vec::from_iter(words.iter().filter_map(|it| variable(it.text)))
            };
            let filled = filled_by(command).unwrap_or_default();
            if command.name == "find_library" {
                this.file_names.extend(read(searched_names(&words)));
            } else if this.file_names.contains(filled) {
                this.file_names.extend(read(&words));
            } else if command.name.ends_with("link_libraries") || this.linked.contains(filled) {
                this.linked.extend(read(&words));
            }
        }
        this
    }
}

/// The variable that gets the command's other words.
fn filled_by<'a>(command: &Command<'a>) -> Option<&'a str> {
    command.assigned().or((command.name == "foreach").then(|| command.argument(0)))
}

/// The names that a `find_library` or a `find_path` looks for.
fn searched_names<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    let is_option = |word: &Word| ["HINTS", "PATHS", "PATH_SUFFIXES", "DOC"].contains(&word.text);
    let rest = words.get(1..).unwrap_or_default();
    match rest.iter().position(|word| word.text == "NAMES") {
        Some(names) => rest[names..].split(is_option).next().unwrap_or_default(),
        None => rest.get(..1).unwrap_or_default(),
    }
}

impl Translator<'_> {
    pub(super) fn links(&mut self, command: &Command, words: &[Word]) -> Vec<Note> {
        if ["message", "option", "else", "endif"].contains(&&*command.name) {
            return Vec::new();
        }
        let names = match &*command.name {
            "find_library" | "find_path" | "find_file" => searched_names(words),
            _ if filled_by(command)
                .is_some_and(|it| self.library_variables.file_names.contains(it)) =>
            {
                words.get(1..).unwrap_or_default()
            }
            _ => &[],
        };
        let mut notes = Vec::new();
        // The first word names what is made or set.
        for (index, word) in words.iter().enumerate() {
            let is_name = names.iter().any(|name| name.span == word.span);
            let note = match &*command.name {
                "find_path" | "find_file" if is_name => self.header(word),
                name if name.starts_with("check_include_file") => self.header(word),
                _ if is_name && word.text.starts_with(char::is_lowercase) => {
                    libraries::of_name(word, self.setting)
                }
                _ => None,
            };
            match note.or_else(|| self.library(command, word, index == 0)).or_else(|| folder(word))
            {
                Some(note) => notes.push(note),
                None if command.is_condition() => {}
                None => notes.extend(libraries::inside(word, self.setting)),
            }
        }
        notes
    }

    /// One of the toolkit's headers that the build looks for.
    fn header(&self, word: &Word) -> Option<Note> {
        Some(match api::cuda_header(word.text, &HipTarget::new(self.setting.hip_version))? {
            HeaderPort::Replace(hip) => Note::replace(word.span, word.text, hip),
            HeaderPort::Drop => Note::replace(word.span, word.text, RUNTIME_HEADER),
            HeaderPort::Same => return None,
            HeaderPort::Unsupported { .. } => {
                Note::warning(&UNSUPPORTED, word.span, format!("ROCm has no `{}`", word.text))
            }
        })
    }

    /// The commands that must come before a use of this library, and its target.
    pub(super) fn linked(
        &mut self,
        name: &str,
        command: &Command,
    ) -> Option<(String, &'static str)> {
        match libraries::named(name, self.setting.hip_version)? {
            Library::Partner(partner) => Some((self.finder(partner, command), partner.target)),
            Library::Unsupported(_) => None,
        }
    }

    fn library(&mut self, command: &Command, word: &Word, is_first: bool) -> Option<Note> {
        let (text, version) = (word.text, self.setting.hip_version);
        let is_condition = command.is_condition();
        let variable = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let variable = variable
            .or(is_condition.then_some(text))
            .filter(|name| !self.own_variables.contains(name));
        // The generated module knows these spellings.
        let known = text.strip_prefix("CUDA::").or(variable.and_then(in_variable));
        let library = match known {
            Some(name) => libraries::named(name, version),
            None if self.is_bare_library(command, text, is_first) => {
                libraries::named(text, version)
            }
            None => libraries::linked_by(text, version),
        };
        let partner = match library? {
            Library::Partner(partner) => partner,
            Library::Unsupported(_) if is_condition => return None,
            Library::Unsupported(missing) => {
                return Some(libraries::unsupported(word, missing, self.setting));
            }
        };
        if is_condition {
            let new = if text.starts_with("CUDA::") { "hip::host" } else { "hip_FOUND" };
            return known.map(|_| Note::replace(word.span, text, new));
        }
        if command.name == "find_library" {
            return Some(Note::replace(word.span, text, partner.file));
        }
        let takes_targets = command.name.ends_with("link_libraries") || !text.starts_with("-l");
        if !takes_targets {
            return Some(Note::replace(word.span, text, &format!("-l{}", partner.file)));
        }
        let is_optional = known.is_some();
        let is_found_later = is_optional && self.setting.single_source;
        let finder = if is_found_later { String::new() } else { self.finder(partner, command) };
        let finder = (!finder.is_empty()).then(|| Edit::insert(command.span.start, finder));
        Some(Note::replace(word.span, text, partner.target).with(finder).optional(is_optional))
    }

    fn is_bare_library(&self, command: &Command, text: &str, is_first: bool) -> bool {
        let lists_libraries = |name: &str| {
            name.to_ascii_uppercase().contains("LIB") && command.name != "foreach"
                || self.library_variables.linked.contains(name)
        };
        let is_linked = command.name == "link_libraries"
            || !is_first
                && (command.name == "target_link_libraries"
                    || filled_by(command).is_some_and(lists_libraries));
        let is_folder = command.name.starts_with("find_");
        let is_own = || {
            let made = format!("add_library({text} ");
            self.setting.relatives.iter().any(|above| above.contains(&made))
                || self.own_targets.contains(text)
        };
        is_linked
            && !is_folder
            && text.starts_with(char::is_lowercase)
            && libraries::is_nvidias(text)
            && !is_own()
    }

    /// `find_package` and a new line, unless the package has been found.
    fn finder(&mut self, partner: Partner, command: &Command) -> String {
        let has_hip = !self.module_parts.is_empty() || !self.setting.relatives.is_empty();
        match partner.package.or((!has_hip).then_some("hip")) {
            Some(package) if !self.is_provided(package, command) => {
                format!("find_package({package} REQUIRED){}", self.new_line(command))
            }
            _ => String::new(),
        }
    }
}

/// The library in a name such as `CUDA_curand_LIBRARY` or `CUDA_CUBLAS_LIBRARIES`.
fn in_variable(name: &str) -> Option<&str> {
    let name = name.strip_prefix("CUDA_")?;
    name.strip_suffix("_LIBRARY").or(name.strip_suffix("_LIBRARIES"))
}

/// A path in the toolkit, spelled out or from the environment.
fn folder(word: &Word) -> Option<Note> {
    let variables = ["$ENV{CUDA_PATH}", "$ENV{CUDA_HOME}", "$ENV{CUDA_ROOT}"].into_iter();
    let variables = variables.chain(["${CUDA_TOOLKIT_ROOT_DIR}", "${CUDAToolkit_LIBRARY_ROOT}"]);
    let mut roots =
        variables.filter_map(|it| word.text.find(it).map(|at| Span::new(at, at + it.len())));
    let root = toolkit::literal_root(word.text).or_else(|| roots.next())?;
    let (folder, length) = toolkit::folder(&word.text[root.end..]);
    let span = Span::new(word.span.start + root.start, word.span.start + root.end + length);
    let old = &word.text[root.start..root.end + length];
    let new = match folder {
        Folder::Include => "${hip_INCLUDE_DIRS}",
        Folder::Libraries => "${hip_LIB_INSTALL_DIR}",
        Folder::Programs => "${hip_BIN_INSTALL_DIR}",
        Folder::Root => return None,
        Folder::Other if old.ends_with("/nvcc") => return None,
        Folder::Other => {
            return Some(Note::warning(
                &UNSUPPORTED,
                span,
                format!("ROCm has nothing like `{old}`"),
            ));
        }
    };
    Some(Note::replace(span, old, new))
}
