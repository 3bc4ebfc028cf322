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
