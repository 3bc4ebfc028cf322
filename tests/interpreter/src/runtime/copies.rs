//! Copies and fills. An address says which memory it is in, so a copy's direction is not read.

use super::graphs::{Stream, Work, submit};
use super::kernels::variable;
use super::{Status, give, require, status, with_device};

/// Rows of bytes that are each `pitch` after the one before.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub address: u64,
    pub pitch: u64,
}

/// HIP refuses a null pointer, and a range that leaves its allocation.
fn check(rows: Rows, width: u64, height: u64) -> Result<(), Status> {
    let length = rows.pitch * height.saturating_sub(1) + width;
    let overruns = with_device(|device| Ok(device.memory.overruns(rows.address, length)));
    require(width * height == 0 || (rows.address != 0 && !overruns), Status::InvalidValue)
}

/// Work that writes each of these rows, and gets its index.
fn writing(
    to: Rows,
    width: u64,
    height: u64,
    write: impl Fn(&mut [u8], u64) + Send + Sync + 'static,
) -> Result<Work, Status> {
    check(to, width, height)?;
    Ok(Work::new(move || {
        with_device(|device| {
            device.memory.has_changed |= device.memory.is_on_device(to.address);
            for row in (0..height).filter(|_| width != 0) {
                let start = (to.address + row * to.pitch) as *mut u8;
                // SAFETY: The program vouches for its own memory, and ours was checked.
                write(unsafe { std::slice::from_raw_parts_mut(start, width as usize) }, row);
            }
            Ok(())
        })
    }))
}

pub(super) fn copy(to: Rows, from: Rows, width: u64, height: u64) -> Result<Work, Status> {
    check(from, width, height)?;
    writing(to, width, height, move |bytes, row| {
        let source = (from.address + row * from.pitch) as *const u8;
        // SAFETY: The program vouches for its own memory, and ours was checked.
        unsafe { source.copy_to(bytes.as_mut_ptr(), bytes.len()) };
    })
}

pub(super) fn fill(to: Rows, element: Vec<u8>, width: u64, height: u64) -> Result<Work, Status> {
    writing(to, width, height, move |bytes, _| match element[..] {
        [byte] => bytes.fill(byte),
        _ => bytes.chunks_exact_mut(element.len()).for_each(|it| it.copy_from_slice(&element)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy(to: u64, from: u64, size: u64) -> Status {
    hipMemcpyAsync(to, from, size, 0, Stream::DEFAULT)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyWithStream(to: u64, from: u64, size: u64) -> Status {
    hipMemcpy(to, from, size)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyAsync(to: u64, from: u64, size: u64, _: u32, stream: Stream) -> Status {
    hipMemcpy2DAsync(to, size, from, size, size, 1, 0, stream)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy2D(
    to: u64,
    pitch: u64,
    from: u64,
    from_pitch: u64,
    width: u64,
    height: u64,
) -> Status {
    hipMemcpy2DAsync(to, pitch, from, from_pitch, width, height, 0, Stream::DEFAULT)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy2DAsync(
    to: u64,
    pitch: u64,
    from: u64,
    from_pitch: u64,
    width: u64,
    height: u64,
    _: u32,
    stream: Stream,
) -> Status {
    let (to, from) = (Rows { address: to, pitch }, Rows { address: from, pitch: from_pitch });
    submit(stream, copy(to, from, width, height))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset(to: u64, value: i32, size: u64) -> Status {
    hipMemsetAsync(to, value, size, Stream::DEFAULT)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetAsync(to: u64, value: i32, size: u64, stream: Stream) -> Status {
    submit(stream, fill(Rows { address: to, pitch: size }, vec![value as u8], size, 1))
}

/// Calls `then` with the address of a range in a `__device__` or `__constant__` variable.
fn in_variable(symbol: u64, size: u64, offset: u64, then: impl FnOnce(u64) -> Status) -> Status {
    match variable(symbol) {
        Some((address, whole)) if offset + size <= whole => then(address + offset),
        Some(_) => status(Err(Status::InvalidValue)),
        None => status(Err(Status::InvalidSymbol)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyToSymbol(symbol: u64, from: u64, size: u64, offset: u64) -> Status {
    in_variable(symbol, size, offset, |to| hipMemcpy(to, from, size))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyFromSymbol(to: u64, symbol: u64, size: u64, offset: u64) -> Status {
    in_variable(symbol, size, offset, |from| hipMemcpy(to, from, size))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolAddress(out: Option<&mut u64>, symbol: u64) -> Status {
    in_variable(symbol, 0, 0, |address| give(out, address))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetSymbolSize(out: Option<&mut u64>, symbol: u64) -> Status {
    variable(symbol).map_or_else(|| status(Err(Status::InvalidSymbol)), |(_, size)| give(out, size))
}
