//! A default argument on the definition of a class template's member, outside its class. It belongs
//! on the declaration, and nvcc takes it in either place.

use std::collections::BTreeSet;

use crate::repair::Repair;
use crate::repair::refusal::{Refusal, Site};
use crate::rules::Fix;
use crate::semantic::Routine;
use crate::syntax::Token;
use crate::text::{Edit, Span};

/// The defaults are dropped, so the next compile withdraws the repair if a call counts on one.
pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    refusal.says("default arguments cannot be added to an out-of-line definition").then_some(())?;
    let site = refusal.site()?;
    let close = site.token()?.enclosing()?.partner()?;
    let brace = std::iter::successors(Some(close), |it| it.next_outside()).find(|it| it.is("{"))?;
    let routine = Routine::around(brace.next()?)?;
    // With an overload, a call that has lost its default could go elsewhere and still compile.
    let name = routine.name.text();
    let is_overloaded = |file: &Site| {
        let declarations = file.source.occurrences(name).filter_map(Token::declaration);
        let classes =
            Vec::from_iter(declarations.filter(|it| it.is_member).filter_map(|it| it.scope));
        BTreeSet::from_iter(&classes).len() < classes.len()
    };
    (!refusal.files_with(name).iter().any(is_overloaded)).then_some(())?;
    let edits = routine.parameters?.split_at_commas().into_iter().filter_map(|parameter| {
        let sign = parameter.outermost().find(|token| token.is("="))?;
        Some(Edit::delete(Span::new(sign.previous()?.span().end, parameter.span().end)))
    });
    let fix = Fix::safe("Drop the default argument", edits).for_both_vendors();
    Some(vec![refusal.repair(&site, fix)])
}
