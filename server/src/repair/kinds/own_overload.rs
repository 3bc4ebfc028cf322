//! A function of the project that HIP has too, and CUDA does not. The project's own must still be
//! the one that is called, as the two may differ. clang's `enable_if` makes it an overload of its
//! own that wins a tie.

use crate::repair::Repair;
use crate::repair::refusal::{Refusal, Site};
use crate::rules::Fix;
use crate::syntax::Token;
use crate::text::Edit;

const PREFERRED: &str = "__attribute__((enable_if(true, \"\"))) ";

const CLASHES: &[&str] = &[
    "redefinition of",
    "cannot overload",
    "differ only in their return type",
    "follows non-static declaration",
    "does not match previous declaration",
];

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let site = own_function(refusal)?;
    let name = site.token()?;
    let own = parameters(name)?;
    // A declaration without the attribute would be one of HIP's function, and calls would go there.
    let is_same =
        |word: &Token| !word.is_in_function() && parameters(*word).is_some_and(|it| it == own);
    let others = refusal.files_with(name.text());
    let is_declared = |file: &Site| file.source.occurrences(name.text()).any(|word| is_same(&word));
    others.iter().all(|file| file.path == site.path || !is_declared(file)).then_some(())?;
    let all = site.source.occurrences(name.text()).filter(is_same);
    let edits = all.map(|word| Edit::insert(word.span().start, PREFERRED));
    let fix = Fix::safe("Prefer the project's function to HIP's of the same name", edits);
    Some(vec![refusal.repair(&site, fix)])
}

fn own_function(refusal: &Refusal) -> Option<Site> {
    let own_among = |words| {
        let all = Vec::from_iter(refusal.notes(words));
        let own = Vec::from_iter(all.iter().filter_map(|note| note.location.as_ref()));
        (all.len(), own)
    };
    if refusal.says("is ambiguous") {
        let (count, own) = own_among("candidate");
        return refusal.site_of(own.first().filter(|_| own.len() == 1 && count > 1)?);
    }
    CLASHES.iter().any(|words| refusal.says(words)).then_some(())?;
    match own_among("previous") {
        (1, own) if own.is_empty() => refusal.sites().last(),
        (1, own) if refusal.error.is_foreign => refusal.site_of(own[0]),
        _ => None,
    }
}

/// The function's operator if it has one, and its parameters' types, as far as tokens tell.
fn parameters(name: Token<'_>) -> Option<Vec<&str>> {
    let sign = name.next().filter(|_| name.is("operator"));
    let open = sign.unwrap_or(name).followed_by("(").filter(|_| name.qualifier().is_none())?;
    let mut words = Vec::from_iter(sign.map(Token::text));
    for parameter in open.inside()?.split_at_commas() {
        let mut own = Vec::from_iter(parameter.iter().take_while(|word| !word.is("=")));
        own.pop_if(|last| {
            last.is_identifier() && parameter.len() > 1 && !last.is_any(&["int", "long"])
        });
        words.extend(own.into_iter().map(Token::text).chain([","]));
    }
    Some(words)
}
