//! The static instruction mix, in the categories of AMD's rocprofiler-compute and the matching
//! ones of SASS and PTX. Each instruction counts once, however often it runs.

mod gcn;
mod ptx;
mod sass;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use super::{Instruction, Isa, Kernel};

/// The unit that runs an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    /// Arithmetic, logic and moves, for each lane.
    Vector,
    Matrix,
    /// The same, once for the whole wave.
    Scalar,
    /// Loads of arguments and constants.
    ScalarMemory,
    /// Global, local and texture memory.
    VectorMemory,
    SharedMemory,
    Branch,
    /// Waits, barriers, no-ops and the end of the program.
    Other,
}

/// Counts of arithmetic by type and operation: `int32`, `int64`, `conversion`, and `add`, `mul`,
/// `fma` and `transcendental` behind `f16_`, `f32_` and `f64_`.
pub type Detail = BTreeMap<String, usize>;

/// Its `Display` lists the categories that occur. It serialises as an object with all of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mix {
    isa: Isa,
    counts: [usize; Category::ALL.len()],
    /// Stores and reloads of spilled registers, where an analysis has set them apart.
    spills: usize,
    detail: Detail,
}

/// What kind of arithmetic a vector instruction does.
enum Arithmetic {
    Integer { bits: u8 },
    Float { bits: u8, operation: &'static str },
    Conversion,
}

impl Arithmetic {
    fn of(isa: Isa, opcode: &str) -> Option<Arithmetic> {
        match isa {
            Isa::Sass => sass::arithmetic(opcode),
            Isa::Ptx => ptx::arithmetic(opcode),
            Isa::Gcn => gcn::arithmetic(opcode),
        }
    }
}

/// The width of the floating-point arithmetic that a vector instruction does, if it does any.
pub(super) fn floating_point_bits(isa: Isa, instruction: &Instruction) -> Option<u8> {
    // ptxas loads constants with `HFMA2.MMA R2, -RZ, RZ, 0, 0`.
    let is_move = instruction.text.contains("-RZ, RZ,");
    match Arithmetic::of(isa, instruction.opcode()) {
        Some(Arithmetic::Float { bits, .. }) if !is_move => Some(bits),
        _ => None,
    }
}

impl Kernel {
    pub fn mix(&self) -> Mix {
        Mix::of(self.target.isa(), &self.instructions)
    }
}

impl Mix {
    pub fn of<'a>(isa: Isa, instructions: impl IntoIterator<Item = &'a Instruction>) -> Mix {
        let mut mix = Mix { isa, counts: Default::default(), spills: 0, detail: Detail::new() };
        for instruction in instructions {
            let opcode = instruction.opcode();
            let category = Category::of(isa, opcode);
            mix.counts[category as usize] += 1;
            let arithmetic = Arithmetic::of(isa, opcode).filter(|_| category == Category::Vector);
            let key = match arithmetic {
                Some(Arithmetic::Integer { bits }) => format!("int{bits}"),
                Some(Arithmetic::Float { bits, operation }) => format!("f{bits}_{operation}"),
                Some(Arithmetic::Conversion) => "conversion".to_owned(),
                None => continue,
            };
            *mix.detail.entry(key).or_default() += 1;
        }
        mix
    }

    pub(super) fn with_spills(self, spills: usize) -> Mix {
        Mix { spills, ..self }
    }

    /// Each category with its count, and then the spills if there are any.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let categories = Category::ALL.map(|each| (each.name(self.isa), self.count(each)));
        categories.into_iter().chain((self.spills > 0).then_some(("spill", self.spills)))
    }

    pub fn count(&self, category: Category) -> usize {
        self.counts[category as usize]
    }

    pub fn detail(&self) -> &Detail {
        &self.detail
    }
}

impl Category {
    pub const ALL: [Category; 8] = [
        Category::Vector,
        Category::Matrix,
        Category::Scalar,
        Category::ScalarMemory,
        Category::VectorMemory,
        Category::SharedMemory,
        Category::Branch,
        Category::Other,
    ];

    /// The category of an [`Instruction::opcode`].
    pub fn of(isa: Isa, opcode: &str) -> Category {
        match isa {
            Isa::Sass => sass::category(opcode),
            Isa::Ptx => ptx::category(opcode),
            Isa::Gcn => gcn::category(opcode),
        }
    }

    /// The vendor's word for it.
    pub fn name(self, isa: Isa) -> &'static str {
        let (amd, nvidia) = match self {
            Category::Vector => ("valu", "alu"),
            Category::Matrix => ("mfma", "tensor"),
            Category::Scalar => ("salu", "uniform"),
            Category::ScalarMemory => ("smem", "constant"),
            Category::VectorMemory => ("vmem", "global"),
            Category::SharedMemory => ("lds", "shared"),
            Category::Branch => ("branch", "branch"),
            Category::Other => ("other", "other"),
        };
        if isa == Isa::Gcn { amd } else { nvidia }
    }
}

impl fmt::Display for Mix {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let present = self.entries().filter(|(_, count)| *count > 0);
        let parts = present.map(|(name, count)| format!("{count} {name}"));
        formatter.pad(&parts.collect::<Vec<_>>().join(", "))
    }
}

impl Serialize for Mix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.entries())
    }
}

/// Whether a word is in a list of words with spaces between them.
fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| each == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks each opcode's category and, behind a slash, its arithmetic.
    fn check(isa: Isa, cases: &[(&str, &str)]) {
        for (expected, opcodes) in cases {
            for opcode in opcodes.split(' ') {
                let instruction = Instruction { text: opcode.into(), places: Default::default() };
                let mix = Mix::of(isa, [&instruction]);
                let detail = mix.detail.keys().fold(String::new(), |_, key| format!("/{key}"));
                assert_eq!(format!("{mix}{detail}"), format!("1 {expected}"), "{opcode}");
            }
        }
    }

    #[test]
    fn gcn_opcodes_fall_in_the_profilers_categories() {
        check(
            Isa::Gcn,
            &[
                ("valu", "v_mov_b32_e32 v_min_f64 v_cndmask_b32 v_accvgpr_read_b32 v_cmp_lt_f32"),
                ("valu/int32", "v_add_co_u32_e32 v_mul_u32_u24 v_lshlrev_b32_e32"),
                ("valu/int64", "v_cmp_eq_i64 v_mad_u64_u32"),
                ("valu/f32_fma", "v_fmac_f32_e32 v_pk_fma_f32 v_mac_f32"),
                ("valu/f16_transcendental", "v_rcp_f16 V_SQRT_F16"),
                ("valu/conversion", "v_cvt_f32_u32_e32"),
                ("mfma", "v_mfma_f32_16x16x4f32 v_wmma_f32_16x16x16_f16"),
                ("salu", "s_add_i32 s_and_saveexec_b64 s_cmp_eq_u32 s_getpc_b64"),
                ("smem", "s_load_dwordx2 s_buffer_load_dword s_memtime"),
                ("vmem", "global_load_dword buffer_store_dword flat_atomic_add scratch_load_b32"),
                ("lds", "ds_read_b32 ds_bpermute_b32"),
                ("branch", "s_branch s_cbranch_execz s_swappc_b64"),
                ("other", "s_endpgm s_waitcnt s_nop s_barrier s_delay_alu"),
            ],
        );
    }

    #[test]
    fn nvidias_opcodes_fall_in_the_matching_ones() {
        check(
            Isa::Sass,
            &[
                ("alu", "MOV IMAD.MOV.U32 FSETP.GT.AND S2R HFMA2.MMA.MOV"),
                ("alu/int32", "IADD3 LOP3.LUT"),
                ("alu/int64", "IMAD.WIDE"),
                ("alu/f64_transcendental", "MUFU.RCP64H"),
                ("alu/f16_fma", "HFMA2"),
                ("tensor", "HMMA.16816.F32 HGMMA.64x8x16.F32 UTCHMMA"),
                ("uniform", "UMOV S2UR UIADD3"),
                ("constant", "LDC.64 ULDC LDCU"),
                ("global", "LDG.E STL RED.E.ADD LDGSTS UTMALDG.2D"),
                ("shared", "LDS.128 ATOMS.ADD SHFL.DOWN"),
                ("branch", "BRA CALL.REL.NOINC"),
                ("other", "EXIT BAR.SYNC BSSY NOP"),
            ],
        );
        check(
            Isa::Ptx,
            &[
                ("alu", "mov.u32 cvta.to.global.u64"),
                ("alu/int64", "add.s64 mul.wide.s32"),
                ("alu/f32_fma", "fma.rn.f32"),
                ("constant", "ld.param.u64 ld.const.f32"),
                ("global", "ld.global.nc.f64 atom.add.u32 cp.async.ca.shared.global"),
                ("shared", "st.shared::cta.f32 shfl.sync.down.b32"),
                ("tensor", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"),
                ("branch", "bra.uni call.uni"),
                ("other", "ret bar.sync cp.async.wait_all"),
            ],
        );
    }
}
