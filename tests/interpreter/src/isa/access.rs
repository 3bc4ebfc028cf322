//! The loads, stores and atomics of global memory, flat addresses, scratch and LDS.
//!
//! Each first turns the lanes' addresses into checked pointers, and then moves the data. Lanes take
//! their turns from the lowest.
#![allow(unsafe_code)]

use super::atomic::{self, Update};
use super::syntax::{Instruction, Uniform};
use super::{Flow, Step, step};
use crate::memory::bad_address;
use crate::stop::{Reason, Result};
use crate::wave::{ALL_LANES, LANES, Lanes, Surroundings, Wave, lanes_in};
use crate::wave::{PRIVATE_APERTURE, SHARED_APERTURE};

pub(super) fn decode(it: &mut Instruction) -> Option<Step> {
    // There are no caches, so their policies and their upkeep change nothing.
    let returns = it.take("sc0").is_some();
    it.modifiers.retain(|(name, _)| !["sc1", "nt"].contains(name));
    match it.name.split_once('_')? {
        ("buffer", "wbl2" | "inv") => step(|_, _| {}),
        ("global", name) => of_memory(it, Space::Global, name, returns),
        ("flat", name) => of_memory(it, Space::Flat, name, returns),
        ("scratch", name) => of_memory(it, Space::Scratch, name, returns),
        ("ds", name) => of_lds(it, name),
        _ => None,
    }
}

/// The operands are the destination if any, the address, the data if any, and a scalar base.
fn of_memory(it: &mut Instruction, space: Space, name: &str, returns: bool) -> Option<Step> {
    let (verb, rest) = name.split_once('_')?;
    let first = usize::from(verb == "load" || (verb == "atomic" && returns));
    let transfer = match verb {
        "load" => Transfer::Load(it.vector(0)?, Size::named(rest)?),
        "store" => Transfer::Store(it.vector(1)?, Size::named(rest)?),
        "atomic" => {
            let (is_wide, data) =
                (rest.ends_with("_x2") || rest.ends_with("64"), it.vector(first + 1)?);
            let update = atomic::update(rest.trim_end_matches("_x2"), is_wide)?;
            let (compared, old) =
                (data + 1 + usize::from(is_wide), it.vector(0).filter(|_| returns));
            Transfer::Atomic(Atomic { update, is_wide, data, compared, old })
        }
        _ => return None,
    };
    let address = Address {
        space,
        vector: it.vector(first),
        is_wide: it.operands.get(first)?.words == 2,
        base: it.uniform(it.operands.len() - 1, 64).unwrap_or(Uniform::Constant(0)),
        offset: it.take_number("offset").unwrap_or(0),
    };
    Some(single(address, transfer))
}

fn of_lds(it: &mut Instruction, name: &str) -> Option<Step> {
    let (verb, rest) = name.split_once('_')?;
    let first = usize::from(verb.starts_with("read") || name.contains("_rtn"));
    let (vector, base) = (Some(it.vector(first)?), Uniform::Constant(0));
    let at = |offset| Address { space: Space::Lds, vector, is_wide: false, base, offset };
    let transfer = match verb {
        "read" => Transfer::Load(it.vector(0)?, Size::named(rest)?),
        "write" => Transfer::Store(it.vector(1)?, Size::named(rest)?),
        "read2" | "read2st64" | "write2" | "write2st64" => {
            let size = Size::named(rest)?;
            let stride = size.bytes as i64 * if verb.ends_with("st64") { 64 } else { 1 };
            let addresses =
                ["offset0", "offset1"].map(|name| at(it.take_number(name).unwrap_or(0) * stride));
            let transfers = match first {
                1 => {
                    [0, size.bytes / 4].map(|word| Some(Transfer::Load(it.vector(0)? + word, size)))
                }
                _ => [1, 2].map(|index| Some(Transfer::Store(it.vector(index)?, size))),
            };
            return Some(double(addresses, [transfers[0]?, transfers[1]?]));
        }
        _ => {
            // Here the value that is compared with comes before the new one.
            let (compared, data) = (it.vector(first + 1)?, it.vector(it.operands.len() - 1)?);
            let (is_wide, old) = (name.ends_with("64"), it.vector(0).filter(|_| first == 1));
            let update = atomic::update(&name.replace("_rtn", ""), is_wide)?;
            Transfer::Atomic(Atomic { update, is_wide, data, compared, old })
        }
    };
    Some(single(at(it.take_number("offset").unwrap_or(0)), transfer))
}

fn single(address: Address, transfer: Transfer) -> Step {
    Box::new(move |wave, surroundings| {
        let mut pointers = Pointers::new();
        address.resolve(wave, surroundings, transfer.bytes(), &mut pointers)?;
        // SAFETY: The pointers were just checked for this wavefront's lanes and this size.
        let has_changed = unsafe { transfer.run(wave, &pointers) };
        surroundings.memory.has_changed |= has_changed && pointers.has_global;
        Ok(Flow::Next)
    })
}

/// Both addresses are read first, as a load may overwrite their register.
fn double(addresses: [Address; 2], transfers: [Transfer; 2]) -> Step {
    Box::new(move |wave, surroundings| {
        let mut pointers = [Pointers::new(), Pointers::new()];
        for (address, pointers) in addresses.iter().zip(&mut pointers) {
            address.resolve(wave, surroundings, transfers[0].bytes(), pointers)?;
        }
        for (transfer, pointers) in transfers.iter().zip(&pointers) {
            // SAFETY: The pointers were just checked for this wavefront's lanes and this size.
            unsafe { transfer.run(wave, pointers) };
        }
        Ok(Flow::Next)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Global,
    Flat,
    Scratch,
    Lds,
}

struct Address {
    space: Space,
    vector: Option<usize>,
    is_wide: bool,
    base: Uniform,
    offset: i64,
}

struct Pointers {
    of_lanes: [u64; LANES],
    has_global: bool,
    /// Outside its LDS a workgroup reads zeros, and its writes are dropped. They go here.
    nowhere: [u8; 16],
}

impl Pointers {
    fn new() -> Self {
        Self { of_lanes: [0; LANES], has_global: false, nowhere: [0; 16] }
    }
}

impl Address {
    /// Gives each active lane a pointer to `bytes` bytes that it may access.
    #[inline(never)]
    fn resolve(
        &self,
        wave: &mut Wave,
        surroundings: &mut Surroundings,
        bytes: usize,
        pointers: &mut Pointers,
    ) -> Result<()> {
        let (exec, bytes) = (wave.exec(), bytes as u64);
        let base = self.base.read(wave).wrapping_add_signed(self.offset);
        let word = |index: usize| self.vector.map_or(&Lanes::ZERO, |it| &wave.vectors[it + index]);
        let (low, high) = (word(0), if self.is_wide { word(1) } else { &Lanes::ZERO });
        let (lds, lds_size) = (surroundings.lds.as_mut_ptr() as u64, surroundings.lds.len() as u64);
        let nowhere = pointers.nowhere.as_mut_ptr() as u64;
        let in_lds =
            |at: u32| if u64::from(at) + bytes <= lds_size { lds + u64::from(at) } else { nowhere };
        let addresses = &mut pointers.of_lanes;
        if self.space == Space::Lds {
            (0..LANES)
                .for_each(|lane| addresses[lane] = in_lds(low.0[lane].wrapping_add(base as u32)));
            return Ok(());
        }

        let (mut first, mut last) = (u64::MAX, 0);
        for (lane, address) in addresses.iter_mut().enumerate() {
            *address = base.wrapping_add(u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32);
            let active = (exec >> lane & 1).wrapping_neg();
            (first, last) = (first.min(*address | !active), last.max(*address & active));
        }
        let may_be_global = self.space != Space::Scratch && last < SHARED_APERTURE;
        if exec == 0 || (may_be_global && surroundings.memory.reaches(first, last, bytes)) {
            pointers.has_global = true;
            return Ok(());
        }

        let (scratch, scratch_size) =
            (wave.scratch.as_mut_ptr() as u64, (wave.scratch.len() / LANES) as u64);
        for lane in lanes_in(exec) {
            let address = addresses[lane];
            let (aperture, inside) = (address & !0xffff_ffff, address & 0xffff_ffff);
            addresses[lane] = match (self.space, aperture) {
                (Space::Flat, SHARED_APERTURE) => in_lds(inside as u32),
                (Space::Flat, PRIVATE_APERTURE) | (Space::Scratch, _) => {
                    if inside + bytes > scratch_size {
                        return Err(Reason::Fault.because("an access outside the lane's scratch"));
                    }
                    scratch + lane as u64 * scratch_size + inside
                }
                _ if surroundings.memory.reaches(address, address, bytes) => {
                    pointers.has_global = true;
                    address
                }
                _ => return Err(bad_address(address)),
            };
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    is_signed: bool,
    /// Whether a store takes its data from the upper half of the register.
    is_upper: bool,
}

impl Size {
    fn named(name: &str) -> Option<Self> {
        let (bytes, is_signed, is_upper) = match name {
            "ubyte" | "byte" | "u8" | "b8" => (1, false, false),
            "sbyte" | "i8" => (1, true, false),
            "byte_d16_hi" | "b8_d16_hi" => (1, false, true),
            "ushort" | "short" | "u16" | "b16" => (2, false, false),
            "sshort" | "i16" => (2, true, false),
            "short_d16_hi" | "b16_d16_hi" => (2, false, true),
            "dword" | "b32" => (4, false, false),
            "dwordx2" | "b64" => (8, false, false),
            "dwordx3" | "b96" => (12, false, false),
            "dwordx4" | "b128" => (16, false, false),
            _ => return None,
        };
        Some(Self { bytes, is_signed, is_upper })
    }
}

#[derive(Clone, Copy)]
enum Transfer {
    Load(usize, Size),
    Store(usize, Size),
    Atomic(Atomic),
}

#[derive(Clone, Copy)]
struct Atomic {
    update: Update,
    is_wide: bool,
    data: usize,
    compared: usize,
    /// The register that gets the old value.
    old: Option<usize>,
}

impl Transfer {
    fn bytes(&self) -> usize {
        match self {
            Self::Load(_, size) | Self::Store(_, size) => size.bytes,
            Self::Atomic(atomic) => 4 << usize::from(atomic.is_wide),
        }
    }

    /// Gives whether memory has changed. Each active lane's pointer must be good for `bytes()`.
    #[inline(never)]
    unsafe fn run(&self, wave: &mut Wave, pointers: &Pointers) -> bool {
        let (exec, pointers, mut has_changed) = (wave.exec(), &pointers.of_lanes, false);
        // SAFETY: The caller vouches for the pointers, and no access goes past the size.
        unsafe {
            match *self {
                Self::Load(first, size) => {
                    for (word, to) in
                        wave.vectors[first..][..size.bytes.div_ceil(4)].iter_mut().enumerate()
                    {
                        let at = |lane: usize| pointers[lane] + 4 * word as u64;
                        match (size.bytes, size.is_signed) {
                            (1, false) => {
                                each(exec, |lane| to.0[lane] = read::<u8>(at(lane)).into())
                            }
                            (1, true) => {
                                each(exec, |lane| to.0[lane] = read::<i8>(at(lane)) as u32)
                            }
                            (2, false) => {
                                each(exec, |lane| to.0[lane] = read::<u16>(at(lane)).into())
                            }
                            (2, true) => {
                                each(exec, |lane| to.0[lane] = read::<i16>(at(lane)) as u32)
                            }
                            _ => each(exec, |lane| to.0[lane] = read(at(lane))),
                        }
                    }
                }
                Self::Store(first, size) => {
                    for (word, from) in
                        wave.vectors[first..][..size.bytes.div_ceil(4)].iter().enumerate()
                    {
                        let at = |lane: usize| pointers[lane] + 4 * word as u64;
                        let data = |lane: usize| from.0[lane] >> (16 * u32::from(size.is_upper));
                        match size.bytes {
                            1 => each(exec, |lane| {
                                has_changed |= replace(at(lane), data(lane) as u8)
                            }),
                            2 => each(exec, |lane| {
                                has_changed |= replace(at(lane), data(lane) as u16)
                            }),
                            _ => each(exec, |lane| has_changed |= replace(at(lane), from.0[lane])),
                        }
                    }
                }
                Self::Atomic(Atomic { update, is_wide, data, compared, old }) => {
                    for lane in lanes_in(exec) {
                        let (at, word) =
                            (pointers[lane], |it: usize| u64::from(wave.vectors[it].0[lane]));
                        let value =
                            |it: usize| word(it) | if is_wide { word(it + 1) << 32 } else { 0 };
                        let before = if is_wide { read(at) } else { read::<u32>(at).into() };
                        let after = update(before, value(data), value(compared));
                        has_changed |=
                            if is_wide { replace(at, after) } else { replace(at, after as u32) };
                        for word in old.map_or(0..0, |_| 0..1 + usize::from(is_wide)) {
                            wave.vectors[old.unwrap_or(0) + word].0[lane] =
                                (before >> (32 * word)) as u32;
                        }
                    }
                }
            }
        }
        has_changed
    }
}

/// A full wavefront gets a loop that the compiler can unroll.
#[inline(always)]
fn each(exec: u64, run: impl FnMut(usize)) {
    if exec == ALL_LANES { (0..LANES).for_each(run) } else { lanes_in(exec).for_each(run) }
}

#[inline(always)]
unsafe fn read<T>(pointer: u64) -> T {
    // SAFETY: The caller vouches for the pointer.
    unsafe { (pointer as *const T).read_unaligned() }
}

/// Gives whether the value is another than was there.
#[inline(always)]
unsafe fn replace<T: Copy + PartialEq>(pointer: u64, value: T) -> bool {
    // SAFETY: The caller vouches for the pointer.
    unsafe {
        let is_new = read::<T>(pointer) != value;
        (pointer as *mut T).write_unaligned(value);
        is_new
    }
}
