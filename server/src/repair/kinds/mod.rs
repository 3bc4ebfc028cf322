//! One file for each kind of error. Each gives its repairs, the best first.

mod array_initialiser;
mod captured_macro;
mod dependent_name;
mod dropped_result;
mod execution_space;
mod heads;
mod host_function;
mod late_default;
mod missing_include;
mod narrowing;
mod null_comparison;
mod own_name;
mod own_overload;
mod shared_constructor;
mod shared_extern;
mod specialisation;
mod stray_unroll;
mod strict_warning;

use super::Repair;
use super::refusal::Refusal;

type RepairsOfKind = fn(&Refusal) -> Option<Vec<Repair>>;

/// Where several apply, they are tried in this order.
const KINDS: &[RepairsOfKind] = &[
    missing_include::repairs,
    captured_macro::repairs,
    dependent_name::repairs,
    late_default::repairs,
    narrowing::repairs,
    execution_space::repairs,
    specialisation::repairs,
    host_function::repairs,
    shared_constructor::repairs,
    shared_extern::repairs,
    own_overload::repairs,
    own_name::repairs,
    dropped_result::repairs,
    stray_unroll::repairs,
    array_initialiser::repairs,
    null_comparison::repairs,
    strict_warning::repairs,
];

pub(super) fn repairs_of(refusal: &Refusal) -> Vec<Repair> {
    let all = KINDS.iter().filter_map(|kind| kind(refusal)).flatten();
    all.filter(|repair| !repair.fix.edits.is_empty() || !repair.fix.needs.is_empty()).collect()
}
