//! CMake files before and after the port.

use crate::build_file::Kind;
use crate::build_file::testing::Case;

/// A file below the top one.
const CMAKE: Case = Case { relatives: &["project(a CUDA)"], ..Case::of(Kind::CMake) };
const SINGLE: Case = Case { single_source: true, ..CMAKE };
const INCLUDE: &str = "include(\"${CMAKE_CURRENT_LIST_DIR}/cuhip.cmake\")";

#[test]
fn the_language_brings_the_module_once() {
    CMAKE.check(
        "PROJECT(CUDA LANGUAGES CUDA) # CUDA\nfind_package(CUDAToolkit 11.0 REQUIRED)\n",
        &format!("PROJECT(CUDA LANGUAGES HIP)\n{INCLUDE} # CUDA\nfind_package(hip REQUIRED)\n"),
    );
    CMAKE.check(
        "check_language(CUDA)\nif(CMAKE_CUDA_COMPILER)\n  enable_language(CUDA)\nendif()\n",
        &format!("check_language(HIP)\nif(CMAKE_HIP_COMPILER)\n  enable_language(HIP)\n  {INCLUDE}\nendif()\n"),
    );
    CMAKE.check(
        "set(LANGS CXX CUDA)\nproject(a ${LANGS})\n",
        &format!("set(LANGS CXX HIP)\nproject(a ${{LANGS}})\n{INCLUDE}\n"),
    );
}

#[test]
fn an_optional_package_stays_optional() {
    let ported = CMAKE
        .ported("find_package(CUDA)\nif(CUDA_FOUND)\n  cuda_add_executable(a a.cu)\nendif()\n");
    assert!(ported.contains("if(CMAKE_HIP_COMPILER)\n  enable_language(HIP)\n"), "{ported}");
    assert!(
        ported.ends_with("if(hip_FOUND)\n  cuhip_add_executable(a a.cu)\nendif()\n"),
        "{ported}"
    );
}

#[test]
fn a_macro_finds_the_module_from_its_own_file() {
    let ported = CMAKE.ported("macro(gpu)\n  enable_language(CUDA)\nendmacro()\n");
    assert!(
        ported.starts_with("set(CUHIP_MODULE \"${CMAKE_CURRENT_LIST_DIR}/cuhip.cmake\")\nmacro")
    );
    assert!(ported.contains("  include(\"${CUHIP_MODULE}\")\n"), "{ported}");
}

#[test]
fn architectures_go_with_a_warning_or_give_way_to_the_targets() {
    let text = "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n  set(CMAKE_CUDA_ARCHITECTURES 70 80)\nendif()\n\
                set_target_properties(a PROPERTIES CUDA_ARCHITECTURES \"70;80\" CUDA_STANDARD 17)\n\
                set_property(TARGET a PROPERTY CUDA_ARCHITECTURES 70 80)\n";
    CMAKE.check(text, "set_target_properties(a PROPERTIES HIP_STANDARD 17)\n");
    assert!(CMAKE.warnings(text).iter().map(|it| it.0).eq(["gpu-architectures"; 3]));

    let targeted = Case { gpus: &["gfx90a", "gfx1100"], switches: &["USE_ROCM"], ..CMAKE };
    assert_eq!(targeted.warnings(text), []);
    targeted.check(
        "project(a CUDA)\n",
        &format!(
            "set(CMAKE_HIP_ARCHITECTURES \"gfx90a;gfx1100\" CACHE STRING \"The AMD GPUs to build for\")\n\
             project(a HIP)\n{INCLUDE}\nadd_compile_definitions(USE_ROCM)\n"
        ),
    );
}

#[test]
fn flags_are_translated_in_strings_lists_and_generator_expressions() {
    CMAKE.check(
        "set(CMAKE_CUDA_FLAGS \"${CMAKE_CUDA_FLAGS} -G -Xcompiler \\\"-Wall -fPIC\\\" -arch=sm_70 -O3\")",
        "set(CMAKE_HIP_FLAGS \"${CMAKE_HIP_FLAGS} -g -Wall -fPIC -O3\")",
    );
    CMAKE.check(
        "list(APPEND CUDA_NVCC_FLAGS\n  -rdc=true # Why.\n  -gencode arch=compute_70,code=sm_70\n  \"-ftz=true;--extended-lambda\")",
        "list(APPEND CUHIP_HIPCC_FLAGS\n  -fgpu-rdc # Why.\n  \"-fgpu-flush-denormals-to-zero\")",
    );
    CMAKE.check(
        "target_compile_options(a PRIVATE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xptxas -v -Xcompiler=-Wall,-g>)",
        "target_compile_options(a PRIVATE $<$<COMPILE_LANG_AND_ID:HIP,Clang>: -Wall;-g>)",
    );
    CMAKE.check(
        "string(APPEND CMAKE_CUDA_FLAGS \" -lineinfo\")",
        "string(APPEND CMAKE_HIP_FLAGS \" -gline-tables-only\")",
    );
}

#[test]
fn a_command_with_nothing_left_goes() {
    CMAKE.check(
        "a()\nset(CMAKE_CUDA_FLAGS \"${CMAKE_CUDA_FLAGS} -Wno-deprecated-gpu-targets\")\n\
         target_compile_options(a PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)\n\
         set(CMAKE_CUDA_COMPILER /usr/local/cuda/bin/nvcc)\nb()\n",
        "a()\nb()\n",
    );
    CMAKE.check(
        "set_source_files_properties(a.cu PROPERTIES COMPILE_FLAGS --extended-lambda LANGUAGE CUDA)",
        "set_source_files_properties(a.cu PROPERTIES COMPILE_FLAGS \"\" LANGUAGE HIP)",
    );
}

#[test]
fn a_library_is_found_in_the_branch_that_links_it() {
    CMAKE.check(
        "if(A)\n  target_link_libraries(a CUDA::cufft_static)\nendif()\n\
         target_link_libraries(b ${CUDA_CUFFT_LIBRARIES} cudart -lcurand)\nlink_libraries(cufft)\n",
        "if(A)\n  find_package(hipfft REQUIRED)\n  target_link_libraries(a hip::hipfft)\nendif()\n\
         find_package(hipfft REQUIRED)\nfind_package(hiprand REQUIRED)\n\
         target_link_libraries(b hip::hipfft hip::host hip::hiprand)\nlink_libraries(hip::hipfft)\n",
    );
    CMAKE.check(
        "link_libraries($<$<BOOL:${A}>:CUDA::cudart CUDA::cudart>)",
        "link_libraries($<$<BOOL:${A}>:hip::host hip::host>)",
    );
    CMAKE.check(
        "link_directories(/usr/local/cuda-12.1/lib64)",
        "link_directories(${hip_LIB_INSTALL_DIR})",
    );
}

#[test]
fn the_projects_own_names_and_other_programs_flags_stay() {
    CMAKE.check_stays(
        "add_library(cuda a.cpp)\ntarget_link_libraries(a cuda)\nadd_subdirectory(cuda)\n",
    );
    CMAKE.check_stays(
        "set(CUDA_SOURCES a.cu)\noption(WITH_CUDA \"Use CUDA\" ON)\nmessage(\"CUDA -gencode\")\n",
    );
    CMAKE.check_stays("execute_process(COMMAND cmake -G Ninja -t cuda)\n# find_package(CUDA)\nset(A [[-gencode]])\n");
}

#[test]
fn what_has_no_partner_is_reported_on_its_line() {
    let text = "target_link_libraries(a CUDA::nppc CUDA::unheard)\ncuda_compile_ptx(b b.cu)\n\
                set(CUDA_NVCC_FLAGS -maxrregcount=32 $<IF:${A},-gencode=b,>)\n\
                set_property(TARGET a PROPERTY CUDA_PTX_COMPILATION ON)\n";
    let step = "unsupported-build-step";
    assert_eq!(
        CMAKE.warnings(text),
        [
            (step, "CUDA::nppc"),
            (step, "CUDA::unheard"),
            (step, "cuda_compile_ptx"),
            ("nvcc-flag", "-maxrregcount=32"),
            (step, "$<IF:${A},-gencode=b,>"),
            (step, "CUDA_PTX_COMPILATION"),
        ]
    );
    assert_eq!(CMAKE.warnings(&CMAKE.ported(text)).len(), 5);
    assert_eq!(
        CMAKE.warnings("link_libraries(CUDA::nppc) # cuhip-ignore: unsupported-build-step"),
        []
    );
}

#[test]
fn a_file_with_a_syntax_error_or_a_hip_build_is_not_edited() {
    let broken = "project(a CUDA)\nif(A\n";
    CMAKE.check_stays(broken);
    assert_eq!(CMAKE.warnings(broken), [("build-file-left-alone", "CUDA")]);

    let both = "if(BACKEND STREQUAL amd)\n  enable_language(HIP)\nelse()\n  enable_language(CUDA)\nendif()\n";
    CMAKE.check_stays(both);
    assert_eq!(CMAKE.warnings(both), []);
    let below = Case { relatives: &["option(WITH_ROCM \"\" OFF)"], ..CMAKE };
    below.check_stays("link_libraries(cublas)\n");
    assert_eq!(below.warnings("link_libraries(cublas)\n"), [("build-file-left-alone", "cublas")]);
}

#[test]
fn the_single_source_form_repeats_only_what_differs() {
    SINGLE.check(
        "project(a CUDA)\n",
        &format!(
            "option(USE_HIP \"Build for AMD GPUs, with HIP\" OFF)\nproject(a NONE)\nif(USE_HIP)\n  \
             enable_language(HIP)\n  {INCLUDE}\nelse()\n  enable_language(CUDA)\nendif()\n"
        ),
    );
    SINGLE.check_stays(
        "set(CMAKE_CUDA_ARCHITECTURES 80)\nstring(APPEND CMAKE_CUDA_FLAGS \" --extended-lambda\")\n\
         cuda_add_library(a a.cu)\ntarget_link_libraries(a CUDA::cublas ${CUDA_LIBRARIES})\n",
    );
    SINGLE.check(
        "if(CMAKE_CUDA_COMPILER)\n  add_compile_options(--extended-lambda)\nendif()\n",
        "if((USE_HIP AND (CMAKE_HIP_COMPILER)) OR (NOT USE_HIP AND (CMAKE_CUDA_COMPILER)))\n  \
         if(NOT USE_HIP)\n    add_compile_options(--extended-lambda)\n  endif()\nendif()\n",
    );
}

#[test]
fn a_target_whose_name_is_computed_is_not_known_to_stop_the_build() {
    let blocks = |name: &str| {
        let findings = CMAKE.run(&format!("link_libraries(CUDA::{name})\n")).findings;
        Vec::from_iter(findings.iter().map(|finding| finding.blocks))
    };
    assert_eq!((blocks("${name}"), blocks("unheard")), (vec![false], vec![true]));
}

#[test]
fn libraries_and_headers_are_followed_through_variables_and_searches() {
    CMAKE.check(
        "set(NAME nccl)\nfind_library(FOUND NAMES ${NAME} cufft PATH_SUFFIXES cuda)\nfind_library(B cublas)\n\
         find_path(DIR nccl.h HINTS a)\nset(DEPS cudart m)\ntarget_link_libraries(a ${DEPS} -Wl,-lcurand)\n",
        "set(NAME rccl)\nfind_library(FOUND NAMES ${NAME} hipfft PATH_SUFFIXES cuda)\nfind_library(B hipblas)\n\
         find_path(DIR rccl/rccl.h HINTS a)\nset(DEPS hip::host m)\ntarget_link_libraries(a ${DEPS} -Wl,-lhiprand)\n",
    );
    assert_eq!(CMAKE.warnings("find_path(A cudnn.h) # cuda\nfind_library(B cudnn)\n").len(), 2);
}

#[test]
fn nothing_is_written_twice_and_no_test_is_left_empty() {
    CMAKE.check(
        "target_link_libraries(a PRIVATE CUDA::cudart cuda PUBLIC cudart)\n\
         if(A)\n  # Old.\n  set(CMAKE_CUDA_ARCHITECTURES 60)\nelseif(B)\n  set(CMAKE_CUDA_ARCHITECTURES 70)\nendif()\n\
         if(A)\n  set(F -arch=sm_60)\nelse()\n  set(F -arch=sm_70)\nendif()\n",
        "target_link_libraries(a PRIVATE hip::host PUBLIC hip::host)\nset(F)\n",
    );
    CMAKE.check("project(a CUDA)\nfind_package(CUDA)\n", &format!("project(a HIP)\n{INCLUDE}\n"));
}

#[test]
fn the_standard_is_raised_for_the_libraries_that_need_it() {
    Case { headers: &[("cub/cub.cuh", false)], ..CMAKE }.check(
        "set(CMAKE_CUDA_STANDARD 14)\nset_property(TARGET a PROPERTY CUDA_STANDARD 11)\n\
         target_compile_features(a PUBLIC cuda_std_14 cxx_std_14)\n",
        "set(CMAKE_HIP_STANDARD 17)\nset_property(TARGET a PROPERTY HIP_STANDARD 17)\n\
         target_compile_features(a PUBLIC hip_std_17 cxx_std_14)\n",
    );
}

#[test]
fn gpu_code_that_needs_a_later_standard_than_the_hosts_gets_its_own() {
    let case = Case { headers: &[("thrust/sort.h", false)], ..CMAKE };
    let text = "set(CMAKE_CXX_STANDARD 11)\nfind_package(CUDAToolkit)\n";
    assert!(
        case.ported(text).starts_with("set(CMAKE_CXX_STANDARD 11)\nset(CMAKE_HIP_STANDARD 17)\n")
    );
    assert!(!CMAKE.ported(text).contains("HIP_STANDARD"));
    let with_own_hip =
        "set(CMAKE_CXX_STANDARD 11)\nif(MY_HIP)\nelse()\nenable_language(CUDA)\nendif()\n";
    assert!(case.run(with_own_hip).findings.iter().all(|it| it.span.start > 30));
}
