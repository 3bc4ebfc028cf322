//! AMD's files, against llvm-readelf and the compiler's own assembly.

use super::*;
use crate::support::tool;

fn readelf(file: &Path) -> Vec<peers::Figures> {
    let bytes = std::fs::read(file).unwrap();
    let objects: Vec<_> = peers::code_objects(&bytes).into_iter().map(file_with).collect();
    let mut command = Command::new(tool("CUHIP_TEST_IN_ROCM"));
    command.args(["sh", "-c", r#""$(hipconfig --hipclangpath)/llvm-readelf" --notes "$@""#, "sh"]);
    command.args(objects.iter().map(|it| it.path()));
    peers::from_readelf(&stdout_of(&mut command))
}

/// A compressed bundle of any version and method. No one clang writes them all.
pub(super) fn compress(bundle: &[u8], version: u8, is_zstd: bool, stated_size: u64) -> Vec<u8> {
    let packed = match is_zstd {
        true => zstd::bulk::compress(bundle, 1).unwrap(),
        false => miniz_oxide::deflate::compress_to_vec_zlib(bundle, 1),
    };
    let (width, header_size) = [(4, 20), (4, 24), (8, 32)][usize::from(version) - 1];
    let total = (header_size + packed.len() as u64).to_le_bytes();
    let total = if version == 1 { &[][..] } else { &total[..width] };
    let size = &stated_size.to_le_bytes()[..width];
    [b"CCOB", &[version, 0, u8::from(is_zstd), 0][..], total, size, &[0; 8], &packed].concat()
}

#[test]
fn every_container_has_the_figures_of_llvm_readelf() {
    let names = "kernels.o second.o library.a library.so program bundle.hsaco newer.co offload.bin";
    for name in names.split(' ') {
        let theirs = readelf(&amd(name));
        assert!(!theirs.is_empty(), "{name}");
        assert_eq!(peers::from_cuhip(&list(&amd(name))), theirs, "{name}");
    }
    assert_eq!(column(&list(&amd("version3.co")), "target"), ["gfx90a"]);
}

#[test]
fn compressed_bundles_of_every_version_read_as_the_plain_one() {
    let bundle = std::fs::read(amd("bundle.hsaco")).unwrap();
    let plain = peers::from_cuhip(&list(&amd("bundle.hsaco")));
    for (version, is_zstd) in [(1, true), (1, false), (2, true), (2, false), (3, true)] {
        let one = compress(&bundle, version, is_zstd, bundle.len() as u64);
        let two = file_with(&[&one[..], &[0; 100], &one].concat());
        let second = json(&mut asm(two.path(), "--list --member #2"));
        assert_eq!(peers::from_cuhip(&second), plain, "version {version}");
    }
    assert!(std::fs::read(amd("compressed.hsaco")).unwrap().starts_with(b"CCOB"));
    assert_eq!(peers::from_cuhip(&list(&amd("compressed.hsaco"))), plain);
    let packed = file_with(&compress(&bundle, 2, true, bundle.len() as u64));
    let unpacked = json(asm(packed.path(), "").envs(tools(["CUHIP_HIPCC"])));
    assert_eq!(unpacked, json(&mut asm(&amd("bundle.hsaco"), "")));
}

#[test]
fn disassembly_is_the_compilers_own_assembly() {
    for other in ["kernels.s", "objdump.txt"] {
        let compared = json(asm(&amd("kernels.co"), "--diff -k scale -k tile").arg(amd(other)));
        assert_eq!(compared.len(), 2);
        assert!(compared.iter().all(|it| it["hunks"] == serde_json::json!([])), "{compared:?}");
    }
    let text = stdout_of(&mut asm(&amd("kernels.co"), "-k scale"));
    assert!(text.contains("s_cbranch_execz .LBB_1") && text.contains("\n.LBB_1:"), "{text}");
}

#[test]
fn source_lines_come_from_dwarf_without_hips_headers() {
    let kernels = json(&mut asm(&amd("library.so"), "--kernel scale"));
    assert_eq!(column(&kernels, "target"), ["gfx1030", "gfx90a"]);
    kernels.iter().for_each(assert_twice_is_inlined);
}

#[test]
fn assembly_text_has_the_figures_of_the_code_object() {
    assert_eq!(list(&amd("kernels.s")), list(&amd("kernels.co")));
    assert_eq!(column(&json(&mut asm(&amd("bundle.s"), "")), "target"), ["gfx1030", "gfx90a"]);
}

#[test]
fn bitcode_is_named_as_such() {
    let output = assert_ends(&mut asm(&amd("bitcode.o"), "--format=json"), 0, "LLVM bitcode only");
    assert_eq!(output.stdout, b"[]\n");
    assert_ends(&mut asm(&amd("library.a"), "--list"), 0, "(bitcode.o; gfx90a): LLVM bitcode");
}
