//! A cast of an 8-bit float to a 16-bit one. HIP's 8-bit floats convert to every number implicitly,
//! so each of the other type's constructors fits.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::text::Edit;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let is_cast = refusal.says("ambiguous conversion for") && !refusal.says("C-style");
    (is_cast && refusal.says("'__hip_fp8_")).then_some(())?;
    let site = refusal.sites().last()?;
    let name = site.token()?;
    let open = name
        .followed_by("(")
        .or_else(|| name.followed_by("<")?.closing_angle()?.followed_by("("))?;
    let value = open.inside()?.span();
    // A float holds every value of theirs, so the result is the same.
    let edits = [Edit::insert(value.start, "float("), Edit::insert(value.end, ")")];
    Some(vec![refusal.repair(&site, Fix::safe("Convert it through `float`", edits))])
}
