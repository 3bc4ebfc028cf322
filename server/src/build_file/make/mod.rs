//! Ports a Makefile.

pub(super) mod compiles;
pub(super) mod defaults;
mod expansion;
mod library_names;
mod preamble;
mod read;
#[cfg(test)]
mod tests;
mod translate;
mod variables;
mod words;

pub(super) use preamble::{HIPCC, SWITCH_COMMENT};
use read::{Role, Statement};
use translate::{Translation, Translator};
use variables::Variables;

use super::note::{self, Note};
use super::provenance::{self, Provenance, SWITCH};
use super::switch::{self, Switch, Syntax};
use super::{Ported, Setting, removal, toolkit};
use crate::rules::Finding;
use crate::text::{Edit, Span};

const SYNTAX: Syntax = Syntax {
    if_hip: "ifeq ($(USE_HIP),1)",
    unless_hip: "ifneq ($(USE_HIP),1)",
    otherwise: "else",
    end: "endif",
    indents: false,
};

/// Whether an offset lies inside a `define`.
pub(super) fn is_in_definition(text: &str, offset: usize) -> bool {
    read::statements(text).iter().any(|statement| {
        matches!(statement.role, read::Role::Definition { .. })
            && statement.lines.start < offset
            && offset < statement.lines.end
    })
}

pub(super) fn port(text: &str, setting: &Setting) -> Ported {
    let texts = || setting.relatives.iter().copied().chain([text]);
    let is_any_ported = texts().any(|text| provenance::of(text, setting) == Provenance::Ported);
    if !is_any_ported && !texts().any(|text| toolkit::mentions_cuda(text) || text.contains("=sm_"))
    {
        return Ported::default();
    }
    // A port leaves its names in every file that runs nvcc.
    let is_foreign = |text: &str| match provenance::of(text, setting) {
        Provenance::MaybePorted => !is_any_ported && text.contains("nvcc"),
        provenance => provenance == Provenance::Foreign,
    };
    let has_foreign = texts().any(is_foreign);
    let is_ported = !has_foreign && provenance::of(text, setting) != Provenance::Cuda;

    let all: Vec<Vec<Statement>> = texts().map(read::statements).collect();
    let files = Vec::from_iter(texts().zip(all.iter().map(Vec::as_slice)));
    let variables = Variables::of(&files);
    let translator =
        Translator { text, setting, variables: &variables, is_ported, lists: Default::default() };
    let is_left = |statement: &Statement| {
        is_ported && (statement.is_for_one_vendor || text[statement.lines].contains(SWITCH))
    };
    let statements = all.last().into_iter().flatten().filter(|statement| !is_left(statement));
    let translations = statements.map(|statement| (statement, translator.statement(statement)));
    if has_foreign {
        let of_others = variables.of_other_programs(&files);
        let is_for_others =
            |role| matches!(role, Role::Assignment { name, .. } if of_others.contains(name));
        let open = translations.filter(|(it, _)| !it.is_guarded && !is_for_others(it.role));
        return note::for_file_with_hip(
            open.map(|(it, ported)| (&text[it.lines], it.is_conditional, ported.notes)),
        );
    }

    let (mut edits, mut switches, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for (statement, Translation { notes, insertions }) in translations {
        let mut own: Vec<Edit> = notes.iter().flat_map(|note| note.edits.clone()).collect();
        findings.extend(notes.into_iter().map(|note| note.into_finding(statement.is_conditional)));
        if own.is_empty() {
            findings.extend(insertions.iter().filter(|_| is_ported).map(|it| lacks(statement, it)));
            edits.extend(insertions);
            continue;
        }
        own.extend(insertions);
        match tidied(text, statement, own) {
            None if !setting.single_source => {
                edits.push(removal::of_statement(text, statement.lines))
            }
            Some(own) if !setting.single_source => edits.extend(own),
            Some(own) if matches!(statement.role, Role::Condition) => {
                edits.extend(own.iter().map(|edit| for_both_vendors(text, edit)));
            }
            own => {
                let hip = own.map(|own| removal::edited(text, statement.lines, &own));
                switches.push(Switch { span: statement.lines, hip: hip.unwrap_or_default() });
            }
        }
    }
    if !setting.single_source && !edits.is_empty() {
        removal::fold_chains(text, &read::chains(text), &mut edits);
    }
    edits.extend(switch::edits(text, switches, &SYNTAX));
    let added: String = edits.iter().map(|edit| &*edit.text).collect();
    if !edits.is_empty() {
        edits.splice(0..0, preamble::edit(text, &added, &variables, setting));
    }
    edits.sort_by_key(|edit| edit.span);
    if is_ported {
        note::as_leftovers(&mut findings);
    }
    Ported { edits, findings, ..Ported::default() }
}

/// For a new command in a ported file, whose compiler has the right name already.
fn lacks(statement: &Statement, flags: &Edit) -> Finding {
    let message = format!("this command needs `{}` in a HIP build", flags.text.trim());
    let note = Note::hint(Span::new(statement.body.start, flags.span.end), message);
    note.with([flags.clone()]).into_finding(statement.is_conditional)
}

/// The files that a Makefile includes, as far as its own variables tell, each with its place.
pub(crate) fn included(text: &str) -> Vec<(Span, String)> {
    if !text.contains("include ") && !text.contains("include\t") {
        return Vec::new();
    }
    let statements = read::statements(text);
    let variables = Variables::of(&[(text, &statements)]);
    let includes = statements.iter().filter(|statement| matches!(statement.role, Role::Include));
    let paths = includes.flat_map(|include| words::rows(text, include.body).concat());
    paths.filter_map(|path| Some((path.span, variables.expanded(path.text)?))).collect()
}

/// `None` if the statement would only append nothing.
fn tidied(text: &str, statement: &Statement, edits: Vec<Edit>) -> Option<Vec<Edit>> {
    let is_gap = |gap: &str| {
        gap.replace("\\\r\n", "").replace("\\\n", "").trim_matches([' ', '\t']).is_empty()
    };
    let edits = removal::tidied(text, statement.lines, edits, is_gap);
    let is_emptied = || removal::edited(text, statement.lines, &edits).trim_end().ends_with("+=");
    // A line for one target also says that the target exists.
    let is_plain = !text[statement.lines.start..statement.body.start].contains(':');
    let appends = matches!(statement.role, Role::Assignment { appends: true, .. });
    (!(appends && is_plain && is_emptied())).then_some(edits)
}

/// A condition cannot stand under a test, so its word becomes one that holds the test.
fn for_both_vendors(text: &str, edit: &Edit) -> Edit {
    let (hip, cuda) = (&edit.text, &text[edit.span]);
    Edit::replace(edit.span, format!("$(if $(filter 1,$(USE_HIP)),{hip},{cuda})"))
}
