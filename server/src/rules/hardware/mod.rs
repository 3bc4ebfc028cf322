//! Limits and instructions that differ between the GPUs.

pub(super) mod compute_capability;
pub(super) mod cycle_counter;
pub(super) mod fp8_format;
pub(super) mod inexact_sqrt;
pub(super) mod launch_bounds;
pub(super) mod multiprocessor_id;
pub(super) mod shared_memory_limit;
pub(super) mod tuning;
