//! What each GPU has room for, and what the common ones are called. A new GPU is one row.

use super::Target;

/// One multiprocessor of NVIDIA's.
pub(super) struct Multiprocessor {
    pub warps: u32,
    pub blocks: u32,
    pub shared_bytes: u32,
    pub shared_bytes_per_block: u32,
    /// What the driver takes of the shared memory for each block.
    pub reserved_shared_bytes: u32,
    pub shared_granule: u32,
    pub registers_per_block: u32,
    /// The register file is split evenly between the schedulers.
    pub schedulers: u32,
    /// Named barriers, where they can run out.
    pub barriers: Option<u32>,
}

/// The SIMDs of AMD's that share an LDS: a compute unit, or on RDNA a workgroup processor.
pub(super) struct ComputeUnit {
    pub wave_size: u32,
    pub waves_per_simd: u32,
    /// For each lane of a SIMD, at `wave_size`.
    pub vgprs: u32,
    pub vgpr_granule: u32,
    pub lds_bytes: u32,
    pub lds_granule: u32,
}

pub(super) const REGISTERS_PER_MULTIPROCESSOR: u32 = 65536;
pub(super) const SIMDS_PER_COMPUTE_UNIT: u32 = 4;

/// Architectures, then warps, blocks, KiB of shared memory, and barriers (0 if they never limit).
const NVIDIA: &[(&[u32], u32, u32, u32, u32)] = &[
    (&[50, 53, 60, 62], 64, 32, 64, 0),
    (&[52, 61, 70, 72], 64, 32, 96, 0),
    (&[75], 32, 16, 64, 0),
    (&[80], 64, 32, 164, 0),
    (&[86, 88], 48, 16, 100, 0),
    (&[87], 48, 16, 164, 0),
    (&[89], 48, 24, 100, 0),
    (&[90, 100], 64, 32, 228, 64),
    (&[103], 64, 32, 228, 32),
    (&[101, 110], 48, 24, 228, 24),
    (&[107], 32, 16, 228, 16),
    (&[120, 121], 48, 24, 100, 24),
];

/// Processors, then lanes, waves for each SIMD, VGPRs and their granule, KiB of LDS and its granule.
const AMD: &[(&str, [u32; 6])] = &[
    ("801 802 803 805 810 900 902 904 906 908 909 90c", [64, 10, 256, 4, 64, 512]),
    ("90a 940 941 942", [64, 8, 512, 8, 64, 512]),
    ("950", [64, 8, 512, 8, 160, 1280]),
    ("1010 1011 1012 1013", [32, 20, 1024, 8, 128, 512]),
    ("1030 1031 1032 1033 1034 1035 1036", [32, 16, 1024, 16, 128, 512]),
    ("1102 1103 1150 1152 1153", [32, 16, 1024, 16, 128, 512]),
    ("1100 1101 1151 1200 1201", [32, 16, 1536, 24, 128, 512]),
];

/// The targets that an editor offers, each with the GPUs that people know it by.
pub(crate) const COMMON_TARGETS: &[(&str, &str)] = &[
    ("sm_75", "Turing: T4, RTX 20"),
    ("sm_80", "Ampere: A100"),
    ("sm_86", "Ampere: RTX 30"),
    ("sm_89", "Ada: RTX 40, L40"),
    ("sm_90", "Hopper: H100, H200"),
    ("sm_100", "Blackwell: B200"),
    ("sm_120", "Blackwell: RTX 50"),
    ("gfx906", "MI50, Radeon VII"),
    ("gfx908", "CDNA: MI100"),
    ("gfx90a", "CDNA 2: MI210, MI250"),
    ("gfx942", "CDNA 3: MI300"),
    ("gfx950", "CDNA 4: MI350"),
    ("gfx1030", "RDNA 2: RX 6800, RX 6900"),
    ("gfx1100", "RDNA 3: RX 7900"),
    ("gfx1201", "RDNA 4: RX 9070"),
];

pub(super) fn multiprocessor(target: &Target) -> Option<Multiprocessor> {
    let sm = target.sm()?;
    let &(_, warps, blocks, shared_kib, barriers) =
        NVIDIA.iter().find(|row| row.0.contains(&sm))?;
    Some(Multiprocessor {
        warps,
        blocks,
        shared_bytes: shared_kib * 1024,
        shared_bytes_per_block: if sm < 70 { 48 * 1024 } else { shared_kib * 1024 },
        reserved_shared_bytes: if sm < 80 { 0 } else { 1024 },
        shared_granule: if sm < 80 { 256 } else { 128 },
        registers_per_block: if matches!(sm, 53 | 62) { 32768 } else { 65536 },
        schedulers: if sm == 60 { 2 } else { 4 },
        barriers: (barriers > 0).then_some(barriers),
    })
}

pub(super) fn compute_unit(target: &Target) -> Option<ComputeUnit> {
    let number = target.processor().strip_prefix("gfx")?;
    let (_, row) = AMD.iter().find(|(names, _)| names.split(' ').any(|name| name == number))?;
    let [wave_size, waves_per_simd, vgprs, vgpr_granule, lds_kib, lds_granule] = *row;
    let lds_bytes = lds_kib * 1024;
    Some(ComputeUnit { wave_size, waves_per_simd, vgprs, vgpr_granule, lds_bytes, lds_granule })
}

impl Target {
    /// The lanes of a warp or wave by default, for a GPU that cuhip knows.
    pub fn lanes(&self) -> Option<u32> {
        self.sm().map(|_| 32).or_else(|| Some(compute_unit(self)?.wave_size))
    }
}
