//! What several rules share: analyses of values, types and scopes, and common fixes.

pub(super) mod constants;
pub(super) mod fields;
pub(super) mod memo;
pub(super) mod namespaces;
pub(super) mod own_names;
pub(super) mod questions;
pub(super) mod scalar;
pub(super) mod signatures;
pub(super) mod statements;
pub(super) mod strings;
pub(super) mod switch_case;
