//! The instructions through which a lane sees another lane's register.

use super::syntax::Instruction;
use super::{Line, Step, step};
use crate::wave::{LANES, Lanes, Surroundings, Wave, lanes_in};

pub(super) fn decode(it: &mut Instruction, line: &Line) -> Option<Step> {
    match it.name {
        "v_readfirstlane_b32" => {
            let (destination, source) = (it.scalar(0)?, it.vector(1)?);
            step(move |wave, _| {
                let lane = lanes_in(wave.exec()).next().unwrap_or(0);
                wave.scalars[destination] = wave.vectors[source].0[lane];
            })
        }
        // These two ignore the exec mask. The compiler spills scalar registers with them.
        "v_readlane_b32" => {
            let (destination, source, lane) = (it.scalar(0)?, it.vector(1)?, it.uniform(2, 32)?);
            step(move |wave, _| {
                wave.scalars[destination] =
                    wave.vectors[source].0[lane.read(wave) as usize % LANES];
            })
        }
        "v_writelane_b32" => {
            let (destination, value, lane) =
                (it.vector(0)?, it.uniform(1, 32)?, it.uniform(2, 32)?);
            step(move |wave, _| {
                let (value, lane) = (value.read(wave) as u32, lane.read(wave) as usize % LANES);
                wave.vectors[destination].0[lane] = value;
            })
        }
        "v_swap_b32" => {
            let (a, b) = (it.vector(0)?, it.vector(1)?);
            step(move |wave, _| {
                let (exec, old_a, old_b) = (wave.exec(), wave.vectors[a], wave.vectors[b]);
                wave.vectors[a].assign(&old_b, exec);
                wave.vectors[b].assign(&old_a, exec);
            })
        }
        "ds_bpermute_b32" | "ds_permute_b32" => {
            let (destination, address, source) = (it.vector(0)?, it.vector(1)?, it.vector(2)?);
            let (offset, pulls) =
                (it.take_number("offset").unwrap_or(0), it.name == "ds_bpermute_b32");
            step(move |wave, surroundings| {
                let addresses = &wave.vectors[address].0;
                let others =
                    Lanes::from_fn(|lane| addresses[lane].wrapping_add(offset as u32) / 4 % 64);
                if pulls {
                    return pull(wave, surroundings, destination, source, &others);
                }
                let (exec, mut pushed) = (wave.exec(), Lanes::ZERO);
                for lane in lanes_in(exec) {
                    pushed.0[others.0[lane] as usize] = wave.vectors[source].0[lane];
                }
                wave.vectors[destination].assign(&pushed, exec);
            })
        }
        "ds_swizzle_b32" => {
            let (destination, source) = (it.vector(0)?, it.vector(1)?);
            let others = swizzle(line.first_word & 0xffff)?;
            it.take("offset");
            step(move |wave, surroundings| pull(wave, surroundings, destination, source, &others))
        }
        _ => None,
    }
}

/// The hardware gives zero for a lane that is switched off, where CUDA and HIP promise nothing.
fn pull(wave: &mut Wave, surroundings: &mut Surroundings, to: usize, from: usize, others: &Lanes) {
    let (exec, values) = (wave.exec(), &wave.vectors[from]);
    let is_defined = Lanes::from_fn(|lane| (exec >> (others.0[lane] % 64)) as u32 & 1);
    surroundings.read_undefined_lane |= exec & !is_defined.to_mask() != 0;
    let pulled =
        Lanes::from_fn(|lane| values.0[others.0[lane] as usize % LANES] * is_defined.0[lane]);
    wave.vectors[to].assign(&pulled, exec);
}

/// The lane that each lane reads, within groups of 32 or of 4.
fn swizzle(pattern: u32) -> Option<Lanes> {
    let (and, or, xor) = (pattern & 31 | 32, pattern >> 5 & 31, pattern >> 10 & 31);
    match pattern >> 8 {
        0..0x80 => Some(Lanes::from_fn(|lane| (lane as u32 & and | or) ^ xor)),
        0x80 => Some(Lanes::from_fn(|lane| lane as u32 & !3 | pattern >> (lane % 4 * 2) & 3)),
        _ => None,
    }
}

/// A modifier that gives each lane the first source of another lane, mostly within rows of 16.
pub(super) struct Dpp {
    others: [Option<usize>; LANES],
    /// The lanes that the masks of rows and banks leave on.
    enabled: u64,
    /// Whether a lane with no active source reads zero. Otherwise it is not written.
    reads_zero: bool,
}

impl Dpp {
    pub fn decode(it: &mut Instruction) -> Option<Self> {
        let (rows, banks) = (it.take_number("row_mask")?, it.take_number("bank_mask")?);
        let enabled =
            Lanes::from_fn(|lane| (rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) as u32);
        let reads_zero = it.take("bound_ctrl").is_some();
        let &(name, value) = it.modifiers.first()?;
        let (count, quad) = (value.parse().unwrap_or(0), it.take_list(name, 0));
        let mut others = [None; LANES];
        for (lane, other) in others.iter_mut().enumerate() {
            let (row, place) = (lane & !15, lane & 15);
            *other = match (name, count) {
                ("quad_perm", _) => Some(lane & !3 | quad[lane % 4]),
                ("row_shl", _) => (place + count < 16).then_some(lane + count),
                ("row_shr", _) => place.checked_sub(count).map(|place| row + place),
                ("row_ror", _) => Some(row + (place + 16 - count) % 16),
                ("row_mirror", _) => Some(lane ^ 15),
                ("row_half_mirror", _) => Some(lane ^ 7),
                ("row_newbcast", _) => Some(row + count),
                ("row_bcast", 15) => row.checked_sub(1),
                ("row_bcast", 31) => (lane >= 32).then_some(31),
                ("wave_shl", 1) => (lane + 1 < LANES).then_some(lane + 1),
                ("wave_shr", 1) => lane.checked_sub(1),
                ("wave_rol", 1) => Some((lane + 1) % LANES),
                ("wave_ror", 1) => Some((lane + LANES - 1) % LANES),
                _ => return None,
            };
        }
        Some(Self { others, enabled: enabled.to_mask(), reads_zero })
    }

    /// Gives the source as each lane sees it, and the lanes that are written.
    pub fn apply(&self, source: &Lanes, exec: u64) -> (Lanes, u64) {
        let (mut moved, mut written) = (Lanes::ZERO, exec & self.enabled);
        for (lane, other) in self.others.iter().enumerate() {
            match other.filter(|other| exec >> other & 1 == 1) {
                Some(other) => moved.0[lane] = source.0[other],
                None if self.reads_zero => {}
                None => written &= !(1 << lane),
            }
        }
        (moved, written)
    }
}
