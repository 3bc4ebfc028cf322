//! Host code that relies on what CUDA's runtime forgives.

pub(super) mod after_reset;
pub(super) mod host_callback;
pub(super) mod short_lived_source;
pub(super) mod unset_accumulator;
