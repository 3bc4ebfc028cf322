//! What the generator is told, since no package says it. Each pair is checked against the headers.

use super::Version;

/// The rules of spelling: the start of a CUDA name, and what HIP writes for it.
#[rustfmt::skip]
pub(super) const PREFIXES: &[(&str, &str)] = &[
    ("cub::", "hipcub::"), ("CUB_", "HIPCUB_"), ("CUB_PTX_", "HIPCUB_"), ("Cub", "Hipcub"),
    ("thrust::cuda", "thrust::hip"), ("thrust::system::cuda", "thrust::system::hip"),
    ("cudaDeviceProp::", "hipDeviceProp_t::"), ("cudaPointerAttributes::", "hipPointerAttribute_t::"),
    ("cudaDevAttr", "hipDeviceAttribute"), ("cudaHostAlloc", "hipHostMalloc"),
    ("CU_JIT_", "hipJitOption"),
    ("CU_MEMHOSTREGISTER_", "hipHostRegister"), ("CUDART_", "HIP_"),
    ("cuda", "hip"), ("CUDA", "HIP"), ("cu", "hipDrv"), ("cu", "hip"), ("CU", "HIP"),
    ("make_cuda", "make_hip"), ("make_cu", "make_hip"),
    ("nvrtc", "hiprtc"), ("NVRTC", "HIPRTC"), ("_nvrtc", "_hiprtc"), ("nvtx", "roctx"),
    ("__nv_", "__hip_"), ("nv_", "__hip_"), ("__NV_", "__HIP_"),
    // hipBLAS's own data types, before it took HIP's.
    ("CUDA_R_", "HIPBLAS_R_"), ("CUDA_C_", "HIPBLAS_C_"),
];

/// A CUDA name and then its partners, the best first. A name alone has none, whatever its spelling
/// suggests.
const PAIRS: &str = "
    cub hipcub
    CUB_NAMESPACE_BEGIN BEGIN_HIPCUB_NAMESPACE
    CUB_NAMESPACE_END END_HIPCUB_NAMESPACE
    CUDART_DEVICE
    # HIP's own `hipMallocHost`, `hipHostAlloc` and `hipFreeHost` are or were deprecated.
    cudaMallocHost hipHostMalloc hipMallocHost
    cudaHostAlloc hipHostMalloc hipHostAlloc
    cudaFreeHost hipHostFree hipFreeHost
    CU_JIT_TARGET_FROM_CUCONTEXT hipJitOptionTargetFromContext
    CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED hipDeviceAttributeVirtualMemoryManagementSupported
    CUtexref hipTexRef
    CU_GET_PROC_ADDRESS_DEFAULT hipEnableDefault
    CU_GET_PROC_ADDRESS_LEGACY_STREAM hipEnableLegacyStream
    CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM hipEnablePerThreadDefaultStream
    cuMemAdvise_v2 hipMemAdvise_v2
    # hipRTC's bitcode is for its linker, and there is some only with `-fgpu-rdc`.
    nvrtcGetCUBIN hiprtcGetCode
    nvrtcGetCUBINSize hiprtcGetCodeSize
    cuGLGetDevices hipGLGetDevices
    cuGraphicsGLRegisterBuffer hipGraphicsGLRegisterBuffer
    cuGraphicsGLRegisterImage hipGraphicsGLRegisterImage
    CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER hipGraphKernelNodePortLaunchCompletion
    cuuint32_t uint32_t
    cuuint64_t uint64_t
    cusolver_int_t int
    libraryPropertyType hipLibraryPropertyType
    libraryPropertyType_t hipLibraryPropertyType
    cudaPointerAttributes::type hipPointerAttribute_t::type hipPointerAttribute_t::memoryType
    cudaDeviceProp::sharedMemPerMultiprocessor hipDeviceProp_t::sharedMemPerMultiprocessor hipDeviceProp_t::maxSharedMemoryPerMultiProcessor
    # `hip_bfloat16` is an older type, which the bfloat16 functions do not take.
    __nv_bfloat16 __hip_bfloat16
    nv_bfloat16 __hip_bfloat16
    __nv_half __half
    __nv_half2 __half2
    __nv_half_raw __half_raw
    __nv_half2_raw __half2_raw
    nv_half __half
    nv_half2 __half2
    CUFFT_INVERSE HIPFFT_BACKWARD
    gesvdjInfo_t hipsolverGesvdjInfo_t
    syevjInfo_t hipsolverSyevjInfo_t
    nvtxRangeEnd roctxRangeStop
    nvtxRangeId_t roctx_range_id_t
    CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC HIPSPARSE_SPGEMM_CSR_ALG_DETERMINISTIC
    CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC HIPSPARSE_SPGEMM_CSR_ALG_NONDETERMINISTIC
    CUBLAS_OP_HERMITAN HIPBLAS_OP_C
    # These only leave the choice of algorithm to the library.
    CUBLAS_GEMM_DFALT HIPBLAS_GEMM_DEFAULT
    CUBLAS_GEMM_DEFAULT_TENSOR_OP HIPBLAS_GEMM_DEFAULT
    CUBLAS_GEMM_DFALT_TENSOR_OP HIPBLAS_GEMM_DEFAULT
    # Before ROCm 6 a data type names the precision of a product. `FAST` only allows a lower one.
    cudaDataType hipDataType hipblasDatatype_t
    cudaDataType_t hipDataType hipblasDatatype_t
    cublasDataType_t hipDataType hipblasDatatype_t
    CUDA_R_16BF HIP_R_16BF HIPBLAS_R_16B
    CUDA_C_16BF HIP_C_16BF HIPBLAS_C_16B
    cublasComputeType_t hipblasComputeType_t hipblasDatatype_t
    CUBLAS_COMPUTE_16F HIPBLAS_COMPUTE_16F HIPBLAS_R_16F
    CUBLAS_COMPUTE_16F_PEDANTIC HIPBLAS_COMPUTE_16F_PEDANTIC HIPBLAS_R_16F
    CUBLAS_COMPUTE_32F HIPBLAS_COMPUTE_32F HIPBLAS_R_32F
    CUBLAS_COMPUTE_32F_PEDANTIC HIPBLAS_COMPUTE_32F_PEDANTIC HIPBLAS_R_32F
    CUBLAS_COMPUTE_32F_FAST_16F HIPBLAS_COMPUTE_32F_FAST_16F HIPBLAS_R_32F
    CUBLAS_COMPUTE_32F_FAST_16BF HIPBLAS_COMPUTE_32F_FAST_16BF HIPBLAS_R_32F
    CUBLAS_COMPUTE_32F_FAST_TF32 HIPBLAS_COMPUTE_32F_FAST_TF32 HIPBLAS_R_32F
    CUBLAS_COMPUTE_64F HIPBLAS_COMPUTE_64F HIPBLAS_R_64F
    CUBLAS_COMPUTE_64F_PEDANTIC HIPBLAS_COMPUTE_64F_PEDANTIC HIPBLAS_R_64F
    CUBLAS_COMPUTE_32I HIPBLAS_COMPUTE_32I HIPBLAS_R_32I
    CUBLAS_COMPUTE_32I_PEDANTIC HIPBLAS_COMPUTE_32I_PEDANTIC HIPBLAS_R_32I
";

pub(super) fn pairs() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    PAIRS.lines().filter(|line| !line.trim_start().starts_with('#')).filter_map(|line| {
        let mut names = line.split_whitespace();
        Some((names.next()?, names))
    })
}

/// Partners that are not HIP's to declare.
pub(super) const STANDARD_TYPES: &[&str] = &["int", "uint32_t", "uint64_t"];

/// Old device functions that CUDA declares but does not document. Projects use these words themselves.
#[rustfmt::skip]
pub(super) const UNDOCUMENTED: &[&str] = &[
    "all", "any", "ballot", "dadd", "dmul", "dsub", "double2int", "double2ll", "double2uint",
    "double2ull", "fdivide", "float2double", "int2double", "ll2double", "uint2double", "ull2double",
    "syncthreads_and", "syncthreads_count", "syncthreads_or",
];

/// A HIP name, and its CUDA name where the rules would choose another.
pub(super) const WAY_BACK: &[(&str, &str)] = &[
    // Like `hipHostMalloc`, it may be called with or without flags.
    ("hipHostMalloc", "cudaMallocHost"),
    ("hiprtcGetCode", "nvrtcGetPTX"),
    ("hiprtcGetCodeSize", "nvrtcGetPTXSize"),
    ("hipblasDatatype_t", "cudaDataType"),
    ("hipDataType", "cudaDataType"),
    ("hipError_t", "cudaError_t"),
    ("HIPBLAS_R_16B", "CUDA_R_16BF"),
    ("__hip_bfloat16", "__nv_bfloat16"),
    ("hip_bfloat16", "__nv_bfloat16"),
    ("__hip_bfloat162", "__nv_bfloat162"),
];

/// What no wheel shows, and came with a version whose headers we do not read, from ROCm's release
/// notes.
#[rustfmt::skip]
pub(super) const ANNOUNCED: &[(&str, Version)] = &[
    ("__shfl_sync", (7, 0)), ("__shfl_up_sync", (7, 0)), ("__shfl_down_sync", (7, 0)),
    ("__shfl_xor_sync", (7, 0)), ("__ballot_sync", (7, 0)), ("__any_sync", (7, 0)),
    ("__all_sync", (7, 0)), ("__match_any_sync", (7, 0)), ("__match_all_sync", (7, 0)),
    ("__activemask", (7, 0)), ("__syncwarp", (7, 0)), ("__reduce_add_sync", (7, 0)),
    ("__reduce_min_sync", (7, 0)), ("__reduce_max_sync", (7, 0)), ("__reduce_and_sync", (7, 0)),
    ("__reduce_or_sync", (7, 0)), ("__reduce_xor_sync", (7, 0)),
    ("hip/hip_fp4.h", (7, 0)), ("hip/hip_fp6.h", (7, 0)), ("hipLaunchKernelEx", (7, 0)),
    ("cooperative_groups::binary_partition", (7, 0)),
    ("cooperative_groups::reduce", (7, 13)),
];
