//! What each CUDA name and header is called in HIP, and which HIP versions have it.
//!
//! The names come from the tables in `table/`, which `cargo xtask api-table` generates from the
//! vendors' own headers. `docs/development.md` describes them. Nothing here does any I/O.

pub(crate) mod declarations;
mod differences;
mod entry;
mod headers;
mod library;
pub(crate) mod prototype;
mod table;
mod target;
mod version;

pub use entry::{DeviceFunction, Entry, HipName, Kind, Partner};
pub use headers::{HeaderPort, cuda_header, hip_header, macro_before_header};
pub use library::Library;
pub use target::{HipTarget, InstalledHeaders};
pub use version::{HipVersion, ParseVersionError};

use entry::Role;

/// A CUDA name that a port has to rename, or to report if it has no partner.
///
/// `cub` is here as a [`Kind::Namespace`]; it is CUB's only where it is used as a namespace.
pub fn by_cuda(name: &str) -> Option<Entry> {
    table::cuda(name).filter(|entry| entry.role == Role::Renamed)
}

/// The CUDA name for a HIP name. The runtime's name wins over the driver's.
pub fn by_hip(name: &str) -> Option<Entry> {
    by_cuda(table::hip(name)?.cuda)
}

/// The table's own copy of a name that it has for either vendor.
pub(crate) fn known_name(name: &str) -> Option<&'static str> {
    table::key(name)
}

/// What is known of a HIP name, whether or not CUDA has a partner for it.
pub fn hip_name(name: &str) -> Option<HipName> {
    table::hip(name)
}

/// A name that HIP spells as CUDA does, such as `dim3` or `ncclAllReduce`. It is never renamed,
/// but the target may lack it.
pub fn shared_name(name: &str) -> Option<Entry> {
    table::cuda(name).filter(|entry| entry.role != Role::Renamed)
}

/// One of CUDA's device intrinsics or math functions.
pub fn device_function(name: &str) -> Option<DeviceFunction> {
    table::cuda(name).filter(|entry| entry.role == Role::Device).map(DeviceFunction::new)
}

/// What becomes of `namespace::name`. A partner's name is qualified too.
///
/// The table knows the members of `cub`, `cooperative_groups` and `thrust::cuda`, and the fields of
/// `cudaDeviceProp`, `cudaFuncAttributes` and `cudaPointerAttributes`. Of `thrust` itself it knows
/// only what is renamed. `None` means that it does not know the name.
pub fn qualified(namespace: &str, name: &str, target: &HipTarget) -> Option<Partner> {
    table::cuda(&format!("{namespace}::{name}")).map(|entry| entry.partner(target))
}

/// CUDA's name for a field of HIP's, such as `hipDeviceProp_t::major`, without its struct.
pub(crate) fn cuda_field(qualified: &str) -> Option<&'static str> {
    Some(table::hip(qualified)?.cuda.rsplit_once("::")?.1)
}

/// Every CUDA name in the table, renamed or not, in alphabetical order.
pub fn entries() -> impl Iterator<Item = Entry> {
    table::all_cuda()
}
