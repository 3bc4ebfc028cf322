//! What cuhip knows of each GPU. A new GPU is one row, or one more name in a row.
//!
//! A GPU with no row is unknown: it gets no occupancy, and the rules assume the worst of it.

use super::Target;
use crate::unit::Vendor;

const KIB: u32 = 1024;

pub(super) const REGISTERS_PER_MULTIPROCESSOR: u32 = 65536;
pub(super) const SIMDS_PER_COMPUTE_UNIT: u32 = 4;

/// NVIDIA's GPUs that are alike, by the limits of one multiprocessor.
#[derive(Clone, Copy)]
pub(super) struct NvidiaGpu {
    /// The numbers of `sm_90` and its kin.
    architectures: &'static [u32],
    /// The products that people know it by, if the editors offer it as a target.
    offered_as: Option<&'static str>,
    pub warps: u32,
    pub blocks: u32,
    pub shared_bytes: u32,
    /// Where a block cannot have all of the multiprocessor's shared memory.
    pub shared_bytes_per_block: Option<u32>,
    /// What the driver takes of the shared memory for each block.
    pub reserved_shared_bytes: u32,
    pub shared_granule: u32,
    pub registers_per_block: u32,
    /// The register file is split evenly between the schedulers.
    pub schedulers: u32,
    /// Named barriers, where they can run out.
    pub barriers: Option<u32>,
}

/// AMD's GPUs that are alike. The limits are those of the SIMDs that share an LDS: a compute unit,
/// or on RDNA a workgroup processor. A generic target has the least of the GPUs that it runs on.
#[derive(Clone, Copy)]
pub(crate) struct AmdGpu {
    /// With blanks between them.
    processors: &'static str,
    /// The products that people know the first processor by, if the editors offer it as a target.
    offered_as: Option<&'static str>,
    /// The lanes of a wave by default.
    pub lanes: u32,
    pub waves_per_simd: u32,
    /// For each lane of a SIMD, in waves of the default size.
    pub vgprs: u32,
    pub vgpr_granule: u32,
    /// Whether the waves of a SIMD share its SGPRs, so that these can limit the occupancy.
    pub shares_sgprs: bool,
    /// Each block of several waves holds one.
    pub barriers: u32,
    pub lds_bytes: u32,
    pub lds_bytes_per_block: u32,
    /// `None` where it is unknown.
    pub lds_granule: Option<u32>,
    /// Whether it has textures and surfaces.
    pub has_images: bool,
    /// Whether it is known to refuse a texture that filters elements which are read as they are.
    pub refuses_filtering_of_raw_elements: bool,
    /// Whether HIP's 8-bit floats exist only in the FNUZ formats, and not in OCP's.
    pub has_only_fnuz_floats: bool,
    /// The width of the counter that `clock64` reads.
    pub cycle_counter_bits: u32,
    /// Whether every kind of atomic works on managed memory with XNACK off. `None` where it is
    /// unknown.
    pub has_all_managed_atomics: Option<bool>,
}

#[rustfmt::skip]
const NVIDIA: &[NvidiaGpu] = &[
    NvidiaGpu { architectures: &[50], ..MAXWELL },
    NvidiaGpu { architectures: &[52, 61], shared_bytes: 96 * KIB, ..MAXWELL },
    NvidiaGpu { architectures: &[53, 62], registers_per_block: 32768, ..MAXWELL },
    NvidiaGpu { architectures: &[60], schedulers: 2, ..MAXWELL },
    NvidiaGpu { architectures: &[70, 72], ..VOLTA },
    NvidiaGpu { architectures: &[75], offered_as: Some("Turing: T4, RTX 20"), warps: 32, blocks: 16, shared_bytes: 64 * KIB, ..VOLTA },
    NvidiaGpu { architectures: &[80], offered_as: Some("Ampere: A100"), ..AMPERE },
    NvidiaGpu { architectures: &[86, 88], offered_as: Some("Ampere: RTX 30"), warps: 48, blocks: 16, shared_bytes: 100 * KIB, ..AMPERE },
    NvidiaGpu { architectures: &[87], warps: 48, blocks: 16, ..AMPERE },
    NvidiaGpu { architectures: &[89], offered_as: Some("Ada: RTX 40, L40"), warps: 48, blocks: 24, shared_bytes: 100 * KIB, ..AMPERE },
    NvidiaGpu { architectures: &[90], offered_as: Some("Hopper: H100, H200"), ..HOPPER },
    NvidiaGpu { architectures: &[100], offered_as: Some("Blackwell: B200"), ..HOPPER },
    NvidiaGpu { architectures: &[103], barriers: Some(32), ..HOPPER },
    NvidiaGpu { architectures: &[101, 110], warps: 48, blocks: 24, barriers: Some(24), ..HOPPER },
    NvidiaGpu { architectures: &[107], warps: 32, blocks: 16, barriers: Some(16), ..HOPPER },
    NvidiaGpu { architectures: &[120, 121], offered_as: Some("Blackwell: RTX 50"), warps: 48, blocks: 24, shared_bytes: 100 * KIB, barriers: Some(24), ..HOPPER },
];

#[rustfmt::skip]
const AMD: &[AmdGpu] = &[
    AmdGpu { processors: "gfx801 gfx802 gfx803 gfx805 gfx810", ..GCN },
    AmdGpu { processors: "gfx900 gfx902 gfx904 gfx909 gfx90c gfx9-generic", ..GCN },
    AmdGpu { processors: "gfx906", offered_as: Some("MI50, Radeon VII"), ..GCN },
    AmdGpu { processors: "gfx908", offered_as: Some("CDNA: MI100"), ..GCN },
    AmdGpu { processors: "gfx90a", offered_as: Some("CDNA 2: MI210, MI250"), refuses_filtering_of_raw_elements: true, has_all_managed_atomics: Some(false), ..CDNA_2 },
    AmdGpu { processors: "gfx942 gfx940 gfx941", offered_as: Some("CDNA 3: MI300"), has_only_fnuz_floats: true, has_all_managed_atomics: Some(true), ..CDNA_3 },
    AmdGpu { processors: "gfx950", offered_as: Some("CDNA 4: MI350"), lds_bytes: 160 * KIB, lds_bytes_per_block: 160 * KIB, lds_granule: Some(1280), ..CDNA_3 },
    AmdGpu { processors: "gfx9-4-generic", ..CDNA_3 },
    AmdGpu { processors: "gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic", waves_per_simd: 20, vgpr_granule: 8, ..RDNA_2 },
    AmdGpu { processors: "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic", offered_as: Some("RDNA 2: RX 6800, RX 6900"), ..RDNA_2 },
    AmdGpu { processors: "gfx1100 gfx1101", offered_as: Some("RDNA 3: RX 7900"), vgprs: 1536, vgpr_granule: 24, ..RDNA_3 },
    AmdGpu { processors: "gfx1102 gfx1103 gfx11-generic", ..RDNA_3 },
    AmdGpu { processors: "gfx1150 gfx1152 gfx1153", has_all_managed_atomics: Some(true), ..RDNA_3 },
    AmdGpu { processors: "gfx1151", vgprs: 1536, vgpr_granule: 24, has_all_managed_atomics: Some(true), ..RDNA_3 },
    AmdGpu { processors: "gfx1201 gfx1200 gfx12-generic", offered_as: Some("RDNA 4: RX 9070"), vgprs: 1536, vgpr_granule: 24, ..RDNA_2 },
    AmdGpu { processors: "gfx1250 gfx1251", barriers: 16, lds_bytes: 320 * KIB, lds_bytes_per_block: 320 * KIB, lds_granule: None, has_images: false, ..RDNA_2 },
];

const MAXWELL: NvidiaGpu = NvidiaGpu {
    architectures: &[],
    offered_as: None,
    warps: 64,
    blocks: 32,
    shared_bytes: 64 * KIB,
    shared_bytes_per_block: Some(48 * KIB),
    reserved_shared_bytes: 0,
    shared_granule: 256,
    registers_per_block: 65536,
    schedulers: 4,
    barriers: None,
};
const VOLTA: NvidiaGpu =
    NvidiaGpu { shared_bytes: 96 * KIB, shared_bytes_per_block: None, ..MAXWELL };
const AMPERE: NvidiaGpu =
    NvidiaGpu { shared_bytes: 164 * KIB, reserved_shared_bytes: KIB, shared_granule: 128, ..VOLTA };
const HOPPER: NvidiaGpu = NvidiaGpu { shared_bytes: 228 * KIB, barriers: Some(64), ..AMPERE };

const GCN: AmdGpu = AmdGpu {
    processors: "",
    offered_as: None,
    lanes: 64,
    waves_per_simd: 10,
    vgprs: 256,
    vgpr_granule: 4,
    shares_sgprs: true,
    barriers: 16,
    lds_bytes: 64 * KIB,
    lds_bytes_per_block: 64 * KIB,
    lds_granule: Some(512),
    has_images: true,
    refuses_filtering_of_raw_elements: false,
    has_only_fnuz_floats: false,
    cycle_counter_bits: 64,
    has_all_managed_atomics: None,
};
const CDNA_2: AmdGpu = AmdGpu { waves_per_simd: 8, vgprs: 512, vgpr_granule: 8, ..GCN };
const CDNA_3: AmdGpu = AmdGpu { has_images: false, ..CDNA_2 };
const RDNA_2: AmdGpu = AmdGpu {
    lanes: 32,
    waves_per_simd: 16,
    vgprs: 1024,
    vgpr_granule: 16,
    shares_sgprs: false,
    barriers: 32,
    lds_bytes: 128 * KIB,
    ..GCN
};
const RDNA_3: AmdGpu = AmdGpu { cycle_counter_bits: 20, ..RDNA_2 };

/// The targets to assume where nothing names one, the best first. Old compilers need the others.
pub(crate) fn assumed_targets(vendor: Vendor) -> impl Iterator<Item = Target> {
    let names = match vendor {
        Vendor::Nvidia => ["sm_90", "sm_80", "sm_70"],
        Vendor::Amd => ["gfx90a", "gfx908", "gfx906"],
    };
    names.into_iter().flat_map(str::parse)
}

/// The targets that an editor offers, each with the products that people know it by.
pub(crate) fn offered_targets() -> impl Iterator<Item = (Target, &'static str)> {
    let nvidia = NVIDIA.iter().filter_map(|gpu| {
        Some((format!("sm_{}", gpu.architectures[0]).parse().ok()?, gpu.offered_as?))
    });
    let amd = AMD
        .iter()
        .filter_map(|gpu| Some((gpu.processors.split(' ').next()?.parse().ok()?, gpu.offered_as?)));
    nvidia.chain(amd)
}

/// The shared memory that a block can have on each of these GPUs of AMD's. With none, or with an
/// unknown one, it is the least of any GPU.
pub(crate) fn lds_bytes_per_block(targets: &[Target]) -> u32 {
    let on = |target: &Target| target.amd_gpu().unwrap_or(&GCN).lds_bytes_per_block;
    targets.iter().map(on).min().unwrap_or(GCN.lds_bytes_per_block)
}

impl Target {
    /// The lanes of a warp or wave by default, for a GPU that cuhip knows.
    pub fn lanes(&self) -> Option<u32> {
        self.sm().map(|_| 32).or_else(|| Some(self.amd_gpu()?.lanes))
    }

    pub(super) fn nvidia_gpu(&self) -> Option<&'static NvidiaGpu> {
        let sm = self.sm()?;
        NVIDIA.iter().find(|gpu| gpu.architectures.contains(&sm))
    }

    pub(crate) fn amd_gpu(&self) -> Option<&'static AmdGpu> {
        AMD.iter().find(|gpu| gpu.processors.split(' ').any(|name| name == self.processor()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_is_a_target_and_stands_in_one_row() {
        let numbers = NVIDIA.iter().flat_map(|gpu| gpu.architectures);
        let mut names = Vec::from_iter(numbers.map(|number| format!("sm_{number}")));
        names.extend(AMD.iter().flat_map(|gpu| gpu.processors.split(' ')).map(str::to_owned));
        for name in &names {
            assert!(name.parse::<Target>().is_ok(), "{name}");
            assert_eq!(names.iter().filter(|other| *other == name).count(), 1, "{name}");
        }
    }

    #[test]
    fn a_block_has_the_shared_memory_of_the_smallest_target() {
        let kib = |names: &str| {
            lds_bytes_per_block(&Vec::from_iter(names.split(' ').flat_map(str::parse))) / KIB
        };
        let sets =
            ["gfx1250", "gfx1250 gfx950:xnack-", "gfx950 gfx9-4-generic", "gfx950 gfx1399", ""];
        assert_eq!(sets.map(kib), [320, 160, 64, 64, 64]);
    }
}
