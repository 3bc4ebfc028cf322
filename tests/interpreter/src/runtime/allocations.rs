//! Device, pinned and managed memory.

use super::{Status, give, require, status, with_device};
use crate::memory::Side;

succeed!(hipMemPrefetchAsync, hipMemAdvise, hipStreamAttachMemAsync);

fn allocate(out: Option<&mut u64>, size: u64, side: Side) -> Status {
    give(out, if size == 0 { 0 } else { with_device(|device| device.memory.allocate(size, side)) })
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(out: Option<&mut u64>, size: u64) -> Status {
    allocate(out, size, Side::Device)
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocAsync(out: Option<&mut u64>, size: u64) -> Status {
    allocate(out, size, Side::Device)
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocPitch(
    out: Option<&mut u64>,
    pitch: &mut u64,
    width: u64,
    height: u64,
) -> Status {
    *pitch = width.next_multiple_of(256);
    allocate(out, pitch.saturating_mul(height), Side::Device)
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocManaged(out: Option<&mut u64>, size: u64) -> Status {
    allocate(out, size, Side::Host)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(out: Option<&mut u64>, size: u64) -> Status {
    allocate(out, size, Side::Host)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostAlloc(out: Option<&mut u64>, size: u64) -> Status {
    allocate(out, size, Side::Host)
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: u64) -> Status {
    let is_freed = address == 0 || with_device(|device| Ok(device.memory.free(address)));
    status(require(is_freed, Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeAsync(address: u64) -> Status {
    hipFree(address)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: u64) -> Status {
    hipFree(address)
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeHost(address: u64) -> Status {
    hipFree(address)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostRegister(address: u64, size: u64) -> Status {
    with_device(|device| Ok(device.memory.registered.insert(address, size)));
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipHostUnregister(address: u64) -> Status {
    let removed = with_device(|device| Ok(device.memory.registered.remove(&address)));
    status(require(removed.is_some(), Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostGetDevicePointer(out: Option<&mut u64>, address: u64) -> Status {
    give(out, address)
}
