//! The memory that kernels can reach. A device address is the same address in this process.
//!
//! One mapping holds it all. Device allocations grow upwards from its middle, and those that the
//! host can write too grow downwards, so two comparisons check a whole wavefront's addresses.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;

use crate::stop::{self, Reason, Result, unsupported};

const RESERVED: u64 = 1 << 40;
const PAGE: u64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Device,
    Host,
}

pub(crate) struct Memory {
    middle: u64,
    used: Range<u64>,
    sizes: BTreeMap<u64, u64>,
    limit: u64,
    /// The lengths of the host's own ranges that it has opened to kernels, by their starts.
    pub registered: BTreeMap<u64, u64>,
    /// Whether the same launch might give another result now than when this was last cleared.
    pub has_changed: bool,
}

impl Memory {
    pub fn new() -> Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: The system chooses the place, so the mapping replaces nothing.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), RESERVED as _, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(unsupported("a system that does not overcommit memory"));
        }
        let middle = start as u64 + RESERVED / 2;
        Ok(Self {
            middle,
            used: middle..middle,
            sizes: BTreeMap::new(),
            limit: stop::limit("INTERPRETER_MAX_BYTES"),
            registered: BTreeMap::new(),
            has_changed: false,
        })
    }

    /// The memory is zeroed. As on a GPU, an access a little past its end does not fault.
    pub fn allocate(&mut self, size: u64, side: Side) -> Result<u64> {
        let (taken, is_device) = (padded(size.min(RESERVED)), side == Side::Device);
        let before = if is_device { self.used.end } else { self.used.start }.abs_diff(self.middle);
        if before + taken >= RESERVED / 2 || self.allocated().saturating_add(size) > self.limit {
            return Err(Reason::OverBudget.because(format_args!("an allocation of {size} bytes")));
        }
        let address = if is_device { self.used.end } else { self.used.start - taken };
        self.used = self.used.start.min(address)..self.used.end.max(address + taken);
        self.sizes.insert(address, size);
        Ok(address)
    }

    /// Gives false if no allocation starts there. Its addresses are never used again.
    pub fn free(&mut self, address: u64) -> bool {
        let Some(size) = self.sizes.remove(&address) else { return false };
        // SAFETY: These pages are the allocation's own, and stay mapped.
        unsafe { libc::madvise(address as _, padded(size) as _, libc::MADV_DONTNEED) };
        self.has_changed = true;
        true
    }

    pub fn allocated(&self) -> u64 {
        self.sizes.values().sum()
    }

    /// Whether a range starts in an allocation and ends outside it.
    pub fn overruns(&self, address: u64, length: u64) -> bool {
        let before = self.sizes.range(..=address).next_back();
        before
            .is_some_and(|(start, size)| address < start + size && length > start + size - address)
    }

    pub fn is_on_device(&self, address: u64) -> bool {
        (self.middle..self.used.end).contains(&address)
    }

    /// Whether a kernel may access everything from `first` to the `length` bytes at `last`.
    pub fn reaches(&mut self, first: u64, last: u64, length: u64) -> bool {
        let end = last.saturating_add(length);
        // The host's writes are not seen, so any memory that it can write counts as changed.
        self.has_changed |= !self.is_on_device(first);
        let is_registered = || {
            let before = self.registered.range(..=first).next_back();
            before.is_some_and(|(start, size)| end <= (start + size).next_multiple_of(PAGE))
        };
        (self.used.start <= first && end <= self.used.end) || is_registered()
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        if !self.reaches(address, address, length as u64) {
            return Err(bad_address(address));
        }
        // SAFETY: The range is mapped, and the borrow of `self` keeps other accesses out.
        Ok(unsafe { std::slice::from_raw_parts_mut(address as *mut u8, length) })
    }

    pub fn read(&mut self, address: u64) -> Result<u64> {
        Ok(little_endian(self.bytes(address, 8)?))
    }

    pub fn write(&mut self, address: u64, value: u64) -> Result<()> {
        self.bytes(address, 8)?.copy_from_slice(&value.to_le_bytes());
        Ok(())
    }
}

fn padded(size: u64) -> u64 {
    size.next_multiple_of(PAGE) + PAGE
}

pub(crate) fn bad_address(address: u64) -> Box<stop::Stop> {
    Reason::Fault.because(format_args!("an access to the unmapped address {address:#x}"))
}

/// The number in up to eight bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
