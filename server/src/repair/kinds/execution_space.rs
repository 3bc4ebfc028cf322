//! Declarations of one function that differ in `__host__` and `__device__`. nvcc gives it all the
//! spaces that any of them names, and clang takes them for different functions.

use super::heads::{DEVICE, HOST, Head};
use crate::repair::Repair;
use crate::repair::refusal::{Refusal, Site};
use crate::repair::undefined_symbol;
use crate::syntax::Token;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    if let Some(name) = undefined_symbol(&refusal.error.text) {
        return Some(of_unmarked_definition(refusal, name));
    }
    (refusal.says("cannot overload") && !refusal.says("__global__")).then_some(())?;
    let (later, earlier) = (refusal.sites().last()?, refusal.site_of_note("previous declaration")?);
    let (later, earlier) = (Head::at(refusal, &later)?, Head::at(refusal, &earlier)?);
    // Only a function for both sides is refused, so the other declaration is the one that lacks a mark.
    let (lacking, model) = match refusal.error.text.starts_with("__host__ __device__") {
        true => (earlier, later),
        false => (later, earlier),
    };
    let repair = lacking.marked(&[HOST, DEVICE], Some(&model))?;
    Some(vec![Repair { fix: repair.fix.clone().for_both_vendors(), ..repair }])
}

/// A `__device__` declaration with a plain definition is no error until the device code is linked.
fn of_unmarked_definition(refusal: &Refusal, name: &str) -> Vec<Repair> {
    let mut repairs = Vec::new();
    for file in refusal.files_with(name) {
        let is_declared = |word: &Token| word.next_text() == "(" && !word.is_in_function();
        for word in file.source.occurrences(name).filter(is_declared) {
            let site = Site { offset: word.span().start, ..file.clone() };
            let head = Head::at(refusal, &site).filter(|it| it.has_body() && it.is_unmarked());
            repairs.extend(head.and_then(|head| head.marked(&[DEVICE], None)));
        }
    }
    repairs
}
