//! What the device says of itself: a gfx942 with few compute units.

use super::{Status, give, require, status, with_device};
use crate::dispatch::{COMPUTE_UNITS, LDS_SIZE, MOST_GROUPS_IN_UNIT};
use crate::stop::unsupported;

const MEMORY_SIZE: u64 = 2 << 30;
pub(super) const MOST_THREADS_IN_GROUP: u32 = 1024;
pub(super) const MOST_THREADS_IN_UNIT: u32 = 2048;

/// The size of `hipDeviceProp_t` since HIP 6, and the offsets of its two strings.
const PROPERTIES_SIZE: usize = 1472;
const STRINGS: [(usize, &str); 2] = [(0, "gfx942 interpreter"), (1160, "gfx942:sramecc+:xnack-")];

/// Each property's number as an attribute, its offset in `hipDeviceProp_t`, and its value.
/// No value of an `int` is wider than its field, and those that are not here are zero.
const PROPERTIES: &[(u32, usize, u64)] = &[
    (84, 288, MEMORY_SIZE),                  // totalGlobalMem
    (74, 296, LDS_SIZE as u64),              // sharedMemPerBlock
    (71, 304, 65536),                        // regsPerBlock
    (87, 308, 64),                           // warpSize
    (58, 312, i32::MAX as u64),              // memPitch
    (56, 320, MOST_THREADS_IN_GROUP as u64), // maxThreadsPerBlock
    (26, 324, MOST_THREADS_IN_GROUP as u64), // maxThreadsDim[0]
    (27, 328, MOST_THREADS_IN_GROUP as u64), // maxThreadsDim[1]
    (28, 332, MOST_THREADS_IN_GROUP as u64), // maxThreadsDim[2]
    (29, 336, i32::MAX as u64),              // maxGridSize[0]
    (30, 340, 65536),                        // maxGridSize[1]
    (31, 344, 65536),                        // maxGridSize[2]
    (5, 348, 2_100_000),                     // clockRate
    (83, 352, i32::MAX as u64),              // totalConstMem
    (23, 360, 9),                            // major
    (61, 364, 4),                            // minor
    (12, 384, 1),                            // deviceOverlap
    (63, 388, COMPUTE_UNITS as u64),         // multiProcessorCount
    (16, 396, 0),                            // integrated
    (3, 400, 1),                             // canMapHostMemory
    (6, 404, 0),                             // computeMode
    (8, 576, 1),                             // concurrentKernels
    (2, 600, 2),                             // asyncEngineCount
    (85, 604, 1),                            // unifiedAddressing
    (60, 608, 1_300_000),                    // memoryClockRate
    (59, 612, 8192),                         // memoryBusWidth
    (19, 616, 4 << 20),                      // l2CacheSize
    (57, 624, MOST_THREADS_IN_UNIT as u64),  // maxThreadsPerMultiProcessor
    (78, 628, 1),                            // streamPrioritiesSupported
    (76, 640, LDS_SIZE as u64),              // sharedMemPerMultiprocessor
    (72, 648, 65536),                        // regsPerMultiprocessor
    (24, 652, 1),                            // managedMemory
    (65, 672, 0),                            // pageableMemoryAccess
    (9, 676, 1),                             // concurrentManagedAccess
    (10, 688, 1),                            // cooperativeLaunch
    (75, 696, LDS_SIZE as u64),              // sharedMemPerBlockOptin
    (25, 712, MOST_GROUPS_IN_UNIT as u64),   // maxBlocksPerMultiProcessor
    (88, 744, 1),                            // memoryPoolsSupported
    (10002, 1416, LDS_SIZE as u64),          // maxSharedMemoryPerMultiProcessor
];

succeed!(hipInit, hipSetDeviceFlags, hipDeviceReset, hipDeviceSetLimit, hipDeviceSetCacheConfig);

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: Option<&mut i32>) -> Status {
    give(count, 1)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(device: Option<&mut i32>) -> Status {
    give(device, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(device: i32) -> Status {
    status(require(device == 0, Status::InvalidDevice))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0600(
    out: Option<&mut [u8; PROPERTIES_SIZE]>,
    device: i32,
) -> Status {
    if device != 0 {
        return status(Err(Status::InvalidDevice));
    }
    let mut properties = [0; PROPERTIES_SIZE];
    for (offset, text) in STRINGS {
        properties[offset..][..text.len()].copy_from_slice(text.as_bytes());
    }
    // The rows go up by offset, so a later one overwrites the zeros above an `int`.
    for &(_, offset, value) in PROPERTIES {
        properties[offset..][..8].copy_from_slice(&value.to_le_bytes());
    }
    give(out, properties)
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetAttribute(out: Option<&mut i32>, attribute: u32, device: i32) -> Status {
    if device != 0 {
        return status(Err(Status::InvalidDevice));
    }
    let Some(&(_, _, value)) = PROPERTIES.iter().find(|row| row.0 == attribute) else {
        unsupported(format_args!("the device attribute {attribute}")).exit()
    };
    give(out, value.try_into().unwrap_or(i32::MAX))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetInfo(free: Option<&mut u64>, total: Option<&mut u64>) -> Status {
    give(total, MEMORY_SIZE);
    give(free, MEMORY_SIZE.saturating_sub(with_device(|device| Ok(device.memory.allocated()))))
}
