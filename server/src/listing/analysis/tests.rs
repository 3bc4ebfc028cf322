//! Shapes of code that the compilers cannot be made to give on demand.

use super::*;
use crate::listing::{Resources, read_gcn, read_sass};

fn gcn(body: &str) -> Kernel {
    let text =
        format!(".type k,@function\nk:\n{}\ns_endpgm\n.amdhsa_kernel k", body.replace(" | ", "\n"));
    read_gcn(&text, &"gfx90a".parse().unwrap()).kernels.remove(0)
}

fn sass(body: &str) -> Kernel {
    let line = |(index, text): (usize, &str)| match text.ends_with(':') {
        true => format!("{text}\n"),
        false => format!("/*{:04x}*/ {text} ;\n", index * 16),
    };
    let text =
        format!("Function : k\n{}", String::from_iter(body.split(" | ").enumerate().map(line)));
    read_sass(&text, &"sm_90".parse().unwrap()).kernels.remove(0)
}

fn analyse(kernel: &Kernel) -> Analysis {
    Analysis::of(kernel, &Remarks::default(), &Sources::new(|_| None))
}

/// Each loop's depth and runs.
fn loops(kernel: &Kernel) -> Option<String> {
    let loops = analyse(kernel).loops?;
    Some(Vec::from_iter(loops.iter().map(|it| format!("{} {:?}", it.depth, it.runs))).join(", "))
}

fn live(body: &str) -> Vec<String> {
    live_registers(&gcn(body), &Remarks::default()).unwrap()
}

#[test]
fn loops_nest_and_may_have_their_header_below_their_latch() {
    let kernel = gcn(
        "s_branch B | A: | s_cbranch_scc1 END | B: | s_nop 0 | C: | s_cbranch_scc1 C | s_branch A | END:",
    );
    assert_eq!(loops(&kernel).unwrap(), "1 [1..5], 2 [3..4]");
    assert_eq!(analyse(&kernel).loops()[0].header, 2);
}

#[test]
fn a_branch_back_is_not_always_a_loop() {
    let moved_away = sass("@P0 BRA `(.L_x_1) | .L_x_0: | EXIT | .L_x_1: | NOP | BRA `(.L_x_0)");
    assert_eq!(loops(&moved_away).unwrap(), "");
    let two_ways_in = gcn("s_cbranch_scc1 B | A: | s_nop 0 | B: | s_cbranch_scc0 A");
    assert_eq!(loops(&two_ways_in).unwrap(), "");
}

#[test]
fn far_jumps_and_jump_tables_are_followed_or_else_nothing_is_said() {
    let far = |distance: &str| {
        gcn(&format!(
            "A: | s_cbranch_scc1 B | s_getpc_b64 s[4:5] | s_add_u32 s4, s4, {distance} | s_setpc_b64 s[4:5] | B:"
        ))
    };
    assert_eq!(loops(&far("(A-.Lpost_getpc0)&4294967295")).unwrap(), "1 [0..4]");
    assert_eq!((loops(&far("0xfffe0000")), analyse(&far("0xfffe0000")).pressure), (None, None));
    let table = |targets: &str| sass(&format!(".L_x_0: | BRX R4 -0x10{targets} | .L_x_1: | EXIT"));
    assert_eq!(loops(&table(" (*\"BRANCH_TARGETS .L_x_0,.L_x_1\"*)")).unwrap(), "1 [0..1]");
    assert_eq!(loops(&table("")), None);
}

#[test]
fn a_write_under_a_partial_exec_does_not_end_a_life() {
    let body = |narrow: &str| {
        format!(
            "v_mov_b32 v4, 0 | s_nop 0 | {narrow} | v_mov_b32 v4, 1 | s_or_b64 exec, exec, s[0:1] | ds_write_b32 v4, v4"
        )
    };
    assert_eq!(live(&body("s_and_saveexec_b64 s[0:1], vcc"))[1], "v4");
    assert_eq!(live(&body("v_cmpx_eq_u32_e32 0, s2"))[1], "v4");
    assert_eq!(live(&body("s_nop 0"))[1], "");
}

#[test]
fn what_both_branches_write_is_dead_before_them() {
    let live = live(
        "v_mov_b32 v4, 0 | s_nop 0 | s_and_saveexec_b64 s[0:1], vcc | s_xor_b64 s[2:3], exec, s[0:1] | \
         v_mov_b32 v4, 1 | s_andn2_saveexec_b64 s[0:1], s[2:3] | v_mov_b32 v4, 2 | \
         s_or_b64 exec, exec, s[0:1] | ds_write_b32 v4, v4",
    );
    assert_eq!([&live[1], &live[5]], ["", "v4"]);
}

#[test]
fn an_instruction_may_read_its_destination() {
    let keeps = |instruction: &str| {
        live(&format!("v_mov_b32 v4, 0 | s_nop 0 | {instruction} | ds_write_b32 v4, v4"))[1] == "v4"
    };
    let partial = [
        "v_fmac_f32_e32 v4, s0, s1",
        "v_writelane_b32 v4, s0, 3",
        "ds_read_u16_d16_hi v4, v9",
        "v_mov_b16_e32 v4.l, 0",
        "v_mov_b32_dpp v4, v9 row_shr:1 row_mask:0xf bank_mask:0xf",
        "global_atomic_add v4, v9, s[0:1]",
    ];
    let whole = [
        "global_atomic_add v4, v9, v9, s[0:1] glc",
        "v_dual_mov_b32 v5, 0 :: v_dual_mov_b32 v4, 1",
    ];
    assert_eq!((partial.map(keeps), whole.map(keeps)), ([true; 6], [false; 2]));
    assert_eq!(analyse(&gcn("v_movrels_b32_e32 v0, v1")).pressure, None);
}

#[test]
fn unmarked_slots_are_spills_only_if_they_add_up() {
    let mut kernel = gcn("scratch_store_dwordx2 off, v[0:1], off | scratch_load_dword v0, v1, off");
    let mut spills = |count| {
        kernel.resources = Resources { vgpr_spills: Some(count), ..Resources::default() };
        analyse(&kernel).spills
    };
    assert_eq!([spills(2), spills(1)], [Some(vec![true, false, false]), None]);
}

#[test]
fn a_marked_clause_stands_for_its_accesses_unless_they_are_too_many() {
    let mut kernel = gcn(
        "s_clause 0x1 | scratch_store_b32 off, v0, off | scratch_store_b32 off, v1, off offset:4",
    );
    let remarks = Remarks { spills: Some(vec![0]), registers: None };
    let mut spills = |count| {
        kernel.resources = Resources { vgpr_spills: Some(count), ..Resources::default() };
        Analysis::of(&kernel, &remarks, &Sources::new(|_| None)).spills
    };
    assert_eq!([spills(2), spills(1)], [Some(vec![false, true, true, false]), None]);
}

#[test]
fn accesses_have_their_space_and_their_width() {
    let describe = |kernel: Kernel| {
        let accesses = analyse(&kernel).accesses.into_iter().flatten();
        Vec::from_iter(accesses.map(|it| it.describe(1, kernel.target.isa()).replace("1 × ", "")))
            .join(", ")
    };
    assert_eq!(
        describe(sass(
            "LDG.E.U8.CONSTANT R0, [R2.64] | LDG.E.LTC128B.64 R0, [R2.64] | LDSM.16.M88.4 R4, [R2] | REDG.E.ADD.F64.RN [R2.64], R4 | SHFL.IDX PT, R0, R0, RZ, 0x1f | EXIT"
        )),
        "8-bit global load, 64-bit global load, 128-bit shared load, 64-bit global atomic"
    );
    assert_eq!(
        describe(gcn(
            "ds_read2st64_b64 v[0:3], v0 | flat_store_short_d16_hi v[0:1], v2 | global_load_b96 v[0:2], v0, s[0:1] | ds_add_rtn_f32 v0, v0, v1 | ds_bpermute_b32 v0, v0, v1"
        )),
        "128-bit shared load, 16-bit flat store, 96-bit global load, 32-bit shared atomic"
    );
}

#[test]
fn every_hint_has_its_page() {
    for (kind, _) in hints::FINDERS {
        assert_eq!(crate::rules::Rule::named(kind.name()).unwrap().name, kind.name());
    }
}
