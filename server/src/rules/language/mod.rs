//! C++ that nvcc takes and clang refuses.

pub(super) mod brace_initialiser;
pub(super) mod literal_suffix;
pub(super) mod pragma_in_macro;
pub(super) mod register_keyword;
pub(super) mod split_chevrons;
pub(super) mod vector_operator;
