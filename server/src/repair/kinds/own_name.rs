//! A type or variable of the project whose name HIP's headers take too. It is renamed, if one file
//! has all its uses.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::syntax::{FileKind, Token};
use crate::text::Edit;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let site = if refusal.error.text.starts_with("reference to") && refusal.says("is ambiguous") {
        let mut own = refusal.notes("candidate found").filter_map(|note| note.location.as_ref());
        refusal.site_of(own.next().filter(|_| own.next().is_none())?)?
    } else {
        refusal.says("redefinition").then_some(())?;
        refusal.notes("previous").next().filter(|note| note.location.is_none())?;
        refusal.site()?
    };
    let name = site.token().filter(|name| name.is_identifier() && name.next_text() != "(")?.text();
    let is_source = FileKind::of(&site.path).is_some_and(|kind| !kind.is_header());
    let new = format!("own_{name}");
    (is_source && refusal.files_with(name).len() == 1 && refusal.files_with(&new).is_empty())
        .then_some(())?;
    let is_own =
        |word: &Token| !word.is_member() && word.qualifier().is_none_or(|it| !it.is("std"));
    let uses = site.source.occurrences(name).filter(is_own);
    let edits = uses.map(|word| Edit::replace(word.span(), &new));
    let fix = Fix::safe(format!("Rename to `{new}`, as HIP has a `{name}` too"), edits);
    Some(vec![refusal.repair(&site, fix.for_both_vendors())])
}
