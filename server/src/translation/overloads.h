// The forms of CUDA's functions that HIP's lack. Each block is for the function that its `//:` line
// names, and calls only what every HIP has.

//: cudaEventCreate
inline hipError_t cudaEventCreate(hipEvent_t* event, unsigned flags = hipEventDefault) {
  return hipEventCreateWithFlags(event, flags);
}

//: cudaFuncGetAttributes
template <class Kernel>
hipError_t cudaFuncGetAttributes(hipFuncAttributes* attributes, Kernel* kernel) {
  return hipFuncGetAttributes(attributes, (const void*)kernel);
}

//: cudaFuncSetAttribute
template <class Kernel>
hipError_t cudaFuncSetAttribute(Kernel* kernel, hipFuncAttribute attribute, int value) {
  return hipFuncSetAttribute((const void*)kernel, attribute, value);
}

//: cudaFuncSetCacheConfig
template <class Kernel>
hipError_t cudaFuncSetCacheConfig(Kernel* kernel, hipFuncCache_t config) {
  return hipFuncSetCacheConfig((const void*)kernel, config);
}

//: cudaFuncSetSharedMemConfig
template <class Kernel>
hipError_t cudaFuncSetSharedMemConfig(Kernel* kernel, hipSharedMemConfig config) {
  return hipFuncSetSharedMemConfig((const void*)kernel, config);
}

//: cudaGraphInstantiate
inline hipError_t cudaGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long flags = 0) {
  return hipGraphInstantiateWithFlags(executable, graph, flags);
}
inline hipError_t cudaGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* failed, char* log, size_t size) {
  return hipGraphInstantiate(executable, graph, failed, log, size);
}

//: cudaGraphInstantiateWithFlags
inline hipError_t cudaGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long flags = 0) {
  return hipGraphInstantiateWithFlags(executable, graph, flags);
}

//: cudaHostGetDevicePointer
template <class T>
hipError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return hipHostGetDevicePointer((void**)on_device, on_host, flags);
}

//: cudaLaunchCooperativeKernel
template <class Kernel>
hipError_t cudaLaunchCooperativeKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0, hipStream_t stream = 0) {
  return hipLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, (unsigned)shared, stream);
}

//: cudaLaunchKernel
template <class Kernel>
hipError_t cudaLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t shared = 0, hipStream_t stream = 0) {
  return hipLaunchKernel((const void*)kernel, grid, block, arguments, shared, stream);
}

//: cudaMalloc3DArray
inline hipError_t cudaMalloc3DArray(hipArray_t* array, const hipChannelFormatDesc* format, hipExtent extent, unsigned flags = 0) {
  return hipMalloc3DArray(array, format, extent, flags);
}

//: cudaMallocMipmappedArray
inline hipError_t cudaMallocMipmappedArray(hipMipmappedArray_t* array, const hipChannelFormatDesc* format, hipExtent extent, unsigned levels, unsigned flags = 0) {
  return hipMallocMipmappedArray(array, format, extent, levels, flags);
}

//: cudaMallocPitch
template <class T>
hipError_t cudaMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
  return hipMallocPitch((void**)memory, pitch, width, height);
}

//: cudaStreamWaitEvent
inline hipError_t cudaStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags = 0) {
  return hipStreamWaitEvent(stream, event, flags);
}
