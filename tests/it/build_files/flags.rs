//! A compile takes a file's flags from its build files.

use crate::support::{cuhip, folder_with, stderr, tools};

#[test]
fn a_file_compiles_with_the_macros_folders_and_standard_of_its_build() {
    let kernel = "#include \"size.h\"\nstatic_assert(SIZE == 2 && TILE == 8 && __cplusplus > 201703L);\n\
                  __global__ void k() { cudaError_t error = OK; }\n";
    let makefile = "FLAGS = -std=c++20 -DTILE=8 -I../wide\nk.o: k.cu\n\tnvcc $(FLAGS) -c $<\n";
    let lists = "project(k CUDA)\nset(CMAKE_CUDA_STANDARD 20)\nadd_library(k k.cu)\n\
                 target_compile_definitions(k PRIVATE TILE=8)\ntarget_include_directories(k PRIVATE ../wide)\n";
    let folder = folder_with(&[
        ("cuhip.toml", ""),
        ("narrow/size.h", "#define SIZE 1\n"),
        ("wide/size.h", "#define SIZE 2\n#define OK cudaSuccess\n"),
        ("make/Makefile", makefile),
        ("make/k.cu", kernel),
        ("cmake/CMakeLists.txt", lists),
        ("cmake/k.cu", kernel),
    ]);
    let mut port = cuhip();
    port.envs(tools(["CUHIP_HIPCC"])).args(["port", ".", "--compile"]).current_dir(&folder);
    let summary = stderr(&port.output().unwrap());
    assert!(summary.contains("hipcc compiles 2 of 2 source files"), "{summary}");
}
