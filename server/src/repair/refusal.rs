//! One of hipcc's errors, with what a repair may ask about it.

use std::path::PathBuf;
use std::sync::Arc;

use super::Repair;
use crate::diagnostic::{Diagnostic, Location};
use crate::project::Project;
use crate::rules::Fix;
use crate::syntax::{Source, Token};
use crate::text::Span;

#[derive(Clone, Copy)]
pub(super) struct Refusal<'a> {
    pub project: &'a Project,
    pub error: &'a Diagnostic,
    /// The file that was compiled, then the project's headers that it reaches.
    pub files: &'a [PathBuf],
}

/// A place in a file that a repair may edit.
#[derive(Clone)]
pub(super) struct Site {
    pub path: PathBuf,
    pub source: Arc<Source>,
    pub offset: usize,
}

impl<'a> Refusal<'a> {
    pub fn says(&self, words: &str) -> bool {
        self.error.text.contains(words)
    }

    /// The first name that the message quotes.
    pub fn name(&self) -> &'a str {
        self.error.quoted().next().unwrap_or_default()
    }

    /// The flag of the warning that this error is, without its `-W`.
    pub fn warning(&self) -> Option<&'a str> {
        let (_, flags) = self.error.text.strip_suffix(']')?.rsplit_once(" [-W")?;
        flags.rsplit("-W").next()
    }

    pub fn notes(&self, words: &'a str) -> impl Iterator<Item = &'a Diagnostic> + use<'a> {
        self.error.notes.iter().filter(move |note| note.text.contains(words))
    }

    /// Where the compiler points. There is no site inside a library's header.
    pub fn site(&self) -> Option<Site> {
        self.site_of(self.error.location.as_ref().filter(|_| !self.error.is_foreign)?)
    }

    /// That site, then those in the macros that the code there comes from.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let expansions =
            self.error.notes.iter().take_while(|it| it.text.starts_with("expanded from"));
        let in_macros = expansions.filter_map(|note| self.site_of(note.location.as_ref()?));
        self.site().into_iter().chain(in_macros)
    }

    /// The first of [`Refusal::sites`] that has this word.
    pub fn site_at(&self, word: &str) -> Option<Site> {
        self.sites().find(|site| site.token().is_some_and(|token| token.is(word)))
    }

    pub fn site_of_note(&self, words: &'a str) -> Option<Site> {
        self.site_of(self.notes(words).next()?.location.as_ref()?)
    }

    pub fn site_of(&self, location: &Location) -> Option<Site> {
        let file = self.file(&location.path)?;
        let offset = location.caret.filter(|&caret| file.source.text().is_char_boundary(caret))?;
        Some(Site { offset, ..file })
    }

    /// The start of a file.
    pub fn file(&self, path: &std::path::Path) -> Option<Site> {
        let source = self.project.source(path).filter(|_| !self.project.is_excluded(path))?;
        Some(Site { path: path.to_owned(), source, offset: 0 })
    }

    /// Those of the compiled files that have this identifier.
    pub fn files_with(&self, name: &str) -> Vec<Site> {
        let files = self.files.iter().filter_map(|path| self.file(path));
        files.filter(|file| file.source.mentions(name)).collect()
    }

    /// A repair that is about the code that it edits.
    pub fn repair(&self, site: &Site, fix: Fix) -> Repair {
        let edited = fix.edits.iter().map(|edit| edit.span).reduce(Span::to);
        self.repair_of(site, edited.unwrap_or(Span::at(site.offset)), fix)
    }

    pub fn repair_of(&self, site: &Site, span: Span, mut fix: Fix) -> Repair {
        fix.edits.sort_by_key(|edit| edit.span);
        site.source.keep_comments(&mut fix.edits);
        let Site { path, source, .. } = site.clone();
        Repair { path, source, span, fix, error: self.error.clone() }
    }

    /// The repair that makes the edits which clang gives with an error or a note.
    pub fn fix_it(&self, said: &Diagnostic, title: impl Into<String>) -> Option<Repair> {
        let site = self.file(&said.fix_its.first()?.0)?;
        let is_sound = |span: Span| site.source.text().get(span.start..span.end).is_some();
        said.fix_its
            .iter()
            .all(|(path, edit)| *path == site.path && is_sound(edit.span))
            .then_some(())?;
        let edits = said.fix_its.iter().map(|(_, edit)| edit.clone());
        Some(self.repair(&site, Fix::safe(title, edits).for_both_vendors()))
    }
}

impl Site {
    pub fn token(&self) -> Option<Token<'_>> {
        self.source.token_at(self.offset)
    }
}

/// The plain name of what the device's linker did not find: `f` for `ns::f<int>(float)`.
pub(crate) fn undefined_symbol(error: &str) -> Option<&str> {
    let (_, symbol) = error.strip_prefix("undefined ")?.split_once("symbol: ")?;
    let name = symbol.split('(').next()?;
    let name = if name.ends_with('>') { name.split('<').next()? } else { name };
    let name = name.rsplit([':', ' ', '~']).next()?;
    // An operator has no name to look for, but its file has the keyword.
    Some(if name.starts_with("operator") { "operator" } else { name })
}
