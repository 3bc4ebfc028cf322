//! One file for each rule. A rule reads a [`Context`] and reports [`Finding`]s with their fixes.
//!
//! A port is the safe fixes of these rules, applied. To add a rule, write its file and list it in
//! [`RULES`].

mod advisory_call;
mod after_reset;
mod architecture_test;
mod barrier_after_return;
mod brace_initialiser;
pub(crate) mod build_files;
mod catalogue;
mod compiled;
mod compiler_macro;
mod compute_capability;
mod context;
mod cuda_include;
mod cuda_name;
mod cycle_counter;
mod device_pointer;
mod finding;
mod fp8_format;
mod group_member;
mod host_callback;
mod ignore_comment;
mod implicit_include;
mod inexact_sqrt;
mod inline_ptx;
mod last_block_fence;
mod launch_bounds;
mod levels;
mod literal_suffix;
mod managed_atomic;
mod merged_overload;
mod min_max;
pub(crate) mod missing_generated;
mod missing_overload;
mod multiprocessor_id;
mod nvidia_module;
mod object_as_integer;
mod past_limit;
mod pasted_name;
mod refused_call;
mod register_keyword;
mod runtime_source;
mod shared_memory_limit;
mod short_lived_source;
mod spin_lock;
mod split_chevrons;
mod stale_headers;
mod standard_library;
mod storage_reuse;
mod struct_field;
mod support;
mod surface_boundary;
#[cfg(test)]
pub(crate) mod testing;
mod texture_support;
mod to_cuda;
mod torch_name;
mod unported_header;
mod unset_accumulator;
mod unsupported_feature;
mod unsupported_header;
mod unsupported_name;
mod vector_operator;
mod version_test;
pub(crate) mod warp;

pub use catalogue::UnknownRule;
pub(crate) use compiled::{EMPTY_KERNEL, HIPCC_ERROR, ONE_SIDED_SPILLS};
pub use context::{Context, File};
pub use finding::{Finding, Fix, Need, Related, Severity, Sharing};
pub(crate) use ignore_comment::Silenced;
pub use levels::Levels;
pub(crate) use stale_headers::STALE_HEADERS;
pub use support::constants::Constant;
use support::{
    constants, memo, namespaces, own_names, questions, scalar, scale, signatures, statements,
    strings, switch_case,
};
pub(crate) use torch_name::is_torchs;
pub(crate) use unported_header::UNPORTED_HEADER;

use crate::unit::Vendor;

pub(crate) const RUNTIME_HEADER: &str = "hip/hip_runtime.h";
/// It compiles only behind the runtime header.
pub(crate) const GROUPS_HEADER: &str = "hip/hip_cooperative_groups.h";

/// A kind of finding, with its page in the manual.
#[derive(Debug)]
pub struct Rule {
    /// Users write it in `cuhip.toml` and in comments, so it never changes.
    pub name: &'static str,
    /// One line, which also names the cause in a summary.
    pub summary: &'static str,
    /// Markdown: what goes wrong on which GPUs, what to do, and an example.
    pub page: &'static str,
    /// Adds its findings to those of the rules before it.
    check: fn(&Context, &mut Vec<Finding>),
}

/// The rules of a port to HIP. Where two fixes collide, that of the earlier rule goes first.
pub const RULES: &[Rule] = &[
    implicit_include::RULE,
    cuda_include::RULE,
    torch_name::RULE,
    missing_generated::RULE,
    compiler_macro::RULE,
    warp::function::RULE,
    warp::size::RULE,
    warp::size_at_compile_time::RULE,
    warp::size_constant::RULE,
    warp::ballot::RULE,
    warp::arithmetic::RULE,
    warp::steps::RULE,
    warp::shuffle_width::RULE,
    warp::lane_bit::RULE,
    warp::shared_array::RULE,
    warp::block_shape::RULE,
    warp::lockstep::RULE,
    warp::mask::RULE,
    warp::assumes_64::RULE,
    object_as_integer::RULE,
    surface_boundary::RULE,
    cuda_name::RULE,
    merged_overload::RULE,
    split_chevrons::RULE,
    register_keyword::RULE,
    literal_suffix::RULE,
    brace_initialiser::RULE,
    standard_library::RULE,
    struct_field::RULE,
    vector_operator::RULE,
    inline_ptx::RULE,
    min_max::RULE,
    missing_overload::RULE,
    group_member::RULE,
    advisory_call::RULE,
    unsupported_name::RULE,
    unsupported_header::RULE,
    unsupported_feature::RULE,
    launch_bounds::RULE,
    compute_capability::RULE,
    spin_lock::RULE,
    barrier_after_return::RULE,
    shared_memory_limit::RULE,
    device_pointer::RULE,
    pasted_name::RULE,
    nvidia_module::RULE,
    runtime_source::RULE,
    fp8_format::RULE,
    unset_accumulator::RULE,
    managed_atomic::RULE,
    last_block_fence::RULE,
    host_callback::RULE,
    refused_call::RULE,
    texture_support::RULE,
    cycle_counter::RULE,
    inexact_sqrt::RULE,
    storage_reuse::RULE,
    short_lived_source::RULE,
    multiprocessor_id::RULE,
    after_reset::RULE,
    ignore_comment::RULE,
    // These choose branches by what the others find in them, and so come last.
    architecture_test::RULE,
    version_test::RULE,
    STALE_HEADERS,
    UNPORTED_HEADER,
    HIPCC_ERROR,
    EMPTY_KERNEL,
    ONE_SIDED_SPILLS,
    past_limit::RULE,
    build_files::BUILD_FILE,
    build_files::ARCHITECTURES,
    build_files::NVCC_FLAG,
    build_files::UNSUPPORTED,
    build_files::LEFT_ALONE,
    build_files::RENAMED_FILE,
];

/// Everything that the rules find for a port to this vendor, in the order of the rules.
pub fn check(context: &Context, to: Vendor) -> Vec<Finding> {
    let rules = match to {
        Vendor::Amd => RULES,
        Vendor::Nvidia => to_cuda::RULES,
    };
    if let Some(refusal) = past_limit::before_the_rules(context, to) {
        return vec![refusal];
    }
    let mut findings: Vec<Finding> = Vec::new();
    for rule in rules {
        (rule.check)(context, &mut findings);
        if let Some(refusal) = past_limit::for_count(findings.len()) {
            return vec![refusal];
        }
        let first_new = findings
            .iter()
            .rposition(|finding| !finding.rule.is_empty())
            .map_or(0, |last| last + 1);
        let mut new = findings.split_off(first_new);
        new.retain(|finding| !context.source.is_guarded_from(to, finding.span.start));
        new.sort_by_key(|finding| finding.span);
        let fixes = new.iter_mut().flat_map(|finding| &mut finding.fixes);
        fixes.for_each(|fix| context.source.keep_comments(&mut fix.edits));
        findings.extend(new.into_iter().map(|finding| Finding { rule: rule.name, ..finding }));
    }
    findings
}
