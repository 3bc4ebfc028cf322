// What translated PTX calls for floating-point numbers. One of fewer than 32 bits is kept as its bits.

//: piece formats
//: for cuhip_f32 cuhip_tf32 cuhip_f16 cuhip_bf16 cuhip_e4m3 cuhip_e5m2 cuhip_ftz cuhip_finite
//: for cuhip_rn cuhip_rz cuhip_rm cuhip_rp
//: on gpus
// A format, by its significant bits, the exponent of its least normal number, and its largest number.
#define CUHIP_FORMAT(name, digit_count, exponent, number)          \
  struct name {                                                    \
    static constexpr int digits = digit_count, least = exponent;   \
    static constexpr float largest = number;                       \
  };
CUHIP_FORMAT(cuhip_f32, 24, -126, 3.40282347e38f)
CUHIP_FORMAT(cuhip_tf32, 11, -126, 3.40116213e38f)
CUHIP_FORMAT(cuhip_f16, 11, -14, 65504)
CUHIP_FORMAT(cuhip_bf16, 8, -126, 3.38953139e38f)
CUHIP_FORMAT(cuhip_e4m3, 4, -6, 448)
CUHIP_FORMAT(cuhip_e5m2, 3, -14, 57344)
#undef CUHIP_FORMAT
// To the nearest, towards zero, down and up.
enum cuhip_ptx_rounding { cuhip_rn, cuhip_rz, cuhip_rm, cuhip_rp };
// `.ftz`: a subnormal number becomes zero.
template <class Format>
__device__ inline float cuhip_ftz(float x) {
  return fabsf(x) < __int_as_float((Format::least + 127) << 23) ? copysignf(0, x) : x;
}
// `.satfinite`.
template <class Format>
__device__ inline float cuhip_finite(float x) { return fabsf(x) > Format::largest ? copysignf(Format::largest, x) : x; }

//: piece round_to_format
//: for cuhip_round
//: needs formats
//: on gpus
template <class Format>
__device__ inline float cuhip_round(double x, cuhip_ptx_rounding mode) {
  if (!isfinite(x)) return (float)x;
  int exponent = (int)(__double_as_longlong(x) >> 52 & 0x7ff) - 1023;
  int last_place = (exponent < Format::least ? +Format::least : exponent) - (Format::digits - 1);
  double units = ldexp(x, -last_place);
  units = mode == cuhip_rn ? rint(units) : mode == cuhip_rz ? trunc(units) : mode == cuhip_rm ? floor(units) : ceil(units);
  double rounded = ldexp(units, last_place);
  if (fabs(rounded) <= Format::largest) return (float)rounded;
  bool overflows = mode == cuhip_rn || mode == (x < 0 ? cuhip_rm : cuhip_rp);
  return copysignf(overflows ? __int_as_float(0x7f800000) : +Format::largest, (float)x);
}

//: piece round_to_odd
//: for cuhip_fma_odd cuhip_to_odd
//: needs formats
//: on gpus
// These set the last bit of an inexact result, so that to round it again is as good as to round once.
__device__ inline double cuhip_fma_odd(float a, float b, float c, cuhip_ptx_rounding mode) {
  double product = (double)a * b, sum = product + c;
  if (sum == 0) return mode == cuhip_rm && (signbit(product) || signbit(c)) ? -0.0 : sum;
  double share = sum - product, error = (product - (sum - share)) + (c - share);
  long long bits = __double_as_longlong(sum);
  if (isfinite(sum) && error != 0 && bits % 2 == 0) bits += (error > 0) == (sum > 0) ? 1 : -1;
  return __longlong_as_double(bits);
}
template <class Integer>
__device__ inline double cuhip_to_odd(Integer x) {
  bool is_exact = fabs((double)x) < 9007199254740992.0 || (x & 0x7ff) == 0;
  return (double)(is_exact ? x : (x & ~(Integer)0x7ff) | 0x800);
}

//: piece f16_bits
//: for cuhip_from_f16 cuhip_to_f16
//: needs shared_bit_cast
//: on gpus
#ifdef __HIP__
__device__ inline float cuhip_from_f16(unsigned bits) { return cuhip_bit_cast<_Float16>((unsigned short)bits); }
__device__ inline unsigned short cuhip_to_f16(float x) { return cuhip_bit_cast<unsigned short>((_Float16)x); }
#else
#include <cuda_fp16.h>
__device__ inline float cuhip_from_f16(unsigned bits) { return __half2float(__ushort_as_half(bits)); }
__device__ inline unsigned short cuhip_to_f16(float x) { return __half_as_ushort(__float2half_rn(x)); }
#endif

//: piece bf16_bits
//: for cuhip_from_bf16 cuhip_to_bf16
//: on gpus
__device__ inline float cuhip_from_bf16(unsigned bits) { return __uint_as_float(bits << 16); }
__device__ inline unsigned short cuhip_to_bf16(float x) {
  unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

//: piece tf32_bits
//: for cuhip_from_tf32 cuhip_to_tf32 cuhip_tf32_away
//: on gpus
// Tensor cores pass over the low 13 bits of a float.
__device__ inline float cuhip_from_tf32(unsigned bits) { return __uint_as_float(bits & 0xffffe000); }
__device__ inline unsigned cuhip_to_tf32(float x) { return x != x ? 0x7fffe000 : __float_as_uint(x) & 0xffffe000; }
// To the nearest, and a tie away from zero.
__device__ inline float cuhip_tf32_away(float x) { return x != x ? x : cuhip_from_tf32(__float_as_uint(x) + 0x1000); }

//: piece f8_bits
//: for cuhip_from_e4m3 cuhip_to_e4m3 cuhip_from_e5m2 cuhip_to_e5m2
//: needs f16_bits
//: on gpus
// NVIDIA's 8-bit formats, on every GPU. What is converted to one has been rounded to it.
__device__ inline float cuhip_from_e5m2(unsigned bits) { return cuhip_from_f16(bits << 8); }
__device__ inline unsigned char cuhip_to_e5m2(float x) { return x != x ? 0x7f : cuhip_to_f16(x) >> 8; }
__device__ inline float cuhip_from_e4m3(unsigned bits) {
  return 256 * cuhip_from_f16((bits & 0x7f) == 0x7f ? 0x7fff : (bits & 0x80) << 8 | (bits & 0x7f) << 7);
}
__device__ inline unsigned char cuhip_to_e4m3(float x) {
  unsigned bits = cuhip_to_f16(x / 256);
  return x != x ? 0x7f : (bits >> 8 & 0x80) | (bits >> 7 & 0x7f);
}

//: piece f16x2_arithmetic
//: for cuhip_add_f16x2 cuhip_sub_f16x2 cuhip_mul_f16x2 cuhip_fma_f16x2
//: needs f16_bits
//: on gpus
#ifdef __HIP__
#include <hip/hip_fp16.h>
typedef _Float16 cuhip_f16x2 __attribute__((ext_vector_type(2)));
#define CUHIP_F16X2(name, sign)                                                                         \
  __device__ inline unsigned cuhip_##name##_f16x2(unsigned a, unsigned b) {                             \
    _Pragma("clang fp contract(off)")                                                                   \
    return cuhip_bit_cast<unsigned>(cuhip_bit_cast<cuhip_f16x2>(a) sign cuhip_bit_cast<cuhip_f16x2>(b)); \
  }
#else
#define CUHIP_F16X2(name, sign)                                                                               \
  __device__ inline unsigned cuhip_##name##_f16x2(unsigned a, unsigned b) {                                   \
    return cuhip_bit_cast<unsigned>(__h##name##2_rn(cuhip_bit_cast<__half2>(a), cuhip_bit_cast<__half2>(b))); \
  }
#endif
CUHIP_F16X2(add, +)
CUHIP_F16X2(sub, -)
CUHIP_F16X2(mul, *)
#undef CUHIP_F16X2
__device__ inline unsigned cuhip_fma_f16x2(unsigned a, unsigned b, unsigned c) {
  return cuhip_bit_cast<unsigned>(__hfma2(cuhip_bit_cast<__half2>(a), cuhip_bit_cast<__half2>(b), cuhip_bit_cast<__half2>(c)));
}

//: piece float_limits
//: for cuhip_saturate cuhip_relu cuhip_min_nan cuhip_max_nan
//: on gpus
template <class Real> __device__ inline Real cuhip_saturate(Real x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
__device__ inline float cuhip_relu(float x) { return x <= 0 ? 0 : x; }
__device__ inline float cuhip_min_nan(float a, float b) { return a != a || b != b ? a + b : fminf(a, b); }
__device__ inline float cuhip_max_nan(float a, float b) { return a != a || b != b ? a + b : fmaxf(a, b); }

//: piece approximate
//: for cuhip_rcp_approx_ftz cuhip_sqrt_approx_ftz cuhip_rsqrt_approx_ftz cuhip_lg2_approx_ftz cuhip_ex2_approx_ftz
//: for cuhip_rcp_approx cuhip_sqrt_approx cuhip_rsqrt_approx cuhip_lg2_approx cuhip_ex2_approx cuhip_tanh_approx
//: on gpus
// Each is one instruction on both vendors' GPUs, and takes a subnormal number for zero.
#ifdef __HIP__
#define CUHIP_APPROXIMATE(name, native) \
  __device__ inline float cuhip_##name##_approx_ftz(float x) { return native(x); }
#else
#define CUHIP_APPROXIMATE(name, native)                        \
  __device__ inline float cuhip_##name##_approx_ftz(float x) { \
    asm(#name ".approx.ftz.f32 %0, %0;" : "+f"(x));            \
    return x;                                                  \
  }
#endif
CUHIP_APPROXIMATE(rcp, __builtin_amdgcn_rcpf)
CUHIP_APPROXIMATE(sqrt, __builtin_amdgcn_sqrtf)
CUHIP_APPROXIMATE(rsqrt, __builtin_amdgcn_rsqf)
#if defined(__HIP__) && __clang_major__ < 17
CUHIP_APPROXIMATE(lg2, __builtin_log2f)
CUHIP_APPROXIMATE(ex2, __builtin_exp2f)
#else
CUHIP_APPROXIMATE(lg2, __builtin_amdgcn_logf)
CUHIP_APPROXIMATE(ex2, __builtin_amdgcn_exp2f)
#endif
#undef CUHIP_APPROXIMATE
// Without `.ftz` a number is scaled out of the subnormal range first, as it is on NVIDIA's GPUs.
__device__ inline float cuhip_rcp_approx(float x) {
  int exponent;
  float fraction = frexpf(x, &exponent);
  return ldexpf(cuhip_rcp_approx_ftz(fraction), -exponent);
}
__device__ inline float cuhip_sqrt_approx(float x) {
  return cuhip_sqrt_approx_ftz(x < 1e-30f ? x * 16777216 : x) * (x < 1e-30f ? 1.0f / 4096 : 1);
}
__device__ inline float cuhip_rsqrt_approx(float x) {
  float scale = x < 1e-30f ? 4096 : 1;
  return cuhip_rsqrt_approx_ftz(x * scale * scale) * scale;
}
__device__ inline float cuhip_lg2_approx(float x) {
  return cuhip_lg2_approx_ftz(x < 1e-30f ? x * 16777216 : x) - (x < 1e-30f ? 24 : 0);
}
__device__ inline float cuhip_ex2_approx(float x) {
  return cuhip_ex2_approx_ftz(x < -126 ? x + 24 : x) * (x < -126 ? 1.0f / 16777216 : 1);
}
// PTX allows a relative error of 2^-11, which near zero the argument itself meets.
__device__ inline float cuhip_tanh_approx(float x) {
  return fabsf(x) < 0.01f ? x : 1 - 2 * cuhip_rcp_approx_ftz(cuhip_ex2_approx_ftz(2.88539008f * x) + 1);
}
