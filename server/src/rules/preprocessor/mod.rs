//! Tests of macros that only nvcc and the toolkit define.

pub(super) mod architecture_test;
pub(super) mod compiler_macro;
pub(super) mod version_test;
