//! The language server, driven through the real binary.

mod actions;
mod build_files;
pub mod client;
mod compiled;
mod diagnostics;
mod findings;
mod freshness;
mod hover;
mod lasting;
mod limits;
mod navigation;
mod port_file;
mod random;
mod remedies;
mod scheduler;
mod settings;
mod single_source;
mod transport;
mod truth;
mod tuning;
mod typing;
mod views;
mod workspace;

const SAXPY: &str = "\
#include <cuda_runtime.h>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

void run(int n, float *host) {
    float *x;
    cudaMalloc(&x, n);
    cudaMemcpy(x, host, n, cudaMemcpyHostToDevice);
    saxpy<<<n / 128, 128>>>(n, 2.0f, x, x);
    cudaFree(x);
}
";

/// The first fenced block with this tag.
fn fence<'a>(markdown: &'a str, tag: &str) -> &'a str {
    let start = markdown.split_once(&format!("```{tag}\n"));
    start.unwrap_or_else(|| panic!("no {tag} in:\n{markdown}")).1.split("```").next().unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}
