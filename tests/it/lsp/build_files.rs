//! The findings of open build files, and their code actions.

use serde_json::{Value, json};

use super::client::{Client, Setup};
use super::workspace::{FREE, shown};
use super::{assert_has, assert_lacks};
use crate::support;

const LISTS: &str = "\
project(p LANGUAGES CXX CUDA)
find_package(CUDAToolkit)
set(CMAKE_CUDA_ARCHITECTURES 80)
add_executable(p a.cu host.cpp)
target_link_libraries(p CUDA::cudart
    CUDA::nppc)
";
const PROJECT: &[(&str, &str)] = &[("CMakeLists.txt", LISTS), ("a.cu", FREE), ("host.cpp", FREE)];

fn opened() -> Client {
    let mut client = Setup::new(PROJECT).start();
    client.open_text("CMakeLists.txt", "cmake", LISTS);
    client
}

#[test]
fn a_build_file_is_ported_as_with_the_whole_project_and_no_source_is() {
    let expected = support::folder_with(PROJECT);
    let arguments = ["port", ".", "--write", "--hip-version", "5.7"];
    support::stdout_of(support::cuhip().current_dir(expected.path()).args(arguments));
    let expected = |name| std::fs::read_to_string(expected.path().join(name)).unwrap();

    let mut client = opened();
    client.action("CMakeLists.txt", "CXX CU|DA", "Port the workspace");
    client.take("CMakeLists.txt", "CXX CU|DA", "Port the build file");
    assert_eq!(client.text("CMakeLists.txt"), expected("CMakeLists.txt"));
    assert_eq!(client.on_disk("cuhip.cmake"), expected("cuhip.cmake"));
    assert_eq!(client.sent("workspace/applyEdit").len(), 1);
    assert_lacks(&client.sent("workspace/applyEdit")[0].to_string(), &["/a.cu"]);
    assert_eq!(client.on_disk("a.cu"), FREE);
}

#[test]
fn a_missing_module_is_written_again_from_its_finding() {
    let mut client = opened();
    client.take("CMakeLists.txt", "CXX CU|DA", "Port the build file");
    let module = client.on_disk("cuhip.cmake");
    std::fs::remove_file(client.path("cuhip.cmake")).unwrap();
    client.save("CMakeLists.txt");
    client.answers = vec!["Apply"];
    client.take("CMakeLists.txt", "cuhip|.cmake", "generated files again");
    assert_eq!(client.on_disk("cuhip.cmake"), module);
}

#[test]
fn a_gpu_is_chosen_and_a_warning_silenced_from_the_finding() {
    let mut client = opened();
    shown(&mut client, "CMakeLists.txt", &["gpu-architectures", "unsupported-build-step"]);
    client.answers = vec!["gfx90a"];
    client.take("CMakeLists.txt", "ARCHITECTURES 80", "Choose the AMD GPU");
    shown(&mut client, "CMakeLists.txt", &["unsupported-build-step"]);

    client.take("CMakeLists.txt", "CUDA::np|pc", "on this line");
    assert_has(&client.text("CMakeLists.txt"), &["    # cuhip-ignore: unsupported-build-step\n"]);
    shown(&mut client, "CMakeLists.txt", &[]);
}

#[test]
fn a_build_file_is_never_taken_for_gpu_code() {
    let mut client = Setup::new(&[("a.cu", FREE)]).plugin().start();
    client.open_text("Makefile", "make", "a:\n\techo __global__ threadIdx\n");
    assert_eq!(client.actions("Makefile", "threadIdx"), [] as [Value; 0]);
    client.open("a.cu");
    client.diagnostics("a.cu");
    assert_lacks(&json!(client.log).to_string(), &["Makefile"]);
}
