//! CUDA's names and headers that HIP has, under other names or with other signatures.

pub(super) mod cuda_include;
pub(super) mod cuda_name;
pub(super) mod device_pointer;
pub(super) mod group_member;
pub(super) mod implicit_include;
pub(super) mod merged_overload;
pub(super) mod min_max;
pub(super) mod missing_overload;
pub(super) mod object_as_integer;
pub(super) mod pasted_name;
pub(super) mod standard_library;
pub(super) mod struct_field;
pub(super) mod surface_boundary;
pub(super) mod torch_name;
