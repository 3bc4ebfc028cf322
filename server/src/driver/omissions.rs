//! Gets the code of a file's kernels although other parts of it do not compile.
//!
//! What the compiler refuses is left out of the text in memory, and a *tripwire* takes its place: a
//! store of a number that no real code has. A kernel whose code then holds that number would have
//! needed what was left out, and gets no listing. So the compiler decides what a kernel reaches.

use std::collections::BTreeSet;

use super::{Driver, Failure, Outcome, Output};
use crate::api;
use crate::listing::{Isa, Kernel, Listing, Place, Target};
use crate::semantic::{Routine, statement_around};
use crate::syntax::{Run, Source, Space, Token};
use crate::text::{Edit, apply};
use crate::toolchain::{Cancel, Made, Request};
use crate::unit::{Unit, UnitFile};

const TRIPWIRE: u32 = 0x5ca1_ab1e;

/// To leave out a declaration brings errors where it is used, so it takes several compiles.
const MOST_ROUNDS: usize = 6;

/// At first a host function loses only the statement, as its launches instantiate templates.
const ROUNDS_BY_STATEMENT: usize = 3;

/// What a listing lacks of the file.
#[derive(Debug)]
pub(crate) struct Omissions {
    /// The compile of the whole.
    pub failure: Box<Failure>,
    /// The functions, declarations and includes, each as a reader would name it.
    pub parts: Vec<String>,
}

impl Driver {
    /// Tries a compile that has failed again, without what was refused. The failure stands if that
    /// gives none of the file's kernels, or loses one of those that `needed` names.
    pub fn salvage(
        &self,
        target: &Target,
        instantiate: &[String],
        failure: Box<Failure>,
        needed: &BTreeSet<String>,
        cancel: &Cancel,
    ) -> Outcome {
        let Some((Made { listing, read }, parts)) =
            self.remainder(target, instantiate, &failure, needed, cancel)
        else {
            return Err(failure);
        };
        let (includer, repairs) = (failure.includer.clone(), failure.repairs.clone());
        let omissions = Some(Omissions { failure, parts });
        Ok(Output { listing, read, includer, includer_failure: None, repairs, omissions })
    }

    fn remainder(
        &self,
        target: &Target,
        instantiate: &[String],
        failure: &Failure,
        needed: &BTreeSet<String>,
        cancel: &Cancel,
    ) -> Option<(Made, Vec<String>)> {
        let path = failure.includer.as_ref().unwrap_or(&self.path);
        let main = self.main_files.iter().find(|main| main.path == *path)?;
        let mut unit = main.port(&self.project, target.vendor(), &failure.repairs);
        let in_unit = |at: &crate::diagnostic::Location| {
            let file = unit.files.iter().find(|file| file.path == at.path)?;
            Some(Place { file: at.path.as_path().into(), line: file.lines.edited(at.line) })
        };
        let locations = failure.diagnostics.iter().filter_map(|error| error.location.as_ref());
        let mut errors = Vec::from_iter(locations.filter_map(in_unit));
        let mut parts = Vec::new();
        for round in 0..MOST_ROUNDS {
            leave_out(&mut unit, &errors, round < ROUNDS_BY_STATEMENT, &mut parts)?;
            needed.iter().all(|name| !parts.contains(name)).then_some(())?;
            let request = main.request(&unit, target, instantiate);
            match self.toolchains.compile_in_full(request, None, cancel, &mut drop) {
                Ok(Made { mut listing, read }) => {
                    // SASS may spell a number as two halves, and its PTX is in the cache by now.
                    let target = &target.with_isa(Isa::Ptx);
                    let request = Request { target, ..request };
                    let tripped = tripped(
                        self.toolchains
                            .compile_in_full(request, None, cancel, &mut drop)
                            .ok()?
                            .listing,
                    );
                    let is_sound =
                        |it: &Kernel| tripped.iter().all(|other| other.symbol != it.symbol);
                    listing.kernels.retain(is_sound);
                    listing.functions.retain(is_sound);
                    let keeps_all = tripped.iter().all(|it| !needed.contains(it.base_name()));
                    let is_of_use = !listing.kernels.is_empty() && self.has_code(&listing);
                    return (is_of_use && keeps_all).then_some((Made { listing, read }, parts));
                }
                Err(failure) => {
                    let positions = failure.errors().iter().filter_map(|it| it.position.as_ref());
                    errors = positions.map(|position| position.place.clone()).collect();
                }
            }
        }
        None
    }
}

/// Every line keeps its number. `None` if nothing could be left out.
fn leave_out(
    unit: &mut Unit,
    errors: &[Place],
    by_statement: bool,
    parts: &mut Vec<String>,
) -> Option<()> {
    let mut has_changed = false;
    for UnitFile { path, text, .. } in unit.files.iter_mut().filter(|file| !file.generated) {
        let lines = errors.iter().filter(|place| *place.file == **path).map(|place| place.line);
        let lines = BTreeSet::from_iter(lines);
        if lines.is_empty() {
            continue;
        }
        let source = Source::new(text.to_string());
        let mut edits = Vec::new();
        for (part, own) in
            lines.into_iter().filter_map(|line| omission(&source, line, by_statement))
        {
            edits.extend(own);
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        // Of two edits of one token, that which has a tripwire stays.
        edits.sort_by_key(|edit| (edit.span, edit.text.trim().is_empty()));
        edits.dedup_by_key(|edit| edit.span);
        let new = apply(text, &edits);
        has_changed |= new != **text;
        *text = new.into();
    }
    has_changed.then_some(())
}

/// The name of the part that holds a line, and the edits that leave it out.
fn omission(source: &Source, line: u32, by_statement: bool) -> Option<(String, Vec<Edit>)> {
    let tokens = source.tokens_in(source.lines().span((line as usize).checked_sub(1)?));
    let first = tokens.first()?;
    if first.in_directive() {
        // A header of the project may define what the kernels are built with.
        let mut libraries = source.includes().iter().filter(|include| {
            !include.quoted || api::cuda_header(&include.path, &Default::default()).is_some()
        });
        let include = libraries.find(|include| include.span.covers(first.span()))?;
        return Some((format!("<{}>", include.path), tokens.iter().map(blank).collect()));
    }
    let store = format!("*(volatile int*)8 = {TRIPWIRE};");
    let inner = tokens.iter().find(|token| token.is_in_function() && !token.is_any(&["{", "}"]));
    if let Some((token, routine)) = inner.and_then(|it| Some((it, Routine::around(it)?))) {
        let statement = statement_around(token);
        let is_simple = statement.last().is_some_and(|last| last.is(";"))
            && tokens.iter().filter(|token| token.is(";")).count() <= 1;
        let edits = match by_statement && is_simple && token.space() == Some(Space::Host) {
            true => replaced(statement, &store),
            false => replaced(routine.body, &format!("for (;;) {store}")),
        };
        // A function that has only its tripwire left has its error in its head.
        if !routine.body.text().starts_with(&format!("for (;;) {store}")) {
            return Some((routine.name.text().to_owned(), edits));
        }
    }
    let item = source.tokens_in(source.item_span_at(first.span().start)?);
    // Without a specialisation, the primary template would silently take its place.
    let specialises = item
        .iter()
        .any(|it| it.is("template") && it.next().is_some_and(|it| it.next_text() == ">"));
    let name = item.iter().find(|token| token.declaration().is_some_and(|it| it.scope.is_none()));
    let name = name.map_or_else(|| format!("line {line}"), |name| name.text().to_owned());
    (!specialises).then(|| (name, replaced(item, "")))
}

/// Directives stay, and the text goes where no `#if` among them can hide it.
fn replaced(code: Run, text: &str) -> Vec<Edit> {
    let mut edits = Vec::from_iter(code.iter().filter(|token| !token.in_directive()).map(blank));
    let before = code.first().filter(|first| first.in_directive()).and_then(|first| {
        let earlier = first.source().tokens_in(crate::text::Span::new(0, first.span().start));
        earlier.iter().rfind(|token| !token.in_directive())
    });
    match (before, edits.first_mut()) {
        (Some(before), _) => edits.push(Edit::insert(before.span().end, text)),
        (None, Some(first)) => first.text.insert_str(0, text),
        (None, None) => {}
    }
    edits
}

fn blank(token: Token) -> Edit {
    Edit::replace(token.span(), token.text().replace(|it| it != '\n' && it != '\r', " "))
}

/// The functions that reach a tripwire, themselves or through their callees.
fn tripped(mut listing: Listing) -> Vec<Kernel> {
    let mut signs = vec![format!("{TRIPWIRE:#x}"), TRIPWIRE.to_string()];
    let mut all = Vec::new();
    loop {
        let has_sign = |function: &mut Kernel| {
            function.instructions.iter().any(|it| signs.iter().any(|sign| it.text.contains(sign)))
        };
        let mut tripped = Vec::from_iter(listing.functions.extract_if(.., has_sign));
        tripped.extend(listing.kernels.extract_if(.., has_sign));
        if tripped.is_empty() {
            return all;
        }
        signs = tripped.iter().map(|function| function.symbol.clone()).collect();
        all.extend(tripped);
    }
}

impl Omissions {
    /// "compiled without the code that has errors, in `main`, `<mpi.h>`"
    pub fn describe(&self, quote: impl Fn(&str) -> String) -> String {
        const MOST_NAMED: usize = 4;
        let mut names = Vec::from_iter(self.parts.iter().take(MOST_NAMED).map(|part| quote(part)));
        let more = self.parts.len() - names.len();
        names.extend((more > 0).then(|| format!("and {more} more")));
        format!("compiled without the code that has errors, in {}", names.join(", "))
    }
}
