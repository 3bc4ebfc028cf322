//! Translates the words of one statement: flags, the compiler, libraries and paths.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::library_names;
use super::read::{Role, Statement};
use super::variables::{Compiler, Variables, program};
use super::words::{self, DEEPEST};
use crate::build_file::libraries::{self, Library};
use crate::build_file::note::{self, Note, Word};
use crate::build_file::toolkit::{self, Folder};
use crate::build_file::{Setting, flags, repeats};
use crate::flags::{changes_arithmetic, unquoted};
use crate::rules::build_files::{LEFT_ALONE, NVCC_FLAG, UNSUPPORTED};
use crate::text::{Edit, Span};

const GPU_CHOICE: &str = "make HIP_ARCH=gfx90a";

/// NVIDIA's other programs, and ROCm's nearest.
const TOOLS: &[(&str, &str)] = &[
    ("nvidia-smi", "rocm-smi"),
    ("__nvcc_device_query", "rocm_agent_enumerator"),
    ("cuobjdump", "roc-obj"),
    ("nvdisasm", "llvm-objdump"),
    ("fatbinary", "clang-offload-bundler"),
    ("ptxas", "hipcc --genco"),
    ("nvlink", "hipcc -fgpu-rdc"),
    ("nvprof", "rocprof"),
    ("ncu", "rocprof"),
    ("nsys", "rocprof"),
    ("cuda-gdb", "rocgdb"),
    ("cuda-memcheck", "hipcc -fsanitize=address"),
    ("compute-sanitizer", "hipcc -fsanitize=address"),
];

pub(super) struct Translator<'a> {
    pub text: &'a str,
    pub setting: &'a Setting<'a>,
    pub variables: &'a Variables<'a>,
    /// Whether an earlier port has been through the file.
    pub is_ported: bool,
    /// The words that each variable is sure to hold, after the statements so far.
    pub lists: RefCell<BTreeMap<&'a str, Vec<String>>>,
}

#[derive(Default)]
pub(super) struct Translation {
    pub notes: Vec<Note>,
    /// Variables that bring the HIP build's flags to a compiler. They are empty in NVIDIA's build.
    pub insertions: Vec<Edit>,
}

impl<'a> Translator<'a> {
    pub fn statement(&self, statement: &Statement<'a>) -> Translation {
        let mut translation = Translation::default();
        let body = statement.body;
        match statement.role {
            Role::Unreadable if toolkit::mentions_cuda(&self.text[body]) => {
                let message = "this line cannot be read as GNU make, and is not ported";
                translation.notes.push(Note::warning(&LEFT_ALONE, body, message));
            }
            Role::Unreadable | Role::Include => {}
            Role::Condition => self.calls(body, false, 0, &mut translation.notes),
            Role::Calls => self.rows(body, false, 0, &mut translation.notes),
            Role::Assignment { name, .. } | Role::Definition { name } => {
                self.rows(body, self.variables.is_for_nvcc(name), 0, &mut translation.notes);
                if self.variables.holds_library_names(name) {
                    self.library_names(body, &mut translation.notes);
                }
                let is_either = self.variables.is_either_compiler(name);
                // A compiler's variable gets its flags where it is used, if it is always nvcc.
                if is_either || !self.variables.is_compiler(name) {
                    self.commands(body, "", is_either, &mut translation);
                }
            }
            Role::Recipe { head } => {
                self.rows(body, false, 0, &mut translation.notes);
                self.commands(body, head, false, &mut translation);
            }
        }
        note::drop_collisions(&mut translation.notes);
        self.remove_repeats(statement, &mut translation.notes);
        translation
    }

    fn remove_repeats(&self, statement: &Statement<'a>, notes: &mut [Note]) {
        let mut lists = self.lists.borrow_mut();
        let (name, appends) = match statement.role {
            Role::Assignment { name, appends } => (name, appends),
            _ => ("", false),
        };
        let head =
            &self.text[statement.lines.start..statement.body.start.max(statement.lines.start)];
        // A value for one target, or one that the environment may give, is not always there.
        let is_sure = !statement.is_conditional && !head.replace(":=", "").contains([':', '?']);
        let mut held = lists.remove(name).filter(|_| appends).unwrap_or_default();
        let holds_names = self.variables.holds_library_names(name);
        let is_item = |word: &str| holds_names || repeats::is_flag(word);
        let before = held.len();
        for row in words::rows(self.text, statement.body) {
            held.truncate(before);
            repeats::remove(self.text, &row, notes, &mut held, is_item);
        }
        held.truncate(if is_sure { held.len() } else { before });
        lists.insert(name, held);
    }

    fn library_names(&self, within: Span, notes: &mut Vec<Note>) {
        let words = words::rows(self.text, within).concat();
        notes.extend(words.iter().filter_map(|word| libraries::of_name(word, self.setting)));
    }

    /// A variable behind `-Xcompiler` serves the host's compiler too, and so cannot be edited.
    fn warn_of_host_arithmetic(&self, note: &mut Note) {
        let old = &self.text[note.finding.span];
        if ["-Xcompiler", "--compiler-options"].iter().any(|flag| old.starts_with(flag))
            && let Some(flag) = self.variables.find_in(old, changes_arithmetic)
        {
            let message = format!(
                "`{flag}` now changes the kernels' arithmetic too; put `-Xarch_host` before it to \
                 limit it to host code"
            );
            note.finding = Note::warning(&NVCC_FLAG, note.finding.span, message).finding;
        }
    }

    /// A search for one of NVIDIA's libraries, which finds nothing on a machine with ROCm.
    fn searches(&self, row: &[Word], notes: &mut Vec<Note>) {
        let is_program =
            |name: &str| row.iter().take(3).any(|word| program(word.text).ends_with(name));
        let takes_packages = is_program("pkg-config");
        for word in row.iter().skip(1).filter(|_| takes_packages || is_program("grep")) {
            let name = unquoted(word.text.trim_end_matches('`')).trim_start_matches("lib");
            let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || ".-".contains(it));
            if libraries::is_nvidias(name) && (takes_packages || !name.eq_ignore_ascii_case("cuda"))
            {
                let message = format!(
                    "this looks for NVIDIA's `{name}`, and ROCm's libraries have other names"
                );
                notes.push(Note::warning(&UNSUPPORTED, word.span, message));
            }
        }
    }

    fn rows(&self, within: Span, is_for_nvcc: bool, depth: usize, notes: &mut Vec<Note>) {
        for row in words::rows(self.text, within) {
            if ["echo", "printf"].contains(&program(row[0].text)) {
                continue;
            }
            let compiler = self.variables.compiler_in(&row).map(|(_, compiler)| compiler);
            let is_for_nvcc = compiler.map_or(is_for_nvcc, |compiler| compiler == Compiler::Nvcc);
            // A call's flags are translated where they stand in it.
            let is_call = |word: &Word| {
                !word.text.starts_with('-') && !words::calls(self.text, word.span).is_empty()
            };
            let mut plain = row.clone();
            plain.retain(|word| !(flags::hides_a_flag(word.text) && is_call(word)));
            let architectures = |span| flags::architectures(span, self.setting, GPU_CHOICE);
            let mut of_flags = flags::notes(&plain, is_for_nvcc, self.setting, &architectures);
            of_flags.iter_mut().for_each(|note| self.warn_of_host_arithmetic(note));
            notes.append(&mut of_flags);
            self.searches(&row, notes);
            let is_for_compiler = compiler.is_some() || is_for_nvcc;
            for (index, word) in row.iter().enumerate() {
                if index > 0
                    && row[index - 1].text == "-l"
                    && (is_for_compiler || word.text != "cuda")
                {
                    // A name that is taken away takes its flag along.
                    let note = libraries::of_name(word, self.setting);
                    let flag = note.iter().flat_map(|it| &it.edits).find(|it| it.text.is_empty());
                    let flag = flag.map(|_| Edit::delete(row[index - 1].span));
                    notes.extend(note.map(|note| note.with(flag)));
                } else if words::calls(self.text, word.span).is_empty() {
                    match self.word(word, is_for_compiler) {
                        Some(note) => notes.push(note),
                        None => notes.extend(libraries::inside(word, self.setting)),
                    }
                } else {
                    notes.extend(self.compiler(word));
                    self.calls(word.span, is_for_nvcc, depth, notes);
                }
            }
        }
    }

    fn calls(&self, within: Span, is_for_nvcc: bool, depth: usize, notes: &mut Vec<Note>) {
        for call in words::calls(self.text, within).into_iter().filter(|_| depth < DEEPEST) {
            let first =
                words::rows(self.text, call.arguments[0]).into_iter().next().unwrap_or_default();
            let arguments = match call.name {
                "error" | "info" | "warning" => &[][..],
                // These look for a flag, and do not give it.
                "filter" | "filter-out" | "findstring" | "subst" | "patsubst" => {
                    &call.arguments[1..]
                }
                _ => &call.arguments[..],
            };
            if let Some(list) = library_names::list_of(self.text, &call) {
                self.library_names(list, notes);
            }
            let commands = words::rows(self.text, call.arguments[0]);
            let runs_nvcc =
                commands.iter().find_map(|row| match self.variables.compiler_in(row)? {
                    (index, Compiler::Nvcc) => Some(row[index]),
                    (_, Compiler::Host) => None,
                });
            if call.name == "shell"
                && let Some(nvcc) = runs_nvcc
            {
                let message = "this reads what nvcc prints, and hipcc prints something else";
                let named = commands.iter().flatten().filter_map(|word| self.compiler(word));
                let edits = Vec::from_iter(named.flat_map(|note| note.edits));
                // The earlier port has said so, and a person may have mended the line since.
                if !self.is_ported || !edits.is_empty() {
                    notes.push(Note::warning(&UNSUPPORTED, nvcc.span, message).with(edits));
                }
                continue;
            }
            let assigned = first.first().filter(|_| call.name == "eval");
            let is_for_nvcc = match call.name {
                "shell" => false,
                _ => is_for_nvcc || assigned.is_some_and(|it| self.variables.is_for_nvcc(it.text)),
            };
            arguments.iter().for_each(|&it| self.rows(it, is_for_nvcc, depth + 1, notes));
        }
    }

    fn word(&self, word: &Word, is_for_compiler: bool) -> Option<Note> {
        let name = unquoted(program(word.text)).rsplit('/').next()?;
        if let Some((_, nearest)) = TOOLS.iter().find(|tool| tool.0 == name) {
            let message = format!("`{name}` is NVIDIA's; the nearest in ROCm is `{nearest}`");
            return Some(Note::warning(&UNSUPPORTED, word.span, message));
        }
        self.compiler(word)
            .or_else(|| self.libraries(word, is_for_compiler))
            .or_else(|| self.folder(word))
    }

    /// nvcc by name or by path, or a variable for it that no file sets.
    fn compiler(&self, word: &Word) -> Option<Note> {
        let quoted = program(word.text);
        let path = unquoted(quoted);
        let is_unset =
            |name: &str| !self.variables.is_defined(name) && self.variables.is_nvcc(name);
        let start = match words::last_variable(path) {
            Some(name) if is_unset(name) => path.len() - name.len() - "$()".len(),
            // What comes before it is a prefix such as `$(QUIET)`, or the setting of a variable.
            _ if path.ends_with(")nvcc") && !path.to_ascii_uppercase().contains("CUDA") => {
                path.len() - "nvcc".len()
            }
            _ if path == "nvcc"
                || ["/nvcc", ")nvcc", "=nvcc"].iter().any(|it| path.ends_with(it)) =>
            {
                path.find('=').filter(|&at| !path[..at].contains('$')).map_or(0, |at| at + 1)
            }
            _ => return None,
        };
        let end = word.span.end - (quoted.len() - path.len()) / 2;
        let span = Span::new(end - path.len() + start, end);
        Some(Note {
            edits: vec![Edit::replace(span, "$(HIPCC)")],
            ..Note::replace(span, &path[start..], "hipcc")
        })
    }

    /// nvcc also takes `-la,b`.
    fn libraries(&self, word: &Word, is_for_compiler: bool) -> Option<Note> {
        let list =
            word.text.strip_prefix("-l").filter(|list| is_for_compiler && list.contains(','));
        let names = list.map_or(vec![word.text.to_owned()], |list| {
            list.split(',').map(|it| format!("-l{it}")).collect()
        });
        let mut ported = Vec::new();
        for name in names {
            ported.push(match libraries::linked_by(&name, self.setting.hip_version) {
                Some(Library::Partner(partner)) => format!("-l{}", partner.file),
                Some(Library::Unsupported(missing)) if list.is_none() => {
                    return Some(libraries::unsupported(word, missing, self.setting));
                }
                Some(Library::Unsupported(missing)) => {
                    return Some(libraries::blocker(word.span, &name, missing));
                }
                None => name,
            });
        }
        Some(ported.join(" "))
            .filter(|new| new != word.text)
            .map(|new| Note::replace(word.span, word.text, &new))
    }

    /// A variable for the root is replaced too, as the environment may set it to CUDA's.
    fn folder(&self, word: &Word) -> Option<Note> {
        let mut references = words::references(word.text).into_iter();
        let variable = references.find(|&inside| self.variables.is_toolkit(&word.text[inside]));
        let variable = variable.map(|inside| Span::new(inside.start - 2, inside.end + 1));
        let root = toolkit::literal_root(word.text).or(variable)?;
        let (folder, length) = toolkit::folder(&word.text[root.end..]);
        let span = Span::new(word.span.start + root.start, word.span.start + root.end + length);
        let old = &self.text[span];
        let new = match folder {
            Folder::Root if variable == Some(root) => return None,
            Folder::Root => "$(ROCM_PATH)",
            Folder::Include => "$(ROCM_PATH)/include",
            Folder::Libraries => "$(ROCM_PATH)/lib",
            Folder::Programs => "$(ROCM_PATH)/bin",
            Folder::Other if old.ends_with([')', '}']) && word.text.starts_with("-L") => {
                "$(ROCM_PATH)/lib"
            }
            Folder::Other => {
                return Some(Note::warning(
                    &UNSUPPORTED,
                    span,
                    format!("ROCm has nothing like `{old}`"),
                ));
            }
        };
        let slash = if old.ends_with('/') { "/" } else { "" };
        Some(Note::replace(span, old, &format!("{new}{slash}")))
    }

    /// Gives each compiler its flags. `is_definition` says that no arguments follow here.
    fn commands(
        &self,
        within: Span,
        head: &'a str,
        is_definition: bool,
        translation: &mut Translation,
    ) {
        for row in words::rows(self.text, within) {
            let Some((index, compiler)) = self.variables.compiler_in(&row) else { continue };
            let arguments = &row[index + 1..];
            let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.text));
            let inputs = |word: &Word<'a>| self.variables.inputs(word.text, head);
            let only_compiles = has(&["-c", "-dc", "--compile", "--device-c", "-M", "-MM", "-E"]);
            let has_flags = has(&["$(CUHIP_FLAGS)", "$(CUHIP_HOST_FLAGS)"]);
            let links_separately = self.variables.compiles_separately && !only_compiles;
            let flags = match compiler {
                Compiler::Nvcc
                    if has_flags && links_separately && !has(&["$(CUHIP_LINK_FLAGS)"]) =>
                {
                    " $(CUHIP_LINK_FLAGS)"
                }
                // A port never writes hipcc without its flags, so a person wrote that command.
                _ if has_flags
                    || words::last_variable(unquoted(program(row[index].text)))
                        == Some("HIPCC") =>
                {
                    continue;
                }
                _ if has(&["--version", "-V"]) || arguments.is_empty() && !is_definition => {
                    continue;
                }
                Compiler::Nvcc if links_separately => " $(CUHIP_FLAGS) $(CUHIP_LINK_FLAGS)",
                Compiler::Nvcc => " $(CUHIP_FLAGS)",
                Compiler::Host
                    if only_compiles || arguments.iter().any(|it| inputs(it).host_sources) =>
                {
                    " $(CUHIP_HOST_FLAGS)"
                }
                Compiler::Host => {
                    let is_link = self.variables.compiles_separately && has(&["-o"]);
                    let message = "device code that is compiled separately must be linked by `hipcc -fgpu-rdc`";
                    translation.notes.extend(
                        is_link.then(|| Note::warning(&UNSUPPORTED, row[index].span, message)),
                    );
                    continue;
                }
            };
            translation.insertions.push(Edit::insert(row[index].span.end, flags));
            if compiler == Compiler::Nvcc && !only_compiles && !has_flags {
                translation.notes.extend(self.objects_behind_sources(arguments, head));
            }
        }
    }

    /// hipcc puts `-x hip` before a source, and that holds for every later file.
    fn objects_behind_sources(&self, arguments: &[Word<'a>], head: &'a str) -> Vec<Note> {
        let (mut notes, mut follows_source) = (Vec::new(), false);
        for (index, word) in arguments.iter().enumerate() {
            if index > 0 && ["-o", "-Xlinker"].contains(&arguments[index - 1].text) {
                continue;
            }
            let inputs = self.variables.inputs(word.text, head);
            let has_sources = inputs.gpu_sources || inputs.host_sources;
            follows_source |= has_sources;
            if follows_source && inputs.objects {
                let edits = match has_sources {
                    true => vec![Edit::replace(
                        word.span,
                        format!("$(call CUHIP_INPUTS,{})", word.text),
                    )],
                    false => vec![Edit::insert(word.span.start, "-x none ")],
                };
                notes.push(
                    Note::hint(
                        word.span,
                        "hipcc reads an object file that follows a source file as source code",
                    )
                    .with(edits),
                );
                follows_source = has_sources;
            }
        }
        notes
    }
}
