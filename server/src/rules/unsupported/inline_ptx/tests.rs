use crate::rules::testing::{Case, case, check_port, check_untouched};

fn function(body: &str) -> String {
    format!("__device__ void f(unsigned r, unsigned a, float x, int* p) {{\n  {body}\n}}")
}

#[track_caller]
fn check(before: &str, after: &str) {
    check_port(&function(before), &function(after));
}

/// The statement stays, and blocks the build with these words.
#[track_caller]
fn check_refused(text: &str, words: &str) {
    check_port(text, text);
    let findings = case(text).findings();
    let finding = findings.iter().find(|it| it.rule == "inline-ptx").unwrap();
    assert!(finding.blocks && finding.message.contains(words), "{}", finding.message);
}

#[test]
fn one_instruction_becomes_one_statement() {
    check(
        r#"asm("mul.hi.u32 %0, %2," " 0x10;\n" : "=r"(r) : "r"(a), "r"(a + 1));"#,
        "r = __umulhi(a + 1, 0x10u);  // mul.hi.u32 %0, %2, 0x10",
    );
    check(
        r#"if (a) asm volatile("red.global.add.f32 [%0], %1;" :: "l"(p + 1), "f"(x) : "memory"); else r = 0;"#,
        "if (a) atomicAdd((float*)(p + 1), x); /* red.global.add.f32 [%0], %1 */ else r = 0;",
    );
}

#[test]
fn the_commas_between_operands_may_be_missing() {
    check(
        r#"asm("xor.b32 %0, %1, %2;" : "=r"(r) : "r"(a) "r"(r),);"#,
        "r = a ^ r;  // xor.b32 %0, %1, %2",
    );
}

#[test]
fn a_float_in_a_bit_operation_is_its_bits() {
    check(
        r#"asm("and.b32 %0, %1, 0x7fffffff;" : "=f"(x) : "f"(x));"#,
        "x = __uint_as_float(__float_as_uint(x) & 0x7fffffffu);  // and.b32 %0, %1, 0x7fffffff",
    );
}

#[test]
fn registers_and_predicates_become_variables_of_their_own() {
    check(
        r#"asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; // why\n @p ld.global.u32 %0, [%1+4]; }" : "+r"(r) : "l"(p), "r"(a));"#,
        "{
    bool ptx_p = false;
    ptx_p = a != 0u;  // setp.ne.u32 p, %2, 0
    if (ptx_p) r = cuhip_ld<unsigned>((char*)p + 4);  // @p ld.global.u32 %0, [%1+4]
  }",
    );
}

#[test]
fn an_operand_is_evaluated_once_and_before_any_output_changes() {
    check(
        r#"asm("not.b32 %0, %1; max.u32 %0, %0, %2;" : "=&r"(r) : "r"(a), "r"(r));"#,
        "{
    const auto ptx_2 = r;
    r = ~a;  // not.b32 %0, %1
    r = r > ptx_2 ? r : ptx_2;  // max.u32 %0, %0, %2
  }",
    );
}

#[test]
fn comments_among_the_operands_stay() {
    check(
        "asm(\"brev.b32 %0, %1;\" // turn\n      : \"=r\"(r) : \"r\"(a));",
        "// turn\n  r = __brev(a);  // brev.b32 %0, %1",
    );
}

#[test]
fn macros_that_build_the_string_are_expanded() {
    let macros = "#define TEXT(x) #x\n#define EXPANDED(x) TEXT(x)\n#define BITS 3\n#define SHIFT(side) \"sh\" #side \".b32\"\n";
    check_port(
        &(macros.to_owned()
            + &function(r#"asm(SHIFT(l) " %0, %0, " EXPANDED(BITS) ";" : "+r"(r));"#)),
        &(macros.to_owned() + &function("r = r << 3;  // shl.b32 %0, %0, 3")),
    );
}

#[test]
fn builds_may_differ_in_what_does_not_reach_the_cpp() {
    let macros = "#if NEW\n#define HINT \".L2::128B\"\n#else\n#define HINT\n#endif\n";
    check_port(
        &(macros.to_owned()
            + &function(r#"asm("ld.global" HINT ".u32 %0, [%1];" : "=r"(r) : "l"(p));"#)),
        &(macros.to_owned()
            + &function("r = cuhip_ld<unsigned>(p);  // ld.global.L2::128B.u32 %0, [%1]")),
    );
}

#[test]
fn a_number_that_a_macro_is_given_becomes_an_operand() {
    check_port(
        "#define WAIT(n) asm(\"cp.async.wait_group \" #n \";\")\nvoid f() { WAIT(2); }",
        "#define WAIT(n) cuhip_cp_async_wait_group(n) /* cp.async.wait_group %0 */\nvoid f() { WAIT(2); }",
    );
}

#[test]
fn each_instruction_that_a_macro_is_given_gets_a_macro() {
    let uses = "void f() { APPLY(not, a); APPLY(brev, b); APPLY(not, c); }";
    check_port(
        &format!("#define APPLY(op, x) asm(#op \".b32 %0, %1;\" : \"=r\"(x) : \"r\"(y))\n{uses}"),
        &format!(
            "#define APPLY_PTX_not(x) \\\n  (x) = ~(unsigned)y /* not.b32 %0, %1 */\n\
             #define APPLY_PTX_brev(x) \\\n  (x) = __brev(y) /* brev.b32 %0, %1 */\n\
             #define APPLY(op, x) APPLY_PTX_##op(x)\n{uses}"
        ),
    );
}

#[test]
fn each_string_that_a_macro_is_given_gets_a_branch() {
    let text = "#define APPLY(op) asm(op \" %0, %0;\" : \"+r\"(y));\nvoid f() { APPLY(\"not.b32\") APPLY(\"brev.b32\") }";
    let ported = case(text).ported();
    assert!(ported.contains(r#"cuhip_index_of(op, "not.b32", "brev.b32");"#), "{ported}");
    assert!(ported.contains("if (ptx_form == 1) { \\\n    y = __brev(y);"), "{ported}");
}

#[test]
fn a_carry_is_shared_within_a_function_and_no_further() {
    let (set, take) =
        (r#"asm("add.cc.u32 %0, %0, 1;" : "+r"(r));"#, r#"asm("addc.u32 %0, %0, 0;" : "+r"(a));"#);
    check(
        &format!("{set}\n  {take}"),
        "unsigned ptx_carry = 0;
  r = cuhip_add_cc(r, 1u, 0, &ptx_carry);  // add.cc.u32 %0, %0, 1
  a = a + 0u + ptx_carry;  // addc.u32 %0, %0, 0",
    );
    check_refused(&format!("{}\n{}", function(set), function(take)), "carry flag");
}

#[test]
fn what_the_build_chooses_is_left_to_a_person() {
    let operands =
        "asm(\"popc.b32 %0, %1;\" : \"=r\"(r) :\n#if A\n\"r\"(a)\n#else\n\"r\"(r)\n#endif\n);";
    check_refused(&function(operands), "depends on the build");
    let macros = "#if A\n#define OP \"not.b32\"\n#else\n#define OP \"brev.b32\"\n#endif\n";
    let text = macros.to_owned() + &function(r#"asm(OP " %0, %0;" : "+r"(r));"#);
    check_refused(&text, "depends on the build");
}

#[test]
fn what_has_no_translation_is_named_with_the_way_on_amd() {
    for (ptx, words) in [
        ("wgmma.fence.sync.aligned;", "rocWMMA"),
        ("cp.async.bulk.commit_group;", "no TMA"),
        ("barrier.cluster.arrive;", "no clusters"),
        ("bar.sync 1, 128;", "one barrier"),
        ("add.unheard.u32 %0, %0, 1;", "`add.unheard.u32` has no translation"),
        ("mov.u32 %0, %%smid;", "`mov.u32` has no translation"),
        (".reg .pred later;", "rewrite it"),
        ("{ .reg .b32 t; mov.b32 t, %0;", "rewrite it"),
        ("mov.b32 %0, %7;", "rewrite it"),
    ] {
        check_refused(&function(&format!("asm(\"{ptx}\" : \"+r\"(r));")), words);
    }
}

#[test]
fn ptx_that_numbers_lanes_needs_warps_of_32() {
    let text = function(r#"asm("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(r)); a = warpSize;"#);
    assert!(case(&text).ported().contains("a = CUHIP_WARP_SIZE"));
    assert_eq!(Case::new(&[("a.h", &text)], "warp = 'native'").left(), [("inline-ptx", "asm")]);
}

#[test]
fn no_part_of_a_statement_makes_the_rule_panic() {
    let ptx = "{ .reg .b32 t<2>; L: @!p0 mov.b64 {t0, t1}, 0d3ff0é; ld.v2.u32 {%0, _}, [%1+-4]; shfl.up.b32 t0|p, 1, 2, 3; }";
    for (cut, _) in ptx.char_indices() {
        for part in [&ptx[..cut], &ptx[cut..]] {
            let text = function(&format!("asm(\"{part} not.b32 %9, 1;\" : \"=r\"(r) : \"l\"(p));"));
            assert_eq!(case(&text).ported(), text);
        }
    }
}

#[test]
fn other_assembly_is_left_alone() {
    check_untouched(
        r#"void f() { asm volatile("" ::: "memory"); asm("lock; xaddl %0, %1"); asm("v_add_f32 %0, %1, %2;"); }"#,
    );
}
