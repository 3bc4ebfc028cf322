//! The calls of HIP's runtime that the corpora make, for one device.
//!
//! All work is done before its call returns, so streams have nothing to order. A call that is not
//! here ends the program with the dynamic loader's error, which names it. Pointers that only the
//! device or the program reads come as numbers.
#![allow(unsafe_code)]

/// Defines calls that have nothing to do on this device.
macro_rules! succeed {
    ($($name:ident),+ $(,)?) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            Status::Success
        }
    )+};
}

mod allocations;
mod copies;
mod graphs;
mod kernels;
mod properties;
mod streams;

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::dispatch::Device;
use crate::stop::Result;

fn with_device<T>(run: impl FnOnce(&mut Device) -> Result<T>) -> T {
    static DEVICE: LazyLock<Mutex<Device>> =
        LazyLock::new(|| Mutex::new(Device::new().unwrap_or_else(|stop| stop.exit())));
    run(&mut DEVICE.lock().unwrap_or_else(PoisonError::into_inner))
        .unwrap_or_else(|stop| stop.exit())
}

/// `hipError_t`.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Status {
    Success = 0,
    InvalidValue = 1,
    InvalidConfiguration = 9,
    InvalidSymbol = 13,
    InvalidDeviceFunction = 98,
    InvalidDevice = 101,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
}

const NAMES: [(Status, &CStr, &CStr); 8] = [
    (Status::Success, c"hipSuccess", c"no error"),
    (Status::InvalidValue, c"hipErrorInvalidValue", c"invalid argument"),
    (Status::InvalidConfiguration, c"hipErrorInvalidConfiguration", c"invalid configuration"),
    (Status::InvalidSymbol, c"hipErrorInvalidSymbol", c"invalid device symbol"),
    (Status::InvalidDeviceFunction, c"hipErrorInvalidDeviceFunction", c"invalid device function"),
    (Status::InvalidDevice, c"hipErrorInvalidDevice", c"invalid device ordinal"),
    (Status::LaunchFailure, c"hipErrorLaunchFailure", c"unspecified launch failure"),
    (Status::CooperativeLaunchTooLarge, c"hipErrorCooperativeLaunchTooLarge", c"too many blocks"),
];

thread_local! {
    static LAST_ERROR: Cell<Status> = const { Cell::new(Status::Success) };
}

/// What a call returns. An error stays until the program asks for it.
fn status(outcome: std::result::Result<(), Status>) -> Status {
    outcome.inspect_err(|&error| LAST_ERROR.set(error)).err().unwrap_or(Status::Success)
}

fn require(holds: bool, error: Status) -> std::result::Result<(), Status> {
    if holds { Ok(()) } else { Err(error) }
}

/// Answers through a pointer of the caller's.
fn give<T>(out: Option<&mut T>, value: T) -> Status {
    status(out.map(|out| *out = value).ok_or(Status::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> Status {
    LAST_ERROR.replace(Status::Success)
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(error: u32) -> *const c_char {
    NAMES.iter().find(|row| row.0 as u32 == error).map_or(c"hipErrorUnknown", |row| row.1).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(error: u32) -> *const c_char {
    NAMES.iter().find(|row| row.0 as u32 == error).map_or(c"unknown error", |row| row.2).as_ptr()
}
