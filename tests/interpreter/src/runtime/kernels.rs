//! Fat binaries, the kernels and variables that a program registers in them, and launches.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::graphs::{Stream, Work, submit};
use super::properties::{MOST_THREADS_IN_GROUP, MOST_THREADS_IN_UNIT};
use super::{Status, give, require, status, with_device};
use crate::code_object::{CodeObject, Kernel};
use crate::dispatch::{COMPUTE_UNITS, LDS_SIZE, Launch, MOST_GROUPS_IN_UNIT, Shape};
use crate::memory::{Memory, Side, little_endian};
use crate::stop::{self, unsupported};

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Dim3([u32; 3]);

#[repr(C)]
struct FatBinary {
    magic_and_version: u64,
    bundle: u64,
}

/// A translation unit's device code, which is loaded when it is first used.
struct Module {
    bundle: u64,
    loaded: OnceLock<CodeObject>,
    /// The device's pointer to each `__managed__` variable, by its name, and the variable's address.
    managed: Mutex<Vec<(String, u64)>>,
}

impl Module {
    fn code(&self) -> &CodeObject {
        self.loaded.get_or_init(|| with_device(|device| self.load(&mut device.memory)))
    }

    fn load(&self, memory: &mut Memory) -> stop::Result<CodeObject> {
        let code = CodeObject::load(self.file()?, memory)?;
        for (name, address) in &*self.managed.lock().unwrap_or_else(PoisonError::into_inner) {
            let missing = || unsupported(format_args!("the managed variable {name}"));
            memory.write(code.symbols.get(name).ok_or_else(missing)?.0, *address)?;
        }
        Ok(code)
    }

    /// A bundle has a count, and for each target an offset, a size, and a name after its length.
    fn file(&self) -> stop::Result<&'static [u8]> {
        const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
        // SAFETY: The bundle is a constant of the program, and its own header gives these ranges.
        let bytes = |offset: u64, length: u64| unsafe {
            std::slice::from_raw_parts((self.bundle + offset) as *const u8, length as usize)
        };
        let (number, mut at) = (|offset| little_endian(bytes(offset, 8)), MAGIC.len() as u64);
        if bytes(0, at) != MAGIC {
            return Err(unsupported("a compressed fat binary"));
        }
        let count = number(at);
        at += 8;
        for _ in 0..count {
            let target = bytes(at + 24, number(at + 16));
            if String::from_utf8_lossy(target).contains("-gfx942") {
                return Ok(bytes(number(at), number(at + 8)));
            }
            at += 24 + target.len() as u64;
        }
        Err(unsupported("a program that was not built for gfx942"))
    }
}

/// The module and the name of each kernel and variable, by the address that stands for it on the host.
fn registered() -> MutexGuard<'static, BTreeMap<u64, (&'static Module, String)>> {
    static REGISTERED: Mutex<BTreeMap<u64, (&Module, String)>> = Mutex::new(BTreeMap::new());
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn kernel(function: u64) -> Result<Arc<Kernel>, Status> {
    let find = |(module, name): &(&Module, String)| module.code().kernels.get(name).cloned();
    registered().get(&function).and_then(find).ok_or(Status::InvalidDeviceFunction)
}

/// The address and the size of a variable on the device.
pub(super) fn variable(symbol: u64) -> Option<(u64, u64)> {
    registered().get(&symbol).and_then(|(module, name)| module.code().symbols.get(name).copied())
}

succeed!(__hipUnregisterFatBinary, hipFuncSetAttribute, hipFuncSetCacheConfig);

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(binary: &FatBinary) -> &'static Module {
    Box::leak(Box::new(Module {
        bundle: binary.bundle,
        loaded: OnceLock::new(),
        managed: Mutex::default(),
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFunction(
    module: &'static Module,
    host: u64,
    _: u64,
    name: *const c_char,
) {
    // SAFETY: The compiler passes a string constant.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    registered().entry(host).or_insert((module, name));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterVar(
    module: &'static Module,
    host: u64,
    _: u64,
    name: *const c_char,
) {
    // SAFETY: The first arguments are those of a function.
    unsafe { __hipRegisterFunction(module, host, 0, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterManagedVar(
    module: &Module,
    pointer: &mut u64,
    first_value: *const u8,
    name: *const c_char,
    size: usize,
) {
    // SAFETY: The compiler passes the variable's first value, and a string constant.
    let (value, name) =
        unsafe { (std::slice::from_raw_parts(first_value, size), CStr::from_ptr(name)) };
    *pointer = with_device(|device| {
        let address = device.memory.allocate(size as u64, Side::Host)?;
        device.memory.bytes(address, size)?.copy_from_slice(value);
        Ok(address)
    });
    let mut managed = module.managed.lock().unwrap_or_else(PoisonError::into_inner);
    managed.push((name.to_string_lossy().into_owned(), *pointer));
}

/// The grid and the block, the bytes of dynamic LDS, and the stream between `<<<` and `>>>`.
type Configuration = (Dim3, Dim3, u64, Stream);

thread_local! {
    static CONFIGURATIONS: RefCell<Vec<Configuration>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn __hipPushCallConfiguration(
    grid: Dim3,
    block: Dim3,
    lds: u64,
    stream: Stream,
) -> Status {
    CONFIGURATIONS.with_borrow_mut(|stack| stack.push((grid, block, lds, stream)));
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn __hipPopCallConfiguration(
    grid: &mut Dim3,
    block: &mut Dim3,
    lds: &mut u64,
    stream: &mut Stream,
) -> Status {
    let popped = CONFIGURATIONS.with_borrow_mut(Vec::pop).ok_or(Status::InvalidConfiguration);
    status(popped.map(|configuration| (*grid, *block, *lds, *stream) = configuration))
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchKernel(
    function: u64,
    grid: Dim3,
    block: Dim3,
    values: *const *const u8,
    lds: u64,
    stream: Stream,
) -> Status {
    submit(stream, launch(function, [grid, block], values, lds, false))
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchCooperativeKernel(
    function: u64,
    grid: Dim3,
    block: Dim3,
    values: *const *const u8,
    lds: u32,
    stream: Stream,
) -> Status {
    submit(stream, launch(function, [grid, block], values, lds.into(), true))
}

/// Checks a launch against the device's limits, and copies the values of its arguments.
pub(super) fn launch(
    function: u64,
    [Dim3(grid), Dim3(block)]: [Dim3; 2],
    values: *const *const u8,
    lds: u64,
    is_cooperative: bool,
) -> Result<Work, Status> {
    let kernel = kernel(function)?;
    require(lds <= (LDS_SIZE - kernel.descriptor.lds_size).into(), Status::InvalidValue)?;
    let shape = Shape { grid, block, dynamic_lds: lds as u32, is_cooperative };
    let fits = |axis: usize| grid[axis].checked_mul(block[axis]).is_some_and(|size| size > 0);
    require(
        (0..3).all(fits) && shape.threads() <= MOST_THREADS_IN_GROUP,
        Status::InvalidConfiguration,
    )?;
    require(shape.threads() <= kernel.metadata.most_threads, Status::LaunchFailure)?;
    let resident = u64::from(COMPUTE_UNITS * groups_in_unit(&kernel, shape.threads(), lds));
    require(!is_cooperative || shape.groups() <= resident, Status::CooperativeLaunchTooLarge)?;

    let mut arguments = vec![0; kernel.metadata.arguments_size];
    let given = kernel.metadata.arguments.iter().filter(|it| !it.kind.starts_with("hidden_"));
    for (index, argument) in given.enumerate() {
        // SAFETY: The program passes a pointer to the value of each of the kernel's parameters.
        let value = unsafe { std::slice::from_raw_parts(*values.add(index), argument.size) };
        arguments[argument.offset..][..argument.size].copy_from_slice(value);
    }
    let launch = Launch { kernel, shape, arguments };
    Ok(Work::new(move || with_device(|device| device.launch(&launch))))
}

/// Only threads and LDS limit it here.
fn groups_in_unit(kernel: &Kernel, threads: u32, dynamic_lds: u64) -> u32 {
    let by_lds = u64::from(LDS_SIZE) / (u64::from(kernel.descriptor.lds_size) + dynamic_lds).max(1);
    (MOST_THREADS_IN_UNIT / threads.max(1).next_multiple_of(64))
        .min(by_lds as u32)
        .min(MOST_GROUPS_IN_UNIT)
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
    out: &mut u32,
    function: u64,
    threads: u32,
    lds: u64,
) -> Status {
    status(kernel(function).map(|kernel| *out = groups_in_unit(&kernel, threads, lds)))
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxPotentialBlockSize(
    groups: &mut u32,
    threads: &mut u32,
    function: u64,
    lds: u64,
    limit: u32,
) -> Status {
    status(kernel(function).map(|kernel| {
        *threads = kernel.metadata.most_threads.min(if limit == 0 { u32::MAX } else { limit });
        *groups = COMPUTE_UNITS * groups_in_unit(&kernel, *threads, lds);
    }))
}

#[derive(Default)]
#[repr(C)]
struct Attributes {
    binary_version: u32,
    cache_mode: u32,
    constant_size: u64,
    scratch_size: u64,
    most_dynamic_lds: u32,
    most_threads: u32,
    registers: u32,
    carveout: u32,
    ptx_version: u32,
    lds_size: u64,
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttributes(out: Option<&mut Attributes>, function: u64) -> Status {
    let Ok(kernel) = kernel(function) else { return status(Err(Status::InvalidDeviceFunction)) };
    let attributes = Attributes {
        scratch_size: kernel.descriptor.scratch_size.into(),
        most_dynamic_lds: LDS_SIZE - kernel.descriptor.lds_size,
        most_threads: kernel.metadata.most_threads,
        registers: kernel.metadata.vector_registers,
        lds_size: kernel.descriptor.lds_size.into(),
        ..Attributes::default()
    };
    give(out, attributes)
}
