//! The headers that let hipcc build a source that keeps its CUDA spelling.

/// The folder of the generated headers. Only a HIP build has it on its include path.
pub const FOLDER: &str = "cuhip_include";

/// The header that a HIP build includes before each file, as nvcc does by itself.
pub const PRELUDE: &str = "cuda_runtime.h";
