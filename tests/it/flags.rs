//! `cuhip flags`, and the flags and targets that a file gets with no configuration.

use crate::support::{cuhip, folder_with, stdout_of, tools};

#[test]
fn each_flag_is_shown_with_its_origin() {
    let folder = folder_with(&[
        ("Makefile", "a: a.cu\n\tnvcc -Iinclude -DN=4 -fmad=false -Xcicc -O2 $<\n"),
        ("cuhip.toml", "flags = ['-DN=8']\n"),
        ("a.cu", "#include \"a.cuh\"\n"),
        ("a.cuh", ""),
    ]);
    let text = stdout_of(cuhip().args(["flags", "a.cuh"]).current_dir(&folder));
    let expected = "It is compiled as part of a.cu.\n\n\
        From Makefile:\n  nvcc: -fmad=false -DN=4 -Iinclude\n  hipcc: -ffp-contract=off -DN=4 -Iinclude\n  \
        dropped: -Xcicc -O2\n\nFrom cuhip.toml:\n  nvcc: -DN=8\n  hipcc: -DN=8\n\n\
        In all:\n  nvcc: -fmad=false -DN=4 -DN=8 -Iinclude\n";
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_makefiles_fast_math_counts_and_hoppers_own_code_gets_its_target() {
    let text = "__global__ void k(float* p) {\n#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n*p = sinf(*p);\n#endif\n}\n";
    let folder =
        folder_with(&[("Makefile", "a: a.cu\n\tnvcc --use_fast_math $<\n"), ("a.cu", text)]);
    let mut asm = cuhip();
    let listing =
        stdout_of(asm.envs(tools(["CUHIP_NVCC"])).args(["asm", "a.cu"]).current_dir(&folder));
    assert!(listing.contains("sm_90a") && listing.contains("MUFU.SIN"), "{listing}");
}
