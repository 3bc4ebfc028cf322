//! Real files with seeded damage, under the checks that the fuzz targets make.

#[path = "../../fuzz/src/built.rs"]
mod checks;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

/// Numbers at the edges of their types, as binary fields and as text.
const EDGES: [&[u8]; 10] = [
    &[0],
    &[0xff],
    &[0; 8],
    &[0xff; 8],
    &[0xff, 0xff, 0xff, 0x7f],
    b"4294967295",
    b"\n",
    b"}",
    b"{",
    "é".as_bytes(),
];

fn check_damaged(files: &[PathBuf], cases: u32, check: fn(&[u8])) {
    let files: Vec<Vec<u8>> = files.iter().map(|path| std::fs::read(path).unwrap()).collect();
    let edits = prop::collection::vec((any::<Index>(), any::<Index>(), 0..8u8), 1..12);
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&(any::<Index>(), edits), |(file, edits)| {
        let mut bytes = file.get(&files).clone();
        for (place, edge, kind) in edits {
            let (at, edge) = (place.index(bytes.len() + 1), *edge.get(&EDGES));
            // Headers are at the start, and the tables of ELF files at the end.
            let at = match kind {
                0 => at % 128,
                1 | 2 => bytes.len() - at % 2048,
                _ => at,
            };
            let replaced = if kind == 7 { at % 7 } else { edge.len() };
            bytes.splice(at..bytes.len().min(at + replaced), edge.iter().copied());
        }
        check(&bytes);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn damaged_containers_give_kernels_or_one_line_of_error() {
    let of_nvidia = "second.o library.a kernels.cubin newer.sm_90.cubin lz4.fatbin plain.fatbin";
    let of_amd = "second.o bitcode.o bundle.hsaco kernels.co offload.bin bundle.s";
    let built = of_nvidia.split(' ').map(nvidia).chain(of_amd.split(' ').map(amd));
    let files: Vec<_> = built.chain([fixture("cuda2.txt"), fixture("pasted.ptx")]).collect();
    check_damaged(&files, 1000, checks::read_as_built_file);
}

#[test]
fn damaged_assembly_still_renders_and_compares() {
    let recorded = ["kernels.ptx", "kernels.s", "kernels.sass", "kernels.ptxas"];
    let recorded = recorded.map(|name| test_file("fixtures/listing").join(name));
    let files: Vec<_> =
        recorded.into_iter().chain([fixture("pasted.ptx"), amd("objdump.txt")]).collect();
    check_damaged(&files, 200, checks::read_as_assembly);
}
