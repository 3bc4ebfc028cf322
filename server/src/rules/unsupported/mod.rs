//! What HIP or an AMD GPU does not have.

pub(super) mod advisory_call;
pub(super) mod fragment_layout;
pub(super) mod inline_ptx;
pub(super) mod library_stand_in;
pub(super) mod nvidia_module;
pub(super) mod refused_call;
pub(super) mod runtime_source;
pub(super) mod slow_stand_in;
pub(super) mod texture_support;
pub(super) mod unneeded_helper;
pub(super) mod unsupported_feature;
pub(super) mod unsupported_header;
pub(super) mod unsupported_name;
