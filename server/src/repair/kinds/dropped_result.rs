//! A result that is dropped in a build that makes warnings errors. `hipError_t` is `nodiscard`, and
//! `cudaError_t` is not.

use crate::repair::Repair;
use crate::repair::refusal::{Refusal, Site};
use crate::rules::Fix;
use crate::syntax::Token;
use crate::text::Edit;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    refusal.says("ignoring return value of").then_some(())?;
    let starts_statement = |word: Token| {
        let found = word.source().macro_at(word.span().start);
        word.previous().is_some_and(|it| it.is_any(&[";", "{", "}", ")", ":", "else", "do"]))
            && found.is_none_or(|found| found.body.first() != Some(word))
    };
    // A statement inside a macro is mended there, once for all uses. One that is only the call is
    // mended where it is used, as another use may take the value.
    let mut sites =
        Vec::from_iter(refusal.sites().filter(|it| it.token().is_some_and(starts_statement)));
    sites.reverse();
    let repair = |site: &Site| {
        let fix = Fix::safe("Drop the result with `(void)`", [Edit::insert(site.offset, "(void)")]);
        refusal.repair(site, fix.for_both_vendors())
    };
    Some(sites.iter().map(repair).collect())
}
