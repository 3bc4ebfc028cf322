//! `pointer > 0`, which asks whether there is a pointer.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::text::Edit;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    refusal.says("ordered comparison between pointer and zero").then_some(())?;
    let (site, sign) = refusal
        .site_at(">")
        .map(|it| (it, "!="))
        .or_else(|| Some((refusal.site_at("<=")?, "==")))?;
    let old = site.token().filter(|old| old.next().is_some_and(|it| it.is_any(&["0", "NULL"])))?;
    let fix = Fix::safe(format!("Compare with `{sign}`"), [Edit::replace(old.span(), sign)]);
    Some(vec![refusal.repair(&site, fix)])
}
