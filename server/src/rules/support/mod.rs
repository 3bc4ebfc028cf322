//! What several rules share: what they know of the toolkit's names, and common fixes.

pub(super) mod comparison;
pub(super) mod compute_type;
pub(super) mod definitions;
pub(super) mod fields;
pub(super) mod held_up;
pub(super) mod namespaces;
pub(super) mod own_names;
mod prototypes;
pub(super) mod questions;
pub(super) mod signatures;
pub(super) mod stand_ins;
pub(super) mod strings;
pub(super) mod switch_case;
