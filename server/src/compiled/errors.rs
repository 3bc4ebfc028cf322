//! Puts hipcc's errors on the user's own lines, less those that a rule has explained.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::code_on;
use crate::api;
use crate::diagnostic::{Diagnostic, Location};
use crate::driver::Failure;
use crate::project::Project;
use crate::repair::{Repair, Repairs};
use crate::rules::{Finding, HIPCC_ERROR, Related, Severity};
use crate::syntax::{Dialect, Source, Token};
use crate::text::{Edit, Span};
use crate::toolchain::CompileError;
use crate::unit::Vendor;

/// How many of an error's notes are shown, of those in the user's files and of the others. A call
/// can have dozens of candidates.
const MOST_OWN_NOTES: usize = 8;
const MOST_FOREIGN_NOTES: usize = 2;

const SUGGESTS: &str = "hipcc suggests";

/// What the rules have said of one file that hipcc would say again.
struct Explained {
    source: Arc<Source>,
    /// The statements that hold such a finding.
    statements: Vec<Span>,
    /// The names that such a finding is about, and the variables that its statement declares.
    names: Vec<String>,
}

/// Each failure comes with the file that it is of.
pub(super) fn findings<'a>(
    project: &Project,
    failures: impl Iterator<Item = (&'a Path, &'a Failure)>,
) -> Vec<(PathBuf, Finding)> {
    let mut explained: HashMap<PathBuf, Option<Explained>> = HashMap::new();
    let mut found = Vec::new();
    for (path, failure) in failures {
        for error in &failure.diagnostics {
            let place = error.location.as_ref().and_then(|location| place_of(project, location));
            let file = place.map_or(path, |(file, _)| file);
            let known =
                explained.entry(file.to_owned()).or_insert_with(|| Explained::of(project, file));
            let Some(known) = known else { continue };
            // An error with no place belongs to a kernel that it names, or else to the main file.
            let span = (place.map(|(_, span)| span))
                .or_else(|| kernel_named_by(&known.source, error))
                .or_else(|| failure.includer.is_none().then(|| code_on(&known.source, 1)));
            if let Some(span) = span.filter(|&span| !known.covers(span, error)) {
                let finding = finding(&known.source, span, error, advice_on(error, failure));
                found.push((
                    file.to_owned(),
                    finding.with_related(related(project, error, file, span)),
                ));
            }
        }
    }
    found
}

/// The errors that repairs mend. One stands where its repair is, if that is another file.
pub(super) fn mendable(project: &Project, repairs: &Repairs) -> Vec<(PathBuf, Finding)> {
    let of = |repair: &Repair| {
        let Repair { path, source, fix, error, .. } = repair;
        project.source(path).filter(|now| repair.is_for(now))?;
        let place = error.location.as_ref().and_then(|location| place_of(project, location));
        let span = match (place, fix.edits.first()) {
            (Some((file, span)), _) if file == path => span,
            (_, Some(edit)) => code_on(source, source.lines().line_of(edit.span.start) as u32 + 1),
            (_, None) => code_on(source, 1),
        };
        let origin = place.filter(|(file, _)| file != path).map(|(file, span)| Related {
            path: file.to_owned(),
            span,
            message: "hipcc reports it here".to_owned(),
        });
        let related = origin.into_iter().chain(related(project, error, path, span));
        let related = related.filter(|it| !it.message.starts_with(SUGGESTS));
        let finding = Finding { blocks: false, ..finding(source, span, error, None) };
        Some((path.clone(), finding.with_fix(fix.clone()).with_related(related)))
    };
    repairs.iter().filter_map(of).collect()
}

fn advice_on<'a>(error: &Diagnostic, failure: &'a Failure) -> Option<&'a String> {
    match &failure.error {
        CompileError::Rejected(it) if error.text.contains("not found") => it.advice.as_ref(),
        _ => None,
    }
}

fn finding(source: &Source, span: Span, error: &Diagnostic, advice: Option<&String>) -> Finding {
    let lead = if source.dialect() == Dialect::Hip { "hipcc" } else { "hipcc, after the port" };
    let (severity, text) = match advice {
        Some(advice) => (Severity::Warning, format!("{lead}: {}. {advice}", error.text)),
        None => (Severity::Error, format!("{lead}: {}", error.text)),
    };
    Finding { rule: HIPCC_ERROR.name, blocks: true, ..Finding::new(severity, span, text) }
}

/// An error's fix-its and notes. A note from outside the user's files stands on the error itself.
fn related(project: &Project, error: &Diagnostic, path: &Path, span: Span) -> Vec<Related> {
    let at =
        |(path, span): (&Path, Span), message| Related { path: path.to_owned(), span, message };
    let suggestion = |(path, Edit { span, text }): &(PathBuf, Edit)| {
        project.source(path)?.text().get(span.start..span.end)?;
        let message = match text.trim() {
            "" => format!("{SUGGESTS} removing this"),
            text if span.is_empty() => format!("{SUGGESTS} inserting `{text}` here"),
            text => format!("{SUGGESTS} `{text}` in place of this"),
        };
        Some(at((path, *span), message))
    };
    let (mut own, mut foreign) = (Vec::new(), Vec::new());
    // A macro's definition has no place once it is precompiled, so its note would come and go.
    for note in error.notes.iter().filter(|note| !note.text.starts_with("expanded from")) {
        match note.location.as_ref().and_then(|location| place_of(project, location)) {
            Some(place) => own.push(at(place, note.text.clone())),
            None => foreign.push(at((path, span), note.text.clone())),
        }
    }
    own.truncate(MOST_OWN_NOTES);
    foreign.truncate(MOST_FOREIGN_NOTES);
    error.fix_its.iter().filter_map(suggestion).chain(own).chain(foreign).collect()
}

/// The tokens that the compiler marks, or else the code on its line. `None` in the compatibility
/// header, and in a file that cannot be read.
fn place_of<'a>(project: &Project, location: &'a Location) -> Option<(&'a Path, Span)> {
    let Location { path, line, span, .. } = location;
    let source = project.source(path).filter(|_| !crate::compat::is_header(path))?;
    let tokens = span.and_then(|span| {
        Some(source.token_at(span.start)?.span().to(source.token_at(span.end - 1)?.span()))
    });
    Some((path, tokens.unwrap_or_else(|| code_on(&source, *line))))
}

/// An error about resources has no place, but names its kernel.
fn kernel_named_by(source: &Source, error: &Diagnostic) -> Option<Span> {
    let words = error.text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let names: Vec<String> = words.map(crate::listing::demangle).collect();
    let is_named =
        |name: &str| names.iter().any(|it| it.split([':', '<', '(']).any(|part| part == name));
    source.kernels().iter().find(|kernel| is_named(&kernel.name)).map(|kernel| kernel.name_span)
}

impl Explained {
    /// A rule that is silenced has still explained its error, so this goes by all findings.
    fn of(project: &Project, path: &Path) -> Option<Explained> {
        let source = project.source(path)?;
        let mut findings = project.check(path, &source, Vendor::Amd, None, false);
        findings.retain(|finding| finding.blocks || finding.severity == Severity::Error);
        let (mut statements, mut names) = (Vec::new(), Vec::new());
        for Finding { span, .. } in findings {
            let statement = statement_around(&source, span);
            let declared =
                source.tokens_in(statement).iter().filter(|it| it.declaration().is_some());
            let defined = source.macro_at(span.start).map(|found| found.name);
            let own = source.tokens_in(span).last().filter(|token| token.is_identifier());
            names.extend(declared.chain(defined).chain(own).map(|token| token.text().to_owned()));
            statements.push(statement);
        }
        Some(Explained { source, statements, names })
    }

    fn covers(&self, span: Span, error: &Diagnostic) -> bool {
        let is_known = |name: &str| self.names.iter().any(|known| is_spelling_of(known, name));
        let uses_known_macro = |token: Token| {
            is_known(token.text()) && self.source.macros_named(token.text()).next().is_some()
        };
        let line = self.source.lines().span(self.source.lines().line_of(span.start));
        self.statements.iter().any(|statement| statement.overlaps(line))
            || error.quoted().take(1).any(is_known)
            || self.source.tokens_in(line).iter().any(uses_known_macro)
    }
}

/// From the end of the statement before to the end of this one. Compilers may name any of its lines.
fn statement_around(source: &Source, span: Span) -> Span {
    if let Some(directive) = source.directive_at(span.start) {
        return directive.span;
    }
    let is_inside = |token: &Token| !token.is_any(&[";", "{", "}"]);
    let start = source.token_at(span.start);
    let earlier = std::iter::successors(start, |token| token.previous()).take_while(is_inside);
    let later = std::iter::successors(start, |token| token.next()).take_while(is_inside);
    earlier.chain(later).fold(span, |all, token| all.to(token.span()))
}

/// Whether the user's word is this name of the ported text.
fn is_spelling_of(word: &str, ported: &str) -> bool {
    word == ported
        || api::by_cuda(word).is_some_and(|it| it.candidates().any(|hip| hip.name == ported))
}
