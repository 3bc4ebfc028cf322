//! What needs no compile, and what must never come from the cache.

use std::fs;
use std::time::Duration;

use cuhip::listing::Listing;

use super::Driver::{self, Hip57, Nvcc12, Rocm7, WrappedRocm7};
use super::{Rig, each_rig, texts, uses_constant};

const KERNEL: &str = "#include <n.h>\n__global__ void k(int* p) {\n  *p ^= N;\n}\n";

const BOTH_VENDORS: &[(Driver, &str)] = &[(Nvcc12, "sm_80"), (Rocm7, "gfx90a"), (Hip57, "gfx90a")];

fn add_header(rig: &mut Rig) {
    rig.add_flags(&["-Iearly", "-Ilate"]);
    rig.save("late/n.h", "#define N 1111\n#define LINE __LINE__\n");
}

fn lines(listing: &Listing) -> Vec<u32> {
    listing.kernels[0].instructions.iter().map(|each| each.place().unwrap().line).collect()
}

#[test]
fn an_undo_a_restart_and_a_comment_compile_nothing() {
    each_rig(BOTH_VENDORS, |mut rig| {
        add_header(&mut rig);
        let first = rig.compile(&[("a.cu", KERNEL)]);
        assert_eq!(first.dependencies, [rig.project.join("late/n.h")]);
        let edited = KERNEL.replace("N;", "LINE * 1000;");
        assert_eq!(rig.cached(&[("a.cu", &edited)]), None);
        assert!(!uses_constant(&rig.compile(&[("a.cu", &edited)]), 1111));

        rig.restart(Duration::from_secs(1200));
        assert_eq!(rig.cached(&[("a.cu", KERNEL)]).as_ref(), Some(&first));
        let respace = |text: &str| text.replace("__global__", "// Why.\n\n  __global__ /* */");
        let moved = rig.cached(&[("a.cu", &respace(KERNEL))]).unwrap();
        assert_eq!(texts(&moved.kernels[0]), texts(&first.kernels[0]));
        assert_eq!(lines(&moved), Vec::from_iter(lines(&first).iter().map(|line| line + 2)));
        assert_eq!(moved.kernels[0].definition.as_ref().unwrap().line, 4);

        // The macro that reads the line is in a header that only the compiler has seen.
        assert!(rig.cached(&[("a.cu", &format!("{edited}// End.\n"))]).is_some());
        assert_eq!(rig.cached(&[("a.cu", &respace(&edited))]), None);
    });
}

#[test]
fn a_change_to_any_input_is_seen() {
    each_rig(BOTH_VENDORS, |mut rig| {
        add_header(&mut rig);
        assert!(uses_constant(&rig.compile(&[("a.cu", KERNEL)]), 1111));
        rig.save("late/n.h", "#define N 2222\n#define LINE __LINE__\n");
        assert!(uses_constant(&rig.compile(&[("a.cu", KERNEL)]), 2222));
        rig.save("early/n.h", "#define N 3333\n");
        assert!(uses_constant(&rig.compile(&[("a.cu", KERNEL)]), 3333));
        for number in [4444, 5555] {
            let unsaved = format!("#define N {number}\n");
            assert!(uses_constant(
                &rig.compile(&[("a.cu", KERNEL), ("early/n.h", &unsaved)]),
                number
            ));
        }
        rig.add_flags(&["-DOTHER"]);
        assert_eq!(rig.cached(&[("a.cu", KERNEL), ("early/n.h", "#define N 5555\n")]), None);
    });
}

#[test]
fn an_edit_to_host_code_reuses_the_sass_with_new_lines() {
    let mut rig = Rig::new("CUHIP_NVCC", "sm_80");
    add_header(&mut rig);
    let first = rig.compile(&[("a.cu", KERNEL)]);
    let unit = rig.unit(&[("a.cu", &format!("int counter;\n{KERNEL}"))]);
    let mut ran_ptxas = false;
    let second =
        rig.toolchains.compile(rig.request(&unit), &Default::default(), &mut |_| ran_ptxas = true);
    assert_eq!(lines(&second.unwrap()), Vec::from_iter(lines(&first).iter().map(|line| line + 1)));
    assert!(!ran_ptxas);
}

#[test]
fn edits_to_a_header_share_one_precompiled_header_that_stops_before_it() {
    each_rig(&[(Rocm7, "gfx90a"), (Hip57, "gfx90a")], |rig| {
        for number in 1001..1005 {
            let header = format!("__global__ void k(int* p) {{ *p ^= {number}; }}\n");
            assert!(uses_constant(
                &rig.compile(&[("a.cu", "#include \"k.h\"\n"), ("k.h", &header)]),
                number
            ));
        }
        let files = fs::read_dir(rig.scratch.path().join("cache/compiled")).unwrap().flatten();
        assert_eq!(files.filter(|file| file.path().extension().is_some()).count(), 2);
    });
}

#[test]
fn the_precompiled_header_is_kept_over_edits_and_its_damage_is_survived() {
    let guarded = |number: u32| {
        format!(
            "#ifndef A_H\n#define A_H\n#include <hip/hip_runtime.h>\n#include \"once.h\"\n\
             __global__ void k(int* p) {{ *p ^= once() + {number}; }}\n#include \"once.h\"\n#endif\n"
        )
    };
    each_rig(&[Rocm7, WrappedRocm7, Hip57].map(|driver| (driver, "gfx90a")), |rig| {
        let once = "#pragma once\n__device__ int once() { return 1000; }\n";
        let compiles = |number| {
            let mut unit = rig.unit(&[("a.h", ""), ("once.h", once)]);
            (unit.files[0].text, unit.files[0].lines) =
                (guarded(number).into(), Default::default());
            let listing =
                rig.toolchains.compile(rig.request(&unit), &Default::default(), &mut |_| {});
            let listing = listing.unwrap();
            uses_constant(&listing, 1000 + number) && lines(&listing).iter().all(|&line| line == 5)
        };
        let files = || {
            let entries = fs::read_dir(rig.scratch.path().join("cache/compiled")).unwrap();
            entries.map(|entry| entry.unwrap().path())
        };
        let headers = || Vec::from_iter(files().filter(|path| path.extension().is_some()));
        assert!(compiles(1));
        let built = headers();
        assert!(compiles(2));
        assert_eq!((built.len(), &built), (1, &headers()));
        let says_unusable =
            |path| fs::read(path).unwrap().get(32..).unwrap().starts_with(b"{\"Unusable");
        assert!(!files().any(says_unusable));

        fs::write(&built[0], "damaged").unwrap();
        assert!(compiles(3));
        files().for_each(|path| fs::write(path, "damaged").unwrap());
        assert!(compiles(3));
    });
}
