//! Theoretical occupancy: how many warps fit on the hardware at once, and what holds it back.

use std::fmt;

use serde::Serialize;

use super::gpus::{self, AmdGpu, NvidiaGpu, SIMDS_PER_COMPUTE_UNIT};
use super::{Kernel, Resources, Target, summary::Bytes};
use crate::unit::Vendor;

/// What is known of how a kernel is launched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Launch {
    /// Threads in a block. Without it, the kernel's launch bounds or a common size is assumed.
    pub block_size: Option<u32>,
    pub dynamic_shared_bytes: u32,
}

/// Its `Display` is one line with the limit and the next step.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occupancy {
    pub vendor: Vendor,
    /// Warps on a multiprocessor (NVIDIA), or waves on the fullest SIMD (AMD).
    pub waves: u32,
    pub most_waves: u32,
    pub percent: u32,
    /// Blocks on a multiprocessor or compute unit. With none, the launch fails.
    pub blocks: u32,
    pub block_size: u32,
    pub block_size_assumed: bool,
    pub limited_by: Limit,
    pub next: Option<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    None,
    Registers,
    Vgprs,
    Sgprs,
    SharedMemory,
    Barriers,
    /// Blocks are too small, too large, or do not divide the hardware's slots evenly.
    BlockSize,
}

/// The nearest higher occupancy, and what must shrink to reach it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Step {
    pub percent: u32,
    pub needs: Vec<Saving>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Saving {
    pub resource: Limit,
    pub now: u32,
    pub at_most: u32,
}

impl Kernel {
    /// `None` for PTX, which has no real registers, and for a GPU that cuhip does not know.
    pub fn occupancy(&self, launch: Launch) -> Option<Occupancy> {
        Occupancy::of(&self.resources, &self.target, launch)
    }
}

impl Occupancy {
    pub fn of(resources: &Resources, target: &Target, launch: Launch) -> Option<Occupancy> {
        // Four waves fill the four SIMDs evenly, so that only the kernel's resources limit it.
        let common = resources.wave_size.map_or(256, |lanes| lanes.saturating_mul(4));
        let assumed = resources.max_block_size.unwrap_or(common);
        let block_size = launch.block_size.unwrap_or(assumed).max(1);
        let shared =
            resources.shared_bytes.unwrap_or(0).saturating_add(launch.dynamic_shared_bytes);
        let mut model = match target.vendor() {
            Vendor::Nvidia => nvidia(*target.nvidia_gpu()?, resources, block_size, shared)?,
            Vendor::Amd => amd(*target.amd_gpu()?, resources, block_size, shared)?,
        };
        if block_size > resources.max_block_size.unwrap_or(1024) {
            model.block_slots = 0;
        }
        let blocks = model.blocks(&[]);
        let waves = blocks * model.waves_per_block;
        let limited_by = match model.uses.iter().find(|each| (each.blocks)(each.amount) == blocks) {
            _ if waves == model.wave_slots => Limit::None,
            Some(each) if blocks < model.block_slots => each.resource,
            _ => Limit::BlockSize,
        };
        Some(Occupancy {
            vendor: target.vendor(),
            waves: waves.div_ceil(model.simds),
            most_waves: model.wave_slots / model.simds,
            percent: model.percent(blocks),
            blocks,
            block_size,
            block_size_assumed: launch.block_size.is_none(),
            limited_by,
            next: model.next_step(blocks),
        })
    }
}

/// The hardware as one kernel and block size see it.
struct Model {
    wave_slots: u32,
    waves_per_block: u32,
    /// The blocks that fit whatever their resources.
    block_slots: u32,
    /// What the vendor's figure divides the waves by.
    simds: u32,
    uses: Vec<Use>,
}

struct Use {
    resource: Limit,
    amount: u32,
    /// How many blocks fit if each uses this much. It never rises with the amount.
    blocks: Box<dyn Fn(u32) -> u32>,
}

impl Model {
    fn blocks(&self, savings: &[Saving]) -> u32 {
        let limits = self.uses.iter().map(|each| {
            let saving = savings.iter().find(|saving| saving.resource == each.resource);
            (each.blocks)(saving.map_or(each.amount, |saving| saving.at_most))
        });
        limits.fold(self.block_slots, u32::min)
    }

    fn percent(&self, blocks: u32) -> u32 {
        (blocks * self.waves_per_block * 100 + self.wave_slots / 2) / self.wave_slots
    }

    fn next_step(&self, blocks: u32) -> Option<Step> {
        let limits = self.uses.iter().filter(|each| (each.blocks)(each.amount) == blocks);
        let needs = limits.map(|each| {
            let (mut fits, mut too_much) = (0, each.amount);
            while too_much - fits > 1 {
                let middle = fits.midpoint(too_much);
                *(if (each.blocks)(middle) > blocks { &mut fits } else { &mut too_much }) = middle;
            }
            Saving { resource: each.resource, now: each.amount, at_most: fits }
        });
        let needs: Vec<Saving> = needs.collect();
        let then = self.blocks(&needs);
        (then > blocks).then(|| Step { percent: self.percent(then), needs })
    }
}

fn nvidia(gpu: NvidiaGpu, used: &Resources, block_size: u32, shared: u32) -> Option<Model> {
    let warps = block_size.div_ceil(32);
    let by_registers = move |registers: u32| {
        let per_warp = round_up(registers.max(1).saturating_mul(32), 256);
        let fit = |schedulers| {
            gpus::REGISTERS_PER_MULTIPROCESSOR / schedulers / per_warp * schedulers / warps
        };
        // A block must fit on four schedulers even where the GPU has two.
        let per_block = per_warp.saturating_mul(round_up(warps, 4));
        let too_many = per_block > gpu.registers_per_block || registers > 256;
        if too_many { 0 } else { fit(gpu.schedulers) }
    };
    let by_shared = move |bytes: u32| {
        let bytes = round_up(bytes.saturating_add(gpu.reserved_shared_bytes), gpu.shared_granule);
        let too_much = gpu.shared_bytes_per_block.is_some_and(|most| bytes > most);
        if too_much { 0 } else { fit(gpu.shared_bytes, bytes) }
    };
    let by_barriers = move |count| gpu.barriers.map_or(u32::MAX, |barriers| fit(barriers, count));
    Some(Model {
        wave_slots: gpu.warps,
        waves_per_block: warps,
        block_slots: gpu.blocks.min(gpu.warps / warps),
        simds: 1,
        uses: vec![
            Use::new(Limit::Registers, used.registers?, by_registers),
            Use::new(Limit::SharedMemory, shared, by_shared),
            Use::new(Limit::Barriers, used.barriers.unwrap_or(0), by_barriers),
        ],
    })
}

fn amd(gpu: AmdGpu, used: &Resources, block_size: u32, shared: u32) -> Option<Model> {
    // A 64-lane wave on RDNA takes two registers for each.
    let widening = if gpu.lanes == 32 && used.wave_size == Some(64) { 2 } else { 1 };
    let waves = block_size.div_ceil(gpu.lanes * widening);
    let blocks = move |per_simd: u32| per_simd.saturating_mul(SIMDS_PER_COMPUTE_UNIT) / waves;
    let by_vgprs = move |count: u32| {
        blocks(fit(gpu.vgprs, round_up(count.saturating_mul(widening), gpu.vgpr_granule)))
    };
    let by_sgprs = move |count: u32| match count {
        _ if !gpu.shares_sgprs => u32::MAX,
        ..=80 => blocks(10),
        81..=88 => blocks(9),
        89..=100 => blocks(8),
        _ => blocks(7),
    };
    let by_lds = move |bytes: u32| {
        let taken = round_up(bytes, gpu.lds_granule.unwrap_or(1));
        if bytes > gpu.lds_bytes_per_block { 0 } else { fit(gpu.lds_bytes, taken) }
    };
    let by_barriers = if waves > 1 { gpu.barriers } else { u32::MAX };
    Some(Model {
        wave_slots: gpu.waves_per_simd * SIMDS_PER_COMPUTE_UNIT,
        waves_per_block: waves,
        block_slots: blocks(gpu.waves_per_simd).min(by_barriers),
        simds: SIMDS_PER_COMPUTE_UNIT,
        uses: vec![
            Use::new(Limit::Vgprs, used.vgprs?, by_vgprs),
            Use::new(Limit::Sgprs, used.sgprs.unwrap_or(0), by_sgprs),
            Use::new(Limit::SharedMemory, shared, by_lds),
        ],
    })
}

impl Use {
    fn new(resource: Limit, amount: u32, blocks: impl Fn(u32) -> u32 + 'static) -> Use {
        Use { resource, amount, blocks: Box::new(blocks) }
    }
}

fn fit(room: u32, each: u32) -> u32 {
    room.checked_div(each).unwrap_or(u32::MAX)
}

fn round_up(amount: u32, granule: u32) -> u32 {
    amount.checked_next_multiple_of(granule).unwrap_or(u32::MAX)
}

impl Occupancy {
    /// All that its `Display` says but the percentage.
    pub(crate) fn describe_limit(&self) -> String {
        format!("{}{}", self.slots(), self.limit())
    }

    fn slots(&self) -> String {
        let Occupancy { waves, most_waves, block_size, .. } = self;
        let unit = if self.vendor == Vendor::Amd { "waves/SIMD" } else { "warps/SM" };
        let basis = if self.block_size_assumed { "assuming" } else { "at" };
        format!("{waves} of {most_waves} {unit}, {basis} {block_size} threads")
    }

    fn limit(&self) -> String {
        let verb = if self.blocks == 0 { "cannot launch for its" } else { "limited by" };
        let limit =
            (self.limited_by != Limit::None).then(|| format!(", {verb} {}", self.limited_by));
        limit.into_iter().chain(self.next.iter().map(|step| format!("; {step}"))).collect()
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}% ({}){}", self.percent, self.slots(), self.limit())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let needs = self.needs.iter().map(|saving| match (saving.now - saving.at_most, saving) {
            (bytes, Saving { resource: Limit::SharedMemory, .. }) => {
                format!("{} less shared memory", Bytes(bytes))
            }
            (1, _) => format!("1 {} fewer", saving.resource.to_string().trim_end_matches('s')),
            (count, _) => format!("{count} {} fewer", saving.resource),
        });
        write!(formatter, "{}% with {}", self.percent, needs.collect::<Vec<_>>().join(" and "))
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Limit::None => "nothing",
            Limit::Registers => "registers",
            Limit::Vgprs => "VGPRs",
            Limit::Sgprs => "SGPRs",
            Limit::SharedMemory => "shared memory",
            Limit::Barriers => "barriers",
            Limit::BlockSize => "block size",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(target: &str, resources: Resources, block_size: Option<u32>) -> String {
        let launch = Launch { block_size, ..Launch::default() };
        Occupancy::of(&resources, &target.parse().unwrap(), launch).unwrap().to_string()
    }

    #[test]
    fn the_limit_and_the_next_step_are_named() {
        let registers = |count| Resources { registers: Some(count), ..Resources::default() };
        assert_eq!(
            describe("sm_90", registers(32), None),
            "100% (64 of 64 warps/SM, assuming 256 threads)"
        );
        assert_eq!(
            describe("sm_90", registers(43), Some(128)),
            "63% (40 of 64 warps/SM, at 128 threads), limited by registers; \
             75% with 3 registers fewer"
        );
        assert_eq!(
            describe("sm_90", registers(16), Some(32)),
            "50% (32 of 64 warps/SM, at 32 threads), limited by block size"
        );
        assert_eq!(
            describe("sm_90", registers(65), Some(1024)),
            "0% (0 of 64 warps/SM, at 1024 threads), cannot launch for its registers; \
             50% with 1 register fewer"
        );
        let both = Resources { vgprs: Some(130), shared_bytes: Some(20000), ..Default::default() };
        assert_eq!(
            describe("gfx90a", both, None),
            "38% (3 of 8 waves/SIMD, assuming 256 threads), limited by VGPRs; \
             50% with 2 VGPRs fewer and 3,616 B less shared memory"
        );
    }

    #[test]
    fn a_launch_beyond_the_bounds_does_not_fit() {
        let bounded = Resources { vgprs: Some(8), max_block_size: Some(64), ..Default::default() };
        assert!(
            describe("gfx90a", bounded, Some(65)).ends_with("cannot launch for its block size")
        );
        assert!(describe("gfx90a", bounded, Some(u32::MAX)).starts_with("0%"));
    }
}
