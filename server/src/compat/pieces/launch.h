// Launches that take their configuration from a struct, and those that may overlap.

//: piece launch_config
//: for cudaLaunchConfig_t cudaLaunchAttribute cudaLaunchAttributeCooperative cudaLaunchKernelEx cudaLaunchKernelExC
//: until 7.0
// A port keeps CUDA's names for what its HIP does not have.
#if HIP_VERSION >= 70000000
#define cudaLaunchConfig_t hipLaunchConfig_t
#define cudaLaunchAttribute hipLaunchAttribute
#define cudaLaunchAttributeCooperative hipLaunchAttributeCooperative
#define cudaLaunchKernelEx hipLaunchKernelEx
#define cudaLaunchKernelExC hipLaunchKernelExC
#else
enum { cudaLaunchAttributeCooperative = 2 };
struct cudaLaunchAttribute {
  int id;
  union { int cooperative, priority; } val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};
inline hipError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* kernel, void** arguments) {
  for (unsigned i = 0; i < how->numAttrs; ++i)
    if (how->attrs[i].id == cudaLaunchAttributeCooperative && how->attrs[i].val.cooperative)
      return hipLaunchCooperativeKernel(kernel, how->gridDim, how->blockDim, arguments, (unsigned)how->dynamicSmemBytes, how->stream);
  return hipLaunchKernel(kernel, how->gridDim, how->blockDim, arguments, how->dynamicSmemBytes, how->stream);
}
template <class... Parameters, class... Arguments>
hipError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* how, void (*kernel)(Parameters...), Arguments&&... arguments) {
  struct Converted {
    static hipError_t launch(const cudaLaunchConfig_t* how, const void* kernel, Parameters... values) {
      void* addresses[] = {(void*)&values..., nullptr};
      return cudaLaunchKernelExC(how, kernel, addresses);
    }
  };
  return Converted::launch(how, (const void*)kernel, static_cast<Arguments&&>(arguments)...);
}
#endif

//: piece launch_overlap
//: for cudaLaunchAttributeProgrammaticStreamSerialization
// A launch that may overlap with the one before it becomes an ordinary launch, with the same results.
// Nothing reads the attribute's value, so any `int` of the union can take it.
#define programmaticStreamSerializationAllowed priority
#if HIP_VERSION >= 70000000
#include <vector>
constexpr hipLaunchAttributeID cudaLaunchAttributeProgrammaticStreamSerialization = (hipLaunchAttributeID)6;
// HIP refuses an attribute that it does not know, so launches get a copy without it.
struct cuhip_ordinary_launch {
  std::vector<hipLaunchAttribute> kept;
  hipLaunchConfig_t config;
  explicit cuhip_ordinary_launch(const hipLaunchConfig_t* how) : config(*how) {
    for (unsigned i = 0; i < how->numAttrs; ++i)
      if (how->attrs[i].id != cudaLaunchAttributeProgrammaticStreamSerialization) kept.push_back(how->attrs[i]);
    config.attrs = kept.data();
    config.numAttrs = (unsigned)kept.size();
  }
};
inline hipError_t cuhip_launch_kernel_ex_c(const hipLaunchConfig_t* how, const void* kernel, void** arguments) {
  cuhip_ordinary_launch launch(how);
  return hipLaunchKernelExC(&launch.config, kernel, arguments);
}
template <class... Parameters, class... Arguments>
hipError_t cuhip_launch_kernel_ex(const hipLaunchConfig_t* how, void (*kernel)(Parameters...), Arguments&&... arguments) {
  cuhip_ordinary_launch launch(how);
  return hipLaunchKernelEx(&launch.config, kernel, static_cast<Arguments&&>(arguments)...);
}
#define hipLaunchKernelExC cuhip_launch_kernel_ex_c
#define hipLaunchKernelEx cuhip_launch_kernel_ex
#else
enum { cudaLaunchAttributeProgrammaticStreamSerialization = 6 };
#endif

//: piece grid_dependency
//: for cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion
//: needs fallback
// A kernel starts only when the one before it in its stream has ended, so there is nothing to wait for.
CUHIP_FALLBACK __device__ void cudaGridDependencySynchronize() {}
CUHIP_FALLBACK __device__ void cudaTriggerProgrammaticLaunchCompletion() {}
