//! An explicit specialisation or instantiation with another execution space than its template's,
//! for which clang finds no template.

use super::heads::{DEVICE, HOST, Head};
use crate::repair::Repair;
use crate::repair::refusal::Refusal;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let template = refusal.site_of_note("target attributes do not match")?;
    let site = refusal.sites().last()?;
    let (template, own) = (Head::at(refusal, &template)?, Head::at(refusal, &site)?);
    let of_template: &[&str] = if template.has(HOST) { &[HOST, DEVICE] } else { &[DEVICE] };
    let of_own: &[&str] = if own.has(HOST) { &[HOST, DEVICE] } else { &[DEVICE] };
    // Widening comes first, as it takes no function from a side that may call it in another file.
    let widened = match template.has(DEVICE) && (template.has(HOST) || !own.has(HOST)) {
        true => own.marked(of_template, Some(&template)),
        false => template.marked(of_own, Some(&own)),
    };
    // A specialisation that calls device functions cannot be compiled for the host.
    let narrowed = template.without(HOST).filter(|_| own.has(DEVICE) && !own.has(HOST));
    Some(widened.into_iter().chain(narrowed).collect())
}
