//! The words before a function's name, and the execution space that they give it.

use std::iter::successors;

use crate::repair::Repair;
use crate::repair::refusal::{Refusal, Site};
use crate::rules::Fix;
use crate::syntax::Token;
use crate::text::{Edit, Span};

pub(super) const HOST: &str = "__host__";
pub(super) const DEVICE: &str = "__device__";

/// The declaration of the function whose name is at a site.
pub(super) struct Head<'a> {
    refusal: &'a Refusal<'a>,
    site: &'a Site,
    name: Token<'a>,
    /// Those behind any `template <…>`, in order.
    words: Vec<Token<'a>>,
}

impl<'a> Head<'a> {
    pub fn at(refusal: &'a Refusal<'a>, site: &'a Site) -> Option<Head<'a>> {
        let name = site.token()?;
        let mut words = Vec::new();
        let mut last = name;
        while let Some(word) = last.previous().filter(|word| !ends_head(*word)) {
            let open =
                if word.is_any(&[">", ">>"]) { word.opening_angle() } else { word.partner() };
            last = open.unwrap_or(word);
            if last.is("<") && last.previous_text() == "template" {
                break;
            }
            words.push(last);
        }
        words.reverse();
        Some(Head { refusal, site, name, words })
    }

    /// Whether it has this mark, as it is or through a macro.
    pub fn has(&self, mark: &str) -> bool {
        self.words.iter().any(|word| word.is(mark)) || self.macro_for(mark).is_some()
    }

    pub fn is_unmarked(&self) -> bool {
        !self.has(HOST) && !self.has(DEVICE)
    }

    /// Gives it the marks that it lacks. Where `model` gets them from a macro, that is used, since
    /// such a project may also build with no GPU compiler.
    pub fn marked(&self, marks: &[&str], model: Option<&Head>) -> Option<Repair> {
        let lacking = Vec::from_iter(marks.iter().copied().filter(|mark| !self.has(mark)));
        let of_model = model.and_then(|model| {
            model.macro_for(DEVICE).filter(|_| model.has(HOST) == marks.contains(&HOST))
        });
        let text = match of_model.filter(|_| self.is_unmarked()) {
            Some(name) => name.to_owned(),
            None => (!lacking.is_empty()).then(|| lacking.join(" "))?,
        };
        let edit = Edit::insert(self.first_specifier().span().start, format!("{text} "));
        Some(self.repair(Fix::safe(format!("Add `{text}` to `{}`", self.name.text()), [edit])))
    }

    pub fn without(&self, mark: &str) -> Option<Repair> {
        let word = self.words.iter().find(|word| word.is(mark))?;
        let edit = Edit::delete(Span::new(word.span().start, word.next()?.span().start));
        Some(self.repair(Fix::safe(format!("Remove `{mark}` from `{}`", self.name.text()), [edit])))
    }

    pub fn has_body(&self) -> bool {
        self.end().is_some_and(|end| end.is("}"))
    }

    /// A mark decides what the whole function may call.
    fn repair(&self, fix: Fix) -> Repair {
        let whole = self.first_specifier().span().to(self.end().unwrap_or(self.name).span());
        self.refusal.repair_of(self.site, whole, fix)
    }

    fn end(&self) -> Option<Token<'a>> {
        let end = successors(Some(self.name), |token| token.next_outside())
            .find(|it| it.is_any(&[";", "{"]))?;
        end.partner().or(Some(end))
    }

    /// The first word that a mark may stand before.
    fn first_specifier(&self) -> Token<'a> {
        let must_lead = |word: &Token| {
            word.is_any(&["template", "extern", "["]) || word.text().starts_with('"')
        };
        self.words.iter().copied().find(|word| !must_lead(word)).unwrap_or(self.name)
    }

    fn macro_for(&self, mark: &str) -> Option<&'a str> {
        let mut names =
            self.words.iter().filter(|word| word.is_identifier()).map(|word| word.text());
        names.find(|name| {
            let defines =
                |file: &Site| file.source.macros_named(name).any(|it| it.body.contains(mark));
            self.refusal.files_with(name).iter().any(defines)
        })
    }
}

/// A `)` at the end of a line is that of a macro which stands for other declarations.
fn ends_head(word: Token) -> bool {
    let is_attribute = || word.partner().is_some_and(|open| open.previous_text().starts_with("__"));
    word.is_any(&[";", "{", "}", ":", "define"])
        || word.is(")") && word.next().is_some_and(Token::starts_line) && !is_attribute()
}
