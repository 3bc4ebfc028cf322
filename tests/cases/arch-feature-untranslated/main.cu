#if __CUDA_ARCH__ >= 800
#define HAS_CP_ASYNC
#endif
__global__ void stage(const int* in, int* out) {
  __shared__ int tile[64];
#ifdef HAS_CP_ASYNC
  unsigned to = (unsigned)__cvta_generic_to_shared(&tile[threadIdx.x]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all; bar.sync 1, 64;" ::"r"(to), "l"(in + threadIdx.x));
#else
  tile[threadIdx.x] = in[threadIdx.x];
#endif
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}
