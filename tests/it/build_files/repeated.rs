//! A port of build files that an earlier port has been through.

use std::collections::BTreeSet;
use std::fs;

use super::{port, project, read, run};
use crate::support::folder_with;

const FORMS: [&str; 2] = ["--write", "--write --single-source"];

#[test]
fn new_cuda_lines_are_reported_and_ported_as_a_first_port_would() {
    let additions = [
        ("make", "config.mk", "\nLDLIBS += -lcurand\nNVCCFLAGS += -lineinfo -G\n"),
        ("make", "Makefile", "extra.o: extra.cu\n\t$(NVCC) -c extra.cu\n"),
        ("make", "lib/Makefile", "ifdef DEBUG\nother:\n\tnvcc -G other.cu\nendif\n"),
        ("cmake", "CMakeLists.txt", "if(A)\n  add_compile_options(-Xcompiler=-Wall)\nendif()\n"),
        ("cmake", "stencil/CMakeLists.txt", "target_link_libraries(stencil PRIVATE curand)\n"),
    ];
    for options in FORMS {
        for (name, file, lines) in additions {
            let [first, later] = [project(name), project(name)];
            port(&later, &format!(". {options}"));
            for folder in [&first, &later] {
                fs::write(folder.path().join(file), read(folder, file) + lines).unwrap();
            }
            assert_eq!(run(&later, "check").status.code(), Some(1), "{lines} {options}");
            port(&first, &format!(". {options}"));
            let said = port(&later, ". --write");
            assert!(!said.contains("Left for a person"), "{said}");

            // Variables may stand in another order, and statements under tests of their own.
            let [first_lines, later_lines] = [&first, &later]
                .map(|folder| BTreeSet::from_iter(read(folder, file).lines().map(str::to_owned)));
            assert_eq!(later_lines, first_lines, "{lines} {options}");
            assert!(
                run(&later, "check").status.success()
                    && run(&later, "port . --check").status.success()
            );
        }
    }
}

#[test]
fn either_of_two_makefiles_is_finished_after_the_other_is_ported() {
    let pairs = [
        ["include common.mk\na: a.cu\n\t$(NVCC) $(FLAGS) -o a a.cu\n", "NVCC = nvcc\nFLAGS = -G\n"],
        ["include common.mk\na: a.cu\n\tnvcc $(FLAGS) -o a a.cu\n", "FLAGS = -G -lcublas\n"],
        [
            "include common.mk\na: a.cu\n\t$(N) -dc a.cu\nb:\n\t$(N) a.o\n",
            "N := $(shell which nvcc)\n",
        ],
    ];
    for options in FORMS {
        for [makefile, common] in pairs {
            let fresh =
                || folder_with(&[("Makefile", makefile), ("common.mk", common), ("a.cu", "")]);
            let whole = fresh();
            port(&whole, &format!(". {options}"));
            for done in ["Makefile", "common.mk"] {
                let folder = fresh();
                fs::write(folder.path().join(done), read(&whole, done)).unwrap();
                port(&folder, &format!(". {options}"));
                for name in ["Makefile", "common.mk"] {
                    assert_eq!(read(&folder, name), read(&whole, name), "{done} {options}");
                }
            }
        }
    }
}

#[test]
fn what_a_person_has_added_for_either_vendor_stays() {
    let additions = [
        (
            "make",
            "Makefile",
            "ifeq ($(GPU),amd)\nCC2 = hipcc\nelse\nCC2 = nvcc -arch=sm_80\nendif\nown:\n\t$(HIPCC) own.hip\n",
        ),
        ("make", "config.mk", "ifndef WITH_ROCM\nLDLIBS += -lcurand\nendif\n"),
        ("cmake", "CMakeLists.txt", "if(NOT hip_FOUND)\n  link_libraries(CUDA::cufft)\nendif()\n"),
        (
            "cmake",
            "CMakeLists.txt",
            "if(A)\n  link_libraries(hip::hipfft)\nelse()\n  link_libraries(CUDA::cufft)\nendif()\n",
        ),
    ];
    for (name, file, lines) in additions {
        let folder = project(name);
        port(&folder, ". --write");
        fs::write(folder.path().join(file), read(&folder, file) + lines).unwrap();
        assert_eq!(String::from_utf8_lossy(&run(&folder, "port .").stdout), "", "{lines}");
    }
}

#[test]
fn a_vendored_project_with_its_own_hip_build_stays_below_a_ported_one() {
    let folder = folder_with(&[
        ("CMakeLists.txt", "project(a CUDA)\nadd_subdirectory(lib)\n"),
        ("lib/CMakeLists.txt", "option(LIB_HIP \"\" OFF)\nadd_subdirectory(cuda)\n"),
        ("lib/cuda/CMakeLists.txt", "link_libraries(CUDA::cublas)\n"),
    ]);
    port(&folder, ". --write");
    port(&folder, ". --write");
    assert_eq!(read(&folder, "lib/cuda/CMakeLists.txt"), "link_libraries(CUDA::cublas)\n");
}
