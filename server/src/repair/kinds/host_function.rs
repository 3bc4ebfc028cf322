//! Device code that calls what clang has for the host alone: a function of the C library under its
//! name in `std`, or a function of the project that has no mark.

use super::heads::{DEVICE, HOST, Head};
use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::syntax::Token;
use crate::text::Edit;

/// What `std` takes from the global namespace, where HIP has a version for the device.
const OF_C_LIBRARY: &[&str] = &["printf", "memcpy", "memset", "malloc", "free", "abort", "clock"];

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let is_ruled_out = refusal.notes("call to __host__ function from").next().is_some();
    (is_ruled_out || refusal.says("reference to __host__ function")).then_some(())?;
    Some(without_std(refusal).into_iter().chain(marked_callee(refusal)).collect())
}

fn without_std(refusal: &Refusal) -> Option<Repair> {
    let name = OF_C_LIBRARY.iter().find(|name| **name == refusal.name())?;
    let qualifier = |word: Token<'_>| {
        let word = if word.is("std") { word.next()?.followed_by(name)? } else { word };
        Some(word.qualifier().filter(|it| it.is("std") && word.is(name))?.span())
    };
    let (site, span) =
        refusal.sites().find_map(|it| Some((it.clone(), qualifier(it.token()?)?)))?;
    let fix =
        Fix::safe(format!("Call `::{name}`, which device code can call"), [Edit::delete(span)]);
    Some(refusal.repair(&site, fix))
}

/// nvcc only warns of such a call in a function for both sides, which may never run on the device.
fn marked_callee(refusal: &Refusal) -> Option<Repair> {
    refusal.says("in __host__ __device__ function").then_some(())?;
    let site = refusal.site_of_note("declared here")?;
    let callee = Head::at(refusal, &site).filter(|head| head.has_body() && !head.has(DEVICE))?;
    callee.marked(&[HOST, DEVICE], None)
}
