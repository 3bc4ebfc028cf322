//! Code that builds with both compilers, and computes something else with hipcc.

pub(super) mod device_function;
pub(super) mod enumeration_number;
pub(super) mod field_order;
pub(super) mod grid_limit;
pub(super) mod group_ballot;
pub(super) mod missing_return;
mod signedness;
