//! PyTorch extensions, through the real program and the real compilers.

use std::path::Path;
use std::process::Command;

use crate::support::{cuhip, folder_with, stderr, stdout_of, tool};

const SETUP: &str = "\
from torch.utils.cpp_extension import CUDAExtension
CUDAExtension('sums', ['csrc/bind.cpp', 'csrc/gpu/sum.cu'])
";

const BINDING: &str = "\
#include <ATen/cuda/CUDAContext.h>
#ifdef USE_CUDA
cudaStream_t current() { return at::cuda::getCurrentCUDAStream(); }
#endif
";

const KERNEL: &str = "\
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

__global__ void sum(float* v) {
    float value = v[threadIdx.x];
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(0xffffffff, value, step);
    if (threadIdx.x % warpSize == 0) v[threadIdx.x] = value;
}

void run(float* v) {
    cudaFuncSetAttribute(sum, cudaFuncAttributeMaxDynamicSharedMemorySize, 0);
    sum<<<1, 64>>>(v);
    cudaFree(v);
}
";

fn port(folder: &Path, flags: &[&str]) -> String {
    let output = cuhip().args(["port", ".", "--write"]).args(flags).current_dir(folder).output();
    stderr(&output.unwrap())
}

fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn the_renames_are_left_to_the_build_unless_asked_for() {
    let files = [("setup.py", SETUP), ("csrc/bind.cpp", BINDING), ("csrc/gpu/sum.cu", KERNEL)];
    let folder = folder_with(&files);
    let root = folder.path();
    assert!(port(root, &[]).contains("--torch writes the full port"));
    assert_eq!(read(root, "csrc/bind.cpp"), BINDING);
    let kernel = read(root, "csrc/gpu/sum.cu");
    assert!(kernel.contains("cudaFree(v)") && kernel.contains("cuhip_shfl_down_sync"), "{kernel}");
    stdout_of(cuhip().args(["check", "."]).current_dir(root));
    stdout_of(Command::new(tool("CUHIP_NVCC")).args(["-c", "csrc/gpu/sum.cu"]).current_dir(root));

    port(root, &["--torch"]);
    assert_eq!(
        read(root, "csrc/bind.cpp"),
        "#include <ATen/hip/HIPContext.h>\n#ifdef USE_ROCM\n\
         hipStream_t current() { return at::cuda::getCurrentCUDAStream(); }\n#endif\n"
    );
    let mut hipcc = Command::new(tool("CUHIP_HIPCC"));
    hipcc.args(["--offload-arch=gfx90a", "-std=c++17", "-c", "-x", "hip", "csrc/gpu/sum.cu"]);
    stdout_of(hipcc.current_dir(root));
}

#[test]
fn the_build_files_and_the_names_of_an_extension_stay_with_its_sources() {
    let lists = "project(sums CUDA)\n";
    let folder = folder_with(&[("setup.py", SETUP), ("CMakeLists.txt", lists), ("sum.cu", KERNEL)]);
    let root = folder.path();
    assert!(port(root, &["--rename"]).contains("add --torch, or leave out --rename"));
    assert!(port(root, &[]).contains("CMakeLists.txt:1: this file builds with CUDA, and is not"));
    assert_eq!(read(root, "CMakeLists.txt"), lists);
    port(root, &["--torch", "--rename"]);
    assert!(read(root, "CMakeLists.txt").contains("HIP") && root.join("sum.hip").exists());
}

#[test]
fn a_binding_shows_an_extension_and_a_program_with_libtorch_is_none() {
    for (include, is_extension) in
        [("<torch/extension.h>", true), ("\"torch/extension.h\"", true), ("<torch/torch.h>", false)]
    {
        let binding = format!("#include {include}\n");
        let folder =
            folder_with(&[("cuhip.toml", ""), ("a.cpp", &binding), ("gpu/sum.cu", KERNEL)]);
        port(folder.path(), &[]);
        assert_eq!(read(folder.path(), "gpu/sum.cu").contains("cudaFree"), is_extension);
    }
}

#[test]
fn the_filter_says_why_it_leaves_the_names() {
    let folder = folder_with(&[("setup.py", SETUP), ("bind.cpp", BINDING)]);
    let filter = |flags: &[&str]| {
        let input = std::fs::File::open(folder.path().join("bind.cpp")).unwrap();
        cuhip().args(["port", "-"]).args(flags).stdin(input).current_dir(&folder).output().unwrap()
    };
    let output = filter(&[]);
    assert_eq!(output.stdout, BINDING.as_bytes());
    assert!(stderr(&output).contains("--torch writes the full port"));
    assert!(String::from_utf8_lossy(&filter(&["--torch"]).stdout).contains("hipStream_t"));
}
