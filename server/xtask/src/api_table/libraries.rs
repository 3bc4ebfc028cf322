//! The headers to read, and the library that each belongs to.

/// A header that users include, its library's key, and the starts of the paths of the files whose
/// declarations it stands for. The first row that fits a file wins.
pub(super) type Header = (&'static str, &'static str, &'static [&'static str]);

#[rustfmt::skip]
pub(super) const CUDA_HEADERS: &[Header] = &[
    ("cuda.h", "driver", &[]),
    ("cuda_profiler_api.h", "runtime", &[]),
    ("cudaProfiler.h", "driver", &[]),
    ("cuda_gl_interop.h", "runtime", &[]),
    ("cudaGL.h", "driver", &[]),
    ("cuda_egl_interop.h", "runtime", &[]),
    ("cudaEGL.h", "driver", &[]),
    ("cuda_fp16.h", "device", &[]),
    ("cuda_bf16.h", "device", &[]),
    ("cuda_fp8.h", "device", &[]),
    ("cuda_fp6.h", "device", &[]),
    ("cuda_fp4.h", "device", &[]),
    ("cuComplex.h", "device", &[]),
    ("math_constants.h", "device", &[]),
    ("cuda_pipeline.h", "device", &["cuda_pipeline_primitives.h"]),
    ("cooperative_groups.h", "groups", &["cooperative_groups/"]),
    ("cooperative_groups/reduce.h", "groups", &[]),
    ("cooperative_groups/scan.h", "groups", &[]),
    ("cooperative_groups/memcpy_async.h", "groups", &[]),
    ("nvrtc.h", "rtc", &[]),
    ("cublas_v2.h", "blas", &["cublas_api.h"]),
    ("cublas.h", "blas", &[]),
    ("cublasXt.h", "blas", &[]),
    ("cublasLt.h", "blaslt", &[]),
    ("cufft.h", "fft", &[]),
    ("cufftXt.h", "fft", &["cudalibxt.h"]),
    ("curand.h", "rand", &[]),
    ("curand_mtgp32_host.h", "rand", &[]),
    ("curand_kernel.h", "rand", &["curand_"]),
    ("cusparse.h", "sparse", &[]),
    ("cusolverDn.h", "solver", &["cusolver_common.h"]),
    ("cusolverSp.h", "solver", &[]),
    ("cusolverRf.h", "solver", &[]),
    ("cusolverMg.h", "solver", &[]),
    ("cusolverSp_LOWLEVEL_PREVIEW.h", "solver", &[]),
    ("cub/cub.cuh", "cub", &["cub/"]),
    ("thrust/system/cuda/vector.h", "thrust", &[]),
    ("thrust/system/cuda/memory_resource.h", "thrust", &[]),
    ("thrust/system/cuda/error.h", "thrust", &[]),
    ("thrust/system/cuda/memory.h", "thrust", &[]),
    ("thrust/system/cuda/pointer.h", "thrust", &[]),
    ("thrust/system/cuda/execution_policy.h", "thrust", &["thrust/"]),
    ("nccl.h", "nccl", &[]),
    ("nvtx3/nvToolsExt.h", "nvtx", &[]),
    ("nvtx3/nvToolsExtCuda.h", "nvtx", &[]),
    ("nvtx3/nvToolsExtCudaRt.h", "nvtx", &[]),
    ("cuda_runtime.h", "device", &[
        "crt/device_", "crt/math_functions.h", "crt/sm_", "sm_", "device_atomic_functions.h",
        "device_launch_parameters.h", "vector_", "surface_indirect_", "texture_indirect_",
    ]),
    ("cuda_runtime.h", "runtime", &[
        "cuda_runtime_api.h", "cuda_device_runtime_api.h", "driver_", "channel_descriptor.h",
        "library_types.h", "surface_types.h", "texture_types.h", "device_types.h",
    ]),
];

#[rustfmt::skip]
pub(super) const HIP_HEADERS: &[Header] = &[
    ("hip/hip_runtime.h", "runtime", &["hip/hip_runtime_api.h", "hip/driver_types.h", "hip/texture_types.h",
        "hip/surface_types.h", "hip/library_types.h", "hip/hip_texture_types.h", "hip/hip_version.h",
        "hip/hip_deprecated.h", "hip/linker_types.h", "hip/amd_detail/amd_channel_descriptor.h",
        "hip/amd_detail/amd_hip_runtime_pt_api.h"]),
    ("hip/hip_runtime_api.h", "runtime", &[]),
    ("hip/library_types.h", "runtime", &[]),
    ("hip/hip_ext.h", "runtime", &[]),
    ("hip/hip_gl_interop.h", "runtime", &["hip/amd_detail/amd_hip_gl_interop.h"]),
    ("hip/hip_fp16.h", "device", &["hip/amd_detail/amd_hip_fp16.h"]),
    ("hip/hip_bf16.h", "device", &["hip/amd_detail/amd_hip_bf16.h"]),
    ("hip/hip_bfloat16.h", "device", &["hip/amd_detail/amd_hip_bfloat16.h"]),
    ("hip/hip_fp8.h", "device", &["hip/amd_detail/amd_hip_fp8.h"]),
    ("hip/hip_fp4.h", "device", &["hip/amd_detail/amd_hip_fp4.h", "hip/amd_detail/amd_hip_mx_common.h"]),
    ("hip/hip_fp6.h", "device", &["hip/amd_detail/amd_hip_fp6.h"]),
    ("hip/hip_complex.h", "device", &["hip/amd_detail/amd_hip_complex.h"]),
    ("hip/hip_math_constants.h", "device", &["hip/amd_detail/amd_hip_math_constants.h"]),
    ("hip/hip_cooperative_groups.h", "groups", &["hip/amd_detail/amd_hip_cooperative_groups.h",
        "hip/amd_detail/hip_cooperative_groups_helper.h"]),
    ("hip/hiprtc.h", "rtc", &[]),
    ("hipblas/hipblas.h", "blas", &["hipblas/", "hipblas-common/"]),
    ("hipblaslt/hipblaslt.h", "blaslt", &["hipblaslt/"]),
    ("hipfft/hipfft.h", "fft", &[]),
    ("hipfft/hipfftXt.h", "fft", &[]),
    ("hipfft/hiplibxt.h", "fft", &[]),
    ("hiprand/hiprand.h", "rand", &["hiprand/hiprand_hcc.h", "hiprand/hiprand_rocm.h"]),
    ("hiprand/hiprand_kernel.h", "rand", &["hiprand/hiprand_kernel_"]),
    ("hiprand/hiprand_mtgp32_host.h", "rand", &[]),
    ("rocrand/rocrand_mtgp32_11213.h", "rand", &[]),
    ("hipsparse/hipsparse.h", "sparse", &["hipsparse/"]),
    ("hipsolver/hipsolver.h", "solver", &["hipsolver/"]),
    ("hipcub/hipcub.hpp", "cub", &["hipcub/"]),
    ("thrust/system/hip/error.h", "thrust", &[]),
    ("thrust/system/hip/memory.h", "thrust", &[]),
    ("thrust/system/hip/memory_resource.h", "thrust", &[]),
    ("thrust/system/hip/pointer.h", "thrust", &[]),
    ("thrust/system/hip/vector.h", "thrust", &[]),
    ("thrust/system/hip/execution_policy.h", "thrust", &["thrust/"]),
    ("rccl/rccl.h", "nccl", &[]),
    ("roctracer/roctx.h", "nvtx", &[]),
    ("hip/hip_runtime.h", "device", &["hip/", "__clang_", "cuda_wrappers/"]),
];

/// The header and the library that a file's declarations belong to.
pub(super) fn owner(headers: &[Header], file: &str) -> Option<(&'static str, &'static str)> {
    let (_, path) = file.rsplit_once("/include/")?;
    let path = path.trim_start_matches("cccl/");
    let fits = |(header, _, parts): &&Header| {
        // This also takes `cuda_fp16.hpp` for `cuda_fp16.h`.
        path.starts_with(header) || parts.iter().any(|part| path.starts_with(part))
    };
    headers.iter().find(fits).map(|&(header, library, _)| (header, library))
}

/// Whether a qualified name is one that users write, and not part of a library's insides.
pub(super) fn is_public(name: &str) -> bool {
    const SCOPES: [&str; 11] = [
        "cub",
        "hipcub",
        "cooperative_groups",
        "thrust::cuda",
        "thrust::hip",
        "cudaDeviceProp",
        "hipDeviceProp_t",
        "cudaPointerAttributes",
        "hipPointerAttribute_t",
        "cudaFuncAttributes",
        "hipFuncAttributes",
    ];
    let Some((scope, member)) = name.rsplit_once("::") else {
        return true;
    };
    let is_inside =
        member.starts_with('_') || member.starts_with("detail") || member.starts_with("reserved");
    !is_inside && SCOPES.contains(&scope)
        || matches!(
            name,
            "thrust::cuda" | "thrust::hip" | "thrust::cuda_category" | "thrust::hip_category"
        )
        || matches!(name, "thrust::system::cuda" | "thrust::system::hip")
}
