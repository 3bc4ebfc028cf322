//! Barriers, locks, fences and atomics that work on NVIDIA and fail on AMD.

pub(super) mod barrier_after_return;
pub(super) mod last_block_fence;
pub(super) mod managed_atomic;
pub(super) mod spin_lock;
pub(super) mod storage_reuse;
