//! Ports a CMake file.

mod languages;
mod links;
pub(crate) mod module;
mod names;
mod read;
mod rewrite;
mod settings;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;

use module::Part;
use read::Command;

use super::note::{self, Note, Word};
use super::switch::{self, Switch, Syntax};
use super::{Ported, Setting, flags, left_alone, removal, toolkit};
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
    if !toolkit::mentions_cuda(text) && !text.contains("sm_") && !text.contains("-X") {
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
        provided: Vec::new(),
        module_parts: BTreeSet::new(),
        shared_edits: Vec::new(),
    };
    let notes: Vec<_> =
        commands.iter().map(|command| (command, translator.notes(command))).collect();
    if has_hip_build(text, setting) {
        let open = notes.into_iter().filter(|(command, _)| !command.place.is_guarded);
        return note::for_file_with_hip(
            open.map(|(it, notes)| (&text[it.span], it.place.is_conditional, notes)),
        );
    }
    translator.finish(notes)
}

/// Whether the file has a HIP build, or a file above it has one that cuhip did not write.
fn has_hip_build(text: &str, setting: &Setting) -> bool {
    let above = || setting.relatives.iter();
    toolkit::mentions_hip(text)
        || above().any(|text| toolkit::mentions_hip(text))
            && !above().any(|text| text.contains(module::FILE_NAME))
}

impl<'a> Translator<'a> {
    fn notes(&mut self, command: &'a Command<'a>) -> Vec<Note> {
        let words = words::of(self.text, command);
        let mut notes = self.languages(command);
        notes.extend(self.settings(command));
        notes.extend(self.flags(command, &words));
        notes.extend(self.links(command, &words));
        notes.extend(self.names(command));
        note::drop_collisions(&mut notes);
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
            let message = "this asks NVIDIA's compiler or GPU, which the HIP build does not have";
            return vec![Note::warning(&UNSUPPORTED, command.name_span, message)];
        }
        // The help text of a cache entry holds no flags.
        let end = words.iter().position(|word| word.text == "CACHE").unwrap_or(words.len());
        let is_for_nvcc = runs_nvcc || self.is_for_nvcc(command);
        flags::notes(&words[..end], is_for_nvcc, self.setting, GPU_CHOICE)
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

    fn finish(mut self, notes: Vec<(&Command, Vec<Note>)>) -> Ported {
        let (text, is_single) = (self.text, self.setting.single_source);
        let (mut edits, mut switches, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for (command, mut notes) in notes {
            notes.retain(|note| !(is_single && note.is_optional && !note.edits.is_empty()));
            let own: Vec<Edit> = notes.iter().flat_map(|note| note.edits.clone()).collect();
            findings
                .extend(notes.into_iter().map(|it| it.into_finding(command.place.is_conditional)));
            if own.is_empty() {
                continue;
            }
            match rewrite::edits(text, command, own) {
                None if !is_single => edits.push(removal::of_statement(text, command.span)),
                Some(own) if !is_single => edits.extend(own),
                None if rewrite::is_only_read_by_nvcc(text, command) => {}
                Some(own) if command.is_condition() => {
                    edits.extend(rewrite::for_both_vendors(text, command, &own));
                }
                own => {
                    let hip = own.map(|own| removal::edited(text, command.span, &own));
                    switches.push(Switch { span: command.span, hip: hip.unwrap_or_default() });
                }
            }
        }
        rewrite::drop_emptied_tests(text, self.commands, &mut edits);
        edits.extend(switch::edits(text, switches, &SYNTAX));
        // One that falls between two commands that share a test moves before the test.
        for shared in &mut self.shared_edits {
            let around = edits.iter().find(|edit: &&Edit| edit.span.overlaps(shared.span));
            shared.span = around.map_or(shared.span, |edit| Span::at(edit.span.start));
        }
        edits.append(&mut self.shared_edits);
        edits.sort_by_key(|edit| edit.span);
        Ported { edits, findings, module_parts: self.module_parts }
    }
}
