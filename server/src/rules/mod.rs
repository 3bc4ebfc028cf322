//! One file for each rule. A rule reads a [`Context`] and reports [`Finding`]s with their fixes.
//!
//! A port is the safe fixes of these rules, applied. To add a rule, write its file and list it in
//! [`RULES`].

mod build;
mod engine;
mod hardware;
mod language;
mod meaning;
mod names;
mod preprocessor;
mod runtime;
mod support;
mod synchronisation;
mod to_cuda;
mod unsupported;
pub(crate) mod warp;

pub use crate::semantic::File;
pub(crate) use build::compiled::{
    EMPTY_KERNEL, FLOATING_POINT_FLAGS, HIPCC_ERROR, ONE_SIDED_CODE, ONE_SIDED_SPILLS,
};
pub(crate) use build::stale_headers::STALE_HEADERS;
pub(crate) use build::unported_header::UNPORTED_HEADER;
pub(crate) use build::{build_files, missing_generated};
pub use engine::catalogue::UnknownRule;
pub use engine::context::Context;
pub use engine::finding::{Finding, Fix, Need, Related, Severity, Sharing};
pub(crate) use engine::ignore_comment::Silenced;
pub use engine::levels::Levels;
pub use engine::runner::check;
pub(crate) use engine::runner::{check_function, obstacles};
#[cfg(test)]
pub(crate) use engine::testing;
pub(crate) use names::implicit_include::RuntimeSupplies;
pub(crate) use names::torch_name::is_torchs;
use support::{namespaces, own_names, signatures, strings, switch_case};
pub(crate) use unsupported::library_stand_in::{SIGNS_OF_32_LANES, counts_on_32_lanes};

pub use crate::semantic::Constant;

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
    /// Puts its findings in an empty list of its own: a rule never sees another's.
    check: fn(&Context, &mut Vec<Finding>),
}

/// The rules of a port to HIP. Where two fixes collide, that of the earlier rule goes first.
pub const RULES: &[Rule] = &[
    names::implicit_include::RULE,
    names::cuda_include::RULE,
    names::torch_name::RULE,
    build::missing_generated::RULE,
    preprocessor::compiler_macro::RULE,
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
    names::object_as_integer::RULE,
    names::surface_boundary::RULE,
    meaning::field_order::RULE,
    names::cuda_name::RULE,
    names::merged_overload::RULE,
    language::split_chevrons::RULE,
    language::register_keyword::RULE,
    language::literal_suffix::RULE,
    language::brace_initialiser::RULE,
    language::pragma_in_macro::RULE,
    names::standard_library::RULE,
    names::struct_field::RULE,
    language::vector_operator::RULE,
    unsupported::inline_ptx::RULE,
    names::min_max::RULE,
    names::missing_overload::RULE,
    names::group_member::RULE,
    unsupported::advisory_call::RULE,
    unsupported::unneeded_helper::RULE,
    unsupported::unsupported_name::RULE,
    unsupported::unsupported_header::RULE,
    unsupported::unsupported_feature::RULE,
    unsupported::fragment_layout::RULE,
    unsupported::slow_stand_in::RULE,
    hardware::launch_bounds::RULE,
    hardware::compute_capability::RULE,
    synchronisation::spin_lock::RULE,
    synchronisation::barrier_after_return::RULE,
    hardware::shared_memory_limit::RULE,
    names::device_pointer::RULE,
    names::pasted_name::RULE,
    unsupported::nvidia_module::RULE,
    unsupported::runtime_source::RULE,
    hardware::fp8_format::RULE,
    runtime::unset_accumulator::RULE,
    synchronisation::managed_atomic::RULE,
    synchronisation::last_block_fence::RULE,
    runtime::host_callback::RULE,
    unsupported::refused_call::RULE,
    unsupported::texture_support::RULE,
    hardware::cycle_counter::RULE,
    hardware::inexact_sqrt::RULE,
    synchronisation::storage_reuse::RULE,
    runtime::short_lived_source::RULE,
    hardware::multiprocessor_id::RULE,
    runtime::after_reset::RULE,
    meaning::device_function::RULE,
    meaning::enumeration_number::RULE,
    meaning::grid_limit::RULE,
    meaning::group_ballot::RULE,
    meaning::missing_return::RULE,
    engine::ignore_comment::RULE,
    preprocessor::architecture_test::RULE,
    preprocessor::version_test::RULE,
    STALE_HEADERS,
    UNPORTED_HEADER,
    HIPCC_ERROR,
    EMPTY_KERNEL,
    ONE_SIDED_SPILLS,
    ONE_SIDED_CODE,
    FLOATING_POINT_FLAGS,
    hardware::tuning::BOUND_FORCES_SPILLS,
    hardware::tuning::ARRAY_IN_SCRATCH,
    hardware::tuning::DOUBLE_IN_FLOAT_KERNEL,
    hardware::tuning::ATOMIC_LOOP,
    hardware::tuning::FLAT_SHARED_ACCESS,
    hardware::tuning::SPLIT_LOAD,
    hardware::tuning::DIVISION_IN_LOOP,
    engine::past_limit::RULE,
    build::build_files::BUILD_FILE,
    build::build_files::ARCHITECTURES,
    build::build_files::NVCC_FLAG,
    build::build_files::UNSUPPORTED,
    build::build_files::LEFT_ALONE,
    build::build_files::RENAMED_FILE,
];

/// Those of them that are about includes and headers.
const OF_WHOLE_FILES: &[Rule] = &[
    names::implicit_include::RULE,
    names::cuda_include::RULE,
    build::missing_generated::RULE,
    unsupported::unneeded_helper::RULE,
    unsupported::unsupported_header::RULE,
];
