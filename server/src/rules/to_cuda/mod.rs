//! The rules of the way back, from HIP to CUDA. Only a port runs them: `check` is about AMD.

mod hip_field;
mod hip_include;
mod hip_macro;
mod hip_name;
mod warp_function;

pub(super) use hip_name::HIP_ONLY;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    hip_include::RULE,
    hip_macro::RULE,
    warp_function::RULE,
    hip_name::RULE,
    hip_name::HIP_ONLY,
    hip_field::RULE,
];

#[cfg(test)]
#[track_caller]
fn check_port(before: &str, after: &str) {
    super::testing::case(before).towards(crate::unit::Vendor::Nvidia).check_port(after);
}
