//! The state of one wavefront, and what its instructions can reach beside it.

use crate::memory::Memory;

pub(crate) const LANES: usize = 64;
pub(crate) const ALL_LANES: u64 = u64::MAX;

/// The scalar registers that have names, by their numbers in the instruction set.
pub(crate) const VCC: usize = 106;
pub(crate) const M0: usize = 124;
pub(crate) const EXEC: usize = 126;

/// The accumulation registers follow the vector registers.
pub(crate) const ACCUMULATORS: usize = 256;
/// A pair of registers of our own, in which each lane has the mask of the lanes below it.
pub(crate) const LANES_BELOW: usize = 512;
/// A pair of registers for each source that needs work before an instruction can read it.
pub(crate) const TEMPORARIES: usize = 514;
const VECTOR_REGISTERS: usize = TEMPORARIES + 8;

/// The flat addresses at which LDS and scratch appear. No address of the host is as high.
pub(crate) const SHARED_APERTURE: u64 = 1 << 60;
pub(crate) const PRIVATE_APERTURE: u64 = 1 << 61;

/// One vector register.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [u32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn from_fn(each: impl Fn(usize) -> u32) -> Self {
        let mut lanes = Self::ZERO;
        lanes.0.iter_mut().enumerate().for_each(|(lane, word)| *word = each(lane));
        lanes
    }

    /// One for the lanes of a mask, and zero for the others.
    #[inline(always)]
    pub fn from_mask(mask: u64) -> Self {
        let mut lanes = Self::ZERO;
        for (half, bits) in lanes.0.chunks_exact_mut(32).zip([mask as u32, (mask >> 32) as u32]) {
            (0..32).for_each(|lane| half[lane] = bits >> lane & 1);
        }
        lanes
    }

    /// The reverse of `from_mask`.
    #[inline(always)]
    pub fn to_mask(self) -> u64 {
        let half = |first: usize| (0..32).fold(0, |bits, lane| bits | self.0[first + lane] << lane);
        u64::from(half(0)) | u64::from(half(32)) << 32
    }

    /// Takes the values of the lanes in the mask.
    #[inline(always)]
    pub fn assign(&mut self, new: &Lanes, mask: u64) {
        if mask == ALL_LANES {
            *self = *new;
            return;
        }
        let chosen = Self::from_mask(mask);
        for lane in 0..LANES {
            self.0[lane] ^= (self.0[lane] ^ new.0[lane]) & chosen.0[lane].wrapping_neg();
        }
    }
}

/// The lanes of a mask, from the lowest.
pub(crate) fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub(crate) struct Wave {
    /// The index of the next instruction.
    pub next: usize,
    pub scalars: [u32; 128],
    pub vectors: Vec<Lanes>,
    pub scc: bool,
    /// Whether the MODE register has denormal floats of 32 bits flushed to zero.
    pub flushes: bool,
    /// What `s_set_gpr_idx_on` adds to the numbers of the first source and of the destination.
    pub source_index: usize,
    pub destination_index: usize,
    /// The lanes' private memory, in equal parts.
    pub scratch: Vec<u8>,
}

impl Wave {
    pub fn new() -> Self {
        let mut vectors = vec![Lanes::ZERO; VECTOR_REGISTERS];
        vectors[LANES_BELOW] = Lanes::from_fn(|lane| ((1u64 << lane) - 1) as u32);
        vectors[LANES_BELOW + 1] = Lanes::from_fn(|lane| (((1u64 << lane) - 1) >> 32) as u32);
        Self {
            next: 0,
            scalars: [0; 128],
            vectors,
            scc: false,
            flushes: false,
            source_index: 0,
            destination_index: 0,
            scratch: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn pair(&self, first: usize) -> u64 {
        u64::from(self.scalars[first]) | u64::from(self.scalars[first + 1]) << 32
    }

    #[inline(always)]
    pub fn set_pair(&mut self, first: usize, value: u64) {
        self.scalars[first] = value as u32;
        self.scalars[first + 1] = (value >> 32) as u32;
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }
}

pub(crate) struct Surroundings<'a> {
    pub memory: &'a mut Memory,
    pub lds: &'a mut [u8],
    /// The number of instructions so far, which stands for the time.
    pub clock: u64,
    /// Whether a shuffle has read a lane that was switched off.
    pub read_undefined_lane: bool,
    /// The two words and the carry of the vector instruction at hand.
    pub results: [Lanes; 3],
}
