// Small functions that AMD's libraries lack or gained late.

//: piece sparse_status
//: for cusparseGetErrorName cusparseGetErrorString
//: until 6.0
inline const char* cusparseGetErrorName(int status) {
  static const char* const names[] = {
      "HIPSPARSE_STATUS_SUCCESS",          "HIPSPARSE_STATUS_NOT_INITIALIZED",
      "HIPSPARSE_STATUS_ALLOC_FAILED",     "HIPSPARSE_STATUS_INVALID_VALUE",
      "HIPSPARSE_STATUS_ARCH_MISMATCH",    "HIPSPARSE_STATUS_MAPPING_ERROR",
      "HIPSPARSE_STATUS_EXECUTION_FAILED", "HIPSPARSE_STATUS_INTERNAL_ERROR",
      "HIPSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "HIPSPARSE_STATUS_ZERO_PIVOT",
      "HIPSPARSE_STATUS_NOT_SUPPORTED",    "HIPSPARSE_STATUS_INSUFFICIENT_RESOURCES"};
  return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unrecognized error code";
}
inline const char* cusparseGetErrorString(int status) { return cusparseGetErrorName(status); }

//: piece blas_status
//: for cublasGetStatusName cublasGetStatusString
inline const char* cublasGetStatusName(int status) {
  static const char* const names[] = {
      "HIPBLAS_STATUS_SUCCESS",        "HIPBLAS_STATUS_NOT_INITIALIZED",
      "HIPBLAS_STATUS_ALLOC_FAILED",   "HIPBLAS_STATUS_INVALID_VALUE",
      "HIPBLAS_STATUS_MAPPING_ERROR",  "HIPBLAS_STATUS_EXECUTION_FAILED",
      "HIPBLAS_STATUS_INTERNAL_ERROR", "HIPBLAS_STATUS_NOT_SUPPORTED",
      "HIPBLAS_STATUS_ARCH_MISMATCH",  "HIPBLAS_STATUS_HANDLE_IS_NULLPTR",
      "HIPBLAS_STATUS_INVALID_ENUM",   "HIPBLAS_STATUS_UNKNOWN"};
  return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unrecognized error code";
}
inline const char* cublasGetStatusString(int status) { return cublasGetStatusName(status); }

//: piece blas_runtime_version
//: for cublasGetCudartVersion
// The version of the runtime, in HIP's own numbering.
inline size_t cublasGetCudartVersion() {
  int version = 0;
  return hipRuntimeGetVersion(&version) == hipSuccess ? version : 0;
}

//: piece blas_compute_type
//: for cuhip_compute_type
//: on all
// cuBLAS's GEMMs also take a data type for the precision of their sums, and hipBLAS's do not.
#if (defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)) && defined(__cplusplus)
#include <hip/library_types.h>
struct cuhip_precision {
  hipDataType type;
  // As a template it needs no include of hipBLAS, whose header must come after the project's macros.
  template <class Compute>
  operator Compute() const {
    return type == HIP_R_16F                        ? Compute::HIPBLAS_COMPUTE_16F
           : type == HIP_R_64F || type == HIP_C_64F ? Compute::HIPBLAS_COMPUTE_64F
           : type == HIP_R_32F || type == HIP_C_32F ? Compute::HIPBLAS_COMPUTE_32F
                                                    : Compute::HIPBLAS_COMPUTE_32I;
  }
};
inline cuhip_precision cuhip_compute_type(hipDataType type) { return {type}; }
template <class Compute>
Compute cuhip_compute_type(Compute type) { return type; }
#else
#define cuhip_compute_type(type) (type)
#endif
