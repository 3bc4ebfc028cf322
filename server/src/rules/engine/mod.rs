//! What runs the rules, and what they are made of. No file here is about GPUs.

pub(super) mod catalogue;
mod configured;
pub(super) mod context;
pub(super) mod finding;
pub(super) mod ignore_comment;
pub(super) mod levels;
mod overlaps;
pub(super) mod past_limit;
pub(super) mod runner;
#[cfg(test)]
pub(crate) mod testing;
