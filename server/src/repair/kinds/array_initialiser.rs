//! An array of variable length that is set to zeros with braces, which only GCC allows.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::text::{Edit, Span};

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    refusal.says("variable-sized object may not be initialized").then_some(())?;
    let site = refusal.site()?;
    let length = site.token()?;
    let mut open = if length.next_text() == "[" {
        length.next()?
    } else {
        length.brackets_around().find(|it| it.is("["))?
    };
    while let Some(earlier) = open.preceded_by("]") {
        open = earlier.partner()?;
    }
    let name = open.previous()?;
    let brace = std::iter::successors(Some(open), |it| it.next_outside())
        .find(|it| !it.is_any(&["[", "="]))?;
    let close = brace.partner().filter(|close| close.is("}") && close.next_text() == ";")?;
    let is_zero = |text: &str| {
        text.chars().all(|c| "{}0.fFuUlL".contains(c))
            || ["false", "nullptr", "NULL"].contains(&text)
    };
    brace.inside()?.iter().all(|word| is_zero(word.text())).then_some(())?;

    let last_bound = brace.preceded_by("=").unwrap_or(brace).previous()?;
    let name = name.text();
    let edit = Edit::replace(
        Span::new(last_bound.span().end, close.span().end),
        format!("; __builtin_memset({name}, 0, sizeof {name})"),
    );
    Some(vec![refusal.repair(&site, Fix::safe("Clear the array with `memset`", [edit]))])
}
