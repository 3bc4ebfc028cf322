//! What is kept of a command line, and what it becomes for each vendor.

use std::path::Path;

use super::Flags;
use crate::build_file::Kind;
use crate::build_file::testing::Case;
use crate::flags::{Effect, Flag, Value};
use crate::unit::Vendor;

fn read(command: &str, directory: &Path) -> Flags {
    let mut flags = Flags::default();
    flags.add_command(&shlex::split(command).unwrap(), directory);
    flags
}

/// All that reaches nvcc, and all that reaches hipcc.
fn passed(command: &str) -> [String; 2] {
    let flags = read(command, Path::new("/project/build"));
    [Vendor::Nvidia, Vendor::Amd].map(|vendor| {
        let folders = flags.folders(vendor).into_iter();
        let folders = folders.map(|(search, path)| format!("{}{}", search.flag(), path.display()));
        let forced = flags.forced_includes().iter().map(|it| format!("-include{}", it.display()));
        let all = folders.chain(forced).chain(flags.macro_arguments(vendor));
        all.chain(flags.for_driver(vendor)).collect::<Vec<_>>().join(" ")
    })
}

#[test]
fn nvccs_flags_are_translated_for_hipcc() {
    let command = r"ccache /opt/nvcc -I../a,b -isystem=/s -DA=1,B -DC=x\\,y --std c++17 -O0 -dc \
        --use_fast_math -fmad false -maxrregcount 32 -Xptxas -v,-dlcm=cg -Xcompiler=-DH,-fno-exceptions";
    let shared = "-I/project/a -I/project/build/b -isystem/s -DA=1 -DB -DC=x,y -DH -std=c++17";
    assert_eq!(
        passed(command),
        [
            format!(
                "{shared} -rdc=true --use_fast_math -fmad=false -maxrregcount=32 -Xptxas=-dlcm=cg"
            ),
            format!(
                "{shared} -O0 -fgpu-flush-denormals-to-zero -fno-hip-fp32-correctly-rounded-divide-sqrt \
                 -fcuda-approx-transcendentals -ffp-contract=off -fno-exceptions"
            ),
        ]
    );
}

#[test]
fn hipccs_flags_are_translated_for_nvcc() {
    let command = "hipcc -D__HIP_PLATFORM_AMD__ -DL=a,b -std=gnu++23 -O1 -munsafe-fp-atomics \
        -fgpu-flush-denormals-to-zero -include config.h";
    assert_eq!(
        passed(command),
        [
            "-includeconfig.h -DL=a,b -std=c++20 -ftz=true",
            "-includeconfig.h -D__HIP_PLATFORM_AMD__ -DL=a,b -std=c++2b -O1 -munsafe-fp-atomics \
             -fgpu-flush-denormals-to-zero",
        ]
    );
}

#[test]
fn a_later_flag_replaces_an_earlier_one_and_a_host_command_sets_no_math() {
    assert_eq!(passed("nvcc -ftz=true -O1 -ftz=false -O 2"), ["-ftz=false", "-O2"]);
    assert_eq!(passed("g++ -O1 -ffast-math -fopenmp -DA"), ["-DA -Xcompiler=-fopenmp", "-DA"]);
    assert_eq!(passed("hipcc -Werror -DA -O -DB '-ffast-math=$(x)'"), ["-DA -DB", "-DA -DB"]);
}

/// The command that a ported Makefile has in place of this one.
fn ported(command: &str) -> String {
    let makefile = Case::of(Kind::Make).ported(&format!("a.o: a.cu\n\t{command} a.cu\n"));
    let recipe = makefile.lines().last().unwrap().trim();
    assert!(recipe.starts_with("$(HIPCC)"), "{makefile}");
    recipe.replace("$(HIPCC)", "hipcc")
}

#[test]
fn each_flag_gives_hipcc_in_memory_what_it_gives_hipcc_in_a_ported_makefile() {
    let mut with_effect = 0;
    for flag in Flag::all() {
        let example = match flag.effect {
            Effect::Folder(_) | Effect::ForcedInclude => "one",
            Effect::Macro(_) => "ONE",
            Effect::Standard => "c++20",
            Effect::Targets => "sm_80",
            Effect::PtxasFlags => "-dlcm=cg",
            Effect::HostFlags => "-O1,-DA,-ffast-math,-fopenmp",
            // A port leaves these to the user.
            Effect::ResponseFiles => continue,
            _ => "2",
        };
        // A Makefile that mentions HIP counts as one that builds for it, and is not ported.
        for (name, own) in flag.spellings().filter(|(name, _)| !name.contains("hip")) {
            let written = match (own, flag.value) {
                (Some(own), Value::None) => format!("-{name}={own}"),
                (None, Value::None) => format!("-{name}"),
                (own, _) => format!("-{name} {}", own.unwrap_or(example)),
            };
            let command = format!("nvcc {written}");
            let [_, in_memory] = passed(&command);
            assert_eq!(in_memory, passed(&ported(&command))[1], "{written}");
            with_effect += usize::from(!in_memory.is_empty());
        }
    }
    assert!(with_effect >= 40, "{with_effect}");
}

#[test]
fn what_runs_programs_or_writes_files_is_dropped() {
    let command = "nvcc -ccbin ./cc -B. -wrapper x -specs=s -fplugin=p.so -Xclang -load -Xclang -DX \
        -mllvm -Iy --config c -o -Dout -MF d -keep -save-temps -include-pch p -Xptxas -o=x,-O$x \
        -Xcompiler -fplugin=p.so,-B. '-std=c++17;x' '-maxrregcount=$(x)' '-D@file' -arch='sm_90;x`'";
    assert_eq!(passed(command), ["", ""]);
    assert!(read(command, Path::new("/")).ignored().contains(&"-ccbin ./cc".to_owned()));
}

#[test]
fn targets_are_the_real_ones() {
    let command = "nvcc '--generate-code=arch=compute_80,code=[compute_80,sm_86]' -arch=native \
        -gencode arch=compute_90a,code=compute_90a --offload-arch=gfx90a:xnack-,gfx1100";
    let flags = read(command, Path::new("/"));
    let names: Vec<&str> = flags.targets().iter().map(|target| target.name()).collect();
    assert_eq!(names, ["sm_86", "sm_90a", "gfx90a:xnack-", "gfx1100"]);
}

#[test]
fn response_files_are_read_and_cannot_loop() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rsp"), "-I\"my headers\"\n@a.rsp @a.rsp").unwrap();
    let flags = read("nvcc --options-file a.rsp", folder.path());
    assert_eq!(flags.include_dirs(), [folder.path().join("my headers")]);
    assert!(flags.problems()[0].ends_with("too many response files"));
    assert_eq!(read("nvcc @gone.rsp -DX", folder.path()).problems().len(), 1);
}
