//! Ports a CMake file.

pub(super) mod compiles;
mod condition;
pub(super) mod defaults;
mod languages;
mod links;
pub(crate) mod module;
mod names;
mod read;
mod rewrite;
mod scan;
mod settings;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;

pub(super) use languages::OPTION;
use module::Part;
use read::Command;

use super::note::{self, Note, Word};
use super::provenance::{self, Provenance, SWITCH};
use super::switch::{self, Switch, Syntax};
use super::{Ported, Setting, flags, left_alone, libraries, removal, repeats, toolkit};
use crate::rules::Finding;
use crate::rules::build_files::UNSUPPORTED;
use crate::text::{Edit, LineIndex, Span, line_ending};

const SYNTAX: Syntax = Syntax {
    if_hip: "if(USE_HIP)",
    unless_hip: "if(NOT USE_HIP)",
    otherwise: "else()",
    end: "endif()",
    indents: true,
};

const GPU_CHOICE: &str = "-DCMAKE_HIP_ARCHITECTURES=gfx90a";

/// The state of a port that goes through a file's commands in order.
struct Translator<'a> {
    text: &'a str,
    setting: &'a Setting<'a>,
    commands: &'a [Command<'a>],
    /// The variables and the targets that the file makes itself.
    own_variables: BTreeSet<&'a str>,
    own_targets: BTreeSet<&'a str>,
    library_variables: links::LibraryVariables<'a>,
    /// What earlier commands have made available, each with the block in which that holds.
    provided: Vec<(&'static str, Span)>,
    module_parts: BTreeSet<Part>,
    /// Edits that hold for both vendors, and so stand under no test.
    shared_edits: Vec<Edit>,
}

/// Whether an offset lies inside an argument, as it can in a string of several lines.
pub(super) fn is_in_argument(text: &str, offset: usize) -> bool {
    let commands = read::commands(text).unwrap_or_default();
    let mut arguments = commands.iter().flat_map(|command| &command.arguments);
    arguments.any(|argument| argument.span.start < offset && offset < argument.span.end)
}

pub(super) fn port(text: &str, setting: &Setting) -> Ported {
    let own = provenance::of(text, setting);
    let has_cuda = toolkit::mentions_cuda(text) || text.contains("sm_") || text.contains("-X");
    if !has_cuda && own != Provenance::Ported {
        return Ported::default();
    }
    let commands = match read::commands(text) {
        Ok(commands) => commands,
        Err(offset) => {
            let line = LineIndex::new(text).line_of(offset) + 1;
            return left_alone(text, offset, &format!("line {line} cannot be read as CMake"));
        }
    };
    let mut translator = Translator {
        text,
        setting,
        commands: &commands,
        own_variables: commands.iter().filter_map(Command::assigned).collect(),
        own_targets: commands
            .iter()
            .filter(|it| it.name.contains("add_"))
            .map(|it| it.argument(0))
            .collect(),
        library_variables: links::LibraryVariables::of(text, &commands),
        provided: Vec::new(),
        module_parts: BTreeSet::new(),
        shared_edits: Vec::new(),
    };
    if has_foreign_hip_build(text, own, setting) {
        let notes = Vec::from_iter(commands.iter().map(|it| (it, translator.notes(it))));
        // The host's standard is no line for CUDA, though a port sets HIP's beside it.
        let open = notes.into_iter().filter(|(command, _)| {
            !command.place.is_guarded && command.assigned() != Some("CMAKE_CXX_STANDARD")
        });
        return note::for_file_with_hip(
            open.map(|(it, notes)| (&text[it.span], it.place.is_conditional, notes)),
        );
    }
    let is_ported = own != Provenance::Cuda;
    let is_left = |command: &&Command| {
        is_ported && (command.place.is_for_one_vendor || text[command.span].contains(SWITCH))
    };
    if is_ported {
        commands.iter().for_each(|command| translator.note_earlier_port(command));
    }
    let notes = commands.iter().filter(|it| !is_left(it)).map(|it| (it, translator.notes(it)));
    let notes = notes.collect();
    translator.finish(notes, is_ported)
}

/// Whether the file has a HIP build that cuhip did not write, or belongs to one above it.
fn has_foreign_hip_build(text: &str, own: Provenance, setting: &Setting) -> bool {
    let above = setting.relatives.iter().map(|&text| (text, provenance::of(text, setting)));
    let nearest_first = std::iter::once((text, own)).chain(above);
    // A port includes its module wherever it finds HIP or enables it.
    let brings_cuda =
        |text: &str| ["_package(CUDA", "_language(CUDA"].iter().any(|it| text.contains(it));
    let mut not_ported = nearest_first.take_while(|(_, it)| *it != Provenance::Ported);
    not_ported.any(|(text, provenance)| match provenance {
        Provenance::MaybePorted => !setting.is_in_ported_project || brings_cuda(text),
        provenance => provenance == Provenance::Foreign,
    })
}

impl<'a> Translator<'a> {
    /// Takes note of what a command of a ported file provides, and needs of the module.
    fn note_earlier_port(&mut self, command: &Command) {
        let text = &self.text[command.span];
        let whole = Span::new(0, self.text.len());
        let block = if command.place.is_for_one_vendor { whole } else { command.place.block };
        if command.name == "include"
            && (text.contains(module::FILE_NAME) || text.contains("CUHIP_MODULE"))
        {
            self.provided.extend([(module::FILE_NAME, block), ("GPUs", whole)]);
            self.module_parts.insert(Part::Base);
            self.module_parts.extend(self.setting.single_source.then_some(Part::SingleSource));
        }
        if command.name == "find_package" {
            let packages = libraries::all(self.setting.hip_version).filter_map(|it| it.1.package);
            let found = packages.chain(["hip"]).find(|package| *package == command.argument(0));
            self.provided.extend(found.map(|package| (package, block)));
        }
        let is_of_find_cuda =
            command.name.starts_with("cuhip_add_") || command.name == "cuhip_compile";
        self.module_parts.extend(is_of_find_cuda.then_some(Part::FindCuda));
    }

    fn notes(&mut self, command: &'a Command<'a>) -> Vec<Note> {
        let words = words::of(self.text, command);
        let mut notes = self.languages(command);
        notes.extend(self.settings(command));
        notes.extend(self.standards(command));
        notes.extend(self.flags(command, &words));
        notes.extend(self.links(command, &words));
        notes.extend(self.names(command));
        note::drop_collisions(&mut notes);
        self.remove_repeats(command, &words, &mut notes);
        if command.name == "message" {
            notes.retain(|note| !note.edits.is_empty());
            notes.iter_mut().for_each(|note| note.is_optional = true);
        }
        notes
    }

    fn flags(&self, command: &Command, words: &[Word]) -> Vec<Note> {
        let name = &*command.name;
        let only_reads = command.is_condition()
            || ["message", "option", "else", "endif", "foreach"].contains(&name)
            || name.starts_with("check_")
            || ["list", "string"].contains(&name)
                && !["APPEND", "PREPEND", "INSERT", "CONCAT"].contains(&command.argument(0));
        if only_reads {
            return Vec::new();
        }
        let runs_nvcc = words.iter().any(|word| names::is_nvcc(word.text));
        if runs_nvcc && name == "execute_process" || name == "try_run" && self.is_for_nvcc(command)
        {
            let message =
                "this command needs nvcc or an NVIDIA GPU, which the HIP build does not have";
            return vec![Note::warning(&UNSUPPORTED, command.name_span, message)];
        }
        // The help text of a cache entry holds no flags.
        let end = words.iter().position(|word| word.text == "CACHE").unwrap_or(words.len());
        let is_for_nvcc = runs_nvcc || self.is_for_nvcc(command);
        flags::notes(&words[..end], is_for_nvcc, self.setting, &|span| self.architectures(span))
    }

    fn remove_repeats(&self, command: &Command, words: &[Word], notes: &mut [Note]) {
        let is_list =
            ["_libraries", "_directories", "_options"].iter().any(|it| command.name.ends_with(it))
                || command.assigned().is_some();
        // These give a word a meaning that depends on its place.
        let is_plain = !self.text[command.span].contains("$<")
            && !["debug", "optimized", "CACHE"].iter().any(|it| command.has(it));
        let scopes = words.split(|word| ["PRIVATE", "PUBLIC", "INTERFACE"].contains(&word.text));
        for row in scopes.filter(|_| is_list && is_plain) {
            let is_item = |word: &str| {
                repeats::is_flag(word)
                    || word.contains("::")
                    || command.name.ends_with("_directories")
                    || command.name == "find_library" && libraries::is_amds(word)
            };
            repeats::remove(self.text, row, notes, &mut Vec::new(), is_item);
        }
    }

    fn is_for_nvcc(&self, command: &Command) -> bool {
        let is_flags = |name: &str| {
            let name = name.to_ascii_uppercase();
            name.contains("NVCC")
                || name.contains("CUDA") && (name.contains("FLAG") || name.contains("OPT"))
        };
        let text = &self.text[command.span];
        command.assigned().is_some_and(is_flags)
            || command.name.starts_with("cuda_")
            || ["LANGUAGE:CUDA", "AND_ID:CUDA", ".cu ", ".cu\""].iter().any(|it| text.contains(it))
                && !command.name.starts_with("add_custom")
    }

    /// Whether an earlier command has provided this for the place; if not, this one will.
    fn is_provided(&mut self, what: &'static str, command: &Command) -> bool {
        let is_there = |&(name, block): &(&str, Span)| name == what && block.covers(command.span);
        let is_provided = self.provided.iter().any(is_there);
        self.provided.extend((!is_provided).then_some((what, command.place.block)));
        is_provided
    }

    /// What starts a new line with the command's indentation.
    fn new_line(&self, command: &Command) -> String {
        let start = command.span.start;
        [line_ending(self.text, start), removal::indent(self.text, start)].concat()
    }

    fn finish(mut self, notes: Vec<(&Command, Vec<Note>)>, is_ported: bool) -> Ported {
        let (text, is_single) = (self.text, self.setting.single_source);
        let (mut edits, mut switches, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for (command, mut notes) in notes {
            notes.retain(|note| !(is_single && note.is_optional && !note.edits.is_empty()));
            let own: Vec<Edit> = notes.iter().flat_map(|note| note.edits.clone()).collect();
            let earlier = findings.len();
            findings
                .extend(notes.into_iter().map(|it| it.into_finding(command.place.is_conditional)));
            if own.is_empty() {
                continue;
            }
            match rewrite::edits(text, command, own) {
                None if !is_single => edits.push(removal::of_statement(text, command.span)),
                Some(own) if !is_single => edits.extend(own),
                None if rewrite::is_only_read_by_nvcc(text, command) => {
                    // The line stays as it is, so what the HIP build goes without is said only once.
                    let is_said = |it: &mut Finding| is_ported || it.safe_fix().is_some();
                    findings.extract_if(earlier.., is_said).for_each(drop);
                }
                Some(own) if command.is_condition() => {
                    edits.extend(rewrite::for_both_vendors(text, command, &own));
                }
                own => {
                    let hip = own.map(|own| removal::edited(text, command.span, &own));
                    switches.push(Switch { span: command.span, hip: hip.unwrap_or_default() });
                }
            }
        }
        removal::fold_chains(text, &rewrite::chains(self.commands), &mut edits);
        edits.extend(switch::edits(text, switches, &SYNTAX));
        // One that falls between two commands that share a test moves before the test.
        for shared in &mut self.shared_edits {
            let around = edits.iter().find(|edit: &&Edit| edit.span.overlaps(shared.span));
            shared.span = around.map_or(shared.span, |edit| Span::at(edit.span.start));
        }
        edits.append(&mut self.shared_edits);
        edits.sort_by_key(|edit| edit.span);
        if is_ported {
            note::as_leftovers(&mut findings);
        }
        let traces = self.module_parts.contains(&Part::Base) && self.setting.needs_roctx();
        self.module_parts.extend(traces.then_some(Part::Tracing));
        Ported { edits, findings, module_parts: self.module_parts }
    }
}
