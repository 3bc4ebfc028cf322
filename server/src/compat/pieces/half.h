// What HIP's half type lacks.

//: piece half
//: needs fallback bit_cast
#include <hip/hip_fp16.h>

//: piece half_atomic_add
//: overloads atomicAdd
//: with __half __half2 half half2
//: needs half narrow_atomic_add packed_atomics
// PyTorch's build turns the operators of `__half` off, so the sums are those of clang's own types.
CUHIP_FALLBACK __device__ __half atomicAdd(__half* address, __half value) {
  return cuhip_bit_cast<__half>(
      cuhip_atomic_add<_Float16, unsigned short>((_Float16*)address, cuhip_bit_cast<_Float16>(value)));
}
CUHIP_FALLBACK __device__ __half2 atomicAdd(__half2* address, __half2 value) {
#ifdef CUHIP_PACKED_ATOMICS
  return unsafeAtomicAdd(address, value);
#else
  typedef _Float16 Pair __attribute__((ext_vector_type(2)));
  return cuhip_bit_cast<__half2>(cuhip_atomic_add<Pair, unsigned>((Pair*)address, cuhip_bit_cast<Pair>(value)));
#endif
}

//: piece half_functions
//: for __hadd_rn __hsub_rn __hmul_rn __hadd2_rn __hsub2_rn __hmul2_rn __hfma_relu __hfma2_relu
//: for __hmax2 __hmin2 __double2half htanh h2tanh
//: needs half
// The `_rn` functions are never fused with the operations around them.
#define CUHIP_UNFUSED(name, pair_name, op)                                    \
  CUHIP_FALLBACK __device__ __half name(__half a, __half b) {                 \
    _Pragma("clang fp contract(off)") return __float2half(__half2float(a) op __half2float(b)); \
  }                                                                           \
  CUHIP_FALLBACK __device__ __half2 pair_name(__half2 a, __half2 b) {         \
    return __halves2half2(name(__low2half(a), __low2half(b)), name(__high2half(a), __high2half(b))); \
  }
CUHIP_UNFUSED(__hadd_rn, __hadd2_rn, +)
CUHIP_UNFUSED(__hsub_rn, __hsub2_rn, -)
CUHIP_UNFUSED(__hmul_rn, __hmul2_rn, *)
#undef CUHIP_UNFUSED
CUHIP_FALLBACK __device__ __half __hfma_relu(__half a, __half b, __half c) {
  __half result = __hfma(a, b, c);
  return __half2float(result) <= 0 ? __float2half(0) : result;
}
CUHIP_FALLBACK __device__ __half2 __hfma2_relu(__half2 a, __half2 b, __half2 c) {
  return __halves2half2(__hfma_relu(__low2half(a), __low2half(b), __low2half(c)),
                        __hfma_relu(__high2half(a), __high2half(b), __high2half(c)));
}
CUHIP_FALLBACK __device__ __half2 __hmax2(__half2 a, __half2 b) {
  return __floats2half2_rn(fmaxf(__low2float(a), __low2float(b)), fmaxf(__high2float(a), __high2float(b)));
}
CUHIP_FALLBACK __device__ __half2 __hmin2(__half2 a, __half2 b) {
  return __floats2half2_rn(fminf(__low2float(a), __low2float(b)), fminf(__high2float(a), __high2float(b)));
}
CUHIP_FALLBACK __host__ __device__ __half __double2half(double x) { return cuhip_bit_cast<__half>((_Float16)x); }
CUHIP_FALLBACK __device__ __half htanh(__half x) { return __float2half(tanhf(__half2float(x))); }
CUHIP_FALLBACK __device__ __half2 h2tanh(__half2 x) { return __halves2half2(htanh(__low2half(x)), htanh(__high2half(x))); }

//: piece approximate_tanh
//: for htanh_approx h2tanh_approx
//: needs half_functions
template <class T> __device__ inline T htanh_approx(T x) { return htanh(x); }
template <class T> __device__ inline T h2tanh_approx(T x) { return h2tanh(x); }

//: piece half_on_host
//: host __half half __half_as_ushort __half_as_short __ushort_as_half __short_as_half __int2half_rn
//: host __uint2half_rn __half2int_rz __hadd __hsub __hmul __hdiv __hneg
//: needs half
// HIP has these for the device only. One rounding from float gives the exact result of each.
#define CUHIP_HOST_ARITHMETIC(name, op)                                                                   \
  CUHIP_FALLBACK __host__ __half name(__half a, __half b) { return __float2half(__half2float(a) op __half2float(b)); } \
  CUHIP_FALLBACK __host__ __half operator op(const __half& a, const __half& b) { return name(a, b); }     \
  CUHIP_FALLBACK __host__ __half& operator op##=(__half& a, const __half& b) { return a = name(a, b); }
#define CUHIP_HOST_COMPARISON(op) \
  CUHIP_FALLBACK __host__ bool operator op(const __half& a, const __half& b) { return __half2float(a) op __half2float(b); }
CUHIP_HOST_ARITHMETIC(__hadd, +)
CUHIP_HOST_ARITHMETIC(__hsub, -)
CUHIP_HOST_ARITHMETIC(__hmul, *)
CUHIP_HOST_ARITHMETIC(__hdiv, /)
CUHIP_HOST_COMPARISON(==)
CUHIP_HOST_COMPARISON(!=)
CUHIP_HOST_COMPARISON(<)
CUHIP_HOST_COMPARISON(<=)
CUHIP_HOST_COMPARISON(>)
CUHIP_HOST_COMPARISON(>=)
#undef CUHIP_HOST_COMPARISON
#undef CUHIP_HOST_ARITHMETIC
CUHIP_FALLBACK __host__ __half __hneg(__half a) { return __float2half(-__half2float(a)); }
CUHIP_FALLBACK __host__ __half operator-(const __half& a) { return __hneg(a); }
CUHIP_FALLBACK __host__ unsigned short __half_as_ushort(__half a) { return cuhip_bit_cast<unsigned short>(a); }
CUHIP_FALLBACK __host__ short __half_as_short(__half a) { return cuhip_bit_cast<short>(a); }
CUHIP_FALLBACK __host__ __half __ushort_as_half(unsigned short a) { return cuhip_bit_cast<__half>(a); }
CUHIP_FALLBACK __host__ __half __short_as_half(short a) { return cuhip_bit_cast<__half>(a); }
CUHIP_FALLBACK __host__ __half __int2half_rn(int a) { return __float2half((float)a); }
CUHIP_FALLBACK __host__ __half __uint2half_rn(unsigned a) { return __float2half((float)a); }
CUHIP_FALLBACK __host__ int __half2int_rz(__half a) {
  float x = __half2float(a);
  return x != x ? 0 : x > 65504 ? 2147483647 : x < -65504 ? -2147483647 - 1 : (int)x;
}

//: piece fp8_types
//: for CUHIP_HAS_FP8_TYPES
// Some of CUDA's headers bring in the 8-bit floats. HIP has CUDA's formats from 6.3 on.
#if HIP_VERSION >= 60300000
#include <hip/hip_fp8.h>
#endif
