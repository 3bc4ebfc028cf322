//! Tests of macros that only nvcc and the toolkit define.

pub(super) mod architecture_test;
pub(super) mod compiler_macro;
mod scale;
pub(super) mod version_test;

use crate::rules::{Context, Finding, Rule};

/// These ask the configuration which branches AMD can build, so they run once that is known.
pub(super) const CHOOSING_BRANCHES: &[Rule] =
    &[compiler_macro::RULE, architecture_test::RULE, version_test::RULE];

/// The findings at the uses of these macros outside tests, which do not depend on any choice.
pub(super) fn uses_as_values(context: &Context) -> Vec<Finding> {
    architecture_test::values(context).chain(version_test::values(context)).collect()
}
