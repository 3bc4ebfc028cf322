//! What becomes of each of the toolkit's headers, and the way back.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{HipTarget, HipVersion};

/// What a port does with an `#include` of one of NVIDIA's headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderPort {
    Replace(&'static str),
    /// HIP has a header at the same path.
    Same,
    /// HIP's runtime header supplies all that HIP has of it, or the compatibility header does.
    Drop,
    Unsupported {
        /// What to use instead, as a phrase that can follow "use".
        alternative: Option<&'static str>,
    },
}

/// What to do with the header at `path`; `None` if it is not one of NVIDIA's.
pub fn cuda_header(path: &str, target: &HipTarget) -> Option<HeaderPort> {
    if !may_be_vendors(path) {
        return None;
    }
    // Before 6.2, HIP's bfloat16 cannot be computed with, and the compatibility header has its own.
    if path.starts_with("cuda_bf16.h") && target.version() < HipVersion::new(6, 2) {
        return Some(HeaderPort::Drop);
    }
    if let Some((_, partners)) = REPLACED.iter().find(|(cuda, _)| cuda.contains(&path)) {
        return Some(match partners.iter().find(|hip| target.has_header(hip)) {
            Some(hip) => HeaderPort::Replace(hip),
            None => HeaderPort::Unsupported { alternative: Some("a newer ROCm") },
        });
    }
    if DROPPED.iter().any(|pattern| fits(pattern, path)) {
        return Some(HeaderPort::Drop);
    }
    if let Some((_, alternative)) =
        UNSUPPORTED.iter().find(|(patterns, _)| patterns.iter().any(|pattern| fits(pattern, path)))
    {
        return Some(HeaderPort::Unsupported { alternative: *alternative });
    }
    // hipCUB's per-algorithm headers bring in less than CUB's do, so only the whole is a safe match.
    if fits("cub/*.cuh", path) {
        return Some(HeaderPort::Replace("hipcub/hipcub.hpp"));
    }
    // Reductions and scans are left to the compatibility header where HIP lacks them.
    if fits("cooperative_groups/*.h", path) {
        return Some(HeaderPort::Replace("hip/hip_cooperative_groups.h"));
    }
    path.starts_with("thrust/").then_some(HeaderPort::Same)
}

/// The CUDA headers that take the place of a HIP header; `None` if it is not one of AMD's.
pub fn hip_header(path: &str) -> Option<&'static [&'static str]> {
    if !may_be_vendors(path) {
        return None;
    }
    if let Some((_, cuda)) = WAY_BACK.iter().find(|(pattern, _)| fits(pattern, path)) {
        return Some(cuda);
    }
    REPLACED.iter().find(|(_, hip)| hip.contains(&path)).map(|(cuda, _)| &cuda[..1])
}

/// A macro to define before this HIP header is first included, so that it takes the same types as
/// its CUDA partner. Newer versions ignore the macro.
pub fn macro_before_header(hip_path: &str, target: &HipTarget) -> Option<&'static str> {
    let brings_in_blas = ["hipblas/hipblas.h", "hipblas.h", "hipblaslt/hipblaslt.h"];
    if !brings_in_blas.contains(&hip_path) || !target.has("hipblasDatatype_t") {
        return None;
    }
    Some(if target.blas_takes_hip_types() {
        "HIPBLAS_V2"
    } else {
        "ROCM_MATHLIBS_API_USE_HIP_COMPLEX"
    })
}

/// Whether a path starts like one in the tables. Most are the standard library's, and do not.
fn may_be_vendors(path: &str) -> bool {
    static STARTS: LazyLock<FxHashSet<[u8; 3]>> = LazyLock::new(|| {
        let replaced = REPLACED.iter().flat_map(|(cuda, hip)| cuda.iter().chain(*hip));
        let all = (replaced.chain(DROPPED).chain(UNSUPPORTED.iter().flat_map(|row| row.0)))
            .chain(WAY_BACK.iter().map(|row| &row.0));
        all.filter_map(|path| path.as_bytes().first_chunk().copied()).collect()
    });
    path.as_bytes().first_chunk().is_some_and(|start| STARTS.contains(start))
}

/// Whether `path` fits a pattern with at most one `*`.
fn fits(pattern: &str, path: &str) -> bool {
    let same = pattern.bytes().zip(path.bytes()).take_while(|(left, right)| left == right).count();
    match pattern.as_bytes()[same..] {
        [b'*', ref end @ ..] => path.as_bytes()[same..].ends_with(end),
        _ => pattern == path,
    }
}

type Paths = &'static [&'static str];

/// CUDA headers, the usual one first, and their partners, the best first.
#[rustfmt::skip]
const REPLACED: &[(Paths, Paths)] = &[
    (&["cuda_runtime.h", "cuda.h"], &["hip/hip_runtime.h"]),
    (&["cuda_runtime_api.h", "cuda_profiler_api.h", "cudaProfiler.h", "builtin_types.h"], &["hip/hip_runtime_api.h"]),
    // HIP's own `driver_types.h` has neither the error codes nor the streams.
    (&["driver_types.h", "driver_functions.h", "texture_types.h", "surface_types.h"], &["hip/hip_runtime_api.h"]),
    (&["channel_descriptor.h", "cuda_texture_types.h", "cuda_surface_types.h"], &["hip/hip_runtime.h"]),
    (&["vector_types.h", "vector_functions.h", "vector_functions.hpp"], &["hip/hip_runtime.h"]),
    (&["library_types.h"], &["hip/library_types.h"]),
    (&["cuda_fp16.h", "cuda_fp16.hpp"], &["hip/hip_fp16.h"]),
    (&["cuda_bf16.h", "cuda_bf16.hpp"], &["hip/hip_bf16.h"]),
    (&["cuda_fp8.h", "cuda_fp8.hpp"], &["hip/hip_fp8.h"]),
    (&["cuda_fp6.h", "cuda_fp6.hpp"], &["hip/hip_fp6.h"]),
    (&["cuda_fp4.h", "cuda_fp4.hpp"], &["hip/hip_fp4.h"]),
    (&["cuComplex.h"], &["hip/hip_complex.h"]),
    (&["math_constants.h"], &["hip/hip_math_constants.h"]),
    (&["cooperative_groups.h"], &["hip/hip_cooperative_groups.h"]),
    (&["cuda_gl_interop.h", "cudaGL.h"], &["hip/hip_gl_interop.h", "hip/hip_runtime.h"]),
    (&["nvrtc.h"], &["hip/hiprtc.h"]),
    (&["cublas_v2.h", "cublas_api.h", "cublas.h"], &["hipblas/hipblas.h"]),
    (&["cublasLt.h"], &["hipblaslt/hipblaslt.h"]),
    (&["cufft.h"], &["hipfft/hipfft.h"]),
    (&["cufftXt.h"], &["hipfft/hipfftXt.h"]),
    (&["cudalibxt.h"], &["hipfft/hiplibxt.h"]),
    (&["curand.h"], &["hiprand/hiprand.h"]),
    (
        &[
            "curand_kernel.h", "curand_discrete.h", "curand_discrete2.h", "curand_globals.h",
            "curand_lognormal.h", "curand_mrg32k3a.h", "curand_mtgp32.h", "curand_mtgp32_kernel.h",
            "curand_normal.h", "curand_normal_static.h", "curand_philox4x32_x.h", "curand_poisson.h",
            "curand_precalc.h", "curand_uniform.h",
        ],
        &["hiprand/hiprand_kernel.h"],
    ),
    (&["curand_mtgp32_host.h"], &["hiprand/hiprand_mtgp32_host.h"]),
    (&["curand_mtgp32dc_p_11213.h"], &["rocrand/rocrand_mtgp32_11213.h"]),
    (&["cusparse.h", "cusparse_v2.h"], &["hipsparse/hipsparse.h"]),
    (&["cusolverDn.h", "cusolverSp.h", "cusolverRf.h", "cusolver_common.h"], &["hipsolver/hipsolver.h"]),
    (&["nccl.h"], &["rccl/rccl.h"]),
    (&["nvtx3/nvToolsExt.h", "nvToolsExt.h"], &["roctracer/roctx.h"]),
    (&["thrust/system/cuda/execution_policy.h", "thrust/system/cuda/detail/par.h", "thrust/system/cuda/detail/execution_policy.h"], &["thrust/system/hip/execution_policy.h"]),
    (&["thrust/system/cuda/error.h"], &["thrust/system/hip/error.h"]),
    (&["thrust/system/cuda/memory.h"], &["thrust/system/hip/memory.h"]),
    (&["thrust/system/cuda/memory_resource.h"], &["thrust/system/hip/memory_resource.h"]),
    (&["thrust/system/cuda/pointer.h"], &["thrust/system/hip/pointer.h"]),
    (&["thrust/system/cuda/vector.h"], &["thrust/system/hip/vector.h"]),
    (&["thrust/system/cuda/future.h"], &["thrust/system/hip/future.h"]),
];

#[rustfmt::skip]
const DROPPED: Paths = &[
    "common_functions.h", "crt/common_functions.h", "crt/device_functions.h", "crt/host_config.h",
    "crt/host_defines.h", "crt/math_functions.h", "crt/math_functions.hpp",
    "cuda_device_runtime_api.h", "device_atomic_functions.h", "device_atomic_functions.hpp",
    "device_double_functions.h", "device_functions.h", "device_launch_parameters.h",
    "device_types.h", "host_config.h", "host_defines.h", "math_functions.h", "sm_*_intrinsics.h",
    "sm_*_atomic_functions.h", "surface_functions.h", "surface_indirect_functions.h",
    "texture_fetch_functions.h", "texture_indirect_functions.h",
    // They only name streams and devices for the profiler; the calls are reported one by one.
    "nvToolsExtCuda*.h", "nvtx3/nvToolsExtCuda*.h",
];

#[rustfmt::skip]
const UNSUPPORTED: &[(Paths, Option<&str>)] = &[
    (&["mma.h", "crt/mma.h"], Some("rocWMMA (`rocwmma/rocwmma.hpp`)")),
    (&["cudnn.h", "cudnn_*.h"], Some("MIOpen")),
    (&["cutlass/*", "cute/*"], Some("Composable Kernel")),
    (&["cutensor.h", "cutensorMg.h"], Some("hipTensor")),
    (&["cusparseLt.h"], Some("hipSPARSELt")),
    (&["npp.h", "nppcore.h", "nppdefs.h", "nppi.h", "nppi_*.h", "npps.h", "npps_*.h"], Some("ROCm Performance Primitives (RPP)")),
    (&["nvml.h"], Some("AMD SMI (`amd_smi/amdsmi.h`)")),
    (&["nvjpeg.h"], Some("rocJPEG")),
    (&["nvcuvid.h", "cuviddec.h"], Some("rocDecode")),
    (&["cufile.h"], Some("hipFile")),
    (&["cupti.h", "cupti_*.h"], Some("ROCprofiler-SDK")),
    (&["nvshmem.h", "nvshmemx.h"], Some("rocSHMEM")),
    (&["optix.h", "optix_*.h"], Some("HIP RT")),
    (&["NvInfer*.h"], Some("MIGraphX")),
    (&["cublasXt.h", "nvblas.h"], Some("hipBLAS on each device")),
    (&["cufftw.h"], Some("hipFFT")),
    (&["cusolverMg.h", "cusolverSp_LOWLEVEL_PREVIEW.h"], Some("rocSOLVER")),
    (&["nvtx3/*", "nvToolsExt*.h"], Some("ROCTx (`roctracer/roctx.h`)")),
    (&["nvJitLink.h", "nvPTXCompiler.h", "nvFatbin.h", "nvvm.h"], Some("hipRTC and its linker")),
    (&["cuda_occupancy.h"], Some("`hipOccupancyMaxActiveBlocksPerMultiprocessor`")),
    (
        &["cuda/barrier", "cuda/pipeline", "cuda_awbarrier*.h", "cuda_pipeline*.h", "cooperative_groups/memcpy_async.h"],
        Some("plain copies to shared memory and `__syncthreads()`"),
    ),
    (&["cuda/ptx"], Some("clang's `__builtin_amdgcn_*` functions")),
    (&["cuda/std/*"], Some("the standard header of the same name, or libhipcxx")),
    (
        &[
            "cuda/annotated_ptr", "cuda/atomic", "cuda/cmath", "cuda/functional", "cuda/iterator",
            "cuda/latch", "cuda/memory_resource", "cuda/semaphore", "cuda/stream_ref",
            "cuda/type_traits", "cuda/utility", "nv/target",
        ],
        Some("libhipcxx"),
    ),
    (&["thrust/system/cuda/*"], Some("its like in `thrust/system/hip/`")),
    (
        &[
            "cudaEGL*.h", "cuda_egl_interop.h", "cudaVDPAU*.h", "cuda_vdpau_interop.h", "cudaD3D*.h",
            "cuda_d3d*_interop.h", "cudaTypedefs.h", "cudaGLTypedefs.h", "cudla.h", "nvfunctional",
        ],
        None,
    ),
];

/// The HIP headers for which [`REPLACED`], read backwards, has no answer or not the best one.
#[rustfmt::skip]
const WAY_BACK: &[(&str, Paths)] = &[
    // HIP declares its partners of the driver API in the runtime's header.
    ("hip/hip_runtime.h", &["cuda_runtime.h", "cuda.h"]),
    ("hip/hip_runtime_api.h", &["cuda_runtime_api.h", "cuda.h"]),
    ("hip/hip_bfloat16.h", &["cuda_bf16.h"]),
    ("hip/hip_ext.h", &["cuda_runtime.h"]),
    ("hip/hip_common.h", &["cuda_runtime.h"]),
    ("hip/hip_version.h", &["cuda_runtime_api.h"]),
    ("hip/hip_profile.h", &["cuda_profiler_api.h"]),
    ("hip/hip_vector_types.h", &["vector_types.h", "vector_functions.h"]),
    ("hip/hip_texture_types.h", &["cuda_runtime.h"]),
    ("hip/channel_descriptor.h", &["cuda_runtime.h"]),
    ("hip/device_functions.h", &["cuda_runtime.h"]),
    ("hip/math_functions.h", &["cuda_runtime.h"]),
    ("hip/driver_types.h", &["driver_types.h"]),
    ("hip/texture_types.h", &["texture_types.h"]),
    ("hip/surface_types.h", &["surface_types.h"]),
    ("hipcub/*.hpp", &["cub/cub.cuh"]),
    ("hipsolver/hipsolver.h", &["cusolverDn.h", "cusolverSp.h"]),
    // Where the libraries' headers were before ROCm 5.2.
    ("hipblas.h", &["cublas_v2.h"]),
    ("hipfft.h", &["cufft.h"]),
    ("hiprand.h", &["curand.h"]),
    ("hiprand_kernel.h", &["curand_kernel.h"]),
    ("hipsparse.h", &["cusparse.h"]),
    ("hipsolver.h", &["cusolverDn.h", "cusolverSp.h"]),
    ("rccl.h", &["nccl.h"]),
    ("roctx.h", &["nvtx3/nvToolsExt.h"]),
    ("rocprofiler-sdk-roctx/roctx.h", &["nvtx3/nvToolsExt.h"]),
];
