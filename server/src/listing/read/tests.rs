//! The readers on recorded output of the compilers, and on text that no compiler wrote.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::listing::{self, Kernel, LineKind, Listing, RenderOptions, StoredListing};

const SASS: &str = include_str!("../../../../tests/fixtures/listing/kernels.sass");
const PTX: &str = include_str!("../../../../tests/fixtures/listing/kernels.ptx");
const GCN: &str = include_str!("../../../../tests/fixtures/listing/kernels.s");
const REPORT: &str = include_str!("../../../../tests/fixtures/listing/kernels.ptxas");

/// Reads a text, and keeps the places in `kernels.cu`.
fn read(text: &str) -> Listing {
    let mut listing = listing::read(text).unwrap();
    listing.map_places(|place| {
        let file = Path::new("kernels.cu").into();
        place.file.ends_with("kernels.cu").then_some(listing::Place { file, line: place.line })
    });
    listing
}

fn kernel(text: &str, name: &str) -> Kernel {
    read(text).kernels.into_iter().find(|kernel| kernel.is_named(name)).unwrap()
}

fn texts(kernel: &Kernel) -> Vec<&str> {
    kernel.instructions.iter().map(|instruction| &*instruction.text).collect()
}

#[test]
fn each_dialect_gives_its_target_and_its_kernels() {
    for (text, target) in [(SASS, "sm_90"), (PTX, "compute_90"), (GCN, "gfx90a")] {
        let listing = read(text);
        let mut names: Vec<&str> = listing.kernels.iter().map(|kernel| &*kernel.name).collect();
        names.sort_unstable();
        assert_eq!(names, ["empty", "invert(float*)", "scale<float>(float*, int)"]);
        assert_eq!(listing.target.name(), target);
        let defined_there = listing.kernels_at(Path::new("kernels.cu"), 6..=16);
        assert_eq!(defined_there.map(Kernel::base_name).collect::<Vec<_>>(), ["scale"]);
        assert_eq!(StoredListing::new(&listing).into_listing(), Some(listing));
    }
}

#[test]
fn padding_and_directives_are_no_instructions() {
    assert_eq!(texts(&kernel(SASS, "empty")), ["LDC R1, c[0x0][0x28]", "EXIT"]);
    assert_eq!(texts(&kernel(PTX, "empty")), ["ret"]);
    assert_eq!(texts(&kernel(GCN, "empty")), ["s_endpgm"]);
    let call = "call.uni (retval0), _Z5apartf, ( param0 )";
    assert!(texts(&kernel(PTX, "scale")).contains(&call));
}

#[test]
fn inline_chains_lead_out_to_the_kernel() {
    for (text, opcode) in [(SASS, "FMNMX"), (PTX, "max.f32"), (GCN, "v_max_f32_e32")] {
        let kernel = kernel(text, "scale");
        let maximum = kernel.instructions.iter().find(|each| each.opcode() == opcode).unwrap();
        assert_eq!(maximum.places.iter().map(|place| place.line).collect::<Vec<_>>(), [2, 3, 15]);
        assert!(kernel.instructions.iter().all(|instruction| instruction.place().is_some()));
        let calls = kernel.inlined_calls(Path::new("kernels.cu"), 2..=2);
        assert_eq!(calls.iter().map(|(place, _)| place.line).collect::<Vec<_>>(), [3]);
    }
    let scale = kernel(GCN, "scale");
    let barrier = scale.instructions_at(Path::new("kernels.cu"), 13..=13);
    assert!(barrier.map(|instruction| instruction.opcode()).any(|opcode| opcode == "s_barrier"));
}

#[test]
fn a_routine_of_the_compiler_belongs_to_the_line_that_calls_it() {
    let invert = kernel(SASS, "invert");
    let last = invert.instructions.last().unwrap();
    assert_eq!((last.opcode(), last.place().unwrap().line), ("RET.REL.NODEC", 22));
}

#[test]
fn resources_come_from_the_report_the_declarations_and_the_metadata() {
    let report = listing::read_ptxas_report(REPORT)["_Z5scaleIfEvPT_i"];
    assert_eq!(report.to_string(), "10 registers, 256 B shared, 0 B stack, no spills");
    let (ptx, gcn) = (kernel(PTX, "scale").resources, kernel(GCN, "scale").resources);
    assert_eq!(ptx.to_string(), "256 B shared, 0 B stack");
    assert_eq!(gcn.to_string(), "4 VGPRs, 39 SGPRs, 256 B shared, 0 B stack, no spills");
    assert_eq!((ptx.max_block_size, gcn.max_block_size), (Some(128), Some(128)));
}

#[test]
fn pasted_ptx_needs_no_header_and_may_be_demangled() {
    let listing = read(
        ".entry ns::sum(double *, unsigned long)(\n.param .u64 p_param_0\n)\n{\n\
         $L__func_begin6:\n/* one */ ld.global.v2.f64 {%fd1, %fd2}, [%rd1]; {.reg .pred p; \
         DONE: @p bra DONE;}\nret;\n}\n.entry bare {\nexit;\n}",
    );
    let [sum, bare] = &listing.kernels[..] else { panic!("{listing:?}") };
    assert_eq!((&*sum.name, &*bare.name), ("ns::sum(double *, unsigned long)", "bare"));
    assert_eq!(texts(sum), ["ld.global.v2.f64 {%fd1, %fd2}, [%rd1]", "@p bra DONE", "ret"]);
    assert_eq!(sum.labels.len(), 1);
}

#[test]
fn cuobjdumps_form_is_read_too() {
    let listing = read(
        "\tcode for sm_80\n\t\tFunction : _Z1kv\n  /*0000*/  MOV R1, c[0x0][0x28] ;  /* 0x0a */\n\
         /* 0x000fe4 */\n  /*0010*/  EXIT ;\n  /*0020*/  BRA 0x20;\n  /*0030*/  NOP;\n",
    );
    assert_eq!(listing.target.name(), "sm_80");
    assert_eq!(texts(&listing.kernels[0]), ["MOV R1, c[0x0][0x28]", "EXIT"]);
}

#[test]
fn the_rendering_maps_each_line_back() {
    let scale = kernel(GCN, "scale");
    let source = |place: &listing::Place| Some(format!("  line\u{1b}\n{}", place.line));
    let options = RenderOptions { summary: true, source: Some(&source), ..Default::default() };
    let rendered = listing::render(&[&scale], &options);
    let lines: Vec<&str> = rendered.text.lines().collect();
    assert_eq!((lines.len(), lines[0]), (rendered.lines.len(), "; scale<float>(float*, int)"));
    assert!(lines.contains(&"; kernels.cu:13  line  13"));
    let branch = lines.iter().position(|line| line.contains("s_cbranch_execz")).unwrap();
    let label = rendered.lines[branch].jump.unwrap();
    assert_eq!(rendered.lines[label].kind, LineKind::Label);
    assert!(lines[branch].ends_with(lines[label].trim_end_matches(':')));

    let cut = listing::render(&[&scale], &RenderOptions { limit: Some(2), ..Default::default() });
    let rest = format!("; … and {} more", scale.instructions.len() - 2);
    assert_eq!(cut.text.lines().skip(2).collect::<Vec<_>>(), [rest]);
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn damaged_text_never_panics(
        dialect in 0..3usize,
        cuts in prop::collection::vec((0.0..1.0f64, 0..200usize, "[{}:;\"é\n.0-9 -]{0,6}"), 1..20),
    ) {
        let mut bytes = [SASS, PTX, GCN][dialect].as_bytes().to_vec();
        for (at, length, text) in cuts {
            let start = (bytes.len() as f64 * at) as usize;
            bytes.splice(start..bytes.len().min(start + length), text.bytes());
        }
        for kernel in listing::read(&String::from_utf8_lossy(&bytes)).iter().flat_map(Listing::all) {
            let options = RenderOptions { summary: true, ..Default::default() };
            let rendered = listing::render(&[kernel], &options);
            prop_assert_eq!(rendered.text.lines().count(), rendered.lines.len());
            prop_assert!(listing::compare(kernel, kernel).is_same());
        }
    }
}

#[test]
fn a_generic_target_is_read_from_its_triple() {
    let listing = read(&GCN.replace("gfx90a", "gfx9-4-generic"));
    assert_eq!(listing.target.name(), "gfx9-4-generic");
}
